"""The table from an equation's number, or an unnumbered topic, to its functions."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import ParamSpec

from refsvm.equations._arithmetic import Result

_Given = ParamSpec("_Given")

_functions: dict[int | str, tuple[Callable[..., Result], ...]] = dict.fromkeys(range(1, 35), ())

FUNCTIONS: Mapping[int | str, tuple[Callable[..., Result], ...]] = MappingProxyType(_functions)
"""The functions of each of (1)-(34), and then of each topic that the lecture does not number."""


def equation(*keys: int | str) -> Callable[[Callable[_Given, object]], Callable[_Given, Result]]:
    """Enter a function in the table under these numbers and topics, and leave it unchanged."""

    def enter(function: Callable[_Given, object]) -> Callable[_Given, Result]:
        for key in keys:
            _functions[key] = (*_functions.get(key, ()), function)
        return function

    return enter
