"""The L1 and elastic-net penalties, and the logistic loss and softmax under any penalty."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import count, islice

import numpy as np

from refsvm._runtime import memory
from refsvm._runtime.blocks import slices
from refsvm._solvers.curvature import WIDEST
from refsvm._solvers.exact_newton import refined
from refsvm._solvers.features import Features, program_on
from refsvm._solvers.interior_point import CentralPath
from refsvm._solvers.kernel_matrix import float_gram
from refsvm._solvers.newton import Answer, newton_steps
from refsvm._solvers.program import Iterate, LogisticProgram, Program
from refsvm._solvers.route import Route
from refsvm._solvers.rows import Rows
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

FEW_COLUMNS = 200
"""Of more, an L1 part leaves most at 0. Then the work starts with a few, and takes in others."""


class PrimalRoute(Route):
    @staticmethod
    def accepts(terms: Terms) -> bool:
        """It takes whatever has no quadratic dual."""
        return True

    def witnesses(self) -> Iterator[Witness]:
        return map(self.witness, self._points())

    def precise(self, start: Witness | None, rtol: Fraction) -> Iterator[Witness]:
        """Each point in floats has its own guess at which weights and multipliers are 0.

        Newton's last point is its best, whereas interior points lose their way in the end.
        """
        points: Iterable[Iterate] = islice(self._points(), 6)
        for rough in reversed(list(points)) if self.terms.loss.is_smooth else points:
            if self.features is None:
                yield self.witness(rough)
            else:
                yield from refined(self.features, rough)

    def _points(self) -> Iterator[Iterate]:
        """The answers that are worth a proof, and the last one in any case."""
        if self.terms.kernel._has_weights:
            self.features = self.features or Features(self.terms)
            program = self.features.program
        else:
            program = program_on(self.terms, _kernel_factor(self.terms, self.gram))
        self.program, doubt = program, 0.0
        for point, doubt in _on_working_set(program, self._first_weights(program)):
            program.latest = point
            if not doubt:
                yield point
        if doubt:
            yield point

    def _first_weights(self, program: Program) -> Floats:
        """The guess, if Newton's method can use it and it is not far worse than 0."""
        zero = program.origin().v
        if self.start is None or self.features is None or not _is_smooth(program):
            return zero
        guess = self.features.iterate(self.start).v
        guess = guess if program.l1.any() else program.rows.centred(guess)
        if _rough_objective(program, guess) < 2 * _rough_objective(program, zero):
            return guess
        return zero


def _is_smooth(program: Program) -> bool:
    return isinstance(program, LogisticProgram) or bool(program.softness.any())


def _rough_objective(program: Program, v: Floats) -> float:
    margins = program.rows.times(v)
    point = Iterate(program.alpha_at(margins), v)
    return program.worth(point) + float(abs(point.alpha * margins).sum() + program.l1 @ abs(v))


def _kernel_factor(terms: Terms, given: Gram) -> Rows:
    """Rows whose dot products are the kernel. To save memory, they overwrite its matrix."""
    from scipy.linalg.lapack import dpstrf

    size = len(terms)
    purpose = f"The logistic loss with a kernel, on {size:,} rows,"
    memory.require(24 * size**2, purpose, "Use fewer rows.")
    gram = float_gram(terms, given)
    factor, order, rank, _ = dpstrf(gram.T, tol=1e-16 * gram.diagonal().max(), overwrite_a=True)
    X, places, rank = factor.T, np.argsort(order), int(rank)
    for columns in slices(rank, 256):
        X[:, columns] = np.tril(X[:, columns], -columns.start)[places]
    X[:, rank:] = 0
    width = max(rank, 1)
    if terms.offsets:
        # Under a free b the kernel is centred, so that its last direction is rounding alone.
        width = min(width, size - 1) + 1
        X[:, width - 1] = 1
    return Rows(X[:, :width], terms.sign, np.ones(width))


def _on_working_set(program: Program, v: Floats) -> Iterator[Answer]:
    """Ever better answers, found on a working set of columns where an L1 part allows that.

    A column is taken in where its sum exceeds its L1 penalty, so that 0 is not best for it.
    """
    rows, width = program.rows, program.rows.X.shape[1]
    if width <= FEW_COLUMNS or not program.l1.any():
        yield from _answers(program, v)
        return
    l1, entries = program.l1[:width], np.arange(len(v)).reshape(-1, width)

    def excesses(alpha: Floats) -> Floats:
        return abs(rows.sums(alpha)).reshape(-1, width).max(axis=0) - l1

    excess = excesses(np.nan_to_num(program.alpha_at(0 * program.target)))
    columns = np.flatnonzero((l1 == 0) | v[entries].any(axis=0))
    for round_ in count():
        wanted = np.flatnonzero(excess > 0)
        wanted = wanted[np.argsort(-excess[wanted])][: max(FEW_COLUMNS // 2, len(columns))]
        columns = np.union1d(columns, wanted if len(columns) + len(wanted) else [0])
        columns = columns if 2 * len(columns) < width else np.arange(width)
        own = entries[:, columns].ravel()
        of_weights = {name: getattr(program, name)[own] for name in ("ridge", "l1", "price")}
        part = replace(program, rows=rows.on_columns(columns), **of_weights)
        for point, doubt in _answers(part, v[own]):
            v, excess = np.zeros_like(v), excesses(point.alpha)
            v[own] = point.v
            is_slack, excess[columns] = excess[columns] < -0.2 * l1[columns], 0
            if doubt < 1e-2 and excess.max() > 1e-11 + doubt**0.5:
                break
            yield Answer(Iterate(point.alpha, v), doubt)
        else:
            return
        # Columns leave only in the early rounds, so that the later ones cannot go in a circle.
        is_small = abs(v[entries[:, columns]]).max(axis=0) <= 1e-3 * abs(v[program.l1 > 0]).max()
        if round_ < 20 and (is_spare := is_slack & is_small).mean() > 0.2:
            columns = columns[~is_spare]


def _answers(program: Program, v: Floats) -> Iterator[Answer]:
    """Interior points solve the hinge, and Newton's method solves the smooth losses.

    On ill-conditioned data or at a large cost, Newton's method finds the weights that are 0 and the
    rows on the margin a few at a time. Interior points mind neither, so they give it a new start.
    """
    if not _is_smooth(program):
        yield from _by_interior_points(program)
        return
    doubts = []
    for answer, is_stuck in newton_steps(program, v):
        doubts.append(answer.doubt)
        is_crawling = len(doubts) > 4 and min(doubts[-3:]) > doubts[-4] / 4 > 0
        if is_stuck or (is_crawling and program.softness.any() and len(v) <= WIDEST):
            break
        yield answer
    else:
        return
    for answer in _by_interior_points(program):
        yield answer
        if not answer.doubt:
            break
    yield from (answer for answer, _ in newton_steps(program, answer.point.v))


def _by_interior_points(program: Program) -> Iterator[Answer]:
    """No cross-over follows here, so the steps are refined and go on to a far smaller gap."""
    path = CentralPath(program, refinements=3)
    for point in path:
        if (gap := path.relative_gap) > 1e-11:
            yield Answer(point, gap)
            continue
        yield Answer(path.rounded(), 0)
        if gap < 1e-14:
            yield Answer(point, 0)
        if gap < 1e-20:
            return
