"""`--junit`: results as XML that fits Jenkins' junit-10 schema."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import click

from refsvm._errors import RefsvmError
from refsvm._io.writing import JUNIT, holds, write_atomically
from refsvm._text import printable

_TAGS = {"fail": "failure", "undecided": "error", "skipped": "skipped"}

junit_option = click.option("--junit", metavar="FILE", help="Write the results as JUnit XML.")


class Result(NamedTuple):
    """`verdict` is pass, fail, undecided or skipped. The first line of `text` is its headline."""

    group: str
    name: str
    verdict: str
    code: str = ""
    text: str = ""
    seconds: float = 0.0


def forget_last_run(path: str, suite: str) -> None:
    """Replace an earlier report before anything else happens, since a run can be killed."""
    if holds(path, JUNIT):
        cause = "The run was refused or cancelled before it had a result."
        write_junit(path, suite, [Result(suite, "run", "undecided", "not_run", cause)])


@contextmanager
def reporting_errors(path: str | None, suite: str) -> Iterator[None]:
    """An error leaves a report too, so that CI shows neither nothing nor the last run's."""
    try:
        yield
    except RefsvmError as error:
        if path is not None:
            write_junit(path, suite, [Result(suite, "run", "undecided", "not_run", str(error))])
        raise


def write_junit(path: str, suite: str, results: Iterable[Result], output: str = "") -> None:
    root = Element("testsuites")
    tests = SubElement(root, "testsuite", name=suite)
    for each in results:
        test = SubElement(tests, "testcase", classname=each.group, name=printable(each.name))
        test.set("time", f"{each.seconds:.3f}")
        if each.verdict != "pass":
            text = _as_text(each.text)
            headline = text.partition("\n")[0]
            SubElement(test, _TAGS[each.verdict], type=each.code, message=headline).text = text
    tags = Counter(result.tag for test in tests for result in test)
    for element in (root, tests):
        element.set("tests", str(len(tests)))
        element.set("failures", str(tags["failure"]))
        element.set("errors", str(tags["error"]))
    tests.set("skipped", str(tags["skipped"]))
    if output:
        SubElement(tests, "system-out").text = _as_text(output)
    indent(root)
    write_atomically(path, tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")


def _as_text(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))
