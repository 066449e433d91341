"""No run loses a file: outputs are whole, all or none, and replace only their own kind."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import refsvm
from refsvm._errors import InputError
from refsvm._io.writing import all_or_none, write_atomically

TRAIN = "a,label\n0.5,x\n1.5,x\n3.5,y\n4.5,y\n"
OUTPUTS = {
    "model": "solve train --model out",
    "certificate": "solve train --certificate out",
    "junit": "check train model -C 1 --junit out",
    "labels": "predict train model -o out",
    "cases": "conform --case basics/linear-two-points --export out",
}


@pytest.fixture
def folder(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train").write_text(TRAIN)
    assert cli("solve", "train", "--model", "model").code == 0


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("kind", OUTPUTS)
def test_an_output_replaces_its_own_kind_and_another_only_by_force(cli, kind):
    out, words = Path("out"), OUTPUTS[kind].split()
    other = (
        Path("model").read_text() if kind != "model" else '{"format_version":2,"kind":"baseline"}'
    )
    for contents in (TRAIN, "1.5\t2.5\n", "def train(request): ...\n", other):
        out.write_text(contents)
        ran = cli(*words)
        assert (ran.code, out.read_text()) == (2, contents) and "--force" in ran.err
    assert cli(*words, "--force").code == 0 and out.read_text() != other
    assert cli(*words).code == 0


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("name", ["plot.png", "plot.svg", "plot.pdf"])
def test_a_plot_replaces_a_plot_and_no_other_picture(cli, name):
    assert [cli("solve", "train", "--plot", name).code for _ in range(2)] == [0, 0]
    Path(name).write_bytes(Path(name).read_bytes()[:8] + b" of another program")
    assert cli("solve", "train", "--plot", name).code == 2


@pytest.mark.usefixtures("folder")
def test_python_replaces_another_kind_only_by_force():
    solution = refsvm.solve(refsvm.SoftMargin([[0], [1]], [0, 1]))
    with pytest.raises(InputError, match="force=True"):
        refsvm.save_model(solution, "train")
    with pytest.raises(InputError, match="force=True"):
        solution.certificate.save("model")
    solution.certificate.save("model", force=True)
    assert refsvm.verify("model") and Path("train").read_text() == TRAIN


@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("mistake", [["--no-such-flag"], ["--hard"], ["--tol", "x"]])
def test_a_refused_run_leaves_no_green_report(cli, mistake):
    words = ["check", "train", "model", "-C", 1, "--junit=report"]
    assert cli(*words).code == 0 and 'errors="0"' in Path("report").read_text()
    assert cli(*words, "--help").code == 0 and 'errors="0"' in Path("report").read_text()
    assert cli(words[0], *mistake, *words[1:]).code == 2
    assert 'errors="1"' in Path("report").read_text()


def test_if_one_file_cannot_be_written_none_is(tmp_path):
    (first := tmp_path / "first").write_bytes(b"old")
    with pytest.raises(InputError, match="second: cannot be written"), all_or_none():
        write_atomically(first, b"new")
        write_atomically(tmp_path / "absent" / "second", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_a_new_file_has_ordinary_permissions(tmp_path):
    write_atomically(tmp_path / "ours", b"new")
    (tmp_path / "plain").write_bytes(b"new")
    assert len({stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}) == 1


def test_writing_keeps_permissions_and_follows_links(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"old")
    target.chmod(0o640)
    link.symlink_to(target)
    write_atomically(link, b"new")
    assert link.is_symlink()
    assert (target.read_bytes(), target.stat().st_mode & 0o777) == (b"new", 0o640)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    target = tmp_path / "target"
    target.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="target: cannot be written: no space"):
        write_atomically(target, b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("name", [".", "absent/file"])
def test_an_unwritable_path_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="cannot be written"):
        write_atomically(tmp_path / name, b"new")


def test_redirected_standard_output_is_written_in_order(tmp_path):
    script = (
        "from refsvm._io.writing import write_atomically\n"
        "print('a'); write_atomically('/dev/stdout', b'b'); print('c')"
    )
    with open(tmp_path / "out", "wb") as out:
        subprocess.run([sys.executable, "-c", script], stdout=out, check=True)
    assert (tmp_path / "out").read_bytes() == b"a\nbc\n"
