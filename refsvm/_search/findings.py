"""Broken conditions, put into words that can be checked with pencil and paper."""

import numpy as np

from refsvm._io.report import Finding
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.rules.kkt import STRICTER, TOGETHER, Condition


def finding_of(condition: Condition, terms: Terms, tol: float, broken: int) -> Finding:
    """About the entry with the largest residual, out of `broken` that are too large."""
    residuals = approximate(np.atleast_1d(condition.residual.lo))
    worst = int(residuals.argmax())
    value = nearest(np.atleast_1d(condition.value.middle)[worst])
    row = None if condition.rows is None else int(condition.rows[worst])
    code, share = condition.code, tol / residuals[worst]
    balance = 12 if terms.is_hard else 29
    if code in ("inside_margin", "beyond_margin"):
        equation = 19 if code == "inside_margin" else 20
        value, bound, text = _margin(terms, worst, value, share, equation == 19)
    elif code == "negative_alpha":
        equation, bound = 18, value * share
        text = f"has alpha = {value:.6g}; it cannot be negative"
    elif code == "alpha_above_c":
        cost = terms.cost(approximate)[worst]
        equation, bound = 28, cost * (1 + tol / STRICTER)
        text = f"has alpha = {value:.8g}; it must be at most its C = {cost:.8g}"
    elif code == "weightless_row":
        equation, bound = 28, value * share
        text = f"has no weight, but its coefficient is {value:.6g}"
    elif code == "imbalance":
        equation, bound = balance, value * share
        text = f"sum alpha y = {value:.6g}; it must be within {abs(bound):.2g} of 0"
    elif code == "intercept":
        equation, bound = None, value * share
        wanted = f"{nearest(terms.constant):g} * sum alpha y" if terms.constant else "0"
        text = f"b must be {wanted} in this problem, but it is off by {value:.6g}"
    elif code == "drift":
        equation, bound = balance, value * share
        text = (
            f"alpha is outside its constraints by {value:.3g}; on this data, more than "
            f"{bound:.2g} is enough to move f"
        )
    else:
        equation, bound = 20, tol * TOGETHER
        text = (
            f"the rows' errors together can move f by {value:.3g}; at most {bound:.3g} is allowed"
        )
    if broken > 1:
        text += f" (the worst of {broken:,} rows)"
    return Finding(code, text, equation, row, float(value), float(bound))


def _margin(
    terms: Terms, term: int, surplus: float, share: float, is_short: bool
) -> tuple[float, float, str]:
    """The surplus in the reader's terms: y f(x), or in regression the error on the term's side."""
    if terms.power == 2:
        slack = "alpha / (2 C) is its slack"
        state = f"but {slack} under this loss, and is too {'small' if is_short else 'large'}"
    elif is_short:
        state = "with alpha < C" if terms.is_boxed else "under a hard margin"
    else:
        state = "with alpha > 0"
    if terms.is_regression:
        name = "y - f(x)" if terms.sign[term] > 0 else "f(x) - y"
        edge = nearest(terms.epsilon)
        value, bound, is_low = edge - surplus, edge - surplus * share, not is_short
    else:
        name, value, bound, is_low = "y f(x)", 1 + surplus, 1 + surplus * share, is_short
    text = f"has {name} = {value:.6g} {state}"
    if terms.power == 1:
        text += f"; it must be at {'least' if is_low else 'most'} {bound:.6g}"
    return value, bound, text
