"""The figures of the derivation pages. Every boundary in them is found by `solve`."""

from tools.book.figures.gallery import FIGURES, WIDE, draw_figure, is_current

__all__ = ["FIGURES", "WIDE", "draw_figure", "is_current"]
