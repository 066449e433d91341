"""The public `check_predictions`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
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
    changed_answer,
    export_of,
    on_same_columns,
    slope_notes,
    with_link,
)
from refsvm._importers.returned import Returned, agreement, are_shares, returned
from refsvm._importers.sklearn.kinds import holds_svm
from refsvm._importers.sklearn.predictor import predictor_of
from refsvm._io.dataset import Dataset
from refsvm._io.report import Finding, Report, undecided
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._text import apart, counted, quoted
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Floats, Matrix, Number
from refsvm._trusted.arithmetic.mode import require_readable
from refsvm._trusted.arithmetic.rationals import round_down
from refsvm._trusted.frames import by_name
from refsvm._trusted.model import Model, MulticlassModel, read_points
from refsvm._trusted.rules.outputs import Mismatch, wrong_label, wrong_value
from refsvm._trusted.rules.probabilities import wrong_probability
from refsvm._trusted.verdict import Verdict

_NOUNS = {"decision": "values", "labels": "labels", "probabilities": "probabilities"}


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
    judge, subject = OutputJudge(tol), "this model"
    try:
        source = _model_of(model)
        function, points = _applied(source, X)
        subject = _described(function, source)
        made = judge.made_by_later_steps(function, points, given)
    except UndecidedError as error:
        return undecided(subject, "out_of_scope", str(error), tol=tol, rule="outputs")
    trial = _trial(function, points, {kind: x for kind, x in given.items() if kind not in made})
    try:
        require_readable(function)
        findings = tuple(judge.findings(trial))
        guarantee = None if findings else "; ".join([*judge.guarantees(trial), *made.values()])
    except UndecidedError as error:
        return replace(unsettled(subject, error, tol), rule="outputs")
    if any(finding.code == "decision" for finding in findings):
        judge.require_no_probabilities(trial)
    worst = [finding.row for finding in findings if finding.row is not None]
    raw = _raw_rows(X, points) if findings and isinstance(source, PipelineModel) else None
    notes = [changed_answer(function, points)]
    return Report(
        verdict=Verdict.FAIL if findings else Verdict.PASS,
        problem=subject,
        rule="outputs",
        tol=tol,
        guarantee=guarantee,
        findings=findings,
        diagnosis=causes(replace(trial, unscaled=raw), worst, tol, judge.passes)
        if findings
        else (),
        notes=(*filter(None, notes), *slope_notes(function, trial.link), *_vacuity(trial, tol)),
    )


@dataclass(frozen=True)
class OutputJudge:
    """Puts the rules of `_trusted` to a trial, and their answers into words."""

    tol: float

    def findings(self, trial: Trial) -> Iterator[Finding]:
        found = (check(trial) for check in (self._on_values, self._on_labels, self._on_chances))
        return (finding for finding in found if finding is not None)

    def passes(self, trial: Trial) -> bool:
        """The same as having no findings, but quicker, since none is put into words."""
        if trial.outputs.decision is not None and self._reading(trial) is None:
            return False
        return self._on_labels(trial) is None and self._on_chances(trial) is None

    def made_by_later_steps(
        self, model: Model | MulticlassModel, X: Matrix, given: Mapping[str, object]
    ) -> dict[str, str]:
        """The guarantee for each given output that is not the model's, but its graph's.

        refsvm cannot bound what those operators do. So onnxruntime's own run is the witness: its f
        is proven to be near the model's, and the outputs are compared with what it makes of that.
        """
        later, made = export_of(model).later, dict[str, str]()
        if later is None or self._accepts(model, X, given):
            return made
        if not (run := later.run(X)).has_right_f(X, self.tol):
            return made
        for kind, values in given.items():
            own = run.labels if kind == "labels" else run.scores
            kinds = [kind] if kind == "labels" else ["decision", "probabilities"]
            readable: list[Mapping[str, object]] = [
                {kind: values},
                *({each: own} for each in kinds),
            ]
            if own is None or any(self._accepts(model, X, each) for each in readable):
                continue
            agrees, noun = agreement(model, kind, values, own, self.tol), _NOUNS[kind]
            steps = f"the operators after the model ({later.names})"
            if agrees.all():
                near = "" if kind == "labels" else f"within {self.tol:g} of "
                made[kind] = (
                    f"on {counted(len(agrees), 'row')}, the {noun} are {near}those that {steps} "
                    f"make of an f within {self.tol:g} of the model's"
                )
            elif agrees.mean() > 0.5 or (kind == "probabilities" and not export_of(model).link):
                raise UndecidedError(
                    f"The {noun} come from {steps}, and at row {agrees.argmin()} are not what "
                    "onnxruntime gives. refsvm cannot bound how far those operators move an error "
                    "in f. Give the values of f instead."
                )
        return made

    def require_no_probabilities(self, trial: Trial) -> None:
        """Values that are not f may not have been meant for it."""
        values = trial.outputs.decision
        assert values is not None
        if are_shares(values) or self._accepts(trial.model, trial.X, {"probabilities": values}):
            raise InputError(
                "These are probabilities, and not values of f. Give them as probabilities."
            )
        if are_shares(values / 100) or are_shares(np.exp(values.clip(max=1))):
            raise InputError(
                "These are percentages or logarithms of probabilities, and not values of f. Give "
                "the probabilities themselves."
            )

    def _accepts(
        self, model: Model | MulticlassModel, X: Matrix, given: Mapping[str, object]
    ) -> bool:
        try:
            return self.passes(_trial(model, X, given))
        except InputError:
            return False

    def guarantees(self, trial: Trial) -> Iterator[str]:
        outputs, rows = trial.outputs, f"on {counted(trial.X.shape[0], 'row')}, "
        names = list(outputs.readings)
        if (name := names[0] if len(names) == 1 else self._reading(trial)) == "f":
            yield f"{rows}each value is within {self.tol:g} of the model's"
        elif name is not None:
            span = f"the range of {name}, for an f within {self.tol:g} of the model's"
            yield f"{rows}each value is in {span}"
        if outputs.labels is not None:
            source = f"that of an f within {self.tol:g} of the model's"
            if self._are_likeliest(outputs):
                source = "the most probable class"
            yield f"{rows}each label is {source}"
        if outputs.probabilities is not None and trial.link is not None:
            yield rows + trial.link.guarantee.format(tol=self.tol, source=trial.link.source)

    def _reading(self, trial: Trial) -> str | None:
        """The first reading under which the values are the model's."""
        return next((name for name, wrong in self._mismatches(trial) if wrong is None), None)

    def _mismatches(self, trial: Trial) -> Iterator[tuple[str, Mismatch | None]]:
        if (values := trial.outputs.decision) is not None:
            for name, scoring in trial.outputs.readings.items():
                yield name, wrong_value(trial.model, trial.X, values, self.tol, scoring=scoring)

    def _on_values(self, trial: Trial) -> Finding | None:
        """Of several readings that all fail, the one that comes nearest is reported."""
        if self._reading(trial) is not None:
            return None
        findings = (self._worded(trial, name, x) for name, x in self._mismatches(trial) if x)
        return min(findings, key=lambda x: abs((x.value or 0) - (x.bound or 0)), default=None)

    def _worded(self, trial: Trial, name: str, wrong: Mismatch) -> Finding:
        values, scoring = trial.outputs.decision, trial.outputs.readings[name]
        assert values is not None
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
        p, link = trial.outputs.probabilities, trial.link
        if p is None or link is None:
            return None
        if (row := wrong_probability(trial.model, trial.X, p, link, self.tol)) is None:
            return None
        text = f"has the probabilities {_listed(p[row])}, which {link.source} does not give"
        f = trial.model.decision_function(trial.X[[row]]).reshape(1, -1)
        if (due := link.probabilities(f)) is not None:
            text += f": it gives {_listed(due[0])}"
        return Finding("probability", text, row=row)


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


def _vacuity(trial: Trial, tol: float) -> Iterator[str]:
    probes = trial.X[:: max(1, trial.X.shape[0] // 256)]
    if abs(trial.model.decision_function(probes)).max() <= tol:
        yield "f is itself about as small as tol on these rows, so this says little. Lower tol"


def _listed(values: Floats) -> str:
    return ", ".join(f"{value:.4g}" for value in values[:10]) + ", ..." * (len(values) > 10)
