"""Solve one problem: try witnesses until the checker proves one good."""

import time
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import numpy as np

from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.certificate import Certificate
from refsvm._runtime import job
from refsvm._runtime.threads import one_blas_thread
from refsvm._search.quality import (
    MODEL_TOL,
    SMALL_MODEL_TOL,
    has_good_model,
    has_rough_scores,
    has_vague_w,
    is_limited_by_rounding,
    width_of,
)
from refsvm._search.scored_solution import solution_of
from refsvm._search.solution import Witnessed
from refsvm._solvers import tuning
from refsvm._solvers.overlap import meeting_point, twins
from refsvm._solvers.rounding import is_far_from_cost, stretched
from refsvm._solvers.routes import MergedRoute, route_for
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.ladder import ladder
from refsvm._trusted.arithmetic.mode import complaint
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Overlap, Witness, overlap_flaw
from refsvm._trusted.certificates.claims import OverlapClaim
from refsvm._trusted.formulations import Scored, Single
from refsvm._trusted.formulations.losses import TOO_SHIFTED
from refsvm._trusted.kernels import Gram

FLOATS, EXTENDED, EXACT = range(3)
"""Rungs of the ladder. A witness is checked on the one that it deserves."""

FLOAT_RTOL = 1e-15
"""No float64 enclosure is narrower than this."""

EXTENDED_COST = 10
"""A proof in extended floats takes at least this many times as long as one in float64."""

COLD_START = 24
"""So few terms are solved exactly from alpha = 0, which gives the same alpha on any machine."""


class Search:
    """`run` returns a solution within `rtol`, or raises with the best one proven."""

    def __init__(self, problem: Single | Scored, gram: Gram, method: str, rtol: Fraction) -> None:
        self.problem, self.terms, self.gram = problem, problem._terms, gram
        self.method, self.rtol = method, rtol
        self.best: Witnessed | None = None
        self.start: Witness | None = None
        self.obstacle = ""
        route = MergedRoute if MergedRoute.accepts(self.terms) else route_for
        self.route, self.small = route(self.terms, gram), tuning.current.small
        self.is_small = method == "auto" and len(self.terms) <= self.small
        self.model_tol = SMALL_MODEL_TOL if self.is_small else MODEL_TOL

    def run(self, *, in_floats: bool = False) -> Witnessed:
        """`in_floats` leaves out the slow stages, where a rough optimum is better than a wait."""
        import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be held)

        with np.errstate(all="ignore"), one_blas_thread():
            job.checkpoint()
            vague = None
            if self.terms.loss.is_constraint:
                self._refute(twins(self.terms))
            stages = [self._by_floats, self._by_precision, self._by_closer_look]
            if self.method in ("primal", "dual"):
                stages = [self._by_lecture, self._by_refutation]
            for stage in stages[:1] if in_floats and len(self.terms) > COLD_START else stages:
                if vague is not None and not self.is_small:
                    break
                try:
                    for solution in stage():
                        if self._is_good(solution):
                            if not self._may_improve(solution):
                                return solution
                            vague = solution
                            if is_limited_by_rounding(solution):
                                break
                except (OutOfReachError, np.linalg.LinAlgError) as error:
                    self.obstacle = str(error)
        if vague is None:
            raise UndecidedError(self.shortfall(), self.best)
        return vague

    def closest(self, *, in_floats: bool) -> Witnessed:
        """As `run`, but where `rtol` is out of reach it settles for the best that was proven."""
        try:
            return self.run(in_floats=in_floats)
        except UndecidedError:
            if self.best is None:
                raise
            return self.best

    def salvaged(self) -> tuple[Witnessed | None, bool]:
        """The best solution that a stopped `run` can still prove, and whether it is good enough."""
        with np.errstate(all="ignore"), job.headed("stopping: "):
            for witness in (self.route.zero(), self.route.latest()):
                if witness is not None:
                    list(self._checked(self.route.rounded(witness), FLOATS))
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

    def _by_floats(self) -> Iterator[Witnessed]:
        """Checks the route's witnesses in float64, and in extended floats if those would help."""
        if self.terms.two_sided:
            # If the tube around w = 0 holds every target, the optimum is 0. No width but 0 serves.
            above, below = self.terms.target(approximate).reshape(2, -1).max(axis=1)
            if (above + below if self.terms.offsets else max(above, below)) <= 0:
                yield from self._checked(self.route.zero(), EXACT)
        if self.method == "exact" and len(self.terms) <= COLD_START:
            return
        for proposed in self.route.witnesses():
            witness = self.route.rounded(proposed)
            if self.start is None:
                self.start = witness
            if self.method == "exact" or self.rtol < FLOAT_RTOL:
                if len(self.terms) > self.small:
                    yield from self._checked(witness, FLOATS)
                return
            started, solutions = time.monotonic(), list(self._checked(witness, FLOATS))
            seconds = time.monotonic() - started
            yield from solutions
            if is_far_from_cost(self.terms, witness):
                share = min(float(self.rtol), self.model_tol) / 8
                witness = self.route.rounded(stretched(witness, share))
                solutions = list(self._checked(witness, FLOATS))
                yield from solutions
            if len(self.terms) > self.small and any(map(is_limited_by_rounding, solutions)):
                job.checkpoint(reserve=EXTENDED_COST * seconds)
                yield from self._checked(witness, EXTENDED)

    def _by_precision(self) -> Iterator[Witnessed]:
        """Solves in Arb balls or fractions, starting from the best witness so far."""
        terms, rtol = self.terms, Fraction(0) if self.method == "exact" else self.rtol
        start = self.start if self.best is None else self.best._witness
        if terms.loss.is_constraint and terms.kernel._is_rational and self.best is None:
            # The classes may overlap, which only exact fractions can prove.
            alpha, rtol = None if start is None else start.alpha, Fraction(0)
            with suppress(np.linalg.LinAlgError, ZeroDivisionError):
                self._refute(meeting_point(terms, Gram(self.gram.table), alpha))
            start = start if alpha is not None and self._separates(alpha) else None
        for found in self.route.precise(start, rtol):
            if isinstance(found, Overlap):
                self._refute(found)
            else:
                yield from self._checked(found, EXACT)

    def _by_closer_look(self) -> Iterator[Witnessed]:
        """Checks the best witness exactly, which is far less work than solving exactly."""
        job.checkpoint()
        if self.method == "auto" and self.start is not None:
            witness = Witness(self.start.alpha) if self.best is None else self.best._witness
            yield from self._checked(witness, EXACT)

    def _by_lecture(self) -> Iterator[Witnessed]:
        from refsvm._solvers.in_cvxpy import lecture_witnesses

        lam = self.problem._given("lam")
        for proposed in lecture_witnesses(self.terms, self.gram, self.method, lam):
            witness = self.route.rounded(proposed)
            yield from self._checked(witness, FLOATS)
            if len(self.terms) <= self.small:
                yield from self._checked(witness, EXACT)
        if self.terms.two_sided:
            yield from self._checked(self.route.zero(), EXACT)

    def _by_refutation(self) -> Iterator[Witnessed]:
        """cvxpy's "infeasible" proves nothing, so that question is settled by the other methods."""
        if self.terms.loss.is_constraint and self.best is None:
            with suppress(UndecidedError):
                Search(self.problem, self.gram, "auto", Fraction(1, 2)).run()
        yield from ()

    def _checked(self, witness: Witness, rung: int) -> Iterator[Witnessed]:
        try:
            job.report("proving the bounds")
            tier = ladder(witness.bits)[rung]()
            enclosure = enclose_optimum(EnclosedProblem(self.terms, tier, self.gram), witness)
        except OutOfReachError as error:
            self.obstacle = self.obstacle or str(error)
            return
        solution = solution_of(self.problem, enclosure, self.method == "exact")
        if self.best is None or width_of(solution) < width_of(self.best):
            self.best = solution
        yield solution

    def _is_good(self, solution: Witnessed) -> bool:
        if self.method != "exact" and self.rtol >= FLOAT_RTOL and solution._triviality:
            return True  # No width but 0 is small beside an optimum of 0.
        if width_of(solution) > self._allowed(solution):
            return False
        return width_of(solution) == 0 or has_good_model(solution, self.model_tol)

    def _may_improve(self, solution: Witnessed) -> bool:
        """Whether a solution that would do is worth more work, for a more accurate model."""
        is_vague = self.is_small and has_vague_w(solution)
        return is_vague or (self.method == "auto" and has_rough_scores(solution))

    def _allowed(self, solution: Witnessed) -> Fraction:
        size = min(abs(solution.objective.exact_lower), abs(solution.objective.exact_upper))
        return Fraction(0) if self.method == "exact" else self.rtol * size

    def _refute(self, overlap: Overlap | None) -> None:
        """Raises NotSeparableError if the overlap is proven."""
        if overlap is not None and overlap_flaw(self.terms, Gram(self.gram.table), overlap) is None:
            rows = np.flatnonzero(overlap.weights).tolist()
            listed = ", ".join(map(str, rows[:8])) + ", ..." * (len(rows) > 8)
            raise NotSeparableError(
                f"No boundary separates the classes ({self.problem.kernel}): their convex hulls "
                f"meet, as rows {listed} prove. Use a soft margin.",
                Certificate(OverlapClaim(self.problem, self.gram.delta, overlap)),
            )

    def _separates(self, alpha: Numbers) -> bool:
        """Whether a start is a solution in the making, and not on its way to infinity."""
        rung = EXACT if len(self.terms) <= 2 * self.small else FLOATS
        return any(True for _ in self._checked(Witness(alpha), rung))
