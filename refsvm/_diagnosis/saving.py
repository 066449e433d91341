"""A model that was right in the trainer's memory, and that the digits of its file broke."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from refsvm._diagnosis.causes.intercept import with_best_b
from refsvm._diagnosis.suspect import Suspect
from refsvm._errors import RefsvmError
from refsvm._importers.conventions import with_gamma
from refsvm._io.report import Diagnosis, Report
from refsvm._search.judge import Judge
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations import Problem, Single
from refsvm._trusted.kernels import Gram, Kernel
from refsvm._trusted.model import Model, MulticlassModel

SHORT = 12
"""Numbers of more digits than this count as not rounded."""


def blamed_on_saving(
    problem: Problem, model: Model | MulticlassModel, report: Report, header_digits: int
) -> Report:
    """The report, with rounding as its cause if the model passes with its digits restored."""
    models = model.parts if isinstance(model, MulticlassModel) else {None: model}
    keys = [key for key, part in report.parts.items() if not part] or [None]
    failed = [(problem._singles[key], models[key]) for key in keys]
    digits = max(part._digits or 0 for _, part in failed)
    rounded = [f"support vectors to {digits} digits"] * bool(digits)
    rounded += [f"rho and gamma to {header_digits} digits"] * (header_digits <= SHORT)
    if not rounded or any(part.rows is None for _, part in failed):
        return report
    with np.errstate(all="ignore"), suppress(RefsvmError):
        gram, tol = problem.kernel._admit(problem.X), report.tol or 0.0
        for kernel in _kernels(problem, header_digits):
            if all(_passes(*pair, kernel, gram, tol, header_digits) for pair in failed):
                message = (
                    "only the rounding of saving breaks it: the file rounds "
                    f"{' and '.join(rounded)}, and with the lost digits restored the model "
                    "passes. Centre and scale the features before training"
                )
                return replace(report, diagnosis=(Diagnosis("saved_rounding", message, True),))
    return report


def blamed_on_float32(problem: Problem, report: Report, cost: float) -> Report:
    """The report, led by a guess where a file's float32 may move f by as much as the tolerance."""
    if not cost:
        return report
    unit = next(iter(problem._singles.values()))._terms.unit
    # A small error of any origin passes the test of an early stop.
    is_explained = any(cause.tested and cause.code != "early_stop" for cause in report.diagnosis)
    if is_explained or 2 * cost <= (report.tol or 0) * unit:
        return report
    message = (
        f"the file holds float32, which can move f by about {cost:.2g} on this data. "
        "Centre and scale the features before training"
    )
    guess = Diagnosis("saved_rounding", message, False)
    return replace(report, diagnosis=(guess, *report.diagnosis))


def _kernels(problem: Problem, digits: int) -> Iterator[Kernel]:
    """As saved, and with LIBSVM's default gamma, 1 / the last index, if that rounds to it."""
    kernel, width = problem.kernel, problem.X.shape[1]
    yield kernel
    if hasattr(kernel, "gamma"):
        for default in (1 / width, 1 / max(width - 1, 1)):
            if default != nearest(kernel.gamma) == float(f"{default:.{digits}g}"):
                yield with_gamma(kernel, default)


def _passes(
    problem: Single, model: Model, kernel: Kernel, gram: Gram, tol: float, digits: int
) -> bool:
    problem = problem._with(kernel=kernel)
    centres = problem.X[model.rows] if model._digits else model.centres
    model = replace(model, kernel=kernel, centres=centres, _digits=None)
    if digits <= SHORT and model.b:
        part = Suspect.of(problem, None, model, gram, tol, "kkt")
        half = 10.0 ** (np.floor(np.log10(abs(part.b))) + 1 - digits) / 2
        model = replace(model, b=float(np.clip(with_best_b(part).b, part.b - half, part.b + half)))
    return bool(Judge(problem, gram, tol).report(model, "kkt", measure=False))
