"""What explains many failures of one trainer.

On a small case, several changes fit by chance. So each failure votes for all that fit it, and the
simplest explanation that has the most votes is tested first on every one of them.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from refsvm._diagnosis.causes import CONVENTIONS, OTHERS, QUICK, SLIPS
from refsvm._diagnosis.hunches import Hunch
from refsvm._diagnosis.inquiry import CLEARLY, Inquiry, Lead, worded
from refsvm._diagnosis.screen import misfit
from refsvm._io.report import Diagnosis

PAIRED_CASES, PAIRED_ROWS = 4, 40
"""Pairs take long, so they are looked for on a few middling cases, and then tried on the rest."""

LEAST_SHARE = 1 / 3
"""What explains a smaller share of the failures is taken for chance."""


@dataclass
class Failure:
    """`hunches` are what is known of it besides its model, if it has one."""

    inquiry: Inquiry | None
    hunches: list[Hunch] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)
    title: str = ""
    """That of the common cause, where one explains it."""
    diagnosis: tuple[Diagnosis, ...] = ()


def settle(failures: Sequence[Failure]) -> None:
    """Give each its `diagnosis`, and its `title`."""
    for failure in failures:
        if inquiry := failure.inquiry:
            failure.leads = _helpful(inquiry, inquiry.screened(inquiry.singles(QUICK + OTHERS)))
            failure.hunches += inquiry.hunches()
    _add_pairs(failures)
    left = list(failures)
    while title := _elected(left, LEAST_SHARE * len(failures)):
        if not sum(_explain(failure, title) for failure in left):
            break
        left = [failure for failure in left if not failure.title]
    for failure in left:
        if inquiry := failure.inquiry:
            leads = [lead for lead in failure.leads if not lead.is_weak]
            failure.diagnosis = inquiry.worded(inquiry.tested(inquiry.credible(leads)))
        failure.diagnosis = failure.diagnosis or tuple(h.diagnosis for h in failure.hunches[:1])


def _helpful(inquiry: Inquiry, leads: list[Lead]) -> list[Lead]:
    """A w that is nearly right gets through the screen under any small change, or under none."""
    enough = max(inquiry.exact, misfit(inquiry.worst, inquiry.near) / CLEARLY)
    return [lead for lead in leads if lead.misfit <= enough]


def _add_pairs(failures: Sequence[Failure]) -> None:
    title = _elected(failures, 2 / 3 * len(failures))
    if title and any(title in _titles(lead) for each in failures for lead in each.leads):
        return
    inquiries = [(each, each.inquiry) for each in failures if each.inquiry]
    unexplained = [pair for pair in inquiries if all(lead.is_weak for lead in pair[0].leads)]
    unexplained.sort(key=lambda pair: abs(len(pair[1].worst.f) - PAIRED_ROWS / 2))
    sample = [
        Failure(inquiry, leads=_paired(inquiry, None)) for _, inquiry in unexplained[:PAIRED_CASES]
    ]
    title = _elected(sample, len(sample) / 2)
    leads = [lead for each in sample for lead in each.leads if title in _titles(lead)]
    for failure, inquiry in inquiries if leads else ():
        wanted = {change.title for change in leads[0].changes}
        failure.leads += _paired(inquiry, wanted)


def _paired(inquiry: Inquiry, titles: set[str] | None) -> list[Lead]:
    pairs = chain(inquiry.pairs(CONVENTIONS, titles), inquiry.pairs(SLIPS, titles))
    return _helpful(inquiry, inquiry.screened(pairs))


def _elected(failures: Sequence[Failure], least: float) -> str:
    """The title of most weight among those that fit at least so many. A weak one needs three."""
    weights, counts, strong = Counter[str](), Counter[str](), set[str]()
    for failure in failures:
        own: dict[str, float] = {}
        for title, weight, is_weak in _votes(failure):
            own[title] = max(own.get(title, 0), weight)
            strong.update([] if is_weak else [title])
        weights.update(own)
        counts.update(own.keys())
    standing = [t for t in weights if counts[t] >= max(least, 1 if t in strong else 3)]
    return max(standing, key=weights.__getitem__, default="")


def _votes(failure: Failure) -> Iterator[tuple[str, float, bool]]:
    """A vague explanation must fit more cases than a sharp one, since it fits them more easily."""
    for lead in sorted(failure.leads, key=lambda lead: lead.doubt):
        general, particular = _titles(lead)
        costs = {0.9: lead.is_weak, 0.85: len(lead.changes) > 1, 0.8: lead.is_loose}
        weight = math.prod(factor for factor, applies in costs.items() if applies)
        if particular != general:
            yield particular, weight * (0.95 if lead.is_fitted else 1.01), lead.is_weak
        yield general, weight * (0.8 if lead.is_fitted else 1), lead.is_weak
    for hunch in failure.hunches:
        yield hunch.title, 0.45 if hunch.is_vague else 0.75, False


def _titles(lead: Lead) -> tuple[str, str]:
    """Without the amounts, and with them."""
    particular = (c.title + f" ({c.amount})" * bool(c.amount) for c in lead.changes)
    return " with ".join(c.title for c in lead.changes), " with ".join(particular)


def _explain(failure: Failure, title: str) -> bool:
    found = [hunch.diagnosis for hunch in failure.hunches if hunch.title == title][:1]
    leads = [lead for lead in failure.leads if title in _titles(lead)]
    if failure.inquiry and leads:
        proven = failure.inquiry.tested(leads, is_expected=True)
        nearest = failure.inquiry.nearest[1]
        if proven:
            found = worded(proven[0], tested=True)
        elif any(lead.changes is nearest for lead in leads):
            found = failure.inquiry.near_miss()
    if found:
        failure.title, failure.diagnosis = title, tuple(found)
    return bool(found)
