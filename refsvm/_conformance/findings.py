"""What a run's failures show together: their causes, their size, and what their cases share."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from refsvm._api.solve import solve
from refsvm._conformance.baseline import LARGEST_ERROR
from refsvm._conformance.case import problem_of
from refsvm._conformance.judging import Outcome, models_of, report_on
from refsvm._diagnosis.consensus import Failure, settle
from refsvm._diagnosis.fit import OUT_OF_REACH
from refsvm._diagnosis.guesses import SAID_SO, Guess
from refsvm._diagnosis.search import Search
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Diagnosis
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.verdict import Verdict

BY_CHANCE = 0.01
"""A pattern is named if failures that struck at random would show it less often than this."""


def explain(failed: Sequence[Outcome]) -> None:
    """Give each outcome its `diagnosis` and `cause`, and its report the comparison."""
    with np.errstate(all="ignore"):
        failures = [_examine(outcome) for outcome in failed]
        settle(failures)
    for outcome, failure in zip(failed, failures, strict=True):
        outcome.cause, outcome.diagnosis = failure.title, failure.diagnosis
        if outcome.report is not None:
            outcome.report = replace(outcome.report, diagnosis=failure.diagnosis)


def _examine(outcome: Outcome) -> Failure:
    """The first model of the reply that fails is the one to explain."""
    case, reply = outcome.case, outcome.reply
    if reply is None or outcome.report is None or not outcome.has_model:
        return Failure(None, list(_missing_b(outcome)))
    problem = problem_of(outcome.request, outcome.greeting)
    models = models_of(problem, reply)
    rule = case._rule or ("auto" if case._suite == "starter" else "kkt")
    with suppress(*OUT_OF_REACH):
        for model in models:
            report = report_on(case, problem, model, in_full=True)
            if report.verdict == Verdict.FAIL:
                if model is models[0]:
                    outcome.report = replace(report, findings=outcome.report.findings)
                said = [SAID_SO] * (reply.status == "not_converged")
                return Failure(Search(problem, model, report, rule), said)
        if reply.decision is not None:
            f = models[0].decision_function(outcome.request.probe)
            ease = case._tol * problem._terms.unit
            return Failure(None, list(_misreported(reply.decision, f, reply.b, ease)))
    return Failure(None)


def _missing_b(outcome: Outcome) -> Iterator[Guess]:
    if outcome.message.startswith('"b" is') and _has_no_free_vector(outcome):
        title = "a b that is not a number where no support vector is free"
        message = (
            "no support vector is free here, so a mean over the free ones is 0/0. Take the middle "
            "of the range that the others leave for b"
        )
        yield Guess(title, Diagnosis("nan_b", message, tested=False))


def _misreported(given: Floats, f: Floats, b: Floats | float, ease: float) -> Iterator[Guess]:
    """Guess why a right model came with decision values that are not its own."""
    for words, values in (
        ("leaves out b", f - b),
        ("subtracts b", f - 2 * b),
        ("has the wrong sign", -f),
        ("is the label, not the value of f", np.sign(f)),
    ):
        if abs(given - values).max() <= ease < abs(given - f).max():
            message = f'the model is right, but "decision" {words}'
            yield Guess(f'a "decision" that {words}', Diagnosis("wrong_decision", message, False))


@dataclass(frozen=True)
class RunFinding:
    """`code` is that of a cause, or "pattern". `count` is of the failures that it covers."""

    code: str
    message: str
    count: int


def findings_of(failed: Sequence[Outcome], passed: Sequence[Outcome]) -> Iterator[RunFinding]:
    """Name the common causes of failures that were explained, and then any pattern."""
    total = counted(len(failed), "failure")
    for title, count in Counter(each.cause for each in failed if each.cause).most_common():
        code = next(each.diagnosis[0].code for each in failed if each.cause == title)
        yield RunFinding(code, f"{title} explains {count} of {total}", count)
    if passed:
        yield from _pattern(failed, passed)


def _pattern(failed: Sequence[Outcome], passed: Sequence[Outcome]) -> Iterator[RunFinding]:
    """Name the rarest trait that every failure has, unless chance would give that too."""
    shared = set.intersection(*map(_traits, failed))
    others = Counter(trait for each in passed for trait in _traits(each))
    # This trait takes a solve, so the cases that passed are tested for it only if it is shared.
    if all(map(_has_no_free_vector, failed)):
        shared.add(trait := "cases with no free support vector")
        others[trait] = sum(map(_has_no_free_vector, passed))
    if shared:
        trait = min(shared, key=lambda trait: (others[trait], len(trait), trait))
        count, total = len(failed), len(failed) + others[trait]
        if (total / (count + len(passed))) ** count < BY_CHANCE:
            yield RunFinding("pattern", f"only {trait} fail: {count} of those {total}", count)


def _traits(outcome: Outcome) -> set[str]:
    request, task = outcome.request, outcome.request.task
    kernel = {"linear": "linear", "poly": "polynomial", "rbf": "RBF"}[request.kernel.type]
    rows, columns = len(request.X), len(request.X[0])
    has = {
        **{f"{kind} cases": True for kind in (kernel, task, f"{kernel} {task}")},
        **{f"cases of over {size} rows": rows > size for size in (4, 16, 64, 256)},
        **{f"cases of over {size} columns": columns > size for size in (2, 8, 64)},
        f"cases of the family {outcome.case.catches}": True,
        f"cases whose first label is {request.y[0]:g}": task == "classification",
        "polynomial and RBF cases": kernel != "linear",
        "cases of several columns": columns > 1,
        "weighted cases": request.sample_weight is not None,
        "hard-margin cases": request.is_hard,
        "cases with repeated rows": request.repeats > 0,
    }
    return {trait for trait, holds in has.items() if holds}


def _has_no_free_vector(outcome: Outcome) -> bool:
    """Whether every alpha of the optimum is 0 or C, so that no row fixes b."""
    problem = problem_of(outcome.request, outcome.greeting)
    terms = problem._terms
    if not outcome.request.has_scores and terms.loss.has_cap:
        with suppress(NotSeparableError, UndecidedError):
            share = abs(approximate(solve(problem).alpha)[terms.rows]) / terms.cost(approximate)
            return not ((share > 1e-6) & (share < 1 - 1e-6)).any()
    return False


@dataclass(frozen=True)
class Errors:
    """How bad a run's wrong models are. An excess is how far the objective is off, as a share."""

    slight: int
    serious: int
    median_excess: float | None
    worst_excess: float | None

    def __str__(self) -> str:
        line = f"errors: {self.slight} slight, {self.serious} serious"
        if self.median_excess is None or self.worst_excess is None:
            return line
        median, worst = (
            f"{share:,.0%}" if 1 <= share < 1e7 else f"{100 * share:.3g}%"
            for share in (self.median_excess, self.worst_excess)
        )
        return f"{line}; the objective is off by {median} in the median, and by {worst} at worst"


def errors_of(failed: Sequence[Outcome]) -> Errors:
    """Sum up outcomes that were explained. A reply that contradicts itself is serious."""
    reports = [each.report for each in failed if each.report is not None and each.has_model]
    slight = sum(report.severity == "slight" for report in reports)
    excesses = [
        min(nearest(report._impact.excess / abs(report.optimum.exact_lower)), LARGEST_ERROR)
        for report in reports
        if report._impact and report.optimum and 0 not in report.optimum
    ]
    middle = float(np.median(excesses)) if excesses else None
    return Errors(slight, len(reports) - slight, middle, max(excesses, default=None))
