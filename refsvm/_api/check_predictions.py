"""The public `check_predictions`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from refsvm._api.check import DEFAULT_TOL, unsettled
from refsvm._api.saving import load_model
from refsvm._diagnosis.runtimes import Trial, causes
from refsvm._errors import InputError, UndecidedError
from refsvm._importers.loaded import ScaledModel, export_of, on_same_columns, slope_notes
from refsvm._importers.returned import Returned, returned, spelled
from refsvm._io.model_json import functions_of
from refsvm._io.report import Finding, Report
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._text import apart, counted, quoted
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Floats, Matrix
from refsvm._trusted.arithmetic.mode import require_readable
from refsvm._trusted.arithmetic.rationals import round_down
from refsvm._trusted.frames import by_name
from refsvm._trusted.model import Model, MulticlassModel, read_points
from refsvm._trusted.rules.outputs import wrong_label, wrong_value
from refsvm._trusted.rules.probabilities import chances, wrong_probability
from refsvm._trusted.verdict import Verdict


def check_predictions(
    model: Any,
    X: Any,
    *,
    decision: Any = None,
    labels: Any = None,
    probabilities: Any = None,
    tol: Any = DEFAULT_TOL,
) -> Report:
    """Prove that what another runtime returned for X is this model's, or name the worst row.

    `model` is a model, a solution, or the path of a file that `load_model` reads. A value in
    `decision` passes if it is within `tol` of f, which is positive for the larger label. A label
    passes if some such value gives it, so a tie never fails. `probabilities`, with a column for
    each class in rising order, are held against the Platt coefficients in the model's file.

    Examples:
        >>> import refsvm
        >>> model, X = refsvm.Model.linear([1], -2), [[0], [2], [4]]
        >>> bool(refsvm.check_predictions(model, X, decision=[-2, 0, 2.001], labels=[-1, -1, 1]))
        True
    """
    tol = round_down(validation.positive(tol, "tol"))
    function, points, unscaled = _applied(model, X)
    outputs = returned(function, points.shape[0], decision, labels, probabilities)
    platt = export_of(function).platt
    keys = function.parts if isinstance(function, MulticlassModel) else [None]
    coefficients = np.array([platt[key] for key in keys]) if platt else None
    trial = Trial(function, points, outputs, coefficients)
    judge, subject = OutputJudge(tol), _described(function, unscaled is not None)
    try:
        require_readable(function)
        findings = tuple(judge.findings(trial))
        guarantee = None if findings else "; ".join(judge.guarantees(trial))
    except UndecidedError as error:
        return replace(unsettled(subject, error, tol), rule="outputs")
    worst = [finding.row for finding in findings if finding.row is not None]
    return Report(
        verdict=Verdict.FAIL if findings else Verdict.PASS,
        problem=subject,
        rule="outputs",
        tol=tol,
        guarantee=guarantee,
        findings=findings,
        diagnosis=causes(trial, worst, unscaled, tol, judge.passes) if findings else (),
        notes=(*slope_notes(platt), *_vacuity(trial, tol)),
    )


@dataclass(frozen=True)
class OutputJudge:
    """Puts the rules of `_trusted` to a trial, and their answers into words."""

    tol: float

    def findings(self, trial: Trial) -> Iterator[Finding]:
        found = (check(trial) for check in (self._on_values, self._on_labels, self._on_chances))
        return (finding for finding in found if finding is not None)

    def passes(self, trial: Trial) -> bool:
        return next(self.findings(trial), None) is None

    def guarantees(self, trial: Trial) -> Iterator[str]:
        outputs, rows = trial.outputs, f"on {counted(trial.X.shape[0], 'row')}, "
        if outputs.decision is not None:
            yield rows + self._reading(trial)
        if outputs.labels is not None:
            source = f"that of an f within {self.tol:g} of the model's"
            if self._are_likeliest(outputs):
                source = "the most probable class"
            yield f"{rows}each label is {source}"
        if outputs.probabilities is not None:
            yield (
                f"{rows}the probabilities follow from Platt's coefficients, to within "
                f"{self.tol:g} more than LIBSVM's own iteration leaves"
            )

    def _reading(self, trial: Trial) -> str:
        names = list(trial.outputs.readings)
        name = next((x for x in names[:-1] if self._as_read(trial, x) is None), names[-1])
        if name == "f":
            return f"each value is within {self.tol:g} of the model's"
        return f"the values are {name}, for an f within {self.tol:g} of the model's"

    def _on_values(self, trial: Trial) -> Finding | None:
        """Of several readings that all fail, the one that comes nearest is reported."""
        findings = []
        for name in trial.outputs.readings:
            if (finding := self._as_read(trial, name)) is None:
                return None
            findings.append(finding)
        return min(findings, key=lambda x: abs((x.value or 0) - (x.bound or 0)), default=None)

    def _as_read(self, trial: Trial, name: str) -> Finding | None:
        values, scoring = trial.outputs.decision, trial.outputs.readings[name]
        assert values is not None
        if (wrong := wrong_value(trial.model, trial.X, values, self.tol, scoring=scoring)) is None:
            return None
        value = float(values[wrong.row, wrong.column])
        f = trial.model.decision_function(trial.X[[wrong.row]]).reshape(1, -1)
        nearest_end = np.clip(value, *(end[0, wrong.column] for end in scoring(f, f)))
        due = float(nearest_end if np.isfinite(value) else wrong.due)
        (given, ours), column = apart(value, due), f" in column {wrong.column}"
        text = (
            f"has the value {given}{column * (values.shape[1] > 1)}, and the model gives {ours}"
            f"{'' if name == 'f' else f' (as {name})'}; {self.tol:g} is allowed"
        )
        return Finding("decision", text, row=wrong.row, value=value, bound=due)

    def _on_labels(self, trial: Trial) -> Finding | None:
        outputs, classes = trial.outputs, trial.model.classes
        if outputs.chosen is None or self._are_likeliest(outputs):
            return None
        assert outputs.labels is not None and classes is not None
        tries = [outputs.chosen]
        if classes.tolist() == [-1, 1]:
            # A runtime that returns the sign of f says 0 for a tie, where both labels must serve.
            is_tie = (outputs.chosen < 0) & [spelled(label) == "0" for label in outputs.labels]
            tries = [np.where(is_tie, k, outputs.chosen) for k in range(1 + is_tie.any())]
        found = (wrong_label(trial.model, trial.X, chosen, self.tol) for chosen in tries)
        if (wrong := next(filter(None, found), None)) is None:
            return None
        given, due = (
            quoted(spelled(x)) for x in (outputs.labels[wrong.row], classes[wrong.column])
        )
        unknown = ", which is no class of the model" * int(outputs.chosen[wrong.row] < 0)
        text = f"has the label {given}{unknown}, and the model gives {due}"
        return Finding("label", text, row=wrong.row)

    def _are_likeliest(self, outputs: Returned) -> bool:
        """With probabilities, svm-predict takes the label from those, and not from f."""
        p, chosen = outputs.probabilities, outputs.chosen
        if p is None or chosen is None or (chosen < 0).any():
            return False
        return bool((p[np.arange(len(p)), chosen] >= p.max(axis=1)).all())

    def _on_chances(self, trial: Trial) -> Finding | None:
        p, platt = trial.outputs.probabilities, trial.platt
        if p is None or platt is None:
            return None
        if (row := wrong_probability(trial.model, trial.X, p, platt, self.tol)) is None:
            return None
        text = f"has the probabilities {_listed(p[row])}, which Platt's coefficients do not give"
        if len(platt) == 1:
            r = chances(trial.model.decision_function(trial.X[[row]]), platt)
            text += f": they give {_listed(np.r_[1 - r, r])}"
        return Finding("probability", text, row=row)


def _applied(model: Any, X: Any) -> tuple[Model | MulticlassModel, Matrix, Matrix | None]:
    """The SVM, the points as it takes them, and the points as they were if it has a scaler."""
    if isinstance(model, str | Path):
        model = load_model(model)
    if isinstance(model, Solution | MulticlassSolution):
        model = model.model
    if not isinstance(model, Model | MulticlassModel | ScaledModel):
        raise InputError(
            f"Expected a refsvm model, a solution or a model file's path, not a "
            f"{type(model).__name__}. For a scikit-learn estimator, use check_fitted."
        )
    if isinstance(model, ScaledModel):
        return model.model, model.transform(X), validation.matrix(X)
    model, X = on_same_columns(model, by_name(X, functions_of(model)[0]._names))
    first = functions_of(model)[0]
    return model, read_points(X, first.n_features, first.kernel), None


def _described(model: Model | MulticlassModel, is_scaled: bool) -> str:
    task = "regression" if model.classes is None else f"{len(model.classes)} classes"
    scaler = ", behind a scaler that is applied in float64" * is_scaled
    return f"the model ({functions_of(model)[0].kernel}, {task}{scaler})"


def _vacuity(trial: Trial, tol: float) -> Iterator[str]:
    probes = trial.X[:: max(1, trial.X.shape[0] // 256)]
    if abs(trial.model.decision_function(probes)).max() <= tol:
        yield "f is itself about as small as tol on these rows, so this says little. Lower tol"


def _listed(values: Floats) -> str:
    return ", ".join(f"{value:.4g}" for value in values[:10]) + ", ..." * (len(values) > 10)
