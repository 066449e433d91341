"""The allowed multipliers whose sums come nearest to what a model's weights ask of them.

That is a range for each sum under an L1 part, and the weights themselves otherwise. What is left
between the two is the direction that fails a model. Interior points end in the middle of all
multipliers that would do, so that a pass has room for the checker's rounding.
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from refsvm._solvers.curvature import Curvature
from refsvm._solvers.exact_active_set import pivot_groups
from refsvm._solvers.features import Features, term_rows
from refsvm._solvers.interior_point import CentralPath
from refsvm._solvers.primal_route import FEW_COLUMNS
from refsvm._solvers.program import Program
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.rationals import approximate, matmul, nearest
from refsvm._trusted.kernels.space import Vector
from refsvm._trusted.rules.kkt import Direction, KktRule
from refsvm._trusted.rules.sparse_kkt import SparseKktRule

FIXED = 2.0**-40
"""A multiplier whose range is narrower than this share of it is left where it is."""

SMALLEST = 2.0**-100
"""So is one whose range is narrower than this share of the widest."""

ONE_SEARCH = 2.0**-30
"""The share of what the sums lack that one search may leave."""


def nearest_sums(
    rule: KktRule, alpha: Bounds, most_work: float
) -> Iterator[tuple[Numbers, Direction]]:
    """Multipliers, each with a step in the weights, whenever either one looks like a witness.

    They are found as changes to `alpha`, which is in its ranges. So floats serve in any tier.
    """
    search = _Search(rule, alpha, most_work)
    for change, step in search.into_ranges() if isinstance(rule, SparseKktRule) else search.to_w():
        yield (rule.problem.enclose(alpha.middle) + change).middle, direction_of(rule, step)


def nearest_in_fractions(rule: KktRule, guess: Numbers) -> Iterator[Numbers | Direction]:
    """The very nearest multipliers of groups, if they need meet no offset and no L1 part."""
    terms, candidate = rule.problem.terms, rule.candidate
    if terms.offsets or terms.penalty.is_sparse:
        return
    if not isinstance(rule.problem.space.tier, ExactTier):
        return
    features = Features(terms)
    weights = terms.intercept.weights(candidate.w.coef, candidate.b).middle
    own = np.append(features.columns, [-1] * bool(terms.intercept.scaling)).astype(np.intp)
    X, least = features.exact_rows(), rule.least.hi
    target = -matmul(weights[:, own], X.T)
    alpha = pivot_groups(X, target, least, np.maximum(rule.most.lo, least), guess)
    weights = weights.copy()
    weights[:, own] += matmul(alpha, X)
    yield from (alpha, direction_of(rule, weights))


def direction_of(rule: KktRule, step: Numbers) -> Direction:
    """Turns a step in the weights, of which an intercept's is the last, into a Direction."""
    problem, intercept = rule.problem, rule.problem.terms.intercept
    if intercept.is_absent:
        return Direction(Vector(problem.enclose(step)), problem.enclose(0))
    w, b = Vector(problem.enclose(step[..., :-1])), step[:, -1:] if step.ndim > 1 else step[-1]
    b = problem.enclose((problem.enclose(b) * (intercept.scaling or 1)).middle)
    return Direction(w, problem.enclose(0), [b]) if intercept.offsets else Direction(w, b)


class _Search:
    """Looks for a change to the multipliers, on the rows where they have room to move."""

    def __init__(self, rule: KktRule, alpha: Bounds, most_work: float) -> None:
        self.rule, self.most_work = rule, most_work
        terms, space = rule.problem.terms, rule.problem.space
        least, most = approximate((rule.least - alpha).hi), approximate((rule.most - alpha).lo)
        least, most = least.clip(max=0), most.clip(min=0)
        narrow = np.maximum(FIXED * abs(approximate(alpha.middle)), SMALLEST * (most - least).max())
        is_open = most - least > narrow
        rows = term_rows(terms, approximate(terms.points), space.origin)
        self.moving, self.shape = rows.bending(1.0 * is_open), least.shape
        self.rows = rows.on_rows(self.moving)
        self.least, self.most = ((end * is_open)[..., self.moving] for end in (least, most))

        coef = terms.coefficient_bounds(alpha)
        total = coef.line_sums()
        w = space.combine_used(coef, terms.points).coef
        self.sums = terms.intercept.weights(w, total * terms.intercept.constant)
        self.imbalance = approximate(np.reshape(total.middle, (-1, 1)))[:, : len(terms.offsets)]
        """The column of a free b must sum to 0. Without one, this has no column."""

    def to_w(self) -> Iterator[tuple[Floats, Floats]]:
        """Searches for multipliers that sum to the model's own weights."""
        candidate, intercept = self.rule.candidate, self.rule.problem.terms.intercept
        wanted = self._lacking(intercept.weights(candidate.w.coef, candidate.b))
        allowance, is_paid = nearest(self.rule.allowance.lo.item()), self._is_paid(wanted)
        columns = np.flatnonzero(abs(self.rows.X).sum(axis=0))
        # A weight that no moving row can reach takes its share of the allowance first.
        rest = wanted * is_paid
        rest[:, columns] = 0
        allowance = np.sqrt(max(allowance**2 - np.vdot(rest, rest), 0))
        # One search in floats gains only so many digits. The next starts from what it finds.
        allowance = max(allowance, ONE_SEARCH * np.linalg.norm(wanted[:, columns]))
        for change, step in self._on(columns, wanted, wanted, allowance):
            yield change, self._shaped(step + rest)

    def into_ranges(self) -> Iterator[tuple[Floats, Floats]]:
        """Searches under an L1 part, on a working set that takes in weights whose sums stray."""
        rule = self.rule
        assert isinstance(rule, SparseKktRule)
        low, high = self._lacking(rule.low.upper), self._lacking(rule.high.lower)
        is_kept = ~self._is_paid(low)[0] | (low.shape[1] <= FEW_COLUMNS)
        is_used = np.atleast_2d(approximate(abs(rule.weights).hi)).max(axis=0) > 1e-300
        is_kept[: len(is_used)] |= is_used
        moved = self.rows.middle(self.least, self.most)
        for first in (True, *[False] * 30):
            sums = self.rows.sums(moved).reshape(low.shape)
            beyond = np.where(is_kept, 0, np.maximum(low - sums, sums - high).max(axis=0))
            wanted = np.flatnonzero(beyond > 0)
            is_kept[wanted[np.argsort(-beyond[wanted])[: max(FEW_COLUMNS, is_kept.sum())]]] = True
            if not (first or len(wanted)):
                return
            for change, step in self._on(np.flatnonzero(is_kept), low, high, None):
                moved = change[..., self.moving]
                yield change, self._shaped(step)

    def _lacking(self, wanted: Bounds) -> Floats:
        """What the change must sum to, with a line for each class or one line in all."""
        return np.hstack([np.atleast_2d(approximate((wanted - self.sums).middle)), -self.imbalance])

    def _is_paid(self, like: Floats) -> Flags:
        width = like.shape[1]
        return np.broadcast_to(np.arange(width) < width - self.imbalance.shape[1], like.shape)

    def _shaped(self, step: Floats) -> Floats:
        return np.nan_to_num(step.reshape(*self.shape[:-1], -1))

    def _on(
        self, columns: Indices, low: Floats, high: Floats, allowance: float | None
    ) -> Iterator[tuple[Floats, Floats]]:
        """Least squares in the distances of the sums of some columns from their ranges.

        With an `allowance`, the distance is the plain one, and may be that long. Without one it
        must be 0, and each column counts in units of its range.
        """
        if not 0 < len(self.moving) * (len(low) * len(columns)) ** 2 <= self.most_work:
            return
        change, step = np.zeros(self.shape), np.zeros(low.shape)
        rows, is_paid = self.rows.on_columns(columns), self._is_paid(low)[:, columns].ravel()
        low, high, room = low[:, columns].ravel(), high[:, columns].ravel(), self.most - self.least
        reach = np.ravel(room @ abs(rows.X)) + 1e-100
        if allowance is None:
            scale = np.where(low < high, high - low, reach * 1e-6)
        else:
            scale = np.where(is_paid, 1, 1e-6 * reach / reach[is_paid].max(initial=1e-100))
        zeros = np.zeros(len(self.moving))
        of_terms = 0 * room, self.least, self.most, zeros, zeros, zeros
        program = Program(rows, *of_terms, scale**2, (high - low) / 2, (high + low) / 2, size=0)
        apart = (rows.sums(rows.middle(self.least, self.most)) - low) / scale
        apart = apart[is_paid] if allowance is not None else apart
        size = (allowance or 0) ** 2 + (allowance is None) + np.nansum(apart**2)
        tried, tries, floor = np.inf, 0, 1e-16 * (1 if allowance is None else allowance**2)
        path = CentralPath(program, size, refinements=3)
        points = ((*point, path.gap) for point in path)
        for moved, v, gap in chain(() if allowance is None else _projections(program), points):
            sums, rise = rows.sums(moved), rows.times(v)
            stray = sums - sums.clip(low, high)
            lead = -np.maximum(low * v, high * v).sum() - rows.farthest(
                -rise, self.least, self.most
            )
            is_inside = np.all(abs(stray[~is_paid]) <= reach[~is_paid] * 1e-6)
            if allowance is None:
                is_witness = (is_inside and not stray[is_paid].any()) or lead > 0
            else:
                is_inside &= np.linalg.norm(stray[is_paid]) < allowance
                is_witness = is_inside or lead > allowance * np.linalg.norm(v[is_paid])
            if is_witness and gap <= tried / 100:
                tried, tries = gap, tries + 1
                change[..., self.moving], step[:, columns] = moved, -v.reshape(len(step), -1)
                yield change.copy(), step.copy()
            if gap < floor or tries == 4:
                return


def _projections(program: Program) -> Iterator[tuple[Floats, Floats, float]]:
    """Least squares that ignore the bounds, but for those that an earlier round ran into.

    For a model near the optimum that is usually enough, at the cost of one or two steps.
    """
    rows, least, most = program.rows, program.least, program.most
    moved, room = np.zeros(least.shape), most - least
    # So heavy that the ridge counts for nothing where any row can help.
    lengths = (rows.X * rows.X).sum(axis=0)
    weight = room * (1e7 / (room.max() * np.quantile(lengths, 0.1)))
    for _ in range(3):
        try:
            newton = Curvature(rows, weight, program.ridge).newton(accuracy=1e-6)
            v, change = newton(np.zeros(moved.shape), rows.sums(moved) - program.price)
        except np.linalg.LinAlgError:
            return
        moved = moved + change
        is_inside = (least <= moved) & (moved <= most)
        weight, moved = weight * is_inside, moved.clip(least, most)
        moved = rows.repaired(weight, moved)
        yield moved.clip(least, most), v, np.inf
        if np.mean(is_inside[room > 0]) < 0.8:
            return
