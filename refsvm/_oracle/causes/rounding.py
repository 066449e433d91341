"""Kernel values that lost digits inside the trainer, as LIBSVM's do."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from refsvm._checker.mercer import Gram
from refsvm._core.kernels import RBF, Precomputed
from refsvm._core.report import Diagnosis
from refsvm._numeric.rationals import Array, approximate, nearest
from refsvm._oracle.causes.case import Case, Change, dense, kernel_of, squared_lengths

MOST_ROWS = 2000
"""With more rows than this the rounded kernel is not built, and the cause stays a guess."""


def rounded_kernel(case: Case, tol: float) -> Iterator[Change]:
    """The rounded table need not be positive semi-definite; the kkt conditions are still tested."""
    suspicion = suspected_rounding(case, tol / 10)
    if suspicion is None or not case.is_dual or len(case.f) > MOST_ROWS or not case.coef.any():
        return
    table = cache(lambda: _as_libsvm_has_it(case))

    def apply(part: Case) -> Case:
        rows, kernel = part.model.rows, Precomputed()
        model = replace(part.model, kernel=kernel, centres=rows, n_features=len(part.f))
        part = part.restated(X=table(), kernel=kernel)
        f = table()[:, rows] @ approximate(model.coef) + part.b
        return replace(part, model=model, gram=Gram(table()), f=f)

    yield Change(suspicion.code, suspicion.message, apply)


def suspected_rounding(case: Case, error: float) -> Diagnosis | None:
    """A guess, where such rounding could move f by `error`."""
    kernel, X = case.problem.kernel, approximate(case.problem.X)
    lengths = X.diagonal() if isinstance(kernel, Precomputed) else squared_lengths(X)
    size = np.linalg.norm(case.coef) if case.is_dual and case.coef.any() else case.cost.max()
    allowed = error * case.terms.unit / size
    if isinstance(kernel, RBF):
        if lengths.max() * nearest(kernel.gamma) * 2.0**-52 > max(allowed, 2.0**-24):
            message = (
                f"squared distances were taken as |x|^2 + |z|^2 - 2 x.z with |x|^2 near "
                f"{lengths.max():.0e}, and cancelled. Centre the features"
            )
            return Diagnosis("rbf_cancellation", message, tested=False)
        largest, advice = 1.0, "Lower C"
    else:
        largest, advice = kernel_of(kernel, lengths).max(), "Centre and scale the features"
    if largest * 2.0**-24 <= allowed:
        return None
    message = f"kernel values up to {largest:.2g} were rounded to float32. {advice}"
    return Diagnosis("float32_kernel", message, tested=False)


def _as_libsvm_has_it(case: Case) -> Array:
    kernel, X = case.problem.kernel, approximate(case.problem.X)
    shape = X if isinstance(kernel, Precomputed) else dense(X @ X.T)
    if isinstance(kernel, RBF):
        shape = shape.diagonal()[:, None] + shape.diagonal() - 2 * shape
    return kernel_of(kernel, shape).astype(np.float32).astype(np.float64)
