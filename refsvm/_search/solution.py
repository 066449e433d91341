"""What `solve` returns."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np
from flint import fmpq

from refsvm._errors import UndecidedError
from refsvm._io.certificate import Certificate
from refsvm._io.report import part_name, shift_notes
from refsvm._search.given import objective_at, paired
from refsvm._solvers.program import is_quadratic
from refsvm._text import printable
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Number, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, End, FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.ladder import Result, Rung, Tier, climb, ladder
from refsvm._trusted.arithmetic.mode import ModeError, require_readable
from refsvm._trusted.arithmetic.sparse import on_used_columns
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.enclosure import Enclosure
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.precomputed import decision_from_rows
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.certificates.claims import OptimumClaim
from refsvm._trusted.formulations import Multiclass, Problem, Scored, Single
from refsvm._trusted.interval import Interval, interval_of, sum_of
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model, MulticlassModel, read_points
from refsvm._trusted.validation import by_name


class _Shown:
    def _repr_html_(self) -> str:
        head, *rest = html.escape(repr(self)).split("\n")
        return "<pre>" + "\n".join([f"<b>{head}</b>", *rest]) + "</pre>"


class Witnessed(_Shown):
    """One problem, a witness of its optimum, and what that proves."""

    _gram = Gram()
    _rungs: Sequence[Rung] = ()
    """The tiers to try before the usual ones, when the enclosure has to be made again."""

    def __init__(
        self,
        problem: Single | Scored,
        witness: Witness,
        enclosure: Enclosure | None = None,
        as_fractions: bool = False,
    ) -> None:
        """Without an `enclosure`, one is made when a bound is first asked for."""
        self.problem, self._witness, self._as_fractions = problem, witness, as_fractions
        if enclosure is not None:
            self._enclosure, self._gram = enclosure, enclosure.problem.gram
            self._rungs = [partial(copy, enclosure.problem.space.tier)]

    def __getstate__(self) -> dict[str, object]:
        """What is as long as the data is left out. A model with centres is made again from b."""
        large = {"_enclosure", "certificate", "alpha", "_coef", "_f", "w"}
        with suppress(OutOfReachError):
            large |= {"model"} if getattr(self.model, "centres", None) is not None else set()
        return {name: value for name, value in vars(self).items() if name not in large}

    @cached_property
    def _enclosure(self) -> Enclosure:
        rungs = [*self._rungs, *ladder(self._witness.bits)]
        return self._enclosed(lambda enclosure: enclosure, rungs)

    @cached_property
    def objective(self) -> Interval:
        """Holds the optimal value."""
        return interval_of(with_room(self._enclosure), self.problem._terms.objective_scale)

    def decision_bounds(self, X: Any) -> tuple[Floats, Floats]:
        """Arrays `lower` and `upper` that hold f*(x) at each row, for every optimal b."""
        kernel = self.problem.kernel
        X = read_points(by_name(X, self.problem._names), self.problem.X.shape[1], kernel)
        if X.shape[0] == 0:
            shape = (0, *self._witness.alpha.shape[:-1])
            return np.zeros(shape), np.zeros(shape)
        method = decision_from_rows if kernel._is_table else Enclosure.decision
        bounds = self._proven(lambda enclosure: enclosure.reported(method(enclosure, X)))
        lower, upper = bounds.float_ends()
        return lower.T, upper.T

    def excess(self, model: Model | MulticlassModel) -> Interval:
        """Holds the model's objective less the optimum. It takes one pass over the rows."""
        rungs = [*self._rungs, *ladder(self._witness.bits)]
        value = objective_at(self.problem, model, self._gram, rungs)
        least = value.exact_lower - self.objective.exact_upper
        most = value.exact_upper - self.objective.exact_lower
        # Only under a K that is a little indefinite can a model be below the optimum.
        return Interval(least if self._gram.delta else max(least, 0), most)

    @cached_property
    def certificate(self) -> Certificate:
        """The problem and the proof of `objective`, for `verify`."""
        return _certificate(self.problem, [self], self.objective)

    @cached_property
    def model(self) -> Model | MulticlassModel:
        raise NotImplementedError

    @cached_property
    def w(self) -> Numbers | None:
        raise NotImplementedError

    @property
    def _support(self) -> Indices:
        """The rows that are support vectors."""
        raise NotImplementedError

    @cached_property
    def _triviality(self) -> str:
        """The sentence that says so, if the optimum is proven to be about f = 0."""
        return ""

    def _on_sparsity(self) -> str:
        if self.problem._terms.penalty.is_sparse and self.w is not None:
            remark = "; other optima may differ" * (not self.problem._terms.penalty.has_radius)
            return f"{np.count_nonzero(self.w):,} of {self.w.size:,} weights are not 0{remark}"
        return f"{len(self._support):,} of {self.problem.X.shape[0]:,} rows are support vectors"

    def _shown(self, values: End) -> Numbers:
        return (
            exact.fractions(values) if self._as_fractions else np.array(exact.approximate(values))
        )

    def _proven(self, bound: Callable[[Enclosure], Bounds]) -> Bounds:
        require_readable(self.problem)
        with np.errstate(all="ignore"), suppress(OutOfReachError):
            return bound(self._enclosure)
        try:
            return self._enclosed(bound, ladder(self._witness.bits))
        except OutOfReachError as error:
            raise UndecidedError(f"float64 cannot bound this, and {error}.", self) from None

    def _enclosed(self, bound: Callable[[Enclosure], Result], rungs: list[Rung]) -> Result:
        def attempt(tier: Tier) -> Result:
            problem = EnclosedProblem(self.problem._terms, tier, self._gram)
            return bound(enclose_optimum(problem, self._witness))

        return climb(attempt, rungs)


class Solution(Witnessed):
    """A solved problem. `objective`, `intercept` and `decision_bounds` are proven.

    `alpha`, `w` and `model` describe one point near the optimum; with method="exact", one optimum.
    For NuSoftMargin all but `objective` and `margin` are divided by rho, as in LIBSVM.
    """

    problem: Single

    @cached_property
    def intercept(self) -> Interval:
        """Holds every optimal b."""
        return interval_of(self._proven(lambda each: each.reported(each.intercept())))

    @cached_property
    def margin(self) -> Interval | None:
        """Holds every optimal rho, or for NuRegression every epsilon. None if neither is learnt."""
        return None

    @cached_property
    def alpha(self) -> Numbers:
        """The multiplier of each row. In regression, the upward one less the downward one."""
        return self._shown(self._coef if self.problem._terms.two_sided else abs(self._coef))

    @cached_property
    def w(self) -> Numbers | None:
        """The weights, for the linear kernel; otherwise None."""
        if not self.problem.kernel._has_weights:
            return None
        vector, tier = self._enclosure.primal.w, self._enclosure.problem.space.tier
        if vector.centres is None:
            return self._shown(self._divided(vector.coef.middle))
        used, (centres,) = on_used_columns(vector.centres)
        entries = self._shown(self._divided(tier.times_rows(vector.coef, centres, None).middle))
        w = np.zeros_like(entries, shape=self.problem.X.shape[1])
        w[used] = entries
        return w

    @cached_property
    def model(self) -> Model:
        """The decision function, with b in the middle of its optimal range."""
        if self._is_by_weights:
            return self._by_weights()
        return Model.from_dual(self.problem, self._coef, self._b)

    @cached_property
    def _b(self) -> Number:
        with np.errstate(all="ignore"):
            b = exact.rational(self._offset.item()) / exact.rational(self._divisor)
            b += exact.rational(np.asarray(self._enclosure.dual.b.middle).item())
            return exact.fraction(b - self._value_at_origin())

    def __repr__(self) -> str:
        lines = [
            f"SOLVED  {self.problem}",
            f"  objective in {self.objective}",
            *(f"  {line}" for line in self._on_offsets()),
            f"  {self._on_sparsity()}",
            *(f"  {note}" for note in shift_notes(self._gram.delta)),
        ]
        return "\n".join(lines)

    @property
    def _support(self) -> Indices:
        return np.flatnonzero(self._coef)

    @property
    def _is_by_weights(self) -> bool:
        """An L1 part makes w no sum of alpha y x, and the logistic loss one over all rows."""
        return not is_quadratic(self.problem._terms) and self._enclosure.primal.w.centres is None

    def _by_weights(self) -> Model:
        problem, primal = self._enclosure.problem, self._enclosure.primal
        with np.errstate(all="ignore"):
            offset = problem.best_intercepts(primal.values).middle
        w = primal.w.coef.middle
        b = exact.rationals(offset) + exact.rationals(primal.b.middle)
        if problem.space.origin is not None:
            b -= exact.rationals(w) @ exact.rationals(problem.space.origin)
        model = Model.linear(w, exact.fraction(b))
        names = self.problem._names
        return replace(model, classes=getattr(self.problem, "classes", None), _names=names)

    def _on_offsets(self) -> Iterator[str]:
        try:
            yield f"every optimal b in {self.intercept}"
        except UndecidedError as error:
            yield str(error)

    @cached_property
    def _divisor(self) -> Fraction:
        """What `alpha`, `w` and `model` are divided by."""
        return Fraction(1)

    def _divided(self, values: Numbers) -> Numbers:
        return values

    @property
    def _alpha(self) -> Numbers:
        """The multiplier of each term, on the scale on which the solution is given."""
        return self._witness.alpha

    @property
    def _size(self) -> float:
        """The scale for errors in f."""
        return self.problem._terms.unit

    @cached_property
    def _f(self) -> Bounds:
        """The model's f at the live rows, before it is divided."""
        return self._enclosure.dual.values + self._offset

    @property
    def _surplus(self) -> Bounds:
        """The surplus of each term under the model."""
        return self._enclosure.problem.surplus(self._f)

    @cached_property
    def _coef(self) -> Numbers:
        terms, alpha = self.problem._terms, self._alpha
        coef = np.zeros_like(alpha, shape=self.problem.X.shape[0])
        coef[terms.live] = terms.row_coefficients(alpha)
        return coef

    @cached_property
    def _offset(self) -> Numbers:
        """The model's f, less the values of the dual point."""
        enclosure = self._enclosure
        return np.asarray(enclosure.problem.best_intercepts(enclosure.dual.values).middle)

    def _value_at_origin(self) -> fmpq:
        """w . origin. Where the data's offset is large, only the exact sum is accurate enough."""
        space = self._enclosure.problem.space
        try:
            value = space.value_at_origin(self._enclosure.dual.w)
            value = value if self._divisor == 1 else value / self._divisor
        except ModeError:
            value = self._exactly_at(space.origin)
        if isinstance(value, FloatBounds) and value.hi - value.lo > 1e-7 * self.problem._terms.unit:
            with suppress(OutOfReachError):
                value = self._exactly_at(space.origin)
        return exact.rational(np.asarray(value.middle).item())

    def _exactly_at(self, point: Floats | None) -> Bounds:
        rows, tier = np.flatnonzero(self._coef), ExactTier()
        w = tier.times_rows(tier.enclose(self._coef[rows]), self.problem.X[rows], None)
        return (w * (0 if point is None else point)).sum()


class MulticlassSolution(_Shown):
    """A solved OneVsRest or OneVsOne. `parts` maps each class, or pair, to its Solution."""

    def __init__(self, problem: Multiclass, parts: Mapping[Any, Solution]) -> None:
        self.problem, self.parts = problem, parts

    def __getstate__(self) -> dict[str, object]:
        return {"problem": self.problem, "parts": self.parts}

    @cached_property
    def objective(self) -> Interval:
        """Holds the sum of the parts' optimal values."""
        return sum_of([part.objective for part in self.parts.values()])

    def decision_bounds(self, X: Any) -> tuple[Floats, Floats]:
        """Arrays `lower` and `upper`, with one column for each part."""
        lower, upper = zip(*(part.decision_bounds(X) for part in self.parts.values()), strict=True)
        return np.stack(lower, axis=1), np.stack(upper, axis=1)

    def excess(self, model: MulticlassModel) -> Interval:
        """Holds the sum over the parts of the model's objective less the optimum."""
        pairs = paired(self.problem, model).items()
        return sum_of([self.parts[key].excess(function) for key, (_, function) in pairs])

    @cached_property
    def model(self) -> MulticlassModel:
        models = {key: part.model for key, part in self.parts.items()}
        return MulticlassModel.from_parts(self.problem, models)

    @cached_property
    def certificate(self) -> Certificate:
        """The problem and the proof of `objective`, for `verify`."""
        return _certificate(self.problem, list(self.parts.values()), self.objective)

    def __repr__(self) -> str:
        lines = [f"SOLVED  {self.problem}", f"  sum of objectives in {self.objective}"]
        lines += [f"  {part_name(key)}: {part.objective}" for key, part in self.parts.items()]
        return "\n".join(map(printable, lines))


def with_room(enclosure: Enclosure) -> Bounds:
    """The enclosure's objective, widened a little so that another machine's floats prove it too."""
    bounds, dual, primal = enclosure.objective, enclosure.dual_value, enclosure.primal_value
    if not isinstance(bounds, FloatBounds):
        return bounds
    lower = np.maximum(np.minimum(0.0, bounds.lo * 2), bounds.lo - (dual.hi - dual.lo) / 4)
    ceiling = np.where(bounds.hi > 0, np.finfo(float).max, 0.0)
    return FloatBounds(lower, np.minimum(ceiling, bounds.hi + (primal.hi - primal.lo) / 4))


def _certificate(problem: Problem, parts: Sequence[Witnessed], objective: Interval) -> Certificate:
    delta, ends = parts[0]._gram.delta, (objective.exact_lower, objective.exact_upper)
    witnesses = tuple(part._witness for part in parts)
    return Certificate(OptimumClaim(problem, delta, witnesses, *ends))
