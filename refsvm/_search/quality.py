"""How good a proven solution is, which tells the search whether to go on, and how."""

from fractions import Fraction

import numpy as np

from refsvm._search.solution import Solution, Witnessed
from refsvm._solvers.program import is_quadratic
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.bounds import Bounds, FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.formulations.groups import GroupLoss, LargestShortfall
from refsvm._trusted.formulations.terms import LENIENCE, Terms
from refsvm._trusted.rules.unit import size_of, unit_of

MODEL_TOL, SMALL_MODEL_TOL = 1e-3, 1e-6
"""How well a solution's alpha must suit its f: in any case, and where precision is cheap."""

FINEST_ERROR = 1e-12
"""Floats cannot tell whether a margin of 1 is met much more closely than this."""

VAGUE = 1e-3
"""Where precision is cheap, float64 must also place w within this share of its length."""

ROUGH = 1e-4
"""Scores are rough if their margins, or their w in relative terms, are off by so many units."""

FEW = 50
"""With more terms than this, it takes seconds to show that a trivial w is exactly 0."""


def width_of(solution: Witnessed) -> Fraction:
    return solution.objective.exact_upper - solution.objective.exact_lower


def has_vague_w(solution: Witnessed) -> bool:
    enclosure = solution._enclosure
    if enclosure.problem.terms.penalty.is_sparse:
        return False
    if not isinstance(enclosure.objective, FloatBounds) or not width_of(solution):
        return False
    terms = solution.problem._terms
    if len(terms) > FEW and terms.kernel._is_rational and solution._triviality:
        return False
    return bool(enclosure.radius.hi > VAGUE * np.sqrt(enclosure.primal.norm_squared.hi))


def is_limited_by_rounding(solution: Witnessed) -> bool:
    """Whether the checker's own rounding, and not the witness, makes most of the width."""
    lower, upper = solution._enclosure.dual_value, solution._enclosure.primal_value
    rounding = (lower.hi - lower.lo) + (upper.hi - upper.lo)
    # Under the hard margin most of it is hidden in the stretching of w.
    factor = 100 if solution.problem._terms.loss.is_constraint else 2
    return bool(upper.hi - lower.lo < rounding * factor)


def misfit(terms: Terms, alpha: Floats, surplus: Floats) -> Floats:
    """How far each surplus is from one at which the term's alpha is a slope of its loss."""
    cost = terms.cost(approximate)
    if isinstance(terms.loss, GroupLoss):
        return _group_misfit(terms.loss, alpha + cost * terms.loss.is_own, surplus)
    cap, slope = terms.loss.cap(cost), surplus - terms.loss.surplus_for(alpha, cost)
    # All alphas are on one grid, so a small cap is met only to within a step of that.
    step = alpha.max(axis=-1, keepdims=True) * 2.0**-50
    can_rise = (
        True if cap is None else alpha < (cap - step).clip(cap * (1 - 1e-6), cap * (1 - 1e-12))
    )
    return np.maximum(np.where(alpha > 0, slope, 0), np.where(can_rise, -slope, 0))


def _group_misfit(loss: GroupLoss, due: Floats, surplus: Floats) -> Floats:
    """`due` is each class's part of its row's cost. The classes that have one must be level."""
    is_used = due > 2.0**-40 * due.max(axis=0)
    level = surplus + np.log(np.where(is_used, due, 1)) if loss.is_smooth else surplus
    lowest = np.where(is_used | (not loss.is_smooth), level, np.inf).min(axis=0)
    return np.where(is_used, level - lowest, 0)


def has_rough_scores(solution: Witnessed) -> bool:
    """Whether Crammer-Singer's w is far from suiting its alpha, which a large C can hide."""
    enclosure = solution._enclosure
    problem, terms = enclosure.problem, enclosure.problem.terms
    if not isinstance(terms.loss, LargestShortfall) or not width_of(solution):
        return False
    w, summed = (approximate(each.w.coef.middle) for each in (enclosure.primal, enclosure.dual))
    surplus = approximate(problem.surplus(enclosure.primal.values).middle)
    off = misfit(terms, approximate(solution._witness.alpha), surplus)
    error = abs(w - summed).max()
    if len(terms) <= FEW:
        # Fractions are cheap, so the error may not move a score either.
        off = np.append(off, error * approximate(problem.reach.hi).max())
    unit = _unit_at(problem, enclosure.primal.values).item()
    return not (off.max() <= ROUGH * unit and error <= ROUGH * abs(w).max())


def passing_error(problem: EnclosedProblem, f: Bounds) -> Floats:
    """An error in the surpluses that `check` would pass, which is less where f is small."""
    is_large = abs(approximate(f.lo)) > 1 / LENIENCE
    if problem.terms.two_sided or np.all(2 * is_large.sum(axis=-1) > is_large.shape[-1]):
        # The unit is then the problem's own, and f need not be sorted, which is slow in fractions.
        return np.array([MODEL_TOL * problem.terms.unit])
    return np.maximum(MODEL_TOL * _unit_at(problem, f), FINEST_ERROR)


def _unit_at(problem: EnclosedProblem, f: Bounds) -> Floats:
    """The unit in which `check` would judge this f, for each part."""
    unit = unit_of(problem, size_of(problem, f, problem.enclose(0)))
    return approximate(np.atleast_1d(unit.lo))


def has_good_model(solution: Witnessed, tol: float) -> bool:
    """Whether its alpha suits its own f to `tol`, but for terms that together hardly move f.

    A small gap does not show that: at a large C, the w that alpha sums to can be far rougher than
    the witness's own w. This takes no further pass over the data, and is no verdict.
    """
    problem, dual = solution._enclosure.problem, solution._enclosure.dual
    terms, alpha = problem.terms, approximate(solution._witness.alpha)
    if not (isinstance(solution, Solution) and is_quadratic(terms)):
        return True  # The model is then the primal point, which the gap is about.
    try:
        surplus, ease = solution._surplus, tol * solution._size
        if not terms.is_homogeneous:
            ease = min(ease, passing_error(problem, solution._f).item())
    except OutOfReachError:
        return False
    ease -= problem.gram.delta * alpha.max()
    low, high = approximate(surplus.lo), approximate(surplus.hi)
    is_off = np.maximum(misfit(terms, alpha, low), misfit(terms, alpha, high)) > ease
    if not is_off.any():
        return bool(ease > 0)
    try:
        spread = approximate(problem.spread.hi)
    except OutOfReachError:
        return False
    cap = terms.loss.cap(terms.cost(approximate))
    # Such a term belongs at the end of its range: at 0 if it is beyond the margin, else at the cap.
    way = np.where(low > 0, alpha, np.inf if cap is None else cap - alpha)[is_off]
    moved = way @ np.sqrt(spread[terms.point][is_off] + np.median(spread))
    length = np.sqrt(nearest(dual.norm_squared.hi.item()))
    return bool(ease > 0 and moved * np.sqrt(spread.max()) <= ease and moved <= tol * length)
