"""The list of figures, and how each becomes a small file that knows what it was drawn from."""

import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path

from matplotlib.figure import Figure
from PIL import Image, PngImagePlugin

from refsvm._study.plots import add_legend, canvas
from tools.book import methods
from tools.book.figures import curves, duality, kernels, margins, overview, verdict
from tools.book.samples import RUNNING_DATA

FIGURES: dict[str, tuple[Callable[[Figure], None], float, float]] = {
    "distance": (margins.distance, 6, 5.2),
    "margin": (margins.margin, 6, 5.6),
    "slack": (margins.slack, 6.6, 6.2),
    "cost": (margins.cost, 9, 3.9),
    "one-vs-rest": (margins.one_vs_rest, 6.6, 5.8),
    "intercept": (curves.intercept, 6, 3.8),
    "losses": (curves.losses, 8.4, 3.5),
    "regression": (curves.regression, 6, 4.4),
    "features": (kernels.features, 8.4, 3.9),
    "rbf": (kernels.rbf, 7, 7.4),
    "duality": (duality.duality, 8.4, 4.2),
    "hulls": (duality.hulls, 6.4, 5.8),
    "smo": (duality.smo, 8.4, 3.6),
    "cross-validation": (curves.cross_validation, 6, 3.8),
    "verdict": (verdict.verdict, 7.2, 2.5),
    "map": (overview.lecture_map, 8.6, 12),
}
"""The function that draws each, and its width and height in inches."""

WIDE = [name for name, (_, width, _) in FIGURES.items() if width >= 7 and name != "map"]
"""The figures whose labels a phone would shrink too far. The site has a narrow form of each."""

NARROW_WIDTH, NARROW_PANEL_HEIGHT = 4.8, 3.2


def draw_figure(name: str, path: Path, *, narrow: bool = False) -> None:
    """Write a PNG file with a small palette, since the figures ship in the wheel."""
    draw, width, height = FIGURES[name]
    with canvas(path, width, height) as figure:
        draw(figure)
        if narrow:
            _stack_panels(figure)

    notes = PngImagePlugin.PngInfo()
    notes.add_text("Source", _fingerprint(name))
    with Image.open(path) as image:
        small = image.convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1)
    small.save(path, pnginfo=notes, optimize=True)


def is_current(name: str, path: Path) -> bool:
    """Whether today's code drew the file. Pixels vary between machines, so they cannot say."""
    return path.is_file() and _fingerprint(name).encode() in path.read_bytes()


def _stack_panels(figure: Figure) -> None:
    """Put the panels one above another, each with the labels that it shared with its neighbour."""
    panels = figure.axes
    figure.set_size_inches(NARROW_WIDTH, NARROW_PANEL_HEIGHT * len(panels) + 0.8)
    for axes, place in zip(panels, figure.add_gridspec(len(panels), 1), strict=True):
        axes.set_subplotspec(place)
        axes.tick_params(labelleft=True, labelbottom=True)
        axes.set_ylabel(axes.get_ylabel() or panels[0].get_ylabel())
    if figure.legends:
        figure.legends.clear()
        add_legend(figure, columns=2)


def _fingerprint(name: str) -> str:
    draw, *size = FIGURES[name]
    code = "".join(Path(inspect.getfile(each)).read_text("utf-8") for each in (draw, methods))
    graph = [(page.heading, page.section, page.uses) for page in overview.mapped_pages()]
    data = graph if name == "map" else RUNNING_DATA
    return hashlib.sha256(repr((name, size, code.split(), data)).encode()).hexdigest()[:16]
