"""`--plot`, and what a notebook shows. Pictures are judged by what is in them, never by pixels."""

import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure

import refsvm
from refsvm._study.plots import draw_solution
from refsvm._study.scene import MOST_ROWS, Scene, offending_rows
from tools.book.samples import running_data

pytestmark = pytest.mark.slow

X, Y = running_data("seven points")
LINE, WIDE = [[a] for a, _ in X], [[a, b, a * b] for a, b in X]
THREE = list("aaabbcc")
LEAD = "lead of the row's own score over the best other"
MARKUP = "<b>x</b> & $\\no$"


def words_in(svg):
    return [each.text for each in ElementTree.parse(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize(
    ("X", "y", "flags", "expected"),
    [
        (X, Y, "", {"x0", "x1", "boundary, f = 0", "margin, f = ±1", "support vector"}),
        (LINE, Y, "--kernel rbf --gamma 1", {"x0", "f(x)"}),
        (WIDE, Y, "", {"row, counted from 0", "margin y f(x)"}),
        (X, THREE, "--multiclass ovo", {"class a", "class b", "class c"}),
        (LINE, THREE, "--multiclass ovr", {"predicted class"}),
        (WIDE, THREE, "--multiclass ovo", {"least margin y f(x) over the parts"}),
        (X, THREE, "--multiclass cs", {"class a", "support vector"}),
        (WIDE, THREE, "--multiclass multinomial", {LEAD}),
        (LINE, range(7), "--regression", {"tube, ±ε", "y"}),
        (WIDE, range(7), "--regression", {"error y − f(x)"}),
        ([[1, 1], [1, 1]], [0, 1], "", {"class 0", "class 1"}),
    ],
)
def test_solve_draws_the_view_that_suits_the_data(X, y, flags, expected, cli, table, tmp_path):
    ran = cli("solve", table(X, y), *flags.split(), "--plot", tmp_path / "a.svg")
    assert (ran.code, ran.err) == (0, "")
    assert expected <= set(words_in(tmp_path / "a.svg"))


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_the_name_chooses_the_format(name, start, cli, table, tmp_path):
    assert cli("solve", table(X, Y), "--plot", tmp_path / name).code == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_lines_and_rings_are_where_the_optimum_has_them():
    problem, axes = refsvm.HardMargin(*running_data("five points")), Figure().subplots()
    draw_solution(axes, Scene(problem), refsvm.solve(problem, method="exact").model)
    contours = [each for each in axes.collections if getattr(each, "filled", True) is False]
    lines = {k: path for c in contours for k, path in zip(c.levels, c.get_paths(), strict=True)}
    assert set(lines) == {-1, 0, 1}
    for level, path in lines.items():
        assert path.vertices @ [0.3, 0.4] - 2.2 == pytest.approx(level, abs=1e-9)
    (rings,) = (each for each in axes.collections if each.get_label() == "support vector")
    assert rings.get_offsets().tolist() == [[0, 3], [4, 0], [4, 5]]


@pytest.mark.parametrize(("C", "code", "verdict"), [("1/50", 0, "PASS"), ("1/2", 1, "FAIL")])
def test_check_draws_the_model_beside_the_optimum(C, code, verdict, cli, table, tmp_path):
    data, model, picture = table(X, Y), tmp_path / "model.json", tmp_path / "a.svg"
    cli("solve", data, "-C", "1/50", "--model", model)
    assert cli("check", data, model, "-C", C, "--plot", picture).code == code
    words = words_in(picture)
    assert {"the model", "the optimum"} <= set(words)
    assert any(each.startswith(verdict) for each in words)
    marked = "on the other side of the optimum's margin or boundary"
    assert (marked in words) == (verdict == "FAIL")


def test_every_row_that_breaks_a_condition_is_marked():
    problem = refsvm.SoftMargin(X, Y, C=0.5)
    best = refsvm.solve(problem, method="exact")
    shifted = refsvm.Model.from_dual(problem, best.alpha * Y, best.model.b + 0.1)
    rows, fault = offending_rows(problem, shifted, best.model, refsvm.check(problem, shifted))
    assert fault == "breaks a condition of optimality"
    assert rows.tolist() == [0, 1, 3]  # The free support vectors have left the margin.


@pytest.mark.parametrize("kind", [refsvm.CrammerSinger, refsvm.Multinomial, refsvm.OneVsRest])
def test_where_no_finding_names_a_row_those_that_cross_a_line_are_marked(kind):
    problem = kind([[-2], [2], [0.001]], [0, 1, 1], C=100, intercept="none")
    best = refsvm.solve(problem).model
    flipped = refsvm.solve(kind([[2], [-2], [-0.001]], [0, 1, 1], C=100, intercept="none")).model
    report = refsvm.check(problem, flipped, rule="gap", tol=0.1)
    assert offending_rows(problem, flipped, best, report)[0].tolist() == [0, 1]


def test_a_large_scene_is_thinned_but_keeps_the_marked_rows():
    problem = refsvm.SoftMargin(np.arange(9000.0)[:, None], np.resize([0, 1], 9000))
    rows = Scene(problem, keep=[1, 2]).rows
    assert len(rows) == MOST_ROWS + 2 and {0, 1, 2, 8999} <= set(rows)


def test_labels_and_names_stay_text_in_a_picture(cli, table, tmp_path):
    labels = [MARKUP if label > 0 else "猫\x07" for label in Y]
    ran = cli("solve", table(X, labels, [MARKUP, "_b"]), "--plot", tmp_path / "a.svg")
    assert (ran.code, ran.err) == (0, "")
    assert {MARKUP, f"class {MARKUP}", r"class 猫\x07", "_b"} <= set(words_in(tmp_path / "a.svg"))


@pytest.mark.parametrize(
    ("name", "said"), [("a.bmp", ".png, .svg or .pdf"), ("no/a.png", "a.png"), ("data.csv", "data")]
)
def test_a_bad_place_is_refused_before_anything_is_written(name, said, cli, table, tmp_path):
    ran = cli("solve", table(X, Y), "--model", tmp_path / "m.json", "--plot", tmp_path / name)
    assert ran.code == 2 and said in ran.err
    assert [path.name for path in tmp_path.iterdir()] == ["data.csv"]


def test_without_matplotlib_the_extra_is_named(cli, table, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    ran = cli("solve", table(X, Y), "--plot", tmp_path / "a.png")
    assert ran.code == 2 and "[plot]" in ran.err


def test_a_notebook_shows_results_and_keeps_labels_as_text():
    labels = [f"</pre><script>{name}</script>\x1b" for name in THREE]
    problem = refsvm.OneVsRest(X, labels, class_weight={labels[0]: 2})
    solution = refsvm.solve(problem)
    wrong = refsvm.check(refsvm.OneVsRest(X, labels, C=0.01), solution.model)
    assert wrong.verdict == "fail"
    for result in (solution, *solution.parts.values(), wrong, *wrong.parts.values()):
        shown = ElementTree.fromstring(result._repr_html_())
        assert {each.tag for each in shown.iter()} == {"pre", "b"}
        assert "".join(shown.itertext()) == repr(result)
    assert "<script>a" in repr(solution) and "<script>" in repr(wrong)
