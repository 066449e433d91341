"""LIBSVM's model files, as plain values."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from refsvm._errors import InputError
from refsvm._io.model_text import ModelText, significant_digits, split_model
from refsvm._io.pairs import PairLine, Pairs, parse_pairs
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices

_CLASSIFIERS = ("c_svc", "nu_svc")
_SVM_TYPES = (*_CLASSIFIERS, "one_class", "epsilon_svr", "nu_svr")
_KERNEL_PARAMETERS = {
    "linear": (),
    "polynomial": ("degree", "gamma", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
    "precomputed": (),
}
_PROBABILITY_KEYWORDS = ("probA", "probB", "prob_density_marks")
_KEYWORDS = (
    *("svm_type", "kernel_type", "degree", "gamma", "coef0"),
    *("nr_class", "total_sv", "rho", "label", "nr_sv", *_PROBABILITY_KEYWORDS),
)
_VALUE = re.compile(r":(\S+)")


class Pair(NamedTuple):
    """f(x) = sum(coef * K(vectors[rows], x)) - rho. Where f > 0, it votes for `labels[first]`."""

    first: int
    second: int
    rows: Indices
    coef: Floats
    rho: float


@dataclass(frozen=True, eq=False)
class LibsvmModel:
    """A model file's contents, checked for consistency only."""

    svm_type: str
    kernel_type: str
    degree: int | None
    gamma: float | None
    coef0: float | None
    labels: tuple[int, ...]
    """In the file's order. Empty for regression and one-class models, as is `class_sizes`."""
    class_sizes: tuple[int, ...]
    rho: Floats
    coef: Floats
    """A row for each support vector, and a column fewer than there are classes."""
    vectors: FloatMatrix | None
    """None for a precomputed kernel, which has `serials` instead."""
    first_index: int
    serials: Indices | None
    lines: Indices
    """The line of each support vector."""
    has_probability: bool
    header_digits: int
    """The most significant digits in gamma, coef0 and rho. LIBSVM writes 17; older versions, 6."""
    vector_digits: int

    def pairs(self) -> Iterator[Pair]:
        """The decision functions: one for each pair of classes, or one if there are no classes."""
        if not self.labels:
            yield Pair(0, 1, np.arange(len(self.coef)), self.coef[:, 0], float(self.rho[0]))
            return
        members = np.split(np.arange(len(self.coef)), np.cumsum(self.class_sizes)[:-1])
        classes = itertools.combinations(range(len(self.labels)), 2)
        for (i, j), rho in zip(classes, self.rho, strict=True):
            coef = np.concatenate([self.coef[members[i], j - 1], self.coef[members[j], i]])
            yield Pair(i, j, np.concatenate([members[i], members[j]]), coef, float(rho))


def parse_libsvm_model(data: bytes, place: str) -> LibsvmModel:
    """Parse a model of any kind that LIBSVM saves. `place` names the file in messages."""
    text = split_model(data, place, _KEYWORDS, "SV")
    svm_type = text.choice("svm_type", _SVM_TYPES)
    kernel_type = text.choice("kernel_type", _KERNEL_PARAMETERS)
    parameters = _KERNEL_PARAMETERS[kernel_type]
    (n_classes,) = text.integers("nr_class", 1, least=1)
    (total,) = text.integers("total_sv", 1, least=0)
    labels, class_sizes = _classes(text, svm_type, n_classes, total)
    rho = text.numbers("rho", n_classes * (n_classes - 1) // 2)
    text.require_body(total, "support vector")
    coef, pair_lines = _coefficients(text, n_classes - 1)
    pairs = parse_pairs(pair_lines, place, must_rise=True)
    if text.body and text.unfinished_line and not _last_row_is_full(pairs):
        raise text.unfinished()
    precomputed = kernel_type == "precomputed"
    header_numbers = [key for key in ("gamma", "coef0", "rho") if key in text.header]
    return LibsvmModel(
        svm_type=svm_type,
        kernel_type=kernel_type,
        degree=text.integers("degree", 1, least=0)[0] if "degree" in parameters else None,
        gamma=text.number("gamma") if "gamma" in parameters else None,
        coef0=text.number("coef0") if "coef0" in parameters else None,
        labels=labels,
        class_sizes=class_sizes,
        rho=rho,
        coef=coef,
        vectors=None if precomputed else pairs.matrix(pairs.first_index),
        first_index=pairs.first_index,
        serials=_serials(text, pairs) if precomputed else None,
        lines=np.array([number for number, _ in text.body], dtype=np.int64),
        has_probability=any(key in text.header for key in _PROBABILITY_KEYWORDS),
        header_digits=significant_digits(w for key in header_numbers for w in text.header[key][1]),
        vector_digits=significant_digits(
            w for line in pair_lines for w in _VALUE.findall(line.text)
        ),
    )


def _classes(
    text: ModelText, svm_type: str, n_classes: int, total: int
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if svm_type not in _CLASSIFIERS:
        if n_classes != 2:
            raise text.error("nr_class", f'"nr_class" must be 2 for {svm_type}.')
        return (), ()
    labels = text.labels(n_classes)
    sizes = text.integers("nr_sv", n_classes, least=0)
    if sum(sizes) != total:
        problem = f'"nr_sv" adds up to {sum(sizes):,}, but "total_sv" is {total:,}.'
        raise text.error("nr_sv", problem)
    return labels, sizes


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
