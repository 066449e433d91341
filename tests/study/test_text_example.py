"""The text example on a user's own files. Its README runs it on the sample."""

import runpy

import pytest
from click.testing import CliRunner

from tests.docs.reading import ROOT

TOPICS = {
    "sea": ["waves and boats", "boats in the harbour", "salt waves"],
    "sky": ["clouds and birds", "birds in the wind", "grey clouds\x1b[2J"],
    "soil": ["roots and worms", "worms in the clay", "deep roots"],
}


@pytest.fixture
def run(tmp_path):
    main = runpy.run_path(str(ROOT / "examples" / "text" / "classify.py"))["main"]

    def run(content, *flags):
        (tmp_path / "texts").write_bytes(content)
        return CliRunner().invoke(main, [str(tmp_path / "texts"), *flags], catch_exceptions=False)

    return run


@pytest.mark.parametrize(
    ("separator", "end"), [("\t", "\n"), (",", "\r\n"), (" ", "\n\n"), ('";"', '"\n')]
)
def test_any_file_of_labels_and_texts_is_classified(separator, end, run):
    rows = [("label", "text"), *((name, text) for name in TOPICS for text in TOPICS[name])]
    content = "".join(separator.join(row) + end for row in rows).encode("utf-8-sig")
    ran = run(content, "--header", "--predict", "worms among roots")
    assert ran.exit_code == 0 and "\x1b" not in ran.output
    assert "9 texts, 3 labels" in ran.output and "no solver: pass" in ran.output
    assert ran.output.endswith("soil: worms among roots\n")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "two different labels"),
        (b"a\tone\nb two\n", "line 2"),
        (b"a\tone\n\tone\n", "line 2"),
        (b"label\ttext\na\tone\na\ttwo\n", "--header"),
        (b"a\t!\na\t?\nb\t.\nb\t-\n", "have a word"),
        (b"a\tcaf\xe9\n", "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, said, run):
    ran = run(content)
    assert ran.exit_code == 2 and said in ran.output
