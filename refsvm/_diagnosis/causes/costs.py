"""Other costs of slack: another C or nu, and other weights for the rows or the classes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from refsvm._diagnosis.change import Apply, Change, multiplying, restating
from refsvm._diagnosis.estimates import gradient_factors, roundings, shortest
from refsvm._diagnosis.fit import Fit, floats
from refsvm._text import apart, label_text
from refsvm._trusted.formulations import HardMargin
from refsvm._trusted.formulations.arguments import class_weights

_DEFAULT = "the usual default, C"
_MEAN = "the loss was averaged over the rows, not summed"
_LAMBDA = "C was taken for lambda, the weight of"
NAMED: dict[str, tuple[Callable[[float, int, float], float], str]] = {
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
"""Each slip as a function of C, the number of rows and their total weight, and how it happens."""

NO_PENALTY = 1e8
"""At this multiple of C, the penalty on w no longer shows within a tolerance."""

DEFAULT_NU = 0.5

WEIGHTS = ("sample_weight", "class_weight")

MOST_SOLVES, MOST_SOLVED = 6, 200_000
"""C is searched for in so many further solves, where X has at most so many entries."""


def other_costs(fit: Fit) -> Iterator[Change]:
    """C is estimated, and is named where the estimate matches a known slip."""
    given = fit.setting("C")
    if given is None and not isinstance(fit.problem, HardMargin):
        return
    C = given or 1.0
    ranges = [(C * low, C * high) for low, high in _cost_ranges(fit) if 0 < C * low < math.inf]
    seen = {given}
    for low, high in ranges:
        value = _tidied(low) if _shows_cost(fit) else shortest(low, min(high, 2 * low))
        if value not in seen:
            seen.add(value)
            yield _unnamed(fit, value, is_open=high == math.inf)
    if given is None:
        return
    costs = {name: _named_cost(name, fit) for name in NAMED}
    matched = {_nearest_name(costs, low, high) for low, high in ranges if high < math.inf}
    for name, cost in costs.items():
        shown = f" = {cost:.6g}" if fit.key is None or "n" not in name else ""
        cause = NAMED[name][1] + ", or the usual default was used" * (
            cost == 1 and name != _DEFAULT
        )
        title = "a C that is always 1" if name == _DEFAULT else name
        message = f"it solves the problem for {name}{shown}, as if {cause}"
        apply = partial(_at_named_cost, name)
        yield Change("c_scaled", title, message, apply, needs_run=name not in matched)
    # With no row inside its margin, a model would minimise the loss alone whatever its penalty.
    if not fit.is_dual and fit.surplus.min() < -fit.ease and _stretch_range(fit, 0.01)[1] > 100:
        message = "it minimises the loss alone, with no penalty on w, as if C were infinite"
        yield Change("c_scaled", "a missing penalty", message, restating(C=C * NO_PENALTY))


def shown_cost(fit: Fit) -> Iterator[Change]:
    """The C that a dual model's largest alphas show. It holds whatever the kernel was."""
    C = fit.setting("C")
    if C is not None and _shows_cost(fit):
        shares = fit.alpha / fit.cost
        is_shared = np.isclose(shares, shares.max(), 1e-6, 0).sum() > 2 and shares.max() > 0
        if (is_shared or shares.max() > 1) and abs(shares.max() - 1) > fit.tol:
            change = _unnamed(fit, _tidied(C * shares.max()))
            yield replace(change, is_fitted=False, has_evidence=is_shared)


def searched_cost(fit: Fit) -> Iterator[Change]:
    """Where C cannot be read from the model, it is the one whose optimum has the same penalty."""
    C, is_hidden = fit.setting("C"), fit.has_kink and not (fit.is_dual or fit.has_one_w)
    if not (C and is_hidden) or fit.problem.X.size > MOST_SOLVED:
        return

    def excess(log: float) -> float:
        best = fit.restated(C=C * math.exp(log)).optimum
        return math.log(best.penalty_at(1, best.b) / fit.penalty_at(1, fit.b))

    low, high = _stretch_range(fit, 1e-3)
    if not 0 < low < math.inf:
        return
    # A narrow range is worth searching only if its middle already suits the model better.
    if high < 2 * low and not 2 * fit.restated(C=C * (low + high) / 2).distance < fit.distance:
        return
    # The penalty rises with C, so its root is found by the rule of false position.
    excesses = {log: excess(log) for log in np.log([low, min(high, 10 * low)])}
    for _ in range(MOST_SOLVES):
        log = float(np.interp(0, [excesses[each] for each in sorted(excesses)], sorted(excesses)))
        if log in excesses or abs(excesses.setdefault(log, excess(log))) < fit.tol / 4:
            break
    yield from (_unnamed(fit, value) for value in roundings(C * math.exp(log), C))


def _shows_cost(fit: Fit) -> bool:
    """Whether the model has alphas, and a row inside its margin has its cost as its alpha."""
    return fit.is_dual and fit.has_kink


def _cost_ranges(fit: Fit) -> Iterator[tuple[float, float]]:
    """Ranges of multiples of C that suit the model. Without slack, a range has no upper end."""
    doubt = fit.tol / 4
    if _shows_cost(fit):
        factor = (fit.alpha / fit.cost).max()
        yield factor, factor if (fit.surplus < -fit.ease).any() else math.inf
    elif fit.is_dual:
        shares, due = fit.alpha / fit.cost, fit.slopes_at(np.nan_to_num(fit.surplus, nan=1e9))
        factor = float(shares @ fit.alpha / (shares @ due))
        yield factor * (1 - doubt), factor * (1 + doubt)
    elif fit.has_one_w:
        # To multiply the costs is to divide the penalty.
        for low, high in gradient_factors(fit, lambda system: system.gradient, doubt):
            yield 1 / high, 1 / low
    else:
        yield _stretch_range(fit, 1e-3 if fit.has_kink else 1e-7)


def _stretch_range(fit: Fit, step: float) -> tuple[float, float]:
    """The multiples of C at which neither stretching nor shrinking f by this share gains."""
    ends = []
    for factor in (1 - step, 1 + step):
        paid = fit.penalty_at(factor, factor * fit.b) - fit.penalty_at(1, fit.b)
        saved = fit.loss_at(fit.surplus) - fit.loss_at(fit.surplus_at(factor * fit.f))
        ends.append(paid / saved if paid * saved > 0 else math.inf)
    return ends[0], ends[1]


def _named_cost(name: str, fit: Fit) -> float:
    n, weight = len(fit.terms.live), fit.terms.weight
    total = n if weight is None else floats(weight[:n]).sum()
    return float(NAMED[name][0](fit.setting("C") or 1, n, total))


def _nearest_name(costs: dict[str, float], low: float, high: float) -> str | None:
    """The first name whose C is nearest to the range, if that is within a quarter of it."""
    misses = {name: max(low / cost, cost / high, 1) for name, cost in costs.items()}
    return min(
        (name for name in misses if misses[name] < 1.25), key=misses.__getitem__, default=None
    )


def _at_named_cost(name: str, fit: Fit) -> Fit:
    return fit.restated(C=_named_cost(name, fit))


def _unnamed(fit: Fit, C: float, is_open: bool = False) -> Change:
    """A C that no slip accounts for. If it `is_open`, any larger one would do as well."""
    given, message = fit.setting("C"), f"it solves the problem for C = {C:.8g}"
    if given is None:
        message += ": the margin is soft, not hard"
    elif is_open:
        message += ", and uses no slack: its C may be any larger one, or the margin hard"
    else:
        message += f", which is {apart(C / given, 1, 4)[0]} times the C given"
    title = "another C" if given else "a soft margin for a hard one"
    amount = f"{C / given:.3g} times the one given" if given else f"C = {C:.3g}"
    change = Change("c_scaled", title, message, restating(C=C), amount)
    return replace(change, is_fitted=not (is_open and fit.is_dual), has_evidence=_shows_cost(fit))


def _tidied(bound: float) -> float:
    """The round number that a largest alpha falls just short of, or else that alpha itself."""
    near = float(f"{bound:.3g}")
    return near if -1e-12 <= near / (bound or 1) - 1 <= 1e-6 else float(bound)


def other_nu(fit: Fit) -> Iterator[Change]:
    """Another nu, or a one-class model on another scale."""
    given = fit.setting("nu")
    if given is None:
        return
    found = _estimated_nu(fit, fit.price / given)
    for nu in dict.fromkeys([shortest(found * (1 - 1e-6), found * (1 + 1e-6)), DEFAULT_NU]):
        if 0 < nu <= 1 and nu != given:
            times, is_fitted = apart(nu / given, 1, 4)[0], nu != DEFAULT_NU
            remark = f"which is {times} times the nu given" if is_fitted else "the usual default"
            message = f"it solves the problem for nu = {nu:.6g}, {remark}"
            amount = f"{nu / given:.3g} times the one given" if is_fitted else f"{nu:g}"
            change = Change("wrong_nu", "another nu", message, restating(nu=nu), amount)
            yield replace(change, is_fitted=is_fitted, has_evidence=fit.is_dual)
    if not fit.problem._has_y:
        title, size = "alphas that sum to 1", fit.price
        message = f"its alphas sum to 1, and not to nu n: f is right once multiplied by {size:.6g}"
        yield Change("normalized_alpha", title, message, multiplying(size, size), is_repair=True)


def _estimated_nu(fit: Fit, total: float) -> float:
    """At an optimum the alphas sum to nu times the `total` cost."""
    if fit.is_dual:
        # A nu-SVC model may have any scale, which its largest alpha shows.
        cap = (fit.alpha / fit.cost).max() if fit.terms.is_scale_free else 1
        return float(fit.alpha.sum() / (cap * total))
    if not fit.problem._has_y:
        # In one-class, |w|^2 and the slack add up to -b times the alphas' sum.
        return float((fit.length**2 + fit.loss_at(fit.surplus)) / (-fit.b * total))
    # On a library's scale the margin of nu-SVC is 1, and a share nu of the cost lies inside it.
    margins = fit.surplus + fit.margin
    return shortest(*(fit.cost[margins < 1 + way * fit.tol].sum() / total for way in (-1, 1)))


def other_weights(fit: Fit) -> Iterator[Change]:
    """Weights that were dropped, or class weights that were balanced in another way."""
    problem, ignored = fit.whole, "ignoring the weights"
    given = [name for name in WEIGHTS if problem._given(name) is not None]
    if {"class_weight", "C"} <= set(problem._arguments):
        labels, place = np.unique(problem.y, return_inverse=True)
        balanced = class_weights("balanced", labels.tolist(), place, None)
        apply = _reweighting(fit, class_weight=balanced)
        if "class_weight" not in given:
            message = 'it was trained with class_weight="balanced"'
            yield Change("class_weights", "balancing the classes", message, apply)
        elif problem.sample_weight is not None:
            message = 'class_weight="balanced" was computed from counts, without the sample weights'
            yield Change("balanced_ignores_weights", "balancing by counts", message, apply)
            if problem.sample_weight.all():
                message = 'the sample weights were ignored, also in class_weight="balanced"'
                apply = _reweighting(fit, sample_weight=None, class_weight=balanced)
                yield Change("ignored_weights", ignored, message, apply)
    for names in [[name] for name in given] + [given] * (len(given) == 2):
        message = f"the {' and the '.join(names).replace('_weight', ' weights')} were ignored"
        yield Change("ignored_weights", ignored, message, _reweighting(fit, **dict.fromkeys(names)))


def fitted_class_weights(fit: Fit) -> Iterator[Change]:
    """A C for each class, read from the largest alpha in it."""
    problem, C = fit.whole, fit.setting("C")
    if not (C and "class_weight" in problem._arguments and _shows_cost(fit)):
        return
    largest = np.max([abs(fit.with_model(each).coef) for each in fit.functions], axis=0) / C
    if problem.sample_weight is not None:
        weight = floats(problem.sample_weight)
        largest = np.where(weight > 0, largest / weight, 0)
    found = {each: _tidied(largest[problem.y == each].max()) for each in problem.classes.tolist()}
    if len(set(found.values())) > 1 and min(found.values()) > 0:
        listed = ", ".join(f"{label_text(label)}={weight:.8g}" for label, weight in found.items())
        message = f"it solves the problem with the class weights {listed}"
        apply = _reweighting(fit, class_weight=dict.fromkeys(problem.y.tolist(), 0.0) | found)
        yield Change("class_weights", "a weight for each class", message, apply, is_fitted=True)


def _reweighting(fit: Fit, **weights: object) -> Apply:
    """The whole problem is changed, since one-vs-rest folds class weights into each part's rows."""
    whole = fit.whole._with(**weights)
    return lambda part: part.restated(**{x: whole._solvables[part.key]._given(x) for x in WEIGHTS})
