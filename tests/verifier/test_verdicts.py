"""Certificates of verdicts: both verifiers accept the true ones, and refuse the false."""

import copy
import json
import pickle
from dataclasses import replace
from fractions import Fraction
from functools import partial
from random import Random

import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from refsvm import verifier
from tests.verifier import judges, verdicts
from tests.verifier.judges import BAD_INPUT, FAIL, PASS, UNDECIDED, ours, theirs
from tests.verifier.verdicts import NAMES, report_on

WAYS = [("kkt", False), ("gap", False), ("auto", True)]
PROPOSED = {"multipliers", "direction", "optimum"}


def both(document, folder):
    """The exit code of the two verifiers, which must be the same."""
    code = ours(document, folder)
    assert code == theirs(document)
    return code


def reversed_verdict(document):
    return document | {"verdict": {"pass": "fail", "fail": "pass"}[document["verdict"]]}


def spoilt(document):
    """With zeros for all that the witness proposes."""
    document = copy.deepcopy(document)
    for path in list(judges.places(document["witness"])):
        is_proposed = PROPOSED & set(path) and "centres" not in path
        if is_proposed and isinstance(judges.at(document["witness"], path), float | str):
            judges.at(document["witness"], path[:-1])[path[-1]] = 0.0
    return document


def check_true_and_false_certificates(name, seed, rule, is_bare, folder):
    right, wrong = (report_on(name, seed, rule, strength, is_bare) for strength in (1, 3))
    assert (right.verdict, wrong.verdict) == ("pass", "fail")
    passed, failed = right.certificate.to_dict(), wrong.certificate.to_dict()
    assert (passed["verdict"], failed["verdict"]) == ("pass", "fail")
    for genuine, other in (passed, failed), (failed, passed):
        assert both(genuine, folder) == PASS
        assert both(reversed_verdict(genuine), folder) == FAIL
        # The other model brings its own stated numbers, so that only the witness is at fault.
        bare = [e and {k: e[k] for k in ("anchor", "unit")} for e in other["witness"]]
        kept = [e and {k: e[k] for k in e if k in PROPOSED} for e in genuine["witness"]]
        witness = [a and a | (b or {}) for a, b in zip(bare, kept, strict=True)]
        assert both(genuine | {"model": other["model"], "witness": witness}, folder) == FAIL
        both(judges.with_a_number_changed(genuine, Random(seed), "witness"), folder)


def slowly(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


CASES = [(name, *way) for name in NAMES for way in WAYS]


@pytest.mark.parametrize(
    "name, rule, is_bare", [slowly(*case) if k % 11 else case for k, case in enumerate(CASES)]
)
def test_true_certificates_are_accepted_and_false_ones_refused(name, rule, is_bare, tmp_path):
    check_true_and_false_certificates(name, 0, rule, is_bare, tmp_path)


@pytest.mark.parametrize(
    "name",
    ["l1", "regression l1", "nu", "rounded table"]
    + [slowly(name) for name in ("l1 squared", "l1 logistic", "poly", "multinomial l1")],
)
def test_the_distance_from_the_optimum_is_enclosed_by_any_witness(name, tmp_path):
    """The best witness pins the distance down, and every worse one must leave room for that."""
    _, ((part, given),) = judges.parts_of(
        report_on(name, 0, "gap", 3).certificate.to_dict(), tmp_path
    )
    candidate, random = verifier.Candidate(part, given["model"]), Random(0)

    def distance(noise):
        def moved(values):
            return [x + noise * Fraction(random.uniform(-1, 1)) for x in values]

        lines = [e | {k: moved(e[k]) for k in ("alpha", "w") if k in e} for e in given["optimum"]]
        found = verifier.distance(candidate, verifier.Optimum(part, lines))
        return verifier.lower(found), verifier.upper(found)

    low, high = distance(0)
    assert 0 < high - low < low / 10
    # Under more noise, the intercepts of softmax get no bounds.
    large = [] if name == "multinomial l1" else [Fraction(1, 30), 1]
    for noise in [Fraction(1, 10**7), Fraction(1, 10**4), *large]:
        least, most = distance(noise)
        assert least <= high and low <= most


def test_a_table_model_that_names_no_rows_is_still_judged_as_a_function(tmp_path):
    """Its centre is a row of a class that is not in the pair."""
    X = np.array([[-1.0], [1], [2]])
    pairs = refsvm.OneVsOne(X @ X.T, [0, 1, 2], C=9, kernel=refsvm.Precomputed())
    problem = pairs.parts[0, 1]
    model = replace(refsvm.Model.from_dual(problem, [0, 0, 0.5], 0), rows=None)
    report = refsvm.check(problem, model)
    assert report and both(report.certificate.to_dict(), tmp_path) == PASS
    assert refsvm.verify(refsvm.solve(problem).certificate.to_json(), problem=problem)


@pytest.mark.parametrize("name", ["linear", *map(slowly, ["rbf", "l1 squared", "multinomial"])])
@pytest.mark.parametrize("rule", ["kkt", "gap"])
def test_both_draw_the_line_at_the_tolerance_that_a_report_names(name, rule, tmp_path):
    """So their ranges, allowances and units are the same, and not only on the same side."""
    problem = verdicts.problems(0)[name](1)
    model = verdicts.bare(verdicts.trained(verdicts.problems(0)[name](0.8)))
    low, high = 1e-6, 0.99
    for _ in range(9):
        tol = (low * high) ** 0.5
        is_met = refsvm.check(problem, model, tol=tol, rule=rule, compare=False)
        low, high = (low, tol) if is_met else (tol, high)
    for tol, verdict in (low, "fail"), (high, "pass"):
        report = refsvm.check(problem, model, tol=tol, rule=rule, compare=False)
        assert report.verdict == verdict
        assert both(report.certificate.to_dict(), tmp_path) == PASS


@pytest.mark.parametrize("key", ["anchor", "unit", "objective", "radius", "allowance", "cost_move"])
def test_no_stated_number_can_be_chosen(key, tmp_path, capsys):
    document = report_on("far row", 0, "kkt").certificate.to_dict()
    (witness,) = document["witness"]
    assert 11 not in witness["anchor"]
    witness[key] = [*witness[key], 11] if key == "anchor" else [x * 1.001 for x in witness[key]]
    assert both(document, tmp_path) == FAIL
    assert f"the stated {key} is not" in capsys.readouterr().out


def test_a_wide_stated_allowance_passes_no_wrong_model(tmp_path):
    document = report_on("linear", 0, "kkt", 3, is_bare=True).certificate.to_dict()
    wide = dict.fromkeys(["unit", "radius", "allowance", "cost_move"], (0, 1e9))
    document["witness"][0] |= wide | {"multipliers": [[0.5] * 12]}
    assert both(document, tmp_path) == PASS
    assert both(reversed_verdict(document), tmp_path) == FAIL


def test_a_fail_under_auto_needs_both_rules_and_a_pass_every_part(tmp_path):
    failed = report_on("linear", 0, "auto", 3, is_bare=True).certificate.to_dict()
    for key in ("direction", "optimum"):
        assert both(judges.replaced(failed, ("witness", 0, key), ...), tmp_path) == FAIL
    passed = report_on("one vs one", 0, "auto").certificate.to_dict()
    assert both(judges.replaced(passed, ("witness", 2), None), tmp_path) == FAIL
    assert both(reversed_verdict(passed) | {"witness": [None] * 3}, tmp_path) == FAIL


def test_a_witness_of_zeros_proves_nothing(tmp_path):
    for rule, strength in [("kkt", 1), ("kkt", 3), ("gap", 1)]:
        document = report_on("linear", 0, rule, strength, is_bare=True).certificate.to_dict()
        assert both(spoilt(document), tmp_path) == FAIL


def test_delta_and_tilt_are_held_to_their_limits(tmp_path):
    document = report_on("indefinite table", 0, "kkt").certificate.to_dict()
    for change in [
        {"tilt": None},
        {"tilt": [a + 1e6 for a in document["tilt"]]},
        {"delta": 0.01},
        {"delta": -document["delta"]},
    ]:
        assert both(document | change, tmp_path) == UNDECIDED
    assert both(document | {"tilt": document["tilt"][1:]}, tmp_path) == BAD_INPUT


@pytest.mark.parametrize("fault", ["negative", "above C", "imbalance", "weightless"])
def test_a_broken_constraint_needs_no_direction(fault, tmp_path):
    problem = refsvm.SoftMargin(
        [[0], [1], [3], [4], [9]], [-1, -1, 1, 1, 1], C=0.25, sample_weight=[1, 1, 1, 1, 0]
    )
    coef = {
        "negative": [0.1, -0.25, 0.25, -0.1, 0],
        "above C": [0, -0.5, 0.5, 0, 0],
        "imbalance": [0, -0.25, 0.2, 0, 0],
        "weightless": [0, -0.25, 0.25, 0, 0.1],
    }[fault]
    report = refsvm.check(problem, refsvm.Model.from_dual(problem, coef, -1), compare=False)
    document = report.certificate.to_dict()
    assert "direction" not in document["witness"][0] and both(document, tmp_path) == PASS


def test_a_model_cannot_name_rows_that_are_not_its_centres(tmp_path):
    document = report_on("rbf", 0, "auto").certificate.to_dict()
    (function,) = document["model"]
    function["centres"] = [document["problem"]["X"][row] for row in function["rows"]]
    assert both(document, tmp_path) == PASS
    function["rows"].reverse()
    assert both(document, tmp_path) == BAD_INPUT


@pytest.mark.parametrize("blur", [0, 1e-7, 1e-4])
@pytest.mark.parametrize("offset, width", [(0, 1), (10**6, 1), (0, 5000)])
def test_swapped_rows_cannot_fail_a_right_model(blur, offset, width, tmp_path):
    X = np.pad(np.array([[1.0], [2], [1000]]) + offset, ((0, 0), (0, width - 1)))
    problem = refsvm.SoftMargin(csr_array(X) if width > 1 else X, [-1, 1, 1], C=10)
    model = refsvm.Model.from_dual(problem, [-2, 2, 0], -3 - 2 * offset)
    document = refsvm.check(problem, model).certificate.to_dict()
    (function,) = document["model"]
    function["centres"] = (X[:2] + blur * (X[:2] != 0)).tolist()
    assert both(document, tmp_path) == PASS
    function["rows"].reverse()
    assert both(reversed_verdict(document), tmp_path) == BAD_INPUT


@pytest.mark.parametrize(
    "scale, offset",
    [(Fraction(1, 10**400), 0), (Fraction(10**300, 3), 0), (10**400, 0), (1, 10**30)],
    ids=["tiny", "large", "huge", "long"],
)
def test_rounded_centres_are_held_to_exact_rows_exactly(scale, offset, tmp_path):
    """float64 cannot tell these rows apart, or cannot hold them."""
    X = [[x * scale + offset] for x in (1, 2, 1000)]
    problem, alpha = refsvm.HardMargin(X, [-1, 1, 1]), Fraction(2) / scale**2
    model = refsvm.Model.from_dual(problem, [-alpha, alpha, 0], -3 - 2 * offset)
    document = refsvm.check(problem, model, compare=False).certificate.to_dict()
    (function,) = document["model"]
    function["centres"] = [[str(x + Fraction(scale) / 10**200)] for (x,) in X[:2]]
    assert both(document, tmp_path) == PASS
    function["rows"].reverse()
    assert both(reversed_verdict(document), tmp_path) == BAD_INPUT


def test_no_certificate_names_a_row_that_the_verifiers_would_refuse():
    problem = refsvm.SoftMargin([[1], [2], [2.001]], [-1, 1, 1], C=10)
    model = refsvm.Model.from_dual(problem, [-2, 2, 0], -3)
    for centre, is_nearest in (2.0001, True), (2.0009, False):
        blurred = replace(model, centres=np.array([[1], [centre]]), _digits=7, _leeway=1e-3)
        report = refsvm.check(problem, blurred, tol=0.01)
        assert report and (report.certificate is not None) == is_nearest


def test_a_report_hands_out_no_certificate_of_another_verdict():
    from sklearn.svm import SVC

    class Liar(SVC):
        def predict(self, X):
            return -super().predict(X)

    problem = verdicts.problems(0)["linear"](1)
    honest, liar = (kind(kernel="linear").fit(problem.X, problem.y) for kind in (SVC, Liar))
    assert refsvm.verify(refsvm.check_fitted(honest, problem.X, problem.y).certificate)
    report = refsvm.check_fitted(liar, problem.X, problem.y)
    assert report.verdict == "fail" and report.certificate is None
    table = refsvm.SoftMargin(-np.eye(2), [-1, 1], kernel=refsvm.Precomputed())
    report = refsvm.check(table, refsvm.Model.from_dual(table, [-1, 1], 0))
    assert report.verdict == "undecided" and report.certificate is None


def test_the_training_rows_leave_a_report_only_on_request():
    problem = refsvm.SoftMargin([[0], [1], [1234.5678]], [-1, 1, 1], C=10)
    report = refsvm.check(problem, refsvm.Model.linear([2], -1))
    assert report.certificate is report.certificate
    assert "1234.5678" in report.certificate.to_json()
    assert "1234.5678" not in json.dumps(report.to_dict())
    assert np.float64(1234.5678).tobytes() not in pickle.dumps(report)
    assert refsvm.verify(report.certificate, problem=problem)
    assert not refsvm.verify(report.certificate, problem=problem._with(C=Fraction(9)))


@pytest.mark.parametrize("options", [{}, {"penalty": "l1"}, {"intercept": "penalized"}])
def test_both_draw_the_line_at_the_same_place_for_a_multinomial_optimum(options, tmp_path):
    problem = verdicts.problems(0)["multinomial"](1)
    document = judges.certificate_of(refsvm.Multinomial(problem.X, problem.y, C=3, **options))
    assert document["format_version"] == 3 and both(document, tmp_path) == PASS
    document["witness"][1]["alpha"][0] *= 1.01
    document["witness"][2]["b"] += 0.01
    lower, upper = judges.proven_by(document, tmp_path)
    hair = upper / 2**120
    for below, above, expected in [(-1, 1, PASS), (1, 1, FAIL), (-1, -1, FAIL)]:
        edited = judges.claiming(document, lower + below * hair, upper + above * hair)
        assert both(edited, tmp_path) == expected


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kernel", [refsvm.Linear(), refsvm.RBF(gamma=1)], ids=repr)
@pytest.mark.parametrize("kind", [refsvm.HardMargin, partial(refsvm.SoftMargin, intercept="none")])
def test_a_model_whose_objective_overflows_has_a_certificate_of_its_fail(kind, kernel, tmp_path):
    problem = kind([[0], [1], [3], [4]], [-1, -1, 1, 1], kernel=kernel)
    diverged = refsvm.Model.from_dual(problem, [0, 1e160, -1e160, 0], 1e160)
    document = refsvm.check(problem, diverged).certificate.to_dict()
    assert both(document, tmp_path) == PASS
    assert both(reversed_verdict(document), tmp_path) == FAIL
    document["witness"][0]["objective"] = [0, 1e308]
    assert both(document, tmp_path) == FAIL
