"""Models whose files hold float32: their support vectors' rows, and what the rounding cost."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from refsvm._importers.conventions import with_gamma
from refsvm._importers.matching import RowIndex, rounded
from refsvm._trusted.arithmetic.arrays import Floats, Matrix
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.kernels import RBF, Polynomial
from refsvm._trusted.model import Model, MulticlassModel

DIGITS = 7
ROUNDOFF = 2.0**-24
_PROBES = 256


class Float32Index(RowIndex):
    """Rows by their float32 values, at the 8 digits that SVMlight prints of those."""

    def _rounded(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return rounded(values.astype(np.float32).astype(np.float64), 8)


class BlurredIndex(Float32Index):
    """Rows that a pipeline made in float32, so that each column is known only to within `blur`."""

    def __init__(self, X: Matrix, digits: int, blur: Floats) -> None:
        from scipy.spatial import KDTree

        self._X, self._blur = X, np.maximum(blur, 2.0**-149)
        self._tree = KDTree(X / self._blur)
        super().__init__(X, digits)

    def keys(self, X: Matrix) -> Iterator[bytes]:
        """A point that is within the blur of a row has the key of the nearest one."""
        if X is self._X:
            return super().keys(X)
        distance, rows = self._tree.query(X / self._blur, p=np.inf, distance_upper_bound=1)
        is_near, moved = np.isfinite(distance), X.copy()
        moved[is_near] = self._X[rows[is_near]]
        self.leeway = max(self.leeway, float(abs(moved - X).max(initial=0)))
        return super().keys(moved)


def rounding_cost(
    model: Model | MulticlassModel, X: Matrix, blur: Floats | None, is_all_rounded: bool
) -> float:
    """About the most that float32 has moved f, on some of the rows. No verdict rests on it.

    The support vectors' share is measured, by putting their rows back. What the other numbers
    were is lost, so each is taken to be off by its last place, in the worst direction.
    """
    return max(_cost(part, X, blur, is_all_rounded) for part in model._functions)


def _cost(model: Model, X: Matrix, blur: Floats | None, is_all_rounded: bool) -> float:
    probes = X[:: max(1, X.shape[0] // _PROBES)]
    f, cost = model.decision_function(probes), np.zeros(probes.shape[0])
    if model.rows is not None:
        restored = replace(model, centres=X[model.rows])
        cost += abs(restored.decision_function(probes) - f)
    if model.centres is None and blur is not None:
        cost += blur @ abs(approximate(model.coef))
    if is_all_rounded or model.centres is None:
        cost += ROUNDOFF * _summands(model, probes)
    if is_all_rounded and isinstance(kernel := model.kernel, RBF | Polynomial):
        gamma = nearest(kernel.gamma) * (1 + ROUNDOFF)
        moved = replace(model, kernel=with_gamma(kernel, gamma))
        cost += abs(moved.decision_function(probes) - f)
    return float(cost.max())


def term_sizes(model: Model, X: Matrix) -> Floats:
    """For each row, what the rounding of f scales with, in a runtime that also rounds the row."""
    sizes, kernel = _summands(model, X), model.kernel
    if isinstance(kernel, RBF):
        # An error in the exponent is one in K, and the points' own error is one in the exponent.
        length = np.sqrt(approximate(X) ** 2 @ np.ones(X.shape[1]))
        return sizes + (sizes - abs(nearest(model.b))) * np.sqrt(nearest(kernel.gamma)) * length
    return sizes * (1 + kernel.degree if isinstance(kernel, Polynomial) else 1)


def _summands(model: Model, X: Matrix) -> Floats:
    """For each row, f with no term cancelling another."""
    sizes = replace(model, coef=abs(approximate(model.coef)), b=abs(nearest(model.b)))
    if isinstance(model.kernel, RBF):
        return sizes.decision_function(X)
    centres = None if model.centres is None else abs(model.centres)
    return abs(replace(sizes, centres=centres).decision_function(abs(X)))
