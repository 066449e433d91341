"""What the text formats share: named fields and, but for OpenCV's, a body of lines below them."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import not_a_number, plain_number
from refsvm._io.files import decode_lines
from refsvm._io.svmlight import PairLine
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import Floats, Indices

_INTEGER = re.compile(r"[+-]?[0-9]{1,15}")


def significant_digits(numbers: Iterable[str]) -> int:
    """The most significant digits in any of the numbers as written; 0 if there are none."""
    mantissas = (number.lower().partition("e")[0] for number in numbers)
    return max((len(text.replace(".", "").lstrip("+-0")) for text in mantissas), default=0)


def finite_numbers(words: list[str], where: str) -> Floats:
    """The words as numbers. `where` starts the message about one that is none."""
    values = [plain_number(word) for word in words]
    if None in values:
        raise InputError(f"{where} {not_a_number(words[values.index(None)])}.")
    return np.array(values, dtype=np.float64)


@dataclass(eq=False)
class Field:
    """A named entry of a model file. Its words are checked as they are read."""

    place: str
    line: int
    name: str
    words: list[str] = field(default_factory=list)

    @property
    def where(self) -> str:
        return f"{self.place}, line {self.line}:"

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where} {problem}.")

    def require(self, count: int, found: int) -> None:
        if found != count:
            has = counted(found, "value")
            raise self.error(f"{quoted(self.name)} has {has}, and needs {count:,}")

    def values(self, count: int) -> list[str]:
        self.require(count, len(self.words))
        return self.words

    def choice(self, choices: Collection[str]) -> str:
        if (word := self.values(1)[0]) not in choices:
            raise self.error(f"{quoted(word)} is not a known {self.name} ({', '.join(choices)})")
        return word

    def numbers(self, count: int) -> Floats:
        return finite_numbers(self.values(count), self.where)

    def number(self) -> float:
        return float(self.numbers(1)[0])

    def integers(self, count: int, least: float = 0, below: float = math.inf) -> Indices:
        for word in (words := self.values(count)):
            if not (_INTEGER.fullmatch(word) and least <= int(word) < below):
                end = "up" if below == math.inf else f"to {below - 1:,}"
                span = "" if least == -math.inf else f" from {least:,} {end}"
                shown = word if _INTEGER.fullmatch(word) else quoted(word)
                raise self.error(f"{quoted(self.name)} needs whole numbers{span}, not {shown}")
        return np.array(list(map(int, words)), dtype=np.int64)

    def integer(self, least: float = 0) -> int:
        return int(self.integers(1, least)[0])

    def labels(self, count: int) -> tuple[int, ...]:
        if len(set(labels := self.integers(count, -math.inf).tolist())) < count:
            raise self.error("a label appears twice")
        return tuple(labels)


@dataclass(frozen=True)
class ModelText:
    """A model file, split into the fields of its header and the numbered lines of its body."""

    place: str
    header: dict[str, Field]
    body_line: int
    """The line of the keyword that opens the body."""
    body: list[tuple[int, str]]
    unfinished_line: str
    """What follows the last line break."""

    def __getitem__(self, keyword: str) -> Field:
        if keyword not in self.header:
            raise InputError(
                f'{self.place}, line {self.body_line}: the header ends without "{keyword}".'
            )
        return self.header[keyword]

    def classes(self, has_labels: bool) -> tuple[tuple[int, ...], int]:
        """The labels in the file's order, and nr_class, which is 2 where there are none."""
        count = self["nr_class"].integer(least=1)
        if not has_labels and count != 2:
            raise self["nr_class"].error('"nr_class" must be 2 for this kind of model')
        return self["label"].labels(count) if has_labels else (), count

    def digits_of(self, *keywords: str) -> int:
        """The most significant digits in those of these fields that the header has."""
        fields = (self.header[key] for key in keywords if key in self.header)
        return significant_digits(word for each in fields for word in each.words)

    def support_vectors(self, count: int, width: int) -> tuple[Floats, list[PairLine]]:
        """The `width` coefficients that start each of `count` lines, and the rest of each line."""
        self.require_body(count, "support vector")
        rows, rests = [], []
        for number, line in self.body:
            words, where = line.split(None, width), f"{self.place}, line {number}:"
            rest = words.pop() if len(words) > width else ""
            if len(words) < width or any(":" in word for word in words):
                needed = counted(width, "coefficient")
                raise InputError(
                    f"{where} a support vector of this model must start with {needed}."
                )
            rows.append(finite_numbers(words, where))
            rests.append(PairLine(number, len(line) - len(rest), rest))
        return np.array(rows, dtype=np.float64).reshape(count, width), rests

    def require_body(self, count: int, noun: str) -> None:
        """Refuse a body that has not `count` whole lines, each of them one `noun`."""
        promised = counted(count, noun)
        if len(self.body) > count:
            raise InputError(
                f"{self.place}, line {self.body[count][0]}: the file goes on after the "
                f"{promised} that its header declares."
            )
        where = f"{self.place}, line {self.body[-1][0] if self.body else self.body_line}"
        if len(self.body) < count:
            raise InputError(
                f"{where}: the file ends after {len(self.body):,} of {promised}. It was cut short."
            )
        # Both libraries write a space after each number, which shows that the last is whole.
        if self.body and self.unfinished_line[-1:].strip():
            raise self.unfinished()

    def unfinished(self) -> InputError:
        """The error for a last line that may lack its end."""
        return InputError(
            f"{self.place}, line {self.body[-1][0]}: the file ends inside a line, so it may have "
            "been cut short. If it is whole, add the final line break."
        )


def split_model(data: bytes, place: str, keywords: Collection[str], opener: str) -> ModelText:
    """Split a file whose header uses the keywords, and whose body follows the line `opener`."""
    lines, _ = decode_lines(data, place)
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    header: dict[str, Field] = {}
    number = 1
    for number, line in filled:
        keyword, *words = line.split()
        if keyword.startswith("#"):
            continue
        if keyword == opener and not words:
            return ModelText(place, header, number, list(filled), lines[-1].lstrip())
        if keyword not in keywords or keyword in header:
            problem = "appears twice" if keyword in header else "is not a keyword of the header"
            raise InputError(f"{place}, line {number}: {quoted(keyword)} {problem}.")
        header[keyword] = Field(place, number, keyword, words)
    raise InputError(
        f'{place}, line {number}: the file ends before the line "{opener}". It was cut short.'
    )
