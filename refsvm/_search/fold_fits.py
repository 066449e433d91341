"""Proven bounds on the folds' f*: at one value of C for any problem, or for a whole stretch."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._runtime import job
from refsvm._search.folds import Fold
from refsvm._search.limits import require_within_limits
from refsvm._search.search import Search
from refsvm._search.solution import Witnessed
from refsvm._solvers.batch import Path
from refsvm._trusted.arithmetic.arrays import Flags, Floats
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.ladder import ladder
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.blend import Blends, Knot
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import Problem, Scored, Solvable
from refsvm._trusted.kernels import Gram

RTOL, CLOSE_RTOL = Fraction(1, 10**8), Fraction(1, 10**13)

KEPT_BYTES = 2**29
"""Past this, the knots are all dropped, and those that are needed again are solved again."""


class GridFits:
    """Bounds f* for any problem, by solving it anew for each value of `parameter`."""

    is_range = False
    """Whether `bounds` is also asked about all that lies between two values."""
    batch = 1
    """How many folds `bounds` takes at once, unless it is to look closely."""

    def __init__(self, problem: Problem, gram: Gram, parameter: str) -> None:
        self.problem, self.gram, self.parameter = problem, gram, parameter

    def bounds(self, folds: list[Fold], low: float, high: float, is_close: bool) -> Floats:
        """Both ends of f* at the folds' test rows, with a line for each part or score.

        `is_close` asks for more than float64.
        """
        (fold,), ends = folds, []
        points = self.problem.kernel._points(self.problem.X, fold.test)
        for part in self._on(fold, low)._solvables.values():
            solution = self._solved(part, CLOSE_RTOL if is_close else RTOL, in_floats=is_close)
            f = solution._proven(lambda found: found.reported(found.decision(points)))
            ends.append(np.atleast_2d(*f.float_ends()))
        return np.concatenate(ends, axis=1)

    def _on(self, fold: Fold, value: float) -> Problem:
        is_trained = fold.is_trained(len(self.problem.y))
        weight = self.problem.sample_weight
        weight = np.where(is_trained, 1 if weight is None else weight, 0)
        part = self.problem._restated(sample_weight=weight, **{self.parameter: value})
        # Crammer-Singer has a score for a class of no weight, though a fold may lack its rows.
        return part._with(classes=self.problem.classes) if isinstance(part, Scored) else part

    def _solved(self, part: Solvable, rtol: Fraction, in_floats: bool) -> Witnessed:
        require_within_limits(part, "auto")
        return Search(part, self.gram, "auto", rtol).closest(in_floats=in_floats)


class PathFits(GridFits):
    """Bounds f* for a problem that `can_blend`. All folds and C share one program."""

    def __init__(self, problem: Problem, gram: Gram, is_range: bool) -> None:
        super().__init__(problem, gram, "C")
        self.is_range, self.terms = is_range, problem._with(C=1)._solvables[None]._terms
        self.path = Path(self.terms, gram)
        rungs = ladder()[:2] if self.terms.X.dtype != object else ladder()[2:3] * 2
        self.usual, self.close = (Blends(self.terms, rung(), gram) for rung in rungs)
        self.batch = max(1, min(32, 2**15 // len(self.terms))) if self.usual.takes_many else 1
        self.knots: dict[tuple[Fold, float], Knot] = {}
        self.closely: set[tuple[Fold, float]] = set()
        """The knots that are from more than float64."""
        self.witnesses: dict[Fold, dict[float, Witness]] = {}
        self.first_alpha: dict[float, Floats] = {}
        """For each C, that of the first fold that was solved there."""

    def bounds(self, folds: list[Fold], low: float, high: float, is_close: bool) -> Floats:
        if 100 * len(self.terms) * len(self.knots) > KEPT_BYTES:
            self.knots, self.witnesses, self.closely = {}, {}, set()
        live, count = self.terms.live, len(self.problem.y)
        trained = np.array([fold.is_trained(count)[live] for fold in folds])
        knots = self._knots(folds, trained, low, is_close)
        lines: list[Bounds] = [knot.optimal_f for knot in knots]
        if low < high:
            pairs = list(zip(knots, self._knots(folds, trained, high, is_close), strict=True))
            lines = self.usual.between(trained, low, high, pairs)
        held = (f[live.searchsorted(fold.test)] for f, fold in zip(lines, folds, strict=True))
        return np.hstack([f.float_ends() for f in held])[:, None]

    def is_sharp(self, fold: Fold, C: float) -> bool:
        """Whether witnesses in floats can place f at this C, which unscaled data may prevent."""
        with suppress(OutOfReachError, UndecidedError, job.TimeIsUpError):
            spread = approximate(self.usual.whole.spread.hi)
            if spread.max() * C < 1e6:
                return True
            trained = fold.is_trained(len(self.problem.y))[None, self.terms.live]
            (knot,) = self._knots([fold], trained, C, is_close=True)
            return bool(approximate(knot.gap.hi) * np.median(spread) < 1e-2)
        return False

    def _knots(self, folds: list[Fold], trained: Flags, C: float, is_close: bool) -> list[Knot]:
        done = self.closely if is_close else self.knots
        new = [k for k, fold in enumerate(folds) if (fold, C) not in done]
        if new:
            witnesses = [self._witness(folds[k], trained[k], C) for k in new]
            knots = (self.close if is_close else self.usual).knots(trained[new], C, witnesses)
            self.knots |= {(folds[k], C): knot for k, knot in zip(new, knots, strict=True)}
            self.closely |= {(folds[k], C) for k in new if is_close}
        return [self.knots[fold, C] for fold in folds]

    def _witness(self, fold: Fold, is_trained: Flags, C: float) -> Witness:
        job.checkpoint()
        known = self.witnesses.setdefault(fold, {})
        if C in known:
            return known[C]
        witness = None
        with suppress(np.linalg.LinAlgError, OutOfReachError):
            witness = self.path.continued(is_trained, C, self._start(known, C))
        if witness is None:
            found = self._solved(self._on(fold, C)._solvables[None], RTOL, in_floats=True)._witness
            alpha = np.zeros(len(is_trained))
            alpha[is_trained] = approximate(found.alpha)
            witness = Witness(alpha, found.w, found.b)
        self.first_alpha.setdefault(C, approximate(witness.alpha))
        return known.setdefault(C, witness)

    def _start(self, known: dict[float, Witness], C: float) -> Floats | None:
        """The blend of the fold's own nearest alphas; or else another fold's."""
        low = max((each for each in known if each < C), default=None)
        high = min((each for each in known if each > C), default=None)
        if low is None or high is None:
            return self.first_alpha.get(C)
        share = (C - low) / (high - low)
        return (1 - share) * known[low].alpha + share * known[high].alpha
