"""The training rows that a picture shows, and what a model makes of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from refsvm._errors import InputError
from refsvm._text import printable
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.formulations import Multiclass, Problem, Scored, Single
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.model import Model, MulticlassModel

MOST_ROWS = 2000
LONGEST_NAME = 30
LARGEST = 1e300
"""Matplotlib's own arithmetic overflows beyond this."""

AnyModel: TypeAlias = Model | MulticlassModel


class Scene:
    """At most MOST_ROWS evenly spaced rows of a problem, and those that it is told to `keep`."""

    def __init__(
        self, problem: Problem, names: Sequence[str] | None = None, keep: Indices | tuple[()] = ()
    ) -> None:
        self.problem, self._names = problem, names
        self.rows = np.union1d(thinned(np.arange(len(problem.y))), keep).astype(np.intp)
        self.X, self.y = problem.X[self.rows], problem.y[self.rows]

    @property
    def terms(self) -> Terms:
        """The terms of the first part. All parts have the same loss and penalty."""
        return next(iter(self.problem._solvables.values()))._terms

    @property
    def dimensions(self) -> int | None:
        """1 or 2 where the rows can be drawn as points, and otherwise None."""
        columns = self.X.shape[1]
        return None if columns > 2 or self.problem.kernel._is_table else columns

    @cached_property
    def points(self) -> Floats:
        return drawable(self.X.toarray() if hasattr(self.X, "toarray") else approximate(self.X))

    def feature(self, column: int) -> str:
        if self._names is not None and len(self._names) == self.X.shape[1]:
            return short(self._names[column])
        return "x" if self.dimensions == 1 else f"feature {column + 1}"

    def span(self, column: int, steps: int) -> Floats:
        """Evenly spaced values that cover a feature, with room on both sides."""
        least, most = self.points[:, column].min(), self.points[:, column].max()
        room = max(0.15 * (most - least), 1e-12 * abs(most)) if most > least else abs(most) or 1
        return np.linspace(least - room, most + room, steps)

    def groups(self) -> list[tuple[str, Flags]]:
        """The name of each class, and which rows are in it. Without classes there is one group."""
        if self.problem._has_targets or not self.problem._has_y:
            return [("training row", np.ones(len(self.rows), dtype=bool))]
        return [(f"class {short(each)}", self.y == each) for each in self.problem.classes.tolist()]

    def margins(self, model: AnyModel) -> Floats:
        """y f(x) at each row: the least over the binary problems in which its class takes part."""
        if isinstance(self.problem, Scored):
            drawable(model.decision_function(self.X))
            return leads(self.problem, model, self.rows)
        least = np.full(len(self.rows), np.nan)
        for part, function in parts_of(self.problem, model):
            y = part.y[self.rows]
            sign = np.select([y == part.classes[1], y == part.classes[0]], [1, -1], np.nan)
            least = np.fmin(least, sign * drawable(function.decision_function(self.X)))
        return least


def parts_of(problem: Problem, model: AnyModel) -> list[tuple[Single, Model]]:
    """Each problem with one decision function, beside that function."""
    if isinstance(model, MulticlassModel):
        assert isinstance(problem, Multiclass)
        return [(part, model.parts[key]) for key, part in problem.parts.items()]
    return [(part, model) for part in problem._singles.values()]


def leads(problem: Scored, model: AnyModel, rows: Indices) -> Floats:
    """Each row's own score, less the best of the others. NaN where its class has no score."""
    scores, is_own = (
        model.decision_function(problem.X[rows]),
        problem.y[rows, None] == problem.classes,
    )
    own = np.fmax.reduce(np.where(is_own, scores, np.nan), axis=1)
    return own - np.where(is_own, -np.inf, scores).max(axis=1)


def thinned(rows: Indices) -> Indices:
    """At most MOST_ROWS of them, evenly spaced."""
    return rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_ROWS)).round().astype(np.intp)]


def drawable(values: Floats) -> Floats:
    if not np.all(np.abs(values) <= LARGEST):
        raise InputError(f"Values beyond {LARGEST:g} cannot be plotted. Rescale the data.")
    return values


def short(label: object) -> str:
    """A user's label as one line of plain text."""
    text = printable(f"{label:.12g}" if isinstance(label, float) else str(label))
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 3] + "..."
