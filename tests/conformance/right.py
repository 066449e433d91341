"""Correct trainers that share no code with refsvm. Each maps a request to a reply."""

from functools import partial

import numpy as np

EVERYTHING = {
    "tasks": ["classification", "regression"],
    "sample_weight": True,
    "hard_margin": True,
}
LINEAR = EVERYTHING | {"kernels": ["linear"]}


def gram(kernel, A, B):
    if kernel["type"] == "rbf":
        return np.exp(-kernel["gamma"] * ((A[:, None] - B[None]) ** 2).sum(axis=2))
    if kernel["type"] == "poly":
        return (kernel["gamma"] * A @ B.T + kernel["coef0"]) ** kernel["degree"]
    return A @ B.T


def costs(request):
    C = np.inf if request["C"] is None else request["C"]
    return C * request.get("sample_weight", np.ones(len(request["y"])))


def terms(request):
    """For each multiplier: its row, its sign, the least value of sign * f, and its cost."""
    y, rows = request["y"].astype(float), np.arange(len(request["y"]))
    if request["task"] == "classification":
        return rows, y, np.ones(len(y)), costs(request)
    rows, sign = np.tile(rows, 2), np.repeat([1.0, -1.0], len(y))
    return rows, sign, sign * y[rows] - request["epsilon"], costs(request)[rows]


def reply(request, coef, b):
    decision = gram(request["kernel"], request["probe"], request["X"]) @ coef + b
    return {"coef": coef, "b": b, "decision": decision}


def smo(request, *, tol=1e-3, steps=200_000, K=None):
    """The maximal violating pair, with b from the free multipliers or else the midpoint."""
    rows, sign, target, cost = terms(request)
    K = gram(request["kernel"], request["X"], request["X"]) if K is None else K
    K = K[np.ix_(rows, rows)]
    low, high = np.minimum(0, sign * cost), np.maximum(0, sign * cost)
    signed, wanted = np.zeros(len(rows)), sign * target
    for _ in range(steps):
        i = np.where(signed < high, wanted, -np.inf).argmax()
        j = np.where(signed > low, wanted, np.inf).argmin()
        if wanted[i] - wanted[j] < tol:
            break
        curvature = max(K[i, i] + K[j, j] - 2 * K[i, j], 1e-12)
        step = min((wanted[i] - wanted[j]) / curvature, high[i] - signed[i], signed[j] - low[j])
        signed[i], signed[j] = min(signed[i] + step, high[i]), max(signed[j] - step, low[j])
        wanted -= step * (K[i] - K[j])
    free = (low < signed) & (signed < high)
    b = wanted[free].mean() if free.any() else (wanted[i] + wanted[j]) / 2
    return reply(request, np.bincount(rows, signed), b)


def only_w(train):
    def trained(request):
        answer = train(request)
        return {"w": answer["coef"] @ request["X"], "b": answer["b"]}

    return trained


def clarabel_dual(request, *, squared=False, intercept="free", scaling=1.0):
    import cvxpy as cp

    rows, sign, target, cost = terms(request)
    rows, sign, target, cost = (each[cost > 0] for each in (rows, sign, target, cost))
    constant = scaling**2 * (intercept == "penalized")
    K = gram(request["kernel"], request["X"], request["X"])[np.ix_(rows, rows)] + constant
    Q = K * np.outer(sign, sign) + np.diag(squared / (2 * cost))
    alpha = cp.Variable(len(rows))
    constraints = [sign @ alpha == 0] * (intercept == "free") + [alpha >= 0]
    if request["C"] is not None and not squared:
        constraints.append(alpha <= cost)
    objective = cp.quad_form(alpha, cp.psd_wrap(Q)) / 2 - target @ alpha
    program = cp.Problem(cp.Minimize(objective), constraints)
    program.solve(solver="CLARABEL")
    if alpha.value is None:
        return {"status": "infeasible"}
    coef = np.bincount(rows, sign * alpha.value, len(request["y"]))
    b = constraints[0].dual_value if intercept == "free" else constant * coef.sum()
    return reply(request, coef, float(b))


def clarabel_primal(request, *, squared=False, intercept="free", scaling=1.0):
    """w for the linear kernel. Otherwise features from the Gram matrix, and the multipliers."""
    import cvxpy as cp

    rows, sign, target, cost = terms(request)
    features, is_linear = request["X"], request["kernel"]["type"] == "linear"
    if not is_linear:
        values, vectors = np.linalg.eigh(gram(request["kernel"], features, features))
        features = (vectors * np.sqrt(values.clip(0)))[:, values > 1e-13]
    w, b = cp.Variable(features.shape[1]), cp.Variable()
    objective, slack = cp.sum_squares(w) / 2, 0
    if request["C"] is not None:
        slack = cp.Variable(len(rows), nonneg=True)
        objective += cost @ (cp.square(slack) if squared else slack)
    if intercept == "penalized":
        objective += cp.square(b / scaling) / 2
    margins = cp.multiply(sign, features[rows] @ w + b) >= target - slack
    cp.Problem(cp.Minimize(objective), [margins] + [b == 0] * (intercept == "none")).solve(
        solver="CLARABEL"
    )
    if w.value is None:
        return {"status": "infeasible"}
    offset = 0.0 if intercept == "none" else float(b.value)
    if is_linear:
        return {"w": w.value, "b": offset}
    return reply(request, np.bincount(rows, sign * margins.dual_value), offset)


def formulated(train, loss, intercept):
    """A Clarabel trainer for another loss or intercept, and what it declares."""
    scaling = 2.0 if intercept == "penalized" else 1.0
    train = partial(train, squared=loss == "squared_hinge", intercept=intercept, scaling=scaling)
    return train, LINEAR | {"loss": loss, "intercept": intercept, "intercept_scaling": scaling}


RIGHT = {
    "smo": (smo, EVERYTHING),
    "smo_w_only": (only_w(smo), LINEAR),
    "clarabel_dual": (clarabel_dual, EVERYTHING),
    "clarabel_primal": (clarabel_primal, EVERYTHING),
    "dual_no_intercept": formulated(clarabel_dual, "hinge", "none"),
    "primal_squared_penalized": formulated(clarabel_primal, "squared_hinge", "penalized"),
}
"""Each trainer, with the keys of its greeting."""
