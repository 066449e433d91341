"""Coq's checker on real certificates, true and false. `make coq` builds the theorems."""

import json
import re
import shutil
from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer
from sklearn.svm import SVC, LinearSVC

import refsvm
from refsvm._io.certificate import parse_certificate
from refsvm._study.coq import optimum, verdicts
from refsvm._study.coq.running import Coq, CoqError, require_no_shortcut
from refsvm._study.coq.verifying import verified_by_coq
from refsvm._trusted.bounds.witness import Overlap, Witness
from tests.docs.reading import ROOT
from tests.proofs.certificates import BELL, PROBLEMS, TABLE, X, apart, beyond, y
from tests.verifier import judges
from tests.verifier.verdicts import report_on

pytestmark = pytest.mark.skipif(not shutil.which("coqc"), reason="Coq is not installed")
STORED = sorted((ROOT / "tests/formats/stored").glob("certificate-v[12]-*.json"))
CODES = {"pass": judges.PASS, "fail": judges.FAIL, "undecided": judges.UNDECIDED}


@pytest.fixture(scope="module")
def coq():
    with Coq() as session:
        yield session


def answers(coq, *texts):
    """One run of Coq for several questions."""
    joined = "".join(f"Module Q{k}.\n{text}End Q{k}.\n" for k, text in enumerate(texts))
    return re.findall(
        r"= \[?(\w+)", coq.compile(coq.add(texts[0].partition("\n")[0] + "\n" + joined))[0]
    )


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_each_formulation_is_accepted_and_a_false_end_is_not(coq, problem):
    claim = refsvm.solve(problem).certificate._claim
    claims = claim, beyond(claim, "lower"), beyond(claim, "upper")
    found = answers(coq, *(optimum.question(each).text for each in claims))
    assert found == ["Accepted", "LowerUnproven", "UpperUnproven"]


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_released_certificate_passes(coq, path):
    claim = parse_certificate(path.read_bytes(), path.name)._claim
    assert verified_by_coq(claim, coq).verdict == "pass"


def three_codes(coq, document, folder):
    """What verifier.py, `verify` and Coq say."""
    claim = parse_certificate(json.dumps(document).encode(), "it")._claim
    by_coq = CODES[verified_by_coq(claim, coq).verdict]
    return judges.ours(document, folder), judges.theirs(document), by_coq


@pytest.mark.parametrize("seed", [1, 4, 6, 7, 15, 21])
def test_three_verifiers_agree_on_generated_certificates_and_their_edits(coq, seed, tmp_path):
    genuine, random = judges.certificate_of(judges.problem_of(seed)), Random(seed)
    assert three_codes(coq, genuine, tmp_path) == (judges.PASS,) * 3
    edited = judges.with_a_number_changed(genuine, random, "witness")
    assert len(set(three_codes(coq, edited, tmp_path))) == 1
    if genuine.get("delta"):
        assert len(set(three_codes(coq, genuine | {"format_version": 1}, tmp_path))) == 1


NEAR = np.array([[1 + 2.0**-27], [1 - 2.0**-27]])
TWINS = np.ones((2, 2))


@pytest.mark.parametrize(
    ("version", "K", "delta", "code"),
    [
        (2, NEAR @ NEAR.T, 2.0**-42, judges.FAIL),  # c'Kc is 0, and Kc is not
        (2, TWINS, 2.0**-42, judges.PASS),
        (2, TWINS, 0, judges.PASS),
        (1, TWINS, 2.0**-42, judges.FAIL),  # about K + delta I, which separates all
        (2, np.array([[1.0, 2], [2, 3]]), 0, judges.UNDECIDED),  # far from semi-definite
    ],
)
def test_three_verifiers_agree_on_an_overlap_under_a_table(coq, version, K, delta, code, tmp_path):
    problem = {
        "type": "hard_margin",
        "kernel": {"type": "precomputed"},
        "y": [1, -1],
        "X": K.tolist(),
    }
    document = {"format_version": version, "kind": "not_separable", "delta": delta}
    document |= {"problem": problem, "witness": {"alpha": [1, 1]}}
    assert three_codes(coq, document, tmp_path) == (code,) * 3


def test_an_optimum_that_comes_from_delta_alone_is_undecided(coq, tmp_path):
    problem = {"type": "hard_margin", "kernel": {"type": "precomputed"}, "y": [1, -1]}
    document = {"format_version": 1, "kind": "optimum", "delta": 2.0**-42}
    document |= {"problem": problem | {"X": TWINS.tolist()}, "witness": {"alpha": [2**42] * 2}}
    document["objective"] = {"lower": 2**42, "upper": 2**42}
    assert three_codes(coq, document, tmp_path)[1:] == (judges.UNDECIDED,) * 2


def test_under_rbf_only_equal_points_overlap(coq):
    with pytest.raises(refsvm.NotSeparableError) as refused:
        refsvm.solve(refsvm.HardMargin(X[[0, 1, 2, 0]], y[:4], kernel=BELL))
    claim = refused.value.certificate._claim
    assert verified_by_coq(claim, coq).verdict == "pass"
    moved = refsvm.HardMargin(X[[0, 1, 2, 0]] + np.eye(4, 2) * 1e-15, y[:4], kernel=BELL)
    assert verified_by_coq(replace(claim, problem=moved), coq).verdict == "fail"


def test_breast_cancer_passes(coq):
    claim = refsvm.solve(refsvm.SoftMargin(*load_breast_cancer(return_X_y=True))).certificate._claim
    report = verified_by_coq(claim, coq)
    assert report.verdict == "pass"
    assert (report.optimum.exact_lower, report.optimum.exact_upper) == (claim.lower, claim.upper)


def test_a_bound_that_is_false_by_a_hair_fails(coq):
    problem = refsvm.HardMargin([[-1], [1]], [-1, 1])
    half, hair = Fraction(1, 2), Fraction(1, 10**400)
    claim = replace(refsvm.solve(problem).certificate._claim, witnesses=(Witness(np.full(2, 0.5)),))
    assert verified_by_coq(replace(claim, lower=half, upper=half), coq)
    for lower, upper, end in ((half + hair, 1, "lower"), (0, half - hair, "upper")):
        report = verified_by_coq(replace(claim, lower=lower, upper=upper), coq)
        assert (report.verdict, end in report.findings[0].message) == ("fail", True)


def test_a_witness_that_does_not_separate_fails(coq):
    claim = refsvm.solve(refsvm.HardMargin(apart, y)).certificate._claim
    wrong = replace(claim, problem=refsvm.HardMargin(X, y), lower=0, upper=10**9)
    assert verified_by_coq(wrong, coq).verdict == "fail"


def test_only_true_weights_show_that_the_classes_overlap(coq):
    with pytest.raises(refsvm.NotSeparableError) as refused:
        refsvm.solve(refsvm.HardMargin(X, y))
    claim = refused.value.certificate._claim
    assert verified_by_coq(claim, coq)
    for change in ({"problem": refsvm.HardMargin(apart, y)}, {"overlap": Overlap(0.0 * y)}):
        assert verified_by_coq(replace(claim, **change), coq).verdict == "fail"


def test_coq_itself_checks_that_a_table_is_semi_definite(coq):
    problem = refsvm.SoftMargin([[2, 1], [1, 2]], [-1, 1], kernel=TABLE)
    text = optimum.question(refsvm.solve(problem).certificate._claim).text
    assert text.count("[Plus [1]; Plus [2]]") == 1
    indefinite = text.replace("[Plus [1]; Plus [2]]", "[Plus [3]; Plus [2]]")
    assert answers(coq, indefinite) == ["NotMercer"]


@pytest.mark.parametrize(
    ("true", "too_small"),
    [
        ("(error * (4548635623644201 / 2 ^ 52))", "(error * 1)"),
        ("(length + 5)", "(length + 4)"),
    ],
)
def test_a_constant_that_is_too_small_breaks_the_rounding_proof(coq, true, too_small):
    assert true in coq.sources["Constants"]
    texts = [coq.sources[name] for name in ("Constants", "FloatTier", "Rounding")]
    joined = re.sub(r" (Constants|FloatTier)\.$", ".", "".join(texts), flags=re.MULTILINE)
    with pytest.raises(CoqError, match="Tactic failure"):
        coq.compile(coq.add(joined.replace(true, too_small)))


def test_a_missing_library_is_named_with_its_package(coq):
    with pytest.raises(refsvm.InputError, match=r"library Flocq.*apt-get install.*libcoq-flocq"):
        coq.compile(coq.add("From Flocq Require NoSuchFile."))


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


@pytest.mark.parametrize(
    "name",
    ["far row", "sparse", "poly", "hard", "l1 logistic", "regression rbf", "one class", "table"],
)
def test_coq_alone_tells_a_true_verdict_from_one_about_another_model(coq, name):
    """refsvm's own checker, which goes first in `verify --coq`, is left out here."""
    passed, failed = (report_on(name, 0, "kkt", strength).certificate._claim for strength in (1, 3))
    asked = [verdicts.question(each, 120)[0].text for each in (passed, failed)]
    asked.append(verdicts.question(replace(failed, models=passed.models), 120)[0].text)
    # The pass again, for a model whose w is 10% longer.
    longer = r"model := fun r => Qmult (11 # 10) (\1 r)"
    asked.append(re.sub(r"model := (\w+)", longer, asked[0]))
    assert answers(coq, *asked) == ["Accepted", "Accepted", "Unproven", "Unproven"]


@pytest.mark.parametrize(
    "trainer",
    [SVC(kernel="linear"), SVC(gamma=0.5), LinearSVC(tol=1e-8, max_iter=100_000, random_state=0)],
    ids=["LIBSVM, linear", "LIBSVM, RBF", "LIBLINEAR"],
)
def test_three_verifiers_agree_on_verdicts_about_real_models(coq, trainer, tmp_path):
    rows = np.random.default_rng(1).normal(size=(30, 3))
    labels = np.sign(rows[:, 0] + rows[:, 1] * rows[:, 2])
    documents = []
    for C in (1, 0.3):
        fit = clone(trainer).set_params(C=C).fit(rows, labels).set_params(C=1)
        report = refsvm.check_fitted(fit, rows, labels, rule="kkt")
        documents.append(report.certificate.to_dict())
    assert [each["verdict"] for each in documents] == ["pass", "fail"]
    for genuine, other in (documents, documents[::-1]):
        assert three_codes(coq, genuine, tmp_path) == (judges.PASS,) * 3
        for key in ("verdict", "model"):
            assert three_codes(coq, genuine | {key: other[key]}, tmp_path) == (judges.FAIL,) * 3


@pytest.mark.parametrize(
    ("name", "rule", "words"),
    [
        ("linear", "gap", "--rule kkt"),
        ("crammer singer", "kkt", "CrammerSinger"),
        ("rounded table", "kkt", "not itself positive semi-definite"),
        ("logistic rbf", "kkt", "penalised intercept"),
    ],
)
def test_a_verdict_that_coq_does_not_take_is_undecided_by_name(coq, name, rule, words):
    report = verified_by_coq(report_on(name, 0, rule).certificate._claim, coq)
    assert (report.verdict, words in report.findings[0].message) == ("undecided", True)


def test_a_logistic_pass_with_a_margin_of_over_a_thousand_is_accepted(coq):
    problem = refsvm.SoftMargin(np.r_[apart, [[900, 900]]], np.r_[y, 1], loss="logistic")
    model = refsvm.solve(problem).model
    assert model.decision_function([[900, 900]]) > 1000
    assert verified_by_coq(refsvm.check(problem, model, rule="kkt").certificate._claim, coq)
