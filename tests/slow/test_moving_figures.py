"""The figures that move, opened as files, and the solver behind them."""

import re
import shutil
from fractions import Fraction

import numpy as np
import pytest

import refsvm
from tests.docs.reading import ROOT
from tests.slow.conftest import DESK, PHONE
from tools.book.methods import objectives, smo_step
from tools.book.samples import running_data


@pytest.fixture
def figure(tab, site):
    def opened(name, width=DESK, **options):
        page = tab(width, **options)
        page.goto((site / "derivations" / f"{name}.html").as_uri())
        return page

    return opened


def said(page):
    return " ".join(page.inner_text(".readout").replace("−", "-").split())


def slide(page, name, key, times=1):
    page.get_by_role("slider", name=name, exact=True).focus()
    for _ in range(times):
        page.keyboard.press(key)


def centre(page, number):
    reach = page.locator(".handle .reach").nth(number - 1)
    page.locator(".moving svg").first.evaluate("svg => svg.scrollIntoView({block: 'center'})")
    box = reach.bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def assert_shows_the_optimum(page, labels):
    names = [handle.get_attribute("aria-label") for handle in page.locator(".handle").all()]
    X = [[float(value) for value in name.split(" at ")[1].split(",")] for name in names]
    solution = refsvm.solve(refsvm.HardMargin(X, labels), method="exact")
    best, text = solution.objective.lower, said(page)
    shown = re.search(r"Primal (\S+), dual (\S+) Margin 1 / ‖w‖ = (\S+),", text).groups()
    shown += tuple(re.findall(r"α\S = (\S+)", text))
    right = [best, best, (2 * best) ** -0.5, *map(float, solution.alpha)]
    assert list(map(float, shown)) == pytest.approx(right, rel=1e-3)
    assert page.locator(".handle.support").count() == (solution.alpha > 0).sum()
    return X


def test_the_solver_conforms(cli):
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    ran = cli("conform", "--json", "--", "node", ROOT / "tools/website/moving/adapter.js")
    assert ran.code == 0 and ran.json["counts"]["passed"] > 180


def test_the_numbers_follow_a_point_that_is_moved_by_key_or_mouse(figure):
    page, (X, y) = figure("08-09-primal"), running_data("five points")
    assert assert_shows_the_optimum(page, y) == X
    page.locator(".handle").nth(3).focus()
    page.keyboard.press("Shift+ArrowDown")
    page.keyboard.press("ArrowLeft")
    assert assert_shows_the_optimum(page, y)[3] == [3.9, 4]

    start, end = centre(page, 4), centre(page, 3)
    page.mouse.move(**start)
    page.mouse.down()
    page.mouse.move(**end)
    page.mouse.up()
    assert "No line separates" in said(page)
    page.get_by_role("button", name="Reset").press("Enter")
    assert assert_shows_the_optimum(page, y) == X


def test_a_finger_moves_a_point_and_not_the_page(figure):
    page = figure("18-20-kkt", PHONE, has_touch=True, is_mobile=True)
    start, scrolled = centre(page, 4), page.evaluate("scrollY")
    touch = page.context.new_cdp_session(page)
    path = [("touchStart", 0), *(("touchMove", down) for down in (15, 30, 45))]
    for kind, down in path:
        point = start | {"y": start["y"] + down}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert assert_shows_the_optimum(page, running_data("five points")[1])[3][1] < 4.2
    assert page.evaluate("scrollY") == scrolled
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE


@pytest.mark.parametrize("number", [6, 7])
def test_of_two_close_points_the_nearer_is_dragged(number, figure):
    page = figure("24-26-soft-margin")
    page.locator(".handle").nth(5).focus()
    for key in ("Shift+ArrowUp", "Shift+ArrowRight", "ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    start = centre(page, number)
    page.mouse.move(**start)
    page.mouse.down()
    page.mouse.move(start["x"], start["y"] - 100)
    page.mouse.up()
    places = [page.locator(".handle").nth(row).get_attribute("aria-label") for row in (5, 6)]
    assert [place.endswith(", 2") for place in places] == [number != 6, number != 7]


def test_each_c_shows_its_optimum_once_and_the_band_moves_until_the_page_says_it_stops(figure):
    page, (X, y) = figure("24-26-soft-margin"), running_data("seven points")
    first = page.get_attribute(".moving .margin", "d")
    slide(page, "C", "ArrowRight")
    assert page.get_attribute(".moving .margin", "d") != first
    slide(page, "C", "Home")
    for _ in range(25):
        C = float(page.get_by_role("slider").get_attribute("aria-valuetext"))
        best = refsvm.solve(refsvm.SoftMargin(X, y, C=C)).objective.lower
        primal, dual = re.search(r"Primal (\S+), dual (\S+)", said(page)).groups()
        assert primal == dual and float(dual) == pytest.approx(best, rel=5e-4)
        assert ("Margin 1 / ‖w‖ = 2," in said(page)) == (C >= 0.2)
        slide(page, "C", "ArrowRight")


def test_firefox_drags_a_point_and_slides_c(firefox, site):
    from marionette_driver.keys import Keys

    def readout():
        return firefox.find_element("css selector", ".readout").text

    firefox.navigate((site / "derivations" / "24-26-soft-margin.html").as_uri())
    firefox.find_element("css selector", ".moving input").send_keys(Keys.END)
    assert "Primal 270.1, dual 270.1" in readout()
    handle = firefox.find_elements("css selector", ".handle .reach")[5]
    firefox.execute_script("arguments[0].scrollIntoView({block: 'center'})", [handle])
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=handle).pointer_down()
    mouse.pointer_move(130, -130, origin="pointer").pointer_up().perform()
    assert "Misclassified: 0" in readout()


def test_a_wide_kernel_loses_the_boundary_and_a_large_c_brings_it_back(figure):
    page = figure("33-rbf")
    assert "Misclassified: 0" in said(page)
    slide(page, "σ", "End")
    assert page.get_attribute(".moving .boundary", "d") == ""
    slide(page, "C", "End")
    assert page.get_attribute(".moving .boundary", "d") != ""


def test_smo_takes_the_steps_of_the_still_figure_and_closes_the_gap(figure):
    page, (X, y) = figure("smo"), map(np.array, running_data("seven points"))
    C, gram, alpha = Fraction(1, 2), X @ X.T, y * Fraction(0)
    for _ in range(22):
        shown = re.search(r"\(dashed\) (\S+), dual (\S+)", said(page)).groups()
        shown += tuple(re.findall(r"α\S = (\S+)", said(page)))
        right = [*objectives(alpha, y, gram, C), *alpha]
        assert list(map(float, shown)) == pytest.approx(list(map(float, right)), rel=5e-4)
        page.get_by_role("button", name="Step", exact=True).press("Enter")
        alpha = smo_step(alpha, y, gram, C)
    page.clock.install()
    page.get_by_role("button", name="Run").click()
    page.clock.run_for(20_000)
    assert "1.475, dual 1.475 The gap is closed" in said(page)


def test_the_full_lift_gives_the_lectures_parabola(figure):
    page = figure("31-features")
    assert "no threshold" in said(page)
    slide(page, "lift", "End")
    assert "f(x) = 2 x² - 1 α₁ = 1 α₂ = 2 α₃ = 1" in said(page)


def test_the_logistic_loss_can_be_laid_on_the_hinge(figure):
    page = figure("losses")
    assert "loss 0.5, pull 1 Logistic (dashed): loss 0.4741," in said(page)
    slide(page, "shift s", "End")
    slide(page, "sharpness k", "End")
    assert "Logistic (dashed): loss 0.5, pull 1 " in said(page)
