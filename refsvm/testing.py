"""pytest helpers that hold any SVM to refsvm's conformance suite.

```python
from sklearn.svm import SVC
from refsvm.testing import assert_conforms, parametrize_with_cases

@parametrize_with_cases()
def test_my_svm(case):
    assert_conforms(SVC(), case)
```
"""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn, cast

import pytest

from refsvm._api.check import DEFAULT_TOL, RULES, checked_tol
from refsvm._conformance.baseline import EMPTY, Baseline, read_baseline
from refsvm._conformance.case import Case, problem_of, reason_to_skip
from refsvm._conformance.child import DEFAULT_TIMEOUT, checked_timeout
from refsvm._conformance.findings import explain
from refsvm._conformance.judging import Outcome, attempt
from refsvm._conformance.protocol import PLAIN, greeting_with
from refsvm._conformance.runner import described
from refsvm._conformance.search import MAX_ROWS, can_draw, random_request
from refsvm._conformance.shapes import Draws
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of
from refsvm._errors import InputError
from refsvm._trusted.validation import choice

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from refsvm._trusted.formulations import Single

__all__ = ["Case", "assert_conforms", "parametrize_with_cases", "problems", "random_cases"]


@dataclass(frozen=True, repr=False, kw_only=True)
class _CaseWithBaseline(Case):
    _baseline: Baseline


def parametrize_with_cases(
    suite: str = "core", *, baseline: str | os.PathLike[str] | None = None
) -> pytest.MarkDecorator:
    """Run a test once for each case of a suite, such as "extreme", as its argument `case`.

    The failures in a `baseline` file, as `refsvm conform` writes it, are expected. A case fails
    all the same if it has become worse than the file records.
    """
    if callable(suite):
        raise InputError("Write @parametrize_with_cases(), with the parentheses.")
    known = EMPTY if baseline is None else read_baseline(os.fspath(baseline))
    expected = pytest.mark.xfail(reason="in the baseline", raises=AssertionError, strict=False)
    entries = []
    for case in cases_of(suite):
        held = case if baseline is None else _CaseWithBaseline(**vars(case), _baseline=known)
        marks = [expected] if case.id in known.failures else []
        entries.append(pytest.param(held, id=case.id, marks=marks))
    return pytest.mark.parametrize("case", entries)


def assert_conforms(
    trainer: Any,
    case: Case,
    *,
    tol: float = DEFAULT_TOL,
    rule: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    fork: bool | None = None,
    **declared: Any,
) -> None:
    """Raise AssertionError, with the report, unless the trainer is proven to solve the case.

    `trainer` is a function from a request to a reply, an unfitted estimator with scikit-learn's
    interface, or a command as a list of words. `declared` takes the keys of the protocol's
    greeting, such as `kernels=["linear"]`. A case that needs anything else is skipped.

    With `fork`, a function or estimator runs in a forked process, so that a hang or crash in
    compiled code fails only its case. That is the default for the cases of "extreme".
    The cases of "starter" have a default `tol` of their own. `rule` is that of `check`.
    """
    __tracebackhide__ = True
    if not isinstance(case, Case):
        raise InputError("assert_conforms takes the trainer first, and then the test's `case`.")
    # The default is told by identity, so that a 0.002 that the caller wrote is not taken for it.
    tol = case._tol if tol is DEFAULT_TOL else checked_tol(tol)
    case = replace(case, _tol=tol, _rule=rule and choice(rule, "rule", RULES))
    is_forked = case._suite == "extreme" if fork is None else fork
    asked = trainer_of(trainer, declared, checked_timeout(timeout), is_forked, case._suite)
    baseline = getattr(case, "_baseline", EMPTY)
    outcome = baseline.applied_to(attempt(asked, case))
    if outcome.verdict == "skipped":
        _skip(outcome)
    if outcome.verdict != "pass":
        explain([outcome])
        # A listed case is marked to excuse an AssertionError. Version 1 excuses any failure.
        is_other = outcome.code != baseline.failures.get(case.id, outcome.code)
        if is_other and baseline.format_version > 1:
            pytest.fail(described(outcome))
        raise AssertionError(described(outcome)) from outcome.raised


def random_cases(*, max_rows: int = MAX_ROWS, **declared: Any) -> SearchStrategy[Case]:
    """A hypothesis strategy of cases as mild as those of "core", for `assert_conforms`."""
    from hypothesis import strategies as st

    if not isinstance(max_rows, int) or max_rows < 2:
        raise InputError("max_rows must be a whole number, and at least 2.")
    greeting = greeting_with(PLAIN, declared)

    @st.composite
    def cases(draw: st.DrawFn) -> Case:
        class Drawn(Draws):
            def integer(self, least: int, most: int) -> int:
                return draw(st.integers(least, most))

        if not can_draw(greeting):
            raise InputError("Random cases are for classification and regression with a C.")
        return Case("random", "random", random_request(Drawn(""), greeting, max_rows=max_rows))

    return cases()


def problems(*, max_rows: int = MAX_ROWS, **declared: Any) -> SearchStrategy[Single]:
    """A hypothesis strategy of the same cases as refsvm problems, for properties of your own."""
    greeting = greeting_with(PLAIN, declared)
    cases = random_cases(max_rows=max_rows, **declared)
    return cases.map(lambda case: cast("Single", problem_of(case._request, greeting)))


def _skip(outcome: Outcome) -> NoReturn:
    __tracebackhide__ = True
    if all(reason_to_skip(case, outcome.greeting) for case in cases_of(outcome.case._suite)):
        raise InputError(f"The trainer declares nothing that any case needs: {outcome.message}.")
    hypothesis = sys.modules.get("hypothesis")
    if hypothesis is not None and hypothesis.currently_in_test_context():
        hypothesis.reject()
    pytest.skip(outcome.message)
