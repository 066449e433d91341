"""An ONNX graph: its operators, how they are joined, and running a part of it in onnxruntime.

Nothing outside the file is ever loaded: neither external data, nor a library of custom operators.
"""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from refsvm._errors import InputError, UndecidedError
from refsvm._extras import require
from refsvm._importers.conventions import OutOfScopeError
from refsvm._text import counted, listed, printable, quoted
from refsvm._trusted.arithmetic.arrays import Floats

if TYPE_CHECKING:
    from google.protobuf.message import Message
    from onnx import AttributeProto, NodeProto, ValueInfoProto

Tensor: TypeAlias = NDArray[Any]
"""A value in a graph holds numbers of any width, or text."""

RESHAPING = ("Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze")
_PLUMBING = (
    *(*RESHAPING, "ArrayFeatureExtractor", "Cast", "Concat", "Constant"),
    *("Gather", "Shape", "Slice", "ZipMap"),
)
_PLAIN_WORDS = {
    **dict.fromkeys(("Abs", "Add", "Div", "Mul", "Neg", "ReduceSum", "Sub", "Sum"), "arithmetic"),
    **dict.fromkeys(("StringNormalizer", "Tokenizer", "TfIdfVectorizer"), "word counts"),
    "MatMul": "a projection",
    "Scaler": "a scaler",
    "Scan": "distances to stored rows",
    "TopK": "nearest neighbours",
    "TreeEnsemble": "decision trees",
    "TreeEnsembleClassifier": "decision trees (TreeEnsembleClassifier)",
    "TreeEnsembleRegressor": "decision trees (TreeEnsembleRegressor)",
}
_KNOWN_FILE_VERSION = 10
"""onnxruntime refuses a file version that is newer than itself, though it knows the operators."""


@dataclass(frozen=True, eq=False)
class Operator:
    """A node of the graph, with attributes that are checked as they are read."""

    place: str
    node: NodeProto

    @cached_property
    def name(self) -> str:
        return str(self.node.op_type)

    @cached_property
    def inputs(self) -> list[str]:
        """The names of the values that it reads, or that graphs inside it read."""
        nodes = _within(self.node, "NodeProto")
        return [name for node in nodes for name in node.input if name]

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place}, operator {quoted(self.name)}: {problem}.")

    def floats(self, name: str, count: int | None = None) -> Floats:
        with np.errstate(invalid="ignore"):
            values = np.array(self.attribute(name).floats, dtype=np.float64)
        if count is not None and len(values) != count:
            raise self.error(f'"{name}" has {counted(len(values), "value")}, and needs {count:,}')
        if not np.isfinite(values).all():
            raise self.error(f'"{name}" has a value that is not finite')
        return values

    def rows(self, name: str, count: int) -> Floats:
        values = self.floats(name)
        if not len(values) or len(values) % count:
            has = counted(len(values), "value")
            raise self.error(f'"{name}" has {has}, which do not make {counted(count, "row")}')
        return values.reshape(count, -1)

    def integers(self, name: str) -> list[int]:
        return list(self.attribute(name).ints)

    def texts(self, name: str) -> list[str]:
        return [each.decode(errors="replace") for each in self.attribute(name).strings]

    def text(self, name: str, default: str) -> str:
        return self.attribute(name).s.decode(errors="replace") or default

    def attribute(self, name: str) -> AttributeProto:
        """An absent attribute is an empty one."""
        from onnx import AttributeProto

        found = [each for each in self.node.attribute if each.name == name]
        if len(found) > 1:
            raise self.error(f'"{name}" appears twice')
        return found[0] if found else AttributeProto()


class Input(NamedTuple):
    name: str
    dtype: np.dtype[np.generic]
    """An input of text has the dtype `object`."""
    is_vector: bool
    width: int
    """The width is 0 where the graph does not state the number of columns."""


class Graph:
    def __init__(self, stored: bytes, place: str) -> None:
        onnx = require("onnx", "onnx", f"{place} is an ONNX file. Reading it")
        from google.protobuf.message import DecodeError

        try:
            self._model = onnx.ModelProto.FromString(stored)
        except (DecodeError, UnicodeDecodeError):
            self._model = onnx.ModelProto()
        graph, self.place = self._model.graph, place
        if not (graph.node and graph.input and graph.output and self._model.opset_import):
            raise InputError(f"{place}: the ONNX file is damaged or cut short.")
        if any(x.data_location or x.external_data for x in _within(self._model, "TensorProto")):
            raise InputError(
                f"{place}: has a constant in another file, and refsvm never opens one that a model "
                "names. Save the model without external data."
            )
        self.operators = _in_order([Operator(place, node) for node in graph.node])
        """Each operator comes after those whose outputs it reads."""
        self.constants = {tensor.name: tensor for tensor in graph.initializer}
        for each in self.operators:
            if each.name == "Constant" and each.attribute("value").HasField("t"):
                self.constants |= dict.fromkeys(each.node.output, each.attribute("value").t)
            for name in self.constants.keys() & each.inputs:
                self.constant(each, name)  # A damaged one must not reach onnxruntime.
        self.outputs: list[str] = [each.name for each in graph.output]
        self.inputs = [_input(x) for x in graph.input if x.name not in self.constants]

    def require_standard(self) -> None:
        """Refuse loops, which need never end, and custom operators but onnxruntime's tokenizer."""
        for node in _within(self._model.graph, "NodeProto"):
            name = f"{node.domain}.{node.op_type}".removeprefix("ai.onnx").removeprefix(".ml")
            if name == ".Loop" or not (name[0] == "." or name == "com.microsoft.Tokenizer"):
                raise OutOfScopeError(
                    f"The ONNX graph uses {quoted(name.lstrip('.'))}. refsvm runs no custom "
                    "operator, and no loop."
                )

    def constant(self, reader: Operator, name: str) -> Tensor:
        from onnx.numpy_helper import to_array

        try:
            return to_array(self.constants[name])
        except (ValueError, TypeError, KeyError):
            raise reader.error("its constant does not have the size that it states") from None

    def before(self, names: Iterable[str], stops: Collection[str] = ()) -> list[Operator]:
        """The operators that make these values, back to the graph's inputs or to the stops."""
        wanted, found = {*names} - {*stops}, []
        for each in reversed(self.operators):
            if wanted.intersection(each.node.output):
                found.append(each)
                wanted |= {*each.inputs} - {*stops}
        return found[::-1]

    def after(self, names: Iterable[str]) -> list[Operator]:
        """The operators whose results depend on these values."""
        reached, found = {*names}, []
        for each in self.operators:
            if reached.intersection(each.inputs):
                found.append(each)
                reached.update(each.node.output)
        return found

    def readers(self, name: str) -> list[Operator]:
        return [each for each in self.operators if name in each.inputs]

    def run(
        self, operators: Sequence[Operator], feed: Mapping[str, Tensor], outputs: Sequence[str]
    ) -> list[Tensor]:
        """The outputs that these operators make of the values in `feed`."""
        steps = described(operators)
        runtime = require("onnxruntime", "onnx", f"{self.place} has other steps ({steps}). It")
        options = runtime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        part = self._part(operators, feed, outputs)
        # onnxruntime's exceptions have no base class of their own.
        try:
            session = runtime.InferenceSession(
                part, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:
            raise UndecidedError(
                f"onnxruntime cannot run these steps of {self.place}: {steps}. {_reason(error)}"
            ) from None
        try:
            return [np.asarray(each) for each in session.run(outputs, feed)]
        except Exception as error:
            raise InputError(
                f"{self.place}: its steps ({steps}) refuse these rows. {_reason(error)}"
            ) from None

    def _part(
        self, operators: Sequence[Operator], feed: Mapping[str, Tensor], outputs: Sequence[str]
    ) -> bytes:
        """A file of only these operators."""
        from onnx import ModelProto, helper

        version = min(self._model.ir_version, _KNOWN_FILE_VERSION)
        model = ModelProto(ir_version=max(version, 4), opset_import=self._model.opset_import)
        graph, read = model.graph, {name for each in operators for name in each.inputs}
        for each in operators:
            graph.node.append(each.node)
            if each.name == "ZipMap":
                # The scores stay an array, which unlike a ZipMap may hold float64.
                graph.node[-1].CopyFrom(helper.make_node("Identity", each.inputs, each.node.output))
            elif each.name == "StringNormalizer" and sys.platform == "linux":
                # Its default, en_US.UTF-8, is missing from most containers.
                locale = [] if each.text("locale", "") else ["C.UTF-8"]
                graph.node[-1].attribute.extend(helper.make_attribute("locale", x) for x in locale)
        graph.initializer.extend(x for x in self._model.graph.initializer if x.name in read)
        for name, value in feed.items():
            kind = helper.np_dtype_to_tensor_dtype(value.dtype)
            graph.input.append(helper.make_tensor_value_info(name, kind, None))
        graph.output.extend(map(helper.make_empty_tensor_value_info, outputs))
        return model.SerializeToString()


def described(operators: Sequence[Operator]) -> str:
    """The operators in plain words, without those that only move values about."""
    names = [each.name for each in operators]
    names = [name for name in names if name not in _PLUMBING] or names
    return listed(list(dict.fromkeys(_PLAIN_WORDS.get(x, printable(x[:40])) for x in names)), 6)


def _in_order(operators: list[Operator]) -> list[Operator]:
    for each in operators:
        names = (each.node.op_type, each.node.domain, *each.inputs, *each.node.output)
        if not each.node.output or not all(isinstance(name, str) for name in names):
            raise each.error("is damaged")
    makers = {name: each for each in operators for name in each.node.output}
    sources = {each: [makers[x] for x in each.inputs if x in makers] for each in operators}
    try:
        return list(TopologicalSorter(sources).static_order())
    except CycleError as error:
        raise error.args[1][0].error("takes its own output") from None


def _input(value: ValueInfoProto) -> Input:
    from onnx.helper import tensor_dtype_to_np_dtype

    tensor = value.type.tensor_type
    sizes = [each.dim_value for each in tensor.shape.dim]
    try:
        dtype = tensor_dtype_to_np_dtype(tensor.elem_type)
    except KeyError:
        dtype = np.dtype(np.void)
    if len(sizes) > 2 or dtype.kind not in "biufO":
        raise OutOfScopeError(
            f"The ONNX graph's input {quoted(str(value.name))} is not a table of numbers or "
            "text, which is out of scope."
        )
    # One axis of a stated length is a single row. Of any length, it is a column.
    is_column = sizes == [0] or (len(sizes) == 1 and dtype.kind == "O")
    return Input(value.name, dtype, is_column, 1 if is_column else max([0, *sizes[-1:]]))


def _within(message: Message, kind: str) -> Iterator[Any]:
    """Every message of that kind, at any depth."""
    if type(message).__name__ == kind:
        yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for each in [value] if hasattr(value, "ListFields") else value:
                yield from _within(each, kind)


def _reason(error: Exception) -> str:
    return printable(str(error).rpartition("Status Message: ")[2].strip()[-200:])
