"""A LIBSVM model file, as a model of its training data."""

from __future__ import annotations

from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import Formulation, named_kernel
from refsvm._importers.matching import RowIndex
from refsvm._importers.pairing import Aligned, ModelFile, require_points
from refsvm._io.dataset import Dataset, common_columns
from refsvm._io.libsvm_model import LibsvmModel, Pair
from refsvm._io.model_text import opens_with
from refsvm._io.report import Finding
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
from refsvm._trusted.kernels import Kernel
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

    def __init__(self, stored: bytes, place: str) -> None:
        super().__init__(stored, place)
        self.contents = file = LibsvmModel(stored, place)
        vectors = counted(len(file.coef), "support vector")
        self.description = f"LIBSVM {file.svm_type}, {file.kernel_type} kernel, {vectors}"
        self.formulation, self.labels = self._formulation(), file.labels or None
        written = file.vector_digits
        if file.vectors is not None:
            self.digits = [written] if written >= VECTOR_DIGITS else [8, 7, FEWEST_DIGITS]
        self.header_digits = max(file.header_digits, FEWEST_DIGITS)

    @staticmethod
    def recognises(stored: bytes) -> bool:
        return opens_with(stored, rb"(?m)^[ \t]*svm_type[ \t]")

    def data_hints(self) -> dict[str, Any]:
        return {"precomputed": self.contents.vectors is None}

    def aligned(self, data: Dataset) -> Aligned:
        file = self.contents
        try:
            kernel = named_kernel(file.kernel_type, file.gamma, file.degree, file.coef0)
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None
        notes = ["its probability estimates are not judged"] * file.has_probability
        centres: FloatMatrix | Indices
        if file.vectors is None:
            X, centres = data.X, self._rows_of_serials(data)
        else:
            require_points(data)
            X, centres, shift = self._on_common_columns(data, file.vectors)
            if shift:
                notes.append(
                    f"the model's feature indices are {'above' if shift > 0 else 'below'} the "
                    f"data's by 1, so the data's index 1 is read as the model's {1 + shift}. "
                    "svm-predict needs data that is numbered as the model is"
                )
        functions = dict(self._function(pair, kernel, centres, X.shape[1]) for pair in file.pairs())
        return Aligned(X, functions, tuple(notes))

    def _formulation(self) -> Formulation | Finding:
        if self.contents.kernel_type == "sigmoid":
            message = "The sigmoid kernel is not a Mercer kernel, so the problem is not convex."
            return Finding("not_mercer", message)
        return FORMULATIONS[self.contents.svm_type]

    def _function(
        self, pair: Pair, kernel: Kernel, centres: FloatMatrix | Indices, width: int
    ) -> tuple[object, Model]:
        """LIBSVM's f is positive for the label that it met first; refsvm's, for the larger one."""
        key, classes, sign = None, None, 1
        if labels := self.contents.labels:
            first, second = labels[pair.first], labels[pair.second]
            classes, sign = np.array(sorted([first, second]), float), 1 if first > second else -1
            key = tuple(classes.tolist()) if len(labels) > 2 else None
        used = pair.coef != 0
        return key, Model(
            kernel=kernel,
            coef=sign * pair.coef[used],
            b=0.0 - sign * pair.rho,
            n_features=width,
            centres=centres[pair.rows[used]],
            classes=classes,
        )

    def _on_common_columns(
        self, data: Dataset, vectors: FloatMatrix
    ) -> tuple[FloatMatrix, FloatMatrix, int]:
        """X and the vectors on the same columns, and what was added to X's indices for that.

        Some tools renumber features as they read them. So where the vectors are not all rows, the
        numbering under which most of them are is taken, or else the one that needs least padding.
        """

        def shifted(shift: int) -> tuple[FloatMatrix, FloatMatrix, int]:
            return *common_columns(data, vectors, self.contents.first_index, shift), shift

        def merit(choice: tuple[FloatMatrix, FloatMatrix, int]) -> tuple[int, int]:
            index = RowIndex(choice[0], self.digits[0])
            return sum(key in index.rows for key in index.keys(choice[1])), -choice[0].shape[1]

        as_written = shifted(0)
        if merit(as_written)[0] == vectors.shape[0]:
            return as_written
        return max([as_written, shifted(1), shifted(-1)], key=merit)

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
