"""What the nu forms share. Each learns its margin, and is paid for it at a price that nu sets.

The dual then fixes the sum of all alphas at nu times the sum of all costs. So nu is at least the
share of the weight that is inside the margin, and at most that of the support vectors.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations.intercepts import Intercept, Offset
from refsvm._trusted.formulations.problem import WeightedRows
from refsvm._trusted.formulations.terms import Terms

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
