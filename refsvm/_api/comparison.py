"""What a report can add once the problem is solved: how far the model is from the optimum."""

from dataclasses import replace

import numpy as np

from refsvm._io.report import Report
from refsvm._search.solution import Solution
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rationals import approximate, nearest, round_down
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
    apart = round_down((abs(f - best).max() / candidate.scale).lo.item())
    if apart > 0:
        notes.append(f"on the training rows, f is up to {apart:.3g} away from every optimum's")
    if candidate.model.n_features <= FEATURES_SHOWN and solution.w is not None:
        ours = f"w = {_listed(solution.w)}, b = {nearest(solution.model.b):.8g}"
        w = (candidate.w.coef / candidate.scale).middle
        theirs = f"w = {_listed(w)}, b = {nearest(candidate.model.b):.8g}"
        notes.append(f"expected {ours}; got {theirs}")
    return replace(
        report,
        objective=interval_of(objective, problem.terms.objective_scale),
        labels_changed=None if problem.terms.two_sided else int(np.count_nonzero(differs)),
        notes=(*report.notes, *notes),
    )


def _listed(w: Numbers) -> str:
    entries = [f"{entry:.6g}" for entry in approximate(w)]
    return entries[0] if len(entries) == 1 else f"({', '.join(entries)})"
