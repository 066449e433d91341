"""`refsvm check`: its output, its refusals, and refsvm's own model files."""

import numpy as np
import pytest

import refsvm
from tests.saved.conftest import causes, sample

MODEL = """svm_type c_svc
kernel_type linear
nr_class 2
total_sv 2
rho {rho}
label 1 -1
nr_sv 1 1
SV
0.5 1:3
-0.5 1:1
"""
DATA = "# four points\n-1 1:0\n-1 1:1\n\n+1 1:3\n+1 1:4\n"


@pytest.fixture
def files(write):
    return write("data", DATA), write("model", MODEL.format(rho=2))


def test_the_output_says_how_both_files_were_read(cli, files):
    out = cli("check", *files, "-C", 1).out
    for words in ("4 rows, 1 feature, label first", "LIBSVM c_svc, linear", "positive class 1"):
        assert words in out
    document = cli("check", *files, "-C", 1, "--json").json
    assert (document["verdict"], document["model"]["format"]) == ("pass", "libsvm")


def test_an_offending_row_is_given_with_its_line(cli, files, write):
    arguments = ("check", files[0], write("bad", MODEL.format(rho=2.5)), "-C", 1)
    assert "row 2 (line 5) has y f(x) = 0.5" in cli(*arguments).out
    findings = cli(*arguments, "--json").json["findings"]
    assert (2, 5) in [(each["row"], each["line"]) for each in findings]


def test_tol_rule_and_compare_are_obeyed(cli, files, write):
    arguments = ("check", files[0], write("off", MODEL.format(rho=2.01)), "-C", 1, "--json")
    assert cli(*arguments).json["optimum"] is not None
    plain = cli(*arguments, "--no-compare")
    assert (plain.code, plain.json["optimum"], plain.json["diagnosis"]) == (1, None, [])
    loose = cli(*arguments, "--tol", 0.02, "--compare", "--rule", "gap")
    assert (loose.code, loose.json["rule"]) == (0, "gap") and loose.json["optimum"] is not None


def test_a_hard_margin_needs_no_c(cli, files):
    ran = cli("check", *files, "--hard")
    assert ran.code == 0 and "subject to" in ran.out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "Missing option -C"),
        ("-C 0", "C must be greater than zero"),
        ("-C nan", "finite"),
        ("-C 1 --hard", "-C does not go with --hard"),
        ("--hard --class-weight 1=2", "--class-weight does not go with"),
        ("-C 1 --epsilon 0.1", "--epsilon does not go with a classifier"),
        ("-C 1 --intercept-scaling 2", "needs --intercept penalized"),
        ("-C 1 --loss epsilon_insensitive", "loss must be one of"),
        ("-C 1 --class-weight 5=2", "not in y"),
        ("-C 1 --tol 0", "tol must be"),
        ("-C 1 --class-weight 1=2 --class-weight +1.0=3", "twice"),
    ],
)
def test_bad_flags(cli, files, flags, words):
    ran = cli("check", *files, *flags.split())
    assert ran.code == 2 and words in ran.err


@pytest.mark.parametrize(
    ("data", "model", "words"),
    [
        (DATA + "2 1:5\n", MODEL, "line 7: "),
        (DATA.replace("+1", "2"), MODEL, "has no class 2"),
        ("x,label\n0,yes\n1,yes\n3,no\n4,no\n", MODEL, 'has no class "no". Its classes are'),
        (DATA, MODEL[:-10], "cut short"),
        (DATA, MODEL.replace("linear", "rbf\ngamma -1"), "model: gamma must be"),
        (MODEL, DATA, "not the start of a model file"),
        (
            "-1 0:1 1:1 2:0\n1 0:2 1:0 2:1\n",
            MODEL.replace("linear", "precomputed").replace(" 1:", " 0:"),
            "line 9: no row",
        ),
        ("-1 0:1 1:1 2:0\n1 0:2 1:0 2:1\n", MODEL, "holds a precomputed kernel"),
    ],
)
def test_files_that_do_not_go_together(cli, write, data, model, words):
    ran = cli("check", write("data", data), write("model", model.format(rho=2)), "-C", 1)
    assert ran.code == 2 and words in ran.err


def test_a_plot_is_written_and_never_replaces_an_input(cli, files, write, tmp_path):
    pytest.importorskip("matplotlib")
    assert cli("check", *files, "-C", 1, "--plot", tmp_path / "plot.svg").code == 0
    assert "<svg" in (tmp_path / "plot.svg").read_text()
    data = write("data.svg", DATA)
    assert cli("check", data, files[1], "-C", 1, "--plot", data).code == 2
    assert data.read_text() == DATA


@pytest.mark.parametrize(
    ("task", "flags"),
    [
        ("binary", "--kernel rbf --sigma 1"),
        ("binary", "--loss squared_hinge --intercept penalized --intercept-scaling 3"),
        ("multiclass", "--multiclass ovr --intercept none"),
        ("multiclass", "--multiclass ovo --kernel poly --degree 2 --coef0 1"),
        ("regression", "--epsilon 0.4"),
    ],
)
def test_an_own_model_gives_its_formulation_but_not_its_c(cli, write, tmp_path, task, flags):
    X, y = sample(1, task, n=25)
    data, model = write("data", X, y), tmp_path / "model.json"
    assert cli("solve", data, "-C", 0.2, "--model", model, *flags.split()).code == 0
    assert cli("check", data, model).code == 2
    assert causes(cli("check", data, model, "-C", 2, "--json")) == ["c_scaled"]
    reordered = cli("check", write("reordered", X[::-1], y[::-1]), model, "-C", 0.2, "--json")
    assert (reordered.code, reordered.json["rule"]) == (0, "kkt")


def test_an_own_hard_margin_model_with_text_labels(cli, write, tmp_path):
    data, model = write("data.csv", "x,label\n0,no\n1,no\n3,yes\n4,yes\n"), tmp_path / "m.json"
    assert cli("solve", data, "--hard", "--model", model).code == 0
    assert cli("check", data, model).code == 0
    assert cli("check", data, model, "-C", 0.1).code == 1


def test_a_model_saved_without_its_problem(cli, write, tmp_path):
    X, y = sample(2)
    weight = np.arange(len(y)) % 3
    solution = refsvm.solve(refsvm.SoftMargin(X, y, loss="squared_hinge", sample_weight=weight))
    refsvm.save_model(refsvm.Model.linear(solution.w, solution.model.b), tmp_path / "m.json")
    weights = write("weights", "\n".join(map(str, weight)))
    words = ("check", write("data", X, y + 1), tmp_path / "m.json", "-C", 1, "--sample-weight")
    assert causes(cli(*words, weights, "--json")) == ["squared_loss"]
    assert cli(*words, weights, "--loss", "squared_hinge").code == 0


@pytest.mark.parametrize("only_w", [False, True])
def test_an_own_model_has_no_weight_on_features_that_it_never_saw(cli, write, tmp_path, only_w):
    X, y = sample(0)
    solution, path = refsvm.solve(refsvm.SoftMargin(X, y)), tmp_path / "model.json"
    source = refsvm.Model.linear(solution.w, solution.model.b) if only_w else solution
    refsvm.save_model(source, path)
    for extra, code in ((1e-9, 0), (1, 1)):
        assert cli("check", write("wider", np.c_[X, extra * y], y), path, "-C", 1).code == code
