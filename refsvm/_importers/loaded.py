"""Other tools' models as `load_model` returns them, with what their tools say besides f."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._importers.labels import Label, places_of, spelled
from refsvm._importers.matching import ALL_DIGITS, RowIndex
from refsvm._io.matrices import padded
from refsvm._io.model_json import widened_model
from refsvm._io.report import part_name
from refsvm._text import quoted
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Floats, Labels, Matrix
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import wrong_label, wrong_value
from refsvm._trusted.rules.probabilities import Link, Platt

Functions: TypeAlias = Mapping[Any, Model]
"""The keys are classes or pairs, as of a problem's parts. A lone function is under None."""

_RUNTIME_TOL = 2e-3
"""A graph's own answer is taken to be the model's if it is that of an f within this."""


@dataclass(frozen=True, eq=False)
class Run:
    """What a graph returned for some rows."""

    inner: Sequence[tuple[Model, Floats]]
    """Each function of the model, with the values that the runtime computed for it."""
    labels: Labels | None
    scores: Floats | None

    def has_right_f(self, X: Matrix, tol: float) -> bool:
        return not any(wrong_value(f, X, values, tol) for f, values in self.inner)


@dataclass(frozen=True, eq=False)
class LaterSteps:
    """The operators that follow the model in a graph. Only their own runtime can apply them."""

    names: str
    give_the_answer: bool
    """Whether they make the label or value themselves, and do not just pass on the model's."""
    run: Callable[[Matrix], Run]


@dataclass(frozen=True, eq=False, kw_only=True)
class Export:
    """How a tool's own runtime reads the model, and lays out what it returns."""

    labels: Sequence[Label] = ()
    """The classes, in the tool's order."""
    link: Link | None = None
    """How it makes probabilities of f, if it does."""
    step_limit: int | None = None
    """The most steps that its trainer was allowed, if the file records that."""
    has_any_width: bool = False
    """Whether data may have further columns, which no support vector uses."""
    first_signs: Sequence[int] = (-1,)
    """The signs that f may have in the first of two scores, the second being its negative."""
    later: LaterSteps | None = None
    digits: Sequence[int] = (ALL_DIGITS,)
    row_index: type[RowIndex] = RowIndex
    """With this index and `digits`, `check` finds the rows of support vectors that were rounded."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoadedModel(Model):
    _export: Export

    def decision_function(self, X: Any) -> Floats:
        if not self._export.has_any_width:
            return super().decision_function(X)
        model, X = on_same_columns(self, X)
        return Model.decision_function(model._functions[0], X)

    def predict(self, X: Any) -> Labels:
        answers = super().predict(X)
        require_own_answers(self, X)
        return answers


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LoadedMulticlassModel(MulticlassModel):
    _export: Export

    def predict(self, X: Any) -> Labels:
        answers = super().predict(X)
        require_own_answers(self, X)
        return answers


@dataclass(frozen=True, eq=False, repr=False)
class PipelineModel:
    """A model behind other steps. It takes raw rows, and `model` takes `transform` of them."""

    model: Model | MulticlassModel
    transform: Callable[[Any], Matrix]
    steps: str
    """The names of the steps."""

    @property
    def classes(self) -> Labels | None:
        return self.model.classes

    def decision_function(self, X: Any) -> Floats:
        return self.model.decision_function(self.transform(X))

    def predict(self, X: Any) -> Labels:
        return self.model.predict(self.transform(X))

    def __repr__(self) -> str:
        return f"<PipelineModel: {self.model!r} behind {self.steps}>"


def by_class(functions: Sequence[Model], labels: Sequence[Label]) -> Functions:
    """Key the functions, each of which scores its label against the rest."""
    pairs = zip(labels, functions, strict=True)
    return {label: replace(f, classes=np.array([-1, 1])) for label, f in pairs}


def by_pair(functions: Sequence[Model], labels: Sequence[Label]) -> Functions:
    """Key a function for each pair, and make it positive for the larger label and not the first.

    Without labels there is one function, of a regression.
    """
    if not labels:
        return {None: replace(functions[0], classes=None)}
    keyed: dict[object, Model] = {}
    for (first, second), f in zip(combinations(labels, 2), functions, strict=True):
        pair = tuple(sorted([first, second]))
        f = f if pair[1] == first else negative_of(f)
        keyed[pair if len(labels) > 2 else None] = replace(f, classes=np.array(pair))
    return keyed


def negative_of(f: Model) -> Model:
    return replace(f, coef=-f.coef, b=0 - f.b)


def exported(functions: Functions, export: Export) -> Model | MulticlassModel:
    """The one model that these functions make, carrying what its tool says besides f."""
    # A part's own `predict` is not the graph's answer, so a part knows nothing of later steps.
    own = export if None in functions else replace(export, later=None)
    parts = {
        key: LoadedModel(**{x.name: getattr(f, x.name) for x in fields(Model)}, _export=own)
        for key, f in functions.items()
    }
    if None in parts:
        return parts[None]
    classes, ordered = np.array(sorted(export.labels)), {key: parts[key] for key in sorted(parts)}
    return LoadedMulticlassModel(classes=classes, parts=ordered, _export=export)


def with_link(model: Model | MulticlassModel, link: Link | None) -> Model | MulticlassModel:
    """One of refsvm's own models, carrying how its problem makes probabilities, if it does."""
    if link is None or model.classes is None:
        return model
    return exported(model._singles, Export(labels=model.classes.tolist(), link=link))


def export_of(model: Model | MulticlassModel) -> Export:
    return model._export if isinstance(model, LoadedModel | LoadedMulticlassModel) else Export()


def on_same_columns(
    model: Model | MulticlassModel, X: Any
) -> tuple[Model | MulticlassModel, Matrix]:
    """Where a file does not record the number of features, the model and X with zeros added."""
    X, first = validation.matrix(X), model._functions[0]
    if not export_of(model).has_any_width:
        return model, X
    if first.kernel._is_table:
        return model, X[:, : first.n_features]
    width = max(X.shape[1], first.n_features)
    return widened_model(model, width), padded(X, width)


def changed_answer(model: Model | MulticlassModel, X: Matrix) -> str:
    """A sentence on a row to which the graph's later operators do not give the model's answer."""
    later = export_of(model).later
    if later is None or not later.give_the_answer:
        return ""
    run = later.run(X)
    # The runtime's own rounding of f is no change that a later operator made.
    errors = [abs(f.decision_function(X) - values).max(initial=0) for f, values in run.inner]
    allowed, start = _RUNTIME_TOL + 2 * max(errors), f"operators after the model ({later.names})"
    if model.classes is None:
        wrong = None if run.scores is None else wrong_value(model, X, run.scores, allowed)
        return f"the {start} give row {wrong.row} another value than f" if wrong else ""
    if run.labels is None:
        return ""
    chosen = places_of(run.labels.tolist(), model.classes.tolist())
    if (wrong := wrong_label(model, X, chosen, allowed)) is None:
        return ""
    theirs, ours = (
        quoted(spelled(x)) for x in (run.labels[wrong.row], model.classes[wrong.column])
    )
    return f"the {start} give row {wrong.row} the label {theirs}, where f gives {ours}"


def require_own_answers(model: Model | MulticlassModel, X: Any) -> None:
    if export_of(model).later and (change := changed_answer(model, validation.matrix(X))):
        raise UndecidedError(f"The graph does not predict as its model does: {change}.")


def slope_notes(model: Model | MulticlassModel, link: Link | None) -> tuple[str, ...]:
    slopes = link.coefficients[:, 0] if isinstance(link, Platt) else ()
    return tuple(
        f"{'' if key is None else f'for {part_name(key)}, '}Platt's slope has the wrong sign "
        f"(A = {slope:.3g}): a class becomes less probable as f favours it more. Either the export "
        "lost a sign, or there were too few rows to fit A"
        for key, slope in zip(model._singles, slopes, strict=False)
        if slope > 0
    )
