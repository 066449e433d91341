"""The scoreboard accuses a library only of what is the library's doing."""

import pytest

from benchmarks.scoreboard_evidence import SYMPTOMS, Witness
from refsvm._conformance.judging import attempt
from refsvm._conformance.suites import SUITES, cases_of
from refsvm._conformance.trainers import trainer_of
from tests.conformance.right import EVERYTHING, smo
from tests.conformance.wrong import WRONG, rows_numbered_after_dropping_weightless_ones

CASES = {case.id: case for suite in SUITES for case in cases_of(suite)}


def misreads_b(request):
    answer = smo(request)
    return answer | {"b": -answer["b"]}


@pytest.mark.parametrize(
    ("train", "name", "symptom"),
    [
        (WRONG["rho_for_b"], "intercept/linear-far", "wrong"),
        (WRONG["gamma_halved"], "basics/rbf-xor", "wrong"),
        (WRONG["poly_gamma_ignored"], "cost/poly-C1_16", "wrong"),
        (rows_numbered_after_dropping_weightless_ones, "zero-weight/linear-first", "misnumbered"),
        (smo, "basics/rbf-xor", None),
        (misreads_b, "intercept/linear-far", None),
        (misreads_b, "zero-weight/linear-first", None),
        (WRONG["gamma_1_percent_low"], "basics/rbf-xor", None),
        (lambda request: request["no such key"], "basics/rbf-xor", None),
        (WRONG["rho_for_b"], "offset/rbf-timestamps", None),
    ],
)
def test_only_a_confirmed_failure_has_a_symptom(train, name, symptom):
    witness = Witness(trainer_of(train, EVERYTHING, 60), takes_float32=True)
    code = attempt(witness, CASES[name]).code
    assert (code if code in SYMPTOMS else None) == symptom
