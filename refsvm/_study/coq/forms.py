"""Each problem in the general form of Definitions.v."""

from typing import NamedTuple

import numpy as np

from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Indices, Numbers, Rationals
from refsvm._trusted.formulations.losses import HARD, HINGE, SQUARED_HINGE
from refsvm._trusted.formulations.terms import Terms

LOSSES = {HINGE: "Hinge", SQUARED_HINGE: "Squared", HARD: "Hard"}


class Form(NamedTuple):
    """Each array but the last has an entry for each term."""

    kind: str
    row: Indices
    sign: Numbers
    target: Rationals
    cost: Rationals
    offset: Indices
    """The offset that the term is a member of, or the number of offsets for none."""
    total: Rationals


def form_of(terms: Terms) -> Form:
    offset = np.full(len(terms), len(terms.offsets))
    for number, each in enumerate(terms.offsets):
        assert np.all(offset[each.covers(terms.sign)] == len(terms.offsets)), "offsets overlap"
        offset[each.covers(terms.sign)] = number
    target, cost = terms.target(exact.rationals), terms.cost(exact.rationals)
    total = exact.rationals(exact.objects([each.price for each in terms.offsets]))
    return Form(LOSSES[terms.loss], terms.rows, terms.sign, target, cost, offset, total)


def features_of(terms: Terms) -> Rationals:
    """X for the linear kernel, where a penalised intercept is one more feature."""
    X, scaling = exact.rationals(terms.X), terms.intercept.scaling
    return np.c_[X, exact.rationals([scaling] * len(X))] if scaling else X


def group_form(rows: Terms, is_own: Flags) -> tuple[Form, Rationals]:
    """Crammer-Singer, and its features. w is the weights of all classes, laid end to end.

    Each row has a hard term for each class k: its own score, less that of k, plus its slack, must
    reach 1, or 0 where k is its own. The slack is an offset, at the row's cost.
    """
    classes = is_own.shape[1]
    difference = exact.rationals(is_own[:, None, :] - np.eye(classes))
    features = difference[..., None] * features_of(rows)[rows.live][:, None, None, :]
    each, ones = np.arange(is_own.size), exact.rationals(np.ones(is_own.size))
    target, total = exact.rationals(1.0 - is_own.ravel()), rows.cost(exact.rationals)
    form = Form(LOSSES[HARD], each, ones, target, ones, each // classes, total)
    return form, features.reshape(is_own.size, -1)
