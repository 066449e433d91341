"""Whether a certificate is about the user's own data, and its model about the rows it names."""

import hashlib
import json
from fractions import Fraction

import numpy as np

from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Indices, Labels, Matrix, Number, Numbers
from refsvm._trusted.arithmetic.sparse import dense, narrowed
from refsvm._trusted.formulations import Problem
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.model import Model


def data_difference(problem: Problem, X: Matrix, y: Labels) -> tuple[str, int | None] | None:
    """What differs and in which row, unless the rows and labels are exactly the same, in order."""
    if problem.X.shape != X.shape:
        return "the data is {:,} x {:,}, and the certificate's {:,} x {:,}".format(
            *X.shape, *problem.X.shape
        ), None
    (ours, our_values), (theirs, their_values) = _entries(problem.X), _entries(X)
    shared, here, there = np.intersect1d(ours, theirs, assume_unique=True, return_indices=True)
    differing = np.r_[np.setxor1d(ours, theirs), shared[our_values[here] != their_values[there]]]
    if len(differing):
        row, column = divmod(int(differing.min()), X.shape[1])
        return f"has another value in column {column} than in the certificate", row
    if not problem._has_y:
        return None
    for row, (own, given) in enumerate(zip(problem.y.tolist(), y.tolist(), strict=True)):
        if own != given:
            return f"has y = {given!r}, and in the certificate {own!r}", row
    return None


def problem_difference(problem: Problem, other: Problem) -> tuple[str, int | None] | None:
    """The same for a whole problem. Two spellings of one, as with weights of 1, are equal."""
    if difference := data_difference(problem, other.X, other.y):
        return difference
    ours, theirs = problem._solvables, other._solvables
    if list(ours) != list(theirs) or not all(_same(ours[k]._terms, theirs[k]._terms) for k in ours):
        remark = ", in its weights or in digits not shown" * (str(problem) == str(other))
        return f"the problem that was given differs{remark}: {other}", None
    return None


def digest(problem: Problem) -> str:
    """SHA-256 of the rows and labels, however they are stored. docs/certificates.md defines it."""
    places, values = _entries(problem.X)
    lines = ["{} {}".format(*problem.X.shape), *map(_spelled, problem.y.tolist())]
    floats = exact.approximate(values)
    if values.dtype == object:
        is_long = values != floats
        lines += map("{} {}".format, places[is_long], map(_spelled, values[is_long]))
    text = "".join(f"{line}\n" for line in lines).encode()
    return hashlib.sha256(
        text + places.astype("<i8").tobytes() + floats.astype("<f8").tobytes()
    ).hexdigest()


def is_on_named_rows(X: Matrix, model: Model) -> bool:
    """Whether centres that a file rounded stand for the distinct rows that the model names.

    Each centre must be within 1/64 of X's largest entry from its row, and no row may be less than
    half as far from it. Otherwise a right model could be failed by swapping two names.
    """
    assert model.centres is not None and model.rows is not None
    X, centres = narrowed(X, model.centres)
    # Floats could not tell apart exact numbers that are long, or that are beyond their range.
    read = exact.rationals if object in (X.dtype, centres.dtype) else dense
    columns, largest = X if isinstance(X, np.ndarray) else X.tocsc(), read(abs(X).max()).item()
    with np.errstate(over="ignore"):
        for k, named in enumerate(model.rows):
            centre = read(centres[[k]])[0]
            errors = abs(read(X[[named]])[0] - centre)
            j, error = errors.argmax(), errors.max()
            if 64 * error > largest:
                return False
            near = 2 * abs(read(columns[:, [j]]) - centre[j]) < error if error else []
            if any(2 * abs(read(X[[row]]) - centre).max() < error for row in np.flatnonzero(near)):
                return False
    return len(np.unique(model.rows)) == len(model.rows)


def _entries(X: Matrix) -> tuple[Indices, Numbers]:
    """The places of the entries that are not 0, as row * columns + column, and their values."""
    if isinstance(X, np.ndarray):
        return np.flatnonzero(X), X[X != 0]
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    return (rows * X.shape[1] + X.indices)[X.data != 0], X.data[X.data != 0]


def _same(a: Terms, b: Terms) -> bool:
    def numbers(terms: Terms) -> list[Indices | Numbers]:
        return [terms.live, terms.sign, terms.target(exact.rationals), terms.cost(exact.rationals)]

    parts = ("kernel", "loss", "penalty", "intercept", "objective_scale")
    has_same_parts = all(getattr(a, name) == getattr(b, name) for name in parts)
    return has_same_parts and all(map(np.array_equal, numbers(a), numbers(b)))


def _spelled(label: Number | str | bytes) -> str:
    if isinstance(label, bytes):
        label = label.decode("latin-1")
    return json.dumps(label) if isinstance(label, str) else str(exact.rational(Fraction(label)))
