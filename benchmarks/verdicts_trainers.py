"""The libraries whose default fits verdicts.py judges: one row for each formulation and solver."""

import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import cvxpy as cp
import numpy as np
from liblinear import liblinear, liblinearutil
from libsvm import svmutil
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR, NuSVC, NuSVR, OneClassSVM
from verdicts_problems import KERNELS, MOST_STEPS, Fit, draw

import refsvm

TWO, MANY, TARGETS = ("binary",), ("multiclass",), ("regression",)


@dataclass(frozen=True)
class Trainer:
    """It has either a scikit-learn `estimator` for a setup, or a `fit` of its own."""

    tasks: tuple[str, ...]
    estimator: Callable | None = None
    fit: Callable | None = None
    kernels: tuple[str, ...] = ("linear",)
    is_libsvm: bool = False
    takes_hard_margin: bool = False

    def draw(self, rng, kinds, weighted=None):
        kinds = [kind for kind in kinds if kind != "hard" or self.takes_hard_margin]
        return draw(rng, tasks=self.tasks, kernels=self.kernels, kinds=kinds, weighted=weighted)

    def at_defaults(self, rng, kinds):
        setup = self.draw(rng, kinds)
        if self.fit is not None:
            return self.fit(setup)
        with warnings.catch_warnings(record=True) as said:
            warnings.simplefilter("always")
            estimator = self.estimator(setup).fit(setup.X, setup.y, setup.weight)
        has_warned = any(each.category is ConvergenceWarning for each in said)
        return Fit(setup, *setup.imported(estimator), not has_warned)


def with_kernel(kind, tasks, **facts):
    """One of scikit-learn's wrappers of LIBSVM."""

    def estimator(setup):
        given = {"kernel": setup.kernel, "gamma": setup.gamma, "max_iter": MOST_STEPS}
        given |= {"C": setup.C} if kind in (SVC, SVR, NuSVR) else {}
        given |= {"class_weight": setup.class_weight} if kind is SVC else {}
        return kind(**given)

    # Most of these data lie round the origin, where only RBF has a one-class solution but w = 0.
    kernels = ("rbf",) if kind is OneClassSVM else KERNELS
    return Trainer(tasks, estimator, kernels=kernels, is_libsvm=True, **facts)


def linear(kind, tasks, **parameters):
    return Trainer(tasks, lambda setup: kind(C=setup.C, random_state=0, **parameters))


def by_libsvm(setup):
    setup = replace(setup, weight=None, class_weight=None)
    if setup.fit().fit_status_:
        raise ValueError("LIBSVM has no limit on its steps, and may never end on this problem.")
    problem, kernel = setup.problem(), {"linear": 0, "poly": 1, "rbf": 2}[setup.kernel]
    flags = f"-q -t {kernel} -g {float(setup.gamma)!r} -c {float(setup.C)!r}"
    fit, coef = svmutil.svm_train(2 * setup.y - 1, setup.X, flags), np.zeros(len(setup.y))
    coef[np.array(fit.get_sv_indices()) - 1] = np.ravel(fit.get_sv_coef())
    return Fit(setup, problem, refsvm.Model.from_dual(problem, coef, -fit.rho[0]))


def by_liblinear(solver, kind, arguments, setup):
    setup, said = replace(setup, weight=None, class_weight=None), []
    problem = kind(setup.X, setup.y, C=setup.C, intercept="none", **arguments)
    options = liblinear.parameter(f"-s {solver} -p 0.1 -c {float(setup.C)!r}")
    options.print_func = liblinear.PRINT_STRING_FUN(said.append)
    y = 2 * setup.y - 1 if setup.task == "binary" else setup.y
    fit = liblinearutil.train(liblinear.problem(y, setup.X), options)

    def function(place):
        w = fit.get_decfun(place)[0]
        return refsvm.Model.linear(np.pad(w, (0, setup.X.shape[1] - len(w))))

    if setup.task == "multiclass":
        parts = {label: function(place) for place, label in enumerate(fit.get_labels())}
        model = refsvm.MulticlassModel.from_parts(problem, parts)
    else:
        model = function(0)
    return Fit(setup, problem, model, not any(b"WARNING" in line for line in said))


def liblinear_row(solver, tasks=TWO, kind=refsvm.SoftMargin, **arguments):
    return Trainer(tasks, fit=partial(by_liblinear, solver, kind, arguments))


def clarabel_primal(setup):
    w, b = cp.Variable(setup.X.shape[1]), cp.Variable()
    margins, objective = cp.multiply(2 * setup.y - 1, setup.X @ w + b), cp.sum_squares(w) / 2
    if setup.kind == "hard":
        program = cp.Problem(cp.Minimize(objective), [margins >= 1])
    else:
        program = cp.Problem(cp.Minimize(objective + _costs(setup) @ cp.pos(1 - margins)))
    is_optimal = _solve(program)
    return Fit(setup, setup.problem(), refsvm.Model.linear(w.value, b.value), is_optimal)


def clarabel_dual(setup):
    X, y, alpha, problem = setup.X, 2 * setup.y - 1, cp.Variable(len(setup.y)), setup.problem()
    K = {
        "linear": lambda: X @ X.T,
        "poly": lambda: (setup.gamma * X @ X.T) ** 3,
        "rbf": lambda: np.exp(-setup.gamma * ((X[:, None] - X) ** 2).sum(axis=2)),
    }[setup.kernel]()
    objective = cp.quad_form(alpha, cp.psd_wrap(K * np.outer(y, y))) / 2 - cp.sum(alpha)
    box = [alpha >= 0] + ([] if setup.kind == "hard" else [alpha <= _costs(setup)])
    program = cp.Problem(cp.Minimize(objective), [balance := y @ alpha == 0, *box])
    is_optimal = _solve(program)
    model = refsvm.Model.from_dual(problem, y * alpha.value, balance.dual_value)
    return Fit(setup, problem, model, is_optimal)


def _costs(setup):
    by_class = np.array([(setup.class_weight or {}).get(label, 1) for label in setup.y])
    return setup.C * by_class * (1 if setup.weight is None else setup.weight)


def _solve(program):
    """Whether Clarabel calls its answer optimal. ValueError if it has none."""
    with suppress(cp.SolverError):
        program.solve(solver=cp.CLARABEL)
    if program.status not in cp.settings.SOLUTION_PRESENT:
        raise ValueError("Clarabel returned no point.")
    return program.status == cp.OPTIMAL


TRAINERS = {
    "`SVC`": with_kernel(SVC, TWO * 2 + MANY, takes_hard_margin=True),
    "`SVR`": with_kernel(SVR, TARGETS),
    "`NuSVC`": with_kernel(NuSVC, TWO * 2 + MANY),
    "`NuSVR`": with_kernel(NuSVR, TARGETS),
    "`OneClassSVM`": with_kernel(OneClassSVM, TWO),
    "LIBSVM": Trainer(TWO, fit=by_libsvm, kernels=KERNELS, is_libsvm=True, takes_hard_margin=True),
    "`LinearSVC`": linear(LinearSVC, TWO * 2 + MANY),
    "`LinearSVC`, hinge": linear(LinearSVC, TWO, loss="hinge"),
    "`LinearSVC`, L1": linear(LinearSVC, TWO, penalty="l1"),
    "`LinearSVC`, Crammer-Singer": linear(LinearSVC, MANY, multi_class="crammer_singer"),
    "`LinearSVR`": linear(LinearSVR, TARGETS),
    "`LogisticRegression`": linear(LogisticRegression, TWO),
    "`LogisticRegression`, multinomial": linear(LogisticRegression, MANY),
    "LIBLINEAR `-s 0`": liblinear_row(0, loss="logistic"),
    "LIBLINEAR `-s 1`": liblinear_row(1, loss="squared_hinge"),
    "LIBLINEAR `-s 2`": liblinear_row(2, loss="squared_hinge"),
    "LIBLINEAR `-s 3`": liblinear_row(3),
    "LIBLINEAR `-s 4`": liblinear_row(4, MANY, refsvm.CrammerSinger),
    "LIBLINEAR `-s 5`": liblinear_row(5, loss="squared_hinge", penalty="l1"),
    "LIBLINEAR `-s 6`": liblinear_row(6, loss="logistic", penalty="l1"),
    "LIBLINEAR `-s 11`": liblinear_row(
        11, TARGETS, refsvm.Regression, loss="squared_epsilon_insensitive"
    ),
    "Clarabel, primal": Trainer(TWO, fit=clarabel_primal, takes_hard_margin=True),
    "Clarabel, dual": Trainer(TWO, fit=clarabel_dual, kernels=KERNELS, takes_hard_margin=True),
}
