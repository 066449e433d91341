"""Rulings, put into words that can be checked with pencil and paper."""

import math
from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np

from refsvm._io.report import Finding
from refsvm._text import apart, rounded_up
from refsvm._trusted.arithmetic.arrays import Flags, Floats, Indices, Number
from refsvm._trusted.arithmetic.bounds import Bounds
from refsvm._trusted.arithmetic.rationals import approximate, fraction, nearest
from refsvm._trusted.formulations import Hinge, Solvable
from refsvm._trusted.formulations.groups import Softmax
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.rules.candidate import Candidate, Condition
from refsvm._trusted.rules.gap import GapRule
from refsvm._trusted.rules.judge import Ruling
from refsvm._trusted.rules.kkt import FAR, Direction, KktRule
from refsvm._trusted.rules.sparse_kkt import SparseKktRule
from refsvm._trusted.verdict import Verdict

LOOSE = 0.25
"""A model that passes at this tolerance is as near as an early stop may leave it."""


def guarantees_of(ruling: Ruling, tol: float) -> list[tuple[str, float]]:
    """Gives each part that passed the words for what is proven, and the unit of its own f."""
    candidate = ruling.candidate
    assert candidate is not None
    terms, scale = candidate.problem.terms, fraction(np.asarray(candidate.scale.middle).item())
    is_far = _floats(abs(candidate.f).max()) > FAR * _floats(candidate.unit)

    @cache
    def told(unit: Number, is_far: bool) -> tuple[str, float]:
        own = fraction(unit) / scale
        text = _guarantee(ruling.rule, terms, tol, own, is_far and terms.loss.arity == 1)
        return text, nearest(own)

    return list(map(told, np.ravel(candidate.unit.middle).tolist(), is_far.ravel().tolist()))


def _guarantee(rule: str, terms: Terms, tol: float, unit: Fraction, is_far: bool) -> str:
    ease, moved = rounded_up(Fraction(tol) * unit), "target" if terms.two_sided else "margin"
    f = "f" if terms.loss.arity == 1 else "each score"
    f += ", less the mean score," * isinstance(terms.loss, Softmax)
    if rule == "kkt":
        which = "the" if terms.penalty.has_radius else "an"
        rates = f", and each weight's L1 penalty by at most {rounded_up(100 * tol)}%"
        return (
            f"throughout the data, {f} is within {ease} of {which} exact optimum of this problem "
            f"with each {moved} moved by at most {rounded_up(2 * Fraction(tol) * unit)}"
            + f" (both in proportion where |f| exceeds {FAR * nearest(unit):.2g})" * is_far
            + rates * terms.penalty.is_sparse
        )
    distance = rounded_up(Fraction(math.sqrt(tol)) * unit)
    return (
        f"on every training row {f} is within {distance} of an "
        f"optimum's, and with each {moved} eased by {ease} the objective is within "
        f"{rounded_up(200 * tol)}% of the optimum, plus the cost of a w that moves f by {ease}"
    )


def findings_of(
    ruling: Ruling, problem: Solvable, tol: float, achieved: float | None
) -> Iterator[Finding]:
    """Why the model did not pass under one rule."""
    if ruling.obstacle is not None:
        yield Finding(*ruling.obstacle)
        return
    assert ruling.candidate is not None
    if ruling.verdict == Verdict.UNDECIDED:
        is_near = all(each.code != "far_from_optimum" for each in ruling.conditions)
        text = "The optimum is not enclosed closely enough to tell how far the model is from it."
        if not (is_near or problem._terms.penalty.has_radius):
            text += " Under the L1 penalty there may be many, and one of them near the model."
        yield Finding("precision" if is_near else "optimum_not_located", text)
        return
    test, step = ruling.test, ruling.witness
    if isinstance(test, KktRule) and test.candidate.has_rows:
        own = list(_own_margins(test, tol))
        if isinstance(step, Direction) and not own:
            own = [_drift(test, ruling.conditions[0], step)]
        yield from own
    elif isinstance(test, SparseKktRule) and isinstance(step, Direction) and _moves_weights(step):
        yield _off_slope(test)
    elif isinstance(test, KktRule) and isinstance(step, Direction):
        told = _no_multipliers if problem._terms.loss.arity == 1 else _no_shares
        yield told(test, ruling.conditions[0], step)
    for condition in ruling.conditions:
        if condition.code == "objective":
            equation = 34 if isinstance(problem, Hinge) else problem._terms.loss.equations.primal
            yield high_objective(equation, tol, achieved)
        elif condition.code == "far_from_optimum" and isinstance(test, GapRule):
            yield _far(test, condition)
        elif step is None:
            yield _constraint(condition, ruling.candidate)


def _constraint(condition: Condition, candidate: Candidate) -> Finding:
    """The finding for a broken constraint, about the entry that is farthest beyond it."""
    terms, code = candidate.problem.terms, condition.code
    values, bounds = np.broadcast_arrays(_floats(condition.value), _floats(condition.allowed))
    worst, is_off = int((values - bounds).argmax()), values > bounds
    value, bound = float(values[worst]), float(bounds[worst])
    if code == "inside_margin":
        return _margin(candidate, worst, True, bound, is_off)
    equation: int | None = 28
    if code == "alpha_sum":
        return _alpha_sum(candidate)
    scale = _number(candidate.scale)
    value, bound = value / scale, bound / scale
    if code == "negative_alpha":
        equation, value, bound = 18, -value, -bound
        text = f"has alpha = {value:.6g}; it cannot be negative"
    elif code == "alpha_above_c":
        cost = terms.cost(approximate)[worst] / scale
        value, bound = value + cost, bound + cost
        text = "has alpha = {}; it must be at most its C = {}".format(*apart(value, cost, 8))
        if terms.is_scale_free:
            text += ", which is its weight times sum alpha / (nu n)"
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


def _alpha_sum(candidate: Candidate) -> Finding:
    terms = candidate.problem.terms
    total = float(abs(approximate(candidate.alpha)).sum())
    due, name = nearest(terms.intercept.total_price), "C nu n" if terms.two_sided else "nu n"
    shown, edge = apart(total, due)
    text = f"sum alpha is {shown}; it must be {'at most ' * terms.two_sided}{name} = {edge}"
    return Finding("alpha_sum", text, None, None, total, due)


def _own_margins(rule: KktRule, tol: float) -> Iterator[Finding]:
    """The rows whose own alpha is no slope of their loss, as far as that could move w too much."""
    alpha = approximate(rule.candidate.alpha) * _number(rule.candidate.scale)
    surplus, least, most = map(_floats, (rule.candidate.surplus, rule.least, rule.most))
    reach, allowed = _number(rule.radius) or 1.0, _number(rule.allowance)
    lacking = np.where(least > 0, least - alpha.clip(0), 0).clip(0)
    cap = rule.problem.terms.loss.cap(_floats(rule.problem.cost))
    spare = np.where(cap is None or most < cap, alpha - most, 0).clip(0)
    for is_short, off in ((True, lacking), (False, spare)):
        if off.sum() * reach > allowed / 4 or off.max() > alpha.max() / 1000:
            worst = int((off * abs(surplus)).argmax())
            ease = tol * _number(rule.candidate.unit)
            yield _margin(rule.candidate, worst, is_short, ease, off > 1e-6 * off.max())
    effects = (lacking + spare) * reach
    if effects.max() <= allowed < effects.sum():
        total = effects.sum()
        text = f"no row's error is enough alone, but together they can move w by {total:.3g}"
        yield Finding("accumulated", text, 11, None, float(total), float(allowed))


def _margin(candidate: Candidate, term: int, is_short: bool, ease: float, is_off: Flags) -> Finding:
    terms = candidate.problem.terms
    name, value, bound, is_low = _in_readers_terms(candidate, term, is_short, ease)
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
    candidate: Candidate, term: int, is_short: bool, ease: float
) -> tuple[str, float, float, bool]:
    """y f(x), or in regression the error on the term's side: name, value, limit, and if too low."""
    terms = candidate.problem.terms
    surplus = _number(candidate.surplus[term])
    ease = -ease if is_short else ease
    scale = _number(candidate.scale)
    margin = _number(candidate.margin) if terms.intercept.has_margin else 0.0
    if not terms.two_sided:
        name = "f(x)" if terms.sign.min() > 0 else "y f(x)"
        edge = margin if terms.is_homogeneous else terms.loss.margin
        return name, (edge + surplus) / scale, (edge + ease) / scale, is_short
    edge = nearest(terms.epsilon) - margin
    name = "y - f(x)" if terms.sign[term] > 0 else "f(x) - y"
    return name, edge - surplus, edge - ease, not is_short


def _no_multipliers(rule: KktRule, separation: Condition, step: Direction) -> Finding:
    """The finding for a bare w. It names the row whose alpha, if free, would have helped most."""
    terms, surplus = rule.problem.terms, _floats(rule.candidate.surplus)
    rise = _floats(rule.rises(step, rule.problem.space)[0])
    with np.errstate(all="ignore"):
        is_fixed = _floats(rule.most) - _floats(rule.least) < _floats(rule.most) / 2
        helps = np.where(is_fixed | (_floats(rule.most) == 0), rise / surplus, 0)
    term = int(np.nan_to_num(helps).argmax())
    name, value, *_ = _in_readers_terms(rule.candidate, term, False, 0)
    alpha = _number(rule.least[term] / rule.candidate.scale)
    start = (
        f"has {name} = {value:.6g}, which sets its alpha to {alpha:.6g}. With every alpha so set,"
    )
    row, distance, allowed = int(terms.rows[term]), *_distance(rule, separation, step)
    if distance == math.inf:
        text = f"{start} they cannot {_equalities(terms)}: b is not the best for this w"
        return Finding("imbalance", text, terms.loss.equations.balance, row)
    text = f"{start} sum alpha y x is at least {distance:.3g} from w; it may be {allowed:.2g}"
    return Finding("not_the_optimum", text, 11, row, distance, allowed)


def _no_shares(rule: KktRule, separation: Condition, step: Direction) -> Finding:
    """The finding for a loss under which a row's multipliers share its C among the classes."""
    is_smooth = rule.problem.terms.loss.is_smooth
    way = "by their probabilities" if is_smooth else "that it falls shortest against"
    start = f"with each row's C shared among the classes {way},"
    distance, allowed = _distance(rule, separation, step)
    if distance == math.inf:
        text = f"{start} some class does not get its own rows' total: b is not the best for this w"
        return Finding("imbalance", text)
    text = f"{start} the sum of alpha x is at least {distance:.3g} from w; it may be {allowed:.2g}"
    return Finding("not_the_optimum", text, None, None, distance, allowed)


def _moves_weights(step: Direction) -> bool:
    return max(abs(_floats(step.w.coef)).max(), abs(_floats(step.b)).max()) > 1e-130


def _off_slope(rule: SparseKktRule) -> Finding:
    """The finding under an L1 part. Its example is the worst weight, with the alphas midway."""
    middle = (rule.least + rule.most) / 2
    sums = _floats(rule.sums(rule.allowed_near(middle.middle) or middle))
    due = sums.clip(_floats(rule.low), _floats(rule.high))
    place = np.unravel_index(abs(due - sums).argmax(), sums.shape)
    is_b = place[-1] == rule.problem.terms.X.shape[1]
    name = "b's weight" if is_b else f"w[{', '.join(map(str, place))}]"
    value, bound = float(sums[place]), float(due[place])
    shown, edge = apart(value, bound)
    text = (
        "no alphas that suit the margins give each weight a sum alpha y x that is a slope of its "
        f"penalty. With alphas midway, {name} = {_floats(rule.weights)[place]:.6g} has {shown}; "
        f"it must be at {'least' if value < bound else 'most'} {edge}"
    )
    return Finding("not_the_optimum", text, None, None, value, bound)


def _drift(rule: KktRule, separation: Condition, step: Direction) -> Finding:
    """The finding where each alpha suits its margin, and yet no allowed ones sum to w."""
    distance, allowed = _distance(rule, separation, step)
    balance = rule.problem.terms.loss.equations.balance
    if distance == math.inf:
        text = f"no alphas that suit the margins {_equalities(rule.problem.terms)}"
        return Finding("imbalance", text, balance)
    text = (
        "alpha is outside its constraints only by a little, but on this data that moves w by "
        f"{distance:.3g}; it may be {allowed:.2g}"
    )
    return Finding("drift", text, balance, None, distance, allowed)


def _equalities(terms: Terms) -> str:
    if not terms.intercept.has_price:
        return "have sum alpha y = 0"
    return "sum to their share nu" + ", half on each side" * terms.intercept.has_margin


def _distance(rule: KktRule, separation: Condition, step: Direction) -> tuple[float, float]:
    """How far w is proven to be from every allowed w', and how far it may be."""
    length = _number(rule.length(step))
    distance = _number(separation.value) / length if length > 1e-130 else math.inf
    scale = _number(rule.candidate.scale)
    return distance / scale, _number(rule.allowance) / scale


def high_objective(equation: int | None, tol: float, achieved: float | None) -> Finding:
    text = "the objective is above the optimum by more than the tolerance allows"
    code = "objective" if achieved is None or achieved > LOOSE else "loose_stopping"
    return Finding(code, text, equation, None, achieved, tol)


def _far(rule: GapRule, condition: Condition) -> Finding:
    errors = _floats(rule.errors) - _floats(rule.problem.best_intercepts(rule.optimum.values))
    row = int(rule.problem.terms.live[abs(errors).argmax() % errors.shape[-1]])
    scale = _number(rule.candidate.scale)
    value, bound = (
        nearest(end.item()) / scale for end in (condition.value.lo, condition.allowed.hi)
    )
    text = (
        f"is where f is farthest from the optimum's. Every optimum's f differs by {value:.3g} or "
        f"more on some row; it may differ by {bound:.2g}"
    )
    return Finding("far_from_optimum", text, None, row, value, bound)


def _at(finding: Finding, rows: Indices, worst: int, is_off: Flags) -> Finding:
    every = tuple(np.unique(rows[is_off]).tolist())
    text = finding.text + f" (the worst of {len(every):,} rows)" * (len(every) > 1)
    return replace(finding, text=text, row=int(rows[worst]), rows=every)


def _number(bounds: Bounds) -> float:
    return float(_floats(bounds)[0])


def _floats(bounds: Bounds) -> Floats:
    return approximate(np.atleast_1d(bounds.middle))
