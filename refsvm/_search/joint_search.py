"""Solve a Crammer-Singer problem: try witnesses until the checker proves one good."""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._runtime import job, memory
from refsvm._runtime.threads import one_blas_thread
from refsvm._search.joint_solution import JointSolution
from refsvm._search.search import EXACT, EXTENDED, FLOATS
from refsvm._solvers.joint.pivoting import pivot
from refsvm._solvers.joint.program import Layout, Round
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.ladder import ladder
from refsvm._trusted.arithmetic.mode import complaint
from refsvm._trusted.formulations import CrammerSinger

SETTLED = 1e-12
"""The rounds go on to this relative gap, where the model is accurate as well as the objective."""

MODEL_TOL = 1e-4
"""A model that is rougher than this is solved in fractions, where they are within reach."""

BYTES_PER_SCORE, BYTES_PER_WEIGHT = 250, 100


class JointSearch:
    """As `Search` is: `run` returns a solution within `rtol`, or raises with the best proven."""

    def __init__(self, problem: CrammerSinger, method: str, rtol: Fraction) -> None:
        self.problem, self.method, self.rtol = problem, method, rtol
        self.best: JointSolution | None = None
        self.latest: Round | None = None
        self.obstacle = ""
        (rows, columns), count = problem.X.shape, len(problem.classes)
        memory.require(
            count * (BYTES_PER_SCORE * rows + BYTES_PER_WEIGHT * columns),
            f"Solving for {count:,} classes on {rows:,} rows of {columns:,} columns",
            "Use fewer rows or columns.",
        )

    def run(self) -> JointSolution:
        with np.errstate(all="ignore"), one_blas_thread():
            is_cvxpy = self.method in ("primal", "dual")
            for stage in [self._by_cvxpy] if is_cvxpy else [self._by_floats, self._by_fractions]:
                try:
                    for solution in stage():
                        if self._is_good(solution):
                            return solution
                except OutOfReachError as error:
                    self.obstacle = str(error)
        if self.best is not None and self._is_good(self.best):
            return self.best
        raise UndecidedError(self.shortfall(), self.best)

    def salvaged(self) -> tuple[JointSolution | None, bool]:
        """After `run` was stopped: the best that its work proves, and whether that is enough."""
        program = self._floats.program
        with np.errstate(all="ignore"), job.headed("stopping: "):
            for c, W, *_ in filter(None, [(0 * program.caps, program.start), self.latest]):
                list(self._checked(self._floats, c, W, FLOATS))
        return self.best, self.best is not None and self._is_good(self.best)

    def shortfall(self, obstacle: str = "") -> str:
        reached = "No enclosure of the optimum was proven"
        if self.best is not None:
            wanted = "exact" if self.method == "exact" else f"rtol={float(self.rtol):g}"
            reached = f"The optimum is in {self.best.objective}, short of {wanted}"
        if self.method in ("primal", "dual") and not obstacle:
            return f'{reached}. cvxpy got no closer on the {self.method}; try method="auto".'
        obstacle = obstacle or complaint() or self.obstacle
        return f"{reached}{f' ({obstacle})' if obstacle else ''}."

    @cached_property
    def _floats(self) -> Layout:
        return Layout(self.problem, is_exact=False)

    def _by_floats(self) -> Iterator[JointSolution]:
        from refsvm._solvers.joint.multipliers import rounds

        fittest, rtol = None, max(min(SETTLED, float(self.rtol) / 10), 1e-16)
        for found in rounds(self._floats.program, rtol):
            if self.latest is None or found.gap < self.latest.gap:
                self.latest = found
            if fittest is None or found.misfit < fittest.misfit:
                fittest = found
        if self.latest is None or fittest is None or self.method == "exact":
            return
        for found in [self.latest] if self.latest.misfit <= MODEL_TOL else [fittest, self.latest]:
            # At a large C, a margin that rounding left short of 1 costs more than a longer W.
            for rung, stretch in (
                (FLOATS, 0),
                (EXTENDED, 0),
                (EXTENDED, min(float(self.rtol), 1e-8) / 8),
            ):
                W = found.W * float(1 + stretch)
                solutions = list(self._checked(self._floats, found.c, W, rung))
                if found.misfit <= MODEL_TOL:
                    yield from solutions

    def _by_fractions(self) -> Iterator[JointSolution]:
        job.report("solving in fractions")
        layout = Layout(self.problem, is_exact=True)
        guess = None if self.latest is None else self.latest.c
        yield from self._checked(layout, *pivot(layout.program, guess), EXACT)

    def _by_cvxpy(self) -> Iterator[JointSolution]:
        from refsvm._solvers.joint.in_cvxpy import by_cvxpy

        for c, W in by_cvxpy(self._floats.program, self.method):
            yield from self._checked(self._floats, c, W, FLOATS)

    def _checked(
        self, layout: Layout, c: Numbers, W: Numbers, rung: int
    ) -> Iterator[JointSolution]:
        try:
            job.report("proving the bounds")
            witnesses, tier = layout.witnesses(c, W), ladder()[rung]()
            solution = JointSolution(self.problem, witnesses, tier, self.method == "exact")
        except OutOfReachError as error:
            self.obstacle = self.obstacle or str(error)
            return
        if self.best is None or solution.objective.width <= self.best.objective.width:
            self.best = solution
        yield solution

    def _is_good(self, solution: JointSolution) -> bool:
        lower, upper = solution.objective.exact_lower, solution.objective.exact_upper
        return upper - lower <= (0 if self.method == "exact" else self.rtol * lower)
