"""Small worked examples in fractions, where a zero gap proves that a guess is the optimum."""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from refsvm import equations as eq
from refsvm.equations._arithmetic import Result

Written = float | str | Fraction | Sequence | np.ndarray


def exact(values: Written) -> Result:
    """Numbers, or text such as "1/2", as a fraction or an array of fractions."""
    return np.frompyfunc(Fraction, 1, 1)(np.array(values, dtype=object))


def is_feasible(program: eq.Program) -> bool:
    """Whether every constraint holds exactly."""
    signs = all(np.all(residual >= 0) for residual in program.at_least_zero)
    return signs and all(residual == 0 for residual in program.zero)


class Candidate:
    """A guess at alpha and b, for the soft margin or, without C, for the hard margin."""

    def __init__(
        self, X: Written, y: Written, alpha: Written, b: Written, *, C: Written | None = None
    ) -> None:
        self.y, self.alpha, self.b = exact(y), exact(alpha), exact(b)
        self.X = exact(X).reshape(len(self.y), -1)
        self.gram = eq.linear_kernel(self.X, self.X)
        self.w = eq.weights(self.alpha, self.X, self.y)
        self.f = eq.discriminant(self.w, self.b, self.X)
        self.margins = eq.margin(self.y, self.f)
        self.xi = eq.hinge_loss(self.margins)
        if C is None:
            self.primal = eq.hard_margin_primal(self.w, self.b, self.X, self.y)
            self.dual = eq.hard_margin_dual(self.alpha, self.y, self.gram)
        else:
            self.primal = eq.soft_margin_primal(self.w, self.b, self.xi, self.X, self.y, exact(C))
            self.dual = eq.soft_margin_dual(self.alpha, self.y, self.gram, exact(C))

    @property
    def optimal(self) -> bool:
        """Feasible on both sides with no gap, which by weak duality is a proof."""
        feasible = is_feasible(self.primal) and is_feasible(self.dual)
        return feasible and self.primal.objective == self.dual.objective
