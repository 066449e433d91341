import gzip
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from refsvm._errors import InputError
from refsvm._io.data import read_data

CLEAN = "1 1:0.5 3:2\n-1 2:1.5\n1\n"
KERNEL = "1 0:2 1:2 2:5 3:1\n-1 0:1 1:4 2:2 3:0\n1 0:3 1:0 2:1 3:9\n"
SAVED = {
    "clean": CLEAN,
    "comments": "# title, 12:30\n1 1:0.5 3:2 # 4:4\n\n  \n-1 2:1.5#c\n1 # none",
    "tabs": CLEAN.replace(" ", "\t "),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "crlf": CLEAN.replace("\n", " \r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "qid": "+1 qid:1 1:.5 3:2.\n-1.0 qid:1 2:15e-1\n1 qid:2\n",
    "zero-based": "1 0:0.5 2:2\n-1 1:1.5\n1\n",
    "unsorted": "1 3:2 1:0.5\n-1 2:1.5\n1\n",
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_data(read, name):
    data = read(SAVED[name])
    assert data.X.tolist() == [[0.5, 0, 2], [0, 1.5, 0], [0, 0, 0]]
    assert data.y.tolist() == [1, -1, 1]
    assert data.first_index == (name != "zero-based")


def test_rows_remember_their_lines(read):
    assert read(SAVED["comments"]).lines.tolist() == [2, 5, 6]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1 1:1 2:x", 'column 7: for feature 2, "x" is not a number'),
        ("1 1:nan", "column 3: .* not a number"),
        ("1 1:1e999", "column 3: .* too large"),
        ("1 1:1_0", "column 3: .* not a number"),
        ("1 1:1,5", "column 3: .* not a number"),
        ("1 1: 2", "column 3: .* missing"),
        ("1 1:2:3 4", "column 3: .* not a number"),
        ("1 1:1 7", "column 7: .* not an index:value pair"),
        ("1 -1:1", "column 3: the index"),
        ("1 1.5:1", "column 3: the index"),
        ("1 2:1 1:1 2:3", "column 11: feature 2 appears twice"),
        ("1:1 2:1", "column 1: the label is missing"),
        ("1,2 1:1", "column 1"),
        ("l 1:1", "column 1: the label"),
        ("9007199254740993 1:1", "column 1: .* more digits"),
        (f"1 {'9' * 5000}:1", "column 3: the feature index"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_refused_with_its_place(read, row, message):
    with pytest.raises(InputError, match=f"line 4, {message}"):
        read(f"{CLEAN}{row}\n")


def test_a_huge_index_is_refused_without_allocating(read):
    tracemalloc.start()
    with pytest.raises(InputError, match="over refsvm's limit of 100,000,000"):
        read("1 2000000000:1")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**7


def test_wide_data_stays_sparse(read):
    X = read("1 100000000:3 5:1\n-1 2:1\n").X
    assert (X.format, X.shape, X.indices.tolist()) == ("csr", (2, 10**8), [4, 10**8 - 1, 1])
    assert X.data.tolist() == [1, 3, 1]


def test_small_data_does_not_load_scipy(tmp_path):
    (tmp_path / "f").write_text(CLEAN)
    script = (
        "import sys; from refsvm._io.data import read_data\n"
        "read_data('f'); sys.exit('scipy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 0


def test_a_precomputed_kernel_is_put_in_the_order_of_its_rows(read):
    data = read(KERNEL)
    assert data.precomputed
    assert data.X.tolist() == [[5, 2, 1], [2, 4, 0], [1, 0, 9]]
    test = read("1 0:? 1:10 2:20 3:30\n", layout=data.layout)
    assert test.X.tolist() == [[20, 10, 30]]
    with pytest.raises(InputError, match="2 kernel values, and the model needs 3"):
        read("1 0:1 1:10 2:20\n", layout=data.layout)


def test_what_may_be_a_kernel_needs_an_option(read):
    subset = KERNEL.rsplit("1 0:3", 1)[0]
    with pytest.raises(InputError, match="--kernel precomputed or --first-index 0"):
        read(subset)
    assert read(subset, precomputed=True).X.tolist() == [[5, 2], [2, 4]]
    assert read(subset, first_index=0).X.shape == (2, 4)
    with pytest.raises(InputError, match=r"line 1: .* serial number"):
        read(CLEAN, precomputed=True)


def test_an_option_for_tables_is_not_silently_dropped(read):
    with pytest.raises(InputError, match="--label does not apply"):
        read(CLEAN, label="2")


@pytest.mark.parametrize(
    "name",
    [
        *("heart_scale", "svmguide1", "svmguide1.t", "svmguide2", "iris.scale", "diabetes"),
        *("bodyfat_scale", "svmlight_classification.txt", "ffsvm/problem.in"),
    ],
)
def test_public_data_reads_as_in_scikit_learn(public_data, name):
    datasets = pytest.importorskip("sklearn.datasets")
    X, y = datasets.load_svmlight_file(str(public_data / name))
    data = read_data(public_data / name)
    assert np.array_equal(data.X, X.toarray())
    assert np.array_equal(data.y, y)


def test_a_kernel_may_repeat_its_rows(read):
    data = read(KERNEL + KERNEL.partition("\n")[0], precomputed=True)
    assert data.X[0].tolist() == data.X[3].tolist() == [5, 2, 1, 5]
