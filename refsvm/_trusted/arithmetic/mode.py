"""The processor's floating-point mode, which any library in the process can change at any time.

Bounds in floats need the standard mode: rounding to nearest, with subnormal floats. Exact
arithmetic works in every mode, as long as it is given no subnormal that the processor would take
for zero. The mode belongs to the thread, so it is asked for anew at each use.
"""

import re
import sys
from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np

from refsvm._errors import UndecidedError

LEAST_NORMAL = sys.float_info.min
EPSILON = sys.float_info.epsilon


class OutOfReachError(ArithmeticError):
    """This tier cannot bound the result: an overflow, a divisor near zero, or too much work."""


class ModeError(OutOfReachError, UndecidedError):
    """The mode is in the way. If no other tier takes over, that is the user's answer."""


def flushes() -> bool:
    """Whether subnormal results (FTZ) or operands (DAZ) are taken for zero."""
    return LEAST_NORMAL / 4 * 4 != LEAST_NORMAL


def rounds_to_nearest() -> bool:
    return 1 + EPSILON / 4 == 1 - EPSILON / 8


def complaint() -> str:
    """What is not standard about the mode. Empty if it is standard."""
    if not flushes() and rounds_to_nearest():
        return ""
    habit = "flushes subnormal floats to zero" if flushes() else "does not round to nearest"
    return f"the processor is not in its standard floating-point mode: it {habit}"


def aside() -> str:
    """A remark on the mode, to end a message that says what exact arithmetic could not do."""
    return f" (floats are of no use, since {complaint()})" if complaint() else ""


def require_standard_mode() -> None:
    if flushes() or not rounds_to_nearest():
        raise ModeError(complaint())


def require_readable(*values: object) -> None:
    """Refuse subnormals that would be taken for zero, wherever in these values they are."""
    if flushes() and any(map(_has_subnormal, values)):
        raise ModeError(f"A number is subnormal, and {complaint()}.")


def require_parsable(text: bytes) -> None:
    """Reading a decimal rounds as the mode says. A subnormal has a long exponent or many zeros."""
    if not rounds_to_nearest() or (flushes() and re.search(rb"[eE]-\d{3}|0{200}", text)):
        raise ModeError(f"Decimal numbers could be misread, since {complaint()}.")


def _has_subnormal(value: Any) -> bool:
    """Reads the bits of each float, since in this mode no comparison can be believed."""
    if isinstance(value, float | np.floating) or hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind != "f" or array.itemsize > 8:
            return array.dtype == object and any(map(_has_subnormal, array.flat))
        unsigned = array.view(array.dtype.str.replace("f", "u")) << 1
        return bool(np.any((unsigned > 0) & (unsigned < 2 << np.finfo(array.dtype).nmant)))
    if hasattr(value, "tocoo"):
        return _has_subnormal(value.tocoo().data)
    if isinstance(value, list | tuple):
        return any(map(_has_subnormal, value))
    if isinstance(value, Mapping):
        return _has_subnormal(list(value.items()))
    has_state = is_dataclass(type(value)) or hasattr(value, "__setstate__")
    return has_state and _has_subnormal(value.__getstate__())
