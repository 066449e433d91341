"""Run cases on a trainer, and add the outcomes up to one verdict, as JSON and as text."""

import shlex
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from textwrap import indent
from typing import Any

import msgspec

from refsvm._conformance.answers import worked_out
from refsvm._conformance.case import Case, reason_to_skip
from refsvm._conformance.declaration import Declaration, declaration_of
from refsvm._conformance.findings import Errors, RunFinding, errors_of, explain, findings_of
from refsvm._conformance.judging import Outcome, attempt
from refsvm._conformance.protocol import LINEAR_ONLY, Greeting, Trainer
from refsvm._conformance.suites import KINDS, SUITE_VERSION
from refsvm._text import counted, printable

NO_ANSWER = ("timeout", "crash")
LOST_IN_A_ROW, LOST_SECONDS = 5, 30.0
"""Once both are spent on core cases that go unanswered, the rest are not run."""

IN_FULL, BY_NAME = 3, 20
"""The text shows this many failures in full, and names this many in all."""


def outcomes_of(
    trainer: Trainer, cases: Iterable[Case], known: Container[str] = ()
) -> Iterator[Outcome]:
    """Attempt each case. A trainer that never answers cannot stall a CI job.

    A trainer that answers its first kernel with a w fails that case, and is sent no other kernels.
    """
    lost: list[float] = []
    has_kernels: bool | None = None
    for case in cases:
        is_declared = not reason_to_skip(case, trainer.greeting)
        needs_kernel = is_declared and case._request.kernel.type != "linear"
        if needs_kernel and has_kernels is False:
            message = "the trainer has shown itself to be linear"
            outcome = Outcome(case, trainer.greeting, "skipped", message=message)
        elif is_declared and len(lost) >= LOST_IN_A_ROW and sum(lost) >= LOST_SECONDS:
            message = f"gave up after {len(lost)} cases in a row went unanswered"
            outcome = Outcome(case, trainer.greeting, "undecided", "not_run", message)
        else:
            outcome = attempt(trainer, case)
        if needs_kernel and has_kernels is None:
            has_kernels = outcome.message != LINEAR_ONLY
        if outcome.reply is not None:
            lost.clear()
        elif outcome.code in NO_ANSWER and case._suite == "core" and case.id not in known:
            lost.append(outcome.seconds)
        yield outcome


@dataclass
class Run:
    suite: str
    greeting: Greeting
    tol: float
    outcomes: list[Outcome]
    known: Mapping[str, str] = field(default_factory=dict)
    """The code of each failure that the baseline excuses."""
    findings: list[RunFinding] = field(default_factory=list)
    errors: Errors | None = None
    declaration: Declaration | None = None

    def explain(self) -> None:
        """Diagnose the failures. Known ones are left out, so that a green run is quick."""
        if failed := self.failures:
            explain(failed)
            self.findings, self.errors = list(findings_of(failed, self.passed)), errors_of(failed)

    def find_declaration(self) -> None:
        """After `explain`, look for the flags under which the trainer would pass."""
        if not self.failures:
            return
        stops_early = bool(self.findings) and self.findings[0].code == "early_stop"
        found = self.declaration = declaration_of(self.outcomes, stops_early)
        # Beside another formulation, what only looks like an early stop is most likely that.
        if found and {"--loss", "--intercept", "--penalty", "--cost"} & set(found.flags):
            self.findings = [each for each in self.findings if each.code != "early_stop"]

    def is_known(self, outcome: Outcome) -> bool:
        return outcome.code is not None and self.known.get(outcome.case.id) == outcome.code

    @property
    def passed(self) -> list[Outcome]:
        return [each for each in self.outcomes if each.verdict == "pass"]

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
        return [each.case.id for each in self.passed if each.case.id in self.known]

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(outcome.verdict for outcome in self.outcomes)
        names = {"pass": "passed", "fail": "failed", "undecided": "undecided", "skipped": "skipped"}
        return {name: found[verdict] for verdict, name in names.items()}

    @property
    def score(self) -> float:
        """The share of the cases that passed, of those that were not skipped."""
        return len(self.passed) / max(len(self.outcomes) - self.counts["skipped"], 1)

    @property
    def verdict(self) -> str:
        if any(outcome.verdict == "fail" for outcome in self.unexpected):
            return "fail"
        return "undecided" if self.unexpected or not self.passed else "pass"

    def to_dict(self) -> dict[str, Any]:
        """This is what `--json` prints. It holds no times, so equal runs give equal documents."""
        return {
            "verdict": self.verdict,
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


def summary(run: Run) -> Iterator[str]:
    """Say what the run shows, then its failures, and on the last line its verdict."""
    headlines = [finding.message for finding in run.findings]
    if run.errors and run.errors.slight + run.errors.serious:
        headlines.append(str(run.errors))
    if found := run.declaration:
        passes = f"it passes {found.passed} of {counted(found.asked, 'case')}"
        headlines.append(f"{passes} if it is declared with: {shlex.join(found.flags)}")
    if headlines:
        yield from (*headlines, "")
    unexpected = [outcome for outcome in run.unexpected if outcome.was_asked]
    yield from _listing(unexpected, with_answer=len(run.outcomes) == 1)
    reasons = Counter(each.message for each in run.outcomes if not each.was_asked)
    for reason, count in reasons.items():
        yield f"{counted(count, 'case')} not run: {reason}"
    for outcome in unexpected:
        if code := run.known.get(outcome.case.id):
            yield f"{_title(outcome)} is in the baseline as [{code}]"
    if run.passed and (known := sum(map(run.is_known, run.outcomes))):
        yield f"{counted(known, 'known failure')}, excused by the baseline"
    for name in run.now_passing:
        yield f"{name} now passes: remove it from the baseline, or use --update-baseline"
    if not run.passed and not run.unexpected:
        yield "No case passed, so the run shows nothing about the trainer."
    if run.suite == "starter":
        asked = len(run.outcomes) - run.counts["skipped"]
        yield f"score: {len(run.passed)} of {asked} ({run.score:.0%})"
    counts = ", ".join(f"{count} {name}" for name, count in run.counts.items())
    yield f"{run.verdict.upper()}  {counts}  ({run.suite}, tol {run.tol:g})"


def _listing(outcomes: list[Outcome], with_answer: bool) -> Iterator[str]:
    """The most telling come first: failures that have the run's cause, and few rows."""
    found = sorted(outcomes, key=lambda o: (o.verdict != "fail", not o.cause, len(o.request.X)))
    for outcome in found[:IN_FULL]:
        yield described(outcome, with_answer) + "\n"
    for outcome in found[IN_FULL:BY_NAME]:
        yield f"{_title(outcome)}  {outcome.message.splitlines()[0]}"
    if len(found) > BY_NAME:
        yield f"... and {len(found) - BY_NAME} more, which --json and --junit list"
    if len(found) > IN_FULL:
        kinds = Counter(outcome.case.catches for outcome in found).most_common()
        yield "by kind of case: " + ", ".join(f"{kind} {count}" for kind, count in kinds)


def described(outcome: Outcome, with_answer: bool = True) -> str:
    lines = [details(outcome)]
    if with_answer:
        lines += worked_out(outcome.request, outcome.greeting)
    if bugs := KINDS.get(outcome.case.catches):
        lines.append(f"This case looks for: {bugs}")
    return f"{_title(outcome)}\n" + indent("\n".join(lines), "  ")


def details(outcome: Outcome) -> str:
    if outcome.report is None:
        guesses = (f"likely cause (guess): {cause.message}" for cause in outcome.diagnosis)
        return "\n".join([outcome.message, *guesses])
    return f"{outcome.message}\n" * (outcome.code == "worse") + str(outcome.report)


def _title(outcome: Outcome) -> str:
    return f"{printable(outcome.case.id)} [{outcome.code}]"
