"""Another C, or other weights."""

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._diagnosis.stationarity import cost_factors
from refsvm._diagnosis.suspect import Change, Suspect, is_usable, restating, shortest
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations import Multiclass, Weighted

_DEFAULT = "the usual default, C"
_MEAN = "the loss was averaged over the rows, not summed"
_LAMBDA = "C was taken for lambda, the weight of"
_NAMED: dict[str, tuple[Callable[[float, int, float], float], str]] = {
    "C/n": (lambda C, n, total: C / n, _MEAN),
    "2C": (lambda C, n, total: 2 * C, "the 1/2 before |w|^2 was counted twice"),
    "C/2": (lambda C, n, total: C / 2, "the 1/2 before |w|^2 was left out"),
    "nC": (lambda C, n, total: n * C, "|w|^2 was divided by the number of rows"),
    "1/(2C)": (lambda C, n, total: 1 / (2 * C), f"{_LAMBDA} |w|^2"),
    "1/C": (lambda C, n, total: 1 / C, f"{_LAMBDA} |w|^2 / 2"),
    "1/(nC)": (lambda C, n, total: 1 / (n * C), f"{_LAMBDA} |w|^2 / 2, and {_MEAN}"),
    "1/(2nC)": (lambda C, n, total: 1 / (2 * n * C), f"{_LAMBDA} |w|^2, and {_MEAN}"),
    "C/(2n)": (lambda C, n, total: C / (2 * n), f"{_MEAN}, and |w|^2 was not halved"),
    "2C/n": (lambda C, n, total: 2 * C / n, f"{_MEAN}, and doubled"),
    "C/(sum of weights)": (lambda C, n, total: C / total, "the weights were scaled to sum to 1"),
    "C/(mean weight)": (lambda C, n, total: C * n / total, "the weights were scaled to mean 1"),
    _DEFAULT: (lambda C, n, total: 1, "the C that was asked for was not used"),
}


def other_costs(parts: Sequence[Suspect], tol: float) -> Iterator[Change]:
    """C is estimated, and then named where the estimate matches a known slip."""
    lead, named, values = parts[0], set(), set()
    C = 1.0 if lead.terms.loss.is_constraint else nearest(lead.problem.C)
    for low, high, leeway in _estimates(parts, tol):
        if not (is_usable(C * low) and low <= high):
            continue
        is_open = high == math.inf
        for name in () if lead.terms.loss.is_constraint or is_open else _NAMED:
            if low / leeway <= _named_cost(name, lead) / C <= high * leeway:
                if name not in named:
                    yield _named(name, lead, is_shared=len(parts) == 1)
                named.add(name)
                break
        if lead.is_dual and not lead.terms.loss.is_smooth:
            value = _tidied(C * low)
        elif low == high:
            value = shortest(C * low * (1 - tol / 4), C * low * (1 + tol / 4))
        else:
            value = shortest(C * low, C * min(high, 2 * low))
        if value not in values and value != (None if lead.terms.loss.is_constraint else C):
            values.add(value)
            yield restating(
                "c_scaled",
                _unnamed(lead, value, is_open),
                is_fitted=not (is_open and lead.is_dual),
                C=value,
            )


def _estimates(parts: Sequence[Suspect], tol: float) -> Iterator[tuple[float, float, float]]:
    """The ends of a range of multiples of C, and the factor by which they may be off."""
    lead = parts[0]
    if lead.is_dual and lead.terms.loss.is_smooth:
        slack = np.maximum(-lead.surplus, 0)
        factor = (lead.alpha**2 / lead.cost).sum() / (2 * lead.alpha @ slack)
        yield factor, factor, 1.02
    elif lead.is_dual:
        factors = [(part.alpha / part.cost).max() for part in parts if part.is_dual]
        if len(parts) > 1:
            yield factors[0], factors[0], 1 + tol
        has_slack = any(part.surplus.min() < -tol * part.terms.unit for part in parts)
        yield max(factors), max(factors) if has_slack else math.inf, 1 + tol
    elif lead.w is not None:
        yield from ((low, high, 1.25) for low, high in cost_factors(lead))


def _tidied(bound: float) -> float:
    """The round number that a largest alpha falls just short of, or else that alpha itself."""
    near = float(f"{bound:.3g}")
    return near if -1e-12 <= near / (bound or 1) - 1 <= 1e-6 else float(bound)


def _named_cost(name: str, part: Suspect) -> float:
    terms = part.terms
    n = len(terms.live)
    total = n if terms.weight is None else approximate(terms.weight[:n]).sum()
    return float(_NAMED[name][0](nearest(part.problem.C), n, total))


def _named(name: str, lead: Suspect, is_shared: bool) -> Change:
    cost, cause = _named_cost(name, lead), _NAMED[name][1]
    value = f" = {cost:.6g}" if is_shared or "n" not in name else ""
    if cost == 1 and name != _DEFAULT:
        cause += ", or the usual default was used"
    message = f"it solves the problem for {name}{value}, as if {cause}"
    return Change("c_scaled", message, lambda part: part.restated(C=_named_cost(name, part)))


def _unnamed(lead: Suspect, value: float, is_open: bool) -> str:
    message = f"it solves the problem for C = {value:.8g}"
    if lead.terms.loss.is_constraint:
        return f"{message}: the margin is soft, not hard"
    if is_open:
        return f"{message}, and uses no slack: its C may be any larger one, or the margin hard"
    return f"{message}, which is {value / nearest(lead.problem.C):.4g} times the C given"


def other_weights(problem: Any) -> Iterator[Change]:
    """Weights that were dropped, or class weights that were balanced in another way."""
    by_row = getattr(problem, "sample_weight", None)
    by_class = getattr(problem, "class_weight", None)
    if isinstance(problem, Weighted):
        labels, counts = np.unique(problem.y, return_counts=True)
        balanced = {
            label: Fraction(len(problem.y), len(labels) * count)
            for label, count in zip(labels.tolist(), counts.tolist(), strict=True)
        }
        if by_class is None:
            message = 'it was trained with class_weight="balanced"'
            yield _reweighted("class_weights", message, problem, class_weight=balanced)
        elif by_row is not None:
            code = "balanced_ignores_weights"
            message = 'class_weight="balanced" was computed from counts, without the sample weights'
            yield _reweighted(code, message, problem, class_weight=balanced)
            if not any(by_row == 0):
                neither: dict[str, Any] = {"sample_weight": None, "class_weight": balanced}
                message = 'the sample weights were ignored, also in class_weight="balanced"'
                yield _reweighted("ignored_weights", message, problem, **neither)
    given = [
        name
        for name, weights in (("sample_weight", by_row), ("class_weight", by_class))
        if weights is not None
    ]
    for names in [[name] for name in given] + [given] * (len(given) == 2):
        message = f"the {' and the '.join(names).replace('_weight', ' weights')} were ignored"
        dropped: dict[str, Any] = dict.fromkeys(names)
        yield _reweighted("ignored_weights", message, problem, **dropped)


def fitted_class_weights(problem: Any, parts: Sequence[Suspect]) -> Iterator[Change]:
    """A C for each class, read from the largest alpha in it."""
    if not (
        isinstance(problem, Weighted) and all(c.is_dual and c.terms.loss.has_cap for c in parts)
    ):
        return
    largest = np.max([abs(part.coef) for part in parts], axis=0) / nearest(problem.C)
    if problem.sample_weight is not None:
        weight = approximate(problem.sample_weight)
        largest = np.where(weight > 0, largest / weight, 0)
    weights = dict.fromkeys(problem.y.tolist(), 0.0)
    for label in problem.classes.tolist():
        weights[label] = _tidied(largest[problem.y == label].max())
    distinct = {weights[label] for label in problem.classes.tolist()}
    if len(distinct) > 1 and all(map(is_usable, distinct)):
        listed = ", ".join(f"{_label(k)}={weights[k]:.8g}" for k in problem.classes.tolist())
        message = f"it solves the problem with the class weights {listed}"
        yield _reweighted("class_weights", message, problem, is_fitted=True, class_weight=weights)


def _label(label: Any) -> str:
    return f"{label:g}" if isinstance(label, float) else str(label)


def _reweighted(
    code: str, message: str, problem: Any, *, is_fitted: bool = False, **weights: Any
) -> Change:
    """The whole problem is changed, since one-vs-rest folds class weights into each part's rows."""
    whole = problem._with(**weights)

    def apply(part: Suspect) -> Suspect:
        if not isinstance(whole, Multiclass):
            return part.restated(**weights)
        own = whole.parts[part.key]
        return part.restated(sample_weight=own.sample_weight, class_weight=own.class_weight)

    return Change(code, message, apply, is_fitted=is_fitted)
