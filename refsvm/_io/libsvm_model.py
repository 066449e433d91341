"""LIBSVM's model files, as plain values."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from refsvm._errors import InputError
from refsvm._io.limits import MAX_MODEL_CLASSES
from refsvm._io.model_text import ModelText, significant_digits, split_model
from refsvm._io.pairs import PairLine, Pairs, parse_pairs
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Floats, Indices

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


class LibsvmModel:
    """A model of any kind that LIBSVM saves, checked for consistency only.

    `labels` are in the file's order, and empty where there are no classes. `coef` has a row for
    each support vector. A precomputed kernel has `serials` in place of `vectors`.
    """

    def __init__(self, data: bytes, place: str) -> None:
        text = split_model(data, place, _KEYWORDS, "SV")
        self.svm_type = text.choice("svm_type", _SVM_TYPES)
        self.kernel_type = text.choice("kernel_type", _KERNEL_PARAMETERS)
        needed, is_table = _KERNEL_PARAMETERS[self.kernel_type], self.kernel_type == "precomputed"
        self.degree = text.integers("degree", 1, least=0)[0] if "degree" in needed else None
        self.gamma = text.number("gamma") if "gamma" in needed else None
        self.coef0 = text.number("coef0") if "coef0" in needed else None
        self.labels, count = text.classes(self.svm_type in _CLASSIFIERS)
        if count > MAX_MODEL_CLASSES:
            raise text.error(
                "nr_class", f"is over refsvm's limit of {MAX_MODEL_CLASSES:,} classes."
            )
        (total,) = text.integers("total_sv", 1, least=0)
        self.class_sizes = text.integers("nr_sv", count, least=0) if self.labels else (total,)
        if (found := sum(self.class_sizes)) != total:
            raise text.error("nr_sv", f'"nr_sv" adds up to {found:,}, but "total_sv" is {total:,}.')
        self.rho = text.numbers("rho", count * (count - 1) // 2)
        text.require_body(total, "support vector")
        self.coef, lines = _coefficients(text, count - 1)
        pairs = parse_pairs(lines, place, must_rise=True)
        if text.body and text.unfinished_line and not _last_row_is_full(pairs):
            raise text.unfinished()
        self.first_index, self.lines = pairs.first_index, [line.number for line in lines]
        self.vectors = None if is_table else pairs.matrix(pairs.first_index)
        self.serials = _serials(text, pairs) if is_table else None
        self.has_probability = any(key in text.header for key in _PROBABILITY_KEYWORDS)
        self.platt: Floats | None = None
        if self.labels and {"probA", "probB"} <= {*text.header}:
            self.platt = np.c_[*(text.numbers(key, len(self.rho)) for key in ("probA", "probB"))]
        # LIBSVM writes 17 and 8 digits of these; its older versions, 6 and 8.
        header = [text.header[key][1] for key in ("gamma", "coef0", "rho") if key in text.header]
        self.header_digits = significant_digits(chain(*header))
        self.vector_digits = significant_digits(w for x in lines for w in _VALUE.findall(x.text))

    def pairs(self) -> Iterator[Pair]:
        """The decision functions: one for each pair of classes, or one if there are no classes."""
        return pairs_of(self.coef, self.class_sizes, self.rho)


def pairs_of(coef: Floats, class_sizes: Sequence[int], rho: Floats) -> Iterator[Pair]:
    """From LIBSVM's table: a row for each vector, class by class, and a column for each rival."""
    if len(class_sizes) == 1 and len(rho):
        yield Pair(0, 1, np.arange(len(coef)), coef[:, 0], float(rho[0]))
        return
    members = np.split(np.arange(len(coef)), np.cumsum(class_sizes)[:-1])
    for (i, j), each in zip(combinations(range(len(class_sizes)), 2), rho, strict=True):
        used = np.concatenate([coef[members[i], j - 1], coef[members[j], i]])
        yield Pair(i, j, np.concatenate([members[i], members[j]]), used, float(each))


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
