"""The exact numbers that Coq's checker evaluates. Coq believes none of them."""

import math
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from flint import fmpq

from refsvm._study.coq.script import Script, record
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Numbers, Rationals
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import MIN_BITS, ExactTier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.bounds.optimum import UnseparatedError, dual_point, enclose_optimum
from refsvm._trusted.bounds.precomputed import most_alpha
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.certificates.claims import OptimumClaim
from refsvm._trusted.formulations.groups import GroupLoss
from refsvm._trusted.formulations.losses import TOO_SHIFTED
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

FACTOR_BITS = 64
"""A rounded factor misses its table by about 2^-64 of it, far less than the least delta."""

LONGEST_PIVOT = 1024
"""An exact factor is given up once its numbers have more bits than this."""

GUARD_BITS = 20
"""These extra bits cover the number of roundings, and kernel values and costs above 1."""

NOTHING = exact.objects([])

Fields: TypeAlias = dict[str, object]


class Points(NamedTuple):
    """A dual point and a primal one. The fields are those of `witness` in Checker.v."""

    alpha: Numbers = NOTHING
    point: Numbers = NOTHING
    shifts: Numbers = NOTHING
    budget: fmpq | None = None
    lower: Fraction = Fraction(0)
    upper: Fraction = Fraction(0)
    """The two objectives there, very nearly. Only the checker in intervals is told these."""


def points_of(terms: Terms, witness: Witness, gram: Gram, lift: float) -> Points:
    """The repaired alpha, the w and the offsets at which `verify` evaluates the two objectives."""
    # A claim may be all that refsvm proves at the witness's precision, so more is taken here.
    problem = EnclosedProblem(terms, ExactTier(2 * max(witness.bits, MIN_BITS)), gram)
    if isinstance(terms.loss, GroupLoss):
        return _group_points(problem, terms.loss.is_own, witness)
    support, repaired, _ = dual_point(problem, witness.alpha)
    points = Points(repaired.scattered(support, len(terms)).lo)
    try:
        found = enclose_optimum(problem, witness, of_shifted=True)
    except UnseparatedError:
        return points
    if lift:
        bound, found = found.primal_value, enclose_optimum(problem, witness)
        most = most_alpha(problem, bound)
        points = points._replace(budget=_budget(found, bound, most))
        problem = problem.changed(*terms.loss.shifted(problem.cost, problem.target, most, lift))
    if found.dual_value.hi < found.objective.lo:  # These multipliers do better: their dual is 0.
        even = problem.cost * terms.intercept.total_price / problem.cost.sum()
        points = points._replace(alpha=even.lo)
    lower = max(middle_of(found.dual_value), middle_of(found.objective.lower))
    points = points._replace(lower=exact.fraction(lower))
    if found.primal_value.lo > found.objective.hi:  # Then f = 0 does better than the primal point.
        return points
    primal, upper = found.primal, exact.fraction(middle_of(found.primal_value))
    at_origin = problem.space.value_at_origin(primal.w)
    shifts = exact.objects([(b - at_origin).middle for b in problem.best_offsets(primal.values)])
    if terms.kernel._has_weights:
        point = terms.intercept.weights(primal.w.coef, primal.b)
    else:  # Under the hard margin, the primal point is a stretched dual one.
        size = abs(found.dual.w.coef).sum()
        stretch = abs(primal.w.coef).sum() / size if size.lo else 1
        point = (repaired * stretch).scattered(support, len(terms)).signed(terms.sign)
    return points._replace(point=point.lo, shifts=shifts, upper=upper)


def with_margins(parts: list[Points], claim: OptimumClaim) -> tuple[list[Points], int]:
    """Share out what the claim has to spare, and return enough bits to round by less than that.

    An end that is not proven has no room, and gets a little, so that it alone is to blame.
    """
    terms = claim.terms[0]
    lower, upper = claim.lower / terms.objective_scale, claim.upper / terms.objective_scale
    spares = sum(each.lower for each in parts) - lower, upper - sum(each.upper for each in parts)
    little = sum(abs(each.upper) for each in parts) * Fraction(1, 2**40)
    below, above = ((spare if spare >= 0 else little) / (2 * len(parts)) for spare in spares)

    def widened(part: Points) -> Points:
        part = part._replace(lower=part.lower - below, upper=part.upper + above)
        if not (terms.loss.is_constraint and above):
            return part
        # Stretching w by a share s makes its margins safe, and adds under 3 s of its objective.
        stretch = exact.objects([1 + fmpq(1, 4 * 2 ** math.ceil(part.upper / above).bit_length())])
        return part._replace(point=part.point * stretch, shifts=part.shifts * stretch)

    parts = list(map(widened, parts))
    margin = min(filter(None, (below, above)), default=Fraction(1, 2**200))
    mass = max(exact.fraction(abs(each.alpha).sum() + abs(each.point).sum()) for each in parts)
    size = 1 + mass**2 + max(abs(each.upper) for each in parts)
    return parts, max(60, math.ceil(size / margin).bit_length() + GUARD_BITS)


def middle_of(number: Bounds) -> fmpq:
    return exact.rational(np.asarray(number.middle).item())


def _group_points(problem: EnclosedProblem, is_own: Flags, witness: Witness) -> Points:
    """The points of `group_form`. What a row's rivals leave of its cost goes to its own class."""
    found = enclose_optimum(problem, witness)
    alpha = dual_point(problem, witness.alpha * int(found.dual_value.hi >= 0))[1]
    alpha = alpha.where(~is_own, alpha + problem.cost)
    weights = problem.terms.intercept.weights(found.primal.w.coef, found.primal.b)
    slack = -problem.surplus(found.primal.values).min(axis=0)
    return Points(alpha.lo.T.ravel(), weights.lo.ravel(), slack.lo)


def _budget(lifted: Enclosure, bound: Bounds, most: Bounds) -> fmpq | None:
    """Four times the bound under K + delta I limits the total of alpha. Coq is told if it binds."""
    loss, total = lifted.problem.terms.loss, 4 * middle_of(bound.upper)
    if loss.is_smooth or (not loss.is_constraint and np.all(most.hi == lifted.problem.cost.hi)):
        return None
    if 2 * middle_of(lifted.primal_value.upper) > total:
        raise OutOfReachError(TOO_SHIFTED)
    return total


def witness_of(script: Script, points: Points, proof: Fields) -> tuple[str, int, int]:
    """The name of the `witness`, the bits in its multipliers, and those in its primal point."""
    alpha, point, shifts = map(script.vector, (points.alpha, points.point, points.shifts))
    budget = script.optional(points.budget)
    fields = record(alpha=alpha, point=point, shifts=shifts, budget=budget, **proof)
    return script.define(fields, "witness"), alpha.bits, point.bits + shifts.bits


def table_proof(
    script: Script, table: Rationals | None = None, lift: float = 0.0, times: int = 1
) -> Fields:
    """The fields of a `witness` that show a table to be positive semi-definite."""
    factor, pivots = (NOTHING.reshape(0, 0), NOTHING) if table is None else _factor_of(table)
    rows, weights = script.matrix(factor), script.vector(pivots)
    script.multiply(times * len(factor) * factor.size // 2, rows.bits + weights.bits, rows.bits)
    return {"rank": len(pivots), "factor": rows, "pivots": weights, "lift": script.number(lift)}


def _factor_of(table: Rationals) -> tuple[Rationals, Rationals]:
    """L and d, such that the table less L diag(d) L' has a dominant diagonal."""
    rounded = _rounded_factor(table)
    if rounded is None:
        return _exact_factor(table)
    return rounded, exact.rationals(np.ones(len(table)))


def _rounded_factor(table: Rationals) -> Rationals | None:
    """Cholesky's, in whole multiples of a step. A margin on the diagonal pays for the rounding."""
    count, size = len(table), table.diagonal().max()
    step = fmpq(2) ** ((size.p.bit_length() - size.q.bit_length()) // 2 - FACTOR_BITS)
    rest = np.frompyfunc(lambda entry: int((entry / step**2).floor()), 1, 1)(table)
    factor = np.zeros_like(rest)
    for k in range(count):
        pivot = rest[k, k] - (count << FACTOR_BITS + 2)
        if pivot <= 0:
            return None
        factor[k, k] = math.isqrt(pivot)
        factor[k + 1 :, k] = rest[k + 1 :, k] // factor[k, k]
        rest[k:, k:] -= np.outer(factor[k:, k], factor[k:, k])
    return exact.rationals(factor) * step


def _exact_factor(table: Rationals) -> tuple[Rationals, Rationals]:
    """The factor of a singular table, which leaves no margin for rounding."""
    rest, columns, pivots = table, [], []
    for k in range(len(table)):
        if rest[k, k].height_bits() > LONGEST_PIVOT:
            raise OutOfReachError(
                f"the kernel is singular, and its exact factor needs over {LONGEST_PIVOT:,} bits"
            )
        if rest[k, k] > 0:
            columns.append(rest[:, k])
            pivots.append(1 / rest[k, k])
            rest = rest - np.outer(columns[-1] * pivots[-1], columns[-1])
    return np.array(columns, dtype=object).reshape(-1, len(table)).T, exact.objects(pivots)
