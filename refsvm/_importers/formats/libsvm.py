"""LIBSVM's model files."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.formats.expansions import (
    ONE_CLASS,
    SVM_TYPES,
    expansions_of,
    formulation_of,
    on_common_columns,
    platt_of_pairs,
    stored_kernel,
)
from refsvm._importers.formats.model_file import Aligned, ModelFile, require_points
from refsvm._importers.formats.text import ModelText, opens_with, significant_digits, split_model
from refsvm._importers.loaded import Export, Functions, by_pair
from refsvm._importers.matching import RowIndex
from refsvm._io.dataset import Dataset
from refsvm._io.limits import MAX_MODEL_CLASSES
from refsvm._io.svmlight import PairLine, Pairs, parse_pairs
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.rules.probabilities import DensityMarks, Link

_KERNEL_PARAMETERS = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
    "precomputed": (),
}
_KEYWORDS = (
    *("svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho"),
    *("label", "nr_sv", "probA", "probB", "prob_density_marks"),
)
_VALUE = re.compile(r":(\S+)")
_VECTOR_DIGITS, _FEWEST_DIGITS = 8, 6
"""LIBSVM writes 8 digits of a support vector. Its old versions and ports write 6 of any number."""


class LibsvmFile(ModelFile):
    format, tool, opening, tighter = "libsvm", "LIBSVM", '"svm_type"', "-e 1e-5"

    def read(self, stored: bytes) -> None:
        text = split_model(stored, self.place, _KEYWORDS, "SV")
        self._type = text.choice("svm_type", SVM_TYPES)
        self._kernel_type = kernel_type = text.choice("kernel_type", _KERNEL_PARAMETERS)
        needed = _KERNEL_PARAMETERS[kernel_type]
        degree = text.integers("degree", 1, least=0)[0] if "degree" in needed else None
        gamma, coef0 = (text.number(key) if key in needed else None for key in ("gamma", "coef0"))
        self._parameters = gamma, degree, coef0
        self.labels, count = text.classes(has_labels=self._type.endswith("svc"))
        if count > MAX_MODEL_CLASSES:
            limit = f"is over refsvm's limit of {MAX_MODEL_CLASSES:,} classes."
            raise text.error("nr_class", limit)
        (total,) = text.integers("total_sv", 1, least=0)
        sizes = text.integers("nr_sv", count, least=0) if self.labels else (total,)
        if (found := sum(sizes)) != total:
            raise text.error("nr_sv", f'"nr_sv" adds up to {found:,}, but "total_sv" is {total:,}.')
        rho = text.numbers("rho", count * (count - 1) // 2)
        text.require_body(total, "support vector")
        coef, self._lines = _coefficients(text, count - 1)
        self._expansions = list(expansions_of(coef, sizes, rho))
        self._link = self._read_link(text, len(rho))
        self._read_vectors(text)
        header = [text.header[key][1] for key in ("gamma", "coef0", "rho") if key in text.header]
        self.header_digits = max(significant_digits(chain(*header)), _FEWEST_DIGITS)
        self.formulation = formulation_of(self._type, kernel_type)
        vectors = counted(total, "support vector")
        self.description = f"LIBSVM {self._type}, {kernel_type} kernel, {vectors}"

    @staticmethod
    def recognises(stored: bytes) -> bool:
        return opens_with(stored, rb"(?m)^[ \t]*svm_type[ \t]")

    def data_hints(self) -> dict[str, object]:
        return {"precomputed": self._serials is not None}

    def settle(self, data: Dataset, given: Mapping[str, object]) -> None:
        if self._type == "nu_svc" and "class_weight" in given:
            raise InputError(
                "LIBSVM ignores -w under -s 1, so this model was trained without class weights. "
                "Leave --class-weight out."
            )

    def functions(self) -> Functions:
        if self._serials is None:
            return self._functions(self._vectors, self._vectors.shape[1])
        return self._functions(self._serials - 1, int(self._serials.max(initial=1)))

    def export(self) -> Export:
        return replace(super().export(), link=self._link)

    def aligned(self, data: Dataset) -> Aligned:
        if self._serials is not None:
            rows = self._rows_of(self._serials.tolist(), data)
            return Aligned(data.X, self._functions(rows, data.X.shape[1]))
        require_points(data)
        assert self.first_index is not None
        X, vectors, notes = on_common_columns(
            data, self._vectors, self.first_index, RowIndex, self.digits[0]
        )
        return Aligned(X, self._functions(vectors, X.shape[1]), notes)

    def _read_vectors(self, text: ModelText) -> None:
        """Under a precomputed kernel, a support vector is only the serial number of its row."""
        pairs = parse_pairs(self._lines, self.place, must_rise=True)
        if text.body and text.unfinished_line and not _last_row_is_full(pairs):
            raise text.unfinished()
        self.first_index = pairs.first_index
        self._serials = _serials(text, pairs) if self._kernel_type == "precomputed" else None
        if self._serials is None:
            self._vectors = pairs.matrix(pairs.first_index)
            written = significant_digits(x for row in self._lines for x in _VALUE.findall(row.text))
            self.digits = [written] if written >= _VECTOR_DIGITS else [8, 7, _FEWEST_DIGITS]

    def _read_link(self, text: ModelText, pairs: int) -> Link | None:
        if self.labels and {"probA", "probB"} <= {*text.header}:
            slopes, offsets = text.numbers("probA", pairs), text.numbers("probB", pairs)
            return platt_of_pairs(np.c_[slopes, offsets], self.labels)
        if self._type == "one_class" and "prob_density_marks" in text.header:
            marks = text.numbers("prob_density_marks", 10)
            if (np.diff(marks) < 0).any():
                raise text.error("prob_density_marks", "the marks must be in rising order.")
            return DensityMarks(marks)
        return None

    def _functions(self, vectors: FloatMatrix | Indices, width: int) -> Functions:
        kernel = stored_kernel(self.place, self._kernel_type, *self._parameters)
        labels = ONE_CLASS if self._type == "one_class" else [*map(float, self.labels)]
        return by_pair([each.function(kernel, vectors, width) for each in self._expansions], labels)

    def _rows_of(self, serials: list[int], data: Dataset) -> Indices:
        known = range(1, data.X.shape[0] + 1) if data.serials is None else data.serials.tolist()
        row_of = {serial: row for row, serial in enumerate(known)}
        for serial, line in zip(serials, self._lines, strict=True):
            if serial not in row_of:
                raise InputError(
                    f"{self.place}, line {line.number}: no row of {data.source} has the serial "
                    f"number {serial}. Give the kernel that the model was trained on."
                )
        return np.array([row_of[serial] for serial in serials], dtype=np.intp)


def _coefficients(text: ModelText, width: int) -> tuple[Floats, list[PairLine]]:
    """The coefficients that start each line, and the rest of each line."""
    rows, rests = [], []
    for number, line in text.body:
        words = line.split(None, width)
        rest = words.pop() if len(words) > width else ""
        if len(words) < width or any(":" in word for word in words):
            raise InputError(
                f"{text.place}, line {number}: a support vector of this model must start "
                f"with {counted(width, 'coefficient')}."
            )
        rows.append(text.line_numbers(number, words))
        rests.append(PairLine(number, len(line) - len(rest), rest))
    return np.array(rows, dtype=np.float64).reshape(len(rows), width), rests


def _last_row_is_full(pairs: Pairs) -> bool:
    """Whether the last support vector reaches the highest index of those before it."""
    earlier, last = np.split(pairs.indices, [pairs.counts[:-1].sum()])
    return bool(earlier.size and last.size and last[-1] >= earlier.max())


def _serials(text: ModelText, pairs: Pairs) -> Indices:
    values = pairs.values
    wrong = pairs.counts != 1
    if not wrong.any():
        wrong = (pairs.indices != 0) | (values < 1) | (values >= 2**31) | (values % 1 != 0)
    if wrong.any():
        raise InputError(
            f"{text.place}, line {text.body[int(wrong.argmax())][0]}: with a precomputed "
            'kernel, a support vector must be just "0:N", where N is its serial number from 1 up.'
        )
    return values.astype(np.int64)
