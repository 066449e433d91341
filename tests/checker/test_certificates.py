import json
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

import refsvm
from tests.problems import overlapping

X, y = overlapping(rows=12)
PROBLEMS = {
    "linear": refsvm.SoftMargin(X, y),
    "rbf": refsvm.SoftMargin(X, y, kernel=refsvm.RBF(sigma=3), class_weight="balanced"),
    "poly": refsvm.HardMargin(X, y, kernel=refsvm.Polynomial(4, coef0=1)),
    "precomputed": refsvm.SoftMargin(X @ X.T + np.eye(12), y, kernel=refsvm.Precomputed()),
    "sparse": refsvm.Hinge(csr_array(X), np.where(y > 0, "b", "a"), lam=Fraction(1, 3)),
    "regression": refsvm.Regression(X, X[:, 0] ** 2, intercept="penalized"),
    "pairs": refsvm.OneVsOne(X, np.arange(12) % 3, sample_weight=np.arange(12)),
    "rest": refsvm.OneVsRest(X, np.arange(12) % 3, class_weight={1: 0.1}),
}


@pytest.fixture(params=PROBLEMS)
def certificate(request):
    return refsvm.solve(PROBLEMS[request.param]).certificate.to_dict()


@pytest.mark.parametrize("name", PROBLEMS)
@pytest.mark.parametrize("rtol", [1e-8, 1e-30])
def test_a_certificate_verifies_in_every_form(name, rtol, tmp_path):
    solution = refsvm.solve(PROBLEMS[name], rtol=rtol)
    made = solution.certificate
    made.save(tmp_path / "proof.json")
    for form in (made, made.to_dict(), made.to_json(), tmp_path / "proof.json"):
        report = refsvm.verify(form)
        assert report and report.optimum in solution.objective


@pytest.mark.parametrize(("end", "factor"), [("lower", 1 + 1e-7), ("upper", 1 - 1e-7)])
def test_a_narrowed_bound_is_rejected(certificate, end, factor):
    certificate["objective"][end] *= factor
    report = refsvm.verify(certificate)
    assert report.verdict == "fail" and report.findings[0].code == "unsupported_claim"


def test_a_widened_bound_is_still_true(certificate):
    certificate["objective"] = {"lower": 0, "upper": certificate["objective"]["upper"] * 2}
    assert refsvm.verify(certificate)


def test_a_changed_coefficient_is_rejected(certificate):
    witness = certificate["witness"]
    alpha = (witness[0] if isinstance(witness, list) else witness)["alpha"]
    place = max(range(len(alpha)), key=lambda k: Fraction(alpha[k]))
    alpha[place] = float(Fraction(alpha[place])) / 2
    assert refsvm.verify(certificate).verdict == "fail"


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("linear", {"C": 1.001}),
        ("linear", {"C": 0.999}),
        ("linear", {"y": [1, *y[1:].tolist()]}),
        ("linear", {"intercept": "none"}),
        ("linear", {"loss": "squared_hinge"}),
        ("rbf", {"kernel": {"type": "rbf", "gamma": 0.056}}),
        ("rbf", {"kernel": {"type": "linear"}}),
        ("regression", {"epsilon": 0.11}),
    ],
)
def test_a_changed_problem_is_rejected(name, change):
    certificate = refsvm.solve(PROBLEMS[name]).certificate.to_dict()
    certificate["problem"] |= change
    assert refsvm.verify(certificate).verdict == "fail"


def test_non_separability_is_proven_exactly():
    with pytest.raises(refsvm.NotSeparableError) as raised:
        refsvm.solve(refsvm.HardMargin([[0, 0], [2, 0], [1, 0]], [1, 1, -1]))
    certificate = raised.value.certificate.to_dict()
    assert refsvm.verify(certificate)
    assert refsvm.verify(certificate | {"witness": {"alpha": [0, 0, 0]}}).verdict == "fail"
    assert refsvm.verify(certificate | {"witness": {"alpha": [-1, -1, -2]}}).verdict == "fail"
    bent = certificate["problem"] | {"kernel": {"type": "rbf", "gamma": 1e-9}}
    assert refsvm.verify(certificate | {"problem": bent}).verdict == "fail"
    certificate["problem"]["X"][2][1] = 2.0**-1000
    assert refsvm.verify(certificate).verdict == "fail"


def test_an_indefinite_kernel_cannot_be_certified():
    singular = refsvm.SoftMargin(X @ X.T, y, kernel=refsvm.Precomputed())
    certificate = refsvm.solve(singular).certificate.to_dict()
    assert certificate["delta"] > 0
    assert refsvm.verify(certificate | {"delta": 0.0}).verdict == "undecided"
    certificate["problem"]["X"][0][0] = -1.0
    assert refsvm.verify(certificate).verdict == "undecided"


def test_a_newer_format_is_named(certificate):
    with pytest.raises(refsvm.InputError, match="format_version 4"):
        refsvm.verify(certificate | {"format_version": 4})


def test_verify_runs_no_solver(tmp_path):
    refsvm.solve(PROBLEMS["rbf"]).certificate.save(tmp_path / "proof.json")
    script = """
import sys
from refsvm import verify
def watch(frame, event, argument):
    assert "_solvers" not in frame.f_code.co_filename
sys.setprofile(watch)
assert verify(sys.argv[1])
print(sorted({"cvxpy", "sympy", "z3", "numba", "hypothesis", "matplotlib"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, tmp_path / "proof.json"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.strip() == b"[]"


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 2)):
            yield from places(value[key], (*path, key))


junk = st.sampled_from(
    [None, True, -1, 0, 1e308, 5e-324, 10**30, "", "1/0", "1/3", "x", [], [[]], {}, [1], "9" * 5000]
)
TEXTS = [refsvm.solve(problem).certificate.to_json() for problem in PROBLEMS.values()]


@settings(max_examples=200)
@given(st.sampled_from(TEXTS), junk, st.data())
def test_a_damaged_certificate_gives_a_report_or_an_input_error(text, value, data):
    document = inner = json.loads(text)
    *parents, last = data.draw(st.sampled_from(list(places(document))[1:]))
    for key in parents:
        inner = inner[key]
    inner[last] = value
    try:
        json.dumps(refsvm.verify(document).to_dict(), allow_nan=False)
    except refsvm.InputError as error:
        assert str(error).startswith("the certificate: ")
    with pytest.raises(refsvm.InputError, match=r"^the certificate: "):
        refsvm.verify(text[: data.draw(st.integers(1, len(text) - 2))])
