"""Work out the problem that a failing trainer does solve, from the replies that it has given."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import get_args

import numpy as np
from msgspec import structs

from refsvm._conformance.case import problem_of, reason_to_skip
from refsvm._conformance.judging import Outcome, judge, models_of
from refsvm._conformance.protocol import Cost, Greeting
from refsvm._diagnosis.change import CLEARLY
from refsvm._diagnosis.fit import OUT_OF_REACH, parts_of
from refsvm._diagnosis.screen import misfit
from refsvm._text import flag

PROBES = 6
"""Each candidate greeting is screened on this many failures. Only the best meets the checker."""

LOOSER = (0.01, 0.05)
"""These tolerances are offered, under the gap rule, to a trainer that stops early."""

MOST_LEFT = 0.1
"""Another formulation is named only if no more than this share of the cases still fails."""


@dataclass(frozen=True)
class Declaration:
    """Flags under which the checker has passed `passed` of the `asked` cases that they declare."""

    flags: list[str]
    passed: int
    asked: int


def flags_for(settings: Mapping[str, object]) -> Iterator[str]:
    for name, value in settings.items():
        if value is not None:
            yield from (flag(name), ",".join(value) if isinstance(value, tuple) else str(value))


def declaration_of(outcomes: Sequence[Outcome], stops_early: bool) -> Declaration | None:
    """Find the strictest flags that pass every case, or else the strictest that pass nearly all.

    A looser rule is offered only with another formulation, or where the run shows early stops.
    Otherwise it would hide a small fault.
    """
    greeting, tol = outcomes[0].greeting, outcomes[0].case._tol
    outcomes = _declared(outcomes, greeting)
    narrowed = structs.replace(greeting, kernels=_kernels(outcomes, greeting))
    best = _best_fitting(_declared(outcomes, narrowed), narrowed)
    outcomes = sorted(_declared(outcomes, best), key=lambda each: not each.code)
    stated = {k: new for k, new in structs.asdict(best).items() if new != getattr(greeting, k)}
    standards: list[dict] = [{}] if stated else []
    if best != narrowed or stops_early:
        standards += [{"rule": "gap"}, *({"rule": "gap", "tol": t} for t in LOOSER if t > tol)]
    found, allowed = None, MOST_LEFT * len(outcomes) if stated else 0
    for standard in standards if outcomes else ():
        failures = _failures(outcomes, best, allowed, **standard)
        if failures <= allowed:
            flags = list(flags_for(stated | standard))
            found, allowed = Declaration(flags, len(outcomes) - failures, len(outcomes)), 0
        if not failures:
            break
    return found


def _declared(outcomes: Sequence[Outcome], greeting: Greeting) -> list[Outcome]:
    return [each for each in outcomes if not reason_to_skip(each.case, greeting)]


def _kernels(outcomes: Sequence[Outcome], greeting: Greeting) -> tuple[str, ...]:
    """Leave out the kernels for which the trainer mostly gives no model, or a linear one."""

    def is_lacking(kernel: str) -> bool:
        own = [each for each in outcomes if each.request.kernel.type == kernel]
        bad = [each for each in own if not each.has_model or each.cause == "the linear kernel"]
        return kernel != "linear" and 2 * sum(each.verdict != "pass" for each in bad) > len(own)

    return tuple(kernel for kernel in greeting.kernels if not is_lacking(kernel))


def _best_fitting(outcomes: Sequence[Outcome], greeting: Greeting) -> Greeting:
    """Find the greeting that suits a few failures best, if it does so clearly better than this."""
    failed = [each for each in outcomes if each.code and each.has_model]
    failed = [each for each in failed if each.request.C and not each.request.nu]
    probes = failed[:: len(failed) // PROBES + 1]

    def total(candidate: Greeting) -> float:
        return sum(_misfit(probe, candidate) for probe in probes)

    best = min(_candidates(greeting), key=total)
    return best if CLEARLY * total(best) < total(greeting) else greeting


def _candidates(greeting: Greeting) -> Iterator[Greeting]:
    """This greeting comes first, so that a tie changes nothing."""
    choices = {
        "loss": ["hinge", "squared_hinge", *["logistic"] * ("regression" not in greeting.tasks)],
        "intercept": ["free", "penalized", "none"],
        "penalty": ["l2", "l1"] * (greeting.kernels == ("linear",)),
        "cost": get_args(Cost),
    }
    ordered = (dict.fromkeys([getattr(greeting, name), *each]) for name, each in choices.items())
    for values in product(*ordered):
        yield structs.replace(greeting, **dict(zip(choices, values, strict=True)))


def _misfit(outcome: Outcome, greeting: Greeting) -> float:
    """Estimate in floats, from 0 to 1, how far the reply is from solving the greeting's problem."""
    assert outcome.reply is not None
    with np.errstate(all="ignore"), suppress(*OUT_OF_REACH):
        problem = problem_of(outcome.request, greeting)
        (fit,) = parts_of(problem, models_of(problem, outcome.reply)[0], LOOSER[0], "auto")
        return min(misfit(fit.with_quick_f(), LOOSER[-1]), 1)
    return 1


def _failures(
    outcomes: Sequence[Outcome], greeting: Greeting, most: float, rule: str = "", tol: float = 0
) -> int:
    """Count the replies that do not pass, under any other rule and tol. Stop once over `most`."""
    count = 0
    for each in outcomes:
        case = replace(each.case, _rule=rule or each.case._rule, _tol=tol or each.case._tol)
        count += each.reply is None or judge(case, greeting, each.reply).verdict != "pass"
        if count > most:
            break
    return count
