"""Round alpha so that it sums to the right w, though a column is as large as a Unix time.

One rounding of one alpha moves f by about 1e-16 |x|^2, which for such a column is more than the
margin. But whole numbers of last places, added to several free alphas, can nearly cancel. Finding
them is a closest vector problem, which LLL solves well enough once the target is one more row.
"""

from dataclasses import replace

import numpy as np
from flint import fmpz_mat

from refsvm._solvers.floats.balance import balanced, grid_of
from refsvm._solvers.programs.features import FeatureProgram
from refsvm._solvers.programs.program import Iterate
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.bounds import FloatBounds
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.bounds.witness import Witness

NOTICED = 1e-5
"""A column is attended to if float64's sum of it could move f by this share of the unit."""

MOST_TERMS = 64


def steered(program: FeatureProgram, point: Iterate) -> Witness:
    """The iterate as a witness. On data of ordinary size, it is left as it is."""
    terms, witness = program.terms, program.witness(point)
    sizes = program.sizes[: program.width - bool(terms.intercept.scaling)]
    coarse = np.flatnonzero(2.0**-53 * point.alpha.sum() * sizes**2 > NOTICED * program.unit)
    if not 0 < len(coarse) < MOST_TERMS or terms.X.dtype == object:
        return witness
    # The checker would clip an alpha that may be above its cost, and so lose its last place.
    top = terms.cost(FloatBounds.of).lo if program.is_boxed else program.upper
    alpha = approximate(balanced(terms, Witness(point.alpha.clip(0, top))).alpha)
    room = np.minimum(alpha, top - alpha)
    free = np.argsort(-room)[: min(12 + 4 * len(coarse), MOST_TERMS)]
    free = free[room[free] > 1e-6 * alpha.max()]
    columns = coarse if isinstance(program.columns, slice) else program.columns[coarse]
    X, step = dense(terms.points[:, columns])[terms.point], 2.0 ** grid_of(terms, alpha)
    reached = FloatTier().times_rows(FloatBounds.of(alpha * terms.sign), X, None).middle
    lines = np.c_[X[free] * sizes[coarse], program.covers[:, free].T * 2.0**40 * sizes.max() ** 2]
    wanted = np.append((point.w[coarse] - reached) * sizes[coarse] / step, 0 * program.price)
    effect = np.delete(sizes, coarse).max(initial=sizes[coarse].min() * 1e-6) ** 2
    alpha[free] += step * _closest(lines * terms.sign[free, None] / effect, wanted / effect)
    return replace(witness, alpha=alpha)


def _closest(lines: Floats, wanted: Floats) -> Floats:
    """Whole numbers k, for which |k|^2 + |k @ lines - wanted|^2 is small."""
    count = len(lines)
    heavy = 1 + abs(wanted).max()
    basis = np.c_[np.diag(np.append(np.ones(count), heavy)), np.vstack([lines, -wanted])]
    if not np.isfinite(basis * 2**40).all():
        return np.zeros(count)
    for row in fmpz_mat([[int(x) for x in line] for line in basis * 2**40]).lll().tolist():
        if abs(times := int(row[count]) / int(heavy * 2**40)) == 1:
            return np.array([int(k) // 2**40 * times for k in row[:count]])
    return np.zeros(count)
