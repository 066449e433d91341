"""One case in a file, and its exact answer in words."""

from collections.abc import Collection, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from refsvm._api.solve import solve
from refsvm._conformance.case import TEXTBOOK, Case, problem_of
from refsvm._conformance.protocol import Greeting, Request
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

FORMAT_VERSION = 1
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
        format_version=FORMAT_VERSION, kind="replay", id=case.id, tol=tol, request=case._request
    )
    write_atomically(path, documents.encode(stored))


def read_replay(path: str | Path) -> tuple[Case, float]:
    """The case, and the tolerance at which it failed."""
    data, place = read_bytes(path), place_of(path)
    stored = documents.decode(data, place, ReplayJson, "a refsvm replay file", FORMAT_VERSION)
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
    """In fractions, or for the irrational RBF kernel and logistic loss to many digits."""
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
