"""Errors of, and notes on, section 2 and the hinge form that section 4 gives it."""

from refsvm import equations as eq
from refsvm._study.errata.erratum import Findings, Kind, erratum
from refsvm._study.exact import Candidate, exact

_EVERY_OPTIMAL_B = (
    "Sort the values of (21) over all points. With m positive points, the optimal b are those from "
    "the m-th value to the next."
)


@erratum(
    6,
    *(21, 30),
    kind=Kind.ERROR,
    quote="The offset b can be computed on support vectors with 0 < α < C.",
    statement="The lecture takes b from a point with 0 < α < C.",
    corrected=f"There may be no such point, and b need not be unique. {_EVERY_OPTIMAL_B}",
)
def no_free_support_vector() -> Findings:
    """x = (0, 1), y = (-, +), C = 1."""
    for b in ("-1", "-1/2", "0"):
        fit = Candidate([0, 1], [-1, 1], alpha=[1, 1], b=b, C=1)
        yield f"α = (C, C) is optimal with b = {b}.", fit.optimal
    ends = sorted(eq.intercepts(fit.alpha, fit.y, fit.gram))
    yield "The values of (21) are the two ends, -1 and 0.", ends == [-1, 0]


@erratum(
    7,
    22,
    kind=Kind.PITFALL,
    statement="It is tempting to use the mean (22) with slack too. The lecture rightly takes b "
    "only from points with 0 < α < C there.",
    corrected="A support vector with α = C need not be on the margin, so leave it out of the mean.",
)
def mean_over_all_support_vectors() -> Findings:
    """x = (0, 0, 1), y = (-, +, +), C = 1."""
    data = [0, 0, 1], [-1, 1, 1], [1, 1, 0]
    fit = Candidate(*data, b=1, C=1)
    yield "α = (1, 1, 0) and b = 1 are optimal.", fit.optimal
    mean = eq.mean_intercept(fit.alpha, fit.y, fit.gram, support=exact([1, 1, 0]))
    yield "(22) gives 0.", mean == 0
    worse = Candidate(*data, b=mean, C=1).primal.objective
    yield "That raises the objective from 2 to 3.", (fit.primal.objective, worse) == (2, 3)


@erratum(
    8,
    *(20, 30),
    kind=Kind.SMALL_ERROR,
    quote="when α = 0 the point is not a support vector and can be ignored",
    statement="The lecture says that with slack, too, a point with α = 0 can be ignored.",
    corrected="Without it w stays the same, but the set of optimal b can grow.",
)
def removal_frees_the_intercept() -> Findings:
    """x = (0, 0, 1), y = (-, +, +), C = 1, where the third point has α = 0."""
    for b in (-1, 0, 1):
        with_it = Candidate([0, 0, 1], [-1, 1, 1], alpha=[1, 1, 0], b=b, C=1)
        without = Candidate([0, 0], [-1, 1], alpha=[1, 1], b=b, C=1)
        verdict = "and with it" if b == 1 else "but not with it"
        holds = without.optimal and with_it.optimal == (b == 1)
        yield f"b = {b} is optimal without the third point, {verdict}.", holds


@erratum(
    9,
    28,
    topic="three-cases",
    kind=Kind.SMALL_ERROR,
    quote="When α = C, the point is inside the margin if ξ ≤ 1",
    statement="The lecture puts a point with α = C inside the margin, or beyond the boundary.",
    corrected="α = C means a margin of at most 1. The point can be exactly on the margin.",
)
def capped_on_the_margin() -> Findings:
    """x = (-1, 1), y = (-, +), C = 1/2."""
    fit = Candidate([-1, 1], [-1, 1], alpha=["1/2", "1/2"], b=0, C="1/2")
    yield "α = (C, C) is optimal.", fit.optimal
    yield "Neither point has slack.", all(eq.hinge_loss(fit.margins) == 0)


@erratum(
    10,
    *(1, 23),
    topic="classification",
    kind=Kind.EDGE_CASE,
    statement="A training point can lie exactly on the boundary, where ξ = 1 and f = 0.",
    corrected="The sign is then neither label, so a classifier needs a rule for f = 0.",
)
def on_the_boundary() -> Findings:
    """x = (-1, 0, 0, 1), y = (-, -, +, +), C = 1."""
    fit = Candidate([-1, 0, 0, 1], [-1, -1, 1, 1], alpha=["1/2", 1, 1, "1/2"], b=0, C=1)
    yield "w = 1 and b = 0 are optimal.", fit.optimal and fit.w[0] == 1
    yield "The two middle points have ξ = 1.", list(fit.xi) == [0, 1, 1, 0]
    yield "The rule gives them neither label.", list(eq.classify(fit.f)) == [-1, 0, 0, 1]


@erratum(
    11,
    *(24, 34),
    kind=Kind.OMISSION,
    statement="The lecture calls (34) equivalent to (24), and leaves open which λ goes with C.",
    corrected="λ = 1/(2C), and then (24) is C times (34).",
)
def which_lambda() -> Findings:
    """x = (-1, 1), y = (-, +), C = 1/4."""
    for guess, lam, alpha, w in (
        ("1/(2C)", 2, "1/4", "1/2"),
        ("C", "1/4", "1/2", "1"),
        ("1/C", 4, "1/8", "1/4"),
    ):
        C = eq.cost_of_lambda(exact(lam))
        fit = Candidate([-1, 1], [-1, 1], alpha=[alpha, alpha], b=0, C=C)
        same = C * eq.hinge_objective(fit.w, fit.b, fit.X, fit.y, exact(lam)) == fit.dual.objective
        yield f"With λ = {guess}, (34) has w = {w}.", fit.optimal and same and fit.w[0] == exact(w)
    fit = Candidate([-1, 1], [-1, 1], alpha=["1/4", "1/4"], b=0, C="1/4")
    yield "(24) has w = 1/2, so only the first is right.", fit.optimal and fit.w[0] == exact("1/2")


@erratum(
    12,
    *(24, 30),
    kind=Kind.EDGE_CASE,
    statement="A solution need not have a decision boundary.",
    corrected="The soft margin can give w = 0. Then f is constant, and there is no boundary.",
)
def no_boundary() -> Findings:
    """x = (0, 0), y = (-, +), C = 1."""
    fit = Candidate([0, 0], [-1, 1], alpha=[1, 1], b=0, C=1)
    yield "α = (1, 1) is optimal.", fit.optimal
    yield "(11) gives w = 0.", eq.weights(fit.alpha, fit.X, fit.y)[0] == 0


@erratum(
    13,
    *(23, 24),
    kind=Kind.PITFALL,
    statement="The lecture brings in slack for data that no line separates. It does not say that "
    "other data goes without.",
    corrected="Slack is used on separable data too, unless some optimal α of the hard margin has "
    "no entry above C.",
)
def slack_on_separable_data() -> Findings:
    """x = (0, 1, 2), y = (-, +, +), C = 1/4."""
    X, y = [0, 1, 2], [-1, 1, 1]
    yield "The hard margin has α = (2, 2, 0).", Candidate(X, y, alpha=[2, 2, 0], b=-1).optimal
    for b in ("1/2", "3/4"):
        fit = Candidate(X, y, alpha=["1/4", "1/4", 0], b=b, C="1/4")
        wrong = fit.optimal and eq.classify(fit.f)[0] == 1
        yield f"With C = 1/4, b = {b} is optimal and misclassifies x = 0.", wrong
    ends = sorted(eq.intercepts(fit.alpha, fit.y, fit.gram))[1:]
    yield "Every optimal b is between those two.", ends == list(exact(["1/2", "3/4"]))
