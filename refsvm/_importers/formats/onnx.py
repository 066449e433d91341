"""ONNX files: the model behind its pipeline's steps, and the problems that it may have solved."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import (
    JOINT,
    LINEAR_CLASSIFIER,
    SVM_TYPES,
    Formulation,
    OutOfScopeError,
    usual_svm,
)
from refsvm._importers.formats.model_file import Aligned, ModelFile
from refsvm._importers.formats.onnx_graph import Graph
from refsvm._importers.formats.onnx_model import GraphModel
from refsvm._importers.formats.onnx_steps import EarlierSteps, earlier_steps, later_steps
from refsvm._importers.functions import Functions, scaled
from refsvm._importers.loaded import Export, PipelineModel
from refsvm._importers.rounding import FLOAT32, FLOAT32_DIGITS
from refsvm._io.dataset import Dataset
from refsvm._text import counted, flag
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Matrix
from refsvm._trusted.formulations import LOSSES, OneVsRest, SoftMargin
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import Logistic, Softmax

Settings: TypeAlias = dict[str, str]
"""The flags that state a linear model's problem. Each table has an estimator's default first."""

_NAMES = ("multiclass", "loss", "intercept", "penalty")
_LINEAR_SVC = [
    {"loss": "squared_hinge", "intercept": "penalized", "penalty": "l2"},
    {"loss": "hinge", "intercept": "penalized", "penalty": "l2"},
    {"loss": "squared_hinge", "intercept": "penalized", "penalty": "l1"},
]
_LOGISTIC = [
    {"loss": "logistic", "intercept": intercept, "penalty": penalty}
    for penalty in ("l2", "l1")
    for intercept in ("free", "penalized")
]
_SGD = [{"loss": x, "intercept": "free", "penalty": "l2"} for x in ("hinge", "squared_hinge")]
_CRAMMER_SINGER = [{"multiclass": "cs", "intercept": "penalized"}]
_SOFTMAX = [{"multiclass": "multinomial", "intercept": "free", "penalty": x} for x in ("l2", "l1")]
_REGRESSION = [
    {"loss": loss, "intercept": intercept, "penalty": "l2"}
    for intercept in ("penalized", "free")
    for loss in ("epsilon_insensitive", "squared_epsilon_insensitive")
]


class OnnxFile(ModelFile):
    format, tool, opening = "onnx", "ONNX", "a binary header"
    takes_encoding = False
    steps: EarlierSteps | None = None
    _scale = Fraction(1)

    @classmethod
    def recognises(cls, stored: bytes) -> bool:
        """An ONNX file starts with the format's version, and then the tag of another field."""
        return re.match(rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]", stored) is not None

    def read(self, stored: bytes) -> None:
        graph = Graph(stored, self.place)
        # Until the model is found, the data is still read as the graph's inputs need it.
        self.steps = EarlierSteps(graph, graph.outputs[0], 0)
        graph.require_standard()
        self._model = model = GraphModel(graph)
        core, labels = model.core, model.labels
        self.steps, first = earlier_steps(graph, core), next(iter(model.functions().values()))
        self.kernel, self.n_features = first.kernel, first.n_features
        self.has_whole_labels = bool(labels) and not isinstance(labels[0], str)
        self.holds_float32 = core.dtype != np.float64
        has_link = model.is_alone or (core.link == Logistic() and not model.is_pairwise)
        # Of two classes, SVMClassifier scores the second label first, and the others the first.
        is_rising = len(labels) != 2 or sorted(labels) == [*labels]
        self.export = Export(
            labels=labels,
            link=core.link if has_link else None,
            first_signs=[1 if is_rising == (core.name == "SVMClassifier") else -1],
            later=later_steps(model),
            rounding=replace(FLOAT32, header_digits=FLOAT32_DIGITS),
            is_linear_solver=not core.kernel_type,
        )
        size = counted(first.n_features, "feature")
        if core.kernel_type:
            vectors = counted(sum(each.n_vectors for each in model.cores), "support vector")
            size = f"{core.kernel_type} kernel, {vectors}"
        several = "" if model.is_alone else f" ({len(model.cores)} of them)"
        behind = f", behind {self.steps.names}" if self.steps else ""
        self.description = f"ONNX {core.name}{several}, {size}{behind}"

    def data_hints(self) -> dict[str, object]:
        return self.steps.data_hints() if self.steps else {}

    def expect(self, flags: Mapping[str, object]) -> None:
        """No operator tells the nu forms from the others, and a bare score may be for anything."""
        super().expect(flags)
        if self.refusal:
            return
        model, has_nu = self._model, flags.get("nu") is not None
        if model.is_one_class or (model.takes_sign and has_nu):
            self.formulation = SVM_TYPES["one_class"]
        elif not model.core.kernel_type:
            model.has_classes |= flags.get("loss") in LOSSES
            classifier = SVM_TYPES["c_svc"] if model.is_pairwise else LINEAR_CLASSIFIER
            self.formulation = classifier if model.has_classes else SVM_TYPES["epsilon_svr"]
        elif model.is_alone or model.is_pairwise:
            self.formulation = usual_svm(model.has_classes, has_nu)
        else:
            self.formulation = Formulation(SoftMargin, OneVsRest)

    def settle(self, data: Dataset, given: Mapping[str, object]) -> None:
        if self._model.core.kernel_type:
            if "nu" in given and self.formulation.multiclass is OneVsRest:
                raise OutOfScopeError("One nu-SVC for each class against the rest is out of scope.")
        elif self.formulation == SVM_TYPES["one_class"]:
            # SGDOneClassSVM's alphas sum to 1, where LIBSVM's sum to nu times the number of rows.
            self._scale = Fraction(str(given["nu"])) * data.X.shape[0]
        else:
            self._settle_linear({**given, "multiclass": self.multiclass})

    def default_of(self, name: str, X: Matrix) -> str:
        usual = {"C": "1", "nu": "0.5", "epsilon": "0.1, and 0 in LinearSVR"}[name]
        return f"scikit-learn's default is {usual}"

    def functions(self) -> Functions:
        functions = self._model.functions()
        if self._scale == 1:
            return functions
        return {key: scaled(f, self._scale) for key, f in functions.items()}

    def loaded(self) -> Model | MulticlassModel | PipelineModel:
        model, steps = self.saved().model, self.steps
        return model if steps is None else PipelineModel(model, steps.transform, steps.names)

    def features(self, data: Dataset) -> FloatMatrix:
        if self.steps is None:
            return super().features(data)
        return self.steps.transform(self._inputs(data, self.steps))

    def aligned(self, data: Dataset) -> Aligned:
        if self.steps is None:
            return super().aligned(data)
        X, blur = self.steps.with_blur(self._inputs(data, self.steps))
        note = (
            f"the model is judged on the rows that onnxruntime makes with the graph's own steps "
            f"({self.steps.names}); those steps are not judged"
        )
        return Aligned(X, self.functions(), [note], blur)

    def _inputs(self, data: Dataset, steps: EarlierSteps) -> Dataset:
        return replace(data, X=self.with_columns(data, steps.n_columns or data.X.shape[1]))

    def _settle_linear(self, stated: dict[str, object]) -> None:
        """A linear operator names no problem. The likeliest that fits the flags is assumed."""
        if "intercept_scaling" in stated:
            stated.setdefault("intercept", "penalized")
        usual, base = _usual_problems(self._model, stated), self.formulation
        if "penalty" in stated:
            # The estimators that have a free intercept take any penalty.
            free = [row for row in usual if row["intercept"] == "free"]
            usual = [*usual, *(row | {"penalty": str(stated["penalty"])} for row in free)]
        if not any(f.b for core in self._model.cores for f in core.functions):
            usual = [row | {"intercept": "none"} for row in usual]
        fitting = [row for row in usual if _fits(row, stated)]
        first = (fitting or [row for row in usual if _fits(row, stated, _NAMES[:2])] or usual)[0]
        self.formulation = _formulation(first, base)
        self.rivals = {
            _flags_for(row, fitting): _formulation(row, base) for row in fitting if row != first
        }
        self.assumed = {
            name: f"the graph does not record the {name}, so {flag(name)} {x} is assumed"
            for name, x in first.items()
            if x != "l2" and name != "multiclass"
        }


def _usual_problems(model: GraphModel, stated: Mapping[str, object]) -> list[Settings]:
    """The problems of the scikit-learn estimators that leave such a graph, likeliest first."""
    core, is_joint = model.core, model.is_alone and len(model.labels) > 2
    if not model.has_classes:
        return _REGRESSION
    if core.link is not None:
        return _SOFTMAX if core.link == Softmax() and model.is_alone else _LOGISTIC
    joint = _CRAMMER_SINGER + _SOFTMAX if is_joint else _CRAMMER_SINGER if model.is_alone else []
    if core.name == "LinearClassifier":
        # multi_class is 1 where all classes were trained at once, and 0 for one-vs-rest.
        is_declared = is_joint and core.operator.attribute("multi_class").i
        return joint + _LINEAR_SVC + _LOGISTIC if is_declared else _LINEAR_SVC + _LOGISTIC + joint
    if "loss" not in stated and not stated["multiclass"]:
        raise InputError(
            "Missing option --loss: the graph has only w and b, and does not say which problem "
            "they solve. Give the loss that the model was trained with (SGDClassifier's "
            "default is hinge)."
        )
    return _SGD + _LINEAR_SVC + _LOGISTIC + joint


def _fits(row: Settings, stated: Mapping[str, object], names: Sequence[str] = _NAMES) -> bool:
    """Whether the user stated nothing else. The multinomial loss may be stated as logistic."""
    own = row | {"loss": "logistic"} if row.get("multiclass") == "multinomial" else row
    return all(stated.get(name) in (None, own.get(name)) for name in names)


def _flags_for(row: Settings, rows: Sequence[Settings]) -> str:
    """The flags that make this the first of the rows to fit."""
    flags: Settings = {}
    for earlier in rows[: rows.index(row)]:
        if _fits(earlier, flags):
            flags |= {name: x for name, x in row.items() if x != earlier.get(name)}
    return " ".join(f"{flag(name)} {x}" for name, x in flags.items())


def _formulation(row: Settings, base: Formulation) -> Formulation:
    arguments = dict(row)
    return JOINT.get(arguments.pop("multiclass", ""), base).stating(**arguments)
