"""Whatever a test passes as its trainer, made into one."""

import atexit
import os
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import msgspec

from refsvm._conformance import estimator
from refsvm._conformance.child import Child
from refsvm._conformance.child_protocol import KERNELS, TASKS, Greeting
from refsvm._conformance.in_process import Function
from refsvm._conformance.judging import Trainer
from refsvm._errors import InputError
from refsvm._trusted.validation import choice, shown

PLAIN = Greeting(kernels=KERNELS)
"""What a function is taken to solve: hinge classification with a free intercept."""


def trainer_of(given: Any, declared: Mapping[str, Any], timeout: float, forked: bool) -> Trainer:
    if isinstance(given, list | tuple) and given:
        if declared:
            raise InputError("A command declares what it solves in its greeting, not by keyword.")
        child = _started(tuple(map(os.fspath, given)), timeout, os.getcwd())
        if isinstance(child, str):
            raise InputError(child)
        return child
    if hasattr(given, "fit") and hasattr(given, "get_params") and not isinstance(given, type):
        greeting = greeting_with(estimator.greeting_of(given), declared)
        return Function(partial(estimator.fit, given), greeting, timeout, forked)
    if callable(given) and not isinstance(given, type):
        return Function(given, greeting_with(PLAIN, declared), timeout, forked)
    raise InputError(
        "A trainer is a function, an estimator such as SVC(), or a command as a list of words, "
        f"not {shown(given)}."
    )


def greeting_with(base: Greeting, declared: Mapping[str, Any]) -> Greeting:
    """Unlike on the wire, a name that is not known here is a mistake."""
    for name in declared:
        choice(name, "A declaration", Greeting.__struct_fields__)
    try:
        greeting = msgspec.convert({**msgspec.structs.asdict(base), **declared}, Greeting)
    except msgspec.ValidationError as error:
        raise InputError(f"The declaration cannot be used: {error}.") from None
    for name, known in (("kernels", KERNELS), ("tasks", TASKS)):
        for entry in getattr(greeting, name) or [None]:
            choice(entry, f"Each of {name}", known)
    return greeting


@cache
def _started(command: Sequence[str], timeout: float, folder: str) -> Child | str:
    """One process serves every test. One that does not greet is not waited for again."""
    try:
        child = Child(command, timeout)
    except InputError as error:
        return str(error)
    atexit.register(child.close)
    return child
