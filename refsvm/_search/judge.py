"""Find the witnesses that the verdict rules ask for, and put their rulings into a report."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial

import numpy as np

from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Finding, Report, shift_notes, undecided
from refsvm._runtime import job
from refsvm._search.findings import findings_of, guarantees_of
from refsvm._search.multipliers import Multipliers, away_from
from refsvm._search.quality import misfit
from refsvm._search.search import Search
from refsvm._search.solution import Witnessed
from refsvm._search.together import Key, batches
from refsvm._search.tolerances import after_fail, after_pass
from refsvm._search.trivial import triviality
from refsvm._solvers import tuning
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import Enclosure
from refsvm._trusted.bounds.parts import EnclosedParts, PartTerms
from refsvm._trusted.formulations import Solvable
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import Candidate, PartCandidate
from refsvm._trusted.rules.gap import GapRule
from refsvm._trusted.rules.judge import (
    KktWitnesses,
    Ruling,
    decide,
    gap_ruling,
    kkt_ruling,
    shift_of,
)
from refsvm._trusted.rules.kkt import Direction, KktRule
from refsvm._trusted.verdict import Verdict

TILTED = (
    "The kernel is only conditionally positive definite. K below is its doubly centred form, "
    "which under a free intercept has the same optimal f."
)

QUICK = Multipliers(most_work=2e8)
"""Limits the work of each trial in the search for the least passing tolerance."""

DEAR = 100_000
"""With more entries of X than this, one trial on a bare w would nearly double a passing audit."""

EXACT_TRIALS = 30
"""With more terms than this, such trials are made in floats: in fractions each takes seconds."""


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
                achieved = _reached(deciding[0], tol)
                ((guarantee, unit),) = guarantees_of(deciding[0], tol)
            elif verdict == Verdict.FAIL and measure:
                achieved = _needed(rulings, tol)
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
        """Where f* is 0, every trainer returns noise, and tol has no size to be relative to."""
        if not self.problem._terms.is_homogeneous:
            return ""
        with np.errstate(all="ignore"), suppress(OutOfReachError):
            if candidate is not None and candidate.objective().hi < 0:
                return ""
        return triviality(self.solution._enclosure) if isinstance(self.solution, Witnessed) else ""

    def _solve(self, rtol: Fraction) -> Witnessed | NotSeparableError | UndecidedError:
        search = Search(self.problem, self.gram, "auto", rtol)
        try:
            return search.run(in_floats=self.in_floats)
        except NotSeparableError as error:
            return error
        except UndecidedError as error:
            return search.best or error


def passed_together(
    pairs: Mapping[Key, tuple[Solvable, Model]], tol: float
) -> Iterator[tuple[Key, Report]]:
    """The parts that pass kkt on their own multipliers, many in one pass. Others need a `Judge`.

    The parts of one pass all pass or are all left, and they share the tolerance that is reached.
    """
    problems = {key: problem for key, (problem, _) in pairs.items()}
    for batch in batches(problems):
        keys = [key for key in batch if PartCandidate.takes(problems[key]._terms, pairs[key][1])]
        if not keys:
            continue
        job.checkpoint()
        reports = []
        with np.errstate(all="ignore"), suppress(OutOfReachError):
            enclosed = EnclosedParts(PartTerms.of([problems[key]._terms for key in keys]))
            candidate = PartCandidate(enclosed, [pairs[key][1] for key in keys])
            ruling = kkt_ruling(candidate, tol, _SameWitness(candidate.alpha))
            if ruling is None or ruling.verdict != Verdict.PASS:
                continue
            passed = partial(Report, verdict=Verdict.PASS, rule="kkt", tol=tol)
            passed = partial(passed, achieved=_reached(ruling, tol))
            reports = [
                passed(problem=str(problems[key]), guarantee=guarantee, _unit=unit)
                for key, (guarantee, unit) in zip(keys, guarantees_of(ruling, tol), strict=True)
            ]
        yield from zip(keys, reports, strict=False)


@dataclass(frozen=True)
class _SameWitness:
    """Offers the multipliers of a pass again, at another tolerance."""

    multipliers: Numbers

    def for_kkt(self, rule: KktRule) -> Iterator[Numbers]:
        yield self.multipliers


def _reached(ruling: Ruling, tol: float) -> float:
    """About the least tolerance at which a model that passed is proven to pass."""
    if isinstance(ruling.test, GapRule):
        return after_pass(partial(_passes_gap, ruling.test), tol)
    candidate, witness = ruling.candidate, ruling.witness
    assert candidate is not None and isinstance(witness, np.ndarray)
    terms = candidate.problem.terms
    if not candidate.has_rows and terms.points.size > DEAR:
        return tol
    if terms.penalty.is_sparse:
        # Under an L1 part a witness suits no lower tolerance, so each trial seeks its own.
        return after_pass(partial(_passes_kkt, _in_floats(candidate), QUICK), tol)
    trial = partial(_passes_kkt, candidate, _SameWitness(witness))
    return after_pass(trial, tol, 1.01 * _guess(ruling, witness, tol))


def _guess(ruling: Ruling, witness: Numbers, tol: float) -> float:
    """The tolerance that the multipliers of a pass seem to need. It only saves trials."""
    rule = ruling.test
    assert isinstance(rule, KktRule)
    candidate = rule.candidate
    if rule.problem.terms.loss.arity > 1:
        return 0.0
    alpha = approximate(witness).clip(approximate(rule.least.lo), approximate(rule.most.hi))
    off = misfit(rule.problem.terms, alpha, approximate(candidate.surplus.middle))
    shares = [approximate(c.value.hi) / approximate(c.allowed.lo) for c in ruling.conditions]
    needs = [off / approximate(candidate.unit.lo), *(share * tol for share in shares)]
    return float(np.fmax.reduce(np.concatenate(needs, axis=None), initial=0))


def _needed(rulings: list[Ruling], tol: float) -> float:
    """About the least tolerance at which a model that failed is proven to pass under some rule.

    The gap rule comes first. Its trials solve nothing, and leave the other a shorter range.
    """
    least = math.inf
    for ruling in reversed(rulings):
        assert ruling.candidate is not None
        if isinstance(ruling.test, GapRule):
            least = after_fail(partial(_passes_gap, ruling.test), tol)
        elif ruling.rule == "kkt":
            with suppress(OutOfReachError):
                trial = partial(_passes_kkt, _in_floats(ruling.candidate), QUICK)
                least = min(least, after_fail(trial, tol, min(least, 1)))
    return least


def _in_floats(candidate: Candidate) -> Candidate:
    problem = candidate.problem
    if isinstance(problem.space.tier, ExactTier) and len(problem.terms) > EXACT_TRIALS:
        with suppress(OutOfReachError):
            floats = EnclosedProblem(problem.terms, ExtendedTier(), problem.gram)
            return Candidate(floats, candidate.model)
    return candidate


def _passes_kkt(candidate: Candidate, witnesses: KktWitnesses, tol: float) -> bool:
    """As in a verdict, what a precomputed kernel's shift may do to f is taken out of `tol`."""
    shift = shift_of(candidate)
    return shift <= tol / 20 and _is_pass(kkt_ruling(candidate, tol - shift, witnesses))


def _passes_gap(rule: GapRule, tol: float) -> bool:
    return _is_pass(gap_ruling(rule, tol))


def _is_pass(ruling: Ruling | None) -> bool:
    return ruling is not None and ruling.verdict == Verdict.PASS
