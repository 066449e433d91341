"""Hypothesis as the source of a random case's draws, so that it can shrink them."""

from hypothesis import strategies as st

from refsvm._conformance.case import Case
from refsvm._conformance.child_protocol import Greeting
from refsvm._conformance.search import can_draw, random_request
from refsvm._conformance.shapes import Draws
from refsvm._errors import InputError


class _Drawn(Draws):
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw

    def integer(self, least: int, most: int) -> int:
        return self._draw(st.integers(least, most))


@st.composite
def drawn_cases(draw: st.DrawFn, greeting: Greeting, max_rows: int) -> Case:
    if not can_draw(greeting):
        raise InputError("Random cases are for classification and regression with a C.")
    return Case("random", "random", random_request(_Drawn(draw), greeting, max_rows=max_rows))
