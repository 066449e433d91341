"""More than two classes, as a family of binary problems on the same rows."""

from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from types import MappingProxyType
from typing import Any, ClassVar

import numpy as np

from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.formulations.margins import SoftMargin, Weighted
from refsvm._trusted.formulations.problem import BaseProblem, Single

_SIGNS = np.int8(1), np.int8(-1)


class Multiclass(BaseProblem):
    """A problem with parts. Its objective is their sum, unless it is solved in one piece."""

    _binary: ClassVar[type[Single]] = SoftMargin

    @cached_property
    def parts(self) -> Mapping[Any, Single]:
        raise NotImplementedError

    @property
    def _singles(self) -> Mapping[Any, Single]:
        return self.parts

    def _row_weights(self) -> Numbers | None:
        """Each row's sample weight times that of its class."""
        if self.class_weight is None:
            return self.sample_weight
        weight = exact.rationals([self.class_weight[label] for label in self.y.tolist()])
        if self.sample_weight is not None:
            weight = weight * exact.rationals(self.sample_weight)
        floats = exact.approximate(weight)
        return floats if np.all(exact.rationals(floats) == weight) else exact.fractions(weight)

    def _part(self, **changes: object) -> Any:
        """A binary problem that shares this one's validated arrays."""
        part = object.__new__(self._binary)
        part._set(**self.__getstate__() | changes)
        return part


class OneVsRest(Multiclass, Weighted):
    """The lecture's multiclass rule: one SoftMargin for each class against all others.

    The class with the largest f(x) is predicted; in a tie, the smallest label. It takes
    SoftMargin's arguments, and a row has the same weight in every part.
    """

    _tag = "one_vs_rest"

    @cached_property
    def parts(self) -> Mapping[Any, SoftMargin]:
        """For each class, the problem in which it is +1 and the rest are -1."""
        weight = self._row_weights()
        shared = {"classes": np.array([-1, 1]), "class_weight": None}
        return MappingProxyType(
            {
                label: self._part(
                    y=np.where(self.y == label, *_SIGNS), sample_weight=weight, **shared
                )
                for label in self.classes.tolist()
            }
        )

    def __str__(self) -> str:
        return f"for each of {len(self.classes)} classes against the rest: {super().__str__()}"


class ByPairs(Multiclass):
    @cached_property
    def parts(self) -> Mapping[Any, Any]:
        """For each pair (smaller, larger), its problem. Rows of other classes have no weight."""
        pairs = (self.classes[list(pair)] for pair in combinations(range(len(self.classes)), 2))
        return MappingProxyType({tuple(pair.tolist()): self._part(classes=pair) for pair in pairs})

    def __str__(self) -> str:
        return f"for each pair of {len(self.classes)} classes: {super().__str__()}"


class OneVsOne(ByPairs, Weighted):
    """The libraries' multiclass rule: one SoftMargin for each pair of classes.

    The class that wins most pairs is predicted; in a tie, the smallest label. It takes
    SoftMargin's arguments.
    """

    _tag = "one_vs_one"
