"""The classes of a classification problem: their signs, their number and their weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Labels, Number, Numbers
from refsvm._trusted.formulations.problem import Single, WeightedRows
from refsvm._trusted.formulations.terms import Terms


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Classified(WeightedRows):
    """Weighted rows, in any number of classes. Classes of no weight are dropped."""

    classes: Labels
    class_weight: Mapping[Any, Number] | None

    def _read_classes(self, y: Any, count: int, sample_weight: Any, class_weight: Any) -> None:
        y, classes, group = validation.labels(y, count)
        self._set(sample_weight=validation.weights(sample_weight, count))
        weights = class_weights(class_weight, classes.tolist(), group, self.sample_weight)
        present = np.unique(group[self._live()])
        if weights is not None:
            present = present[[weights[label] > 0 for label in classes[present].tolist()]]
        self._set(y=y, classes=classes[present], class_weight=weights)
        require_two(self.classes, had=len(classes), or_more=not isinstance(self, Single))

    @property
    def _is_weighted(self) -> bool:
        return self.sample_weight is not None or bool(self.class_weight)

    def _weight_of(self, label: Any) -> Fraction:
        return Fraction(self.class_weight[label] if self.class_weight else 1)

    def _margins(self, C: Number, **parts: Any) -> Terms:
        """A term for each row of two classes."""
        live = self._live()
        live = live[(self.y[live] == self.classes[0]) | (self.y[live] == self.classes[1])]
        sign = signs(self.y[live], self.classes)
        low, high = (Fraction(C) * self._weight_of(label) for label in self.classes.tolist())
        costs: dict[str, Any] = {"rates": (low, high), "weight": self._weights(live)}
        aim = sign * parts["loss"].margin
        return Terms(self.X, self.kernel, live, sign, y=aim, **costs, **parts)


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
