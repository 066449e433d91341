"""The search for `Report.achieved`. It returns only a tolerance at which a pass was proven."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from refsvm._runtime import job
from refsvm._search.multipliers import Multipliers
from refsvm._search.quality import misfit
from refsvm._text import rounded_up
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.rules.candidate import Candidate
from refsvm._trusted.rules.gap import GapRule
from refsvm._trusted.rules.judge import (
    KktWitnesses,
    Ruling,
    gap_ruling,
    kkt_ruling,
    shift_of,
)
from refsvm._trusted.rules.kkt import KktRule
from refsvm._trusted.verdict import Verdict

FLOOR = 1e-9
"""Nothing below this is tried after a pass, since the rounding of floats shows there."""

FINE = [float(f"{10 ** (step / 20):.1e}") for step in range(-260, 0)]
"""After a fail the tolerance is one of these, which are 12% apart and end below 1."""

SHARES = (1e-6, 1e-4, 1e-3, 1e-2, 0.1, 0.25, 0.5)
"""After a pass, the shares of `tol` that are tried where a guess is wrong."""

QUICK = Multipliers(most_work=2e8)
"""Limits the work of each trial in the search for the least passing tolerance."""

DEAR = 100_000
"""With more entries of X than this, one trial on a bare w would nearly double a passing audit."""

EXACT_TRIALS = 30
"""With more terms than this, such trials are made in floats: in fractions each takes seconds."""


@dataclass(frozen=True)
class SameWitness:
    """Offers the multipliers of a pass again, at another tolerance."""

    multipliers: Numbers

    def for_kkt(self, rule: KktRule) -> Iterator[Numbers]:
        yield self.multipliers


def reached(ruling: Ruling, tol: float) -> float:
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
    trial = partial(_passes_kkt, candidate, SameWitness(witness))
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


def needed(rulings: list[Ruling], tol: float) -> float:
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
    """Tries one tolerance, less what a precomputed kernel's shift may do to f."""
    shift = shift_of(candidate)
    return shift <= tol / 20 and _is_pass(kkt_ruling(candidate, tol - shift, witnesses))


def _passes_gap(rule: GapRule, tol: float) -> bool:
    return _is_pass(gap_ruling(rule, tol))


def _is_pass(ruling: Ruling | None) -> bool:
    return ruling is not None and ruling.verdict == Verdict.PASS


def after_fail(passes: Callable[[float], bool], tol: float, below: float = 1) -> float:
    """About the least tolerance between the two at which the model passes; else infinity."""
    scale = [each for each in FINE if tol < each < below]
    # Many models pass nowhere, and the one trial that shows it saves the rest.
    if not scale or not _is_proven(passes, scale[-1]):
        return math.inf
    return _least(passes, scale[:-1], scale[-1])


def after_pass(passes: Callable[[float], bool], tol: float, guess: float = 0.0) -> float:
    """About the least tolerance at which a model that passed at `tol` does so too.

    A good guess makes it one trial, so that a passing audit is hardly slower for it.
    """
    guess = float(rounded_up(max(FLOOR, min(tol, guess))))
    if guess >= tol or _is_proven(passes, guess):
        return min(guess, tol)
    scale = [float(rounded_up(share * tol)) for share in SHARES]
    return _least(passes, [each for each in scale if each > guess], tol)


def _least(passes: Callable[[float], bool], scale: Sequence[float], known: float) -> float:
    """The least of a rising scale that passes, by bisection; else the one that is known to."""
    return [*scale, known][bisect_left(scale, True, key=lambda tol: _is_proven(passes, tol))]


def _is_proven(passes: Callable[[float], bool], tol: float) -> bool:
    """A trial that runs out of time or of precision proves nothing, and costs no verdict."""
    with suppress(OutOfReachError, job.TimeIsUpError):
        job.checkpoint()
        return passes(tol)
    return False
