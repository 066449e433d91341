import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import refsvm
from refsvm._api.saving import predictions, saved_solution
from refsvm._cli.main import VERBS
from refsvm._io.model_json import encode_model, parse_model
from tests.checker.test_certificates import PROBLEMS, junk, places
from tests.problems import overlapping

X, y = overlapping(rows=18)


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, rows, labels):
        lines = [
            f"{label} " + " ".join(f"{k + 1}:{value!r}" for k, value in enumerate(row))
            for row, label in zip(np.asarray(rows).tolist(), labels, strict=True)
        ]
        (tmp_path / name).write_text("\n".join(lines) + "\n")
        return name

    return write


@pytest.mark.parametrize(
    ("flags", "problem"),
    [
        ("", refsvm.SoftMargin(X, y)),
        (
            "-C 1/3 --kernel rbf --sigma 2",
            refsvm.SoftMargin(X, y, C=Fraction(1, 3), kernel=refsvm.RBF(sigma=2)),
        ),
        ("--hard --kernel rbf --gamma 1", refsvm.HardMargin(X, y, kernel=refsvm.RBF(gamma=1))),
        (
            "--lam 2 --kernel poly --degree 2 --coef0 1",
            refsvm.Hinge(X, y, lam=2, kernel=refsvm.Polynomial(2, coef0=1)),
        ),
        (
            "--loss squared_hinge --intercept none",
            refsvm.SoftMargin(X, y, loss="squared_hinge", intercept="none"),
        ),
        ("--class-weight -1=3 --method exact", refsvm.SoftMargin(X, y, class_weight={-1: 3})),
        (
            "--epsilon 0.5 --intercept penalized",
            refsvm.Regression(X, y, epsilon=0.5, intercept="penalized"),
        ),
        ("--multiclass ovr", refsvm.OneVsRest(X, np.arange(18) % 3)),
        ("--multiclass ovo", refsvm.OneVsOne(X, np.arange(18) % 3)),
    ],
)
def test_the_command_line_reaches_every_formulation(cli, write, flags, problem):
    data = write("train", X, problem.y)
    ran = cli("solve", data, *flags.split(), "--certificate", "proof", "--model", "model", "--json")
    solution = refsvm.solve(problem)
    assert ran.code == 0
    assert ran.json["objective"]["lower"] == pytest.approx(solution.objective.lower, rel=1e-8)
    assert cli("verify", "proof", "--json").json["verdict"] == "pass"
    predicted = cli("predict", data, "model", "--values", "--json").json
    expected = solution.model.decision_function(X).ravel()
    assert np.ravel(predicted["values"]) == pytest.approx(expected, abs=1e-6)
    assert predicted["predictions"] == pytest.approx(refsvm.load_model("model").predict(X))
    assert refsvm.check(problem, refsvm.load_model("model"))


def test_overlap_under_a_hard_margin_exits_1_with_a_certificate(cli, write):
    ran = cli(
        "solve", write("train", [[0], [1], [2]], [1, -1, 1]), "--hard", "--certificate", "proof"
    )
    assert ran.code == 1 and "NOT SEPARABLE" in ran.out
    assert cli("verify", "proof").code == 0


def test_a_run_that_falls_short_exits_3_and_leaves_files_whole(cli, write, tmp_path):
    (tmp_path / "kept").write_text("earlier")
    flags = ["--method", "dual", "--rtol", "1e-40", "--certificate", "kept", "--model", "model"]
    ran = cli("solve", write("train", X, y), *flags, "--force", "--json")
    assert (ran.code, ran.json["status"]) == (3, "undecided") and ran.json["objective"]["lower"] > 0
    assert (tmp_path / "kept").read_text() == "earlier" and not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-C 0", "C must be greater than zero"),
        ("-C nan", "C is nan"),
        ("-C x", "not a number"),
        ("-C 1 --hard", "-C does not go with --hard"),
        ("--gamma 1", "--gamma does not go with --kernel linear"),
        ("--kernel rbf", "exactly one of --gamma and --sigma"),
        ("--kernel rbf --sigma 0", "sigma must be greater"),
        ("--kernel poly --degree 2", "--coef0"),
        ("--class-weight 5=1", "not in y"),
        ("--model train", "named twice"),
        ("--certificate nowhere/proof", "directory does not exist"),
    ],
)
def test_bad_usage_exits_2_with_its_cause(cli, write, flags, cause):
    ran = cli("solve", write("train", X, y), *flags.split(), "--json")
    assert ran.code == 2 and cause in ran.err and cause in ran.json["error"]


def test_a_stray_third_label_is_pointed_out(cli, write):
    ran = cli("solve", write("train", X, [*y[:-1], 11]))
    assert ran.code == 2 and '"11", is first on line 18' in ran.err


def test_predict_marks_what_the_optimal_intercepts_disagree_on(cli, write):
    cli("solve", write("train", [[0], [1]], [-1, 1]), "--model", "model")
    ran = cli("predict", write("new", [[-1], [0.75], [2]], [-1, 1, 1]), "model")
    assert ran.out.splitlines() == ["-1", "1\tunsettled", "1"] and "2 of 3 labels" in ran.err


def test_predict_counts_features_that_training_never_saw(cli, write):
    cli("solve", write("train", X, y), "--kernel", "rbf", "--gamma", "1", "--model", "model")
    wide, padded = np.c_[X, np.ones(18)], np.c_[X, np.zeros(18)]
    found = cli("predict", write("new", wide, y), "model", "--json").json["decision"]
    solution = refsvm.solve(refsvm.SoftMargin(padded, y, kernel=refsvm.RBF(gamma=1)))
    assert found["lower"] == pytest.approx(solution.model.decision_function(wide), abs=1e-4)


def test_an_edited_model_is_not_vouched_for_by_its_bounds(cli, write, tmp_path):
    cli("solve", write("train", [[-1], [1]], [-1, 1]), "--model", "model")
    stored = json.loads((tmp_path / "model").read_text())
    stored["parts"][0]["b"] = 9
    (tmp_path / "model").write_text(json.dumps(stored))
    assert cli("predict", "train", "model").out.splitlines() == ["1\tunsettled"] * 2


def test_a_model_saved_without_its_proof_settles_nothing(cli, write):
    refsvm.save_model(refsvm.solve(refsvm.SoftMargin(X, y)).model, "model")
    assert not any(cli("predict", write("new", X, y), "model", "--json").json["settled"])


@pytest.mark.parametrize("name", ["pairs", "rest"])
def test_a_settled_label_is_the_exact_optimums(name):
    rough, best = (refsvm.solve(PROBLEMS[name], method=method) for method in ("auto", "exact"))
    points = overlapping(seed=1, rows=200)[0] * 3
    found = predictions(saved_solution(rough), points)
    assert found.settled.sum() > 20
    assert np.array_equal(found.values[found.settled], best.model.predict(points)[found.settled])


SOLUTIONS = [refsvm.solve(problem) for problem in PROBLEMS.values()]
FILES = [encode_model(saved_solution(each)) for each in SOLUTIONS]


@settings(max_examples=150)
@given(st.sampled_from(FILES), junk, st.data())
def test_a_damaged_model_is_usable_or_an_input_error(contents, value, data):
    document = inner = json.loads(contents)
    outside = [path for path in places(document) if path]
    *parents, last = data.draw(st.sampled_from(outside))
    for key in parents:
        inner = inner[key]
    inner[last] = value
    try:
        saved = parse_model(json.dumps(document).encode(), "model")
    except refsvm.InputError as error:
        assert str(error).startswith("model: ")
    else:
        assert len(saved.model.predict(np.ones((2, document["n_features"])))) == 2


@pytest.mark.parametrize("verb", ["", *VERBS])
def test_every_help_has_an_example(cli, verb):
    ran = cli(*verb.split(), "--help")
    assert ran.code == 0 and "Example" in ran.out


@pytest.mark.parametrize("encoding", ["cp1251", "utf-32-be"])
def test_an_encoding_applies_to_data_and_weights_but_not_to_refsvms_own_files(
    cli, tmp_path, encoding
):
    data, weights, model = (tmp_path / name for name in ("data", "weights", "model"))
    data.write_text("x,label\n0,кот\n1,кот\n3,пёс\n", encoding=encoding)
    weights.write_text("1\n2\n3\n", encoding=encoding)
    flags = ["-C", 9, "--sample-weight", weights, "--encoding", encoding]
    assert cli("solve", data, "--model", model, *flags).code == 0
    assert cli("check", data, model, *flags).code == 0
    assert cli("predict", data, model, *flags[-2:]).out.split() == ["кот", "кот", "пёс"]
    assert "is not known" in cli("solve", data, "--encoding", "hex").err


def test_the_label_007_is_printed_back_as_it_was(cli, tmp_path):
    data, model = tmp_path / "data", tmp_path / "model"
    data.write_text("x,label\n0,007\n1,007\n3,042\n")
    ran = cli("solve", data, "-C", 9, "--class-weight", "7=2", "--model", model)
    assert "negative class 007" in ran.out
    assert cli("predict", data, model).out.split() == ["007", "007", "042"]
    assert cli("solve", data, "--regression").code == 0


def test_many_classes_honour_the_time_limit_and_too_many_are_refused(cli, tmp_path):
    data = tmp_path / "data"
    data.write_text("".join(f"{k} 1:{k}\n" for k in range(20)))
    ran = cli("solve", data, "--multiclass", "ovo", "--time-limit", 1e-9)
    assert ran.code == 3 and "after 1 of 190 parts" in ran.out
    data.write_text("".join(f"{k / 7} 1:{k}\n" for k in range(1001)))
    for way in ("ovr", "ovo"):
        ran = cli("solve", data, "--multiclass", way)
        assert ran.code == 2 and "1,001 classes" in ran.err and "--regression" in ran.err
    data.write_text("".join(f"{k} 1:{k}\n" for k in range(301)))
    assert "300" in cli("solve", data, "--multiclass", "ovo", "--nu", 0.5).err
