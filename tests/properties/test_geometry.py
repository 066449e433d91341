"""Equations (1)-(9)."""

import math
from fractions import Fraction

import numpy as np
from hypothesis import given
from pytest import approx

from refsvm import equations as eq
from refsvm._study.exact import is_feasible
from tests.properties.marks import covers
from tests.strategies import cases, dot, floats, separated_cases


@covers(1, 16, "boundary-is-a-plane")
@given(cases())
def test_f_starts_at_b_and_has_gradient_w(case):
    w, b = case.w, case.b
    assert eq.discriminant(w, b, 0 * case.z) == b
    steps = case.z + np.eye(len(w), dtype=int)
    assert list(eq.discriminant(w, b, steps) - eq.discriminant(w, b, case.z)) == list(w)


@covers(1, "classification", "margin", "sign-rule")
@given(cases())
def test_a_point_is_classified_correctly_exactly_when_its_margin_is_positive(case):
    f = eq.discriminant(case.w, case.b, case.X)
    assert list(eq.classify(f) == case.y) == list(eq.margin(case.y, f) > 0)
    assert list(abs(eq.margin(case.y, f))) == list(abs(f))


@covers(2, "margin", "projection-needs-the-norm")
@given(cases())
def test_the_projection_is_the_least_squares_multiple_of_w(case):
    w, X = floats(case.w), floats(case.X)
    (multiples,), *_ = np.linalg.lstsq(w[:, None], X.T)
    assert eq.projection_length(w, X) == approx(multiples * math.hypot(*w), abs=1e-12)


@covers(2, "distance-to-the-boundary")
@given(cases())
def test_distance_is_the_shortest_step_that_reaches_the_boundary(case):
    w, b, X, y = map(floats, (case.w, case.b, case.X, case.y))
    for x, margin, distance in zip(X, case.margins, eq.distance(w, b, X, y), strict=True):
        step, *_ = np.linalg.lstsq(w[None, :], [-dot(w, x) - b])
        assert distance == approx(math.copysign(math.hypot(*step), margin), abs=1e-12)


@covers(3, "scale-invariance")
@given(cases())
def test_a_positive_scale_keeps_the_smallest_distance(case):
    w, b, X, y, scale = map(floats, (case.w, case.b, case.X, case.y, case.t))
    least = min(eq.distance(w, b, X, y))
    assert eq.smallest_distance(scale * w, scale * b, X, y) == approx(least, abs=1e-12)


@covers(4, 5, "closest-point-bounds-the-rest", "scale-can-be-fixed")
@given(separated_cases())
def test_dividing_by_the_least_margin_meets_both_4_and_5(case):
    least = min(case.margins)
    scaled = case.w / least, case.b / least, case.X, case.y
    assert eq.closest_point_residual(*scaled) == 0
    assert min(eq.margin_residual(*scaled)) == 0
    assert eq.closest_point_residual(case.w, case.b, case.X, case.y) == least - 1


@covers(3, 4, 6, 7, "widest-margin-is-the-same-problem")
@given(separated_cases())
def test_under_4_the_smallest_distance_is_one_over_the_norm(case):
    least = min(case.margins)
    scaled = [floats(each) for each in (case.w / least, case.b / least, case.X, case.y)]
    problem = eq.widest_margin(*scaled)
    assert problem.objective == approx(eq.smallest_distance(*scaled))
    assert min(*problem.at_least_zero) == approx(0, abs=1e-9)


@covers(6, 7, 8, 9, "widest-margin-is-least-norm")
@given(cases())
def test_the_widest_margin_is_the_least_norm(case):
    w, b, X, y = map(floats, (case.w, case.b, case.X, case.y))
    wide, short = eq.widest_margin(w, b, X, y), eq.hard_margin_primal(w, b, X, y)
    assert (wide.sense, short.sense) == ("max", "min")
    assert short.objective == approx(1 / (2 * wide.objective**2))
    assert is_feasible(wide) == is_feasible(short) == (min(case.margins) >= 1)


@covers(5, 7, 9, 19, 21, "label-is-its-own-inverse")
@given(cases())
def test_a_residual_is_how_far_b_can_move_before_f_equals_the_label(case):
    w, b, X, y = case.w, case.b, case.X, case.y
    for x, label, residual in zip(X, y, eq.margin_residual(w, b, X, y), strict=True):
        assert eq.discriminant(w, b - residual / label, x) == label == Fraction(1) / label
