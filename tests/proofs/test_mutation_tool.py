"""tools/mutate.py tells its outcomes apart, and leaves the real functions alone."""

import os
from fractions import Fraction

import pytest

from refsvm import equations as eq
from refsvm._study.proof import Proof
from refsvm._study.prove import arguments
from tools import mutate


def test_it_changes_signs_constants_operators_and_factors():
    bodies = {m.label.partition("return ")[2] for m in mutate.mutants_of(eq.cost_of_lambda)}
    assert bodies >= {"-(1 / (2 * lam))", "1 / (3 * lam)", "1 * (2 * lam)", "1 / lam"}
    assert "1 / (2 * lam)" not in bodies


def test_each_mutant_listed_as_equivalent_exists():
    named = vars(eq) | {each.__name__: each for each in mutate.PRIMITIVES}
    functions = {named[label.partition(":")[0]] for label in mutate.EQUIVALENT}
    labels = {mutant.label for function in functions for mutant in mutate.mutants_of(function)}
    assert set(mutate.EQUIVALENT) <= labels


@pytest.mark.skipif(not hasattr(os, "fork"), reason="mutants run in forked processes")
def test_a_minimum_that_takes_the_maximum_breaks_a_proof():
    (smallest,) = (each for each in mutate.PRIMITIVES if each.__name__ == "smallest")
    mutants = {mutant.label: mutant for mutant in mutate.mutants_of(smallest)}
    (tie,) = (each for each in arguments() if each.id == "primitives-mean-the-same-on-numbers")
    wrong = mutants["smallest: return np.max(np.asarray(values))"]
    assert mutate.try_in_a_copy(wrong, [lambda: tie.write(Proof())]) is mutate.Outcome.REFUTED


def at_one():
    assert eq.cost_of_lambda(Fraction(1)) == Fraction(1, 2)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="mutants run in forked processes")
@pytest.mark.parametrize(
    ("body", "check", "outcome"),
    [
        ("1 / lam", at_one, mutate.Outcome.REFUTED),
        ("1 / 2", at_one, mutate.Outcome.SURVIVED),
        ("1 / 2", lambda: eq.cost_of_lambda(None)[0], mutate.Outcome.SHAPE_ERROR),
    ],
)
def test_a_mutant_lives_only_in_its_own_process(body, check, outcome):
    mutants = {mutant.label: mutant for mutant in mutate.mutants_of(eq.cost_of_lambda)}
    assert mutate.try_in_a_copy(mutants[f"cost_of_lambda: return {body}"], [check]) is outcome
    assert eq.cost_of_lambda(Fraction(4)) == Fraction(1, 8)
