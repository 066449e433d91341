"""A certificate of a `kkt` verdict, as questions to the checker of VerdictChecker.v.

The rule's numbers are refsvm's own, a hair larger. A pass does not rest on them, since Coq proves
its guarantee. A fail is a fail of the rule with those numbers.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from refsvm._study.coq import problems
from refsvm._study.coq.script import MAX_BITS, OPERATIONS_IN_EXP, Question, Script, listed, record
from refsvm._study.coq.witnesses import NOTHING, Points, middle_of, table_proof, witness_of
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Indices, Number, Rationals
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.certificates.verdicts import Evidence, VerdictClaim
from refsvm._trusted.formulations import Scored
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import Candidate
from refsvm._trusted.rules.constraints import dual_constraints
from refsvm._trusted.rules.kkt import KktRule
from refsvm._trusted.rules.sparse_kkt import SparseKktRule
from refsvm._trusted.verdict import Verdict

HAIR = fmpq(1, 2**56)
"""The rule's numbers are raised by this share, which is less than the step between two floats."""

PRECISIONS = 120, 480
"""The bits with which Coq tries. The second is for sums that cancel, as at a large offset."""


def not_covered(claim: VerdictClaim) -> str | None:
    """The name of what Coq's checker of verdicts cannot take, if there is any such thing."""
    gram = claim.gram()
    if isinstance(claim.problem, Scored):
        return f"a verdict under {type(claim.problem).__name__}"
    if gram.delta or gram.tilt is not None:
        return "a verdict under a precomputed kernel that is not itself positive semi-definite"
    for terms, model, evidence in claim.witnessed:
        if claim.rule_for(terms, model, evidence) != "kkt":
            return "a verdict that needs the rule gap, which --rule kkt leaves out"
        if terms.intercept.scaling and not terms.kernel._has_weights:
            return "a verdict with a penalised intercept under a kernel"
        if terms.intercept.is_absent and model.b != 0:
            return "a model that has an intercept where the problem has none"
    return None


def question(claim: VerdictClaim, bits: int) -> tuple[Question, str]:
    """The question for a certificate that refsvm accepts, and what Coq's acceptance would prove."""
    script, gram, asked = Script(), claim.gram(), []
    problems.require_small([terms for terms, _, _ in claim.witnessed])
    for terms, model, evidence in claim.witnessed:
        tier = ExactTier.enough_for(model.coef, terms.unit)
        candidate = Candidate(EnclosedProblem(terms, tier, gram), model)
        kind = SparseKktRule if terms.penalty.is_sparse else KktRule
        audit = Audit(script, kind(candidate, claim.tol), claim.tol, evidence, bits)
        asked.append(audit.passing() if claim.verdict is Verdict.PASS else audit.failing())
    term = listed(each.term for each in asked)
    meaning = max(asked, key=lambda each: each.size).meaning
    return script.asking(term, "VerdictChecker", "VerdictSoundness"), meaning


class Asked(NamedTuple):
    term: str
    meaning: str
    size: fmpq = exact.ZERO
    """The tolerance in the meaning. Of several parts, the one with the largest speaks for all."""


class Audit:
    """One part of a problem, its model and the rule's numbers, as an `audit` of Verdict.v."""

    def __init__(
        self, script: Script, rule: KktRule, tol: float, evidence: Evidence, bits: int
    ) -> None:
        self.script, self.rule, self.evidence = script, rule, evidence
        self.tol, self.bits = tol, bits
        candidate, terms = rule.candidate, rule.problem.terms
        functions = [each for each in (candidate.model, evidence.direction) if each is not None]
        self.space, self.columns, self.vectors = _on_rows(script, rule.problem, functions)
        self.form = problems.form_of(terms)._replace(row=terms.point)
        self.problem = problems.problem_of(script, self.form, self.space)[0]
        self.model = self.vectors[0] * _rounded(middle_of(candidate.scale))
        b, margin = (_rounded(middle_of(each)) for each in (candidate.b, candidate.margin))
        self.offsets = _offsets(terms, b, margin)
        self.ease = _raised(candidate.unit * tol)
        self.allowance = _raised(rule.allowance) * (1 + 2 * HAIR)

    def passing(self) -> Asked:
        problem, script = self.rule.problem, self.script
        alpha, anchor = self._multipliers(), np.full(len(self.model), exact.ZERO)
        if problem.terms.offsets:
            sample = self.space.place[problem.anchor_sample]
            np.add.at(anchor, sample, exact.objects([fmpq(1, len(sample))]))
        radius = _raised(problem.spread.max().sqrt())
        reach = max(self.ease, self.allowance * radius)
        used = (self.model != 0) | (anchor != 0)
        used[self.space.place[self.form.row[alpha != 0]]] = True
        vectors = {"multipliers": script.vector(alpha), "anchor": script.vector(anchor)}
        witness = record(**vectors, radius=script.number(radius))
        meaning = (
            f"f is within {exact.round_up(reach):.3g} of an exact optimum's, for targets that "
            "moved by at most twice that, and costs and L1 rates that moved as the rule allows"
        )
        return Asked(f"{self._call('pass', used)} {witness} {script.number(reach)}", meaning, reach)

    def failing(self) -> Asked:
        candidate, direction = self.rule.candidate, self.evidence.direction
        broken = dual_constraints(candidate, self.tol) if candidate.has_rows else ()
        if direction is None and any(each.is_broken for each in broken):
            return self._infeasible()
        step, along = self.model * 0, NOTHING  # A broken hard margin needs no direction.
        if direction is not None:
            step = self.vectors[1]
            along = _offsets(self.rule.problem.terms, direction.b, self.evidence.margin)
            back = self._step_back(direction)
            step, along = step - back * self.model, along - back * self.offsets
        witness = record(direction=self.script.vector(step), along=self.script.vector(along))
        meaning = (
            f"no multipliers that are slopes within {exact.nearest(self.ease):.3g} of the model's "
            f"surpluses fit its w, with an allowance of {exact.nearest(self.allowance):.3g}"
        )
        return Asked(f"{self._call('fail', (self.model != 0) | (step != 0))} {witness}", meaning)

    def _call(self, verdict: str, used: Flags) -> str:
        """The checker, applied to all but the witness, once its work is allowed for."""
        script, rule, space, count = self.script, self.rule, self.space, len(self.model)
        moves = NOTHING
        if isinstance(rule, SparseKktRule):
            extra = np.arange(rule.problem.terms.X.shape[1], len(rule.move.hi))
            moves = exact.objects([_raised(rule.move[k]) for k in np.r_[self.columns, extra]])
            script.multiply(3 * count * len(moves), space.bits, 4 * self.bits)
        if space.width:
            script.enclose(16 * count * space.width, self.bits)
        else:
            script.enclose_products(count, used.sum(), space.operations, 3, self.bits)
        script.enclose(len(self.form.sign) * (20 + 4 * OPERATIONS_IN_EXP), self.bits)
        audit = record(
            subject=self.problem,
            rows=count,
            model=script.vector(self.model),
            model_offsets=script.vector(self.offsets),
            ease=script.number(self.ease),
            cost_move=script.number(_raised(rule.cost_move)),
            allowance=script.number(self.allowance),
            rate_move=script.number(exact.rational(self.tol) * (1 + HAIR)),
            weight_move=script.vector(moves),
        )
        proof = table_proof(script, space.table)
        table = witness_of(script, Points(), proof)[0]
        return f"@check_{verdict} (F.PtoP {self.bits}) {audit} {table}"

    def _multipliers(self) -> Rationals:
        """Short numbers near those that pass. Each offset's largest takes up their rounding."""
        assert self.evidence.multipliers is not None
        allowed, form = self.rule.allowed_near(self.evidence.multipliers), self.form
        if allowed is None:
            raise OutOfReachError("its multipliers are not proven to meet their equalities")
        alpha = exact.objects([_rounded(max(each, exact.ZERO)) for each in allowed.middle])
        if form.kind == "Logistic":  # refsvm only bounds the faintest slopes, and Coq needs each.
            for k in np.flatnonzero(self.rule.least.lo == 0).tolist():
                alpha[k] = form.cost[k] * _decay(middle_of(self.rule.candidate.surplus[k]))
        sign = exact.rationals(form.sign)
        for number, total in enumerate(form.total):
            own = np.flatnonzero(form.offset == number)
            largest = own[alpha[own].argmax()]
            alpha[largest] += sign[largest] * (total - (alpha * sign)[own].sum())
        return alpha

    def _step_back(self, direction: Model) -> fmpq:
        """Under the hard margin, how much of the model to take off the direction.

        No surplus then rises where a multiplier is allowed. So Coq needs no cap on the multipliers,
        and the gain that is lost is no more than the rule's own cap takes.
        """
        problem, surplus = self.rule.problem, self.rule.candidate.surplus
        if not problem.terms.loss.is_constraint:
            return exact.ZERO
        rise = Candidate(problem, direction).surplus + problem.target
        may_pay = (surplus - exact.fraction(self.ease)).lo <= 0
        shares = (rise / (surplus + problem.target)).hi[may_pay]
        return _rounded(shares.max(initial=exact.ZERO) + abs(rise).hi.max() * HAIR)

    def _infeasible(self) -> Asked:
        """The model's own multipliers, and how far each constraint lets them stray."""
        candidate, script, count = self.rule.candidate, self.script, len(self.form.sign)
        reported = exact.rationals(candidate.alpha) * _rounded(middle_of(candidate.scale))
        leeway = {each.code: each.allowed.hi for each in dual_constraints(candidate, self.tol)}
        if len(self.form.total) > 1:  # The rule holds no single one of these offsets to its total.
            leeway["imbalance"] = abs(reported).sum() + abs(self.form.total).sum()
        elif self.form.total.any():
            leeway["imbalance"] = leeway["alpha_sum"]
        below, above, apart = (
            exact.objects(list(map(_rounded_up, np.broadcast_to(leeway.get(code, 0), count))))
            for code in ("negative_alpha", "alpha_above_c", "imbalance")
        )
        vectors = " ".join(str(script.vector(each)) for each in (reported, below, above))
        term = f"check_infeasible {self.problem} {vectors} {script.number(apart[0])}"
        return Asked(term, "the model's own multipliers are outside the dual's constraints")


def _on_rows(
    script: Script, problem: EnclosedProblem, functions: list[Model]
) -> tuple[problems.Space, Indices, list[Rationals]]:
    """The live rows and then the functions' points, the columns in use, and each function on them.

    Under the linear kernel a function is one more row: its w, with b / B for a penalised intercept.
    """
    terms, gram, columns = problem.terms, problem.gram, np.arange(0)
    coefs = [each.coef for each in functions]
    if terms.kernel._has_weights:
        weights = np.array([exact.rationals(each._weights) for each in functions])
        columns, (X, _) = problems.narrow(terms.X[terms.live], (weights != 0) * 1.0)
        weights, coefs = weights[:, columns], [np.ones(1)] * len(functions)
        if scaling := terms.intercept.scaling:
            b = exact.rationals(exact.objects([each.b for each in functions]))
            weights = np.c_[weights, b / exact.rational(scaling)]
        X = np.vstack([problems.features_of(replace(terms, X=X)), weights])
        space = problems.written_out(script, X, terms.penalty.l1_ratio)
    elif terms.kernel._is_table:
        space = problems.space_of(script, terms, gram)
        rows = np.concatenate([terms.live, *(each.centres for each in functions)])
        space = space._replace(place=space.place[rows.astype(int)])
    else:
        points = problems.narrow(terms.X[terms.live], *(each.centres for each in functions))[1]
        X = np.vstack(list(map(exact.rationals, points)))
        space = problems.space_of(script, replace(terms, X=X), gram)
    count = len(space.table) if space.table is not None else int(space.place.max()) + 1
    vectors, start = [np.full(count, exact.ZERO) for _ in coefs], len(terms.live)
    for vector, coef in zip(vectors, coefs, strict=True):
        np.add.at(vector, space.place[start : start + len(coef)], exact.rationals(coef))
        start += len(coef)
    return space, columns, vectors


def _offsets(terms: Terms, b: Number | fmpq, margin: Number | fmpq) -> Rationals:
    """In a nu form with a margin, the terms of sign s have the offset b - s * margin."""
    b, margin = exact.rational(b), exact.rational(margin) * int(terms.intercept.has_margin)
    return exact.objects([b - each.signs[0] * margin for each in terms.offsets])


def _decay(surplus: fmpq) -> fmpq:
    """exp(-surplus), which is the logistic loss's slope where the surplus is large."""
    if surplus > MAX_BITS // 2:
        raise OutOfReachError(f"a margin is over {MAX_BITS // 2:,}, the limit under this loss")
    with exact.precision(200):
        return exact.midpoint(arb(-surplus).exp())


def _raised(number: Bounds) -> fmpq:
    return _rounded_up(np.asarray(number.hi).item()) * (1 + HAIR)


def _rounded(value: fmpq, bits: int = 200) -> fmpq:
    """The value itself if it is short, and otherwise the next number below with so many bits."""
    if value.height_bits() <= bits:
        return value
    step = fmpq(2) ** (value.p.bit_length() - value.q.bit_length() - bits)
    return (value / step).floor() * step


def _rounded_up(value: Number | fmpq) -> fmpq:
    return -_rounded(-exact.rational(value), 80)
