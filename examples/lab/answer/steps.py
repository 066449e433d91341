"""A model answer to the lab. Try your own first."""

import numpy as np


def margins(alpha: np.ndarray, b: float, y: np.ndarray, gram: np.ndarray) -> np.ndarray:
    return y * (gram @ (alpha * y) + b)


def dual(alpha: np.ndarray, y: np.ndarray, gram: np.ndarray) -> float:
    coef = alpha * y
    return alpha.sum() - coef @ gram @ coef / 2


def smo_step(alpha: np.ndarray, y: np.ndarray, gram: np.ndarray, C: float) -> np.ndarray:
    F = y - gram @ (alpha * y)  # (21): the b that each point would like.
    rise = np.where(y > 0, C - alpha, alpha)  # How far each alpha * y can go up, and down.
    fall = C - rise
    i = np.where(rise > 0, F, -np.inf).argmax()
    j = np.where(fall > 0, F, np.inf).argmin()
    # For two equal points the dual is a straight line, and the step runs to the edge of the box.
    squared_distance = max(gram[i, i] - 2 * gram[i, j] + gram[j, j], 1e-12)
    t = np.clip((F[i] - F[j]) / squared_distance, 0, min(rise[i], fall[j]))
    moved = alpha.copy()
    moved[i] += y[i] * t
    moved[j] -= y[j] * t
    return moved.clip(0, C)


def intercept(alpha: np.ndarray, y: np.ndarray, gram: np.ndarray, C: float) -> float:
    F = y - gram @ (alpha * y)
    free = (alpha > 1e-9 * C) & (alpha < (1 - 1e-9) * C)
    if free.any():
        return F[free].mean()
    positives = np.count_nonzero(y > 0)  # See `refsvm explain optimal-intercepts`.
    return np.sort(F)[positives - 1 : positives + 1].mean()
