"""The ONNX operators that are a model, read as onnxruntime computes them."""

from __future__ import annotations

from collections.abc import Sequence
from math import comb

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._importers.formats.expansions import expansions_of, platt_of_pairs, stored_kernel
from refsvm._importers.formats.onnx_graph import Graph, Operator
from refsvm._importers.labels import Label
from refsvm._io.limits import MAX_MODEL_CLASSES
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.model import Model
from refsvm._trusted.rules.probabilities import Link, Logistic, Softmax

MODELS = ("SVMClassifier", "SVMRegressor", "LinearClassifier", "LinearRegressor")
_LINKS = {"LOGISTIC": Logistic(), "Sigmoid": Logistic(), "SOFTMAX": Softmax(), "Softmax": Softmax()}
"""A post_transform, or the next operator, of such a name makes probabilities of linear scores."""


class Core:
    """One of `MODELS`, or a product with constant weights and the addition of a constant bias."""

    functions: list[Model]
    """The scores before any post_transform. An SVM's are positive for a pair's first label."""
    kernel_type = ""
    """The kernel's name is empty for a model that has only w."""
    n_vectors = 0
    labels: Sequence[Label] = ()
    link: Link | None = None
    dtype: np.dtype[np.generic] = np.dtype(np.float32)

    def __init__(self, graph: Graph, operators: Sequence[Operator]) -> None:
        self.operators, self.operator = operators, operators[0]
        self.name, self.outputs = self.operator.name, list(operators[-1].node.output)
        if not self.operator.inputs:
            raise self.operator.error("has no input")
        self.input, self.bare_output = self.operator.inputs[0], f"{self.outputs[0]} (bare)"
        self.transform = self.operator.text("post_transform", "NONE")
        if self.name.endswith("Classifier"):
            strings = self.operator.texts("classlabels_strings")
            self.labels = checked(
                self.operator, strings or self.operator.integers("classlabels_ints")
            )
        if self.name.startswith("SVM"):
            self._read_vectors(self.operator)
        elif self.name.startswith("Linear"):
            self._read_attributes(self.operator)
        else:
            self._read_product(graph, *operators)

    def bare_copy(self) -> list[Operator]:
        """Operators that give the values of `functions`, as the last columns of `bare_output`."""
        from onnx import helper

        node = helper.make_node("Identity", self.outputs, [self.bare_output])
        if self.name in MODELS:
            names = [f"{self.bare_output} label"] * bool(self.labels) + [self.bare_output]
            node = helper.make_node(self.name, [self.input], names, domain="ai.onnx.ml")
            dropped = ("post_transform", "prob_a", "prob_b", "one_class")
            node.attribute.extend(x for x in self.operator.node.attribute if x.name not in dropped)
        return [Operator(self.operator.place, node)]

    def _read_vectors(self, svm: Operator) -> None:
        sizes = (
            svm.integers("vectors_per_class") if self.labels else [svm.attribute("n_supports").i]
        )
        if not any(sizes):
            raise self.unusual("no support vectors")
        if min(sizes) < 0 or len(sizes) != (len(self.labels) or 1):
            raise svm.error("does not have one count of support vectors for each class")
        self.kernel_type, self.n_vectors = svm.text("kernel_type", "LINEAR"), sum(sizes)
        if self.kernel_type not in ("LINEAR", "POLY", "RBF", "SIGMOID"):
            raise svm.error(f"{quoted(self.kernel_type)} is not a known kernel_type")
        is_linear = self.kernel_type == "LINEAR"
        gamma, coef0, degree = [0, 0, 0] if is_linear else svm.floats("kernel_params", 3).tolist()
        kernel = stored_kernel(svm.place, self.kernel_type, gamma, degree, coef0)
        classes = len(self.labels) or 2
        coef = svm.floats("coefficients", (classes - 1) * sum(sizes)).reshape(classes - 1, -1)
        vectors, pairs = _rows(svm, "support_vectors", sum(sizes)), comb(classes, 2)
        # ONNX adds its rho, where LIBSVM subtracts it.
        expansions = expansions_of(coef.T, sizes, -svm.floats("rho", pairs))
        self.functions = [each.function(kernel, vectors, vectors.shape[1]) for each in expansions]
        if self.labels and len(svm.floats("prob_a")):
            coefficients = np.c_[svm.floats("prob_a", pairs), svm.floats("prob_b", pairs)]
            self.link = platt_of_pairs(coefficients, self.labels)

    def _read_attributes(self, linear: Operator) -> None:
        if linear.attribute("targets").i > 1:
            raise self.unusual("several targets")
        count, given = len(self.labels) or 1, len(linear.floats("intercepts"))
        count = 1 if count == 2 and given == 1 else count
        intercepts = linear.floats("intercepts", count) if given else np.zeros(count)
        self.functions = list(map(Model.linear, _rows(linear, "coefficients", count), intercepts))
        self.link = _LINKS.get(self.transform) if self.labels else None

    def _read_product(self, graph: Graph, product: Operator, bias: Operator | None = None) -> None:
        """Gemm computes alpha X W + beta C, where W may be stored transposed."""
        weights = graph.constant(product, product.inputs[1])
        adder = bias or product
        names = [x for x in adder.inputs[0 if bias else 2 :] if x in graph.constants]
        offsets = graph.constant(adder, names[0]) if names else np.zeros(1)
        if weights.dtype.kind != "f" or weights.ndim not in (1, 2) or offsets.dtype.kind != "f":
            raise self.unusual("weights that are no matrix of floats")
        if product.attribute("transA").i or not weights.size:
            raise self.unusual("a transposed input, or no weights")
        self.dtype = weights.dtype
        alpha, beta = (product.attribute(x) for x in ("alpha", "beta"))
        with np.errstate(all="ignore"):
            rows = np.atleast_2d(weights if product.attribute("transB").i else weights.T)
            rows = rows.astype(np.float64) * (alpha.f if alpha.name else 1)
            scale = -1 if adder.name == "Sub" else beta.f if beta.name and not bias else 1
            intercepts = offsets.astype(np.float64).ravel() * scale + 0.0
        if len(intercepts) not in (1, len(rows)):
            raise adder.error(f"has {len(intercepts):,} intercepts for {len(rows):,} functions")
        if not (np.isfinite(rows).all() and np.isfinite(intercepts).all()):
            raise product.error("has a weight that is not finite")
        self.functions = list(map(Model.linear, rows, np.resize(intercepts, len(rows))))
        following = (each.name for each in graph.readers(self.outputs[0]))
        self.link = next((_LINKS[name] for name in following if name in _LINKS), None)

    def unusual(self, what: str) -> UndecidedError:
        return UndecidedError(f"The ONNX graph's {self.name} has {what}, which is out of scope.")


def cores_of(graph: Graph) -> list[Core]:
    """The operators of `MODELS`; or else the last products, since earlier ones are steps."""
    if models := [each for each in graph.operators if each.name in MODELS]:
        return [Core(graph, [each]) for each in models]
    cores = []
    for each in graph.operators:
        if _is_product(each, graph):
            is_last = not any(_is_product(x, graph) for x in graph.after(each.node.output))
            biases = [x for x in graph.readers(each.node.output[0]) if _adds_constant(x, graph)]
            if is_last and each.name == "Gemm" and (len(each.inputs) == 3 or not biases):
                cores.append(Core(graph, [each]))
            elif is_last and biases:
                cores.append(Core(graph, [each, biases[0]]))
    return cores


def checked(source: Operator, labels: Sequence[Label]) -> Sequence[Label]:
    if len(set(labels)) < max(2, len(labels)):
        raise source.error("needs two or more class labels, all different")
    if len(labels) > MAX_MODEL_CLASSES:
        raise source.error(f"is over refsvm's limit of {MAX_MODEL_CLASSES:,} classes")
    return labels


def _is_product(operator: Operator, graph: Graph) -> bool:
    is_constant = [name in graph.constants for name in operator.inputs]
    return (
        operator.name in ("MatMul", "Gemm")
        and is_constant[:1] == [False]
        and (is_constant[1:] in ([True], [True, True]))
    )


def _adds_constant(operator: Operator, graph: Graph) -> bool:
    is_constant = [name in graph.constants for name in operator.inputs]
    is_sum = operator.name == "Add" and sorted(is_constant) == [False, True]
    return is_sum or (operator.name == "Sub" and is_constant == [False, True])


def _rows(operator: Operator, name: str, count: int) -> Floats:
    values = operator.floats(name)
    if not len(values) or len(values) % count:
        has = counted(len(values), "value")
        raise operator.error(f'"{name}" has {has}, which do not make {counted(count, "row")}')
    return values.reshape(count, -1)
