"""The `starter` suite: a few small problems, judged as leniently as a first implementation needs.

Simplified SMO stops when its random pairs happen to make no progress, and subgradient descent
with a small step may never arrive. On these problems both still come close, while the usual
mistakes move f by more than the tolerance allows.
"""

from refsvm._conformance.core import Family
from refsvm._conformance.shapes import listed, poly, rbf, request_of

TOL = 0.05

_LINEAR: dict[str, tuple[list, list[int], float]] = {
    "line": ([1, 0.5, -1], [-1, -1, 1], 1.5),
    "triangle": ([[-0.5, 0], [0, 1.5], [1, 0]], [1, -1, 1], 1.5),
    "bystander": ([[0, -0.5], [-2, 0.5], [0.5, 1.5], [0, 0]], [-1, 1, 1, -1], 2.5),
    "five-points": ([[1, 1.5], [-1, -1.5], [0, -1], [0, -1.5], [1.5, -2]], [-1, 1, 1, 1, -1], 2),
    "six-points": (
        [[2, 1], [-1, -1], [0, -0.5], [-2, 1.5], [0, 2.5], [-0.5, -0.5]],
        [1, 1, 1, -1, -1, 1],
        0.75,
    ),
    # These three have rows at alpha = C.
    "close-pair": ([[0, -0.5], [0.5, -0.5], [-1, -1.5]], [-1, 1, 1], 3),
    "overlap": ([[0, -1], [1, 1.5], [-1, -1], [-1.5, -0.5]], [-1, 1, 1, -1], 2),
    "intruder": ([[0.5, 0.5], [-1.5, 0.5], [0, 0.5], [-1, -1.5]], [-1, -1, 1, 1], 2),
}


def starter() -> Family:
    """A b averaged over all support vectors, a mean in place of a sum, or a lost y."""
    for name, (X, y, C) in _LINEAR.items():
        yield f"linear-{name}", request_of(listed(X, y), C)
    line = listed([1.5, -1, -2, 0, -1.5], [1, -1, -1, -1, 1])
    yield "poly-line", request_of(line, 2, poly(2, 0.5, 1))
    pairs = listed([[2, 2], [-0.5, 0.5], [0.5, -0.5], [2, 1]], [-1, 1, -1, -1])
    yield "rbf-two-pairs", request_of(pairs, 3, rbf(0.5))


FAMILIES = (starter,)
