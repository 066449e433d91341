"""The exceptions that refsvm raises on purpose.

Every layer raises them, so the results that they carry are not named here by their types.
"""

from typing import Any


class RefsvmError(Exception):
    """Base class of every error that refsvm raises on purpose."""


class InputError(RefsvmError, ValueError):
    """Data, a parameter or a file cannot be used. The message names the place and the cause."""


class NotSeparableError(RefsvmError):
    """The hard margin has no solution. Its `certificate` proves it, and `verify` accepts it."""

    def __init__(self, message: str, certificate: Any = None) -> None:
        super().__init__(message)
        self.certificate = certificate


class UndecidedError(RefsvmError):
    """The request was understood, but could not be settled with a proof.

    After a `solve` that fell short of `rtol`, `solution` is the best one proven, if there is one.
    """

    def __init__(self, message: str, solution: Any = None) -> None:
        super().__init__(message)
        self.solution = solution

    @property
    def objective(self) -> Any:
        """The narrowest `Interval` that is proven to hold the optimum, if there is one."""
        return None if self.solution is None else self.solution.objective
