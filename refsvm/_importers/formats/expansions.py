"""What the formats that follow LIBSVM share: one set of vectors, and a function for each pair."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._importers.conventions import SVM_TYPES, Formulation, named_kernel
from refsvm._importers.formats.model_file import Aligned, ModelFile
from refsvm._importers.labels import Label
from refsvm._importers.loaded import Functions, by_pair
from refsvm._io.dataset import Dataset, common_columns
from refsvm._io.report import Finding
from refsvm._text import quoted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices
from refsvm._trusted.kernels import Kernel
from refsvm._trusted.kernels.sigmoid import NOT_MERCER
from refsvm._trusted.model import Model
from refsvm._trusted.rules.probabilities import Platt

ONE_CLASS = (1, -1)
"""The labels of an inlier and of an outlier."""

_KERNELS = ("linear", "poly", "polynomial", "rbf", "sigmoid", "precomputed")


class Expansion(NamedTuple):
    """f(x) = sum(coef * K(vectors[rows], x)) - rho, for the vectors that a file lists."""

    rows: Indices
    coef: Floats
    rho: float

    def function(self, kernel: Kernel, vectors: FloatMatrix | Indices, width: int) -> Model:
        used = self.coef != 0
        coef, centres = self.coef[used], vectors[self.rows[used]]
        return Model(kernel=kernel, coef=coef, b=0 - self.rho, n_features=width, centres=centres)


def expansions_of(coef: Floats, class_sizes: Sequence[int], rho: Floats) -> Iterator[Expansion]:
    """The function of each pair of classes, which is positive for the first of the two.

    `coef` is LIBSVM's table: a row for each vector, class by class, and a column for each rival.
    A model without classes has one size, one column and one function.
    """
    if len(class_sizes) == 1 and len(rho):
        yield Expansion(np.arange(len(coef)), coef[:, 0], float(rho[0]))
        return
    members = np.split(np.arange(len(coef)), np.cumsum(class_sizes)[:-1])
    for (i, j), each in zip(combinations(range(len(class_sizes)), 2), rho, strict=True):
        used = np.concatenate([coef[members[i], j - 1], coef[members[j], i]])
        yield Expansion(np.concatenate([members[i], members[j]]), used, float(each))


def formulation_of(svm_type: str, kernel_name: str) -> Formulation | Finding:
    """The kind of problem, or a finding that says why no optimum can be proven under the kernel."""
    if kernel_name.lower() == "sigmoid":
        return Finding("not_mercer", NOT_MERCER)
    if kernel_name.lower() not in _KERNELS:
        return Finding("out_of_scope", f"The kernel {quoted(kernel_name)} is out of scope.")
    return SVM_TYPES[svm_type]


def stored_kernel(
    place: str, name: str, gamma: float | None, degree: float | None, coef0: float | None
) -> Kernel:
    if name.lower() not in _KERNELS:
        raise UndecidedError(f"{place}: has the kernel {quoted(name)}, which refsvm does not have.")
    try:
        return named_kernel(name.lower(), gamma, degree, coef0)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def platt_of_pairs(coefficients: Iterable[Floats], labels: Sequence[Label]) -> Platt:
    """A file has an A and a B for each pair in its own order, and for the pair's first label."""
    by_pair = {
        tuple(sorted([first, second])): (slope, offset if first == max(first, second) else -offset)
        for (first, second), (slope, offset) in zip(
            combinations(labels, 2), coefficients, strict=True
        )
    }
    return Platt(np.array([by_pair[pair] for pair in sorted(by_pair)]))


class IndexedFile(ModelFile):
    """A file that writes each support vector as index:value pairs, as LIBSVM and SVMlight do."""

    first_index: int
    kernel_type: str
    parameters: tuple[float | None, float | None, float | None]
    """The kernel's gamma, degree and coef0."""
    vectors: FloatMatrix
    expansions: list[Expansion]
    classes: Sequence[Label]
    """The labels that the functions predict, in the file's order. A regression has none."""

    def functions(self) -> Functions:
        return self.functions_on(self.vectors, self.vectors.shape[1])

    def functions_on(self, vectors: FloatMatrix | Indices, width: int) -> Functions:
        kernel = stored_kernel(self.place, self.kernel_type, *self.parameters)
        return by_pair([x.function(kernel, vectors, width) for x in self.expansions], self.classes)

    def aligned(self, data: Dataset) -> Aligned:
        """Some tools renumber features as they read them.

        So where the vectors are not all rows, the numbering under which most of them are is taken,
        or else the one that needs least padding.
        """

        def merit(shift: int) -> tuple[int, int]:
            X, vectors = common_columns(data, self.vectors, self.first_index, shift)
            rows = self.row_index(X, self.digits[0])
            return sum(key in rows.rows for key in rows.keys(vectors)), -X.shape[1]

        shift = 0 if merit(0)[0] == self.vectors.shape[0] else max((0, 1, -1), key=merit)
        X, vectors = common_columns(data, self.vectors, self.first_index, shift)
        note = (
            f"the model's feature indices are {'above' if shift > 0 else 'below'} the "
            f"data's by 1, so the data's index 1 is read as the model's {1 + shift}. "
            "To predict, the model needs data that is numbered as it is"
        )
        return Aligned(X, self.functions_on(vectors, X.shape[1]), (note,) * abs(shift))
