"""The proven answers to cases: in words beside a failure, and as the JSON of `--export`.

The docstrings of the exported types are part of the file's schema.
"""

from collections.abc import Collection, Iterator, Sequence
from fractions import Fraction
from typing import Any, Literal

import msgspec
import numpy as np

from refsvm._api.solve import solve
from refsvm._conformance.case import Case, problem_of
from refsvm._conformance.protocol import Greeting, Request
from refsvm._conformance.suites import SUITE_VERSION, kinds_of
from refsvm._errors import NotSeparableError, RefsvmError
from refsvm._search.scored_solution import ScoredSolution
from refsvm._text import denoised
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.certificates.schema import Strict
from refsvm._trusted.interval import Interval

EXPORT_VERSION = 1
RTOL = 1e-30


def worked_out(request: Request, greeting: Greeting) -> Iterator[str]:
    """Show a small request, and the answer that it should have had."""
    if len(request.X) * len(request.X[0]) > 60:
        return
    yield f"request: {msgspec.json.encode(request).decode()}"
    try:
        yield _in_words(request, greeting)
    except RefsvmError as error:
        yield f"answer: {error}"


def _in_words(request: Request, greeting: Greeting) -> str:
    """Solve in fractions, or for the RBF kernel and the logistic loss to many digits."""
    problem = problem_of(request, greeting)
    if problem._is_rational:
        heading, solution = "exact answer", solve(problem, method="exact")
    else:
        rtol = 1e-20 if greeting.loss == "logistic" and request.kernel.type != "linear" else RTOL
        heading, solution = "answer, to 10 digits", solve(problem, rtol=rtol)
    parts = [f"objective {_range(solution.objective)}"]
    if isinstance(solution, ScoredSolution):
        parts.append(f"w = [{', '.join(map(_listed, solution.w))}]")
        parts.append(f"b = {_listed([f.b for f in solution.model.parts.values()])}")
        return f"{heading}: {', '.join(parts)}"
    if not problem._terms.penalty.is_sparse:
        signs = [1] * len(request.y) if request.has_targets else request.y
        coef = [alpha * int(sign) for alpha, sign in zip(solution.alpha, signs, strict=True)]
        parts.append(f"coef = {_listed(coef)}")
    if solution.w is not None:
        parts.append(f"w = {_listed(solution.w)}")
    return f"{heading}: {', '.join(parts)}, b {_range(solution.intercept)}"


def _range(interval: Interval) -> str:
    if interval.lower <= 0 <= interval.upper and not denoised(interval.upper - interval.lower, 1):
        return "= 0"
    lower, upper = _number(interval.exact_lower), _number(interval.exact_upper)
    return f"= {lower}" if lower == upper else f"in [{lower}, {upper}]"


def _listed(values: Collection[Number]) -> str:
    """Under RBF, an exact 0 is only found to 30 digits, so such noise is shown as 0."""
    size = max(abs(nearest(value)) for value in values)
    shown = (_number(each if denoised(nearest(each), size) else 0.0) for each in values)
    return f"[{', '.join(shown)}]"


def _number(value: Number) -> str:
    """Show a fraction where that is short enough to read."""
    if isinstance(value, Fraction) and max(abs(value.numerator), value.denominator) < 10**12:
        return str(value)
    return f"{float(value) + 0:.10g}" if abs(nearest(value)) < 1e300 else "over 1e300 in size"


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
    """f at each row of probe."""
    fitted: list[Range | list[Range]]
    """f at each row of X."""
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


def exported(suite: str, cases: Sequence[Case], greeting: Greeting) -> Export:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return Export(
        format_version=EXPORT_VERSION,
        kind="cases",
        suite=suite,
        suite_version=SUITE_VERSION,
        greeting=greeting,
        kinds=kinds_of(cases),
        schema=dialect | msgspec.json.schema(Export),
        cases=[Solved(c.id, c.catches, c._request, _answer(c._request, greeting)) for c in cases],
    )


def _answer(request: Request, greeting: Greeting) -> Optimum | Infeasible:
    try:
        solution = solve(problem_of(request, greeting), rtol=RTOL)
    except NotSeparableError as error:
        assert error.certificate is not None
        return Infeasible(certificate=error.certificate.to_dict())

    def ranges(points: list[list[float]]) -> list[Range | list[Range]]:
        return np.vectorize(Range, otypes=[object])(*solution.decision_bounds(points)).tolist()

    return Optimum(
        objective=_stored(solution.objective),
        b=list(map(_stored, solution.intercepts))
        if isinstance(solution, ScoredSolution)
        else _stored(solution.intercept),
        w=None if solution.w is None else solution.w.tolist(),
        decision=ranges(request.probe),
        fitted=ranges(request.X),
        certificate=solution.certificate.to_dict(),
    )


def _stored(interval: Interval) -> Range:
    return Range(interval.lower, interval.upper)
