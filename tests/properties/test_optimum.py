"""What holds at the solution, through real solves in exact arithmetic."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import refsvm
from refsvm import equations as eq
from refsvm._study.exact import exact, is_feasible
from tests.properties.marks import covers
from tests.properties.solved import optimum
from tests.strategies import cases, dot, separated_cases


@covers(11, 12, 18, 19, 20, "kkt-holds-at-the-solution", "zero-gap-exactly-at-kkt")
@given(separated_cases())
def test_kkt_holds_at_the_hard_margin_solution(case):
    best = optimum(case, hard=True)
    w, b, alpha, X, y = best.w, best.b, best.alpha, best.X, best.y
    assert list(eq.weights(alpha, X, y)) == list(w)
    assert eq.imbalance(alpha, y) == 0
    assert min(eq.multiplier_residual(alpha)) >= 0
    assert min(eq.margin_residual(w, b, X, y)) == 0
    assert not eq.complementarity(w, b, alpha, X, y).any()
    assert eq.primal_objective(w) == eq.dual_objective(alpha, y, case.gram)


@covers(
    20,
    21,
    22,
    "support-vectors-lie-on-the-margin",
    "intercept-from-a-support-vector",
    "intercept-as-a-mean",
)
@given(separated_cases())
def test_every_support_vector_is_on_the_margin_and_gives_b(case):
    best = optimum(case, hard=True)
    support = best.alpha > 0
    assert set(best.margins[support]) == {1}
    assert set(eq.intercepts(best.alpha, best.y, best.gram)[support]) == {best.b}
    assert eq.mean_intercept(best.alpha, best.y, best.gram, support * Fraction(1)) == best.b


@covers(24, 27, 28, 29, "soft-zero-gap-exactly-at-kkt", "soft-kkt-holds-at-the-solution")
@given(cases())
def test_kkt_holds_at_the_soft_margin_solution(case):
    best = optimum(case)
    w, b, xi, alpha, X, y, C = best.w, best.b, best.xi, best.alpha, best.X, best.y, best.C
    primal, dual = (
        eq.soft_margin_primal(w, b, xi, X, y, C),
        eq.soft_margin_dual(alpha, y, best.gram, C),
    )
    assert is_feasible(primal)
    assert is_feasible(dual)
    assert list(eq.weights(alpha, X, y)) == list(w)
    assert not np.any(eq.case_residuals(alpha, best.margins, C))
    assert primal.objective == dual.objective


@covers(
    21,
    28,
    "three-cases",
    "three-cases-of-alpha",
    "support-vectors-can-be-misclassified",
    "intercept-from-a-free-support-vector",
)
@given(cases())
def test_each_point_is_in_one_of_the_three_cases(case):
    best = optimum(case)
    each = eq.intercepts(best.alpha, best.y, best.gram)
    for alpha, margin, b in zip(best.alpha, best.margins, each, strict=True):
        if alpha == 0:
            assert margin >= 1
        elif alpha < case.C:
            assert (margin, b) == (1, best.b)
        else:
            assert margin <= 1


@covers(20, "other-points-can-be-removed")
@given(st.tuples(cases(), st.just(False)) | st.tuples(separated_cases(), st.just(True)))
def test_removing_the_points_with_no_alpha_keeps_w(drawn):
    case, hard = drawn
    best = optimum(case, hard)
    kept = best.alpha > 0
    assert list(optimum(replace(case, X=case.X[kept], y=case.y[kept]), hard).w) == list(best.w)


@covers(8, 24, "large-cost-gives-the-hard-margin")
@given(separated_cases())
def test_the_soft_margin_rises_to_the_hard_margin_as_c_grows(case):
    hard = optimum(case, hard=True)
    softs = [
        optimum(replace(case, C=max(hard.alpha) * share)) for share in exact(["1/9", "1/2", 1])
    ]
    values = [eq.soft_objective(soft.w, soft.xi, soft.C) for soft in softs]
    assert values[0] < values[1] <= values[2] == eq.primal_objective(hard.w)
    assert list(softs[-1].w) == list(hard.w)


@covers("general-form", "primal-excess-bounds-the-distance", "dual-shortfall-bounds-the-distance")
@given(cases())
def test_each_half_of_the_gap_bounds_a_distance_to_the_best_w(case):
    best = optimum(case)
    least = eq.soft_objective(best.w, best.xi, case.C)
    excess = eq.soft_objective(case.w, eq.hinge_loss(case.margins), case.C) - least
    shortfall = least - eq.dual_objective(case.alpha, case.y, case.gram)
    for w, bound in ((case.w, excess), (eq.weights(case.alpha, case.X, case.y), shortfall)):
        assert dot(w - best.w, w - best.w) / 2 <= bound


@covers(31, 32, "three-points-separate-under-phi")
@given(cases())
def test_the_three_points_have_the_parabola_for_their_solution(case):
    t, kernel = min(case.C, 2), refsvm.Polynomial(2, coef0=1)
    X, y = exact([[-1], [0], [1]]), exact([1, -1, 1])
    solution = refsvm.solve(refsvm.SoftMargin(X, y, C=case.C, kernel=kernel), method="exact")
    assert list(2 * solution.alpha) == [t, 2 * t, t]
    assert solution.intercept.exact_lower == solution.intercept.exact_upper == 1 - t
    f = eq.dual_discriminant(solution.alpha, 1 - t, y, eq.quadratic_kernel(X[:, 0], case.b))
    assert f == t * case.b**2 + 1 - t


@covers("probabilities", "margins-are-not-probabilities")
@given(cases(), st.integers(2, 6))
def test_the_share_of_wrong_labels_does_not_show_in_f(case, copies):
    X, y = exact([[-1], [1]] * (copies + 1)), exact([-1, 1] * copies + [1, -1])
    best = optimum(replace(case, X=X, y=y, C=1 + case.C))
    assert eq.discriminant(best.w, best.b, case.z[:1]) == case.z[0]


@covers(24, "cross-validation-chooses-the-cost")
@given(cases())
def test_too_small_a_cost_loses_the_rare_class_on_held_out_points(case):
    X, y = exact([[0], [1], [2]]) * case.t + case.b, exact([-1, 1, 1])
    errors = []
    for C in exact(["1/4", 2]) / case.t**2:
        best = optimum(replace(case, X=X, y=y, C=C))
        errors.append(sum(eq.classify(eq.discriminant(best.w, best.b, X + case.t / 4)) != y))
    assert errors == [1, 0]
