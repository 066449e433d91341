"""Whether a certificate's witness proves its claim. No solver runs."""

from dataclasses import dataclass
from fractions import Fraction

from refsvm._errors import UndecidedError
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.ladder import Tier, TooCloseError, climb, ladder
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.bounds.optimum import UnseparatedError, enclose_optimum
from refsvm._trusted.bounds.witness import Overlap, Witness, overlap_flaw
from refsvm._trusted.certificates.claim import Claim
from refsvm._trusted.certificates.verdicts import UnsupportedError, prove_verdict
from refsvm._trusted.formulations.losses import TOO_SHIFTED
from refsvm._trusted.interval import Interval, interval_of, sum_of
from refsvm._trusted.kernels import Gram
from refsvm._trusted.verdict import Verdict

VISIBLE = 1e-4
"""A claim about K + delta I would mislead where delta moves f by more than so many units."""


@dataclass(frozen=True)
class Proof:
    verdict: Verdict
    optimum: Interval | None = None
    """What the witness does prove."""
    flaw: str | None = None
    """Why it proves nothing."""


def prove(claim: Claim) -> Proof:
    """Raises UndecidedError for a kernel that is not Mercer's, and OutOfReachError for size."""
    if claim._verdict is not None:
        try:
            prove_verdict(claim)
        except UnsupportedError as error:
            return Proof(Verdict.FAIL, flaw=str(error))
        return Proof(Verdict.PASS)
    problem, (witness, *_) = claim.problem, claim._witnesses
    gram = problem.kernel._admit(problem.X, claim._delta)
    if not isinstance(witness, Overlap):
        return _prove_optimum(claim, gram)
    (part,) = problem._solvables.values()
    flaw = overlap_flaw(part._terms, gram if claim._is_of_shifted else gram.given, witness)
    return Proof(Verdict.FAIL if flaw else Verdict.PASS, flaw=flaw)


def _prove_optimum(claim: Claim, gram: Gram) -> Proof:
    assert claim._claim is not None
    (lower, upper), tried = claim._claim, []
    witnesses = [each for each in claim._witnesses if isinstance(each, Witness)]

    def enclosures(tier: Tier) -> list[Enclosure]:
        """Their objectives add up to the problem's."""
        return [
            enclose_optimum(
                EnclosedProblem(part._terms, tier, gram), witness, of_shifted=claim._is_of_shifted
            )
            for part, witness in zip(claim.problem._solvables.values(), witnesses, strict=True)
        ]

    def attempt(tier: Tier) -> Proof | None:
        found = enclosures(tier)

        def total(bounds: list[Bounds]) -> Interval:
            scale = Fraction(found[0].problem.terms.objective_scale)
            return sum_of([interval_of(each, scale) for each in bounds])

        if claim._is_of_shifted and any(map(_rests_on_shift, found)):
            raise UndecidedError(f"In this certificate of version 1, {TOO_SHIFTED}.")
        proven = total([each.objective for each in found])
        if lower <= proven.exact_lower and proven.exact_upper <= upper:
            return Proof(Verdict.PASS, proven)
        tried.append(Proof(Verdict.FAIL, proven))
        narrowest = [each.narrowest() for each in found]
        is_beyond = lower > total([ends[0] for ends in narrowest]).exact_upper
        is_below = upper < total([ends[1] for ends in narrowest]).exact_lower
        return tried[-1] if is_beyond or is_below else None

    bits = max(witness.bits for witness in witnesses)
    try:
        return climb(attempt, ladder(bits, claim.problem._is_rational))
    except TooCloseError:
        return tried[-1]
    except UnseparatedError:
        return Proof(Verdict.FAIL, flaw="the witness does not separate the classes")


def _rests_on_shift(enclosure: Enclosure) -> bool:
    problem, points = enclosure.problem, (enclosure.primal, enclosure.dual)
    largest = max(nearest(abs(point.w.coef).hi.max(initial=0)) for point in points)
    return problem.gram.delta * largest > VISIBLE * problem.terms.unit
