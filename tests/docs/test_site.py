"""The site that `make docs` builds, in a real browser that can reach nothing else."""

import importlib
import re
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

import refsvm
from tests.docs.reading import PAGES, ROOT, blocks_of

MODULES = "refsvm", "refsvm.estimators", "refsvm.testing"
LOOK = """() => {
    const formulas = [...document.querySelectorAll("article math")];
    const prose = document.querySelector("article").cloneNode(true);
    prose.querySelectorAll("pre, code").forEach(code => code.remove());
    const tall = part => part.getBoundingClientRect();
    return {
        displayed: formulas.filter(each => each.getAttribute("display") == "block").length,
        unseen: formulas.filter(each => !(each instanceof MathMLElement && tall(each).width > 0))
            .length,
        unstacked: [...document.querySelectorAll("article mfrac")]
            .filter(each => tall(each.children[0]).bottom > tall(each.children[1]).top + 1).length,
        raw: prose.textContent.match(/\\\\[A-Za-z]+|[$&]|[_^]\\{/g) ?? [],
        missing: [...document.images].filter(image => !image.naturalWidth).length,
    };
}"""


def test_the_overview_of_the_api_has_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    names = {name for module in MODULES for name in importlib.import_module(module).__all__}
    assert names - set(re.findall(r"`(\w+)`", text)) == {"equations"}


@pytest.fixture
def site(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    built = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield tmp_path, f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    from playwright.sync_api import sync_playwright

    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[offline])
        yield browser
        browser.close()


def test_formulas_search_and_the_reference_work_with_no_network(browser, site):
    """One test, since building the site is most of its cost."""
    folder, address = site
    requests = []

    page = browser.new_page(java_script_enabled=False)
    page.on("request", lambda request: requests.append(request.url))
    for name in (name for name in PAGES if name.startswith("derivations/")):
        page.goto((folder / name.replace("README", "index")).with_suffix(".html").as_uri())
        displayed = sum(block.language == "math" for block in blocks_of(ROOT / name))
        expected = {"displayed": displayed, "unseen": 0, "unstacked": 0, "raw": [], "missing": 0}
        assert page.evaluate(LOOK) == expected, name

    page.goto(f"{address}reference/refsvm.html")
    described = page.inner_text("[id='refsvm.solve'] ~ .doc-contents")
    assert described.split()[0] == refsvm.solve.__doc__.split()[0]

    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(120_000)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{address}index.html?q=Karush")
    page.locator(".md-search-result a[href*='18-20-kkt']").first.wait_for(state="attached")

    for module in (*MODULES, "refsvm.equations"):
        html = (folder / "reference" / f"{module}.html").read_text(encoding="utf-8")
        for name in set(importlib.import_module(module).__all__) - {"equations"}:
            assert f'id="{module}.{name}"' in html

    assert requests
    assert [url for url in requests if not url.startswith((address, folder.as_uri()))] == []
