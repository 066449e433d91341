"""The `starter` suite: a few small problems, judged as leniently as a first implementation needs.

Simplified SMO stops when its random pairs happen to make no progress, and subgradient descent
with a small step may never arrive. On these problems both still come close, while the usual
mistakes move f by more than the tolerance allows.
"""

from refsvm._conformance.core import Family
from refsvm._conformance.shapes import listed, poly, rbf, request_of

TOL = 0.05

_LINEAR: dict[str, tuple[list, list[int], float]] = {
    "triangle": ([[-0.5, 0], [0, 1.5], [1, 0]], [1, -1, 1], 1.5),
    "narrow": ([[2.5, 1.5], [0.5, 1.5], [-0.5, -1]], [-1, 1, -1], 2),
    "wide": ([[-2, 1], [1, 0], [-1.5, -1.5]], [1, -1, -1], 0.75),
    "bystanders": ([[0, -0.5], [-0.5, -1], [-1, 1.5], [1, 0]], [1, 1, -1, 1], 0.75),
    "four-points": ([[1.5, 1], [1, -0.5], [1, 1], [0.5, 1]], [-1, 1, -1, -1], 2),
    "five-points": (
        [[3, 2.5], [1.5, -0.5], [0, 0], [0.5, 1.5], [-0.5, -1.5]],
        [1, 1, -1, -1, -1],
        1.5,
    ),
    # These two have a row at alpha = C.
    "intruder": ([[0.5, 1], [1, 0.5], [1, 1.5], [-1.5, 1]], [1, -1, -1, 1], 0.5),
    "overlap": ([[0, 1], [-1, 0.5], [0, -1.5], [-2.5, -0.5], [-1.5, 1]], [1, 1, -1, 1, -1], 1.5),
}


def starter() -> Family:
    """A b averaged over all support vectors, a mean in place of a sum, or a lost y."""
    for name, (X, y, C) in _LINEAR.items():
        yield f"linear-{name}", request_of(listed(X, y), C)
    kite = listed([[1.5, 1], [-2, 0], [0.5, 0.5], [2.5, -1]], [-1, -1, 1, 1])
    yield "poly-four-points", request_of(kite, 2, poly(2, 0.5, 1))
    pairs = listed([[2, 2], [-0.5, 0.5], [0.5, -0.5], [2, 1]], [-1, 1, -1, -1])
    yield "rbf-two-pairs", request_of(pairs, 3, rbf(0.5))


FAMILIES = (starter,)
