"""ONNX's SVM and linear operators, as plain values. They mean what onnxruntime computes."""

from math import comb

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._io.libsvm_model import Pair, pairs_of
from refsvm._io.limits import MAX_MODEL_CLASSES
from refsvm._io.onnx_graph import Graph, Operator
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import Floats


class OnnxModel:
    """A linear operator has a row of `vectors` for each w, and an SVM one for each support vector.

    `labels` are in the file's order, and empty where there are no classes.
    """

    def __init__(self, data: bytes, place: str) -> None:
        graph = Graph(data, place)
        core, self.steps = graph.core, graph.steps
        self.operator, self.transform = core.name, core.text("post_transform", "NONE")
        self.is_one_class = graph.takes_sign or core.integer("one_class") != 0
        self.labels = _labels(core) if self.operator.endswith("Classifier") else []
        if self.transform != "NONE" and not self.labels:
            raise _unusual(core, f"the post_transform {quoted(self.transform)}")
        self.kernel_type, self.gamma, self.coef0, self.degree = "LINEAR", 0.0, 0.0, 0.0
        self.pairs: list[Pair] = []
        self.platt: Floats | None = None
        self.is_linear = self.operator.startswith("Linear")
        self.vectors = self._read_weights(core) if self.is_linear else self._read_vectors(core)
        width = self.vectors.shape[1]
        if graph.width not in (0, width):
            raise core.error(f"has {counted(width, 'feature')}, and its input {graph.width:,}")
        for _, constant in self.steps:
            if len(constant) not in (1, width):
                has = counted(width, "feature")
                raise core.error(f"has {has}, and its scaler {len(constant):,}")

    def _read_weights(self, core: Operator) -> Floats:
        if core.integer("targets") > 1:
            raise _unusual(core, "several targets")
        count = len(self.labels) or 1
        if count == 2 and len(core.floats("intercepts")) == 1:
            count = 1
        has_intercepts = len(core.floats("intercepts")) > 0
        self.intercepts = core.floats("intercepts", count) if has_intercepts else np.zeros(count)
        weights = _rows(core, "coefficients", count)
        if count == 2 and np.c_[weights, self.intercepts].sum(axis=0).any():
            raise _unusual(core, "two unrelated scores for two classes")
        return weights

    def _read_vectors(self, core: Operator) -> Floats:
        sizes = core.integers("vectors_per_class") if self.labels else [core.integer("n_supports")]
        if not any(sizes):
            raise _unusual(core, "no support vectors")
        if min(sizes) < 0 or len(sizes) != (len(self.labels) or 1):
            raise core.error("does not have one count of support vectors for each class")
        self.kernel_type = core.text("kernel_type", "LINEAR")
        if self.kernel_type not in ("LINEAR", "POLY", "RBF", "SIGMOID"):
            raise core.error(f"{quoted(self.kernel_type)} is not a known kernel_type")
        if self.kernel_type != "LINEAR":
            self.gamma, self.coef0, self.degree = core.floats("kernel_params", 3).tolist()
        classes = len(self.labels) or 2
        coef = core.floats("coefficients", (classes - 1) * sum(sizes)).reshape(classes - 1, -1)
        count = comb(classes, 2)
        # ONNX adds its rho, where LIBSVM subtracts it.
        self.pairs = list(pairs_of(coef.T, sizes, -core.floats("rho", count)))
        if len(core.floats("prob_a")):
            self.platt = np.c_[core.floats("prob_a", count), core.floats("prob_b", count)]
        return _rows(core, "support_vectors", sum(sizes))


def _labels(core: Operator) -> list[int] | list[str]:
    labels = core.texts("classlabels_strings") or core.integers("classlabels_ints")
    if len(set(labels)) < max(2, len(labels)):
        raise core.error("needs two or more class labels, all different")
    if len(labels) > MAX_MODEL_CLASSES:
        raise core.error(f"is over refsvm's limit of {MAX_MODEL_CLASSES:,} classes")
    return labels


def _rows(core: Operator, name: str, count: int) -> Floats:
    values = core.floats(name)
    if not len(values) or len(values) % count:
        has = counted(len(values), "value")
        raise core.error(f'"{name}" has {has}, which do not make {counted(count, "row")}')
    return values.reshape(count, -1)


def _unusual(core: Operator, what: str) -> UndecidedError:
    return UndecidedError(f"The ONNX graph's {core.name} has {what}, which is out of scope.")
