"""What a report can add once the problem is solved: how far the model is from the optimum."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from refsvm._io.report import SLIGHT, Impact, Report
from refsvm._search.solution import Solution, Witnessed
from refsvm._text import denoised
from refsvm._trusted.arithmetic.arrays import Floats, Number, Numbers
from refsvm._trusted.arithmetic.bounds import Bounds, FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.interval import Interval, interval_of
from refsvm._trusted.model import Model, possible_labels
from refsvm._trusted.rules.candidate import Candidate

FEATURES_SHOWN = 4
"""A report lists the optimum's w beside the model's, if it has no more entries than this."""

DIFFERENT = 0.05
"""A prediction differs if it is off by more than this share of the spread of the targets."""


@dataclass(frozen=True)
class SideBySide:
    """A model and the optimum on the rows that have weight. Each f has a line for each score."""

    terms: Terms
    objective: Interval
    f: FloatBounds
    best: FloatBounds
    """Holds the f of every optimum."""
    notes: tuple[str, ...] = ()


def compared(report: Report, model: Model, solution: Witnessed | Exception) -> Report:
    """The same verdict, with the objective, the optimum and how much the difference matters."""
    if isinstance(solution, Exception):
        return replace(report, notes=(*report.notes, str(solution)))
    report = replace(report, optimum=solution.objective)
    with np.errstate(all="ignore"), suppress(OutOfReachError):
        pair = _side_by_side(model, solution)
        impact = _impact(pair, solution.objective)
        return replace(
            report,
            objective=pair.objective,
            labels_changed=None if pair.terms.two_sided else impact.rows_off,
            notes=(*report.notes, *pair.notes),
            _impact=impact,
        )
    return report


def _impact(pair: SideBySide, optimum: Interval) -> Impact:
    terms, f, best = pair.terms, pair.f, pair.best
    errors = np.fmax(np.fmax(f.lo - best.hi, best.lo - f.hi), 0)
    distance = denoised(float(errors.max()), min(1, abs(best.lo).max()))
    excess = max(
        pair.objective.exact_upper - optimum.exact_lower,
        optimum.exact_upper - pair.objective.exact_lower,
    )
    if terms.two_sided:
        spread = _spread(terms)
        # An optimum below the price of one small error has no 1% to speak of, so f stands in.
        is_near_zero = optimum.upper <= SLIGHT * spread * terms.cost(approximate).min()
        if is_near_zero and distance <= SLIGHT * spread:
            excess = Fraction(0)
        off = np.count_nonzero(errors > DIFFERENT * spread)
        return Impact(excess, distance, terms.live, int(off))
    if terms.loss.is_constraint:
        # The objective does not see a row inside the margin, so its depth counts as that share.
        depth = np.max(1 - np.where(terms.sign > 0, f.lo, -f.hi))
        excess = max(excess, Fraction(min(depth, 1.0)) * optimum.exact_upper)
    ours, theirs = (possible_labels(each.lo.T, each.hi.T, by_pairs=False) for each in (best, f))
    off = np.count_nonzero(~(ours & theirs).any(axis=1))
    return Impact(excess, distance, terms.live, int(off))


def _spread(terms: Terms) -> float:
    """How far a typical distinct target is from their median. One wild target cannot move it."""
    targets = np.unique(approximate(terms.y))
    return float(np.median(abs(targets - np.median(targets))) or abs(targets[0]) or 1)


def _side_by_side(model: Model, solution: Witnessed) -> SideBySide:
    optimum, terms = solution._enclosure, solution.problem._terms
    candidate = Candidate(optimum.problem, model)
    f = candidate.f / candidate.scale
    if not (model.coef.any() or np.asarray(model.b).any()):
        f = f.of(np.zeros(f.lo.shape))  # Rounding would leave the sign of f = 0 in doubt.
    notes: tuple[str, ...] = ()
    is_short = model.n_features <= FEATURES_SHOWN
    if is_short and isinstance(solution, Solution) and solution.w is not None:
        notes = _on_weights(terms, solution, (candidate.w.coef / candidate.scale).middle, model.b)
    return SideBySide(
        terms,
        interval_of(candidate.objective(), terms.objective_scale),
        _in_floats(f),
        _in_floats((optimum.values + optimum.offset) / candidate.scale),
        notes,
    )


def _in_floats(f: Bounds) -> FloatBounds:
    return FloatBounds(*np.atleast_2d(*f.float_ends()))


def _on_weights(terms: Terms, solution: Solution, w: Numbers, b: Number) -> tuple[str, ...]:
    """A note with both models, to as many digits as tell them apart; none if 11 do not."""
    assert solution.w is not None
    sizes = np.append(abs(dense(approximate(terms.X))).max(axis=0), 1)
    ours = _without_noise(solution.w, solution.model.b, sizes, terms.unit)
    theirs = _without_noise(w, b, sizes, terms.unit)
    for digits in range(6, 12):
        if _listed(ours, digits) != _listed(theirs, digits):
            return (f"expected {_listed(ours, digits)}; got {_listed(theirs, digits)}",)
    return ()


def _without_noise(w: Numbers, b: Number, sizes: Floats, unit: float) -> list[float]:
    """w and then b, with 0 for an entry that adds only rounding to f. `sizes` are the columns'."""
    entries = np.append(approximate(w), nearest(b))
    size = max(unit, (abs(entries) * sizes).max())
    return [denoised(*pair) for pair in zip(entries, size / sizes, strict=True)]


def _listed(entries: list[float], digits: int) -> str:
    w, b = [f"{entry:.{digits}g}" for entry in entries[:-1]], f"{entries[-1]:.{digits + 2}g}"
    return f"w = {w[0] if len(w) == 1 else '(' + ', '.join(w) + ')'}, b = {b}"
