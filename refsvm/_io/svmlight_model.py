"""SVMlight's model files, as plain values."""

import re

import numpy as np

from refsvm._errors import InputError
from refsvm._io.decoding import decode_lines
from refsvm._io.model_text import ModelText, significant_digits
from refsvm._io.pairs import PairLine, parse_pairs
from refsvm._text import quoted

KERNEL_TYPES = {"0": "linear", "1": "polynomial", "2": "rbf", "3": "sigmoid", "4": "custom"}
_HEADER = (
    *("version", "kernel type", "-d", "-g", "-s", "-r", "-u", "highest feature index"),
    *("number of training documents", "number of support vectors plus 1", "threshold b"),
)
"""A line for each, in this order. What follows "#" is a comment."""
_START = re.compile(r"\s*(\S*)(?:\s+qid:\S+)?")


class SvmlightModel:
    """f(x) = sum(coef * K(vectors, x)) - threshold. Nothing says whether it has classes."""

    def __init__(self, data: bytes, place: str) -> None:
        text = _split(data, place)
        self.kernel_type = KERNEL_TYPES[text.choice("kernel type", KERNEL_TYPES)]
        (self.degree,) = text.integers("-d", 1)
        self.gamma = text.number("-g" if self.kernel_type == "rbf" else "-s")
        self.coef0, self.threshold = text.number("-r"), text.number("threshold b")
        (self.training_rows,) = text.integers("number of training documents", 1, least=0)
        (count,) = text.integers("number of support vectors plus 1", 1, least=1)
        text.require_body(count - 1, "support vector")
        coef, lines = [], []
        for number, line in text.body:
            start = _START.match(line)
            assert start is not None  # every part of the pattern is optional
            coef += text.line_numbers(number, [start[1]])
            lines.append(PairLine(number, start.end(), line[start.end() :]))
        pairs = parse_pairs(lines, place)
        (width,) = text.integers("highest feature index", 1, least=0)
        if (is_outside := (pairs.indices < 1) | (pairs.indices > width)).any():
            entry = int(is_outside.argmax())
            raise InputError(
                f"{place}, line {lines[pairs.row_of(entry)].number}: has feature "
                f"{pairs.indices[entry]}, and this model's are numbered from 1 to {width:,}."
            )
        self.coef, self.vectors = np.array(coef, dtype=np.float64), pairs.matrix(1, 1)
        rounded = (text.header[key][1][0] for key in ("-g", "-s", "-r", "threshold b"))
        self.header_digits = significant_digits(rounded)


def _split(data: bytes, place: str) -> ModelText:
    lines, _ = decode_lines(data, place)
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    while filled and filled[0][1].lstrip().startswith("#"):
        del filled[0]
    if not filled or not filled[0][1].lstrip().startswith("SVM-light"):
        number, line = filled[0] if filled else (1, "")
        raise InputError(f'{place}, line {number}: {quoted(line)} is not "SVM-light Version".')
    if len(filled) < len(_HEADER):
        raise InputError(
            f'{place}, line {filled[-1][0]}: the file ends before "{_HEADER[len(filled)]}". '
            "It was cut short."
        )
    bare = [(number, line.partition("#")[0]) for number, line in filled]
    header = {key: (n, line.split()) for key, (n, line) in zip(_HEADER, bare, strict=False)}
    body = [(number, line) for number, line in bare[len(_HEADER) :] if line.strip()]
    # Each line ends in "#", which shows that the last is whole.
    unfinished = "" if "#" in lines[-1] else lines[-1].strip()
    return ModelText(place, header, header["threshold b"][0], body, unfinished)
