"""What `solve` returns for Crammer-Singer."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._io.certificate import Certificate
from refsvm._search.solution import MulticlassSolution, float_ends, objective_of
from refsvm._text import printable
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.ladder import Tier, climb, ladder
from refsvm._trusted.arithmetic.mode import require_readable
from refsvm._trusted.bounds.joint import JointProblem, enclose_scores
from refsvm._trusted.bounds.optimum import Enclosure
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import CrammerSinger
from refsvm._trusted.frames import by_name
from refsvm._trusted.interval import Interval, interval_of
from refsvm._trusted.model import Model, MulticlassModel, read_points


class JointSolution(MulticlassSolution):
    """A solved CrammerSinger. `objective`, `intercepts` and `decision_bounds` are proven.

    `alpha`, `w` and `model` describe one point near the optimum; with method="exact", the optimum.
    The classes are solved together, so `parts` is empty.
    """

    problem: CrammerSinger

    def __init__(
        self,
        problem: CrammerSinger,
        witnesses: Sequence[Witness],
        tier: Tier,
        as_fractions: bool = False,
    ) -> None:
        super().__init__(problem, {})
        self._witnesses, self._as_fractions = tuple(witnesses), as_fractions
        self._enclosed = JointProblem(problem, tier)
        self._enclosures = enclose_scores(self._enclosed, witnesses)

    @cached_property
    def objective(self) -> Interval:
        """Holds the optimal value."""
        return objective_of(self._enclosures[0])

    @cached_property
    def intercepts(self) -> tuple[Interval, ...]:
        """Holds the optimal b of each class."""
        return tuple(map(interval_of, self._proven(Enclosure.intercept)))

    def decision_bounds(self, X: Any) -> tuple[Floats, Floats]:
        """Arrays `lower` and `upper` that hold the optimum's scores, a column for each class."""
        problem = self.problem
        X = read_points(by_name(X, problem._names), problem.X.shape[1], problem.kernel)
        if X.shape[0] == 0:
            return np.zeros((0, len(problem.classes))), np.zeros((0, len(problem.classes)))
        lower, upper = zip(*map(float_ends, self._proven(lambda k: k.decision(X))), strict=True)
        return np.stack(lower, axis=1), np.stack(upper, axis=1)

    @cached_property
    def alpha(self) -> Numbers:
        """Each row's multiplier against each class. Its own class has the rest of its cost."""
        terms, own = self.problem._rows, self.problem._own
        by_class: Any = np.array([each.alpha for each in self._witnesses])
        rivals = self._shown(by_class.T)
        rest = self._shown(terms.exact_cost) - rivals.sum(axis=1)
        rivals[np.arange(len(own)), own] = np.maximum(rest, 0)
        alpha: Any = np.zeros_like(rivals, shape=(self.problem.X.shape[0], rivals.shape[1]))
        alpha[terms.live] = rivals
        return alpha

    @cached_property
    def w(self) -> Numbers:
        """The weights, in a row for each class."""
        return self._shown(np.array([each.w for each in self._witnesses]))

    @cached_property
    def model(self) -> MulticlassModel:
        parts = {
            label: replace(Model.linear(each.w, each.b), _names=self.problem._names)
            for label, each in zip(self.problem.parts, self._witnesses, strict=True)
        }
        return MulticlassModel.from_parts(self.problem, parts)

    @cached_property
    def certificate(self) -> Certificate:
        """The problem and the proof of `objective`, for `verify`."""
        ends = self.objective.exact_lower, self.objective.exact_upper
        return Certificate(self.problem, self._witnesses, 0.0, ends)

    def __repr__(self) -> str:
        lines = [f"SOLVED  {self.problem}", f"  objective in {self.objective}"]
        if self.problem.intercept == "penalized":
            with suppress(UndecidedError):
                pairs = zip(self.problem.parts, self.intercepts, strict=True)
                lines += [f"  class {label}: b in {b}" for label, b in pairs]
        lines.append(f"  {len(self._support):,} of {len(self.alpha):,} rows are support vectors")
        return "\n".join(map(printable, lines))

    @property
    def _support(self) -> Indices:
        is_used = np.any([each.alpha > 0 for each in self._witnesses], axis=0)
        return self.problem._rows.live[is_used]

    def _shown(self, values: Numbers) -> Numbers:
        return (
            exact.fractions(values) if self._as_fractions else np.array(exact.approximate(values))
        )

    def _proven(self, bound: Callable[[Enclosure], Bounds]) -> list[Bounds]:
        require_readable(self.problem)
        with np.errstate(all="ignore"), suppress(OutOfReachError):
            return list(map(bound, self._enclosures))

        def attempt(tier: Tier) -> list[Bounds]:
            return list(
                map(bound, enclose_scores(JointProblem(self.problem, tier), self._witnesses))
            )

        try:
            return climb(attempt, ladder())
        except OutOfReachError as error:
            raise UndecidedError(f"float64 cannot bound this, and {error}.", self) from None
