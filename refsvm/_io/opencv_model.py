"""The files that OpenCV's `cv::ml::SVM` saves, as plain values."""

from collections.abc import Iterator
from itertools import combinations
from math import comb

import numpy as np

from refsvm._io.libsvm_model import Pair
from refsvm._io.opencv_storage import Node, read_storage
from refsvm._text import quoted
from refsvm._trusted.arithmetic.arrays import Floats

_CLASSIFIERS = ("C_SVC", "NU_SVC")
_SETTINGS = {
    "C_SVC": ("C",),
    "NU_SVC": ("nu",),
    "ONE_CLASS": ("nu",),
    "EPS_SVR": ("C", "p"),
    "NU_SVR": ("C", "nu"),
}
_KERNELS = ("LINEAR", "POLY", "RBF", "SIGMOID", "CHI2", "INTER", "CUSTOM")
_KERNEL_PARAMETERS = {"POLY": ("degree", "gamma", "coef0"), "RBF": ("gamma",)}


class OpencvModel:
    """A model of any kind that OpenCV saves, checked for consistency only.

    A linear model has w itself as the one vector of each function.
    """

    def __init__(self, data: bytes, place: str) -> None:
        svm = _only_svm(read_storage(data, place))
        kind = svm["svm_type" if "svm_type" in svm.fields else "svmType"]
        self.svm_type = kind.choice(_SETTINGS)
        self.kernel_type = svm["kernel"]["type"].choice(_KERNELS)
        needed = _KERNEL_PARAMETERS.get(self.kernel_type, ())
        self.kernel = {name: svm["kernel"][name].number() for name in needed}
        settings = (name for name in _SETTINGS[self.svm_type] if name in svm.fields)
        self.settings = {name: svm[name].number() for name in settings}
        self.selects_features = "var_idx" in svm.fields
        self.labels = _labels(svm) if self.svm_type in _CLASSIFIERS else []
        self.class_weights: Floats | None = None
        if self.svm_type == "C_SVC" and "class_weights" in svm.fields:
            self.class_weights = svm["class_weights"]["data"].numbers(len(self.labels))
        self.vectors = _vectors(svm)
        self.pairs = list(self._pairs(svm["decision_functions"]))

    def _pairs(self, functions: Node) -> Iterator[Pair]:
        classes, total = len(self.labels) or 2, len(self.vectors)
        nodes = functions.sequence(comb(classes, 2))
        for (first, second), node in zip(combinations(range(classes), 2), nodes, strict=True):
            count = node["sv_count"].integer()
            coef, rows = node["alpha"].numbers(count), np.arange(count)
            if "index" in node.fields or self.labels or count != total:
                rows = node["index"].integers(count, below=total)
            if len(np.unique(rows)) < count:
                raise node["index"].error('"index" names a support vector twice')
            yield Pair(first, second, rows, coef, node["rho"].number())


def _only_svm(storage: Node) -> Node:
    found = [node for node in storage.fields.values() if {"svmType", "svm_type"} & {*node.fields}]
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
