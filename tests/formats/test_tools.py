"""One table, as each tool saves it, gives the clean result: at once, or with a named option."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refsvm._errors import InputError

pd = pytest.importorskip("pandas")


def savetxt(frame, **how):
    np.savetxt(text := io.StringIO(), frame.to_numpy(float), **how)
    return text.getvalue()


def renamed(frame, names):
    return frame.set_axis(list(names), axis=1)


def label_first(frame):
    return frame.iloc[:, [-1, *range(frame.shape[1] - 1)]]


def like_r(frame, **how):
    """R quotes names, and numbers its rows from 1."""
    return frame.set_axis([str(k + 1) for k in range(len(frame))]).to_csv(quoting=2, **how)


def with_total(frame):
    named = frame.set_axis([f"shop {k}" for k in range(len(frame))])
    return named.to_csv() + ",".join(["Total", *map(str, frame.sum())])


def levels(frame):
    return frame.set_index([frame.index // 4, frame.index % 4])


def shuffled_index(frame):
    return frame.set_axis(np.random.default_rng(0).permutation(1000)[: len(frame)])


BARE = {"index": False, "header": False}
HEADER, NO_HEADER, FIRST = {"header": True}, {"header": False}, {"label": "01"}
INDEX = {"ignore": ["01"]}
LAYOUTS = {
    "pandas": (lambda f: f.to_csv(), {}),
    "pandas, no index": (lambda f: f.to_csv(index=False), {}),
    "pandas, no header": (lambda f: f.to_csv(header=False), NO_HEADER | INDEX),
    "pandas, shuffled": (lambda f: shuffled_index(f).to_csv(header=False), NO_HEADER | INDEX),
    "pandas, reset_index": (lambda f: f.reset_index().to_csv(index=False), INDEX),
    "pandas, levels": (lambda f: levels(f).to_csv(), {}),
    "pandas, bare levels": (
        lambda f: levels(f).to_csv(header=False),
        NO_HEADER | {"ignore": ["1", "2"]},
    ),
    "pandas, numbered": (lambda f: renamed(f, range(f.shape[1])).to_csv(index=False), HEADER),
    "pandas, numbered, index": (lambda f: renamed(f, range(f.shape[1])).to_csv(), {}),
    "pandas, joined": (
        lambda f: renamed(f, [*range(f.shape[1] - 1), 0]).to_csv(index=False),
        HEADER,
    ),
    "years": (lambda f: renamed(f, 2019 + np.arange(f.shape[1])).to_csv(index=False), HEADER),
    "wavelengths": (
        lambda f: renamed(f, [*(400 + 1.7 * np.arange(f.shape[1] - 1) ** 1.1), "y"]).to_csv(
            index=False
        ),
        HEADER,
    ),
    "R, write.csv": (like_r, {}),
    "R, write.csv2": (lambda f: like_r(f, sep=";", decimal=","), {}),
    "R, write.table": (lambda f: like_r(f, sep=" ", index_label=False), {}),
    "R, numbered": (
        lambda f: like_r(renamed(f, map(str, range(5, 5 + f.shape[1]))), index=False),
        {},
    ),
    "Excel, German": (
        lambda f: f.to_csv(index=False, sep=";", decimal=",").encode("utf-8-sig"),
        {},
    ),
    "Excel, Unicode text": (lambda f: f.to_csv(index=False, sep="\t").encode("utf-16"), {}),
    "Excel, total": (with_total, {}),
    "Kaggle": (lambda f: shuffled_index(f).rename_axis("User ID").to_csv(), INDEX),
    "MATLAB, writematrix": (lambda f: f.to_csv(**BARE), NO_HEADER),
    "MATLAB, save -ascii": (lambda f: savetxt(f, fmt="%26.17e", delimiter=""), NO_HEADER),
    "NumPy, label first": (lambda f: savetxt(label_first(f), delimiter=","), NO_HEADER | FIRST),
    "UCI, label first": (lambda f: label_first(f).to_csv(**BARE), NO_HEADER | FIRST),
    "UCI, doubled tab": (
        lambda f: "\t\t".join(f.to_csv(sep="\t", **BARE).rsplit("\t", 1)),
        NO_HEADER,
    ),
}
"""Each has the options that are true of it. A reader gets only those that it asks for."""


@st.composite
def frames(draw):
    rng, rows = np.random.default_rng(draw(st.integers(0, 99))), draw(st.integers(12, 40))
    kinds = {
        "measured": lambda: rng.normal(size=rows).round(2) + 0.0,
        "counted": lambda: rng.integers(0, 9, rows),
        "binary": lambda: rng.permutation(rows) % 2,
    }
    chosen = draw(st.lists(st.sampled_from(list(kinds)), min_size=2, max_size=4))
    columns = {name: kinds[kind]() for name, kind in zip("abcd", chosen, strict=False)}
    return pd.DataFrame(columns | {"good": rng.permutation(rows) % draw(st.integers(2, 3))})


@settings(max_examples=250)
@given(frame=frames(), name=st.sampled_from(list(LAYOUTS)))
def test_a_table_is_read_cleanly_or_with_the_option_that_its_refusal_names(read, frame, name):
    write, truths = LAYOUTS[name]
    text, options = write(frame), {}
    header = {"header": "header" not in truths or truths["header"]}
    width = frame.shape[1] + len(truths.get("ignore", ())) + 2 * (name == "pandas, levels")
    width += name in ("pandas", "pandas, numbered, index", "Excel, total") or "R, write" in name
    truths = header | {"label": f"0{width}", "decimal": ",."[";" not in str(text)]} | truths
    while True:
        try:
            data = read(text, **options)
            break
        except InputError as error:
            named = re.findall(r"--([a-z]+)", str(error))
            answers = {key: truths[key] for key in named if key in truths and key not in options}
            if not answers and (feature := re.search(r"--keep (\d+)", str(error))):
                assert feature[1] not in options.get("keep", ())
                answers = {"keep": [*options.get("keep", ()), feature[1]]}
            assert answers, error
            options |= answers
    assert np.array_equal(np.c_[data.X, data.y], frame.to_numpy(float))


@pytest.fixture
def against(cli, tmp_path, monkeypatch):
    """The model is f = x - 2, for rows with x = 0, 1, 3 and 5."""
    monkeypatch.chdir(tmp_path)

    def run(text, labels=(-1, -1, 1, 1)):
        pd.DataFrame({"x": [0.0, 1, 3, 5], "label": labels}).to_csv("data", index=False)
        assert cli("solve", "data", "--hard", "--model", "model").code == 0
        Path("out").write_text(text or cli("predict", "data", "model").out, encoding="utf-8")
        return cli("predict", "data", "model", "--against", "out").code

    return run


@pytest.mark.parametrize(
    "write",
    [
        lambda f: f[["label"]].to_csv(),
        lambda f: f[["score"]].to_csv(header=False),
        lambda f: f["score"].rename(0).to_csv(index=False),
        lambda f: like_r(f[["label"]].astype(str)),
        lambda f: like_r(f[["score"]], sep=" ", index_label=False),
        lambda f: "Device 7 said\n" + like_r(f, sep=";", decimal=","),
        lambda f: shuffled_index(f).rename_axis("Id").to_csv(),
        lambda f: f.assign(x=[0, 1, 3, 5]).to_csv(index=False, sep=";"),
    ],
)
def test_a_runtimes_outputs_are_judged_by_their_values_alone(against, write):
    right = pd.DataFrame({"score": [-2.0, -1.0, 1.0, 3.0], "label": [-1, -1, 1, 1]})
    assert (against(write(right)), against(write(-right))) == (0, 1)


@pytest.mark.parametrize("kind", [int, bool])
def test_pandas_labels_beside_an_index_need_no_option(against, kind):
    labels = pd.Series([0, 0, 1, 1], name="guess").astype(kind)
    assert against(labels.to_csv(), labels) == 0 and against(labels[::-1].to_csv(), labels) == 1


@pytest.mark.parametrize("names", [["yes", "no"], [7, 5], ["f_yes", "f_no"]])
def test_columns_that_are_named_for_classes_are_taken_by_name(against, names):
    labels = [5, 5, 7, 7] if 5 in names else ["no", "no", "yes", "yes"]
    scores = pd.DataFrame(np.outer([-2.0, -1, 1, 3], [1, -1]), columns=names)
    assert (against(scores.to_csv(), labels), against((-scores).to_csv(), labels)) == (0, 1)


TABLE = pd.DataFrame(np.random.default_rng(1).normal(5, 2, (12, 4)).round(3) + 0.0001)
NAMED = renamed(TABLE, "abcd")


@pytest.mark.parametrize(
    "text, said",
    [
        *(
            (shuffled_index(NAMED).rename_axis(name).to_csv(), "--ignore 1")
            for name in ("Sample code number", "userid", "patient_no", "__index_level_0__")
        ),
        (renamed(TABLE.round({0: 0, 1: 0}), [0, 2, 3, 0]).to_csv(index=False), "--header"),
        (pd.concat([NAMED, NAMED.describe()]).to_csv(), "summary of the rows above"),
        (pd.concat([NAMED, NAMED.agg(["mean", "std"])]).to_csv(), "summary of the rows above"),
        (pd.concat([NAMED.agg(["sum"]), NAMED]).to_csv(), "summary of the rows below"),
    ],
)
def test_identifiers_names_and_summaries_are_not_taken_for_data(read, text, said):
    with pytest.raises(InputError, match=said):
        read(text)


@pytest.mark.parametrize("text", [NAMED.to_csv(index_label=x) for x in (False, "...1")])
def test_an_index_as_to_string_and_readr_name_it_is_left_out(read, text):
    assert read(text).feature_names == ("a", "b", "c")


@pytest.mark.parametrize("name", ["Smith, J", 'a "b', "=1+1", "tr\u00e8s\u00a0bon", "# 2", "1,5 l"])
def test_refsvms_own_output_passes(against, name):
    assert against(None, ["no", "no", name, name]) == 0


def test_true_labels_beside_predicted_ones_are_not_taken_for_values(against):
    assert against("truth,guess\n-1,-1\n1,-1\n1,1\n1,1\n") == 2
    assert against("label,score\n,-2.0\n,-1.0\n,1.0\n,3.0\n") == 2


@pytest.mark.parametrize(
    "weights",
    ["1\n2\n1/2\n", "0\n1.0\n2.0\n0.5\n", ",w\n0,1\n1,2\n2,0.5\n", '"x"\n"1" 1\n"2" 2\n"3" 0.5\n'],
)
def test_weights_are_read_as_tools_save_them_and_as_svmlights_costs(cli, tmp_path, weights):
    (tmp_path / "plain").write_text("-1 1:0\n1 1:1\n-1 1:2\n")
    (tmp_path / "costs").write_text("-1 1:0\n1 cost:2 1:1\n-1 qid:1 cost:0.5 1:2\n")
    (tmp_path / "weights").write_text(weights)
    found = cli("solve", tmp_path / "plain", "--sample-weight", tmp_path / "weights", "--json").json
    expected = cli("solve", tmp_path / "costs", "--json").json
    assert found["objective"]["lower"] == pytest.approx(expected["objective"]["lower"])
    assert found["objective"]["lower"] == pytest.approx(2.875)
