"""`check_mercer` refutes what is not a kernel, and does not accuse one that is."""

import math

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from refsvm import InputError
from refsvm import equations as eq
from refsvm._study.exact import exact
from refsvm._study.mercer import check_mercer


def expanded_rbf(X, Z):
    return np.exp(2 * X @ Z.T - (X * X).sum(axis=1)[:, None] - (Z * Z).sum(axis=1))


NOT_KERNELS = {
    "tanh": lambda x, z: np.tanh(x @ z),
    "flat tanh": lambda x, z: math.tanh(x @ z / 1000 + 1),
    "negative coef0": lambda x, z: (x @ z - 1) ** 2,
    "degree -1": lambda x, z: 1 / (1 + x @ z),
    "distance": lambda x, z: np.linalg.norm(x - z),
    "quartic bell": lambda x, z: math.exp(-(np.sum((x - z) ** 2) ** 2)),
    "valid on a line only": lambda x, z: math.cos(np.linalg.norm(x - z)),
    "neighbours": lambda x, z: np.linalg.norm(x - z) <= 1,
    "tiny": lambda x, z: 1e-200 * np.tanh(x @ z),
    "huge": lambda x, z: 1e300 * np.tanh(x @ z),
}
KERNELS = {
    **{f"rbf {s}": lambda X, Z, s=s: eq.rbf_kernel(X, Z, s) for s in (1e-3, 1, 1e3, 1e8)},
    "rbf in float32": lambda X, Z: eq.rbf_kernel(np.float32(X), np.float32(Z), np.float32(3)),
    "rbf, expanded": lambda X, Z: expanded_rbf(X / 3, Z / 3),
    "linear": eq.linear_kernel,
    "degree 9": lambda X, Z: eq.polynomial_kernel(X, Z, 9),
    "overflowing": lambda X, Z: np.exp(X @ Z.T),
    "laplacian": lambda X, Z: np.exp(-cdist(X, Z, "cityblock")),
    "discontinuous": lambda X, Z: cdist(X, Z) == 0,
    "zero": lambda X, Z: 0 * X @ Z.T,
}


@pytest.mark.parametrize("kernel", NOT_KERNELS.values(), ids=NOT_KERNELS)
def test_a_small_witness_refutes_it(kernel):
    result = check_mercer(kernel)
    assert not result
    assert result.flaw == "indefinite"
    assert len(result.points) <= 4
    gram = exact([[float(kernel(x, z)) for z in result.points] for x in result.points])
    assert eq.quadratic_form(exact(result.c), gram) < 0
    assert str(result.points.tolist()) in repr(result)


def test_two_points_show_asymmetry():
    result = check_mercer(lambda x, z: x @ z + x[0])
    x, z = result.points
    assert result.flaw == "asymmetric"
    assert x[0] != z[0]
    assert "k(z, x)" in repr(result)


@pytest.mark.parametrize("kernel", KERNELS.values(), ids=KERNELS)
def test_rounding_is_no_flaw(kernel):
    result = check_mercer(kernel, vectorized=True)
    assert result
    assert "not a proof" in repr(result)


@pytest.mark.parametrize(("kind", "offset"), [(np.float64, 1e6), (np.float32, 30)])
def test_cancellation_in_rbf_is_no_flaw(kind, offset):
    def kernel(X, Z):
        return expanded_rbf(kind(X), kind(Z))

    X = np.random.default_rng(0).normal(offset, 0.3, (30, 2))
    assert np.linalg.eigvalsh(np.float64(kernel(X, X)))[0] < -30 * 1e-6
    assert check_mercer(kernel, X, vectorized=True)


def test_a_table_of_values_is_searched_through_its_row_numbers():
    table = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]])
    result = check_mercer(lambda i, j: table[int(i[0]), int(j[0])], [[0], [1], [2]])
    assert result.flaw == "indefinite"


@pytest.mark.parametrize("rows", [5, 200])
def test_the_search_keeps_to_the_given_points(rows):
    def intersection(X, Z):
        return np.minimum(X[:, None], Z[None, :]).sum(axis=2)

    X = np.random.default_rng(0).random((rows, 3))
    assert check_mercer(intersection, X, vectorized=True)
    witness = check_mercer(intersection, X - 1, vectorized=True).points
    assert all(point in (X - 1).tolist() for point in witness.tolist())


@pytest.mark.parametrize(
    ("kernel", "options", "message"),
    [
        ("rbf", {}, "must be a function"),
        (np.dot, {"rtol": -1}, "rtol"),
        (np.dot, {"rtol": math.nan}, "rtol"),
        (np.dot, {"n_features": 0}, "n_features"),
        (np.dot, {"X": [1, 2]}, "one point in each row"),
        (np.dot, {"X": [[math.inf]]}, "finite"),
        (np.dot, {"X": [["a"]]}, "numbers"),
        (np.dot, {"X": [[1, 2]], "n_features": 3}, "2 columns"),
        (lambda x, z: x[1] * z[1], {}, "IndexError.*n_features"),
        (lambda x, z: x * z, {}, "one real number"),
        (lambda x, z: None, {}, "one real number"),
        (lambda x, z: 1j, {}, "one real number"),
        (lambda x, z: 1.0, {"vectorized": True}, "matrix"),
        (lambda x, z: math.nan, {"X": [[1]]}, "no finite value"),
    ],
)
def test_bad_input_is_named(kernel, options, message):
    with pytest.raises(InputError, match=message):
        check_mercer(kernel, **options)
