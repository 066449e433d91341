"""The public `solve`."""

import math
import time
from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import Any, NoReturn, TypeAlias, TypedDict, Unpack, cast, overload

from refsvm._errors import InputError, UndecidedError
from refsvm._io.report import part_name
from refsvm._runtime import job
from refsvm._runtime.blocks import on_parts
from refsvm._search.given import guesses
from refsvm._search.limits import require_few_classes, require_within_limits
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.search import Search
from refsvm._search.solution import MulticlassSolution, Solution, Witnessed
from refsvm._search.together import solved_together
from refsvm._search.wide import on_columns_in_use, widened
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Indices, Number
from refsvm._trusted.arithmetic.mode import require_readable
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import Multiclass, Problem, Scored, Single
from refsvm._trusted.formulations.problem import require_problem
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model, MulticlassModel

METHODS = ("auto", "exact", "primal", "dual")
DEFAULT_RTOL = 1e-8
FEW_PARTS = 100
"""When a run is stopped, so many parts that it never reached still get an enclosure."""

Start: TypeAlias = Solution | MulticlassSolution | Model | MulticlassModel | None


class _Settings(TypedDict, total=False):
    """The keywords of `solve`, for its overloads."""

    method: str
    rtol: Number
    time_limit: Number | None
    executor: Executor | None
    start: Start


@overload
def solve(problem: Single, **settings: Unpack[_Settings]) -> Solution: ...
@overload
def solve(problem: Scored, **settings: Unpack[_Settings]) -> ScoredSolution: ...
@overload
def solve(problem: Multiclass, **settings: Unpack[_Settings]) -> MulticlassSolution: ...
def solve(
    problem: Problem,
    *,
    method: str = "auto",
    rtol: Number = DEFAULT_RTOL,
    time_limit: Number | None = None,
    executor: Executor | None = None,
    start: Start = None,
) -> Solution | MulticlassSolution:
    """Solve a problem, and prove that the optimum lies in an interval of relative width `rtol`.

    The `method` "auto" starts in float64 and raises the precision as needed. "exact" finds the
    optimum itself, in fractions; it refuses RBF and the logistic loss, whose values are irrational.
    "primal" and "dual" give that program to cvxpy.

    An `executor` is given the parts of a multiclass problem, or else the proof's blocks of rows.
    `start` is a solution or a model of a problem like this one. It changes only the time.

    Raises NotSeparableError, with a certificate, where a hard margin has no solution, and
    UndecidedError, with the best solution proven, where `rtol` is out of reach or `time_limit`
    seconds have passed. After Ctrl-C the KeyboardInterrupt has the same `solution` and `objective`.

    Examples:
        >>> import refsvm
        >>> problem = refsvm.SoftMargin([[0], [1], [3]], [-1, 1, 1], C=10)
        >>> solution = refsvm.solve(problem)
        >>> 2 in solution.objective and -1 in solution.intercept  # both are proven intervals
        True
        >>> solution.model.predict([[0.25], [2]]).tolist()
        [-1, 1]
    """
    require_problem(problem)
    require_readable(problem)
    validation.choice(method, "method", METHODS)
    width = Fraction(validation.positive(rtol, "rtol"))
    seconds = checked_seconds(time_limit)
    if method == "exact" and not problem._is_rational:
        cause = "logistic loss" if problem.kernel._is_rational else "RBF kernel"
        raise InputError(
            f'The {cause} is irrational, so method="exact" cannot apply. '
            "Ask for as many digits as you need instead, as in rtol=1e-30."
        )
    require_few_classes(problem)
    narrow, columns = on_columns_in_use(problem)
    end, parts = time.time() + seconds, narrow._solvables
    start = start.model if isinstance(start, Solution | MulticlassSolution) else start
    starts = {} if start is None else guesses(problem, start)
    starts = starts if columns is None else {}
    with job.running(executor=executor):
        for part in islice(parts.values(), FEW_PARTS):
            # The others are tested when their turn comes.
            require_within_limits(part, method)
        try:
            attempt = _Attempt(problem.kernel._admit(problem.X), method, width, seconds, end)
        except KeyboardInterrupt as interrupt:
            _raise_with(interrupt, None)
        outcomes: dict[object, _Outcome] = {}
        try:
            with suppress(job.TimeIsUpError), job.limited(end - time.time()):
                for key, found in solved_together(parts if method == "auto" else {}, width):
                    outcomes[key] = _Outcome(found)
            others = {key: (parts[key], starts.get(key)) for key in parts if key not in outcomes}
            for key, outcome in on_parts(attempt, others, part_name):
                outcomes[key] = outcome
                if outcome.is_interrupted:
                    raise KeyboardInterrupt
                if time.time() > end and len(parts) - len(outcomes) > FEW_PARTS:
                    raise UndecidedError(
                        f"The time limit of {seconds:g} s ran out after {len(outcomes):,} of "
                        f"{len(parts):,} parts, so no enclosure of their sum was proven."
                    )
            solution = _joined(problem, columns, outcomes)
        except KeyboardInterrupt as interrupt:
            if len(parts) - len(outcomes) > FEW_PARTS:
                _raise_with(interrupt, None)
            rest = {key: attempt.unstarted(parts[key]) for key in parts if key not in outcomes}
            _raise_with(interrupt, _joined(problem, columns, outcomes | rest))
    for key, outcome in outcomes.items():
        if outcome.shortfall:
            place = f"For {part_name(key)}: " if key is not None else ""
            raise UndecidedError(place + outcome.shortfall, solution)
    assert solution is not None
    return solution


def checked_seconds(time_limit: Number | None) -> float:
    is_endless = time_limit is None or (isinstance(time_limit, float) and time_limit == math.inf)
    return math.inf if is_endless else nearest(validation.positive(time_limit, "time_limit"))


@dataclass(frozen=True)
class _Outcome:
    best: Witnessed | None
    shortfall: str = ""
    """Why `best` is not what was asked for, if it is not."""
    is_interrupted: bool = False


@dataclass(frozen=True)
class _Attempt:
    """Solves one part, in this process or in another."""

    gram: Gram
    method: str
    rtol: Fraction
    seconds: float
    end: float
    """The deadline is by the wall clock, which other machines share."""

    def __call__(self, task: tuple[Single | Scored, Witness | None]) -> _Outcome:
        part, start = task
        require_within_limits(part, self.method)
        search = Search(part, self.gram, self.method, self.rtol)
        search.route.start = start
        try:
            with job.limited(self.end - time.time()):
                return _Outcome(search.run())
        except UndecidedError as error:
            return _Outcome(search.best if error.solution else None, str(error))
        except job.TimeIsUpError:
            best, is_good = search.salvaged()
            reason = f"the time limit of {self.seconds:g} s ran out"
            return _Outcome(best, "" if is_good else search.shortfall(reason))
        except KeyboardInterrupt:
            try:
                return _Outcome(search.salvaged()[0], is_interrupted=True)
            except KeyboardInterrupt:
                return _Outcome(search.best, is_interrupted=True)

    def unstarted(self, part: Single | Scored) -> _Outcome:
        return _Outcome(Search(part, self.gram, self.method, self.rtol).salvaged()[0])


def _joined(
    problem: Problem, columns: Indices | None, outcomes: Mapping[object, _Outcome]
) -> Solution | MulticlassSolution | None:
    """The solution of the whole problem, on all of its columns. None if some part has none."""
    parts: dict[object, Any] = {}
    for key, part in problem._solvables.items():
        best = outcomes[key].best
        if best is None:
            return None
        parts[key] = best if columns is None else widened(best, part, columns)
        parts[key].problem = part  # One that comes from another process has a copy of the data.
    return parts[None] if None in parts else MulticlassSolution(cast(Multiclass, problem), parts)


def _raise_with(
    interrupt: KeyboardInterrupt, best: Solution | MulticlassSolution | None
) -> NoReturn:
    objective = None if best is None else best.objective
    vars(interrupt).update(solution=best, objective=objective)
    if best is not None:
        interrupt.add_note(f"The optimum is in {objective}. The exception's `solution` has more.")
    raise interrupt
