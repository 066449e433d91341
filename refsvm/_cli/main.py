"""The `refsvm` command. Each verb is imported only when it runs."""

import importlib
import io
import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

import click

from refsvm._cli.output import BAD_INPUT, UNDECIDED, say
from refsvm._errors import InputError, RefsvmError
from refsvm._runtime.interrupts import INTERRUPTED, deferred

VERBS = {
    "demo": "Watch refsvm audit scikit-learn on real data.",
    "solve": "Solve an SVM, with a proof.",
    "tune": "Choose C by cross-validation, with a proof for a whole range.",
    "check": "Judge a saved model against its training data.",
    "verify": "Prove a certificate again, with no solver.",
    "predict": "Apply a saved model, and mark what the proof leaves open.",
    "conform": "Run the conformance suite on any SVM trainer.",
    "prove": "Run the proofs of the lecture's equations.",
    "explain": "Show the derivation of an equation or a topic.",
}


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(VERBS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in VERBS:
            return None
        with deferred():
            return getattr(importlib.import_module(f"refsvm._cli.{cmd_name}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(VERBS.items()))


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="refsvm", prog_name="refsvm")
def refsvm() -> None:
    """Support vector machines that prove their answers.

    Exit codes: 0 pass or solved, 1 fail or not separable, 2 bad input or usage, 3 undecided.

    \b
    Example:
      refsvm check train.svm train.model -C 1
    """


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and turn every expected error into a message and an exit code."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = _run(words)
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError as error:
        code = BAD_INPUT
        with suppress(OSError):
            if not isinstance(error, BrokenPipeError):
                place = error.filename or "the output cannot be written"
                say(f"Error: {place}: {error.strerror or error}.", err=True)
        # Python flushes both streams once more as it exits.
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    sys.exit(code)


def _run(words: list[str]) -> int | str | None:
    """click's own `main` answers a closed pipe with exit code 1, and so does rich."""
    if "_REFSVM_COMPLETE" in os.environ:
        refsvm.main(words, "refsvm")
    try:
        with refsvm.make_context("refsvm", list(words)) as context:
            return refsvm.invoke(context) or 0
    except click.exceptions.Exit as ending:
        return ending.exit_code
    except SystemExit as ending:
        if isinstance(ending.__context__, BrokenPipeError):
            raise ending.__context__ from None
        return ending.code
    except click.ClickException as error:
        error.show(shown := io.StringIO())
        say(shown.getvalue().rstrip("\n"), err=True)
        return _end(words, error.format_message(), BAD_INPUT)
    except (RefsvmError, MemoryError) as error:
        message = str(error) if isinstance(error, RefsvmError) else "There is not enough memory."
        say(f"Error: {message}", err=True)
        return _end(words, message, BAD_INPUT if isinstance(error, InputError) else UNDECIDED)
    except (click.Abort, KeyboardInterrupt):
        return _end(words, "Interrupted.", INTERRUPTED)


def _end(words: list[str], message: str, code: int) -> int:
    """With --json, standard output is one JSON document even after an error."""
    if "--json" in words[: words.index("--") if "--" in words else None]:
        verdict = {"verdict": "undecided"} if code == UNDECIDED else {}
        say(json.dumps(verdict | {"error": message}))
    return code
