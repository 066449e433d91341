"""NumPy's .npz archives. Nothing is unpickled, and no header is believed about a size."""

from __future__ import annotations

import io
import math
import warnings
import zipfile

import numpy as np
from numpy.lib import format as npy

from refsvm._errors import InputError
from refsvm._io import limits
from refsvm._io.dataset import Dataset, Options
from refsvm._text import counted, printable, quoted

_FEATURE_ARRAYS = ("X", "x", "data", "features")
_LABEL_ARRAYS = ("y", "Y", "label", "labels", "target")


def is_zip(data: bytes) -> bool:
    """Whether the bytes start as a zip archive does."""
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def read_npz(data: bytes, place: str, options: Options) -> Dataset:
    """Read the arrays X and y, or the only two arrays there are."""
    members = _members(data, place)
    x_name, y_name = _choose(list(members), place, options)
    X = _array(members[x_name], _where(place, x_name))
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(
            f"{_where(place, x_name)}: has shape {X.shape}, and must be rows by features."
        )
    X = _numbers(X, _where(place, x_name))
    y = None if y_name is None else _labels(members[y_name], len(X), _where(place, y_name))
    unused = [quoted(name) for name in members if name not in (x_name, y_name)]
    return Dataset(
        X=X,
        y=y,
        lines=np.arange(1, len(X) + 1),
        source=place,
        format="npz",
        label_name=y_name,
        notes=(f"arrays not used: {', '.join(unused)}",) if unused else (),
    )


def _members(data: bytes, place: str) -> dict[str, bytes]:
    limit = limits.expansion_limit(len(data))
    members = {}
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            entries = [entry for entry in archive.infolist() if entry.filename.endswith(".npy")]
            fits = sum(entry.file_size for entry in entries) <= limit
            for entry in entries if fits else ():
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("NumPy does not use its compression method")
                with archive.open(entry) as stream:
                    members[entry.filename.removesuffix(".npy")] = stream.read(entry.file_size)
    except Exception as error:  # zipfile documents no list of what damage makes it raise
        raise InputError(f"{place}: the archive is damaged: {printable(str(error))}.") from None
    if not fits:
        raise InputError(
            f"{place}: unpacks to more than {limit:,} bytes, which is refsvm's limit for "
            "an archive of its size. Save it with numpy.savez, which does not compress."
        )
    if not members:
        raise InputError(
            f"{place}: is a zip archive without NumPy arrays. Save a spreadsheet as CSV, "
            "and unpack any other archive."
        )
    return members


def _choose(names: list[str], place: str, options: Options) -> tuple[str, str | None]:
    if names == ["arr_0", "arr_1"] and options.label is None:
        return "arr_0", "arr_1"
    wanted = _LABEL_ARRAYS if options.label is None else (options.label,)
    labels = [name for name in names if name in wanted]
    others = [name for name in names if name not in labels]
    features = others if len(others) == 1 else [n for n in others if n in _FEATURE_ARRAYS]
    unlabelled = not labels and options.layout is not None and options.label is None
    if len(features) != 1 or (len(labels) != 1 and not unlabelled):
        raise InputError(
            f"{place}: holds {', '.join(map(quoted, names[:10]))}. Save a dense array of "
            'features as "X" and the labels as "y", or name the labels\' array with --label.'
        )
    return features[0], labels[0] if labels else None


def _array(member: bytes, where: str) -> np.ndarray:
    stream = io.BytesIO(member)
    try:
        with warnings.catch_warnings(action="ignore"):
            is_first_version = npy.read_magic(stream) == (1, 0)
            read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
            shape, is_fortran, dtype = read(stream)
    except Exception:  # the header is Python source, and NumPy lets its parser's errors through
        raise InputError(f"{where}: its header is damaged.") from None
    if dtype.kind not in "biufUS" or not dtype.itemsize:
        kind = "Python objects, which are never unpickled" if dtype.hasobject else str(dtype)
        raise InputError(f"{where}: holds {printable(kind)}. Save it with astype(float) or str.")
    if math.prod(shape) * dtype.itemsize != len(member) - stream.tell():
        raise InputError(f"{where}: its size does not match its header. It is damaged.")
    try:
        flat = np.frombuffer(member, dtype, offset=stream.tell())
        return flat.reshape(shape, order="F" if is_fortran else "C")
    except (ValueError, TypeError):
        raise InputError(f"{where}: its header is damaged.") from None


def _numbers(array: np.ndarray, where: str) -> np.ndarray:
    if array.dtype.kind in "US":
        raise InputError(f"{where}: holds text, and features must be numbers.")
    with np.errstate(all="ignore"):
        values = np.array(array, dtype=np.float64, order="C")
        exact = values.astype(array.dtype) == array
    if array.dtype.kind in "iu":
        exact &= np.abs(values) < 2.0**63  # beyond it, the cast back saturates
    wrong = ~(np.isfinite(values) & exact)
    if wrong.any():
        position = np.unravel_index(wrong.argmax(), wrong.shape)
        cell = ", column ".join(str(index + 1) for index in position)
        raise InputError(
            f"{where}, row {cell}: {array[position]} is not a finite number that float64 holds."
        )
    return values


def _labels(member: bytes, n_rows: int, where: str) -> np.ndarray:
    array = _array(member, where)
    if array.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"{where}: has shape {array.shape}, and needs a label for each of "
            f"{counted(n_rows, 'row')}."
        )
    array = array.ravel()
    if array.dtype.kind not in "US":
        return _numbers(array, where)
    encoding = "utf-8"
    if array.dtype.kind == "U":
        array, encoding = array.astype(array.dtype.newbyteorder("<")), "utf-32-le"
    try:
        return np.array([item.tobytes().decode(encoding).rstrip("\0") for item in array[:, None]])
    except UnicodeDecodeError:
        raise InputError(f"{where}: a label is not valid Unicode text.") from None


def _where(place: str, name: str) -> str:
    return f"{place}, array {quoted(name)}"
