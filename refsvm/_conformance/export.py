"""The cases with their certified answers, for a project that runs no Python."""

from collections.abc import Iterable
from typing import Any, Literal

import msgspec
import numpy as np

from refsvm._api.solve import solve
from refsvm._conformance.case import Case, problem_of, reason_to_skip
from refsvm._conformance.protocol import Greeting, Request
from refsvm._conformance.suites import KINDS, SUITE_VERSION
from refsvm._errors import NotSeparableError
from refsvm._search.scored_solution import ScoredSolution
from refsvm._trusted.certificates.schema import Strict
from refsvm._trusted.interval import Interval

FORMAT_VERSION = 1
RTOL = 1e-30


class Range(Strict):
    """Proven bounds, rounded outward."""

    lower: float
    upper: float


class Optimum(Strict, kw_only=True, tag_field="status", tag="converged"):
    """What is unique about the optimum. b and decision cover every optimal b; w is rounded.

    For Crammer-Singer, b, w and each entry of decision and fitted have an entry for each class.
    """

    objective: Range
    b: Range | list[Range]
    w: list[float | list[float]] | None = None
    decision: list[Range | list[Range]]
    """At each row of probe."""
    fitted: list[Range | list[Range]]
    """At each row of X."""
    certificate: dict[str, Any]


class Infeasible(Strict, tag_field="status", tag="infeasible"):
    """The hard margin has no solution."""

    certificate: dict[str, Any]


class Solved(Strict):
    """A request of the trainer protocol, with its answer."""

    id: str
    catches: str
    request: Request
    answer: Optimum | Infeasible


class Export(Strict):
    """Conformance cases for support vector machines, with answers that refsvm has proven."""

    format_version: int
    kind: Literal["cases"]
    suite: str
    suite_version: int
    greeting: Greeting
    kinds: dict[str, str]
    schema: dict[str, Any]
    cases: list[Solved]


def exported(suite: str, cases: Iterable[Case], greeting: Greeting) -> Export:
    """The cases that the greeting declares, solved for the problem that it declares."""
    chosen = [case for case in cases if not reason_to_skip(case, greeting)]
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return Export(
        format_version=FORMAT_VERSION,
        kind="cases",
        suite=suite,
        suite_version=SUITE_VERSION,
        greeting=greeting,
        kinds={case.catches: KINDS[case.catches] for case in chosen},
        schema=dialect | msgspec.json.schema(Export),
        cases=[
            Solved(id=c.id, catches=c.catches, request=c._request, answer=_answer(c, greeting))
            for c in chosen
        ],
    )


def _answer(case: Case, greeting: Greeting) -> Optimum | Infeasible:
    request = case._request
    try:
        solution = solve(problem_of(request, greeting), rtol=RTOL)
    except NotSeparableError as error:
        assert error.certificate is not None
        return Infeasible(certificate=error.certificate.to_dict())

    def ranges(points: list[list[float]]) -> list[Range | list[Range]]:
        pair = np.frompyfunc(lambda lower, upper: Range(lower=lower, upper=upper), 2, 1)
        return pair(*solution.decision_bounds(points)).tolist()

    return Optimum(
        objective=_range(solution.objective),
        b=list(map(_range, solution.intercepts))
        if isinstance(solution, ScoredSolution)
        else _range(solution.intercept),
        w=None if solution.w is None else solution.w.tolist(),
        decision=ranges(request.probe),
        fitted=ranges(request.X),
        certificate=solution.certificate.to_dict(),
    )


def _range(interval: Interval) -> Range:
    return Range(lower=interval.lower, upper=interval.upper)
