"""A case, and the problem that it is for a trainer with a given greeting."""

from dataclasses import dataclass, field

from refsvm._conformance.baseline import EMPTY, Baseline
from refsvm._conformance.protocol import FAMILY_TASKS, KERNELS, TASKS, Greeting, KernelSpec, Request
from refsvm._diagnosis.causes.costs import NAMED
from refsvm._trusted.formulations import (
    CrammerSinger,
    HardMargin,
    NuRegression,
    NuSoftMargin,
    OneClass,
    Regression,
    SoftMargin,
    Solvable,
)
from refsvm._trusted.kernels import RBF, Kernel, Linear, Polynomial

TEXTBOOK = Greeting(kernels=KERNELS, tasks=TASKS, sample_weight=True, hard_margin=True)
"""The hinge loss and a free intercept, with every capability."""


@dataclass(frozen=True, repr=False)
class Case:
    """One problem for a trainer. `id` is stable, and `catches` names the kind of bug it is for."""

    id: str
    catches: str
    _request: Request
    _suite: str = "core"
    _baseline: Baseline = field(default_factory=lambda: EMPTY, compare=False)
    """What `assert_conforms` holds its outcome to."""
    _rule: str | None = None
    """The verdict rule, where the user has named one."""

    def __repr__(self) -> str:
        is_small = len(self._request.X) * len(self._request.X[0]) <= 24
        return f"<Case {self.id}{f': {self._request}' if is_small else ''}>"


def reason_to_skip(case: Case, greeting: Greeting) -> str | None:
    """What the case needs and the greeting does not declare, if anything."""
    request = case._request
    if case.catches == "sparsity" and greeting.penalty == "l2":
        return 'a "penalty" with an L1 part is not declared'
    if case.catches == "logistic" and greeting.loss != "logistic":
        return 'loss "logistic" is not declared'
    if request.task not in greeting.tasks:
        is_elsewhere = request.task in TASKS and set(greeting.tasks) <= set(FAMILY_TASKS)
        return f'task "{request.task}" is not declared' + ': try the suite "family"' * is_elsewhere
    if request.kernel.type not in greeting.kernels:
        return f'kernel "{request.kernel.type}" is not declared'
    if request.sample_weight is not None and not greeting.sample_weight:
        return '"sample_weight" is not declared'
    if request.has_scores and greeting.intercept == "free":
        return 'Crammer-Singer needs the intercept "none" or "penalized"'
    if request.is_hard and not greeting.hard_margin:
        return '"hard_margin" is not declared'
    if request.is_hard and greeting.intercept != "free":
        return "the hard margin needs a free intercept"
    return None


def problem_of(request: Request, greeting: Greeting) -> Solvable:
    X, y, C, weights = request.X, request.y, request.C, request.weights
    if C is not None and greeting.cost != "C":
        C = NAMED[greeting.cost][0](C, sum(map(bool, weights)), sum(weights))
    given: dict = {"kernel": _kernel_of(request.kernel), "sample_weight": request.sample_weight}
    match request.task:
        case "one_class":
            return OneClass(X, nu=request.nu, **given)
        case "nu_regression":
            return NuRegression(X, y, nu=request.nu, C=C, **given)
        case "nu_classification":
            return NuSoftMargin(X, y, nu=request.nu, **given)
    given |= {"C": C, "intercept_scaling": greeting.intercept_scaling}
    if request.has_scores:
        return CrammerSinger(X, y, intercept=greeting.intercept.replace("free", "none"), **given)
    if C is None:
        return HardMargin(X, y, kernel=given["kernel"])
    given |= {"intercept": greeting.intercept, "penalty": greeting.penalty}
    given["l1_ratio"] = greeting.l1_ratio if greeting.penalty == "elasticnet" else None
    squared = "squared_" * greeting.loss.startswith("squared")
    if request.task == "regression":
        loss = f"{squared}epsilon_insensitive"
        return Regression(X, y, epsilon=request.epsilon, loss=loss, **given)
    loss = "logistic" if greeting.loss == "logistic" else f"{squared}hinge"
    return SoftMargin(X, y, loss=loss, **given)


def _kernel_of(spec: KernelSpec) -> Kernel:
    if spec.type == "poly":
        return Polynomial(spec.degree, coef0=spec.coef0, gamma=spec.gamma)  # type: ignore[arg-type]
    return RBF(gamma=spec.gamma) if spec.type == "rbf" else Linear()
