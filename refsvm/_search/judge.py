"""Apply one verdict rule to one model, in float64 and then, if that is too coarse, exactly."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Finding, Report, Verdict, undecided
from refsvm._search.findings import finding_of
from refsvm._search.search import SMALL, Search
from refsvm._search.solution import Solution
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import round_up
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import Enclosure
from refsvm._trusted.formulations import Hinge, Single
from refsvm._trusted.kernels.mercer import Gram
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import Candidate, evaluate
from refsvm._trusted.rules.gap import constraint_conditions, is_level, is_near, objective_excess
from refsvm._trusted.rules.kkt import Condition, kkt_conditions

LOOSE = 0.25
"""A model that fails the gap rule, but passes it at this tolerance, stopped too early."""


class Judge:
    """Judges models of one problem. The problem is solved at most once, and only if need be."""

    def __init__(self, problem: Single, gram: Gram, tol: float) -> None:
        self.problem, self.gram, self.tol = problem, gram, tol

    def report(self, model: Model, rule: str) -> Report:
        """The verdict and its findings, without the comparison with the optimum."""
        report = self._by_rule(model, rule)
        shift = self.gram.shift(model.coef) / self.problem._terms.unit
        if shift > self.tol / 20:
            # Only a failure that is larger than delta could cause is the model's own.
            eased = Judge(self.problem, self.gram, self.tol + 2 * shift)
            if shift > 0.25 or eased._by_rule(model, rule).verdict != Verdict.FAIL:
                report = undecided(self.problem, "not_mercer", self.gram.objection)
        return replace(report, rule=rule, tol=self.tol, notes=self.gram.notes)

    def _by_rule(self, model: Model, rule: str) -> Report:
        with np.errstate(all="ignore"):
            if rule == "kkt":
                return self._by_conditions(model, lambda each: kkt_conditions(each, self.tol))
            return self._by_gap(model)

    @cached_property
    def solution(self) -> Solution | NotSeparableError | UndecidedError:
        """The optimum, as closely as it could be enclosed, or why there is none to be had."""
        return self._solve(min(Fraction(1, 10**8), Fraction(self.tol) / 100))

    def _solve(self, rtol: Fraction) -> Solution | NotSeparableError | UndecidedError:
        search = Search(self.problem, self.gram, "auto", rtol)
        try:
            return search.run()
        except NotSeparableError as error:
            return error
        except UndecidedError as error:
            return search.best if error.solution and search.best else error

    def _by_conditions(
        self, model: Model, rule: Callable[[Candidate], Iterable[Condition]]
    ) -> Report:
        obstacle = "even exact arithmetic leaves it on the edge of the tolerance"
        for tier in (
            FloatTier,
            ExtendedTier,
            lambda: ExactTier.enough_for(model.coef, self.problem._terms.unit),
        ):
            try:
                setting = EnclosedProblem(self.problem._terms, tier(), self.gram)
                conditions = list(rule(evaluate(setting, model)))
            except OutOfReachError as error:
                obstacle = str(error)
                continue
            limit = setting.enclose(self.tol).lo
            broken = [(each, int(np.sum(each.residual.lo > limit))) for each in conditions]
            findings = [finding_of(each, setting.terms, self.tol, n) for each, n in broken if n]
            achieved = max([0.0, *(round_up(each.residual.max().hi.item()) for each in conditions)])
            if findings or achieved <= self.tol:
                return self._verdict(findings, achieved)
        return undecided(self.problem, "precision", f"float64 cannot settle this, and {obstacle}.")

    def _by_gap(self, model: Model) -> Report:
        constraints = self._by_conditions(model, constraint_conditions)
        if not constraints:
            return constraints
        report = self._too_coarse()
        for solution in self._ever_closer():
            if not isinstance(solution, Solution):
                return undecided(self.problem, "precision", str(solution))
            with suppress(OutOfReachError):
                report = self._against(model, solution._enclosure, constraints)
            if report.verdict != Verdict.UNDECIDED:
                break
        return report

    def _ever_closer(self) -> Iterator[Solution | Exception]:
        yield self.solution
        if len(self.problem._terms) <= 2 * SMALL:
            yield self._solve(Fraction(1, 10**60))

    def _against(self, model: Model, optimum: Enclosure, constraints: Report) -> Report:
        candidate = evaluate(optimum.setting, model)
        excess = objective_excess(candidate, optimum, self.tol)
        if excess.lo <= 0 < excess.hi:
            return self._too_coarse()
        least = _least_tol(lambda tol: bool(objective_excess(candidate, optimum, tol).hi <= 0))
        achieved = max(least, constraints.achieved or 0.0)
        if excess.lo > 0:
            is_loose = achieved <= LOOSE and not _doubt(candidate, optimum, LOOSE)
            if is_loose and _doubt(candidate, optimum, achieved):
                achieved = _least_tol(lambda tol: not _doubt(candidate, optimum, tol))
            return self._verdict([self._objective_finding(achieved, is_loose)], achieved)
        doubt = _doubt(candidate, optimum, self.tol)
        if doubt:
            message = f"The objective is within the tolerance, but {doubt}."
            advice = "Dual coefficients would settle it."
            return undecided(self.problem, "far_from_optimum", f"{message} {advice}")
        return self._verdict([], min(achieved, self.tol))

    def _too_coarse(self) -> Report:
        return undecided(self.problem, "precision", "The optimum is not enclosed closely enough.")

    def _objective_finding(self, achieved: float, is_loose: bool) -> Finding:
        terms = self.problem._terms
        equation = 34 if isinstance(self.problem, Hinge) else 8 if terms.is_hard else 24
        message = "the objective is above the optimum by more than the tolerance allows"
        if is_loose:
            message += f"; the solver stopped loosely, and the model passes at tol={achieved:g}"
        value = achieved if achieved < math.inf else None
        code = "loose_stopping" if is_loose else "objective"
        return Finding(code, message, equation, None, value, self.tol)

    def _verdict(self, findings: list[Finding], achieved: float) -> Report:
        return Report(
            verdict=Verdict.FAIL if findings else Verdict.PASS,
            problem=str(self.problem),
            achieved=achieved if achieved < math.inf else None,
            findings=tuple(findings),
        )


def _doubt(candidate: Candidate, optimum: Enclosure, tol: float) -> str | None:
    """Why a good objective does not show that the model is near the optimum."""
    if not is_near(candidate, optimum, tol):
        return "it hardly depends on w here, and w is not proven to be within |w*| / 4 of w*"
    if not is_level(candidate, tol):
        reach = math.sqrt(tol) * candidate.setting.terms.unit
        return f"it hardly depends on b here, and b is not proven within {reach:.2g} of a best one"
    return None


def _least_tol(holds: Callable[[float], bool]) -> float:
    """The least number of two digits, from 1e-12 to 0.99, at which a monotone test holds."""
    scale = [float(f"{digits}e{power}") for power in range(-13, -1) for digits in range(10, 100)]
    place = bisect_left(scale, True, key=holds)
    return scale[place] if place < len(scale) else math.inf
