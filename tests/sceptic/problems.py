"""Small, awkward problems in every formulation, from a seed."""

import numpy as np
from scipy.sparse import csr_array

import refsvm


def pick(rng, *options):
    return options[rng.integers(len(options))]


def points(rng, extreme):
    n, d = rng.integers(3, 9), rng.integers(1, 4)
    X = pick(rng, rng.normal(size=(n + 3, d)), rng.integers(-2, 3, (n + 3, d)) * 1.0)
    if rng.random() < 0.3:
        X[1] = X[0]
    scale = 10.0 ** (rng.integers(-320, 300) if extreme else pick(rng, 0, 0, -6, -2, 2, 6))
    X = (X * 10.0 ** pick(rng, 0, 0, rng.integers(-4, 4, d)) + pick(rng, 0, 0, 0, 1e3, 1e9)) * scale
    return X[:n], X[n:], scale


def awkward(seed, extreme=False):
    """A problem, and points at which to bound its f. `extreme` nears overflow and underflow."""
    rng = np.random.default_rng(seed)
    X, Z, scale = points(rng, extreme)
    n, gamma = len(X), np.clip(scale, 1e-150, 1e150) ** -2 * pick(rng, 1, 0.3, 1e-4, 50)
    polynomial = refsvm.Polynomial(rng.integers(0, 5), coef0=pick(rng, 0, 1, 0.1), gamma=gamma)
    table = refsvm.Linear() if extreme else refsvm.Precomputed()
    kernel = pick(rng, refsvm.Linear(), refsvm.Linear(), polynomial, refsvm.RBF(gamma=gamma), table)
    Z = np.vstack([X[:2], Z])
    if isinstance(kernel, refsvm.Precomputed):
        X, Z = np.tril(X @ X.T) + np.tril(X @ X.T, -1).T, Z @ X.T
    elif rng.random() < 0.2:
        X, Z = csr_array(X), pick(rng, Z, csr_array(Z))
    y = np.r_[0, 1, rng.integers(0, 2, n - 2)]
    C = 10.0 ** (rng.integers(-300, 300) if extreme and rng.random() < 0.5 else rng.integers(-6, 9))
    kind = pick(rng, "soft", "soft", "soft", "regression", "regression", "hard", "hinge")
    if kind == "hard":
        return refsvm.HardMargin(X, y, kernel=kernel), Z
    if kind == "hinge":
        return refsvm.Hinge(X, y, lam=C, kernel=kernel), Z
    weights = np.r_[1, 0.3, rng.choice([0, 1, 2, 0.1, 1e-6, 1e6], n - 2)]
    shared = {
        "C": C,
        "kernel": kernel,
        "sample_weight": pick(rng, None, weights),
        "intercept": pick(rng, "free", "free", "none", "penalized"),
        "intercept_scaling": pick(rng, 1, 0.1, 100),
    }
    if kind == "soft":
        loss, balance = pick(rng, "hinge", "squared_hinge"), pick(rng, None, None, "balanced")
        return refsvm.SoftMargin(X, y, loss=loss, class_weight=balance, **shared), Z
    size = 10.0 ** (rng.integers(-300, 290) if extreme else pick(rng, 0, 0, -6, 6))
    y = (pick(rng, y, rng.normal(size=n)) + pick(rng, 0, 0, 1e6)) * size
    loss = pick(rng, "epsilon_insensitive", "squared_epsilon_insensitive")
    return refsvm.Regression(X, y, epsilon=size * pick(rng, 0, 0.1, 0.5, 5), loss=loss, **shared), Z
