"""The walk through a nu form: the margin that it learnt, and the shares that nu bounds."""

from collections.abc import Iterator

import numpy as np

from refsvm._search.solution import Solution
from refsvm._search.trivial import triviality
from refsvm._study.walkthrough.ledger import NEAR, shown
from refsvm._trusted.arithmetic.rationals import approximate, nearest


def sentences_on(solution: Solution) -> Iterator[str]:
    problem, terms = solution.problem, solution.problem._terms
    page = "nu" if problem._has_y else "one-class"
    yield f"This form is beyond the lecture. See: refsvm explain {page}"
    if trivial := triviality(solution._enclosure):
        yield trivial
        return
    f, y = solution.model.decision_function(terms.X[terms.live]), terms.y[: len(terms.live)]
    rho = nearest(np.asarray(solution._margin).item() if problem._has_y else -solution.model.b)
    if terms.two_sided:
        yield f"It learnt ε = {shown(-rho)}, so f is that of regression with this ε."
        where, surplus = "outside the tube", (-rho - abs(approximate(y) - f)) / terms.unit
    elif problem._has_y:
        C = nearest(1 / solution._divisor)
        yield f"It learnt ρ = {shown(rho)}, so f is that of (24) with C = 1 / ρ = {shown(C)}."
        where, surplus = "inside the margin", terms.sign * f - 1
    else:
        yield f"It learnt ρ = {shown(rho)}. A row is an outlier where w · φ(x) is below that."
        where, surplus = "outliers", f / (rho or 1)
    weight = terms.cost(approximate)[: len(f)]
    errors = np.average(surplus < -NEAR, weights=weight)
    support = np.average(solution.alpha[terms.live] != 0, weights=weight)
    nu = nearest(terms.intercept.total_price) / weight.sum()
    yield (
        f"By weight, {errors:.3g} of the rows are {where}, and {support:.3g} are support vectors. "
        f"Unless the margin is 0, nu = {nu:.6g} lies between the two."
    )
