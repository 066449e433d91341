"""Whether a certificate's witness proves its verdict. It is `decide`, with no other witnesses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._trusted.arithmetic.arrays import Floats, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.ladder import ladder
from refsvm._trusted.arithmetic.rationals import fraction, rationals
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.bounds.optimum import UnseparatedError, enclose_optimum
from refsvm._trusted.certificates.claim import OF_KKT, Claim, Evidence, VerdictClaim
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram
from refsvm._trusted.kernels.mercer import nearly_proven_gram
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import Candidate, has_multipliers
from refsvm._trusted.rules.judge import decide
from refsvm._trusted.rules.kkt import Direction, KktRule
from refsvm._trusted.verdict import Verdict


class UnsupportedError(Exception):
    """The witness does not prove the verdict."""


def prove_verdict(claim: Claim) -> None:
    """Raises UnsupportedError; or UndecidedError for the kernel, and OutOfReachError for size."""
    said = claim._verdict
    assert said is not None
    gram, parts = gram_of(claim), parts_of(claim)
    proven = [(terms, model, each) for terms, model, each in parts if each is not None]
    if len(proven) < (len(parts) if said.verdict == Verdict.PASS else 1):
        raise UnsupportedError("a pass needs a witness for every part, and a fail for one")
    for terms, model, evidence in proven:
        _prove_part(said, _Stored(terms, gram, evidence), model)


def gram_of(claim: Claim) -> Gram:
    """Proves the kernel positive semi-definite, with the stated delta and tilt."""
    assert claim._verdict is not None
    X, delta, tilt = claim.problem.X, claim._delta, claim._verdict.tilt
    error = UndecidedError("The kernel is not proven positive semi-definite with this tilt.")
    if tilt is None:
        try:
            return claim.problem.kernel._admit(X, delta)
        except UndecidedError as refusal:
            error = refusal
    if claim.problem.kernel._is_table and (gram := nearly_proven_gram(X, False, (delta, tilt))):
        return gram
    raise error


def parts_of(claim: Claim) -> list[tuple[Terms, Model, Evidence | None]]:
    said = claim._verdict
    assert said is not None
    terms = [part._terms for part in claim.problem._solvables.values()]
    return list(zip(terms, said.models, said.evidence, strict=True))


def anchor_of(problem: EnclosedProblem) -> tuple[int, ...]:
    """The rows of X whose mean is the anchor. Without a free intercept the anchor is 0."""
    terms = problem.terms
    return tuple(terms.live[problem.anchor_sample].tolist()) if terms.offsets else ()


def numbers_of(candidate: Candidate, rule: KktRule | None) -> dict[str, Bounds]:
    """What a certificate states. The objective ties it to the one model that it was made for."""
    of_kkt = {name: getattr(rule, name) for name in OF_KKT if rule is not None}
    return {"unit": candidate.unit, "objective": candidate.objective()} | of_kkt


def misstated(evidence: Evidence, candidate: Candidate, rule: KktRule | None) -> str | None:
    """The name of something that the certificate states, and that the rule has otherwise."""
    if evidence.anchor != anchor_of(candidate.problem):
        return "anchor"
    for name, value in numbers_of(candidate, rule).items():
        if name in evidence.stated:
            lower, upper = evidence.stated[name]
            if max(lower, fraction(value.lo.item())) > min(upper, fraction(value.hi.item())):
                return name
    return None


def at_origin(step: Model, origin: Floats | None) -> Numbers:
    """Exactly <w, origin>. A certificate's b is f at 0, and the checker's is f at its origin."""
    if origin is None:
        return rationals(0)
    return rationals(
        np.reshape(rationals(step._weights) @ rationals(origin), np.asarray(step.b).shape)
    )


def _prove_part(said: VerdictClaim, stored: "_Stored", model: Model) -> None:
    terms, evidence, rule = stored.terms, stored.evidence, said.rule
    if rule == "auto" and said.verdict == Verdict.PASS:
        # One pass is enough, so only the rule that has a witness is tried.
        rule = "kkt" if evidence.multipliers is not None or has_multipliers(terms, model) else "gap"
    verdict, rulings = decide(terms, stored.gram, model, rule, said.tol, stored)
    if verdict == Verdict.UNDECIDED:
        code, reason = next(filter(None, (each.obstacle for each in rulings)), ("", ""))
        if code == "not_mercer":
            raise UndecidedError(reason)
        if not stored.is_spent:
            raise OutOfReachError("the problem is too large for exact arithmetic")
        raise UnsupportedError("the witness proves neither verdict")
    if verdict != said.verdict:
        raise UnsupportedError(f"the witness proves the other verdict, {verdict}")
    ruling = next(each for each in rulings if each.verdict == verdict)
    assert ruling.candidate is not None
    kkt = ruling.test if isinstance(ruling.test, KktRule) else None
    if kkt is None and evidence.stated.keys() & OF_KKT:
        raise UnsupportedError("it states numbers of kkt, which has no part in this verdict")
    if name := misstated(evidence, ruling.candidate, kkt):
        raise UnsupportedError(f"the stated {name} is not that of this model and rule")


@dataclass
class _Stored:
    """Offers a certificate's witnesses to `decide`, in whichever tier that asks for them."""

    terms: Terms
    gram: Gram
    evidence: Evidence
    is_spent: bool = False
    """Whether a witness is known to settle nothing in any tier."""

    def for_kkt(self, rule: KktRule) -> Iterator[Numbers | Direction]:
        """`decide` comes back only if they did not do. A finer tier is spared where it is plain."""
        alpha, step, is_open = self.evidence.multipliers, self._direction(rule.problem), False
        if alpha is not None:
            yield alpha
            allowed = rule.allowed_near(alpha)
            is_open |= allowed is None or not rule.nearness(allowed).is_broken
        if step is not None:
            yield step
            is_open |= not rule.separation(step).holds
        if not is_open:
            raise UnsupportedError("the witness proves neither verdict under kkt")
        self.is_spent |= isinstance(rule.problem.space.tier, ExactTier)

    def optima(self) -> Iterator[Enclosure]:
        if (witness := self.evidence.optimum) is None:
            self.is_spent = True
            return
        for rung in ladder(witness.bits):
            try:
                with np.errstate(all="ignore"):
                    tier = rung()
                    optimum = enclose_optimum(EnclosedProblem(self.terms, tier, self.gram), witness)
                yield optimum
            except UnseparatedError:
                pass
            except OutOfReachError:
                continue
            self.is_spent |= isinstance(tier, ExactTier)

    def _direction(self, problem: EnclosedProblem) -> Direction | None:
        if (step := self.evidence.direction) is None:
            return None
        intercept = self.terms.intercept
        b = rationals(step.b) + at_origin(step, problem.space.origin)
        margin = rationals(self.evidence.margin if intercept.has_margin else 0)
        offsets = [problem.enclose(b - each.signs[0] * margin) for each in intercept.offsets]
        penalised = problem.enclose(b if intercept.scaling else 0)
        return Direction(step._vector(problem.space), penalised, offsets)
