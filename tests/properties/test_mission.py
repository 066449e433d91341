"""The lecture's four promises, tried on generated problems, and refsvm held to the lecture.

`refsvm.lecture` computes its bounds in fractions, so every `<=` between two bounds is exact.
"""

from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx

import refsvm
from refsvm import equations as eq
from refsvm import lecture

SAME_KERNEL = {
    lecture.Linear(): refsvm.Linear(),
    lecture.Polynomial(2): refsvm.Polynomial(2, coef0=1),
    lecture.Polynomial(3): refsvm.Polynomial(3, coef0=1),
    lecture.RBF(sigma=0.5): refsvm.RBF(sigma=0.5),
    lecture.RBF(sigma=2): refsvm.RBF(sigma=2),
}
LINEAR = (lecture.Linear(),)
SOFT, HARD = (1, 1 / 64, 0.25, 20), (None,)
NEARLY = 1 + Fraction(1, 10**6)


@st.composite
def problems(draw, kernels=tuple(SAME_KERNEL), costs=SOFT + HARD):
    """A few points on a coarse grid, so that repeated points, ties and contradictions are usual."""
    rows, columns = draw(st.integers(2, 10)), draw(st.integers(1, 3))
    X = draw(arrays(int, (rows, columns), elements=st.integers(-4, 4), fill=st.nothing())) / 2
    y = np.array([-1, 1, *(draw(st.sampled_from([-1, 1])) for _ in range(rows - 2))])
    C = draw(st.sampled_from(costs))
    if C is None:  # The hard margin needs separable classes, so move them to either side of 0.
        X[:, 0] = y * (abs(X[:, 0]) + 0.5)
    return lecture.Problem(X, y, C, draw(st.sampled_from(kernels)))


@given(problems())
def test_the_optimum_meets_the_kkt_conditions_and_a_worse_model_does_not(problem):
    best = lecture.train_dual(problem)
    assert lecture.kkt_violations(best) == []

    worse = lecture.DualModel(problem, best.alpha, best.b + 3)
    assert lecture.upper_bound(worse) > lecture.upper_bound(best) * NEARLY
    assert lecture.kkt_violations(worse) != []


@given(problems(kernels=LINEAR))
def test_the_primal_and_the_dual_reach_the_same_optimum(problem):
    primal, dual = lecture.train_primal(problem), lecture.train_dual(problem)
    lower, upper = lecture.lower_bound(dual), lecture.upper_bound(primal)
    assert lower <= upper <= lower * NEARLY
    assert primal.w == approx(eq.weights(dual.alpha, problem.X, problem.y), abs=1e-4)


@given(problems())
def test_every_gram_matrix_is_symmetric_and_positive_semi_definite(problem):
    assert not eq.asymmetry(problem.gram).any()

    # If any c makes the double sum negative, the eigenvector of the least eigenvalue does.
    _, eigenvectors = np.linalg.eigh(problem.gram.astype(float))
    for vector in eigenvectors.T:
        c = np.array([Fraction(entry) for entry in vector])
        assert eq.quadratic_form(c, problem.gram) >= -problem.kernel.error * abs(c).sum() ** 2


@given(problems(kernels=LINEAR, costs=SOFT))
def test_the_hinge_form_and_the_constrained_form_have_the_same_optimum(problem):
    hinge, constrained = lecture.train_hinge(problem), lecture.train_primal(problem)
    lower = lecture.lower_bound(lecture.train_dual(problem))
    assert lower <= lecture.upper_bound(hinge) <= lower * NEARLY
    assert lower <= lecture.upper_bound(constrained) <= lower * NEARLY
    assert hinge.w == approx(constrained.w, abs=1e-4)  # Only w is unique; b need not be.


@given(problems())
def test_solve_and_check_agree_with_the_lecture(problem):
    X, y, kernel = problem.X.astype(float), problem.y.astype(int), SAME_KERNEL[problem.kernel]
    if problem.C is None:
        same = refsvm.HardMargin(X, y, kernel=kernel)
    else:
        same = refsvm.SoftMargin(X, y, C=problem.C, kernel=kernel)
    plain, fast = lecture.train_dual(problem), refsvm.solve(same)

    # Both pairs of bounds hold the optimum, and both are narrow.
    lower, upper = lecture.lower_bound(plain), lecture.upper_bound(plain)
    assert lower <= fast.objective.exact_upper <= lower * NEARLY
    assert fast.objective.exact_lower <= upper <= fast.objective.exact_lower * NEARLY

    # Each accepts the other's model, and `check` refuses the one that the first test refutes.
    assert lecture.kkt_violations(lecture.DualModel(problem, fast.alpha, fast.model.b)) == []
    assert refsvm.check(same, refsvm.Model.from_dual(same, plain.alpha * y, plain.b))
    worse = refsvm.Model.from_dual(same, plain.alpha * y, plain.b + 3)
    assert refsvm.check(same, worse).verdict == "fail"
