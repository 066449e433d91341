"""The search for what explains one failure. docs/diagnosis.md lists the causes.

An explanation is one or two changes to the problem or the model. Floats screen each, and the
checker judges the few that are left.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias, TypeVar

import numpy as np

from refsvm._diagnosis.causes import CONVENTIONS, OTHERS, QUICK, SLIPS, Source
from refsvm._diagnosis.causes.layout import other_row_orders
from refsvm._diagnosis.change import Change
from refsvm._diagnosis.hunches import Hunch, hunches, loose_stop
from refsvm._diagnosis.narrowing import without_unused_columns
from refsvm._diagnosis.screen import has_wrong_signs, misfit
from refsvm._diagnosis.suspect import Suspect
from refsvm._errors import RefsvmError
from refsvm._io.report import Diagnosis, Report
from refsvm._runtime import job
from refsvm._search.findings import LOOSE
from refsvm._search.judge import Judge
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.formulations import Problem
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.verdict import Verdict

Explanation: TypeAlias = tuple[Change, ...]

MOST_PROOFS = 4
"""The checker is asked about no more explanations of one kind than this."""

MOST_PAIR_WORK, FEWEST_PAIRS = 15_000_000, 60
"""As many pairs are screened as the entries of X go into the first, and at least the second."""

CLEARLY = 4
"""Weak evidence counts only if it brings the model this many times closer to passing."""

NEAR = 0.02
"""An explanation under which the model passes only at up to this tolerance is a guess."""

OUT_OF_REACH = (RefsvmError, OutOfReachError, ArithmeticError, ValueError, MemoryError)

_Item = TypeVar("_Item")


def diagnose(
    problem: Problem, model: Model | MulticlassModel, report: Report, rule: str
) -> tuple[Diagnosis, ...]:
    """What would explain a failed report. The simplest kind that holds ends the search."""
    with np.errstate(all="ignore"), suppress(*OUT_OF_REACH):
        inquiry = Inquiry(problem, model, report, rule)
        leads: list[Lead] = []
        for kind in (inquiry.singles(QUICK), inquiry.singles(OTHERS), inquiry.pairs(CONVENTIONS)):
            new = inquiry.screened(each for each in kind if not each[0].is_weak)
            leads += [lead for lead in new if lead.misfit > inquiry.exact]
            if found := inquiry.tested(lead for lead in new if lead.misfit <= inquiry.exact):
                return inquiry.worded(found)
        found = inquiry.tested(inquiry.credible(leads))
        # Two slips leave a model far off, and it takes long to look for them.
        if not found and inquiry.reached > LOOSE:
            found = inquiry.tested(inquiry.screened(inquiry.pairs(SLIPS)))
        return inquiry.worded(found)
    return ()


@dataclass(frozen=True)
class Lead:
    """An explanation that the screen let through."""

    changes: Explanation
    parts: list[Suspect]
    misfit: float

    @property
    def is_fitted(self) -> bool:
        return any(change.is_fitted for change in self.changes)

    @property
    def is_weak(self) -> bool:
        return any(change.is_weak for change in self.changes)

    @property
    def is_loose(self) -> bool:
        """Whether it is another problem with no free support vector. A wide range of those fit."""
        worst = self.parts[0]
        is_free = worst.is_inside_box if worst.is_dual else abs(worst.surplus) <= 10 * worst.ease
        is_pinned = worst.terms.loss.is_smooth or is_free.any()
        return not (is_pinned or all(c.is_repair or c.is_suspected for c in self.changes))

    @property
    def doubt(self) -> float:
        """More changes, and fitted numbers, have to explain more to be believed."""
        price = math.prod(20 if c.is_fitted else 1 if c.is_suspected else 2 for c in self.changes)
        return self.misfit * price * (20 if self.is_loose else 1)


class Inquiry:
    def __init__(
        self, problem: Problem, model: Model | MulticlassModel, report: Report, rule: str
    ) -> None:
        problem, model = without_unused_columns(problem, model)
        self.rule, self.tol = rule, report.tol or 0.0
        self.reports = dict(report.parts) or {None: report}
        terms = next(iter(problem._singles.values()))._terms
        gram = problem.kernel._admit_nearly(problem.X, terms.intercept.is_balanced)
        models = model.parts if isinstance(model, MulticlassModel) else {None: model}
        keys = sorted(self.reports, key=lambda key: -_reached(self.reports[key]))
        self.parts = [Suspect.of(problem, key, models[key], gram, self.tol, rule) for key in keys]
        self.worst, self.reached = self.parts[0], _reached(self.reports[keys[0]])
        self.near = max(self.tol, min(NEAR, self.reached / 10))
        self.exact = self.tol if self.worst.is_dual else self.tol / 1000
        """A misfit of up to this is as good as none."""
        self.closest = math.inf
        """The least tolerance that the checker found under any explanation."""
        self.nearest: tuple[float, Explanation] = (math.inf, ())

    def singles(self, sources: Iterable[Source]) -> Iterator[Explanation]:
        return ((change,) for source in sources for change in _guarded(source(self.parts)))

    def pairs(
        self, sources: Sequence[Source], titles: Collection[str] | None = None
    ) -> Iterator[Explanation]:
        """As many as there is time for, of all or else of those with these titles."""
        if len(self.worst.model.coef) < 2:
            # One weight and a b would suit some pair by chance.
            return iter(())

        def wanted(source: Source, parts: list[Suspect]) -> Iterator[Change]:
            for change in _guarded(source(parts)):
                if not change.is_weak if titles is None else change.title in titles:
                    yield change

        def every() -> Iterator[Explanation]:
            for place, source in enumerate(sources[:-1], 1):
                for first in wanted(source, self.parts):
                    parts = list(_guarded(self._changed((first,))))
                    if len(parts) < len(self.parts) or first.is_fitted > first.is_repair:
                        continue
                    for later in sources[place:]:
                        if later is other_row_orders or not has_wrong_signs(parts[0]):
                            yield from ((first, second) for second in wanted(later, parts))

        telling = (pair for pair in every() if not all(change.is_fitted for change in pair))
        return islice(telling, max(FEWEST_PAIRS, MOST_PAIR_WORK // (self.worst.problem.X.size + 1)))

    def screened(self, explanations: Iterable[Explanation]) -> list[Lead]:
        leads = []
        for changes in explanations:
            job.checkpoint()
            with suppress(*OUT_OF_REACH):
                parts, worst = [], self.exact
                for part in self._changed(changes):
                    parts.append(part)
                    worst = max(worst, misfit(part, self.near))
                    if worst == math.inf:
                        break
                else:
                    is_slip = all(each.is_repair and not each.is_fitted for each in changes)
                    is_exact = is_slip and worst <= self.tol
                    leads.append(Lead(changes, parts, self.exact if is_exact else worst))
        return leads

    def tested(self, leads: Iterable[Lead], *, is_expected: bool = False) -> list[Explanation]:
        """Those that are proven, and about as convincing as the best. Each code is named once."""
        found: list[Explanation] = []
        proofs, limit, named = 0, math.inf, set[str]()
        for lead in sorted(leads, key=lambda lead: lead.doubt):
            if proofs == MOST_PROOFS or lead.doubt > limit:
                break
            codes = {change.code for change in lead.changes}
            if codes & named:
                continue
            proofs += 1
            if self._holds(lead, is_expected):
                found.append(lead.changes)
                limit, named = min(limit, 1.5 * lead.doubt), named | codes
        return found

    def credible(self, leads: list[Lead]) -> list[Lead]:
        """Where the model is near to passing, almost any small change would do."""
        is_far = self.reached > CLEARLY * self.tol
        return [lead for lead in leads if is_far or (len(lead.changes) == 1 and not lead.is_fitted)]

    def hunches(self) -> list[Hunch]:
        return list(_guarded(hunches(self.worst, self.reached)))

    def worded(self, found: list[Explanation]) -> tuple[Diagnosis, ...]:
        """What was found; or else the explanation that came nearest; or else the hunches."""
        if not found and (self.worst.whole._has_repeats or not self.nearest[1]):
            return tuple(dict.fromkeys(hunch.diagnosis for hunch in self.hunches()))
        causes = [cause for changes in found for cause in worded(changes, tested=True)]
        causes = causes or self.near_miss()
        is_rough = self.closest > max(self.tol / 20, self.reached / 50)
        is_bare = not any(change.is_suspected for changes in found for change in changes)
        if is_rough and is_bare and not self.worst.is_dual and self.reached <= LOOSE:
            # A w that is merely rough often suits some nearby problem by chance.
            return (loose_stop(self.reached), *causes)
        return tuple(causes)

    def near_miss(self) -> list[Diagnosis]:
        remark = f"; even so, it passes only at tol={self.nearest[0]:g}"
        return worded(self.nearest[1], tested=False, remark=remark)

    def _changed(self, changes: Explanation) -> Iterator[Suspect]:
        for part in self.parts:
            has_passed = bool(self.reports[part.key])
            for change in changes:
                if not (change.is_repair and has_passed):
                    part = change.apply(part)
            yield part

    def _holds(self, lead: Lead, is_expected: bool) -> bool:
        """Whether the checker passes every part. A near miss is kept, as a guess."""
        reached, has_passed = 0.0, True
        for part in lead.parts:
            try:
                report = Judge(part.problem, part.gram, self.tol).report(part.model, self.rule)
            except OUT_OF_REACH:
                return False
            if report.achieved is None or report.achieved > self.near:
                return False
            reached, has_passed = max(reached, report.achieved), has_passed and bool(report)
        self.closest = min(self.closest, reached)
        if not has_passed and (is_expected or not lead.is_fitted):
            self.nearest = min(self.nearest, (reached, lead.changes), key=lambda pair: pair[0])
        is_strong = is_expected or (self.worst.is_dual and not lead.is_fitted)
        return has_passed and (is_strong or CLEARLY * reached <= self.reached)


def worded(changes: Explanation, *, tested: bool, remark: str = "") -> list[Diagnosis]:
    """Changes that hold only together each get an entry, which names the others."""
    causes = []
    for change in changes:
        others = " and ".join(other.code for other in changes if other is not change)
        together = f" (together with {others})" if others else ""
        causes.append(Diagnosis(change.code, change.message + together + remark, tested))
    return causes


def _reached(report: Report) -> float:
    """How badly a part fails; 0 for one that does not."""
    return (report.achieved or math.inf) if report.verdict == Verdict.FAIL else 0.0


def _guarded(items: Iterable[_Item]) -> Iterator[_Item]:
    """A source of explanations ends where its numbers leave the range of floats."""
    with suppress(*OUT_OF_REACH):
        yield from items
