"""Fits that other libraries make at their defaults, and report as converged, for verdicts.py.

Each function returns a problem and a model of it, or None where the library did not converge.
"""

import warnings
from dataclasses import replace

import cvxpy as cp
import numpy as np
from liblinear import liblinear, liblinearutil
from libsvm import svmutil
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC
from verdicts_problems import KINDS, assembled, draw

import refsvm

TWO_CLASSES = ("binary",)
SOFT = [kind for kind in KINDS if kind != "hard"]


def _by_libsvm_in_sklearn(setup, w_only=False):
    fit, problem = setup.fit(), setup.problem()
    model = None if fit.fit_status_ else assembled(problem, setup.read(fit), w_only=w_only)
    return setup, problem, model


def svc(rng):
    return _by_libsvm_in_sklearn(draw(rng, tasks=("binary", "binary", "multiclass")))


def svr(rng):
    return _by_libsvm_in_sklearn(draw(rng, tasks=("regression",), kinds=_for_regression()))


def svc_and_svr_with_only_w(rng):
    return _by_libsvm_in_sklearn(draw(rng, kernels=["linear"]), w_only=True)


def linear_svc(rng):
    setup = draw(rng, tasks=TWO_CLASSES, kernels=["linear"], kinds=SOFT)
    loss = str(rng.choice(["squared_hinge", "squared_hinge", "hinge"]))
    problem = setup.problem(loss=loss, intercept="penalized")
    fit = LinearSVC(C=setup.C, loss=loss, class_weight=setup.class_weight, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("error", ConvergenceWarning)
        try:
            fit.fit(setup.X, setup.y, setup.weight)
        except ConvergenceWarning:
            return setup, problem, None
    return setup, problem, refsvm.Model.linear(fit.coef_[0], fit.intercept_)


def libsvm(rng):
    setup = replace(draw(rng, tasks=TWO_CLASSES, weighted=False), class_weight=None)
    problem = setup.problem()
    if setup.fit().fit_status_:
        return setup, problem, None
    kernel = {"linear": 0, "poly": 1, "rbf": 2}[setup.kernel]
    flags = f"-q -t {kernel} -g {float(setup.gamma)!r} -c {float(setup.C)!r}"
    fit, coef = svmutil.svm_train(2 * setup.y - 1, setup.X, flags), np.zeros(len(setup.y))
    coef[np.array(fit.get_sv_indices()) - 1] = np.ravel(fit.get_sv_coef())
    return setup, problem, refsvm.Model.from_dual(problem, coef, -fit.rho[0])


def liblinear_(rng):
    setup = draw(rng, tasks=TWO_CLASSES, kernels=["linear"], kinds=SOFT, weighted=False)
    setup, solver, said = replace(setup, class_weight=None), rng.choice([1, 1, 2, 3]), []
    problem = setup.problem(loss="hinge" if solver == 3 else "squared_hinge", intercept="none")
    options = liblinear.parameter(f"-s {solver} -c {float(setup.C)!r}")
    options.print_func = liblinear.PRINT_STRING_FUN(said.append)
    fit = liblinearutil.train(liblinear.problem(2 * setup.y - 1, setup.X), options)
    has_warned = any(b"WARNING" in line for line in said)
    return setup, problem, None if has_warned else refsvm.Model.linear(fit.get_decfun()[0])


def clarabel_primal(rng):
    setup = draw(rng, tasks=TWO_CLASSES, kernels=["linear"])
    w, b = cp.Variable(setup.X.shape[1]), cp.Variable()
    margins, objective = cp.multiply(2 * setup.y - 1, setup.X @ w + b), cp.sum_squares(w) / 2
    if setup.kind == "hard":
        program = cp.Problem(cp.Minimize(objective), [margins >= 1])
    else:
        program = cp.Problem(cp.Minimize(objective + _costs(setup) @ cp.pos(1 - margins)))
    model = refsvm.Model.linear(w.value, b.value) if _is_optimal(program) else None
    return setup, setup.problem(), model


def clarabel_dual(rng):
    kinds = [kind for kind in KINDS if kind != "imbalanced"]
    setup = draw(rng, tasks=TWO_CLASSES, kinds=kinds)
    X, y, alpha, problem = setup.X, 2 * setup.y - 1, cp.Variable(len(setup.y)), setup.problem()
    K = {
        "linear": lambda: X @ X.T,
        "poly": lambda: (setup.gamma * X @ X.T) ** 3,
        "rbf": lambda: np.exp(-setup.gamma * ((X[:, None] - X) ** 2).sum(axis=2)),
    }[setup.kernel]()
    objective = cp.quad_form(alpha, cp.psd_wrap(K * np.outer(y, y))) / 2 - cp.sum(alpha)
    box = [alpha >= 0] + ([] if setup.kind == "hard" else [alpha <= _costs(setup)])
    program = cp.Problem(cp.Minimize(objective), [balance := y @ alpha == 0, *box])
    if not _is_optimal(program):
        return setup, problem, None
    return setup, problem, refsvm.Model.from_dual(problem, y * alpha.value, balance.dual_value)


def _for_regression():
    return [kind for kind in SOFT if kind != "imbalanced"]


def _costs(setup):
    by_class = np.array([(setup.class_weight or {}).get(label, 1) for label in setup.y])
    return setup.C * by_class * (1 if setup.weight is None else setup.weight)


def _is_optimal(program):
    try:
        program.solve(solver=cp.CLARABEL)
    except cp.SolverError:
        return False
    return program.status == cp.OPTIMAL


LIBRARIES = {
    "`SVC`": (svc, 3),
    "`SVR`": (svr, 1.5),
    "`SVC` and `SVR`, only w": (svc_and_svr_with_only_w, 1.5),
    "`LinearSVC`": (linear_svc, 1.5),
    "LIBSVM": (libsvm, 0.75),
    "LIBLINEAR": (liblinear_, 1),
    "Clarabel, primal": (clarabel_primal, 0.5),
    "Clarabel, dual": (clarabel_dual, 0.25),
}
"""Each with its share of the right fits, in tenths."""
