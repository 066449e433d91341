"""cvxpy, for a form that no other route accepts."""

from collections.abc import Iterator

from refsvm._solvers.routes.route import Route
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms


class GeneralRoute(Route):
    @staticmethod
    def accepts(terms: Terms) -> bool:
        return True

    def witnesses(self) -> Iterator[Witness]:
        from refsvm._solvers.routes.lecture import lecture_witnesses  # cvxpy is slow to load

        return lecture_witnesses(self.terms, self.gram, "primal")
