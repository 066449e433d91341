"""Sequential minimal optimisation: on a whole Gram matrix, or on one working set after another.

It works in coef = sign * alpha. A term's pull is how fast the objective falls as its coef rises.
The terms of one offset are a group, which keeps its sum of coef. At the optimum, no term that can
rise pulls harder than one of its group that can fall. With no offset there is one group, in which
a stand-in of pull 0 and no bounds lets a term move alone.
"""

import math
from contextlib import suppress
from itertools import pairwise

import numpy as np

from refsvm._runtime import job
from refsvm._solvers import tuning
from refsvm._solvers.kernel_program import KernelProgram
from refsvm._solvers.linear_algebra import factored, submatrix
from refsvm._solvers.pair_steps import pair_steps
from refsvm._solvers.program import GramProgram, Iterate, Program
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices

INNER = 0.1
"""A working set is left once its pulls agree to this share of the whole program's spread."""

POLISH_FROM = 1000
"""With so many free terms, a factorisation is dear enough for SMO to prepare it well."""


def feasible(program: Program) -> Floats:
    """Multipliers to start from. They pay each offset's price with the terms of greatest target."""
    alpha = np.zeros(len(program))
    for offset in program.price.nonzero()[0]:
        order, price = np.argsort(-program.target, kind="stable"), program.price[offset]
        able = order[(program.rows.X[:, offset] * program.rows.sign * price > 0)[order]]
        room = program.most[able].clip(max=abs(price))
        alpha[able] = (abs(price) - (room.cumsum() - room)).clip(0, room)
    return alpha


class _Pairs:
    """Some terms of a program, in the form in which `pair_steps` moves them in place."""

    def __init__(
        self, program: Program, chosen: Indices, K: Floats, coef: Floats, pull: Floats
    ) -> None:
        """The chosen terms must come group by group. The other arrays are for them alone."""
        far, softness = (program.rows.sign * program.most)[chosen], program.softness[chosen]
        self.scale = K.diagonal().max()
        if softness.any():
            K = K + np.diag(softness.astype(K.dtype))
        box, edges = np.array([np.minimum(far, 0), np.maximum(far, 0)]), {0, len(coef)}
        if not len(program.price):
            K, coef, pull = np.pad(K, (0, 1)), np.append(coef, 0), np.append(pull, 0)
            box, edges = np.hstack([box, [[-np.inf], [np.inf]]]), {0, len(coef)}
        elif len(program.price) > 1:
            edges.add(int(program.rows.X[chosen, 0].sum()))
        self.K, self.coef, self.pull, self.box = K, coef, pull, box
        self.edges, self.count = sorted(edges), len(chosen)

    @property
    def alpha(self) -> Floats:
        return abs(self.coef[: self.count])

    def steps(self, tolerance: float, most: int) -> int:
        arrays = self.K, self.coef, self.pull, self.box, np.array(self.edges)
        return pair_steps(*arrays, tolerance, most)

    def free(self) -> Indices:
        return ((self.box[0] < self.coef) & (self.coef < self.box[1])).nonzero()[0]

    def spread(self) -> float:
        """By how much the pulls are from agreeing, in the worst group."""
        rising = np.where(self.coef < self.box[1], self.pull, -np.inf)
        falling = np.where(self.coef > self.box[0], self.pull, np.inf)
        return max(rising[a:b].max() - falling[a:b].min() for a, b in pairwise(self.edges))

    def newton_step(self) -> None:
        """Level the pulls of each group's free terms, or go as far that way as the box allows."""
        if len(free := self.free()) < 2:
            return
        pulls, before, is_first = self.pull[free], self.coef[free], free < self.edges[1]
        # A move sums to 0, so adding a constant to K changes nothing but to make it regular.
        matrix = submatrix(self.K, free, free)
        matrix += self.scale
        matrix.flat[:: len(free) + 1] += 1e-13 * self.scale
        lines = [is_first, ~is_first] if is_first[0] != is_first[-1] else [np.ones(len(free))]
        right = np.array([np.where(is_first, pulls - pulls[0], pulls - pulls[-1]), *lines])
        solved = factored(matrix)(right.T)
        sums = right[1:] @ solved
        move = solved[:, 0] - solved[:, 1:] @ np.linalg.solve(sums[:, 1:], sums[:, 0])
        ends = np.where(move > 0, self.box[1, free], self.box[0, free])
        shares = np.divide(ends - before, move, out=np.full(len(move), np.inf), where=move != 0)
        first = abs(shares).argmin()
        after = before + min(abs(shares[first]), 1) * move
        if abs(shares[first]) < 1:
            after[first] = ends[first]
        change = np.zeros(len(self.coef))
        self.coef[free], change[free] = after, after - before
        self.pull -= self.K @ change if 4 * len(free) > len(change) else change[free] @ self.K[free]


def by_smo(
    program: GramProgram, start: Floats | None = None, is_compiled: bool = False, rounds: int = 10
) -> tuple[Floats, bool]:
    """Rounds of SMO and of Newton's step on the free terms. Gives alpha, and whether it is optimal.

    `start` must be feasible. Compiled steps are so cheap that they are given far more of the work.
    """
    count, sign, K = len(program), program.rows.sign, program.K
    alpha = feasible(program) if start is None else start.copy()
    coef, pull, order = sign * alpha, sign * program.target, np.arange(count)
    if alpha.any():
        pull = pull - K @ coef - program.softness * coef
    if len(program.price) > 1:
        order = _groups(program).nonzero()[1]
        K, coef, pull = submatrix(K, order, order), coef[order], pull[order]
    pairs, is_done = _Pairs(program, order, K, coef, pull), False
    noise = 1e-11 * program.size
    tolerance, budget = (1e-3, 4 * rounds * count) if is_compiled else (0.05, count + 20)
    for _ in range(rounds):
        budget -= pairs.steps(tolerance * program.unit, budget)
        if is_compiled and (free := len(pairs.free())) >= POLISH_FROM:
            job.checkpoint()
            # So many steps take as long as a factorisation, which a good pace makes needless.
            most = free**3 // (150 * count)
            if 4 * pairs.steps(tolerance / 100 * program.unit, 5 * count) < most:
                is_done = pairs.steps(noise, most) < most
        if not is_done:
            with suppress(np.linalg.LinAlgError):
                pairs.newton_step()
                is_done = pairs.spread() <= noise
        if is_done or budget <= 0:
            break
        tolerance /= 3
    alpha[order] = pairs.alpha
    return alpha, bool(is_done)


def descend(
    program: KernelProgram, alpha: Floats, tolerance: float, budget: int
) -> tuple[Iterate, int]:
    """Go on until the pulls agree to `tolerance`. Also gives the steps left in the budget."""
    groups, sign, chosen, first = _groups(program), program.rows.sign, np.arange(0), None
    while True:
        pull, rising, falling = _pulls(program, alpha)
        offsets, spread = _offsets(program, rising, falling)
        point = program.latest = Iterate(alpha, offsets)
        if not spread > tolerance or budget <= 0:
            return point, budget
        first = first or spread
        share = max(0.0, math.log(first / spread) / math.log(first / tolerance))
        job.report(f"solving by SMO: margins are off by up to {spread / 2:.1g}", share)
        job.checkpoint(program.proof_seconds)

        size = tuning.current.working_set // len(groups)
        sets = [_working_set(rising, falling, group, chosen, size) for group in groups]
        chosen = np.concatenate(sets)
        pairs = _Pairs(program, chosen, program.block(chosen), (sign * alpha)[chosen], pull[chosen])
        steps = pairs.steps(max(tolerance / 2, spread * INNER), min(budget, 10 * len(chosen)))
        alpha, budget = alpha.copy(), budget - max(steps, len(chosen) // 4)
        alpha[chosen] = pairs.alpha


def with_offsets(program: Program, alpha: Floats) -> Iterate:
    """The iterate with these multipliers, and with the offsets that suit them best."""
    _, rising, falling = _pulls(program, alpha)
    return Iterate(alpha, _offsets(program, rising, falling)[0])


def _pulls(program: Program, alpha: Floats) -> tuple[Floats, Floats, Floats]:
    """Those of all terms, of the terms that can rise, and of those that can fall."""
    sign, is_above, is_below = program.rows.sign, alpha > 0, alpha < program.most
    pull = -sign * program.slopes(Iterate(alpha, 0 * program.price))
    can_rise = np.where(sign > 0, is_below, is_above)
    can_fall = np.where(sign > 0, is_above, is_below)
    return pull, np.where(can_rise, pull, -np.inf), np.where(can_fall, pull, np.inf)


def _groups(program: Program) -> Flags:
    return program.rows.X.T > 0 if len(program.price) else np.ones((1, len(program)), bool)


def _offsets(program: Program, rising: Floats, falling: Floats) -> tuple[Floats, float]:
    """The offsets, and by how much the pulls are from agreeing.

    An offset is midway between the greatest pull that can rise and the least that can fall.
    """
    if not len(program.price):
        return program.price, max(rising.max(), 0) - min(falling.min(), 0)
    top = np.where(_groups(program), rising, -np.inf).max(axis=1)
    bottom = np.where(_groups(program), falling, np.inf).min(axis=1)
    middle = np.where(np.isinf(top), bottom, np.where(np.isinf(bottom), top, (top + bottom) / 2))
    return np.where(np.isfinite(middle), middle, 0), float((top - bottom).max())


def _working_set(
    rising: Floats, falling: Floats, group: Flags, before: Indices, size: int
) -> Indices:
    """A group's newest free terms of the last set, and then its worst offenders of either kind."""
    if np.count_nonzero(group) <= size:
        return np.flatnonzero(group)
    kept = before[group[before] & (rising[before] == falling[before])][-(size // 2) :]
    count, is_open = (size - len(kept)) // 2, group.copy()
    is_open[kept] = False
    rest = np.flatnonzero(is_open)
    up, down = rising[rest], falling[rest]
    # The very worst are often neighbours, which one step would mend together. So lots are drawn.
    luck = np.random.default_rng(before.sum()).random(len(rest)) ** 2
    luck[[up.argmax(), down.argmin()]] = 1
    middle = np.median(rising[kept]) if len(kept) else np.nan_to_num((up.max() + down.min()) / 2)
    offences = (np.minimum(each, each * luck) for each in (up - middle, middle - down))
    worst = np.union1d(*(np.argpartition(-each, count)[:count] for each in offences))
    return np.concatenate([kept, rest[worst]])
