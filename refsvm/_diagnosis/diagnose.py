"""Explanations of a failure. docs/diagnosis.md lists them.

An explanation is one or more changes to the problem or the model. Floats screen each, and the
checker judges the few that are left. The simplest kind that holds ends the search.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from refsvm._diagnosis.columns import without_unused_columns
from refsvm._diagnosis.costs import fitted_class_weights, other_costs, other_weights
from refsvm._diagnosis.features import fitted_gamma, other_kernels, rescalings
from refsvm._diagnosis.formulation import other_intercepts, other_losses, other_tubes
from refsvm._diagnosis.repairs import other_b, repairs
from refsvm._diagnosis.rounding import rounded_kernel
from refsvm._diagnosis.screen import misfit
from refsvm._diagnosis.stopping import early_stop, rounded_up, unfinished
from refsvm._diagnosis.suspect import Change, Suspect
from refsvm._errors import RefsvmError
from refsvm._io.report import Diagnosis, Report
from refsvm._search.judge import Judge
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.formulations import Problem
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.verdict import Verdict

Explanation: TypeAlias = tuple[Change, ...]

MOST_PROOFS = 4
"""The checker is asked about no more explanations than this."""

CLEARLY = 4
"""Weak evidence counts only if it brings the model this many times closer to passing."""

NEAR = 0.02
"""An explanation under which the model passes only at up to this tolerance is a guess."""

_OUT_OF_REACH = (RefsvmError, OutOfReachError, ArithmeticError, ValueError, MemoryError)


def diagnose(
    problem: Problem, model: Model | MulticlassModel, report: Report
) -> tuple[Diagnosis, ...]:
    """What would explain a failed report, the most specific first."""
    with np.errstate(all="ignore"), suppress(*_OUT_OF_REACH):
        return Inquiry(*without_unused_columns(problem, model), report).run()
    return ()


class _Survivor(NamedTuple):
    explanation: Explanation
    parts: list[Suspect]
    misfit: float

    @property
    def is_plain(self) -> bool:
        return len(self.explanation) == 1 and not self.explanation[0].is_fitted

    @property
    def doubt(self) -> float:
        """More changes, and fitted numbers, have to explain more to be believed."""
        return self.misfit * math.prod(20 if each.is_fitted else 2 for each in self.explanation)


class Inquiry:
    def __init__(self, problem: Problem, model: Any, report: Report) -> None:
        self.problem, self.tol = problem, report.tol or 0.0
        self.reports = dict(report.parts) or {None: report}
        gram = problem.kernel._admit(problem.X)
        problems: Any = getattr(problem, "parts", {None: problem})
        models = getattr(model, "parts", {None: model})
        self.parts = [
            Suspect.of(key, problems[key], models[key], gram, each.rule or "gap")
            for key, each in sorted(self.reports.items(), key=lambda item: -_reached(item[1]))
        ]
        self.lead = self.parts[0]
        self.reached = _reached(self.reports[self.lead.key])
        self.near = max(self.tol, min(NEAR, self.reached / 10))
        self.exact = self.tol if self.lead.is_dual else self.tol / 1000
        """A misfit of up to this is as good as none."""
        self.proofs = 0
        self.closest = math.inf
        """The least tolerance that the checker found under any explanation."""
        self.nearest: tuple[float, Explanation] = (math.inf, ())

    def run(self) -> tuple[Diagnosis, ...]:
        found: list[Explanation] = []
        doubtful: list[_Survivor] = []
        for kind in (self._single(), self._paired()):
            survivors = list(self._screened(_guarded(kind)))
            doubtful += [each for each in survivors if each.misfit > self.exact]
            if found := self._tested(each for each in survivors if each.misfit <= self.exact):
                break
        if self.reached <= CLEARLY * self.tol:
            # So near to passing, almost any small change would do.
            doubtful = [each for each in doubtful if each.is_plain]
        found = found or self._tested(doubtful)
        if not found and not self.nearest[1]:
            return tuple(unfinished(self.lead, self.reports.values(), self.reached))
        causes = [cause for each in found for cause in _worded(each, tested=True)]
        if not found:
            remark = f"; even so, it passes only at tol={rounded_up(self.nearest[0]):g}"
            causes = list(_worded(self.nearest[1], tested=False, remark=remark))
        if not self.lead.is_dual and self.closest > max(self.tol / 20, self.reached / 50):
            # A w that is merely rough often suits some nearby problem by chance.
            return (*early_stop(self.reports.values(), self.reached), *causes)
        return tuple(causes)

    def _single(self) -> Iterator[Explanation]:
        lead, tol = self.lead, self.tol
        sources = (
            repairs(lead),
            rounded_kernel(lead, tol),
            other_losses(lead),
            other_intercepts(lead),
            other_weights(self.problem),
            other_costs(self.parts, tol),
            other_kernels(lead),
            other_tubes(lead, tol),
            rescalings(lead),
        )
        yield from ((change,) for source in sources for change in _guarded(source))
        yield (other_b(lead, tol),)

    def _paired(self) -> Iterator[Explanation]:
        """Libraries differ in several conventions at once, and gamma takes a search."""
        lead = self.lead
        yield from ((change,) for change in _guarded(fitted_gamma(lead)))
        yield from ((change,) for change in fitted_class_weights(self.problem, self.parts))
        for loss in other_losses(lead):
            yield from ((loss, change) for change in other_intercepts(loss.apply(lead)))
        conventions = chain(other_intercepts(lead), repairs(lead), other_weights(self.problem))
        for first in chain(other_losses(lead), (c for c in conventions if not c.is_fitted)):
            parts = list(self._changed((first,)))
            for second in chain(other_costs(parts, self.tol), other_tubes(parts[0], self.tol)):
                yield first, second

    def _changed(self, explanation: Explanation) -> Iterator[Suspect]:
        for part in self.parts:
            has_passed = bool(self.reports[part.key])
            for change in explanation:
                if not (change.is_repair and has_passed):
                    part = change.apply(part)
            yield part

    def _screened(self, explanations: Iterable[Explanation]) -> Iterator[_Survivor]:
        for explanation in explanations:
            with suppress(*_OUT_OF_REACH):
                parts, worst = [], self.exact
                for part in self._changed(explanation):
                    parts.append(part)
                    worst = max(worst, misfit(part, self.near))
                    if worst == math.inf:
                        break
                else:
                    is_slip = all(each.is_repair and not each.is_fitted for each in explanation)
                    is_exact = is_slip and worst <= self.tol
                    yield _Survivor(explanation, parts, self.exact if is_exact else worst)

    def _tested(self, survivors: Iterable[_Survivor]) -> list[Explanation]:
        """Those that are proven, and about as convincing as the best. Each code is named once."""
        found: list[Explanation] = []
        limit = math.inf
        for each in sorted(survivors, key=lambda each: each.doubt):
            if self.proofs == MOST_PROOFS or each.doubt > limit:
                break
            is_new = not _codes(each.explanation) & _codes(chain.from_iterable(found))
            if is_new and self._holds(each.explanation, each.parts):
                found.append(each.explanation)
                limit = min(limit, 1.5 * each.doubt)
        return found

    def _holds(self, explanation: Explanation, parts: list[Suspect]) -> bool:
        """Whether the checker passes every part. A near miss is kept, as a guess."""
        self.proofs += 1
        reached, has_passed = 0.0, True
        for part in parts:
            try:
                report = Judge(part.problem, part.gram, self.tol).report(part.model, part.rule)
            except _OUT_OF_REACH:
                return False
            if report.achieved is None or report.achieved > self.near:
                return False
            reached, has_passed = max(reached, report.achieved), has_passed and bool(report)
        self.closest = min(self.closest, reached)
        is_fitted = any(change.is_fitted for change in explanation)
        if not (has_passed or is_fitted):
            self.nearest = min(self.nearest, (reached, explanation), key=lambda pair: pair[0])
        is_strong = self.lead.is_dual and not is_fitted
        return has_passed and (is_strong or CLEARLY * reached <= self.reached)


def _reached(report: Report) -> float:
    """How badly a part fails; 0 for one that does not."""
    return (report.achieved or math.inf) if report.verdict == Verdict.FAIL else 0.0


def _worded(explanation: Explanation, *, tested: bool, remark: str = "") -> Iterator[Diagnosis]:
    """Changes that hold only together each get an entry, which names the others."""
    for change in explanation:
        others = " and ".join(other.code for other in explanation if other is not change)
        together = f" (together with {others})" if others else ""
        yield Diagnosis(change.code, change.message + together + remark, tested)


def _guarded(items: Iterable[Any]) -> Iterator[Any]:
    """A source of explanations ends where its numbers leave the range of floats."""
    with suppress(*_OUT_OF_REACH):
        yield from items


def _codes(changes: Iterable[Change]) -> set[str]:
    return {change.code for change in changes}
