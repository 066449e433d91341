"""What the text formats of LIBSVM, LIBLINEAR and SVMlight share: a header, then a body."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from refsvm._errors import InputError
from refsvm._io.cells import not_a_number, plain_number
from refsvm._io.files import decode_lines
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import Floats

_INTEGER = re.compile(r"[+-]?[0-9]{1,15}")
_ENCODING_BYTES = b"\0\xef\xbb\xbf\xfe\xff"


def opens_with(data: bytes, pattern: bytes) -> bool:
    """Whether the pattern is in the first lines of a text file."""
    start = data[:65536].translate(None, _ENCODING_BYTES).replace(b"\r", b"\n")
    return re.search(pattern, start) is not None


def significant_digits(numbers: Iterable[str]) -> int:
    """The most significant digits in any of the numbers as written; 0 if there are none."""
    mantissas = (number.lower().partition("e")[0] for number in numbers)
    return max((len(text.replace(".", "").lstrip("+-0")) for text in mantissas), default=0)


@dataclass(frozen=True)
class ModelText:
    """A model file, split into its keywords and the numbered lines of its body."""

    place: str
    header: dict[str, tuple[int, list[str]]]
    body_line: int
    """The line of the keyword that opens the body."""
    body: list[tuple[int, str]]
    unfinished_line: str
    """What follows the last line break."""

    def error(self, keyword: str, problem: str) -> InputError:
        """An error at the keyword's line."""
        return InputError(f"{self.place}, line {self.header[keyword][0]}: {problem}")

    def words(self, keyword: str, count: int) -> list[str]:
        """The keyword's values, of which there must be `count`."""
        if keyword not in self.header:
            raise InputError(
                f'{self.place}, line {self.body_line}: the header ends without "{keyword}".'
            )
        words = self.header[keyword][1]
        if len(words) != count:
            found = counted(len(words), "value")
            raise self.error(keyword, f'"{keyword}" has {found}, and needs {count:,}.')
        return words

    def choice(self, keyword: str, choices: Collection[str]) -> str:
        """The keyword's one value, which must be among the choices."""
        (word,) = self.words(keyword, 1)
        if word not in choices:
            known = ", ".join(choices)
            raise self.error(keyword, f"{quoted(word)} is not a known {keyword} ({known}).")
        return word

    def integers(self, keyword: str, count: int, least: int | None = None) -> tuple[int, ...]:
        """The keyword's values as whole numbers, none below `least`."""
        words = self.words(keyword, count)
        for word in words:
            if not _INTEGER.fullmatch(word) or (least is not None and int(word) < least):
                bound = "" if least is None else f" from {least} up"
                problem = f'"{keyword}" needs whole numbers{bound}, not {quoted(word)}.'
                raise self.error(keyword, problem)
        return tuple(map(int, words))

    def classes(self, has_labels: bool) -> tuple[tuple[int, ...], int]:
        """The labels in the file's order, and nr_class, which is 2 where there are none."""
        (count,) = self.integers("nr_class", 1, least=1)
        if not has_labels and count != 2:
            raise self.error("nr_class", '"nr_class" must be 2 for this kind of model.')
        labels = self.integers("label", count) if has_labels else ()
        if len(set(labels)) < len(labels):
            raise self.error("label", "a label appears twice.")
        return labels, count

    def numbers(self, keyword: str, count: int) -> Floats:
        """The keyword's values as finite numbers."""
        words = self.words(keyword, count)
        return np.array(self.line_numbers(self.header[keyword][0], words), dtype=np.float64)

    def number(self, keyword: str) -> float:
        """The keyword's one value as a finite number."""
        return float(self.numbers(keyword, 1)[0])

    def line_numbers(self, line: int, words: list[str]) -> list[float]:
        """Words of the given line as finite numbers."""
        values = []
        for word in words:
            if (value := plain_number(word)) is None:
                raise InputError(f"{self.place}, line {line}: {not_a_number(word)}.")
            values.append(value)
        return values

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
    header: dict[str, tuple[int, list[str]]] = {}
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
        header[keyword] = number, words
    raise InputError(
        f'{place}, line {number}: the file ends before the line "{opener}". It was cut short.'
    )
