"""What explains many failures of one trainer.

On a small case, several changes fit by chance. So each failure votes for the titles of all that fit
it, and the title that has the most votes is tested first on every one of them.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from refsvm._diagnosis.causes import CONVENTIONS, ROUNDS, SLIPS
from refsvm._diagnosis.change import Lead
from refsvm._diagnosis.guesses import Guess
from refsvm._diagnosis.search import Search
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
            failure.leads = search.singles(chain(*ROUNDS), in_run=True)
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
            failure.diagnosis = search.proven(leads) or search.guessed()
        failure.diagnosis = failure.diagnosis or tuple(g.diagnosis for g in failure.guesses[:1])


def _add_pairs(failures: Sequence[Failure]) -> None:
    """Unless one change fits most failures, give all of them the pair that fits a few best."""
    title = _elected(failures, 2 / 3 * len(failures))
    if any(title in lead.titles for each in failures for lead in each.leads):
        return
    searches = [x.search for x in failures if x.search and all(y.needs_run for y in x.leads)]
    searches.sort(key=lambda search: abs(len(search.worst) - PAIRED_ROWS))
    sample = [Failure(each, leads=_pairs(each, None)) for each in searches[:PAIRED_CASES]]
    title = _elected(sample, len(sample) / 2)
    best = next((lead for each in sample for lead in each.leads if title in lead.titles), None)
    for failure in failures:
        if best and failure.search:
            failure.leads += _pairs(failure.search, {change.title for change in best.changes})


def _pairs(search: Search, titles: set[str] | None) -> list[Lead]:
    return search.pairs(CONVENTIONS, titles) + search.pairs(SLIPS, titles)


def _elected(failures: Sequence[Failure], least: float, barred: Sequence[str] = ()) -> str:
    """The title of most weight among those that fit so many. One that needs a run needs three."""
    weights, counts, strong = Counter[str](), Counter[str](), set[str]()
    for failure in failures:
        votes = _votes(failure)
        weights.update(votes)
        counts.update(votes.keys())
        strong.update(t for lead in failure.leads if not lead.needs_run for t in lead.titles)
        strong.update(guess.title for guess in failure.guesses)
    standing = [t for t in weights if counts[t] >= max(least, 1 if t in strong else 3)]
    return max((t for t in standing if t not in barred), key=weights.__getitem__, default="")


def _votes(failure: Failure) -> dict[str, float]:
    """A vague explanation gets less weight than a sharp one, since it fits cases more easily."""
    votes = defaultdict[str, float](float)
    for lead in sorted(failure.leads, key=lambda lead: lead.doubt):
        if lead.is_fitted and lead.gain_needed == math.inf:
            continue  # Its number could have been any other.
        weight = 0.9**lead.needs_run * 0.85 ** (len(lead.changes) - 1) * 0.8**lead.is_vague
        general, particular = lead.titles
        if particular != general:
            # The same amount in many cases says more than a number that is fitted anew to each.
            votes[particular] = max(votes[particular], weight * (0.95 if lead.is_fitted else 1.01))
        votes[general] = max(votes[general], weight * (0.8 if lead.is_fitted else 1))
    for guess in failure.guesses:
        votes[guess.title] = max(votes[guess.title], 0.45 if guess.is_vague else 0.75)
    return votes


def _explanation(failure: Failure, title: str) -> tuple[Diagnosis, ...]:
    """A number that is fitted anew to each case gains nothing from the other cases."""
    leads = [lead for lead in failure.leads if title in lead.titles]
    if (search := failure.search) and leads:
        search.near_misses.clear()
        is_expected = all(title == lead.titles[1] or not lead.is_fitted for lead in leads)
        if causes := search.proven(leads, is_expected=is_expected) or search.near_miss()[0]:
            return causes
    return tuple(guess.diagnosis for guess in failure.guesses if guess.title == title)[:1]
