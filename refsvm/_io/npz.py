"""NumPy's .npz archives. Nothing is unpickled."""

import io
import warnings
import zipfile

import numpy as np

from refsvm._errors import InputError
from refsvm._io import limits
from refsvm._io.dataset import Dataset, Options
from refsvm._text import counted, listed, printable, quoted
from refsvm._trusted.arithmetic.arrays import Floats, Labels

_FEATURE_ARRAYS = ("X", "x", "data", "features")
_LABEL_ARRAYS = ("y", "Y", "label", "labels", "target")


def read_npz(data: bytes, place: str, options: Options) -> Dataset:
    """Read the arrays X and y, or the only two arrays there are."""
    try:
        with warnings.catch_warnings(action="ignore"), np.load(io.BytesIO(data)) as archive:
            names = _array_names(archive.zip.infolist(), limits.expansion_limit(len(data)), place)
            x_name, y_name = _choose(names, place, options)
            X, where = archive[x_name], f"{place}, array {quoted(x_name)}"
            if X.ndim != 2 or 0 in X.shape:
                raise InputError(f"{where}: has shape {X.shape}, and must be rows by features.")
            X, y = _numbers(X, where, options.allows_missing), None
            if y_name is not None:
                y = _labels(archive[y_name], len(X), f"{place}, array {quoted(y_name)}")
    except InputError:
        raise
    except Exception as error:  # Neither zipfile nor NumPy lists what damage makes it raise.
        cause = f"is damaged, or a size does not match its header: {printable(str(error))[:200]}"
        if "Object arrays" in str(error):
            cause = "holds Python objects, which are never unpickled. Use astype(float) or str"
        raise InputError(f"{place}: {cause}.") from None
    unused = [quoted(name) for name in names if name not in (x_name, y_name)]
    notes = (f"arrays not used: {listed(unused)}",) if unused else ()
    return Dataset(
        X, y, np.arange(1, len(X) + 1), place, "npz", options, label_name=y_name, notes=notes
    )


def _array_names(entries: list[zipfile.ZipInfo], limit: int, place: str) -> list[str]:
    names = [each.filename[:-4] for each in entries if each.filename.endswith(".npy")]
    if not names:
        raise InputError(
            f"{place}: is a zip archive without NumPy arrays. Save a spreadsheet as CSV, "
            "and unpack any other archive."
        )
    # zipfile unpacks the other methods with no regard to the size that is declared.
    if {each.compress_type for each in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise InputError(f"{place}: is compressed in a way that NumPy does not use.")
    if sum(each.file_size for each in entries) > limit:
        raise InputError(
            f"{place}: unpacks to more than {limit:,} bytes, which is refsvm's limit for "
            "an archive of its size. Save it with numpy.savez, which does not compress."
        )
    return names


def _choose(names: list[str], place: str, options: Options) -> tuple[str, str | None]:
    """The names of the arrays of features and of labels."""
    if names == ["arr_0", "arr_1"] and options.label is None:
        return "arr_0", "arr_1"
    wanted = _LABEL_ARRAYS if options.label is None else (options.label,)
    labels = [name for name in names if name in wanted]
    others = [name for name in names if name not in wanted]
    features = others if len(others) == 1 else [n for n in others if n in _FEATURE_ARRAYS]
    unlabelled = not labels and options.may_lack_labels and options.label is None
    if len(features) != 1 or (len(labels) != 1 and not unlabelled):
        raise InputError(
            f"{place}: holds {listed(list(map(quoted, names)))}. Save a dense array of "
            'features as "X" and the labels as "y", or name the labels\' array with --label.'
        )
    return features[0], labels[0] if labels else None


def _labels(array: Labels, rows: int, where: str) -> Labels:
    if array.shape not in ((rows,), (rows, 1)):
        needed = f"a label for each of {counted(rows, 'row')}"
        raise InputError(f"{where}: has shape {array.shape}, and needs {needed}.")
    if array.dtype.kind not in "US":
        return _numbers(array.ravel(), where)
    return np.char.decode(array if array.dtype.kind == "S" else np.char.encode(array)).ravel()


def _numbers(array: Labels, where: str, allows_missing: bool = False) -> Floats:
    if array.dtype.kind not in "biuf":
        kind = "text" if array.dtype.kind in "US" else printable(str(array.dtype))
        raise InputError(f"{where}: holds {kind}, and must hold real numbers.")
    values = np.array(array, dtype=np.float64, order="C")
    is_exact = np.isfinite(values) & (values.astype(array.dtype) == array)
    is_exact |= np.isnan(values) & allows_missing
    if array.dtype.kind in "iu":
        is_exact &= np.abs(values) < 2.0**63  # Beyond it, the cast back saturates.
    if not is_exact.all():
        position = np.unravel_index(is_exact.argmin(), is_exact.shape)
        cell = ", column ".join(str(index + 1) for index in position)
        raise InputError(
            f"{where}, row {cell}: {array[position]} is not a finite number that float64 holds."
        )
    return values
