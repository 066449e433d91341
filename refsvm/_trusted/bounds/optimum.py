"""From any witness to proven bounds on the optimum.

Weak duality gives D(alpha) <= P* <= P(w, b) for every feasible alpha and (w, b).
"""

import numpy as np

from refsvm._trusted.arithmetic.arrays import Flags, Indices, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.bounds.l1_bounds import BoxEnclosure
from refsvm._trusted.bounds.precomputed import ShiftedEnclosure, most_alpha
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.penalties import Point
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels.space import Vector


class UnseparatedError(OutOfReachError):
    """Under the hard margin, a w that is not proven to separate the classes bounds nothing."""


def enclose_optimum(
    problem: EnclosedProblem, witness: Witness, *, of_shifted: bool = False
) -> Enclosure:
    """Encloses the optimum from any witness, however bad. A good one makes the bounds narrow.

    The points live in the space of K + delta I. The bounds are for K, unless `of_shifted` is set.
    """
    terms, delta = problem.terms, 0.0 if of_shifted else problem.gram.delta
    support, alpha, dual = dual_point(problem, witness.alpha)
    gain = terms.loss.dual(alpha, problem.target[..., support], problem.cost[..., support])
    lower = gain - terms.penalty.conjugate(dual)
    point = dual if witness.w is None else point_of_w(problem, witness)
    primal, upper = _primal(problem, point)
    if not delta:
        kind = Enclosure if terms.penalty.has_radius else BoxEnclosure
        return kind(problem, witness, lower, upper, primal, dual, support, alpha)
    # The dual under K is that under K + delta I, plus delta / 2 times the squared coefficients.
    coef = terms.coefficient_bounds(alpha.scattered(support, len(terms)))
    lower = lower + (coef**2).sum() * delta / 2
    most = most_alpha(problem, upper)
    raised = problem.changed(*terms.loss.shifted(problem.cost, problem.target, most, delta))
    primal, upper = _primal(raised, point)
    shift = most[: len(terms.live)] * delta
    return ShiftedEnclosure(problem, witness, lower, upper, primal, dual, support, alpha, shift)


def dual_point(problem: EnclosedProblem, proposed: Numbers) -> tuple[Indices, Bounds, Point]:
    """The terms that may have an alpha, a feasible alpha for each, and what those sum to."""
    support, alpha = _feasible(problem, proposed)
    dual = point_of_alpha(problem, support, alpha)
    if (factor := problem.terms.penalty.shrinkage(dual)) is None:
        return support, alpha, dual
    # No offset has a price under such a penalty, so a smaller alpha is still feasible.
    return support, alpha * factor, dual.scaled(factor)


def _feasible(problem: EnclosedProblem, proposed: Numbers) -> tuple[Indices, Bounds]:
    """Move into the dual's domain, and meet each equality. Returns the terms that may be used."""
    terms = problem.terms
    is_used = proposed > 0 if proposed.ndim == 1 else np.ones(len(terms), bool)
    support = np.flatnonzero(_payers(terms, is_used))
    cost = problem.cost[..., support]
    alpha = terms.loss.feasible(problem.enclose(proposed[..., support]), cost)
    for offset in terms.offsets:
        alpha = offset.feasible(alpha, terms.sign[..., support], cost)
    return support, alpha


def _payers(terms: Terms, is_used: Flags) -> Flags:
    """The terms in use; and all of an offset's, where the caps of those fall short of its price.

    An offset with a price covers one sign, under the hinge. So the repair can then reach the price.
    """
    for offset in (each for each in terms.offsets if each.price):
        own = offset.covers(terms.sign)
        if terms.total_cost(is_used & own) < abs(offset.price):
            assert terms.total_cost(own) >= abs(offset.price), "the problem refuses such a nu"
            is_used = is_used | own
    return is_used


def point_of_alpha(problem: EnclosedProblem, support: Indices, alpha: Bounds) -> Point:
    """The w that alpha sums to. Under a moved origin it balances, so psi serves for phi."""
    terms, space, intercept = problem.terms, problem.space, problem.terms.intercept
    coef, place = alpha.signed(terms.sign[..., support]), terms.point[support]
    if terms.two_sided and intercept.has_price:
        # Where epsilon is 0, a row's two terms cancel. That is done before any kernel rounds.
        coef = terms.coefficient_bounds(alpha.scattered(support, len(terms)))
        place = coef.used()
        coef = coef[place]
    is_whole = np.array_equal(place, np.arange(terms.live.shape[-1]))
    w = space.combine(coef, terms.points if is_whole else terms.points[place])
    g = space.values(w, terms.points)
    b = coef.line_sums() * intercept.constant if intercept.scaling else problem.enclose(0)
    length = (w.coef**2 if w.centres is None else coef * g[..., place]).sum()
    return Point(w, b, g + b, length.maximum(0) + intercept.product(b, b))


def point_of_w(problem: EnclosedProblem, witness: Witness) -> Point:
    """The witness's own w, with its b unless the checker chooses that."""
    assert witness.w is not None
    w, intercept = Vector(problem.enclose(witness.w)), problem.terms.intercept
    b = problem.enclose(witness.b if intercept.scaling else 0)
    if intercept.offsets and w.coef.lo.ndim == 2:
        b = problem.enclose(witness.b) + problem.space.value_at_origin(w)
    values = problem.space.values(w, problem.terms.points) + b
    return Point(w, b, values, (w.coef**2).sum() + intercept.product(b, b))


def _primal(problem: EnclosedProblem, point: Point) -> tuple[Point, Bounds]:
    """A feasible point, and its objective at good offsets."""
    terms = problem.terms
    if terms.loss.is_constraint:
        point = _stretched(problem, point)
        return point, terms.penalty.value(point)
    offsets = problem.chosen_offsets(point.values)
    return point, problem.objective_at(point, [problem.enclose(b.middle) for b in offsets])


def _stretched(problem: EnclosedProblem, point: Point) -> Point:
    """Stretch w until the classes are two targets apart, so that some b makes it feasible."""
    up = problem.terms.sign > 0
    apart = (point.values[up].min() - point.values[~up].max()).lower
    if not apart.lo > 0:
        raise UnseparatedError("the candidate is not proven to separate the classes")
    return point.scaled((2 * problem.target.max() / apart).upper)
