"""What a run's failures show together, from the replies that the trainer has already given.

That is their cause, what their cases have in common, and the problem that the trainer does solve.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import get_args

import msgspec
import numpy as np

from refsvm._api.check import Checker
from refsvm._api.solve import solve
from refsvm._conformance.case import problem_of, reason_to_skip
from refsvm._conformance.judging import Outcome, judge, models_of, report_on
from refsvm._conformance.protocol import Cost, Greeting, Request
from refsvm._conformance.regressions import LARGEST_ERROR
from refsvm._diagnosis.consensus import Failure, settle
from refsvm._diagnosis.fit import Fit
from refsvm._diagnosis.guesses import SAID_SO, Guess
from refsvm._diagnosis.screen import misfit
from refsvm._diagnosis.search import CLEARLY, OUT_OF_REACH, Search
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Diagnosis
from refsvm._text import counted, flag
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations import Scored
from refsvm._trusted.verdict import Verdict

BY_CHANCE = 0.01
"""A pattern is named if failures that struck at random would show it less often than this."""

_KERNELS = {"linear": "linear", "poly": "polynomial", "rbf": "RBF"}

_NO_B = Guess(
    "a b that is not a number where no support vector is free",
    Diagnosis(
        "nan_b",
        "no support vector is free here, so a mean over the free ones is 0/0. Take the middle of "
        "the range that the others leave for b",
        tested=False,
    ),
)


@dataclass(frozen=True)
class RunFinding:
    """`code` is that of a cause, or "pattern". `count` is of the failures that it covers."""

    code: str
    message: str
    count: int


@dataclass(frozen=True)
class Errors:
    """How bad a run's wrong models are. An excess is how far the objective is off, as a share."""

    slight: int
    serious: int
    median_excess: float | None
    worst_excess: float | None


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


def explained(failed: Sequence[Outcome], greeting: Greeting, tol: float) -> list[Outcome]:
    """The same outcomes, each with its diagnosis."""
    with np.errstate(all="ignore"):
        examined = [_examined(outcome, greeting, tol) for outcome in failed]
        settle([failure for _, failure in examined])
    return [_with_causes(*pair) for pair in examined]


def _with_causes(outcome: Outcome, failure: Failure) -> Outcome:
    report = (
        None if outcome.report is None else replace(outcome.report, diagnosis=failure.diagnosis)
    )
    return replace(outcome, cause=failure.title, diagnosis=failure.diagnosis, report=report)


def findings_of(
    failed: Sequence[Outcome], passed: Sequence[Outcome], greeting: Greeting
) -> Iterator[RunFinding]:
    """The common causes of failures that were explained, and then any pattern in their cases."""
    for title, count in Counter(each.cause for each in failed if each.cause).most_common():
        code = next(each.diagnosis[0].code for each in failed if each.cause == title)
        yield RunFinding(
            code, f"{title} explains {count} of {counted(len(failed), 'failure')}", count
        )
    if failed and passed and (pattern := _pattern_of(failed, passed, greeting)):
        yield RunFinding("pattern", pattern, len(failed))


def _examined(outcome: Outcome, greeting: Greeting, tol: float) -> tuple[Outcome, Failure]:
    """The first model of the reply that fails is the one to explain."""
    case, reply = outcome.case, outcome.reply
    if reply is None or outcome.report is None:
        lacks_b = outcome.code == "bad_reply" and outcome.message.startswith('"b" is')
        return outcome, Failure(
            None, [_NO_B] * (lacks_b and _has_no_free_vector(case._request, greeting))
        )
    problem = problem_of(case._request, greeting)
    models = models_of(problem, reply)
    rule = case._rule or ("auto" if case._suite == "starter" else "kkt")
    with suppress(*OUT_OF_REACH):
        for model in models:
            measured = report_on(case, problem, model, tol, measure=True)
            if measured.verdict == Verdict.FAIL:
                report = Checker(tol, measured.rule or rule, True, False).report(problem, model)
                report = replace(report, achieved=measured.achieved)
                if model is models[0]:
                    own = replace(report, findings=outcome.report.findings)
                    outcome = replace(outcome, report=own)
                said = [SAID_SO] * (reply.status == "not_converged")
                return outcome, Failure(Search(problem, model, report, rule), said)
        if models and reply.decision is not None:
            f, ease = models[0].decision_function(case._request.probe), tol * problem._terms.unit
            return outcome, Failure(
                None, list(_misreported(np.array(reply.decision), f, np.array(reply.b), ease))
            )
    return outcome, Failure(None)


def _misreported(given: Floats, f: Floats, b: Floats, ease: float) -> Iterator[Guess]:
    """Guesses at why a right model came with decision values that are not its own."""
    for words, values in (
        ("leaves out b", f - b),
        ("subtracts b", f - 2 * b),
        ("has the wrong sign", -f),
        ("is the label, not the value of f", np.sign(f)),
    ):
        if abs(given - values).max() <= ease < abs(given - f).max():
            message = f'the model is right, but "decision" {words}'
            yield Guess(f'a "decision" that {words}', Diagnosis("wrong_decision", message, False))


def _pattern_of(failed: Sequence[Outcome], passed: Sequence[Outcome], greeting: Greeting) -> str:
    """The rarest trait that every failure has, in a sentence, or nothing."""
    total = len(failed) + len(passed)
    shared = set.intersection(*(set(_traits(each.case._request)) for each in failed))
    others = Counter(trait for each in passed for trait in _traits(each.case._request))
    if len(kinds := {each.case.catches for each in failed}) == 1:
        shared.add(trait := f"cases of the family {kinds.pop()}")
        others[trait] = sum(each.case.catches == failed[0].case.catches for each in passed)
    if all(_has_no_free_vector(each.case._request, greeting) for each in failed):
        shared.add(trait := "cases with no free support vector")
        others[trait] = sum(_has_no_free_vector(each.case._request, greeting) for each in passed)
    if not shared:
        return ""
    trait = min(shared, key=lambda trait: (others[trait], len(trait), trait))
    count = len(failed) + others[trait]
    is_telling = (count / total) ** len(failed) < BY_CHANCE
    return f"only {trait} fail: {len(failed)} of those {count}" if is_telling else ""


def _has_no_free_vector(request: Request, greeting: Greeting) -> bool:
    """Whether every alpha of the optimum is 0 or C, so that no row fixes b."""
    problem = problem_of(request, greeting)
    if isinstance(problem, Scored):
        return False
    terms = problem._terms
    if terms.loss.has_cap:
        with suppress(NotSeparableError, UndecidedError):
            share = abs(approximate(solve(problem).alpha)[terms.rows]) / terms.cost(approximate)
            return not ((share > 1e-6) & (share < 1 - 1e-6)).any()
    return False


def _traits(request: Request) -> Iterator[str]:
    kernel, rows, columns = _KERNELS[request.kernel.type], len(request.X), len(request.X[0])
    yield from (f"{kernel} cases", f"{request.task} cases", f"{kernel} {request.task} cases")
    yield from (f"cases of over {size} rows" for size in (4, 16, 64, 256) if rows > size)
    yield from (f"cases of over {size} columns" for size in (2, 8, 64) if columns > size)
    has = {
        "polynomial and RBF cases": kernel != "linear",
        "cases of several columns": columns > 1,
        "weighted cases": request.sample_weight is not None,
        "hard-margin cases": request.is_hard,
        "cases with repeated rows": len(set(map(tuple, request.X))) < rows,
        "cases whose first label is -1": request.task == "classification" and request.y[0] == -1,
        "cases whose first label is 1": request.task == "classification" and request.y[0] == 1,
    }
    yield from (trait for trait, holds in has.items() if holds)


PROBES = 6
"""Each candidate greeting is screened on this many failures. Only the best meets the checker."""

LOOSER = (0.01, 0.05)
"""The tolerances that are offered, under the gap rule, for a trainer that stops early."""

MOST_LEFT = 0.1
"""Another formulation is named only if no more than this share of the cases still fails."""


@dataclass(frozen=True)
class Declaration:
    """Flags under which the checker has passed `passed` of the `asked` cases that they declare."""

    flags: list[str]
    passed: int
    asked: int


def declaration_of(
    outcomes: Sequence[Outcome], greeting: Greeting, tol: float, stops_early: bool
) -> Declaration | None:
    """A looser rule is offered only with another formulation, or where the run shows early stops.

    Otherwise it would hide a small fault.
    """
    outcomes = [each for each in outcomes if not reason_to_skip(each.case, greeting)]
    narrowed = msgspec.structs.replace(greeting, kernels=_kernels(outcomes, greeting))
    outcomes = [each for each in outcomes if each.case._request.kernel.type in narrowed.kernels]
    best = _best_fitting([each for each in outcomes if each.code and each.has_model], narrowed)
    outcomes = [each for each in outcomes if not reason_to_skip(each.case, best)]
    outcomes.sort(key=lambda each: not each.code)
    stated = [
        word
        for name, value in msgspec.structs.asdict(best).items()
        if value != getattr(greeting, name)
        for word in (flag(name), ",".join(value) if name == "kernels" else str(value))
    ]
    standards: list[tuple[str | None, float]] = [(None, tol)] * bool(stated)
    if best != narrowed or stops_early:
        standards += [("gap", each) for each in (tol, *(each for each in LOOSER if each > tol))]
    found, allowed = None, MOST_LEFT * len(outcomes) if stated else 0
    for rule, each in standards:
        failures = _failures(outcomes, best, rule, each, allowed)
        if failures == 0 or (found is None and failures <= allowed):
            flags = [
                *stated,
                *["--rule", "gap"] * bool(rule),
                *["--tol", f"{each:g}"] * (each != tol),
            ]
            found, allowed = Declaration(flags, len(outcomes) - failures, len(outcomes)), 0
        if failures == 0:
            break
    return found if outcomes else None


def _kernels(outcomes: Sequence[Outcome], greeting: Greeting) -> tuple[str, ...]:
    """The declared ones, less those for which it mostly gives no model or a linear one."""

    def is_lacking(kernel: str) -> bool:
        own = [each for each in outcomes if each.case._request.kernel.type == kernel]
        bad = [each for each in own if not each.has_model or each.cause == "the linear kernel"]
        return kernel != "linear" and 2 * sum(each.verdict != "pass" for each in bad) > len(own)

    return tuple(kernel for kernel in greeting.kernels if not is_lacking(kernel))


def _best_fitting(failed: Sequence[Outcome], greeting: Greeting) -> Greeting:
    """The greeting that suits a few failures best, if it does so clearly better than this one."""
    failed = [each for each in failed if each.case._request.C and not each.case._request.nu]
    probes = failed[:: len(failed) // PROBES + 1]

    def total(candidate: Greeting) -> float:
        return sum(min(_misfit(probe, candidate), 1) for probe in probes)

    best = min(_candidates(greeting), key=total)
    return best if CLEARLY * total(best) < total(greeting) else greeting


def _candidates(greeting: Greeting) -> Iterator[Greeting]:
    """This greeting comes first, so that a tie changes nothing."""
    losses = ["hinge", "squared_hinge", *["logistic"] * ("regression" not in greeting.tasks)]
    choices = {
        "loss": losses,
        "intercept": ["free", "penalized", "none"],
        "penalty": ["l2", "l1"] * (greeting.kernels == ("linear",)),
        "cost": get_args(Cost),
    }
    ordered = (dict.fromkeys([getattr(greeting, name), *each]) for name, each in choices.items())
    for values in product(*ordered):
        yield msgspec.structs.replace(greeting, **dict(zip(choices, values, strict=True)))


def _misfit(outcome: Outcome, greeting: Greeting) -> float:
    assert outcome.reply is not None
    with np.errstate(all="ignore"), suppress(*OUT_OF_REACH):
        problem = problem_of(outcome.case._request, greeting)
        fit = Fit.of(problem, models_of(problem, outcome.reply)[0], LOOSER[0], "auto")
        return misfit(fit.in_plain_floats(), LOOSER[-1])
    return math.inf


def _failures(
    outcomes: Sequence[Outcome], greeting: Greeting, rule: str | None, tol: float, most: float
) -> int:
    """How many of the replies do not pass. The count stops once it is over `most`."""
    count = 0
    for each in outcomes:
        case = replace(each.case, _rule=rule or each.case._rule)
        count += each.reply is None or judge(case, greeting, each.reply, tol).verdict != "pass"
        if count > most:
            break
    return count
