"""Other costs of slack: another C or nu, and other weights for the rows or the classes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from refsvm._diagnosis.change import (
    Apply,
    Change,
    fitted,
    multiplying,
    restating,
    roundings,
    shortest,
)
from refsvm._diagnosis.fit import Fit, floats
from refsvm._diagnosis.screen import cost_factors, penalty, slopes
from refsvm._text import apart, label_text
from refsvm._trusted.formulations import Problem, Weighted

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

MOST_SOLVES, MOST_SOLVED = 6, 200_000
"""C is searched for in so many further solves, where X has at most so many entries."""


def other_costs(fit: Fit) -> Iterator[Change]:
    """C is estimated, and then named where the estimate matches a known slip."""
    is_hard = fit.terms.loss.is_constraint
    C = 1.0 if is_hard else fit.setting("C")
    if C is None:
        return
    names = {} if is_hard else {name: _named_cost(name, fit) / C for name in NAMED}
    matched, values = set(), {None if is_hard else C}
    for low, high, leeway in _estimates(fit):
        if not (0 < C * low < math.inf and low <= high):
            continue
        is_open = high == math.inf
        fits = [name for name, factor in names.items() if low / leeway <= factor <= high * leeway]
        matched.update([] if is_open else fits[:1])
        if fit.shows_cost:
            value = _tidied(C * low)
        elif low == high:
            value = shortest(C * low * (1 - fit.tol / 4), C * low * (1 + fit.tol / 4))
        else:
            value = shortest(C * low, C * min(high, 2 * low))
        if value not in values:
            values.add(value)
            yield _unnamed(fit, value, is_open)
    for name in names:
        cost, cause = _named_cost(name, fit), NAMED[name][1]
        value_text = f" = {cost:.6g}" if fit.key is None or "n" not in name else ""
        cause += ", or the usual default was used" * (cost == 1 and name != _DEFAULT)
        title = "a C that is always 1" if name == _DEFAULT else name
        message = f"it solves the problem for {name}{value_text}, as if {cause}"
        apply = partial(_at_named_cost, name)
        yield Change("c_scaled", title, message, apply, needs_run=name not in matched)
    # With no row inside its margin, a model would minimise the loss alone whatever its penalty.
    pays = not (is_hard or fit.is_dual) and fit.surplus.min() < -fit.ease
    if pays and _cost_range(fit, 0.01)[1] > 100:
        message = "it minimises the loss alone, with no penalty on w, as if C were infinite"
        yield Change("c_scaled", "a missing penalty", message, restating(C=C * NO_PENALTY))


def shown_cost(fit: Fit) -> Iterator[Change]:
    """The C that a dual model's largest alphas show. It holds whatever the kernel was."""
    C = fit.setting("C")
    if C is not None and fit.shows_cost:
        shares = fit.alpha / fit.cost
        is_shared = np.isclose(shares, shares.max(), 1e-6, 0).sum() > 2 and shares.max() > 0
        if (is_shared or shares.max() > 1) and abs(shares.max() - 1) > fit.tol:
            change = _unnamed(fit, _tidied(C * shares.max()))
            yield replace(change, is_fitted=False, has_evidence=is_shared)


def searched_cost(fit: Fit) -> Iterator[Change]:
    """Where C cannot be read from the model, it is the one whose optimum has the same penalty."""
    C, is_hidden = fit.setting("C"), fit.has_scores or (not fit.is_linear and not fit.is_dual)
    if not (C and is_hidden) or fit.terms.loss.is_smooth or fit.problem.X.size > MOST_SOLVED:
        return

    def excess(log: float) -> float:
        best = fit.restated(C=C * math.exp(log)).optimum
        return math.log(penalty(best, 1, best.b) / penalty(fit, 1, fit.b))

    low, high = _cost_range(fit, 1e-3)
    if not 0 < low < math.inf:
        return
    # A narrow range is worth searching only if its middle already suits the model better.
    if high < 2 * low and not 2 * fit.restated(C=C * (low + high) / 2).distance < fit.distance:
        return
    # The penalty rises with C, so its root is found by the rule of false position.
    excesses = {log: excess(log) for log in np.log([low, min(high, 10 * low)])}
    for _ in range(MOST_SOLVES):
        log = float(np.interp(0, *zip(*((excesses[x], x) for x in sorted(excesses)), strict=True)))
        if log in excesses or abs(excesses.setdefault(log, excess(log))) < fit.tol / 4:
            break
    yield from (_unnamed(fit, value) for value in roundings(C * math.exp(log), C))


def _estimates(fit: Fit) -> Iterator[tuple[float, float, float]]:
    """The ends of a range of multiples of C, and the factor by which they may be off."""
    if fit.shows_cost:
        factor = (fit.alpha / fit.cost).max()
        yield factor, factor if (fit.surplus < -fit.ease).any() else math.inf, 1 + fit.tol
    elif fit.is_dual:
        shares, due = fit.alpha / fit.cost, slopes(fit, np.nan_to_num(fit.surplus, nan=1e9))
        factor = float(shares @ fit.alpha / (shares @ due))
        yield factor, factor, 1.02
    elif fit.has_one_w:
        yield from ((low, high, 1.25) for low, high in cost_factors(fit))
    else:
        yield *_cost_range(fit, 1e-7 if fit.terms.loss.is_smooth else 1e-3), 1.1


def _cost_range(fit: Fit, step: float) -> tuple[float, float]:
    """The multiples of C at which neither stretching nor shrinking f by this share gains."""
    ends = []
    for factor in (1 - step, 1 + step):
        paid = penalty(fit, factor, factor * fit.b) - penalty(fit, 1, fit.b)
        saved = fit.loss_at(fit.surplus) - fit.loss_at(fit.surplus_at(factor * fit.f))
        ends.append(float(paid / saved) if paid * saved > 0 else math.inf)
    return ends[0], ends[1]


def _named_cost(name: str, fit: Fit) -> float:
    n, weight = len(fit.terms.live), fit.terms.weight
    total = n if weight is None else floats(weight[:n]).sum()
    return float(NAMED[name][0](fit.setting("C") or 1, n, total))


def _at_named_cost(name: str, fit: Fit) -> Fit:
    return fit.restated(C=_named_cost(name, fit))


def _unnamed(fit: Fit, value: float, is_open: bool = False) -> Change:
    given, message = fit.setting("C"), f"it solves the problem for C = {value:.8g}"
    if given is None:
        message += ": the margin is soft, not hard"
    elif is_open:
        message += ", and uses no slack: its C may be any larger one, or the margin hard"
    else:
        message += f", which is {apart(value / given, 1, 4)[0]} times the C given"
    title = "another C" if given else "a soft margin for a hard one"
    amount = f"{value / given:.3g} times the one given" if given else f"C = {value:.3g}"
    kind = {"is_fitted": not (is_open and fit.is_dual), "has_evidence": fit.shows_cost}
    return fitted("c_scaled", title, message, restating(C=value), amount, **kind)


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
            times, is_default = apart(nu / given, 1, 4)[0], nu == DEFAULT_NU
            remark = "the usual default" if is_default else f"which is {times} times the nu given"
            message = f"it solves the problem for nu = {nu:.6g}, {remark}"
            amount = f"{nu:g}" if is_default else f"{nu / given:.3g} times the one given"
            kind = {"is_fitted": not is_default, "has_evidence": fit.is_dual}
            yield fitted("wrong_nu", "another nu", message, restating(nu=nu), amount, **kind)
    if not fit.problem._has_y:
        title, size = "alphas that sum to 1", fit.price
        message = f"its alphas sum to 1, and not to nu n: f is right once multiplied by {size:.6g}"
        yield Change("normalized_alpha", title, message, multiplying(size, size), is_repair=True)


def _estimated_nu(fit: Fit, total: float) -> float:
    """At an optimum the alphas sum to nu times the costs, and |w|^2 is nu n rho less the slack."""
    terms, cost = fit.terms, fit.cost
    if fit.is_dual:
        # In nu-SVC the largest alpha shows the model's C.
        cap = (fit.alpha / cost).max() if terms.is_scale_free else 1
        return float(fit.alpha.sum() / (cap * total))
    if not fit.problem._has_y:
        return float((fit.norm_squared + fit.loss_at(fit.surplus)) / (-fit.b * total))
    # On a library's scale the margin of nu-SVC is 1.
    margins = fit.surplus + fit.margin
    return shortest(*(cost[margins < 1 + way * fit.tol].sum() / total for way in (-1, 1)))


def other_weights(fit: Fit) -> Iterator[Change]:
    """Weights that were dropped, or class weights that were balanced in another way."""
    problem = fit.whole.problem
    by_row = getattr(problem, "sample_weight", None)
    by_class = getattr(problem, "class_weight", None)
    ignored = "ignoring the weights"

    def weighted(**changes: object) -> Apply:
        return partial(_reweighted, problem._with(**changes))

    if hasattr(problem, "class_weight") and hasattr(problem, "C"):
        labels, counts = np.unique(problem.y, return_counts=True)
        balanced = {
            label: Fraction(len(problem.y), len(labels) * count)
            for label, count in zip(labels.tolist(), counts.tolist(), strict=True)
        }
        apply = weighted(class_weight=balanced)
        if by_class is None:
            message = 'it was trained with class_weight="balanced"'
            yield Change("class_weights", "balancing the classes", message, apply)
        elif by_row is not None:
            message = 'class_weight="balanced" was computed from counts, without the sample weights'
            yield Change("balanced_ignores_weights", "balancing by counts", message, apply)
            if not any(by_row == 0):
                message = 'the sample weights were ignored, also in class_weight="balanced"'
                apply = weighted(sample_weight=None, class_weight=balanced)
                yield Change("ignored_weights", ignored, message, apply)
    given = ["sample_weight"] * (by_row is not None) + ["class_weight"] * (by_class is not None)
    for names in [[name] for name in given] + [given] * (len(given) == 2):
        message = f"the {' and the '.join(names).replace('_weight', ' weights')} were ignored"
        yield Change("ignored_weights", ignored, message, weighted(**dict.fromkeys(names)))


def fitted_class_weights(fit: Fit) -> Iterator[Change]:
    """A C for each class, read from the largest alpha in it."""
    problem, C = fit.whole.problem, fit.setting("C")
    if not (C and isinstance(problem, Weighted) and fit.shows_cost):
        return
    largest = np.max([abs(part.coef) for part in fit.whole.parts()], axis=0) / C
    if problem.sample_weight is not None:
        weight = floats(problem.sample_weight)
        largest = np.where(weight > 0, largest / weight, 0)
    found = {each: _tidied(largest[problem.y == each].max()) for each in problem.classes.tolist()}
    if len(set(found.values())) > 1 and min(found.values()) > 0:
        listed = ", ".join(f"{label_text(label)}={weight:.8g}" for label, weight in found.items())
        changed = problem._with(class_weight=dict.fromkeys(problem.y.tolist(), 0.0) | found)
        message = f"it solves the problem with the class weights {listed}"
        apply = partial(_reweighted, changed)
        yield Change("class_weights", "a weight for each class", message, apply, is_fitted=True)


def _reweighted(whole: Problem, fit: Fit) -> Fit:
    """The whole problem is changed, since one-vs-rest folds class weights into each part's rows."""
    own = vars(whole._solvables[fit.key])
    return fit.restated(**{key: own[key] for key in own.keys() & {"sample_weight", "class_weight"}})
