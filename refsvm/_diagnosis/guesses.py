"""What is left to suspect when no change makes the model pass. Each needs evidence of its own."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from refsvm._diagnosis.causes.costs import shown_cost
from refsvm._diagnosis.causes.export import LOST_Y
from refsvm._diagnosis.causes.formulation import ROUNDED, suspected_rounding
from refsvm._diagnosis.fit import Fit, floats
from refsvm._diagnosis.screen import infeasibility, left_over
from refsvm._importers.loaded import export_of
from refsvm._io.report import Diagnosis
from refsvm._search.findings import LOOSE
from refsvm._text import counted

SMALL = 100_000
"""A lost y is a first attempt's mistake, and is looked for in an X of up to so many cells."""

STOPPED, LIKE_A_STOP = "an early stop", "an early stop, or an error that looks like one,"


class Guess(NamedTuple):
    """A run counts guesses by their `title`, and gives less weight to one that `is_vague`."""

    title: str
    diagnosis: Diagnosis
    is_vague: bool = False


SAID_SO = Guess(STOPPED, Diagnosis("early_stop", "the trainer says that it stopped early", False))


def guesses(fit: Fit, reached: float, is_slight: bool) -> Iterator[Guess]:
    """Guesses about the worst part of a model. The whole passes at the tolerance `reached`."""
    if fit.whole._has_repeats:
        message = (
            "the sparse X repeats an index within a row. SciPy and refsvm sum such duplicate "
            "entries, but a trainer that reads them one by one does not. Call X.sum_duplicates()"
        )
        yield Guess("repeated indices", Diagnosis("repeated_indices", message, tested=False))
        return
    if (change := next(shown_cost(fit), None)) and change.has_evidence:
        message = f"its largest alphas show another C, {change.amount}, and more differs besides"
        yield Guess(change.title, Diagnosis("c_scaled", message, tested=False), is_vague=True)
        return
    if fit.is_dual and infeasibility(fit) > fit.tol:
        return
    # Without alpha, the effect of rounding can only be estimated, and from below.
    error = min(reached, 1) / (1 if reached <= LOOSE else 10) / (1 if fit.is_dual else 10)
    if not fit.has_scores and (rounding := suspected_rounding(fit, error)):
        yield Guess(ROUNDED, rounding, is_vague=True)
    if has_one_settled_pair(fit):
        message = "training stopped early, with the solver's last pair settled and others not"
        yield Guess(STOPPED, loose_stop(reached) if reached <= LOOSE else early_stop(message))
    elif reached <= LOOSE:
        yield Guess(LIKE_A_STOP, loose_stop(reached), is_vague=True)
    elif where := _where_y_is_lost(fit):
        yield Guess(LOST_Y, Diagnosis("unsigned_alpha", f"y is lost: {where}", tested=False))
    elif limit := export_of(fit.model).step_limit:
        message = f"training may have stopped at the file's limit of {counted(limit, 'step')}"
        yield Guess(LIKE_A_STOP, early_stop(message), is_vague=True)
    elif is_slight or _is_on_the_way(fit):
        message = "training may have stopped early: the model is part of the way to the optimum"
        yield Guess(LIKE_A_STOP, early_stop(message), is_vague=True)


def early_stop(message: str) -> Diagnosis:
    return Diagnosis("early_stop", message, tested=False)


def loose_stop(reached: float) -> Diagnosis:
    message = f"it passes at tol={reached:g}, as if training stopped early"
    return Diagnosis("early_stop", message, tested=True)


def _is_on_the_way(fit: Fit) -> bool:
    """Whether the model looks like a step of a solver that started at 0."""
    if fit.is_dual:
        # Every step raises the dual objective, and rows inside the margin still wait for theirs.
        dual = fit.terms.loss.dual(fit.alpha, fit.target, fit.cost) - fit.length**2 / 2
        is_waiting = (fit.alpha == 0) & (fit.surplus < 0)
        return bool((dual > 0 or fit.price) and is_waiting.any())
    f, best = fit.centred_f, fit.optimum.centred_f
    likeness = np.vdot(f, best) / (np.linalg.norm(f) * np.linalg.norm(best))
    start = fit.objective_at(0, 0 * fit.b, fit.surplus_at(0 * fit.f))
    has_descended = fit.objective_at(1, fit.b, fit.surplus) < start
    return bool(likeness > (0 if has_descended else 0.7))


def has_one_settled_pair(fit: Fit) -> bool:
    """SMO leaves the two rows of its last step agreeing on b, and far closer than chance would.

    That shows the kernel to be the right one. And under the right kernel, no other cost or weight
    would leave a support vector beyond its margin.
    """
    if not fit.is_dual or infeasibility(fit) > fit.tol:
        return False
    terms, free = fit.terms, np.flatnonzero(fit.is_free)
    beyond = fit.surplus - fit.due_surplus
    if len(free) < 2 or beyond[fit.alpha > 0].max() <= fit.ease:
        return False
    # With only a wrong b or a wrong scale, the free support vectors of each class would agree.
    levels, is_up = terms.sign * beyond, terms.sign[free] > 0
    within = max(np.ptp(levels[each]) for each in (free[is_up], free[~is_up]) if len(each))
    if within <= max(fit.ease, np.ptp(levels[free]) / 10):
        return False
    # Two equal rows would agree under any kernel.
    free = free[np.argsort(levels[free])]
    gaps = np.diff(levels[free])
    pair = terms.rows[free[gaps.argmin() :][:2]]
    are_twins = np.array_equal(*floats(fit.problem.X[pair]))
    return not are_twins and gaps.min() < 1e-3 * np.ptp(beyond[fit.alpha > 0]) / len(free) ** 2


def _where_y_is_lost(fit: Fit) -> str:
    """Words for how y was lost from w = sum of alpha y x, or nothing if it was not."""
    terms, X = fit.terms, fit.features
    is_plain = fit.is_only_w and fit.w.any() and not fit.problem._has_targets
    if not is_plain or X is None or X.size > SMALL:
        return ""
    w, X, leeway = fit.w, X[terms.rows], max(fit.tol, 0.01) * fit.length
    has_alpha = fit.optimum.model.rows is not None
    if has_alpha and np.linalg.norm(fit.optimum.alpha @ X - w) <= leeway:
        return "w is the sum of alpha * x, and should be that of alpha * y * x"
    without_y = fit.f[terms.rows] - fit.target
    for where, rows, surplus in (
        ("the gradient has x in place of y * x", X, fit.surplus),
        ("the margin is taken as f(x), not y * f(x)", terms.sign[:, None] * X, without_y),
    ):
        least, most = fit.slopes_at(surplus + fit.ease), fit.slopes_at(surplus - fit.ease)
        wanted, basis = w - least @ rows, (rows.T * (most - least))[:, most > least]
        is_in_reach = np.linalg.norm(wanted) <= leeway + np.linalg.norm(basis, axis=0).sum()
        if is_in_reach and np.linalg.norm(left_over(wanted, basis)) <= leeway:
            return f"w is where descent would stop if {where}"
    return ""
