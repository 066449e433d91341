"""The validation of a problem's arguments. An argument means the same in every formulation."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Indices, Label, Labels, Matrix, Number, Numbers
from refsvm._trusted.formulations.intercepts import INTERCEPTS
from refsvm._trusted.kernels import Kernel

PENALTIES = ("l2", "l1", "elasticnet")


def rows(X: Any, kernel: Kernel) -> Matrix:
    if np.shape(X) == (0,) if isinstance(X, np.ndarray) else isinstance(X, list) and not X:
        raise InputError("X has no rows.")
    X = validation.matrix(X)
    if 0 in X.shape:
        raise InputError(f"X has no {'columns' if X.shape[0] else 'rows'}.")
    return kernel._training_rows(X)


def numbers(given: Mapping[str, Any]) -> dict[str, Number]:
    """Validates the arguments that are one number each."""
    if "class_weight" in given and isinstance(C := given.get("C"), float) and np.isposinf(C):
        raise InputError("C is inf; it must be a finite number. For no slack, use HardMargin.")
    return {
        name: validation.positive(given[name], name, or_zero=name == "epsilon")
        for name in ("C", "lam", "nu", "epsilon", "intercept_scaling")
        if name in given
    }


def words(given: Mapping[str, Any], losses: Mapping[str, object]) -> dict[str, str]:
    """Validates the arguments that name a loss, an intercept or a penalty."""
    options = {"loss": tuple(losses), "intercept": INTERCEPTS, "penalty": PENALTIES}
    return {
        name: validation.choice(given[name], name, options[name])
        for name in options
        if name in given
    }


def l1_ratio(given: Any, penalty: str, kernel: Kernel) -> Number | None:
    if (given is None) == (penalty == "elasticnet"):
        raise InputError('penalty="elasticnet" needs an l1_ratio, and no other takes one.')
    ratio = None if given is None else validation.positive(given, "l1_ratio", or_zero=True)
    if ratio is not None and ratio > 1:
        raise InputError(f"l1_ratio must be from 0 to 1, not {exact.nearest(ratio):.17g}.")
    if penalty != "l2" and not kernel._has_weights:
        raise InputError(
            f'penalty="{penalty}" is on the entries of w, so it needs the linear kernel, '
            f"and not the {kernel}."
        )
    return ratio


def class_weights(
    given: Any, labels: list[Label], place: Indices, sample_weight: Numbers | None
) -> dict[Label, Number] | None:
    """The weight of each label. `place` has the place of each row's label among `labels`."""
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
    totals = [exact_total(sample_weight, place == k) for k in range(len(labels))]
    share = sum(totals) / Fraction(sum(total > 0 for total in totals))
    return {
        label: validation.scalar(share / total if total else 0, "a class_weight")
        for label, total in zip(labels, totals, strict=True)
    }


def exact_total(sample_weight: Numbers | None, among: Flags) -> Fraction:
    if sample_weight is None:
        return Fraction(int(among.sum()))
    return exact.fraction(exact.rationals(sample_weight[among]).sum())


def require_two(classes: Labels, had: int, *, or_more: bool) -> None:
    """Refuses the wrong number of `classes`, which have weight, among the labels that y `had`."""
    if len(classes) < 2:
        found = f"only one class, {validation.shown(classes.tolist()[0])}," if len(classes) else ""
        among = " among the rows of positive weight" if had > len(classes) else ""
        raise InputError(f"y has {found or 'no class'}{among} and an SVM needs two.")
    if len(classes) > 2 and not or_more:
        raise InputError(
            f"y has {len(classes)} classes, and this problem takes two. "
            "Use OneVsRest or OneVsOne for more, or Regression for numeric targets."
        )
