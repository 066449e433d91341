"""Whatever a test passes as its trainer, made into one."""

import atexit
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import msgspec

from refsvm._conformance import estimator
from refsvm._conformance.child import Child
from refsvm._conformance.child_protocol import FAMILY_TASKS, KERNELS, TASKS, Greeting
from refsvm._conformance.in_process import Function
from refsvm._conformance.judging import Trainer
from refsvm._errors import InputError
from refsvm._trusted.validation import choice, shown

PLAIN = Greeting(kernels=KERNELS)
"""What a function is taken to solve: hinge classification with a free intercept."""

FIRST = Greeting(kernels=("linear",))
"""The same under the starter suite, where other kernels have to be asked for."""


def trainer_of(
    given: Any, declared: Mapping[str, Any], timeout: float, forked: bool, suite: str = "core"
) -> Trainer:
    if not (isinstance(given, list | tuple) and given):
        return replace(function_of(given, declared, suite), timeout=timeout, forked=forked)
    if declared:
        raise InputError("A command declares what it solves in its greeting, not by keyword.")
    child = _started(tuple(map(os.fspath, given)), timeout, os.getcwd())
    if isinstance(child, str):
        raise InputError(child)
    return child


def function_of(given: Any, declared: Mapping[str, Any], suite: str) -> Function:
    """What is declared overrides the trainer's attribute `greeting`, and that the defaults."""
    own = getattr(given, "greeting", None)
    declared = {**own, **declared} if isinstance(own, Mapping) else declared
    if isinstance(given, type | str | list | tuple | Mapping | os.PathLike | None):
        raise InputError(
            "A trainer is a function, an estimator such as SVC(), or a command as a list of "
            f"words, not {shown(given)}."
        )
    if callable(given) and not (hasattr(given, "fit") and hasattr(given, "get_params")):
        return Function(given, greeting_with(FIRST if suite == "starter" else PLAIN, declared))
    greeting = greeting_with(estimator.greeting_of(given), declared)
    return Function(partial(estimator.fit, given), greeting)


def greeting_with(base: Greeting, declared: Mapping[str, Any]) -> Greeting:
    """Unlike on the wire, a name that is not known here is a mistake."""
    for name in declared:
        choice(name, "A declaration", Greeting.__struct_fields__)
    try:
        greeting = msgspec.convert({**msgspec.structs.asdict(base), **declared}, Greeting)
    except msgspec.ValidationError as error:
        raise InputError(f"The declaration cannot be used: {error}.") from None
    for name, known in (("kernels", KERNELS), ("tasks", TASKS + FAMILY_TASKS)):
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
