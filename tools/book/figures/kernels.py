"""Curved boundaries."""

import numpy as np
from matplotlib.figure import Figure

from refsvm import equations as eq
from refsvm._api.solve import solve
from refsvm._study.plots import GREY, add_legend, draw_model, draw_rows
from refsvm._study.scene import Scene
from refsvm._trusted.formulations import HardMargin, SoftMargin
from refsvm._trusted.kernels import RBF
from tools.book.samples import running_data


def features(figure: Figure) -> None:
    before, after = figure.subplots(1, 2)
    scene = Scene(HardMargin(*running_data("three points")))
    x = scene.points[:, 0]
    before.axhline(0, color=GREY, linewidth=1)
    draw_rows(before, scene, (x, 0 * x))
    before.set(xlabel="x", xlim=(-1.5, 1.5), yticks=[], title="before: no threshold separates them")
    before.spines["left"].set_visible(False)

    lifted = HardMargin(np.transpose(eq.quadratic_features(x)[1:]), scene.y)
    names = ["second feature, √2 x", "third feature, x²"]
    draw_model(after, Scene(lifted, names), solve(lifted).model)
    curve = eq.quadratic_features(np.linspace(-1.2, 1.2, 61))[1:]
    after.plot(*curve, color=GREY, linestyle=":", label="φ(x) for every x")
    after.set(aspect="auto", title="after φ: a line does (the first feature is always 1)")
    add_legend(figure, 5)


def rbf(figure: Figure) -> None:
    X, y = running_data("wave")
    panels = figure.subplots(2, 2, sharex=True, sharey=True).flat
    for axes, sigma in zip(panels, (0.12, 0.8, 4, 30), strict=True):
        problem = SoftMargin(X, y, C=10, kernel=RBF(sigma=sigma))
        draw_model(axes, Scene(problem), solve(problem).model)
        axes.set_title(f"σ = {sigma}, C = 10")
    add_legend(figure)
