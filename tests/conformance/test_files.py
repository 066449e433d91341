"""Baselines, replay files and exports. The stored ones must open in every later version."""

import json
from pathlib import Path

import jsonschema
import msgspec
import numpy as np
import pytest

from refsvm._conformance.answers import Export
from refsvm._conformance.suites import cases_of
from tests.conformance.commands import FOUR, STRUCK
from tests.conformance.right import gram, smo

STORED = Path(__file__).parents[1] / "formats" / "stored"


def test_a_stored_baseline_opens(conform):
    ran = conform("exits", *FOUR, "--baseline", STORED / "baseline-v1.json", "--json")
    assert ran.code == 0
    assert [case["id"] for case in ran.json["cases"] if case["known"]] == [STRUCK]


def test_a_stored_replay_file_opens(conform):
    options = ("--replay", STORED / "replay-v1.json")
    assert [conform(habit, *options).code for habit in ("doubles_c", "right")] == [1, 0]


def test_a_stored_export_meets_todays_schema_and_its_certificates_verify(cli, tmp_path):
    stored = json.loads((STORED / "cases-v1.json").read_text())
    jsonschema.validate(stored, msgspec.json.schema(Export))
    requests = {case.id: msgspec.to_builtins(case._request) for case in cases_of("extreme")}
    assert {case["answer"]["status"] for case in stored["cases"]} == {"converged", "infeasible"}
    for case in stored["cases"]:
        assert case["request"] == requests[case["id"]]
        (tmp_path / "proof.json").write_text(json.dumps(case["answer"]["certificate"]))
        assert cli("verify", tmp_path / "proof.json").code == 0


def test_an_export_meets_its_own_schema_and_holds_another_solvers_answers(cli):
    families = ("basics/*", "no-free-vector/linear-*", "*/rbf-weighted", "hard-margin/poly-ring")
    ran = cli("conform", "--export", "-", *(f"--case={each}" for each in families))
    document, cases = ran.json, ran.json["cases"]
    validator = jsonschema.Draft202012Validator(document["schema"])
    validator.check_schema(document["schema"])
    validator.validate(document)
    assert not validator.is_valid(document | {"cases": [cases[0] | {"answer": {}}]})
    assert len(cases) > 20
    for case in cases:
        given, answer = case["request"].items(), case["answer"]
        request = {key: np.array(each) if isinstance(each, list) else each for key, each in given}
        reply = smo(request, tol=1e-10)
        fitted = gram(request["kernel"], request["X"], request["X"]) @ reply["coef"] + reply["b"]
        values = [reply["b"], *reply["decision"], *fitted]
        ranges = [answer["b"], *answer["decision"], *answer["fitted"]]
        width = answer["b"]["upper"] - answer["b"]["lower"]
        for value, bounds in zip(values, ranges, strict=True):
            assert bounds["lower"] - 1e-7 <= value <= bounds["upper"] + 1e-7, case["id"]
            assert bounds["upper"] - bounds["lower"] <= width + 1e-9


def test_an_export_follows_a_trainers_greeting(conform):
    habit = ["greets_with", '{"kernels": ["linear"], "intercept": "none"}']
    cases = conform(habit, "--case", "basics/*", "--export", "-").json["cases"]
    assert [case["answer"]["b"] for case in cases] == [{"lower": 0, "upper": 0}] * 4


@pytest.mark.parametrize(
    "change",
    [
        {"X": []},
        {"X": [[0], [1, 2]]},
        {"y": [1]},
        {"y": [0, 1]},
        {"C": -1},
        {"probe": [[0, 0, 0]]},
        {"kernel": {"type": "rbf"}},
        {"kernel": {"type": "poly", "degree": 2}},
        {"task": "regression"},
        {"sample_weight": [1]},
        {"C": None, "sample_weight": [1, 1]},
        {"unknown": 1},
    ],
)
def test_a_damaged_replay_file_is_refused(conform, change):
    stored = json.loads((STORED / "replay-v1.json").read_text())
    request = {"task": "classification", "X": [[0], [1]], "y": [-1, 1], "C": 1, "probe": [[0]]}
    stored["request"] = request | {"kernel": {"type": "linear"}} | change
    Path("damaged.json").write_text(json.dumps(stored))
    ran = conform("right", "--replay", "damaged.json")
    assert ran.code == 2
    assert "damaged.json: " in ran.err


def test_a_replay_with_the_largest_floats_can_be_shrunk(conform):
    stored = json.loads((STORED / "replay-v1.json").read_text())
    request = {"task": "classification", "X": [[0], [1], [2]], "y": [-1, 1, 1], "C": 1}
    stored["request"] = request | {"probe": [[1e308]], "kernel": {"type": "linear"}}
    Path("far.json").write_text(json.dumps(stored))
    habit = ["replies_with", '{"status": "unsupported"}']
    ran = conform(habit, "--replay", "far.json", "--save", "small.json", "--json")
    assert ran.json["shrunk"]["request"]["probe"] == [[0]]
