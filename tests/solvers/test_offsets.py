"""Every method solves a dual whose offsets have prices, as those of the nu forms do."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

import refsvm
from refsvm._solvers.exact_active_set import pivot
from refsvm._solvers.in_cvxpy import lecture_witnesses
from refsvm._solvers.kernel_matrix import float_gram
from refsvm._solvers.program import gram_program
from refsvm._solvers.rounding import balanced
from refsvm._solvers.routes import route_for
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.intercepts import Intercept, Offset
from refsvm._trusted.kernels import Gram
from tests.scale.forcing import AS_IF_LARGE, noisy, tuned


def priced(form, kernel):
    X, y, target = noisy(24, 3)
    both = Intercept("", (Offset((1,), Fraction(22, 3)), Offset((-1,), Fraction(-22, 3))))
    if form == "regression":
        return replace(
            refsvm.Regression(X, target, kernel=kernel, epsilon=0)._terms, intercept=both
        )
    terms = replace(refsvm.SoftMargin(X + 1, y, kernel=kernel)._terms, y=np.zeros(24))
    if form == "one class":
        return replace(terms, sign=np.ones(24), intercept=Intercept("", both.offsets[:1]))
    return replace(terms, intercept=both)


def by_route(terms):
    return next(route_for(terms, Gram()).witnesses())


def as_if_large(terms):
    with tuned(replace(AS_IF_LARGE, dearest_step=0)):
        return by_route(terms)


METHODS = {
    "route": by_route,
    "large route": as_if_large,
    "primal": lambda terms: next(lecture_witnesses(terms, Gram(), "primal")),
    "dual": lambda terms: next(lecture_witnesses(terms, Gram(), "dual")),
    "pivoting": lambda terms: pivot(terms, Gram(), None, 0 if terms.kernel._is_rational else 128),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kernel", [None, refsvm.RBF(gamma=0.5)], ids=["linear", "rbf"])
@pytest.mark.parametrize("form", ["classification", "regression", "one class"])
def test_no_pair_of_an_offsets_terms_can_improve_on_the_answer(form, kernel, method):
    terms = priced(form, kernel)
    with np.errstate(all="ignore"):
        alpha = approximate(METHODS[method](terms).alpha)
    program = gram_program(terms, float_gram(terms, Gram()))
    point = program.origin()._replace(alpha=alpha)
    slopes = program.slopes(point)
    assert program.residual(point) == pytest.approx(0, abs=1e-8)
    for own in program.rows.X.T > 0:
        assert slopes[own & (alpha > 1e-6)].max() <= slopes[own & (alpha < 1 - 1e-6)].min() + 1e-6


@pytest.mark.parametrize("start", [0.0, 0.3, 1.0])
def test_any_alpha_is_balanced_exactly_and_pays_the_price(start):
    terms = priced("classification", None)
    alpha = balanced(terms, Witness(np.full(24, start))).alpha
    assert sum(map(Fraction, alpha * terms.sign)) == 0 <= alpha.min() <= alpha.max() <= 1
    assert alpha.sum() == pytest.approx(44 / 3, rel=1e-15)
