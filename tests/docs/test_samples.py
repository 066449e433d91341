"""Every code sample is run.

A comment just before a block changes that: `<!-- file: NAME -->` saves it for the samples that
follow, `<!-- needs: PROGRAM -->` leaves it out where that is not installed, and
`<!-- not run: REASON -->` always does. `<!-- from: PATH -->` marks an excerpt, which must stand in
that file. In the output of a console or pycon block, `...` stands for any text.
"""

import subprocess
import sys

import pytest

from tests.docs.reading import PAGES, ROOT, blocks_of
from tests.docs.running import run_samples


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES)
def test_the_samples_run(page, folder):
    for name in ("examples", "benchmarks", "tools"):
        (folder / name).symlink_to(ROOT / name)
    if missing := run_samples(ROOT / page):
        pytest.skip(f"some samples need {', '.join(sorted(set(missing)))}; the others ran")


def test_each_python_block_of_the_readme_needs_no_other():
    blocks = [block for block in blocks_of(ROOT / "README.md") if block.language == "python"]
    blocks = [block for block in blocks if "from" not in block.markers]
    assert blocks
    for block in blocks:  # A name that only a function's body uses would not fail when run.
        command = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F821", "-"]
        ran = subprocess.run(command, input=block.text, capture_output=True, encoding="utf-8")
        assert ran.returncode == 0, ran.stdout


@pytest.mark.parametrize(
    "wrong",
    [
        "```python\nassert 1 == 2\n```",
        "- a list\n\n  ```python\n  assert 1 == 2\n  ```",
        "```pycon\n>>> 1 + 1\n3\n```",
        "```sh\nfalse\ntrue\n```",
        "```sh\nfalse | cat\n```",
        "```sh\ntrue  # exits 1\n```",
        "```console\n$ echo one\ntwo\n```",
        "```\nrefsvm solve data.csv\n```",
        "<!-- from: LICENSE -->\n```python\npass\n```",
        "<!-- not run: slow -->\n```sh\ntrue\n```\n```sh\nfalse\n```",
    ],
)
def test_a_wrong_sample_is_caught(wrong, folder):
    (folder / "page.md").write_text(wrong)
    with pytest.raises(AssertionError):
        run_samples(folder / "page.md")


def test_samples_build_on_each_other_and_follow_their_markers(folder):
    blocks = [
        "<!-- file: in/a.txt -->\n```text\nhello there\n```",
        "```python\nword = open('in/a.txt').read(5)\n```",
        "```pycon\n>>> word\n'hello'\n```",
        "```console\n$ cd in\n$ cat \\\n  a.txt\nhello ...\n$ false  # exits 1\n```",
        "```sh\ncat > b.txt <<END\nfalse\nEND\n```",
        "<!-- needs: no-such-program -->\n```sh\nno-such-program\n```",
        "<!-- not run: it fails -->\n```sh\nfalse\n```",
    ]
    (folder / "page.md").write_text("\n\n".join(blocks))
    assert run_samples(folder / "page.md") == ["no-such-program"]
    assert (folder / "b.txt").read_text() == "false\n"
