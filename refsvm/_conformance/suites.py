"""The fixed suites, by name."""

from functools import cache

from refsvm._api.check import DEFAULT_TOL
from refsvm._conformance import core, extreme, family, starter
from refsvm._conformance.case import Case
from refsvm._trusted import validation

SUITE_VERSION = 1
"""It rises when cases are added to a suite. An id always stands for the same problem."""

_FAMILIES = {
    "core": core.FAMILIES,
    "extreme": extreme.FAMILIES,
    "starter": starter.FAMILIES,
    "family": family.FAMILIES,
}
SUITES = tuple(_FAMILIES)

KINDS = {
    each.__name__.replace("_", "-"): each.__doc__ or ""
    for families in _FAMILIES.values()
    for each in families
}
"""For each value of a case's `catches`, the bugs that it stands for."""


def default_tol(suite: str) -> float:
    return starter.TOL if suite == "starter" else DEFAULT_TOL


@cache
def cases_of(suite: str) -> tuple[Case, ...]:
    cases = []
    for each in _FAMILIES[validation.choice(suite, "suite", SUITES)]:
        kind = each.__name__.replace("_", "-")
        cases += [Case(f"{kind}/{name}", kind, request, suite) for name, request in each()]
    return tuple(cases)
