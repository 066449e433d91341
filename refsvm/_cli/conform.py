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
from click.core import ParameterSource

from refsvm._api.check import DEFAULT_TOL, RULES, checked_tol
from refsvm._cli.junit import Result, junit_option, reporting_errors, write_junit
from refsvm._cli.output import EXIT_CODES, PASSED, finish, json_option
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._conformance import protocol
from refsvm._conformance.answers import exported
from refsvm._conformance.baseline import EMPTY, Baseline, locked, read_baseline, write_baseline
from refsvm._conformance.case import Case, read_replay, reason_to_skip, write_replay
from refsvm._conformance.child import DEFAULT_TIMEOUT, Child, checked_timeout
from refsvm._conformance.declaration import flags_for
from refsvm._conformance.findings import explain
from refsvm._conformance.judging import Outcome, attempt
from refsvm._conformance.protocol import Cost, Greeting, Loss, greeting_with
from refsvm._conformance.runner import Run, described, details, outcomes_of, summary
from refsvm._conformance.search import search, shrink
from refsvm._conformance.suites import STARTER_TOL, SUITES, cases_of, kinds_of
from refsvm._conformance.trainers import Served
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
class Options:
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
        used = {name for name in vars(self) if source(name) == ParameterSource.COMMANDLINE}
        for name, others in _EXCLUDES.items():
            if name in used and (clashes := sorted(used.intersection(others))):
                raise click.UsageError(f"--{name} and --{clashes[0]} do not go together.")
        for name, other in _NEEDS.items():
            if name in used and other not in used:
                raise click.UsageError(f"{flag(name)} needs --{other}.")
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
        greeting_with(protocol.PLAIN, self.declared)
        self._check_files()

    def _check_files(self) -> None:
        """Refuse a bad output before the run, so that neither its results nor an input is lost."""
        inputs = [self.replay, *self.command, (self.trainer or "").rpartition(":")[0]]
        outputs = {JUNIT: self.junit, REPLAY: self.save, CASES: self.export}
        if self.update_baseline:
            outputs[BASELINE] = self.baseline
        else:
            inputs.append(self.baseline)
        for name in ("save", "baseline"):
            if getattr(self, name) == "-":
                raise InputError(f"--{name} needs a file: standard output carries the results.")
        require_writable(outputs, inputs)

    def cases(self) -> Sequence[Case]:
        cases: Sequence[Case] = cases_of(self.suite)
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
        if self.baseline is None or (self.update_baseline and not holds(self.baseline, BASELINE)):
            return EMPTY
        if not os.path.exists(self.baseline):
            place = printable(self.baseline)
            raise InputError(f"{place}: does not exist. Add --update-baseline to create it.")
        return read_baseline(self.baseline)

    def command_line(self, *words: str) -> str:
        """Spell out the command that runs the same trainer in the same way, with these words."""
        timeout = None if self.timeout == DEFAULT_TIMEOUT else f"{self.timeout:g}"
        settings = {"timeout": timeout, **self.declared, "rule": self.rule}
        if "--replay" not in words:
            settings |= {"suite": None if self.suite == "core" else self.suite, "tol": self.tol}
        trainer = ["--", *self.command] if self.command else ["--trainer", str(self.trainer)]
        return printable(shlex.join(["refsvm", "conform", *words, *flags_for(settings), *trainer]))

    def started(self) -> Child:
        if self.trainer is not None:
            return Served(self.trainer, self.suite, self.timeout, self.declared)
        return Child(self.command, self.timeout, self.declared)

    def declared_cases(self) -> tuple[Greeting, Sequence[Case]]:
        """Choose the cases that the trainer declares, or with no trainer those of the textbook."""
        cases = self.cases()
        if self.command or self.trainer is not None:
            with self.started() as child:
                greeting = child.greeting
        else:
            tasks = {"tasks": protocol.FAMILY_TASKS} if self.suite == "family" else {}
            greeting = greeting_with(protocol.TEXTBOOK, tasks | self.declared)
        return greeting, [case for case in cases if not reason_to_skip(case, greeting)]


@click.command(cls=Verb, context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, type=click.UNPROCESSED, metavar="-- COMMAND...")
@click.option("--trainer", metavar="MODULE:NAME", help="A Python function or estimator to test.")
@click.option("--suite", type=click.Choice(SUITES), default="core", help="Default: core.")
@click.option("--case", metavar="ID", multiple=True, help="Only these cases; * is a wildcard.")
@click.option("--shard", metavar="I/N", help="Only the I-th of N equal shares, from 1/N to N/N.")
@click.option("--list", is_flag=True, help="List the cases; train nothing.")
@click.option("--tol", type=float, help=f"Default: {DEFAULT_TOL:g}; starter: {STARTER_TOL:g}.")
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
        given["kernels"] = tuple(name.strip() for name in given["kernels"].split(","))
    stated = {name: given.pop(name) for name in Greeting.__struct_fields__ if name in given}
    declared = {name: value for name, value in stated.items() if value is not None}
    options = Options(**given, declared=declared)
    options.check_usage()
    with _ending_on_signals(), reporting_errors(options.junit, f"refsvm.{options.suite}"):
        if options.list:
            _list(options)
        if options.export is not None:
            _export(options, options.export)
        _run(options)


def _list(options: Options) -> NoReturn:
    _, cases = options.declared_cases()
    listed = [{"id": case.id, "catches": case.catches} for case in cases]
    document = {"suite": options.suite, "kinds": kinds_of(cases), "cases": listed}
    finish(PASSED, "\n".join(case.id for case in cases), document, options.as_json)


def _export(options: Options, path: str) -> NoReturn:
    greeting, cases = options.declared_cases()
    if not cases:
        raise UndecidedError("There is no case to export: the trainer declares none of them.")
    write_atomically(path, documents.encode(exported(options.suite, cases, greeting)))
    if path == "-":
        sys.exit(PASSED)
    text = f"Wrote {counted(len(cases), 'case')} with proven answers to {printable(path)}"
    finish(PASSED, text, {"file": path, "cases": len(cases)}, options.as_json)


def _run(options: Options) -> NoReturn:
    if options.replay is None:
        cases, suite, tol = options.cases(), options.suite, cases_of(options.suite)[0]._tol
    else:
        case = read_replay(options.replay)
        cases, suite, tol = [case], "replay", case._tol
    tol = tol if options.tol is None else checked_tol(options.tol)
    cases = [replace(case, _tol=tol, _rule=options.rule) for case in cases]
    baseline = options.stored_baseline()
    # The baseline's lock is held until all the files have been written.
    with ExitStack() as lock, all_or_none():
        with options.started() as child:
            if options.search is None:
                outcomes = _watched(outcomes_of(child, cases, baseline.failures), len(cases))
            else:
                found = search(child, suite, options.seed, options.search, tol, options.rule)
                outcomes, suite = _watched(found, options.search), f"search-{suite}-{options.seed}"
            if not options.update_baseline:
                outcomes = list(map(baseline.applied_to, outcomes))
            run = Run(suite, child.greeting, tol, outcomes, baseline.failures)
            lines, more = _shrunk(options, child, run)
        if options.baseline is not None and options.update_baseline:
            lock.enter_context(locked(options.baseline))
            lines.append(_update(options.baseline, options.stored_baseline(), run))
        run.explain()
        run.find_declaration()
        if options.junit is not None:
            findings = "\n".join(each.message for each in run.findings)
            write_junit(options.junit, f"refsvm.{suite}", _results(run), findings)
    if not options.as_json:
        *body, verdict = summary(run)
        lines = [*body, *lines, verdict]
    finish(EXIT_CODES[run.verdict], "\n".join(lines), run.to_dict() | more, options.as_json)


def _update(path: str, stored: Baseline, run: Run) -> str:
    """Record the run, whose failures are known from then on, and say what became of the file."""
    baseline = stored.updated(run.outcomes, run.greeting)
    run.known = baseline.failures
    if not stored.learns_from(run.outcomes):
        return f"{printable(path)} is left as it was."
    write_baseline(path, baseline)
    return f"{printable(path)} now lists {counted(len(run.known), 'case')}"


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


def _shrunk(options: Options, child: Child, run: Run) -> tuple[list[str], dict[str, object]]:
    """Where asked, shrink the smallest failure and save it. Return lines of text, and JSON keys."""
    if not run.failures:
        return [], {}
    first = min(run.failures, key=lambda outcome: len(outcome.request.X))
    if options.save is None and options.search is None:
        again = options.command_line("--case", first.case.id, "--save", "failure.json")
        is_useful = options.replay is None and not options.update_baseline
        return [f"To shrink a failure and save it: {again}"] * is_useful, {}
    # A smaller case is in no baseline, so it fails with the plain code.
    code = run.known[first.case.id] if first.code == "worse" else first.code
    small = shrink(child, replace(first, code=code))
    digest = hashlib.sha256(documents.encode(small.request)).hexdigest()[:8]
    path = options.save or f"refsvm-failure-{digest}.json"
    write_replay(path, small.case)
    explain([small])
    again = options.command_line("--replay", path)
    heading = f"Shrunk from {len(first.request.X)} rows to {len(small.request.X)}:"
    lines = [heading, described(small), f"Replay it with: {again}"]
    if attempt(child, small.case).code != small.code:
        lines.append("Asked again, the trainer did otherwise: it is random, or it keeps state.")
    saved = {"file": path, "command": again, "request": msgspec.to_builtins(small.request)}
    return lines, {"shrunk": saved}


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
