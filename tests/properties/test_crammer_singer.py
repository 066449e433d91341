"""Crammer-Singer and multinomial regression: their duality, and what marks an optimum."""

from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import rel_entr

import refsvm
from refsvm import equations as eq
from tests.properties.marks import covers
from tests.scored.problems import fractions


@st.composite
def draws(draw):
    """Rows, their one-hot labels, any weights, and any multipliers with the costs they sum to."""
    rows, classes = draw(st.integers(4, 6)), draw(st.integers(2, 4))

    def table(count, width, least):
        row = st.lists(st.integers(least, 3), min_size=width, max_size=width)
        return fractions(draw(st.lists(row, min_size=count, max_size=count))) / 2

    own = np.eye(classes, dtype=int)[np.arange(rows) % classes]
    alpha = table(rows, classes, 0) + own * Fraction(1, 4)
    return table(rows, 2, -3), own, table(classes, 2, -3), alpha, alpha.sum(axis=1)


def shortfalls(W, X, own):
    scores = X @ W.T
    return eq.rival_shortfall((own * scores).sum(axis=1)[:, None], scores, 1 - own)


@covers("crammer-singer", "crammer-singer-weak-duality")
@given(draws())
def test_the_gap_is_a_square_plus_what_each_slack_has_to_spare(drawn):
    X, own, W, alpha, cost = drawn
    z = shortfalls(W, X, own)
    gap = eq.crammer_singer_primal(W, z.max(axis=1), cost) - eq.crammer_singer_dual(
        alpha, own, cost, X
    )
    step = W - eq.crammer_singer_weights(alpha, own, cost, X)
    assert gap == (step**2).sum() / 2 + (alpha * (z.max(axis=1)[:, None] - z)).sum()


@covers("crammer-singer", "crammer-singer-ties-are-optimal")
@settings(max_examples=20)
@given(draws())
def test_at_the_optimum_a_row_spends_only_on_its_largest_shortfalls(drawn):
    X, own, V, _, cost = drawn
    problem = refsvm.CrammerSinger(X, own.argmax(axis=1), sample_weight=cost)
    best = refsvm.solve(problem, method="exact")
    z = shortfalls(best.w, X, own)
    assert not np.any(best.alpha * (z.max(axis=1)[:, None] - z))
    assert np.array_equal(best.w, eq.crammer_singer_weights(best.alpha, own, cost, X))
    assert not np.any(best.w.sum(axis=0))
    other = eq.crammer_singer_primal(V, shortfalls(V, X, own).max(axis=1), cost)
    assert other - best.objective.exact_upper >= ((V - best.w) ** 2).sum() / 2


@covers("multinomial", "multinomial-weak-duality")
@given(draws())
def test_the_multinomial_gap_is_a_square_plus_each_rows_divergence(drawn):
    X, own, W, alpha, cost = (each.astype(float) for each in drawn)
    chance, odds = alpha / cost[:, None], np.exp(X @ W.T)
    model = odds / odds.sum(axis=1)[:, None]
    z = X @ W.T - (own * (X @ W.T)).sum(axis=1)[:, None]
    assert eq.multinomial_loss(z.T) == approx(-np.log((own * model).sum(axis=1)))
    u = (cost[:, None] * (own - chance)).T @ X
    primal = eq.multinomial_primal((W**2).sum(), z.T, cost)
    gap = primal - eq.multinomial_dual((u**2).sum(), chance.T, cost)
    assert gap == approx(((W - u) ** 2).sum() / 2 + cost @ rel_entr(chance, model).sum(axis=1))
