"""An ONNX graph, cut into a scaler, one SVM or linear operator, and what follows that.

The file is only parsed. No operator is run, and data outside the file is never read.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._extras import require
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import Floats

if TYPE_CHECKING:
    from onnx import AttributeProto, NodeProto

MODELS = ("SVMClassifier", "SVMRegressor", "LinearClassifier", "LinearRegressor")
ARITHMETIC = {"Add": np.add, "Sub": np.subtract, "Mul": np.multiply, "Div": np.divide}

_ML_OPERATORS = (*MODELS, "Scaler", "ZipMap", "Normalizer", "ArrayFeatureExtractor")
_RESHAPING = ("Identity", "Reshape", "Flatten")
_ON_SCORES = ("Cast", "ZipMap", "Normalizer", "ArrayFeatureExtractor", *_RESHAPING)
_RANKING_VOTES = ("Less", "Neg", "Sum", "Add", "Concat", "Abs", "Mul", "Div")
"""How skl2onnx turns the scores of pairs into scikit-learn's scores of classes."""
_FLOAT, _INT32, _INT64, _STRING, _DOUBLE = 1, 6, 7, 8, 11


@dataclass(frozen=True, eq=False)
class Operator:
    """A node of the graph, with attributes that are checked as they are read."""

    place: str
    node: NodeProto

    @property
    def name(self) -> str:
        name, domain = str(self.node.op_type), str(self.node.domain)
        standard = ("ai.onnx.ml",) if name in _ML_OPERATORS else ("", "ai.onnx")
        return name if domain in standard else f"{domain}.{name}"

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place}, operator {quoted(self.name)}: {problem}.")

    def floats(self, name: str, count: int | None = None) -> Floats:
        with np.errstate(invalid="ignore"):
            values = np.array(self._attribute(name).floats, dtype=np.float64)
        if count is not None and len(values) != count:
            raise self.error(f'"{name}" has {counted(len(values), "value")}, and needs {count:,}')
        if not np.isfinite(values).all():
            raise self.error(f'"{name}" has a value that is not finite')
        return values

    def integers(self, name: str) -> list[int]:
        return list(self._attribute(name).ints)

    def integer(self, name: str) -> int:
        return self._attribute(name).i

    def texts(self, name: str) -> list[str]:
        return [each.decode(errors="replace") for each in self._attribute(name).strings]

    def text(self, name: str, default: str) -> str:
        return self._attribute(name).s.decode(errors="replace") or default

    def _attribute(self, name: str) -> AttributeProto:
        """An absent one is empty."""
        from onnx import AttributeProto

        found = [each for each in self.node.attribute if each.name == name]
        if len(found) > 1:
            raise self.error(f'"{name}" appears twice')
        return found[0] if found else AttributeProto()


class Graph:
    """Raises UndecidedError, which names the operator, for a graph of any other shape."""

    def __init__(self, data: bytes, place: str) -> None:
        onnx = require("onnx", "onnx", f"{place} is an ONNX file. Reading it")
        from google.protobuf.message import DecodeError

        try:
            model = onnx.ModelProto.FromString(data)
        except (DecodeError, UnicodeDecodeError):
            model = onnx.ModelProto()
        graph, self.place = model.graph, place
        if not (graph.node and graph.input and graph.output and model.opset_import):
            raise InputError(f"{place}: the ONNX file is damaged or cut short.")
        self._constants = {tensor.name: tensor for tensor in graph.initializer}
        self._inputs = {each.name: each for each in graph.input if each.name not in self._constants}
        operators = [Operator(place, node) for node in graph.node]
        self._makers = {name: each for each in operators for name in each.node.output}
        for each in operators:
            if each.name in MODELS and not (each.node.input and each.node.output):
                raise each.error("has no input or no output")
        cores = [each for each in operators if each.name in MODELS]
        if len(cores) != 1:
            main = [each for each in operators if each.name not in ("Scaler", *_ON_SCORES)]
            raise _foreign(*((cores, "more than once") if cores else (main or operators, "")))
        (self.core,) = cores
        before = list(self._leading_to(self.core.node.input[0], None))[::-1]
        self.steps = [step for each in before for step in self._steps(each)]
        """The scaler: a name in ARITHMETIC, and a constant for every column or for each."""
        source = (before or cores)[0].node.input[0]
        if source not in self._inputs:
            raise InputError(f"{place}: the ONNX file is damaged: the model has no input.")
        shape = self._inputs[source].type.tensor_type.shape.dim
        self.width: int = shape[-1].dim_value if len(shape) == 2 else 0
        """0 where the graph does not state it."""
        self._read_outputs([each.name for each in graph.output], {*operators} - {*before, *cores})

    def _leading_to(self, name: str, start: Operator | None) -> Iterator[Operator]:
        """Back from a value, along first inputs, as far as `start`."""
        seen = set()
        while (maker := self._makers.get(name)) not in (None, start):
            assert maker is not None
            if maker in seen:
                raise maker.error("takes its own output")
            seen.add(maker)
            yield maker
            name = next(iter(maker.node.input), "")

    def _steps(self, operator: Operator) -> list[tuple[str, Floats]]:
        name, inputs = operator.name, operator.node.input
        if name == "Scaler":
            steps = [("Sub", operator.floats("offset")), ("Mul", operator.floats("scale"))]
            return [(step, constant) for step, constant in steps if len(constant)]
        if name in ARITHMETIC and len(inputs) == 2 and inputs[1] in self._constants:
            return [(name, self._constant(operator, inputs[1]))]
        is_cast = name == "Cast" and operator.integer("to") in (_FLOAT, _DOUBLE)
        if inputs and (is_cast or name == "Identity"):
            return []
        raise _foreign([operator], "before the model")

    def _constant(self, operator: Operator, name: str) -> Floats:
        from onnx.numpy_helper import to_array

        tensor = self._constants[name]
        if tensor.data_location or tensor.external_data:
            raise operator.error(
                "its constant is in another file, and refsvm never opens one that a model names. "
                "Save the model without external data"
            )
        if tensor.data_type not in (_FLOAT, _DOUBLE) or any(n != 1 for n in tensor.dims[:-1]):
            raise _foreign([operator], "with a constant that is no row of floats")
        try:
            with np.errstate(invalid="ignore"):
                values = to_array(tensor).astype(np.float64).ravel()
        except ValueError:
            raise operator.error("its constant does not have the size that it states") from None
        if not np.isfinite(values).all() or (operator.name == "Div" and not values.all()):
            raise operator.error("its constant makes features that are not finite")
        return values

    def _read_outputs(self, outputs: list[str], after: set[Operator]) -> None:
        """The label or value must leave the graph unchanged. Scores may be rearranged."""
        core, is_classifier = self.core, self.core.name.endswith("Classifier")
        answer, *scores = core.node.output
        self.takes_sign = core.name == "SVMRegressor" and any(x.name == "Sign" for x in after)
        """Whether the graph makes a label of a regressor's value, as for a one-class model."""
        casts = [_FLOAT, _DOUBLE] + [_INT32, _INT64, _STRING] * is_classifier
        has_pairs = len(core.integers("vectors_per_class")) > 2
        on_scores = (*_ON_SCORES, *_RANKING_VOTES * has_pairs)
        answers, signs, derived = {answer}, set[str](), set(scores)
        for each in dict.fromkeys(x for x in self._makers.values() if x in after):
            inputs, name = [*each.node.input, ""], each.name
            allowed = [*casts, _INT32, _INT64] if inputs[0] in signs else casts
            is_kept = name in _RESHAPING or (name == "Cast" and each.integer("to") in allowed)
            if inputs[0] in answers and (is_kept or (name == "Sign" and self.takes_sign)):
                answers.update(each.node.output)
                signs.update(each.node.output if name == "Sign" or inputs[0] in signs else ())
            elif name in on_scores and derived & {*inputs} and not answers & {*inputs}:
                derived.update(each.node.output)
            elif name != "Identity" or inputs[0] not in self._constants:
                raise _foreign([each], "after the model")
        if not (answers | derived) & {*outputs}:
            raise InputError(f"{self.place}: the ONNX file is damaged: the model has no output.")


def _foreign(operators: list[Operator], where: str) -> UndecidedError:
    names = ", ".join(list(dict.fromkeys(quoted(each.name) for each in operators))[:5])
    return UndecidedError(
        f"The ONNX graph uses {f'{names} {where}'.strip()}. refsvm reads one "
        f"{', '.join(MODELS[:3])} or {MODELS[3]}, alone or behind a scaler."
    )
