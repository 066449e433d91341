"""A model, evaluated on a problem's rows, as the verdict rules read it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import Array, approximate
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.kernels import Precomputed
from refsvm._trusted.kernels.space import Vector
from refsvm._trusted.model import Model


@dataclass(frozen=True, eq=False)
class Candidate:
    setting: EnclosedProblem
    model: Model
    w: Vector
    g: Bounds
    """<w, psi(x)> at the live rows."""
    f: Bounds
    known_norm_squared: Bounds | None = None

    @cached_property
    def norm_squared(self) -> Bounds:
        """|w|^2, with b's penalty."""
        if self.known_norm_squared is not None:
            return self.known_norm_squared
        setting, model = self.setting, self.model
        if self.w.centres is not None and self._is_on_live_rows:
            length = (self.w.coef * self.g[np.searchsorted(setting.terms.live, model.rows)]).sum()
        else:
            length = setting.space.dot(self.w, self.w)
        return length.maximum(0) + setting.penalty(setting.enclose(model.b))

    @property
    def _is_on_live_rows(self) -> bool:
        terms, model = self.setting.terms, self.model
        return (
            model._digits is None
            and maps_to_rows(terms.X, model)
            and bool(np.isin(model.rows, terms.live).all())
        )


def evaluate(setting: EnclosedProblem, model: Model) -> Candidate:
    w = model._vector(setting.space)
    g = setting.space.values(w, setting.terms.points)
    return Candidate(setting, model, w, g, g + (setting.space.value_at_origin(w) + model.b))


def maps_to_rows(X: Array, model: Model) -> bool:
    """Whether each centre is the distinct training row that the model says it is."""
    rows, centres = model.rows, model.centres
    if rows is None or centres is None or len(np.unique(rows)) != centres.shape[0]:
        return False
    if not np.all((rows >= 0) & (rows < X.shape[0])):
        return False
    if isinstance(model.kernel, Precomputed):
        return bool(np.array_equal(rows, centres))
    own = X[rows]
    if isinstance(own, np.ndarray) != isinstance(centres, np.ndarray):
        own, centres = (a if isinstance(a, np.ndarray) else a.toarray() for a in (own, centres))
    if model._digits is None:
        return not _any(own != centres)
    own, centres = approximate(own), approximate(centres)
    return not _any(abs(own - centres) > abs(own) * 10.0 ** (1 - model._digits))


def _any(flags: Array) -> bool:
    """Summing a sparse matrix would make a dense row, in older versions of scipy."""
    return bool(np.any(flags if isinstance(flags, np.ndarray) else flags.data))
