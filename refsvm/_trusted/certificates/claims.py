"""What a certificate claims about an optimum, and whether its witness proves it. No solver runs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from refsvm._errors import UndecidedError
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.ladder import Tier, TooCloseError, climb, ladder
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.bounds.optimum import UnseparatedError, enclose_optimum
from refsvm._trusted.bounds.witness import Overlap, Witness, overlap_flaw
from refsvm._trusted.formulations import Problem
from refsvm._trusted.formulations.losses import TOO_SHIFTED
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.interval import Interval, interval_of, sum_of
from refsvm._trusted.kernels import Gram

VISIBLE = 1e-4
"""A claim about K + delta I would mislead where delta moves f by more than so many units."""


class UnsupportedError(Exception):
    """The witness does not prove the claim. The claim may still be true."""


class TooNarrowError(UnsupportedError):
    """The witness proves only an interval that reaches beyond the claimed one."""

    def __init__(self, claim: "OptimumClaim", proven: Interval) -> None:
        self.claim, self.proven = claim, proven


@dataclass(frozen=True, eq=False)
class Claim:
    problem: Problem
    delta: float
    """For a precomputed kernel, K + delta I is said to be positive semi-definite."""
    is_of_shifted: bool = field(default=False, kw_only=True)
    """Whether the claim is about K + delta I, as in version 1, and not about K."""

    @property
    def terms(self) -> list[Terms]:
        """The problem's parts, each in the one form."""
        return [part._terms for part in self.problem._solvables.values()]

    def gram(self) -> Gram:
        """Proves that the kernel is positive semi-definite, or raises UndecidedError."""
        return self.problem.kernel._admit(self.problem.X, self.delta)

    def prove(self) -> Interval | None:
        """Returns only if the claim is proven. For an optimum, it returns the proven interval.

        Raises UnsupportedError; or UndecidedError for the kernel, and OutOfReachError for size.
        """
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class OverlapClaim(Claim):
    """The classes' convex hulls meet, so the hard margin has no solution."""

    overlap: Overlap

    def prove(self) -> None:
        gram = self.gram() if self.is_of_shifted else self.gram().given
        if flaw := overlap_flaw(self.terms[0], gram, self.overlap):
            raise UnsupportedError(flaw)


@dataclass(frozen=True, eq=False)
class OptimumClaim(Claim):
    """The sum of the parts' optima is from `lower` to `upper`. Each part has one witness."""

    witnesses: tuple[Witness, ...]
    lower: Fraction
    upper: Fraction

    def prove(self) -> Interval:
        gram, shifted, proven = self.gram(), self.is_of_shifted, []

        def attempt(tier: Tier) -> Interval | None:
            found = [
                enclose_optimum(EnclosedProblem(terms, tier, gram), witness, of_shifted=shifted)
                for terms, witness in zip(self.terms, self.witnesses, strict=True)
            ]
            if shifted and any(map(_rests_on_shift, found)):
                raise UndecidedError(f"In this certificate of version 1, {TOO_SHIFTED}.")
            proven.append(optimum := self._total([each.objective for each in found]))
            if self.lower <= optimum.exact_lower and optimum.exact_upper <= self.upper:
                return optimum
            lower, upper = map(self._total, zip(*(each.narrowest() for each in found), strict=True))
            if self.lower > lower.exact_upper or self.upper < upper.exact_lower:
                raise TooNarrowError(self, optimum)  # No precision would prove it.
            return None

        bits = max(witness.bits for witness in self.witnesses)
        try:
            return climb(attempt, ladder(bits, self.problem._is_rational))
        except TooCloseError:
            raise TooNarrowError(self, proven[-1]) from None
        except UnseparatedError:
            raise UnsupportedError("the witness does not separate the classes") from None

    def _total(self, objectives: Iterable[Bounds]) -> Interval:
        """From a number for each part in the one form, the sum on the problem's own scale."""
        scale = Fraction(self.terms[0].objective_scale)
        return sum_of([interval_of(each, scale) for each in objectives])


def _rests_on_shift(enclosure: Enclosure) -> bool:
    problem, points = enclosure.problem, (enclosure.primal, enclosure.dual)
    largest = max(nearest(abs(point.w.coef).hi.max(initial=0)) for point in points)
    return problem.gram.delta * largest > VISIBLE * problem.terms.unit
