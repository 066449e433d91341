"""Which operators of an ONNX graph are the model, and which functions and classes they give it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import comb

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import OutOfScopeError
from refsvm._importers.formats.model_file import stored_kernel
from refsvm._importers.formats.onnx_graph import RESHAPING, Graph, Operator, described
from refsvm._importers.functions import (
    ONE_CLASS,
    Functions,
    by_class,
    by_pair,
    expansions_of,
    negative_of,
    platt_of_pairs,
)
from refsvm._importers.labels import Label
from refsvm._io.limits import MAX_MODEL_CLASSES
from refsvm._text import quoted
from refsvm._trusted.model import Model
from refsvm._trusted.rules.outputs import Link, Logistic, Softmax

MODELS = ("SVMClassifier", "SVMRegressor", "LinearClassifier", "LinearRegressor")
_OTHER_MODELS = ("TreeEnsemble", "TreeEnsembleClassifier", "TreeEnsembleRegressor", "TopK", "Scan")
_LINKS = {"LOGISTIC": Logistic(), "Sigmoid": Logistic(), "SOFTMAX": Softmax(), "Softmax": Softmax()}
"""A post_transform, or the next operator, of such a name makes probabilities of linear scores."""
FLOAT_TYPES, _LABEL_TYPES = (1, 11), (6, 7, 8)
"""ONNX's codes for float and double, and for int32, int64 and string."""


class Core:
    """One of `MODELS`, or a product with constant weights and the addition of a constant bias.

    It is read as onnxruntime computes it.
    """

    functions: list[Model]
    """The scores before any post_transform. An SVM's are positive for a pair's first label."""
    kernel_type = ""
    """The kernel's name is empty for a model that has only w."""
    n_vectors = 0
    labels: Sequence[Label] = ()
    link: Link | None = None
    dtype: np.dtype[np.generic] = np.dtype(np.float32)

    def __init__(self, graph: Graph, operator: Operator, bias: Operator | None = None) -> None:
        if not operator.inputs:
            raise operator.error("has no input")
        self.operator, self.last, self.name = operator, bias or operator, operator.name
        self.input, self.outputs = operator.inputs[0], list(self.last.node.output)
        self.transform = operator.text("post_transform", "NONE")
        if self.name.endswith("Classifier"):
            strings = operator.texts("classlabels_strings")
            self.labels = _checked(operator, strings or operator.integers("classlabels_ints"))
        if self.name.startswith("SVM"):
            self._read_vectors(operator)
        elif self.name.startswith("Linear"):
            self._read_attributes(operator)
        else:
            self._read_product(graph, operator, bias)

    def for_second_class(self) -> Model:
        """The one function of two classes, positive for the second in the graph's order."""
        *others, f = self.functions
        if any((each.coef + f.coef).any() or each.b + f.b for each in others):
            raise self.unusual("two unrelated scores for two classes")
        return negative_of(f) if self.name == "SVMClassifier" else f

    def unusual(self, what: str) -> OutOfScopeError:
        return OutOfScopeError(f"The ONNX graph's {self.name} has {what}, which is out of scope.")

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
        kernel = stored_kernel(svm.place, self.kernel_type, gamma=gamma, degree=degree, coef0=coef0)
        classes = len(self.labels) or 2
        coef = svm.floats("coefficients", (classes - 1) * sum(sizes)).reshape(classes - 1, -1)
        vectors, pairs = svm.rows("support_vectors", sum(sizes)), comb(classes, 2)
        # ONNX adds its rho, where LIBSVM subtracts it.
        expansions = expansions_of(coef.T, sizes, svm.floats("rho", pairs))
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
        self.functions = list(map(Model.linear, linear.rows("coefficients", count), intercepts))
        self.link = _LINKS.get(self.transform) if self.labels else None

    def _read_product(self, graph: Graph, product: Operator, bias: Operator | None) -> None:
        """Gemm computes alpha X W + beta C, where W may be stored transposed."""
        weights, adder = graph.constant(product, product.inputs[1]), self.last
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


class GraphModel:
    """One core, or one for each class or pair, with the `later` operators that read their scores.

    Raises OutOfScopeError where the graph's answer is not that of one SVM or linear model.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph, self.cores = graph, _in_order(graph, list(_cores_of(graph)))
        self.core, self.is_alone = self.cores[0], len(self.cores) == 1
        self.later = _later_operators(graph, self.cores)
        self.takes_sign = not self.core.labels and any(x.name == "Sign" for x in self.later)
        self.is_one_class = bool(self.core.kernel_type) and (
            self.takes_sign or self.core.operator.attribute("one_class").i != 0
        )
        self.choices = [each for each in self.later if each.name == "ArgMax"]
        # Pairs vote with their labels. A bare product gets its label from an ArgMax of its own.
        self.is_pairwise = not self.is_alone and any(
            core.labels or reader in self.choices
            for core in self.cores
            for reader in graph.readers(core.outputs[0])
        )
        self.labels = self._read_labels()
        self.has_classes = any((self.labels, self.takes_sign, self.is_one_class, self.core.link))
        self._require_one_model()

    def functions(self) -> Functions:
        core, labels = self.core, self.labels
        if not self.is_alone:
            functions = [each.for_second_class() for each in self.cores]
            if self.is_pairwise:
                return by_pair(functions, labels, positive=1)
            return by_class(functions, labels)
        if len(labels) > 2:
            return (by_pair if core.kernel_type else by_class)(core.functions, labels)
        if self.has_classes:
            inlier_first = (1, 0) if core.link else ONE_CLASS
            return by_pair([core.for_second_class()], labels[::-1] or inlier_first)
        return by_pair(core.functions, ())

    def _read_labels(self) -> Sequence[Label]:
        """Where ArgMax chooses the class, its labels are in the table that the choice indexes."""
        graph, core, count = self.graph, self.core, len(self.core.functions)
        if not self.choices:
            return core.labels or ([*range(count)] if core.link and count > 1 else ())
        last_choices = self.choices[-1:] if self.is_pairwise else self.choices
        for each in graph.after(choice.node.output[0] for choice in last_choices):
            is_lookup = each.name in ("ArrayFeatureExtractor", "Gather")
            if is_lookup and each.inputs[0] in graph.constants:
                return _checked(each, graph.constant(each, each.inputs[0]).ravel().tolist())
        for each in self.later:
            if each.name == "ZipMap":
                labels = each.texts("classlabels_strings") or each.integers("classlabels_int64s")
                return _checked(each, labels)
        if self.is_alone:
            return [*range(len(core.labels) or max(2, count))]
        count = len(self.cores)
        if self.is_pairwise:
            count = next(k for k in range(count + 2) if comb(k, 2) >= count)
        return [*range(count)]

    def _require_one_model(self) -> None:
        core, classes = self.core, len(self.labels)
        if not self.is_alone:
            needed = comb(classes, 2) if self.is_pairwise else classes
            is_binary = all(len(x.labels) in (0, 2) and len(x.functions) <= 2 for x in self.cores)
            if not (self.choices and classes > 2 and len(self.cores) == needed and is_binary):
                raise ensemble(self.cores[-1].name)
            return
        counts = (classes, 1) if classes <= 2 and not core.labels else (classes,)
        if len(core.labels or core.functions) not in counts:
            raise core.unusual("several targets, or other classes than the graph has")
        if core.labels or not (self.choices or core.link):
            self._require_answer_kept(core.outputs[0], is_label=bool(core.labels))

    def _require_answer_kept(self, answer: str, is_label: bool) -> None:
        """The model's label or value may only be cast or reshaped on its way out of the graph."""
        types = (*FLOAT_TYPES, *_LABEL_TYPES) if is_label else FLOAT_TYPES
        for each in self.graph.readers(answer):
            is_sign = each.name == "Sign" and self.takes_sign
            is_cast = each.name == "Cast" and each.attribute("to").i in types
            if not (is_sign or is_cast or each.name in RESHAPING):
                raise OutOfScopeError(
                    f"The ONNX graph uses {quoted(each.name)} after the model, which changes its "
                    f"{'label' if is_label else 'value'}. That is out of scope."
                )
            self._require_answer_kept(each.node.output[0], is_label or is_sign)


def ensemble(name: str) -> OutOfScopeError:
    return OutOfScopeError(
        f"The ONNX graph uses {quoted(name)} among other models that are not one for each "
        "class or pair, as bagging, voting, stacking, calibration by folds and several outputs do. "
        "Export one model alone, or give the fitted estimator to check_fitted."
    )


def _cores_of(graph: Graph) -> Iterator[Core]:
    """The operators of `MODELS`; or else the last products, since earlier ones are steps."""

    def is_constant(operator: Operator) -> list[bool]:
        return [name in graph.constants for name in operator.inputs]

    def is_product(operator: Operator) -> bool:
        inputs = ([False, True], [False, True, True])
        return operator.name in ("MatMul", "Gemm") and is_constant(operator) in inputs

    def is_bias(operator: Operator) -> bool:
        inputs = sorted(is_constant(operator)) if operator.name == "Add" else is_constant(operator)
        return operator.name in ("Add", "Sub") and inputs == [False, True]

    models = [each for each in graph.operators if each.name in MODELS]
    if len({each.name for each in models}) > 1:
        raise ensemble(models[-1].name)
    yield from (Core(graph, each) for each in models)
    for each in [] if models else filter(is_product, graph.operators):
        if not any(map(is_product, graph.after(each.node.output))):
            bias = next(filter(is_bias, graph.readers(each.node.output[0])), None)
            if each.name == "Gemm" and (len(each.inputs) == 3 or bias is None):
                yield Core(graph, each)
            elif bias is not None:
                yield Core(graph, each, bias)


def _in_order(graph: Graph, cores: list[Core]) -> list[Core]:
    """Several cores stand for the classes, or pairs, in the order that their scores are joined."""
    if not cores:
        raise OutOfScopeError(
            f"The ONNX graph has no SVM and no linear model. It uses {described(graph.operators)}."
        )
    if len(cores) == 1:
        return cores
    by_operator = {core.last: core for core in cores}
    for each in graph.operators:
        if each.name == "Concat" and len(each.inputs) == len(cores):
            sources = [by_operator.keys() & graph.before([name]) for name in each.inputs]
            joined = [by_operator[found.pop()] for found in sources if len(found) == 1]
            if len(set(joined)) == len(cores) and len({core.input for core in cores}) == 1:
                return joined
    raise ensemble(cores[-1].name)


def _later_operators(graph: Graph, cores: Sequence[Core]) -> list[Operator]:
    """The operators between the cores and the outputs. They may read nothing else of a row."""
    results = [name for core in cores for name in core.outputs]
    reached = {*results, *(name for each in graph.after(results) for name in each.node.output)}
    if not (outputs := reached.intersection(graph.outputs)):
        raise InputError(f"{graph.place}: the ONNX file is damaged: the model has no output.")
    later = graph.before(outputs, [*results, cores[0].input])
    rows = {cores[0].input, *(each.name for each in graph.inputs)}
    if others := [
        each
        for each in later
        if each.name in (*MODELS, *_OTHER_MODELS)
        or (each.name != "Shape" and rows & {*each.inputs})
    ]:
        raise OutOfScopeError(
            f"The ONNX graph's answer comes from {described(others)}, and not from an SVM or a "
            "linear model alone."
        )
    return later


def _checked(source: Operator, labels: Sequence[Label]) -> Sequence[Label]:
    if len(set(labels)) < max(2, len(labels)):
        raise source.error("needs two or more class labels, all different")
    if len(labels) > MAX_MODEL_CLASSES:
        raise source.error(f"is over refsvm's limit of {MAX_MODEL_CLASSES:,} classes")
    return labels
