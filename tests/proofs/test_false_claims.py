"""False statements, and empty ones, offered in every way that the rules allow. None is proved."""

from contextlib import ExitStack, suppress

import pytest

from refsvm import equations as eq
from refsvm._study.proof import StepFailed
from refsvm._study.prove import claim
from refsvm._study.symbolic.arrays import Array, as_array, factorial, stack, symbol, tabulate
from refsvm._study.symbolic.notation import FEATURES, POINTS, alpha, b, w, x, y
from refsvm._study.symbolic.tree import Axis, Index
from refsvm.equations._arithmetic import exp, log, place_of_largest, smallest, sqrt

FALSE = as_array(0) == 1
c, k = symbol("c", POINTS), symbol("k", kind="whole")
OFFERS = {}


def refused(words):
    """Enter a proof that must break, with these words in its failure."""
    return lambda write: OFFERS.update({write.__name__: (write, words)})


@refused("on a stack")
def the_three_points_are_not_separable_under_phi(p):
    lifted = [stack(*eq.quadratic_features(as_array(t))) for t in (-1, 0, 1)]
    f = [eq.discriminant(symbol("w", *each.shape), b, each) for each in lifted]
    p.show("Some margin is not positive.", (f[0] <= 0) | (f[1] >= 0) | (f[2] <= 0))


@refused("on a stack")
def weights_on_a_longer_vector_see_only_its_sum(p):
    z, v = symbol("z", FEATURES), symbol("v", *stack(x, 1).shape)
    p.assume("Equal sums.", x.sum() == z.sum())
    p.show("Equal scores.", v @ stack(x, 1) == v @ stack(z, 1))


@refused("plain axis")
def each_entry_of_a_stack_is_its_first(p):
    labels = stack(1, -1, 1)
    p.show("Anywhere.", labels[p.any_place("s", labels.shape[0])] == 1)


@refused("no place on")
def an_index_made_by_hand_reads_a_stack_as_its_first_part(p):
    labels = stack(1, -1)
    p.show("Anywhere.", labels[Index(labels.shape[0], "s")] == 1)


@refused("must state a relation")
def a_name_is_taken_for_a_step(p):
    p.show("So.", p.let("Let.", "P", b == b))


@refused("does not give")
def each_entry_of_an_inner_stack_is_its_first(p):
    p.show("Add up.", stack(stack(1, -1), 1).sum() == 3)


@refused("does not give")
def a_matrix_is_symmetric_if_its_indices_print_alike(p):
    K = symbol("K", Axis("n", "ii"), Axis("n", "ii"))
    p.show("So.", K == K.T)


@refused("does not give")
def a_place_on_a_twin_axis_is_every_place(p):
    twin = Axis("n", "st")
    p.assume("At one point.", symbol("α", twin)[p.any_place("i", twin)] > 0)
    p.show("At all.", alpha > 0)


@refused("one letter")
def a_place_takes_the_name_of_a_bound_index(p):
    p.show("So.", (alpha * alpha[p.any_place("1.0", POINTS)]).sum() == (alpha**2).sum())


@refused("no step chose")
def the_arbitrary_place_is_held_fixed(p):
    p.show("All entries are equal.", alpha == alpha[alpha.arbitrary_place()[0]])


@refused("no step chose")
def a_place_is_used_before_it_is_chosen(p):
    p.attained("Least.", "s", smallest(-((alpha - alpha[Index(POINTS, "s")]) ** 2)))


@refused("marks a size")
def an_unknown_is_the_number_of_points(p):
    p.show("So.", symbol("#n") == (y * y).sum())


@refused("domain")
def every_vector_is_a_vector_of_squares(p):
    p.squares("A sum of squares.", sqrt(alpha))
    p.show("So.", alpha.sum() >= 0)


@refused("domain")
def minus_one_is_a_square(p):
    ones = alpha - alpha + 1
    p.squares("A sum of squares.", sqrt(-ones))
    p.below_total("Ones.", ones)
    p.any_place("s", POINTS)
    p.show("So.", FALSE)


@refused("domain")
def a_minimum_of_roots_makes_a_vector_positive(p):
    p.attained("Least.", "s", smallest(sqrt(alpha) ** 2))
    p.attained("Least.", "t", smallest(alpha))
    p.show("So.", alpha >= 0)


@refused("domain")
def a_maximum_of_logarithms_needs_no_domain(p):
    p.attained("Largest.", "s", place_of_largest(exp(log(alpha))))


@refused("domain")
def a_hypothesis_divides_by_zero(p):
    p.assume("Given.", 1 / b > 0)


@refused("domain")
def a_definition_divides_by_zero(p):
    p.let("Let.", "t", 1 / b)


@refused("domain")
def a_divisor_stays_nonzero_after_its_case(p):
    with p.case("Suppose.", b > 0):
        p.show("Here.", b / b == 1)
    p.show("And everywhere.", b / b == 1)


@refused("does not give")
def what_z3_learns_of_a_logarithm_outlives_its_case(p):
    with p.case("Suppose.", b > 0):
        p.show("Here.", exp(log(b)) > 0, exp(-log(b)) > 0)
    p.show("And everywhere.", b >= 0)


@refused("states nothing")
def show_with_no_fact(p):
    p.show("Clearly.")


@refused("states nothing")
def squares_of_nothing(p):
    p.squares("Clearly.")


@refused("states nothing")
def an_empty_recall_renames_the_step_before(p):
    p.show("A square.", b**2 >= 0)
    with p.recall("Every data set is separable."):
        pass


@refused("hide")
def recall_hides_a_computed_step(p):
    with p.recall("As before."):
        p.computed("On one data set.", 1 + 1 == 2)
        p.show("Trivial.", b == b)


@refused("is false")
def a_list_of_falsehoods_is_true(p):
    p.computed("All of these.", [False, False])


def each_sign(p):
    for hypothesis in (b > 0, b <= 0):
        with p.case("A case.", hypothesis):
            yield


@refused("does not give")
def a_break_leaks_a_hypothesis(p):
    for _ in each_sign(p):
        break
    p.show("So.", b > 0)


@refused("left before its end")
def a_suspended_case_lends_its_hypothesis(p):
    cases = each_sign(p)
    next(cases)
    p.show("So.", b > 0)


@refused("does not give")
def an_exception_leaks_a_hypothesis(p):
    with suppress(KeyError), p.case("A case.", b > 0):
        raise KeyError
    p.show("So.", b > 0)


@refused("inside a case")
def a_case_is_never_closed(p):
    p.left_open = ExitStack()
    p.left_open.enter_context(p.case("A case.", b > 0))
    p.show("So.", b > 0)


@refused("contradict")
def a_refusal_is_caught(p):
    with suppress(StepFailed):
        p.assume("Both.", b > 0, b < 0)
    p.show("So.", FALSE)


@refused("contradict")
def a_squared_length_is_negative(p):
    p.assume("A slip of sign.", w @ w < 0)
    p.squares("Squares.", w)
    p.show("So.", FALSE)


@refused("contradict")
def no_step_ever_meets_the_contradiction(p):
    p.assume("Given.", alpha > 0, alpha.sum() < 0)
    p.show("So.", alpha.sum() <= 0)


@refused("contradict")
def a_case_contradicts_a_minimum(p):
    s = p.attained("Least.", "s", smallest(alpha))
    with p.case("Suppose.", (alpha - alpha[s]).sum() < 0):
        p.add_up("Yet.", alpha - alpha[s] >= 0)


@refused("contradict")
def a_whole_number_is_a_half(p):
    p.assume("Given.", 2 * k == 1)


@refused("not algebraic")
def the_contradiction_is_beyond_z3(p):
    p.assume("Given.", exp(b) < b)


@refused("contradict")
def a_contradiction_hides_under_a_cube(p):
    p.assume("Given.", abs(b) ** 3 < 0)


@refused("contradict")
def a_contradiction_hides_under_a_root(p):
    p.assume("Given.", b == 0, sqrt(abs(b) * abs(b)) == 1)


@refused("does not give")
def an_example_gives_one_size_two_values(p):
    twin = Axis("n", "st", spatial=True)
    p.assume("Given.", alpha.sum() == 1, symbol("α", twin).sum() == 2)
    p.show("So.", FALSE)


@refused("does not give")
def a_factorial_drops_a_negative_constant(p):
    p.show("So.", factorial(as_array(2) ** k - 1) == factorial(as_array(2) ** k))


@refused("statement for a number")
def truth_values_divide_as_integers(p):
    true, false = b <= b, b < b
    p.show("A half is not positive.", (true + false) / (true + true) <= 0)


@refused("starts at 0")
def an_induction_has_no_start(p):
    with p.induction("Suppose.", k >= 1, k):
        pass


@refused("next number")
def an_induction_has_no_step(p):
    with p.induction("Suppose.", k <= 0, k):
        pass


@refused("more than its hypothesis")
def an_induction_assumes_its_step(p):
    with p.induction("Suppose.", k * b <= 0, k):
        p.assume("Given.", b <= 0)


@refused("restricts")
def an_induction_frees_a_restricted_unknown(p):
    p.assume("Given.", c >= 0)
    positive = c + k >= 0
    with p.induction("Suppose.", positive, k, c):
        pass
    p.special_case("So.", positive, c, alpha)


@refused("for all values")
def an_induction_hypothesis_is_used_for_another_number(p):
    fact, other = k <= 0, symbol("l", kind="whole")
    with p.induction("Suppose.", fact, k):
        p.special_case("So.", fact, k, other)


@refused("for all values")
def a_hypothesis_is_taken_for_a_law(p):
    fact = c >= 0
    p.assume("Given.", fact)
    p.special_case("So.", fact, c, alpha)


@refused("for all values")
def a_law_outlives_its_case(p):
    fact = k * b >= 0
    with p.case("Suppose.", b >= 0), p.induction("Suppose.", fact, k):
        pass
    p.special_case("So.", fact, k, symbol("l", kind="whole"))


@refused("whole number")
def a_law_of_whole_numbers_is_used_for_a_real(p):
    fact = k >= 0
    with p.induction("Suppose.", fact, k):
        pass
    p.special_case("So.", fact, k, b)


@refused("does not give")
def a_fact_changes_with_a_loop_variable(p):
    for s in (1, -1):
        if s == 1:
            p.show("A square.", tabulate(POINTS, lambda i: s * alpha[i] ** 2) >= 0)  # noqa: B023
    p.show("So.", alpha == 0)


@refused("does not give")
def a_fact_is_another_each_time_it_is_read(p):
    readings = [alpha == alpha] + [alpha == 0] * 9
    p.show("Once.", Array((POINTS,), lambda i: readings.pop(0).entry(i)))
    p.show("So.", alpha == 0)


@refused("does not give")
def a_row_is_another_at_a_chosen_place(p):
    s = p.any_place("s", POINTS)
    p.show("Anywhere.", tabulate(POINTS, lambda i: alpha[i] * int(i == s)) == 0)
    p.show("So.", alpha[s] == 0)


@refused("cannot be changed")
def a_fact_is_overwritten(p):
    p.show("True.", fact := alpha == alpha)
    fact.entry = (alpha == 0).entry
    p.show("So.", alpha == 0)


@pytest.mark.parametrize(("write", "words"), OFFERS.values(), ids=OFFERS)
def test_it_is_broken_for_its_own_reason(write, words):
    result = claim(1)(write).run()
    assert result.status == "broken"
    assert words in result.failure


def test_a_true_induction_is_proved():
    def write(p):
        p.assume("Given.", b >= 0)
        with p.induction("Suppose.", b**k >= 0, k):
            pass

    assert claim(1)(write).run().status == "proved"
