"""Problems with an L1 part or the logistic loss, and cvxpy's own statement of each."""

from fractions import Fraction

import numpy as np

import refsvm

FORMS = [
    (loss, penalty)
    for loss in (
        *("hinge", "squared_hinge", "logistic"),
        *("epsilon_insensitive", "squared_epsilon_insensitive"),
    )
    for penalty in ("l1", "elasticnet", "l2")
    if penalty != "l2" or loss == "logistic"
]
INTERCEPTS = ("free", "none", "penalized")


def data(rows=40, seed=0):
    """X, labels and targets. Two of the four columns are noise."""
    rng = np.random.default_rng(seed)
    y = np.resize([-1, 1, 1], rows)
    X = rng.normal(size=(rows, 4)) + (y[:, None] > 0) * [1, 0, 2, 0]
    return X, y, X @ [1, 0, -2, 0] + 3 + rng.normal(size=rows) / 2


def problem_of(X, y, targets, loss, penalty, **options):
    options |= {"loss": loss, "penalty": penalty}
    if penalty == "elasticnet":
        options.setdefault("l1_ratio", Fraction(2, 5))
    if "epsilon" in loss:
        return refsvm.Regression(X, targets, epsilon=0.25, **options)
    return refsvm.SoftMargin(X, y, **options)


def ordinary(loss, penalty, intercept="free", **options):
    options = {"C": 0.25, "intercept": intercept, "intercept_scaling": 2} | options
    return problem_of(*data(), loss, penalty, **options)


def awkward(seed):
    """Few small integers, so that rows and columns repeat, and optima tie."""
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(2, 10), rng.integers(1, 5)
    X = rng.integers(-2, 3, (rows, columns))[:, rng.integers(columns, size=columns)]
    options = {
        "C": rng.choice([1 / 64, 0.5, 1, 8, 1024]),
        "intercept": INTERCEPTS[rng.integers(3)],
        "sample_weight": np.r_[1, 1, rng.integers(0, 3, rows - 2)],
    }
    y, targets = np.r_[-1, 1, rng.choice([-1, 1], rows - 2)], rng.integers(-2, 3, rows)
    return problem_of(X + rng.choice([0, 0, 100]), y, targets, *FORMS[seed % len(FORMS)], **options)


def by_cvxpy(problem):
    """The optimum, w and b, from the textbook's formula. It shares no code with refsvm."""
    import cvxpy as cp

    w, b = cp.Variable(problem.X.shape[1]), cp.Variable()
    f = problem.X @ w + (0 if problem.intercept == "none" else b)
    paid = w
    if problem.intercept == "penalized":
        paid = cp.hstack([w, b / problem.intercept_scaling])
    ratio = float({"l2": 0, "l1": 1}.get(problem.penalty, problem.l1_ratio))
    if "epsilon" in problem.loss:
        loss = cp.pos(cp.abs(problem.y - f) - problem.epsilon)
    elif problem.loss == "logistic":
        loss = cp.logistic(-cp.multiply(problem.y, f))
    else:
        loss = cp.pos(1 - cp.multiply(problem.y, f))
    loss = cp.square(loss) if "squared" in problem.loss else loss
    weight = np.ones(len(problem.y)) if problem.sample_weight is None else problem.sample_weight
    penalty = ratio * cp.norm1(paid) + (1 - ratio) * cp.sum_squares(paid) / 2
    value = cp.Problem(cp.Minimize(penalty + problem.C * weight @ loss)).solve(solver="CLARABEL")
    return value, w.value, 0 if b.value is None else float(b.value)
