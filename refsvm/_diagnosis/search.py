"""The search for what explains one failure. docs/reports.md lists the causes.

An explanation is one or two changes to the problem or the model. Floats screen each, and the
checker judges the few that are left. All limits on the work are counts, so a diagnosis repeats.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TypeAlias, TypeVar

import numpy as np

from refsvm._diagnosis.causes import CONVENTIONS, SINGLES, SLIPS, Source
from refsvm._diagnosis.causes.export import row_orders
from refsvm._diagnosis.change import Change
from refsvm._diagnosis.fit import Fit
from refsvm._diagnosis.guesses import Guess, guesses, has_one_settled_pair
from refsvm._diagnosis.screen import has_wrong_signs, misfit
from refsvm._errors import RefsvmError
from refsvm._io.report import Diagnosis, Report, part_name
from refsvm._runtime import job
from refsvm._search.findings import LOOSE
from refsvm._text import listed
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.formulations import Problem
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.verdict import Verdict

Explanation: TypeAlias = tuple[Change, ...]

MOST_PROOFS = 4
"""The checker is asked about no more explanations of one round than this."""

MOST_PAIR_WORK, FEWEST_PAIRS, MOST_PAIRS = 2_000_000, 60, 600
"""The number of pairs to screen is the work divided by the size of X, kept within these limits."""

CLEARLY = 4
"""An explanation with no fitted number must bring the model this many times nearer to passing."""

CHANCE = 1e-3
"""One with a fitted number must fit so well that a stray model would do so only this often.

A model comes r times nearer in each of k independent equations with a chance of about r^-k. No
more than three are counted, since the errors of an early stop go together.
"""

NEAR = 0.02
"""The screen lets through a misfit of up to this, if it is also a tenth of the failure's."""

OUT_OF_REACH = (RefsvmError, OutOfReachError, ArithmeticError, ValueError, MemoryError)

_Item = TypeVar("_Item")


def diagnose(
    problem: Problem, model: Model | MulticlassModel, report: Report, rule: str, has_stopped: bool
) -> tuple[Diagnosis, ...]:
    """What would explain a failed report. The simplest round that holds ends the search.

    So does the first round, if the trainer says that it `has_stopped` early or the model shows it.
    """
    with np.errstate(all="ignore"), suppress(*OUT_OF_REACH):
        search = Search(problem, model, report, rule)
        has_stopped = has_stopped or has_one_settled_pair(search.worst)
        leads: list[Lead] = []
        for sources in SINGLES[:1] if has_stopped else SINGLES:
            leads += search.screened(c for c in search.singles(sources) if not c[0].needs_run)
            if any(lead.misfit <= search.exact for lead in leads):
                if found := search.tested(leads):
                    return search.worded(found)
                leads = []
        found = search.tested(leads)
        if not (found or has_stopped):
            found = search.tested(search.screened(search.pairs(CONVENTIONS)))
            # Two slips take long to look for, and leave a model far off.
            is_far = not found and search.reached > LOOSE
            if is_far and (search.worst.is_dual or search.worst.distance > 1 / 2):
                found = search.tested(search.screened(search.pairs(SLIPS)))
        return search.worded(found)
    return ()


@dataclass(frozen=True)
class Lead:
    """An explanation that the screen let through, with the parts under it, the worst first."""

    changes: Explanation
    parts: list[Fit]
    misfit: float
    is_expected: bool = False
    """Whether the other cases of a run have shown it."""

    @property
    def is_fitted(self) -> bool:
        return any(change.is_fitted for change in self.changes)

    @property
    def needs_run(self) -> bool:
        return any(change.needs_run for change in self.changes)

    @cached_property
    def equations(self) -> int:
        """How many equations the model has to meet. Inequalities leave it room to vary."""
        fit = self.parts[0]
        if fit.is_dual:
            return int(fit.is_free.sum())
        # Where no row reaches its margin, w is one gradient step from 0, for a wide range of C.
        is_flat = np.nanmax(fit.f) - np.nanmin(fit.f) < fit.unit / 5
        is_inside = not fit.terms.loss.is_smooth and fit.surplus.max() < -10 * fit.ease
        if is_flat or is_inside:
            return 0
        return sum(int(np.count_nonzero(each.coef)) + bool(each.b) for each in fit.functions)

    @property
    def gain_needed(self) -> float:
        """How many times nearer to passing it must bring the model, to be more than chance."""
        doubted = [change for change in self.changes if not change.has_evidence]
        fitted = sum(change.is_fitted for change in doubted)
        if not fitted and (len(doubted) < 2 or self.parts[0].is_dual):
            return CHANCE ** (-1 / 3) if self.is_fitted else CLEARLY if doubted else 1
        spare = min(self.equations - fitted, 3)
        return CHANCE ** (-1 / spare) if spare > 0 else math.inf

    @property
    def is_vague(self) -> bool:
        """Whether it is another problem that holds the model to no equation. Many of those fit."""
        is_plain = all(c.is_repair or (c.has_evidence and not c.is_fitted) for c in self.changes)
        return not (self.equations or is_plain)

    @property
    def doubt(self) -> float:
        """More changes, and fitted numbers, have to explain more to be believed."""
        price = math.prod(20 if c.is_fitted else 1 if c.has_evidence else 2 for c in self.changes)
        return max(self.misfit, self.parts[0].tol / 10) * price * (20 if self.is_vague else 1)


class Search:
    def __init__(
        self, problem: Problem, model: Model | MulticlassModel, report: Report, rule: str
    ) -> None:
        self.rule, self.tol = rule, report.tol or 0.0
        self.reports = dict(report.parts) or {None: report}
        parts = Fit.of(problem, model, self.tol, rule).parts()
        self.parts = sorted(parts, key=lambda part: -_reached(self.reports[part.key]))
        self.worst, self.reached = self.parts[0], _reached(report)
        self.is_slight = report.severity == "slight"
        self.exact = self.tol if self.worst.is_dual else self.tol / 1000
        """A misfit of up to this is as good as none."""
        self.error = min(self.reached if self.worst.is_dual else misfit(self.worst, 1), 1)
        """How large the failure is, on the scale of a misfit."""
        self.near_misses: list[Lead] = []
        """The leads that explain most of the failure, though the model does not pass under them."""

    @cached_property
    def guesses(self) -> list[Guess]:
        return list(_guarded(guesses(self.worst, self.reached, self.is_slight)))

    def singles(self, sources: Iterable[Source]) -> Iterator[Explanation]:
        return ((change,) for source in sources for change in _guarded(source(self.worst)))

    def pairs(
        self, sources: Sequence[Source], titles: Collection[str] | None = None
    ) -> Iterator[Explanation]:
        """Pairs of changes, up to the limit. If there are `titles`, only those changes are used."""

        def wanted(source: Source, fit: Fit) -> Iterator[Change]:
            for change in _guarded(source(fit)):
                if not change.needs_run if titles is None else change.title in titles:
                    yield change

        def every() -> Iterator[Explanation]:
            for place, source in enumerate(sources[:-1], 1):
                for first in wanted(source, self.worst):
                    is_usable = first.is_repair or not first.is_fitted
                    for fit in _guarded(map(first.apply, [self.worst] * is_usable)):
                        # Only another row order can mend alphas of the wrong sign.
                        is_open = not has_wrong_signs(fit)
                        later = (each for each in sources[place:] if is_open or each is row_orders)
                        seconds = (each for source in later for each in wanted(source, fit))
                        yield from ((first, each) for each in seconds if each.code != first.code)

        telling = (pair for pair in every() if not all(change.is_fitted for change in pair))
        count = np.clip(MOST_PAIR_WORK // (self.worst.problem.X.size + 1), FEWEST_PAIRS, MOST_PAIRS)
        return islice(telling, int(count))

    def screened(self, explanations: Iterable[Explanation]) -> list[Lead]:
        """The explanations that leave the model clearly nearer to passing than it is."""
        leads, most = [], max(self.tol, min(NEAR, self.error / 10))
        for changes in explanations:
            job.checkpoint()
            with suppress(*OUT_OF_REACH):
                parts, worst = [], self.exact
                for part in self._changed(changes):
                    parts.append(part)
                    worst = max(worst, misfit(part, most))
                    if worst > max(self.exact, self.error / CLEARLY):
                        break
                else:
                    leads.append(Lead(changes, parts, worst))
        return leads

    def tested(self, leads: Iterable[Lead], *, is_expected: bool = False) -> list[Lead]:
        """The leads that are proven, and about as convincing as the best. Each code is named once.

        An explanation that `is_expected`, from other cases, need only make the model pass.
        """
        found: list[Lead] = []
        proofs, limit, named = 0, math.inf, set[str]()
        for lead in sorted(leads, key=lambda lead: lead.doubt):
            if proofs == MOST_PROOFS or lead.doubt > limit:
                break
            codes = {each.code for each in lead.changes}
            gain = 1 if is_expected else lead.gain_needed
            if codes & named or gain == math.inf or (found and lead.is_fitted):
                continue
            proofs += 1
            with suppress(*OUT_OF_REACH):
                if self._holds(lead, gain):
                    found.append(replace(lead, is_expected=is_expected))
                    limit, named = min(limit, 1.5 * lead.doubt), named | codes
        return found

    def worded(self, found: list[Lead]) -> tuple[Diagnosis, ...]:
        """What was found; or else the explanation that came nearest; or else the guesses."""
        if causes := tuple(cause for lead in found for cause in self._words(lead)):
            return causes
        guessed = tuple(dict.fromkeys(each.diagnosis for each in self.guesses))
        near, reached = ((), 0) if self.worst.whole.problem._has_repeats else self.near_miss()
        # An early stop often looks somewhat like the optimum for a smaller C or a penalised b.
        is_doubtful = reached > NEAR or all(lead.is_fitted for lead in self.near_misses)
        return (*guessed, *near) if is_doubtful or not near else near

    def near_miss(self) -> tuple[tuple[Diagnosis, ...], float]:
        """The best of the near misses as a guess, and the tolerance at which it passes."""
        with suppress(*OUT_OF_REACH):
            for lead in sorted(self.near_misses, key=lambda lead: lead.doubt)[:1]:
                reports = (part.report(self.tol, self.rule, measure=True) for part in lead.parts)
                if self.tol < (reached := max(map(_reached, reports))) <= LOOSE:
                    shortfall = f"; even so, it passes only at tol={reached:g}"
                    return tuple(self._words(lead, shortfall)), reached
        return (), 0

    def _words(self, lead: Lead, shortfall: str = "") -> list[Diagnosis]:
        """Changes that hold only together each get an entry, which names the others."""
        failed = [part_name(key) for key, report in self.reports.items() if not report]
        causes, changes, fit = [], lead.changes, lead.parts[0]
        if fit.is_dual and lead.is_vague and fit.f is not self.worst.f and not lead.is_expected:
            shortfall = shortfall or "; but with no free support vector, other changes may fit too"
        for change in changes:
            is_partial = change.is_repair and len(failed) < len(self.reports)
            place = f"for {listed(failed, 3)}: " if is_partial else ""
            others = " and ".join(other.code for other in changes if other is not change)
            message = place + change.message + f" (together with {others})" * bool(others)
            causes.append(Diagnosis(change.code, message + shortfall, tested=not shortfall))
        return causes

    def _changed(self, changes: Explanation) -> Iterator[Fit]:
        for part in self.parts:
            has_passed = bool(self.reports[part.key])
            for change in changes:
                if not (change.is_repair and has_passed):
                    part = change.apply(part)
            yield from part.parts()

    def _holds(self, lead: Lead, gain: float) -> bool:
        """Whether the checker passes every part, and the explanation gains that much."""
        strict = min(self.tol, min(self.reached, 1) / gain)
        if self.rule != "gap" and all(part.report(strict, "kkt") for part in lead.parts):
            return True
        # A trainer that also stopped early is still far nearer to its own optimum than to ours.
        fit, times = lead.parts[0], max(gain, CLEARLY)
        if self.worst.is_dual or fit.is_dual:
            is_clear = times * lead.misfit <= min(self.reached, 1)
        else:
            is_clear = times * fit.distance <= min(self.worst.distance, 1)
        if (is_clear or gain == 1) and all(part.report(self.tol, self.rule) for part in lead.parts):
            return True
        if is_clear:
            self.near_misses.append(lead)
        return False


def _reached(report: Report) -> float:
    """The tolerance at which a failed model passes; 0 for one that does not fail."""
    return (report.achieved or math.inf) if report.verdict == Verdict.FAIL else 0.0


def _guarded(items: Iterable[_Item]) -> Iterator[_Item]:
    """A source of explanations ends where its numbers leave the range of floats."""
    with suppress(*OUT_OF_REACH):
        yield from items
