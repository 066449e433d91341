"""Find the witnesses that the verdict rules ask for, and put their rulings into a report."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import numpy as np

from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Finding, Report, shift_notes, undecided
from refsvm._search.findings import findings_of, guarantee_of, unit_in
from refsvm._search.multipliers import Multipliers
from refsvm._search.quality import misfit
from refsvm._search.search import Search
from refsvm._search.solution import Solution
from refsvm._search.trivial import triviality
from refsvm._solvers import tuning
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.optimum import Enclosure
from refsvm._trusted.formulations import Single
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import Candidate
from refsvm._trusted.rules.gap import GapRule
from refsvm._trusted.rules.judge import Ruling, decide, gap_ruling, kkt_ruling, shift_of
from refsvm._trusted.rules.kkt import Direction, KktRule
from refsvm._trusted.verdict import Verdict

TOLERANCES = [float(f"{10 ** (step / 20):.1e}") for step in range(-260, 0)] + [
    4.0**k for k in range(20)
]
"""A tolerance that a model reaches is reported as one of these."""

TILTED = (
    "The kernel is only conditionally positive definite. K below is its doubly centred form, "
    "which under a free intercept has the same optimal f."
)

QUICK = Multipliers(most_work=2e8)
"""For the half dozen trials that find that tolerance."""


class Judge:
    """Judges models of one problem. The problem is solved at most once, and only if need be."""

    def __init__(self, problem: Single, gram: Gram, tol: float) -> None:
        self.problem, self.gram, self.tol = problem, gram, tol

    def report(self, model: Model, rule: str, *, measure: bool = True) -> Report:
        """The verdict and its findings, without the comparison with the optimum.

        Without `measure`, the tolerance at which a failing model would pass is not looked for.
        """
        terms, tol = self.problem._terms, self.tol
        verdict, rulings = decide(terms, self.gram, model, rule, tol, self)
        trivial = self._triviality(rulings[0].candidate)
        if trivial and verdict != Verdict.PASS:
            return undecided(self.problem, "trivial", trivial, tol=tol)
        deciding = [each for each in rulings if each.verdict == verdict]
        achieved = None
        with np.errstate(all="ignore"):
            if verdict == Verdict.PASS:
                achieved = _reached(deciding[0], tol)
            elif verdict == Verdict.FAIL and measure:
                achieved = min(_needed(each, tol) for each in rulings)
            told = [] if verdict == Verdict.PASS else reversed(rulings)
            findings = [
                found for each in told for found in findings_of(each, self.problem, tol, achieved)
            ]
        if verdict == Verdict.UNDECIDED and isinstance(vars(self).get("solution"), Exception):
            findings.append(Finding("precision", str(self.solution)))
        return Report(
            verdict=verdict,
            problem=str(self.problem),
            rule=deciding[-1].rule,
            tol=tol,
            achieved=achieved,
            findings=tuple(findings),
            guarantee=guarantee_of(deciding[0], tol) if verdict == Verdict.PASS else None,
            notes=(
                *filter(None, [trivial, TILTED * bool(self.gram.tilt)]),
                *shift_notes(self.gram.delta),
            ),
        )

    @cached_property
    def solution(self) -> Solution | NotSeparableError | UndecidedError:
        """The optimum, as closely as it could be enclosed, or why there is none to be had."""
        return self._solve(min(Fraction(1, 10**8), Fraction(self.tol) / 100))

    def for_kkt(self, rule: KktRule) -> Iterator[Numbers | Direction]:
        yield from Multipliers().for_kkt(rule)
        if isinstance(self.solution, Solution):
            yield from QUICK.starting_at(rule, self.solution._witness.alpha)

    def optima(self) -> Iterator[Enclosure]:
        if not isinstance(self.solution, Solution):
            return
        yield self.solution._enclosure
        is_small = len(self.problem._terms) <= 2 * tuning.current.small
        closer = self._solve(Fraction(1, 10**60 if is_small else 10**13))
        if isinstance(closer, Solution):
            yield closer._enclosure

    def _triviality(self, candidate: Candidate | None) -> str:
        """Where f* is 0, every trainer returns noise, and tol has no size to be relative to."""
        if not self.problem._terms.is_homogeneous:
            return ""
        with np.errstate(all="ignore"), suppress(OutOfReachError):
            if candidate is not None and candidate.objective().hi < 0:
                return ""
        return triviality(self.solution._enclosure) if isinstance(self.solution, Solution) else ""

    def _solve(self, rtol: Fraction) -> Solution | NotSeparableError | UndecidedError:
        search = Search(self.problem, self.gram, "auto", rtol)
        try:
            return search.run()
        except NotSeparableError as error:
            return error
        except UndecidedError as error:
            return search.best or error


def _reached(ruling: Ruling, tol: float) -> float:
    """About the least tolerance at which the witness of a pass would do."""
    test, witness = ruling.test, ruling.witness
    if isinstance(test, GapRule):
        return min(tol, least_passing(lambda each: is_pass(gap_ruling(test, each)), 0, tol))
    assert isinstance(test, KktRule) and isinstance(witness, np.ndarray)
    if (candidate := test.candidate).problem.terms.penalty.is_sparse:
        # Its witness says nothing of lower tolerances, and a search is worth it only if quick.
        if candidate.problem.terms.points.size > 100_000:
            return tol
        return min(
            tol, least_passing(lambda each: is_pass(kkt_ruling(candidate, each, QUICK)), 0, tol)
        )
    terms = test.problem.terms
    alpha = approximate(witness).clip(approximate(test.least.lo), approximate(test.most.hi))
    off = misfit(terms, alpha, approximate(test.candidate.surplus.middle)) / unit_in(test.candidate)
    shares = [
        np.max(approximate(c.value.hi) / approximate(c.allowed.lo)) for c in ruling.conditions
    ]
    return float(min(tol, np.fmax.reduce([off.max(), *np.multiply(shares, tol)])))


def _needed(ruling: Ruling, tol: float) -> float:
    """A tolerance at which a model that failed is proven to pass, and about the least."""
    test, candidate = ruling.test, ruling.candidate
    assert candidate is not None
    most = 1 if candidate.problem.terms.loss.is_constraint else math.inf
    if ruling.rule == "kkt":
        shift = shift_of(candidate)  # A pass takes it out of a tolerance 20 times as large.
        return least_passing(
            lambda each: is_pass(kkt_ruling(candidate, each - shift, QUICK)),
            max(tol, 20 * shift),
            most,
        )
    if isinstance(test, GapRule):
        return least_passing(lambda each: is_pass(gap_ruling(test, each)), tol, most)
    return math.inf


def is_pass(ruling: Ruling | None) -> bool:
    return ruling is not None and ruling.verdict == Verdict.PASS


def least_passing(passes: Callable[[float], bool], above: float, below: float) -> float:
    """Bisection returns only a tolerance that it has tried."""

    def is_proven(tol: float) -> bool:
        with suppress(OutOfReachError):
            return passes(tol)
        return False

    scale = [tol for tol in TOLERANCES if above < tol < below]
    place = bisect_left(scale, True, key=is_proven)
    return scale[place] if place < len(scale) else math.inf
