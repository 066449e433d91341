"""What a model must meet besides its rule: the problem's constraints, and its coefficients' own."""

from collections.abc import Iterator

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.rules.candidate import Candidate, Condition

STRICTER = 100
"""A constraint is no matter of convergence, so it is held to tol / STRICTER, for rounding only."""


def primal_constraints(candidate: Candidate, tol: float) -> Iterator[Condition]:
    """What the objective cannot see: the hard margin, and a b where there should be none."""
    terms, enclose = candidate.problem.terms, candidate.problem.enclose
    if terms.loss.is_constraint:
        yield Condition("inside_margin", -candidate.surplus, enclose(tol), terms.rows)
    if terms.intercept.is_absent and np.any(candidate.model.b != 0):
        size = abs(candidate.g).max().minimum(candidate.unit)
        yield Condition("intercept", abs(candidate.b).max(), size * tol / STRICTER)


def dual_constraints(candidate: Candidate, tol: float) -> Iterator[Condition]:
    """(18), (28) and (29), for a model that reports a coefficient for each row."""
    problem = candidate.problem
    terms, enclose = problem.terms, problem.enclose
    alpha, share = enclose(candidate.alpha), enclose(tol) / STRICTER
    alpha = alpha * candidate.scale if terms.is_scale_free else alpha
    size = _size(candidate, alpha)
    yield Condition("negative_alpha", -alpha, _leeway(candidate, size, tol), terms.rows)
    cap = terms.loss.cap(problem.cost)
    if cap is not None:
        yield Condition("alpha_above_c", alpha - cap, _leeway(candidate, cap, tol), terms.rows)
    if len(candidate.rows) and (is_stray := ~np.isin(candidate.rows, terms.live)).any():
        stray = abs(candidate.coef[is_stray])
        yield Condition("weightless_row", stray, size * share, candidate.rows[is_stray])
    mass = abs(alpha).sum().maximum(size)
    if terms.intercept.is_balanced:
        yield Condition(
            "imbalance", abs(alpha.signed(terms.sign).sum()), _leeway(candidate, mass, tol)
        )
    if price := terms.intercept.total_price:
        # What a row's two terms have in common does not show in its coefficient.
        excess = alpha.sum() - price
        yield Condition("alpha_sum", excess if terms.two_sided else abs(excess), share * price)
    if terms.intercept.scaling:
        constant = terms.intercept.constant
        error = abs(candidate.b - candidate.coef.sum() * constant)
        reach = (mass * problem.spread.max()).minimum(candidate.unit)
        yield Condition("intercept", error, reach * tol + mass * constant * 2.0**-48)


def _leeway(candidate: Candidate, size: Bounds, tol: float) -> Bounds:
    """tol / STRICTER of a size; up to tol of it where that moves f by less than 10^-8 units.

    A solver's tolerance on its constraints is absolute, and that shows at a tiny C.
    """
    effect = size * tol * candidate.problem.spread.max() / candidate.unit
    return (size * tol / (effect * 1e8).maximum(1).minimum(STRICTER)).maximum(0)


def _size(candidate: Candidate, alpha: Bounds) -> Bounds:
    """What an alpha is large or small against: the largest one.

    In regression the right alphas may all be 0, so one too small to move f or pay a cost is small.
    """
    problem, largest = candidate.problem, abs(alpha).max()
    if not problem.terms.two_sided:
        return largest
    cost, leverage = problem.cost.min(), problem.spread.max() * len(problem.terms.live)
    return largest.maximum(cost / (cost * leverage / candidate.unit + 1))
