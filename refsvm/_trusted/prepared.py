"""Decision functions as plain float arrays, so that a prediction is a few matrix products.

Each value comes with an estimate of its error. That only chooses the rows which are evaluated
again with care: no bound or verdict rests on it.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from refsvm._runtime.blocks import slices
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Matrix, Number, Numbers
from refsvm._trusted.arithmetic.bounds import UNIT_ROUNDOFF, Bounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.rounding import centred
from refsvm._trusted.arithmetic.sparse import (
    dense,
    distinct_rows,
    is_wide,
    row_length,
    row_squares,
    stacked_rows,
)
from refsvm._trusted.kernels import Kernel, Linear
from refsvm._trusted.kernels.space import Space, Vector, centre_of

BLOCK = 2**18
"""So many kernel values are held at once."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Function:
    """f(x) = sum of coef * K(centre, x) + b, or f(x) = w . x + b."""

    kernel: Kernel
    coef: Numbers
    """One coefficient for each centre; w itself where there are no centres."""
    b: Number
    centres: Matrix | None = None
    """The support vectors. Under a precomputed kernel, their row numbers."""

    def _vector(self, space: Space) -> Vector:
        coef = space.tier.enclose(self.coef)
        return Vector(coef) if self.centres is None else space.expand(coef, self.centres)

    @cached_property
    def _origin(self) -> Floats | None:
        return centre_of(self.centres) if self.kernel._has_weights else None


@dataclass(frozen=True, eq=False)
class Weights:
    """f = (x - origin) . w + level, with a line of w and a level for each function."""

    w: Floats
    level: Floats
    origin: Floats | None
    w_error: Floats
    level_error: Floats

    @classmethod
    def of(cls, w: Bounds, level: Bounds, origin: Floats | None) -> Weights:
        rounding = (w.lo.shape[1] + 3) * UNIT_ROUNDOFF
        ends = w.float_ends(), level.float_ends()
        errors = (hi - lo + rounding * np.maximum(abs(lo), abs(hi)) for lo, hi in ends)
        w_error, level_error = (error.T for error in errors)
        return cls(
            approximate(w.middle).T, approximate(level.middle).T, origin, w_error, level_error
        )

    def values(self, X: FloatMatrix) -> tuple[Floats, Floats]:
        """f and its error, each with a row for each point."""
        rows = centred(X, self.origin)
        return rows @ self.w + self.level, abs(rows) @ self.w_error + self.level_error


class Expansion:
    """f = sum of coef * K(centre, x) + b, with a line of coef and a b for each function."""

    def __init__(self, kernel: Kernel, centres: Matrix, coef: FloatMatrix, b: Floats) -> None:
        self.kernel, self.coef, self.b = kernel, coef, b
        self.origin: Floats | None = None
        self.mass = np.asarray(abs(coef).sum(axis=1)).ravel()
        if kernel._is_radial and isinstance(centres, np.ndarray):
            self.origin = centres.mean(axis=0)
        self.centres = centred(centres, self.origin)
        self.squares = row_squares(self.centres)[:, None]
        self._value = partial(kernel._value, read=nearest)
        self.roundings = (3 * row_length(centres) + 13) * UNIT_ROUNDOFF

    def values(self, X: FloatMatrix) -> tuple[Floats, Floats]:
        """f and its error, each with a row for each point."""
        size = max(1, BLOCK // len(self.squares))
        if X.shape[0] > size:
            f, error = np.hstack([self.values(X[part]) for part in slices(X.shape[0], size)])
            return f, error
        kernel, rows = self.kernel, centred(X, self.origin)
        t, squares, longest = dense(self.centres @ rows.T), row_squares(rows), self.squares.max()
        # A kernel value's error is the change that the rounding of its argument can make.
        if kernel._is_radial:
            # A squared distance can round to below 0, where the kernel is steepest.
            t, at = self.squares - 2 * t + squares, 0.0
            moved = -self.roundings * (squares + longest)
        else:
            at = np.sqrt(squares * longest)
            moved = at * (1 + self.roundings)
        largest = abs(self._value(at))
        change = abs(abs(self._value(moved)) - largest)
        error = change + largest * (len(t) + 20) * UNIT_ROUNDOFF
        f = (self.coef @ self._value(t)).T + self.b
        return f, error[:, None] * self.mass + abs(self.b) * UNIT_ROUNDOFF


def prepared(functions: Sequence[Function]) -> Weights | Expansion | None:
    """Prepares functions that share a kernel. None where plain floats do not suit them."""
    first = functions[0]
    with np.errstate(all="ignore"), suppress(OutOfReachError):
        if any(is_wide(each.centres) for each in functions if each.centres is not None):
            return None
        if first.kernel._has_weights:
            return _as_weights(functions)
        if first.kernel._decay or (first.kernel._polynomial or (0, -1))[1] >= 0:
            return _as_expansion(functions)
    return None


def _as_weights(functions: Sequence[Function]) -> Weights:
    """Sums over centres can cancel, so they are made in extended floats, about their middle.

    A model of textbook size is summed exactly, so that its round numbers stay round.
    """
    origin = functions[0]._origin
    size = sum(each.coef.size if each.centres is None else each.centres.size for each in functions)
    space = Space(Linear(), ExactTier() if size <= 100 else ExtendedTier(), origin)
    lines = [each._vector(space) for each in functions]
    pairs = zip(functions, lines, strict=True)
    levels = [(space.value_at_origin(w) + each.b).reshape(1) for each, w in pairs]
    return Weights.of(levels[0].stacked([w.coef for w in lines]), levels[0].stacked(levels), origin)


def _as_expansion(functions: Sequence[Function]) -> Expansion:
    b = np.array([nearest(each.b) for each in functions])
    return Expansion(functions[0].kernel, *shared_centres(functions), b)


def shared_centres(functions: Sequence[Function]) -> tuple[Matrix, FloatMatrix]:
    """The distinct centres of all functions, and a line of each one's coefficients, in floats."""
    from scipy.sparse import csr_array

    centres = stacked_rows([each.centres for each in functions if each.centres is not None])
    if not centres.shape[0]:
        raise OutOfReachError("there are no centres")
    kept, place = distinct_rows(centres)
    starts = np.cumsum([0, *(len(each.coef) for each in functions)])
    entries = np.concatenate([approximate(each.coef) for each in functions])
    return centres[kept], csr_array((entries, place, starts), shape=(len(functions), len(kept)))
