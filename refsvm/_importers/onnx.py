"""An ONNX file, as a model of its training data."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._importers import float32
from refsvm._importers.conventions import Formulation, OwnClassWeighted
from refsvm._importers.expansions import (
    ONE_CLASS,
    functions_of_pairs,
    kernel_obstacle,
    platt_of_pairs,
    stored_kernel,
)
from refsvm._importers.libsvm import FORMULATIONS
from refsvm._importers.loaded import Export, Scaler
from refsvm._importers.pairing import Aligned, ModelFile, with_columns
from refsvm._io.cells import plain_number
from refsvm._io.dataset import Dataset
from refsvm._io.onnx_model import OnnxModel
from refsvm._io.report import Finding
from refsvm._text import counted, quoted
from refsvm._trusted.formulations import Regression, SoftMargin
from refsvm._trusted.model import Model

_CLASSIFIER = Formulation(SoftMargin, OwnClassWeighted)
_LINEAR: dict[tuple[str, str], tuple[Formulation, str, dict[str, object]]] = {
    ("LinearClassifier", "NONE"): (_CLASSIFIER, "LinearSVC", {"loss": "squared_hinge"}),
    ("LinearClassifier", "LOGISTIC"): (
        _CLASSIFIER,
        "LogisticRegression",
        {"loss": "logistic", "intercept": "free"},
    ),
    ("LinearRegressor", "NONE"): (
        Formulation(Regression),
        "LinearSVR",
        {"loss": "epsilon_insensitive"},
    ),
}
"""The operator names no problem, so that of the estimator which it usually stands for is taken."""
_SCALED = "the model has a scaler, so the problem is stated on the rows as that scales them"


class OnnxFile(ModelFile):
    format, tool, opening = "onnx", "ONNX", "a binary header"
    takes_encoding, float32_numbers = False, "all"
    digits, header_digits = (float32.DIGITS,), float32.DIGITS

    def __init__(self, stored: bytes, place: str) -> None:
        super().__init__(stored, place)
        self._refusal: UndecidedError | None = None
        try:
            self.contents = file = OnnxModel(stored, place)
        except UndecidedError as error:
            self.description, self._refusal = "ONNX graph", error
            self.formulation = Finding("out_of_scope", str(error))
            return
        self.scaler = Scaler(file.steps) if file.steps else None
        self.labels, self.formulation = file.labels or None, self._formulation()
        self.has_whole_labels = not any(isinstance(label, str) for label in file.labels)
        size = counted(file.vectors.shape[1], "feature")
        if not file.is_linear:
            vectors = counted(len(file.vectors), "support vector")
            size = f"{file.kernel_type} kernel, {vectors}"
        self.description = f"ONNX {file.operator}{' behind a scaler' * bool(file.steps)}, {size}"

    @staticmethod
    def recognises(stored: bytes) -> bool:
        """The format's version, and then the tag of another field."""
        return re.match(rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]", stored) is not None

    def expect_nu(self) -> None:
        if self.formulation == FORMULATIONS["c_svc"]:
            self.formulation = FORMULATIONS["nu_svc"]
        elif self.formulation == FORMULATIONS["epsilon_svr"] and not self.contents.is_linear:
            self.formulation = FORMULATIONS["nu_svr"]

    def settle(self, data: Dataset, given: Mapping[str, Any]) -> None:
        """A data file cannot tell the text "1" from the number."""
        if self.labels and not self.has_whole_labels and data.y is not None:
            numbers = [plain_number(label) for label in self.labels]
            if data.y.dtype.kind != "U" and len(set(numbers) - {None}) == len(numbers):
                self.labels = numbers

    def functions(self) -> Mapping[Any, Model]:
        if self._refusal is not None:
            raise self._refusal
        file = self.contents
        if file.is_linear:
            return self._linear_functions()
        kernel = stored_kernel(self.place, file.kernel_type, file.gamma, file.degree, file.coef0)
        labels = ONE_CLASS if file.is_one_class else self.labels or ()
        return functions_of_pairs(file.pairs, labels, kernel, file.vectors, file.vectors.shape[1])

    def export(self) -> Export:
        file, labels = self.contents, self.labels or ()
        is_rising = len(labels) == 2 and labels[0] < labels[1]
        return Export(
            labels=labels,
            platt=platt_of_pairs(file.pairs, labels, file.platt if labels else None),
            has_f_first=len(labels) == 2 and is_rising != file.is_linear,
        )

    def aligned(self, data: Dataset) -> Aligned:
        X = with_columns(data, self.contents.vectors.shape[1], self.place)
        notes = ("its probability estimates are not judged",) * (self.contents.platt is not None)
        if self.scaler is None:
            return Aligned(X, self.functions(), notes, float32.Float32Index)
        X, blur = self.scaler.with_blur(X)
        index = partial(float32.ScaledIndex, blur=blur)
        return Aligned(X, self.functions(), (_SCALED, *notes), index, blur)

    def _formulation(self) -> Formulation | Finding:
        file = self.contents
        if not file.is_linear:
            kind = "c_svc" if file.labels else "one_class" if file.is_one_class else "epsilon_svr"
            return kernel_obstacle(file.kernel_type) or FORMULATIONS[kind]
        if (file.operator, file.transform) not in _LINEAR:
            what = f"{file.operator} has the post_transform {quoted(file.transform)}"
            return Finding("out_of_scope", f"The ONNX graph's {what}, which is out of scope.")
        formulation, estimator, defaults = _LINEAR[file.operator, file.transform]
        note = "the file does not record the {0}, so {1}'s, {2}, is assumed. Another needs --{0}"
        assumed = {
            name: (value, note.format(name, estimator, value))
            for name, value in {"intercept": "penalized", **defaults}.items()
        }
        if not file.intercepts.any():
            assumed["intercept"] = "none", "b is exactly 0, so no intercept is assumed"
        self.assumed = assumed
        return formulation

    def _linear_functions(self) -> dict[object, Model]:
        """Each class has a score. Of two classes, the first one's is the other's negated."""
        file, labels = self.contents, self.labels or ()
        scores = [Model.linear(w, b) for w, b in zip(file.vectors, file.intercepts, strict=True)]
        if len(labels) > 2:
            return dict(zip(labels, scores, strict=True))
        if not labels:
            return {None: replace(scores[0], classes=None)}
        last = np.r_[file.vectors[-1], file.intercepts[-1]] * (1 if labels[1] > labels[0] else -1)
        return {None: replace(Model.linear(last[:-1], last[-1]), classes=np.array(sorted(labels)))}
