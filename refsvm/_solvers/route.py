"""What a way to solve a problem must offer. The defaults suit a dual that is quadratic."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from refsvm._solvers.exact_active_set import pivoted
from refsvm._solvers.features import Features
from refsvm._solvers.program import Iterate, Program
from refsvm._solvers.rounding import balanced
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram


class Route(ABC):
    """It calls `job.checkpoint` often, and may give up with an OutOfReachError."""

    program: Program | None = None
    """The program that is being worked on."""

    features: Features | None = None
    """What the program's weights stand for, if they include w."""

    start: Witness | None = None
    """A guess in floats, which may be rubbish. A route may try it first."""

    def __init__(self, terms: Terms, gram: Gram) -> None:
        self.terms, self.gram = terms, gram

    @staticmethod
    @abstractmethod
    def accepts(terms: Terms) -> bool: ...

    @abstractmethod
    def witnesses(self) -> Iterator[Witness]:
        """Candidates, the most promising first. The caller stops at one that is good enough."""

    def precise(self, start: Witness | None, rtol: Fraction) -> Iterator[Witness | Overlap]:
        """Candidates in high precision, for where floats fall short. An `rtol` of 0 is exact."""
        return pivoted(self.terms, self.gram, None if start is None else start.alpha, rtol)

    def witness(self, point: Iterate) -> Witness:
        if self.features is None:
            return Witness(np.nan_to_num(point.alpha))
        return self.features.witness(*point)

    def zero(self) -> Witness:
        return Witness(np.zeros(self.terms.y.shape))

    def rounded(self, witness: Witness) -> Witness:
        """Balance a witness in floats before it is checked. Groups are left to the checker."""
        return witness if witness.alpha.ndim > 1 else balanced(self.terms, witness)

    def latest(self) -> Witness | None:
        """Where the work had got to when it was stopped."""
        if self.program is None or self.program.latest is None:
            return None
        return self.witness(self.program.latest)
