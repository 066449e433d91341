"""OpenCV's XML, YAML and JSON files, read into one kind of tree.

Entities, aliases and tags are never expanded or run: the parsers only report what they meet.
OpenCV's own FileStorage is not used, because a deeply nested file crashes the process in it.
"""

from __future__ import annotations

import base64
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from xml.parsers import expat

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import not_a_number, plain_number
from refsvm._io.files import decode_lines
from refsvm._text import counted, printable, quoted
from refsvm._trusted.arithmetic.arrays import Floats, Indices

DEEPEST = 16
"""An SVM's file goes 6 levels deep."""

_BASE64 = "$base64$"
"""It starts an encoded array in JSON. The other two readers put it where their formats say so."""
_BINARY_TYPES = {b"i": "<i4", b"f": "<f4", b"d": "<f8"}


@dataclass(eq=False)
class Node:
    """An element, a mapping or a sequence."""

    place: str
    line: int
    name: str
    words: list[str] = field(default_factory=list)
    items: list[Node] = field(default_factory=list)
    fields: dict[str, Node] = field(default_factory=dict)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.place}, line {self.line}: {problem}.")

    def __getitem__(self, name: str) -> Node:
        if name not in self.fields:
            raise self.error(f'{quoted(self.name)} has no "{name}". It is damaged or cut short')
        return self.fields[name]

    def choice(self, choices: Collection[str]) -> str:
        if (word := " ".join(self.words).strip('"')) not in choices:
            raise self.error(f"{quoted(word)} is not a known {self.name} ({', '.join(choices)})")
        return word

    def numbers(self, count: int) -> Floats:
        is_encoded = bool(self.words) and self.words[0].startswith(_BASE64)
        words = self._decoded() if is_encoded else self.words
        self._require(count, len(words))
        values = [plain_number(word) for word in words]
        if None in values:
            word = words[values.index(None)]
            raise self.error(f"in {quoted(self.name)}, {not_a_number(word)}")
        return np.array(values, dtype=np.float64)

    def number(self) -> float:
        return float(self.numbers(1)[0])

    def integers(self, count: int, least: int = 0, below: int = 2**31) -> Indices:
        values = self.numbers(count)
        if (bad := (values % 1 != 0) | (values < least) | (values >= below)).any():
            raise self.error(
                f"{quoted(self.name)} needs whole numbers from {least:,} to {below - 1:,}, "
                f"not {values[bad][0]:.12g}"
            )
        return values.astype(np.int64)

    def integer(self, least: int = 0) -> int:
        return int(self.integers(1, least)[0])

    def sequence(self, count: int) -> list[Node]:
        self._require(count, len(self.items))
        return self.items

    def _decoded(self) -> list[str]:
        """The first 24 bytes name the type of the numbers that follow."""
        try:
            data = base64.b64decode("".join(self.words).removeprefix(_BASE64))
            kind = _BINARY_TYPES[data[:24].strip().removeprefix(b"1")]
            return list(map(repr, np.frombuffer(data[24:], kind).tolist()))
        except (ValueError, KeyError):
            raise self.error(f"the base64 of {quoted(self.name)} is damaged") from None

    def _require(self, count: int, found: int) -> None:
        if found != count:
            has = counted(found, "value")
            raise self.error(f"{quoted(self.name)} has {has}, and needs {count:,}")


def read_storage(data: bytes, place: str) -> Node:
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
