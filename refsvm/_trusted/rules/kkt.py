"""The `kkt` rule: equations (18)-(20), normalised. docs/verdicts.md states it, and says why.

Each condition is a residual that must be at most `tol`.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.kernels.space import Vector
from refsvm._trusted.rules.candidate import Candidate

STRICTER = 100
"""The box and the balance hold to tol / STRICTER."""

TOGETHER = 50
"""Errors that are each within tol may add up to TOGETHER * tol."""


@dataclass(frozen=True, eq=False)
class Condition:
    code: str
    residual: Bounds
    value: Bounds
    """The quantity that a reader would look at."""
    rows: Array | None = None
    """The row of X for each entry, where the condition is about single rows."""


def kkt_conditions(candidate: Candidate, tol: float) -> Iterator[Condition]:
    setting, model = candidate.setting, candidate.model
    terms, enclose = setting.terms, setting.enclose
    is_live = np.isin(model.rows, terms.live)
    coef = np.zeros(len(terms.live), dtype=model.coef.dtype)
    coef[np.searchsorted(terms.live, model.rows[is_live])] = model.coef[is_live]
    signed = np.where(terms.sign > 0, coef[terms.point], -coef[terms.point])
    alpha = enclose(signed).maximum(0) if terms.is_regression else enclose(signed)
    stray = enclose(model.coef[~is_live])

    q = setting.spread[terms.point] / terms.unit
    size = _size(candidate, alpha, q)
    yield from _complementarity(candidate, alpha, size, q, tol)

    below = (-alpha).maximum(0)
    yield Condition("negative_alpha", below / size * STRICTER, alpha, terms.rows)
    excess = below.sum() + abs(stray).sum()
    if terms.is_boxed:
        above = (alpha - setting.cost).maximum(0)
        yield Condition("alpha_above_c", above / setting.cost * STRICTER, alpha, terms.rows)
        excess += above.sum()
    if not is_live.all():
        rows = model.rows[~is_live]
        yield Condition("weightless_row", abs(stray) / size * STRICTER, stray, rows)
        yield from _stray_effect(candidate, stray, np.flatnonzero(~is_live))

    total, mass = enclose(model.coef).sum(), abs(alpha).sum().maximum(size)
    if terms.is_free:
        yield Condition("imbalance", abs(total) / mass * STRICTER, total)
        excess += abs(total)
    else:
        error = enclose(model.b) - total * terms.constant
        reach = (mass * q.max()).minimum(1).maximum(2.0**-100) * terms.unit
        yield Condition("intercept", abs(error) / reach, error)
    yield Condition("drift", excess * _leverage(candidate, q), excess)


def _size(candidate: Candidate, alpha: Bounds, q: Bounds) -> Bounds:
    """What an alpha is large or small against: the largest one.

    In regression the right alphas may all be 0, so one too small to move f or pay a cost is small.
    """
    setting, largest = candidate.setting, abs(alpha).max()
    if setting.terms.is_regression:
        cost = setting.cost.min()
        return largest.maximum(cost / (cost * q.max() * len(setting.terms.live) + 1))
    return largest if largest.hi > 0 else setting.enclose(1)


def _complementarity(
    candidate: Candidate, alpha: Bounds, size: Bounds, q: Bounds, tol: float
) -> Iterator[Condition]:
    """Where alpha could fall, the surplus is not positive; where it could rise, not negative."""
    setting = candidate.setting
    terms, surplus = setting.terms, setting.surplus(candidate.f)
    slope = (surplus + alpha / setting.cost / 2 if terms.power == 2 else surplus) / terms.unit
    sides = {"beyond_margin": (slope, alpha / size, (alpha * q).minimum(1))}
    if terms.is_boxed:
        room = setting.cost - alpha
        sides["inside_margin"] = (-slope, room / setting.cost, (room * q).minimum(1))
    else:
        sides["inside_margin"] = (-slope, setting.enclose(1), setting.enclose(1))
    together = setting.enclose(0)
    for code, (error, share, effect) in sides.items():
        residual = share.maximum(effect).maximum(0) * error.maximum(0)
        yield Condition(code, residual, surplus, terms.rows)
        together += (effect.maximum(0) * (error - tol).maximum(0)).sum()
    yield Condition("accumulated", together / TOGETHER, together)


def _leverage(candidate: Candidate, q: Bounds) -> Bounds:
    """How much f, or w in relative terms, can move for each unit of infeasible alpha."""
    setting, farthest = candidate.setting, q.max()
    if not setting.terms.is_free:
        return farthest
    values = setting.anchor_values
    if setting.space.origin is not None:
        mean = Vector(setting.anchor.coef + setting.space.origin)
        values = setting.space.values(mean, setting.terms.points)
    moves_f = abs(values - setting.anchor_mean(values)).max() / setting.terms.unit
    reach = (farthest / setting.terms.unit).sqrt()
    length = candidate.norm_squared.sqrt()
    moves_w = setting.anchor_length_squared.sqrt() * reach / (length * reach).maximum(1)
    return moves_f.maximum(moves_w).maximum(farthest)


def _stray_effect(candidate: Candidate, stray: Bounds, places: Array) -> Iterator[Condition]:
    """A row of no weight may lie anywhere, so its share of f is measured directly."""
    space, terms = candidate.setting.space, candidate.setting.terms
    w = space.expand(stray, candidate.model.centres[places])
    effect = abs(space.values(w, terms.points) + space.value_at_origin(w)).max()
    yield Condition("drift", effect / terms.unit, abs(stray).sum())
