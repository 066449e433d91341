"""What a trainer did before: a file that lets a project adopt the suite before all is fixed."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from refsvm._api.solve import solve
from refsvm._conformance.case import problem_of
from refsvm._conformance.judging import Outcome, models_of
from refsvm._conformance.protocol import Greeting
from refsvm._errors import InputError, NotSeparableError, UndecidedError
from refsvm._io.files import place_of, read_bytes
from refsvm._io.writing import write_atomically
from refsvm._text import printable
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.schema import Strict

FORMAT_VERSION = 2
LARGEST_ERROR = 1e300

GROWTH = 2
"""A known error may grow by this factor, and by `tol`, as it may on another machine."""

PATIENCE = 30.0
"""A run waits this many seconds for the lock, which its holder needs for milliseconds."""

NoModel = Literal["false_infeasible", "unsupported", "bad_reply", "crash", "timeout"]


class Baseline(Strict):
    """Version 1 has only `failures`."""

    format_version: int
    kind: Literal["baseline"]
    failures: dict[str, Literal["wrong", "not_converged", "undecided", NoModel]]
    errors: dict[str, Annotated[float, msgspec.Meta(ge=0)]] = {}  # noqa: RUF012
    """For each failure with a model, how far that was from the optimum."""
    solves: str = ""
    """The loss and the intercept for which the cases passed."""
    passed: list[str] = []  # noqa: RUF012

    def applied_to(self, outcome: Outcome) -> Outcome:
        """Return the outcome, or a failure of its own kind if better is recorded here."""
        name, solves = outcome.case.id, _solves(outcome.greeting)
        dodged = Outcome(outcome.case, outcome.greeting, "fail", "no_longer_declared")
        if name in self.passed and outcome.verdict == "skipped":
            message = f"it passed when the baseline was written, and now {outcome.message}"
            return replace(dodged, message=message)
        if name in self.passed and outcome.verdict == "pass" and self.solves not in ("", solves):
            message = f"it passed with {self.solves}, and now {solves} is declared"
            return replace(dodged, message=message)
        if name in self.errors and outcome.code == self.failures.get(name):
            before, now = self.errors[name], error_of(outcome)
            if now is not None and now > GROWTH * before + outcome.case._tol:
                message = f"its error has grown from {before:.3g} in the baseline to {now:.3g}"
                return replace(outcome, verdict="fail", code="worse", message=message)
        return outcome

    def updated(self, outcomes: Iterable[Outcome], greeting: Greeting) -> "Baseline":
        """Record the outcomes of a run, and keep the entries that it did not reach."""
        failures, errors, solves = dict(self.failures), dict(self.errors), _solves(greeting)
        passed = set(self.passed if self.solves == solves else ())
        for outcome in outcomes:
            name = outcome.case.id
            if outcome.code != "not_run":
                passed.discard(name)
            if outcome.was_asked:
                failures.pop(name, None)
                errors.pop(name, None)
            if outcome.verdict == "pass":
                passed.add(name)
            elif outcome.was_asked:
                failures[name] = outcome.code  # type: ignore[assignment]
                if (error := error_of(outcome)) is not None:
                    errors[name] = float(f"{error:.3g}")
        failures, errors = dict(sorted(failures.items())), dict(sorted(errors.items()))
        return Baseline(FORMAT_VERSION, "baseline", failures, errors, solves, sorted(passed))

    def learns_from(self, outcomes: Sequence[Outcome]) -> bool:
        """A run with no pass is worth recording only if it has a model, and erases no pass."""
        would_erase = any(each.case.id in self.passed for each in outcomes)
        has_model = any(each.has_model for each in outcomes)
        return any(each.verdict == "pass" for each in outcomes) or (has_model and not would_erase)


EMPTY = Baseline(FORMAT_VERSION, "baseline", failures={})


def error_of(outcome: Outcome) -> float | None:
    """Measure the farthest that any part of the reply puts f from every optimum's.

    That does not depend on the verdict rules, so a later refsvm measures the same. It is None if
    the reply has no model, or the case no optimum.
    """
    request, reply = outcome.request, outcome.reply
    if reply is None or not outcome.has_model:
        return None
    problem, points = problem_of(request, outcome.greeting), request.X + request.probe
    try:
        lower, upper = solve(problem).decision_bounds(points)
    except (NotSeparableError, UndecidedError):
        return None
    try:
        values = [model.decision_function(points) for model in models_of(problem, reply)]
    except UndecidedError:
        return LARGEST_ERROR
    values += [] if reply.decision is None else [reply.decision]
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


def read_baseline(path: str | Path) -> Baseline:
    data, place = read_bytes(path), place_of(path)
    return documents.decode(data, place, Baseline, "a refsvm baseline", FORMAT_VERSION)


def write_baseline(path: str | Path, baseline: Baseline) -> None:
    """Each entry gets a line, so that a change is easy to review."""
    write_atomically(path, msgspec.json.format(msgspec.json.encode(baseline)) + b"\n")


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Admit one process at a time. Making a folder is atomic everywhere, even on shared disks."""
    lock, deadline = f"{os.path.realpath(path)}.lock", time.monotonic() + PATIENCE
    while True:
        try:
            os.mkdir(lock)
            break
        except OSError as error:
            if not isinstance(error, FileExistsError) or time.monotonic() > deadline:
                raise InputError(
                    f"{printable(lock)}: cannot be made: {error.strerror}. "
                    "If a run that was killed left it behind, remove it."
                ) from None
            time.sleep(0.02)
    try:
        yield
    finally:
        os.rmdir(lock)
