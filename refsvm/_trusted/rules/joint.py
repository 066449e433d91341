"""Both verdict rules for Crammer-Singer, in the terms of `bounds/joint.py`.

`kkt`. A row may share its cost among the classes, its own too, whose shortfall is within tol of its
largest. A model passes if some such alphas sum to a W' within min(tol / (sqrt(2) R), tol |W|) of
its W. Then no score, nor the difference of two, moves by more than tol from W to W'. So under W'
the classes that a row uses tie for its largest shortfall once each margin of 1 has moved by at most
2 tol, and W' is the exact optimum for those margins.

`gap`. The objective is near the optimum, and each score is within sqrt(tol) of the optimum's.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.ladder import climb, ladder
from refsvm._trusted.bounds.joint import (
    JointProblem,
    ScoreEnclosure,
    enclose_scores,
    largest,
    total,
)
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import CrammerSinger
from refsvm._trusted.formulations.penalties import Point
from refsvm._trusted.model import MulticlassModel
from refsvm._trusted.rules.candidate import Candidate, Condition
from refsvm._trusted.rules.constraints import STRICTER
from refsvm._trusted.rules.gap import near_optimum
from refsvm._trusted.rules.judge import Ruling, ruling_on
from refsvm._trusted.verdict import Verdict


class Scores:
    """A model, evaluated on a problem's rows."""

    def __init__(self, problem: JointProblem, model: MulticlassModel) -> None:
        self.problem, rows = problem, problem.rows
        parts = [Candidate(rows, part) for part in model.parts.values()]
        self.points = [part.point for part in parts]
        self.shortfalls = problem.shortfalls([part.f for part in parts])
        self.size = largest([abs(part.f).max() for part in parts])
        self.radius = rows.spread.max().sqrt()
        self.negligible = (rows.cost * rows.spread.sqrt()).sum() * 2.0**-26
        """A W this short counts as 0, as in `Candidate.negligible`."""
        is_absent = rows.terms.intercept.is_absent
        self.stray = largest([abs(part.b) for part in parts]) if is_absent else rows.enclose(0)
        """The largest b, where there should be none."""

    def constraints(self, tol: float) -> Iterator[Condition]:
        if self.stray.hi > 0:
            yield Condition("intercept", self.stray, self.size.minimum(1) * tol / STRICTER)

    def dot(self, a: Sequence[Point], b: Sequence[Point]) -> Bounds:
        space, intercept = self.problem.rows.space, self.problem.rows.terms.intercept
        pairs = zip(a, b, strict=True)
        return total([space.dot(p.w, q.w) + intercept.product(p.b, q.b) for p, q in pairs])


class JointKkt:
    """One model, at one tolerance. Its constraints must be known to hold."""

    def __init__(self, scores: Scores, tol: float) -> None:
        self.scores, self.problem = scores, scores.problem
        ease = self.problem.rows.enclose(tol)
        floor = largest(scores.shortfalls) - ease
        self.is_allowed: Flags = np.array([z.lo >= floor.hi for z in scores.shortfalls])
        self.may_be_allowed: Flags = np.array([z.hi >= floor.lo for z in scores.shortfalls])
        relative = (2 * self.problem.penalty(scores.points)).sqrt() * tol + scores.negligible
        reach = scores.radius * self.problem.rows.enclose(2).sqrt()
        self.allowance = relative / (relative * reach / (ease - 2 * scores.stray)).maximum(1)

    def nearness(self, proposed: Sequence[Numbers]) -> Condition | None:
        """If it holds, the model passes. None where a row has no class that is surely allowed."""
        problem, is_allowed = self.problem, self.is_allowed
        if not is_allowed.any(axis=0).all():
            return None
        kept = np.where(is_allowed, proposed, 0 * np.asarray(proposed))
        alphas, left = problem.feasible(list(kept))
        # What is left of a cost stays with the row's own class, or else goes to an allowed rival.
        must_spend, heir = ~(is_allowed & problem.is_own).any(axis=0), is_allowed.argmax(axis=0)
        alphas = [alpha + left.where(must_spend & (heir == k), 0) for k, alpha in enumerate(alphas)]
        space, pairs = (
            problem.rows.space,
            zip(self.scores.points, problem.summed(alphas), strict=True),
        )
        errors = [replace(p, w=space.difference(p.w, q.w), b=p.b - q.b) for p, q in pairs]
        return Condition("not_the_optimum", self.scores.dot(errors, errors).sqrt(), self.allowance)

    def separation(self, step: Sequence[Point]) -> Condition:
        """If it is broken, the model fails: <W - W', step> is too large for every allowed W'.

        <W', step> is the sum of alpha_ik * (step_y - step_k)(x_i). It is greatest where each row
        spends its whole cost on the allowed class with the greatest such rise.
        """
        problem = self.problem
        rises = [-z for z in problem.shortfalls([point.values for point in step], 0)]
        least = -largest([-rise for rise in rises])
        pairs = zip(rises, self.may_be_allowed, strict=True)
        farthest = (problem.rows.cost * largest([r.where(may, least) for r, may in pairs])).sum()
        along = self.scores.dot(self.scores.points, step) - farthest
        length = (2 * problem.penalty(step)).sqrt()
        return Condition("not_the_optimum", along.lower / length.upper, self.allowance)


class JointWitnesses(Protocol):
    def for_kkt(self, rule: JointKkt) -> Iterator[Sequence[Witness]]:
        """Each has alphas that may pass the model, and in w and b a step that may fail it."""

    def optima(self) -> Iterator[tuple[JointProblem, Sequence[Witness]]]:
        """Ever better witnesses of the optimum, each with the tier that it deserves."""


def decide_jointly(
    problem: CrammerSinger,
    model: MulticlassModel,
    rule: str,
    tol: float,
    witnesses: JointWitnesses,
    reach: float | None = None,
) -> tuple[Verdict, list[Ruling]]:
    """The verdict, and the ruling of each rule that was tried. One pass is enough, under "auto"."""
    rulings = []
    if rule != "gap":
        rulings.append(_by_kkt(problem, model, tol, witnesses))
    if rule == "gap" or (rule == "auto" and rulings[0].verdict != Verdict.PASS):
        rulings.append(_by_gap(problem, model, tol, witnesses, reach))
    order = [Verdict.PASS, Verdict.UNDECIDED, Verdict.FAIL]
    return min((each.verdict for each in rulings), key=order.index), rulings


def joint_kkt_ruling(scores: Scores, tol: float, witnesses: JointWitnesses) -> Ruling | None:
    """In the scores' tier. None where that is too coarse, or no witness is good enough."""
    met = ruling_on("kkt", scores.constraints(tol))
    if met.verdict != Verdict.PASS:
        return met if met.verdict == Verdict.FAIL else None
    rule = JointKkt(scores, tol)
    for witness in witnesses.for_kkt(rule):
        near = rule.nearness([each.alpha for each in witness])
        if near is not None and near.holds:
            return Ruling(Verdict.PASS, "kkt", (near,))
        with suppress(OutOfReachError):  # A step of no length separates nothing.
            far = rule.separation([scores.problem.point(each) for each in witness])
            if far.is_broken:
                return Ruling(Verdict.FAIL, "kkt", (far,))
    return None


def joint_gap_ruling(
    scores: Scores, optimum: Sequence[ScoreEnclosure], tol: float, reach: float | None = None
) -> Ruling:
    """The conditions are those of `GapRule`, for an optimum that is unique."""
    rows = scores.problem.rows
    assert all(each.problem is rows for each in optimum)
    ease = rows.enclose(tol)
    eased = scores.problem.objective(scores.points, 1 - ease)
    objective = near_optimum(eased, optimum[0], tol, ease)

    share = ease.sqrt() if reach is None else rows.enclose(reach)
    relative = share * scores.size / (1 + share) + scores.negligible * scores.radius
    pairs = zip(scores.points, optimum, strict=True)
    errors = largest([abs(point.values - best.values) for point, best in pairs])
    distance = Condition("far_from_optimum", errors, relative.minimum(share), rows.terms.live)
    return ruling_on("gap", [*scores.constraints(tol), objective, distance])


def _by_kkt(
    problem: CrammerSinger, model: MulticlassModel, tol: float, witnesses: JointWitnesses
) -> Ruling:
    try:
        return climb(
            lambda tier: joint_kkt_ruling(
                Scores(JointProblem(problem, tier), model), tol, witnesses
            ),
            ladder(),
        )
    except OutOfReachError as error:
        reason = f"float64 finds no witness either way, and {error}."
        return Ruling(Verdict.UNDECIDED, "kkt", obstacle=("precision", reason))


def _by_gap(
    problem: CrammerSinger,
    model: MulticlassModel,
    tol: float,
    witnesses: JointWitnesses,
    reach: float | None,
) -> Ruling:
    for enclosed, witness in witnesses.optima():
        assert enclosed.rows.terms is problem._rows
        with np.errstate(all="ignore"), suppress(OutOfReachError):
            optimum = enclose_scores(enclosed, witness)
            ruling = joint_gap_ruling(Scores(enclosed, model), optimum, tol, reach)
            if ruling.verdict != Verdict.UNDECIDED:
                return ruling
    reason = "The optimum is not enclosed closely enough."
    return Ruling(Verdict.UNDECIDED, "gap", obstacle=("optimum_not_located", reason))
