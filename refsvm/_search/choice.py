"""Find the C with the fewest held-out errors, by branch and bound over stretches of C."""

import math
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._runtime import job
from refsvm._runtime.blocks import slices
from refsvm._search.fold_fits import GridFits
from refsvm._search.folds import Fold
from refsvm._trusted.arithmetic.arrays import Flags, Indices, Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.formulations.nu import InfeasibleNuError
from refsvm._trusted.rules.held_out import errors_of, totals_of, when_left_out

NARROWEST, EDGE = 1 + 1e-7, 1.02
"""No stretch is split below the first ratio, nor below the second just to find the best's ends."""

CLOSE = 1 + 1e-4
"""Below this ratio, it may be the rounding of float64 that leaves a row open."""

MOST_SPLITS = 3000
"""After so many, the bounds are reported as they stand."""


@dataclass(eq=False)
class Stretch:
    """The values of C from `low` to `high`, which may be one value."""

    fits: GridFits
    low: float
    high: float
    least_of: Numbers
    most_of: Numbers
    """For each held-out row of each fold: bounds on its error, at any such C and any optimum."""
    least: float
    most: float
    """Their totals."""
    ties: int = 0
    """How many rows are open even at both ends, so that splitting is unlikely to settle them."""
    obstacle: str = ""

    @property
    def is_open(self) -> Flags:
        return self.least_of < self.most_of


class Choice:
    """However it is stopped, `stretches` covers all that is searched, with bounds that hold.

    They rise for each kernel. Over a range, single values alternate with what lies between them.
    """

    def __init__(
        self, searches: list[GridFits], values: list[float], folds: list[Fold], is_loo: bool
    ) -> None:
        self.folds = folds
        self.is_finished, self.obstacle = False, ""
        self.rows = np.concatenate([fold.test for fold in folds])
        self.fold_of = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
        self.whole = Fold(self.rows, self.rows) if is_loo else None
        """For leave-one-out: the fold that trains on all rows, and tells of most of them."""
        worst = np.full(len(self.rows), np.inf if searches[0].problem._has_targets else True)
        unknown = np.zeros_like(worst), worst
        self.stretches = [
            Stretch(fits, low, high, *unknown, *totals_of(*unknown))
            for fits in searches
            for low, high in pairwise(np.repeat(values, 2).tolist())
            if fits.is_range or low == high
        ]

    @property
    def errors(self) -> float:
        return min(each.most for each in self.stretches)

    @property
    def least_errors(self) -> float:
        return min(each.least for each in self.stretches)

    def run(self) -> None:
        first = sorted(self.stretches, key=lambda each: each.low < each.high)
        for done, stretch in enumerate(first):
            self._report("trying the first values", done / len(first))
            try:
                self._narrow(stretch)
            except InfeasibleNuError:
                if len(self.stretches) == 1:
                    raise
                self.stretches.remove(stretch)
        for done in range(MOST_SPLITS):
            if not (places := self._unsettled()):
                break
            self._report("closing in", done / (done + 3 * len(places)))
            self._split(min(places, key=lambda place: self.stretches[place].least))
        else:
            self.obstacle = f"the search ended after {MOST_SPLITS:,} values of C"
        self.obstacle = self.obstacle or max(each.obstacle for each in self.stretches)
        self.is_finished = True

    def best(self) -> tuple[GridFits, float, float]:
        """The widest unbroken stretch that has `errors`. On a grid, the middle of such a run."""
        errors = self.errors
        groups = groupby(self.stretches, lambda each: each.most == errors and each.fits)
        runs = [list(run) for fits, run in groups if fits]
        run = max(runs, key=lambda run: run[-1].high / run[0].low)
        run = run if run[0].fits.is_range else [run[(len(run) - 1) // 2]]
        return run[0].fits, run[0].low, run[-1].high

    def _unsettled(self) -> list[int]:
        """The stretches that might still win. After those, the ones at the edge of a winner."""
        every, errors = self.stretches, self.errors
        floor = min(each.least for each in every if each.low == each.high)
        wide = [(k, each) for k, each in enumerate(every) if each.high > each.low * NARROWEST]
        return [k for k, each in wide if each.least < max(floor, errors - each.ties)] or [
            k
            for k, each in wide
            if each.high > each.low * EDGE
            and each.most > errors == min(every[k - 1].most, every[k + 1].most)
        ]

    def _split(self, place: int) -> None:
        """The parts start with what was proven of the whole, so that only open folds are solved."""
        whole = self.stretches[place]
        middle = math.sqrt(whole.low) * math.sqrt(whole.high)
        ends = pairwise([whole.low, middle, middle, whole.high])
        left, value, right = (replace(whole, low=low, high=high) for low, high in ends)
        self.stretches[place : place + 1] = left, value, right
        for part in value, left, right:
            self._narrow(part)

    def _narrow(self, stretch: Stretch) -> None:
        if self.whole:
            self._learn(stretch, [self.whole], np.arange(len(self.rows)))
        self._by_folds(stretch, is_close=False)
        if stretch.high < stretch.low * CLOSE and not stretch.fits.problem._has_targets:
            self._by_folds(stretch, is_close=True)
        if stretch.low < stretch.high:
            place = self.stretches.index(stretch)
            is_tied = self.stretches[place - 1].is_open & self.stretches[place + 1].is_open
            stretch.ties = int((is_tied & stretch.is_open).sum())

    def _by_folds(self, stretch: Stretch, is_close: bool) -> None:
        """Work that is dear stops as soon as the stretch is proven not to win."""
        is_dear, errors = is_close or (self.whole and stretch.fits.is_range), self.errors
        open_folds = np.unique(self.fold_of[stretch.is_open])
        for batch in slices(len(open_folds), 1 if is_close else stretch.fits.batch):
            if is_dear and stretch.least > errors - is_close:
                return
            places = np.flatnonzero(np.isin(self.fold_of, open_folds[batch]))
            self._learn(stretch, [self.folds[k] for k in open_folds[batch]], places, is_close)

    def _learn(
        self, stretch: Stretch, folds: list[Fold], places: Indices, is_close: bool = False
    ) -> None:
        job.checkpoint()
        problem, rows = stretch.fits.problem, self.rows[places]
        try:
            # The solvers' own reports would drown that of the search.
            with job.entered(replace(job.current(), display=None)):
                lo, hi = stretch.fits.bounds(folds, stretch.low, stretch.high, is_close)
            if folds == [self.whole]:
                parts = zip(problem._singles.values(), lo, hi, strict=True)
                lo, hi = np.stack([when_left_out(p._terms, rows, *ends) for p, *ends in parts], 1)
            least, most = errors_of(problem, rows, lo, hi)
        except (OutOfReachError, UndecidedError) as error:
            stretch.obstacle = f"a fold was left open at {stretch.low:g}: {error}"
            return
        # The arrays are shared with other stretches, so they are replaced and not changed.
        least_of, most_of = stretch.least_of.copy(), stretch.most_of.copy()
        least_of[places] = np.maximum(least_of[places], least)
        most_of[places] = np.minimum(most_of[places], most)
        stretch.least_of, stretch.most_of = least_of, most_of
        stretch.least, stretch.most = totals_of(least_of, most_of)

    def _report(self, stage: str, share: float) -> None:
        job.report(f"{stage}: from {self.least_errors:g} to {self.errors:g} errors", share)
