"""`refsvm conform`: the conformance suite, for a trainer in any language."""

import hashlib
import os
import shlex
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any, NoReturn, get_args

import click
import msgspec

from refsvm._api.check import DEFAULT_TOL, RULES, checked_tol
from refsvm._cli.junit import Result, junit_option, make_folder_for, reporting_errors, write_junit
from refsvm._cli.output import EXIT_CODES, PASSED, finish, json_option
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._conformance.answers import exported, read_replay, write_replay
from refsvm._conformance.baseline import EMPTY, Baseline, locked, read_baseline, write_baseline
from refsvm._conformance.case import TEXTBOOK, Case, reason_to_skip
from refsvm._conformance.child import DEFAULT_TIMEOUT, Child, checked_timeout
from refsvm._conformance.findings import explained
from refsvm._conformance.judging import Outcome, attempt
from refsvm._conformance.protocol import FAMILY_TASKS, Cost, Greeting, Loss
from refsvm._conformance.regressions import held_to, shows_nothing, updated
from refsvm._conformance.runner import Run, described, details, outcomes_of, summary
from refsvm._conformance.search import search
from refsvm._conformance.shrink import shrink
from refsvm._conformance.suites import KINDS, SUITES, cases_of, default_tol
from refsvm._conformance.trainers import PLAIN, Served, greeting_with
from refsvm._errors import InputError, UndecidedError
from refsvm._io.writing import BASELINE, CASES, JUNIT, REPLAY, all_or_none, holds, write_atomically
from refsvm._text import counted, flag, printable, quoted
from refsvm._trusted.certificates import documents
from refsvm._trusted.formulations import INTERCEPTS, PENALTIES

_EXCLUDES = {
    "list": ("export", "search", "replay", "junit", "baseline", "save", "tol", "rule"),
    "export": ("search", "replay", "junit", "baseline", "save", "tol", "rule"),
    "search": ("replay", "case", "shard", "baseline"),
    "replay": ("suite", "case", "shard", "baseline"),
}
_NEEDS = {"seed": "search", "update_baseline": "baseline"}


@dataclass(frozen=True)
class ConformOptions:
    command: tuple[str, ...]
    trainer: str | None
    list: bool
    suite: str
    case: tuple[str, ...]
    shard: str | None
    tol: float | None
    rule: str | None
    declared: dict[str, object]
    """The keys of the greeting that flags have stated."""
    timeout: float
    junit: str | None
    baseline: str | None
    update_baseline: bool
    search: int | None
    seed: int
    save: str | None
    replay: str | None
    export: str | None
    force: bool
    as_json: bool

    def check_usage(self) -> None:
        source = click.get_current_context().get_parameter_source
        used = {
            name for name in vars(self) if source(name) == click.core.ParameterSource.COMMANDLINE
        }
        for name, others in _EXCLUDES.items():
            if name in used and (clashes := sorted(used.intersection(others))):
                raise click.UsageError(f"--{name} and --{clashes[0]} do not go together.")
        for name, other in _NEEDS.items():
            if name in used and other not in used:
                raise click.UsageError(f"--{name.replace('_', '-')} needs --{other}.")
        if self.command and self.trainer is not None:
            raise click.UsageError("Give --trainer or a command, not both.")
        if not (self.command or used & {"trainer", "export", "list"}):
            raise click.UsageError(
                "Give the trainer's command: refsvm conform -- python adapter.py. "
                "Or name a Python function: refsvm conform --trainer my_svm:train"
            )
        if self.search is not None and self.suite in ("starter", "family"):
            raise click.UsageError(
                f"The {self.suite} suite has no random cases: search core instead."
            )
        checked_timeout(self.timeout)
        greeting_with(PLAIN, self.declared)
        self._check_files()

    def _check_files(self) -> None:
        """Before the run, so that its results are not lost and no input is overwritten."""
        inputs = [self.replay, *self.command, (self.trainer or "").rpartition(":")[0]]
        outputs = {JUNIT: self.junit, REPLAY: self.save, CASES: self.export}
        if self.update_baseline:
            outputs[BASELINE] = self.baseline
        else:
            inputs.append(self.baseline)
        for name in ("junit", "save", "baseline"):
            if getattr(self, name) == "-":
                raise InputError(f"--{name} needs a file: standard output carries the results.")
        make_folder_for(self.junit)
        require_writable(outputs, inputs)

    def cases(self) -> Sequence[Case]:
        cases = list(cases_of(self.suite))
        for pattern in self.case:
            if not any(fnmatchcase(case.id, pattern) for case in cases):
                raise InputError(f"No case of the {self.suite} suite has the id {quoted(pattern)}.")
        cases = [c for c in cases if any(fnmatchcase(c.id, each) for each in self.case or "*")]
        if self.shard is None:
            return cases
        index, _, count = self.shard.partition("/")
        is_numeric = index.isdecimal() and count.isdecimal() and len(self.shard) < 20
        if not (is_numeric and 1 <= int(index) <= int(count)):
            raise InputError(f"--shard {quoted(self.shard)} is not I/N with I from 1 to N.")
        return cases[int(index) - 1 :: int(count)]

    def stored_baseline(self) -> Baseline:
        if self.baseline is None:
            return EMPTY
        if self.update_baseline and not holds(self.baseline, BASELINE):
            return EMPTY
        if not os.path.exists(self.baseline):
            place = printable(self.baseline)
            raise InputError(f"{place}: does not exist. Add --update-baseline to create it.")
        return read_baseline(self.baseline)

    def command_line(self, *words: str) -> str:
        flags = ["--timeout", f"{self.timeout:g}"] * (self.timeout != DEFAULT_TIMEOUT)
        for name, value in {**self.declared, "rule": self.rule}.items():
            text = ",".join(value) if isinstance(value, list) else str(value)
            flags += [flag(name), text] * (value is not None)
        if "--replay" not in words:
            flags += ["--suite", self.suite] * (self.suite != "core")
            flags += ["--tol", repr(self.tol)] * (self.tol is not None)
        trainer = ["--", *self.command] if self.command else ["--trainer", str(self.trainer)]
        return printable(shlex.join(["refsvm", "conform", *words, *flags, *trainer]))

    def started(self) -> Child:
        if self.trainer is not None:
            return Served(self.trainer, self.suite, self.timeout, self.declared)
        return Child(self.command, self.timeout, declared=self.declared)

    def greeting(self) -> Greeting:
        if not self.command and self.trainer is None:
            tasks = {"tasks": FAMILY_TASKS} if self.suite == "family" else {}
            return greeting_with(TEXTBOOK, tasks | self.declared)
        with self.started() as child:
            return child.greeting


@click.command(cls=Verb, context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, type=click.UNPROCESSED, metavar="-- COMMAND...")
@click.option("--trainer", metavar="MODULE:NAME", help="A Python function or estimator to test.")
@click.option("--suite", type=click.Choice(SUITES), default="core", help="Default: core.")
@click.option("--case", metavar="ID", multiple=True, help="Only these cases; * is a wildcard.")
@click.option("--shard", metavar="I/N", help="Only the I-th of N equal shares, from 1/N to N/N.")
@click.option("--list", is_flag=True, help="List the cases; train nothing.")
@click.option(
    "--tol", type=float, help=f"Default: {DEFAULT_TOL:g}; starter: {default_tol('starter'):g}."
)
@click.option("--rule", type=click.Choice(RULES), help="The verdict rule. Default: kkt.")
@click.option("--kernels", metavar="NAME,...", help="Declare its kernels: linear, poly, rbf.")
@click.option("--loss", type=click.Choice(get_args(Loss)), help="Declare its loss.")
@click.option("--intercept", type=click.Choice(INTERCEPTS), help="Declare how it treats b.")
@click.option("--intercept-scaling", type=float, help="Declare B in its penalty (b/B)^2 / 2.")
@click.option("--penalty", type=click.Choice(PENALTIES), help="Declare its penalty on w.")
@click.option("--l1-ratio", type=float, help="Declare its elastic net's share of |w|_1.")
@click.option("--cost", type=click.Choice(get_args(Cost)), help="Declare what it makes of C.")
@click.option("--timeout", type=float, default=DEFAULT_TIMEOUT, help="Seconds a case. Default: 10.")
@junit_option
@click.option("--baseline", metavar="FILE", help="Excuse FILE's known failures, but no worse.")
@click.option("--update-baseline", is_flag=True, help="Record this run in that file.")
@click.option("--search", type=click.IntRange(min=1), metavar="N", help="Try N random cases.")
@click.option("--seed", type=int, default=0, help="The seed of the search. Default: 0.")
@click.option("--save", metavar="FILE", help="Shrink a failure, and save it for --replay.")
@click.option("--replay", metavar="FILE", help="Run the one case that was saved in FILE.")
@click.option("--export", metavar="FILE", help="Write the cases and their answers; train nothing.")
@force_option
@json_option
def conform(**given: Any) -> None:
    """Run the conformance suite on any SVM trainer.

    COMMAND speaks the trainer protocol: JSON lines on its standard input and output.
    In its place, --trainer names a Python function or estimator.

    Exit codes: 0 pass, 1 fail, 2 bad usage or no greeting, 3 undecided or no case passed.

    \b
    Examples:
      refsvm conform --suite starter --trainer my_svm:train
      refsvm conform --junit report.xml -- python examples/sklearn_adapter.py
    """
    if given["kernels"] is not None:
        given["kernels"] = [name.strip() for name in given["kernels"].split(",")]
    stated = {name: given.pop(name) for name in Greeting.__struct_fields__ if name in given}
    declared = {name: value for name, value in stated.items() if value is not None}
    options = ConformOptions(**given, declared=declared)
    options.check_usage()
    with _ending_on_signals(), reporting_errors(options.junit, f"refsvm.{options.suite}"):
        if options.list:
            _list(options)
        if options.export is not None:
            _export(options, options.export)
        _run(options)


def _run(options: ConformOptions) -> NoReturn:
    cases, tol, suite = options.cases(), default_tol(options.suite), options.suite
    if options.replay is not None:
        case, tol = read_replay(options.replay)
        cases, suite = [case], "replay"
    tol = tol if options.tol is None else checked_tol(options.tol)
    cases = [replace(case, _rule=options.rule) for case in cases]
    baseline = options.stored_baseline()
    with ExitStack() as lock, all_or_none():
        with options.started() as child:
            if options.search is None:
                outcomes = _watched(outcomes_of(child, cases, tol, baseline.failures), len(cases))
            else:
                found = search(child, suite, options.seed, options.search, tol, options.rule)
                outcomes, suite = _watched(found, options.search), f"search-{suite}-{options.seed}"
            if not options.update_baseline:
                outcomes = [held_to(baseline, each, child.greeting, tol) for each in outcomes]
            run = Run(suite, child.greeting, tol, outcomes, baseline.failures)
            lines, more = _shrunk(options, child, run)
        if options.baseline is not None and options.update_baseline:
            lock.enter_context(locked(options.baseline))
            stored, place = options.stored_baseline(), printable(options.baseline)
            baseline = updated(stored, outcomes, run.greeting)
            run = replace(run, known=baseline.failures)
            if shows_nothing(stored, outcomes):
                lines.append(f"{place} is left as it was.")
            else:
                write_baseline(options.baseline, baseline)
                lines.append(f"{place} now lists {counted(len(run.known), 'case')}")
        run = run.explained().with_declaration()
        if options.junit is not None:
            found_out = "\n".join(each.message for each in run.findings)
            write_junit(options.junit, f"refsvm.{suite}", _results(run), found_out)
    if not options.as_json:
        *body, last = summary(run)
        lines = [*body, *lines, last]
    finish(EXIT_CODES[run.verdict], "\n".join(lines), run.to_dict() | more, options.as_json)


def _results(run: Run) -> Iterator[Result]:
    """A known failure is skipped. There is a failure or an error unless the run passed."""
    suite = f"refsvm.{run.suite}"
    for each in run.outcomes:
        is_known = run.is_known(each)
        text = "known failure: " * is_known + each.message
        text += f"\n{details(each)}" * (each.report is not None or bool(each.diagnosis))
        group, verdict = f"{suite}.{each.case.catches}", "skipped" if is_known else each.verdict
        yield Result(group, each.case.id, verdict, each.code or "undeclared", text, each.seconds)
    if run.verdict != "pass" and not run.unexpected:
        yield Result(suite, "some case passed", "undecided", "nothing_passed", "No case passed.")


def _list(options: ConformOptions) -> NoReturn:
    greeting = options.greeting()
    cases = [case for case in options.cases() if not reason_to_skip(case, greeting)]
    listed = [{"id": case.id, "catches": case.catches} for case in cases]
    kinds = {case.catches: KINDS[case.catches] for case in cases}
    document = {"suite": options.suite, "kinds": kinds, "cases": listed}
    finish(PASSED, "\n".join(case.id for case in cases), document, options.as_json)


def _shrunk(options: ConformOptions, child: Child, run: Run) -> tuple[list[str], dict[str, Any]]:
    """Where asked, shrink the smallest failure and save it. Gives lines of text, and JSON keys."""
    if not run.failures:
        return [], {}
    first = min(run.failures, key=lambda outcome: len(outcome.case._request.X))
    if options.save is None and options.search is None:
        again = options.command_line("--case", first.case.id, "--save", "failure.json")
        is_useful = options.replay is None and not options.update_baseline
        return [f"To shrink a failure and save it: {again}"] * is_useful, {}
    if first.code == "worse":
        first = replace(first, code=run.known[first.case.id])
    small = shrink(child, first, run.tol)
    request = small.case._request
    digest = hashlib.sha256(documents.encode(request)).hexdigest()[:8]
    path = options.save or f"refsvm-failure-{digest}.json"
    write_replay(path, small.case, run.tol)
    again = options.command_line("--replay", path)
    lines = [
        f"Shrunk from {len(first.case._request.X)} rows to {len(request.X)}:",
        described(explained([small], run.greeting, run.tol)[0], run.greeting, with_answer=True),
        f"Replay it with: {again}",
    ]
    if attempt(child, small.case, run.tol).code != small.code:
        lines.append("Asked again, the trainer did otherwise: it is random, or it keeps state.")
    saved = {"file": path, "command": again, "request": msgspec.to_builtins(request)}
    return lines, {"shrunk": saved}


def _export(options: ConformOptions, path: str) -> NoReturn:
    document = exported(options.suite, options.cases(), options.greeting())
    if not document.cases:
        raise UndecidedError("There is no case to export: the trainer declares none of them.")
    write_atomically(path, documents.encode(document))
    if path == "-":
        sys.exit(PASSED)
    text = f"Wrote {counted(len(document.cases), 'case')} with proven answers to {printable(path)}"
    finish(PASSED, text, {"file": path, "cases": len(document.cases)}, options.as_json)


def _watched(outcomes: Iterable[Outcome], count: int) -> list[Outcome]:
    """On a terminal, a progress bar shows meanwhile."""
    is_hidden = not sys.stderr.isatty()
    with click.progressbar(outcomes, count, hidden=is_hidden, file=sys.stderr) as shown:
        return list(shown)


@contextmanager
def _ending_on_signals() -> Iterator[None]:
    """A cancelled CI job unwinds as Ctrl-C does, so that the trainer is ended too."""
    names = ("SIGTERM", "SIGHUP") if threading.current_thread() == threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
