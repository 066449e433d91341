"""Choose the route that solves a problem in floats. docs/checker.md has a map of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from refsvm._solvers import tuning
from refsvm._solvers.kernel_route import GramRoute, KernelRoute
from refsvm._solvers.linear_route import LinearRoute
from refsvm._solvers.primal_route import PrimalRoute
from refsvm._solvers.program import is_quadratic
from refsvm._solvers.route import Route
from refsvm._trusted.arithmetic.arrays import Indices
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.arithmetic.sparse import distinct_rows
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

WORTHWHILE = 0.9
"""Rows are merged if at most this share of them is left."""


class MergedRoute(Route):
    """Equal rows with equal targets are solved as one row, which has all of their weight."""

    @staticmethod
    def accepts(terms: Terms) -> bool:
        """The linear kernel is left out, since equal rows cost it next to nothing."""
        if terms.kernel._has_weights or terms.kernel._is_table or not is_quadratic(terms):
            return False
        is_large = len(terms) > tuning.current.few_terms
        return is_large and len(_groups(terms)[0]) <= WORTHWHILE * len(terms)

    def __init__(self, terms: Terms, gram: Gram) -> None:
        super().__init__(terms, gram)
        first, self.group = _groups(terms)
        self.weight = np.ones(len(terms)) if terms.weight is None else approximate(terms.weight)
        self.total = np.bincount(self.group, self.weight).astype(np.float64)
        merged = replace(
            terms,
            live=terms.live[first[first < len(terms.live)]],
            sign=terms.sign[first],
            y=terms.y[first],
            weight=self.total,
        )
        self.inner = route_for(merged, gram)

    def witnesses(self) -> Iterator[Witness]:
        if self.start is not None:
            merged = np.bincount(self.group, approximate(self.start.alpha))
            self.inner.start = Witness(merged.astype(np.float64))
        return map(self._shared_out, self.inner.witnesses())

    def latest(self) -> Witness | None:
        witness = self.inner.latest()
        return None if witness is None else self._shared_out(witness)

    def _shared_out(self, witness: Witness) -> Witness:
        """Share each merged row's multiplier among its copies.

        Under a smooth loss that goes by weight. Otherwise they are filled in turn, so that few of
        them are free.
        """
        terms, group, weight = self.terms, self.group, self.weight
        merged = approximate(witness.alpha)
        if terms.loss.is_smooth:
            return Witness((merged / self.total)[group] * weight)
        order, before = np.argsort(group, kind="stable"), np.empty(len(terms))
        starts = self.total.cumsum() - self.total
        before[order] = weight[order].cumsum() - weight[order] - starts[group[order]]
        if not terms.loss.has_cap:
            return Witness(merged[group] * (before == 0))
        cost, full = terms.cost(approximate), self.inner.terms.cost(approximate)
        alpha = (merged[group] - before.clip(0) * cost / weight).clip(0, cost)
        return Witness(np.select([(merged >= full)[group], merged[group] > 0], [cost, alpha]))


def _groups(terms: Terms) -> tuple[Indices, Indices]:
    """The first term of each group, in rising order, and the group of each term."""
    count = len(terms.live)
    first, group = distinct_rows(terms.points)
    if len(first) < count:
        first, group = distinct_rows(np.c_[group, terms.sign[:count], terms.y[:count]])
    if terms.two_sided:
        return np.r_[first, first + count], np.r_[group, group + len(first)]
    return first, group


ROUTES: tuple[type[Route], ...] = (LinearRoute, KernelRoute, GramRoute, PrimalRoute)
"""The first that accepts a problem takes it."""


def route_for(terms: Terms, gram: Gram) -> Route:
    return next(route for route in ROUTES if route.accepts(terms))(terms, gram)
