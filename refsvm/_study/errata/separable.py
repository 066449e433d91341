"""Errors of, and notes on, section 1."""

from refsvm import equations as eq
from refsvm._study.errata.erratum import Findings, Kind, erratum
from refsvm._study.exact import Candidate, exact, is_feasible


@erratum(
    1,
    3,
    kind=Kind.ERROR,
    quote="the objective is the same for κŵ, κb̂ for any nonzero scaling factor κ",
    statement="The lecture lets w and b be scaled by any κ other than 0 without changing (3).",
    corrected="κ must be positive. A negative κ swaps the two sides of the boundary.",
)
def negative_scale() -> Findings:
    """x = (-1, 1), y = (-, +), with w = 1, b = 0 and κ = -1."""
    X, y, w = exact([[-1], [1]]), exact([-1, 1]), exact([1])
    yield "At w = 1, (3) is 1.", eq.smallest_distance(w, 0, X, y) == 1
    yield "At w = -1, it is -1.", eq.smallest_distance(-w, 0, X, y) == -1


@erratum(
    2,
    *(2, 3, 6, 22),
    kind=Kind.EDGE_CASE,
    statement="The lecture is about two classes, but a program may be handed data with only one.",
    corrected="Both classes are needed. With one, w = 0, and (2), (3), (6) and (22) divide by 0.",
)
def one_class() -> Findings:
    """x = (0, 1), y = (+, +)."""
    fit = Candidate([0, 1], [1, 1], alpha=[0, 0], b=1)
    yield "w = 0 and b = 1 are optimal, with no support vector.", fit.optimal and fit.w[0] == 0
    divisions = {
        2: lambda: eq.distance(fit.w, fit.b, fit.X, fit.y),
        3: lambda: eq.smallest_distance(fit.w, fit.b, fit.X, fit.y),
        6: lambda: eq.inverse_norm(fit.w),
        22: lambda: eq.mean_intercept(fit.alpha, fit.y, fit.gram, support=exact([0, 0])),
    }
    for number, divide in divisions.items():
        try:
            divide()
            undefined = False
        except ZeroDivisionError:
            undefined = True
        yield f"({number}) divides by zero.", undefined


@erratum(
    3,
    *(18, 19, 20),
    kind=Kind.OMISSION,
    statement="The lecture lists (18)-(20) as the KKT conditions, having derived (11) and (12) "
    "before.",
    corrected="To test a candidate, use all five: (11) and (12) are the KKT conditions of "
    "stationarity.",
)
def kkt_without_stationarity() -> Findings:
    """x = (-1, 1), y = (-, +), with w = 2, b = 0 and α = (0, 0)."""
    best = Candidate([-1, 1], [-1, 1], alpha=["1/2", "1/2"], b=0)
    X, y, w, alpha = best.X, best.y, exact([2]), exact([0, 0])
    yield "(18) holds.", all(eq.multiplier_residual(alpha) >= 0)
    yield "(19) holds.", is_feasible(eq.hard_margin_primal(w, 0, X, y))
    yield "(20) holds.", all(eq.complementarity(w, 0, alpha, X, y) == 0)
    yield "Yet the optimum is w = 1.", best.optimal and best.w[0] == 1
    yield "It is (11) that fails.", eq.weights(alpha, X, y)[0] != w[0]


@erratum(
    4,
    20,
    kind=Kind.EDGE_CASE,
    statement="The lecture says that only points on the margin have α above 0. The converse does "
    "not hold.",
    corrected="A support vector is on the margin, but a point on the margin may have α = 0.",
)
def on_the_margin_without_weight() -> Findings:
    """The points (0, 0), (1, 0) and (1, 1), with y = (-, +, +)."""
    fit = Candidate([[0, 0], [1, 0], [1, 1]], [-1, 1, 1], alpha=[2, 2, 0], b=-1)
    yield "α = (2, 2, 0) and b = -1 are optimal.", fit.optimal
    yield "All three points are on the margin.", all(fit.margins == 1)


@erratum(
    5,
    *(13, 17),
    kind=Kind.EDGE_CASE,
    statement="The dual can have more than one solution, as when a point is repeated.",
    corrected="w is unique, but α, the support vectors and even their number need not be.",
)
def many_optimal_multipliers() -> Findings:
    """x = (-1, 1, 1), y = (-, +, +)."""
    for shares in (("1/2", "0"), ("1/4", "1/4"), ("0", "1/2")):
        fit = Candidate([-1, 1, 1], [-1, 1, 1], alpha=["1/2", *shares], b=0)
        yield (
            f"α = (1/2, {', '.join(shares)}) is optimal, and w = 1.",
            fit.optimal and fit.w[0] == 1,
        )
