"""The README's picture: two models of the same data, and what `check` says of each."""

from matplotlib.figure import Figure

from refsvm import RBF, SoftMargin, check, solve
from refsvm._study.plots import draw_model
from refsvm._study.scene import Scene
from tools.book.samples import running_data


def verdict(figure: Figure) -> None:
    X, y = running_data("wave")
    problem = SoftMargin(X, y, C=10, kernel=RBF(sigma=0.8))
    trainers = {"a right trainer": problem.C, "one that divides C by n": problem.C / len(y)}
    for axes, (name, C) in zip(figure.subplots(1, 2, sharey=True), trainers.items(), strict=True):
        model = solve(SoftMargin(X, y, C=C, kernel=problem.kernel)).model
        draw_model(axes, Scene(problem), model)
        axes.set(aspect="auto", title=f"{name}: {check(problem, model).verdict.upper()}, proven")
        axes.label_outer()
