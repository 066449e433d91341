"""Reading a data file of any supported format. docs/data-files.md states the rules."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from refsvm._errors import InputError
from refsvm._io.dataset import Dataset, Layout, Options
from refsvm._io.decoding import decode_lines
from refsvm._io.delimited import read_delimited
from refsvm._io.files import is_gzip, place_of, read_stored, unpacked
from refsvm._io.npz import is_zip, read_npz
from refsvm._io.svmlight import is_svmlight, read_svmlight
from refsvm._text import counted, quoted

_OTHER_FILES = {
    b"\x93NUMPY": "a single NumPy array. Save both with numpy.savez(path, X=X, y=y)",
    b"svm_type": "a LIBSVM model, not data. Check the order of the arguments",
    b"solver_type": "a LIBLINEAR model, not data. Check the order of the arguments",
    b"{": "JSON. Data must be svmlight, CSV or .npz",
    b"@relation": "ARFF. Save it as CSV",
    b"PAR1\x15": "Parquet. Save it as CSV or .npz",
    b"\xd0\xcf\x11\xe0": "a spreadsheet. Save it as CSV",
    b"\x80\x04\x95": "a pickle, which is never loaded. Save the data as CSV or .npz",
    b"\x80\x05\x95": "a pickle, which is never loaded. Save the data as CSV or .npz",
}


def read_data(
    source: str | Path,
    *,
    label: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    ignore: Iterable[str] = (),
    first_index: int | None = None,
    precomputed: bool = False,
    layout: Layout | None = None,
) -> Dataset:
    """Read svmlight, CSV or .npz, told apart by their contents. "-" is standard input.

    An ambiguous file is refused, with the option that settles it:

    - `label`, `ignore`: columns of a table, by name or by number from 1. In .npz, `label`
      names an array.
    - `header`: whether a table's first row holds names.
    - `decimal`: a table's decimal mark, "." or ",".
    - `first_index`: the svmlight index, 0 or 1, of the first feature.
    - `precomputed`: the rows are those of a kernel matrix. LIBSVM's layout is also recognised.

    With the `layout` of a model's training data, labels are optional, and X starts with the
    model's features in the model's order. svmlight data may have further ones.
    """
    if decimal not in (None, ".", ","):
        raise InputError('--decimal must be "." or ",".')
    if first_index not in (None, 0, 1):
        raise InputError("--first-index must be 0 or 1.")
    options = Options(label, header, decimal, tuple(ignore), first_index, precomputed, layout)
    place = place_of(source)
    stored = read_stored(source)
    data = replace(_read(unpacked(stored, place), place, options), gzip=is_gzip(stored))
    if data.format != "svmlight":
        data = _with_stated_columns(data, options)
    return replace(data, notes=(*data.notes, *_remarks(data, layout)))


def _remarks(data: Dataset, layout: Layout | None) -> Iterator[str]:
    if layout is not None and (extra := data.X.shape[1] - layout.n_features) > 0:
        yield f"{counted(extra, 'column')} more than the model has"
    if data.y is not None and data.y.dtype.kind == "U":
        spellings: dict[str, str] = {}
        for label in dict.fromkeys(data.y.tolist()):
            plain = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
            if (other := spellings.setdefault(plain, label)) != label:
                yield f"{quoted(other)} and {quoted(label)} are different classes"
                return


def _read(contents: bytes, place: str, options: Options) -> Dataset:
    for start, description in _OTHER_FILES.items():
        if contents.startswith(start):
            raise InputError(f"{place}: is {description}.")
    if is_zip(contents):
        _refuse_table_options(place, ".npz", replace(options, label=None))
        return read_npz(contents, place, options)
    lines, encoding = decode_lines(contents, place)
    if is_svmlight(lines):
        _refuse_table_options(place, "svmlight", options)
        return replace(read_svmlight(lines, place, options), encoding=encoding)
    return replace(read_delimited(lines, place, options), encoding=encoding)


def _refuse_table_options(place: str, format_name: str, options: Options) -> None:
    given = {
        "--label": options.label is not None,
        "--header": bool(options.header),
        "--decimal": options.decimal == ",",
        "--ignore": bool(options.ignore),
    }
    for flag, is_given in given.items():
        if is_given:
            raise InputError(f"{place}: is {format_name} data, to which {flag} does not apply.")


def _with_stated_columns(data: Dataset, options: Options) -> Dataset:
    """Apply to a table or an array what svmlight data says for itself."""
    height, width = data.X.shape
    layout = options.layout
    where = data.source if data.format == "npz" else f"{data.source}, line {data.lines[0]}"
    if options.first_index is not None:
        data = replace(data, first_index=options.first_index)
    elif layout is not None and layout.first_index is not None:
        data = replace(data, first_index=layout.first_index)
    if layout is None:
        if options.precomputed and height != width:
            raise InputError(
                f"{where}: a precomputed kernel must be square, and this one has "
                f"{counted(height, 'row')} and {counted(width, 'column')}."
            )
        return replace(data, precomputed=options.precomputed)
    needed = max(layout.serials) if layout.serials else layout.n_features
    # svmlight training data does not show features that were zero in all of its rows.
    if width < needed or (width > needed and layout.first_index is None):
        raise InputError(
            f"{where}: has {counted(width, 'feature')}, and the model needs {needed:,}."
        )
    if layout.serials:
        data = replace(data, X=data.X[:, [serial - 1 for serial in layout.serials]])
    return replace(data, precomputed=layout.precomputed)
