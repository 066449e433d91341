"""Turn an estimator's fitted attributes into a function for each class or pair."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from refsvm._importers.sklearn.kinds import LIBSVM, is_a
from refsvm._importers.sklearn.support import Support, locate
from refsvm._importers.sklearn.training import Training
from refsvm._io.report import Finding
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Labels
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.kernels import Kernel
from refsvm._trusted.model import Model


@dataclass(frozen=True, eq=False)
class Attributes:
    functions: Mapping[Any, Model]
    """By class or pair, or under None if there is one. Empty if none can be read."""
    support: Support
    """With what is wrong in any of the attributes."""


def attributes_of(estimator: Any, kernel: Kernel, data: Training) -> Attributes:
    is_dual, classes, columns = is_a(estimator, *LIBSVM), data.classes, data.X.shape[1]
    keys = _keys(classes, by_pairs=is_dual)
    coef = np.array(dense(estimator.dual_coef_ if is_dual else estimator.coef_), float, ndmin=2)
    is_offset = is_a(estimator, "SGDOneClassSVM")
    b = np.array(dense(-estimator.offset_ if is_offset else estimator.intercept_), float).ravel()
    if not getattr(estimator, "fit_intercept", True) and len(b) == 1:
        b = np.repeat(b, len(coef))
    if flaws := tuple(_flaws(estimator, classes, coef, b, len(keys), columns)):
        return Attributes({}, Support(None, defects=flaws))
    offsets = b.tolist()
    labels = np.array([-1, 1]) if len(keys) > 1 or data.y is None else classes
    if not is_dual:
        functions = {
            key: Model(kernel=kernel, coef=w, b=offset, n_features=columns, classes=labels)
            for key, w, offset in zip(keys, coef, offsets, strict=True)
        }
        return Attributes(functions, Support(None))
    support, functions, blocks = locate(estimator, data), {}, _blocks(estimator, coef)
    if support.centres is None:
        return Attributes({}, support)
    for key, offset, (places, values, sign) in zip(keys, offsets, blocks, strict=True):
        places, values = places[values != 0], values[values != 0]
        functions[key] = Model(
            kernel=kernel,
            coef=validation.frozen(sign * values),
            b=sign * offset,
            n_features=columns,
            centres=support.centres[places],
            rows=None if support.rows is None else support.rows[places],
            classes=labels if key is None else np.array(key),
        )
    return Attributes(functions, support)


def _keys(classes: Labels | None, by_pairs: bool) -> list[Any]:
    if classes is None or len(classes) <= 2:
        return [None]
    return list(combinations(classes.tolist(), 2)) if by_pairs else classes.tolist()


def _blocks(estimator: Any, coef: Floats) -> Iterator[tuple[Indices, Floats, int]]:
    """For each function: its support vectors, their coefficients, and the sign that f needs.

    With more than two classes, LIBSVM's layout is kept, in which f is positive for the smaller.
    """
    if len(coef) == 1:
        yield np.arange(coef.shape[1]), coef[0], 1
        return
    blocks = np.split(np.arange(coef.shape[1]), np.cumsum(estimator.n_support_)[:-1])
    for i, j in combinations(range(len(blocks)), 2):
        values = np.concatenate([coef[j - 1, blocks[i]], coef[i, blocks[j]]])
        yield np.concatenate([blocks[i], blocks[j]]), values, -1


def _flaws(
    estimator: Any, classes: Labels | None, coef: Floats, b: Floats, functions: int, columns: int
) -> Iterator[Finding]:
    """What leaves the attributes with no function to judge."""
    is_dual = is_a(estimator, *LIBSVM)
    name, count = "dual_coef_" if is_dual else "coef_", 2 if classes is None else len(classes)
    shape = (count - 1, len(estimator.support_)) if is_dual else (functions, columns)
    if classes is not None and not np.array_equal(classes, np.unique(classes)):
        yield Finding("classes", "classes_ is not in rising order, which the coefficients rely on")
    elif classes is not None and (len(b) != functions or len(coef) != shape[0]):
        message = (
            f"classes_ has {count} classes, which need {functions} decision function(s), but "
            f"{name} has {len(coef)} row(s) and intercept_ has {len(b)} value(s). This happens "
            "when all rows of a class have weight 0: drop those rows before fitting"
        )
        yield Finding("classes", message)
    elif coef.shape != shape or len(b) != functions:
        message = f"{name} has shape {coef.shape} and intercept_ {b.shape}"
        yield Finding("attributes", f"{message}; they must be {shape} and ({functions},)")
    elif is_dual and classes is not None:
        sizes = np.asarray(estimator.n_support_)
        if sizes.shape != (count,) or sizes.min() < 0 or sizes.sum() != shape[1]:
            message = f"n_support_ does not share {shape[1]} support vectors among {count} classes"
            yield Finding("attributes", message)
    if is_a(estimator, "OneClassSVM") and not np.array_equal(estimator.offset_, -b, equal_nan=True):
        yield Finding("attributes", "offset_ is not -intercept_, which score_samples relies on")
    if not (np.isfinite(coef).all() and np.isfinite(b).all()):
        yield Finding("not_finite", f"{name} or intercept_ holds NaN or infinity")
