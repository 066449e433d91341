"""ONNX files: which operators are the model, what its classes are, and what it may have solved."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import comb

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._importers import float32
from refsvm._importers.conventions import (
    JOINT,
    LINEAR_CLASSIFIER,
    SVM_TYPES,
    Formulation,
    scaled,
    svm_type_of,
)
from refsvm._importers.formats.expansions import ONE_CLASS, formulation_of
from refsvm._importers.formats.model_file import Aligned, ModelFile
from refsvm._importers.formats.onnx_graph import RESHAPING, Graph, Operator, described
from refsvm._importers.formats.onnx_operators import MODELS, Core, checked, cores_of
from refsvm._importers.formats.onnx_steps import EarlierSteps, run_later_steps
from refsvm._importers.labels import Label
from refsvm._importers.loaded import (
    Export,
    Functions,
    LaterSteps,
    PipelineModel,
    by_class,
    by_pair,
    negative_of,
)
from refsvm._io.dataset import Dataset
from refsvm._io.report import Finding
from refsvm._text import counted, flag, quoted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Matrix
from refsvm._trusted.formulations import LOSSES, OneVsRest, SoftMargin
from refsvm._trusted.kernels import Kernel
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.probabilities import Logistic, Softmax

_OTHER_MODELS = ("TreeEnsemble", "TreeEnsembleClassifier", "TreeEnsembleRegressor", "TopK", "Scan")
_FLOATS, _LABEL_TYPES = (1, 11), (6, 7, 8)
"""ONNX's codes for float and double, and for int32, int64 and string."""

_NU_AGAINST_REST = Finding(
    "out_of_scope", "One nu-SVC for each class against the rest is out of scope."
)

_SETTINGS = ("multiclass", "loss", "intercept", "penalty")
_LINEAR_SVC = [
    ("", "squared_hinge", "penalized", "l2"),
    ("", "hinge", "penalized", "l2"),
    ("", "squared_hinge", "penalized", "l1"),
]
_LOGISTIC = [("", "logistic", b, w) for w in ("l2", "l1") for b in ("free", "penalized")]
_SGD = [("", loss, "free", "l2") for loss in ("hinge", "squared_hinge")]
_CRAMMER_SINGER = [("cs", None, "penalized", None)]
_MULTINOMIAL = [("multinomial", None, "free", w) for w in ("l2", "l1")]
_REGRESSION = [
    ("", loss, b, "l2")
    for b in ("penalized", "free")
    for loss in ("epsilon_insensitive", "squared_epsilon_insensitive")
]
"""The `_SETTINGS` of the estimators that leave the same linear operator, each default first."""


class OnnxFile(ModelFile):
    format, tool, opening = "onnx", "ONNX", "a binary header"
    takes_encoding = False
    row_index = float32.Float32Index
    digits, header_digits = (float32.DIGITS,), float32.DIGITS
    steps: EarlierSteps | None = None
    _scale = Fraction(1)

    @staticmethod
    def recognises(stored: bytes) -> bool:
        """An ONNX file starts with the format's version, and then the tag of another field."""
        return re.match(rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]", stored) is not None

    def read(self, stored: bytes) -> None:
        self._graph = graph = Graph(stored, self.place)
        # Until the model is found, the data is still read as the graph's inputs need it.
        self.steps = EarlierSteps(graph, graph.outputs[0], 0)
        graph.require_standard()
        kinds = [each.name for each in graph.operators if each.name in MODELS]
        if len(set(kinds)) > 1:
            raise _ensemble(kinds[-1])
        self._cores = _in_order(graph, cores_of(graph))
        core, self._later = self._cores[0], _later_operators(graph, self._cores)
        self.n_features, self.steps = core.functions[0].n_features, _earlier_steps(graph, core)
        after = {each.name for each in self._later}
        self._takes_sign = not core.labels and "Sign" in after
        self._is_one_class = bool(core.kernel_type) and (
            self._takes_sign or core.operator.attribute("one_class").i != 0
        )
        self._chooses_labels = "ArgMax" in after
        # Pairs vote with their labels. A bare product gets its label from an ArgMax of its own.
        self._is_pairwise = len(self._cores) > 1 and any(
            each.labels or (x.name == "ArgMax" and x in self._later)
            for each in self._cores
            for x in graph.readers(each.outputs[0])
        )
        self.labels = self._read_labels()
        self._has_classes = bool(self.labels) or self._takes_sign or core.link is not None
        self._require_one_model()
        self.has_whole_labels = bool(self.labels) and not isinstance(self.labels[0], str)
        self.is_linear_solver = not core.kernel_type
        self.float32_numbers = None if core.dtype == np.float64 else "all"
        self.expect({})
        size = counted(core.functions[0].n_features, "feature")
        if core.kernel_type:
            vectors = counted(sum(each.n_vectors for each in self._cores), "support vector")
            size = f"{core.kernel_type} kernel, {vectors}"
        several = f" ({len(self._cores)} of them)" * (len(self._cores) > 1)
        behind = f", behind {self.steps.names}" if self.steps else ""
        self.description = f"ONNX {core.name}{several}, {size}{behind}"

    def data_hints(self) -> dict[str, object]:
        return self.steps.data_hints() if self.steps else {}

    def expect(self, flags: Mapping[str, object]) -> None:
        """No operator tells the nu forms from the others, and a bare score may be for anything."""
        if self.refusal:
            return
        core, has_nu = self._cores[0], flags.get("nu") is not None
        self._multiclass = flags.get("multiclass")
        if core.kernel_type:
            kind = "one_class" if self._is_one_class else svm_type_of(bool(self.labels), has_nu)
            self.formulation = formulation_of(kind, core.kernel_type)
            is_one_vs_rest = len(self._cores) > 1 and not self._is_pairwise
            if is_one_vs_rest and isinstance(self.formulation, Formulation):
                self.formulation = (
                    _NU_AGAINST_REST if has_nu else Formulation(SoftMargin, OneVsRest)
                )
            super().expect(flags)
        elif self._takes_sign and has_nu:
            self.formulation, self._is_one_class = SVM_TYPES["one_class"], True
        else:
            self._has_classes |= flags.get("loss") in LOSSES
            classifier = SVM_TYPES["c_svc"] if self._is_pairwise else LINEAR_CLASSIFIER
            self.formulation = classifier if self._has_classes else SVM_TYPES["epsilon_svr"]

    def settle(self, data: Dataset, given: Mapping[str, object]) -> None:
        """A linear operator names no problem. The first that fits the flags is assumed."""
        if isinstance(self.formulation, Finding) or self._cores[0].kernel_type:
            return
        if self._is_one_class:
            # SGDOneClassSVM's alphas sum to 1, where LIBSVM's sum to nu times the number of rows.
            self._scale = Fraction(str(given["nu"])) * data.X.shape[0]
            return
        stated = {**given, "multiclass": self._multiclass}
        if "intercept_scaling" in given:
            stated.setdefault("intercept", "penalized")
        if self._has_classes and "loss" not in given and not self._multiclass:
            self._require_known_loss()
        usual = [dict(zip(_SETTINGS, row, strict=True)) for row in self._usual_problems()]
        if "penalty" in given:
            # The estimators that have a free intercept take any penalty.
            usual += [
                x | {"penalty": str(given["penalty"])} for x in usual if x["intercept"] == "free"
            ]
        if not any(f.b for core in self._cores for f in core.functions):
            usual = [row | {"intercept": "none"} for row in usual]
        fitting = [row for row in usual if _fits(row, stated, _SETTINGS)]
        first = (fitting or [row for row in usual if _fits(row, stated, _SETTINGS[:2])] or usual)[0]
        if self._multiclass not in (None, first["multiclass"]):
            super().expect(stated)
        base = self.formulation
        self.rivals = {
            _flags_for(row, fitting): _formulation(row, base) for row in fitting if row != first
        }
        self.formulation = _formulation(first, base)
        self.assumed = {
            name: (x, f"the graph does not record the {name}, so {flag(name)} {x} is assumed")
            for name, x in first.items()
            if x and x != "l2" and name != "multiclass"
        }

    def default_of(self, name: str, X: Matrix, kernel: Kernel) -> str:
        usual = {"C": "1", "nu": "0.5", "epsilon": "0.1, and 0 in LinearSVR"}[name]
        return f"scikit-learn's default is {usual}"

    def functions(self) -> Functions:
        cores, labels = self._cores, self.labels
        if len(cores) > 1:
            functions = [_for_second_class(core) for core in cores]
            if self._is_pairwise:
                return by_pair(list(map(negative_of, functions)), labels)
            return by_class(functions, labels)
        (core,) = cores
        if len(labels) > 2:
            return (by_pair if core.kernel_type else by_class)(core.functions, labels)
        if labels or self._has_classes or self._is_one_class:
            f = _for_second_class(core)
            return by_pair(
                [f if self._scale == 1 else scaled(f, self._scale)],
                labels[::-1] or ((1, 0) if core.link else ONE_CLASS),
            )
        return by_pair(core.functions, ())

    def export(self) -> Export:
        core, labels = self._cores[0], self.labels
        link = core.link
        if len(self._cores) > 1:
            link = link if link == Logistic() and not self._is_pairwise else None
        # Of two classes, SVMClassifier scores the second label first, and the others the first.
        is_rising = len(labels) != 2 or sorted(labels) == [*labels]
        has_f_first = is_rising == (core.name == "SVMClassifier")
        export = replace(super().export(), link=link, first_signs=[1 if has_f_first else -1])
        is_passed_on = all(x.name in (*RESHAPING, "Cast", "ZipMap", "Sign") for x in self._later)
        if is_passed_on and core.transform == "NONE" and core.name != "LinearClassifier":
            return export
        made = {name for each in [*self._later, *core.operators] for name in each.node.output}
        outputs = [name for name in self._graph.outputs if name in made]
        names = described(self._later) or f"the post_transform of {core.name}"
        give_the_answer = self._chooses_labels or (
            not self._has_classes and core.transform != "NONE"
        )
        run = partial(run_later_steps, self._graph, self._cores, outputs, names)
        return replace(export, later=LaterSteps(names, give_the_answer, run))

    def aligned(self, data: Dataset) -> Aligned:
        if self.steps is None:
            return super().aligned(data)
        X, blur = self.steps.with_blur(self._inputs(data, self.steps))
        note = (
            f"the model is judged on the rows that onnxruntime makes with the graph's own steps "
            f"({self.steps.names}); those steps are not judged"
        )
        return Aligned(X, self.functions(), (note,), partial(float32.BlurredIndex, blur=blur), blur)

    def loaded(self) -> Model | MulticlassModel | PipelineModel:
        model, steps = self.saved().model, self.steps
        return model if steps is None else PipelineModel(model, steps.transform, steps.names)

    def features(self, data: Dataset) -> FloatMatrix:
        if self.steps is None:
            return super().features(data)
        return self.steps.transform(self._inputs(data, self.steps))

    def _inputs(self, data: Dataset, steps: EarlierSteps) -> Dataset:
        return replace(data, X=self.with_columns(data, steps.n_columns or data.X.shape[1]))

    def _read_labels(self) -> Sequence[Label]:
        """Where ArgMax chooses the class, its labels are in the table that the choice indexes."""
        graph, core = self._graph, self._cores[0]
        if not self._chooses_labels:
            count = len(core.functions)
            return core.labels or ([*range(count)] if core.link and count > 1 else ())
        choices = [each.node.output[0] for each in self._later if each.name == "ArgMax"]
        for each in graph.after(choices[-1:] if self._is_pairwise else choices):
            if (
                each.name in ("ArrayFeatureExtractor", "Gather")
                and each.inputs[0] in graph.constants
            ):
                return checked(each, graph.constant(each, each.inputs[0]).ravel().tolist())
        for each in self._later:
            if each.name == "ZipMap":
                labels = each.texts("classlabels_strings") or each.integers("classlabels_int64s")
                return checked(each, labels)
        count, is_alone = len(self._cores), len(self._cores) == 1
        if self._is_pairwise:
            count = next(k for k in range(count + 2) if comb(k, 2) >= count)
        return [*range(len(core.labels) or max(2, len(core.functions)) if is_alone else count)]

    def _require_one_model(self) -> None:
        cores, classes = self._cores, len(self.labels)
        if len(cores) > 1:
            needed = comb(classes, 2) if self._is_pairwise else classes
            is_binary = all(len(x.labels) in (0, 2) and len(x.functions) <= 2 for x in cores)
            if not (self._chooses_labels and classes > 2 and len(cores) == needed and is_binary):
                raise _ensemble(cores[-1].name)
            for each in cores:
                _for_second_class(each)
            return
        (core,) = cores
        if len(core.labels) not in (0, classes) or (
            not core.labels and len(core.functions) not in (classes, 1 if classes <= 2 else classes)
        ):
            raise core.unusual("several targets, or other classes than the graph has")
        if classes == 2:
            _for_second_class(core)
        if core.labels or not (self._chooses_labels or core.link):
            self._require_answer_kept(core.outputs[0], _LABEL_TYPES if core.labels else ())

    def _require_answer_kept(self, answer: str, casts: Sequence[int]) -> None:
        """The model's label or value may only be cast or reshaped on its way out of the graph."""
        for each in self._graph.readers(answer):
            is_sign = each.name == "Sign" and self._takes_sign
            is_cast = each.name == "Cast" and each.attribute("to").i in (*_FLOATS, *casts)
            if not (is_sign or is_cast or each.name in RESHAPING):
                raise UndecidedError(
                    f"The ONNX graph uses {quoted(each.name)} after the model, which changes its "
                    f"{'label' if casts else 'value'}. That is out of scope."
                )
            self._require_answer_kept(each.node.output[0], _LABEL_TYPES if is_sign else casts)

    def _require_known_loss(self) -> None:
        core = self._cores[0]
        if core.name != "LinearClassifier" and core.link is None:
            raise InputError(
                "Missing option --loss: the graph has only w and b, and does not say which problem "
                "they solve. Give the loss that the model was trained with (SGDClassifier's "
                "default is hinge)."
            )

    def _usual_problems(self) -> list[tuple[str | None, ...]]:
        core, classes = self._cores[0], len(self.labels)
        if not self._has_classes:
            return [*_REGRESSION]
        is_joint = len(self._cores) == 1 and classes > 2
        joint = [*_CRAMMER_SINGER * (len(self._cores) == 1), *_MULTINOMIAL * is_joint]
        if core.link == Softmax() and len(self._cores) == 1:
            return [*_MULTINOMIAL]
        if core.link is not None:
            return [*_LOGISTIC]
        if core.name != "LinearClassifier":
            return [*_SGD, *_LINEAR_SVC, *_LOGISTIC, *joint]
        # multi_class is 1 where all classes were trained at once, and 0 for one-vs-rest.
        if core.operator.attribute("multi_class").i and is_joint:
            return [*joint, *_LINEAR_SVC, *_LOGISTIC]
        return [*_LINEAR_SVC, *_LOGISTIC, *joint]


def _fits(row: Mapping[str, object], stated: Mapping[str, object], names: Sequence[str]) -> bool:
    """Whether the user stated nothing else. The multinomial loss may be stated as logistic."""
    own = {**row, "loss": "logistic"} if row["multiclass"] == "multinomial" else row
    return all(stated.get(name) in (None, own[name]) for name in names)


def _flags_for(row: Mapping[str, str | None], rows: Sequence[Mapping[str, str | None]]) -> str:
    """The flags that make this the first of the rows to fit."""
    flags: dict[str, str | None] = {}
    for earlier in rows[: rows.index(row)]:
        if _fits(earlier, flags, _SETTINGS):
            flags |= {name: x for name, x in row.items() if x and x != earlier[name]}
    return " ".join(f"{flag(name)} {x}" for name, x in flags.items())


def _formulation(row: Mapping[str, str | None], base: Formulation) -> Formulation:
    formulation = JOINT[row["multiclass"]] if row["multiclass"] else base
    return formulation.stating(**{name: row[name] for name in _SETTINGS[1:] if row[name]})


def _for_second_class(core: Core) -> Model:
    """The one function of a model of two classes, positive for the second in the graph's order."""
    *others, f = core.functions
    if any((each.coef + f.coef).any() or each.b + f.b for each in others):
        raise core.unusual("two unrelated scores for two classes")
    return negative_of(f) if core.name == "SVMClassifier" else f


def _in_order(graph: Graph, cores: list[Core]) -> list[Core]:
    """Several models stand for the classes, or pairs, in the order that their scores are joined."""
    if not cores:
        raise UndecidedError(
            f"The ONNX graph has no SVM and no linear model. It uses {described(graph.operators)}."
        )
    if len(cores) == 1:
        return cores
    by_operator = {core.operators[-1]: core for core in cores}
    for each in graph.operators:
        if each.name == "Concat" and len(each.inputs) == len(cores):
            sources = [
                [x for x in graph.before([name]) if x in by_operator] for name in each.inputs
            ]
            joined = [by_operator[found[0]] for found in sources if len(found) == 1]
            if len(set(joined)) == len(cores) and len({core.input for core in cores}) == 1:
                return joined
    raise _ensemble(cores[-1].name)


def _earlier_steps(graph: Graph, core: Core) -> EarlierSteps | None:
    """The steps before the model. A mere cast of the graph's one input to floats is none."""
    before, width = graph.before([core.input]), core.functions[0].n_features
    read = {core.input, *(name for each in before for name in each.inputs)}
    if not any(each.name in read for each in graph.inputs):
        raise InputError(f"{graph.place}: the ONNX file is damaged: the model has no input.")
    if any(each.name == "TreeEnsembleClassifier" for each in before):
        raise _ensemble(core.name)
    only_casts = all(
        x.name == "Identity" or (x.name == "Cast" and x.attribute("to").i in _FLOATS)
        for x in before
    )
    if len(graph.inputs) > 1 or not only_casts:
        return EarlierSteps(graph, core.input, width)
    if (stated := graph.inputs[0].width) not in (0, width):
        raise core.operator.error(f"has {counted(width, 'feature')}, and its input {stated:,}")
    return None


def _later_operators(graph: Graph, cores: Sequence[Core]) -> list[Operator]:
    """The operators between the models and the outputs may read nothing else of a row."""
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
        raise UndecidedError(
            f"The ONNX graph's answer comes from {described(others)}, and not from an SVM or a "
            "linear model alone."
        )
    return later


def _ensemble(name: str) -> UndecidedError:
    return UndecidedError(
        f"The ONNX graph uses {quoted(name)} among other models that are not one for each "
        "class or pair, as bagging, voting, stacking, calibration by folds and several outputs do. "
        "Export one model alone, or give the fitted estimator to check_fitted."
    )
