"""A run as JUnit XML."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from refsvm._conformance.judging import Outcome
from refsvm._conformance.runner import Run
from refsvm._io.report import Verdict
from refsvm._text import printable

_TAGS = {"fail": "failure", "undecided": "error", "skipped": "skipped"}


def junit_xml(run: Run) -> bytes:
    """A known failure is skipped. The file shows a failure or error unless the run passed."""
    name = f"refsvm.{run.suite}"
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=name)
    for outcome in run.outcomes:
        group, seconds = f"{name}.{outcome.case.catches}", f"{outcome.seconds:.3f}"
        test = SubElement(suite, "testcase", classname=group, name=printable(outcome.case.id))
        test.set("time", seconds)
        if outcome.verdict != "pass":
            test.append(_result(outcome, run.is_known(outcome)))
    if run.verdict != Verdict.PASS and not run.unexpected:
        test = SubElement(suite, "testcase", classname=name, name="some case passed")
        SubElement(test, "error", type="nothing_passed", message="No case passed.")
    tags = Counter(result.tag for test in suite for result in test)
    totals = {"failures": tags["failure"], "errors": tags["error"], "skipped": tags["skipped"]}
    for element in (root, suite):
        element.attrib |= {key: str(n) for key, n in {"tests": len(suite), **totals}.items()}
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _result(outcome: Outcome, is_known: bool) -> Element:
    headline = "known failure: " * is_known + printable(outcome.message.partition("\n")[0])
    tag = "skipped" if is_known else _TAGS[outcome.verdict]
    result = Element(tag, type=outcome.code or "undeclared", message=headline)
    text = outcome.message if outcome.report is None else repr(outcome.report)
    result.text = "\n".join(map(printable, text.split("\n")))
    return result
