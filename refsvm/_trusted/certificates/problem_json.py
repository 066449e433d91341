"""Problems and kernels, to and from their JSON form."""

from typing import Any

from refsvm._errors import InputError
from refsvm._trusted.arithmetic.rationals import objects
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.schema import KernelJson, ProblemJson
from refsvm._trusted.formulations import HardMargin, Hinge, Regression, SoftMargin
from refsvm._trusted.formulations.multiclass import OneVsOne, OneVsRest, Problem
from refsvm._trusted.kernels import RBF, Kernel, Linear, Polynomial, Precomputed

_COSTS = {"C", "loss", "intercept", "intercept_scaling"}
_WEIGHTS = {"sample_weight", "class_weight"}
_PROBLEMS: dict[Any, tuple[Any, set[str], set[str]]] = {
    "hard_margin": (HardMargin, set(), set()),
    "soft_margin": (SoftMargin, _COSTS, _WEIGHTS),
    "hinge": (Hinge, {"lam"}, set()),
    "regression": (Regression, _COSTS | {"epsilon"}, {"sample_weight"}),
    "one_vs_rest": (OneVsRest, _COSTS, _WEIGHTS),
    "one_vs_one": (OneVsOne, _COSTS, _WEIGHTS),
}
"""For each type: its class, the keys that it needs, and those that it may have."""

_KERNELS: dict[Any, tuple[Any, set[str]]] = {
    "linear": (Linear, set()),
    "poly": (Polynomial, {"degree", "gamma", "coef0"}),
    "rbf": (RBF, {"gamma"}),
    "precomputed": (Precomputed, set()),
}
_NUMBERS = {"C", "lam", "epsilon", "intercept_scaling", "gamma", "coef0"}


def write_kernel(kernel: Kernel) -> KernelJson:
    name = next(name for name, (kind, _) in _KERNELS.items() if isinstance(kernel, kind))
    return KernelJson(type=name, **_written(kernel, _KERNELS[name][1]))


def read_kernel(stored: KernelJson) -> Kernel:
    kind, needed = _KERNELS[stored.type]
    return kind(**_read(stored, needed, set()))


def write_problem(problem: Problem) -> ProblemJson:
    name = next(name for name, entry in _PROBLEMS.items() if isinstance(problem, entry[0]))
    fields = _written(problem, _PROBLEMS[name][1] | _PROBLEMS[name][2])
    if "sample_weight" in fields:
        fields["sample_weight"] = documents.write_numbers(fields["sample_weight"])
    if "class_weight" in fields:
        labels = documents.write_labels(objects(list(fields["class_weight"])))
        weights = map(documents.write_number, fields["class_weight"].values())
        fields["class_weight"] = list(zip(labels, weights, strict=True))
    write_y = documents.write_numbers if name == "regression" else documents.write_labels
    X, kernel = documents.write_matrix(problem.X), write_kernel(problem.kernel)
    return ProblemJson(type=name, kernel=kernel, y=write_y(problem.y), X=X, **fields)


def read_problem(stored: ProblemJson) -> Problem:
    kind, needed, optional = _PROBLEMS[stored.type]
    fields = _read(stored, needed, optional)
    if stored.sample_weight is not None:
        fields["sample_weight"] = documents.read_numbers(stored.sample_weight, "sample_weight")
    if stored.class_weight is not None:
        fields["class_weight"] = {
            label: documents.read_number(weight, "a class_weight")
            for label, weight in stored.class_weight
        }
    y = documents.read_numbers(stored.y, "y") if kind is Regression else stored.y
    X = documents.read_matrix(stored.X, "X")
    return kind(X, y, kernel=read_kernel(stored.kernel), **fields)


def _written(value: Any, names: set[str]) -> dict[str, Any]:
    fields = {name: getattr(value, name) for name in names}
    return {
        name: documents.write_number(field) if name in _NUMBERS else field
        for name, field in fields.items()
        if field is not None
    }


def _read(stored: Any, needed: set[str], optional: set[str]) -> dict[str, Any]:
    names = set(stored.__struct_fields__) - {"type", "kernel", "X", "y"}
    given = {name for name in names if getattr(stored, name) is not None}
    for name in sorted(needed - given):
        raise InputError(f'type "{stored.type}" needs the key "{name}".')
    for name in sorted(given - needed - optional):
        raise InputError(f'type "{stored.type}" does not take the key "{name}".')
    fields = {name: getattr(stored, name) for name in given}
    return fields | {name: documents.read_number(fields[name], name) for name in given & _NUMBERS}
