"""A run, or one failure, as text for a person."""

import shlex
from collections import Counter
from collections.abc import Iterator
from textwrap import indent

from refsvm._conformance.judging import Outcome
from refsvm._conformance.protocol import Greeting
from refsvm._conformance.replay import worked_out
from refsvm._conformance.runner import Run
from refsvm._conformance.suites import KINDS
from refsvm._text import counted, printable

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
