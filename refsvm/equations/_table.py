"""The table from an equation's number, or an unnumbered topic, to its functions."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])

_TOPICS = (
    "classification",
    "margin",
    "three-cases",
    "mercer",
    "losses",
    "probabilities",
    "one-vs-rest",
    "regression",
    "nu",
    "one-class",
    "general-form",
    "sparse-penalties",
    "logistic",
    "crammer-singer",
    "multinomial",
)
_functions: dict[int | str, tuple[Callable[..., Any], ...]] = dict.fromkeys(
    (*range(1, 35), *_TOPICS), ()
)

FUNCTIONS: Mapping[int | str, tuple[Callable[..., Any], ...]] = MappingProxyType(_functions)
"""The functions of each of (1)-(34), and then of each topic that the lecture does not number."""


def equation(*keys: int | str) -> Callable[[_Function], _Function]:
    """Enter a function in the table under these numbers and topics, and leave it unchanged."""

    def enter(function: _Function) -> _Function:
        for key in keys:
            _functions[key] += (function,)
        return function

    return enter
