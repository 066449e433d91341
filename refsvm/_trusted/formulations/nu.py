"""The nu forms of Schoelkopf and others (2000, 2001), on LIBSVM's scale: nu-SVC, nu-SVR, one class.

Each learns its margin, and is paid for it at a price that nu sets. The dual then fixes the sum of
all alphas at nu times the sum of all costs. So nu is at least the share of the weight that is
inside the margin, and at most that of the support vectors.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.classes import Classified
from refsvm._trusted.formulations.intercepts import Intercept, Offset
from refsvm._trusted.formulations.losses import HINGE
from refsvm._trusted.formulations.multiclass import ByPairs
from refsvm._trusted.formulations.problem import Single, WeightedRows
from refsvm._trusted.formulations.regression import tube
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel

NEARLY = 1 + Fraction(1, 2**50)
"""A nu up to this many times the largest stands for the largest, as the float 0.2 does for 1/5."""


class InfeasibleNuError(InputError):
    """The problem has no solution."""


@dataclass(frozen=True, init=False, repr=False, eq=False)
class NuProblem(WeightedRows):
    nu: Number

    _format_version = 2

    def _read_nu(self, given: Any, largest: Fraction = Fraction(1), why: str = "") -> None:
        """Above `largest` no alpha is feasible, and the objective has no lower bound."""
        nu = validation.positive(given, "nu")
        if nu > largest * NEARLY:
            raise InfeasibleNuError(
                f"nu = {nearest(nu)!r} is infeasible: {why or 'it is a share of the rows'}. "
                f"The largest feasible nu is {nearest(largest)!r}."
            )
        self._set(nu=validation.scalar(min(nu, largest), "nu"))

    def _priced(self, terms: Terms, signs: tuple[int, ...]) -> Terms:
        """With an offset for each sign. They have equal parts of nu times the rows' total cost."""
        price = Fraction(self.nu) * terms.total_cost(slice(len(terms.live))) / len(signs)
        offsets = tuple(Offset((sign,), sign * price) for sign in signs)
        return replace(terms, intercept=Intercept("free intercept", offsets))

    def _total_in_words(self, is_weighted: bool) -> str:
        return f"{nearest(self.nu):g} * {'sum weight' if is_weighted else 'n'}"


@dataclass(frozen=True, init=False, repr=False, eq=False)
class NuClassified(NuProblem, Classified):
    """nu-SVC, with any number of classes."""

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        nu: Any = 0.5,
        kernel: Kernel | None = None,
        sample_weight: Any = None,
        class_weight: Mapping[Any, Any] | str | None = None,
    ) -> None:
        self._read_classes(y, self._read_rows(X, kernel), sample_weight, class_weight)
        # Each of two classes has half of the alphas' sum, and no alpha exceeds its weight.
        totals = {label: self._total_of(label) for label in self.classes.tolist()}
        light, *_, heavy = sorted(totals, key=totals.__getitem__)
        share = totals[light] / (totals[light] + totals[heavy])
        why = (
            f"of the classes {validation.shown(light)} and {validation.shown(heavy)}, the first "
            f"has {exact.nearest(share):.4g} of the weight, and nu can be at most twice that"
        )
        self._read_nu(nu, 2 * share, why)

    def _total_of(self, label: Any) -> Fraction:
        is_own = self.y == label
        weights = is_own if self.sample_weight is None else self.sample_weight[is_own]
        total = weights.sum() if self.sample_weight is None else exact.rationals(weights).sum()
        return exact.fraction(total) * self._weight_of(label)

    def __str__(self) -> str:
        return (
            f"min 1/2 |w|^2 - {self._total_in_words(self._is_weighted)} * rho + sum "
            f"{'weight * ' * self._is_weighted}max(rho - y f(x), 0)  "
            f"({self.kernel}, free intercept)"
        )


class NuSoftMargin(NuClassified, Single):
    """min |w|^2 / 2 - nu * n * rho + sum of weight * max(rho - y f(x), 0).

    The margin rho is learnt too, and n is the total weight. At most a share `nu` of that lies
    inside the margin. Weights are as in SoftMargin. As in LIBSVM, a solution's f is divided by rho,
    which makes it that of SoftMargin with C = 1 / rho. A model may have any positive scale.
    """

    _tag = "nu_soft_margin"

    @cached_property
    def _terms(self) -> Terms:
        """The offsets are b - rho and b + rho."""
        terms = self._margins(1, loss=HINGE)
        return self._priced(replace(terms, y=0 * terms.y), (1, -1))


class NuOneVsOne(ByPairs, NuClassified):
    """One NuSoftMargin for each pair of classes, which vote as in OneVsOne."""

    _tag = "nu_one_vs_one"
    _binary = NuSoftMargin


@dataclass(frozen=True, init=False, repr=False, eq=False)
class NuRegression(NuProblem, Single):
    """min |w|^2 / 2 + C * (nu * n * epsilon + sum of weight * max(|y - f(x)| - epsilon, 0)).

    epsilon is learnt too, and n is the total weight. At most a share `nu` of that lies outside the
    tube.
    """

    C: Number

    _tag = "nu_regression"
    _has_targets = True

    def __init__(
        self,
        X: Any,
        y: Any,
        *,
        nu: Any = 0.5,
        C: Any = 1,
        kernel: Kernel | None = None,
        sample_weight: Any = None,
    ) -> None:
        count = self._read_rows(X, kernel)
        self._set(
            y=validation.vector(y, "y", count),
            C=validation.positive(C, "C"),
            sample_weight=validation.weights(sample_weight, count),
        )
        self._read_nu(nu)

    @cached_property
    def _terms(self) -> Terms:
        """The offsets are b + epsilon and b - epsilon.

        They allow epsilon < 0, which gains nothing: every row then pays, and nu is at most 1.
        """
        return self._priced(tube(self, self.C, loss=HINGE), (1, -1))

    def __str__(self) -> str:
        is_weighted = self.sample_weight is not None
        return (
            f"min 1/2 |w|^2 + {nearest(self.C):g} * ({self._total_in_words(is_weighted)} * epsilon "
            f"+ sum {'weight * ' * is_weighted}max(|y - f(x)| - epsilon, 0))  "
            f"({self.kernel}, free intercept)"
        )


class OneClass(NuProblem, Single):
    """min |w|^2 / 2 + nu * n * b + sum of weight * max(-f(x), 0), where n is the total weight.

    An outlier has f(x) < 0 and the label -1. At most a share `nu` of the weight is on outliers.
    The literature writes rho for -b.
    """

    _tag = "one_class"
    _has_y = False

    def __init__(
        self, X: Any, *, nu: Any = 0.5, kernel: Kernel | None = None, sample_weight: Any = None
    ) -> None:
        count = self._read_rows(X, kernel)
        self._set(y=np.ones(count, int), sample_weight=validation.weights(sample_weight, count))
        self._read_nu(nu)

    classes = validation.frozen(np.array([-1, 1]))

    @cached_property
    def _terms(self) -> Terms:
        live = self._live()
        sign, weight = np.ones(len(live)), self._weights(live)
        terms = Terms(self.X, self.kernel, live, sign, y=0 * sign, loss=HINGE, weight=weight)
        return self._priced(terms, (1,))

    def __str__(self) -> str:
        is_weighted = self.sample_weight is not None
        return (
            f"min 1/2 |w|^2 + {self._total_in_words(is_weighted)} * b + sum "
            f"{'weight * ' * is_weighted}max(-f(x), 0)  ({self.kernel}, one class)"
        )
