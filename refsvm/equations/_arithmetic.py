"""The few operations that each number type does its own way. A new type registers itself here."""

from functools import singledispatch
from typing import Any, TypeAlias

import numpy as np

Scalar: TypeAlias = Any
Vector: TypeAlias = Any
Matrix: TypeAlias = Any


@singledispatch
def positive_part(t: Any) -> Any:
    """max(t, 0), written without a comparison, which an Arb ball cannot always answer."""
    return (t + abs(t)) / 2


@singledispatch
def exp(t: Any) -> Any:
    """e to the power t."""
    return t.exp() if hasattr(t, "exp") else np.exp(t)
