"""Proven bounds on a fold's f*: at one value of C for any problem, or for a whole stretch."""

import inspect
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._search.folds import Fold
from refsvm._search.limits import require_within_limits
from refsvm._search.search import Search
from refsvm._search.solution import Witnessed
from refsvm._solvers.path import continued, shared_program
from refsvm._trusted.arithmetic.arrays import Floats, Indices
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.ladder import ladder
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.blend import Knot, between
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import Problem
from refsvm._trusted.kernels import Gram

RTOL = Fraction(1, 10**8)

KEPT_BYTES = 2**28
"""Past this, the oldest knots are dropped, and are solved again if they are needed."""


def restated(problem: Problem, **changes: Any) -> Problem:
    """The same problem with some of its arguments changed, and validated again."""
    names = inspect.signature(type(problem)).parameters
    changed = type(problem)(**{name: getattr(problem, name) for name in names} | changes)
    changed._set(_names=problem._names)
    return changed


class GridFits:
    """Any problem, by solving it anew for each value of `parameter`."""

    is_range = False
    """Whether `bounds` is also asked about all that lies between two values."""

    def __init__(self, problem: Problem, gram: Gram, parameter: str) -> None:
        self.problem, self.gram, self.parameter = problem, gram, parameter

    def bounds(
        self, fold: Fold, rows: Indices, low: float, high: float, is_close: bool = False
    ) -> tuple[Floats, Floats]:
        """They have a line for each part or score. `is_close` asks for more than float64."""
        points, ends = self.problem.kernel._points(self.problem.X, rows), []
        for part in self._on(fold, low)._solvables.values():
            solution = self._solved(part, RTOL**2 if is_close else RTOL)
            f = solution._proven(lambda found: found.reported(found.decision(points)))
            ends.append(np.atleast_2d(*f.float_ends()))
        lower, upper = map(np.vstack, zip(*ends, strict=True))
        return lower, upper

    def _on(self, fold: Fold, value: float) -> Problem:
        is_trained, weight = fold.is_trained(len(self.problem.y)), self.problem.sample_weight
        weight = is_trained if weight is None else np.where(is_trained, weight, 0)
        return restated(self.problem, sample_weight=weight, **{self.parameter: value})

    def _solved(self, part: Any, rtol: Fraction) -> Witnessed:
        require_within_limits(part._terms, "auto")
        search = Search(part, self.gram, "auto", rtol)
        try:
            return search.run()
        except UndecidedError:
            if search.best is None:
                raise
            return search.best


class PathFits(GridFits):
    """A problem that `can_blend`. Every fold and C shares one program and one enclosed problem."""

    def __init__(self, problem: Problem, gram: Gram, is_range: bool) -> None:
        super().__init__(problem, gram, "C")
        self.is_range = is_range
        self.terms = terms = problem._with(C=1)._terms
        require_within_limits(terms, "auto")
        self.program = shared_program(terms, gram)
        self.whole = cache(lambda rung: EnclosedProblem(terms, ladder()[rung](), gram))
        self.rungs = (2, 2) if terms.X.dtype == object else (0, 1)
        self.knots: dict[Fold, dict[float, Knot]] = {}
        self.room = KEPT_BYTES // (100 * len(terms))
        self.latest: dict[float, Floats] = {}
        """For each C, the alpha of the first fold that was solved there."""

    def bounds(
        self, fold: Fold, rows: Indices, low: float, high: float, is_close: bool = False
    ) -> tuple[Floats, Floats]:
        first = self._knot(fold, low, is_close)
        f = first.optimal_f if high == low else between(first, self._knot(fold, high, is_close))
        return f[np.searchsorted(self.terms.live, rows)].reshape(1, -1).float_ends()

    def _knot(self, fold: Fold, C: float, is_close: bool) -> Knot:
        known = self.knots.setdefault(fold, {})
        knot, whole = known.get(C), self.whole(self.rungs[is_close])
        if knot is not None and not is_close:
            return knot
        is_trained = fold.is_trained(len(self.problem.y))[self.terms.live]
        if knot is not None:
            known[C] = Knot(whole, is_trained, C, knot.witness)
            return known[C]
        start, witness = self._start(known, C), None
        if self.program is not None and start is not None:
            with suppress(np.linalg.LinAlgError, OutOfReachError):
                witness = continued(self.program, is_trained, C, start)
        if witness is None:
            found = self._solved(self._on(fold, C), RTOL)._witness
            alpha = np.zeros(len(is_trained))
            alpha[is_trained] = approximate(found.alpha)
            witness = Witness(alpha, found.w, found.b)
        knot = Knot(whole, is_trained, C, witness)
        self.latest.setdefault(C, witness.alpha)
        self.room -= 1
        if self.room >= 0:
            known[C] = knot
        return knot

    def _start(self, known: dict[float, Knot], C: float) -> Floats | None:
        """The blend of the fold's own nearest knots; or else another fold's alpha."""
        low = max((each for each in known if each < C), default=None)
        high = min((each for each in known if each > C), default=None)
        if low is not None and high is not None:
            share = (C - low) / (high - low)
            return (1 - share) * known[low].witness.alpha + share * known[high].witness.alpha
        return self.latest.get(C)
