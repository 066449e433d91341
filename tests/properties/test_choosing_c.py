"""What `tune` rests on, against optima that are found exactly, for one feature and no intercept."""

from fractions import Fraction
from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from refsvm import equations as eq
from tests.properties.marks import covers
from tests.strategies import cases, dot

EIGHTHS = [Fraction(k, 8) for k in range(9)]
shares = st.sampled_from(EIGHTHS)


def loss(w, rows, power=1):
    """Each row is given as y x, so its margin is the row times w."""
    return (eq.hinge_loss(rows * w) ** power).sum()


def optimum(rows, C, power=1):
    """The best of the kinks, and of the stationary points for each set of rows with slack."""
    sets = [rows[list(s)] for k in range(len(rows) + 1) for s in combinations(range(len(rows)), k)]
    if power == 1:
        candidates = [1 / row for row in rows if row] + [C * s.sum() for s in sets]
    else:
        candidates = [2 * C * s.sum() / (1 + 2 * C * (s**2).sum()) for s in sets]
    return min(candidates, key=lambda w: eq.objective_at_cost(w**2, C, loss(w, rows, power)))


@covers("every-c", "a-blend-bounds-every-optimum-between", "one-radius-serves-a-whole-stretch")
@given(cases(most_rows=4), shares)
def test_the_optimum_between_two_costs_is_near_the_blend_of_any_two_witnesses(case, t):
    rows, costs = case.y * case.X[:, 0], np.array([case.C, case.C + case.t])
    ws = np.array([optimum(rows, C) for C in costs]) + case.values[:2] / 8
    alphas = [C * (rows * w < 1) for C, w in zip(costs, ws, strict=True)]
    vs, losses = np.array([alpha @ rows for alpha in alphas]), [loss(w, rows) for w in ws]
    gaps = [
        eq.objective_at_cost(w**2, C, total) - eq.general_dual(v**2, alpha, 1)
        for w, C, total, v, alpha in zip(ws, costs, losses, vs, alphas, strict=True)
    ]
    step = ((ws[0] - ws[1]) ** 2 + (vs[0] - vs[1]) ** 2) / 2
    bend = eq.blend_bend(case.t, losses[0] - losses[1], step)
    blend = np.array([1 - t, t])
    missed = blend @ (ws + vs) / 2 - optimum(rows, blend @ costs)
    assert missed**2 <= blend @ gaps + t * (1 - t) * bend
    assert missed**2 <= eq.blend_radius_squared(max(gaps), bend)


@covers("every-c", "one-radius-serves-a-whole-stretch")
@given(cases())
def test_the_bend_and_the_radius_are_exact_where_the_loss_is_straight(case):
    costs, losses = np.array([case.C, case.C + case.t]), case.xi[:2]
    ws, vs = case.X[[0, -1]], np.array([case.w, case.v])

    def gap(t):
        blend = np.array([1 - t, t])
        w, v = blend @ ws, blend @ vs
        primal = eq.objective_at_cost(dot(w, w), blend @ costs, blend @ losses)
        return primal - eq.general_dual(dot(v, v), blend * case.mu[:2], 1)

    step = (((ws[0] - ws[1]) ** 2).sum() + ((vs[0] - vs[1]) ** 2).sum()) / 2
    bend = eq.blend_bend(case.t, losses[0] - losses[1], step)
    bulges = {t: gap(t) - (1 - t) * gap(0) - t * gap(1) for t in EIGHTHS}
    assert bulges == {t: t * (1 - t) * bend for t in EIGHTHS}
    for each in (bend, -bend):
        peak = max(t * (1 - t) * each for t in EIGHTHS)
        assert eq.blend_radius_squared(case.b, each) == case.b + peak


@covers("every-c", "the-squared-hinge-has-more-to-spare")
@given(cases(most_rows=4), shares)
def test_the_squared_hinge_takes_its_curvature_off_the_bend(case, t):
    rows, costs = case.y * case.X[:, 0], np.array([case.C, case.C + case.t])
    ws = np.array([optimum(rows, C, power=2) for C in costs])
    drop = loss(ws[0], rows, 2) - loss(ws[1], rows, 2)
    # At an optimum, each multiplier over C is twice the slack, so S and T are equal but for C.
    curvature = ((eq.hinge_loss(rows * ws[0]) - eq.hinge_loss(rows * ws[1])) ** 2).sum()
    bend = eq.blend_bend(case.t, drop, (ws[0] - ws[1]) ** 2) - 2 * case.C * curvature
    blend = np.array([1 - t, t])
    assert (blend @ ws - optimum(rows, blend @ costs, power=2)) ** 2 <= t * (1 - t) * bend


@covers("leaving-a-row-out-never-lowers-its-loss")
@given(cases(most_rows=4), st.sampled_from([1, 2]))
def test_a_row_loses_at_least_as_much_when_it_is_left_out(case, power):
    rows = case.y * case.X[:, 0]
    with_it, without_it = optimum(rows, case.C, power), optimum(rows[1:], case.C, power)
    assert loss(with_it, rows[:1], power) <= loss(without_it, rows[:1], power)
