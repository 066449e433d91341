import os
import re
import subprocess
import sys

import pytest

from refsvm._study.course import APPENDICES, page_named, pages
from refsvm._study.plain_maths import plain_maths

RAW = re.compile(r"\\[A-Za-z\\]|[_^]\{|\$|```|\]\(|<!--|</?details|\*\*\d+[a-z]?\.|␣|\x1b")


@pytest.mark.parametrize("word", [*(page.topics[0] for page in pages()), *APPENDICES])
def test_every_page_reads_without_latex_or_markdown(word, cli):
    ran = cli("explain", word)
    assert (ran.code, ran.err) == (0, "")
    assert len(ran.out.splitlines()) > 40
    assert RAW.findall(ran.out) == []


def test_every_number_and_topic_leads_to_its_own_page():
    for page in pages():
        assert {page_named(str(key)) for key in page.keys} == {page.name}
        homes = {page_named(claim) for claim in page.claims}
        assert homes <= {other.name for other in pages() if set(other.claims) & set(page.claims)}


@pytest.mark.parametrize("words", [["13"], ["(14)"], ["eq", "15"], ["13-15"], ["Dual"]])
def test_the_dual_is_found_and_set_as_the_lecture_sets_it(words, cli):
    out = cli("explain", *words).out
    assert out.startswith("(13)-(15) The dual problem")
    assert "max over α: Σᵢ αᵢ − ½ Σᵢⱼ αᵢ αⱼ yᵢ yⱼ xᵢᵀxⱼ  (13)" in out


def test_code_can_be_pasted_from_a_narrow_terminal(cli, monkeypatch, capfd):
    monkeypatch.setenv("COLUMNS", "40")
    out = cli("explain", "13").out
    code = out[out.index("    from fractions") : out.index("    dual, first guess: 1/10")]
    exec(re.sub(r"(?m)^    ", "", code), {})
    assert "dual, our prices:  1/8" in capfd.readouterr().out


def test_the_steps_are_shown_and_the_answers_come_last(cli):
    out = cli("explain", "11").out
    places = [out.index(part) for part in ("Exercise 1.", "(algebra)", "Links", "Answer 1.")]
    assert places == sorted(places)


def test_the_list_has_every_number_and_topic(cli):
    words = cli("explain").out.split()
    assert {*map(str, range(1, 35)), "kkt", "mercer", "errata"} <= set(words)


@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("35", "1 to 34"),
        ("0", "1 to 34"),
        ("mercr", "Did you mean mercer?"),
        ("../README", "no page"),
        ("a\x1b[2J", r"a\x1b[2J"),
    ],
)
def test_an_unknown_page_is_refused(word, said, cli):
    ran = cli("explain", word)
    assert (ran.code, ran.out) == (2, "")
    assert said in ran.err


def test_an_ascii_locale_still_gets_formulas_and_nothing_heavy_is_loaded():
    command = [sys.executable, "-X", "importtime", "-m", "refsvm", "explain", "11"]
    ran = subprocess.run(
        command, capture_output=True, check=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert "w = Σᵢ αᵢ yᵢ xᵢ" in ran.stdout.decode()
    assert not re.search(r"\| +(sympy|z3|matplotlib|cvxpy)$", ran.stderr.decode(), re.M)


@pytest.mark.parametrize(
    ("latex", "text"),
    [
        (r"\frac{a + b}{2 c}", "(a + b) / (2 c)"),
        (r"\frac{1}{\Vert w \Vert} x", "(1 / ‖w‖) x"),
        (r"\exp\left( -\sqrt{2} \phi(x_{i}) \right)", "exp(−√2 φ(xᵢ))"),
        (r"\begin{aligned} a &= 1 \\ bc &\le 2 \end{aligned}", " a = 1\nbc ≤ 2"),
    ],
)
def test_plain_maths_keeps_the_meaning(latex, text):
    assert plain_maths(latex) == text


@pytest.mark.parametrize("latex", [r"\int x", "x_q"])
def test_what_has_no_plain_form_is_refused(latex):
    with pytest.raises(ValueError, match="no plain form"):
        plain_maths(latex)
