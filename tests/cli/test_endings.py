"""Exit code 1 means a proven fail and nothing else, and no message can steer a terminal."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from threadpoolctl import ThreadpoolController

from refsvm._runtime import threads

SOLVE = [sys.executable, "-m", "refsvm", "solve", "-"]
DATA = b"-1 1:0\n1 1:1\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_gives_2():
    with open("/dev/full", "wb") as full:
        ran = subprocess.run([*SOLVE[:3], "--help"], stdout=full, stderr=subprocess.PIPE)
    assert ran.returncode == 2
    assert ran.stderr == b"Error: the output cannot be written: No space left on device.\n"


@pytest.mark.parametrize("command", [SOLVE, [*SOLVE[:3], "--help"]], ids=["solve", "help"])
def test_a_closed_pipe_gives_2(command):
    reading, writing = os.pipe()
    os.close(reading)
    ran = subprocess.run(command, input=DATA, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (ran.returncode, ran.stderr) == (2, b"")


@pytest.mark.parametrize(
    ("module", "event", "code"),
    [
        ("click", "signal.raise_signal(signal.SIGINT)", 130),
        ("numpy", "signal.raise_signal(signal.SIGINT)", 130),
        ("numpy", "1 / 0", 3),
    ],
)
def test_what_happens_during_start_up_is_no_fail(module, event, code):
    script = (
        "import runpy, signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"sys.addaudithook(lambda name, of: name == 'import' and of[0] == {module!r} and {event})\n"
        "runpy.run_module('refsvm', run_name='__main__')"
    )
    command = [sys.executable, "-c", script, "solve", "-"]
    ran = subprocess.run(command, input=DATA, capture_output=True)
    assert ran.returncode == code
    assert (b"Traceback" in ran.stderr) == (code != 128 + signal.SIGINT)


def test_escape_characters_never_reach_the_terminal(cli, tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("x,label\n0,\x1b[2Ja\n1,b\n2,c\n0.5,b\n")
    for flags in (["--multiclass", "ovo", "--time-limit", "1e-9"], ["--\x1b]0;title\a"]):
        ran = cli("solve", path, *flags)
        assert ran.code > 1 and "\\x1b" in ran.out + ran.err and "\x1b" not in ran.out + ran.err


@pytest.mark.parametrize(("value", "expected"), [("1", 1), ("3,2", 3)])
def test_omp_num_threads_counts_where_no_blas_is_known(monkeypatch, value, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    nothing = ThreadpoolController().select(user_api="none")
    monkeypatch.setattr(threads, "_libraries", lambda has_scipy: nothing)
    with threads.one_blas_thread() as count:
        assert count == expected
