"""Errors of, and notes on, section 3, and one-vs-rest."""

from refsvm import equations as eq
from refsvm._study.errata.erratum import Findings, Kind, erratum
from refsvm._study.exact import Candidate, exact


@erratum(
    14,
    topic="mercer",
    kind=Kind.ERROR,
    quote="They must be so-called Mercer kernels … where 1. k is continuous",
    statement="The lecture says that a kernel with a feature map must be continuous.",
    corrected="Symmetric and positive semi-definite is enough. Only Mercer's own theorem, about "
    "eigenfunctions, needs continuity.",
)
def a_kernel_with_a_jump() -> Findings:
    """The single feature φ(x) = 1 at x = 0, and 0 everywhere else."""
    x = exact([0, "1/10", "1/1000", "1/1000000"])
    features = exact([[int(point == 0)] for point in x])
    gram = eq.linear_kernel(features, features)
    yield "Its kernel is symmetric.", not eq.asymmetry(gram).any()
    c = exact([-3, 1, 4, -1])
    yield "Its quadratic form is the square of c at x = 0.", eq.quadratic_form(c, gram) == c[0] ** 2
    yield "k(0, 0) is 1, but k(0, x) is 0 as x nears 0.", list(gram[0]) == [1, 0, 0, 0]


@erratum(
    15,
    topic="mercer",
    kind=Kind.PITFALL,
    statement="The lecture defines a positive definite kernel as one whose Gram matrices are "
    "positive semi-definite. Of a matrix, the same words mean more.",
    corrected="The Gram matrix need only be positive semi-definite, and often has no inverse.",
)
def singular_gram_matrix() -> Findings:
    """The linear kernel on x = (1, 2)."""
    X = exact([[1], [2]])
    form = eq.quadratic_form(exact([2, -1]), eq.linear_kernel(X, X))
    yield "c = (2, -1) is not zero, but its quadratic form is.", form == 0


@erratum(
    16,
    32,
    kind=Kind.EDGE_CASE,
    statement="The lecture's polynomial kernel has a degree, but its formula takes any exponent.",
    corrected="The degree must be one of 0, 1, 2, ...",
)
def negative_degree() -> Findings:
    """The kernel 1 / (1 + x z), of degree -1, on x = (0, 1)."""
    X = exact([[0], [1]])
    K = eq.polynomial_kernel(X, X, -1)
    yield "The determinant is -1/2.", K[0, 0] * K[1, 1] - K[0, 1] * K[1, 0] == exact("-1/2")
    yield "c = (1, -1) has the form -1/2.", eq.quadratic_form(exact([1, -1]), K) == exact("-1/2")


@erratum(
    17,
    topic="one-vs-rest",
    kind=Kind.SMALL_ERROR,
    quote="Classify xᵢ to the class for which it has the largest positive margin.",
    statement="The lecture's one-vs-rest rule picks the class with the largest positive margin.",
    corrected="No score need be positive. Take the largest anyway, with a rule for ties.",
)
def no_class_claims_the_point() -> Findings:
    """One point of each class, at (0, 0), (4, 0) and (0, 4), and the query (3/2, 3/2)."""
    X, query = [[0, 0], [4, 0], [0, 4]], exact(["3/2", "3/2"])
    parts = [
        Candidate(X, [1, -1, -1], alpha=["1/4", "1/8", "1/8"], b=1),
        Candidate(X, [-1, 1, -1], alpha=["1/8", "1/8", 0], b=-1),
        Candidate(X, [-1, -1, 1], alpha=["1/8", 0, "1/8"], b=-1),
    ]
    yield "The three hard margins are solved with no gap.", all(part.optimal for part in parts)
    scores = exact([eq.discriminant(part.w, part.b, query) for part in parts])
    yield "The scores are -1/2, -1/4 and -1/4.", all(scores == exact(["-1/2", "-1/4", "-1/4"]))
    yield "The tie goes to the first of the two largest.", eq.one_vs_rest(scores) == 1
