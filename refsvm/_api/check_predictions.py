"""The public `check_predictions`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from refsvm._api.check import DEFAULT_TOL, unsettled
from refsvm._api.saving import load_model
from refsvm._diagnosis.outputs import Trial, causes
from refsvm._errors import InputError, UndecidedError
from refsvm._importers.conventions import link_of
from refsvm._importers.labels import spelled
from refsvm._importers.loaded import (
    PipelineModel,
    export_of,
    notes_on_outputs,
    on_same_columns,
    with_link,
)
from refsvm._importers.returned import agreement, are_shares, returned
from refsvm._importers.rounding import some_rows
from refsvm._importers.sklearn.kinds import holds_svm
from refsvm._importers.sklearn.predictor import predictor_of
from refsvm._io.dataset import Dataset
from refsvm._io.report import Finding, Report, undecided
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._text import apart, counted, quoted
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Matrix, Number
from refsvm._trusted.arithmetic.mode import require_readable
from refsvm._trusted.arithmetic.rationals import round_down
from refsvm._trusted.model import Model, MulticlassModel, read_points
from refsvm._trusted.rules.outputs import wrong_label, wrong_probability, wrong_value
from refsvm._trusted.validation import by_name
from refsvm._trusted.verdict import Verdict

_NOUNS = {"decision": "values", "labels": "labels", "probabilities": "probabilities"}
_VACUOUS = "f is itself about as small as tol on these rows, so this says little. Lower tol"


def check_predictions(
    model: Any,
    X: Any,
    *,
    decision: Any = None,
    labels: Any = None,
    probabilities: Any = None,
    tol: Number = DEFAULT_TOL,
) -> Report:
    """Prove that what another runtime returned for X is this model's, or name the worst row.

    `model` is a model, a solution, a fitted scikit-learn estimator or pipeline, or the path of a
    file that `load_model` reads. A value in `decision` passes if it is within `tol` of f, which is
    positive for the larger label. A label passes if some such value gives it, so a tie never
    fails. `probabilities` have a column for each class, in rising order. They are held against the
    model's own: a logistic or multinomial model's, or those of its Platt coefficients.

    Examples:
        >>> import refsvm
        >>> model, X = refsvm.Model.linear([1], -2), [[0], [2], [4]]
        >>> bool(refsvm.check_predictions(model, X, decision=[-2, 0, 2.001], labels=[-1, -1, 1]))
        True
    """
    tol = round_down(validation.positive(tol, "tol"))
    given = {"decision": decision, "labels": labels, "probabilities": probabilities}
    given = {kind: values for kind, values in given.items() if values is not None}
    if not given:
        raise InputError("Give the outputs to check: decision, labels or probabilities.")
    subject = "this model"
    try:
        source = _model_of(model)
        function, points = _applied(source, X)
        subject = _described(function, source)
        made = _made_by_later_steps(function, points, given, tol)
    except UndecidedError as error:
        return undecided(subject, "out_of_scope", str(error), tol=tol, rule="outputs")
    trial = _trial(function, points, {kind: x for kind, x in given.items() if kind not in made})
    try:
        require_readable(function)
        results = [*_judged(trial, tol), *made.values()]
    except UndecidedError as error:
        return replace(unsettled(subject, error, tol), rule="outputs")
    notes = notes_on_outputs(function, points)
    if abs(function.decision_function(some_rows(points))).max() <= tol:
        notes.append(_VACUOUS)
    report = Report(verdict=Verdict.PASS, problem=subject, rule="outputs", tol=tol, notes=(*notes,))
    if not (findings := tuple(each for each in results if isinstance(each, Finding))):
        rows = counted(points.shape[0], "row")
        return replace(report, guarantee="; ".join(f"on {rows}, {each}" for each in results))
    if findings[0].code == "decision":
        _require_no_probabilities(trial, tol)
    if isinstance(source, PipelineModel):
        trial = replace(trial, unscaled=_raw_rows(X, points))
    worst = [finding.row for finding in findings if finding.row is not None]
    diagnosis = causes(trial, worst, tol, partial(_passes, tol=tol))
    return replace(report, verdict=Verdict.FAIL, findings=findings, diagnosis=diagnosis)


def _judged(trial: Trial, tol: float) -> Iterator[Finding | str]:
    """For each kind of output that was given: what is wrong with it, or else what is proven."""
    outputs = trial.outputs
    if outputs.decision is not None:
        yield _on_values(trial, outputs.decision, tol)
    if outputs.chosen is not None:
        yield _on_labels(trial, outputs.chosen, tol)
    if outputs.probabilities is not None:
        yield _on_probabilities(trial, outputs.probabilities, tol)


def _passes(trial: Trial, tol: float) -> bool:
    """Whether there is no finding. Wrong values are not put into words, since that is slow."""
    values, readings = trial.outputs.decision, trial.outputs.readings.values()
    if values is not None and all(
        wrong_value(trial.model, trial.X, values, tol, scoring=scoring) for scoring in readings
    ):
        return False
    others = replace(trial, outputs=replace(trial.outputs, decision=None))
    return not any(isinstance(each, Finding) for each in _judged(others, tol))


def _on_values(trial: Trial, values: Floats, tol: float) -> Finding | str:
    """The values may pass under any reading. If all fail, the nearest one is reported."""
    model, findings = trial.model, []
    for name, scoring in trial.outputs.readings.items():
        if (wrong := wrong_value(model, trial.X, values, tol, scoring=scoring)) is None:
            reading = "" if name == "f" else f"in the range of {name}, for an f "
            return f"each value is {reading}within {tol:g} of the model's"
        value = float(values[wrong.row, wrong.column])
        f = model.decision_function(trial.X[[wrong.row]]).reshape(1, -1)
        nearest_end = np.clip(value, *(end[0, wrong.column] for end in scoring(f, f)))
        due = float(nearest_end if np.isfinite(value) else wrong.due)
        theirs, ours = apart(value, due)
        theirs += f" in column {wrong.column}" if values.shape[1] > 1 else ""
        ours += "" if name == "f" else f" (as {name})"
        text = f"has the value {theirs}, and the model gives {ours}; {tol:g} is allowed"
        findings.append(Finding("decision", text, row=wrong.row, value=value, bound=due))
    return min(findings, key=lambda x: abs((x.value or 0) - (x.bound or 0)))


def _on_labels(trial: Trial, chosen: Indices, tol: float) -> Finding | str:
    labels, p, classes = trial.outputs.labels, trial.outputs.probabilities, trial.model.classes
    assert labels is not None and classes is not None
    # With probabilities, svm-predict takes the label from those, and not from f.
    if p is not None and np.all((chosen >= 0) & (p[np.arange(len(p)), chosen] >= p.max(axis=1))):
        return "each label is the most probable class"
    tries = [chosen]
    if classes.tolist() == [-1, 1]:
        # A runtime that returns the sign of f says 0 for a tie, where both labels must serve.
        is_tie = (chosen < 0) & [spelled(label) == "0" for label in labels]
        tries = [np.where(is_tie, 0, chosen), np.where(is_tie, 1, chosen)] if any(is_tie) else tries
    for each in tries:
        if wrong := wrong_label(trial.model, trial.X, each, tol):
            theirs, ours = quoted(spelled(labels[wrong.row])), spelled(classes[wrong.column])
            theirs += ", which is no class of the model" if chosen[wrong.row] < 0 else ""
            text = f"has the label {theirs}, and the model gives {quoted(ours)}"
            return Finding("label", text, row=wrong.row)
    return f"each label is that of an f within {tol:g} of the model's"


def _on_probabilities(trial: Trial, p: Floats, tol: float) -> Finding | str:
    link = trial.link
    assert link is not None
    if (wrong := wrong_probability(trial.model, trial.X, p, link, tol)) is None:
        return link.guarantee.format(tol=tol, source=link.source)
    text = f"has the probabilities {_listed(p[wrong.row])}, which {link.source} does not give"
    f = trial.model.decision_function(trial.X[[wrong.row]]).reshape(1, -1)
    if (due := link.probabilities(f)) is not None:
        text += f": it gives {_listed(due[0])}"
    return Finding("probability", text, row=wrong.row)


def _made_by_later_steps(
    model: Model | MulticlassModel, X: Matrix, given: Mapping[str, object], tol: float
) -> dict[str, str]:
    """What is proven of each given output that is not the model's, but its graph's.

    refsvm cannot bound what those operators do. So onnxruntime's own run is the witness: its f is
    proven to be near the model's, and the outputs are compared with what it makes of that.
    """
    later, accepts = export_of(model).later, partial(_accepts, model, X, tol)
    if later is None or accepts(**given):
        return {}
    run, made = later.run(X), {}
    if any(wrong_value(f, X, values, tol) for f, values in run.inner):
        return {}
    for kind, values in given.items():
        own = run.labels if kind == "labels" else run.scores
        if own is None or accepts(**{kind: values}):
            continue
        # Where the graph returns what the model does, the given outputs are held against the model.
        meanings = ["labels"] if kind == "labels" else ["decision", "probabilities"]
        if any(accepts(**{meaning: own}) for meaning in meanings):
            continue
        agrees, noun = agreement(model, kind, values, own, tol), _NOUNS[kind]
        if agrees.all():
            near = "" if kind == "labels" else f"within {tol:g} of "
            made[kind] = (
                f"the {noun} are {near}those that {later.name} make of an f within {tol:g} of the "
                "model's"
            )
        elif agrees.mean() > 0.5 or (kind == "probabilities" and not export_of(model).link):
            raise UndecidedError(
                f"The {noun} come from {later.name}, and at row {agrees.argmin()} are not what "
                "onnxruntime gives. refsvm cannot bound how far those operators move an error in "
                "f. Give the values of f instead."
            )
    return made


def _require_no_probabilities(trial: Trial, tol: float) -> None:
    """Values that are not f may not have been meant for it."""
    values = trial.outputs.decision
    assert values is not None
    if are_shares(values) or _accepts(trial.model, trial.X, tol, probabilities=values):
        raise InputError(
            "These are probabilities, and not values of f. Give them as probabilities."
        )
    if are_shares(values / 100) or are_shares(np.exp(values.clip(max=1))):
        raise InputError(
            "These are percentages or logarithms of probabilities, and not values of f. Give the "
            "probabilities themselves."
        )


def _accepts(model: Model | MulticlassModel, X: Matrix, tol: float, **given: object) -> bool:
    """Whether the outputs have a shape that the model can give, and pass."""
    try:
        return _passes(_trial(model, X, given), tol)
    except InputError:
        return False


def _trial(model: Model | MulticlassModel, X: Matrix, given: Mapping[str, object]) -> Trial:
    return Trial(model, X, returned(model, X.shape[0], **given), export_of(model).link)


def _model_of(source: object) -> Model | MulticlassModel | PipelineModel:
    if isinstance(source, str | Path):
        return load_model(source)
    if isinstance(source, Model | MulticlassModel | PipelineModel):
        return source
    if isinstance(source, Solution | MulticlassSolution):
        return with_link(source.model, link_of(source.problem))
    if holds_svm(source):
        return predictor_of(source)
    raise InputError(
        "Expected a refsvm model, a solution, a model file's path, or a fitted scikit-learn SVM or "
        f"logistic regression, not a {type(source).__name__}."
    )


def _applied(
    source: Model | MulticlassModel | PipelineModel, X: Any
) -> tuple[Model | MulticlassModel, Matrix]:
    """The model itself, and the points as it takes them."""
    if isinstance(source, PipelineModel):
        return _applied(source.model, source.transform(X))
    model, X = on_same_columns(source, by_name(X, source._functions[0]._names))
    first = model._functions[0]
    return model, read_points(X, first.n_features, first.kernel)


def _raw_rows(X: Any, points: Matrix) -> Matrix | None:
    """The rows before a pipeline's steps, if the model could have been given them by mistake."""
    with suppress(InputError):
        raw = validation.matrix(X.X if isinstance(X, Dataset) else X)
        return raw if raw.shape == points.shape else None
    return None


def _described(model: Model | MulticlassModel, source: object) -> str:
    task = "regression" if model.classes is None else f"{len(model.classes)} classes"
    kernels = {str(f.kernel) for f in model._functions}
    steps = f", on the rows from {source.steps}" if isinstance(source, PipelineModel) else ""
    return f"the model ({kernels.pop() if len(kernels) == 1 else 'several kernels'}, {task}{steps})"


def _listed(values: Floats) -> str:
    return ", ".join(f"{value:.4g}" for value in values[:10]) + ", ..." * (len(values) > 10)
