"""What explains many failures of one trainer.

On a small case, several changes fit by chance. So each failure votes for all that fit it, and the
simplest explanation that has the most votes is tested first on every one of them.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from refsvm._diagnosis.causes import CONVENTIONS, SINGLES, SLIPS
from refsvm._diagnosis.guesses import Guess
from refsvm._diagnosis.search import Lead, Search
from refsvm._io.report import Diagnosis

PAIRED_CASES, PAIRED_ROWS = 4, 20
"""Pairs take long, so they are looked for on a few cases of about this size, and then on all."""

LEAST_SHARE = 1 / 3
"""What explains a smaller share of the failures is taken for chance."""


@dataclass
class Failure:
    """`guesses` are what is known of it besides its model, if it has one."""

    search: Search | None
    guesses: list[Guess] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)
    title: str = ""
    """The title of the run's common cause, if that explains this failure."""
    diagnosis: tuple[Diagnosis, ...] = ()


def settle(failures: Sequence[Failure]) -> None:
    """Give each its `diagnosis`, and its `title`."""
    for failure in failures:
        if search := failure.search:
            failure.leads = search.screened(search.singles(chain(*SINGLES)))
            failure.guesses += search.guesses
    _add_pairs(failures)
    left, least, tried = list(failures), LEAST_SHARE * len(failures), list[str]()
    while title := _elected(left, least, tried):
        tried.append(title)
        explained = [(each, found) for each in left if (found := _explanation(each, title))]
        for failure, found in explained if len(explained) >= least else ():
            failure.title, failure.diagnosis = title, found
        left = [failure for failure in left if not failure.title]
    for failure in left:
        if search := failure.search:
            search.near_misses.clear()
            leads = (lead for lead in failure.leads if not lead.needs_run)
            failure.diagnosis = search.worded(search.tested(leads))
        failure.diagnosis = failure.diagnosis or tuple(g.diagnosis for g in failure.guesses[:1])


def _add_pairs(failures: Sequence[Failure]) -> None:
    title = _elected(failures, 2 / 3 * len(failures))
    if title and any(title in _titles(lead) for each in failures for lead in each.leads):
        return
    searches = [(each, each.search) for each in failures if each.search]
    unexplained = [pair for pair in searches if all(lead.needs_run for lead in pair[0].leads)]
    unexplained.sort(key=lambda pair: abs(len(pair[1].worst) - PAIRED_ROWS))
    sample = [Failure(each, leads=_paired(each, None)) for _, each in unexplained[:PAIRED_CASES]]
    title = _elected(sample, len(sample) / 2)
    leads = [lead for each in sample for lead in each.leads if title in _titles(lead)]
    for failure, search in searches if leads else ():
        failure.leads += _paired(search, {change.title for change in leads[0].changes})


def _paired(search: Search, titles: set[str] | None) -> list[Lead]:
    return search.screened(chain(search.pairs(CONVENTIONS, titles), search.pairs(SLIPS, titles)))


def _elected(failures: Sequence[Failure], least: float, barred: Sequence[str] = ()) -> str:
    """The title of most weight among those that fit so many. One that needs a run needs three."""
    weights, counts, strong = Counter[str](), Counter[str](), set[str]()
    for failure in failures:
        own: dict[str, float] = {}
        for title, weight, needs_run in _votes(failure):
            own[title] = max(own.get(title, 0), weight)
            strong.update([] if needs_run else [title])
        weights.update(own)
        counts.update(own.keys())
    standing = [t for t in weights if counts[t] >= max(least, 1 if t in strong else 3)]
    return max((t for t in standing if t not in barred), key=weights.__getitem__, default="")


def _votes(failure: Failure) -> Iterator[tuple[str, float, bool]]:
    """A vague explanation must fit more cases than a sharp one, since it fits them more easily."""
    for lead in sorted(failure.leads, key=lambda lead: lead.doubt):
        general, particular = _titles(lead)
        costs = {0.9: lead.needs_run, 0.85: len(lead.changes) > 1, 0.8: lead.is_vague}
        weight = math.prod(factor for factor, applies in costs.items() if applies)
        if lead.is_fitted and lead.gain_needed == math.inf:
            continue  # Its number could have been any other.
        if particular != general:
            yield particular, weight * (0.95 if lead.is_fitted else 1.01), lead.needs_run
        yield general, weight * (0.8 if lead.is_fitted else 1), lead.needs_run
    for guess in failure.guesses:
        yield guess.title, 0.45 if guess.is_vague else 0.75, False


def _titles(lead: Lead) -> tuple[str, str]:
    """The lead's title without its amounts, and its title with them."""
    particular = (c.title + f" ({c.amount})" * bool(c.amount) for c in lead.changes)
    return " with ".join(c.title for c in lead.changes), " with ".join(particular)


def _explanation(failure: Failure, title: str) -> tuple[Diagnosis, ...]:
    """A number that is fitted anew to each case gains nothing from the other cases."""
    leads = [lead for lead in failure.leads if title in _titles(lead)]
    if (search := failure.search) and leads:
        search.near_misses.clear()
        is_expected = all(title == _titles(lead)[1] or not lead.is_fitted for lead in leads)
        if found := search.tested(leads, is_expected=is_expected):
            return search.worded(found[:1])
        if causes := search.near_miss()[0]:
            return causes
    return tuple(guess.diagnosis for guess in failure.guesses if guess.title == title)[:1]
