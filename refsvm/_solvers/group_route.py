"""Crammer-Singer and softmax regression, which have a score for each class."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import count

import numpy as np

from refsvm._runtime import job
from refsvm._solvers import tuning
from refsvm._solvers.curvature import WIDEST, ClassRows, Curvature, Rows
from refsvm._solvers.exact_active_set import GroupProgram
from refsvm._solvers.exact_newton import refined_softmax
from refsvm._solvers.points import float_points
from refsvm._solvers.primal_route import PrimalRoute, with_intercept
from refsvm._solvers.proximal_newton import Answer, Form, HingeForm, SmoothForm
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, FloatMatrix, Floats, Indices, Numbers
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.sparse import row_squares
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.groups import GroupLoss, LargestShortfall, Softmax
from refsvm._trusted.formulations.terms import Terms

MOST_ROUNDS, GROWTH = 60, 4

CHEAP_FINISH = 3e9
"""The most operations that are spent on making the ties exact."""

PATIENCE, MOST_STEPS = 45, 60
"""After so many Newton steps in a round, cheap interior points take over, or the round ends."""


class _CrawlingError(Exception):
    pass


class GroupRoute(PrimalRoute):
    def zero(self) -> Witness:
        return Witness(np.zeros(self.terms.y.shape))

    def rounded(self, witness: Witness) -> Witness:
        """The checker balances the multipliers, and w does not rest on their last places."""
        return witness

    def _rows(self) -> Rows:
        features, self._columns, self._origin = float_points(self.terms)
        return class_rows(self.terms, features)

    def witness(self, answer: Answer) -> Witness:
        return self._laid_out(np.nan_to_num(answer.alpha), np.nan_to_num(answer.v))

    def _laid_out(self, alpha: Numbers, v: Numbers) -> Witness:
        """From the weights of the columns in use, and then of a b, for each class in turn."""
        terms, by_class = self.terms, v.reshape(len(alpha), -1)
        read = exact.fractions if v.dtype == object else exact.approximate
        used = by_class if terms.intercept.is_absent else by_class[:, :-1]
        w, b = read(np.zeros((len(alpha), terms.X.shape[1]))), read(by_class[:, -1:])
        w[:, self._columns] = read(used)
        if not terms.offsets:
            return Witness(read(alpha), w, b * read(exact.objects([terms.intercept.scaling])))
        if self._origin is not None:
            # At a large offset in the data, only fractions keep the digits of f.
            shift = exact.matmul(exact.rationals(used), exact.rationals(self._origin))[:, None]
            b = exact.fractions(exact.rationals(b) - shift)
            b = b if abs(shift).max() > 1000 else read(b)
        return Witness(read(alpha), w, b - b.sum() / len(b))


def class_rows(terms: Terms, features: FloatMatrix) -> ClassRows:
    assert isinstance(terms.loss, GroupLoss)
    return ClassRows(with_intercept(terms, features), terms.loss.is_own)


class SoftmaxRoute(GroupRoute):
    @staticmethod
    def accepts(terms: Terms) -> bool:
        return isinstance(terms.loss, Softmax)

    def precise(self, start: Witness | None, rtol: Fraction) -> Iterator[Witness]:
        if self._latest is None:
            raise OutOfReachError("Newton's method found no start in floats")
        steps = refined_softmax(self.terms, self.form(), self._latest.v, self._origin)
        yield from (self._laid_out(alpha, v) for alpha, v in steps)

    def _form_on(self, rows: Rows, *parts: Floats) -> Form:
        assert isinstance(rows, ClassRows)
        target, cost, l1, ridge = parts
        return SmoothForm(rows, target, cost, l1, ridge, partial(_softmax, rows.is_own))


def _softmax(is_own: Flags, surplus: Floats, cost: Floats) -> tuple[float, Floats, Floats]:
    """A row's own entry is worked out from its rivals', which keeps their digits."""
    lead = surplus - surplus.min(axis=0)
    odds, behind = np.exp(-lead), (lead * is_own).sum(axis=0)
    rivals = (odds * ~is_own).sum(axis=0)
    due = odds * (cost / (rivals + np.exp(-behind)))
    paid = behind + np.log1p(rivals + np.expm1(-behind))
    alpha = np.where(is_own, -rivals * cost / (rivals + np.exp(-behind)), due)
    # Far on the wrong side the loss is straight, and a step along it would have no end.
    return float(cost @ paid), alpha, due + 1e-12 * abs(alpha)


class CrammerSingerRoute(GroupRoute):
    @staticmethod
    def accepts(terms: Terms) -> bool:
        return isinstance(terms.loss, LargestShortfall)

    def precise(self, start: Witness | None, rtol: Fraction) -> Iterator[Witness]:
        """The optimum itself, whatever `rtol` is."""
        program = GroupProgram.of(self.terms)
        self._columns = program.columns
        yield self._laid_out(*program.solved(None if start is None else start.alpha))

    def _form_on(self, rows: Rows, *parts: Floats) -> Form:
        return _LargestShortfallForm(rows, *parts)


@dataclass(frozen=True)
class _LargestShortfallForm(HingeForm):
    def answers_from(self, start: Floats) -> Iterator[Answer]:
        for answer in self._rough_answers(start):
            if not answer.doubt:
                with suppress(np.linalg.LinAlgError):
                    yield from self._crossed_over(answer)
            yield answer

    def _crossed_over(self, answer: Answer) -> Iterator[Answer]:
        """Make the classes that each row uses tie exactly, if a factorisation is cheap.

        A small gap alone leaves the scores rough, at a large C or where the optimum is degenerate.
        """
        rows, v, alpha = self.rows, answer.v, answer.alpha
        is_used = alpha > rows.box(self.cost)[0]
        curvature = Curvature(rows, is_used * 1e12 / (row_squares(rows.X).max() or 1), self.ridge)
        if curvature.cost > CHEAP_FINISH:
            return
        newton = curvature.newton()
        for _ in range(4):
            move, change = newton(self.target - rows.times(v), rows.sums(alpha) - v)
            v, alpha = v + rows.centred(move), alpha + change
        yield Answer(v, alpha)

    def _rough_answers(self, start: Floats) -> Iterator[Answer]:
        """Interior points, after the method of multipliers if they are dear."""
        size, cost = len(start), self.rows.squares_cost(np.ones(self.target.shape))
        side = min(size, self.target.size)
        cost = min(cost + size**3 / 3, self.target.size**3 / 3) if side <= WIDEST else np.inf
        is_affordable = cost <= tuning.current.dearest_step
        if cost > tuning.current.cheap_group_step:
            # Its Newton steps crawl on raw columns at a large C, and interior points do not.
            patience = PATIENCE * max(1, cost / 1e9) if is_affordable else np.inf
            with suppress(_CrawlingError):
                yield from self._by_multipliers(start, patience)
        if is_affordable:
            yield from super().answers_from(start)

    def _by_multipliers(self, v: Floats, patience: float) -> Iterator[Answer]:
        """A round moves each row's alpha by `pace` times its shortfalls, and back into its set.

        Those are the shortfalls at the v that the new alpha sums to. That v minimises a smooth
        function, in whose Hessian only the rows with ties count. The pace grows from round to
        round, and so the rounds converge ever faster.
        """
        squares = row_squares(self.rows.X)
        squares = np.maximum(squares, squares.mean() / 100 or 1.0)
        pace, alpha = np.minimum(self.cost, 10 / squares), np.zeros(self.target.shape)
        floor = self.rows.box(self.cost)[0]
        if self.rows.X.shape[0] < 10 * self.rows.X.shape[1]:
            alpha, v = yield from self._by_gradients(floor)
        shortfall, moved, least, idle = self._shortfalls(v), np.inf, np.inf, 0
        for _ in range(MOST_ROUNDS):
            is_open = np.count_nonzero((alpha > floor) | (shortfall >= -moved), axis=0) > 1
            while True:
                # Rows that are far from a tie are held still, until that turns out to be wrong.
                is_open |= is_open.mean() > 0.5
                following, v = self._round(np.flatnonzero(is_open), alpha, v, pace, patience)
                after = self._shortfalls(v)
                is_astray = ((alpha > floor) & (after < 0)).any(axis=0) & ~is_open
                if not is_astray.any():
                    break
                is_open |= is_astray
            alpha, shortfall, moved = following, after, abs(after - shortfall).max()
            error = v - self.rows.sums(alpha)
            gap = self._gap(alpha, error, shortfall)
            job.report(f"solving by multipliers: the gap is about {min(gap, 1):.0e}")
            # The gap need not fall before the pace is large against both the data and the costs.
            is_young = (pace * squares).min() < 1e7 or (pace < 1e3 * self.cost).any()
            idle = 0 if gap < least / 2 or (is_young and least > 1e-9) else idle + 1
            if gap < least:
                least, best = gap, Answer(v, alpha)
                yield best._replace(doubt=gap if gap > 1e-10 else 0)
            if idle > 2 or not 1e-15 < gap < np.inf:
                break
            pace = pace * GROWTH
        if 1e-10 < least < 1e-6:
            yield best

    def _by_gradients(self, floor: Floats) -> Generator[Answer, None, tuple[Floats, Floats]]:
        """Projected gradient steps in alpha, with momentum, for as long as the gap falls quickly.

        With many columns the dual is often well conditioned, and these steps alone will do. A long
        column, such as that of b, would spoil that. So its weight goes only a share of the way to
        its sum, from an anchor that moves now and then: the method of multipliers again.
        """
        rows, entries = self.rows, self.rows.X * self.rows.X
        lengths = entries.sum(axis=0).clip(1e-300)
        shares = (20 * lengths.sum() / len(self.cost) / lengths).clip(max=1)
        squares, shares = entries @ shares, np.tile(shares, rows.classes)
        squares = np.maximum(squares, squares.mean() / 100 or 1.0)
        alpha = ahead = np.zeros(floor.shape)
        anchor = v = summed = summed_ahead = np.zeros(len(shares))
        stiffness, run, gaps = 1.0, 0, [np.inf]
        for done in count(1):
            job.checkpoint()
            surplus = rows.times(anchor + shares * (summed_ahead - anchor)) - self.target
            while True:
                moved = _moved(ahead, 1 / (stiffness * squares), floor, surplus, self.cost)[1]
                after, step = rows.sums(moved), moved - ahead
                bend = shares @ (after - summed_ahead) ** 2 / (step**2 @ squares).sum()
                if not bend > stiffness:
                    break
                stiffness = 1.5 * bend
            run = 0 if np.vdot(step, moved - alpha) < 0 else run + 1
            ahead = moved + run / (run + 3) * (moved - alpha)
            summed_ahead = after + run / (run + 3) * (after - summed)
            alpha, summed, stiffness = moved, after, stiffness * 0.95
            if done % 10:
                continue
            anchor = v = anchor + shares * (summed - anchor)
            gap = self._gap(alpha, v - summed, self._shortfalls(v))
            gaps.append(min(gap, gaps[-1]))
            yield Answer(v, alpha, gap if gap > 1e-10 else 0)
            if not gap > 1e-10 or (len(gaps) > 7 and gaps[-1] > gaps[-7] / 2):
                break
        return alpha, v

    def _gap(self, alpha: Floats, error: Floats, shortfall: Floats) -> float:
        """The relative gap, where `error` is v less what alpha sums to."""
        due = alpha - self.rows.box(self.cost)[0]
        return float(error @ error / 2 - np.vdot(due, shortfall)) / abs(np.vdot(alpha, self.target))

    def _shortfalls(self, v: Floats) -> Floats:
        """Less each row's largest."""
        shortfall = self.target - self.rows.times(v)
        return shortfall - shortfall.max(axis=0)

    def _round(
        self, chosen: Indices, alpha: Floats, v: Floats, pace: Floats, patience: float
    ) -> tuple[Floats, Floats]:
        """The new alpha and v, when only the chosen rows move."""
        rows = self.rows if len(chosen) == len(pace) else self.rows.on_rows(chosen)
        before, following, cost = alpha[:, chosen], alpha.copy(), self.cost[chosen]
        following[:, chosen] = 0
        held, pace = self.rows.sums(following), pace[chosen]
        curve = partial(_moved, before, pace, rows.box(cost)[0])
        form = SmoothForm(rows, self.target[:, chosen], cost, self.l1, self.ridge, curve, held)
        after = before
        for done, step in enumerate(form.steps(v)):
            if done >= patience:
                raise _CrawlingError
            v, after = step.v, step.alpha
            error, moved = v - rows.sums(after) - held, ((after - before) ** 2 / pace).sum()
            if error @ error <= 1e-2 * moved or step.gain <= 1e-3 * moved or done == MOST_STEPS:
                break
        following[:, chosen] = after
        return following, v


def _moved(
    alpha: Floats, pace: Floats, floor: Floats, surplus: Floats, cost: Floats
) -> tuple[float, Floats, Floats]:
    """The loss of one round. Its multipliers are a projection, found by Michelot's method."""
    shortfall = surplus.min(axis=0) - surplus
    wanted, is_used = alpha + pace * shortfall, np.ones(alpha.shape, bool)
    while True:
        used = np.maximum(is_used.sum(axis=0), 1)
        near = wanted - np.where(is_used, wanted, floor).sum(axis=0) / used
        is_spent = is_used & (near < floor) & (used > 1)
        if not is_spent.any():
            break
        is_used &= ~is_spent
    moved = np.where(is_used, near, floor)
    paid = np.vdot(moved, shortfall) - ((moved - alpha) ** 2 / pace).sum() / 2
    return float(paid), moved, pace * is_used
