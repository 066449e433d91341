"""Small Crammer-Singer problems, and the objective written out apart from refsvm."""

from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array

import refsvm


def blobs(rows=45, columns=3, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(rows) % classes)
    return rng.normal(size=(rows, columns)) + 1.2 * rng.normal(size=(classes, columns))[y], y


def awkward(seed):
    """Rows on a coarse grid, so with ties, repeats and zeros, at any scale and with any weights."""
    rng = np.random.default_rng(seed)
    classes = int(rng.integers(2, 5))
    rows = int(rng.integers(classes + 1, 12))
    X = rng.integers(-2, 3, size=(rows, rng.integers(1, 4))) * rng.choice([1, 0.1, 1e-4, 1e4])
    X = X + rng.choice([0, 0, 0, 1e6])
    weight = np.r_[np.ones(classes), rng.choice([0, 0.1, 1, 7], rows - classes)]
    return refsvm.CrammerSinger(
        csr_array(X) if seed % 4 == 0 else X,
        np.r_[np.arange(classes), rng.integers(classes, size=rows - classes)],
        C=[1, Fraction(1, 3), 1e-6, 1e6][rng.integers(4)],
        sample_weight=weight if seed % 2 else None,
        class_weight={1: 0 if classes > 2 else 0.3} if seed % 3 == 0 else None,
        intercept=str(rng.choice(["none", "penalized"])),
        intercept_scaling=[1, 10, Fraction(1, 3)][rng.integers(3)],
    )


def fractions(values):
    values = values.toarray() if hasattr(values, "toarray") else np.asarray(values)
    return np.frompyfunc(Fraction, 1, 1)(values.astype(object))


def costs(problem):
    by_row = np.ones(len(problem.y)) if problem.sample_weight is None else problem.sample_weight
    by_class = [(problem.class_weight or {}).get(label, 1) for label in problem.y.tolist()]
    return Fraction(problem.C) * fractions(by_row) * fractions(by_class)


def objective(problem, w, b):
    w, b = fractions(w), fractions(b)
    value = ((w**2).sum() + ((b / Fraction(problem.intercept_scaling)) ** 2).sum()) / 2
    for f, label, cost in zip(
        fractions(problem.X) @ w.T + b, problem.y, costs(problem), strict=True
    ):
        value += cost * max(0, 1 + max(np.delete(f, label)) - f[label])
    return value


def intercepts(solution):
    return np.array([part.b for part in solution.model.parts.values()])


def model_of(problem, w, b):
    parts = map(refsvm.Model.linear, w, b)
    return refsvm.MulticlassModel.from_parts(problem, dict(zip(problem.parts, parts, strict=True)))
