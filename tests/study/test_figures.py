"""What the pages say about their figures is so."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import ndimage

import refsvm
from tools.book.figures import FIGURES
from tools.book.samples import running_data


def drawn(name):
    figure = Figure(layout="constrained")
    FIGURES[name][0](figure)
    return figure


def curves(name):
    return {line.get_label(): line.get_xydata() for axes in drawn(name).axes for line in axes.lines}


@pytest.fixture(scope="module")
def wave():
    """The labels, and for a sigma, f at the points and the signs of f over the picture."""
    X, y = map(np.array, running_data("wave"))
    grid = np.stack(np.meshgrid(*[np.linspace(-2.4, 2.4, 97)] * 2), axis=-1)

    def solved(sigma, C=10):
        model = refsvm.solve(refsvm.SoftMargin(X, y, C=C, kernel=refsvm.RBF(sigma=sigma))).model
        return model.decision_function(X), model.predict(grid.reshape(-1, 2)).reshape(97, 97) > 0

    return X, y, solved


def test_a_narrow_kernel_makes_an_island_of_each_point_of_the_smaller_class(wave):
    _, y, solved = wave
    assert ndimage.label(solved(0.12)[1])[1] == (y > 0).sum() < (y < 0).sum()


def test_a_middling_kernel_gets_every_point_right(wave):
    _, y, solved = wave
    assert (y * solved(0.8)[0] > 0).all()


def test_a_wide_kernel_has_a_boundary_only_if_c_grows_with_it(wave):
    X, _, solved = wave
    assert not solved(30)[1].any()
    f, positive = solved(30, C=30**2)
    assert 0.2 < positive.mean() < 0.8
    plane = np.c_[X, np.ones(len(X))]
    assert plane @ np.linalg.lstsq(plane, f)[0] == pytest.approx(f, abs=0.02)


def test_hidden_points_choose_a_tenth_and_training_points_the_largest_c():
    found = curves("cross-validation")
    costs, hidden = found["hidden points"].T
    assert costs[hidden.argmin()] == pytest.approx(0.1)
    assert (np.diff(found["training points"][:, 1]) < 0).all()


def test_under_smo_the_dual_only_rises_and_the_primal_does_not_only_fall():
    found = curves("smo")
    primal, dual = found["primal (24)"][:, 1], found["dual (27)"][:, 1]
    assert (np.diff(dual) >= 0).all() and (np.diff(primal) > 0).any()
    assert dual.max() <= 59 / 40 <= primal.min()


def test_no_lagrangian_is_above_the_feasible_primal_and_one_touches_it_at_its_lowest():
    found = curves("duality")
    primal = found["primal P"][:, 1]
    lagrangians = [points[:, 1] for name, points in found.items() if name.startswith("L with")]
    assert all((values[-len(primal) :] <= primal + 1e-6).all() for values in lagrangians)
    assert max(values.min() for values in lagrangians) == pytest.approx(primal.min(), abs=1e-6)


def test_the_readme_shows_a_pass_and_a_fail():
    right, wrong = (axes.get_title() for axes in drawn("verdict").axes)
    assert "PASS" in right and "FAIL" in wrong
