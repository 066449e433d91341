"""Reading a data file of any supported format. docs/data-files.md states the rules."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._io.dataset import Dataset, Layout, Options, ambiguous
from refsvm._io.delimited import read_delimited
from refsvm._io.files import GZIP, decode_lines, place_of, read_stored, unpacked
from refsvm._io.matrices import widened
from refsvm._io.npz import read_npz
from refsvm._io.svmlight import is_svmlight, read_svmlight
from refsvm._text import counted, quoted

_OTHER_FILES = {
    rb"\x93NUMPY": "a single NumPy array. Save both with numpy.savez(path, X=X, y=y)",
    rb"PAR1\x15": "Parquet. Save it as CSV or .npz",
    rb"\xd0\xcf\x11\xe0": "a spreadsheet. Save it as CSV",
    rb"\x80[\x04\x05]\x95": "a pickle, which is never loaded. Save the data as CSV or .npz",
}
_OTHER_TEXT = {
    r"svm_type\s": "a LIBSVM model, not data. Check the order of the arguments",
    r"solver_type\s": "a LIBLINEAR model, not data. Check the order of the arguments",
    r"SVM-light Version": "an SVMlight model, not data. Check the order of the arguments",
    r"\{|\[\s*[\[{]|\[[^\]]*\]\s*\Z": "JSON. Data must be svmlight, CSV or .npz",
    r"(?i)@relation\b": "ARFF. Save it as CSV",
}
"""Text files that are no data are known by how they start, below any comments."""


def read_data(source: str | Path, **settled: Any) -> Dataset:
    """Read svmlight, CSV or .npz, told apart by their contents. "-" is standard input.

    An ambiguous file is refused, with the one of the `Options` that settles it.
    """
    options, place, stored = Options(**settled), place_of(source), read_stored(source)
    data = _read(unpacked(stored, place), place, options)
    if options.layout is not None:
        data = _for_model(data, options.layout)
    elif data.format != "svmlight":
        data = _for_training(data)
    return replace(data, gzip=stored.startswith(GZIP), notes=(*data.notes, *_remarks(data)))


def _read(contents: bytes, place: str, options: Options) -> Dataset:
    for start, description in _OTHER_FILES.items():
        if re.match(start, contents):
            raise InputError(f"{place}: is {description}.")
    if contents.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        _refuse_table_options(place, ".npz", replace(options, label=None))
        return read_npz(contents, place, options)
    lines, encoding = decode_lines(contents, place, options.encoding)
    filled = (line.strip() for line in lines if line.lstrip()[:1] not in "%#")
    opening = "\n".join(islice(filled, 100))
    for pattern, description in _OTHER_TEXT.items():
        if re.match(pattern, opening):
            raise InputError(f"{place}: is {description}.")
    if is_svmlight(lines):
        _refuse_table_options(place, "svmlight", options)
        return replace(read_svmlight(lines, place, options), encoding=encoding)
    return replace(read_delimited(lines, place, options), encoding=encoding)


def _refuse_table_options(place: str, format_name: str, options: Options) -> None:
    given = {
        "--label": options.label is not None,
        "--header": options.header,
        "--decimal": options.decimal == ",",
        "--ignore": options.ignore,
        "--keep": options.keep,
    }
    if flags := [flag for flag, is_given in given.items() if is_given]:
        raise InputError(f"{place}: is {format_name} data, to which {flags[0]} does not apply.")


def _for_training(data: Dataset) -> Dataset:
    """Apply to a table or an array the options that svmlight's reader applies itself."""
    (height, width), options = data.X.shape, data.options
    if options.precomputed and height != width:
        raise InputError(
            f"{data.top}: a precomputed kernel must be square, and this one has "
            f"{counted(height, 'row')} and {counted(width, 'column')}."
        )
    return replace(data, precomputed=options.precomputed, first_index=int(options.first_index != 0))


def _for_model(data: Dataset, layout: Layout) -> Dataset:
    """Bring the columns to a model's. A model of svmlight data knows them by index."""
    X, has_indices, stated = data.X, data.format == "svmlight", data.options.first_index
    needed = max(layout.serials) if layout.serials else layout.n_features
    if has_indices and not layout.precomputed:
        if layout.first_index is None:
            data.require_known_columns(needed)
        X = widened(X, max(needed, X.shape[1]))
    elif X.shape[1] < needed or (X.shape[1] > needed and layout.first_index is None):
        found = counted(X.shape[1], "kernel value" if layout.precomputed else "feature")
        raise InputError(f"{data.top}: has {found}, and the model needs {needed:,}.")
    if layout.precomputed:
        columns = np.array(layout.serials) - 1 if layout.serials else slice(None)
        return replace(data, X=X[:, columns], precomputed=True)
    # A file that counts from 0 does not show it if its first column is zero. That file may be this
    # one, or the one that the model was trained on.
    if X.shape[1] > needed and layout.first_index == (0 if has_indices else 1):
        if stated is None and not abs(X[:, :1]).sum():
            doubt = "is wider than the model, and would fit it better without its first column of 0"
            raise ambiguous(data.top, doubt, "--first-index 0", "--first-index 1")
        X = np.roll(X, -1, axis=1) if stated == 0 and not has_indices else X
    first_index = data.first_index if has_indices else int(layout.first_index != 0)
    return replace(data, X=X, first_index=first_index, may_count_from_0=False)


def _remarks(data: Dataset) -> Iterator[str]:
    """What deserves a second look: spare columns, and classes that differ only in spelling."""
    if (layout := data.options.layout) and (extra := data.X.shape[1] - layout.n_features) > 0:
        yield f"{counted(extra, 'column')} more than the model has"
    if data.y is not None and data.y.dtype.kind == "U":
        spellings: dict[str, str] = {}
        for label in dict.fromkeys(data.y.tolist()):
            plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".").lstrip("0")
            if (other := spellings.setdefault(plain, label)) != label:
                yield f"{quoted(other)} and {quoted(label)} are different classes"
                return
