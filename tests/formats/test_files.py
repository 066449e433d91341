import gzip
import io
import re
import sys
from pathlib import Path

import pytest

from refsvm._errors import InputError
from refsvm._io import limits
from refsvm._io.files import read_bytes
from refsvm._text import printable, quoted


def test_text_cannot_steer_a_terminal():
    assert printable("a\x1b[2J\u202e\x9b\n\udc80 bär") == r"a\x1b[2J\u202e\x9b\n\udc80 bär"
    assert quoted("x" * 1000) == '"' + "x" * 37 + '..."'


def test_standard_input_is_read_and_unpacked(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"1 1:2\n"))))
    assert read_bytes("-") == b"1 1:2\n"


@pytest.mark.parametrize("name", ["absent", ".", "nul\0"])
def test_an_unreadable_file_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"{re.escape(str(tmp_path))}.*cannot be read"):
        read_bytes(tmp_path / name)


def test_damaged_gzip_is_refused(tmp_path):
    (tmp_path / "f").write_bytes(gzip.compress(b"1 1:2\n" * 100)[:-6])
    with pytest.raises(InputError, match="cut short"):
        read_bytes(tmp_path / "f")


@pytest.mark.parametrize(
    ("limit", "contents", "message"),
    [
        ("FREE_EXPANSION_BYTES", gzip.compress(bytes(10**6)), "unpacks to more than"),
        ("MAX_FILE_BYTES", b"1" * 101, "limit of 100 bytes"),
        ("MAX_LINE_LENGTH", b"1 1:1\n1" + b" " * 100, "line 2: .* 100 characters"),
    ],
    ids=["expansion", "file", "line"],
)
def test_input_past_a_limit_is_refused(read, monkeypatch, limit, contents, message):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match=message):
        read(contents)


def test_the_manual_states_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "data-files.md").read_text(encoding="utf-8")
    for name, value in vars(limits).items():
        if name.startswith(("MAX_", "FREE_")):
            assert f" {value:,} " in page, name
