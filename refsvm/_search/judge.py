"""Find the witnesses that the verdict rules ask for, and put their rulings into a report."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property

import numpy as np

from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Finding, Report, shift_notes, undecided
from refsvm._search.findings import findings_of, guarantees_of
from refsvm._search.multipliers import Multipliers, away_from
from refsvm._search.search import Search
from refsvm._search.solution import Witnessed
from refsvm._search.tolerances import QUICK, needed, reached
from refsvm._solvers import tuning
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.formulations import Solvable
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import Candidate
from refsvm._trusted.rules.judge import (
    decide,
)
from refsvm._trusted.rules.kkt import Direction, KktRule
from refsvm._trusted.verdict import Verdict

TILTED = (
    "The kernel is only conditionally positive definite. K below is its doubly centred form, "
    "which under a free intercept has the same optimal f."
)


class Judge:
    """Judges models of one problem. The problem is solved at most once, and only if need be."""

    def __init__(self, problem: Solvable, gram: Gram, tol: float, in_floats: bool = False) -> None:
        self.problem, self.gram, self.tol, self.in_floats = problem, gram, tol, in_floats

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
        achieved, guarantee, unit = None, None, 1.0
        with np.errstate(all="ignore"):
            if verdict == Verdict.PASS:
                achieved = reached(deciding[0], tol)
                ((guarantee, unit),) = guarantees_of(deciding[0], tol)
            elif verdict == Verdict.FAIL and measure:
                achieved = needed(rulings, tol)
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
            guarantee=guarantee,
            _unit=unit,
            notes=(
                *filter(None, [trivial, TILTED * bool(self.gram.tilt)]),
                *shift_notes(self.gram.delta),
            ),
        )

    @cached_property
    def solution(self) -> Witnessed | NotSeparableError | UndecidedError:
        """The optimum, as closely as it could be enclosed, or why there is none to be had."""
        return self._solve(min(Fraction(1, 10**8), Fraction(self.tol) / 100))

    def for_kkt(self, rule: KktRule) -> Iterator[Numbers | Direction]:
        yield from Multipliers().for_kkt(rule)
        if isinstance(self.solution, Witnessed):
            yield away_from(rule, self.solution._enclosure.primal)
            yield from QUICK.starting_at(rule, self.solution._witness.alpha)

    def optima(self) -> Iterator[Enclosure]:
        if not isinstance(self.solution, Witnessed):
            return
        yield self.solution._enclosure
        is_small = len(self.problem._terms) <= 2 * tuning.current.small
        closer = self._solve(Fraction(1, 10**60 if is_small else 10**13))
        if isinstance(closer, Witnessed):
            yield closer._enclosure

    def _triviality(self, candidate: Candidate | None) -> str:
        """Says so if f* is 0. Then every trainer returns noise, and tol is relative to nothing."""
        if not self.problem._terms.is_homogeneous:
            return ""
        with np.errstate(all="ignore"), suppress(OutOfReachError):
            if candidate is not None and candidate.objective().hi < 0:
                return ""
        return self.solution._triviality if isinstance(self.solution, Witnessed) else ""

    def _solve(self, rtol: Fraction) -> Witnessed | NotSeparableError | UndecidedError:
        try:
            return Search(self.problem, self.gram, "auto", rtol).closest(in_floats=self.in_floats)
        except (NotSeparableError, UndecidedError) as error:
            return error
