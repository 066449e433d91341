"""Ask a trainer for one case, and judge its reply."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from refsvm._api.check import Checker
from refsvm._api.solve import solve
from refsvm._conformance.case import Case, problem_of, reason_to_skip
from refsvm._conformance.protocol import Greeting, Reply, Request, Trainer, TrainerError
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.report import Diagnosis, Finding, Report, undecided
from refsvm._text import apart, denoised
from refsvm._trusted.formulations import HardMargin, Scored, Solvable
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import wrong_value
from refsvm._trusted.verdict import Verdict, worst_of


@dataclass
class Outcome:
    """`verdict` is pass, fail, undecided or skipped. `code` is coarse, so that it is stable."""

    case: Case
    greeting: Greeting
    verdict: str
    code: str | None = None
    message: str = ""
    reply: Reply | None = None
    report: Report | None = None
    seconds: float = 0.0
    raised: BaseException | None = None
    """The exception of a function in this process, which is kept for its traceback."""
    diagnosis: tuple[Diagnosis, ...] = ()
    cause: str = ""
    """The title of its cause, where that explains a good share of the run's failures."""

    @property
    def request(self) -> Request:
        return self.case._request

    @property
    def was_asked(self) -> bool:
        return self.verdict != "skipped" and self.code != "not_run"

    @property
    def has_model(self) -> bool:
        return self.reply is not None and self.reply.status in ("converged", "not_converged")


def attempt(trainer: Trainer, case: Case) -> Outcome:
    greeting, start = trainer.greeting, time.monotonic()
    if reason := reason_to_skip(case, greeting):
        return Outcome(case, greeting, "skipped", message=reason)
    try:
        reply = trainer.train(case._request)
    except TrainerError as error:
        failure = Outcome(case, greeting, "fail", error.code, error.message, raised=error.__cause__)
        return replace(failure, seconds=time.monotonic() - start)
    seconds = time.monotonic() - start
    return replace(judge(case, greeting, reply), seconds=seconds)


def judge(case: Case, greeting: Greeting, reply: Reply) -> Outcome:
    if reply.status == "unsupported":
        message = 'the trainer replied "unsupported", though it declares all that the case needs'
        return Outcome(case, greeting, "fail", "unsupported", message, reply)
    problem = problem_of(case._request, greeting)
    if reply.status == "infeasible":
        report, code = _on_infeasible(problem), "false_infeasible"
    else:
        with np.errstate(all="ignore"):
            report = _on_models(case, problem, reply)
        code = "wrong" if reply.status == "converged" else "not_converged"
    codes = {Verdict.PASS: None, Verdict.FAIL: code, Verdict.UNDECIDED: "undecided"}
    verdict, message = report.verdict, report.findings[0].message if report.findings else ""
    return Outcome(case, greeting, verdict.value, codes[verdict], message, reply, report)


def models_of(problem: Solvable, reply: Reply) -> list[Model | MulticlassModel]:
    """The first is the one that is judged. The other, if any, must agree with it."""
    if isinstance(problem, Scored):
        assert reply.w is not None
        parts = zip(problem.parts, map(Model.linear, reply.w, np.ravel(reply.b)), strict=True)
        return [MulticlassModel.from_parts(problem, dict(parts))]
    by_w = [] if reply.w is None else [Model.linear(reply.w, reply.b)]
    # Under an L1 part, w is no sum of the multipliers that a trainer may report beside it.
    if reply.coef is None or (by_w and problem._terms.penalty.is_sparse):
        return [*by_w]
    return [Model.from_dual(problem, reply.coef, reply.b), *by_w]


def report_on(
    case: Case, problem: Solvable, model: Model | MulticlassModel, *, in_full: bool
) -> Report:
    """Judge by the user's rule, or else by kkt. A first implementation may meet the gap rule.

    So may a trainer of the logistic loss, which has no exact end, and stops on its gradient. A fail
    that is reported `in_full` is compared with the optimum, and gets the tolerance that it meets.
    """
    compare = None if in_full else False
    strict = Checker(case._tol, case._rule or "kkt", compare, in_full).judged(problem, model)
    is_logistic = getattr(problem, "loss", None) == "logistic"
    if strict or case._rule or not (case._suite == "starter" or is_logistic):
        return strict
    lenient = Checker(case._tol, "gap", False, in_full).judged(problem, model)
    if lenient.verdict != Verdict.FAIL:
        return lenient
    reached = min(filter(None, (strict.achieved, lenient.achieved)), default=None)
    return replace(strict, achieved=reached) if strict.verdict == Verdict.FAIL else strict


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


def _on_models(case: Case, problem: Solvable, reply: Reply) -> Report:
    models = models_of(problem, reply)
    report = report_on(case, problem, models[0], in_full=False)
    try:
        found = list(_contradictions(case, reply, models, problem._terms.unit))
        agreement = Verdict.FAIL if found else Verdict.PASS
    except UndecidedError as error:
        found = [Finding("precision", f"the reply could not be compared: {error}")]
        agreement = Verdict.UNDECIDED
    verdict = worst_of([report.verdict, agreement])
    own = report.findings if report.verdict == verdict else ()
    return replace(report, verdict=verdict, findings=(*own, *found))


def _contradictions(
    case: Case, reply: Reply, models: list[Model | MulticlassModel], unit: float
) -> Iterator[Finding]:
    """Other values of f must be within tol of the model's, or within that share of a large one."""
    (model, *others), X, tol = models, case._request.X, case._tol
    claims = [("decision", "probe", case._request.probe, reply.decision)]
    claims += [("w", "X", X, other.decision_function(X)) for other in others]
    for key, name, rows, values in claims:
        if values is None:
            continue
        if wrong := wrong_value(model, np.array(rows), values, tol * unit, share=tol):
            theirs = float(np.ravel(values[wrong.row])[wrong.column])
            shown, due = apart(denoised(theirs, unit), denoised(wrong.due, unit))
            clash = f'"{key}" gives f = {shown}, but the reply\'s coefficients give {due}'
            message = f"at row {wrong.row} of {name}, {clash}"
            yield Finding(f"inconsistent_{key}", message, value=theirs, bound=wrong.due)
