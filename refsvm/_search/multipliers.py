"""Witnesses for the `kkt` rule: the allowed multipliers that sum nearest to a model's w.

They pass the model if they come near enough. If not, what is left of w is the direction that fails
it. Finding them is itself an SVM: a regression on what is left, with each multiplier's room as C.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from refsvm._search.nearest_sums import FIXED, nearest_in_fractions, nearest_sums
from refsvm._solvers import tuning
from refsvm._solvers.curvature import Curvature
from refsvm._solvers.exact_active_set import pivot
from refsvm._solvers.routes import route_for
from refsvm._solvers.rows import Rows, column_excess, column_sizes
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.rounding import centred
from refsvm._trusted.arithmetic.sparse import with_columns
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.intercepts import Offset
from refsvm._trusted.formulations.losses import HINGE
from refsvm._trusted.formulations.penalties import Point
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels.space import Vector
from refsvm._trusted.rules.kkt import Direction, KktRule
from refsvm._trusted.rules.sparse_kkt import SparseKktRule

ROUNDS = 4
"""Each starts from the last one's multipliers, and so gains digits that one solve would lose."""

PRECISE_TERMS = 600
"""Up to so many, the exact tier gets a regression that is solved in high precision."""


@dataclass(frozen=True)
class Multipliers:
    most_work: float = np.inf
    """No regression is solved whose steps take more operations than this."""

    def for_kkt(self, rule: KktRule) -> Iterator[Numbers | Direction]:
        """The model's own multipliers come first, so that a usual audit solves nothing."""
        if rule.candidate.has_rows:
            return self.starting_at(rule, _own(rule))
        middle = ((rule.least + rule.most) / 2).middle
        has_w = rule.candidate.w.centres is None and not isinstance(rule, SparseKktRule)
        is_large = middle.ndim == 1 and len(middle) > tuning.current.small
        if has_w and middle.dtype != object and is_large:
            with suppress(np.linalg.LinAlgError):
                guess = projected(rule, middle)
                middle = guess if np.isfinite(guess).all() else middle
        return self.starting_at(rule, middle)

    def starting_at(self, rule: KktRule, proposed: Numbers) -> Iterator[Numbers | Direction]:
        if isinstance(rule, SparseKktRule) or proposed.ndim > 1:
            return self._by_nearest_sums(rule, proposed)
        return self._by_regressions(rule, proposed)

    def _by_regressions(self, rule: KktRule, proposed: Numbers) -> Iterator[Numbers | Direction]:
        """Offers multipliers and their residual in turn, and improves them by a regression."""
        last = np.inf
        for _ in range(ROUNDS):
            yield proposed
            alpha = rule.allowed_near(proposed)
            if alpha is None:
                yield from _offset_steps(rule)
                return
            step, values = _steepest(rule, alpha)
            yield step
            length = nearest(rule.length(step).hi.item())
            change = self._regression(rule, alpha, values) if length < 0.9 * last else None
            if change is None:
                return
            proposed, last = (rule.problem.enclose(alpha.middle) + change).middle, length

    def _by_nearest_sums(self, rule: KktRule, proposed: Numbers) -> Iterator[Numbers | Direction]:
        """Searches under an L1 part and for groups, which no regression with a kernel can state."""
        yield proposed
        alpha = rule.allowed_near(proposed)
        if alpha is None and proposed.ndim == 1:
            yield from _offset_steps(rule)
            return
        alpha = alpha or rule.ranges.near(rule.problem.enclose(proposed))
        yield _plainest(rule, alpha)
        for _ in range(2):
            before = proposed
            for proposed, step in nearest_sums(rule, alpha, self.most_work):
                yield from (proposed, step)
                if proposed.ndim == 1 and step.offsets:
                    yield _with_offsets(rule, step.w, step.b)[0]
            if proposed is before:
                break
            alpha = rule.ranges.near(rule.problem.enclose(proposed))
        if proposed.ndim > 1 and self.most_work == np.inf:
            yield from nearest_in_fractions(rule, proposed)

    def _regression(self, rule: KktRule, alpha: Bounds, values: Numbers) -> Numbers | None:
        """The change of alpha that takes most off the residual, which has these values."""
        terms, count = rule.problem.terms, len(values)
        rooms = np.r_[(rule.most - alpha).lo, (alpha - rule.least).lo]
        is_open = approximate(rooms) > FIXED * np.tile(approximate(rule.most.lo), 2)
        for offset in terms.offsets:
            # Where an offset's terms can move only one way, its equality holds them all.
            own = np.tile(offset.covers(terms.sign), 2)
            if len(np.unique(np.r_[terms.sign, -terms.sign][is_open & own])) < 2:
                is_open &= ~own
        moves = np.flatnonzero(is_open)
        term, way = moves % count, np.where(moves < count, 1, -1)
        sign, rows = terms.sign[term] * way, terms.rows[term]
        width = min(len(term), terms.X.shape[1]) if terms.kernel._has_weights else len(term)
        if not len(term) or len(term) * width**2 > self.most_work:
            return None
        groups = (offset.covers(terms.sign[term]) for offset in terms.offsets)
        offsets = tuple(_Group(members=members) for members in groups if members.any())
        regression = Terms(
            terms.X,
            terms.kernel,
            rows,
            sign,
            values[term],
            HINGE,
            intercept=replace(terms.intercept, offsets=offsets),
            weight=rooms[moves],
        )
        with suppress(OutOfReachError, np.linalg.LinAlgError, StopIteration):
            moved = _solved(regression, rule.problem)
            change = cast(Numbers, np.zeros_like(moved, shape=count))
            np.add.at(change, term, moved * way)
            return change
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class _Group(Offset):
    """An offset of the regression. It covers the moves of its own terms, in either direction."""

    members: Flags

    def covers(self, sign: Floats) -> Flags:
        return self.members


def _own(rule: KktRule) -> Numbers:
    """The model's multipliers, on the problem's scale."""
    candidate, terms = rule.candidate, rule.problem.terms
    alpha = candidate.alpha
    if not terms.intercept.has_margin:
        return alpha
    scaled = rule.problem.enclose(alpha) * candidate.scale
    if terms.two_sided:
        # With epsilon = 0, what the alphas' sum lacks goes to both terms of a row, and cancels.
        room = (rule.most - scaled).maximum(0).lo.reshape(2, -1).min(axis=0)
        both, lack = (
            rule.problem.enclose(np.tile(room, 2)),
            terms.intercept.total_price - scaled.sum(),
        )
        if both.sum().lo > 0:
            scaled = scaled + both * (lack.maximum(0) / both.sum()).minimum(1)
    return scaled.middle


def _solved(regression: Terms, problem: EnclosedProblem) -> Numbers:
    """The regression's alpha, found about as precisely as the tier will check it."""
    tier = problem.space.tier
    if not isinstance(tier, ExactTier) or len(regression) > PRECISE_TERMS:
        return np.nan_to_num(
            approximate(next(route_for(regression, problem.gram).witnesses()).alpha)
        )
    found = pivot(regression, problem.gram, None, 2 * tier.bits)
    assert isinstance(found, Witness)
    return found.alpha


def _steepest(rule: KktRule, alpha: Bounds) -> tuple[Direction, Numbers]:
    """w - w', with the offsets that separate best. Also the step in f, for each term."""
    problem, (residual, _) = rule.problem, rule.residual(alpha)
    w = Vector(problem.enclose(residual.w.coef.middle), residual.w.centres)
    return _with_offsets(rule, w, problem.enclose(residual.b.middle))


def _plainest(rule: KktRule, alpha: Bounds) -> Direction:
    """The step from the sums of alpha to the nearest that the model's weights allow."""
    if not isinstance(rule, SparseKktRule):
        return _steepest(rule, alpha)[0]
    sums = rule.sums(alpha).middle
    w, b = rule.intercept.split(rule.problem.enclose(sums.clip(rule.low.lo, rule.high.hi) - sums))
    return _with_offsets(rule, Vector(w.lower), b.lower)[0]


def away_from(rule: KktRule, optimum: Point) -> Direction:
    """w - w*, which fails most models that are plainly off, however ill-conditioned X is."""
    problem, candidate = rule.problem, rule.candidate
    best = Vector(problem.enclose(approximate(optimum.w.coef.middle)), optimum.w.centres)
    w = problem.space.difference(candidate.w, best)
    b = candidate.point.b - problem.enclose(approximate(np.asarray(optimum.b.middle)))
    step = Vector(problem.enclose(w.coef.middle), w.centres)
    direction = _with_offsets(rule, step, problem.enclose(b.middle))[0]
    if optimum.values.lo.ndim == 1 or not problem.terms.offsets:
        return direction
    # The intercepts of groups are in the optimum's scores, and any one row tells them.
    rise = problem.space.values(step, problem.terms.points[:1])
    offsets = (candidate.f[:, :1] - optimum.values[:, :1].middle - rise).middle
    return Direction(step, problem.enclose(0), [problem.enclose(offsets)])


def _with_offsets(rule: KktRule, w: Vector, b: Bounds) -> tuple[Direction, Numbers]:
    """Completes a step with the offsets that separate best. Also gives its step in f."""
    problem, terms = rule.problem, rule.problem.terms
    g = problem.space.values(w, terms.points) + b
    if g.lo.ndim > 1:
        return Direction(w, b, [problem.enclose(0)] * len(terms.offsets)), g.middle
    least, most = approximate(rule.least.middle), approximate(rule.most.middle)
    values, offsets = g.middle[terms.point], []
    for offset in terms.offsets:
        # As the offset rises, one term after another takes the other end of its range.
        own = np.flatnonzero(offset.covers(terms.sign))
        own = own[np.argsort(-values[own])]
        lowest = np.where(terms.sign > 0, least, -most)[own].sum()
        place = np.searchsorted(np.cumsum((most - least)[own]), nearest(offset.price) - lowest)
        offsets.append(-problem.enclose(values[own[min(place, len(own) - 1)]]))
    return Direction(w, b, offsets), problem.with_offsets(g, offsets)[0].middle


def _offset_steps(rule: KktRule) -> Iterator[Direction]:
    """Where no allowed multipliers meet an equality, a step in its offset alone proves that."""
    problem, terms = rule.problem, rule.problem.terms
    no_w = problem.space.combine(problem.enclose(np.zeros(1)), terms.points[:1])
    for steps in np.r_[np.eye(len(terms.offsets)), -np.eye(len(terms.offsets))]:
        yield Direction(no_w, problem.enclose(0), [problem.enclose(step) for step in steps])


STEPS, FEW = 5, 1000


def projected(rule: KktRule, alpha: Floats) -> Floats:
    """A quick guess at the multipliers of a linear model that has only weights.

    Where many have room, as under a smooth loss, the least change that makes them sum to w is one
    linear system, and it usually stays in their ranges. A few are tried, then more, and then all.
    """
    terms, origin = rule.problem.terms, rule.problem.space.origin
    X, w, alpha = terms.points, approximate(rule.candidate.w.coef.middle), alpha.copy()
    least, most = approximate(rule.least.hi), approximate(rule.most.lo)
    lines, prices = _equalities(rule)
    coef = terms.row_coefficients(alpha)
    reached = coef @ X - (0 if origin is None else coef.sum() * origin)
    wanting = np.append(w - reached, prices - lines @ (terms.sign * alpha))
    enough = nearest(rule.allowance.lo.item()) / 8
    ridge = np.append(np.ones(len(w)), 0 * prices)
    for count in (FEW + 4 * len(w), 10 * FEW + 4 * len(w), len(alpha)):
        chosen = np.flatnonzero((least < alpha) & (alpha < most))
        if len(chosen) < 2 * len(wanting) or np.linalg.norm(wanting) < enough:
            break
        chosen = chosen[:: -(-len(chosen) // count)]
        points = with_columns(centred(X[terms.point[chosen]], origin), *lines[:, chosen])
        rows = Rows(points, terms.sign[chosen], column_excess(column_sizes(points)))
        for _ in range(STEPS):
            before, low, high = alpha[chosen], least[chosen], most[chosen]
            room = np.minimum(before - low, high - before).clip(0)
            if np.count_nonzero(room) < 2 * len(wanting) or np.linalg.norm(wanting) < enough:
                break
            # So heavy that the system's own penalty on the step counts for nothing.
            weight = room * (1e6 / room.max())
            step = Curvature(rows, weight, ridge).downhill(wanting, 0.03)
            alpha[chosen] = (before + weight * rows.times(step)).clip(low, high)
            wanting = wanting - rows.sums(alpha[chosen] - before)
    return alpha


def _equalities(rule: KktRule) -> tuple[Floats, Floats]:
    """Lines, and what sign * alpha must sum to along each: for the offsets, or a penalised b."""
    terms = rule.problem.terms
    if terms.intercept.scaling:
        b = nearest(rule.candidate.b.middle.item()) / nearest(terms.intercept.constant)
        return np.ones((1, len(terms))), np.array([b])
    lines = np.array([offset.covers(terms.sign) for offset in terms.offsets], np.float64)
    return lines.reshape(-1, len(terms)), np.array([nearest(each.price) for each in terms.offsets])
