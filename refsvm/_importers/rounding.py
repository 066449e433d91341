"""The digits that a saved model has lost: which rows its vectors may be, and what that costs f."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from refsvm._importers.conventions import with_gamma
from refsvm._trusted.arithmetic.arrays import Floats, Matrix
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import row_squares
from refsvm._trusted.kernels import RBF, Polynomial
from refsvm._trusted.model import Model

ALL_DIGITS, FLOAT32_DIGITS = 17, 7
ROUNDOFF = 2.0**-24
"""The largest relative error of a rounding to float32."""


@dataclass(frozen=True, eq=False)
class Rounding:
    """What saving may have done to a model's numbers, and to the order of its vectors."""

    digits: Sequence[int] = (ALL_DIGITS,)
    """The significant digits to which support vectors may have been rounded, likeliest first."""
    header_digits: int = ALL_DIGITS
    """The significant digits to which b and gamma may have been rounded."""
    is_float32: bool = False
    """Whether the support vectors have been through float32."""
    keeps_order: bool = True
    """Whether the support vectors of a class are listed in the order of their rows."""
    blur: Floats | None = None
    """For each column, about how far the rounding in a pipeline's steps has moved the rows."""

    def cost(self, model: Model, X: Matrix) -> float:
        """About the most that float32 has moved f, on some of the rows. No verdict rests on it.

        The support vectors' share is measured, by putting their rows back. What the other numbers
        were is lost, so each is taken to be off by its last place, in the worst direction.
        """
        probes, is_all_rounded = some_rows(X), self.header_digits == FLOAT32_DIGITS
        others = [] if model.rows is None else [replace(model, centres=X[model.rows])]
        if is_all_rounded and isinstance(model.kernel, RBF | Polynomial):
            gamma = nearest(model.kernel.gamma) * (1 + ROUNDOFF)
            others.append(replace(model, kernel=with_gamma(model.kernel, gamma)))
        f = model.decision_function(probes)
        costs = [abs(other.decision_function(probes) - f) for other in others]
        if model.centres is None and self.blur is not None:
            costs.append(self.blur @ abs(approximate(model.coef)))
        if model.centres is None or is_all_rounded:
            costs.append(ROUNDOFF * _summands(model, probes))
        return float(np.max(sum(costs)))


EXACT = Rounding()
FLOAT32 = Rounding(digits=(FLOAT32_DIGITS,), is_float32=True)


class RowIndex:
    """Finds the rows of X that are equal to a point, once both are rounded as a model was."""

    def __init__(self, X: Matrix, digits: int = ALL_DIGITS, rounding: Rounding = EXACT) -> None:
        self.digits, self._X, self._is_float32 = digits, X, rounding.is_float32
        self._rows: dict[bytes, list[int]] = defaultdict(list)
        for row, key in enumerate(self._keys(X)):
            self._rows[key].append(row)
        self.blur = None if rounding.blur is None else np.maximum(rounding.blur, 2.0**-149)
        if self.blur is not None:
            from scipy.spatial import KDTree

            self._tree = KDTree(X / self.blur)

    def rows_of(self, points: Matrix) -> list[list[int]]:
        """The rows for each point. One that is within the blur of a row counts as the nearest."""
        if self.blur is not None:
            distance, rows = self._tree.query(points / self.blur, p=np.inf, distance_upper_bound=1)
            is_near, points = np.isfinite(distance), points.copy()
            points[is_near] = self._X[rows[is_near]]
        return [self._rows.get(key, []) for key in self._keys(points)]

    def _keys(self, points: Matrix) -> Iterator[bytes]:
        if isinstance(self._X, np.ndarray):
            values = approximate(points) if isinstance(points, np.ndarray) else points.toarray()
            return (row.tobytes() for row in self._rounded(values))
        from scipy.sparse import csr_array

        stored = csr_array(approximate(points), copy=True)
        stored.eliminate_zeros()
        stored.sort_indices()
        pairs = np.c_[stored.indices, self._rounded(stored.data)]
        return (row.tobytes() for row in np.split(pairs, stored.indptr[1:-1])[: points.shape[0]])

    def _rounded(self, values: Floats) -> Floats:
        if not self._is_float32:
            return rounded(values, self.digits)
        # SVMlight prints only 8 digits of a float32.
        with np.errstate(over="ignore"):
            return rounded(values.astype(np.float32).astype(np.float64), 8)


def rounded(values: Floats, digits: int) -> Floats:
    """What printing with so many significant digits, and reading that back, gives.

    Floats settle most values at once. Only those near a tie, or of a huge exponent, are printed.
    """
    if digits >= ALL_DIGITS:
        return values + 0.0
    with np.errstate(all="ignore"):
        power = digits - 1 - np.floor(np.log10(np.where(values == 0, 1, abs(values))))
        up, down = 10.0 ** np.maximum(power, 0), 10.0 ** np.maximum(-power, 0)
        scaled = values * up / down
        result = np.rint(scaled) / up * down + 0.0
        is_clear = (abs(scaled - np.rint(scaled)) < 0.499) & (abs(power) <= 22) & (digits <= 12)
    result[~is_clear] = [float(f"{x:.{digits}g}") + 0.0 for x in values[~is_clear].tolist()]
    return result


def some_rows(X: Matrix) -> Matrix:
    """A few hundred evenly spread rows, which are enough for an estimate."""
    return X[:: max(1, X.shape[0] // 256)]


def term_sizes(model: Model, X: Matrix) -> Floats:
    """For each row, what the rounding of f scales with, in a runtime that also rounds the row."""
    sizes, kernel = _summands(model, X), model.kernel
    if isinstance(kernel, RBF):
        # An error in the exponent is one in K, and the points' own error is one in the exponent.
        length = np.sqrt(row_squares(approximate(X)))
        return sizes + (sizes - abs(nearest(model.b))) * np.sqrt(nearest(kernel.gamma)) * length
    return sizes * (1 + kernel.degree if isinstance(kernel, Polynomial) else 1)


def _summands(model: Model, X: Matrix) -> Floats:
    """For each row, f with no term cancelling another."""
    sizes = replace(model, coef=abs(approximate(model.coef)), b=abs(nearest(model.b)))
    if isinstance(model.kernel, RBF):
        return sizes.decision_function(X)
    centres = None if model.centres is None else abs(model.centres)
    return abs(replace(sizes, centres=centres).decision_function(abs(X)))
