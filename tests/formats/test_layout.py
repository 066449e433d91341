import numpy as np
import pytest

from refsvm._errors import InputError
from refsvm._io.dataset import Layout, common_columns

TABLE = "label,a,b\n1,0.5,2\n-1,1.5,3\n"
PAIRS = "1 1:1 3:1\n-1 2:1\n"


@pytest.mark.parametrize(
    ("contents", "y"),
    [
        ("label,a,b\n1,7,8\n", [1]),
        ("b,label,a\n8,1,7\n", [1]),
        ("name,b,a\nann,8,7\n", None),
        ("a,b,label\n7,8,\n", None),
        ("label,a,b\n?,7,8\n", None),
        ("1,7,8\n", [1]),
        ("7,8\n", None),
        ("1 1:7 2:8\n", [1]),
        ("0:7 1:8\n", None),
    ],
)
def test_new_data_is_brought_to_the_training_columns(read, contents, y):
    data = read(contents, layout=read(TABLE).layout)
    assert data.X.tolist() == [[7, 8]]
    assert (None if data.y is None else data.y.tolist()) == y


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("a,c\n7,8\n", '0 columns named "b"'),
        ("a,b,a\n7,8,9\n", '2 columns named "a"'),
        ("7\n8\n", "has 1 feature, and the model needs 2"),
        ("5,6,7,8\n", "--label and --ignore"),
    ],
)
def test_columns_that_do_not_match_are_refused(read, contents, message):
    layout = read(TABLE).layout
    with pytest.raises(InputError, match=message):
        read(contents, layout=layout)


def test_a_label_is_not_taken_for_a_missing_feature(read):
    layout = read("0.5,2,1\n1.5,3,-1\n").layout
    with pytest.raises(InputError, match="has 1 feature"):
        read("a,label\n7,1\n", layout=layout)


def test_a_spare_column_is_not_guessed_where_training_left_one_out(read):
    layout = read("id,a,y\n1,0.5,1\n2,1.5,-1\n", ignore=["id"]).layout
    with pytest.raises(InputError, match="--label and --ignore"):
        read("3,0.5\n", layout=layout)


def test_svmlight_keeps_extra_features_and_fills_absent_ones(read):
    layout = read(PAIRS).layout
    assert read("1 2:5\n", layout=layout).X.tolist() == [[0, 5, 0]]
    assert read("1 4:5\n", layout=layout).X.tolist() == [[0, 0, 0, 5]]


def test_narrow_svmlight_rows_need_a_first_index_for_a_model_without_indices(read):
    layout, rows = Layout(3), "1 1:5 2:6\n"
    with pytest.raises(InputError, match="--first-index 0 or --first-index 1"):
        read(rows, layout=layout)
    assert read(rows, layout=layout, first_index=0).X.tolist() == [[0, 5, 6]]
    assert read(rows, layout=layout, first_index=1).X.tolist() == [[5, 6, 0]]
    stated = "# Column indices are zero-based\n" + rows
    assert read(stated, layout=layout).X.tolist() == [[0, 5, 6]]


@pytest.mark.parametrize(
    ("training", "new", "first_index", "X"),
    [
        ("1 0:7 1:1\n", "1 1:5 2:6\n", 1, [5, 6]),
        ("1 1:7 2:1\n", "a,b,c,y\n0,5,6,1\n", 0, [5, 6, 0]),
    ],
)
def test_rows_that_reach_one_past_the_model_need_a_first_index(read, training, new, first_index, X):
    layout = read(training).layout
    with pytest.raises(InputError, match="--first-index 0 or --first-index 1"):
        read(new, layout=layout)
    assert read(new, layout=layout, first_index=first_index).X.tolist() == [X]


def test_scikit_learns_comment_settles_the_first_index_of_wider_rows(read):
    new = read("# Column indices are zero-based\n1 1:5 2:6\n", layout=read("1 0:7 1:1\n").layout)
    assert new.X.tolist() == [[0, 5, 6]]


@pytest.mark.parametrize("classes", [(), (-1, 1)])
def test_a_counter_before_unlabelled_rows_is_not_taken_for_a_feature(read, classes):
    model = {"layout": read("0.5,2,1\n1.5,3,-1\n").layout, "classes": classes}
    with pytest.raises(InputError, match="--ignore"):
        read("1,0.5,7\n2,1.5,8\n", **model)
    assert read("1,0.5,7\n2,1.5,8\n", ignore=["1"], **model).X.tolist() == [[0.5, 7], [1.5, 8]]


def test_a_pipeline_takes_text_and_missing_values_under_the_names_of_its_export(read):
    layout = Layout(3, feature_names=("home_town", "_2nd", "age"))
    text = 'Id,age,home town,2nd,label\n1,,"Bath, UK",0.5,a\n2,30,Ur,1,b\n'
    data = read(text, layout=layout, text_features=[0], allows_missing=True)
    np.testing.assert_array_equal(data.X, [[0, 0.5, np.nan], [0, 1, 30]])
    assert (data.texts, data.y.tolist()) == ({0: ["Bath, UK", "Ur"]}, ["a", "b"])


def test_the_training_file_decides_the_first_index(read):
    assert read("1 1:5\n", layout=read("1 0:7 1:1\n").layout).X.tolist() == [[0, 5]]
    layout = read(PAIRS).layout
    with pytest.raises(InputError, match=r"line 2: has feature 0.*--first-index 0"):
        read("1 1:1\n1 0:5\n", layout=layout)
    assert read("1 0:5\n", layout=layout, first_index=0).X.tolist() == [[5, 0, 0]]


@pytest.mark.parametrize(
    ("contents", "first_index", "X", "vectors"),
    [
        ("1 1:5 3:6\n", 1, [5, 0, 6], [1, 2, 0]),
        ("1 1:5\n", 1, [5, 0], [1, 2]),
        ("1 1:5\n", 0, [0, 5], [1, 2]),
        ("1 0:5\n", 1, [5, 0, 0], [0, 1, 2]),
        ("5,6,1\n", 0, [5, 6], [1, 2]),
        ("5,6,1\n", 1, [5, 6], [1, 2]),
    ],
)
def test_data_and_vectors_are_padded_to_common_columns(read, contents, first_index, X, vectors):
    padded = common_columns(read(contents), np.array([[1.0, 2.0]]), first_index)
    assert [matrix.tolist() for matrix in padded] == [[X], [vectors]]


def test_padding_to_wide_data_stays_sparse(read):
    X, vectors = common_columns(read("1 50000000:5\n"), np.array([[1.0, 2.0]]), 0)
    assert X.shape == vectors.shape == (1, 50000001)
    assert (X.indices.tolist(), vectors.indices.tolist()) == ([50000000], [0, 1])
