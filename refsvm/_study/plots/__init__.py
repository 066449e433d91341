"""Pictures of a user's own solution or model. Matplotlib is imported only when one is drawn."""

from refsvm._study.plots.canvas import check_plot_path
from refsvm._study.plots.results import plot_check, plot_solution
from refsvm._study.plots.tuning import plot_tuning

__all__ = ["check_plot_path", "plot_check", "plot_solution", "plot_tuning"]
