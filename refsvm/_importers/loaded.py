"""Another library's model as refsvm holds it: to predict with, and with a problem to be judged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._importers.functions import Functions
from refsvm._importers.labels import Label, places_of, spelled
from refsvm._importers.rounding import EXACT, Rounding
from refsvm._io.matrices import padded
from refsvm._io.model_json import widened_model
from refsvm._io.report import Finding, part_name
from refsvm._text import quoted
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Labels, Matrix
from refsvm._trusted.formulations import Problem
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import Link, Platt, wrong_label, wrong_value

_RUNTIME_TOL = 2e-3
"""A graph's own answer is taken to be the model's if it is that of an f within this."""


class Run(NamedTuple):
    """What a graph returned for some rows."""

    inner: Sequence[tuple[Model, Floats]]
    """Each function of the model, with the values that the runtime computed for it."""
    labels: Labels | None
    scores: Floats | None


class LaterSteps(NamedTuple):
    """The operators that follow the model in a graph. Only their own runtime can apply them."""

    name: str
    give_the_answer: bool
    """Whether they make the label or value themselves, and do not just pass on the model's."""
    run: Callable[[Matrix], Run]


@dataclass(frozen=True, eq=False, kw_only=True)
class Export:
    """What a library says of its model besides f. No verdict on the function depends on it."""

    labels: Sequence[Label] = ()
    """The classes in the library's order, unless the model has none or goes with any two."""
    link: Link | None = None
    """How the library makes probabilities of f, if it does."""
    first_signs: Sequence[int] = (-1,)
    """The signs that f may have in the first of two scores, the second being its negative."""
    later: LaterSteps | None = None
    has_any_width: bool = False
    """Whether data may have further columns, which no support vector uses."""
    rounding: Rounding = EXACT
    is_linear_solver: bool = False
    """Whether the trainer is known to work on w, with no kernel values."""
    tighter: str = ""
    """How to make the trainer go on for longer, in its own words, such as "-e 1e-5"."""
    step_limit: int | None = None
    """The most steps that the trainer was allowed, where that is recorded."""
    stopped_at_limit: bool = False
    """Whether the library itself said that it had not converged."""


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


def exported(functions: Functions, export: Export) -> Model | MulticlassModel:
    """The one model that these functions make, carrying what its library says besides f."""
    # A part's own `predict` is not the graph's answer, so a part knows nothing of later steps.
    own = export if None in functions else replace(export, later=None)
    parts = {
        key: LoadedModel(**{x.name: getattr(f, x.name) for x in fields(Model)}, _export=own)
        for key, f in sorted(functions.items())
    }
    if None in parts:
        return parts[None]
    classes = np.array(sorted(export.labels))
    return LoadedMulticlassModel(classes=classes, parts=parts, _export=export)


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


def require_own_answers(model: Model | MulticlassModel, X: Any) -> None:
    if export_of(model).later and (change := _changed_answer(model, validation.matrix(X))):
        raise UndecidedError(f"The graph does not predict as its model does: {change}.")


def notes_on_outputs(model: Model | MulticlassModel, X: Matrix) -> list[str]:
    """What is amiss in the library's own way from f to a label or a probability."""
    link, change = export_of(model).link, _changed_answer(model, X)
    slopes = link.coefficients[:, 0] if isinstance(link, Platt) else ()
    notes = [
        f"{'' if key is None else f'for {part_name(key)}, '}Platt's slope has the wrong sign "
        f"(A = {slope:.3g}): a class becomes less probable as f favours it more. Either the export "
        "lost a sign, or there were too few rows to fit A"
        for key, slope in zip(model._singles, slopes, strict=False)
        if slope > 0
    ]
    return [change, *notes] if change else notes


def _changed_answer(model: Model | MulticlassModel, X: Matrix) -> str:
    """A sentence on a row to which the graph's later operators do not give the model's answer."""
    later = export_of(model).later
    if later is None or not later.give_the_answer:
        return ""
    inner, labels, scores = later.run(X)
    # The runtime's own rounding of f is no change that a later operator made.
    errors = [abs(f.decision_function(X) - values).max(initial=0) for f, values in inner]
    allowed = _RUNTIME_TOL + 2 * max(errors)
    if model.classes is None:
        if scores is not None and (wrong := wrong_value(model, X, scores, allowed)):
            return f"{later.name} give row {wrong.row} another value than f"
    elif labels is not None:
        chosen = places_of(labels.tolist(), model.classes.tolist())
        if wrong := wrong_label(model, X, chosen, allowed):
            theirs, ours = spelled(labels[wrong.row]), spelled(model.classes[wrong.column])
            label = f"the label {quoted(theirs)}, where f gives {quoted(ours)}"
            return f"{later.name} give row {wrong.row} {label}"
    return ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Imported:
    """A model with its problem, or several as `members`, or the reason why there is none."""

    problem: Problem | str
    """The problem is only described in words where no one formulation states it."""
    model: Model | MulticlassModel | None = None
    export: Export = field(default_factory=Export)
    rows: Indices | None = None
    """The user's number for each row of the problem, where these differ."""
    members: Mapping[object, Imported] = field(default_factory=dict)
    obstacle: Finding | None = None
    """Why refsvm cannot state the problem."""
    doubt: str = ""
    """Why these may not be the rows or targets that the library trained on."""
    rivals: Mapping[str, Callable[[], Imported]] = field(default_factory=dict)
    """The same model with each other problem that its file may be for, by the flags for that."""
    defects: tuple[Finding, ...] = ()
    """What could not be read as the library documents it, such as a NaN or an index too large."""
    contradictions: Callable[[float], Iterable[Finding]] | None = None
    """Given a tolerance, it finds where the library's own outputs are not the model's."""
    notes: tuple[str, ...] = ()
    """What was assumed, and what is not judged."""
    is_file: bool = False
    rounding_cost: float = 0.0
    """Float32 in a model file has moved f by at most about this much."""
