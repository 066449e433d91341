"""The lecture's programs as it writes them, in cvxpy. What cvxpy says of its answer is ignored."""

import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from refsvm._runtime import job
from refsvm._solvers.active_set import cross_over
from refsvm._solvers.features import Features
from refsvm._solvers.kernel_matrix import float_gram
from refsvm._solvers.program import (
    GramProgram,
    Iterate,
    Program,
    gram_program,
    is_quadratic,
    offsets_program,
)
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Number
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.arithmetic.sparse import dense
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.groups import GroupLoss
from refsvm._trusted.formulations.losses import HINGE, LOGISTIC, SQUARED_HINGE, Loss
from refsvm._trusted.formulations.penalties import Penalty
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

TIGHT = {"tol_gap_abs": 1e-14, "tol_gap_rel": 1e-14, "tol_feas": 1e-14, "tol_ktratio": 1e-10}


LOSSES: dict[Loss, Callable[[cp.Variable], tuple[cp.Expression, list[cp.Constraint]]]] = {
    HINGE: lambda xi: (xi, [xi >= 0]),
    SQUARED_HINGE: lambda xi: (cp.square(xi), [xi >= 0]),
    LOGISTIC: lambda xi: (cp.logistic(xi), []),
}
"""From the slacks: what each term pays at a cost of 1, and the limits on them."""


def _penalty(penalty: Penalty, w: cp.Expression) -> cp.Expression:
    ratio, squared = nearest(penalty.l1_ratio), cp.sum_squares(w) / 2
    return ratio * cp.sum(cp.abs(w)) + (1 - ratio) * squared if ratio else squared


class Form(NamedTuple):
    problem: cp.Problem
    variables: dict[str, cp.Variable]


def primal_form(terms: Terms, features: Floats) -> Form:
    """(8)-(9) or (24)-(26), with one row of `features` for each term. (9) or (25) comes first."""
    program = offsets_program(terms, np.ones(len(terms)))
    w, xi = cp.Variable(features.shape[1]), cp.Variable(len(terms))
    variables, f, objective = {"w": w, "xi": xi}, features @ w, _penalty(terms.penalty, w)
    if terms.offsets:
        b = variables["b"] = cp.Variable(len(terms.offsets))
        f, objective = f + program.rows.X @ b, objective + program.price @ b
    margins = cp.multiply(terms.sign, f)
    if terms.loss.is_constraint:
        return Form(cp.Problem(cp.Minimize(objective), [margins >= program.target]), variables)
    paid, limits = LOSSES[terms.loss](xi)
    constraints = [margins >= program.target - xi, *limits]
    return Form(cp.Problem(cp.Minimize(objective + program.cost @ paid), constraints), variables)


def hinge_form(y: Floats, features: Floats, lam: float) -> Form:
    """(34), with no constraint."""
    w, b = cp.Variable(features.shape[1]), cp.Variable(1)
    objective = cp.sum(cp.pos(1 - cp.multiply(y, features @ w + b))) + lam * cp.sum_squares(w)
    return Form(cp.Problem(cp.Minimize(objective)), {"w": w, "b": b})


def dual_form(terms: Terms, Q: Floats) -> Form:
    """(13)-(15) or (27)-(29), for Q_ij = y_i y_j K_ij. The offsets' equalities come last."""
    program, alpha = offsets_program(terms, Q.diagonal()), cp.Variable(len(terms))
    curvature = cp.psd_wrap((Q + Q.T) / 2 + np.diag(program.softness))
    objective = program.target @ alpha - cp.quad_form(alpha, curvature) / 2
    constraints = [alpha >= 0]
    if program.is_boxed:
        constraints.append(alpha <= program.most)
    if terms.offsets:
        constraints.append((program.rows.X.T * terms.sign) @ alpha == program.price)
    return Form(cp.Problem(cp.Maximize(objective), constraints), {"alpha": alpha})


def lecture_witnesses(
    terms: Terms, gram: Gram, method: str, lam: Number | None = None
) -> Iterator[Witness]:
    """cvxpy's answer, and then the same answer solved again on the free terms that it found."""
    if isinstance(terms.loss, GroupLoss):
        yield from _of_groups(terms, method)
        return
    features = K = None
    if terms.kernel._has_weights and (method == "primal" or terms.penalty.is_sparse):
        features = Features(terms)
        program = features.program
    else:
        program = gram_program(terms, K := float_gram(terms, gram))

    def witness(point: Iterate) -> Witness:
        return Witness(point.alpha) if features is None else features.witness(*point)

    for settings in (TIGHT, {}):
        if method == "dual" and K is not None and is_quadratic(terms):
            point = _dual(terms, K, settings)
        else:
            point = _primal(terms, program, lam, settings)
        if point is not None:
            yield witness(point)
        if point is not None and is_quadratic(terms):
            yield witness(cross_over(program, point, _sides(program, point), rounds=2)[0])


def _of_groups(terms: Terms, method: str) -> Iterator[Witness]:
    """Crammer-Singer's primal or dual, or the primal of softmax regression."""
    features = Features(terms)
    program = features.program
    X, own = program.rows.X, 1.0 * (program.least < 0)
    W, xi, due = cp.Variable((len(own), X.shape[1])), cp.Variable(own.shape), cp.Variable(own.shape)
    scores, summed = W @ X.T, (program.cost * own - due) @ X
    margins = xi >= scores + program.target - cp.vstack(
        [cp.sum(cp.multiply(own, scores), 0)] * len(own)
    )
    is_dual = method == "dual" and not terms.loss.is_smooth
    if is_dual:
        dual = cp.sum(cp.multiply(due, program.target)) - cp.sum_squares(summed) / 2
        problem = cp.Problem(cp.Maximize(dual), [due >= 0, cp.sum(due, axis=0) == program.cost])
    else:
        paid = (cp.log_sum_exp if terms.loss.is_smooth else cp.max)(xi, axis=0)
        penalty = _penalty(terms.penalty, W[:, : X.shape[1] - len(terms.offsets)])
        problem = cp.Problem(cp.Minimize(penalty + program.cost @ paid), [margins])
    for settings in (TIGHT, {}):
        if is_solved(problem, settings):
            found, v = (due.value, summed.value) if is_dual else (margins.dual_value, W.value)
            yield features.witness(np.asarray(found) + program.least, np.asarray(v).ravel())


def _primal(
    terms: Terms, program: Program, lam: Number | None, settings: dict[str, float]
) -> Iterate | None:
    width = len(program.ridge) - len(terms.offsets)
    if isinstance(program, GramProgram):
        values, vectors = np.linalg.eigh(program.K)
        kept = values >= min(1e-15 * values[-1], values[-1])
        X = vectors[:, kept] * np.sqrt(values[kept].clip(0))
    else:
        X = dense(program.rows.X)[:, :width]
    form = primal_form(terms, X) if lam is None else hinge_form(terms.sign, X, nearest(lam))
    if not is_solved(form.problem, settings):
        return None
    found = {name: np.asarray(variable.value) for name, variable in form.variables.items()}
    w, b = found["w"], found.get("b", np.zeros(0))
    if lam is None:
        alpha = form.problem.constraints[0].dual_value
    else:
        alpha = _multipliers(np.c_[X, np.ones(len(X))] * terms.sign[:, None], program.most, w, b)
    return Iterate(alpha, np.append(w[:width], b))


def _dual(terms: Terms, K: Floats, settings: dict[str, float]) -> Iterate | None:
    form = dual_form(terms, K * np.outer(terms.sign, terms.sign))
    if not is_solved(form.problem, settings):
        return None
    b = form.problem.constraints[-1].dual_value if terms.offsets else np.zeros(0)
    return Iterate(np.asarray(form.variables["alpha"].value), b)


def _multipliers(signed: Floats, cost: Floats, w: Floats, b: Floats) -> Floats:
    """(34) has no constraint to give alpha, so it is read from w by (11), (28) and (29)."""
    from scipy.optimize import lsq_linear

    surplus = signed @ np.append(w, b) - 1
    on_margin = abs(surplus) <= 1e-6
    alpha = np.where((surplus < 0) & ~on_margin, cost, 0.0)
    if on_margin.any():
        rest, box = np.append(w, 0) - alpha @ signed, (0, cost[on_margin])
        alpha[on_margin] = lsq_linear(signed[on_margin].T, rest, box, method="bvls", tol=1e-15).x
    return alpha


def _sides(program: Program, point: Iterate) -> Indices:
    slopes = program.slopes(point) / program.size
    size = np.minimum(program.most, point.alpha.max())
    return np.select(
        [point.alpha < slopes * size, program.most - point.alpha < -slopes * size],
        [np.intp(-1), np.intp(1)],
        0,
    )


def is_solved(problem: cp.Problem, settings: dict[str, float]) -> bool:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            job.checkpoint()
            job.report("solving in cvxpy")
            problem.solve(solver=cp.CLARABEL, time_limit=job.seconds_left(), **settings)
        except (cp.SolverError, ValueError):
            return False
    return all(variable.value is not None for variable in problem.variables())
