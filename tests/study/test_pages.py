"""The derivation pages are what the proofs make today, and hold what a student needs."""

import re
from dataclasses import replace

import pytest

from proofs.the_errata import ERRATA
from refsvm import RefsvmError
from refsvm._study.course import pages, with_math_blocks
from refsvm._study.prove import Status
from tests.docs.reading import ROOT
from tools.book.exercises import exercises
from tools.book.figures import FIGURES, WIDE, draw_figure, is_current
from tools.book.figures.overview import mapped_pages
from tools.book.pages import write_up

FOLDER = ROOT / "derivations"
WRITTEN = {path.name: path.read_text(encoding="utf-8") for path in FOLDER.glob("*.md")}
CLUTTER = {
    "a dummy index": (r"_\d\d|_\{_|#|Dummy", "x_12"),
    "a factor of 0 or 1": (r"(?<![\d.,^_{])\b[01] (?!-|\+|=)(\w|\\(alpha|xi|sqrt|phi))", "1 b"),
    "a term of 0": (r"[-+] 0\b(?![./])", "b + 0"),
    "a double sign": (r"[-+] [-+]", "b - -C"),
    "the exponential of a logarithm": (r"\\exp\W*(left)?\W*log", r"\exp\left( \log C \right)"),
    "one coordinate of w": (r"w(\(\S*\))?_\{l\}", "w_{l}"),
}
"""Each kind has a pattern, and a sample that the pattern must find."""


def test_no_page_is_stale(claims):
    made = write_up(tuple(claims.values()), ROOT / "tests")
    stale = sorted(name for name in made | WRITTEN if made.get(name) != WRITTEN.get(name))
    assert stale == [], "run: make pages"


def test_a_broken_claim_or_one_with_no_page_stops_the_pages(claims):
    first, *rest = claims.values()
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
        parts = ["## Worked example", "```text", "## Links"]
        parts += ["Status: **", "<details>", "properties/test_"] if page.claims else []
        parts += ["<summary>Answer 1"] if page in mapped_pages() else []
        for part in parts:
            assert part in text, (page.name, part)
        assert "\ndef " in text or not page.equations, page.name
        assert set(page.uses) <= {other.name for other in pages()[:place]}, page.name


def test_each_erratum_is_on_the_page_of_its_equation():
    for erratum in ERRATA:
        keys = {*erratum.equations, erratum.topic}
        homes = [WRITTEN[f"{page.name}.md"] for page in pages() if keys & set(page.keys)]
        anchor = f"{'erratum' if erratum.is_error else 'note'}-{erratum.number}"
        assert homes and all(f"errata.md#{anchor})" in text for text in homes)


def test_the_errata_are_in_order_and_only_the_errors_are_called_errors():
    text = WRITTEN["errata.md"]
    assert re.findall(r"## \w+ (\d+)", text) == [str(number) for number in range(1, 18)]
    assert re.findall(r"## Erratum (\d+)", text) == ["1", "6", "8", "9", "14", "17"]
    assert text.count("\n> ") == 6
    assert text.count("no fault of the lecture") == 3


def test_each_quotation_is_in_the_lecture(public_data):
    def letters(text):
        return re.sub(r"[^a-z0-9<>=]", "", text.lower())

    lecture = (public_data.parent / "lecture.md").read_text(encoding="utf-8")
    lecture = letters(re.sub(r"\\[a-z]+", "", lecture))
    for erratum in (each for each in ERRATA if each.is_error):
        for part in erratum.quote.replace("ŵ", "w").replace("ᵢ", "i").split("…"):
            assert letters(part) and letters(part) in lecture, part


@pytest.mark.parametrize("said", ["**5**", "**4** and **5**", "four"])
def test_an_answer_that_its_code_does_not_bear_out_stops_the_pages(said):
    exercise = "Question: 2 + 2?\n\nAnswer: It is {}.\n\n```python\nprint(2 + 2)\n```"
    assert "</details>" in exercises(exercise.format("**4**"))
    with pytest.raises(RefsvmError, match="its code"):
        list(exercises(exercise.format(said)))


@pytest.mark.parametrize("name", CLUTTER)
def test_no_formula_has_clutter(name):
    (pattern, sample), pages = CLUTTER[name], dict(WRITTEN)
    assert re.search(pattern, sample)
    if name == "one coordinate of w":
        del pages["sparse-penalties.md"]  # An L1 penalty is about single coordinates.
    formulas = re.findall(r"```math\n(.*?)```", with_math_blocks("".join(pages.values())), re.S)
    assert len(formulas) > 400
    assert [formula for formula in formulas if re.search(pattern, formula)] == []


def test_no_example_prints_a_solvers_digits():
    printed = re.findall(r"```text\n(.*?)```", "".join(WRITTEN.values()), re.S)
    assert [text for text in printed if re.search(r"\d{10}|\de-\d", text)] == []


def test_each_figure_is_current_and_shown():
    texts = [*WRITTEN.values(), (ROOT / "README.md").read_text(encoding="utf-8")]
    shown = set(re.findall(r"figures/([\w-]+)\.png\)", "".join(texts)))
    assert shown == set(FIGURES) == {path.stem for path in (FOLDER / "figures").iterdir()}
    paths = [FOLDER / "figures" / f"{name}.png" for name in FIGURES]
    paths += [ROOT / "tools/website/narrow" / f"{name}.png" for name in WIDE]
    stale = [path for path in paths if not is_current(path.stem, path)]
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
