"""The files that OpenCV's SVM saves, from version 2.4 on."""

from collections.abc import Iterator
from fractions import Fraction
from math import comb

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._importers import float32
from refsvm._importers.formats.expansions import Expansion, formulation_of, stored_kernel
from refsvm._importers.formats.model_file import Aligned, ModelFile, with_columns
from refsvm._importers.formats.opencv_storage import Node, read_storage
from refsvm._importers.formats.text import opens_with
from refsvm._importers.loaded import Functions, by_pair
from refsvm._io.dataset import Dataset
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats
from refsvm._trusted.model import Model

_SETTINGS = {
    "C_SVC": ("C",),
    "NU_SVC": ("nu",),
    "ONE_CLASS": ("nu",),
    "EPS_SVR": ("C", "p"),
    "NU_SVR": ("C", "nu"),
}
"""What the file records of each type's training. Its p is epsilon."""
_KERNEL_PARAMETERS = {
    "LINEAR": (),
    "POLY": ("gamma", "degree", "coef0"),
    "RBF": ("gamma",),
    "SIGMOID": ("gamma", "coef0"),
    "CHI2": (),
    "INTER": (),
    "CUSTOM": (),
}
_ONE_CLASS = (1, 0)
"""OpenCV's labels for an inlier and an outlier."""


class OpencvFile(ModelFile):
    format, tool, opening = "opencv", "OpenCV", '"<?xml" or "%YAML"'
    row_index = float32.Float32Index
    keeps_row_order, float32_numbers, digits = False, "vectors", (float32.DIGITS,)
    tighter = "a TermCriteria epsilon of 1e-6"

    def read(self, stored: bytes) -> None:
        svm = _only_svm(read_storage(stored, self.place))
        self._type = svm["svm_type" if "svm_type" in svm.fields else "svmType"].choice(_SETTINGS)
        self._kernel_type = kernel_type = svm["kernel"]["type"].choice(_KERNEL_PARAMETERS)
        self._parameters = [
            svm["kernel"][name].number() if name in _KERNEL_PARAMETERS[kernel_type] else None
            for name in ("gamma", "degree", "coef0")
        ]
        if "var_idx" in svm.fields:
            raise UndecidedError(
                "The model takes only some of the data's columns (var_idx), which is out of scope."
            )
        self.labels = _labels(svm) if self._type.endswith("SVC") else []
        self.assumed = dict(self._recorded(svm))
        if "iterations" in svm.fields.get("term_criteria", svm).fields:
            self.step_limit = svm["term_criteria"]["iterations"].integer(least=-1) or None
        self._vectors = _vectors(svm)
        self._expansions = list(self._read_expansions(svm["decision_functions"]))
        # A linear model has w itself as the one vector of each function.
        self._has_weights = kernel_type == "LINEAR" and all(
            each.coef.tolist() == [1] for each in self._expansions
        )
        self.formulation = formulation_of(self._type.lower().replace("eps", "epsilon"), kernel_type)
        size = counted(len(self._vectors), "support vector")
        size = "weights only" if self._has_weights else size
        self.description = f"OpenCV {self._type}, {kernel_type} kernel, {size}"

    @staticmethod
    def recognises(stored: bytes) -> bool:
        return opens_with(
            stored, rb'<opencv_storage|(?m:^%YAML:)|(opencv.ml.svm|svmType)"?\s*[:\n]'
        )

    def functions(self) -> Functions:
        kernel = stored_kernel(self.place, self._kernel_type, *self._parameters)
        vectors = self._vectors
        functions = [
            Model.linear(vectors[each.rows[0]], 0 - each.rho)
            if self._has_weights
            else each.function(kernel, vectors, vectors.shape[1])
            for each in self._expansions
        ]
        return by_pair(functions, _ONE_CLASS if self._type == "ONE_CLASS" else self.labels)

    def aligned(self, data: Dataset) -> Aligned:
        return Aligned(self.features(data), self.functions())

    def features(self, data: Dataset) -> FloatMatrix:
        return with_columns(data, self._vectors.shape[1], self.place)

    def _recorded(self, svm: Node) -> Iterator[tuple[str, tuple[object, str]]]:
        """Unlike the other tools, OpenCV saves how the model was trained."""
        for key in filter(svm.fields.__contains__, _SETTINGS[self._type]):
            name, value = "epsilon" if key == "p" else key, svm[key].number()
            yield name, (value, f"{name} = {value:g} is taken from the file")
        if self._type == "C_SVC" and "class_weights" in svm.fields:
            weights = svm["class_weights"]["data"].numbers(len(self.labels)).tolist()
            # Only version 2 writes "var_all", and it saves each weight already multiplied by C.
            if "var_all" in svm.fields and (cost := svm["C"].number()):
                weights = [Fraction(weight) / Fraction(cost) for weight in weights]
            by_label = dict(zip(self.labels, weights, strict=True))
            yield "class_weight", (by_label, "the class weights are taken from the file")

    def _read_expansions(self, functions: Node) -> Iterator[Expansion]:
        """OpenCV reads "index" only for classes, and 3.0 and 3.1 write none for two of them.

        Without it, the coefficients go with the vectors in their order.
        """
        total = len(self._vectors)
        for node in functions.sequence(comb(len(self.labels) or 2, 2)):
            count = node["sv_count"].integer()
            if len(self.labels) > 2 or (self.labels and "index" in node.fields):
                rows = node["index"].integers(count, below=total)
            elif count == total:
                rows = np.arange(total)
            else:
                raise node.error(f'"sv_count" is {count:,}, but "sv_total" is {total:,}')
            if len(np.unique(rows)) < count:
                raise node["index"].error('"index" names a support vector twice')
            yield Expansion(rows, node["alpha"].numbers(count), node["rho"].number())


def _only_svm(storage: Node) -> Node:
    """`save` wraps the model in a node of its own, and `write` leaves it at the top."""
    nodes = [storage, *storage.fields.values()]
    found = [node for node in nodes if {"svmType", "svm_type"} & {*node.fields}]
    if len(found) != 1:
        names = ", ".join(map(quoted, list(storage.fields)[:3])) or "nothing"
        raise storage.error(f"must hold one trained SVM of OpenCV's, and holds {names}")
    return found[0]


def _labels(svm: Node) -> list[int]:
    node = svm["class_labels"]["data"]
    labels = node.integers(svm["class_count"].integer(least=1), least=-(2**31)).tolist()
    if len(set(labels)) < len(labels):
        raise node.error("a label appears twice")
    return labels


def _vectors(svm: Node) -> Floats:
    """OpenCV holds them in float32, and writes enough digits to get those back."""
    node, width = svm["support_vectors"], svm["var_count"].integer(least=1)
    rows = [row.numbers(width) for row in node.sequence(svm["sv_total"].integer(least=1))]
    with np.errstate(over="ignore"):
        vectors = np.array(rows, dtype=np.float32)
    if not np.isfinite(vectors).all():
        raise node.error("a support vector is too large for float32")
    return vectors.astype(np.float64)
