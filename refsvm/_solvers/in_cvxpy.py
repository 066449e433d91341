"""The lecture's programs as it writes them, in cvxpy. What cvxpy says of its answer is ignored."""

import warnings
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cvxpy as cp
import numpy as np

from refsvm._runtime import job
from refsvm._solvers.active_set import cross_over
from refsvm._solvers.group_route import GroupRoute
from refsvm._solvers.program import FeatureProgram, GramProgram, Iterate, Program, is_quadratic
from refsvm._solvers.proximal_newton import Answer
from refsvm._solvers.route import Route
from refsvm._solvers.routes import route_for
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Number
from refsvm._trusted.arithmetic.rationals import nearest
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


def primal_form(program: Program, features: Floats) -> Form:
    """(8)-(9) or (24)-(26), with one row of `features` for each term. (9) or (25) comes first."""
    terms = program.terms
    w, xi = cp.Variable(features.shape[1]), cp.Variable(len(terms))
    variables, f, objective = {"w": w, "xi": xi}, features @ w, _penalty(terms.penalty, w)
    if terms.offsets:
        b = variables["b"] = cp.Variable(len(terms.offsets))
        f, objective = f + b @ program.covers, objective + program.price @ b
    margins = cp.multiply(program.sign, f)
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


def dual_form(program: Program, Q: Floats) -> Form:
    """(13)-(15) or (27)-(29), for Q_ij = y_i y_j K_ij. The offsets' equalities come last."""
    terms = program.terms
    alpha = cp.Variable(len(terms))
    curvature = cp.psd_wrap((Q + Q.T) / 2 + np.diag(program.ridge))
    objective = program.target @ alpha - cp.quad_form(alpha, curvature) / 2
    constraints = [alpha >= 0]
    if terms.loss.has_cap:
        constraints.append(alpha <= program.upper)
    if terms.offsets:
        constraints.append((program.covers * program.sign) @ alpha == program.price)
    return Form(cp.Problem(cp.Maximize(objective), constraints), {"alpha": alpha})


def lecture_witnesses(
    terms: Terms, gram: Gram, method: str, lam: Number | None = None
) -> Iterator[Witness]:
    """cvxpy's answer, and then the same answer solved again on the free terms that it found."""
    if isinstance(terms.loss, GroupLoss):
        yield from _of_groups(route_for(terms, gram), method)
        return
    program: FeatureProgram | GramProgram
    if terms.kernel._has_weights and (method == "primal" or terms.penalty.is_sparse):
        program = FeatureProgram(terms)
    else:
        program = GramProgram(terms, gram)
    for settings in (TIGHT, {}):
        if method == "dual" and isinstance(program, GramProgram) and is_quadratic(terms):
            point = _dual(program, settings)
        else:
            point = _primal(program, lam, settings)
        if point is not None:
            yield program.witness(point)
        if point is not None and is_quadratic(terms):
            yield program.witness(cross_over(program, point, _sides(program, point), rounds=2)[0])


def _of_groups(route: Route, method: str) -> Iterator[Witness]:
    """Crammer-Singer's primal or dual, or the primal of softmax regression."""
    assert isinstance(route, GroupRoute)
    form, terms = route.form(), route.terms
    assert isinstance(terms.loss, GroupLoss)
    X, own = form.rows.X, terms.loss.is_own.astype(float)
    W, xi, due = cp.Variable((len(own), X.shape[1])), cp.Variable(own.shape), cp.Variable(own.shape)
    scores, summed = W @ X.T, (form.cost * own - due) @ X
    margins = xi >= scores + form.target - cp.vstack(
        [cp.sum(cp.multiply(own, scores), 0)] * len(own)
    )
    is_dual = method == "dual" and not terms.loss.is_smooth
    if is_dual:
        dual = cp.sum(cp.multiply(due, form.target)) - cp.sum_squares(summed) / 2
        problem = cp.Problem(cp.Maximize(dual), [due >= 0, cp.sum(due, axis=0) == form.cost])
    else:
        paid = (cp.log_sum_exp if terms.loss.is_smooth else cp.max)(xi, axis=0)
        penalty = _penalty(terms.penalty, W[:, : X.shape[1] - len(terms.offsets)])
        problem = cp.Problem(cp.Minimize(penalty + form.cost @ paid), [margins])
    for settings in (TIGHT, {}):
        if is_solved(problem, settings):
            found, v = (due.value, summed.value) if is_dual else (margins.dual_value, W.value)
            yield route.witness(Answer(np.asarray(v, np.float64).ravel(), found - form.cost * own))


def _primal(
    program: FeatureProgram | GramProgram, lam: Number | None, settings: dict[str, float]
) -> Iterate | None:
    if isinstance(program, FeatureProgram):
        signed = program.signed
    else:
        values, vectors = np.linalg.eigh(program.Q)
        kept = values >= min(1e-15 * values[-1], values[-1])
        signed = vectors[:, kept] * np.sqrt(values[kept].clip(0))
    features = signed * program.sign[:, None]
    form = (
        primal_form(program, features)
        if lam is None
        else hinge_form(program.sign, features, nearest(lam))
    )
    if not is_solved(form.problem, settings):
        return None
    found = {name: np.asarray(variable.value) for name, variable in form.variables.items()}
    w, b = found["w"], found.get("b", np.zeros(0))
    if lam is None:
        alpha = form.problem.constraints[0].dual_value
    else:
        alpha = _multipliers(program, signed, w, b)
    return Iterate(alpha, b, w[: program.width])


def _dual(program: GramProgram, settings: dict[str, float]) -> Iterate | None:
    form = dual_form(program, program.Q)
    if not is_solved(form.problem, settings):
        return None
    b = form.problem.constraints[-1].dual_value if program.terms.offsets else np.zeros(0)
    return Iterate(np.asarray(form.variables["alpha"].value), b, np.zeros(0))


def _multipliers(program: Program, signed: Floats, w: Floats, b: Floats) -> Floats:
    """(34) has no constraint to give alpha, so it is read from w by (11), (28) and (29)."""
    from scipy.optimize import lsq_linear

    surplus = signed @ w + program.sign * b - 1
    on_margin = abs(surplus) <= 1e-6
    alpha = np.where((surplus < 0) & ~on_margin, program.upper, 0.0)
    if on_margin.any():
        design = np.c_[signed, program.sign].T
        box = (0, program.upper[on_margin])
        rest = np.r_[w, 0] - design @ alpha
        alpha[on_margin] = lsq_linear(design[:, on_margin], rest, box, method="bvls", tol=1e-15).x
    return alpha


def _sides(program: Program, point: Iterate) -> Indices:
    slopes = program.slopes(point) / program.size
    size = np.minimum(program.upper, point.alpha.max())
    return np.select(
        [point.alpha < slopes * size, program.upper - point.alpha < -slopes * size],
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
