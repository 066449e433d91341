"""The whole lecture as one short program: train an SVM, prove how good it is, and use it.

It follows Xiaojin Zhu, "Support Vector Machines" (CS769, 2010). A number such as (13) is one of
the lecture's equations: `refsvm.equations` has its formula, and `refsvm explain 13` derives it.
cvxpy trains, in floats, and we do not take its word. All else is in fractions, which never round.

Here is the lecture's own example: three points that no threshold separates, but a parabola does.

>>> from refsvm import lecture
>>> problem = lecture.Problem([[-1], [0], [1]], [1, -1, 1], kernel=lecture.Polynomial(2))
>>> model = lecture.train_dual(problem)
>>> model.alpha.round(6), lecture.kkt_violations(model), lecture.predict(model, [[-2], [0.5]])
(array([1., 2., 1.]), [], array([ 1, -1]))
>>> 1.999999 < lecture.lower_bound(model) <= 2 <= lecture.upper_bound(model) < 2.000001
True
"""

import operator
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Context, Decimal, localcontext
from fractions import Fraction
from typing import NamedTuple

import cvxpy as cp
import numpy as np
from numpy.typing import ArrayLike, NDArray

from refsvm import equations as eq

Number = float | Fraction
Fractions = NDArray[np.object_]


# 1. The problem, and the two ways to write an answer to it.


class Problem:
    """Points X, one in each row of a dense array, with labels y of -1 and 1.

    `C` is the price of slack in the soft margin (24)-(26). Without it, the margin is hard: (8)-(9).
    """

    def __init__(
        self, X: ArrayLike, y: ArrayLike, C: Number | None = None, kernel: "Kernel | None" = None
    ) -> None:
        self.X, self.y, self.kernel = _exact(X), _exact(y), kernel or Linear()
        self.C = None if C is None else _fraction(C)
        _require(self.X.ndim == 2 and self.y.shape == (len(self.X),), "X needs a row for each y")
        _require(set(self.y) == {-1, 1}, "y must hold both -1 and 1, and nothing else")
        _require(self.C is None or self.C > 0, "C must be above 0")
        _require(isinstance(self.kernel, Kernel), "kernel must be one of those in refsvm.lecture")
        self.gram = self.kernel(self.X, self.X)  # The Gram matrix has k(x_i, x_j) for each pair.


@dataclass(frozen=True)
class PrimalModel:
    """(16): f(x) = w . x + b. It has a weight for each feature, so it suits no other kernel."""

    problem: Problem
    w: NDArray[np.float64] | Fractions
    b: Number

    def __post_init__(self) -> None:
        _require(self.problem.kernel == Linear(), "w needs the linear kernel")
        _require(np.shape(self.w) == self.problem.X.shape[1:], "w needs an entry for each feature")

    def f(self, Z: ArrayLike) -> Fractions:
        """The discriminant at each row of Z."""
        return eq.discriminant(_exact(self.w), _fraction(self.b), _points(Z, self.problem))


@dataclass(frozen=True)
class DualModel:
    """(17): f(x) = sum of alpha_i y_i k(x_i, x) + b. Its w is that of (11), but is never formed."""

    problem: Problem
    alpha: NDArray[np.float64] | Fractions
    b: Number

    def __post_init__(self) -> None:
        _require(np.shape(self.alpha) == self.problem.y.shape, "alpha needs an entry for each y")

    def f(self, Z: ArrayLike) -> Fractions:
        """The discriminant at each row of Z, to within the kernel's `error` times sum |alpha|."""
        problem = self.problem
        table = problem.gram if Z is problem.X else problem.kernel(problem.X, _points(Z, problem))
        return eq.dual_discriminant(_exact(self.alpha), _fraction(self.b), problem.y, table)


def predict(model: PrimalModel | DualModel, Z: ArrayLike) -> NDArray[np.int_]:
    """The label of each row of Z, which is the sign of f. On the boundary itself it is 0."""
    return eq.classify(model.f(Z)).astype(int)


# 2. Training. The lecture states the same problem in three ways. Each time we call its function
# with unknowns in place of numbers, and hand the result to cvxpy.


def train_primal(problem: Problem) -> PrimalModel:
    """Find the widest margin directly: (8)-(9), or with a slack xi for each point (24)-(26)."""
    _require(problem.kernel == Linear(), "only train_dual can use a kernel")
    X, y, C = problem.X, problem.y, problem.C
    w, b, xi = _unknown(X.shape[1]), _unknown(), _unknown(len(y))
    if C is None:
        _optimise(eq.hard_margin_primal(w, b, X, y))
    else:
        _optimise(eq.soft_margin_primal(w, b, xi, X, y, C))
    return PrimalModel(problem, w.value(), float(b.value()))


def train_hinge(problem: Problem) -> PrimalModel:
    """Find the soft margin with no constraints at all, by (34)."""
    if problem.C is None:
        raise ValueError("the hinge form is a soft margin, so the problem needs a C")
    _require(problem.kernel == Linear(), "only train_dual can use a kernel")
    w, b = _unknown(problem.X.shape[1]), _unknown()
    lam = eq.cost_of_lambda(problem.C)  # C = 1 / (2 lambda), and so lambda = 1 / (2 C).
    _optimise(eq.Program("min", eq.hinge_objective(w, b, problem.X, problem.y, lam), ()))
    return PrimalModel(problem, w.value(), float(b.value()))


def train_dual(problem: Problem) -> DualModel:
    """Find a multiplier alpha for each point: (13)-(15), or with a cap of C (27)-(29)."""
    gram, y, C = problem.gram.astype(float), problem.y.astype(float), problem.C
    alpha = _unknown(len(y))
    K = cp.psd_wrap(gram)  # Mercer's condition is what makes the dual concave.
    if C is None:
        _optimise(eq.hard_margin_dual(alpha, y, K))
    else:
        _optimise(eq.soft_margin_dual(alpha, y, K, C))

    # (21) is the b that would put a point on the margin. The lecture takes it from a point with
    # 0 < alpha < C, but there may be none. Sorting always works: with m positive points, the best
    # b lie between the m-th value and the next. See `refsvm explain optimal-intercepts`.
    candidates, m = np.sort(eq.intercepts(alpha.value(), y, gram)), np.count_nonzero(y == 1)
    return DualModel(problem, alpha.value(), float(candidates[m - 1 : m + 1].mean()))


# 3. Kernels. The dual sees the points only through their dot products, so a kernel may take their
# place: the dot product of two points' features, phi(x) . phi(z). Calling one gives its table of
# values for the rows of X and Z, each within `error` of the true value.


@dataclass(frozen=True)
class Linear:
    """The plain dot product, of sections 1 and 2 of the lecture."""

    error = 0

    def __call__(self, X: Fractions, Z: Fractions) -> Fractions:
        return eq.linear_kernel(X, Z)


@dataclass(frozen=True)
class Polynomial:
    """(32), which is (1 + x . z) to the power `degree`."""

    degree: int
    error = 0

    def __call__(self, X: Fractions, Z: Fractions) -> Fractions:
        _require(self.degree >= 0 and self.degree % 1 == 0, "degree must be one of 0, 1, 2, ...")
        return eq.polynomial_kernel(X, Z, int(self.degree))


@dataclass(frozen=True)
class RBF:
    """(33), a bell of width `sigma`. Its values are irrational, so we keep 30 decimal places."""

    sigma: Number
    error = Fraction(1, 10**30)

    def __call__(self, X: Fractions, Z: Fractions) -> Fractions:
        _require(self.sigma > 0, "sigma must be above 0")
        squared_distance = ((X[:, None] - Z) ** 2).sum(axis=2)
        gamma = eq.gamma_of_sigma(_fraction(self.sigma))
        in_decimals = np.frompyfunc(lambda each: Decimal(each.numerator) / each.denominator, 1, 1)
        # Four operations, each correctly rounded to 40 digits, err by less than 10^-38 in all.
        # Keeping 30 places then adds at most half of `error`.
        with localcontext(Context(prec=40, rounding=ROUND_HALF_EVEN)):
            table = eq.rbf_of_distance(in_decimals(squared_distance), in_decimals(gamma))
            return _exact([[round(value, 30) for value in row] for row in table])


# These are Mercer kernels: their Gram matrices are positive semi-definite, as the bounds need.
Kernel = Linear | Polynomial | RBF


# 4. The proof. Weak duality says that no feasible value of the dual exceeds a feasible value of
# the primal. So the optimum lies between the two bounds below, for any model, however it was
# found. A poor model gives bounds that are far apart, and never bounds that are wrong.


def lower_bound(model: DualModel) -> Fraction:
    """The dual objective (13) or (27), once alpha has been made to meet its constraints exactly."""
    problem, y = model.problem, model.problem.y
    # Move each alpha to the nearest value that (14), or (28), allows.
    cap = np.inf if problem.C is None else problem.C
    alpha = np.array([min(max(each, Fraction(0)), cap) for each in _exact(model.alpha)])
    # Shrink the alphas of the heavier class, until the two classes balance as (15) and (29) ask.
    if excess := eq.imbalance(alpha, y):
        heavier = y * excess > 0
        alpha[heavier] *= 1 - abs(excess) / alpha[heavier].sum()
    # An error in each kernel value moves the double sum by at most that error times (sum alpha)^2.
    return eq.dual_objective(alpha, y, problem.gram) - problem.kernel.error * alpha.sum() ** 2 / 2


def upper_bound(model: PrimalModel | DualModel) -> Number:
    """The primal objective (8) or (24), once the model has been made to meet its constraints."""
    problem = model.problem
    margins = eq.margin(problem.y, model.f(problem.X))
    if isinstance(model, PrimalModel):
        half_norm = eq.primal_objective(_exact(model.w))
    else:
        # By (11), |w|^2 is a double sum over the kernel. We assume the worst of RBF's rounding.
        coef, error = _exact(model.alpha) * problem.y, problem.kernel.error
        half_norm = (eq.quadratic_form(coef, problem.gram) + error * abs(coef).sum() ** 2) / 2
        margins = margins - error * abs(coef).sum()

    if problem.C is not None:  # The hinge loss is the least slack that (25) and (26) allow.
        return half_norm + problem.C * eq.hinge_loss(margins).sum()
    # Dividing w and b by the least margin raises every margin to at least 1, as in (4) and (5).
    # A model that does not separate the points proves nothing, so its bound is infinite.
    return half_norm / min(margins) ** 2 if min(margins) > 0 else np.inf


# 5. The KKT conditions. The bounds say how far a model is from the optimum. These say which
# points are to blame. A model that meets them all exactly is optimal.


class Violation(NamedTuple):
    """A condition that fails, the point at which it does, counted from 0, and by how much."""

    equation: int
    row: int | None
    amount: float


def kkt_violations(model: DualModel, tol: Number = 1e-6) -> list[Violation]:
    """Every condition that fails by more than `tol`. A `DualModel` meets (11) by its very form."""
    problem, C, alpha = model.problem, model.problem.C, _exact(model.alpha)
    margins = eq.margin(problem.y, model.f(problem.X))
    largest = max(abs(alpha)) or 1  # An amount of alpha is measured against the largest alpha.

    amounts = {18: -eq.multiplier_residual(alpha) / largest}  # No alpha is negative.
    if C is None:
        amounts[19] = eq.hinge_loss(margins)  # No point is inside the margin.
        amounts[20] = abs(alpha * (margins - 1)) / largest  # A point off the margin has alpha = 0.
    else:
        beyond, inside = eq.case_residuals(alpha, margins, C)
        amounts[19] = inside / C  # A point inside the margin has alpha = C.
        amounts[20] = beyond / largest  # A point beyond the margin has alpha = 0.
        amounts[28] = -eq.box_residuals(alpha, C)[1] / largest  # No alpha is above C.

    imbalance = abs(eq.imbalance(alpha, problem.y)) / largest  # The two classes balance.
    found = [Violation(12, None, float(imbalance))] if imbalance > tol else []
    for number, by_row in amounts.items():
        found += [Violation(number, row, float(x)) for row, x in enumerate(by_row) if x > tol]
    return found


# The lecture ends here. The rest converts between floats, fractions and cvxpy.


class _Expression(np.lib.mixins.NDArrayOperatorsMixin):
    """A cvxpy expression whose operators mean what NumPy's do, so that the equations run on it."""

    def __init__(self, inner: cp.Expression) -> None:
        self.inner = inner

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: object) -> "_Expression":
        inner = [getattr(each, "inner", each) for each in operands]
        inner = [np.asarray(x, float) if isinstance(x, np.ndarray | Fraction) else x for x in inner]
        if ufunc is np.matmul and inner[0] is inner[1]:  # cvxpy must be told that w @ w is convex.
            return _Expression(cp.sum_squares(self.inner))
        return _Expression(_IN_CVXPY[ufunc](*inner))

    def sum(self) -> "_Expression":
        return _Expression(cp.sum(self.inner))

    def value(self) -> NDArray[np.float64]:
        return np.asarray(self.inner.value)


_IN_CVXPY: dict[np.ufunc, Callable[..., cp.Expression]] = {
    np.add: operator.add,
    np.subtract: operator.sub,
    np.multiply: cp.multiply,
    np.divide: operator.truediv,
    np.matmul: operator.matmul,
    np.absolute: cp.abs,
}


def _unknown(*shape: int) -> _Expression:
    return _Expression(cp.Variable(shape))


def _optimise(program: eq.Program) -> None:
    """Have cvxpy solve the program, which gives each of its unknowns a value."""
    goal = cp.Minimize if program.sense == "min" else cp.Maximize
    constraints = [each.inner >= 0 for each in program.at_least_zero]
    constraints += [each.inner == 0 for each in program.zero]
    stated = cp.Problem(goal(program.objective.inner), constraints)
    with suppress(cp.SolverError):
        stated.solve(cp.CLARABEL, tol_gap_abs=1e-12, tol_gap_rel=1e-12)
    advice = "If the points cannot be separated, give a C; or else rescale them"
    _require(stated.status in cp.settings.SOLUTION_PRESENT, f"cvxpy found no optimum. {advice}")


def _fraction(value: Number) -> Fraction:
    """The very number that a float stands for, in Python's own integers, since NumPy's overflow."""
    try:
        exact = Fraction(value.item() if isinstance(value, np.generic) else value)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{value!r:.40} is not a finite number") from None
    return Fraction(int(exact.numerator), int(exact.denominator))


def _exact(values: ArrayLike) -> Fractions:
    return np.frompyfunc(_fraction, 1, 1)(np.array(values, dtype=object, ndmin=1))


def _points(Z: ArrayLike, problem: Problem) -> Fractions:
    _require(np.shape(Z)[1:] == problem.X.shape[1:], "each point needs a row like those of X")
    return _exact(Z)


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise ValueError(message)


__all__ = ["RBF", "DualModel", "Linear", "Polynomial", "PrimalModel", "Problem", "Violation"]
__all__ += ["predict", "train_dual", "train_hinge", "train_primal"]
__all__ += ["kkt_violations", "lower_bound", "upper_bound"]
