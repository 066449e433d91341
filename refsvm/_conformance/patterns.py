"""What the cases that fail have in common, such as their kernel."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from refsvm._api.solve import solve
from refsvm._conformance.case import problem_of
from refsvm._conformance.child_protocol import Greeting, Request
from refsvm._conformance.judging import Outcome
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._trusted.arithmetic.rationals import approximate
from refsvm._trusted.formulations import CrammerSinger

BY_CHANCE = 0.01
"""A pattern is named if failures that struck at random would show it less often than this."""

_KERNELS = {"linear": "linear", "poly": "polynomial", "rbf": "RBF"}


def pattern_of(failed: Sequence[Outcome], passed: Sequence[Outcome], greeting: Greeting) -> str:
    """The rarest trait that every failure has, in a sentence, or nothing."""
    total = len(failed) + len(passed)
    shared = set.intersection(*(set(_traits(each.case._request)) for each in failed))
    others = Counter(trait for each in passed for trait in _traits(each.case._request))
    if len(kinds := {each.case.catches for each in failed}) == 1:
        shared.add(trait := f"cases of the family {kinds.pop()}")
        others[trait] = sum(each.case.catches == failed[0].case.catches for each in passed)
    if all(has_no_free_vector(each.case._request, greeting) for each in failed):
        shared.add(trait := "cases with no free support vector")
        others[trait] = sum(has_no_free_vector(each.case._request, greeting) for each in passed)
    if not shared:
        return ""
    trait = min(shared, key=lambda trait: (others[trait], len(trait), trait))
    count = len(failed) + others[trait]
    is_telling = (count / total) ** len(failed) < BY_CHANCE
    return f"only {trait} fail: {len(failed)} of those {count}" if is_telling else ""


def has_no_free_vector(request: Request, greeting: Greeting) -> bool:
    """Whether every alpha of the optimum is 0 or C, so that no row fixes b."""
    problem = problem_of(request, greeting)
    if isinstance(problem, CrammerSinger):
        return False
    terms = problem._terms
    if terms.loss.has_cap:
        with suppress(NotSeparableError, UndecidedError):
            share = abs(approximate(solve(problem).alpha)[terms.rows]) / terms.cost(approximate)
            return not ((share > 1e-6) & (share < 1 - 1e-6)).any()
    return False


def _traits(request: Request) -> Iterator[str]:
    kernel, rows, columns = _KERNELS[request.kernel.type], len(request.X), len(request.X[0])
    yield from (f"{kernel} cases", f"{request.task} cases", f"{kernel} {request.task} cases")
    yield from (f"cases of over {size} rows" for size in (4, 16, 64, 256) if rows > size)
    yield from (f"cases of over {size} columns" for size in (2, 8, 64) if columns > size)
    has = {
        "polynomial and RBF cases": kernel != "linear",
        "cases of several columns": columns > 1,
        "weighted cases": request.sample_weight is not None,
        "hard-margin cases": request.is_hard,
        "cases with repeated rows": len(set(map(tuple, request.X))) < rows,
        "cases whose first label is -1": request.task == "classification" and request.y[0] == -1,
        "cases whose first label is 1": request.task == "classification" and request.y[0] == 1,
    }
    yield from (trait for trait, holds in has.items() if holds)
