"""Solve one binary or regression problem: try witnesses until the checker proves one good."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np

from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.certificate import Certificate
from refsvm._runtime import job
from refsvm._runtime.threads import one_blas_thread
from refsvm._search.quality import has_good_model, is_blurred, is_limited_by_rounding, width_of
from refsvm._search.solution import Solution
from refsvm._solvers.balance import balanced, free_count, is_far_from_cost, stretched
from refsvm._solvers.floats import FloatRoute
from refsvm._solvers.meeting import meeting_point, twins
from refsvm._solvers.pivoting import pivot
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import MAX_BITS, ExactTier, afford
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import Array, approximate
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.overlap import overlap_flaw
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.formulations import Single
from refsvm._trusted.kernels import RBF, Linear
from refsvm._trusted.kernels.mercer import Gram
from refsvm._trusted.kernels.space import Tier

FLOAT_RTOL = 1e-15
"""No float64 enclosure is narrower than this."""

MODEL_TOL, SMALL_MODEL_TOL, SMALL = 1e-3, 1e-6, 300
"""A solution's model must pass the kkt rule. Where precision is cheap, it must pass it easily."""

EXTENDED_COST = 10
"""A proof in extended floats takes at least this many times as long as one in float64."""

COLD_START = 24
"""So few terms are solved exactly from alpha = 0, which gives the same alpha on any machine."""

EXACT_BASIS = 40
"""With more free terms than this, exact fractions grow longer than rounded ones need to be."""


class Search:
    """`run` returns a solution within `rtol`, or raises with the best one proven."""

    def __init__(self, problem: Single, gram: Gram, method: str, rtol: Fraction) -> None:
        self.problem, self.terms, self.gram = problem, problem._terms, gram
        self.method, self.rtol = method, rtol
        self.best: Solution | None = None
        self.start: Array | None = None
        self.obstacle = ""
        self.floats = FloatRoute(self.terms, gram.table, gram.delta)
        self.is_small = method == "auto" and len(self.terms) <= SMALL
        self.model_tol = SMALL_MODEL_TOL if self.is_small else MODEL_TOL

    def run(self) -> Solution:
        import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be held)

        with np.errstate(all="ignore"), one_blas_thread():
            job.checkpoint()
            blurred = None
            if self.terms.is_hard:
                self._refute(twins(self.terms))
            routes = [self._by_floats, self._by_precision, self._by_closer_look]
            if self.method in ("primal", "dual"):
                routes = [self._by_lecture, self._by_refutation]
            for route in routes:
                try:
                    for solution in route():
                        if self._is_good(solution):
                            if not (self.is_small and is_blurred(solution)):
                                return solution
                            blurred = solution
                            if is_limited_by_rounding(solution):
                                break
                except (OutOfReachError, np.linalg.LinAlgError) as error:
                    self.obstacle = str(error)
        if blurred is None:
            raise UndecidedError(self.shortfall(), self.best)
        return blurred

    def salvaged(self) -> tuple[Solution | None, bool]:
        """After `run` was stopped: the best that its work proves, and whether that is enough."""
        with np.errstate(all="ignore"), job.headed("stopping: "):
            for witness in (Witness(np.zeros(len(self.terms))), self.floats.latest()):
                if witness is not None:
                    list(self._checked(balanced(self.terms, witness), FloatTier))
            try:
                return self.best, self.best is not None and self._is_good(self.best)
            except UndecidedError:
                return None, False

    def shortfall(self, obstacle: str = "") -> str:
        if self.best is None:
            reached = "No enclosure of the optimum was proven"
        elif self.method == "exact":
            reached = f"The optimum is in {self.best.objective}, but was not found exactly"
        elif width_of(self.best) <= self.rtol * self.best.objective.exact_lower:
            reached = f"The optimum is in {self.best.objective}, but no accurate model was found"
        else:
            reached = f"The optimum is in {self.best.objective}, short of rtol={float(self.rtol):g}"
        if self.method in ("primal", "dual") and not obstacle:
            return f'{reached}. cvxpy got no closer on the {self.method}; try method="auto".'
        obstacle = obstacle or self.obstacle
        return f"{reached}{f' ({obstacle})' if obstacle else ''}."

    def _by_floats(self) -> Iterator[Solution]:
        if self.terms.is_regression and self.terms.is_free:
            target = self.terms.target(approximate)
            if target.reshape(2, -1).max(axis=1).sum() <= 0:
                yield from self._checked(Witness(np.zeros(len(self.terms))), ExactTier)
        if self.method == "exact" and len(self.terms) <= COLD_START:
            return
        for proposed in self.floats:
            witness = balanced(self.terms, proposed)
            if self.start is None:
                self.start = witness.alpha
            if self.method == "exact" or self.rtol < FLOAT_RTOL:
                if len(self.terms) > SMALL:
                    yield from self._checked(witness, FloatTier)
                return
            started, solutions = time.monotonic(), list(self._checked(witness, FloatTier))
            seconds = time.monotonic() - started
            yield from solutions
            if is_far_from_cost(self.terms, witness):
                witness = stretched(self.terms, witness, min(float(self.rtol), self.model_tol) / 8)
                solutions = list(self._checked(witness, FloatTier))
                yield from solutions
            if len(self.terms) > SMALL and any(map(is_limited_by_rounding, solutions)):
                job.checkpoint(reserve=EXTENDED_COST * seconds)
                yield from self._checked(witness, ExtendedTier)

    def _by_precision(self) -> Iterator[Solution]:
        terms, table, delta = self.terms, self.gram.table, self.gram.delta
        start = self.start if self.best is None else self.best._witness.alpha
        is_rational = not isinstance(terms.kernel, RBF)
        may_overlap = terms.is_hard and is_rational and self.best is None
        if may_overlap:
            with suppress(np.linalg.LinAlgError, ZeroDivisionError):
                self._refute(meeting_point(terms, table, delta, start))
            start = start if start is not None and self._separates(start) else None
        if start is not None and not isinstance(terms.kernel, Linear):
            afford(len(terms.live), int(np.count_nonzero(start)))
        is_short = start is None or free_count(terms, start) <= EXACT_BASIS
        if isinstance(terms.kernel, Linear) and terms.X.shape[1] <= EXACT_BASIS:
            is_short = is_short or terms.power == 1
        if is_rational and (self.method == "exact" or may_overlap or is_short):
            yield from self._pivoted(start, 0)
            return
        bits = 128 + 2 * math.ceil(1 / self.rtol).bit_length()
        while bits <= MAX_BITS:
            yield from self._pivoted(start, bits)
            start, bits = start if self.best is None else self.best._witness.alpha, 2 * bits
        raise OutOfReachError(f"precision is limited to {MAX_BITS:,} bits")

    def _by_closer_look(self) -> Iterator[Solution]:
        """Where solving in high precision is too much work, checking in it may not be."""
        job.checkpoint()
        if self.method == "auto" and self.start is not None:
            witness = Witness(self.start) if self.best is None else self.best._witness
            yield from self._checked(witness, ExactTier)

    def _by_lecture(self) -> Iterator[Solution]:
        from refsvm._solvers.lecture_qp import lecture_witnesses

        lam = getattr(self.problem, "lam", None)
        table, delta = self.gram.table, self.gram.delta
        for proposed in lecture_witnesses(self.terms, table, delta, self.method, lam):
            witness = balanced(self.terms, proposed)
            yield from self._checked(witness, FloatTier)
            if len(self.terms) <= SMALL:
                yield from self._checked(witness, ExactTier)
        if self.terms.is_regression:
            yield from self._checked(Witness(np.zeros(len(self.terms))), ExactTier)

    def _by_refutation(self) -> Iterator[Solution]:
        """cvxpy's "infeasible" proves nothing, so that question is settled by the other methods."""
        if self.terms.is_hard and self.best is None:
            with suppress(UndecidedError):
                Search(self.problem, self.gram, "auto", Fraction(1, 2)).run()
        yield from ()

    def _pivoted(self, start: Array | None, bits: int) -> Iterator[Solution]:
        found = pivot(self.terms, self.gram.table, self.gram.delta, start, bits)
        if isinstance(found, Overlap):
            self._refute(found)
        else:
            yield from self._checked(found, ExactTier)

    def _checked(self, witness: Witness, kind: type[Tier]) -> Iterator[Solution]:
        try:
            job.report("proving the bounds")
            tier = ExactTier(witness.bits) if kind is ExactTier else kind()
            enclosure = enclose_optimum(EnclosedProblem(self.terms, tier, self.gram), witness)
        except OutOfReachError as error:
            self.obstacle = self.obstacle or str(error)
            return
        solution = Solution(self.problem, witness, enclosure, self.method == "exact")
        if self.best is None or width_of(solution) < width_of(self.best):
            self.best = solution
        yield solution

    def _is_good(self, solution: Solution) -> bool:
        allowed = 0 if self.method == "exact" else self.rtol * solution.objective.exact_lower
        if width_of(solution) > allowed:
            return False
        if solution._enclosure.rests_on_shift:
            raise UndecidedError(self.gram.objection)
        return width_of(solution) == 0 or has_good_model(solution, self.model_tol)

    def _refute(self, overlap: Overlap | None) -> None:
        if overlap is not None and overlap_flaw(self.terms, self.gram, overlap) is None:
            rows = np.flatnonzero(overlap.weights).tolist()
            listed = ", ".join(map(str, rows[:8])) + ", ..." * (len(rows) > 8)
            raise NotSeparableError(
                f"No boundary separates the classes ({self.problem.kernel}): their convex hulls "
                f"meet, as rows {listed} prove. Use a soft margin.",
                Certificate(self.problem, (overlap,), self.gram.delta, None),
            )

    def _separates(self, alpha: Array) -> bool:
        """Whether a start is a solution in the making, and not on its way to infinity."""
        tier: type[Tier] = ExactTier if len(self.terms) <= 2 * SMALL else FloatTier
        return any(True for _ in self._checked(Witness(alpha), tier))
