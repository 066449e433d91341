"""Cases outside a run, and their proven answers.

A replay file holds one case, whose answer is shown in words. An export holds a suite with its
certificates, for a project that runs no Python.
"""

from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from refsvm._api.solve import solve
from refsvm._conformance.case import TEXTBOOK, Case, problem_of, reason_to_skip
from refsvm._conformance.protocol import Greeting, Request
from refsvm._conformance.suites import KINDS, SUITE_VERSION
from refsvm._errors import InputError, NotSeparableError, UndecidedError
from refsvm._io.files import place_of, read_bytes
from refsvm._io.writing import write_atomically
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.solution import Solution
from refsvm._text import denoised
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.schema import Strict
from refsvm._trusted.interval import Interval

REPLAY_VERSION = 1
MAX_SHOWN = 60
"""With more numbers in X than this, the request is left to the file."""


class ReplayJson(Strict):
    format_version: int
    kind: Literal["replay"]
    id: Annotated[str, msgspec.Meta(max_length=200)]
    tol: Annotated[float, msgspec.Meta(gt=0, lt=1)]
    request: Request


def write_replay(path: str | Path, case: Case, tol: float) -> None:
    stored = ReplayJson(
        format_version=REPLAY_VERSION, kind="replay", id=case.id, tol=tol, request=case._request
    )
    write_atomically(path, documents.encode(stored))


def read_replay(path: str | Path) -> tuple[Case, float]:
    """The case, and the tolerance at which it failed."""
    data, place = read_bytes(path), place_of(path)
    stored = documents.decode(data, place, ReplayJson, "a refsvm replay file", REPLAY_VERSION)
    try:
        _validate(stored.request)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    suite = "starter" if stored.id.startswith("shrunk/starter/") else "core"
    return Case(stored.id, "replay", stored.request, suite), stored.tol


def _validate(request: Request) -> None:
    if (request.nu is None) == (request.task.startswith("nu_") or request.task == "one_class"):
        raise InputError("nu goes with the nu forms and one_class, and they need it.")
    if request.has_targets and request.C is None:
        raise InputError("regression needs a C.")
    if not (request.has_targets or request.has_scores) and not set(request.y) <= {-1, 1}:
        raise InputError("the labels in y must be -1 and 1.")
    if request.task != "regression" and request.epsilon is not None:
        raise InputError("only regression takes an epsilon.")
    if request.is_hard and request.sample_weight is not None:
        raise InputError("the hard margin takes no sample_weight.")
    problem_of(request, TEXTBOOK)
    if {len(row) for row in request.probe} != {len(request.X[0])}:
        raise InputError("probe needs at least one row, and as many columns as X.")


def _closely_solved(request: Request, greeting: Greeting) -> Solution | ScoredSolution:
    """Solve in fractions, or for the RBF kernel and the logistic loss to many digits."""
    problem = problem_of(request, greeting)
    if not problem._is_rational:
        is_rough = greeting.loss == "logistic" and request.kernel.type != "linear"
        return solve(problem, rtol=1e-20 if is_rough else 1e-30)
    return solve(problem, method="exact")


def worked_out(request: Request, greeting: Greeting) -> Iterator[str]:
    """The request, and the answer that it should have had."""
    if len(request.X) * len(request.X[0]) > MAX_SHOWN:
        return
    yield f"request: {msgspec.json.encode(request).decode()}"
    try:
        solution = _closely_solved(request, greeting)
        if isinstance(solution, ScoredSolution):
            w, value = ", ".join(map(_listed, solution.w)), _range(solution.objective)
            offsets = _listed([f.b for f in solution.model.parts.values()])
            yield f"exact answer: objective {value}, w = [{w}], b = {offsets}"
            return
        b = solution.intercept
    except (NotSeparableError, UndecidedError) as error:
        yield f"answer: {error}"
        return
    signs = [1] * len(request.y) if request.has_targets else request.y
    coef = [alpha * int(sign) for alpha, sign in zip(solution.alpha, signs, strict=True)]
    parts = [f"objective {_range(solution.objective)}"]
    parts += [] if solution.problem._terms.penalty.is_sparse else [f"coef = {_listed(coef)}"]
    parts += [] if solution.w is None else [f"w = {_listed(solution.w)}"]
    parts.append(f"b {_range(b)}")
    exactness = "exact answer" if solution.problem._is_rational else "answer, to 10 digits"
    yield f"{exactness}: {', '.join(parts)}"


def _range(interval: Interval) -> str:
    if interval.lower <= 0 <= interval.upper and not denoised(interval.upper - interval.lower, 1):
        return "= 0"
    lower, upper = _number(interval.exact_lower), _number(interval.exact_upper)
    return f"= {lower}" if lower == upper else f"in [{lower}, {upper}]"


def _listed(values: Collection[Number]) -> str:
    """Under RBF, an exact 0 is only found to 30 digits."""
    size = max(abs(nearest(value)) for value in values)
    shown = (_number(each if denoised(nearest(each), size) else 0.0) for each in values)
    return f"[{', '.join(shown)}]"


def _number(value: Number) -> str:
    """A fraction where that is short enough to read."""
    if isinstance(value, Fraction) and max(abs(value.numerator), value.denominator) < 10**12:
        return str(value)
    return f"{float(value) + 0:.10g}" if abs(nearest(value)) < 1e300 else "over 1e300 in size"


EXPORT_VERSION = 1
EXPORT_RTOL = 1e-30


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


def exported(suite: str, cases: Iterable[Case], greeting: Greeting) -> Export:
    """The cases that the greeting declares, solved for the problem that it declares."""
    chosen = [case for case in cases if not reason_to_skip(case, greeting)]
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return Export(
        format_version=EXPORT_VERSION,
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
        solution = solve(problem_of(request, greeting), rtol=EXPORT_RTOL)
    except NotSeparableError as error:
        assert error.certificate is not None
        return Infeasible(certificate=error.certificate.to_dict())

    def ranges(points: list[list[float]]) -> list[Range | list[Range]]:
        pair = np.frompyfunc(lambda lower, upper: Range(lower=lower, upper=upper), 2, 1)
        return pair(*solution.decision_bounds(points)).tolist()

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
    return Range(lower=interval.lower, upper=interval.upper)
