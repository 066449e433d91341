"""Problems for tests of the checker: the stored cases, and awkward generated ones."""

import json
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import refsvm

CASES = Path(__file__).parent / "cases"


def stored(folder):
    return {path.stem: json.loads(path.read_text()) for path in sorted((CASES / folder).iterdir())}


def kernel_of(case):
    settings = dict(case["kernel"])
    kinds = {"linear": refsvm.Linear, "poly": refsvm.Polynomial, "rbf": refsvm.RBF}
    return kinds[settings.pop("type")](**settings)


def overlapping(seed=0, rows=40, features=2):
    """Two well-scaled classes that no line separates."""
    random = np.random.default_rng(seed)
    y = np.resize([-1, 1], rows)
    return random.normal(size=(rows, features)) + 0.6 * y[:, None], y


def awkward_problem(seed, *, mild=False):
    """Small grids give duplicates, twins with both labels, and singular Gram matrices."""
    random = np.random.default_rng(seed)
    pick = lambda *options: options[random.integers(len(options))]  # noqa: E731
    shape = (random.integers(2, 14), random.integers(1, 4))
    X = pick(random.integers(-2, 3, shape).astype(float), random.normal(size=shape))
    if not mild:
        X = X * pick(1, 1, 1e-6, 1e3, 1e6) + pick(0, 0, 0, 1e4, 1e9)
    y = np.r_[-1, 1, random.choice([-1, 1], len(X) - 2)]
    polynomial = refsvm.Polynomial(pick(1, 2, 3), coef0=pick(0, 1), gamma=pick(1, 0.3))
    rbf = pick(refsvm.RBF(sigma=1.5), refsvm.RBF(gamma=1 if mild else pick(1e-6, 1e3)))
    kernel = pick(refsvm.Linear(), refsvm.Linear(), polynomial, rbf, refsvm.Precomputed())
    if kernel == refsvm.Precomputed():
        grid = random.integers(-2, 3, shape).astype(float)
        X = grid @ grid.T
    kind = pick("hard", "hinge", "regression", "soft", "soft", "soft")
    C = pick(0.1, 1, 10) if mild else pick(1e-6, 0.01, 1, 1, 100, 1e8)
    if kind == "hard":
        return refsvm.HardMargin(X, y, kernel=kernel)
    if kind == "hinge":
        return refsvm.Hinge(X, y, lam=1 / C, kernel=kernel)
    weights = np.r_[1, 0.1, random.choice([0, 0.5, 3.3], len(X) - 2)]
    shared = {
        "C": C,
        "kernel": kernel,
        "sample_weight": pick(None, weights),
        "intercept": pick("free", "free", "none", "penalized"),
        "intercept_scaling": pick(1, 0.3),
    }
    squared = pick("", "", "squared_")
    if kind == "soft":
        return refsvm.SoftMargin(X, y, loss=f"{squared}hinge", **shared)
    targets = random.normal(size=len(X)) * pick(1, 0.01, 1e3)
    loss = f"{squared}epsilon_insensitive"
    return refsvm.Regression(X, targets, epsilon=pick(0, 0.1), loss=loss, **shared)


def awkward_problems(**options):
    return st.integers(0, 2**32).map(lambda seed: awkward_problem(seed, **options))


def solved(problem, **options):
    """The solution, or None where the hard margin is proven to have none."""
    try:
        return refsvm.solve(problem, **options)
    except refsvm.NotSeparableError as error:
        assert refsvm.verify(error.certificate)
        return None
