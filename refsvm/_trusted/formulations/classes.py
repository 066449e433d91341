"""The classes of a classification problem: their signs, their number and their weights."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Labels, Number, Numbers


def signs(y: Labels, classes: Labels) -> Floats:
    return np.where(y == classes[1], 1.0, -1.0)


def require_two(classes: Labels, had: int, *, or_more: bool = False) -> None:
    if len(classes) < 2:
        found = f"only one class, {validation.shown(classes.tolist()[0])}," if len(classes) else ""
        among = " among the rows of positive weight" if had > len(classes) else ""
        raise InputError(f"y has {found or 'no class'}{among} and an SVM needs two.")
    if len(classes) > 2 and not or_more:
        raise InputError(
            f"y has {len(classes)} classes, and this problem takes two. "
            "Use OneVsRest or OneVsOne for more, or Regression for numeric targets."
        )


def class_weights(
    given: Any, labels: list[Any], group: Indices, sample_weight: Numbers | None
) -> dict[Any, Number] | None:
    if given is None:
        return None
    if isinstance(given, Mapping):
        for label in given.keys() - set(labels):
            raise InputError(f"class_weight names {validation.shown(label)}, which is not in y.")
        return {
            label: validation.positive(given.get(label, 1), "a class_weight", or_zero=True)
            for label in labels
        }
    if not (isinstance(given, str) and given == "balanced"):
        raise InputError('class_weight must be "balanced", or a mapping from label to weight.')
    totals = [
        int(np.sum(group == k))
        if sample_weight is None
        else exact.fraction(exact.rationals(sample_weight[group == k]).sum())
        for k in range(len(labels))
    ]
    share = Fraction(sum(totals)) / sum(total > 0 for total in totals)
    return {
        label: validation.scalar(share / total if total else 0, "a class_weight")
        for label, total in zip(labels, totals, strict=True)
    }
