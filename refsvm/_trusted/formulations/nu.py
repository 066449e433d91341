"""The nu forms of Schoelkopf and others (2000, 2001), on LIBSVM's scale: nu-SVC, nu-SVR, one class.

Each learns its margin, and is paid for it at a price that nu sets. The dual then fixes the sum of
all alphas at nu times the sum of all costs. So nu is at least the share of the weight that is
inside the margin, and at most that of the support vectors.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.arguments import exact_total
from refsvm._trusted.formulations.intercepts import Intercept, Offset
from refsvm._trusted.formulations.losses import HINGE
from refsvm._trusted.formulations.multiclass import ByPairs
from refsvm._trusted.formulations.problem import BaseProblem, Single
from refsvm._trusted.formulations.regression import tube
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel

NEARLY = 1 + Fraction(1, 2**50)
"""A nu up to this many times the largest stands for the largest, as the float 0.2 does for 1/5."""


class InfeasibleNuError(InputError):
    """The problem has no solution."""


class NuProblem(BaseProblem):
    _first_version = 2

    def _limit_nu(self, largest: Fraction = Fraction(1), why: str = "") -> None:
        """Above `largest` no alpha is feasible, and the objective has no lower bound."""
        nu = self.nu
        if nu > largest * NEARLY:
            raise InfeasibleNuError(
                f"nu = {nearest(nu)!r} is infeasible: {why or 'it is a share of the rows'}. "
                f"The largest feasible nu is {nearest(largest)!r}."
            )
        self._set(nu=validation.scalar(min(nu, largest), "nu"))

    def _priced(self, terms: Terms, signs: tuple[int, ...]) -> Terms:
        """Adds an offset for each sign. Their prices are equal parts of nu times the total cost."""
        price = Fraction(self.nu) * terms.total_cost(slice(len(terms.live))) / len(signs)
        offsets = tuple(Offset((sign,), sign * price) for sign in signs)
        return replace(terms, intercept=Intercept("free intercept", offsets))

    def _with_nu(self, objective: str, b: str = "free intercept") -> str:
        """Completes a formula, in which {nu_n} stands for nu times the total weight."""
        total, each = ("sum weight", "sum weight *") if self._is_weighted else ("n", "sum")
        objective = objective.format(nu_n=f"{nearest(self.nu):g} * {total}", sum=each)
        return f"min 1/2 |w|^2 {objective}  ({self.kernel}, {b})"


class NuClassified(NuProblem):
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
        self._read(locals())
        # Each of two classes has half of the alphas' sum, and no alpha exceeds its weight.
        totals = {
            label: exact_total(self.sample_weight, self.y == label) * self._weight_of(label)
            for label in self.classes.tolist()
        }
        light, *_, heavy = sorted(totals, key=totals.__getitem__)
        share = totals[light] / (totals[light] + totals[heavy])
        why = (
            f"of the classes {validation.shown(light)} and {validation.shown(heavy)}, the first "
            f"has {nearest(share):.4g} of the weight, and nu can be at most twice that"
        )
        self._limit_nu(2 * share, why)

    def __str__(self) -> str:
        return self._with_nu("- {nu_n} * rho + {sum} max(rho - y f(x), 0)")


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
        terms = self._margins(1, HINGE)
        return self._priced(replace(terms, y=0 * terms.y), (1, -1))


class NuOneVsOne(ByPairs, NuClassified):
    """One NuSoftMargin for each pair of classes, which vote as in OneVsOne."""

    _tag = "nu_one_vs_one"
    _binary = NuSoftMargin


class NuRegression(NuProblem, Single):
    """min |w|^2 / 2 + C * (nu * n * epsilon + sum of weight * max(|y - f(x)| - epsilon, 0)).

    epsilon is learnt too, and n is the total weight. At most a share `nu` of that lies outside the
    tube.
    """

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
        self._read(locals())
        self._limit_nu()

    @cached_property
    def _terms(self) -> Terms:
        """The offsets are b + epsilon and b - epsilon.

        They allow epsilon < 0, which gains nothing: every row then pays, and nu is at most 1.
        """
        return self._priced(tube(self, loss=HINGE), (1, -1))

    def __str__(self) -> str:
        paid = "({nu_n} * epsilon + {sum} max(|y - f(x)| - epsilon, 0))"
        return self._with_nu(f"+ {nearest(self.C):g} * {paid}")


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
        self._read(locals())
        self._set(y=np.ones(self.X.shape[0], int), classes=np.array([-1, 1]))
        self._limit_nu()

    @cached_property
    def _terms(self) -> Terms:
        live = self._live()
        sign, weight = np.ones(len(live)), self._weights(live)
        terms = Terms(self.X, self.kernel, live, sign, y=0 * sign, loss=HINGE, weight=weight)
        return self._priced(terms, (1,))

    def __str__(self) -> str:
        return self._with_nu("+ {nu_n} * b + {sum} max(-f(x), 0)", "one class")
