"""The names of the package `refsvm`."""

from refsvm import equations
from refsvm._api.audit import check_fitted
from refsvm._api.check import check
from refsvm._api.check_predictions import check_predictions
from refsvm._api.saving import load_model, save_model
from refsvm._api.solve import solve
from refsvm._api.tune import Tuning, tune
from refsvm._api.verify import verify
from refsvm._errors import InputError, NotSeparableError, RefsvmError, UndecidedError
from refsvm._io.certificate import Certificate
from refsvm._io.report import Report
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._study.mercer import check_mercer
from refsvm._trusted.formulations import (
    CrammerSinger,
    HardMargin,
    Hinge,
    Multinomial,
    NuOneVsOne,
    NuRegression,
    NuSoftMargin,
    OneClass,
    OneVsOne,
    OneVsRest,
    Regression,
    SoftMargin,
)
from refsvm._trusted.interval import Interval
from refsvm._trusted.kernels import RBF, Linear, Polynomial, Precomputed
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.verdict import Verdict

__all__ = [
    "RBF",
    "Certificate",
    "CrammerSinger",
    "HardMargin",
    "Hinge",
    "InputError",
    "Interval",
    "Linear",
    "Model",
    "MulticlassModel",
    "MulticlassSolution",
    "Multinomial",
    "NotSeparableError",
    "NuOneVsOne",
    "NuRegression",
    "NuSoftMargin",
    "OneClass",
    "OneVsOne",
    "OneVsRest",
    "Polynomial",
    "Precomputed",
    "RefsvmError",
    "Regression",
    "Report",
    "SoftMargin",
    "Solution",
    "Tuning",
    "UndecidedError",
    "Verdict",
    "check",
    "check_fitted",
    "check_mercer",
    "check_predictions",
    "equations",
    "load_model",
    "save_model",
    "solve",
    "tune",
    "verify",
]
