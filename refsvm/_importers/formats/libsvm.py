"""LIBSVM's model files."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import SVM_TYPES
from refsvm._importers.formats.model_file import (
    KERNEL_PARAMETERS,
    Aligned,
    IndexedFile,
    stored_kernel,
)
from refsvm._importers.formats.text import ModelText, significant_digits, split_model
from refsvm._importers.functions import ONE_CLASS, Functions, expansions_of, platt_of_pairs
from refsvm._importers.loaded import Export
from refsvm._importers.rounding import ALL_DIGITS, Rounding
from refsvm._io.dataset import Dataset
from refsvm._io.limits import MAX_MODEL_CLASSES
from refsvm._io.svmlight import Pairs, parse_pairs
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Indices
from refsvm._trusted.rules.outputs import DensityMarks, Link

_KEYWORDS = (
    *("svm_type", "kernel_type", "degree", "gamma", "coef0", "nr_class", "total_sv", "rho"),
    *("label", "nr_sv", "probA", "probB", "prob_density_marks"),
)
_VALUE = re.compile(r":(\S+)")
_VECTOR_DIGITS, _FEWEST_DIGITS = 8, 6
"""LIBSVM writes 8 digits of a support vector. Its old versions and ports write 6 of any number."""


class LibsvmFile(IndexedFile):
    format, tool, opening = "libsvm", "LIBSVM", '"svm_type"'
    signature = rb"(?m)^[ \t]*svm_type[ \t]"

    def read(self, stored: bytes) -> None:
        text = split_model(stored, self.place, _KEYWORDS, "SV")
        self._type = text["svm_type"].choice(SVM_TYPES)
        kernel_type = text["kernel_type"].choice(KERNEL_PARAMETERS)
        parameters = {
            key: text[key].integer() if key == "degree" else text[key].number()
            for key in KERNEL_PARAMETERS[kernel_type]
        }
        self.kernel = stored_kernel(self.place, kernel_type, **parameters)
        labels, count = text.classes(has_labels=self._type.endswith("svc"))
        self.classes = ONE_CLASS if self._type == "one_class" else [*map(float, labels)]
        if count > MAX_MODEL_CLASSES:
            raise text["nr_class"].error(f"is over refsvm's limit of {MAX_MODEL_CLASSES:,} classes")
        total = text["total_sv"].integer()
        sizes = text["nr_sv"].integers(count).tolist() if labels else [total]
        if (found := sum(sizes)) != total:
            raise text["nr_sv"].error(f'"nr_sv" adds up to {found:,}, but "total_sv" is {total:,}')
        rho = text["rho"].numbers(count * (count - 1) // 2)
        coef, self._lines = text.support_vectors(total, count - 1)
        self.expansions = expansions_of(coef, sizes, -rho)
        link, rounding = self._read_link(text, labels, len(rho)), self._read_vectors(text)
        self.export = Export(
            labels=labels, link=link, rounding=rounding, has_any_width=True, tighter="-e 1e-5"
        )
        self.formulation, vectors = SVM_TYPES[self._type], counted(total, "support vector")
        self.description = f"LIBSVM {self._type}, {kernel_type} kernel, {vectors}"

    def settle(self, data: Dataset, given: Mapping[str, object]) -> None:
        if self._type == "nu_svc" and "class_weight" in given:
            raise InputError(
                "LIBSVM ignores -w under -s 1, so this model was trained without class weights. "
                "Leave --class-weight out."
            )

    def functions(self) -> Functions:
        if not self.is_precomputed:
            return super().functions()
        return self.functions_on(self._serials - 1, int(self._serials.max(initial=1)))

    def aligned(self, data: Dataset) -> Aligned:
        if not self.is_precomputed:
            return super().aligned(data)
        known = range(1, data.X.shape[0] + 1) if data.serials is None else data.serials.tolist()
        row_of = {serial: row for row, serial in enumerate(known)}
        for serial, line in zip(self._serials.tolist(), self._lines, strict=True):
            if serial not in row_of:
                raise InputError(
                    f"{self.place}, line {line.number}: no row of {data.source} has the serial "
                    f"number {serial}. Give the kernel that the model was trained on."
                )
        rows = np.array([row_of[serial] for serial in self._serials.tolist()], dtype=np.intp)
        return Aligned(data.X, self.functions_on(rows, data.X.shape[1]))

    def _read_vectors(self, text: ModelText) -> Rounding:
        """Under a precomputed kernel, a support vector is only the serial number of its row."""
        pairs = parse_pairs(self._lines, self.place, must_rise=True)
        if text.body and text.unfinished_line and not _last_row_is_full(pairs):
            raise text.unfinished()
        self.first_index = pairs.first_index
        header_digits = max(text.digits_of("gamma", "coef0", "rho"), _FEWEST_DIGITS)
        if self.is_precomputed:
            self._serials = _serials(text, pairs)
            return Rounding([ALL_DIGITS], header_digits)
        self.vectors = pairs.matrix(pairs.first_index)
        written = significant_digits(x for row in self._lines for x in _VALUE.findall(row.text))
        digits = [written] if written >= _VECTOR_DIGITS else [8, 7, _FEWEST_DIGITS]
        return Rounding(digits, header_digits)

    def _read_link(self, text: ModelText, labels: Sequence[int], pairs: int) -> Link | None:
        if labels and {"probA", "probB"} <= {*text.header}:
            slopes, offsets = text["probA"].numbers(pairs), text["probB"].numbers(pairs)
            return platt_of_pairs(np.c_[slopes, offsets], labels)
        if self._type == "one_class" and "prob_density_marks" in text.header:
            marks = text["prob_density_marks"].numbers(10)
            if (np.diff(marks) < 0).any():
                raise text["prob_density_marks"].error("the marks must be in rising order")
            return DensityMarks(marks)
        return None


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
