"""The method of multipliers for the linear kernel, with Newton's method inside.

Each round rounds off the loss's corner, over a band that narrows from round to round, and
minimises that smooth primal. Only the terms inside the band enter Newton's system, so a step
costs little more than two passes over the data (Li, Sun and Toh's semismooth Newton method).
"""

from collections.abc import Iterator

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.programs.features import FeatureProgram
from refsvm._solvers.programs.linear_systems import downhill
from refsvm._solvers.programs.program import Iterate
from refsvm._trusted.arithmetic.arrays import Floats

MAX_ROUNDS, MAX_STEPS = 40, 60
NARROWING = 5.0
STIFFEST = 1e5
"""Rounding in the slopes reaches w multiplied by stiffness * K_ii, so that is capped."""


def multiplier_rounds(program: FeatureProgram, rows: float) -> Iterator[tuple[Iterate, float]]:
    """Ever better iterates, each with an estimate of its relative gap.

    They end once Newton's systems have taken in that many `rows` altogether.
    """
    point = program.origin()
    typical = float(program.diagonal.mean()) or 1.0
    stiffness = np.minimum(program.cost / (2 * program.unit), 10 / typical)
    stiffest = np.maximum(program.cost * (1e3 / program.unit), STIFFEST / typical)
    if program.terms.loss.is_constraint:
        stiffest = STIFFEST**2 / typical
    gap, surplus = 1.0, -program.target
    for _ in range(MAX_ROUNDS):
        damping = program.ridge + 1 / stiffness
        edge = point.alpha / stiffness
        point, surplus, rows = _minimised(program, point, surplus, edge, damping, gap, rows)
        gap = relative_gap(program, point, surplus)
        if rows < 0 or not np.isfinite(point.w).all():
            return
        yield point, gap
        stiffness = np.minimum(stiffness * NARROWING, stiffest)


def _minimised(
    program: FeatureProgram,
    point: Iterate,
    surplus: Floats,
    edge: Floats,
    damping: Floats,
    gap: float,
    rows: float,
) -> tuple[Iterate, Floats, float]:
    """One round, in which alpha is (edge - surplus) / damping, clipped to its box."""
    covers, width, first = program.covers, program.width, None
    for _ in range(MAX_STEPS):
        job.checkpoint()
        wanted = (edge - surplus) / damping
        point = program.latest = Iterate(wanted.clip(0, program.upper), point.b, point.w)
        pull = np.append(program.w_residual(point), program.imbalance(point))
        # The objective is 1-strongly convex in w, so |pull|^2 / 2 bounds what is left to gain.
        left = pull @ pull
        first = left if first is None else first
        if not left > 1e-3 * first and left <= min(gap, 1e-2) * 1e-2 * (point.w @ point.w):
            break
        band = np.flatnonzero((wanted > 0) & (wanted < program.upper))
        step, rows = pull, rows - len(band)
        if rows < 0:
            break
        if 2 * len(band) > program.points.shape[0] == len(program) > 10 * width:
            # Leaving the other rows in, at no weight, saves a copy of most of the data.
            banded = np.full(len(program), np.inf)
            banded[band] = damping[band]
            step = downhill(program.points, banded, pull, covers)
        elif len(band):
            step = downhill(program.rows(band), damping[band], pull, covers[:, band])
        w, b = step[:width], step[width:]
        rise = program.margins(Iterate(point.alpha, b, w)) + program.shifts(b)
        along = point.w @ w + program.price @ b
        length = _best_length(
            program.upper, wanted, rise, damping, along, float(w @ w), float(pull @ step)
        )
        point = Iterate(point.alpha, point.b + length * b, point.w + length * w)
        surplus = surplus + length * rise
        if not length * (pull @ step) > 1e-28 * (point.w @ point.w):
            break
    return (
        Iterate(((edge - surplus) / damping).clip(0, program.upper), point.b, point.w),
        surplus,
        rows,
    )


def _best_length(
    upper: Floats,
    wanted: Floats,
    rise: Floats,
    damping: Floats,
    along: float,
    ww: float,
    fall: float,
) -> float:
    """Where the slope along a step is about 0. It is monotone and piecewise linear, from -fall."""
    rate, length = rise / damping, 1.0
    (short, below), (long, above) = (0.0, -fall), (np.inf, np.inf)
    for _ in range(60):
        slope = along + length * ww - (wanted - length * rate).clip(0, upper) @ rise
        if not abs(slope) > 0.1 * fall:
            break
        if slope < 0:
            short, below, above = length, slope, above / 2
        else:
            long, above, below = length, slope, below / 2 if long < np.inf else below
        length = 4 * length if long == np.inf else short + (long - short) * below / (below - above)
    return length


def relative_gap(program: FeatureProgram, point: Iterate, surplus: Floats) -> float:
    half, slack = point.w @ point.w / 2, (-surplus).clip(0)
    dual = point.alpha @ (program.target - program.ridge * point.alpha / 2) - half
    if program.terms.loss.is_constraint:
        return float(max(slack.max(), abs(half - dual) / half))
    primal = half + program.terms.loss.total(surplus, program.cost) + program.price @ point.b
    return float(abs((primal - dual) / primal))
