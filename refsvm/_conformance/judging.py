"""From one case and one trainer to one outcome."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from refsvm._api.check import Checker
from refsvm._api.solve import solve
from refsvm._conformance.case import Case, problem_of, reason_to_skip
from refsvm._conformance.child_protocol import Greeting, Reply, Request, TrainerError
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Finding, Report, undecided
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.formulations import HardMargin, Single
from refsvm._trusted.model import Model
from refsvm._trusted.verdict import Verdict, worst_of

NO_ANSWER = ("timeout", "crash")


class Trainer(Protocol):
    greeting: Greeting

    def train(self, request: Request) -> Reply:
        """The reply, or TrainerError."""


@dataclass(frozen=True)
class Outcome:
    """`verdict` is pass, fail, undecided or skipped. `code` is coarse, so that it is stable."""

    case: Case
    verdict: str
    code: str | None = None
    message: str = ""
    report: Report | None = None
    reply: Reply | None = None
    seconds: float = 0.0

    @property
    def was_asked(self) -> bool:
        return self.verdict != "skipped" and self.code != "not_run"


def attempt(trainer: Trainer, case: Case, tol: float) -> Outcome:
    """Ask the trainer, and judge what it says."""
    if reason := reason_to_skip(case._request, trainer.greeting):
        return Outcome(case, "skipped", message=reason)
    start = time.monotonic()
    try:
        reply = trainer.train(case._request)
    except TrainerError as error:
        return Outcome(case, "fail", error.code, error.message, seconds=time.monotonic() - start)
    seconds = time.monotonic() - start
    return replace(judge(case, trainer.greeting, reply, tol), seconds=seconds)


def judge(
    case: Case, greeting: Greeting, reply: Reply, tol: float, *, explain: bool = False
) -> Outcome:
    """With `explain`, the report also compares with the optimum and looks for a cause."""
    if reply.status == "unsupported":
        message = 'the trainer replied "unsupported", though it declares all that the case needs'
        return Outcome(case, "fail", "unsupported", message, reply=reply)
    problem = problem_of(case._request, greeting)
    if reply.status == "infeasible":
        report, code = _on_infeasible(problem), "false_infeasible"
    else:
        with np.errstate(all="ignore"):
            report = _on_model(problem, case._request, reply, tol, explain)
        code = "wrong" if reply.status == "converged" else "not_converged"
    codes = {Verdict.PASS: None, Verdict.FAIL: code, Verdict.UNDECIDED: "undecided"}
    message = report.findings[0].message if report.findings else ""
    return Outcome(case, report.verdict.value, codes[report.verdict], message, report, reply)


def explained(outcome: Outcome, greeting: Greeting, tol: float) -> str:
    """All that can be said about an outcome. It may solve the problem, several times."""
    if outcome.reply is None or outcome.report is None:
        return outcome.message
    return repr(judge(outcome.case, greeting, outcome.reply, tol, explain=True).report)


def _on_infeasible(problem: Single) -> Report:
    reason = "only a hard margin can be infeasible"
    if isinstance(problem, HardMargin):
        try:
            optimum = solve(problem).objective
        except NotSeparableError:
            return Report(verdict=Verdict.PASS, problem=str(problem), rule="certificate")
        except UndecidedError as error:
            if error.objective is None:
                return undecided(problem, "precision", str(error))
            optimum = error.objective
        reason = f"the classes can be separated, with an objective in {optimum}"
    finding = Finding("false_infeasible", f'the trainer replied "infeasible", but {reason}')
    return Report(verdict=Verdict.FAIL, problem=str(problem), findings=(finding,))


def _on_model(problem: Single, request: Request, reply: Reply, tol: float, explain: bool) -> Report:
    if reply.coef is not None:
        model = Model.from_dual(problem, reply.coef, reply.b)
    else:
        model = Model.linear(reply.w, reply.b)
    report = Checker(tol, "kkt", compare=explain, measure=explain).report(problem, model)
    try:
        found = list(_further_findings(problem, request, reply, model, tol))
    except (OutOfReachError, UndecidedError) as error:
        found = [Finding("precision", f"the reply could not be compared: {error}")]
    verdicts = [Verdict.UNDECIDED if each.code == "precision" else Verdict.FAIL for each in found]
    verdict = worst_of([report.verdict, *verdicts])
    own = report.findings if report.verdict == verdict else ()
    return replace(report, verdict=verdict, findings=(*own, *found))


def _further_findings(
    problem: Single, request: Request, reply: Reply, model: Model, tol: float
) -> Iterator[Finding]:
    """What `check` does not look at: the other parts of the reply."""
    unit = problem._terms.unit
    if reply.decision is not None:
        given = ExactTier().enclose(np.array(reply.decision))
        yield from _disagreement("decision", "probe", given, model, request.probe, tol, unit)
    if reply.w is not None and reply.coef is not None:
        by_w = Model.linear(reply.w, reply.b)._enclose(problem.X, ExactTier())
        yield from _disagreement("w", "X", by_w, model, request.X, tol, unit)


def _disagreement(
    key: str, place: str, given: Bounds, model: Model, points: list, tol: float, unit: float
) -> Iterator[Finding]:
    """Values must be within tol of the model's, or within that share of a large value."""
    f = model._enclose(np.array(points), ExactTier())
    excess = abs(given - f) - abs(f).maximum(unit) * tol
    for row in np.flatnonzero(excess.lo > 0)[:1].tolist():
        theirs, ours = approximate(given.middle)[row], approximate(f.middle)[row]
        message = (
            f'at row {row} of {place}, "{key}" gives f = {theirs:.6g}, '
            f"but the reply's coefficients give {ours:.6g}"
        )
        yield Finding(f"inconsistent_{key}", message, value=float(theirs), bound=float(ours))
        return
    if np.any(excess.hi > 0):
        yield Finding("precision", f'"{key}" is on the very edge of the tolerance')
