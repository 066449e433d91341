"""Problems and kernels, from their JSON form. A class's fields are its keys."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.schema import KernelJson, ProblemJson
from refsvm._trusted.formulations import FORMULATIONS, Problem
from refsvm._trusted.kernels import KERNELS, Kernel

OPTIONAL = {"sample_weight", "class_weight"}
DEFAULTS = {"penalty": "l2", "l1_ratio": None}
"""Keys that the first release lacked. They are left out where they have these values."""
WORDS = {"loss", "penalty", "intercept", "degree"}
"""Keys that stand as they are. Any other that is not a list is an exact number."""


def keys_of(kind: Any) -> set[str]:
    """The parameters of a kind of problem or kernel."""
    return {field.name for field in fields(kind)} - {"y", "kernel", "classes"}


def read_kernel(stored: KernelJson) -> Kernel:
    kind, parameters = _read(stored, KERNELS, "The kernel's type")
    return kind(**parameters)


def read_problem(stored: ProblemJson) -> Problem:
    kind, parameters = _read(stored, FORMULATIONS, "The problem's type")
    if stored.sample_weight is not None:
        parameters["sample_weight"] = documents.read_numbers(stored.sample_weight, "sample_weight")
    if stored.class_weight is not None:
        parameters["class_weight"] = {
            label: documents.read_number(weight, "a class_weight")
            for label, weight in stored.class_weight
        }
        if len(parameters["class_weight"]) < len(stored.class_weight):
            raise InputError("class_weight names a label twice.")
    if kind._has_y != (stored.y is not None):
        verb = "needs" if kind._has_y else "does not take"
        raise InputError(f'type "{stored.type}" {verb} the key "y".')
    if stored.y is not None:
        if kind._has_targets and bool in set(map(type, stored.y)):
            raise InputError("y must hold numbers, and not true or false.")
        parameters["y"] = documents.read_numbers(stored.y, "y") if kind._has_targets else stored.y
    X = documents.read_matrix(stored.X, "X")
    return kind(X, kernel=read_kernel(stored.kernel), **parameters)


def _read(stored: Any, kinds: Mapping[str, Any], what: str) -> tuple[Any, dict[str, Any]]:
    kind = kinds[validation.choice(stored.type, what, kinds)]
    names = set(stored.__struct_fields__) - {"type", "kernel", "X", "y"}
    given = {name: getattr(stored, name) for name in names if getattr(stored, name) is not None}
    if missing := keys_of(kind) - OPTIONAL - DEFAULTS.keys() - given.keys():
        raise InputError(f'type "{stored.type}" needs the key "{min(missing)}".')
    if unknown := given.keys() - keys_of(kind):
        raise InputError(f'type "{stored.type}" does not take the key "{min(unknown)}".')
    numbers = given.keys() - WORDS - OPTIONAL
    return kind, given | {name: documents.read_number(given[name], name) for name in numbers}
