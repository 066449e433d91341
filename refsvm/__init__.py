"""Support vector machines that prove their answers."""

from refsvm import equations
from refsvm._checker.verify import verify
from refsvm._core.interval import Interval
from refsvm._core.kernels import RBF, Linear, Polynomial, Precomputed
from refsvm._core.model import Model, MulticlassModel
from refsvm._core.multiclass import OneVsOne, OneVsRest
from refsvm._core.problems import HardMargin, Hinge, Regression, SoftMargin
from refsvm._core.report import Report, Verdict
from refsvm._errors import InputError, NotSeparableError, RefsvmError, UndecidedError
from refsvm._formats.certificate import Certificate
from refsvm._oracle.check import check
from refsvm._oracle.check_fitted import check_fitted
from refsvm._oracle.saving import load_model, save_model
from refsvm._oracle.solution import MulticlassSolution, Solution
from refsvm._oracle.solve import solve
from refsvm._study.mercer import check_mercer

__all__ = [
    "RBF",
    "Certificate",
    "HardMargin",
    "Hinge",
    "InputError",
    "Interval",
    "Linear",
    "Model",
    "MulticlassModel",
    "MulticlassSolution",
    "NotSeparableError",
    "OneVsOne",
    "OneVsRest",
    "Polynomial",
    "Precomputed",
    "RefsvmError",
    "Regression",
    "Report",
    "SoftMargin",
    "Solution",
    "UndecidedError",
    "Verdict",
    "check",
    "check_fitted",
    "check_mercer",
    "equations",
    "load_model",
    "save_model",
    "solve",
    "verify",
]
