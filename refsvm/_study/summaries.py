"""`refsvm solve --explain` for the forms beyond the lecture, and how it writes any number."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

import numpy as np

from refsvm._search.nu_solution import NuSolution
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.solution import Solution
from refsvm._study.scene import leads, short
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Number, Numbers
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations import CrammerSinger, NuRegression, OneClass
from refsvm._trusted.formulations.losses import LOGISTIC

LONGEST_FRACTION, MOST_ENTRIES, MOST_LINES = 11, 8, 20
NEAR = 1e-7
"""A rounded value this close to a bound, relative to its scale, is described as being on it."""


def shown(value: Number | np.integer) -> str:
    """An exact number as a fraction where that is short; anything else as a decimal."""
    if isinstance(value, int | np.integer):
        return str(value)
    if isinstance(value, Fraction):
        is_small = max(abs(value.numerator), value.denominator) < 10**LONGEST_FRACTION
        if is_small and len(str(abs(value))) <= LONGEST_FRACTION:
            return str(value)
        text = f"{nearest(value):.6g}"
        return text if "." in text or "e" in text else f"{text}.0"
    return f"{value + 0.0:.6g}"


def shown_vector(entries: Numbers) -> str:
    more = f", and {len(entries) - MOST_ENTRIES:,} more" if len(entries) > MOST_ENTRIES else ""
    listed = ", ".join(map(shown, entries[:MOST_ENTRIES]))
    return listed if len(entries) == 1 else f"({listed}{more})"


def nu_form(solution: NuSolution) -> Iterator[str]:
    """The margin that a nu form learnt, and the two shares that nu lies between."""
    problem, terms = solution.problem, solution.problem._terms
    page = "one-class" if isinstance(problem, OneClass) else "nu"
    yield f"This form is beyond the lecture. See: refsvm explain {page}"
    if solution._triviality:
        yield solution._triviality
        return
    f = solution.model.decision_function(problem.X[terms.live])
    rho = nearest(np.asarray(solution._margin).item())
    if isinstance(problem, NuRegression):
        yield f"It learnt ε = {shown(-rho)}, so f is that of regression with this ε."
        errors = abs(approximate(problem.y[terms.live]) - f)
        where, surplus = "outside the tube", (-rho - errors) / terms.unit
    elif isinstance(problem, OneClass):
        rho = nearest(-solution.model.b)
        yield f"It learnt ρ = {shown(rho)}. A row is an outlier where w · φ(x) is below that."
        where, surplus = "outliers", f / (rho or 1)
    else:
        C = nearest(1 / solution._divisor)
        yield f"It learnt ρ = {shown(rho)}, so f is that of (24) with C = 1 / ρ = {shown(C)}."
        where, surplus = "inside the margin", terms.sign * f - 1
    weight = terms.cost(approximate)[: len(f)]
    errors = np.average(surplus < -NEAR, weights=weight)
    support = np.average(solution.alpha[terms.live] != 0, weights=weight)
    nu = nearest(terms.intercept.total_price) / weight.sum()
    yield (
        f"By weight, {errors:.3g} of the rows are {where}, and {support:.3g} are support vectors. "
        f"Unless the margin is 0, nu = {nu:.6g} lies between the two."
    )


def slopes(solution: Solution) -> Iterator[str]:
    """The logistic loss or an L1 penalty, where each alpha and each sum is a slope."""
    terms = solution.problem._terms
    coef = approximate(solution._coef[terms.live])
    if terms.loss is LOGISTIC:
        chances = abs(coef) / terms.cost(approximate)
        yield "The logistic loss is beyond the lecture. See: refsvm explain logistic"
        yield (
            "Each α is C times the chance that f gives to the other label. Those chances run from "
            f"{chances.min():.3g}, in row {terms.live[chances.argmin()]}, to {chances.max():.3g}, "
            f"in row {terms.live[chances.argmax()]}."
        )
    if terms.penalty.is_sparse and solution.w is not None:
        w, sums = solution.w, coef @ approximate(terms.points)
        yield "This penalty is beyond the lecture. See: refsvm explain sparse-penalties"
        yield (
            f"A weight is 0 unless its sum of α y x reaches {nearest(terms.penalty.l1_ratio):g} in "
            f"size. That leaves {np.count_nonzero(w):,} of {len(w):,}. The largest sums:"
        )
        for column in np.argsort(-abs(sums).round(9), kind="stable")[:MOST_ENTRIES]:
            yield f"w[{column}] = {shown(w[column])}, with a sum of {shown(sums[column])}"
    yield f"b = {shown(nearest(solution.model.b))}"


def scores(solution: ScoredSolution) -> Iterator[str]:
    """Each class's weights, and the rivals on which each row spends its cost."""
    problem, names = solution.problem, list(map(short, solution.problem.parts))
    yield f"This form is beyond the lecture. See: refsvm explain {problem._name.lower()}"
    yield "A point goes to the class with the largest score w · x + b."
    for name, part in islice(zip(names, solution.model.parts.values(), strict=True), MOST_LINES):
        w, b = shown_vector(approximate(part.coef)), shown(nearest(part.b))
        yield f"class {name}: w = {w}, b = {b}"
    yield "A row's lead is its own score less the best other."
    if isinstance(problem, CrammerSinger):
        yield "Below 1 it pays the difference. The support vectors, from the least lead up:"
    else:
        yield "Each α is the row's C times the rival's chance. The rows, from the least lead up:"
    rows, alpha = solution._support, approximate(solution.alpha)
    lead = leads(problem, solution.model, rows)
    for place in np.argsort(lead.round(6), kind="stable")[:MOST_LINES]:
        row = rows[place]
        spent = alpha[row] * (problem.classes != problem.y[row])
        rivals = np.flatnonzero(spent > NEAR * spent.max())[:MOST_ENTRIES]
        against = ", ".join(f"{shown(spent[k])} against {names[k]}" for k in rivals)
        label = short(problem.y[row])
        yield f"row {row}, of class {label}: lead {shown(lead[place])}, α = {against}"
    if len(rows) > MOST_LINES:
        yield f"Not shown: {counted(len(rows) - MOST_LINES, 'more row')}."
