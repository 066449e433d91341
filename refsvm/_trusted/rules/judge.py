"""Where every verdict on a model is decided. Witnesses are proposed from outside, and checked."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.ladder import Rung, climb, ladder
from refsvm._trusted.arithmetic.rationals import ZERO, rational, rationals, round_up
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import Candidate, Condition, has_multipliers
from refsvm._trusted.rules.constraints import dual_constraints, primal_constraints
from refsvm._trusted.rules.gap import GapRule
from refsvm._trusted.rules.kkt import Direction, KktRule
from refsvm._trusted.rules.sparse_kkt import SparseKktRule
from refsvm._trusted.verdict import Verdict

RULES = ("auto", "kkt", "gap")

FEW_TERMS = 30
"""With more, kkt in exact arithmetic can take seconds, so "auto" tries the gap rule before it."""


class KktWitnesses(Protocol):
    def for_kkt(self, rule: KktRule) -> Iterator[Numbers | Direction]:
        """Multipliers that may pass the model, and directions that may fail it."""


class Witnesses(KktWitnesses, Protocol):
    def optima(self) -> Iterator[Enclosure]:
        """Ever closer enclosures of the optimum."""


@dataclass(frozen=True, eq=False)
class Ruling:
    """A verdict under one rule, and what it rests on."""

    verdict: Verdict
    rule: str
    conditions: tuple[Condition, ...] = ()
    """Those that held for a pass, that are broken for a fail, and otherwise that stayed open."""
    candidate: Candidate | None = None
    test: KktRule | GapRule | None = None
    witness: Numbers | Direction | None = None
    obstacle: tuple[str, str] | None = None
    """For `undecided`: a finding's code, and the reason."""
    confirmed: "Ruling | None" = None
    """Under a shifted kernel: the same verdict, at the tolerance that the shift calls for."""


def decide(
    terms: Terms,
    gram: Gram,
    model: Model,
    rule: str,
    tol: float,
    witnesses: Witnesses,
) -> tuple[Verdict, list[Ruling]]:
    """The verdict, and the ruling of each rule that was tried. One pass is enough, under "auto"."""
    case, rungs = (terms, gram, model, tol, witnesses), _rungs(terms, model)
    if rule == "gap":
        rulings = [_by_gap(*case)]
    elif rule == "kkt" or has_multipliers(terms, model):
        rulings = [_by_kkt(*case, rungs)]
    else:
        is_dear = len(terms) > FEW_TERMS
        rulings = [_by_kkt(*case, rungs[:-1] if is_dear else rungs)]
        if rulings[0].verdict != Verdict.PASS:
            rulings.append(_by_gap(*case))
        if (
            is_dear
            and rulings[0].verdict == Verdict.UNDECIDED
            and rulings[1].verdict != Verdict.PASS
        ):
            rulings[0] = _by_kkt(*case, rungs[-1:])
    order = [Verdict.PASS, Verdict.UNDECIDED, Verdict.FAIL]
    return min((each.verdict for each in rulings), key=order.index), rulings


def kkt_ruling(candidate: Candidate, tol: float, witnesses: KktWitnesses) -> Ruling | None:
    """Applies kkt in the candidate's tier. None if that is too coarse, or no witness serves."""
    met = ruling_on("kkt", primal_constraints(candidate, tol), candidate)
    if met.verdict == Verdict.PASS:
        kind = SparseKktRule if candidate.problem.terms.penalty.is_sparse else KktRule
        rule = kind(candidate, tol)
        own = dual_constraints(candidate, tol) if candidate.has_rows else ()
        met = replace(ruling_on("kkt", (*met.conditions, *own), candidate), test=rule)
    if met.verdict != Verdict.PASS:
        return met if met.verdict == Verdict.FAIL else None
    for witness in witnesses.for_kkt(rule):
        if isinstance(witness, Direction):
            separation = rule.separation(witness)
            if separation.is_broken:
                return Ruling(Verdict.FAIL, "kkt", (separation,), candidate, rule, witness)
        elif (alpha := rule.allowed_near(witness)) is not None:
            nearness = rule.nearness(alpha)
            if nearness.holds:
                return replace(met, conditions=(*met.conditions, nearness), witness=witness)
    return None


def gap_ruling(rule: GapRule, tol: float) -> Ruling:
    return replace(ruling_on("gap", rule.conditions(tol), rule.candidate), test=rule)


def shift_of(candidate: Candidate) -> float:
    """By how many units f differs under the kernel that was proven, which a guarantee is for."""
    gram, model = candidate.problem.gram, candidate.model
    if not (gram.delta or gram.tilt):
        return 0.0
    coef = np.full(len(gram.table), ZERO)
    np.add.at(coef, np.asarray(model.centres, np.intp), rationals(model.coef))  # Rows may repeat.
    shift = rational(gram.delta) * abs(coef).max()
    if gram.tilt is not None:
        shift += np.ptp(rationals(gram.tilt.a)) * abs(coef.sum())
    shift *= rational(candidate.scale.hi.item()) / rational(candidate.unit.lo.item())
    return round_up(shift)


def _by_kkt(
    terms: Terms, gram: Gram, model: Model, tol: float, witnesses: Witnesses, rungs: list[Rung]
) -> Ruling:
    """Climbs the rungs. Under a shifted kernel, the verdict must also stand the shift."""

    def at(ease: float) -> Ruling:
        test = partial(kkt_ruling, tol=ease, witnesses=witnesses)
        return _in_some_tier("kkt", terms, gram, model, test, rungs)

    ruling = at(tol)
    if ruling.candidate is None or not (gram.delta or gram.tilt):
        return ruling
    shift = shift_of(ruling.candidate)
    is_pass, is_small = ruling.verdict == Verdict.PASS, shift <= tol / 20
    if is_small and not is_pass:
        return ruling
    if is_small or (not is_pass and tol + 2 * shift < 0.5):
        confirmed = at(tol - shift if is_pass else tol + 2 * shift)
        if confirmed.verdict == ruling.verdict:
            return replace(ruling, confirmed=confirmed)
    reason = (
        f"The answer rests on the {gram.delta:.3g} that had to be added to the precomputed "
        "kernel's diagonal. Lower C, centre the points, or give the kernel and the points."
    )
    return Ruling(Verdict.UNDECIDED, "kkt", obstacle=("not_mercer", reason))


def _by_gap(terms: Terms, gram: Gram, model: Model, tol: float, witnesses: Witnesses) -> Ruling:
    """Tries ever closer optima until one settles the rule."""
    ruling = None
    for optimum in witnesses.optima():
        assert optimum.problem.terms is terms
        with np.errstate(all="ignore"), suppress(OutOfReachError):
            ruling = gap_ruling(GapRule(Candidate(optimum.problem, model), optimum), tol)
            if ruling.verdict != Verdict.UNDECIDED:
                return ruling

    # A broken constraint needs no optimum, and a hard margin may have none.
    def constraints(candidate: Candidate) -> Ruling | None:
        found = ruling_on("gap", primal_constraints(candidate, tol), candidate)
        return None if found.verdict == Verdict.UNDECIDED else found

    found = _in_some_tier("gap", terms, gram, model, constraints, _rungs(terms, model))
    if found.verdict == Verdict.FAIL:
        return found
    reason = "The optimum is not enclosed closely enough."
    return ruling or Ruling(Verdict.UNDECIDED, "gap", obstacle=("precision", reason))


def _rungs(terms: Terms, model: Model) -> list[Rung]:
    return ladder(ExactTier.enough_for(model.coef, terms.unit).bits)


def _in_some_tier(
    rule: str,
    terms: Terms,
    gram: Gram,
    model: Model,
    test: Callable[[Candidate], Ruling | None],
    rungs: list[Rung],
) -> Ruling:
    try:
        return climb(lambda tier: test(Candidate(EnclosedProblem(terms, tier, gram), model)), rungs)
    except OutOfReachError as error:
        reason = f"float64 finds no witness either way, and {error}."
        return Ruling(Verdict.UNDECIDED, rule, obstacle=("precision", reason))


def ruling_on(
    rule: str, conditions: Iterable[Condition], candidate: Candidate | None = None
) -> Ruling:
    """The verdict on conditions that must all hold."""
    every = tuple(conditions)
    if broken := tuple(each for each in every if each.is_broken):
        return Ruling(Verdict.FAIL, rule, broken, candidate)
    if unsettled := tuple(each for each in every if not each.holds):
        return Ruling(Verdict.UNDECIDED, rule, unsettled, candidate)
    return Ruling(Verdict.PASS, rule, every, candidate)
