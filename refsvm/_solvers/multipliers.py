"""The method of multipliers, for large quadratic programs on explicit features.

Each round rounds off the loss's corner, over a band that narrows from round to round, and minimises
that smooth primal. Only the rows inside the band enter Newton's system (Li, Sun and Toh's
semismooth Newton method). The first rounds run on a sample of the rows, and the later ones on the
rows near the band, so that a round costs little more than one pass over the data.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.curvature import Curvature
from refsvm._solvers.newton import searched
from refsvm._solvers.program import Iterate, Program, without
from refsvm._trusted.arithmetic.arrays import Floats

MOST_ROUNDS, MOST_STEPS = 40, 60

NARROWING = 5.0

STIFFEST = 1e5
"""Rounding in the slopes reaches w multiplied by stiffness * K_ii, so that is capped."""

SAMPLE, ROWS_PER_WEIGHT = 8, 4
"""A sample is one in so many rows. It needs at least so many for each weight, and 400 in all."""


def rounds(program: Program) -> Iterator[tuple[Iterate, float, Floats]]:
    """Ever better iterates, each with an estimate of its relative gap, and with the stiffness.

    A round moves each multiplier by the stiffness times its shortfall, and back into its box.
    """
    typical = float(program.diagonal.mean()) or 1.0
    stiffest = np.maximum(program.cost * (1e3 / program.unit), STIFFEST / typical)
    stiffest = np.where(program.is_hard, STIFFEST**2 / typical, stiffest)
    point, stiffness = _start(program, typical)
    if program.rows.classes > 1 and len(program) < 10 * program.rows.X.shape[1]:
        for point, gap in _gradient_steps(program):
            if gap < 1e-5:
                yield point, gap, stiffness
    margins, gap = program.margins(point), 1.0
    for _ in range(MOST_ROUNDS):
        target = program.target + point.alpha / stiffness
        smooth = replace(program, target=target, softness=program.softness + 1 / stiffness)
        point, margins = _minimised_in_parts(smooth, point.v, margins, gap)
        if not np.isfinite(point.v).all():
            return
        program.latest, gap = point, relative_gap(program, point, margins)
        yield point, gap, stiffness
        stiffness = np.minimum(stiffness * NARROWING, stiffest)


def _gradient_steps(program: Program) -> Iterator[tuple[Iterate, float]]:
    """Projected gradient steps in alpha, with momentum, for as long as the gap falls quickly.

    With many columns Crammer-Singer's dual is often well conditioned, and these steps will do. A
    long column, such as that of b, would spoil that. So its weight goes only a share of the way to
    its sum, from an anchor that moves every ten steps: the method of multipliers again.
    """
    rows, entries = program.rows, program.rows.X * program.rows.X
    lengths = entries.sum(axis=0).clip(1e-300)
    shares = (20 * lengths.sum() / len(program) / lengths).clip(max=1)
    squares, shares = entries @ shares, np.tile(shares, rows.classes)
    squares = np.maximum(squares, squares.mean() / 100 or 1.0)
    (alpha, anchor), stiffness, run, gaps = program.origin(), 1.0, 0, [np.inf]
    ahead, summed, summed_ahead = alpha, anchor, anchor

    def weights(sums: Floats) -> Floats:
        return anchor + shares * (sums - anchor)

    while len(gaps) < 8 or gaps[-1] < gaps[-7] / 2:
        for _ in range(10):
            job.checkpoint()
            slopes = rows.times(weights(summed_ahead)) - program.target
            while True:
                moved = rows.levelled(ahead - slopes / (stiffness * squares), program.least)
                moved = moved.clip(program.least, program.most)
                after, step = rows.sums(moved), moved - ahead
                bend = shares @ (after - summed_ahead) ** 2 / (step**2 @ squares).sum()
                if not bend > stiffness:
                    break
                stiffness = 1.5 * bend
            run = 0 if np.vdot(step, moved - alpha) < 0 else run + 1
            ahead = moved + run / (run + 3) * (moved - alpha)
            summed_ahead = after + run / (run + 3) * (after - summed)
            alpha, summed, stiffness = moved, after, stiffness * 0.95
        anchor = weights(summed)
        point = program.latest = Iterate(alpha, anchor)
        gaps.append(min(gap := relative_gap(program, point, rows.times(anchor)), gaps[-1]))
        yield point, gap


def relative_gap(program: Program, point: Iterate, margins: Floats) -> float:
    """An estimate, which takes it that the multipliers sum to the weights."""
    (alpha, v), shortfall = point, program.target - margins
    half = program.ridge @ v**2 / 2
    dual = np.vdot(alpha, program.target - program.softness * alpha / 2) - half
    if program.is_hard:
        return float(max(shortfall.max(), abs(half - dual) / half))
    if program.is_boxed:
        paid = program.rows.farthest(shortfall, program.least, program.most)
    else:
        paid = program.cost @ shortfall.clip(0) ** 2
    primal = half + paid + program.price @ v
    return float(abs((primal - dual) / primal))


def _start(program: Program, typical: float) -> tuple[Iterate, Floats]:
    """A sample's rough answer, with the band that it had come to. Otherwise 0, and a wide band."""
    cold = program.origin(), np.minimum(program.cost / (2 * program.unit), 10 / typical)
    count, width = len(program) // SAMPLE, len(program.ridge)
    if program.is_hard or count < max(400, ROWS_PER_WEIGHT * width):
        return cold
    chosen = np.sort(np.random.default_rng(0).choice(len(program), count, replace=False))
    sample, factor = program.on_rows(chosen), len(program) / count
    sample.cost, sample.softness = sample.cost * factor, sample.softness / factor
    sample.least, sample.most = sample.least * factor, sample.most * factor
    for point, gap, stiffness in rounds(sample):
        program.latest = Iterate(cold[0].alpha, point.v)
        # A narrower band would hold too few rows to outweigh the sample's noise.
        if gap < 1e-4 or (gap < 0.7 and sample.free_count(point) < 15 * width):
            band, alpha = float(np.max(sample.cost / stiffness)), cold[0].alpha
            alpha = program.rows.middle(program.least, program.most) if program.is_boxed else alpha
            return Iterate(alpha, point.v), program.cost / band
    return cold


def _minimised_in_parts(
    smooth: Program, v: Floats, margins: Floats, gap: float
) -> tuple[Iterate, Floats]:
    """Rows far from the band are held at their bounds. If many then move, fewer are held."""
    rows, reach = smooth.rows, 3
    while True:
        wanted = smooth.unclipped(margins)
        point = Iterate(wanted.clip(smooth.least, smooth.most), v)
        outside = np.maximum(smooth.least - wanted, wanted - smooth.most)
        distance = rows.clearance(outside) * smooth.softness
        inside = int(np.count_nonzero(distance < 0))
        count = reach * (inside + len(v) + 50)
        if 2 * count > len(smooth) or (gap == 1 and inside < 40 * len(v)):
            return _minimised(smooth, point, margins, gap)
        near = np.flatnonzero(distance <= np.partition(distance, count)[count])
        start = Iterate(point.alpha[..., near], v)
        step = _minimised(smooth.part(near, point), start, margins[..., near], gap)[0].v - v
        moved, margins = searched(smooth, point, margins, step, rows.times(step))
        strays = np.count_nonzero(without(near, moved.alpha - point.alpha))
        if strays <= inside / 20 * (gap > 1e-7):
            return moved, margins
        v, reach = moved.v, 2 * reach


def _minimised(
    smooth: Program, point: Iterate, margins: Floats, gap: float
) -> tuple[Iterate, Floats]:
    """Newton's steps, for as long as they gain a good share of the last round's gap."""
    rows, width, first, curvature = smooth.rows, len(point.v), None, None
    excess = np.tile(rows.excess, rows.classes)
    for done in range(MOST_STEPS):
        job.checkpoint()
        # The objective is 1-strongly convex in w, so |residual|^2 / 2 bounds what is left to gain.
        residual, squared = smooth.residual(point), smooth.ridge @ point.v**2
        left = float(np.sum((residual / excess) ** 2))
        first = left if first is None else first
        if not left > 1e-3 * first and left <= min(gap, 1e-2) * 1e-2 * squared:
            break
        bend = smooth.bend(point.alpha)
        band = rows.bending(bend)
        if done < 4 and (every := len(band) // (6 * width + 1000)) > 1 and rows.is_full:
            # At first, some of many full rows tell the curvature well enough.
            bend = (bend - without(band[::every], bend)) * every
        curvature = Curvature(rows, bend, smooth.ridge, earlier=curvature)
        step = curvature.downhill(residual, 0.03)
        point, margins = searched(smooth, point, margins, step, rows.times(step))
        # Where the band's rows fix w, Newton's own forecast is the better guide.
        is_forecast_good = len(band) > 2 * width and gap > 1e-7
        enough = 1e-2 * min(gap, 0.1) * smooth.worth(point) * is_forecast_good
        if not residual @ step > np.maximum(enough, 1e-28 * squared):
            break
    return point, margins
