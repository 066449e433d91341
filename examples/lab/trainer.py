"""An SVM made of the four functions in steps.py. Nothing here needs changing."""

import numpy as np
from steps import dual, intercept, margins, smo_step

MOST_STEPS = 10_000
SMALL_GAP = 1e-7


def train(request: dict) -> dict:
    """Take steps until the primal (24) and the dual (27) meet."""
    y, C, gram = request["y"], request["C"], gram_matrix(request["X"], request["kernel"])
    alpha, status = np.zeros(len(y)), "not_converged"
    for _ in range(MOST_STEPS):
        alpha = smo_step(alpha, y, gram, C)
        b = intercept(alpha, y, gram, C)
        slack = np.maximum(1 - margins(alpha, b, y, gram), 0)
        primal = (alpha * y) @ gram @ (alpha * y) / 2 + C * slack.sum()
        if primal - dual(alpha, y, gram) <= SMALL_GAP * primal:
            status = "converged"
            break
    return {"status": status, "coef": alpha * y, "b": b}


def gram_matrix(X: np.ndarray, kernel: dict) -> np.ndarray:
    if kernel["type"] == "rbf":
        return np.exp(-kernel["gamma"] * ((X[:, None] - X) ** 2).sum(axis=2))
    if kernel["type"] == "poly":
        return (kernel["gamma"] * X @ X.T + kernel["coef0"]) ** kernel["degree"]
    return X @ X.T


train.greeting = {"kernels": ["linear", "poly", "rbf"]}
