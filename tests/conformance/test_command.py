"""`refsvm conform`: counts, shards, the baseline, JUnit, search and replay."""

import json
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.conformance.commands import FOUR, STRUCK, failures

pytestmark = pytest.mark.slow

LINEAR_ONLY = ["greets_with", '{"kernels": ["linear"], "from_a_later_version": 1}']
WRONG_B = ["replies_with", '{"b": 9, "decision": null}']


def junit_totals():
    root = ElementTree.parse("report.xml").getroot()
    totals = {key: int(value) for key, value in root[0].attrib.items() if key != "name"}
    # The schema junit-10 has no `skipped` on the root.
    assert root.attrib == {key: str(totals[key]) for key in ("tests", "failures", "errors")}
    return totals


def test_what_is_not_declared_is_skipped_and_counted(conform):
    ran = conform(LINEAR_ONLY, "--case", "basics/*")
    assert ran.code == 0
    assert '4 cases not run: kernel "rbf" is not declared' in ran.out
    assert "4 passed, 0 failed, 0 undecided, 8 skipped" in ran.out.splitlines()[-1]


@pytest.mark.parametrize(
    ("habit", "options"),
    [
        (["greets_with", '{"kernels": []}'], []),
        (["greets_with", '{"tasks": ["ranking"]}'], ["--search", 5]),
        ("right", ["--shard", "999/999"]),
    ],
)
def test_a_run_that_judged_nothing_is_no_pass(conform, habit, options):
    ran = conform(habit, *options, "--junit", "report.xml")
    assert ran.code == 3
    assert "UNDECIDED  0 passed" in ran.out
    assert junit_totals()["errors"] == 1


def test_a_baseline_of_every_case_is_no_pass(conform):
    assert conform("always_crashes", *FOUR, "--baseline", "b.json", "--update-baseline").code == 3


def test_equal_runs_print_equal_json(conform):
    first, second = (conform("doubles_c", *FOUR, "--json") for _ in range(2))
    assert first.json["verdict"] == "fail"
    assert first.out == second.out


def test_shards_share_out_the_cases(conform):
    def ids(*options):
        return [case["id"] for case in conform("right", *FOUR, "--json", *options).json["cases"]]

    shards = [ids("--shard", f"{index}/3") for index in (1, 2, 3)]
    assert list(map(len, shards)) == [2, 1, 1]
    assert sorted(name for shard in shards for name in shard) == sorted(ids())


def test_tol_moves_the_verdict(conform):
    codes = [conform("adds_to_b", *FOUR, "--tol", tol).code for tol in (2e-3, 0.05)]
    assert codes == [1, 0]


def test_a_baseline_excuses_only_what_it_lists_and_reports_what_was_fixed(conform):
    options = (*FOUR, "--baseline", "known.json")
    assert conform(WRONG_B, *options, "--update-baseline").code == 0
    assert json.loads(Path("known.json").read_text())["failures"] == {STRUCK: "wrong"}

    ran = conform(WRONG_B, *options, "--junit", "report.xml")
    assert ran.code == 0
    assert "1 known failure" in ran.out
    assert "3 passed, 1 failed" in ran.out
    assert junit_totals() == {"tests": 4, "failures": 0, "errors": 0, "skipped": 1}

    ran = conform("exits", *options)
    assert ran.code == 1
    assert "[crash] is in the baseline as [wrong]" in ran.out
    assert conform("doubles_c", *options).code == 1

    ran = conform("right", *options)
    assert ran.code == 0
    assert f"{STRUCK} now passes" in ran.out


def test_updating_a_baseline_keeps_the_cases_that_did_not_run(conform):
    options = ("--baseline", "known.json", "--update-baseline")
    conform(WRONG_B, *FOUR, *options)
    conform("right", "--case", "basics/rbf-xor", *options)
    assert STRUCK in json.loads(Path("known.json").read_text())["failures"]
    conform("right", *FOUR, *options)
    assert not json.loads(Path("known.json").read_text())["failures"]


def test_junit_makes_its_folder_and_reports_a_trainer_that_does_not_greet(cli, tmp_path):
    path = tmp_path / "new" / "folder" / "report.xml"
    assert cli("conform", "--junit", path, "--", "no-such-program").code == 2
    assert "cannot be started" in ElementTree.parse(path).find(".//testcase/error").text


@pytest.mark.parametrize(
    ("C", "code", "tag"), [(1, 0, None), (0.01, 1, "failure"), (-1, 2, "error")]
)
def test_check_writes_junit_too(cli, tmp_path, C, code, tag):
    data, model, path = (tmp_path / name for name in ("a.svm", "a.json", "new/report.xml"))
    data.write_text("-1 1:0\n1 1:2\n1 1:3\n")
    assert cli("solve", data, "-C", 1, "--model", model).code == 0
    assert cli("check", data, model, "-C", C, "--junit", path).code == code
    (test,) = ElementTree.parse(path).findall(".//testcase")
    assert [result.tag for result in test] == [tag] * bool(tag)


def test_list_names_the_cases_that_a_run_would_ask(cli, conform):
    assert cli("conform", "--list", "--case", "*/rbf-xor").out == "basics/rbf-xor\n"
    listed = conform(LINEAR_ONLY, "--list", "--case", "*-xor", "--json").json
    assert listed["cases"] == [{"id": "basics/linear-xor", "catches": "basics"}]


def test_a_trainers_text_stays_text(conform):
    ran = conform("shouts", *FOUR, "--junit", "report.xml")
    failure = ElementTree.parse("report.xml").find(f".//testcase[@name='{STRUCK}']/failure")
    assert junit_totals() == {"tests": 4, "failures": 1, "errors": 0, "skipped": 0}
    assert len(failure) == 0
    for text in (failure.text, ran.out):
        assert r'stderr: \x1b[2J\x00\ufffe\u202e<b a="&">]]>' in text
        assert text.replace("\n", "").isprintable()


def test_a_search_shrinks_saves_and_replays(conform, cli):
    habit = "doubles_c"
    ran = conform(habit, "--search", 50, "--seed", 3)
    assert ran.code == 1
    assert ran.out == conform(habit, "--search", 50, "--seed", 3).out
    assert "to 2:" in ran.out
    assert "exact answer: objective = " in ran.out
    program, *words = shlex.split(ran.out.partition("Replay it with: ")[2].splitlines()[0])
    assert program == "refsvm"
    replayed = cli(*words)
    assert replayed.code == 1
    assert "0 passed, 1 failed" in replayed.out
    assert conform("right", *words[1:3]).code == 0


def test_a_search_that_finds_nothing_saves_nothing(conform):
    ran = conform("right", "--search", 25, "--json")
    assert (ran.code, ran.json["counts"]["passed"]) == (0, 25)
    assert not list(Path().iterdir())


def test_the_printed_command_shrinks_a_fixed_case(conform, cli):
    line = conform("doubles_c", *FOUR).out.partition("and save it: ")[2].splitlines()[0]
    ran = cli("conform", "--json", *shlex.split(line)[2:])
    assert failures(ran) == {STRUCK: "wrong"}
    saved = json.loads(Path("failure.json").read_text())
    assert saved["request"] == ran.json["shrunk"]["request"]
    assert saved["id"] == f"shrunk/{STRUCK}"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        *((["--shard", text], "is not I/N") for text in ("0/2", "3/2", "1", "a/b", "1/0", "²/3")),
        (["--case", "nothing"], 'has the id "nothing"'),
        (["--tol", "nan"], "tol"),
        (["--timeout", "0"], "timeout"),
        (["--seed", "1"], "--seed needs --search"),
        (["--search", "5", "--shard", "1/2"], "do not go together"),
        (["--baseline", "absent.json"], "--update-baseline"),
        (["--baseline", "notes.txt", "--update-baseline"], "is not a refsvm baseline"),
        (["--baseline", "-", "--update-baseline"], "needs a file"),
        (["--replay", "notes.txt"], "is not a refsvm replay file"),
        (["--baseline", "notes.txt", "--junit", "notes.txt"], "is named twice"),
        (["--junit", "notes.txt/report.xml"], "its directory does not exist"),
        (["--trainer", "sklearn.svm:SVC"], "not both"),
        (["--list", "--tol", "0.1"], "do not go together"),
        (["--suite", "starter", "--search", "5"], "no random cases"),
        (["--junit", "."], "is a directory"),
    ],
)
def test_bad_usage_is_refused_and_loses_nothing(conform, options, words):
    Path("notes.txt").write_text("keep me")
    ran = conform("right", *options)
    assert ran.code == 2
    assert words in ran.err
    assert [path.read_text() for path in Path().iterdir()] == ["keep me"]
