"""A LIBSVM model file, as a model of its training data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import Formulation
from refsvm._importers.expansions import (
    ONE_CLASS,
    functions_of_pairs,
    kernel_obstacle,
    on_common_columns,
    platt_of_pairs,
    stored_kernel,
)
from refsvm._importers.loaded import Export
from refsvm._importers.matching import RowIndex
from refsvm._importers.pairing import Aligned, ModelFile, require_points
from refsvm._io.dataset import Dataset
from refsvm._io.libsvm_model import LibsvmModel
from refsvm._io.model_text import opens_with
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Indices
from refsvm._trusted.formulations import (
    NuOneVsOne,
    NuRegression,
    NuSoftMargin,
    OneClass,
    OneVsOne,
    Regression,
    SoftMargin,
)
from refsvm._trusted.model import Model

FORMULATIONS: dict[str, Formulation] = {
    "c_svc": Formulation(SoftMargin, OneVsOne),
    "epsilon_svr": Formulation(Regression),
    "nu_svc": Formulation(NuSoftMargin, NuOneVsOne),
    "nu_svr": Formulation(NuRegression),
    "one_class": Formulation(OneClass),
}
"""By svm_type."""

VECTOR_DIGITS, FEWEST_DIGITS = 8, 6


class LibsvmFile(ModelFile):
    format, tool, opening = "libsvm", "LIBSVM", '"svm_type"'
    tighter = "-e 1e-5"

    def __init__(self, stored: bytes, place: str) -> None:
        super().__init__(stored, place)
        self.contents = file = LibsvmModel(stored, place)
        vectors = counted(len(file.coef), "support vector")
        self.description = f"LIBSVM {file.svm_type}, {file.kernel_type} kernel, {vectors}"
        self.formulation = kernel_obstacle(file.kernel_type) or FORMULATIONS[file.svm_type]
        self.labels, self.first_index = file.labels or None, file.first_index
        written = file.vector_digits
        if file.vectors is not None:
            self.digits = [written] if written >= VECTOR_DIGITS else [8, 7, FEWEST_DIGITS]
        self.header_digits = max(file.header_digits, FEWEST_DIGITS)

    @staticmethod
    def recognises(stored: bytes) -> bool:
        return opens_with(stored, rb"(?m)^[ \t]*svm_type[ \t]")

    def data_hints(self) -> dict[str, Any]:
        return {"precomputed": self.contents.vectors is None}

    def functions(self) -> Mapping[Any, Model]:
        file = self.contents
        if file.vectors is not None:
            return self._functions(file.vectors, file.vectors.shape[1])
        assert file.serials is not None
        return self._functions(file.serials - 1, int(file.serials.max(initial=1)))

    def export(self) -> Export:
        file = self.contents
        platt = platt_of_pairs(file.pairs(), file.labels, file.platt)
        return replace(super().export(), platt=platt)

    def aligned(self, data: Dataset) -> Aligned:
        file = self.contents
        notes = ("its probability estimates are not judged",) * file.has_probability
        centres: FloatMatrix | Indices
        if file.vectors is None:
            X, centres = data.X, self._rows_of_serials(data)
        else:
            require_points(data)
            X, centres, shift = on_common_columns(
                data, file.vectors, file.first_index, RowIndex, self.digits[0]
            )
            notes += shift
        return Aligned(X, self._functions(centres, X.shape[1]), notes)

    def _functions(self, centres: FloatMatrix | Indices, width: int) -> dict[object, Model]:
        file = self.contents
        kernel = stored_kernel(self.place, file.kernel_type, file.gamma, file.degree, file.coef0)
        labels = ONE_CLASS if file.svm_type == "one_class" else [*map(float, file.labels)]
        return functions_of_pairs(file.pairs(), labels, kernel, centres, width)

    def _rows_of_serials(self, data: Dataset) -> Indices:
        file = self.contents
        assert file.serials is not None
        serials = range(1, data.X.shape[0] + 1) if data.serials is None else data.serials.tolist()
        row_of = {serial: row for row, serial in enumerate(serials)}
        for serial, line in zip(file.serials.tolist(), file.lines, strict=True):
            if serial not in row_of:
                raise InputError(
                    f"{self.place}, line {line}: no row of {data.source} has the serial number "
                    f"{serial}. Give the kernel that the model was trained on."
                )
        return np.array([row_of[serial] for serial in file.serials.tolist()], dtype=np.intp)
