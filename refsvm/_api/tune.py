"""The public `tune`."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from refsvm._api.solve import checked_seconds, solve
from refsvm._errors import InputError
from refsvm._runtime import job
from refsvm._runtime.threads import one_blas_thread
from refsvm._search.choice import Choice
from refsvm._search.fold_fits import GridFits, PathFits
from refsvm._search.folds import Fold, folds_of
from refsvm._search.limits import require_few_classes, require_within_limits
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.arithmetic.mode import require_readable
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.bounds.blend import can_blend
from refsvm._trusted.formulations import Problem
from refsvm._trusted.formulations.problem import require_problem
from refsvm._trusted.kernels import Kernel

DEFAULT_RANGES = {"C": (0.01, 1000.0), "nu": (0.1, 0.9)}


class Band(NamedTuple):
    """With this kernel, every value from `low` to `high` has from `least` to `most` errors."""

    kernel: Kernel
    low: float
    high: float
    least: float
    most: float


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """What `tune` proved. Errors are wrong rows, or in regression the sum of squared errors."""

    problem: Problem
    """The given problem, with the winning C or nu and kernel."""
    errors: float
    """The winner's errors. A row counts unless every optimum is proven to get it right."""
    least_errors: float
    """Nothing that was searched has fewer. A row counts only if every optimum gets it wrong."""
    stretch: tuple[float, float]
    """No value from the first to the second has more than `errors`. The winner is in the middle."""
    is_grid: bool
    """Whether only some values were searched, and nothing is known of those between them."""
    bands: tuple[Band, ...]
    """All that was searched, in rising order for each kernel."""
    held_out: int
    """How many rows were held out, over all the folds."""
    parameter: str
    """What was searched: "C" or "nu"."""
    is_stopped: bool
    """Whether the search was cut short."""
    shortfall: str
    """Why the search stopped early or left a fold open, if it did. The bounds hold regardless."""

    @property
    def C(self) -> float | None:
        return nearest(self.problem.C) if "C" in self.problem._arguments else None

    @property
    def nu(self) -> float | None:
        return nearest(self.problem.nu) if "nu" in self.problem._arguments else None

    @property
    def kernel(self) -> Kernel:
        return self.problem.kernel

    @cached_property
    def solution(self) -> Solution | MulticlassSolution:
        """The winner, trained on all rows. It is solved when it is first asked for."""
        return solve(self.problem)

    def __repr__(self) -> str:
        name, (low, high) = self.parameter, self.stretch
        most, least = f"{self.errors:,} wrong", f"{self.least_errors:,} wrong"
        if self.problem._has_targets:
            # The factors make up for rounding to the digits that are shown.
            ends = self.errors * (1 + 1e-6), self.least_errors * (1 - 1e-6)
            most, least = (f"a squared error of {end:.7g}" for end in ends)
        lines = [
            f"{'STOPPED' if self.is_stopped else 'TUNED'}  {self.problem}",
            f"{name} = {getattr(self, name):.10g} gives {'at most ' * (most != least)}{most} "
            f"in {self.held_out:,} held-out rows",
        ]
        if low < high:
            lines.append(f"every {name} from about {low:.5g} to {high:.5g} is as good")
        if len(self.bands) > 1:
            lines.append(f"no {name} {self._searched()} gives less than {least}")
        rivals = [band for band in self.bands if band.least < self.errors]
        if rivals and not (self.shortfall or self.problem._has_targets):
            first, last = min(band.low for band in rivals), max(band.high for band in rivals)
            lines.append(
                f"less than {most} is possible only from {name} = {first:.5g} to {last:.5g}, "
                "where some rows stay open, as when b is not unique"
            )
        if len(self.bands) > 1:
            lines.append("the winner's figure is optimistic, since it was picked for being low")
        return "\n  ".join(lines + [self.shortfall] * bool(self.shortfall))

    def _searched(self) -> str:
        values = sorted({end for band in self.bands for end in (band.low, band.high)})
        grid = f"on a grid of {len(values)} value{'s' * (len(values) > 1)} " * self.is_grid
        kernels = ", with any of the kernels," * (len({band.kernel for band in self.bands}) > 1)
        return f"{grid}from {values[0]:g} to {values[-1]:g}{kernels}"


def tune(
    problem: Problem,
    C: Number | Iterable[Number] | None = None,
    folds: int | str | Iterable[tuple[ArrayLike, ArrayLike]] = 5,
    *,
    nu: Number | Iterable[Number] | None = None,
    kernels: Iterable[Kernel] | None = None,
    time_limit: Number | None = None,
) -> Tuning:
    """Choose C by cross-validation, and prove how few errors any other C could give.

    `C` is a range (low, high), by default (0.01, 1000); or a list of values, or one. Every C in a
    range is covered for a SoftMargin with the L2 penalty. Other problems get a grid, and the
    result's `is_grid` says so. The nu forms take `nu` in the same way. `kernels` are tried in place
    of the problem's own. `folds` is a count, a list of (train, test) rows, or "loo".

    After `time_limit` seconds the result has the best C and the bounds so far. After Ctrl-C, so
    has the KeyboardInterrupt's `tuning`.

    Examples:
        >>> import refsvm
        >>> problem = refsvm.SoftMargin([[0], [1], [2], [3], [7], [8]], [0, 0, 0, 0, 1, 1])
        >>> tuning = refsvm.tune(problem, C=(0.001, 100), folds=2)
        >>> tuning.errors, tuning.least_errors
        (0, 0)
        >>> tuning.solution.model.predict([[2], [9]]).tolist()
        [0, 1]
    """
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded to be held)

    require_problem(problem)
    require_readable(problem)
    require_few_classes(problem)
    name, seconds = _parameter(problem, C, nu), checked_seconds(time_limit)
    given = C if name == "C" else nu
    given = DEFAULT_RANGES[name] if given is None else given
    values, is_range = _values(given, name), isinstance(given, tuple) and len(given) == 2
    every_fold, problems = folds_of(problem, folds), _with_each(problem, kernels)
    require_within_limits(next(iter(problem._solvables.values())), "auto")
    with job.running(), job.limited(seconds), np.errstate(all="ignore"), one_blas_thread():
        searches = [_fits(each, name, is_range, every_fold[0], values[-1]) for each in problems]
        if is_range:
            per_decade = 1 if all(each.is_range for each in searches) else 2
            values = _spaced(values[0], values[1], name, per_decade)
        choice = Choice(searches, values, every_fold, isinstance(folds, str))
        try:
            choice.run()
        except job.TimeIsUpError:
            choice.obstacle = f"the time limit of {seconds:g} s ran out"
        except KeyboardInterrupt as interrupt:
            choice.obstacle = "the search was interrupted"
            vars(interrupt).update(tuning=(tuning := _result(choice)))
            interrupt.add_note(f"{tuning}\nThe exception's `tuning` has more.")
            raise
    return _result(choice)


def _parameter(problem: Problem, C: object, nu: object) -> str:
    takes = problem._arguments
    kind, own = type(problem).__name__, [name for name in ("C", "nu") if name in takes]
    if not (own and problem._has_y):
        advice = " Use SoftMargin, whose C is 1 / (2 lam)." if "lam" in takes else ""
        lacking = "C to choose" if problem._has_y else "labels to count errors against"
        raise InputError(f"{kind} has no {lacking}.{advice}")
    asked = [name for name, value in {"C": C, "nu": nu}.items() if value is not None] or own[:1]
    if len(asked) > 1 or asked[0] not in own:
        raise InputError(
            f"For {kind}, give {' or '.join(own)} alone to search, and not {asked[-1]}."
        )
    return asked[0]


def _values(given: Any, name: str) -> list[float]:
    listed = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
    values = [nearest(validation.positive(value, name)) for value in listed]
    if not values or not 0 < min(values) <= max(values) < math.inf:
        raise InputError(f"{name} needs at least one value, and each within the range of floats.")
    if isinstance(given, tuple) and len(given) == 2:
        if values[0] > values[1]:
            raise InputError(f"The range of {name} runs from {values[0]:g} down to {values[1]:g}.")
        return values
    return sorted(set(values))


def _spaced(low: float, high: float, name: str, per_decade: int) -> list[float]:
    """The first values to try: both ends of the range, and round values between them."""
    steps = max(1, min(40, math.ceil(per_decade * (math.log10(high) - math.log10(low)) - 1e-9)))
    inner = np.linspace(low, high, 9) if name == "nu" else np.geomspace(low, high, steps + 1)
    rounded = (float(f"{value:.3g}") for value in inner[1:-1])
    return sorted({low, high, *(value for value in rounded if low < value < high)})


def _with_each(problem: Problem, kernels: Iterable[Kernel] | None) -> list[Problem]:
    if kernels is None:
        return [problem]
    listed = list(kernels) if np.iterable(kernels) else []
    if not listed or not all(isinstance(kernel, Kernel) for kernel in listed):
        raise InputError("kernels must be a list such as [refsvm.RBF(gamma=0.1), refsvm.Linear()].")
    if any(kernel._is_table != problem.kernel._is_table for kernel in listed):
        raise InputError("kernels cannot mix Precomputed with others, since X means another thing.")
    return [problem._restated(kernel=kernel) for kernel in dict.fromkeys(listed)]


def _fits(problem: Problem, name: str, is_range: bool, fold: Fold, largest: float) -> GridFits:
    gram = problem.kernel._admit(problem.X)
    if can_blend(problem, gram):
        fits = PathFits(problem, gram, is_range)
        if fits.is_sharp(fold, largest):
            return fits
    return GridFits(problem, gram, name)


def _result(choice: Choice) -> Tuning:
    fits, low, high = choice.best()
    bands = (Band(s.fits.problem.kernel, s.low, s.high, s.least, s.most) for s in choice.stretches)
    return Tuning(
        problem=fits.problem._restated(**{fits.parameter: _middle(low, high)}),
        errors=choice.errors,
        least_errors=choice.least_errors,
        stretch=(low, high),
        is_grid=not all(each.fits.is_range for each in choice.stretches),
        bands=tuple(bands),
        held_out=len(choice.rows),
        parameter=fits.parameter,
        is_stopped=not choice.is_finished,
        shortfall=choice.obstacle,
    )


def _middle(low: float, high: float) -> float:
    """The shortest decimal near the middle, which can be typed again and stay in the stretch."""
    middle, leeway = math.sqrt(low) * math.sqrt(high), high**0.1 / low**0.1
    least, most = max(low, middle / leeway), min(high, middle * leeway)
    decimals = (float(f"{middle:.{digits}g}") for digits in range(1, 17))
    return next((value for value in decimals if least <= value <= most), low)
