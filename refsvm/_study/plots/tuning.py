"""The picture of a search for C: the proven band of held-out errors."""

from itertools import cycle, groupby
from pathlib import Path

from refsvm._api.tune import Tuning
from refsvm._study.plots.canvas import PALETTE, add_legend, canvas


def plot_tuning(tuning: Tuning, path: str | Path) -> None:
    """Draw the band that holds the errors at every C, or a grid's values, for each kernel."""
    name, by_kernel = tuning.parameter, groupby(tuning.bands, lambda band: band.kernel)
    with canvas(path, 7.5, 4.5) as figure:
        axes = figure.subplots()
        for colour, (kernel, bands) in zip(cycle(PALETTE), by_kernel):
            ends = [(end, band) for band in bands for end in (band.low, band.high)]
            at, least, most = zip(
                *((end, band.least, band.most) for end, band in ends), strict=True
            )
            if tuning.is_grid:
                axes.vlines(at, least, most, color=colour, alpha=0.25, linewidth=5)
            else:
                axes.fill_between(at, least, most, color=colour, alpha=0.25, linewidth=0)
            known = [(end, band.most) for end, band in ends if band.most <= band.least * 1.001]
            axes.plot(*zip(*known, strict=True), ".", color=colour, markersize=4, label=str(kernel))
        value = getattr(tuning, name)
        axes.plot(value, tuning.errors, "k*", markersize=11, label=f"chosen: {name} = {value:g}")
        axes.axhline(
            tuning.least_errors, color="k", linewidth=0.7, linestyle=":", label="none has fewer"
        )
        # The band is wide where C is soon proven to lose, and must not flatten the valley.
        top = max(1.3 * max(band.least for band in tuning.bands), 2 * tuning.errors + 1)
        top = min(top, 4 * tuning.errors + 5)
        axes.set_ylim(0, top if top < float("inf") else None)
        what = "squared error" if tuning.problem._has_targets else "errors"
        axes.set(xlabel=name, ylabel=f"{what} in {tuning.held_out:,} held-out rows")
        axes.set_xscale("log" if name == "C" else "linear")
        axes.xaxis.set_major_formatter("{x:g}")
        is_narrow = tuning.bands[-1].high < 10 * tuning.bands[0].low
        axes.xaxis.set_minor_formatter("{x:g}" if is_narrow else "")
        axes.set_title("The errors are proven to be at the dots, and within the shading")
        add_legend(figure, 3)
