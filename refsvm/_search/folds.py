"""Deal the rows into folds, or read the user's own."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Flags, Indices
from refsvm._trusted.formulations import Problem


@dataclass(frozen=True, eq=False)
class Fold:
    test: Indices
    train: Indices | None = None
    """None stands for all rows but those of `test`."""

    def is_trained(self, count: int) -> Flags:
        is_listed = np.zeros(count, bool)
        is_listed[self.test if self.train is None else self.train] = True
        return ~is_listed if self.train is None else is_listed


def rows_of(problem: Problem) -> Indices:
    """The rows that have weight. The others are neither trained on nor counted."""
    return np.unique(np.concatenate([part._terms.live for part in problem._solvables.values()]))


def folds_of(problem: Problem, given: Any) -> list[Fold]:
    rows = rows_of(problem)
    if isinstance(given, str) and given == "loo":
        _require_enough(problem, rows, 2, "leave-one-out")
        return [Fold(row) for row in rows[:, None]]
    if isinstance(given, Integral) and int(given) >= 2:
        count = int(given)
        _require_enough(problem, rows, count, f"{count:,} folds")
        # The old generator's stream is frozen, so every version of NumPy deals the same folds.
        rows = np.random.RandomState(0).permutation(rows)
        rows = rows[np.argsort(problem.y[rows], kind="stable")]
        return [Fold(np.sort(rows[place::count])) for place in range(count)]
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(
            'folds must be a count from 2 up, "loo", or a list of (train, test) rows such as a '
            f"splitter's split(X, y) gives, not {validation.shown(given)}."
        )
    folds = [_read(problem, rows, pair, f"folds[{place}]") for place, pair in enumerate(given)]
    if not any(len(fold.test) for fold in folds):
        raise InputError("folds holds out no row that has weight.")
    return folds


def _require_enough(problem: Problem, rows: Indices, least: int, what: str) -> None:
    name, count = "The data", len(rows)
    if not problem._has_targets:
        labels, counts = np.unique(problem.y[rows], return_counts=True)
        name = f"The class {validation.shown(labels.tolist()[counts.argmin()])}"
        count = int(counts.min())
    if count < least:
        advice = f"Use at most {count} folds, or leave-one-out." if count > 1 else "Add rows."
        raise InputError(f"{name} has {count} row{'s' * (count > 1)}, too few for {what}. {advice}")


def _read(problem: Problem, rows: Indices, pair: Any, name: str) -> Fold:
    count = len(problem.y)
    try:
        train, test = (np.arange(count)[np.asarray(list(each) or rows[:0])] for each in pair)
    except (TypeError, ValueError, IndexError):
        wanted = f"a pair (train, test) of row numbers from 0 to {count - 1:,}"
        raise InputError(f"{name} must be {wanted}.") from None
    uses = np.bincount(np.r_[train.ravel(), test.ravel()], minlength=count)
    if uses.max() > 1:
        raise InputError(f"{name} names row {uses.argmax()} twice. Train or test on it, and once.")
    train = np.intersect1d(train, rows)
    if not len(train):
        raise InputError(f"{name} has no training row that has weight.")
    if not problem._has_targets:
        for label in np.setdiff1d(problem.y[rows], problem.y[train]).tolist():
            raise InputError(f"{name} trains on no row of the class {validation.shown(label)}.")
    return Fold(np.intersect1d(test, rows), train)
