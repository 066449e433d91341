"""Find the training row of each support vector, where the model does not record it rightly.

Rows that are equal at the file's digits cannot be told apart, so their coefficients are dealt out
in the way that suits the model best. A wrong match cannot pass a wrong model, since the checker
takes f and w from the centres as the file has them.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from refsvm._importers.functions import Functions
from refsvm._importers.rounding import EXACT, Rounding, RowIndex
from refsvm._io.report import part_name
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations import Multiclass, Problem, Single
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.candidate import maps_to_rows

REORDERED = (
    "the support vectors are these rows, in another order than the model has them. "
    "The order does not change the problem, so each was matched to its row"
)


def on_rows(
    problem: Problem, functions: Functions, tol: float, rounding: Rounding = EXACT
) -> tuple[Model | MulticlassModel, tuple[str, ...]]:
    """The problem's model, with the row of each support vector, and notes on how that went."""
    index_at = cache(partial(RowIndex, problem.X, rounding=rounding))
    models, unmatched = {}, []
    notes: list[str] = []
    for key, part in problem._singles.items():
        model = given = functions[key]
        # A wide and sparse w is stored as one centre with a coefficient of 1.
        is_w = given.kernel._has_weights and given.rows is None and given.coef.tolist() == [1]
        if given.centres is not None and not is_w and not maps_to_rows(problem.X, given):
            model, missing = _placed(part, given, map(index_at, rounding.digits), tol)
            if missing:
                where = "" if key is None else f"for {part_name(key)}, "
                unmatched.append(f"{where}{missing:,} of {len(model.coef):,}")
            elif rounding.keeps_order and not given.kernel._is_table:
                index = index_at(model._digits or rounding.digits[0])
                notes = [REORDERED] if _is_reordered(part, given, index) else notes
        models[key] = model
    if unmatched:
        notes = [
            f"{unmatched[0]} support vectors are not training rows, so only the function is "
            "judged. Was the model trained on this data, scaled in this way?"
        ]
    elif lost := max(model._digits or 0 for model in models.values()):
        notes.append(
            f"the support vectors are taken for the rows that round to them at {lost} digits. "
            "That is all that is allowed for: f is the file's own"
        )
    if isinstance(problem, Multiclass):
        return MulticlassModel.from_parts(problem, models), tuple(notes)
    return models[None], tuple(notes)


def _placed(
    problem: Single, model: Model, indexes: Iterable[RowIndex], tol: float
) -> tuple[Model, int]:
    """The model with the row of each centre, or else the count of centres that have none."""
    missing = []
    for index in indexes:
        rows = match(problem, model, index, tol)
        placed = replace(model, centres=rows if model.kernel._is_table else model.centres)
        if index.blur is not None and model.centres is not None:
            leeway = abs(problem.X[rows] - model.centres).max(initial=0)
            placed = replace(placed, _leeway=float(leeway))
        for digits in (None, index.digits):
            if maps_to_rows(problem.X, placed := replace(placed, rows=rows, _digits=digits)):
                return placed, 0
        missing.append(int(np.sum(rows < 0)) or len(rows))
    return replace(model, rows=None), min(missing)


def _is_reordered(problem: Single, given: Model, index: RowIndex) -> bool:
    """Trainers list the vectors of each class in the order of the rows. Equal rows show nothing."""
    if given.rows is not None:
        return True
    rows = np.array([each[0] for each in index.rows_of(given.centres) if len(each) == 1], int)
    group = np.zeros(len(rows)) if given.classes is None else problem.y[rows]
    return any(np.any(np.diff(rows[group == each]) < 0) for each in np.unique(group))


def match(problem: Single, model: Model, index: RowIndex, tol: float) -> Indices:
    """The row of each centre, or -1 for one that has no row left."""
    is_table = model.kernel._is_table
    found = index.rows_of(problem.X[np.asarray(model.centres, int)] if is_table else model.centres)
    equal_centres = defaultdict(list)
    for place, candidates in enumerate(found):
        if candidates:
            equal_centres[candidates[0]].append(place)
    assignment, rows = _Assignment(problem, model, tol), np.full(len(model.coef), -1)
    for places in equal_centres.values():
        equals = [row for row in found[places[0]] if not math.isnan(assignment.side[row])]
        if len(equals) < len(places) or len(equals) == 1:
            rows[places[: len(equals)]] = equals
        else:
            coef = np.pad(approximate(model.coef[places]), (0, len(equals) - len(places)))
            rows[places] = assignment.rows_for(coef, np.array(equals))[: len(places)]
    return rows


class _Assignment:
    """Gives coefficients to equal rows, by the coefficient that f calls for at each row."""

    def __init__(self, problem: Single, model: Model, tol: float) -> None:
        self.terms, self.model, self.tol = problem._terms, model, tol
        self.side = np.full(len(problem.y), 0.0 if problem._has_targets else np.nan)
        """The sign of each row's class; 0 in regression, and NaN for a class of another part."""
        for sign, label in zip((-1, 1), getattr(problem, "classes", ()), strict=False):
            self.side[problem.y == label] = sign

    @cached_property
    def _costs_and_errors(self) -> Floats:
        """The cost of each row, and its y - f(x). Both are 0 for a row of no weight."""
        terms, table = self.terms, np.zeros((2, len(self.side)))
        f = self.model.decision_function(terms.X[terms.live])
        table[:, terms.rows] = terms.cost(approximate), approximate(terms.y) - f[terms.point]
        return table

    def rows_for(self, coef: Floats, rows: Indices) -> Indices:
        """A row for each coefficient. With equal costs, the larger error takes the larger one."""
        side, (cost, error) = self.side[rows], self._costs_and_errors[:, rows]
        is_uneven = any(len(np.unique(cost[side == each])) > 1 for each in np.unique(side))
        # The ranges need the margin, which a model does not record where it was learnt.
        if is_uneven and not self.terms.intercept.has_margin:
            for slack in (1, 4, 16, np.inf):
                places = _into_ranges(coef, *self._ranges(side, cost, error, slack * self.tol))
                if places is not None:
                    return rows[places]
        order = np.lexsort((np.where(side, side, np.sign(error)) * cost, error, side))
        return rows[order][np.argsort(np.argsort(coef))]

    def _ranges(
        self, side: Floats, cost: Floats, error: Floats, tol: float
    ) -> tuple[Floats, Floats]:
        """The least and the largest coefficient that equations (18)-(20) allow each row."""
        epsilon, tol = nearest(self.terms.epsilon), tol * self.terms.unit

        def wanted(error: Floats) -> Floats:
            slack = np.sign(error) * np.maximum(abs(error) - epsilon, 0)
            slack = np.where(side * slack < 0, 0, slack)
            coef = cost * (2 * slack if self.terms.loss.is_smooth else np.sign(slack))
            return np.where((slack == 0) | (cost == 0), 0, coef)

        leeway = self.tol / 100 * cost
        with np.errstate(invalid="ignore"):
            return wanted(error - tol) - leeway, wanted(error + tol) + leeway


def _into_ranges(values: Floats, low: Floats, high: Floats) -> Indices | None:
    """A range of its own for each value, if that can be done.

    Going up through the values, each takes the open range that ends first.
    """
    waiting = np.argsort(-low).tolist()
    started: list[tuple[float, int]] = []
    places = np.empty(len(values), dtype=np.intp)
    for k in np.argsort(values):
        while waiting and low[waiting[-1]] <= values[k]:
            place = waiting.pop()
            heapq.heappush(started, (high[place], place))
        if not started or started[0][0] < values[k]:
            return None
        places[k] = heapq.heappop(started)[1]
    return places
