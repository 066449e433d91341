"""What every verb does alike: help in groups, and the checks on the files that it will write."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import pairwise, takewhile

import click

from refsvm._cli.junit import forget_last_run
from refsvm._errors import InputError
from refsvm._extras import require
from refsvm._io.writing import JUNIT, PLOT, Kind, require_replaceable
from refsvm._text import printable

HELP_GROUPS = {
    "The problem": "-C --hard --lam --nu --regression --epsilon --one-class --multiclass --loss "
    "--penalty --l1-ratio --intercept --intercept-scaling --class-weight --sample-weight",
    "The kernel": "--kernel --gamma --sigma --degree --coef0",
    "The trainer": "--trainer --timeout",
    "The cases": "--suite --case --shard --list --search --seed --replay",
    "The search": "--range --folds",
    "Solving": "--method --rtol --time-limit",
    "The verdict": "--against --holds --tol --rule --compare --baseline",
    "The proof": "--certificate --data --coq",
    "Reading data": "--label --ignore --keep --header --decimal --first-index --encoding",
    "Output": "--output --values --model --plot --explain --junit --save --export "
    "--update-baseline --force --json",
}
"""The headings of `--help`, each with its flags in order. Other flags stand last."""

force_option = click.option(
    "--force", is_flag=True, help="Let an output replace a file of another kind."
)


class Verb(click.Command):
    """A command that lists its options in groups, and never leaves a stale JUnit report."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # The flag is looked for by itself, since a usage error stops the parser short of it.
        own = takewhile(lambda arg: arg != "--", args)
        words = [part for arg in own for part in arg.split("=", arg.startswith("--"))]
        if not {"-h", "--help"} & {*words} and not ctx.resilient_parsing:
            for flag, path in pairwise(words):
                if flag == "--junit":
                    forget_last_run(path, f"refsvm.{self.name}")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        records = {each.opts[-1]: each.get_help_record(ctx) for each in options}
        left = {flag: record for flag, record in records.items() if record}
        groups = {
            title: [left.pop(flag) for flag in flags.split() if flag in left]
            for title, flags in HELP_GROUPS.items()
        }
        for title, rows in (groups | {"Options": list(left.values())}).items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)


def require_writable(outputs: Mapping[Kind, str | None], inputs: Iterable[str | None]) -> None:
    """Refuse, before any work, an output that has nowhere to go or would lose another file.

    A verb that calls this has `force_option`, and writes its files within `all_or_none`.
    """
    flags = click.get_current_context().params
    taken = {os.path.realpath(path) for path in inputs if path and path != "-"}
    for kind, path in outputs.items():
        if path == "-" and kind is JUNIT:
            raise InputError("--junit needs a file: standard output carries the results.")
        if path in ("-", "/dev/stdout") and flags["as_json"]:
            raise InputError("With --json, standard output cannot take a file as well.")
        if path is None or path in ("-", "/dev/stdout"):
            continue
        target, place = os.path.realpath(path), printable(path)
        if target in taken and not target.startswith("/dev/"):
            raise InputError(f"{place}: is named twice, and writing it would lose the other file.")
        taken.add(target)
        folder = os.path.dirname(target)
        if kind is JUNIT:
            with suppress(OSError):  # The next tests say why it failed.
                os.makedirs(folder, exist_ok=True)
        if os.path.isdir(target):
            raise InputError(f"{place}: cannot be written: it is a directory.")
        if not os.path.isdir(folder):
            raise InputError(f"{place}: cannot be written: its directory does not exist.")
        if not flags["force"]:
            require_replaceable(path, kind)
    if (plot := outputs.get(PLOT)) is not None:
        target, place = os.path.realpath(plot), printable(plot)
        if os.path.splitext(plot)[1].lower() not in (".png", ".svg", ".pdf"):
            raise InputError(f"{place}: a plot's name must end in .png, .svg or .pdf.")
        if not os.access(target if os.path.exists(target) else os.path.dirname(target), os.W_OK):
            raise InputError(f"{place}: cannot be written: permission denied.")
        require("matplotlib", "plot", "Drawing a plot")
