"""What explains the failure of a Crammer-Singer model. The checker tests each explanation."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from refsvm._diagnosis.causes.costs import NAMED
from refsvm._diagnosis.fitting import roundings, shortest
from refsvm._diagnosis.hunches import loose_stop
from refsvm._diagnosis.inquiry import OUT_OF_REACH
from refsvm._io.report import Diagnosis, Report
from refsvm._search.findings import LOOSE
from refsvm._search.joint_judge import JointJudge, nearest_sum
from refsvm._search.judge import Judge
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.bounds.joint import JointProblem
from refsvm._trusted.formulations import CrammerSinger, OneVsRest
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import MulticlassModel
from refsvm._trusted.rules.joint import JointKkt, Scores

MOST_SOLVED = 200_000
"""Up to so many entries of X, an explanation is also tried under the gap rule, which solves it."""

TITLES = {
    "c_scaled": "another C",
    "class_order": "scores in the order in which the classes appear",
    "early_stop": "stopping early",
    "ignored_weights": "ignoring the weights",
    "no_intercept": "a missing intercept",
    "one_vs_rest": "training each class against the rest",
    "penalized_intercept": "another penalty on the intercept",
    "swapped_labels": "scores of the wrong sign",
}
"""For each code, words that are the same on any data."""


class Explanation(NamedTuple):
    code: str
    message: str
    problem: CrammerSinger | OneVsRest
    model: MulticlassModel


def diagnose_jointly(
    problem: CrammerSinger, model: MulticlassModel, report: Report
) -> tuple[Diagnosis, ...]:
    """The first explanation that holds. A w that is merely rough may suit one by chance."""
    tol, reached = report.tol or 0.0, report.achieved or math.inf
    loose = (loose_stop(reached),) if reached <= LOOSE else ()
    tried = []
    with np.errstate(all="ignore"), suppress(*OUT_OF_REACH):
        for source in (_other_problems, _other_models, _other_costs):
            for each in source(problem, model, tol):
                tried.append(each)
                if _passes(each, tol, "kkt"):
                    return (Diagnosis(each.code, each.message, tested=True),)
        for each in tried if problem.X.size <= MOST_SOLVED else ():
            if _passes(each, tol, "gap"):
                return (Diagnosis(each.code, each.message, tested=True), *loose)
    return loose


def _passes(explanation: Explanation, tol: float, rule: str) -> bool:
    _, _, problem, model = explanation
    if isinstance(problem, CrammerSinger):
        return bool(JointJudge(problem, tol).report(model, rule, measure=False))
    return all(
        Judge(part, Gram(), tol).report(model.parts[key], rule, measure=False)
        for key, part in problem.parts.items()
    )


def _other_problems(
    problem: CrammerSinger, model: MulticlassModel, tol: float
) -> Iterator[Explanation]:
    given = [
        name for name in ("sample_weight", "class_weight") if getattr(problem, name) is not None
    ]
    for names in [[name] for name in given] + [given] * (len(given) == 2):
        message = f"the {' and the '.join(names).replace('_weight', ' weights')} were ignored"
        yield Explanation("ignored_weights", message, problem._with(**dict.fromkeys(names)), model)
    has_b = any(part.b for part in model.parts.values())
    if not has_b and problem.intercept != "none":
        message = "it was trained with no intercept"
        yield Explanation("no_intercept", message, problem._with(intercept="none"), model)
    if has_b and problem._rows.intercept.scaling != 1:
        message = "its intercept is penalised, as the weight of a constant feature of 1"
        other = problem._with(intercept="penalized", intercept_scaling=1.0)
        yield Explanation("penalized_intercept", message, other, model)
    shared = {name: getattr(problem, name) for name in ("C", "intercept_scaling", *given)}
    for intercept in ("penalized", "free") if has_b else ("none",):
        for loss in ("hinge", "squared_hinge"):
            rest = OneVsRest(problem.X, problem.y, loss=loss, intercept=intercept, **shared)
            if list(rest.parts) == list(model.parts):
                message = f"each class was trained against the rest. It solves, {rest}"
                yield Explanation("one_vs_rest", message, rest, model)


def _other_models(
    problem: CrammerSinger, model: MulticlassModel, tol: float
) -> Iterator[Explanation]:
    labels, parts = list(model.parts), list(model.parts.values())
    seen = [label for label in dict.fromkeys(problem.y.tolist()) if label in model.parts]
    if seen != labels:
        moved = MulticlassModel.from_parts(problem, dict(zip(seen, parts, strict=True)))
        message = "its scores are in the order in which the classes first appear, as in LIBLINEAR"
        yield Explanation("class_order", message, problem, moved)
    negated = {key: replace(part, coef=-part.coef, b=-part.b) for key, part in model.parts.items()}
    message = "the sign of every score is reversed"
    yield Explanation("swapped_labels", message, problem, replace(model, parts=negated))


def _other_costs(
    problem: CrammerSinger, model: MulticlassModel, tol: float
) -> Iterator[Explanation]:
    C, terms = nearest(problem.C), problem._rows
    low, high = (C * factor for factor in _cost_factors(problem, model, tol))
    rows, weight = len(terms.live), terms.cost(approximate).sum() / C
    for name, (formula, cause) in NAMED.items():
        if low / 1.1 <= (cost := formula(C, rows, weight)) <= high * 1.1 and cost != C:
            message = f"it solves the problem for {name} = {cost:.6g}, as if {cause}"
            yield Explanation("c_scaled", message, problem._with(C=float(cost)), model)
    for cost in [shortest(low, min(high, 2 * low))] if low < high else roundings(low):
        message = (
            f"it solves the problem for C = {cost:.8g}, which is {cost / C:.4g} times the C given"
        )
        yield Explanation("c_scaled", message, problem._with(C=cost), model)


def _cost_factors(
    problem: CrammerSinger, model: MulticlassModel, tol: float
) -> tuple[float, float]:
    """The ends of the multiples of C at which allowed alphas come nearest to summing to W.

    That distance is convex in the multiple, and rises where W' - W points along W'.
    """
    from refsvm._solvers.joint.multipliers import rounds

    rule = JointKkt(Scores(JointProblem(problem, FloatTier()), model), tol)
    program, allowed = nearest_sum(problem, rule, is_exact=False)[1], rule.allowance.lo
    held = program.caps - program.cost * program.is_allowed
    ties = program.on_rows(np.flatnonzero(rule.is_allowed.sum(axis=0) > 1), held)

    def side(factor: float) -> float:
        start = program.start + factor * (ties.start - program.start)
        left = start
        if len(ties.cost):
            scaled = replace(ties, cost=ties.cost * factor, start=start)
            left = start + deque(rounds(scaled, rtol=1e-4), 1)[0].c @ ties.X
        return (
            0.0 if np.linalg.norm(left) <= allowed else float(np.vdot(left, left - program.start))
        )

    ends = []
    for is_lower in (True, False):
        low, high = -16.0, 16.0
        for _ in range(16):
            slope = side(math.exp(middle := (low + high) / 2))
            low, high = (middle, high) if slope < 0 or not (slope or is_lower) else (low, middle)
        ends.append(math.exp(high if is_lower else low))
    return ends[0], ends[1]
