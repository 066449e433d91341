"""A search for points on which a user's kernel breaks Mercer's conditions."""

import math
import numbers
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from refsvm._errors import InputError
from refsvm._study.exact import exact
from refsvm._text import counted, printable
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm.equations import asymmetry, quadratic_form

Flaw: TypeAlias = Literal["asymmetric", "indefinite"]
UserKernel: TypeAlias = Callable[[Floats, Floats], object]

_DIMENSIONS = (1, 2, 3, 8)
_SCALES = (1, 1 / 4, 4, 1 / 32, 32, 1 / 256, 256)
_BATCH = 32
_BATCHES_OF_ROWS = 16
_NOISE_PROBES = 6


@dataclass(frozen=True, eq=False, repr=False)
class MercerResult:
    """What `check_mercer` found. It is true if no flaw was, which does not prove there is none.

    With a flaw, `gram` is the kernel on the rows of `points`, and the flaw remains if each entry is
    wrong by `tolerance`. If it is "indefinite", `c @ gram @ c` is negative.
    """

    flaw: Flaw | None
    sets_tried: int
    points: Floats | None = None
    gram: Floats | None = None
    c: Floats | None = None
    tolerance: float | None = None

    def __bool__(self) -> bool:
        return self.flaw is None

    def __repr__(self) -> str:
        if self.points is None or self.gram is None:
            return f"No flaw on {counted(self.sets_tried, 'set')} of points. That is not a proof."
        if self.c is None:
            flaw = f"k(x, z) = {self.gram[0, 1]:.9g}, but k(z, x) = {self.gram[1, 0]:.9g}"
        else:
            flaw = f"c @ K @ c = {quadratic_form(self.c, self.gram):.6g} for c = {self.c.tolist()}"
        return f"Not a Mercer kernel: at the points {self.points.tolist()}, {flaw}."


def check_mercer(
    kernel: UserKernel,
    X: ArrayLike | None = None,
    *,
    n_features: int | None = None,
    vectorized: bool = False,
    rtol: float = 1e-6,
) -> MercerResult:
    """Search for a few points whose Gram matrix is asymmetric or not positive semi-definite.

    `kernel(x, z)` takes two vectors and gives a number. With `vectorized`, it takes two matrices of
    rows and gives their Gram matrix, as scikit-learn's kernels do. The points are rows of `X`, or
    else are drawn at several scales with `n_features` coordinates (by default 1, 2, 3 and 8).

    A flaw counts only if it survives, in exact arithmetic, an error in each entry of `rtol` times
    the largest entry seen in that set of points, or of the rounding noise that the kernel shows
    near them if that is more. The search is the same on every run.

    >>> check_mercer(lambda x, z: np.tanh(x @ z)).flaw
    'indefinite'
    """
    if not callable(kernel):
        raise InputError(f"kernel must be a function k(x, z), not {type(kernel).__name__}.")
    if not (isinstance(rtol, numbers.Real) and 0 <= float(rtol) < 1):
        raise InputError(f"rtol must be at least 0 and below 1, not {rtol!r}.")
    tried = 0
    for batch in _random_points(n_features) if X is None else _rows(X, n_features):
        points, gram = _finite_part(batch, _gram(kernel, batch, vectorized))
        if not len(points):
            continue
        tried += 1
        tolerance = max(float(rtol * abs(gram).max()), np.finfo(float).tiny)
        while found := _asymmetric(gram, tolerance) or _indefinite(gram, tolerance):
            rows, c = found
            witness = points[rows], gram[np.ix_(rows, rows)]
            if (noise := _noise(kernel, *witness, vectorized)) <= tolerance:
                flaw: Flaw = "asymmetric" if c is None else "indefinite"
                return MercerResult(flaw, tried, *witness, c, tolerance)
            tolerance = 2 * noise
    if not tried:
        raise InputError("kernel gave no finite value. Pass points of its domain as X.")
    return MercerResult(None, tried)


def _random_points(n_features: int | None) -> Iterator[Floats]:
    """Whole multiples of a power of 2, so that a witness is easy to check by hand."""
    if n_features is not None and not (isinstance(n_features, int | np.integer) and n_features > 0):
        raise InputError(f"n_features must be a positive whole number, not {n_features!r}.")
    random = np.random.default_rng(0)
    for steps in (2, 16):
        for width in (n_features,) if n_features else _DIMENSIONS:
            for scale in _SCALES:
                grid = random.integers(-steps, steps, (_BATCH, width), endpoint=True)
                yield np.unique(grid * (2 * scale / steps), axis=0).astype(float)


def _rows(X: ArrayLike, n_features: int | None) -> Iterator[Floats]:
    try:
        rows = np.array(X, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"X must be a dense table of numbers: {error}") from error
    if rows.ndim != 2 or not rows.size or not np.isfinite(rows).all():
        raise InputError("X must be a table of finite numbers, with one point in each row.")
    if n_features not in (None, rows.shape[1]):
        raise InputError(f"X has {counted(rows.shape[1], 'column')}; n_features is {n_features}.")
    if len(rows) <= 4 * _BATCH:
        yield rows
        return
    random = np.random.default_rng(0)
    for _ in range(_BATCHES_OF_ROWS):
        yield random.choice(rows, 2 * _BATCH, replace=False)


def _gram(kernel: UserKernel, points: Floats, vectorized: bool) -> Floats:
    if vectorized:
        return _values(kernel, points, points, (len(points), len(points)))
    return np.array([[_values(kernel, x, z, ()) for z in points] for x in points])


def _values(kernel: UserKernel, x: Floats, z: Floats, shape: tuple[int, ...]) -> Floats:
    """Call the user's kernel once, and check what it gives. An overflow counts as infinite."""
    try:
        with np.errstate(all="ignore"):
            value = kernel(x.copy(), z.copy())
    except (OverflowError, ZeroDivisionError):
        return np.full(shape, np.inf)
    except Exception as error:
        given = f"two tables of shape {x.shape}" if shape else f"{x.tolist()} and {z.tolist()}"
        raise InputError(
            f"kernel raised {printable(repr(error))} on {given}. Pass X or n_features to keep to "
            "its domain, and vectorized=True if it takes tables of rows."
        ) from error
    if isinstance(value, numbers.Real):
        value = float(value)
    array = np.asarray(value)
    if array.dtype.kind not in "biuf" or array.size != math.prod(shape):
        wanted = f"a real matrix of shape {shape}" if shape else "one real number"
        raise InputError(
            f"kernel must give {wanted}, not {array.dtype} of shape {array.shape}. Set "
            "vectorized=True if, and only if, it takes tables of rows."
        )
    return array.astype(float).reshape(shape)


def _noise(kernel: UserKernel, points: Floats, gram: Floats, vectorized: bool) -> float:
    """The kernel's own rounding error, as far as second differences over tiny steps reveal it."""
    random, largest = np.random.default_rng(0), 0.0
    for _ in range(_NOISE_PROBES):
        step = points * random.uniform(1, 2, points.shape) * np.finfo(np.float32).eps
        try:
            near, far = (_gram(kernel, points + k * step, vectorized) for k in (1, 2))
        except InputError:  # The step has left the kernel's domain.
            continue
        with np.errstate(all="ignore"):
            bend = abs((gram - near) + (far - near))
        largest = max(largest, float(bend[np.isfinite(bend)].max(initial=0)))
    return min(2 * largest, np.finfo(float).max / 2)


def _finite_part(points: Floats, gram: Floats) -> tuple[Floats, Floats]:
    """Leave out the points at which the kernel overflows or is undefined, the worst first."""
    while (bad := ~np.isfinite(gram)).any():
        keep = np.arange(len(points)) != np.argmax(bad.sum(axis=0) + bad.sum(axis=1))
        points, gram = points[keep], gram[np.ix_(keep, keep)]
    return points, gram


def _asymmetric(gram: Floats, tolerance: float) -> tuple[list[int], None] | None:
    """Two points whose two kernel values differ by more than the errors allow, if there are any."""
    i, j = np.unravel_index(np.argmax(asymmetry(gram / 2)), gram.shape)
    if exact(gram[i, j]) - exact(gram[j, i]) > 2 * exact(tolerance):
        return [int(i), int(j)], None
    return None


def _indefinite(gram: Floats, tolerance: float) -> tuple[list[int], Floats] | None:
    """Keep as few as will do of the points that the lowest eigenvector leans on most."""
    rows = [int(k) for k in np.argsort(abs(_lowest_direction(gram)))]
    if (best := _negative_direction(gram[np.ix_(rows, rows)], tolerance)) is None:
        return None
    for row in list(rows):
        fewer = [k for k in rows if k != row]
        if fewer and (c := _negative_direction(gram[np.ix_(fewer, fewer)], tolerance)) is not None:
            rows, best = fewer, c
    return rows, best


def _lowest_direction(gram: Floats) -> Floats:
    unit = gram / (abs(gram).max() or 1.0)
    return np.linalg.eigh(unit + unit.T).eigenvectors[:, 0]


def _negative_direction(gram: Floats, tolerance: float) -> Floats | None:
    """Small whole numbers c whose quadratic form is negative by more than the errors allow."""
    direction, size = _lowest_direction(gram), abs(gram).max() or 1.0
    direction = direction / direction[np.argmax(abs(direction))]
    for largest in (1, 2, 3, 5, 10, 100, 10**4, 10**8):
        c = np.round(direction * largest) + 0.0
        if quadratic_form(c, gram / size) < -tolerance / size * abs(c).sum() ** 2:
            # Only a c that looks promising in floats is worth checking in fractions.
            allowed = exact(tolerance) * sum(abs(exact(c))) ** 2
            if quadratic_form(exact(c), exact(gram)) < -allowed:
                return c
    return None
