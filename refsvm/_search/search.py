"""Solve one binary or regression problem: try witnesses until the checker proves one good."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice

import numpy as np

from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.certificate import Certificate
from refsvm._runtime import job
from refsvm._runtime.threads import one_blas_thread
from refsvm._search.quality import has_good_model, has_vague_w, is_limited_by_rounding, width_of
from refsvm._search.solution import Solution
from refsvm._search.trivial import triviality
from refsvm._solvers import tuning
from refsvm._solvers.exact_active_set import by_monomials, pivot
from refsvm._solvers.exact_newton import refined
from refsvm._solvers.overlap import meeting_point, twins
from refsvm._solvers.program import is_quadratic
from refsvm._solvers.rounding import balanced, free_count, is_far_from_cost, stretched
from refsvm._solvers.routes import MergedRoute, route_for
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import MAX_BITS, afford
from refsvm._trusted.arithmetic.ladder import ladder
from refsvm._trusted.arithmetic.mode import complaint
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.overlap import overlap_flaw
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.formulations import Single
from refsvm._trusted.formulations.losses import TOO_SHIFTED
from refsvm._trusted.kernels import Gram

FLOATS, EXTENDED, EXACT = range(3)
"""Rungs of the ladder. A witness is checked on the one that it deserves."""

FLOAT_RTOL = 1e-15
"""No float64 enclosure is narrower than this."""

MODEL_TOL, SMALL_MODEL_TOL = 1e-3, 1e-6
"""How well a solution's alpha must suit its f: in any case, and where precision is cheap."""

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
        self.start: Numbers | None = None
        self.obstacle = ""
        route = MergedRoute if MergedRoute.accepts(self.terms) else route_for
        self.route, self.small = route(self.terms, gram), tuning.current.small
        self.is_small = method == "auto" and len(self.terms) <= self.small
        self.model_tol = SMALL_MODEL_TOL if self.is_small else MODEL_TOL

    def run(self) -> Solution:
        import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be held)

        with np.errstate(all="ignore"), one_blas_thread():
            job.checkpoint()
            vague = None
            if self.terms.loss.is_constraint:
                self._refute(twins(self.terms))
            stages = [self._by_floats, self._by_precision, self._by_closer_look]
            if self.method in ("primal", "dual"):
                stages = [self._by_lecture, self._by_refutation]
            for stage in stages:
                try:
                    for solution in stage():
                        if self._is_good(solution):
                            if not (self.is_small and has_vague_w(solution)):
                                return solution
                            vague = solution
                            if is_limited_by_rounding(solution):
                                break
                except (OutOfReachError, np.linalg.LinAlgError) as error:
                    self.obstacle = str(error)
        if vague is None:
            raise UndecidedError(self.shortfall(), self.best)
        return vague

    def salvaged(self) -> tuple[Solution | None, bool]:
        """After `run` was stopped: the best that its work proves, and whether that is enough."""
        with np.errstate(all="ignore"), job.headed("stopping: "):
            for witness in (Witness(np.zeros(len(self.terms))), self.route.latest()):
                if witness is not None:
                    list(self._checked(balanced(self.terms, witness), FLOATS))
            return self.best, self.best is not None and self._is_good(self.best)

    def shortfall(self, obstacle: str = "") -> str:
        if self.best is None:
            reached = "No enclosure of the optimum was proven"
        elif self.method == "exact":
            reached = f"The optimum is in {self.best.objective}, but was not found exactly"
        elif width_of(self.best) <= self._allowed(self.best):
            reached = f"The optimum is in {self.best.objective}, but no accurate model was found"
        else:
            reached = f"The optimum is in {self.best.objective}, short of rtol={float(self.rtol):g}"
        if self.method in ("primal", "dual") and not obstacle:
            return f'{reached}. cvxpy got no closer on the {self.method}; try method="auto".'
        obstacle = obstacle or complaint() or (TOO_SHIFTED if self.gram.delta else self.obstacle)
        return f"{reached}{f' ({obstacle})' if obstacle else ''}."

    def _by_floats(self) -> Iterator[Solution]:
        if self.terms.two_sided and self.terms.offsets:
            target = self.terms.target(approximate)
            if target.reshape(2, -1).max(axis=1).sum() <= 0:
                yield from self._checked(Witness(np.zeros(len(self.terms))), EXACT)
        if self.method == "exact" and len(self.terms) <= COLD_START:
            return
        for proposed in self.route.witnesses():
            witness = balanced(self.terms, proposed)
            if self.start is None:
                self.start = witness.alpha
            if self.method == "exact" or self.rtol < FLOAT_RTOL:
                if len(self.terms) > self.small:
                    yield from self._checked(witness, FLOATS)
                return
            started, solutions = time.monotonic(), list(self._checked(witness, FLOATS))
            seconds = time.monotonic() - started
            yield from solutions
            if is_far_from_cost(self.terms, witness):
                witness = stretched(self.terms, witness, min(float(self.rtol), self.model_tol) / 8)
                solutions = list(self._checked(witness, FLOATS))
                yield from solutions
            if len(self.terms) > self.small and any(map(is_limited_by_rounding, solutions)):
                job.checkpoint(reserve=EXTENDED_COST * seconds)
                yield from self._checked(witness, EXTENDED)

    def _by_precision(self) -> Iterator[Solution]:
        terms = self.terms
        if not is_quadratic(terms):
            yield from self._by_refining()
            return
        start = self.start if self.best is None else self.best._witness.alpha
        is_rational = terms.kernel._is_rational
        may_overlap = terms.loss.is_constraint and is_rational and self.best is None
        if may_overlap:
            with suppress(np.linalg.LinAlgError, ZeroDivisionError):
                self._refute(meeting_point(terms, Gram(self.gram.table), start))
            start = start if start is not None and self._separates(start) else None
        support = 0 if start is None else int(np.count_nonzero(start))
        if not (terms.kernel._has_weights or by_monomials(terms, support)):
            afford(len(terms.live), support)
        is_short = start is None or free_count(terms, start) <= EXACT_BASIS
        if terms.kernel._has_weights and terms.X.shape[1] <= EXACT_BASIS:
            is_short = is_short or not terms.loss.is_smooth
        elif len(terms) > self.small:
            is_short = False
        if is_rational and (self.method == "exact" or may_overlap or is_short):
            yield from self._pivoted(start, 0)
            return
        bits = 128 + 2 * math.ceil(1 / self.rtol).bit_length()
        while bits <= MAX_BITS:
            yield from self._pivoted(start, bits)
            if self.gram.delta:
                return  # More bits cannot narrow what the shift leaves.
            start, bits = start if self.best is None else self.best._witness.alpha, 2 * bits
        raise OutOfReachError(f"precision is limited to {MAX_BITS:,} bits")

    def _by_refining(self) -> Iterator[Solution]:
        """Each witness in floats has its own guess at which weights and multipliers are 0."""
        for rough in islice(self.route.witnesses(), 0, 6, 2):
            for witness in [rough] if rough.w is None else refined(self.terms, rough):
                yield from self._checked(witness, EXACT)

    def _by_closer_look(self) -> Iterator[Solution]:
        """Where solving in high precision is too much work, checking in it may not be."""
        job.checkpoint()
        if self.method == "auto" and self.start is not None:
            witness = Witness(self.start) if self.best is None else self.best._witness
            yield from self._checked(witness, EXACT)

    def _by_lecture(self) -> Iterator[Solution]:
        from refsvm._solvers.in_cvxpy import lecture_witnesses

        lam = getattr(self.problem, "lam", None)
        for proposed in lecture_witnesses(self.terms, self.gram, self.method, lam):
            witness = balanced(self.terms, proposed)
            yield from self._checked(witness, FLOATS)
            if len(self.terms) <= self.small:
                yield from self._checked(witness, EXACT)
        if self.terms.two_sided:
            yield from self._checked(Witness(np.zeros(len(self.terms))), EXACT)

    def _by_refutation(self) -> Iterator[Solution]:
        """cvxpy's "infeasible" proves nothing, so that question is settled by the other methods."""
        if self.terms.loss.is_constraint and self.best is None:
            with suppress(UndecidedError):
                Search(self.problem, self.gram, "auto", Fraction(1, 2)).run()
        yield from ()

    def _pivoted(self, start: Numbers | None, bits: int) -> Iterator[Solution]:
        found = pivot(self.terms, self.gram, start, bits)
        if isinstance(found, Overlap):
            self._refute(found)
        else:
            yield from self._checked(found, EXACT)

    def _checked(self, witness: Witness, rung: int) -> Iterator[Solution]:
        try:
            job.report("proving the bounds")
            tier = ladder(witness.bits)[rung]()
            enclosure = enclose_optimum(EnclosedProblem(self.terms, tier, self.gram), witness)
        except OutOfReachError as error:
            self.obstacle = self.obstacle or str(error)
            return
        solution = Solution(self.problem, witness, enclosure, self.method == "exact")
        if self.best is None or width_of(solution) < width_of(self.best):
            self.best = solution
        yield solution

    def _is_good(self, solution: Solution) -> bool:
        if self.method != "exact" and self.rtol >= FLOAT_RTOL and triviality(solution._enclosure):
            return True  # No width but 0 is small beside an optimum of 0.
        if width_of(solution) > self._allowed(solution):
            return False
        return width_of(solution) == 0 or has_good_model(solution, self.model_tol)

    def _allowed(self, solution: Solution) -> Fraction:
        size = min(abs(solution.objective.exact_lower), abs(solution.objective.exact_upper))
        return Fraction(0) if self.method == "exact" else self.rtol * size

    def _refute(self, overlap: Overlap | None) -> None:
        if overlap is not None and overlap_flaw(self.terms, Gram(self.gram.table), overlap) is None:
            rows = np.flatnonzero(overlap.weights).tolist()
            listed = ", ".join(map(str, rows[:8])) + ", ..." * (len(rows) > 8)
            raise NotSeparableError(
                f"No boundary separates the classes ({self.problem.kernel}): their convex hulls "
                f"meet, as rows {listed} prove. Use a soft margin.",
                Certificate(self.problem, (overlap,), self.gram.delta, None),
            )

    def _separates(self, alpha: Numbers) -> bool:
        """Whether a start is a solution in the making, and not on its way to infinity."""
        rung = EXACT if len(self.terms) <= 2 * self.small else FLOATS
        return any(True for _ in self._checked(Witness(alpha), rung))
