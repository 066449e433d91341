"""What a report can add once the problem is solved: how far the model is from the optimum."""

from dataclasses import replace

import numpy as np

from refsvm._io.report import Report
from refsvm._search.solution import Solution
from refsvm._text import denoised
from refsvm._trusted.arithmetic.arrays import Floats, Number, Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rationals import approximate, nearest, round_down
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.interval import interval_of
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import Candidate

FEATURES_SHOWN = 4


def compared(report: Report, model: Model, solution: Solution | Exception) -> Report:
    """The same verdict, with the objective, the optimum and the labels that differ."""
    if not isinstance(solution, Solution):
        return replace(report, notes=(*report.notes, str(solution)))
    report = replace(report, optimum=solution.objective)
    try:
        with np.errstate(all="ignore"):
            return _with_model(report, Candidate(solution._enclosure.problem, model), solution)
    except OutOfReachError:
        return report


def _with_model(report: Report, candidate: Candidate, solution: Solution) -> Report:
    problem, optimum, f = candidate.problem, solution._enclosure, candidate.f
    best = optimum.values + optimum.offset
    objective = candidate.objective()
    differs = ((f.lo >= 0) & (best.hi < 0)) | ((f.hi < 0) & (best.lo >= 0))
    notes = []
    unit = problem.terms.unit
    distance = denoised(round_down((abs(f - best).max() / candidate.scale).lo.item()), unit)
    if distance > 0:
        notes.append(f"on the training rows, f is up to {distance:.3g} away from every optimum's")
    if candidate.model.n_features <= FEATURES_SHOWN and solution.w is not None:
        w = (candidate.w.coef / candidate.scale).middle
        reach = np.append(abs(dense(approximate(problem.terms.X))).max(axis=0), 1)
        ours = _without_noise(solution.w, solution.model.b, reach, unit)
        theirs = _without_noise(w, candidate.model.b, reach, unit)
        digits = next((n for n in range(6, 12) if _listed(ours, n) != _listed(theirs, n)), None)
        if digits is not None:
            notes.append(f"expected {_listed(ours, digits)}; got {_listed(theirs, digits)}")
    return replace(
        report,
        objective=interval_of(objective, problem.terms.objective_scale),
        labels_changed=None if problem.terms.two_sided else int(np.count_nonzero(differs)),
        notes=(*report.notes, *notes),
    )


def _without_noise(w: Numbers, b: Number, reach: Floats, unit: float) -> list[float]:
    """w and then b, with 0 for an entry that adds only rounding to f."""
    entries = np.append(approximate(w), nearest(b))
    size = max(unit, (abs(entries) * reach).max())
    return [denoised(*pair) for pair in zip(entries, size / reach, strict=True)]


def _listed(entries: list[float], digits: int) -> str:
    w, b = [f"{entry:.{digits}g}" for entry in entries[:-1]], f"{entries[-1]:.{digits + 2}g}"
    return f"w = {w[0] if len(w) == 1 else '(' + ', '.join(w) + ')'}, b = {b}"
