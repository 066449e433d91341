"""Whatever the bytes, a parser returns a sound value or raises InputError."""

import io
import zipfile

import numpy as np
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from refsvm._errors import InputError
from refsvm._importers.formats.liblinear import LiblinearFile
from refsvm._importers.formats.libsvm import LibsvmFile
from refsvm._io.dataset import Layout
from tests.formats import test_model_files, test_npz, test_svmlight, test_tables

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
thoroughly = settings(max_examples=5 * settings().max_examples)

PIECES = st.sampled_from(
    [
        *(bytes([byte]) for byte in b'0129.,;:-e \t\n\r"#?|a\0\x1b\x1c\x81\xff'),
        *(b"", b"nan", b"1e999", b"1e308", b"qid:", b"0:", b"label", b"9" * 30, b"9" * 5000),
        *(text.encode() for text in "\u00a0\u00b2\u0663\u2028\ufeff"),
    ]
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "label": st.sampled_from(["1", "a", "", "\u00b2"]),
        "header": st.booleans(),
        "decimal": st.sampled_from(".,"),
        "ignore": st.lists(st.sampled_from("123a"), max_size=3),
        "first_index": st.sampled_from([0, 1]),
        "precomputed": st.booleans(),
    },
)
LAYOUTS = st.sampled_from(
    [
        Layout(2),
        Layout(1, first_index=1),
        Layout(2, feature_names=("b", "a"), label_name="kind", label_position=0),
        Layout(2, precomputed=True, serials=(2, 1)),
        Layout(2, precomputed=True),
    ]
)


@st.composite
def damaged(draw, samples):
    sample = draw(st.sampled_from(samples))
    data = sample.encode() if isinstance(sample, str) else sample
    for _ in range(draw(st.integers(0, 4))):
        start = draw(st.integers(0, len(data)))
        data = data[:start] + draw(PIECES) + data[start + draw(st.sampled_from([0, 1, 3, 20])) :]
    return data


@st.composite
def damaged_arrays(draw):
    archive = zipfile.ZipFile(io.BytesIO(test_npz.npz(X=test_npz.X, y=np.array(list("aba")))))
    return test_npz.zipped(
        {name: draw(damaged([archive.read(name)])) for name in archive.namelist()}
    )


FILES = {
    "svmlight": damaged([*test_svmlight.SAVED.values(), test_svmlight.KERNEL]),
    "table": damaged(list(test_tables.SAVED.values())),
    "npz": damaged(list(test_npz.SAVED.values())) | damaged_arrays(),
    "noise": st.lists(PIECES, max_size=20).map(b"".join) | st.binary(),
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", FILES)
@thoroughly
@given(data=st.data(), options=st.just({}) | OPTIONS, layout=st.none() | LAYOUTS)
def test_data_is_read_or_refused(read, kind, data, options, layout):
    try:
        dataset = read(data.draw(FILES[kind]), layout=layout, **options)
    except InputError as error:
        assert str(error).isprintable()
        return
    assert dataset.X.shape[0] == len(dataset.lines) > 0
    assert dataset.X.shape[1] >= (layout.n_features if layout else 1)
    assert np.isfinite(abs(dataset.X).max())
    assert layout is not None if dataset.y is None else len(dataset.y) == len(dataset.lines)
    assert dataset.describe().replace("\n", "").isprintable()


@thoroughly
@given(damaged([test_model_files.LIBSVM, test_model_files.LIBLINEAR]))
def test_a_model_is_read_or_refused(contents):
    kind = LibsvmFile if LibsvmFile.recognises(contents) else LiblinearFile
    try:
        functions = kind(contents, "m").functions()
    except InputError as error:
        assert str(error).isprintable()
        return
    assert all(np.isfinite(f.coef).all() for f in functions.values())


@thoroughly
@given(
    rows=st.lists(
        st.tuples(*[st.floats(allow_nan=False, allow_infinity=False) | st.integers(0, 3)] * 2),
        min_size=1,
        max_size=5,
    ),
    labels=st.sampled_from([(1, -1), ("yes", "no")]),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " ."]),
    top=st.sampled_from([[], ["a~b~kind"], ["Some title here now", "a~b~kind"]]),
)
def test_a_written_table_is_never_misread(read, rows, labels, marks, top):
    y = [labels[i % 2] for i in range(len(rows))]
    lines = top + [f"{a}~{b}~{label}" for (a, b), label in zip(rows, y, strict=True)]
    try:
        data = read("\n".join(lines).replace(".", marks[1]).replace("~", marks[0]))
    except InputError as error:
        assert "--" in str(error)
        reject()  # A reader that refused every table must not pass.
    assert (data.X.tolist(), data.y.tolist()) == ([list(row) for row in rows], y)
