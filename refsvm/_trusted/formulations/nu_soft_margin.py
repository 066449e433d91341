"""nu-SVC, of Schoelkopf and others (2000), on LIBSVM's scale."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from refsvm._trusted import validation
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.formulations.classes import Classified
from refsvm._trusted.formulations.losses import HINGE
from refsvm._trusted.formulations.multiclass import ByPairs
from refsvm._trusted.formulations.nu import NuProblem
from refsvm._trusted.formulations.problem import Single
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Kernel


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
