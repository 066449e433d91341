"""The `extreme` suite: well-posed problems on which real libraries go wrong or never return."""

from refsvm._conformance.core import Family, each_kernel
from refsvm._conformance.shapes import (
    blobs,
    curve,
    listed,
    poly,
    rbf,
    request_of,
    ring,
    separated,
)


def offset() -> Family:
    """Kernel values kept in float32, or distances expanded, so that a large offset cancels."""
    line = listed([0, 1, 3, 4], [-1, -1, 1, 1])
    for power in (3, 4, 6):
        yield f"linear-line-1e{power}", request_of(line.moved(offset=10**power), 1)
    yield "linear-three-points", request_of(listed([20000, 20005, 20007], [-1, -1, 1]), 1)
    data = blobs("far", 16)
    for power in (2, 3, 4):
        yield f"linear-blobs-1e{power}", request_of(data.moved(offset=10**power), 1)
    for power in (4, 6, 8):
        yield f"rbf-blobs-1e{power}", request_of(data.moved(offset=10**power), 1, rbf(1))
    yield "rbf-timestamps", request_of(listed([1700000000, 1700000001], [-1, 1]), 10, rbf(1))
    yield "poly-blobs-1e2", request_of(data.moved(offset=100), 1, poly(2, 1 / 64, 1))
    targets = curve("far", 10)
    yield "linear-regression-1e4", request_of(targets.moved(offset=10**4), 1, epsilon=0.25)
    yield "linear-targets-1e8", request_of(targets.with_targets(offset=10**8), 1, epsilon=0.25)


def scale() -> Family:
    """Absolute thresholds on steps, alphas or curvature, which only suit features near 1."""
    clear, mixed = separated("scale", 12), blobs("scale", 12)
    yield "linear-separable-2pow13", request_of(clear.moved(2**13), 1)
    yield "linear-overlap-2pow7", request_of(mixed.moved(2**7), 1)
    yield "linear-overlap-2pow-13", request_of(mixed.moved(2**-13), 1)
    yield "linear-hard-2pow-13", request_of(clear.moved(2**-13), None)
    yield "linear-uneven", request_of(listed([[a * 256, b / 256] for a, b in clear.X], clear.y), 1)
    yield "poly-degree5", request_of(ring("scale", 12).moved(8), 1, poly(5, 1, 1))
    targets = curve("scale", 10)
    yield "linear-tiny-targets", request_of(targets.with_targets(2**-20), 1, epsilon=2**-23)
    yield "linear-huge-targets", request_of(targets.with_targets(2**20), 2**20, epsilon=2**17)


def parameters() -> Family:
    """A C, gamma or weight so large or small that a solver stalls, or gives up in silence."""
    data = blobs("parameters", 16)
    yield from each_kernel("C2pow-20", data, 2**-20)
    yield from each_kernel("C2pow20", data, 2**20)
    yield "rbf-gamma2pow-20", request_of(data, 2**20, rbf(2**-20))
    yield "rbf-gamma2pow14", request_of(data, 1, rbf(2**14))
    yield "linear-weights", request_of(data, 1, weight=[2**-12, 2**12] * 8)


def zero_weight() -> Family:
    """Support vectors that are numbered after the rows of no weight were dropped."""
    data = listed([9, 0, 1, 3, 4], [1, -1, -1, 1, 1])
    yield "linear-first", request_of(data, 1, weight=[0, 1, 1, 1, 1])
    yield "rbf-scattered", request_of(blobs("zeros", 12), 1, rbf(1), weight=[1, 0, 2] * 4)
    yield "linear-regression", request_of(curve("zeros", 9), 1, epsilon=0.25, weight=[0, 1, 2] * 3)


def separability() -> Family:
    """No answer where the hard margin has no solution, or "infeasible" where it barely has one."""
    yield "linear-between", request_of(listed([0, 1, 2], [1, -1, 1]), None)
    yield "linear-barely", request_of(listed([[0, 0], [2, 0], [1, 2**-12]], [1, 1, -1]), None)
    yield "rbf-twins", request_of(listed([0, 1, 1], [-1, -1, 1]), None, rbf(1))
    yield "poly-alternating", request_of(listed([0, 1, 2, 3], [1, -1, 1, -1]), None, poly(2, 1, 1))


def false_stop() -> Family:
    """A stopping rule that a coincidence satisfies, such as all gradients being equal."""
    yield "linear-three-points", request_of(listed([[0, 3], [4, -4], [-3, 0]], [1, 1, -1]), 1)
    yield from each_kernel("one-point", listed([1, 1, 1], [-1, 1, 1]), 1)


FAMILIES = (offset, scale, parameters, zero_weight, separability, false_stop)
