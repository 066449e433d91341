"""What can be said of the Coq proofs without Coq. tests/slow/test_coq.py runs them."""

import json
import re
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import refsvm
from refsvm import equations as eq
from refsvm._io.certificate import parse_certificate
from refsvm._study.coq import definitions, optimum, problems, verdicts
from refsvm._study.coq.running import sources, theorem_names
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.certificates.claims import Claim
from tests.docs.reading import ROOT
from tests.proofs.certificates import BELL, POLY, PROBLEMS, X, three, y
from tests.verifier.verdicts import report_on

SOURCES = sources()


@pytest.fixture(scope="module")
def certificate():
    return refsvm.solve(refsvm.SoftMargin(X, np.where(y > 0, 'a". Admitted', "(*"))).certificate


def test_the_stored_definitions_are_current():
    for name, text in definitions.generated_files().items():
        assert (ROOT / "proofs/coq" / name).read_text(encoding="utf-8") == text, "run: make pages"


def test_a_changed_equation_changes_each_definition_that_calls_it(monkeypatch):
    monkeypatch.setattr(eq.margin, "__code__", (lambda y, f: y + f).__code__)
    changed = set(sources()["Equations"].split("\n\n")) - set(SOURCES["Equations"].split("\n\n"))
    names = {re.search(r"Definition (\w+)", block)[1] for block in changed}
    assert names >= {"margin", "lagrangian", "hard_margin_primal", "hinge_objective"}
    assert "dual_objective" not in names


def test_each_generated_definition_is_held_to_the_lectures_formula():
    for name in re.findall(r"^Definition (\w+)", SOURCES["Equations"], re.MULTILINE):
        assert re.search(rf"Fact [^.]*\b{name}\b", SOURCES["Formulas"]), name


def test_each_theorem_that_a_claim_names_exists(claims):
    named = {name for claim in claims.values() for name in claim.theorems}
    assert len(named) > 10
    assert named <= set(theorem_names(SOURCES))
    uncovered = [claim.id for claim in claims.values() if claim.citations and not claim.theorems]
    assert uncovered == ["rbf-has-infinitely-many-features"]


def test_without_coq_the_commands_say_how_to_get_it(cli, certificate, tmp_path, monkeypatch):
    certificate.save(tmp_path / "proof.json")
    monkeypatch.setenv("PATH", str(tmp_path))
    for words in (["prove"], ["verify", tmp_path / "proof.json"]):
        ran = cli(*words, "--coq")
        assert (ran.code, "apt-get install coq" in ran.err) == (2, True)


def test_no_label_reaches_coq(certificate):
    assert not re.search(r'"|Admitted|\(\*', optimum.question(certificate._claim).text)


def test_what_coq_does_not_take_is_named():
    assert {problems.not_covered(Claim(each, 0.0)) for each in PROBLEMS.values()} == {None}
    assert "Multinomial" in problems.not_covered(Claim(refsvm.Multinomial(X, three), 0.0))


def test_multipliers_do_not_hide_that_a_fail_under_auto_needs_the_gap_rule():
    document = report_on("linear", 0, "auto", strength=3, is_bare=True).certificate.to_dict()
    document["witness"][0]["multipliers"] = [[0] * 12]
    claim = parse_certificate(json.dumps(document).encode(), "the certificate")._claim
    assert "needs the rule gap" in verdicts.not_covered(claim)
    passing = report_on("linear", 0, "auto", is_bare=True).certificate._claim
    assert verdicts.not_covered(passing) is None


def test_the_lectures_problems_reach_coq_in_the_form_that_its_theorems_are_about(certificate):
    assert "lecture_form Hinge" in optimum.question(certificate._claim).text
    for name, is_plain in (("hard", True), ("weights", False), ("nu", False)):
        asked = optimum.question(refsvm.solve(PROBLEMS[name]).certificate._claim)
        assert ("lecture_form" in asked.text) is is_plain


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((1000, 101), {}, "101,000 entries"),
        ((3002, 1), {}, "3,002 rows"),
        ((302, 1), {"kernel": POLY}, "302 rows"),
        ((302, 1), {"kernel": BELL}, "302 rows"),
        ((300, 100), {"kernel": BELL}, "steps"),
        ((100, 2), {"kernel": refsvm.Polynomial(50, coef0=1)}, "steps"),
        ((10, 2), {"C": Fraction(1, 3**20_000)}, "bits"),
    ],
)
def test_beyond_a_limit_nothing_is_sent(certificate, shape, options, words):
    rows = np.random.default_rng(0).normal(size=shape)
    problem = refsvm.SoftMargin(rows, np.arange(len(rows)) % 2, **options)
    large = replace(certificate._claim, problem=problem, witnesses=(Witness(np.ones(len(rows))),))
    with pytest.raises(OutOfReachError, match=words):
        optimum.question(large)
