"""Mehrotra's predictor-corrector interior point method."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from refsvm._runtime import job
from refsvm._solvers.program import Iterate, Newton, Program
from refsvm._trusted.arithmetic.arrays import Floats, Indices

MAX_STEPS = 120
MILESTONES = (1e-7, 1e-11, 1e-15)
"""The relative gaps at which an iterate is handed out, to be finished on its active set."""


@dataclass
class _State:
    point: Iterate
    room: Floats
    """The distance of alpha from each bound: from 0, and below that, if boxed, from the top."""
    price: Floats
    """The multiplier of each bound."""


def interior_points(program: Program) -> Iterator[tuple[Iterate, Indices]]:
    """Ever better iterates, with a guess at where alpha ends: -1 at 0, 1 at the top, else 0."""
    state = _start(program)
    milestones = list(MILESTONES)
    progress, first = 1.0, state.room.max()
    for _ in range(MAX_STEPS):
        program.latest = state.point
        job.checkpoint()
        slopes = program.slopes(state.point)
        residual = _by_direction(state.price) - slopes
        gap = float(np.vdot(state.room, state.price))
        scale = program.worth(state.point) + np.finfo(float).tiny
        job.report(f"solving by interior points: the gap is about {min(gap / scale, 1):.0e}")
        if progress < 1e-4 and gap < milestones[0] * scale:
            yield state.point, _sides(program, state)
            milestones = [milestone for milestone in milestones if milestone * scale <= gap]
            if not milestones:
                return
        try:
            following, length = _step(program, state, residual, gap)
        except np.linalg.LinAlgError:
            break
        has_diverged = not following.room.max() < 1e40 * first
        if has_diverged or not (length > 1e-12 and np.isfinite(following.price.max())):
            break
        state, progress = following, progress * (1 - length)
    yield state.point, _sides(program, state)


def _start(program: Program) -> _State:
    size = program.size
    if program.is_boxed:
        alpha = program.upper / 2
        room = np.stack([alpha, alpha])
    else:
        alpha = np.minimum(program.cost, 1 / (program.diagonal.mean() or 1.0)) * size
        room = alpha[None]
    return _State(replace(program.origin(), alpha=alpha), room, np.full(room.shape, size))


def _by_direction(values: Floats) -> Floats:
    """The lower bounds' values, less the upper bounds'."""
    return values[0] - values[1] if len(values) == 2 else values[0]


def _step(program: Program, state: _State, residual: Floats, gap: float) -> tuple[_State, float]:
    point, room, price = state.point, state.room, state.price
    ratio = price / room
    newton: Newton = program.newton(slice(None), program.ridge + ratio.sum(axis=0))
    imbalance, w_residual = program.imbalance(point), program.w_residual(point)
    directions = np.array([[1.0], [-1.0]])[: len(room)]

    def towards(aim: Floats) -> tuple[float, Floats, Floats, Floats, Floats]:
        alpha, b, w = newton(residual + _by_direction(aim), imbalance, w_residual)
        room_step = directions * alpha
        price_step = aim - ratio * room_step
        return (
            max(-(room_step / room).min(), -(price_step / price).min()),
            room_step,
            price_step,
            b,
            w,
        )

    steepest, room_step, price_step, _, _ = towards(-price)
    length = 1 / max(steepest, 1)
    reachable = np.vdot(room + length * room_step, price + length * price_step)
    centre = (reachable / gap) ** 3 * gap / room.size
    steepest, room_step, price_step, b, w = towards(
        (centre - room_step * price_step) / room - price
    )
    length = 1 / max(steepest / 0.995, 1)
    room = room + length * room_step
    following = Iterate(room[0], point.b + length * b, point.w + length * w)
    return _State(following, room, price + length * price_step), length


def _sides(program: Program, state: _State) -> Indices:
    """A bound is active where its price is larger than what is left of its room, in like units."""
    size = program.size
    free_alpha = np.minimum(program.upper, state.point.alpha.max())
    if program.is_boxed:
        inside = np.minimum(*state.room)
        free_alpha = np.minimum(free_alpha, max(2 * inside.max(), size / program.diagonal.mean()))
    active = state.price / size > state.room / free_alpha
    return active[1] * 1 - active[0] if len(active) == 2 else active[0] * -1
