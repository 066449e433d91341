"""The flags of `refsvm conform`: which go together, and what they choose."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import click

from refsvm._cli.junit import make_folder_for
from refsvm._cli.verb import require_writable
from refsvm._conformance.baseline import EMPTY, Baseline, read_baseline
from refsvm._conformance.case import TEXTBOOK, Case
from refsvm._conformance.child import DEFAULT_TIMEOUT, Child, checked_timeout
from refsvm._conformance.protocol import FAMILY_TASKS, Greeting
from refsvm._conformance.served import Served
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import PLAIN, greeting_with
from refsvm._errors import InputError
from refsvm._io.writing import BASELINE, CASES, JUNIT, REPLAY, holds
from refsvm._text import flag, printable, quoted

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
