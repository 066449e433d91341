"""Each function of steps.py on its own, with numbers from the pages that you can check by hand."""

import numpy as np
from pytest import approx
from steps import dual, intercept, margins, smo_step

# The seven points of the running example, and their optimum for this C.
X = np.array([[0.0, 3], [4, 0], [1, 1], [4, 5], [6, 6], [2, 1], [3, 2]])
y = np.array([-1, -1, -1, 1, 1, 1, -1])
gram, C = X @ X.T, 0.5
best = np.array([0.2, 0.1, 0, 0.3, 0, 0.5, 0.5])


def test_margins():
    found = margins(best, -2.2, y, gram)
    assert found == approx([1, 1, 1.5, 1, 2, -1.2, 0.5]), "y comes in twice: inside f, and outside"


def test_dual():
    assert dual(best, y, gram) == approx(59 / 40), "check the half, the sign and both labels"


def test_smo_step():
    alpha = np.zeros(7)
    for _ in range(1000):
        before = dual(alpha, y, gram)
        alpha = smo_step(alpha.copy(), y, gram, C)
        assert alpha @ y == approx(0, abs=1e-9), "(29): one alpha * y gains what the other loses"
        assert -1e-9 <= alpha.min() <= alpha.max() <= C + 1e-9, "(28): stop at the edge of the box"
        assert dual(alpha, y, gram) >= before - 1e-9, "the step went downhill, or past the top"
    assert alpha == approx(best, abs=1e-3), "stuck: choose only among multipliers that can move"


def test_intercept():
    assert intercept(best, y, gram, C) == approx(-2.2), "only 0 < alpha < C means on the margin"


def test_intercept_with_no_free_support_vector():
    b = intercept(np.array([1.0, 1]), np.array([-1, 1]), np.array([[0.0, 0], [0, 1]]), 1)
    assert -1 <= b <= 0, "see `refsvm explain optimal-intercepts`"
