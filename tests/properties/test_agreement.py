"""Different routes to one optimum agree, and changes that should not matter do not."""

from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import refsvm
from refsvm import equations as eq
from tests.properties.marks import covers
from tests.properties.solved import overlap
from tests.strategies import cases, floats, separated_cases

kernels = st.sampled_from([refsvm.Linear(), refsvm.Polynomial(2, coef0=1), refsvm.RBF(sigma=1)])
fewer = settings(max_examples=max(settings().max_examples // 2, 1))


def assert_agree(first, second, points, other_points=None):
    """The proven intervals meet, and both models are as close as those intervals are narrow."""
    other_points = points if other_points is None else other_points
    assert overlap(first.intercept, second.intercept)
    (low, high), (other_low, other_high) = (
        first.decision_bounds(points),
        second.decision_bounds(other_points),
    )
    assert all((low <= other_high) & (other_low <= high))
    f, other_f = first.model.decision_function(points), second.model.decision_function(other_points)
    assert f == approx(other_f, abs=1e-3, rel=1e-3)


def summary(X, y, C):
    """All that is unique, exactly: the objective, w, and the ends of the optimal b."""
    solution = refsvm.solve(refsvm.SoftMargin(X, y, C=C), method="exact")
    ends = solution.intercept.exact_lower, solution.intercept.exact_upper
    return solution.objective.exact_lower, list(solution.w), ends


@covers(8, 9, 13, 14, 15, 16, 17)
@fewer
@given(separated_cases())
def test_the_hard_primal_and_dual_agree_in_objective_w_and_f(case):
    problem = refsvm.HardMargin(case.X, case.y)
    primal, dual = (refsvm.solve(problem, method=method) for method in ("primal", "dual"))
    assert overlap(primal.objective, dual.objective)
    assert primal.w == approx(eq.weights(dual.alpha, floats(case.X), floats(case.y)), abs=1e-4)
    assert_agree(primal, dual, floats([case.z, case.v]))


@covers(24, 25, 26, 27, 28, 29, 30, 33)
@fewer
@given(cases(), kernels)
def test_the_soft_primal_and_dual_agree_in_objective_w_and_f(case, kernel):
    problem = refsvm.SoftMargin(floats(case.X), case.y, C=case.C, kernel=kernel)
    primal, dual = (refsvm.solve(problem, method=method) for method in ("primal", "dual"))
    assert overlap(primal.objective, dual.objective)
    assert primal.w is None or primal.w == approx(dual.w, abs=1e-4)
    assert_agree(primal, dual, floats([case.z, case.v]))


@covers(24, 34)
@fewer
@given(cases())
def test_the_hinge_form_and_the_constrained_form_agree(case):
    X, y, lam = floats(case.X), floats(case.y), 1 / (2 * case.C)
    hinge = refsvm.solve(refsvm.Hinge(X, y, lam=lam), method="primal")
    soft = refsvm.solve(refsvm.SoftMargin(X, y, C=eq.cost_of_lambda(lam)), method="exact")
    assert (
        hinge.objective.exact_lower
        <= soft.objective.exact_lower / case.C
        <= hinge.objective.exact_upper
    )
    assert hinge.w == approx(floats(soft.w), abs=1e-4)
    assert_agree(hinge, soft, floats([case.z, case.v]))


@covers(27, 30, 31, 32, "only-dot-products-appear")
@fewer
@given(cases())
def test_explicit_features_and_the_kernel_give_the_same_svm(case):
    x, new = floats(case.X[:, :1]), floats(case.values[:, None])
    lifted, new_lifted = (np.hstack(eq.quadratic_features(each)) for each in (x, new))
    kernel = refsvm.Polynomial(2, coef0=1)
    implicit = refsvm.solve(refsvm.SoftMargin(x, case.y, C=case.C, kernel=kernel))
    explicit = refsvm.solve(refsvm.SoftMargin(lifted, case.y, C=case.C))
    # The features hold a rounded root of 2, so the two problems are close and not the same.
    assert explicit.objective.lower == approx(implicit.objective.lower, rel=1e-7)
    f = implicit.model.decision_function(new)
    assert explicit.model.decision_function(new_lifted) == approx(f, abs=1e-3, rel=1e-3)


@covers(24)
@given(cases(), st.randoms(use_true_random=False))
def test_the_order_of_the_rows_does_not_matter(case, random):
    order = random.sample(range(len(case.y)), len(case.y))
    assert summary(case.X[order], case.y[order], case.C) == summary(case.X, case.y, case.C)


@covers(24)
@given(cases())
def test_flipping_the_labels_negates_w_and_b(case):
    objective, w, (low, high) = summary(case.X, case.y, case.C)
    assert summary(case.X, -case.y, case.C) == (objective, [-each for each in w], (-high, -low))


@covers(24)
@given(cases())
def test_rotating_the_points_rotates_w(case):
    X = np.c_[case.X, case.values]
    cos, sin = (1 - case.t**2) / (1 + case.t**2), 2 * case.t / (1 + case.t**2)
    rotation = np.eye(X.shape[1], dtype=int) * Fraction(1)
    rotation[np.ix_([0, -1], [0, -1])] = [[cos, -sin], [sin, cos]]
    objective, w, ends = summary(X, case.y, case.C)
    assert summary(X @ rotation, case.y, case.C) == (objective, list(w @ rotation), ends)


@covers(24)
@given(cases(), st.sampled_from([1, 10**9]))
def test_shifting_the_points_moves_only_b(case, far):
    objective, w, ends = summary(case.X, case.y, case.C)
    moved = tuple(b - w @ case.z * far for b in ends)
    assert summary(case.X + case.z * far, case.y, case.C) == (objective, w, moved)


@covers("one-vs-rest", "general-form", "multiclass-objectives-are-sums")
@fewer
@given(cases(), st.sampled_from([refsvm.OneVsRest, refsvm.OneVsOne]))
def test_a_multiclass_objective_is_the_sum_of_its_binary_ones(case, scheme):
    X, y = np.r_[case.X, [case.z]], np.r_[case.y.astype(int), 2]
    if scheme is refsvm.OneVsRest:
        parts = [(X, y == label) for label in (-1, 1, 2)]
    else:
        parts = [(X[y != left_out], y[y != left_out]) for left_out in (-1, 1, 2)]
    solution = refsvm.solve(scheme(X, y, C=case.C), method="exact")
    assert solution.objective.exact_lower == sum(summary(*part, case.C)[0] for part in parts)
