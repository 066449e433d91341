"""Every claim holds, and no part of the lecture lacks a function, a proof or a property."""

import re
from pathlib import Path

import pytest

from proofs.the_errata import ERRATA
from refsvm._study.proof import Reason
from refsvm._study.prove import Status, arguments
from refsvm._study.symbolic.printing import statement
from refsvm.equations import FUNCTIONS
from tools.book.index import as_markdown, lecture_index, read_properties

TESTS = Path(__file__).resolve().parents[1]
SYMBOLIC = {Reason.ALGEBRA, Reason.Z3, Reason.SUMMED}

# What the lecture says without a number, and the status that its claim must keep.
UNNUMBERED = {
    Status.PROVED: """
        sign-rule projection-needs-the-norm scale-invariance closest-point-bounds-the-rest
        widest-margin-is-the-same-problem widest-margin-is-least-norm weak-duality
        zero-gap-exactly-at-kkt support-vectors-lie-on-the-margin other-points-can-be-removed
        label-is-its-own-inverse logistic-loss-depends-on-every-point
        no-solution-without-separability slack-is-always-feasible duals-differ-only-in-the-cap
        three-cases-of-alpha support-vectors-can-be-misclassified
        intercept-from-a-free-support-vector only-dot-products-appear features-lie-on-a-curve
        feature-maps-give-mercer-kernels polynomial-kernel-is-mercer rbf-partial-sums-are-mercer
        hinge-form-is-the-soft-margin sigmoid-makes-the-log-odds-linear
        one-vs-rest-extends-the-sign-rule regression-dual-from-the-lagrangian
    """,
    Status.FIXED_SIZE: """
        cross-validation-chooses-the-cost three-points-are-not-separable
        three-points-separate-under-phi higher-degrees-have-more-features
        margins-are-not-probabilities
    """,
    Status.CITED: """
        kkt-holds-at-the-solution mercer-kernels-have-feature-maps rbf-is-mercer
        rbf-has-infinitely-many-features soft-kkt-holds-at-the-solution
    """,
}


def test_no_claim_is_broken(claims):
    assert {id: claim.failure for id, claim in claims.items() if claim.status == "broken"} == {}
    assert len(claims) == len(arguments())


def test_the_unnumbered_claims_are_all_there(claims):
    expected = {id: status for status, ids in UNNUMBERED.items() for id in ids.split()}
    assert {id: claims[id].status for id in expected} == expected
    assert sum(claim.status is Status.PROVED for claim in claims.values()) >= 25


def test_each_equation_and_topic_has_a_function_a_symbolic_check_and_a_property(claims):
    index = lecture_index(claims.values(), TESTS)
    assert set(range(1, 35)) < set(index)
    for key, entry in index.items():
        assert entry.functions, key
        assert entry.properties, key
        symbolic = [c for c in entry.claims if SYMBOLIC & {step.reason for step in c.steps}]
        assert any(each.functions & set(entry.functions) for each in symbolic), key


def test_each_claim_is_about_a_function_and_has_a_property(claims):
    covered = {key for each in read_properties(TESTS) for key in each.covers}
    assert covered <= {*FUNCTIONS, *claims}
    for claim in claims.values():
        if not claim.id.startswith("erratum"):
            assert claim.functions and claim.id in covered, claim.id
        assert {*claim.equations, claim.topic} - {None} <= set(FUNCTIONS), claim.id
        assert claim.equations or claim.topic, claim.id


def test_the_written_table_is_current(claims):
    written = (TESTS.parent / "proofs" / "README.md").read_text(encoding="utf-8")
    current = as_markdown(lecture_index(claims.values(), TESTS))
    assert written == current, "run: make pages"


def test_steps_read_like_the_lecture(claims):
    for step in (step for claim in claims.values() for step in claim.steps):
        assert step.description.endswith("."), step.description
        for stated in map(statement, step.facts):
            assert not re.search(r"[_#\\{}]", stated.text), stated.text
            assert stated.latex.isascii(), stated.latex
            for opening, closing in ("{}", "()", (r"\left", r"\right")):
                assert stated.latex.count(opening) == stated.latex.count(closing)


def test_the_dual_is_printed_as_the_lecture_prints_it(claims):
    (last,) = map(statement, claims["dual-from-the-lagrangian"].steps[-1].facts)
    assert last.text.endswith(" = Σᵢ αᵢ − ½ Σᵢⱼ αᵢ αⱼ yᵢ yⱼ xᵢᵀxⱼ")
    assert last.right == (
        r"\sum_{i} \alpha_{i} - \tfrac{1}{2} \sum_{i,j} "
        r"\alpha_{i} \alpha_{j} y_{i} y_{j} x_{i}^\top x_{j}"
    )


def test_a_chain_continues_where_it_left_off(claims):
    for claim in claims.values():
        for before, step in zip(claim.steps, claim.steps[1:], strict=False):
            if step.continues:
                assert statement(step.facts[0]).left == statement(before.facts[0]).right


def test_there_are_seventeen_errata():
    assert [erratum.number for erratum in ERRATA] == list(range(1, 18))


@pytest.mark.parametrize("erratum", ERRATA, ids=lambda erratum: erratum.write.__name__)
def test_the_counterexample_bears_the_erratum_out(erratum):
    result = erratum.run()
    assert (result.status, result.failure) == (Status.FIXED_SIZE, None)
    assert erratum.example
