"""The files that OpenCV's SVM saves, from version 2.4 on, in XML, YAML or JSON.

Entities, aliases and tags are never expanded or run: the parsers only report what they meet.
OpenCV's own FileStorage is not used, because a deeply nested file crashes the process in it.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import comb
from xml.parsers import expat

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import SVM_TYPES, OutOfScopeError
from refsvm._importers.formats.model_file import KERNEL_PARAMETERS, ModelFile, stored_kernel
from refsvm._importers.formats.text import Field, finite_numbers
from refsvm._importers.functions import Expansion, Functions, by_pair
from refsvm._importers.loaded import Export
from refsvm._importers.rounding import FLOAT32
from refsvm._io.files import decode_lines
from refsvm._text import counted, printable, quoted
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.model import Model

_TYPES = {name.upper().replace("EPSILON", "EPS"): each for name, each in SVM_TYPES.items()}
_KERNELS = ("LINEAR", "POLY", "RBF", "SIGMOID", "CHI2", "INTER", "CUSTOM")
_ONE_CLASS = (1, 0)
"""OpenCV's labels for an inlier and an outlier."""

DEEPEST = 16
"""A file may be nested this many levels deep. An SVM's needs 6."""

_BASE64 = "$base64$"
"""This starts an encoded array in JSON. The readers of XML and YAML mark theirs with it too."""
_BINARY_TYPES = {b"i": "<i4", b"f": "<f4", b"d": "<f8"}


@dataclass(eq=False)
class Node(Field):
    """An element, a mapping or a sequence. XML, YAML and JSON are all read into a tree of these."""

    items: list[Node] = field(default_factory=list)
    fields: dict[str, Node] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Node:
        if name not in self.fields:
            raise self.error(f'{quoted(self.name)} has no "{name}". It is damaged or cut short')
        return self.fields[name]

    def values(self, count: int) -> list[str]:
        """In an encoded array, the first 24 bytes name the type of the numbers that follow."""
        if self.words and self.words[0].startswith(_BASE64):
            try:
                data = base64.b64decode("".join(self.words).removeprefix(_BASE64))
                kind = _BINARY_TYPES[data[:24].strip().removeprefix(b"1")]
                self.words = list(map(repr, np.frombuffer(data[24:], kind).tolist()))
            except (ValueError, KeyError):
                raise self.error(f"the base64 of {quoted(self.name)} is damaged") from None
        return super().values(count)

    def numbers(self, count: int) -> Floats:
        return finite_numbers(self.values(count), f"{self.where} in {quoted(self.name)},")

    def integers(self, count: int, least: float = 0, below: float = 2**31) -> Indices:
        """A whole number may be written as a float. OpenCV holds it in 32 bits."""
        whole = Field(self.place, self.line, self.name, [f"{x:.17g}" for x in self.numbers(count)])
        return whole.integers(count, max(least, -(2**31)), below)

    def choice(self, choices: Collection[str]) -> str:
        """In XML, a word may stand in quotes."""
        self.words = [word.strip('"') for word in self.words]
        return super().choice(choices)

    def sequence(self, count: int) -> list[Node]:
        self.require(count, len(self.items))
        return self.items


class OpencvFile(ModelFile):
    format, tool, opening = "opencv", "OpenCV", '"<?xml" or "%YAML"'
    signature = rb'<opencv_storage|(?m:^%YAML:)|(opencv.ml.svm|svmType)"?\s*[:\n]'
    holds_float32 = True

    def read(self, stored: bytes) -> None:
        svm = _only_svm(_read_storage(stored, self.place))
        self._type = svm["svm_type" if "svm_type" in svm.fields else "svmType"].choice(_TYPES)
        self.formulation, name = _TYPES[self._type], svm["kernel"]["type"].choice(_KERNELS)
        keys = KERNEL_PARAMETERS.get("polynomial" if name == "POLY" else name.lower(), ())
        parameters = {key: svm["kernel"][key].number() for key in keys}
        if "var_idx" in svm.fields:
            raise OutOfScopeError(
                "The model takes only some of the data's columns (var_idx), which is out of scope."
            )
        labels: tuple[int, ...] = ()
        if self._type.endswith("SVC"):
            labels = svm["class_labels"]["data"].labels(svm["class_count"].integer(least=1))
        stopping = svm.fields.get("term_criteria", svm).fields
        limit = stopping["iterations"].integer(least=-1) if "iterations" in stopping else 0
        self.export = Export(
            labels=labels,
            rounding=replace(FLOAT32, keeps_order=False),
            tighter="a TermCriteria epsilon of 1e-6",
            step_limit=limit or None,
        )
        self._read_settings(svm)
        self._vectors = _vectors(svm)
        self.n_features = self._vectors.shape[1]
        self._expansions = list(self._read_expansions(svm["decision_functions"]))
        # A linear model has w itself as the one vector of each function.
        self._has_w = name == "LINEAR" and all(x.coef.tolist() == [1] for x in self._expansions)
        size = "weights only" if self._has_w else counted(len(self._vectors), "support vector")
        self.description = f"OpenCV {self._type}, {name} kernel, {size}"
        self.kernel = stored_kernel(self.place, name, **parameters)

    def functions(self) -> Functions:
        functions = [
            Model.linear(self._vectors[each.places[0]], each.b + 0.0)
            if self._has_w
            else each.function(self.kernel, self._vectors, self._vectors.shape[1])
            for each in self._expansions
        ]
        return by_pair(functions, _ONE_CLASS if self._type == "ONE_CLASS" else self.labels)

    def _read_settings(self, svm: Node) -> None:
        """Unlike the other tools, OpenCV saves how the model was trained."""
        settings: dict[str, object] = {
            name: svm[key].number()
            for name, key in (("C", "C"), ("nu", "nu"), ("epsilon", "p"))
            if self.formulation.takes(name) and key in svm.fields
        }
        notes = {name: f"{name} = {x:g} is taken from the file" for name, x in settings.items()}
        if self._type == "C_SVC" and "class_weights" in svm.fields:
            weights = svm["class_weights"]["data"].numbers(len(self.labels)).tolist()
            # Only version 2 writes "var_all", and it saves each weight already multiplied by C.
            if "var_all" in svm.fields and (cost := svm["C"].number()):
                weights = [Fraction(weight) / Fraction(cost) for weight in weights]
            settings["class_weight"] = dict(zip(self.labels, weights, strict=True))
            notes["class_weight"] = "the class weights are taken from the file"
        self.formulation, self.assumed = self.formulation.stating(**settings), notes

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
            yield Expansion(rows, node["alpha"].numbers(count), -node["rho"].number())


def _only_svm(storage: Node) -> Node:
    """`save` wraps the model in a node of its own, and `write` leaves it at the top."""
    nodes = [storage, *storage.fields.values()]
    found = [node for node in nodes if {"svmType", "svm_type"} & {*node.fields}]
    if len(found) != 1:
        names = ", ".join(map(quoted, list(storage.fields)[:3])) or "nothing"
        raise storage.error(f"must hold one trained SVM of OpenCV's, and holds {names}")
    return found[0]


def _vectors(svm: Node) -> Floats:
    """OpenCV holds them in float32, and writes enough digits to get those back."""
    node, width = svm["support_vectors"], svm["var_count"].integer(least=1)
    rows = [row.numbers(width) for row in node.sequence(svm["sv_total"].integer(least=1))]
    with np.errstate(over="ignore"):
        vectors = np.array(rows, dtype=np.float32)
    if not np.isfinite(vectors).all():
        raise node.error("a support vector is too large for float32")
    return vectors.astype(np.float64)


def _read_storage(data: bytes, place: str) -> Node:
    """The node whose fields are the objects in the file."""
    lines, _ = decode_lines(data, place)
    text, root = "\n".join(lines), Node(place, 1, "the file")
    if text.lstrip().startswith("<"):
        _read_xml(text, [root])
        return root["opencv_storage"]
    _read_yaml(text, [root])
    return root.sequence(1)[0]


def _open(stack: list[Node], line: int, name: str | None) -> None:
    """Begin a field of the innermost node, or without a name its next item."""
    parent = stack[-1]
    node = Node(parent.place, line, parent.name if name is None else name)
    if len(stack) > DEEPEST:
        raise node.error(f"is nested more than {DEEPEST} levels deep, which no model is")
    if name is None:
        parent.items.append(node)
    elif parent.fields.setdefault(name, node) is not node:
        raise node.error(f"{quoted(name)} appears twice")
    stack.append(node)


def _read_xml(text: str, stack: list[Node]) -> None:
    parser, place, body = expat.ParserCreate(), stack[0].place, text.lstrip()
    skipped = text.count("\n", 0, len(text) - len(body))

    def start(tag: str, attributes: dict[str, str]) -> None:
        _open(stack, parser.CurrentLineNumber + skipped, None if tag == "_" else tag)
        if attributes.get("type_id") == "binary":
            stack[-1].words.append(_BASE64)

    def end(_: str) -> None:
        node = stack.pop()
        node.words = "".join(node.words).split()

    def refuse(*_: object) -> None:
        raise InputError(
            f"{place}, line {parser.CurrentLineNumber + skipped}: has a DOCTYPE, which OpenCV "
            "does not write. Entities are never expanded."
        )

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda piece: stack[-1].words.append(piece)
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(body, True)
    except expat.ExpatError as error:
        raise InputError(
            f"{place}, line {error.lineno + skipped}: the XML is damaged or cut short: "
            f"{expat.ErrorString(error.code)}."
        ) from None


def _read_yaml(text: str, stack: list[Node]) -> None:
    import yaml

    # OpenCV spells the version, and pairs inside braces, in ways of its own.
    text = re.sub(r"(?m)^%YAML.*", "", text)
    text = re.sub(r"([{,]\s*\w+):(?=\S)", r"\1: ", text)
    place, in_mapping, key = stack[0].place, [False], None
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            line = event.start_mark.line + 1 if event.start_mark else 1
            if isinstance(event, yaml.AliasEvent):
                raise InputError(
                    f"{place}, line {line}: has an alias, which OpenCV does not write. "
                    "Aliases are never expanded."
                )
            if isinstance(event, yaml.CollectionStartEvent):
                _open(stack, line, key)
                in_mapping.append(isinstance(event, yaml.MappingStartEvent))
                key = None
            elif isinstance(event, yaml.CollectionEndEvent):
                del stack[-1], in_mapping[-1]
                key = None
            elif isinstance(event, yaml.ScalarEvent):
                word = _BASE64 * (event.tag == "tag:yaml.org,2002:binary") + event.value
                if in_mapping[-1] and key is None:
                    key = word
                elif in_mapping[-1] or word.startswith(_BASE64):
                    _open(stack, line, key)
                    stack.pop().words, key = [word], None
                else:
                    stack[-1].words.append(word)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = printable(getattr(error, "problem", None) or getattr(error, "reason", ""))
        where = f"{place}, line {mark.line + 1}" if mark else place
        raise InputError(f"{where}: the YAML is damaged or cut short: {cause}.") from None
