"""What a library or its file records, which comes before anything that is inferred."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from refsvm._diagnosis.estimates import best_b
from refsvm._diagnosis.fit import OUT_OF_REACH, Fit, parts_of
from refsvm._diagnosis.guesses import early_stop, loose_stop
from refsvm._importers.conventions import with_gamma
from refsvm._importers.loaded import Imported
from refsvm._io.report import Diagnosis, Report, part_name
from refsvm._search.findings import LOOSE
from refsvm._text import counted, listed
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.kernels import Kernel

SHORT = 12
"""Numbers of more digits than this count as not rounded."""

MOST_CAUSES = 3
"""A report on several members names no more causes than this."""

_RESCALE = "Centre and scale the features before training"


def with_records(imported: Imported, report: Report) -> Report:
    """A failed report, with its diagnosis corrected by what came with the model."""
    causes, is_file, export = list(report.diagnosis), imported.is_file, imported.export
    # A file holds the support vectors themselves, so it has no row order to get wrong.
    if is_file and any(cause.code == "row_order" for cause in causes):
        causes = _loose_stop(report)
    if export.is_linear_solver:
        causes = [cause for cause in causes if cause.code != "float32_kernel"]
    others = [cause for cause in causes if cause.code != "early_stop"]
    limit = f" of {counted(export.step_limit, 'step')}" if export.step_limit else ""
    if export.stopped_at_limit:
        said = f"the trainer says that it stopped at its limit{limit}"
        causes = [_stop(report, said), *(cause for cause in others if cause.tested)]
    elif not others and is_file and limit:
        causes = [_stop(report, f"training may have stopped at the file's limit{limit}")]
    elif not causes and export.is_linear_solver and not is_file:
        causes = [_stop(report, "this solver's own test for stopping can be met far too early")]
    if is_file and not isinstance(imported.problem, str) and imported.model is not None:
        with np.errstate(all="ignore"), suppress(*OUT_OF_REACH):
            parts = parts_of(imported.problem, imported.model, report.tol or 0.0, "kkt")
            failed = [part for part in parts if not report.parts.get(part.key)]
            cost, is_explained = imported.rounding_cost, any(cause.tested for cause in others)
            if saving := _lost_digits(failed, export.rounding.header_digits):
                causes = [saving]
            elif not is_explained and _may_be_float32(parts[0], cost, report):
                message = f"the file holds float32, which can move f by about {cost:.2g} here"
                causes.insert(0, Diagnosis("saved_rounding", f"{message}. {_RESCALE}", False))
    return replace(report, diagnosis=tuple(causes))


def causes_of_members(report: Report) -> tuple[Diagnosis, ...]:
    """The causes of a report on folds or other members. One that is not of all names its own."""
    members: dict[Diagnosis, list[str]] = {}
    for key, part in report.parts.items():
        for cause in part.diagnosis:
            # The tolerance at which one member passes says nothing of the others.
            is_loose = cause.code == "early_stop" and cause.tested
            for each in (is_loose and _loose_stop(report)) or [cause]:
                members.setdefault(each, []).append(part_name(key))
    return tuple(
        cause
        if len(names) == len(report.parts) or [cause] == _loose_stop(report)
        else replace(cause, message=f"for {listed(names, 3)}: {cause.message}")
        for cause, names in list(members.items())[:MOST_CAUSES]
    )


def _loose_stop(report: Report) -> list[Diagnosis]:
    return [loose_stop(report.achieved)] if report.achieved and report.achieved <= LOOSE else []


def _stop(report: Report, record: str) -> Diagnosis:
    """An early stop that the record speaks for. It is tested if a looser tolerance passes."""
    tested = [replace(each, message=f"{each.message}; {record}") for each in _loose_stop(report)]
    return tested[0] if tested else early_stop(record)


def _may_be_float32(fit: Fit, cost: float, report: Report) -> bool:
    """Whether rounding may move f by a good share of its error, on the model's own rows."""
    is_foreign = any(each.rows is None and each.centres is not None for each in fit.functions)
    error = max(fit.tol, min(report.achieved or 1, 1) / 100)
    return not is_foreign and 2 * cost > error * fit.terms.unit


def _lost_digits(failed: list[Fit], header: int) -> Diagnosis | None:
    """The cause, if the failed parts pass with the digits restored that their file lost."""
    digits = max(part.model._digits or 0 for part in failed)
    rounded = [f"support vectors to {digits} digits"] * bool(digits)
    rounded += [f"rho and gamma to {header} digits"] * (header <= SHORT)
    for kernel in _kernels(failed[0], header) if rounded and failed[0].is_dual else ():
        if all(_restored(part, kernel, header).report(part.tol, "kkt") for part in failed):
            message = (
                f"only the rounding of saving breaks it: the file rounds {' and '.join(rounded)}, "
                f"and with the lost digits restored the model passes. {_RESCALE}"
            )
            return Diagnosis("saved_rounding", message, tested=True)
    return None


def _kernels(fit: Fit, digits: int) -> Iterator[Kernel]:
    """The saved kernel, and one with LIBSVM's default gamma if that rounds to the saved gamma."""
    kernel, width = fit.kernel, fit.problem.X.shape[1]
    yield kernel
    if hasattr(kernel, "gamma"):
        for default in (1 / width, 1 / max(width - 1, 1)):
            if default != nearest(kernel.gamma) == float(f"{default:.{digits}g}"):
                yield with_gamma(kernel, default)


def _restored(fit: Fit, kernel: Kernel, digits: int) -> Fit:
    """The support vectors become their rows, and b the best of those that round to the saved b."""
    fit = replace(fit.moved(fit.problem.X, kernel), known_f=None)
    if digits > SHORT or not fit.b:
        return fit
    half = 10.0 ** (np.floor(np.log10(abs(fit.b))) + 1 - digits) / 2
    return fit.with_b(np.clip(best_b(fit), fit.b - half, fit.b + half))
