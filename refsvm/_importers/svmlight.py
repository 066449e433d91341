"""An SVMlight model file, as a model of its training data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from refsvm._importers import float32
from refsvm._importers.conventions import Formulation
from refsvm._importers.expansions import (
    functions_of_pairs,
    kernel_obstacle,
    on_common_columns,
    stored_kernel,
)
from refsvm._importers.pairing import Aligned, ModelFile, require_points
from refsvm._io.dataset import Dataset
from refsvm._io.libsvm_model import Pair
from refsvm._io.model_text import opens_with
from refsvm._io.report import Finding
from refsvm._io.svmlight_model import SvmlightModel
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import FloatMatrix
from refsvm._trusted.formulations import Regression, SoftMargin
from refsvm._trusted.model import Model

_TRANSDUCTIVE = Finding(
    "out_of_scope",
    "To SVMlight the label 0 marks a row for transduction, which is out of scope. "
    "If this is a regression model, pass --epsilon.",
)
_UNBIASED = "the threshold is exactly 0 and the coefficients do not sum to 0, so -b 0 is assumed"


class SvmlightFile(ModelFile):
    format, tool, opening = "svmlight", "SVMlight", '"SVM-light"'
    tighter = "-e 1e-5"
    has_whole_labels = keeps_row_order = False
    first_index, digits = 1, (float32.DIGITS,)

    def __init__(self, stored: bytes, place: str) -> None:
        super().__init__(stored, place)
        self.contents = file = SvmlightModel(stored, place)
        vectors = counted(len(file.coef), "support vector")
        self.description = f"SVMlight, {file.kernel_type} kernel, {vectors}"
        self.formulation = kernel_obstacle(file.kernel_type) or Formulation(SoftMargin)
        self.header_digits, self._classes = max(file.header_digits, 8), [1, -1]
        if file.threshold == 0 and abs(file.coef.sum()) > 1e-6 * abs(file.coef).sum():
            self.assumed = {"intercept": ("none", _UNBIASED)}

    @staticmethod
    def recognises(stored: bytes) -> bool:
        return opens_with(stored, rb"(?m)^[ \t]*SVM-light Version")

    def settle(self, data: Dataset, given: Mapping[str, Any]) -> None:
        """The file does not say whether it is for classes, so the labels and the flags do."""
        if data.y is None or isinstance(self.formulation, Finding):
            return
        labels = set(data.y.tolist())
        if "epsilon" not in given and labels == {-1, 0, 1}:
            self.formulation = _TRANSDUCTIVE
        elif "epsilon" in given or len(labels) > 2:
            self.formulation, self._classes = Formulation(Regression), []
            self.description += ", read as regression"

    def functions(self) -> Mapping[Any, Model]:
        return self._functions(self.contents.vectors)

    def aligned(self, data: Dataset) -> Aligned:
        require_points(data)
        file, index = self.contents, float32.Float32Index
        X, vectors, notes = on_common_columns(data, file.vectors, 1, index, float32.DIGITS)
        if file.training_rows not in (0, X.shape[0], X.shape[0] * (1 if self._classes else 2)):
            trained = counted(file.training_rows, "training document")
            notes += (f"the model counts {trained}, and {data.source} has {X.shape[0]:,} rows",)
        return Aligned(X, self._functions(vectors), notes, index)

    def _functions(self, vectors: FloatMatrix) -> dict[object, Model]:
        file = self.contents
        kernel = stored_kernel(self.place, file.kernel_type, file.gamma, file.degree, file.coef0)
        pair = Pair(0, 1, np.arange(len(file.coef)), file.coef, file.threshold)
        return functions_of_pairs([pair], self._classes, kernel, vectors, vectors.shape[1])
