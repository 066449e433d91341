"""Formulas, search, links and samples on the site."""

import html
import importlib
import io
import re

import pytest
from PIL import Image

import refsvm
from refsvm._study.course import pages, with_math_blocks
from tests.docs.reading import PAGES, ROOT, blocks_of
from tests.docs.running import commands_of
from tests.docs.test_api_page import MODULES
from tests.slow.conftest import DESK, PHONE

ON_SITE = [name for name in PAGES if "/" in name or name == "README.md"]
LOOK = """() => {
    const all = selector => [...document.querySelectorAll(`article ${selector}`)];
    const SCROLLS = "table, .line, .picture:has([src$='map.png'])";
    const box = part => part.getBoundingClientRect();
    const texts = parts => parts.map(part => part.textContent);
    all("details").forEach(fold => fold.open = true);
    const prose = document.querySelector("article").cloneNode(true);
    prose.querySelectorAll("pre, code").forEach(code => code.remove());
    const edge = box(document.querySelector("article")).right + 1;
    const hasSplitWord = code => {
        const walker = document.createTreeWalker(code, NodeFilter.SHOW_TEXT), range = new Range();
        while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/\\S+/g)) {
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            const pieces = [...range.getClientRects()].filter(piece => piece.width);
            if (new Set(pieces.map(piece => piece.top)).size > 1) return true;
        }
    };
    // A label of 10 points is 18 pixels high in the file.
    const isTiny = image => 18 * box(image).width / image.naturalWidth < 7;
    return {
        displayed: all(".formula").length,
        unseen: texts(all("math").filter(each => !(box(each).width > 0))),
        unstacked: texts(all("mfrac")
            .filter(each => box(each.children[0]).bottom > box(each.children[1]).top + 1)),
        scrolling: texts(all(".formula .line")
            .filter(each => each.scrollWidth > each.clientWidth + 1)),
        outside: texts(all(":is(math, .number, img)")
            .filter(each => box(each).right > edge && !each.closest(SCROLLS))),
        raw: prose.textContent.match(/\\\\[A-Za-z]+|\\$|&&|[_^]\\{/g) ?? [],
        split: texts(all(":is(td, th) code").filter(hasSplitWord)),
        tiny: all(".picture img").filter(isTiny).map(image => image.currentSrc),
        missing: [...document.images].filter(image => !image.naturalWidth).length,
        sideways: document.querySelector(".md-content").scrollWidth > innerWidth,
    };
}"""
SIZES = [(PHONE, ON_SITE), (DESK, ON_SITE[::5])]


def built(site, name):
    return (site / name.replace("README", "index")).with_suffix(".html")


def faults_of(name, seen):
    """What LOOK found wrong on a page. Every formula must be set, and all else be empty."""
    formulas = with_math_blocks((ROOT / name).read_text(encoding="utf-8")).count("```math")
    seen["displayed"] -= formulas
    return {(name, key): found for key, found in seen.items() if found}


@pytest.mark.parametrize(("width", "names"), SIZES)
def test_the_pages_fit_with_no_script(width, names, tab, site):
    page, faults = tab(width, java_script_enabled=False), {}
    for name in names:
        page.goto(built(site, name).as_uri())
        faults |= faults_of(name, page.evaluate(LOOK))
    assert faults == {}


@pytest.mark.parametrize(("width", "names"), SIZES)
def test_the_pages_fit_in_firefox(width, names, firefox, site, address):
    """No window of Firefox is as narrow as a phone, so each page is shown in a frame."""
    firefox.navigate(f"{address}search/")
    show = """const [width, src, done] = arguments, onload = () => done();
        const frame = document.createElement("iframe");
        Object.assign(frame, {width, height: 900, src, sandbox: "allow-same-origin", onload});
        document.body.replaceChildren(frame);"""
    faults = {}
    for name in names:
        firefox.execute_async_script(show, [width, f"/{built(site, name).relative_to(site)}"])
        firefox.switch_to_frame(0)
        faults |= faults_of(name, firefox.execute_script(f"return ({LOOK})()"))
        firefox.switch_to_frame()
    assert faults == {}


def test_a_formula_that_must_scroll_shows_it_and_keeps_its_number(tab, site):
    page = tab(200)
    page.goto(built(site, "derivations/13-15-dual.md").as_uri())
    line = page.locator(".formula .line").first
    assert line.evaluate("line => line.scrollWidth > line.clientWidth")
    number = page.locator("#equation-13").bounding_box()
    assert number["x"] + number["width"] <= 200
    shaded = line.screenshot()
    line.evaluate("line => line.style.background = 'none'")
    assert line.screenshot() != shaded


def test_search_puts_the_right_page_first(tab, address):
    homes = {number: f"derivations/{each.name}" for each in pages() for number in each.equations}
    wanted = {form.format(n): homes[n] for n in homes for form in ("{}", "equation {}")}
    wanted |= {
        "(11)": homes[11],
        "exit code": "docs/command-line",
        "undecided": "docs/verdicts",
        "C++": "examples/index",
        "regularization": homes[34],
        "support vectors": homes[20],
        "Lagrange multipliers": homes[10],
    }
    glossary = (ROOT / "derivations/glossary.md").read_text(encoding="utf-8")
    for terms, name in re.findall(r"^\| \[(.*?)\]\((.*?)\.md", glossary, re.M):
        wanted |= dict.fromkeys(terms.split(", "), f"derivations/{name}".replace("README", "index"))
    page, found = tab(), {}
    page.goto(f"{address}index.html")
    box = page.locator(".md-search__input")
    box.click()
    for query in wanted:
        box.fill(query)
        box.press("End")
        first = page.locator(".md-search-result__item:first-child:not(.old) a").first
        found[query] = first.get_attribute("href").removeprefix(address).partition(".html")[0]
        page.evaluate("document.querySelector('.md-search-result__item').classList.add('old')")
    assert found == wanted
    box.fill("support vectors")
    box.press("End")
    page.locator(".md-search-result__item:first-child:not(.old) a[href*='#term-']").first.click()
    assert page.locator(":target").inner_text() == "support vectors"


def test_links_land_on_their_equation_function_or_picture(tab, site):
    page = tab(PHONE, java_script_enabled=False)
    for selector, target in (
        ("article p >> text='(11)'", "(11)"),
        ("article a:has(code:text-is('dual_objective'))", "dual_objective"),
    ):
        page.goto(built(site, "derivations/13-15-dual.md").as_uri())
        page.locator(selector).first.click()
        assert page.locator(":target").inner_text().startswith(target)
        assert 0 <= page.locator(":target").bounding_box()["y"] < 900
    page.goto(built(site, "derivations/24-26-soft-margin.md").as_uri())
    page.click("text=Full size")
    page.wait_for_url("**/figures/cost.png")


def test_the_font_is_the_sites_own_and_the_theme_follows_the_reader(tab, site):
    page = tab(color_scheme="dark")
    page.goto(built(site, "docs/trust.md").as_uri())
    assert page.evaluate("document.fonts.load('1em \"Site Maths\"').then(fonts => fonts.length)")
    page.wait_for_selector("body[data-md-color-scheme=slate]")
    page.click("label[title='Use the light theme']")
    page.wait_for_selector("body[data-md-color-scheme=default]")


@pytest.mark.parametrize(("scheme", "is_light"), [("light", True), ("dark", False)])
def test_a_picture_takes_the_colour_of_the_page(scheme, is_light, tab, site):
    page = tab(color_scheme=scheme)
    page.goto(built(site, "derivations/introduction.md").as_uri())
    picture = Image.open(io.BytesIO(page.locator(".picture img").screenshot()))
    assert (picture.convert("L").getpixel((3, 3)) > 128) == is_light


def test_the_copy_button_copies_only_what_is_typed(tab, address):
    page = tab(permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"{address}docs/studying.html")
    page.locator("[data-copy^=refsvm] button").first.click()
    session = next(b for b in blocks_of(ROOT / "docs/studying.md") if b.language == "console")
    assert f"$ {page.evaluate('navigator.clipboard.readText()')}" == session.text.splitlines()[0]


@pytest.mark.parametrize("name", [name for name in ON_SITE if not name.startswith("derivations")])
def test_each_session_knows_its_input_and_each_file_shows_its_name(name, site):
    text, blocks = built(site, name).read_text(encoding="utf-8"), list(blocks_of(ROOT / name))
    copied = [html.unescape(each) for each in re.findall(r'data-copy="([^"]*)"', text)]
    for block in blocks:
        if block.language == "console":
            assert "".join(typed for typed, _ in commands_of(block.text, True)).strip() in copied
        if "file" in block.markers:
            assert f'<span class="filename">{block.markers["file"]}</span>' in text


def test_the_reference_describes_every_public_name(site):
    for module in (*MODULES, "refsvm.equations"):
        text = (site / "reference" / f"{module}.html").read_text(encoding="utf-8")
        for name in set(importlib.import_module(module).__all__) - {"equations"}:
            assert f'id="{module}.{name}"' in text
    described = (site / "reference" / "refsvm.html").read_text(encoding="utf-8")
    assert " ".join(refsvm.solve.__doc__.split()[:3]) in described
