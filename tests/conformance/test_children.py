"""Whatever a trainer's process does, it costs one case, and nothing is left running."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from refsvm import InputError
from refsvm._conformance.child import Child
from refsvm._conformance.runner import outcomes_of
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of
from refsvm._io.limits import MAX_REPLY_BYTES
from tests.conformance.commands import FOUR, STRUCK, child, failures, message

pytestmark = pytest.mark.slow

needs_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs /proc")


def eventually(holds):
    deadline = time.monotonic() + 60
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.02)
    return holds()


def is_gone(pid):
    try:
        return Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()[0] in "ZX"
    except OSError:
        return True


def all_gone(listing):
    pids = listing.read_text().split()
    return len(pids) == 2 and eventually(lambda: all(map(is_gone, pids)))


@pytest.mark.parametrize(
    ("habit", "code", "words"),
    [
        ("hangs", "timeout", "no reply within 2 s"),
        ("floods", "timeout", "ignored: s"),  # The deadline may cut its last line anywhere.
        ("forgets_the_id", "timeout", 'ignored: {"ID"'),
        ("exits", "crash", "exited with code 0"),
        ("raises", "crash", "stderr: ZeroDivisionError"),
        ("prints_a_stack", "crash", "stderr: Error: the cause"),
        ("is_killed", "crash", "signal 9"),
        ("closes_output", "crash", "closed its output"),
        ("cuts_its_reply", "bad_reply", "not valid JSON"),
    ],
)
def test_a_lost_child_fails_one_case_and_is_restarted(conform, habit, code, words):
    ran = conform(habit, *FOUR, "--timeout", 2 if code == "timeout" else 10, "--json")
    assert (ran.code, failures(ran)) == (1, {STRUCK: code})
    assert ran.json["counts"] == {"passed": 3, "failed": 1, "undecided": 0, "skipped": 0}
    assert words in message(ran)


@needs_proc
@pytest.mark.parametrize(
    ("habit", "found"),
    [
        ("spawns_and_hangs", {STRUCK: "timeout"}),
        ("spawns_a_session_and_hangs", {STRUCK: "timeout"}),
        ("spawns_and_crashes", {STRUCK: "crash"}),
        ("leaves_a_child", {}),
    ],
)
def test_the_children_of_a_child_are_ended(conform, tmp_path, habit, found):
    ran = conform([habit, tmp_path / "pids"], *FOUR, "--timeout", 2, "--json")
    assert failures(ran) == found
    assert all_gone(tmp_path / "pids")


@needs_proc
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_cancelled_run_ends_its_trainer(tmp_path, number):
    listing = tmp_path / "pids"
    command = ["conform", *FOUR, "--timeout", "100", "--", *child(["spawns_and_hangs", listing])]
    with subprocess.Popen(
        [sys.executable, "-m", "refsvm", *command],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert eventually(listing.exists)
        process.send_signal(number)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 128 + number
    assert all_gone(listing)


@pytest.mark.parametrize("habit", ["chatters", "starts_slowly"])
def test_noise_and_a_slow_start_are_no_failures(conform, habit):
    ran = conform(habit, *FOUR, "--timeout", 2)
    assert ran.code == 0
    assert ran.out.startswith("PASS  4 passed, 0 failed, 0 undecided, 0 skipped")


def test_a_reply_may_be_long_but_not_over_the_limit(conform):
    assert conform(["pads_its_reply", MAX_REPLY_BYTES - 1000], "--case", STRUCK).code == 0
    ran = conform(["pads_its_reply", MAX_REPLY_BYTES], *FOUR, "--json")
    assert failures(ran) == {STRUCK: "bad_reply"}
    assert f"limit of {MAX_REPLY_BYTES:,} bytes" in message(ran)


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        ({"b": float("nan")}, "bad_reply", '"b" is nan'),
        ({"coef": [1, 2]}, "bad_reply", '"coef" has 2 entries; it needs 3'),
        ({"status": "unsupported"}, "unsupported", "though it declares"),
        ({"status": "infeasible"}, "false_infeasible", "only a hard margin"),
        ({"status": "not_converged", "b": 9, "decision": None}, "not_converged", "row"),
    ],
)
def test_a_bad_reply_is_named(conform, change, code, words):
    ran = conform(["replies_with", json.dumps(change)], *FOUR, "--json")
    assert failures(ran) == {STRUCK: code}
    assert words in message(ran)


def test_a_trainer_that_never_answers_is_given_up_on(monkeypatch):
    monkeypatch.setattr("refsvm._conformance.runner.LOST_SECONDS", 0)
    trainer = trainer_of(lambda request: 1 / 0, {}, 60)
    outcomes = outcomes_of(trainer, cases_of("core")[:20])
    found = [(each.verdict, each.code) for each in outcomes]
    assert found == [("fail", "crash")] * 5 + [("undecided", "not_run")] * 15


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["no-such-program"], "no-such-program: cannot be started"),
        ([""], "cannot be started"),
        ([sys.executable, "-c", "import no_such_module"], "No module named 'no_such_module'"),
        (child(["greets_with", '{"protocol": 2}']), "has protocol 2"),
        (child(["greets_with", '{"loss": "log"}']), "$.loss"),
        (child(["greets_with", '{"kernels": "linear"}']), "$.kernels"),
    ],
)
def test_a_trainer_that_does_not_greet_is_bad_input(cli, command, words):
    ran = cli("conform", "--", *command)
    assert ran.code == 2
    assert words in ran.err


def test_a_greeting_is_not_awaited_for_ever(monkeypatch):
    monkeypatch.setattr("refsvm._conformance.child.LEAST_START_TIME", 0)
    with pytest.raises(InputError, match=r"no greeting within 0\.3 s"):
        Child([sys.executable, "-c", "input()"], timeout=0.1)


GREETING = '{"protocol": 1, "kernels": ["linear"]}'
RIGHT = '{"id": 1, "status": "converged", "w": [1.3333333], "b": -1.6666667}'
"""The reply to basics/linear-two-points."""


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (f"echo '{GREETING}'; printf '{RIGHT}'", "PASS"),
        (f"exec 3<&0; (echo '{GREETING}'; read line <&3; sleep 0.2; echo '{RIGHT}') &", "PASS"),
        (f"echo '{GREETING}'; printf '{RIGHT}'; sleep 60", 'which was ignored: {"id": 1'),
    ],
    ids=["early and unfinished", "from a child of a launcher", "never finished"],
)
def test_a_reply_counts_once_its_line_or_the_output_ends(cli, script, words):
    ran = cli("conform", "--case", "basics/linear-two*", "--timeout", 2, "--", "sh", "-c", script)
    assert words in ran.out


@pytest.mark.parametrize(
    ("again", "words"),
    [("exit 1", "the restart failed"), (f"echo '{GREETING.replace('linear', 'rbf')}'", "changed")],
)
def test_a_restart_must_give_the_same_greeting(cli, tmp_path, monkeypatch, again, words):
    monkeypatch.chdir(tmp_path)
    script = f"if test -e started; then {again}; else touch started; echo '{GREETING}'; fi"
    cases = cli("conform", *FOUR, "--json", "--", "sh", "-c", script).json["cases"]
    assert [(case["code"], words in case["message"]) for case in cases[1:]] == [("crash", True)] * 3
