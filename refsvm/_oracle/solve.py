"""The public `solve`."""

from fractions import Fraction
from typing import Any, overload

from refsvm._checker.mercer import admit
from refsvm._core import validation
from refsvm._core.kernels import RBF
from refsvm._core.multiclass import Multiclass, Problem, require_problem
from refsvm._core.problems import Single
from refsvm._core.report import part_name
from refsvm._errors import InputError, UndecidedError
from refsvm._oracle.search import Search
from refsvm._oracle.solution import MulticlassSolution, Solution

METHODS = ("auto", "exact", "primal", "dual")
DEFAULT_RTOL = 1e-8


@overload
def solve(problem: Single, *, method: str = ..., rtol: Any = ...) -> Solution: ...
@overload
def solve(problem: Multiclass, *, method: str = ..., rtol: Any = ...) -> MulticlassSolution: ...
def solve(
    problem: Problem, *, method: str = "auto", rtol: Any = DEFAULT_RTOL
) -> Solution | MulticlassSolution:
    """Solve a problem, and prove that the optimum lies in an interval of relative width `rtol`.

    "auto" starts in float64 and raises the precision as needed. "exact" finds the optimum itself,
    in fractions, for every kernel but RBF. "primal" and "dual" give cvxpy the lecture's programs.

    Raises NotSeparableError, with a certificate, where a hard margin has no solution, and
    UndecidedError, with the best solution proven, where `rtol` is out of reach.
    """
    require_problem(problem)
    validation.choice(method, "method", METHODS)
    width = Fraction(validation.positive(rtol, "rtol"))
    if method == "exact" and isinstance(problem.kernel, RBF):
        raise InputError(
            'The RBF kernel is irrational, so method="exact" cannot apply. '
            "Ask for as many digits as you need instead, as in rtol=1e-30."
        )
    gram = admit(problem.X, problem.kernel)
    if not isinstance(problem, Multiclass):
        return Search(problem, gram, method, width).run()
    parts = {}
    for key, part in problem.parts.items():
        try:
            parts[key] = Search(part, gram, method, width).run()
        except UndecidedError as error:
            raise UndecidedError(f"For {part_name(key)}: {error}") from None
    return MulticlassSolution(problem, parts)
