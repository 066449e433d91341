"""The mathematics of the rules `kkt` and `gap`, in exact fractions."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from refsvm import equations as eq
from tests.properties.marks import covers
from tests.strategies import cases, dot, separated_cases


def surplus(case, w, b, target):
    return eq.term_surplus(eq.discriminant(w, b, case.X), case.y, target)


@covers("kkt-pass-keeps-f-on-the-ball", "gap-decides-the-decision-values")
@given(cases())
def test_two_functions_that_agree_at_the_anchor_part_no_faster_than_their_w_differ(case):
    h, away = case.w - case.v, case.X - case.z
    other = eq.discriminant(case.v, case.b + dot(h, case.z), case.X)
    apart = eq.discriminant(case.w, case.b, case.X) - other
    assert all(apart**2 <= dot(h, h) * (away**2).sum(axis=1))


@covers("kkt-pass-is-an-exact-optimum-nearby")
@given(cases(), st.sampled_from([1, 2]))
def test_balanced_slopes_sum_to_the_optimum_for_the_targets_that_they_fit(case, power):
    alpha, C = case.alpha, case.C
    at = case.xi * (alpha == 0) - case.xi * (alpha == C) if power == 1 else -alpha / (2 * C)
    near = eq.weights(alpha, case.X, case.y)
    moved = surplus(case, near, case.b, at)
    best = eq.general_primal(dot(near, near), at, C, power)
    for w, b in ((case.w, case.t), (near + case.w / 100, case.b), (near, case.b - case.t / 100)):
        assert best <= eq.general_primal(dot(w, w), surplus(case, w, b, moved), C, power)


@covers("kkt-fail-excludes-all-multipliers")
@given(cases())
def test_the_gain_of_a_direction_bounds_the_distance_to_every_allowed_sum(case):
    h = surplus(case, case.v, case.b, 0)
    low, high = case.alpha - case.mu / 10, case.alpha + case.xi / 10
    gain = dot(case.w, case.v) - np.maximum(low * h, high * h).sum()
    apart = case.w - eq.weights(case.alpha, case.X, case.y)
    assert max(gain, 0) ** 2 <= dot(apart, apart) * dot(case.v, case.v)


@covers("kkt-bounds-the-hard-multipliers")
@given(separated_cases())
def test_the_least_margin_bounds_the_total_of_balanced_multipliers(case):
    near = eq.weights(case.alpha, case.X, case.y)
    assert (min(case.margins) * case.alpha.sum()) ** 2 <= dot(case.w, case.w) * dot(near, near)


@covers("gap-decides-the-objective")
@given(cases(), st.sampled_from([1, 2]))
def test_easing_the_targets_never_raises_the_objective(case, power):
    eased, own = (surplus(case, case.w, case.b, case.values - ease) for ease in (case.t, 0))
    assert eq.general_primal(1, eased, case.C, power) <= eq.general_primal(1, own, case.C, power)


@covers("gap-takes-the-nearest-optimum")
@given(cases())
def test_the_middle_of_the_errors_is_the_best_intercept_that_an_interval_allows(case):
    errors, least, most = case.values, case.b, case.b + case.t
    nearest = min(max((min(errors) + max(errors)) / 2, least), most)
    for other in (least, most, least + case.t / 3):
        assert max(abs(errors - nearest)) <= max(abs(errors - other))


@covers("gap-is-relative-to-the-optimum")
@given(cases())
def test_a_share_of_the_models_size_is_a_larger_share_of_the_optimums(case):
    best = eq.discriminant(case.w, case.b, case.X)
    f = best + case.values / 10
    apart = max(abs(f - best))
    assert apart * (1 + case.t) > case.t * max(abs(f)) or apart <= case.t * max(abs(best))


@covers("kkt-slopes-of-the-logistic-loss")
@given(st.floats(-30, 30), st.floats(-30, 30))
def test_the_logistic_loss_stays_above_its_tangent(at, rival):
    tangent = eq.logistic_loss(at) - (rival - at) / (1 + np.exp(at))
    assert eq.logistic_loss(rival) >= tangent - 1e-13
