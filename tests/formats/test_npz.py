import io
import zipfile

import numpy as np
import pytest

from refsvm._errors import InputError
from refsvm._io import limits

X = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
Y = np.array([1, -1, 1])


def npz(*arrays, **named):
    stream = io.BytesIO()
    np.savez_compressed(stream, *arrays, **named)
    return stream.getvalue()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return stream.getvalue()


SAVED = {
    "named": npz(X=X, y=Y),
    "positional": npz(X, Y),
    "fortran, big-endian": npz(X=np.asfortranarray(X).astype(">f4"), y=Y[:, None]),
    "integers and extras": npz(data=X.astype("u1"), target=Y, names=np.array([None])),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_data(read, name):
    data = read(SAVED[name])
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), Y.tolist())


@pytest.mark.parametrize("dtype", ["<U5", ">U5", "S5"])
def test_labels_may_be_text(read, dtype):
    data = read(npz(X=X, kind=np.array(["a", "bc", "a"], dtype=dtype)), label="kind")
    assert data.y.tolist() == ["a", "bc", "a"]


BAD = {
    "never unpickled": npz(X=X, y=Y.astype(object)),
    "row 2, column 2: nan": npz(X=np.where(X == 4, np.nan, X), y=Y),
    "row 1, column 1: 9007199254740993": npz(X=np.full((3, 2), 2**53 + 1), y=Y),
    "complex": npz(X=X * 1j, y=Y),
    "rows by features": npz(X=Y, y=Y),
    "each of 3 rows": npz(X=X, y=Y[:2]),
    "--label": npz(a=X, b=Y),
    "damaged": npz(X=X, y=Y)[:-30],
    "spreadsheet": zipped({"xl/workbook.xml": ""}),
}


@pytest.mark.parametrize("message", BAD)
def test_a_bad_archive_is_refused(read, message):
    with pytest.raises(InputError, match=message):
        read(BAD[message])


def test_a_header_is_not_believed_about_size(read):
    header = io.BytesIO()
    fields = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(header, fields)
    with pytest.raises(InputError, match="does not match its header"):
        read(zipped({"X.npy": header.getvalue(), "y.npy": b""}))


def test_an_archive_may_not_unpack_without_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 100)
    with pytest.raises(InputError, match="unpacks to more than"):
        read(npz(X=np.zeros((1000, 1000)), y=np.zeros(1000)))
