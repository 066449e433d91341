"""Trainers as a student first writes them, faithful or with one of the usual mistakes."""

from functools import partial

import numpy as np

from tests.conformance.right import gram

KERNELS = {"kernels": ["linear", "poly", "rbf"]}


def simplified_smo(request, *, seed=0, passes=5, tol=1e-3):
    """Each row that breaks the conditions is paired with a random other, until passes are idle."""
    y, C, n = request["y"], request["C"], len(request["y"])
    K, random = gram(request["kernel"], request["X"], request["X"]), np.random.default_rng(seed)
    alpha, b, idle = np.zeros(n), 0.0, 0
    while idle < passes:
        idle += 1
        for i in range(n):
            error = K @ (alpha * y) + b - y
            margin = y[i] * error[i]
            if not ((margin < -tol and alpha[i] < C) or (margin > tol and alpha[i] > 0)):
                continue
            j = (i + random.integers(1, n)) % n
            low = alpha[j] + alpha[i] - C if y[i] == y[j] else alpha[j] - alpha[i]
            low, high, curvature = max(low, 0), min(low + C, C), K[i, i] + K[j, j] - 2 * K[i, j]
            if low == high or curvature <= 0:
                continue
            new = min(max(alpha[j] + y[j] * (error[i] - error[j]) / curvature, low), high)
            if abs(new - alpha[j]) < 1e-5:
                continue
            alpha[i], alpha[j] = alpha[i] + y[i] * y[j] * (alpha[j] - new), new
            wanted = (y - K @ (alpha * y))[[i, j]]
            is_free = (alpha[[i, j]] > 0) & (alpha[[i, j]] < C)
            b, idle = wanted[is_free][0] if is_free.any() else wanted.mean(), 0
    return {"coef": alpha * y, "b": b}


def subgradient_descent(request, *, steps=2000, rate=lambda t: 0.01, total=np.sum, signed=True):
    X, y, C = request["X"], request["y"], request["C"]
    w, b = np.zeros(X.shape[1]), 0.0
    for t in range(1, steps + 1):
        pull = C * y * (y * (X @ w + b) < 1)
        w = w - rate(t) * (w - total((pull if signed else abs(pull))[:, None] * X, axis=0))
        b = b + rate(t) * total(pull)
    return {"w": w, "b": b}


def b_over_all_support_vectors(request, **settings):
    coef = simplified_smo(request, **settings)["coef"]
    wanted = request["y"] - gram(request["kernel"], request["X"], request["X"]) @ coef
    return {"coef": coef, "b": wanted[abs(coef) > 1e-8].mean()}


def y_lost_in_coef(request, **settings):
    answer = simplified_smo(request, **settings)
    return answer | {"coef": abs(answer["coef"])}


def y_lost_in_w(request, **settings):
    answer = simplified_smo(request, **settings)
    return {"w": abs(answer["coef"]) @ request["X"], "b": answer["b"]}


FAITHFUL = {
    "simplified_smo": (simplified_smo, KERNELS),
    "constant_step": (subgradient_descent, {}),
    "shrinking_step": (partial(subgradient_descent, rate=lambda t: 1 / t), {}),
}
USUAL_MISTAKES = {
    "b_over_all": (b_over_all_support_vectors, KERNELS, "b_over_all_support_vectors"),
    "mean_for_sum": (partial(subgradient_descent, total=np.mean), {}, "c_scaled"),
    "y_lost_in_coef": (y_lost_in_coef, KERNELS, "unsigned_alpha"),
    "y_lost_in_w": (y_lost_in_w, {}, "unsigned_alpha"),
    "y_lost_in_the_gradient": (partial(subgradient_descent, signed=False), {}, "unsigned_alpha"),
}
"""Each with the keys of its greeting, and its cause."""
