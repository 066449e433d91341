"""What the tests of `refsvm conform` share."""

import sys
from pathlib import Path

FOUR = ("--case", "basics/linear-*")
STRUCK = "basics/linear-parabola"
"""The one case of FOUR on which child.py shows its habit. Another case follows it."""


def child(habit):
    words = [habit] if isinstance(habit, str) else habit
    return [sys.executable, str(Path(__file__).with_name("child.py")), *map(str, words)]


def failures(ran):
    return {case["id"]: case["code"] for case in ran.json["cases"] if case["code"]}


def message(ran):
    return next(case["message"] for case in ran.json["cases"] if case["code"])
