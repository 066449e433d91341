"""The rules of proof refuse what does not follow, and a claim gets only the status it earns."""

import itertools
import operator
from functools import reduce

import pytest

from refsvm._study.proof import Proof, StepFailed
from refsvm._study.prove import Status, claim
from refsvm._study.symbolic import logic
from refsvm._study.symbolic.arrays import symbol
from refsvm._study.symbolic.notation import POINTS, C, alpha, b, w, xi, y
from refsvm.equations._arithmetic import exp, log, smallest, sqrt

K = symbol("K", POINTS, POINTS)

NON_SEQUITURS = {
    "a false identity": ([], (alpha + xi) ** 2 == alpha**2 + xi**2),
    "division by a possible zero": ([], b / b == 1),
    "the same inside a sum": ([], (alpha * xi / xi).sum() == alpha.sum()),
    "the root of a possible negative": ([], sqrt(b) ** 2 == b),
    "the logarithm of a possible negative": ([], exp(log(b)) == b),
    "a root that forgets the sign": ([], sqrt(b**2) == b),
    "from a sum to its terms": ([alpha.sum() >= 0], alpha >= 0),
    "from a zero sum to zero terms": ([alpha @ y == 0], alpha == 0),
    "a label taken for 1": ([], y == 1),
    "a matrix taken for symmetric": ([K >= 0], K == K.T),
    "one index taken for another": ([], alpha[:, None] == alpha[None, :]),
    "weak to strict": ([b >= 0], b > 0),
    "a factor of unknown sign": ([alpha <= xi], C * alpha <= C * xi),
}


@pytest.mark.parametrize(("given", "goal"), NON_SEQUITURS.values(), ids=NON_SEQUITURS)
def test_what_does_not_follow_is_refused(given, goal):
    proof = Proof()
    proof.assume("Given.", *given)
    with pytest.raises(StepFailed):
        proof.show("So.", goal)


def test_z3_is_stopped_where_its_count_does_not_stop_it_and_then_proves_nothing(monkeypatch):
    def crowded(holes):
        """One number more than there are holes, each in a hole of its own: a contradiction."""
        numbers = [symbol(f"t{k}") for k in range(holes + 1)]
        apart = [s != t for s, t in itertools.combinations(numbers, 2)]
        within = [reduce(operator.or_, (t == k for k in range(holes))) for t in numbers]
        return logic.Logic().follows((b > 0).entry(), [*apart, *within], [])

    assert crowded(2)
    monkeypatch.setattr(logic, "_EFFORT", 0)  # no limit
    monkeypatch.setattr(logic, "_MILLISECONDS", 50)
    assert not crowded(20)


def test_a_hypothesis_about_one_point_says_nothing_of_the_others():
    proof = Proof()
    s = proof.any_place("s", POINTS)
    proof.assume("Given.", alpha[s] > 0)
    proof.show("So.", alpha[s] >= 0)
    for step in (proof.show, proof.add_up):
        with pytest.raises(StepFailed):
            step("So.", alpha >= 0)


@pytest.mark.parametrize("letter", ["s", "i"])
def test_a_chosen_index_must_be_new(letter):
    proof = Proof()
    proof.any_place("s", POINTS)
    with pytest.raises(StepFailed, match="already in use"):
        proof.attained("Least.", letter, smallest(alpha))


def test_a_case_is_forgotten_at_its_end():
    proof = Proof()
    with proof.case("Suppose.", b > 1):
        proof.show("So.", b > 0)
    with pytest.raises(StepFailed):
        proof.show("So.", b > 0)
    assert [step.depth for step in proof.steps] == [0, 1]


def test_contradictory_hypotheses_are_refused():
    with pytest.raises(StepFailed, match="contradict"):
        Proof().assume("Given.", alpha > C, alpha < 0, C > 0)


def test_terms_of_unknown_sign_can_exceed_their_total():
    with pytest.raises(StepFailed):
        Proof().below_total("So.", alpha)


def test_only_a_length_of_zero_makes_a_vector_zero():
    proof = Proof()
    proof.assume("Given.", w @ w <= 1)
    with pytest.raises(StepFailed):
        proof.zero_length("So.", w)
    proof.assume("Given.", w @ w == 0)
    proof.zero_length("So.", w)
    proof.show("So.", w + 1 == 1)


def test_an_inequation_cannot_be_summed():
    with pytest.raises(StepFailed, match="cannot be summed"):
        Proof().add_up("So.", y != 0)


def test_a_recalled_argument_cannot_hide_a_hypothesis():
    proof = Proof()
    with pytest.raises(StepFailed, match="hide"), proof.recall("As before."):
        proof.assume("Given.", b > 0)


@pytest.mark.parametrize(
    ("more", "status"),
    [
        (lambda p: None, Status.PROVED),
        (lambda p: p.cite("A theorem.", b > 0), Status.CITED),
        (lambda p: p.computed("An example.", True), Status.FIXED_SIZE),
        (lambda p: p.computed("An example.", False), Status.BROKEN),
        (lambda p: p.show("A wrong shape.", w == alpha), Status.BROKEN),
    ],
)
def test_the_weakest_step_sets_the_status(more, status):
    def write(proof):
        proof.show("A square.", b**2 >= 0)
        more(proof)

    assert claim(1)(write).run().status is status


def test_a_proof_of_hypotheses_alone_is_broken():
    result = claim(1)(lambda proof: proof.assume("Given.", b > 0)).run()
    assert (result.status, result.failure) == (Status.BROKEN, "the proof checks nothing")
