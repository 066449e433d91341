"""Kernel values that lost digits inside the trainer, as LIBSVM's do."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from refsvm._diagnosis.change import Change
from refsvm._diagnosis.suspect import Suspect, floats
from refsvm._io.report import Diagnosis
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import dense, row_squares
from refsvm._trusted.kernels import Gram, Precomputed

ROUNDED = "rounding of the kernel values"

MOST_ROWS = 2000
"""With more rows than this the rounded kernel is not built, and the cause stays a guess."""


def rounded_kernel(parts: Sequence[Suspect]) -> Iterator[Change]:
    """The rounded table need not be positive semi-definite; the kkt conditions are still tested."""
    part = parts[0]
    suspicion = suspected_rounding(part, part.tol / 10)
    if suspicion is None or not part.is_dual or len(part.f) > MOST_ROWS or not part.coef.any():
        return
    table = cache(lambda: _as_libsvm_has_it(part))

    def apply(each: Suspect) -> Suspect:
        rows, kernel = each.model.rows, Precomputed()
        model = replace(each.model, kernel=kernel, centres=rows, n_features=len(each.f))
        each = each.restated(X=table(), kernel=kernel)
        f = table()[:, rows] @ floats(model.coef) + each.b
        return replace(each, model=model, gram=Gram(table()), f=f)

    yield Change(suspicion.code, ROUNDED, suspicion.message, apply, is_suspected=True)


def suspected_rounding(part: Suspect, error: float) -> Diagnosis | None:
    """A guess, where such rounding could move f by `error`."""
    kernel, X = part.problem.kernel, approximate(part.problem.X)
    lengths = X.diagonal() if kernel._is_table else row_squares(X)
    size = np.linalg.norm(part.coef) if part.is_dual and part.coef.any() else part.cost.max()
    allowed = error * part.unit / size
    if kernel._is_radial:
        if lengths.max() * nearest(vars(kernel)["gamma"]) * 2.0**-52 > max(allowed, 2.0**-24):
            message = (
                f"squared distances were taken as |x|^2 + |z|^2 - 2 x.z with |x|^2 near "
                f"{lengths.max():.0e}, and cancelled. Centre the features"
            )
            return Diagnosis("rbf_cancellation", message, tested=False)
        largest, advice = 1.0, "Lower C"
    else:
        largest, advice = kernel._value(lengths, nearest).max(), "Centre and scale the features"
    if largest * 2.0**-24 <= allowed:
        return None
    message = f"kernel values up to {largest:.2g} were rounded to float32. {advice}"
    return Diagnosis("float32_kernel", message, tested=False)


def _as_libsvm_has_it(part: Suspect) -> Floats:
    kernel, X = part.problem.kernel, approximate(part.problem.X)
    shape = dense(X if kernel._is_table else X @ X.T)
    if kernel._is_radial:
        shape = shape.diagonal()[:, None] + shape.diagonal() - 2 * shape
    return kernel._value(shape, nearest).astype(np.float32).astype(np.float64)
