"""The `gap` rule, for a model that cannot be read row by row. docs/verdicts.md states it."""

from collections.abc import Iterator

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.bounds.optimum import Enclosure
from refsvm._trusted.rules.candidate import Candidate
from refsvm._trusted.rules.kkt import Condition

BALANCED = 2.0**-46
"""Pulls on b that agree to this share count as equal, so that rounded weights keep their ties."""


def constraint_conditions(candidate: Candidate) -> Iterator[Condition]:
    """What the objective cannot see: the hard margin, and a b where there should be none."""
    setting = candidate.setting
    if setting.terms.is_hard:
        surplus = setting.surplus(candidate.f)
        yield Condition("inside_margin", -surplus, surplus, setting.terms.rows)
    if setting.terms.intercept == "none" and candidate.model.b != 0:
        b = setting.enclose(candidate.model.b)
        reach = abs(candidate.g).max().minimum(setting.terms.unit).maximum(abs(b))
        yield Condition("intercept", abs(b) / reach, b)


def objective_excess(candidate: Candidate, optimum: Enclosure, tol: float) -> Bounds:
    """The objective with every target eased by `tol`, less what is allowed. It must not be above 0.

    An optimum of exactly 0 leaves no share to allow, so there w may be as long as moves f by `tol`.
    """
    setting = candidate.setting
    ease = setting.enclose(tol) * setting.terms.unit
    eased = setting.primal(candidate.norm_squared, setting.surplus(candidate.f) + ease)
    if optimum.objective.hi == 0 and setting.spread.max().lo > 0:
        return eased - ease**2 / setting.spread.max() / 2
    return eased - optimum.objective * (2 * setting.enclose(tol) + 1)


def is_near(candidate: Candidate, optimum: Enclosure, tol: float) -> bool:
    """Whether w is proven within a quarter of |w*| of w*, or both are proven to be about 0.

    w* is about 0 if its summands cancel. A w* that is short because C is tiny does not count.
    """
    setting, best = candidate.setting, optimum.primal
    apart = setting.space.squared_distance(candidate.w, best.w)
    apart += setting.penalty(best.b - candidate.model.b)
    distance = apart.sqrt() + optimum.radius
    length = best.norm_squared.sqrt().widened(optimum.radius)
    if (4 * distance).hi <= length.lo:
        return True
    reach = setting.spread.max().sqrt()
    cancels = length.hi <= (optimum.alpha_sum * reach * tol).maximum(0).lo
    is_short = (distance * reach).hi <= (setting.enclose(tol) * setting.terms.unit * 4).lo
    return bool(cancels and is_short)


def is_level(candidate: Candidate, tol: float) -> bool:
    """Whether b is proven within sqrt(tol) of a best b for the model's own w.

    The objective is convex in b. So it is enough that, one step away on either side, it has
    stopped falling. The hard margin's constraints already fix b.
    """
    setting, terms = candidate.setting, candidate.setting.terms
    if terms.is_hard or terms.intercept == "none":
        return True
    for direction in (-1, 1):
        step = setting.enclose(tol).sqrt() * terms.unit * direction
        surplus = setting.surplus(candidate.f + step)
        if terms.power == 1:
            surely, possibly = (np.asarray(end < 0, float) for end in (surplus.hi, surplus.lo))
            pull = setting.cost * type(surplus)(
                setting.enclose(surely).lo, setting.enclose(possibly).lo
            )
        else:
            pull = setting.cost * 2 * (-surplus).maximum(0)
        fall = (pull * setting.sign).sum()
        if terms.constant:
            fall -= (step + candidate.model.b) / terms.constant
        allowed = pull.sum() * BALANCED if terms.power == 1 else 0
        if (fall * direction - allowed).hi > 0 and (terms.constant or np.any(surplus.lo < 0)):
            return False
    return True
