"""What every kernel answers. Users see none of it, hence the underscores."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats, Indices, Matrix, Number, Numbers, Rationals
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.arithmetic.sparse import narrowed
from refsvm.equations._arithmetic import Entries, Result


@dataclass(frozen=True, eq=False)
class Gram:
    """The proof that a kernel is positive semi-definite on the training rows.

    A precomputed kernel K is the symmetric `table`, and the proof is about K + `delta` I.
    """

    table: Numbers = field(default_factory=lambda: np.zeros((0, 0)))
    delta: float = 0.0
    tilt: "Tilt | None" = None

    @property
    def given(self) -> "Gram":
        """The user's own kernel, with nothing added."""
        return Gram(self.table if self.tilt is None else self.tilt.given)


@dataclass(frozen=True, eq=False)
class Tilt:
    """The mending of a K that is positive semi-definite only on coefficients that sum to 0.

    Under a free intercept, K_ij + a_i + a_j has the same optimal alpha, objective and f. That is
    the kernel in use, and the Gram's `table` is its rounding, which is for solvers alone.
    """

    given: Numbers
    a: Floats


class Kernel(ABC):
    """K(x, z) = <phi(x), phi(z)>. Its dataclass fields are its keys in JSON."""

    _tag: ClassVar[str]
    """Its `type` in JSON."""
    _is_rational: ClassVar[bool] = True
    """Whether rational points give rational values, so that the exact tier rounds nothing."""
    _is_radial: ClassVar[bool] = False
    """Whether it is a function of |x - z|^2, and not of x . z."""
    _has_weights: ClassVar[bool] = False
    """Whether phi(x) is x, so that w has one weight for each column."""
    _is_table: ClassVar[bool] = False
    """Whether X holds the kernel's values. A training point is then its row number."""

    @property
    def _polynomial(self) -> tuple[int, Number, Number] | None:
        """Tells a solver the degree, coef0 and gamma, if K is (gamma x . z + coef0) ** degree."""
        return None

    @property
    def _decay(self) -> Number | None:
        """Tells a solver gamma, if K is exp(-gamma |x - z|^2)."""
        return None

    def _training_rows(self, X: Matrix) -> Matrix:
        """A problem's validated X, as this kernel keeps it."""
        return X

    def _admit(self, X: Matrix, delta: float | None = None) -> Gram:
        """Proves it positive semi-definite, as every bound needs, or raises UndecidedError."""
        return Gram()

    def _admit_nearly(self, X: Matrix, is_balanced: bool) -> Gram:
        """Proves as much as a verdict needs, which is less. `is_balanced` is the intercept's."""
        return self._admit(X)

    def _points(self, X: Matrix, rows: Indices) -> Matrix:
        return X[rows]

    def _value(self, t: Result, read: Callable[[Number], Entries]) -> Result:
        """K from x . z, or |x - z|^2, in the arithmetic that `read` brings a parameter into."""
        return t

    @abstractmethod
    def _times(
        self, tier: Tier, gram: Gram, points: Matrix, centres: Matrix, coef: Bounds
    ) -> Bounds:
        """K(points, centres) @ coef."""

    def _diagonal(self, tier: Tier, gram: Gram, points: Matrix) -> Bounds:
        """K(x, x) for each point."""
        return self._value(tier.squared_lengths(narrowed(points)[0], None), tier.enclose)

    def _cancels(self, gram: Gram, points: Matrix, coef: Rationals) -> bool:
        """Whether sum of coef * phi(points) is proven to be exactly 0."""
        tier = ExactTier()
        values = self._times(tier, gram, points, points, tier.enclose(coef))
        return bool((values * coef).sum().hi == 0)
