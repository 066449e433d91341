"""Rulings, put into words that can be checked with pencil and paper."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from refsvm._io.report import Finding
from refsvm._text import apart
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations import Hinge, Single
from refsvm._trusted.rules.candidate import Candidate, Condition
from refsvm._trusted.rules.constraints import own_multipliers
from refsvm._trusted.rules.gap import GapRule
from refsvm._trusted.rules.judge import Ruling
from refsvm._trusted.rules.kkt import Direction, KktRule
from refsvm._trusted.verdict import Verdict

LOOSE = 0.25
"""A model whose objective is too high, but that passes at this tolerance, stopped too early."""


def guarantee_of(ruling: Ruling, tol: float, reach: float | None) -> str:
    assert ruling.candidate is not None
    terms = ruling.candidate.problem.terms
    ease, moved = tol * terms.unit, "target" if terms.two_sided else "margin"
    if ruling.rule == "kkt":
        return (
            f"throughout the data, f is within {ease:.2g} of the exact optimum of this problem "
            f"with each {moved} moved by at most {2 * ease:.2g}"
        )
    return (
        f"on every training row f is within {(reach or math.sqrt(tol)) * terms.unit:.2g} of an "
        f"optimum's, and with each {moved} eased by {ease:.2g} the objective is within "
        f"{200 * tol:.2g}% of the optimum"
    )


def findings_of(
    ruling: Ruling, problem: Single, tol: float, achieved: float | None
) -> Iterator[Finding]:
    """Why the model did not pass under one rule."""
    if ruling.obstacle is not None:
        yield Finding(*ruling.obstacle)
        return
    assert ruling.candidate is not None
    if ruling.verdict == Verdict.UNDECIDED:
        is_near = all(each.code != "far_from_optimum" for each in ruling.conditions)
        text = "The optimum is not enclosed closely enough to tell how far the model is from it."
        yield Finding("precision" if is_near else "far_from_optimum", text)
        return
    test, step = ruling.test, ruling.witness
    if isinstance(test, KktRule) and test.candidate.has_rows:
        own = list(_own_margins(test, tol))
        if isinstance(step, Direction) and not own:
            own = [_drift(test, ruling.conditions[0], step)]
        yield from own
    elif isinstance(test, KktRule) and isinstance(step, Direction):
        yield _no_multipliers(test, ruling.conditions[0], step)
    for condition in ruling.conditions:
        if condition.code == "objective":
            yield _objective(problem, tol, achieved)
        elif condition.code == "far_from_optimum" and isinstance(test, GapRule):
            yield _far(test, condition)
        elif step is None:
            yield _constraint(condition, ruling.candidate, tol)


def _constraint(condition: Condition, candidate: Candidate, tol: float) -> Finding:
    """About the entry that is farthest beyond what is allowed."""
    terms, code = candidate.problem.terms, condition.code
    values, bounds = np.broadcast_arrays(_floats(condition.value), _floats(condition.allowed))
    worst, is_off = int((values - bounds).argmax()), values > bounds
    value, bound = float(values[worst]), float(bounds[worst])
    if code == "inside_margin":
        return _margin(candidate, worst, True, tol, is_off)
    equation: int | None = 28
    if code == "negative_alpha":
        equation, value, bound = 18, -value, -bound
        text = f"has alpha = {value:.6g}; it cannot be negative"
    elif code == "alpha_above_c":
        cost = terms.cost(approximate)[worst]
        text = f"has alpha = {value:.8g}; it must be at most its C = {cost:.8g}"
    elif code == "weightless_row":
        text = f"has no weight, but a coefficient of size {value:.6g}"
    elif code == "imbalance":
        equation = terms.loss.equations.balance
        text = f"sum alpha y is off by {value:.6g}; it may be off by {bound:.2g}"
    else:
        constant, equation = terms.intercept.constant, None
        wanted = f"{nearest(constant):g} * sum alpha y" if constant else "0"
        text = f"b must be {wanted} in this problem, but it is off by {value:.6g}"
    finding = Finding(code, text, equation, None, value, bound)
    return finding if condition.rows is None else _at(finding, condition.rows, worst, is_off)


def _own_margins(rule: KktRule, tol: float) -> Iterator[Finding]:
    """The rows whose own alpha is no slope of their loss, as far as that could move w too much."""
    alpha, surplus = approximate(own_multipliers(rule.candidate)), _floats(rule.candidate.surplus)
    least, most = _floats(rule.least), _floats(rule.most)
    reach, allowed = _floats(rule.radius)[0] or 1.0, _floats(rule.allowance)[0]
    lacking = np.where(least > 0, least - alpha.clip(0), 0).clip(0)
    cap = rule.problem.terms.loss.cap(_floats(rule.problem.cost))
    spare = np.where(cap is None or most < cap, alpha - most, 0).clip(0)
    for is_short, off in ((True, lacking), (False, spare)):
        if off.sum() * reach > allowed / 4 or off.max() > alpha.max() / 1000:
            worst = int((off * abs(surplus)).argmax())
            yield _margin(rule.candidate, worst, is_short, tol, off > 1e-6 * off.max())
    effects = (lacking + spare) * reach
    if effects.max() <= allowed < effects.sum():
        total = effects.sum()
        text = f"no row's error is enough alone, but together they can move w by {total:.3g}"
        yield Finding("accumulated", text, 11, None, float(total), float(allowed))


def _margin(candidate: Candidate, term: int, is_short: bool, tol: float, is_off: Flags) -> Finding:
    terms = candidate.problem.terms
    name, value, bound, is_low = _in_readers_terms(candidate, term, is_short, tol)
    shown, edge = apart(value, bound)
    limit = f"; it must be at {'least' if is_low else 'most'} {edge}"
    if terms.loss.is_smooth:
        state = f"but its alpha is too {'small' if is_short else 'large'} for that under this loss"
    elif not is_short:
        state = "with alpha > 0" + limit
    else:
        state = ("under a hard margin" if terms.loss.is_constraint else "with alpha < C") + limit
    code, equation = ("inside_margin", 19) if is_short else ("beyond_margin", 20)
    finding = Finding(code, f"has {name} = {shown} {state}", equation, None, value, bound)
    return _at(finding, terms.rows, term, is_off)


def _in_readers_terms(
    candidate: Candidate, term: int, is_short: bool, tol: float
) -> tuple[str, float, float, bool]:
    """y f(x), or in regression the error on the term's side: name, value, limit, and if too low."""
    terms = candidate.problem.terms
    surplus = float(_floats(candidate.surplus[term])[0])
    ease = tol * terms.unit * (-1 if is_short else 1)
    if not terms.two_sided:
        return "y f(x)", 1 + surplus, 1 + ease, is_short
    edge = nearest(terms.epsilon)
    return (
        "y - f(x)" if terms.sign[term] > 0 else "f(x) - y",
        edge - surplus,
        edge - ease,
        not is_short,
    )


def _no_multipliers(rule: KktRule, separation: Condition, step: Direction) -> Finding:
    """It names the row that would have helped most for the least move, had its alpha been free."""
    terms, surplus = rule.problem.terms, _floats(rule.candidate.surplus)
    rise = _floats(rule.rises(step)[0])
    with np.errstate(all="ignore"):
        is_fixed = _floats(rule.most) - _floats(rule.least) < _floats(rule.most) / 2
        helps = np.where(is_fixed | (_floats(rule.most) == 0), rise / surplus, 0)
    term = int(np.nan_to_num(helps).argmax())
    name, value, *_ = _in_readers_terms(rule.candidate, term, False, 0)
    alpha = _floats(rule.least[term])[0]
    start = (
        f"has {name} = {value:.6g}, which sets its alpha to {alpha:.6g}. With every alpha so set,"
    )
    row, distance, allowed = int(terms.rows[term]), *_distance(rule, separation, step)
    if distance == math.inf:
        text = f"{start} sum alpha y cannot be 0: b is not the best for this w"
        return Finding("imbalance", text, terms.loss.equations.balance, row)
    text = f"{start} sum alpha y x is at least {distance:.3g} from w; it may be {allowed:.2g}"
    return Finding("not_the_optimum", text, 11, row, distance, allowed)


def _drift(rule: KktRule, separation: Condition, step: Direction) -> Finding:
    distance, allowed = _distance(rule, separation, step)
    balance = rule.problem.terms.loss.equations.balance
    if distance == math.inf:
        return Finding("imbalance", "no alpha that suits the margins has sum alpha y = 0", balance)
    text = (
        "alpha is outside its constraints only by a little, but on this data that moves w by "
        f"{distance:.3g}; it may be {allowed:.2g}"
    )
    return Finding("drift", text, balance, None, distance, allowed)


def _distance(rule: KktRule, separation: Condition, step: Direction) -> tuple[float, float]:
    """How far w is proven to be from every allowed w', and how far it may be."""
    length = float(_floats(rule.length(step))[0])
    distance = float(_floats(separation.value)[0]) / length if length > 1e-130 else math.inf
    return distance, float(_floats(rule.allowance)[0])


def _objective(problem: Single, tol: float, achieved: float | None) -> Finding:
    equation = 34 if isinstance(problem, Hinge) else problem._terms.loss.equations.primal
    text = "the objective is above the optimum by more than the tolerance allows"
    if achieved is None or achieved > LOOSE:
        return Finding("objective", text, equation, None, achieved, tol)
    text += f"; the solver stopped loosely, and the model passes at tol={achieved:g}"
    return Finding("loose_stopping", text, equation, None, achieved, tol)


def _far(rule: GapRule, condition: Condition) -> Finding:
    errors = _floats(rule.errors) - _floats(rule.optimum.offset)
    row = int(rule.problem.terms.live[abs(errors).argmax()])
    value, bound = nearest(condition.value.lo.item()), nearest(condition.allowed.hi.item())
    text = (
        f"is where f is farthest from the optimum's. Every optimum's f differs by {value:.3g} or "
        f"more on some row; it may differ by {bound:.2g}"
    )
    return Finding("far_from_optimum", text, None, row, value, bound)


def _at(finding: Finding, rows: Indices, worst: int, is_off: Flags) -> Finding:
    every = tuple(np.unique(rows[is_off]).tolist())
    text = finding.text + f" (the worst of {len(every):,} rows)" * (len(every) > 1)
    return replace(finding, text=text, row=int(rows[worst]), rows=every)


def _floats(bounds: Bounds) -> Floats:
    return approximate(np.atleast_1d(bounds.middle))
