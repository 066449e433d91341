"""What a way to solve a problem in floats must offer."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

from refsvm._solvers.program import Program
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram


class Route(ABC):
    """It calls `job.checkpoint` often, and may give up with an OutOfReachError."""

    program: Program | None = None
    """The one that is being worked on, for a route that has such."""

    def __init__(self, terms: Terms, gram: Gram) -> None:
        self.terms, self.gram = terms, gram

    @staticmethod
    @abstractmethod
    def accepts(terms: Terms) -> bool: ...

    @abstractmethod
    def witnesses(self) -> Iterator[Witness]:
        """Candidates, the most promising first. The caller stops at one that is good enough."""

    def latest(self) -> Witness | None:
        """Where the work had got to when it was stopped."""
        if self.program is None or self.program.latest is None:
            return None
        return self.program.witness(self.program.latest)
