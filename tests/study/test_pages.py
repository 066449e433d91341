"""The derivation pages are what the proofs make today, and hold what a student needs."""

import re
from dataclasses import replace

import pytest

from refsvm import RefsvmError
from refsvm._study.claims import Status
from refsvm._study.errata import ERRATA
from refsvm._study.explain.contents import pages
from tests.docs.reading import ROOT
from tests.proofs.conftest import every_claim
from tools.book.figures import FIGURES, draw_figure, is_current
from tools.book.pages import write_up

FOLDER = ROOT / "derivations"
WRITTEN = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.md")}
CLUTTER = {
    "a dummy index": r"_\d\d|_\{_|#|Dummy",
    "a factor of 0 or 1": r"(?<![\d.,^_{])\b[01] (?!-|\+|=)(\w|\\(alpha|xi|sqrt|phi))",
    "a term of 0": r"[-+] 0\b(?![./])",
    "a double sign": r"[-+] [-+]",
    "the exponential of a logarithm": r"\\exp\W*(left)?\W*log",
    "one coordinate of w": r"w(\(\S*\))?_\{l\}",
}


def test_no_page_is_stale():
    made = write_up(every_claim(), ROOT / "tests")
    stale = sorted(name for name in made | WRITTEN if made.get(name) != WRITTEN.get(name))
    assert stale == [], "run: make pages"


def test_a_broken_claim_or_one_with_no_page_stops_the_pages():
    first, *rest = every_claim()
    for change in ({"status": Status.BROKEN}, {"id": "a-new-claim"}):
        with pytest.raises(RefsvmError, match=first.id):
            write_up([replace(first, **change), *rest], ROOT / "tests")


def test_each_equation_has_one_page_that_shows_its_formula():
    assert [number for page in pages() for number in page.equations] == list(range(1, 35))
    for page in pages():
        formulas = "".join(re.findall(r"```math\n(.*?)```", WRITTEN[f"{page.name}.md"], re.S))
        assert all(f"({number})" in formulas for number in page.equations), page.name


def test_each_page_has_every_part_and_uses_only_earlier_pages():
    for place, page in enumerate(pages()):
        text = WRITTEN[f"{page.name}.md"]
        for part in ("Status: **", "## Worked example", "```text", "properties/test_", "## Links"):
            assert part in text, (page.name, part)
        assert "\ndef " in text or not page.equations, page.name
        assert set(page.uses) <= {other.name for other in pages()[:place]}, page.name


def test_each_erratum_is_on_the_page_of_its_equation():
    for erratum in ERRATA:
        keys = {*erratum.equations, erratum.topic}
        homes = [WRITTEN[f"{page.name}.md"] for page in pages() if keys & set(page.keys)]
        assert homes and all(f"errata.md#erratum-{erratum.number})" in text for text in homes)


@pytest.mark.parametrize("pattern", CLUTTER.values(), ids=CLUTTER)
def test_no_formula_has_clutter(pattern):
    formulas = re.findall(r"```math\n(.*?)```", "".join(WRITTEN.values()), re.S)
    assert len(formulas) > 400
    assert [formula for formula in formulas if re.search(pattern, formula)] == []


def test_no_example_prints_a_solvers_digits():
    printed = re.findall(r"```text\n(.*?)```", "".join(WRITTEN.values()), re.S)
    assert [text for text in printed if re.search(r"\d{10}|\de-\d", text)] == []


def test_each_figure_is_current_and_shown():
    shown = set(re.findall(r"\]\(figures/(.*?)\.png\)", "".join(WRITTEN.values())))
    assert shown == set(FIGURES) == {path.stem for path in (FOLDER / "figures").iterdir()}
    stale = [name for name in FIGURES if not is_current(name, FOLDER / "figures" / f"{name}.png")]
    assert stale == [], "run: make pages"


@pytest.mark.parametrize("name", FIGURES)
def test_each_figure_can_be_drawn_and_has_labelled_axes(name):
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    FIGURES[name][0](figure)
    panels = [axes for axes in figure.axes if axes.axison]
    assert all(axes.has_data() for axes in figure.axes)
    assert all(axes.get_xlabel() for axes in panels)
    assert name == "map" or any(axes.get_ylabel() for axes in panels)


def test_a_figure_is_current_only_for_the_code_that_drew_it(tmp_path):
    draw_figure("losses", tmp_path / "a.png")
    assert is_current("losses", tmp_path / "a.png")
    assert not is_current("margin", tmp_path / "a.png")
