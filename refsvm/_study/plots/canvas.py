"""A styled figure that ends up in a file, and the colours that every picture shares."""

from __future__ import annotations

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from refsvm._errors import InputError
from refsvm._extras import require
from refsvm._io.writing import write_atomically
from refsvm._text import printable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.figure import Figure

Style: TypeAlias = dict[str, Any]
"""Keyword arguments for Matplotlib."""

# The palette of Okabe and Ito, which stays distinct under colour blindness. Shapes differ too.
BLUE, ORANGE, GREEN, PINK, SKY, RED = PALETTE = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
)
GREY = "#666666"
MARKERS = "o^sDvP*"

_UNDATED = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.titlesize": "medium",
    "legend.frameon": False,
    "savefig.dpi": 130,
    "svg.fonttype": "none",
    "svg.hashsalt": "refsvm",
    "text.parse_math": False,
}


def check_plot_path(path: str | Path) -> None:
    """Raise InputError now if a plot could not be written there later."""
    place, target = printable(str(path)), Path(os.path.realpath(str(path).replace("\0", "")))
    if _format_of(path) not in _UNDATED:
        raise InputError(f"{place}: a plot's name must end in .png, .svg or .pdf.")
    if os.path.isdir(target):
        raise InputError(f"{place}: cannot be written: it is a folder.")
    if not os.path.isdir(target.parent):
        raise InputError(f"{place}: cannot be written: its folder does not exist.")
    if not os.access(target if os.path.exists(target) else target.parent, os.W_OK):
        raise InputError(f"{place}: cannot be written: permission denied.")
    require("matplotlib", "plot", "Drawing a plot")


@contextmanager
def canvas(path: str | Path, width: float, height: float) -> Iterator[Figure]:
    """A Matplotlib figure of that size in inches, which is saved when the block ends."""
    check_plot_path(path)
    from matplotlib import style
    from matplotlib.figure import Figure

    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        image, kind = io.BytesIO(), _format_of(path)
        figure.savefig(image, format=kind, metadata=_UNDATED[kind])
    write_atomically(path, image.getvalue())


def add_legend(figure: Figure, columns: int = 4) -> None:
    """One legend below all the panels, with each label once."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def class_style(place: int) -> Style:
    """The colour and the marker of a class."""
    return {"color": PALETTE[place % len(PALETTE)], "marker": MARKERS[place % len(MARKERS)]}


def _format_of(path: str | Path) -> str:
    return Path(path).suffix.lower().removeprefix(".")
