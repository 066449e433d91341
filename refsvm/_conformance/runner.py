"""Run cases on a trainer, and add the outcomes up to one verdict, as JSON and as text."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from textwrap import indent
from typing import Any

import msgspec

from refsvm._conformance.answers import worked_out
from refsvm._conformance.case import Case, reason_to_skip
from refsvm._conformance.findings import (
    Declaration,
    Errors,
    RunFinding,
    declaration_of,
    errors_of,
    explained,
    findings_of,
)
from refsvm._conformance.judging import NO_ANSWER, Outcome, Trainer, attempt
from refsvm._conformance.protocol import LINEAR_ONLY, Greeting
from refsvm._conformance.suites import KINDS, SUITE_VERSION
from refsvm._text import counted, printable
from refsvm._trusted.verdict import Verdict

LOST_IN_A_ROW, LOST_SECONDS = 5, 30.0
"""Once both are spent on core cases that go unanswered, the rest are not run."""

COUNTED = {"pass": "passed", "fail": "failed", "undecided": "undecided", "skipped": "skipped"}


def outcomes_of(
    trainer: Trainer,
    cases: Iterable[Case],
    tol: float,
    known: Mapping[str, str],
    patience: float = LOST_SECONDS,
) -> Iterator[Outcome]:
    """One outcome for each case. A trainer that never answers cannot stall a CI job.

    A trainer that answers its first kernel with a w fails that case, and is sent no other kernels.
    """
    lost: list[float] = []
    has_kernels: bool | None = None
    for case in cases:
        is_declared = not reason_to_skip(case, trainer.greeting)
        needs_kernel = is_declared and case._request.kernel.type != "linear"
        if needs_kernel and has_kernels is False:
            yield Outcome(case, "skipped", message="the trainer has shown itself to be linear")
            continue
        if is_declared and len(lost) >= LOST_IN_A_ROW and sum(lost) >= patience:
            message = f"gave up after {len(lost)} cases in a row went unanswered"
            yield Outcome(case, "undecided", "not_run", message)
            continue
        outcome = attempt(trainer, case, tol)
        if needs_kernel and has_kernels is None:
            has_kernels = outcome.message != LINEAR_ONLY
        if outcome.reply is not None:
            lost.clear()
        elif outcome.code in NO_ANSWER and case._suite == "core" and case.id not in known:
            lost.append(outcome.seconds)
        yield outcome


@dataclass(frozen=True)
class Run:
    suite: str
    greeting: Greeting
    tol: float
    outcomes: list[Outcome]
    known: Mapping[str, str] = field(default_factory=dict)
    findings: tuple[RunFinding, ...] = ()
    errors: Errors | None = None
    declaration: Declaration | None = None

    def explained(self) -> "Run":
        """The run with a cause for each failure. Known ones get none, so a green run is quick."""
        failed = explained(self.failures, self.greeting, self.tol)
        passed = [each for each in self.outcomes if each.verdict == "pass"]
        by_id = {each.case.id: each for each in failed}
        outcomes = [by_id.get(each.case.id, each) for each in self.outcomes]
        findings = tuple(findings_of(failed, passed, self.greeting))
        errors = errors_of(failed) if failed else None
        return replace(self, outcomes=outcomes, findings=findings, errors=errors)

    def with_declaration(self) -> "Run":
        """An explained run, with the flags under which the trainer would pass."""
        if self.errors is None:
            return self
        stops_early = [finding.code for finding in self.findings[:1]] == ["early_stop"]
        found = declaration_of(self.outcomes, self.greeting, self.tol, stops_early)
        # Beside another formulation, what only looks like an early stop is most likely that.
        is_other = found and {"--loss", "--intercept", "--penalty", "--cost"} & set(found.flags)
        findings = (each for each in self.findings if not (is_other and each.code == "early_stop"))
        return replace(self, findings=tuple(findings), declaration=found)

    def is_known(self, outcome: Outcome) -> bool:
        return outcome.code is not None and self.known.get(outcome.case.id) == outcome.code

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(outcome.verdict for outcome in self.outcomes)
        return {name: found[verdict] for verdict, name in COUNTED.items()}

    @property
    def score(self) -> float:
        """The share of the cases that passed, of those that were not skipped."""
        return self.counts["passed"] / max(len(self.outcomes) - self.counts["skipped"], 1)

    @property
    def unexpected(self) -> list[Outcome]:
        """The outcomes that keep the run from passing."""
        return [each for each in self.outcomes if each.code and not self.is_known(each)]

    @property
    def failures(self) -> list[Outcome]:
        """The unexpected failures on cases that the trainer was asked."""
        failed = (each for each in self.unexpected if each.verdict == "fail")
        return [each for each in failed if each.code != "no_longer_declared"]

    @property
    def now_passing(self) -> list[str]:
        passed = (each.case.id for each in self.outcomes if each.verdict == "pass")
        return [name for name in passed if name in self.known]

    @property
    def verdict(self) -> Verdict:
        if any(outcome.verdict == "fail" for outcome in self.unexpected):
            return Verdict.FAIL
        return Verdict.UNDECIDED if self.unexpected or not self.counts["passed"] else Verdict.PASS

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. It holds no times, so equal runs give equal documents."""
        return {
            "verdict": self.verdict.value,
            "counts": self.counts,
            "score": self.score,
            "suite": self.suite,
            "suite_version": SUITE_VERSION,
            "tol": self.tol,
            "greeting": msgspec.to_builtins(self.greeting),
            "now_passing": self.now_passing,
            "findings": [asdict(finding) for finding in self.findings],
            "errors": self.errors and asdict(self.errors),
            "declaration": self.declaration and asdict(self.declaration),
            "cases": [
                {
                    "id": outcome.case.id,
                    "catches": outcome.case.catches,
                    "verdict": outcome.verdict,
                    "code": outcome.code,
                    "known": self.is_known(outcome),
                    "message": outcome.message,
                    "diagnosis": [asdict(cause) for cause in outcome.diagnosis],
                    "report": None if outcome.report is None else outcome.report.to_dict(),
                }
                for outcome in self.outcomes
            ],
        }


EXPLAINED, LISTED = 3, 20


def summary(run: Run) -> Iterator[str]:
    """What the run shows, a few failures in full, more by name, and last the verdict."""
    if headlines := list(_headlines(run)):
        yield "".join(f"{line}\n" for line in headlines)
    found = [outcome for outcome in run.unexpected if outcome.was_asked]
    found.sort(key=lambda each: (each.verdict != "fail", not each.cause, len(each.case._request.X)))
    for outcome in found[:EXPLAINED]:
        yield described(outcome, run.greeting, with_answer=len(run.outcomes) == 1) + "\n"
    for outcome in found[EXPLAINED:LISTED]:
        yield f"{_title(outcome)}  {outcome.message.splitlines()[0]}"
    if len(found) > LISTED:
        yield f"... and {len(found) - LISTED} more, which --json and --junit list"
    if len(found) > EXPLAINED:
        kinds = Counter(outcome.case.catches for outcome in found).most_common()
        yield "by kind of case: " + ", ".join(f"{kind} {count}" for kind, count in kinds)
    yield from _unasked(run)
    yield from _against_baseline(run)
    if not run.counts["passed"] and not run.unexpected:
        yield "No case passed, so the run shows nothing about the trainer."
    if run.suite == "starter":
        asked = len(run.outcomes) - run.counts["skipped"]
        yield f"score: {run.counts['passed']} of {asked} ({run.score:.0%})"
    counts = ", ".join(f"{count} {name}" for name, count in run.counts.items())
    yield f"{run.verdict.upper()}  {counts}  ({printable(run.suite)}, tol {run.tol:g})"


def _headlines(run: Run) -> Iterator[str]:
    yield from (finding.message for finding in run.findings)
    if (errors := run.errors) and errors.slight + errors.serious:
        line = f"errors: {errors.slight} slight, {errors.serious} serious"
        if errors.median_excess is not None and errors.worst_excess is not None:
            median, worst = map(_percent, (errors.median_excess, errors.worst_excess))
            line += f"; the objective is off by {median} in the median, and by {worst} at worst"
        yield line
    if found := run.declaration:
        passes = f"it passes {found.passed} of {counted(found.asked, 'case')}"
        yield f"{passes} if it is declared with: {shlex.join(found.flags)}"


def _percent(share: float) -> str:
    return f"{share:,.0%}" if 1 <= share < 1e7 else f"{100 * share:.3g}%"


def details(outcome: Outcome) -> str:
    if outcome.report is None:
        guesses = (f"likely cause (guess): {cause.message}" for cause in outcome.diagnosis)
        return "\n".join([outcome.message, *guesses])
    return f"{outcome.message}\n" * (outcome.code == "worse") + str(outcome.report)


def described(outcome: Outcome, greeting: Greeting, *, with_answer: bool = False) -> str:
    lines = [_title(outcome), indent(details(outcome), "  ")]
    if with_answer:
        lines += [f"  {line}" for line in worked_out(outcome.case._request, greeting)]
    if bugs := KINDS.get(outcome.case.catches):
        lines.append(f"  This case looks for: {bugs}")
    return "\n".join(lines)


def _title(outcome: Outcome) -> str:
    return f"{printable(outcome.case.id)} [{outcome.code}]"


def _unasked(run: Run) -> Iterator[str]:
    reasons = Counter(each.message for each in run.outcomes if not each.was_asked)
    for reason, count in reasons.items():
        yield f"{counted(count, 'case')} not run: {reason}"


def _against_baseline(run: Run) -> Iterator[str]:
    for outcome in run.unexpected:
        if outcome.was_asked and outcome.case.id in run.known:
            yield f"{_title(outcome)} is in the baseline as [{run.known[outcome.case.id]}]"
    if run.counts["passed"] and (known := sum(map(run.is_known, run.outcomes))):
        yield f"{counted(known, 'known failure')}, excused by the baseline"
    for name in run.now_passing:
        yield f"{name} now passes: remove it from the baseline, or use --update-baseline"
