"""What is left to suspect when no change makes the model pass. Each needs evidence of its own."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from refsvm._diagnosis.causes.layout import REORDERED, optimal_coef
from refsvm._diagnosis.causes.rounding import ROUNDED, suspected_rounding
from refsvm._diagnosis.causes.signs import LOST_Y
from refsvm._diagnosis.screen import infeasibility
from refsvm._diagnosis.stationarity import slopes
from refsvm._diagnosis.suspect import Suspect, floats
from refsvm._io.report import Diagnosis, Report
from refsvm._search.findings import LOOSE
from refsvm._trusted.arithmetic.arrays import Floats

SMALL = 100_000
"""A lost y is a first attempt's mistake, and is looked for in an X of up to so many cells."""

_ADVICE = "Scale the features, lower its tolerance or allow it more steps"
_STOPPED = "an early stop"


class Hunch(NamedTuple):
    title: str
    diagnosis: Diagnosis
    is_vague: bool = False


SAID_SO = Hunch(
    _STOPPED, Diagnosis("early_stop", f"the solver says that it stopped early. {_ADVICE}", False)
)

REPEATS = Diagnosis(
    "repeated_indices",
    "the sparse X repeats an index within a row. SciPy and refsvm sum such duplicate entries, but "
    "a trainer that reads them one by one does not. Call X.sum_duplicates() before training",
    tested=False,
)


def hunches(part: Suspect, reached: float) -> Iterator[Hunch]:
    """`reached` is the tolerance at which the model passes."""
    if part.whole._has_repeats:
        yield Hunch("repeated indices", REPEATS)
        return
    if part.is_dual and reached > LOOSE and _has_the_optimal_values(part):
        message = "the coefficients are close to the optimal ones, but in another row order"
        yield Hunch(REORDERED, Diagnosis("row_order", message, tested=False))
        return
    if part.is_dual and infeasibility(part) > part.tol:
        return
    # Without alpha, the effect of rounding can only be estimated, and from below.
    if suspicion := suspected_rounding(part, min(reached, 1) / (10 if part.is_dual else 100)):
        yield Hunch(ROUNDED, suspicion, is_vague=True)
    if part.is_dual and _has_one_settled_pair(part):
        message = f"the solver stopped early, with its last pair settled and others not. {_ADVICE}"
        guess = Diagnosis("early_stop", message, tested=False)
        yield Hunch(_STOPPED, loose_stop(reached) if reached <= LOOSE else guess)
    if reached <= LOOSE:
        yield Hunch(
            "a small error (an early stop, or rounding)", loose_stop(reached), is_vague=True
        )
    elif where := _where_y_is_lost(part):
        yield Hunch(LOST_Y, Diagnosis("unsigned_alpha", f"y is lost: {where}", tested=False))


def loose_stop(reached: float) -> Diagnosis:
    message = f"it passes at tol={reached:g}, as if the solver stopped early"
    return Diagnosis("early_stop", message, tested=True)


def for_linear_solver(report: Report) -> Report:
    """LIBLINEAR and SGD round no kernel values, but values that large make them slow."""
    causes = tuple(cause for cause in report.diagnosis if cause.code != "float32_kernel")
    if report.diagnosis and not causes:
        message = f"on features this large, such a solver tends to stop early. {_ADVICE}"
        causes = (Diagnosis("early_stop", message, tested=False),)
    return replace(report, diagnosis=causes)


def _has_the_optimal_values(part: Suspect) -> bool:
    """Values between 0 and the largest must agree too: most problems share the others."""
    with suppress(ValueError):
        own, best = part.coef, optimal_coef(part)
        size = abs(best).max()
        is_between = (abs(best) > size / 10) & (abs(best) < size * 0.9)
        is_alike = abs(np.sort(own) - np.sort(best)).max() < size / 20
        return is_alike and is_between.sum() >= 2 and abs(own - best).max() > size / 2
    return False


def _has_one_settled_pair(part: Suspect) -> bool:
    """SMO leaves the two rows of its last step agreeing on b, and far closer than chance would.

    That shows the kernel to be the right one. And under the right kernel, no other cost or weight
    would leave a support vector beyond its margin.
    """
    terms, free = part.terms, np.flatnonzero(part.is_inside_box)
    slope = part.surplus + part.alpha * terms.loss.ridge(part.cost)
    if len(free) < 2 or slope[part.alpha > 0].max() <= part.ease:
        return False
    free = free[np.argsort((terms.sign * slope)[free])]
    gaps = np.diff((terms.sign * slope)[free])
    pair = terms.rows[free[gaps.argmin() :][:2]]
    are_twins = np.array_equal(*floats(part.problem.X[pair]))
    return not are_twins and gaps.min() < 1e-3 * np.ptp(slope[part.alpha > 0]) / len(free) ** 2


def _where_y_is_lost(part: Suspect) -> str:
    """In w = sum of alpha y x, whether alpha comes from the optimum or from the model's margins."""
    terms, w, X = part.terms, part.bare_w, part.features
    if w is None or X is None or X.size > SMALL or terms.two_sided or not w.any():
        return ""
    X, leeway = X[terms.rows], max(part.tol, 0.01) * np.linalg.norm(w)
    if part.optimum is not None:
        unsigned = floats(part.optimum.alpha)[terms.rows] @ X
        if np.linalg.norm(unsigned - w) <= leeway:
            return "w is the sum of alpha * x, and should be that of alpha * y * x"
    without_y = part.f[terms.rows] - part.target
    for where, rows, surplus in (
        ("the gradient has x in place of y * x", X, part.surplus),
        ("the margin is taken as f(x), not y * f(x)", terms.sign[:, None] * X, without_y),
    ):
        if _distance(part, w, rows, surplus) <= leeway:
            return f"w is where descent would stop if {where}"
    return ""


def _distance(part: Suspect, w: Floats, rows: Floats, surplus: Floats) -> float:
    """From w to the sums of the rows that the surplus allows."""
    from scipy.optimize import lsq_linear

    least, most = slopes(part, surplus + part.ease), slopes(part, surplus - part.ease)
    rest, is_open = w - least @ rows, most > least
    if is_open.any():
        rest = lsq_linear(rows[is_open].T, rest, (0, (most - least)[is_open])).fun
    return float(np.linalg.norm(rest))
