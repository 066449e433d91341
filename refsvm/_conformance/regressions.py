"""A run against a baseline: what has become worse, and what an update records."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import msgspec
import numpy as np

from refsvm._api.solve import solve
from refsvm._conformance.baseline import FORMAT_VERSION, Baseline
from refsvm._conformance.case import problem_of
from refsvm._conformance.judging import Outcome, models_of
from refsvm._conformance.protocol import Greeting
from refsvm._errors import NotSeparableError, UndecidedError

GROWTH = 2
"""A known error may grow by this factor, and by `tol`, as it may on another machine."""

LARGEST_ERROR = 1e300


def held_to(baseline: Baseline, outcome: Outcome, greeting: Greeting, tol: float) -> Outcome:
    """The outcome, or a failure of its own kind if the baseline records better."""
    name = outcome.case.id
    if name in baseline.passed:
        if outcome.verdict == "skipped":
            message = f"it passed when the baseline was written, and now {outcome.message}"
            return Outcome(outcome.case, "fail", "no_longer_declared", message)
        if outcome.verdict == "pass" and baseline.solves not in ("", _solves(greeting)):
            message = f"it passed with {baseline.solves}, and now {_solves(greeting)} is declared"
            return Outcome(outcome.case, "fail", "no_longer_declared", message)
    if name in baseline.errors and outcome.code == baseline.failures.get(name):
        before, now = baseline.errors[name], error_of(outcome, greeting)
        if now is not None and now > GROWTH * before + tol:
            message = f"its error has grown from {before:.3g} in the baseline to {now:.3g}"
            return replace(outcome, verdict="fail", code="worse", message=message)
    return outcome


def shows_nothing(baseline: Baseline, outcomes: Sequence[Outcome]) -> bool:
    """Whether no case passed, and an update would hold no model's error or would erase a pass."""
    if any(each.verdict == "pass" for each in outcomes):
        return False
    would_erase = any(each.case.id in baseline.passed for each in outcomes)
    return would_erase or not any(each.has_model for each in outcomes)


def updated(baseline: Baseline, outcomes: Iterable[Outcome], greeting: Greeting) -> Baseline:
    """The baseline with the outcomes of a run. What the run did not reach is kept."""
    failures, errors = dict[str, str](baseline.failures), dict(baseline.errors)
    passed = set(baseline.passed if baseline.solves == _solves(greeting) else ())
    for outcome in outcomes:
        name = outcome.case.id
        if outcome.code != "not_run":
            passed.discard(name)
        if not outcome.was_asked:
            continue
        failures.pop(name, None)
        errors.pop(name, None)
        if outcome.code is None:
            passed.add(name)
            continue
        failures[name] = outcome.code
        if (error := error_of(outcome, greeting)) is not None:
            errors[name] = float(f"{error:.3g}")
    return msgspec.structs.replace(
        baseline,
        format_version=FORMAT_VERSION,
        failures=dict(sorted(failures.items())),
        errors=dict(sorted(errors.items())),
        solves=_solves(greeting),
        passed=sorted(passed),
    )


def error_of(outcome: Outcome, greeting: Greeting) -> float | None:
    """The farthest that any part of the reply puts f from every optimum's, at X and the probe.

    It does not depend on the verdict rules, so a later refsvm measures the same. None if the reply
    has no model, or the case no optimum.
    """
    request, reply = outcome.case._request, outcome.reply
    if reply is None or not outcome.has_model:
        return None
    problem, points = problem_of(request, greeting), request.X + request.probe
    try:
        lower, upper = solve(problem).decision_bounds(points)
    except (NotSeparableError, UndecidedError):
        return None
    try:
        values = [model.decision_function(points) for model in models_of(problem, reply)]
    except UndecidedError:
        return LARGEST_ERROR
    values += [] if reply.decision is None else [np.array(reply.decision)]
    # "decision" covers only the probe, which comes last.
    gaps = (np.maximum(lower[-len(f) :] - f, f - upper[-len(f) :]).max() for f in values)
    with np.errstate(all="ignore"):
        return float(np.clip(max(gaps) / problem._terms.unit, 0, LARGEST_ERROR))


def _solves(greeting: Greeting) -> str:
    """These words are stored, so they must not change."""
    loss = "squared_" * greeting.loss.startswith("squared") + "hinge"
    scaling = f" at {greeting.intercept_scaling:g}" * (greeting.intercept == "penalized")
    cost = f", cost {greeting.cost}" * (greeting.cost != "C")
    return f"loss {loss}, intercept {greeting.intercept}{scaling}{cost}"
