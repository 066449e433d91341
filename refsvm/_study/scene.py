"""What a picture shows: some of the training rows, and what a model makes of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np

from refsvm._api.solve import solve
from refsvm._errors import InputError, NotSeparableError, UndecidedError
from refsvm._io.report import Report
from refsvm._text import printable
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.formulations import NuRegression, Problem, Scored, Single
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.verdict import Verdict

MOST_ROWS = 2000
NO_ROWS = np.zeros(0, dtype=np.intp)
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
        # All the parts of a problem have the same loss and penalty, so the first speaks for them.
        self.terms = next(iter(problem._solvables.values()))._terms
        # The rows can be drawn as points in 1 or 2 dimensions. Otherwise this is None.
        columns = self.X.shape[1]
        self.dimensions = None if columns > 2 or problem.kernel._is_table else columns
        # These are the values of f on the margin. In one class, that is the boundary itself.
        self.edges = [-1, 1] if problem._has_y and self.terms.loss.margin else []

    @cached_property
    def points(self) -> Floats:
        return drawable(approximate(dense(self.X)))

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

    def tube(self, model: Model) -> Floats:
        """The errors -epsilon and epsilon. A learnt epsilon is the best one for the model."""
        problem = self.problem
        if not isinstance(problem, NuRegression):
            return drawable(nearest(problem.epsilon) * np.array([-1, 1]))
        errors = abs(approximate(problem.y) - model.decision_function(problem.X))
        weight = None if problem.sample_weight is None else approximate(problem.sample_weight)
        inside = 1 - nearest(problem.nu)
        epsilon = np.quantile(errors, inside, weights=weight, method="inverted_cdf")
        return drawable(epsilon * np.array([-1, 1]))

    def margins(self, model: AnyModel) -> Floats:
        """y f(x) at each row: the least over the binary problems in which its class takes part."""
        if isinstance(self.problem, Scored):
            drawable(model.decision_function(self.X))
            return leads(self.problem, model, self.rows)
        least = np.full(len(self.rows), np.nan)
        for part, function in _parts(self.problem, model):
            y = part.y[self.rows]
            sign = np.select([y == part.classes[1], y == part.classes[0]], [1, -1], np.nan)
            least = np.fmin(least, sign * drawable(function.decision_function(self.X)))
        return least


def optimum(problem: Problem) -> tuple[AnyModel | None, str]:
    """The best model that can be found, if there is one, and the words that go over it."""
    try:
        return solve(problem).model, "the optimum"
    except NotSeparableError:
        return None, "there is no optimum: the data is not separable"
    except UndecidedError as error:
        if error.solution is None:
            return None, "no optimum could be proven"
        return error.solution.model, "the nearest to the optimum that was found"


def support_rows(scene: Scene, model: AnyModel) -> Indices:
    """The support vectors of an optimal model. There are none unless w is a sum over a few rows."""
    problem, terms = scene.problem, scene.terms
    if terms.loss.is_strictly_convex or terms.penalty.is_sparse:
        return NO_ROWS
    if isinstance(problem, Scored):
        return terms.live[leads(problem, model, terms.live) <= 1 + 1e-6]
    return np.concatenate([function.rows for _, function in _parts(problem, model)])


def offending_rows(
    problem: Problem, model: AnyModel, best: AnyModel | None, report: Report
) -> tuple[Indices, str]:
    """The rows that speak against a failed model, and what is wrong with them."""
    if report.verdict != Verdict.FAIL:
        return NO_ROWS, ""
    rows = [row for finding in report.findings for row in finding.rows]
    if rows or best is None:
        return np.unique(np.array(rows, dtype=np.intp)), "breaks a condition of optimality"
    for (terms, theirs), (_, ours) in zip(
        _margins(problem, model), _margins(problem, best), strict=True
    ):
        near = (report.tol or 0) * terms.unit
        margin = terms.loss.margin if isinstance(problem, Scored) else terms.target(approximate)
        for line in [margin] if problem._has_targets else [margin, 0]:
            crosses = (theirs < line - near) != (ours < line - near)
            rows += terms.rows[crosses & (abs(theirs - ours) > near)].tolist()
    edge = "tube" if problem._has_targets else "margin or boundary"
    return np.unique(np.array(rows, dtype=np.intp)), f"on the other side of the optimum's {edge}"


def _margins(problem: Problem, model: AnyModel) -> list[tuple[Terms, Floats]]:
    """Each part's terms with sign * f(x) at each, or where classes have scores, each row's lead."""
    if isinstance(problem, Scored):
        return [(problem._terms, leads(problem, model, problem._terms.live))]
    parts = [(part._terms, f) for part, f in _parts(problem, model)]
    return [(terms, terms.sign * f.decision_function(terms.X)[terms.rows]) for terms, f in parts]


def _parts(problem: Problem, model: AnyModel) -> list[tuple[Single, Model]]:
    """Each problem with one decision function, beside that function."""
    return [(part, model._singles[key]) for key, part in problem._singles.items()]


def leads(problem: Scored, model: AnyModel, rows: Indices) -> Floats:
    """Each row's own score, less the best of the others. NaN where its class has no score."""
    scores = model.decision_function(problem.X[rows])
    is_own = problem.y[rows, None] == problem.classes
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
