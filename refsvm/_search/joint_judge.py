"""Find the witnesses that Crammer-Singer's rules ask for, and put their rulings into a report."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._io.report import Finding, Report
from refsvm._search.findings import high_objective
from refsvm._search.joint_search import JointSearch
from refsvm._search.joint_solution import JointSolution
from refsvm._search.judge import is_pass
from refsvm._search.tolerances import after_fail, after_pass
from refsvm._solvers.joint.pivoting import pivot
from refsvm._solvers.joint.program import JointProgram, Layout
from refsvm._text import rounded_up
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.bounds.joint import JointProblem
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import CrammerSinger
from refsvm._trusted.model import MulticlassModel
from refsvm._trusted.rules.candidate import Condition
from refsvm._trusted.rules.joint import (
    JointKkt,
    Scores,
    decide_jointly,
    joint_gap_ruling,
    joint_kkt_ruling,
)
from refsvm._trusted.rules.judge import Ruling
from refsvm._trusted.verdict import Verdict


class JointJudge:
    """Judges models of one problem, as `Judge` does. It solves the problem only if need be."""

    def __init__(self, problem: CrammerSinger, tol: float) -> None:
        self.problem, self.tol = problem, tol
        self._rule: JointKkt | None = None
        """The last one that asked for witnesses."""

    def report(self, model: MulticlassModel, rule: str, *, measure: bool = True) -> Report:
        tol = self.tol
        verdict, rulings = decide_jointly(self.problem, model, rule, tol, self)
        deciding, achieved = [each for each in rulings if each.verdict == verdict], None
        if verdict != Verdict.UNDECIDED and measure:
            with np.errstate(all="ignore"):
                achieved = min(self._achieved(each, model) for each in deciding)
        told = [] if verdict == Verdict.PASS else reversed(rulings)
        findings = [found for each in told for found in _findings(each, tol, achieved)]
        return Report(
            verdict=verdict,
            problem=str(self.problem),
            rule=deciding[-1].rule,
            tol=tol,
            achieved=achieved,
            findings=tuple(dict.fromkeys(findings)),
            guarantee=_guarantee(deciding[0].rule, tol),
        )

    @cached_property
    def solution(self) -> JointSolution | UndecidedError:
        """The optimum, as closely as it could be enclosed."""
        return self._solve(min(Fraction(1, 10**8), Fraction(self.tol) / 100))

    def optima(self) -> Iterator[tuple[JointProblem, Sequence[Witness]]]:
        if isinstance(self.solution, JointSolution):
            yield self.solution._enclosed, self.solution._witnesses
        for digits in (13, 60):
            if isinstance(closer := self._solve(Fraction(1, 10**digits)), JointSolution):
                self.solution = closer
                yield closer._enclosed, closer._witnesses

    def for_kkt(self, rule: JointKkt) -> Iterator[Sequence[Witness]]:
        """The allowed alphas that sum nearest to the model's W, and what is then left of that W."""
        from refsvm._solvers.joint.multipliers import rounds

        self._rule = rule
        if not rule.is_allowed.any(axis=0).all():
            return
        (layout, program), w, c = nearest_sum(self.problem, rule, False), _weights(rule), None
        allowed = nearest(rule.allowance.lo.item()) ** 2 / 2
        for c, W, gap, size, _ in rounds(program, rtol=1e-8):  # noqa: B007
            if size < allowed / 2 or 2 * gap < size - allowed:
                break
        if c is not None:
            yield layout.witnesses(c, -W, w)
        if isinstance(rule.problem.rows.space.tier, ExactTier):
            layout, program = nearest_sum(self.problem, rule, True)
            best, left = pivot(program, c)
            yield layout.witnesses(best, -left, w)

    def _achieved(self, ruling: Ruling, model: MulticlassModel) -> float:
        """About the least tolerance at which the model is proven to pass under a ruling's rule."""
        has_passed = ruling.verdict == Verdict.PASS
        test: Callable[[float], Ruling | None] | None = None
        if ruling.rule == "kkt" and self._rule is not None:
            test = partial(joint_kkt_ruling, self._rule.scores, witnesses=self)
        elif ruling.rule == "gap" and isinstance(self.solution, JointSolution):
            scores, best = Scores(self.solution._enclosed, model), self.solution._enclosures
            test = partial(joint_gap_ruling, scores, best)
        if test is None:
            return math.inf
        return (after_pass if has_passed else after_fail)(lambda tol: is_pass(test(tol)), self.tol)

    def _solve(self, rtol: Fraction) -> JointSolution | UndecidedError:
        try:
            return JointSearch(self.problem, "auto", rtol).run()
        except UndecidedError as error:
            return error.solution or error


def nearest_sum(
    problem: CrammerSinger, rule: JointKkt, is_exact: bool
) -> tuple[Layout, JointProgram]:
    """The program of the allowed alphas whose sum W' is nearest to the model's. It finds W' - W."""
    layout = Layout(problem, is_exact)
    b = np.array([np.asarray(point.b.middle).item() for point in rule.scores.points])
    start = -layout.weights(_weights(rule), b)
    return layout, replace(layout.program, is_allowed=rule.is_allowed, start=start, margin=0)


def _weights(rule: JointKkt) -> Numbers:
    space = rule.problem.rows.space
    return np.array([space._weights(point.w).middle for point in rule.scores.points])


def _guarantee(rule: str, tol: float) -> str:
    ease, distance = rounded_up(tol), rounded_up(math.sqrt(tol))
    if rule == "kkt":
        return (
            f"throughout the data, each score is within {ease} of the exact optimum of this "
            f"problem with each margin moved by at most {rounded_up(2 * tol)}"
        )
    return (
        f"on every training row each score is within {distance} of the optimum's, and with each "
        f"margin eased by {ease} the objective is within {rounded_up(200 * tol)}% of the optimum, "
        f"plus the cost of a w that moves a score by {ease}"
    )


def _findings(ruling: Ruling, tol: float, achieved: float | None) -> Iterator[Finding]:
    if ruling.obstacle is not None:
        yield Finding(*ruling.obstacle)
    for condition in ruling.conditions if ruling.verdict == Verdict.FAIL else ():
        is_objective = condition.code == "objective"
        yield high_objective(None, tol, achieved) if is_objective else _broken(condition)


def _broken(condition: Condition) -> Finding:
    values, bound = (
        approximate(np.atleast_1d(condition.value.lo)),
        nearest(condition.allowed.hi.item()),
    )
    value = float(values.max())
    text = {
        "intercept": "every b must be 0 in this problem, but one has size {:.6g}; it may be {:.2g}",
        "not_the_optimum": (
            "with each row's C shared among the classes that it falls shortest against, the sum "
            "of alpha x is at least {:.3g} from w; it may be {:.2g}"
        ),
        "far_from_optimum": "has a score {:.3g} or more from the optimum's; it may be {:.2g}",
    }[condition.code]
    row = None if condition.rows is None else int(condition.rows[values.argmax()])
    return Finding(condition.code, text.format(value, bound), None, row, value, bound)
