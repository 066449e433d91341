"""Works out what a failing trainer solves, from the replies that it has already given."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import get_args

import msgspec
import numpy as np

from refsvm._conformance.case import problem_of, reason_to_skip
from refsvm._conformance.judging import Outcome, judge, models_of
from refsvm._conformance.protocol import Cost, Greeting
from refsvm._diagnosis.fit import Fit
from refsvm._diagnosis.screen import misfit
from refsvm._diagnosis.search import CLEARLY, OUT_OF_REACH
from refsvm._text import flag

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
