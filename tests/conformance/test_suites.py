"""The fixed cases: right trainers pass them, wrong ones fail them, and they never change."""

import hashlib
import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import pytest

from refsvm import solve
from refsvm._conformance.case import problem_of
from refsvm._conformance.judging import attempt
from refsvm._conformance.protocol import TEXTBOOK
from refsvm._conformance.search import shrink
from refsvm._conformance.suites import KINDS, SUITE_VERSION, SUITES, cases_of
from refsvm._conformance.trainers import trainer_of
from tests.conformance.right import EVERYTHING, RIGHT
from tests.conformance.wrong import BEYOND_CORE, MISTAKES

pytestmark = pytest.mark.slow

TOL = 2e-3
CORE = cases_of("core")
FLAGGED = {
    "no-free-vector": ("none_free",),
    "regression": ("svr_", "epsilon_"),
    "hard-margin": ("hard_margin", "infeasible"),
    "cost": ("^c_", "_c$", "ridge"),
    "imbalance": ("balanced",),
    "intercept": ("^b_", "rho_", "penalised"),
    "row-order": ("first_", "last_row", "grouped", "rows_numbered"),
    "scaling": ("standardised", "centred", "pruned", "half_precision$", "two_decimal"),
    "rbf-kernel": ("^gamma_",),
    "poly-kernel": ("poly_", "coef0", "degree"),
    "columns": ("column", "min_max", "empty_rows"),
    "duplicates": ("duplicates", "curvature"),
    "sample-weight": ("weight",),
    "convergence": ("stops_", "256_rows", "cache"),
    "basics": ("",),
}
"""For each family of `core`, patterns for the names of the mistakes that it is there to catch."""


def family_for(name):
    name = name.removeprefix("w_only_")
    return next(key for key, patterns in FLAGGED.items() if re.search("|".join(patterns), name))


def outcomes(train, declared, cases, tol=TOL):
    trainer = trainer_of(train, declared, 60)
    return (attempt(trainer, replace(case, _tol=tol)) for case in cases)


def first_failure(train, declared, cases):
    return next((each for each in outcomes(train, declared, cases) if each.verdict == "fail"), None)


def digest(case):
    """Of the values, and not of how some library prints them."""
    text = json.dumps(msgspec.to_builtins(case._request), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def test_an_id_stands_for_the_same_problem_for_good():
    """A new case takes a new line in the file, and a new version. No line may ever change."""
    lines = Path(__file__).with_name("case_digests.txt").read_text().splitlines()
    pinned = [line.split() for line in lines]
    present = [[suite, case.id, digest(case)] for suite in SUITES for case in cases_of(suite)]
    assert sorted(line[1:] for line in pinned) == sorted(present)
    assert max(int(line[0]) for line in pinned) == SUITE_VERSION
    assert len({name for _, name, _ in present}) == len(present)


def test_core_is_large_flagged_and_exact_in_float32():
    assert len(CORE) >= 150
    for case in CORE:
        request, kernel = case._request, case._request.kernel
        settings = [request.C, request.epsilon, kernel.gamma, kernel.coef0]
        numbers = [*np.ravel(request.X + request.probe), *request.y, *(request.sample_weight or [])]
        numbers = np.array(numbers + [each for each in settings if each is not None])
        assert (numbers.astype(np.float32) == numbers).all(), case.id
        assert KINDS[case.catches]


def test_the_cases_without_a_free_vector_leave_b_open():
    for case in CORE:
        if case.catches == "no-free-vector":
            b = solve(problem_of(case._request, TEXTBOOK)).intercept
            assert b.upper - b.lower > 2 * TOL, case.id


def assert_passes_core_with_room_to_spare(name):
    asked = [each for each in outcomes(*RIGHT[name], CORE, TOL / 2) if each.was_asked]
    assert len(asked) > 70
    assert [each.case.id for each in asked if each.verdict != "pass"] == []


def test_a_right_trainer_passes_core_with_room_to_spare():
    assert_passes_core_with_room_to_spare("smo_w_only")


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_fails_in_the_family_that_is_flagged_for_it(name):
    cases = [case for case in CORE if case.catches == family_for(name)]
    assert first_failure(*MISTAKES[name], cases) is not None


@pytest.mark.parametrize(("train", "family"), BEYOND_CORE.items())
def test_extreme_has_the_faults_that_stock_libraries_share(train, family):
    cases = [case for case in cases_of("extreme") if case.catches == family]
    assert first_failure(train, EVERYTHING, cases) is not None


@pytest.mark.parametrize(
    "name",
    ["gamma_2_percent_high", "b_mean_if_none_free", "last_row_ignored", "weights_normalised"],
)
def test_a_failure_shrinks_to_a_few_plain_rows_that_a_right_trainer_passes(name):
    cases = [case for case in CORE if len(case._request.X) >= 12]
    failure = first_failure(*MISTAKES[name], cases)
    small = shrink(trainer_of(*MISTAKES[name], 60), failure)
    X = np.array(small.case._request.X)
    assert small.code == failure.code
    assert X.shape[0] <= 4 and X.shape[1] <= 2
    assert ((4 * X).round() == 4 * X).all()
    assert next(outcomes(*RIGHT["clarabel_dual"], [small.case])).verdict == "pass"


def test_a_large_failure_that_cannot_shrink_is_not_tried_for_long():
    sizes = []

    def fails_on_many_rows(request):
        sizes.append(len(request["y"]))
        return None if sizes[-1] > 256 else {"status": "unsupported"}

    failure = first_failure(fails_on_many_rows, {}, [c for c in CORE if c.id.endswith("n260")])
    small = shrink(trainer_of(fails_on_many_rows, {}, 60), failure)
    assert small.code == failure.code
    assert 10 < len(sizes) < 200


def test_the_docs_list_every_family():
    page = (Path(__file__).parents[2] / "docs" / "protocol.md").read_text(encoding="utf-8")
    counts = Counter(case.catches for suite in SUITES for case in cases_of(suite))
    for kind, count in counts.items():
        assert f"| `{kind}` | {count} | {KINDS[kind].rstrip('.')} |" in page
