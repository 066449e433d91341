"""The L1 and elastic-net penalties, and the logistic loss."""

from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import refsvm
from refsvm import equations as eq
from tests.properties.marks import covers
from tests.strategies import cases, floats

RATIOS = st.sampled_from([Fraction(0), Fraction(1, 3), Fraction(9, 10)])


@covers("sparse-penalties", "elastic-net-weak-duality", "slopes-of-the-penalty-make-an-optimum")
@given(cases(), RATIOS)
def test_the_elastic_net_meets_its_conjugate_exactly_at_its_slopes(case, ratio):
    assert (
        eq.elastic_net(case.w, ratio) + eq.elastic_net_conjugate(case.v, ratio) >= case.w @ case.v
    )
    assert eq.elastic_net_conjugate(ratio * np.sign(case.v) / 2, ratio) == 0
    signs = np.where(case.w == 0, case.v / 3, np.sign(case.w))
    slopes = ratio * signs + (1 - ratio) * case.w
    assert (
        eq.elastic_net(case.w, ratio) + eq.elastic_net_conjugate(slopes, ratio) == case.w @ slopes
    )


@covers("sparse-penalties", "l1-weak-duality")
@settings(max_examples=12)
@given(cases())
def test_under_l1_a_weight_is_zero_unless_its_sum_is_one(case):
    problem = refsvm.SoftMargin(case.X, case.y.astype(int), C=case.C, penalty="l1")
    solution = refsvm.solve(problem, method="exact")
    sums, w = eq.weights(solution.alpha, case.X, case.y), solution.w
    assert max(abs(sums)) <= 1 and w @ sums == eq.elastic_net(w, 1) == sum(abs(w))
    anywhere = eq.elastic_net(case.w, 1) + case.C * eq.hinge_loss(case.margins).sum()
    assert sum(solution.alpha) == solution.objective.exact_upper <= anywhere


@covers("logistic", "entropy-bounds-the-logistic-loss", "logistic-weak-duality")
@given(cases())
def test_the_logistic_gap_is_never_negative_and_is_the_square_at_the_chances(case):
    f, target, cost = floats(case.margins), floats(case.values), np.full(len(case.y), float(case.C))
    w, alpha, sums = floats(case.w), floats(case.alpha), eq.weights(case.alpha, case.X, case.y)
    primal = eq.logistic_primal(w @ w, f - target, cost)
    assert eq.logistic_dual(float(sums @ sums), alpha, target, cost) <= primal * (1 + 1e-12)
    chances = cost / (1 + np.exp(f - target))
    assert primal - eq.logistic_dual(3.0, chances, target, cost) == approx(
        w @ w / 2 + 1.5 - chances @ f, rel=1e-9, abs=1e-9 * float(case.C)
    )
