"""Ask a trainer for one case, and judge its reply."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeAlias

import numpy as np

from refsvm._api.check import Checker
from refsvm._api.solve import solve
from refsvm._conformance.case import Case, problem_of, reason_to_skip
from refsvm._conformance.protocol import Greeting, Reply, Request, TrainerError
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Diagnosis, Finding, Report, undecided
from refsvm._text import apart, denoised
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.formulations import (
    HardMargin,
    Problem,
    Scored,
    Solvable,
)
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import wrong_value
from refsvm._trusted.verdict import Verdict, worst_of

AnyModel: TypeAlias = Model | MulticlassModel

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
    diagnosis: tuple[Diagnosis, ...] = ()
    cause: str = ""
    """The title of its cause, where that explains a good share of the run's failures."""

    @property
    def was_asked(self) -> bool:
        return self.verdict != "skipped" and self.code != "not_run"

    @property
    def has_model(self) -> bool:
        return self.reply is not None and (self.reply.coef or self.reply.w) is not None


def attempt(trainer: Trainer, case: Case, tol: float) -> Outcome:
    """Ask the trainer, and judge what it says."""
    if reason := reason_to_skip(case, trainer.greeting):
        return Outcome(case, "skipped", message=reason)
    start = time.monotonic()
    try:
        reply = trainer.train(case._request)
    except TrainerError as error:
        return Outcome(case, "fail", error.code, error.message, seconds=time.monotonic() - start)
    seconds = time.monotonic() - start
    return replace(judge(case, trainer.greeting, reply, tol), seconds=seconds)


def judge(case: Case, greeting: Greeting, reply: Reply, tol: float) -> Outcome:
    if reply.status == "unsupported":
        message = 'the trainer replied "unsupported", though it declares all that the case needs'
        return Outcome(case, "fail", "unsupported", message, reply=reply)
    problem = problem_of(case._request, greeting)
    if reply.status == "infeasible":
        report, code = _on_infeasible(problem), "false_infeasible"
    else:
        with np.errstate(all="ignore"):
            report = _on_model(problem, case, reply, tol)
        code = "wrong" if reply.status == "converged" else "not_converged"
    codes = {Verdict.PASS: None, Verdict.FAIL: code, Verdict.UNDECIDED: "undecided"}
    message = report.findings[0].message if report.findings else ""
    return Outcome(case, report.verdict.value, codes[report.verdict], message, report, reply)


def models_of(problem: Solvable, reply: Reply) -> list[AnyModel]:
    """The first is the one that is judged. The other, if any, must agree with it."""
    if isinstance(problem, Scored):
        parts = zip(problem.parts, map(Model.linear, reply.w or (), np.ravel(reply.b)), strict=True)
        return [MulticlassModel.from_parts(problem, dict(parts))]
    # Under an L1 part, w is no sum of the multipliers that a trainer may report beside it.
    is_w_alone = reply.coef is None or (reply.w is not None and problem._terms.penalty.is_sparse)
    by_coef = [] if is_w_alone else [Model.from_dual(problem, reply.coef, reply.b)]
    return [*by_coef, *([] if reply.w is None else [Model.linear(reply.w, reply.b)])]


def report_on(
    case: Case, problem: Problem, model: AnyModel, tol: float, *, measure: bool
) -> Report:
    """Judge by the user's rule, or else by kkt. A first implementation may meet the gap rule.

    So may a trainer of the logistic loss, which has no exact end, and stops on its gradient.
    """
    report = Checker(tol, case._rule or "kkt", False, measure).report(problem, model)
    is_logistic = getattr(problem, "loss", None) == "logistic"
    if report or case._rule or not (case._suite == "starter" or is_logistic):
        return report
    lenient = Checker(tol, "gap", False, measure).report(problem, model)
    if lenient.verdict != Verdict.FAIL or report.verdict != Verdict.FAIL:
        return report if lenient.verdict == Verdict.FAIL else lenient
    reached = min(filter(None, (report.achieved, lenient.achieved)), default=None)
    return replace(report, achieved=reached)


def _on_infeasible(problem: Solvable) -> Report:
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


def _on_model(problem: Solvable, case: Case, reply: Reply, tol: float) -> Report:
    request, (model, *others) = case._request, models_of(problem, reply)
    report, unit = report_on(case, problem, model, tol, measure=False), problem._terms.unit
    try:
        found = list(_disagreement(model, "decision", request.probe, reply.decision, unit, tol))
        for other in others:
            values = other.decision_function(request.X).tolist()
            found += _disagreement(model, "w", request.X, values, unit, tol)
    except (OutOfReachError, UndecidedError) as error:
        found = [Finding("precision", f"the reply could not be compared: {error}")]
    verdicts = [Verdict.UNDECIDED if each.code == "precision" else Verdict.FAIL for each in found]
    verdict = worst_of([report.verdict, *verdicts])
    own = report.findings if report.verdict == verdict else ()
    return replace(report, verdict=verdict, findings=(*own, *found))


def _disagreement(
    model: AnyModel, key: str, X: list, values: Sequence | None, unit: float, tol: float
) -> Iterator[Finding]:
    """Values must be within tol of the model's, or within that share of a large value."""
    if values is None:
        return
    if wrong := wrong_value(model, np.array(X), np.array(values), tol * unit, share=tol):
        theirs, ours = float(np.ravel(values[wrong.row])[wrong.column]), wrong.due
        shown, due = apart(denoised(theirs, unit), denoised(ours, unit))
        place = f"row {wrong.row} of {'X' if key == 'w' else 'probe'}"
        message = f'at {place}, "{key}" gives f = {shown}, but the reply\'s coefficients give {due}'
        yield Finding(f"inconsistent_{key}", message, value=theirs, bound=ours)
