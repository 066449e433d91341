"""The proof that a precomputed kernel is positive semi-definite, or nearly."""

import math

import numpy as np

from refsvm._errors import UndecidedError
from refsvm._runtime import memory
from refsvm._runtime.blocks import slices
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Numbers
from refsvm._trusted.arithmetic.bounds import UNIT_ROUNDOFF, OutOfReachError
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.mode import ModeError, complaint
from refsvm._trusted.arithmetic.rounding import SAFE_RANGE, TINY
from refsvm._trusted.kernels.kernel import Gram, Tilt

EPS = 2 * UNIT_ROUNDOFF

SHIFT_LIMIT = 1024
"""The largest delta, as a multiple of n * EPS * max K_ii."""

SINGLE = 2.0**-20
"""About what float32, or printing 7 digits, may do to an entry, as a share of the largest."""

EXACT_WORK = 2**35
"""The exact tests give up beyond this estimate of their steps: about a second's work."""


def proven_gram(X: Numbers, delta: float | None = None) -> Gram:
    """Proves the given delta, or finds a small one. Raises UndecidedError if there is none."""
    purpose = f"Proving a precomputed kernel of {len(X):,} rows positive semi-definite"
    memory.require(5 * X.nbytes, purpose, "Give the kernel and the points instead.")
    step = len(X) * EPS * exact.nearest(abs(X.diagonal()).max())
    limit = SHIFT_LIMIT * step
    table = _symmetric(X, abs(exact.approximate(X.diagonal())) * (SHIFT_LIMIT * len(X) * EPS))
    ladder = [0.0, *(2.0 ** math.frexp(step)[1] * 4.0**k for k in range(5)), limit]
    for shift in ladder if delta is None else [delta]:
        if 0 <= shift <= limit < math.inf and _is_psd(table, shift, 4 * step):
            return Gram(table, shift)
    if complaint() and not _is_short(table):
        raise ModeError(f"A precomputed kernel of this size needs floats, and {complaint()}.")
    raise UndecidedError(
        "The precomputed kernel is not proven positive semi-definite, even after adding "
        f"{limit if delta is None else delta:.3g} to its diagonal (the limit is {SHIFT_LIMIT} * n "
        "* eps * max K_ii). It is not a Mercer kernel, or it was rounded to less than float64."
    )


def nearly_proven_gram(
    X: Numbers, may_tilt: bool, stated: tuple[float, Floats | None] | None = None
) -> Gram | None:
    """Admits a K that was rounded to 7 digits, or is only conditionally positive definite.

    Independent errors of SINGLE in the entries move an eigenvalue by some sqrt(n) times that. A
    kernel that needs more than 4 such steps is taken to be indefinite. A certificate's `stated`
    delta and tilt are proven in place of any that would be found, and held to the same limits.
    """
    memory.require(7 * X.nbytes, f"Proving a kernel of {len(X):,} rows", "Use fewer rows.")
    n, size = len(X), exact.nearest(abs(X).max())
    if not 1 / SAFE_RANGE <= size <= SAFE_RANGE or complaint():
        return None
    lengths = abs(exact.approximate(X)).max(axis=1)
    given = _symmetric(X, SINGLE * np.minimum(lengths, np.median(lengths)))
    floats = exact.approximate(given)
    means = floats.mean(axis=0)
    centring = Tilt(given, means.mean() / 2 - means)
    tilts = [None, centring] if may_tilt else [None]
    if stated is not None:
        total, a = stated
        if total < 0 or (a is not None and abs(a - centring.a).max() > 2.0**-40 * size):
            return None
        tilts = [None if a is None else Tilt(given, a)]
    for tilt in tilts:
        table = floats if tilt is None else floats + (tilt.a + tilt.a[:, None])
        # The table's entries are at most three roundings of 4 * size from the kernel's.
        rounding, margin = 8 * n * EPS * size, 256 * n * EPS * size
        if stated is None:
            total = 1.25 * max(-float(np.linalg.eigvalsh(table)[0]), 0) + 2 * (margin + rounding)
        delta = total - 2 * rounding
        is_small = delta <= 4 * math.sqrt(n) * SINGLE * table.diagonal().max() + 3 * margin
        if is_small and _is_psd_by_factor(table, delta, margin):
            return Gram(given if tilt is None else table, total, tilt)
    return None


def _symmetric(X: Numbers, rounding: Floats) -> Numbers:
    """The lower triangle, mirrored. It may differ from the upper one by each row's `rounding`."""
    if np.array_equal(X, X.T):
        return X
    length = np.sqrt(rounding)
    is_rounding = exact.approximate(abs(X - X.T)) <= length[:, None] * length
    if not is_rounding.all():
        i, j = np.unravel_index(is_rounding.argmin(), X.shape)
        entry, mirrored = exact.nearest(X.item(i, j)), exact.nearest(X.item(j, i))
        raise UndecidedError(
            f"The precomputed kernel is not symmetric: K[{i}, {j}] is {entry!r} "
            f"and K[{j}, {i}] is {mirrored!r}. So it is not a Mercer kernel."
        )
    return np.where(np.tri(len(X), dtype=bool), X, X.T)


def _is_psd(table: Numbers, delta: float, margin: float) -> bool:
    floats = exact.approximate(table)
    if not delta and _is_psd_by_factor(floats, delta, 64 * margin):
        return True
    if _is_psd_by_factor(floats, delta, max(delta / 2, margin / 4)):
        return True
    if delta:
        return _is_psd_exactly(table, delta)
    return _is_psd_by_basis(table) or _is_psd_exactly(table, 0.0)


def _is_psd_by_basis(table: Numbers) -> bool:
    """Tries a proof that suits a singular K, such as that of whole numbers or repeated rows.

    Floats propose some rows as a basis, and the weights W that make every row from those. If K is
    exactly W B W', where B is its block on the basis, then K is PSD whenever B is.
    """
    from scipy.linalg.lapack import dpstrf

    if not table.any():
        return True
    floats = exact.approximate(table)
    _, order, rank, _ = dpstrf(floats, tol=64 * len(table) * EPS * floats.diagonal().max())
    basis = order[:rank] - 1
    if not 0 < rank < len(table) or not _is_combination(table, basis):
        return False
    block = table[np.ix_(basis, basis)]
    return _is_psd(block, 0.0, 4 * rank * EPS * floats.diagonal().max())


def _is_combination(table: Numbers, basis: Indices) -> bool:
    """Whether each row is exactly a combination of the basis. One row is tried before all are."""
    rest = np.setdiff1d(np.arange(len(table)), basis)
    known = {tuple(row) for row in table[basis].tolist()}
    rest = rest[[tuple(row) not in known for row in table[rest].tolist()]]
    if not len(rest):
        return True
    if 2000 * len(rest) * (len(table) * (len(basis) + 20) + len(basis) ** 3) > EXACT_WORK * 8:
        return False
    spanning = exact.matrix(exact.rationals(table[basis]).T)
    block = exact.matrix(exact.rationals(table[np.ix_(basis, basis)]))
    for rows in (rest[:1], rest):
        wanted = exact.rationals(table[rows]).T
        try:
            if spanning * block.solve(exact.matrix(wanted[basis])) != exact.matrix(wanted):
                return False
        except ZeroDivisionError:
            return False
    return True


def _is_psd_exactly(table: Numbers, delta: float) -> bool:
    """No eigenvalue of -K is positive exactly when its characteristic polynomial keeps its sign."""
    if not _is_short(table) or _is_plainly_indefinite(exact.approximate(table), delta):
        return False
    shifted = exact.rationals(table) + exact.rationals(np.eye(len(table)) * delta)
    return all(coefficient >= 0 for coefficient in exact.matrix(-shifted).charpoly().coeffs())


def _is_short(table: Numbers) -> bool:
    """Whether the exact test is quick. Its integers are as long as the common denominator."""
    n, common, longest = len(table), 1, 0
    if table.dtype != object or n > 200:
        return n <= 48
    for entry in exact.rationals(table).ravel():
        common, longest = math.lcm(common, int(entry.q)), max(longest, entry.height_bits())
        if (common.bit_length() + longest) * max(n, 20) ** 4 > EXACT_WORK:
            return False
    return True


def _is_plainly_indefinite(floats: Floats, delta: float) -> bool:
    """Spares a hopeless exact test. A wrong answer could cost a proof, but never make one."""
    size = abs(floats).max()
    if not 1 / SAFE_RANGE <= size <= SAFE_RANGE:
        return False
    return bool(np.linalg.eigvalsh(floats)[0] + delta < -8 * len(floats) ** 2 * EPS * size)


def _is_psd_by_factor(table: Floats, delta: float, margin: float) -> bool:
    """K + delta I = L L' + margin I + E. That is PSD if no row of |E| sums to more than margin.

    LAPACK proposes L and is not trusted: E is computed afresh, with its rounding counted,
    and one more for a K of fractions that was rounded to these floats.
    """
    n = len(table)
    if not (margin >= 1 / SAFE_RANGE and abs(table).max() <= SAFE_RANGE):
        return False
    residual = table.copy()
    residual[np.diag_indices(n)] += delta - margin
    try:
        FloatTier()
        factor = np.linalg.cholesky(residual.T)
    except (np.linalg.LinAlgError, OutOfReachError):
        return False
    size = abs(factor)
    magnitudes = abs(residual).sum(axis=1) + size @ size.sum(axis=0) + delta + margin
    width = max(math.isqrt(n), min(n // 16, 128))
    rounding = magnitudes * ((width + n // width + 4) * UNIT_ROUNDOFF)
    if not rounding.max() <= margin:
        return False
    for start in range(0, n, width):
        # L is taken to be 0 above this block, as a triangular factor is.
        block = factor[start:, start : start + width]
        for rows in slices(len(block), width):
            residual[start:, start:][rows] -= block[rows] @ block.T
    return bool(np.all((abs(residual).sum(axis=1) + rounding) * 1.01 + TINY <= margin))
