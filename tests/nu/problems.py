"""Problems of the three nu forms, and each one as cvxpy states it, with none of refsvm's code."""

from typing import NamedTuple

import cvxpy as cp
import numpy as np

import refsvm

KINDS = (refsvm.NuSoftMargin, refsvm.NuRegression, refsvm.OneClass)


def problem_of(kind, X, y, **options):
    return kind(X, **options) if kind is refsvm.OneClass else kind(X, y, **options)


def ordinary(kind, seed=0, rows=40):
    """Rows away from the origin, and their labels or targets."""
    random = np.random.default_rng(seed)
    y = np.resize([-1, 1], rows)
    X = random.normal(size=(rows, 3)) + 0.9 * y[:, None] + 2
    targets = np.sin(X[:, 0]) + X[:, 1] / 2 + random.normal(size=rows) / 5
    return X, targets if kind is refsvm.NuRegression else y


def awkward(seed, *, mild=False):
    """Small grids give ties in the quantiles, trivial optima, and a nu at its limit."""
    random = np.random.default_rng(seed)
    pick = lambda *options: options[random.integers(len(options))]  # noqa: E731
    shape = (random.integers(2, 12), random.integers(1, 4))
    y = np.r_[-1, 1, random.choice([-1, 1], shape[0] - 2)]
    X = pick(random.integers(-2, 3, shape), random.normal(size=shape)) + 1.0 * y[:, None] + 1
    kernel = pick(None, None, refsvm.Polynomial(2, coef0=1), refsvm.RBF(gamma=0.5), "table")
    if kernel == "table":
        X, kernel = X.round() @ X.round().T, refsvm.Precomputed()
    elif not mild:
        X = X * pick(1, 1, 1e-6, 1e3) + pick(0, 0, 0, 1e6)
    weights = pick(np.ones(len(y)), np.r_[1, 0.1, random.choice([0, 0.5, 3.3], len(y) - 2)])
    options = {"kernel": kernel, "sample_weight": None if weights.min() == 1 else weights}
    kind, nu = KINDS[seed % 3], pick(0.01, 0.3, 0.5, 0.5, 0.8, 1)
    if kind is refsvm.NuSoftMargin:
        nu *= 2 * min(weights[y > 0].sum(), weights[y < 0].sum()) / weights.sum()
    if kind is refsvm.NuRegression:
        y, options["C"] = pick(random.normal(size=len(y)), 1.0 * y), pick(0.1, 1, 100)
    return problem_of(kind, X, y, nu=nu, **options)


class Stated(NamedTuple):
    objective: float
    f: np.ndarray
    margin: float
    coef: np.ndarray
    b: float


def by_cvxpy(problem, gram):
    """The primal of the textbooks, on features whose dot products are `gram`."""
    values, vectors = np.linalg.eigh(gram)
    features, n, nu = vectors * np.sqrt(values.clip(0)), len(gram), float(problem.nu)
    weight = np.ones(n) if problem.sample_weight is None else problem.sample_weight
    w, b, margin, slack = cp.Variable(n), cp.Variable(), cp.Variable(), cp.Variable(n, nonneg=True)
    f, y = features @ w + b, problem.y
    if isinstance(problem, refsvm.NuRegression):
        paid = problem.C * (nu * weight.sum() * margin + weight @ slack)
        limits = [y - f <= margin + slack, f - y <= margin + slack, margin >= 0]
    elif isinstance(problem, refsvm.NuSoftMargin):
        paid = weight @ slack - nu * weight.sum() * margin
        limits = [cp.multiply(y, f) >= margin - slack, margin >= 0]
    else:
        paid = weight @ slack - nu * weight.sum() * margin
        limits = [features @ w >= margin - slack, b == -margin]
    stated = cp.Problem(cp.Minimize(cp.sum_squares(w) / 2 + paid), limits)
    stated.solve(cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
    first = limits[0].dual_value
    coef = first - limits[1].dual_value if isinstance(problem, refsvm.NuRegression) else first * y
    return Stated(stated.value, f.value, float(margin.value), coef, float(b.value))
