"""What another runtime returned for some rows, brought to the model's classes and columns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.labels import places_of
from refsvm._importers.loaded import export_of
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Labels
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import Range, Scoring, plain, ranked_votes, votes


@dataclass(frozen=True, eq=False, kw_only=True)
class Returned:
    """What a runtime returned. Each array has a row for each point, or is None if not given."""

    decision: Floats | None = None
    readings: Mapping[str, Scoring] = field(default_factory=dict)
    """The ways in which `decision` may follow from f, by their descriptions."""
    labels: Labels | None = None
    chosen: Indices | None = None
    """Each label's place among the model's classes, or -1."""
    probabilities: Floats | None = None
    """The columns of the probabilities are in the order of the model's classes."""

    def at(self, rows: Indices) -> Returned:
        given = vars(self).items()
        return Returned(**{name: x[rows] if hasattr(x, "shape") else x for name, x in given})


@dataclass(frozen=True, eq=False)
class Rearranged:
    """A scoring in which column c is `signs[c]` times the f of part `parts[c]`."""

    parts: list[int]
    signs: list[int]

    def __call__(self, low: Floats, high: Floats) -> Range:
        ends = low[:, self.parts] * self.signs, high[:, self.parts] * self.signs
        return np.minimum(*ends), np.maximum(*ends)


def returned(
    model: Model | MulticlassModel,
    count: int,
    decision: object = None,
    labels: object = None,
    probabilities: object = None,
) -> Returned:
    """The user's arrays, validated against the model and the `count` rows of X."""
    found = Returned()
    if decision is not None:
        values = _numbers(decision, "decision", count, model)
        found = replace(found, decision=values, readings=_readings(model, values.shape[1]))
    if labels is not None:
        if model.classes is None:
            raise InputError("A regression model has no labels. Give its values as decision.")
        given = _table(labels, "labels", count, object)
        if given.shape[1] != 1:
            raise InputError(f"labels has {given.shape[1]} columns; it needs one.")
        chosen = places_of(given[:, 0].tolist(), model.classes.tolist())
        found = replace(found, labels=given[:, 0], chosen=chosen)
    if probabilities is not None:
        found = replace(found, probabilities=_probabilities(probabilities, count, model))
    return found


def agreement(
    model: Model | MulticlassModel, kind: str, given: object, own: Labels, tol: float
) -> Flags:
    """For each row, whether the user's outputs of this kind are those that a graph returned."""
    if kind == "labels":
        theirs = _table(given, kind, len(own), object)[:, 0].tolist()
        classes, group = np.unique(own, return_inverse=True)
        return places_of(theirs, classes.tolist()) == group
    values = _numbers(given, kind, len(own), model)
    # Of two classes' scores, one column is the larger class's.
    own = own[:, 1:] if (values.shape[1], own.shape[1]) == (1, 2) else own
    if values.shape != own.shape:
        return np.zeros(len(own), dtype=bool)
    return np.asarray(np.isclose(values, own, rtol=0, atol=tol, equal_nan=True).all(axis=1))


def are_shares(values: Floats) -> bool:
    """Whether each row has several numbers from 0 to 1 that sum to 1, as probabilities do."""
    is_whole = abs(values.sum(axis=1) - 1) < 0.02
    return values.shape[1] > 1 and bool(is_whole.all() and (abs(values - 0.5) <= 0.5).all())


def _table(given: object, name: str, count: int, kind: type) -> Labels:
    try:
        with np.errstate(invalid="ignore"):
            table: Labels = np.array(given, dtype=kind)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be an array of numbers, with a row for each of X.") from None
    if table.ndim not in (1, 2) or len(table) != count or not table.size:
        raise InputError(f"{name} has shape {table.shape}, and X has {counted(count, 'row')}.")
    return table.reshape(count, -1)


def _numbers(given: object, name: str, count: int, model: Model | MulticlassModel) -> Floats:
    """The outputs as a table. ONNX's ZipMap returns a dictionary for each row instead."""
    if isinstance(given, list) and given and all(isinstance(row, Mapping) for row in given):
        classes, keys = [] if model.classes is None else model.classes.tolist(), list(given[0])
        places = places_of(keys, classes).tolist()
        if sorted(places) != [*range(len(classes))] or any(len(row) != len(keys) for row in given):
            raise InputError(f"The keys in each row of {name} must be the model's classes.")
        given = [[row.get(keys[k], "") for k in np.argsort(places)] for row in given]
    return _table(given, name, count, float)


def _probabilities(given: object, count: int, model: Model | MulticlassModel) -> Floats:
    if model.classes is None or export_of(model).link is None:
        raise InputError(
            "This model is not logistic and carries no Platt coefficients, so it gives no "
            "probabilities to check. LIBSVM has them after -b 1, and SVC after probability=True."
        )
    p = _numbers(given, "probabilities", count, model)
    p = np.c_[1 - p, p] if p.shape[1] == 1 and len(model.classes) == 2 else p
    if p.shape[1] != len(model.classes):
        has = counted(p.shape[1], "column")
        raise InputError(f"probabilities has {has}, and the model {len(model.classes)} classes.")
    return p


def _readings(model: Model | MulticlassModel, columns: int) -> dict[str, Scoring]:
    """One column is always f. Several may also be laid out as the file's own runtime has them."""
    export, parts = export_of(model), len(model._functions)
    readings: dict[str, Scoring] = {"f": plain} if columns == parts else {}
    if isinstance(model, Model):
        if columns == 2 and model.classes is not None:
            for sign in export.first_signs:
                readings["f and -f" if sign > 0 else "-f and f"] = Rearranged([0, 0], [sign, -sign])
    else:
        if columns == parts and export.labels:
            readings["f in the file's own order and signs"] = _as_in_file(model)
        if model._by_pairs and columns == len(model.classes):
            readings["scikit-learn's scores for each class"] = ranked_votes
            readings["the votes for each class"] = votes
    if not readings:
        has = counted(columns, "column")
        raise InputError(f"decision has {has}, and the model {counted(parts, 'function')}.")
    return readings


def _as_in_file(model: MulticlassModel) -> Rearranged:
    """Classes come in the file's order, and a pair's value is positive for its first."""
    labels, place = export_of(model).labels, {key: k for k, key in enumerate(model.parts)}
    if not model._by_pairs:
        return Rearranged([place[label] for label in labels], [1] * len(labels))
    pairs = list(combinations(labels, 2))
    signs = [1 if first == max(first, second) else -1 for first, second in pairs]
    return Rearranged([place[tuple(sorted(pair))] for pair in pairs], signs)
