"""Where nu is so small that the optimum is w = 0, and f tells no two points apart."""

import math

from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rationals import round_up
from refsvm._trusted.bounds.optimum import Enclosure

NOTHING = 2.0**-20
"""A w of this share of its greatest length counts as 0: float64 leaves 2^-40 of |w|^2 in doubt."""


def triviality(enclosure: Enclosure) -> str:
    """The sentence that says so, if the enclosure shows it. The optimum is -|w|^2 / 2."""
    problem, optimum = enclosure.problem, enclosure.objective
    terms = problem.terms
    if not terms.is_homogeneous or optimum.hi < 0:
        return ""
    try:
        length = (-2 * optimum.lower).sqrt()
        greatest = problem.spread.max().sqrt() * terms.intercept.total_price
        if not length.hi <= (greatest * NOTHING).lo:
            return ""
    except OutOfReachError:
        return ""
    size = round_up(length.hi.item())
    shown = f"|w| < {10 ** math.floor(math.log10(size) + 1):g}" if size else "w = 0"
    advice = (
        "The classes overlap by more than nu: raise it, or use a richer kernel"
        if terms.intercept.has_margin
        else "The origin lies among the rows: use the RBF kernel, or do not centre the data"
    )
    return f"The solution is trivial at this nu: the optimum has {shown}, and no margin. {advice}."
