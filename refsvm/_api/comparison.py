"""What a report can add once the problem is solved: how far the model is from the optimum."""

from dataclasses import replace

import numpy as np

from refsvm._io.report import Report
from refsvm._search.solution import Solution
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rationals import Array, approximate, nearest, round_down
from refsvm._trusted.interval import interval_of
from refsvm._trusted.kernels import Linear
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import Candidate, evaluate

FEATURES_SHOWN = 4


def compared(report: Report, model: Model, solution: Solution | Exception) -> Report:
    """The same verdict, with the objective, the optimum and the labels that differ."""
    if not isinstance(solution, Solution):
        return replace(report, notes=(*report.notes, str(solution)))
    report = replace(report, optimum=solution.objective)
    try:
        with np.errstate(all="ignore"):
            return _with_model(report, evaluate(solution._enclosure.setting, model), solution)
    except OutOfReachError:
        return report


def _with_model(report: Report, candidate: Candidate, solution: Solution) -> Report:
    setting, optimum, f = candidate.setting, solution._enclosure, candidate.f
    best = optimum.near(optimum.primal.values, setting.spread) + optimum.offset
    objective = setting.primal(candidate.norm_squared, setting.surplus(f))
    differs = ((f.lo >= 0) & (best.hi < 0)) | ((f.hi < 0) & (best.lo >= 0))
    notes = []
    apart = round_down(abs(f - best).max().lo.item())
    if apart > 0:
        notes.append(f"on the training rows, f is up to {apart:.3g} away from every optimum's")
    if isinstance(solution.problem.kernel, Linear) and candidate.model.n_features <= FEATURES_SHOWN:
        ours = f"w = {_listed(solution.w)}, b = {nearest(solution.model.b):.8g}"
        theirs = f"w = {_listed(candidate.w.coef.middle)}, b = {nearest(candidate.model.b):.8g}"
        notes.append(f"expected {ours}; got {theirs}")
    return replace(
        report,
        objective=interval_of(objective, setting.terms.objective_scale),
        labels_changed=None if setting.terms.is_regression else int(np.count_nonzero(differs)),
        notes=(*report.notes, *notes),
    )


def _listed(w: Array) -> str:
    entries = [f"{entry:.6g}" for entry in approximate(w)]
    return entries[0] if len(entries) == 1 else f"({', '.join(entries)})"
