"""The exceptions that refsvm raises on purpose."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from refsvm._io.certificate import Certificate
    from refsvm._search.solution import MulticlassSolution, Solution
    from refsvm._trusted.interval import Interval


class RefsvmError(Exception):
    """Base class of every error that refsvm raises on purpose."""


class InputError(RefsvmError, ValueError):
    """Data, a parameter or a file cannot be used. The message names the place and the cause."""


class NotSeparableError(RefsvmError):
    """The hard margin has no solution. `certificate` proves it, and `verify` accepts it."""

    def __init__(self, message: str, certificate: Certificate | None = None) -> None:
        super().__init__(message)
        self.certificate = certificate


class UndecidedError(RefsvmError):
    """The request was understood, but could not be settled with a proof.

    After a `solve` that fell short of `rtol`, `solution` is the best one proven, if there is one.
    """

    def __init__(self, message: str, solution: Solution | MulticlassSolution | None = None) -> None:
        super().__init__(message)
        self.solution = solution

    @property
    def objective(self) -> Interval | None:
        """The narrowest proven enclosure of the optimum, if there is one."""
        return None if self.solution is None else self.solution.objective
