"""Coq's checker on real certificates, true and false. `make coq` builds the theorems."""

import re
import shutil
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

import refsvm
from refsvm._io.certificate import parse_certificate
from refsvm._study.coq import translation
from refsvm._study.coq.running import Coq, CoqError
from refsvm._study.coq.theorems import require_no_shortcut
from refsvm._study.coq.verifying import verified_by_coq
from refsvm._trusted.bounds.witness import Overlap, Witness
from tests.docs.reading import ROOT
from tests.proofs.certificates import PROBLEMS, TABLE, X, apart, beyond, y

pytestmark = pytest.mark.skipif(not shutil.which("coqc"), reason="Coq is not installed")
STORED = sorted((ROOT / "tests/formats/stored").glob("certificate-v1-*.json"))


@pytest.fixture(scope="module")
def coq():
    with Coq() as session:
        yield session


def answer(coq, text):
    return re.search(r"= (\w+)", coq.compile(coq.add(text))[0])[1]


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_each_formulation_is_accepted_and_a_false_end_is_not(coq, problem):
    certificate = refsvm.solve(problem).certificate
    (asked,) = re.findall(r"Eval .*\n", text := translation.question(certificate))
    for end in ("lower", "upper"):
        text += translation.question(beyond(certificate, end)).splitlines(keepends=True)[-1]
    assert text.count(asked) == 1
    answers = re.findall(r"= (\w+)", coq.compile(coq.add(text))[0])
    assert answers == ["Accepted", "LowerUnproven", "UpperUnproven"]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_released_certificate_passes_unless_its_kernel_is_rbf(coq, path):
    report = verified_by_coq(parse_certificate(path.read_bytes(), path.name), coq)
    if "rbf" in path.name:
        assert (report.verdict, "RBF" in report.findings[0].message) == ("undecided", True)
    else:
        assert report.verdict == "pass"


def test_breast_cancer_passes(coq):
    certificate = refsvm.solve(refsvm.SoftMargin(*load_breast_cancer(return_X_y=True))).certificate
    report = verified_by_coq(certificate, coq)
    assert report.verdict == "pass"
    assert (report.optimum.exact_lower, report.optimum.exact_upper) == certificate._claim


def test_a_bound_that_is_false_by_a_hair_fails(coq):
    problem = refsvm.HardMargin([[-1], [1]], [-1, 1])
    half, hair = Fraction(1, 2), Fraction(1, 10**400)
    certificate = replace(refsvm.solve(problem).certificate, _witnesses=(Witness(np.full(2, 0.5)),))
    assert verified_by_coq(replace(certificate, _claim=(half, half)), coq)
    for claim, end in (((half + hair, 1), "lower"), ((0, half - hair), "upper")):
        report = verified_by_coq(replace(certificate, _claim=claim), coq)
        assert (report.verdict, end in report.findings[0].message) == ("fail", True)


def test_a_witness_that_does_not_separate_fails(coq):
    certificate = refsvm.solve(refsvm.HardMargin(apart, y)).certificate
    wrong = replace(certificate, problem=refsvm.HardMargin(X, y), _claim=(0, 10**9))
    assert verified_by_coq(wrong, coq).verdict == "fail"


def test_only_true_weights_show_that_the_classes_overlap(coq):
    with pytest.raises(refsvm.NotSeparableError) as refused:
        refsvm.solve(refsvm.HardMargin(X, y))
    certificate = refused.value.certificate
    assert verified_by_coq(certificate, coq)
    for change in ({"problem": refsvm.HardMargin(apart, y)}, {"_witnesses": (Overlap(0.0 * y),)}):
        assert verified_by_coq(replace(certificate, **change), coq).verdict == "fail"


def test_coq_itself_checks_that_a_table_is_semi_definite(coq):
    problem = refsvm.SoftMargin([[2, 1], [1, 2]], [-1, 1], kernel=TABLE)
    text = translation.question(refsvm.solve(problem).certificate)
    assert text.count("[Plus [1]; Plus [2]]") == 1
    assert answer(coq, text.replace("[Plus [1]; Plus [2]]", "[Plus [3]; Plus [2]]")) == "NotMercer"


@pytest.mark.parametrize(
    "text",
    [
        "Lemma taken : False. Admitted.",
        "Unset Guard Checking. Fixpoint taken (n : nat) : False := taken n.",
    ],
)
def test_a_shortcut_is_found(coq, text):
    coq.compile(module := coq.add(text))
    with pytest.raises(CoqError, match=f"{module}.taken"):
        require_no_shortcut(coq, [module])
