"""Judge a model file against a data file. docs/model-files.md states the rules."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from refsvm._api.check import check
from refsvm._diagnosis.saving import blamed_on_saving
from refsvm._diagnosis.stopping import for_linear_solver
from refsvm._errors import InputError
from refsvm._importers import liblinear, libsvm, own_model
from refsvm._importers.libsvm_matching import RowIndex, match
from refsvm._importers.saved import Reading
from refsvm._io.dataset import Dataset
from refsvm._io.files import place_of, read_bytes
from refsvm._io.liblinear_model import parse_liblinear_model
from refsvm._io.libsvm_model import parse_libsvm_model
from refsvm._io.model_json import functions_of, parse_model
from refsvm._io.model_text import model_format
from refsvm._io.report import Report, Verdict
from refsvm._text import quoted
from refsvm._trusted.formulations import HardMargin, Regression, SoftMargin
from refsvm._trusted.formulations.multiclass import Multiclass, Problem
from refsvm._trusted.kernels import Precomputed
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.candidate import maps_to_rows

_FORMATS: dict[str, tuple[Any, Any]] = {
    "libsvm": (parse_libsvm_model, libsvm),
    "liblinear": (parse_liblinear_model, liblinear),
    "json": (parse_model, own_model),
}


class ModelFile:
    """A parsed model file of any format."""

    def __init__(self, source: str) -> None:
        stored, self.place = read_bytes(source), place_of(source)
        self.format = model_format(stored, self.place)
        parse, self._adapter = _FORMATS[self.format]
        self._contents = parse(stored, self.place)
        self.description: str = self._adapter.describe(self._contents)
        self.obstacle = self._adapter.obstacle(self._contents)

    def data_hints(self) -> dict[str, Any]:
        """Arguments of `read_data` that the model settles."""
        file = self._contents
        if self.format != "json":
            return {"precomputed": self.format == "libsvm" and file.vectors is None}
        is_table = isinstance(functions_of(file.model)[0].kernel, Precomputed)
        return {"precomputed": True} if is_table else {"layout": file.layout}

    def read(self, data: Dataset) -> Reading:
        return self._adapter.read(self._contents, data, self.place)


@dataclass(frozen=True, eq=False)
class Saved:
    """A model file and a data file, as a model and the problem that it should solve."""

    problem: Problem
    model: Model | MulticlassModel
    reading: Reading
    notes: tuple[str, ...]
    """What was assumed, and what could not be matched."""


def paired(file: ModelFile, data: Dataset, given: Mapping[str, Any], tol: float) -> Saved:
    """`given` has the problem's arguments that the user stated, with C=None for a hard margin."""
    reading = file.read(data)
    _require_same_classes(reading, data, file.place, given)
    problem = _problem(reading, given)
    parts = problem.parts if isinstance(problem, Multiclass) else {None: problem}
    index = cache(lambda digits: RowIndex(problem.X, digits))
    models, strangers = {}, []
    for key, part in parts.items():
        models[key], unmatched = _on_rows(part, reading.parts[key], reading, index, tol)
        strangers.append((unmatched, len(models[key].coef)))
    notes = [note for name, (_, note) in reading.assumed.items() if name not in given]
    if max(strangers)[0]:
        notes.append(
            "{:,} of {:,} support vectors are not training rows, so the weaker gap rule applies. "
            "Was the model trained on this file, scaled in this way?".format(*max(strangers))
        )
    model = (
        MulticlassModel.from_parts(problem, models)
        if isinstance(problem, Multiclass)
        else models[None]
    )
    return Saved(problem, model, reading, (*reading.notes, *notes))


def check_saved(saved: Saved, *, tol: float, rule: str, compare: bool | None) -> Report:
    """The function as it was saved is judged, whatever the trainer had in memory."""
    report = check(saved.problem, saved.model, tol=tol, rule=rule, compare=compare)
    if report.verdict != Verdict.FAIL or compare is False:
        return report
    if saved.reading.is_linear_solver:
        return for_linear_solver(report)
    return blamed_on_saving(saved.problem, saved.model, report, saved.reading.header_digits)


def _problem(reading: Reading, given: Mapping[str, Any]) -> Problem:
    kernel = next(iter(reading.parts.values())).kernel
    kind: Any = reading.kind
    if given.get("C") is None and ("C" in given or kind is HardMargin):
        if kind not in (HardMargin, SoftMargin):
            raise InputError("--hard needs a model of two classes. Give its C instead.")
        for name in sorted(given.keys() - {"C"}):
            raise InputError(f"{_flag(name)} does not go with a hard margin.")
        if reading.stated.get("intercept", "free") != "free" or "intercept" in reading.assumed:
            raise InputError("--hard needs a model with a free intercept. Give its C instead.")
        return HardMargin(reading.X, reading.y, kernel=kernel)
    if "C" not in given:
        raise InputError(
            "Missing option -C: a model file does not settle C, and refsvm never guesses it. "
            "Give the C that the model was trained with (svm-train's default is -C 1)."
        )
    for name in {"class_weight" if kind is Regression else "epsilon"} & given.keys():
        task = "a regression model" if kind is Regression else "a classifier"
        raise InputError(f"{_flag(name)} does not go with {task}.")
    defaults = {name: value for name, (value, _) in reading.assumed.items()}
    arguments = {**defaults, **reading.stated, **given}
    if "intercept_scaling" in given and arguments.get("intercept") != "penalized":
        raise InputError("--intercept-scaling needs --intercept penalized.")
    kind = SoftMargin if kind is HardMargin else kind
    return kind(reading.X, reading.y, kernel=kernel, **arguments)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _require_same_classes(
    reading: Reading, data: Dataset, place: str, given: Mapping[str, Any]
) -> None:
    if reading.kind is Regression:
        return
    labels, first = np.unique(reading.y, return_index=True)
    if len(labels) == 1:
        raise InputError(f"{data.source}: has only one class, and an SVM needs two.")
    if reading.labels is None:
        return
    known, advice = set(reading.labels), "Give the data that it was trained on."
    weight = np.asarray(given.get("sample_weight", ()))
    may_drop = weight.shape == reading.y.shape and len(known) > 1
    used = set((reading.y[weight != 0] if may_drop else labels).tolist())
    for label, line in zip(labels.tolist(), data.lines[first], strict=True):
        if label in used and label not in known:
            raise InputError(
                f"{data.source}, line {line}: {place} has no class {_shown(label)}. {advice}"
            )
    for label in sorted(known - set(labels.tolist())):
        raise InputError(
            f"{data.source}: no row has the label {_shown(label)}, which {place} has. {advice}"
        )


def _shown(label: Any) -> str:
    return quoted(label) if isinstance(label, str) else f"{label:.15g}"


def _on_rows(
    problem: Any, model: Model, reading: Reading, index: Any, tol: float
) -> tuple[Model, int]:
    """The model with the row of each centre, or else the count of centres that have none."""
    is_settled = model.centres is None or isinstance(model.kernel, Precomputed)
    if is_settled or maps_to_rows(problem.X, model):
        return model, 0
    missing = []
    for digits in reading.digits:
        rows = match(problem, model, index(digits), tol)
        for doubt in (None, digits):
            placed = replace(model, rows=rows, _digits=doubt)
            if maps_to_rows(problem.X, placed):
                return placed, 0
        missing.append(int(np.sum(rows < 0)) or len(rows))
    return replace(model, rows=None), min(missing)
