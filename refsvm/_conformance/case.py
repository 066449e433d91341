"""A case, the problem that it is for a trainer with a given greeting, and its replay file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec.structs import asdict

from refsvm._api.check import DEFAULT_TOL
from refsvm._conformance.protocol import FAMILY_TASKS, KERNELS, TASKS, Greeting, Request
from refsvm._diagnosis.causes.costs import NAMED
from refsvm._errors import InputError
from refsvm._io.files import place_of, read_bytes
from refsvm._io.writing import write_atomically
from refsvm._trusted import formulations, kernels
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.schema import Strict

REPLAY_VERSION = 1

_FORMULATIONS: dict[str, type[formulations.Solvable]] = {
    "classification": formulations.SoftMargin,
    "regression": formulations.Regression,
    "nu_classification": formulations.NuSoftMargin,
    "nu_regression": formulations.NuRegression,
    "one_class": formulations.OneClass,
    "crammer_singer": formulations.CrammerSinger,
}


@dataclass(frozen=True, repr=False)
class Case:
    """One problem for a trainer. `id` is stable, and `catches` names the kind of bug it is for."""

    id: str
    catches: str
    _request: Request
    _suite: str = "core"
    _tol: float = DEFAULT_TOL
    _rule: str | None = None
    """The verdict rule, where the user has named one."""

    def __repr__(self) -> str:
        is_small = len(self._request.X) * len(self._request.X[0]) <= 24
        return f"<Case {self.id}{f': {self._request}' if is_small else ''}>"


def reason_to_skip(case: Case, greeting: Greeting) -> str | None:
    """Say what the case needs and the greeting does not declare, if anything."""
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


def problem_of(request: Request, greeting: Greeting) -> formulations.Solvable:
    """The request and the greeting call the arguments of a formulation by their own names."""
    given = asdict(greeting) | asdict(request) | {"kernel": _kernel_of(request)}
    if request.C is not None and greeting.cost != "C":
        weights = request.weights
        given["C"] = NAMED[greeting.cost][0](request.C, sum(map(bool, weights)), sum(weights))
    if greeting.loss != "logistic":
        loss = "epsilon_insensitive" if request.has_targets else "hinge"
        given["loss"] = f"squared_{loss}" if greeting.loss.startswith("squared") else loss
    if greeting.penalty != "elasticnet":
        given["l1_ratio"] = None
    kind = formulations.HardMargin if request.is_hard else _FORMULATIONS[request.task]
    return kind(**{name: given[name] for name in kind._arguments if name in given})


def _kernel_of(request: Request) -> kernels.Kernel:
    spec = request.kernel
    if spec.type == "poly":
        return kernels.Polynomial(spec.degree, coef0=spec.coef0, gamma=spec.gamma)  # type: ignore[arg-type]
    return kernels.RBF(gamma=spec.gamma) if spec.type == "rbf" else kernels.Linear()


class ReplayJson(Strict):
    format_version: int
    kind: Literal["replay"]
    id: Annotated[str, msgspec.Meta(max_length=200)]
    tol: Annotated[float, msgspec.Meta(gt=0, lt=1)]
    request: Request


def write_replay(path: str | Path, case: Case) -> None:
    stored = ReplayJson(REPLAY_VERSION, "replay", case.id, case._tol, case._request)
    write_atomically(path, documents.encode(stored))


def read_replay(path: str | Path) -> Case:
    data, place = read_bytes(path), place_of(path)
    stored = documents.decode(data, place, ReplayJson, "a refsvm replay file", REPLAY_VERSION)
    try:
        _validate(stored.request)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    suite = "starter" if stored.id.startswith("shrunk/starter/") else "core"
    return Case(stored.id, "replay", stored.request, suite, stored.tol)


def _validate(request: Request) -> None:
    if (request.nu is None) == (request.task.startswith("nu_") or request.task == "one_class"):
        raise InputError("nu goes with the nu forms and one_class, and they need it.")
    if (request.has_targets or request.has_scores) and request.C is None:
        raise InputError(f"{request.task} needs a C.")
    if not (request.has_targets or request.has_scores) and not set(request.y) <= {-1, 1}:
        raise InputError("the labels in y must be -1 and 1.")
    if request.task != "regression" and request.epsilon is not None:
        raise InputError("only regression takes an epsilon.")
    if request.is_hard and request.sample_weight is not None:
        raise InputError("the hard margin takes no sample_weight.")
    problem_of(request, Greeting(kernels=KERNELS, intercept="none"))
    if {len(row) for row in request.probe} != {len(request.X[0])}:
        raise InputError("probe needs at least one row, and as many columns as X.")
