"""Prove that the values or labels which some program gave are a model's, or that they are not.

Outputs are the model's if some f within `allowed` of the model's own would give them. So near a
tie either label serves.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Matrix
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.ladder import Tier, climb, ladder
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.model import Model, MulticlassModel, tally

Range: TypeAlias = tuple[Floats, Floats]
"""The least and the greatest values, with a row for each point."""

Scoring: TypeAlias = Callable[[Floats, Floats], Range]
"""It maps the range of f, with a column for each part, to that of what a program returns."""

_EPS = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Mismatch:
    """The entry that is furthest from the model's."""

    row: int
    column: int
    """For a label, this is the class that should have won."""
    due: float
    """About what the model gives there."""


def plain(low: Floats, high: Floats) -> Range:
    return low, high


def negated(low: Floats, high: Floats) -> Range:
    return -high, -low


def two_classes(low: Floats, high: Floats) -> Range:
    """The smaller class scores 0, and the larger f."""
    return np.pad(low, ((0, 0), (1, 0))), np.pad(high, ((0, 0), (1, 0)))


def votes(low: Floats, high: Floats) -> Range:
    """The pairs that each class wins. An f of 0 may count for either."""
    return tally(low > 0, high < 0), tally(high >= 0, low <= 0)


def ranked_votes(low: Floats, high: Floats) -> Range:
    """scikit-learn's: the votes, and t / (3 |t| + 3) for the sum t of f in the class's favour."""
    shares = []
    for larger, smaller, outwards in ((low, -high, -1), (high, -low, 1)):
        total = tally(larger, smaller)
        rounding = outwards * 4 * total.shape[1] * _EPS
        total += rounding * tally(abs(larger), abs(smaller))
        shares.append(total / (3 * abs(total) + 3) + rounding)
    least, most = votes(low, high)
    return least + shares[0], most + shares[1]


def wrong_value(
    model: Model | MulticlassModel,
    X: Matrix,
    values: Floats,
    allowed: float,
    *,
    scoring: Scoring = plain,
    share: float = 0.0,
) -> Mismatch | None:
    """None if each value is within `allowed` of its due, or else within that `share` of |f|.

    `values` has a row for each of X. Each may also be off by its own type's last place. Raises
    UndecidedError where neither can be proven, as `wrong_label` does.
    """

    def worst(low: Floats, high: Floats) -> Mismatch | None:
        low, high = scoring(low, high)
        given = values.reshape(low.shape)
        above, below = np.nextafter(given, np.inf), np.nextafter(given, -np.inf)
        excess = np.where(np.isfinite(given), np.maximum(low - above, below - high), np.inf)
        row, column = map(int, np.unravel_index(excess.argmax(), excess.shape))
        due = float(low[row, column] / 2 + high[row, column] / 2)
        return None if excess[row, column] <= 0 else Mismatch(row, column, due)

    return _proven(worst, model, X, allowed, share)


def wrong_label(
    model: Model | MulticlassModel,
    X: Matrix,
    chosen: Indices,
    allowed: float,
    *,
    scoring: Scoring | None = None,
) -> Mismatch | None:
    """None if each row's chosen class can have the top score. -1 is a label that the model lacks.

    The scoring is the model's own, unless another is given.
    """
    own = two_classes if isinstance(model, Model) else votes if model._by_pairs else plain

    def worst(low: Floats, high: Floats) -> Mismatch | None:
        least, most = (scoring or own)(low, high)
        reach = np.where(chosen < 0, -np.inf, most[np.arange(len(chosen)), chosen])
        excess = least.max(axis=1) - reach
        if excess[row := int(excess.argmax())] > 0:
            return Mismatch(row, int(least[row].argmax()), float(least[row].max()))
        if (scoring or own) in (votes, ranked_votes):
            for row in np.flatnonzero(most.max(axis=1) > reach).tolist():
                if not _can_lead(low[row], high[row], chosen[row], most.shape[1]):
                    won = tally(high[[row]] > 0, high[[row]] <= 0)[0]
                    return Mismatch(row, int(won.argmax()), float(won.max()))
        return None

    return _proven(worst, model, X, allowed, 0.0)


def _can_lead(low: Floats, high: Floats, leader: int, count: int) -> bool:
    """Whether one row's tied pairs can be decided so that no class has more votes than `leader`.

    Every tie gives somebody a vote, so the others cannot all lose theirs. The leader wins its own.
    Each other tie starts with its larger class, and may pass to the smaller. That is a flow, which
    must carry all votes above the leader's to classes with fewer.
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_flow

    smaller, larger = np.triu_indices(count, 1)
    is_tie = (low <= 0) & (high >= 0)
    winners = np.where((high < 0) | (is_tie & (smaller == leader)), smaller, larger)
    won = np.bincount(winners, minlength=count)
    surplus, source, sink = won - won[leader], count, count + 1
    capacity = np.zeros((count + 2, count + 2), np.int32)
    capacity[larger, smaller] = is_tie & (smaller != leader) & (larger != leader)
    capacity[source, :count], capacity[:count, sink] = surplus.clip(0), (-surplus).clip(0)
    return bool(maximum_flow(csr_array(capacity), source, sink).flow_value == surplus.clip(0).sum())


def wrong_weight(model: Model | MulticlassModel, weights: Floats, tol: float) -> Mismatch | None:
    """None if each row is its part's sum of coef * centre, to `tol` of the largest entry.

    That sum is rounded both here and by the program, and twice the bound on either is allowed.
    """
    for row, part in enumerate(model._functions):
        assert part.centres is not None
        coef, centres = approximate(part.coef), approximate(part.centres)
        w, mass = coef @ centres, abs(coef) @ abs(centres)
        eps = np.finfo(np.result_type(weights, np.float32)).eps
        is_close = (
            abs(weights[row] - w) <= tol * abs(w).max() + 2 * (len(part.coef) + 1) * eps * mass
        )
        if not is_close.all():
            column = int(is_close.argmin())
            return Mismatch(row, column, float(w[column]))
    return None


def _proven(
    worst: Callable[[Floats, Floats], Mismatch | None],
    model: Model | MulticlassModel,
    X: Matrix,
    allowed: float,
    share: float,
) -> Mismatch | None:
    """A mismatch must hold on a range that is too wide, and a match on one that is too narrow."""

    def attempt(tier: Tier) -> list[Mismatch] | None:
        f = model._enclose_each(X, tier)
        leeway = (abs(f) * share).maximum(allowed)
        lowest, low = (end.T for end in (f - leeway).float_ends())
        high, highest = (end.T for end in (f + leeway).float_ends())
        if (mismatch := worst(lowest, highest)) is not None:
            return [mismatch]
        return [] if np.all(low <= high) and worst(low, high) is None else None

    try:
        return next(iter(climb(attempt, ladder())), None)
    except OutOfReachError:
        raise UndecidedError(
            "f cannot be enclosed closely enough to test the values that were given."
        ) from None
