"""A run says what is wrong, and the starter suite suits a first implementation."""

from xml.etree import ElementTree

import pytest

from refsvm._conformance.runner import Run, outcomes_of
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of
from refsvm.testing import assert_conforms
from tests.conformance.causes import CAUSES, SLIPS_OF_PORTS
from tests.conformance.first_attempts import FAITHFUL, USUAL_MISTAKES
from tests.conformance.right import smo

pytestmark = pytest.mark.slow

STARTER = cases_of("starter")


def run_of(train, declared, cases):
    suite = cases[0]._suite
    trainer = trainer_of(train, declared, 60, suite=suite)
    run = Run(suite, trainer.greeting, cases[0]._tol, list(outcomes_of(trainer, cases)))
    run.explain()
    return run


def core(*starts):
    return [case for case in cases_of("core") if case.id.startswith(starts)]


@pytest.mark.parametrize("name", FAITHFUL)
def test_a_faithful_first_attempt_passes_the_starter_suite(name):
    assert run_of(*FAITHFUL[name], STARTER).score == 1


def test_in_pytest_the_starter_suite_has_its_own_tol_unless_one_is_given():
    train, _ = FAITHFUL["constant_step"]
    assert_conforms(train, STARTER[1])
    with pytest.raises(AssertionError, match="would pass at tol"):
        assert_conforms(train, STARTER[1], tol=0.002)


@pytest.mark.parametrize("name", USUAL_MISTAKES)
def test_a_usual_mistake_fails_it_with_its_cause(name):
    train, declared, cause = USUAL_MISTAKES[name]
    run = run_of(train, declared, STARTER[6:8])
    assert [(finding.code, finding.count) for finding in run.findings] == [(cause, 2)]


@pytest.mark.parametrize(
    ("name", "cases", "words"),
    [
        ("c_over_n", ("basics/linear", "basics/rbf-x"), "C/n explains"),
        ("b_nan_if_none_free", ("no-free-vector/poly",), "no support vector is free explains 4"),
        ("decision_leaves_out_b", ("basics/rbf",), '"decision" that leaves out b'),
        ("halved_and_rho", ("columns/linear-s", "row-order/linear-n"), "b with a scaling"),
    ],
)
def test_a_run_leads_with_the_cause_of_its_failures(name, cases, words):
    train, declared, cause = (CAUSES | SLIPS_OF_PORTS)[name]
    run = run_of(train, declared, core(*cases))
    assert words in run.findings[0].message
    assert {outcome.diagnosis[0].code for outcome in run.unexpected} == {cause}


def test_a_trait_of_all_failures_is_named_unless_chance_would_give_it():
    def without_rbf(request):
        return {"status": "unsupported"} if request["kernel"]["type"] == "rbf" else smo(request)

    (finding,) = run_of(without_rbf, {}, core("basics", "imbalance")).findings
    assert finding.message == "only RBF cases fail: 7 of those 7"
    assert run_of(without_rbf, {}, core("basics/linear-xor", "basics/rbf-xor")).findings == []


def test_json_and_junit_carry_the_cause(conform):
    options = ("--case", "cost/linear-C1_*", "--junit", "report.xml")
    ran = conform("doubles_c", *options, "--json")
    assert ran.json["findings"] == [
        {"code": "c_scaled", "message": "2C explains 2 of 2 failures", "count": 2}
    ]
    for case in ran.json["cases"]:
        assert case["diagnosis"] == case["report"]["diagnosis"] != []
    report = ElementTree.parse("report.xml")
    assert report.find(".//system-out").text == "2C explains 2 of 2 failures"
    assert "cause (tested): it solves the problem for 2C" in report.find(".//failure").text
