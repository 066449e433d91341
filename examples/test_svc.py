"""The conformance suite as part of a project's own tests: pytest examples/test_svc.py"""

from hypothesis import given, settings
from sklearn.svm import SVC

from refsvm.testing import assert_conforms, parametrize_with_cases, random_cases


@parametrize_with_cases()
def test_svc_solves_the_core_suite(case):
    assert_conforms(SVC(), case)


@settings(derandomize=True, deadline=None, database=None, max_examples=25)
@given(random_cases(sample_weight=True))
def test_svc_solves_random_cases(case):
    assert_conforms(SVC(), case)
