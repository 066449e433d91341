"""An OpenCV model file, as a model of its training data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from refsvm._errors import UndecidedError
from refsvm._importers import float32
from refsvm._importers.expansions import functions_of_pairs, kernel_obstacle, stored_kernel
from refsvm._importers.libsvm import FORMULATIONS
from refsvm._importers.pairing import Aligned, ModelFile, with_columns
from refsvm._io.dataset import Dataset
from refsvm._io.model_text import opens_with
from refsvm._io.opencv_model import OpencvModel
from refsvm._io.report import Finding
from refsvm._text import counted
from refsvm._trusted.kernels import Linear
from refsvm._trusted.model import Model

_SELECTS = "The model takes only some of the data's columns (var_idx), which is out of scope."
_ONE_CLASS = (1, 0)
"""OpenCV's labels for an inlier and an outlier."""


class OpencvFile(ModelFile):
    format, tool, opening = "opencv", "OpenCV", '"<?xml" or "%YAML"'
    tighter = "an epsilon of 1e-6 and a larger maxCount in setTermCriteria"
    keeps_row_order, float32_numbers, digits = False, "vectors", (float32.DIGITS,)

    def __init__(self, stored: bytes, place: str) -> None:
        super().__init__(stored, place)
        self.contents = file = OpencvModel(stored, place)
        self._has_weights = file.kernel_type == "LINEAR" and all(
            pair.coef.tolist() == [1] for pair in file.pairs
        )
        size = "weights only" if self._has_weights else counted(len(file.vectors), "support vector")
        self.description = f"OpenCV {file.svm_type}, {file.kernel_type} kernel, {size}"
        row = FORMULATIONS[file.svm_type.lower().replace("eps", "epsilon")]
        self.formulation = kernel_obstacle(file.kernel_type) or row
        if file.selects_features:
            self.formulation = Finding("out_of_scope", _SELECTS)
        self.labels, self.assumed = file.labels or None, self._recorded()

    @staticmethod
    def recognises(stored: bytes) -> bool:
        return opens_with(stored, rb"<opencv_storage|(?m:^%YAML:)|opencv.ml.svm\"?\s*[:\r\n]")

    def functions(self) -> Mapping[Any, Model]:
        file = self.contents
        if file.selects_features:
            raise UndecidedError(_SELECTS)
        parameters = map(file.kernel.get, ("gamma", "degree", "coef0"))
        kernel = stored_kernel(self.place, file.kernel_type, *parameters)
        labels = _ONE_CLASS if file.svm_type == "ONE_CLASS" else file.labels
        width = file.vectors.shape[1]
        functions = functions_of_pairs(file.pairs, labels, kernel, file.vectors, width)
        return {key: _as_weights(f) if self._has_weights else f for key, f in functions.items()}

    def aligned(self, data: Dataset) -> Aligned:
        X = with_columns(data, self.contents.vectors.shape[1], self.place)
        return Aligned(X, self.functions(), index=float32.Float32Index)

    def _recorded(self) -> dict[str, tuple[object, str]]:
        """Unlike the other tools, OpenCV saves how the model was trained."""
        file, recorded = self.contents, dict[str, tuple[object, str]]()
        for name, value in file.settings.items():
            name = "epsilon" if name == "p" else name
            recorded[name] = value, f"{name} = {value:g} is taken from the file"
        if file.class_weights is not None:
            weights = dict(zip(file.labels, file.class_weights.tolist(), strict=True))
            recorded["class_weight"] = weights, "the class weights are taken from the file"
        return recorded


def _as_weights(function: Model) -> Model:
    assert function.centres is not None and isinstance(function.kernel, Linear)
    return replace(function, coef=function.coef[0] * function.centres[0], centres=None)
