"""The map of which page builds on which. The arrows come from contents.toml."""

import textwrap

from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from refsvm._study.course import Page, pages
from refsvm._study.plots import GREY, PALETTE, add_legend

_GRID = """
introduction         .                  .                  .               .
01-discriminant      02-distance        03-widest-margin   04-scale        .
.                    .                  06-07-inverse-norm 05-constraints  .
16-primal-prediction .                  08-09-primal       .               23-slack
.                    .                  10-lagrangian      .               .
17-dual-prediction   11-weights         12-balance         cross-validation 24-26-soft-margin
.                    duality            13-15-dual         .               .
21-intercept         .                  18-20-kkt          27-29-soft-dual 34-hinge
22-mean-intercept    .                  three-cases        .               .
.                    30-soft-prediction smo                regression      losses
.                    31-features        one-vs-rest        .               probabilities
33-rbf               32-kernel          .                  .               .
mercer               .                  .                  .               .
"""


def mapped_pages() -> list[Page]:
    """The pages of the lecture itself."""
    return [page for page in pages() if not page.section.startswith("Beyond the lecture")]


def lecture_map(figure: Figure) -> None:
    axes = figure.subplots()
    rows = [line.split() for line in _GRID.strip().splitlines()]
    places = {name: (x, -y) for y, row in enumerate(rows) for x, name in enumerate(row)}
    colours = dict(
        zip(dict.fromkeys(page.section for page in mapped_pages()), PALETTE, strict=False)
    )
    boxes = {}
    for page in mapped_pages():
        colour = colours[page.section]
        look = {"boxstyle": "round,pad=0.4", "facecolor": to_rgba(colour, 0.2), "edgecolor": colour}
        title = textwrap.fill(page.title.replace(" / ", "/"), 17)
        text = "\n".join(filter(None, [page.numbers, title]))
        boxes[page.name] = axes.text(
            *places[page.name], text, ha="center", va="center", size=8.5, bbox=look
        )
        axes.plot([], [], "s", color=colour, label=page.section)
    for page in mapped_pages():
        for source in page.uses:
            ends = {"patchA": boxes[source].get_bbox_patch()}
            ends["patchB"] = boxes[page.name].get_bbox_patch()
            arrow = {"arrowstyle": "-|>", "color": GREY, "linewidth": 1} | ends
            axes.annotate("", places[page.name], places[source], arrowprops=arrow, zorder=4)
    axes.set(xlim=(-0.5, len(rows[0]) - 0.5), ylim=(0.5 - len(rows), 0.5))
    axes.set_axis_off()
    add_legend(figure, 4)
