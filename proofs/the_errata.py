"""The lecture's errors, and notes for its reader, each with an example in exact arithmetic."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from refsvm import equations as eq
from refsvm._study.exact import Candidate, exact, is_feasible
from refsvm._study.proof import Proof
from refsvm._study.prove import Claim, Status


class Kind(StrEnum):
    ERROR = "An error"
    SMALL_ERROR = "A small error"
    OMISSION = "Left to the reader"
    EDGE_CASE = "An edge case"
    PITFALL = "A pitfall, and no fault of the lecture"


@dataclass(frozen=True, kw_only=True)
class Erratum(Claim):
    """A claim whose proof works out an example, which the proof's docstring describes.

    An error has the lecture's own words as its `quote`. A note for the reader has none.
    """

    number: int
    kind: Kind
    fault: str
    corrected: str
    quote: str

    @property
    def example(self) -> str:
        return " ".join((self.write.__doc__ or "").split())

    @property
    def is_error(self) -> bool:
        return self.kind in (Kind.ERROR, Kind.SMALL_ERROR)


def erratum(
    number: int,
    *equations: int,
    kind: Kind,
    fault: str,
    corrected: str,
    quote: str = "",
    topic: str | None = None,
) -> Callable[[Callable[[Proof], None]], Erratum]:
    """Make an erratum of the proof below it."""
    return lambda write: Erratum(
        f"erratum-{number}",
        f"{kind}. {fault} {corrected}",
        equations,
        topic,
        write,
        Status.FIXED_SIZE,
        number=number,
        kind=kind,
        fault=fault,
        corrected=corrected,
        quote=quote,
    )


@erratum(
    1,
    3,
    kind=Kind.ERROR,
    quote="the objective is the same for κŵ, κb̂ for any nonzero scaling factor κ",
    fault="The lecture lets w and b be scaled by any κ other than 0 without changing (3).",
    corrected="κ must be positive. A negative κ swaps the two sides of the boundary.",
)
def negative_scale(p: Proof) -> None:
    """x = (-1, 1), y = (-, +), with w = 1, b = 0 and κ = -1."""
    X, y, w = exact([[-1], [1]]), exact([-1, 1]), exact([1])
    p.computed("At w = 1, (3) is 1.", eq.smallest_distance(w, 0, X, y) == 1)
    p.computed("At w = -1, it is -1.", eq.smallest_distance(-w, 0, X, y) == -1)


@erratum(
    2,
    *(2, 3, 6, 22),
    kind=Kind.EDGE_CASE,
    fault="The lecture is about two classes, but a program may be handed data with only one.",
    corrected="Both classes are needed. With one, w = 0, and (2), (3), (6) and (22) divide by 0.",
)
def one_class(p: Proof) -> None:
    """x = (0, 1), y = (+, +)."""
    fit = Candidate([0, 1], [1, 1], alpha=[0, 0], b=1)
    p.computed(
        "w = 0 and b = 1 are optimal, with no support vector.", fit.optimal and fit.w[0] == 0
    )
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
        p.computed(f"({number}) divides by zero.", undefined)


@erratum(
    3,
    *(18, 19, 20),
    kind=Kind.OMISSION,
    fault="The lecture lists (18)-(20) as the KKT conditions, having derived (11) and (12) before.",
    corrected="To test a candidate, use all five: (11) and (12) are the KKT conditions of "
    "stationarity.",
)
def kkt_without_stationarity(p: Proof) -> None:
    """x = (-1, 1), y = (-, +), with w = 2, b = 0 and α = (0, 0)."""
    best = Candidate([-1, 1], [-1, 1], alpha=["1/2", "1/2"], b=0)
    X, y, w, alpha = best.X, best.y, exact([2]), exact([0, 0])
    p.computed("(18) holds.", all(eq.multiplier_residual(alpha) >= 0))
    p.computed("(19) holds.", is_feasible(eq.hard_margin_primal(w, 0, X, y)))
    p.computed("(20) holds.", all(eq.complementarity(w, 0, alpha, X, y) == 0))
    p.computed("Yet the optimum is w = 1.", best.optimal and best.w[0] == 1)
    p.computed("It is (11) that fails.", eq.weights(alpha, X, y)[0] != w[0])


@erratum(
    4,
    20,
    kind=Kind.EDGE_CASE,
    fault="The lecture says that only points on the margin have α above 0. The converse does "
    "not hold.",
    corrected="A support vector is on the margin, but a point on the margin may have α = 0.",
)
def on_the_margin_without_weight(p: Proof) -> None:
    """The points (0, 0), (1, 0) and (1, 1), with y = (-, +, +)."""
    fit = Candidate([[0, 0], [1, 0], [1, 1]], [-1, 1, 1], alpha=[2, 2, 0], b=-1)
    p.computed("α = (2, 2, 0) and b = -1 are optimal.", fit.optimal)
    p.computed("All three points are on the margin.", all(fit.margins == 1))


@erratum(
    5,
    *(13, 17),
    kind=Kind.EDGE_CASE,
    fault="The dual can have more than one solution, as when a point is repeated.",
    corrected="w is unique, but α, the support vectors and even their number need not be.",
)
def many_optimal_multipliers(p: Proof) -> None:
    """x = (-1, 1, 1), y = (-, +, +)."""
    for shares in (("1/2", "0"), ("1/4", "1/4"), ("0", "1/2")):
        fit = Candidate([-1, 1, 1], [-1, 1, 1], alpha=["1/2", *shares], b=0)
        holds = fit.optimal and fit.w[0] == 1
        p.computed(f"α = (1/2, {', '.join(shares)}) is optimal, and w = 1.", holds)


_EVERY_OPTIMAL_B = (
    "Sort the values of (21) over all points. With m positive points, the optimal b are those from "
    "the m-th value to the next."
)


@erratum(
    6,
    *(21, 30),
    kind=Kind.ERROR,
    quote="The offset b can be computed on support vectors with 0 < α < C.",
    fault="The lecture takes b from a point with 0 < α < C.",
    corrected=f"There may be no such point, and b need not be unique. {_EVERY_OPTIMAL_B}",
)
def no_free_support_vector(p: Proof) -> None:
    """x = (0, 1), y = (-, +), C = 1."""
    for b in ("-1", "-1/2", "0"):
        fit = Candidate([0, 1], [-1, 1], alpha=[1, 1], b=b, C=1)
        p.computed(f"α = (C, C) is optimal with b = {b}.", fit.optimal)
    ends = sorted(eq.intercepts(fit.alpha, fit.y, fit.gram))
    p.computed("The values of (21) are the two ends, -1 and 0.", ends == [-1, 0])


@erratum(
    7,
    22,
    kind=Kind.PITFALL,
    fault="It is tempting to use the mean (22) with slack too. The lecture rightly takes b "
    "only from points with 0 < α < C there.",
    corrected="A support vector with α = C need not be on the margin, so leave it out of the mean.",
)
def mean_over_all_support_vectors(p: Proof) -> None:
    """x = (0, 0, 1), y = (-, +, +), C = 1."""
    data = [0, 0, 1], [-1, 1, 1], [1, 1, 0]
    fit = Candidate(*data, b=1, C=1)
    p.computed("α = (1, 1, 0) and b = 1 are optimal.", fit.optimal)
    mean = eq.mean_intercept(fit.alpha, fit.y, fit.gram, support=exact([1, 1, 0]))
    p.computed("(22) gives 0.", mean == 0)
    worse = Candidate(*data, b=mean, C=1).primal.objective
    p.computed("That raises the objective from 2 to 3.", (fit.primal.objective, worse) == (2, 3))


@erratum(
    8,
    *(20, 30),
    kind=Kind.SMALL_ERROR,
    quote="when α = 0 the point is not a support vector and can be ignored",
    fault="The lecture says that with slack, too, a point with α = 0 can be ignored.",
    corrected="Without it w stays the same, but the set of optimal b can grow.",
)
def removal_frees_the_intercept(p: Proof) -> None:
    """x = (0, 0, 1), y = (-, +, +), C = 1, where the third point has α = 0."""
    for b in (-1, 0, 1):
        with_it = Candidate([0, 0, 1], [-1, 1, 1], alpha=[1, 1, 0], b=b, C=1)
        without = Candidate([0, 0], [-1, 1], alpha=[1, 1], b=b, C=1)
        verdict = "and with it" if b == 1 else "but not with it"
        holds = without.optimal and with_it.optimal == (b == 1)
        p.computed(f"b = {b} is optimal without the third point, {verdict}.", holds)


@erratum(
    9,
    28,
    topic="three-cases",
    kind=Kind.SMALL_ERROR,
    quote="When α = C, the point is inside the margin if ξ ≤ 1",
    fault="The lecture puts a point with α = C inside the margin, or beyond the boundary.",
    corrected="α = C means a margin of at most 1. The point can be exactly on the margin.",
)
def capped_on_the_margin(p: Proof) -> None:
    """x = (-1, 1), y = (-, +), C = 1/2."""
    fit = Candidate([-1, 1], [-1, 1], alpha=["1/2", "1/2"], b=0, C="1/2")
    p.computed("α = (C, C) is optimal.", fit.optimal)
    p.computed("Neither point has slack.", all(eq.hinge_loss(fit.margins) == 0))


@erratum(
    10,
    *(1, 23),
    topic="classification",
    kind=Kind.EDGE_CASE,
    fault="A training point can lie exactly on the boundary, where ξ = 1 and f = 0.",
    corrected="The sign is then neither label, so a classifier needs a rule for f = 0.",
)
def on_the_boundary(p: Proof) -> None:
    """x = (-1, 0, 0, 1), y = (-, -, +, +), C = 1."""
    fit = Candidate([-1, 0, 0, 1], [-1, -1, 1, 1], alpha=["1/2", 1, 1, "1/2"], b=0, C=1)
    p.computed("w = 1 and b = 0 are optimal.", fit.optimal and fit.w[0] == 1)
    p.computed("The two middle points have ξ = 1.", list(fit.xi) == [0, 1, 1, 0])
    p.computed("The rule gives them neither label.", list(eq.classify(fit.f)) == [-1, 0, 0, 1])


@erratum(
    11,
    *(24, 34),
    kind=Kind.OMISSION,
    fault="The lecture calls (34) equivalent to (24), and leaves open which λ goes with C.",
    corrected="λ = 1/(2C), and then (24) is C times (34).",
)
def which_lambda(p: Proof) -> None:
    """x = (-1, 1), y = (-, +), C = 1/4."""
    for guess, lam, alpha, w in (
        ("1/(2C)", 2, "1/4", "1/2"),
        ("C", "1/4", "1/2", "1"),
        ("1/C", 4, "1/8", "1/4"),
    ):
        C = eq.cost_of_lambda(exact(lam))
        fit = Candidate([-1, 1], [-1, 1], alpha=[alpha, alpha], b=0, C=C)
        same = C * eq.hinge_objective(fit.w, fit.b, fit.X, fit.y, exact(lam)) == fit.dual.objective
        p.computed(
            f"With λ = {guess}, (34) has w = {w}.", fit.optimal and same and fit.w[0] == exact(w)
        )
    fit = Candidate([-1, 1], [-1, 1], alpha=["1/4", "1/4"], b=0, C="1/4")
    p.computed(
        "(24) has w = 1/2, so only the first is right.", fit.optimal and fit.w[0] == exact("1/2")
    )


@erratum(
    12,
    *(24, 30),
    kind=Kind.EDGE_CASE,
    fault="A solution need not have a decision boundary.",
    corrected="The soft margin can give w = 0. Then f is constant, and there is no boundary.",
)
def no_boundary(p: Proof) -> None:
    """x = (0, 0), y = (-, +), C = 1."""
    fit = Candidate([0, 0], [-1, 1], alpha=[1, 1], b=0, C=1)
    p.computed("α = (1, 1) is optimal.", fit.optimal)
    p.computed("(11) gives w = 0.", eq.weights(fit.alpha, fit.X, fit.y)[0] == 0)


@erratum(
    13,
    *(23, 24),
    kind=Kind.PITFALL,
    fault="The lecture brings in slack for data that no line separates. It does not say that "
    "other data goes without.",
    corrected="Slack is used on separable data too, unless some optimal α of the hard margin has "
    "no entry above C.",
)
def slack_on_separable_data(p: Proof) -> None:
    """x = (0, 1, 2), y = (-, +, +), C = 1/4."""
    X, y = [0, 1, 2], [-1, 1, 1]
    p.computed("The hard margin has α = (2, 2, 0).", Candidate(X, y, alpha=[2, 2, 0], b=-1).optimal)
    for b in ("1/2", "3/4"):
        fit = Candidate(X, y, alpha=["1/4", "1/4", 0], b=b, C="1/4")
        wrong = fit.optimal and eq.classify(fit.f)[0] == 1
        p.computed(f"With C = 1/4, b = {b} is optimal and misclassifies x = 0.", wrong)
    ends = sorted(eq.intercepts(fit.alpha, fit.y, fit.gram))[1:]
    p.computed("Every optimal b is between those two.", ends == list(exact(["1/2", "3/4"])))


@erratum(
    14,
    topic="mercer",
    kind=Kind.ERROR,
    quote="They must be so-called Mercer kernels … where 1. k is continuous",
    fault="The lecture says that a kernel with a feature map must be continuous.",
    corrected="Symmetric and positive semi-definite is enough. Only Mercer's own theorem, about "
    "eigenfunctions, needs continuity.",
)
def a_kernel_with_a_jump(p: Proof) -> None:
    """The single feature φ(x) = 1 at x = 0, and 0 everywhere else."""
    x = exact([0, "1/10", "1/1000", "1/1000000"])
    features = exact([[int(point == 0)] for point in x])
    gram = eq.linear_kernel(features, features)
    p.computed("Its kernel is symmetric.", not eq.asymmetry(gram).any())
    c = exact([-3, 1, 4, -1])
    p.computed(
        "Its quadratic form is the square of c at x = 0.", eq.quadratic_form(c, gram) == c[0] ** 2
    )
    p.computed("k(0, 0) is 1, but k(0, x) is 0 as x nears 0.", list(gram[0]) == [1, 0, 0, 0])


@erratum(
    15,
    topic="mercer",
    kind=Kind.PITFALL,
    fault="The lecture defines a positive definite kernel as one whose Gram matrices are "
    "positive semi-definite. Of a matrix, the same words mean more.",
    corrected="The Gram matrix need only be positive semi-definite, and often has no inverse.",
)
def singular_gram_matrix(p: Proof) -> None:
    """The linear kernel on x = (1, 2)."""
    X = exact([[1], [2]])
    form = eq.quadratic_form(exact([2, -1]), eq.linear_kernel(X, X))
    p.computed("c = (2, -1) is not zero, but its quadratic form is.", form == 0)


@erratum(
    16,
    32,
    kind=Kind.EDGE_CASE,
    fault="The lecture's polynomial kernel has a degree, but its formula takes any exponent.",
    corrected="The degree must be one of 0, 1, 2, ...",
)
def negative_degree(p: Proof) -> None:
    """The kernel 1 / (1 + x z), of degree -1, on x = (0, 1)."""
    X = exact([[0], [1]])
    K = eq.polynomial_kernel(X, X, -1)
    p.computed("The determinant is -1/2.", K[0, 0] * K[1, 1] - K[0, 1] * K[1, 0] == exact("-1/2"))
    p.computed(
        "c = (1, -1) has the form -1/2.", eq.quadratic_form(exact([1, -1]), K) == exact("-1/2")
    )


@erratum(
    17,
    topic="one-vs-rest",
    kind=Kind.SMALL_ERROR,
    quote="Classify xᵢ to the class for which it has the largest positive margin.",
    fault="The lecture's one-vs-rest rule picks the class with the largest positive margin.",
    corrected="No score need be positive. Take the largest anyway, with a rule for ties.",
)
def no_class_claims_the_point(p: Proof) -> None:
    """One point of each class, at (0, 0), (4, 0) and (0, 4), and the query (3/2, 3/2)."""
    X, query = [[0, 0], [4, 0], [0, 4]], exact(["3/2", "3/2"])
    parts = [
        Candidate(X, [1, -1, -1], alpha=["1/4", "1/8", "1/8"], b=1),
        Candidate(X, [-1, 1, -1], alpha=["1/8", "1/8", 0], b=-1),
        Candidate(X, [-1, -1, 1], alpha=["1/8", 0, "1/8"], b=-1),
    ]
    p.computed(
        "The three hard margins are solved with no gap.", all(part.optimal for part in parts)
    )
    scores = exact([eq.discriminant(part.w, part.b, query) for part in parts])
    p.computed(
        "The scores are -1/2, -1/4 and -1/4.", all(scores == exact(["-1/2", "-1/4", "-1/4"]))
    )
    p.computed("The tie goes to the first of the two largest.", eq.one_vs_rest(scores) == 1)


ERRATA = tuple(each for each in globals().values() if isinstance(each, Erratum))
"""Every erratum above, in the order of its number."""
