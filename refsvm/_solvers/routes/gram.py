"""Interior points on the whole Gram matrix."""

from collections.abc import Iterator

from refsvm._solvers.floats.finish import whole
from refsvm._solvers.programs.gram import GramProgram
from refsvm._solvers.programs.program import is_quadratic
from refsvm._solvers.routes.route import Route
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms


class GramRoute(Route):
    @staticmethod
    def accepts(terms: Terms) -> bool:
        return is_quadratic(terms)

    def witnesses(self) -> Iterator[Witness]:
        self.program = program = GramProgram(self.terms, self.gram)
        yield from map(program.witness, whole(program))
