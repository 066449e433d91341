"""Methods that a page prints in full, and that its figure runs too."""

import numpy as np

import refsvm
from refsvm import equations as eq
from refsvm._trusted.arithmetic.arrays import Floats, Labels, Number, Numbers


def smo_step(alpha: Numbers, y: Numbers, gram: Numbers, C: Number) -> Numbers:
    """Move the two multipliers that disagree most about b."""
    F = eq.intercepts(alpha, y, gram)
    rise, fall = np.where(y > 0, C - alpha, alpha), np.where(y > 0, alpha, C - alpha)
    i = max(np.flatnonzero(rise > 0), key=lambda row: F[row])
    j = min(np.flatnonzero(fall > 0), key=lambda row: F[row])
    if F[i] <= F[j]:
        return alpha
    t = min(rise[i], fall[j])
    if squared_distance := gram[i, i] - 2 * gram[i, j] + gram[j, j]:
        t = min(t, (F[i] - F[j]) / squared_distance)
    moved = alpha.copy()
    moved[i] += y[i] * t
    moved[j] -= y[j] * t
    return moved


def objectives(alpha: Numbers, y: Numbers, gram: Numbers, C: Number) -> tuple[Number, Number]:
    """The primal (24) and the dual (27). A best b is always among the values of (21)."""
    F = eq.intercepts(alpha, y, gram)
    slack = min(eq.hinge_loss(y * eq.dual_discriminant(alpha, b, y, gram)).sum() for b in F)
    return eq.quadratic_form(alpha * y, gram) / 2 + C * slack, eq.dual_objective(alpha, y, gram)


def errors_by_folds(X: Floats, y: Labels, C: float) -> Floats:
    """The share of errors on the training points and on the hidden ones, over five folds."""
    errors = []
    for fold in range(5):
        hidden = np.arange(len(y)) % 5 == fold
        scaled = (X - X[~hidden].mean(axis=0)) / X[~hidden].std(axis=0)
        model = refsvm.solve(refsvm.SoftMargin(scaled[~hidden], y[~hidden], C=C)).model
        wrong = model.predict(scaled) != y
        errors.append([wrong[~hidden].mean(), wrong[hidden].mean()])
    return np.mean(errors, axis=0)
