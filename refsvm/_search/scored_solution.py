"""What `solve` returns where each class has a score, and one problem settles them all."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._search.nu_solution import NuSolution
from refsvm._search.solution import MulticlassSolution, Solution, Witnessed
from refsvm._text import printable
from refsvm._trusted.arithmetic.arrays import Indices, Numbers
from refsvm._trusted.arithmetic.bounds import End
from refsvm._trusted.arithmetic.rationals import rationals
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.formulations import Scored, Single
from refsvm._trusted.interval import Interval, interval_of
from refsvm._trusted.model import Model, MulticlassModel


class ScoredSolution(Witnessed, MulticlassSolution):
    """A solved CrammerSinger or Multinomial. `objective`, `intercepts` and `decision_bounds` are
    proven; the last has a column for each class.

    `alpha`, `w` and `model` describe one point near the optimum; with method="exact", the optimum.
    The classes are solved together, so `parts` is empty.
    """

    problem: Scored
    parts = {}  # noqa: RUF012

    @cached_property
    def intercepts(self) -> tuple[Interval, ...]:
        """Holds the optimal b of each class."""
        b = self._proven(Enclosure.intercept) + np.zeros((len(self.problem.classes), 1))
        return tuple(map(interval_of, b.lines()))

    @cached_property
    def alpha(self) -> Numbers:
        """Each row's multiplier against each class. Its own class has the rest of its cost."""
        terms, is_own = self.problem._terms, self.problem._is_own
        rivals = self._shown(np.where(is_own, 0 * self._witness.alpha, self._witness.alpha))
        rest = np.maximum(self._shown(terms.exact_cost) - rivals.sum(axis=0), 0)
        alpha: End = np.zeros_like(rivals, shape=(self.problem.X.shape[0], len(rivals)))
        alpha[terms.live] = np.where(is_own, rest, rivals).T
        return alpha

    @cached_property
    def w(self) -> Numbers:
        """The weights, in a row for each class."""
        return self._shown(self._enclosure.primal.w.coef.middle)

    @cached_property
    def model(self) -> MulticlassModel:
        w, witness = self._enclosure.primal.w.coef.middle, self._witness
        is_given = witness.w is not None and not self.problem._terms.intercept.is_absent
        b = rationals(witness.b if is_given else self._enclosure.primal.b.middle)
        lines = zip(self.problem.parts, w, np.broadcast_to(b, (len(w), 1)), strict=True)
        parts = {
            label: replace(Model.linear(weights, intercept), _names=self.problem._names)
            for label, weights, intercept in lines
        }
        return MulticlassModel.from_parts(self.problem, parts)

    def __repr__(self) -> str:
        lines = [f"SOLVED  {self.problem}", f"  objective in {self.objective}"]
        terms = self.problem._terms
        if not terms.intercept.is_absent:
            with suppress(UndecidedError):
                pairs = zip(self.problem.parts, self.intercepts, strict=True)
                lines += [f"  class {label}: b in {b}" for label, b in pairs]
        return "\n".join(map(printable, [*lines, f"  {self._on_sparsity()}"]))

    @property
    def _support(self) -> Indices:
        is_used = (self._witness.alpha > 0) & ~self.problem._is_own
        return self.problem._terms.live[is_used.any(axis=0)]


def solution_of(
    problem: Single | Scored, enclosure: Enclosure, as_fractions: bool = False
) -> Solution | ScoredSolution:
    kind: type[Solution | ScoredSolution] = NuSolution if "nu" in problem._arguments else Solution
    kind = ScoredSolution if isinstance(problem, Scored) else kind
    return kind(problem, enclosure.witness, enclosure, as_fractions)
