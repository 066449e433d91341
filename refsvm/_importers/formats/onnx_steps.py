"""The steps of an ONNX pipeline that are not the model. onnxruntime applies them."""

from functools import partial
from typing import Any

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._importers.conventions import OutOfScopeError
from refsvm._importers.formats.onnx_graph import (
    RESHAPING,
    Graph,
    Input,
    Operator,
    Tensor,
    described,
)
from refsvm._importers.formats.onnx_model import FLOAT_TYPES, MODELS, Core, GraphModel, ensemble
from refsvm._importers.loaded import LaterSteps, Run
from refsvm._io.dataset import Dataset, Layout
from refsvm._io.delimited import as_exported
from refsvm._io.limits import MAX_FEATURE_INDEX
from refsvm._runtime import memory
from refsvm._text import counted, quoted
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Floats, Matrix
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.validation import names_of


class EarlierSteps:
    """The operators that make the model's rows, which are the value `result`, of the user's."""

    def __init__(self, graph: Graph, result: str, width: int) -> None:
        self._graph, self._result, self._width = graph, result, width
        self._operators = graph.before([result])
        self.names = described(self._operators)
        inputs = graph.inputs
        if len(inputs) > 1 and not all(each.width for each in inputs):
            raise OutOfScopeError(
                "The ONNX graph has several inputs, and does not state their sizes."
            )
        self.n_columns = sum(each.width for each in inputs)
        """How many columns the user's rows have, or 0 if the graph does not say."""
        if self.n_columns > MAX_FEATURE_INDEX:
            raise InputError(f"{graph.place}: is over the limit of {MAX_FEATURE_INDEX:,} features.")
        is_frame = 1 < len(inputs) == self.n_columns
        self._columns = tuple(each.name for each in inputs) if is_frame else None

    def data_hints(self) -> dict[str, object]:
        """Arguments of `read_data`, for a table that has the graph's columns."""
        inputs = self._graph.inputs
        is_text = np.repeat([x.dtype.kind == "O" for x in inputs], [x.width for x in inputs])
        fills_gaps = any(each.name in ("Imputer", "IsNaN") for each in self._operators)
        hints = {"allows_missing": fills_gaps, "text_features": np.flatnonzero(is_text).tolist()}
        layout = Layout(self.n_columns, feature_names=self._columns)
        return {**hints, "layout": layout if self.n_columns else None}

    def transform(self, X: Any) -> Floats:
        """The model's rows, from an array, a data frame, a list of texts or a `Dataset`."""
        return self._rows(self._feed(X))

    def with_blur(self, data: Dataset) -> tuple[Floats, Floats]:
        """The model's rows, and for each column about how far they are from those of training.

        The graph rounds its inputs and constants to float32. What that does is measured by moving
        the inputs in their last places. It only guides the search for support vectors' rows.
        """
        feed, rng = self._feed(data), np.random.default_rng(0)
        rows = self._rows(feed)
        nudged = {
            name: (x * (1 + rng.integers(2, size=x.shape) / 2**21)).astype(x.dtype)
            for name, x in feed.items()
            if x.dtype.kind == "f"
        }
        moves = abs(self._rows(feed | nudged) - rows) if nudged else np.zeros((1, self._width))
        # A step that bins or compares values may jump, and that is no rounding.
        moves[moves > np.ptp(rows, axis=0) / 4] = 0
        return rows, 4 * moves.max(axis=0) + abs(rows).max(axis=0) / 2**17

    def _rows(self, feed: dict[str, Tensor]) -> Floats:
        count, place = len(next(iter(feed.values()))), self._graph.place
        memory.require(24 * count * self._width, f"Running {self.names}", "Give fewer rows.")
        (rows,) = self._graph.run(self._operators, feed, [self._result])
        if rows.dtype.kind not in "biuf" or rows.size != count * self._width:
            raise InputError(
                f"{place}: its steps ({self.names}) make values of shape {rows.shape} of "
                f"{counted(count, 'row')}, and the model has {counted(self._width, 'feature')}."
            )
        floats = rows.reshape(count, self._width).astype(np.float64)
        if not (is_finite := np.isfinite(floats).all(axis=1)).all():
            raise InputError(
                f"{place}: its steps ({self.names}) make a value that is not finite of row "
                f"{is_finite.argmin()}."
            )
        return floats

    def _feed(self, X: Any) -> dict[str, Tensor]:
        table, inputs = self._table(X), self._graph.inputs
        if self.n_columns not in (0, table.shape[1]):
            has = counted(table.shape[1], "column")
            raise InputError(f"X has {has}, and {self._graph.place} takes {self.n_columns:,}.")
        blocks = np.split(table, np.cumsum([each.width for each in inputs])[:-1], axis=1)
        return {x.name: _converted(block, x) for x, block in zip(inputs, blocks, strict=True)}

    def _table(self, X: Any) -> Tensor:
        """One array of the graph's columns, in its order."""
        if isinstance(X, Dataset):
            table = self._table(X.X)
            table = table.astype(object) if X.texts else table
            for column, cells in X.texts.items():
                table[:, column] = cells
            return table
        if hasattr(X, "tocsr"):
            validation.require_fillable(X, "X, for the graph's steps,", "Give fewer rows.")
            return dense(X)
        if self._columns and (names := names_of(X)):
            known = {as_exported(name): name for name in names} | {name: name for name in names}
            if absent := [name for name in self._columns if name not in known]:
                raise InputError(f"X has no column {quoted(absent[0])}, which the graph takes.")
            X = X[[known[name] for name in self._columns]]
        is_numeric = isinstance(X, np.ndarray) and X.dtype.kind in "biuf"
        table = X if is_numeric else np.asarray(X, dtype=object)
        table = table[:, None] if table.ndim == 1 and self.n_columns == 1 else table
        if table.ndim != 2 or not len(table):
            raise InputError(
                f"X must be a table with at least one row, not of shape {table.shape}."
            )
        return table


def earlier_steps(graph: Graph, core: Core) -> EarlierSteps | None:
    """The steps before the model. A mere cast of the graph's one input to floats is none."""
    before, width = graph.before([core.input]), core.functions[0].n_features
    read = {core.input, *(name for each in before for name in each.inputs)}
    if not any(each.name in read for each in graph.inputs):
        raise InputError(f"{graph.place}: the ONNX file is damaged: the model has no input.")
    if any(each.name == "TreeEnsembleClassifier" for each in before):
        raise ensemble(core.name)
    only_casts = all(
        x.name == "Identity" or (x.name == "Cast" and x.attribute("to").i in FLOAT_TYPES)
        for x in before
    )
    if len(graph.inputs) > 1 or not only_casts:
        return EarlierSteps(graph, core.input, width)
    if (stated := graph.inputs[0].width) not in (0, width):
        raise core.operator.error(f"has {counted(width, 'feature')}, and its input {stated:,}")
    return None


def later_steps(model: GraphModel) -> LaterSteps | None:
    """The steps after the model, unless they only pass on its label and its scores."""
    core, is_transformed = model.core, model.core.transform != "NONE"
    is_passed_on = all(x.name in (*RESHAPING, "Cast", "ZipMap", "Sign") for x in model.later)
    if is_passed_on and not is_transformed and core.name != "LinearClassifier":
        return None
    names = described(model.later) or f"the post_transform of {core.name}"
    give_the_answer = bool(model.choices) or (is_transformed and not model.has_classes)
    run = partial(_run_later_steps, model, names)
    return LaterSteps(f"the operators after the model ({names})", give_the_answer, run)


def _run_later_steps(model: GraphModel, steps: str, X: Matrix) -> Run:
    """Run the graph from the model's rows on, and beside it each core with nothing after it."""
    graph, cores, first = model.graph, model.cores, model.core
    made = {name for each in [*model.later, first.last] for name in each.node.output}
    outputs, bare = [name for name in graph.outputs if name in made], [*map(_bare_copy, cores)]
    with np.errstate(over="ignore"):
        feed = {first.input: approximate(dense(X)).astype(first.dtype)}
    names = [*(each.node.output[-1] for each in bare), *outputs]
    results = graph.run([*graph.before(outputs, [first.input]), *bare], feed, names)
    if any(each.size % X.shape[0] for each in results):
        raise UndecidedError(f"The ONNX graph's last steps ({steps}) mix its rows.")
    tables = [each.reshape(X.shape[0], -1) for each in results]
    inner = [
        (f, values)
        for core, table in zip(cores, tables, strict=False)
        for f, values in zip(core.functions, table.T[-len(core.functions) :], strict=True)
    ]
    final = tables[len(cores) :]
    labels = next((each[:, 0] for each in final if each.dtype.kind != "f"), None)
    scores = [each for each in final if each.dtype.kind == "f"]
    return Run(inner, labels, np.hstack(scores).astype(np.float64) if scores else None)


def _bare_copy(core: Core) -> Operator:
    """An operator whose last output ends with the values of the core's functions."""
    from onnx import helper

    output = f"{core.outputs[0]} (bare)"
    node = helper.make_node("Identity", core.outputs, [output])
    if core.name in MODELS:
        outputs = [f"{output} label", output] if core.labels else [output]
        node = helper.make_node(core.name, [core.input], outputs, domain="ai.onnx.ml")
        dropped = ("post_transform", "prob_a", "prob_b", "one_class")
        node.attribute.extend(x for x in core.operator.node.attribute if x.name not in dropped)
    return Operator(core.operator.place, node)


def _converted(block: Tensor, target: Input) -> Tensor:
    block = block[:, 0] if target.is_vector else block
    if target.dtype.kind == "O":
        return np.vectorize(str, [object])(block)
    try:
        with np.errstate(all="ignore"):
            values = block.astype(target.dtype)
        if target.dtype.kind == "f" or (values == block).all():
            return values
    except (TypeError, ValueError, OverflowError):
        pass
    kind = "numbers" if target.dtype.kind == "f" else "whole numbers"
    raise InputError(f"The graph's input {quoted(target.name)} takes only {kind}.")
