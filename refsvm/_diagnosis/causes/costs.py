"""Another C."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from refsvm._diagnosis.change import Change, restating
from refsvm._diagnosis.fitting import is_usable, shortest
from refsvm._diagnosis.stationarity import cost_factors, slopes
from refsvm._diagnosis.suspect import Suspect, floats
from refsvm._text import apart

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


def other_costs(parts: Sequence[Suspect]) -> Iterator[Change]:
    """C is estimated, and then named where the estimate matches a known slip."""
    lead, values = parts[0], set()
    is_hard = lead.terms.loss.is_constraint
    C = 1.0 if is_hard else lead.setting("C")
    if C is None:
        return
    names = {} if is_hard else {name: _named_cost(name, lead) / C for name in NAMED}
    matched = set()
    for low, high, leeway in _estimates(parts):
        if not (is_usable(C * low) and low <= high):
            continue
        is_open = high == math.inf
        fits = [name for name, factor in names.items() if low / leeway <= factor <= high * leeway]
        matched.update([] if is_open else fits[:1])
        if lead.is_dual and not lead.terms.loss.is_smooth:
            value = tidied(C * low)
        elif low == high:
            value = shortest(C * low * (1 - lead.tol / 4), C * low * (1 + lead.tol / 4))
        else:
            value = shortest(C * low, C * min(high, 2 * low))
        if value not in values and (is_hard or value != C):
            values.add(value)
            yield Change(
                "c_scaled",
                "a soft margin for a hard one" if is_hard else "another C",
                _unnamed(value, None if is_hard else C, is_open),
                restating(C=value),
                is_fitted=not (is_open and lead.is_dual),
                amount=f"C = {value:.3g}" if is_hard else f"{value / C:.3g} times the one given",
            )
    for name in names:
        yield _named(name, lead, is_shared=len(parts) == 1, is_weak=name not in matched)


def tidied(bound: float) -> float:
    """The round number that a largest alpha falls just short of, or else that alpha itself."""
    near = float(f"{bound:.3g}")
    return near if -1e-12 <= near / (bound or 1) - 1 <= 1e-6 else float(bound)


def _estimates(parts: Sequence[Suspect]) -> Iterator[tuple[float, float, float]]:
    """The ends of a range of multiples of C, and the factor by which they may be off."""
    lead = parts[0]
    if lead.is_dual and lead.terms.loss.is_smooth:
        shares, due = lead.alpha / lead.cost, slopes(lead, np.nan_to_num(lead.surplus, nan=1e9))
        factor = float(shares @ lead.alpha / (shares @ due))
        yield factor, factor, 1.02
    elif lead.is_dual:
        factors = [(part.alpha / part.cost).max() for part in parts if part.is_dual]
        if len(parts) > 1:
            yield factors[0], factors[0], 1 + lead.tol
        has_slack = any((part.surplus < -part.ease).any() for part in parts)
        yield max(factors), max(factors) if has_slack else math.inf, 1 + lead.tol
    elif lead.w is not None:
        yield from ((low, high, 1.25) for low, high in cost_factors(lead))


def _named_cost(name: str, part: Suspect) -> float:
    terms = part.terms
    n = len(terms.live)
    total = n if terms.weight is None else floats(terms.weight[:n]).sum()
    return float(NAMED[name][0](part.setting("C") or 1, n, total))


def _named(name: str, lead: Suspect, *, is_shared: bool, is_weak: bool) -> Change:
    cost, cause = _named_cost(name, lead), NAMED[name][1]
    value = f" = {cost:.6g}" if is_shared or "n" not in name else ""
    if cost == 1 and name != _DEFAULT:
        cause += ", or the usual default was used"
    return Change(
        "c_scaled",
        "a C that is always 1" if name == _DEFAULT else name,
        f"it solves the problem for {name}{value}, as if {cause}",
        lambda part: part.restated(C=_named_cost(name, part)),
        is_weak=is_weak,
    )


def _unnamed(value: float, given: float | None, is_open: bool) -> str:
    message = f"it solves the problem for C = {value:.8g}"
    if given is None:
        return f"{message}: the margin is soft, not hard"
    if is_open:
        return f"{message}, and uses no slack: its C may be any larger one, or the margin hard"
    return f"{message}, which is {apart(value / given, 1, 4)[0]} times the C given"
