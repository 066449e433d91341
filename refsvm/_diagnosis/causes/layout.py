"""Right numbers in the wrong places, or one of them missing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from refsvm._diagnosis.change import Change
from refsvm._diagnosis.screen import has_wrong_signs
from refsvm._diagnosis.suspect import Suspect, floats
from refsvm._trusted.arithmetic.arrays import Floats, Indices

FEW_COLUMNS = 16
"""Of more columns than this, only the first and the last are suspected of being lost."""

FEW_ROWS = 2000

REORDERED = "another row order"

_ORDERS: dict[str, Callable[[Suspect], Indices]] = {
    "sorted by label": lambda part: np.argsort(part.problem.y, kind="stable"),
    "with the positive class first": lambda part: np.argsort(
        part.problem.y != part.terms.y.max(), kind="stable"
    ),
    "reversed": lambda part: np.arange(len(part.f))[::-1],
    "shifted down by one": lambda part: np.roll(np.arange(len(part.f)), -1),
    "shifted up by one": lambda part: np.roll(np.arange(len(part.f)), 1),
}
"""For each place in the model, the row whose coefficient stands there."""


def other_row_orders(parts: Sequence[Suspect]) -> Iterator[Change]:
    lead = parts[0]
    if not lead.is_dual:
        return
    title, message = REORDERED, "the coefficients are right, but in another row order"
    for words, order in _ORDERS.items():
        apply = partial(_in_order, order)
        yield Change("row_order", title, f"{message}: {words}", apply, is_repair=True, amount=words)
    yield Change("row_order", title, message, _ranked, is_repair=True, is_fitted=True)


def off_by_one(parts: Sequence[Suspect]) -> Iterator[Change]:
    """As when one side counts columns from 0 and the other from 1, or keeps b among them."""
    w = parts[0].bare_w
    if w is None or len(w) < 2:
        return

    def change(how: str, apply: Callable[[Suspect], Suspect], is_repair: bool = True) -> Change:
        message = f"the weights are shifted by one index{how}"
        return Change(
            "off_by_one",
            "a shift of w by one",
            message,
            apply,
            is_repair=is_repair,
            is_suspected=not w.all(),
        )

    for step, way, end, column in ((-1, "up", "last", len(w) - 1), (1, "down", "first", 0)):
        if np.roll(w, step)[column] != 0:
            yield change(f" {way}, in a circle", partial(_rolled, step))
            yield change(f" {way}, and b has changed places with them", partial(_with_b, step))
            continue
        how = f" {way}, and the {end} feature took no part in training"
        yield change(how, partial(_rolled_without, step, column), is_repair=False)
        yield change(f" {way}, and the {end} one is lost", partial(_put_back, step, column))
    if w[-1] == 0 and len(w) > 2:
        yield change(" down, from the place where one is lost", _with_gap_filled)


def lost_features(parts: Sequence[Suspect]) -> Iterator[Change]:
    lead, title = parts[0], "a lost feature"
    X, w = lead.features, lead.bare_w
    if X is None or X.shape[1] < 2 or not (lead.is_dual or w is not None):
        return
    last = X.shape[1] - 1
    columns = np.flatnonzero(X.any(axis=0) & (True if w is None else w == 0)).tolist()
    for column in (each for each in columns if len(columns) <= FEW_COLUMNS or each in (0, last)):
        place = {0: "the first", last: "the last"}.get(column, "")
        message = f"feature {column}, counted from 0, is lost: it was trained without that column"
        message += ", as when feature indices are shifted by one" * bool(place)
        # A weight of exactly 0 is no accident.
        change = Change(
            "lost_feature",
            title,
            message,
            partial(_without, column),
            amount=place,
            is_suspected=w is not None,
        )
        yield change
        if w is not None:
            message = f"the weight of feature {column}, counted from 0, is lost: the rest are right"
            apply = partial(_put_back, 0, column)
            yield replace(change, message=message, apply=apply, is_repair=True)


def _in_order(order: Callable[[Suspect], Indices], part: Suspect) -> Suspect:
    return part.with_coef(part.coef[np.argsort(order(part))])


def optimal_coef(part: Suspect) -> Floats:
    """For each row. It takes a second solve, which large data is spared unless signs are wrong."""
    if (len(part.f) > FEW_ROWS and not has_wrong_signs(part)) or part.optimum is None:
        raise ValueError("there is no optimum to compare with")
    best = np.zeros(len(part.f))
    best[part.optimum.model.rows] = floats(part.optimum.model.coef)
    return best


def _ranked(part: Suspect) -> Suspect:
    """Each row gets the coefficient whose rank is that of its own in the optimum."""
    return part.with_coef(np.sort(part.coef)[np.argsort(np.argsort(optimal_coef(part)))])


def _rolled(step: int, part: Suspect) -> Suspect:
    return part.with_w(np.roll(floats(part.model.coef), step))


def _with_b(step: int, part: Suspect) -> Suspect:
    every = np.roll(np.append(floats(part.model.coef), part.b), step)
    return part.with_w(every[:-1]).with_b(float(every[-1]))


def _without(column: int, part: Suspect) -> Suspect:
    X = floats(part.problem.X)
    return part.moved(X * (np.arange(X.shape[1]) != column))


def _rolled_without(step: int, column: int, part: Suspect) -> Suspect:
    return _without(column, _rolled(step, part))


def _put_back(step: int, column: int, part: Suspect) -> Suspect:
    """The lost weight is taken from the optimum. The others must then be right by themselves."""
    w = np.roll(floats(part.model.coef), step)
    w[column] = _best_w(part)[column]
    return part.with_w(w)


def _with_gap_filled(part: Suspect) -> Suspect:
    w, best = floats(part.model.coef)[:-1], _best_w(part)
    gain = np.cumsum((w - best[1:]) ** 2 - (w - best[:-1]) ** 2)
    column = int(gain[:-1].argmax()) + 1
    return part.with_w(np.insert(w, column, best[column]))


def _best_w(part: Suspect) -> Floats:
    if part.optimum is None or part.optimum.w is None:
        raise ValueError("there is no optimum to take a weight from")
    return floats(part.optimum.w)
