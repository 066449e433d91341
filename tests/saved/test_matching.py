"""Support vectors find their rows, however many rows look alike."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import refsvm
from refsvm._importers.matching import match
from refsvm._importers.rounding import RowIndex, rounded

NEAR_TIES = st.builds(
    lambda digits, power: float(f"{digits}5e{power}"),
    st.integers(10**7, 10**8 - 1),
    st.integers(-40, 30),
)


@given(st.lists(st.floats(-1e300, 1e300) | NEAR_TIES, min_size=1), st.sampled_from([6, 8, 16, 17]))
def test_rounding_is_that_of_printing(values, digits):
    expected = [float(f"{value:.{digits}g}") for value in values]
    assert rounded(np.array(values), digits).tolist() == expected


@pytest.mark.parametrize("seed", range(40))
def test_an_optimum_passes_whatever_order_its_support_vectors_are_in(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, size=(40, 2)) / 3
    kind = refsvm.Regression if seed % 2 else refsvm.SoftMargin
    y = rng.integers(0, 5 if seed % 2 else 2, size=40) + (X[:, 0] > 0) * (seed % 2)
    squared = "squared_epsilon_insensitive" if seed % 2 else "squared_hinge"
    problem = kind(
        csr_array(X) if seed % 5 == 0 else X,
        y,
        C=3,
        sample_weight=rng.choice([0, 0.3, 1, 7], size=40) if seed % 4 < 3 else None,
        **({"loss": squared} if seed % 7 == 0 else {}),
    )
    model = refsvm.solve(problem).model
    order = rng.permutation(len(model.coef))
    centres = rounded(X[model.rows[order]], 8)
    saved = replace(model, coef=model.coef[order], centres=centres, rows=None, _digits=8)
    rows = match(problem, saved, RowIndex(problem.X, 8), 2e-3)
    assert refsvm.check(problem, replace(saved, rows=rows), rule="kkt")


def test_a_row_is_used_once():
    problem = refsvm.SoftMargin([[0.0], [1.0]], [-1, 1])
    model = replace(
        refsvm.Model.from_dual(problem, [-1, 1], 0),
        coef=np.ones(3),
        centres=np.array([[1.0], [1.0], [2.0]]),
    )
    assert match(problem, model, RowIndex(problem.X, 8), 2e-3).tolist() == [1, -1, -1]
