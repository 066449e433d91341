"""A claimed verdict on a model. Its proof is `decide`, with the certificate's witnesses alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._trusted.arithmetic.arrays import Floats, Number, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.ladder import Tier, climb, ladder
from refsvm._trusted.arithmetic.rationals import fraction, rationals
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.bounds.optimum import UnseparatedError, enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.certificates.claims import Claim, UnsupportedError
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram
from refsvm._trusted.kernels.mercer import nearly_proven_gram
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import Candidate, has_multipliers
from refsvm._trusted.rules.judge import Ruling, decide
from refsvm._trusted.rules.kkt import Direction, KktRule
from refsvm._trusted.verdict import Verdict

OF_KKT = ("radius", "allowance", "cost_move")
STATED = ("unit", "objective", *OF_KKT)
"""The numbers of a rule that a certificate states. No verdict rests on what it says of them."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """The witness of a verdict on one part."""

    anchor: tuple[int, ...]
    """The rows of X whose mean is the anchor."""
    stated: Mapping[str, tuple[Fraction, Fraction]]
    multipliers: Numbers | None = None
    direction: Model | None = None
    """A step in w and b."""
    margin: Number = 0
    """The step in a learnt margin that goes with the direction."""
    optimum: Witness | None = None


@dataclass(frozen=True, eq=False)
class VerdictClaim(Claim):
    verdict: Verdict
    rule: str
    tol: float
    tilt: Floats | None
    models: tuple[Model, ...]
    """One for each part. Where each class has a score there is one, with a line for each."""
    evidence: tuple[Evidence | None, ...]

    @property
    def witnessed(self) -> list[tuple[Terms, Model, Evidence]]:
        """The parts for which the certificate has a witness."""
        parts = zip(self.terms, self.models, self.evidence, strict=True)
        return [(terms, model, each) for terms, model, each in parts if each is not None]

    def gram(self) -> Gram:
        """A verdict also admits a table that was rounded to float32, or that needs the tilt."""
        error = UndecidedError("The kernel is not proven positive semi-definite with this tilt.")
        if self.tilt is None:
            try:
                return super().gram()
            except UndecidedError as refusal:
                error = refusal
        X, is_table = self.problem.X, self.problem.kernel._is_table
        if is_table and (gram := nearly_proven_gram(X, False, (self.delta, self.tilt))):
            return gram
        raise error

    def rule_for(self, terms: Terms, model: Model, evidence: Evidence) -> str:
        """Under "auto" one pass is enough, so only the rule that has a witness is tried."""
        if self.rule != "auto":
            return self.rule
        if has_multipliers(terms, model):
            return "kkt"
        if self.verdict == Verdict.PASS:
            return "gap" if evidence.multipliers is None else "kkt"
        return "auto"

    def prove(self) -> None:
        gram, parts = self.gram(), self.witnessed
        if len(parts) < (len(self.models) if self.verdict == Verdict.PASS else 1):
            raise UnsupportedError("a pass needs a witness for every part, and a fail for one")
        for terms, model, evidence in parts:
            stored, rule = _Stored(terms, gram, evidence), self.rule_for(terms, model, evidence)
            verdict, rulings = decide(terms, gram, model, rule, self.tol, stored)
            if verdict == Verdict.UNDECIDED:
                raise stored.obstacle(rulings)
            if verdict != self.verdict:
                raise UnsupportedError(f"the witness proves the other verdict, {verdict}")
            _require_true(evidence, stated_by(next(r for r in rulings if r.verdict == verdict)))


def stated_by(ruling: Ruling) -> Evidence:
    """The numbers that a certificate states. The objective ties them to the one model."""
    candidate, stated = ruling.candidate, {}
    assert candidate is not None
    problem, terms = candidate.problem, candidate.problem.terms

    def sizes(tier: Tier) -> dict[str, Bounds]:
        own = candidate
        if tier is not problem.space.tier:
            own = Candidate(EnclosedProblem(terms, tier, problem.gram), candidate.model)
        return {"unit": own.unit, "objective": own.objective()}

    # Floats can prove a constraint broken, and yet overflow in these numbers.
    numbers = climb(sizes, [lambda: problem.space.tier, ExactTier])
    if isinstance(ruling.test, KktRule):
        numbers |= {name: getattr(ruling.test, name) for name in OF_KKT}
    for name, value in numbers.items():
        stated[name] = fraction(value.lo.item()), fraction(value.hi.item())
    # Without a free intercept the anchor is 0, and has no rows.
    anchor = terms.live[problem.anchor_sample].tolist() if terms.offsets else []
    return Evidence(tuple(anchor), stated)


def _require_true(evidence: Evidence, own: Evidence) -> None:
    complaint = "the stated {} is not that of this model and rule"
    if evidence.stated.keys() - own.stated.keys():
        raise UnsupportedError("it states numbers of kkt, which has no part in this verdict")
    if evidence.anchor != own.anchor:
        raise UnsupportedError(complaint.format("anchor"))
    for name, (lower, upper) in evidence.stated.items():
        if max(lower, own.stated[name][0]) > min(upper, own.stated[name][1]):
            raise UnsupportedError(complaint.format(name))


def at_origin(step: Model, origin: Floats | None) -> Numbers:
    """Exactly <w, origin>. A certificate's b is f at 0, and the checker's is f at its origin."""
    if origin is None:
        return rationals(0)
    product = rationals(step._weights) @ rationals(origin)
    return rationals(np.reshape(product, np.asarray(step.b).shape))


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

    def obstacle(self, rulings: list[Ruling]) -> Exception:
        """Why `decide` came to no verdict with these witnesses."""
        code, reason = next(filter(None, (each.obstacle for each in rulings)), ("", ""))
        if code == "not_mercer":
            return UndecidedError(reason)
        if self.is_spent:
            return UnsupportedError("the witness proves neither verdict")
        return OutOfReachError("the problem is too large for exact arithmetic")

    def _direction(self, problem: EnclosedProblem) -> Direction | None:
        if (step := self.evidence.direction) is None:
            return None
        intercept = self.terms.intercept
        b = rationals(step.b) + at_origin(step, problem.space.origin)
        margin = rationals(self.evidence.margin if intercept.has_margin else 0)
        offsets = [problem.enclose(b - each.signs[0] * margin) for each in intercept.offsets]
        penalised = problem.enclose(b if intercept.scaling else 0)
        return Direction(step._vector(problem.space), penalised, offsets)
