"""What all verbs share: exit codes, and the choice between text and JSON."""

import json
import re
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

import click

from refsvm._text import label_text, printable

if TYPE_CHECKING:
    from refsvm._io.dataset import Dataset
    from refsvm._io.report import Report
    from refsvm._trusted.formulations import Problem

PASSED, FAILED, BAD_INPUT, UNDECIDED = 0, 1, 2, 3
EXIT_CODES = {"pass": PASSED, "fail": FAILED, "undecided": UNDECIDED}

json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON document instead of text."
)


def say(text: str, *, err: bool = False) -> None:
    """Every message is printed here, so nothing in one can steer a terminal."""
    click.echo(re.sub(r"[^\n\t -~]+", lambda found: printable(found[0]), text), err=err)


def finish(code: int, text: str, document: Mapping[str, Any], as_json: bool) -> NoReturn:
    say(json.dumps(document, indent=2, allow_nan=False) if as_json else text)
    sys.exit(code)


def finish_with(report: "Report", as_json: bool, heading: str = "", **more: Any) -> NoReturn:
    text = f"{heading}\n{report}" if heading else str(report)
    finish(EXIT_CODES[report.verdict], text, report.to_dict() | more, as_json)


def on_data(rows: "Dataset", problem: "Problem | str") -> tuple[list[str], dict[str, object]]:
    """How the data was read and which classes the problem has: as lines, and for JSON."""
    lines, facts = [rows.describe()], rows.to_dict()
    if not isinstance(problem, str) and problem._has_y and not problem._has_targets:
        classes = facts["classes"] = problem.classes.tolist()
        if None in problem._singles:
            facts["positive_class"] = classes[1]
            lines.append("positive class {1}, negative class {0}".format(*map(label_text, classes)))
        else:
            lines.append(f"{len(classes)} classes")
    return lines, facts
