"""A model file and its training data, in refsvm's terms: what every file format is read into."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._io.dataset import Dataset
from refsvm._text import quoted
from refsvm._trusted.arithmetic.rationals import Array
from refsvm._trusted.model import Model


@dataclass(frozen=True, eq=False, kw_only=True)
class Reading:
    X: Array
    y: Array
    kind: type
    """The class of the problem."""
    labels: Sequence[Any] | None
    """The model's classes. None for regression, and for a model that goes with any two labels."""
    parts: Mapping[Any, Model]
    """Keyed as a multiclass problem's parts are; a lone function is under None."""
    stated: Mapping[str, Any] = field(default_factory=dict)
    """The problem's arguments that the file gives."""
    assumed: Mapping[str, tuple[Any, str]] = field(default_factory=dict)
    """Those that it cannot give: the tool's default, and the sentence that says so."""
    digits: Sequence[int] = (17,)
    """The significant digits to which support vectors may have been rounded, likeliest first."""
    header_digits: int = 17
    """Likewise for b and gamma."""
    notes: tuple[str, ...] = ()
    is_linear_solver: bool = False
    """Whether the trainer is known to work on w, with no kernel values."""


def whole_labels(data: Dataset, tool: str) -> tuple[Array, tuple[str, ...]]:
    """Class labels as LIBSVM and LIBLINEAR take them, and a note if that changes any."""
    y = numeric_labels(data, f"a {tool} model")
    whole = np.trunc(y) + 0.0
    notes = tuple(
        f"{tool} cuts class labels to whole numbers, so {y[row]:g} (line {data.lines[row]}) "
        f"is read as {whole[row]:g}"
        for row in np.flatnonzero(whole != y)[:1]
    )
    return whole, notes


def numeric_labels(data: Dataset, purpose: str) -> Array:
    assert data.y is not None
    if data.y.dtype.kind not in "fiu":
        raise InputError(
            f"{data.source}, line {data.lines[0]}: the label {quoted(str(data.y[0]))} is text, "
            f"and {purpose} needs numbers."
        )
    return data.y


def default_epsilon(tool: str) -> dict[str, tuple[Any, str]]:
    return {
        "epsilon": (
            0.1,
            f"the file does not record epsilon, so {tool}'s default of 0.1 is assumed; "
            "if it was another, pass --epsilon",
        )
    }


def require_points(data: Dataset) -> None:
    if data.precomputed:
        raise InputError(f"{data.source}: holds a precomputed kernel, and the model has its own.")
