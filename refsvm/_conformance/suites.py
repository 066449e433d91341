"""The fixed suites: `core`, `extreme`, `family` and `starter`.

Each function is a family of cases, and its docstring says which bugs the family is for. Changing a
case makes a new version of the suites.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import chain
from typing import TypeAlias

from msgspec.structs import replace

from refsvm._api.check import DEFAULT_TOL
from refsvm._conformance.case import Case
from refsvm._conformance.protocol import Request
from refsvm._conformance.shapes import (
    LINEAR,
    Data,
    blobs,
    curve,
    listed,
    poly,
    rbf,
    request_of,
    ring,
    separated,
    weights,
)
from refsvm._trusted import validation

Family: TypeAlias = Iterator[tuple[str, Request]]
"""A family yields the name and the request of each of its cases."""

KERNELS = {"linear": LINEAR, "poly": poly(2, 0.75, 1), "rbf": rbf(0.75)}


def tag(number: float) -> str:
    """In an id, 1/64 is written 1_64."""
    return str(Fraction(number)).replace("/", "_")


def each_kernel(name: str, data: Data, C: float | None, **rest: object) -> Family:
    for kind, kernel in KERNELS.items():
        yield f"{kind}-{name}", request_of(data, C, kernel, **rest)  # type: ignore[arg-type]


# The `core` suite has problems that every correct solver gets right with room to spare.


def basics() -> Family:
    """A wrong sign, loss or dual, on problems small enough to solve by hand."""
    yield from each_kernel("two-points", listed([0.5, 2], [-1, 1]), 4)
    yield from each_kernel("line", listed([-1, 0.25, 1.5, 2], [-1, -1, 1, 1]), 4)
    yield from each_kernel("parabola", listed([-1, 0.25, 1.25], [1, -1, 1]), 2)
    corners: list[list[float]] = [[-1, -0.5], [1.25, 1], [-0.75, 1], [1, -1]]
    yield from each_kernel("xor", listed(corners, [1, 1, -1, -1]), 2)


def cost() -> Family:
    """A C that is scaled, divided by n, inverted, clamped, or kept from the last fit."""
    data = blobs("cost", 18)
    for C in (1 / 128, 1 / 16, 0.375, 1, 5, 32):
        yield from each_kernel(f"C{tag(C)}", data, C)
    yield from each_kernel("separable-C256", separated("cost", 12), 256)
    yield "linear-C128", request_of(blobs("cost 128", 8).moved(1 / 4), 128)
    yield "poly-C4096", request_of(blobs("cost 4096", 10).moved(1 / 16), 4096, poly(1, 1, 0))


def intercept() -> Family:
    """A b that is shifted, penalised, left out, or averaged over rows that are at their bound."""
    yield "linear-outlier", request_of(listed([0, 1, -1, 4, 5, -2], [-1, -1, -1, 1, 1, 1]), 1)
    yield "linear-far", request_of(listed([4, 5, 6.75, 7.5], [-1, -1, 1, 1]), 1)
    yield "linear-far-negative", request_of(listed([-7, -6, -4.5, -4], [-1, -1, 1, 1]), 2)
    yield from each_kernel("skewed", blobs("skewed", 15, positives=5), 2)
    yield from each_kernel("clear", separated("clear", 11, positives=7), 16)
    yield from each_kernel("shifted", blobs("shifted", 12).moved(offset=1.5), 0.5)


def no_free_vector() -> Family:
    """A b that is NaN, zero or stale when every alpha is 0 or C, so that b is an interval."""
    yield "linear-wide", request_of(listed([0, 1, 2, 7], [-1, -1, 1, 1]), 1 / 64)
    yield "linear-above-zero", request_of(listed([5, 6, 8], [1, -1, -1]), 0.5)
    yield "linear-below-zero", request_of(listed([3, 4, 5, 5.5], [-1, -1, 1, 1]), 0.125)
    yield "linear-narrow", request_of(listed([1, 2, 3, 3.25], [-1, -1, 1, 1]), 0.25)
    yield "linear-very-narrow", request_of(listed([1, 3], [-1, 1]), 255 / 512)
    lopsided = listed([0, 2, 2.25, 2.5, 2.75, 3], [-1] * 3 + [1] * 3)
    yield "linear-lopsided", request_of(lopsided, 0.125)
    yield from each_kernel("pair", listed([1, 1.5], [1, -1]), 0.25)
    yield from each_kernel("bystander", listed([0.5, 1, 1.75], [-1, 1, 1]), 0.5)
    for n, C in ((6, 1 / 8), (20, 1 / 32)):
        yield from each_kernel(f"n{n}", blobs(f"bound {n}", n).moved(offset=0.5), C)


def degenerate() -> Family:
    """A solver that needs alpha to be unique, w to be nonzero, or the Gram matrix to be regular."""
    square = listed([[-0.5, 0.25], [-0.5, 1], [1.75, 0.25], [1.75, 1]], [-1, -1, 1, 1])
    yield "linear-square", request_of(square, 1)
    yield "linear-idle-on-margin", request_of(listed([[0, 0], [1, 0], [1, 1]], [-1, 1, 1]), 4)
    yield "linear-bound-on-margin", request_of(listed([-0.5, 1.5], [-1, 1]), 0.5)
    rails = listed(
        [[side + 0.5, at / 2] for side in (-1, 1) for at in range(4)], [-1] * 4 + [1] * 4
    )
    yield "linear-rails", request_of(rails, 2)
    yield "linear-zero-w", request_of(listed([-1, 0.5, 1.5], [-1, 1, -1]), 1)
    line = blobs("collinear", 10, 1)
    yield from each_kernel("collinear", Data([[x, x / 2, -x] for (x,) in line.X], line.y), 1)


def duplicates() -> Family:
    """Equal rows that are merged, dropped, or divided by their distance of zero."""
    data = blobs("duplicates", 8)
    yield from each_kernel("twice", data.joined(data), 0.5)
    yield from each_kernel("some", data.rows([0, 0, 0, 1, 2, 3, 3, 4, 5, 6, 7, 7]), 2)
    yield from each_kernel("opposite", data.joined(data.rows([1, 4]).with_targets(-1)), 1)
    yield from each_kernel("three-points", listed([0.5, 0.5, 1.5], [-1, 1, 1]), 1)


def imbalance() -> Family:
    """Classes that are reweighted or resampled unasked, or a lone row of a class that is lost."""
    yield from each_kernel("one-positive", separated("one positive", 12, positives=1), 2)
    yield from each_kernel("one-negative", separated("one negative", 12, positives=11), 0.5)
    yield from each_kernel("4-in-40", blobs("4 in 40", 40, positives=4), 2)


def row_order() -> Family:
    """A sign taken from the first label, rows put back in the wrong order, or an end row missed."""
    data = blobs("order", 11)
    rising = sorted(range(11), key=lambda row: data.y[row])
    yield from each_kernel("negatives-first", data.rows(rising), 1)
    yield from each_kernel("positives-first", data.rows(rising[::-1]), 1)
    clear, intruder = separated("intruder", 8), separated("intruder", 8).rows([2]).moved(0.5)
    yield from each_kernel("intruder-first", intruder.with_targets(-1).joined(clear), 2)
    yield from each_kernel("intruder-last", clear.joined(intruder.with_targets(-1)), 2)


def columns() -> Family:
    """A column that is dropped, or a constant or zero one that breaks a scaler or a sparse row."""
    data = blobs("columns", 12)
    yield from each_kernel("constant", data.with_column(1.5, first=True), 1)
    yield from each_kernel("zero", data.with_column(0), 1)
    wide = blobs("sparse", 14, 5)
    sparse = Data([[x if abs(x) > 0.5 else 0.0 for x in row] for row in wide.X], wide.y)
    yield from each_kernel("sparse", sparse.joined(listed([[0] * 5], [1])), 1)
    for width in (3, 9, 33, 70):
        data = blobs(f"width {width}", 10, width).moved(0.25)
        yield f"linear-d{width}", request_of(data, 1)
        yield f"rbf-d{width}", request_of(data, 2, rbf(0.375))


def scaling() -> Family:
    """Features that are standardised, centred, clipped or rounded, or small alphas pruned."""
    data = blobs("scaling", 12)
    yield "linear-large", request_of(data.moved(16), 1 / 64)
    yield "linear-large-separable", request_of(separated("large", 10).moved(16), 1 / 8)
    yield "linear-small-alphas", request_of(listed([-16, 8, 72, 88], [-1, -1, 1, 1]), 1 / 256)
    yield "linear-small", request_of(data.moved(1 / 8), 16)
    yield "poly-large", request_of(data.moved(8), 1, poly(2, 1 / 64, 1))
    yield "rbf-large", request_of(data.moved(16), 2, rbf(1 / 256))
    yield "rbf-small", request_of(data.moved(1 / 8), 2, rbf(48))
    yield "rbf-offset", request_of(blobs("offset", 8, 1).moved(0.5, 66), 2, rbf(3))
    yield from each_kernel("uneven", Data([[2 * a, b / 4] for a, b in data.X], data.y), 1)


def rbf_kernel() -> Family:
    """A gamma that is read as sigma, halved, defaulted or slightly off, or the wrong distance."""
    for gamma in (1 / 32, 0.25, 1, 2.5, 8, 64):
        yield f"ring-gamma{tag(gamma)}", request_of(ring("gamma", 16), 4, rbf(gamma))
        yield f"blobs-gamma{tag(gamma)}", request_of(blobs("gamma", 12, 3), 1.5, rbf(gamma))
    yield "close-pair", request_of(listed([0, 0.5], [-1, 1]), 16, rbf(0.5))


def poly_kernel() -> Family:
    """A degree, gamma or coef0 that is ignored, swapped, defaulted or put in the wrong place."""
    data = ring("poly", 14).moved(offset=0.25)
    for degree, gamma, coef0 in (
        *((1, 0.5, 2), (1, 2, 0), (2, 1, 0), (2, 1, 1), (2, 0.25, 3), (2, 2, 0.5)),
        *((3, 1, 0), (3, 1, 1), (3, 0.5, 2), (4, 0.5, 1), (5, 0.25, 1), (7, 0.125, 1)),
    ):
        name = f"degree{degree}-gamma{tag(gamma)}-coef{tag(coef0)}"
        yield name, request_of(data, 1, poly(degree, gamma, coef0))


def convergence() -> Family:
    """Stopping early, a low cap on steps, or a cache or shrinking that fails on more rows."""
    yield from each_kernel("n33", blobs("n33", 33, 3), 8)
    yield from each_kernel("n70", blobs("n70", 70, 4), 2)
    yield from each_kernel("n130", blobs("n130", 130), 0.5)
    many = blobs("n260", 256, 3)
    yield "linear-n260", request_of(many.joined(many.rows(range(4)).with_targets(-1)), 0.25)
    yield "linear-slow", request_of(blobs("slow", 40, 4), 64)
    yield "rbf-slow", request_of(blobs("slow", 40), 128, rbf(1))
    yield "rbf-thousands-of-steps", request_of(blobs("steps", 100), 256, rbf(0.5))


def sample_weight() -> Family:
    """Weights that are ignored, normalised, rounded, squared, misplaced, or 1 in place of 0."""
    data = blobs("weights", 12)
    yield from each_kernel("mixed", data, 1, weight=weights("mixed", 12))
    yield from each_kernel("whole", data, 0.125, weight=weights("whole", 12, (1, 2, 3, 5)))
    yield from each_kernel("by-class", data, 0.5, weight=[4 if y > 0 else 0.5 for y in data.y])
    yield "linear-equal", request_of(data, 0.125, weight=[3] * 12)
    # Zero weights come last: scikit-learn misnumbers the rows after one, which `extreme` shows.
    extra = data.rows([0, 5]).moved(2).with_targets(-1)
    yield from each_kernel("zero", data.joined(extra), 1, weight=[*weights("zero", 12), 0, 0])
    four = listed([1, 2, 3, 3.5], [-1, -1, 1, 1])
    yield "linear-no-free-vector", request_of(four, 0.125, weight=[0.5, 2, 1.5, 1])


def regression() -> Family:
    """A tube of the wrong width, a b from the mean of y, or targets that are scaled or rounded."""
    data = curve("regression", 12)
    for C, epsilon in ((1 / 16, 0.125), (1, 0), (1, 0.25), (4, 0.75), (16, 0.125)):
        yield from each_kernel(f"C{tag(C)}-epsilon{tag(epsilon)}", data, C, epsilon=epsilon)
    flat = listed([0, 1, 2, 3], [2, 2, 2, 2.875])
    yield from each_kernel("inside-tube", flat, 1, epsilon=0.5)
    yield from each_kernel("two-points", listed([0.5, 1.5], [1, 3]), 4, epsilon=0.5)
    steep = listed([0, 1, 2, 3], [1, 2, 3, 9])
    yield "linear-no-free-vector", request_of(steep, 0.125, epsilon=0.25)
    yield "linear-constant", request_of(listed([0, 1, 2.5], [3, 3, 3]), 1, epsilon=0.25)
    yield from each_kernel("negative", data.with_targets(-1, -6), 2, epsilon=0.25)
    yield from each_kernel("large-targets", data.with_targets(16), 16, epsilon=2)
    yield from each_kernel("n40", curve("n40", 40, 3), 1, epsilon=0.25)
    yield from each_kernel("weighted", data, 0.5, epsilon=0.25, weight=weights("targets", 12))


def hard_margin() -> Family:
    """A finite C in place of none, or a false claim that the classes cannot be separated."""
    yield from each_kernel("two-points", listed([0.5, 1.5], [1, -1]), None)
    yield from each_kernel("n10", separated("hard 10", 10), None)
    yield from each_kernel("n24", separated("hard 24", 24, 4), None)
    yield "linear-narrow", request_of(listed([-1, 0, 1 / 32, 1], [-1, -1, 1, 1]), None)
    yield "linear-repeated", request_of(listed([-1, 1, 1], [-1, 1, 1]), None)
    yield "poly-parabola", request_of(listed([-1, 0, 1], [1, -1, 1]), None, poly(2, 1, 1))
    yield "poly-ring", request_of(ring("hard", 14), None, poly(2, 1, 1))
    yield "rbf-ring", request_of(ring("hard", 14), None, rbf(1.5))


CORE = (
    *(basics, cost, intercept, no_free_vector, degenerate, duplicates, imbalance, row_order),
    *(columns, scaling, rbf_kernel, poly_kernel, convergence, sample_weight, regression),
    hard_margin,
)


# The `extreme` suite has well-posed problems on which real libraries go wrong or never return.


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


EXTREME = (offset, scale, parameters, zero_weight, separability, false_stop)


# The `family` suite has the other formulations, as mildly as `core` has the soft margin. A case
# reaches only a trainer that declares its task, or its penalty or loss. None is trivial, or at the
# largest nu.

HEAVY = (0.5, 1, 1.5, 3)
"""Weights that are drawn from these sum to well above the number of rows."""


def _with_nu(
    task: str, name: str, data: Data, nu: float, C: float | None = None, weight: list | None = None
) -> Family:
    for label, request in each_kernel(f"{name}-nu{tag(nu)}", data, C, weight=weight):
        yield label, replace(request, task=task, nu=nu)


def nu_svc() -> Family:
    """A nu that is scaled, rounded to whole rows or taken per class, or weights that miss n."""
    task, clouds = "nu_classification", blobs("nu", 18)
    yield from _with_nu(task, "line", listed([-1, 0.25, 1.5, 2], [-1, -1, 1, 1]), 0.75)
    for nu in (0.625, 0.875):
        yield from _with_nu(task, "blobs", clouds, nu)
    yield from _with_nu(task, "skewed", separated("nu", 16, positives=5), 0.4375)
    yield from _with_nu(task, "no-free-vector", separated("nu even", 12), 0.5)
    yield from _with_nu(task, "weighted", clouds, 0.6875, weight=weights("nu", 18, HEAVY))


def nu_svr() -> Family:
    """A nu that is doubled or read as epsilon, a C divided by n, or a tube that cannot close."""
    task, data = "nu_regression", curve("nu", 14)
    for nu, C in ((0.1875, 2), (0.5625, 0.25), (1.0, 1)):
        yield from _with_nu(task, f"C{tag(C)}", data, nu, C)
    yield from _with_nu(task, "closed-tube", curve("nu closed", 3), 0.75, 16)
    yield from _with_nu(task, "weighted", data, 0.375, 1, weights("nu svr", 14, HEAVY))


def one_class() -> Family:
    """Alphas that sum to 1 and not nu n, a rho of the wrong sign, or rows that are centred."""
    task, rows = "one_class", Data(blobs("one class", 15).moved(offset=1.5).X, [1] * 15)
    yield from _with_nu(task, "line", listed([0.5, 1, 2, 2.5], [1] * 4), 0.375)
    for nu in (1 / 32, 0.3125, 0.875):
        yield from _with_nu(task, "cloud", rows, nu)
    yield from _with_nu(task, "no-free-vector", listed([1, 2, 2.25, 4], [1] * 4), 0.5)
    yield from _with_nu(task, "weighted", rows, 0.4375, weight=weights("one class", 15, HEAVY))


def sparsity() -> Family:
    """Weights that are only shrunk or cut off, a penalty on another scale, or copies paid twice."""
    clouds, targets = blobs("sparse", 20, 5), curve("sparse", 14, 4)
    copied = Data([[*row, row[0]] for row in clouds.X], clouds.y)
    uneven = Data([[row[0] * 16, row[1] / 8, *row[2:]] for row in clouds.X], clouds.y)
    for C in (1 / 64, 0.25, 1, 8):
        yield f"blobs-C{tag(C)}", request_of(clouds, C)
    yield "copied-column", request_of(copied, 1)
    yield "constant-column", request_of(clouds.with_column(2), 1)
    yield "uneven-columns", request_of(uneven, 1)
    yield "wide", request_of(blobs("sparse wide", 8, 12), 2)
    yield "skewed", request_of(blobs("sparse skewed", 20, 3, positives=4), 0.5)
    yield "weighted", request_of(clouds, 0.5, weight=weights("sparse", 20, HEAVY))
    for C in (0.25, 2):
        yield f"curve-C{tag(C)}", request_of(targets, C, epsilon=0.125)


def logistic() -> Family:
    """An exp that overflows or is clipped, logarithms to base 2, or far rows that are dropped."""
    clouds, apart = blobs("logistic", 18), separated("logistic", 12)
    for kind, kernel in KERNELS.items():
        yield f"{kind}-blobs", request_of(clouds, 1, kernel)
        yield f"{kind}-separated", request_of(apart, 16, kernel)
    yield "far-row", request_of(listed([-2, -1, 0.5, 1, 2, 4096], [-1, -1, -1, 1, 1, 1]), 4)
    outlier = listed([*[-1] * 8, *[1] * 8, 8], [*[-1] * 8, *[1] * 8, -1])
    yield "outlier", request_of(outlier, 2, weight=[*[4] * 16, 0.25])
    yield "skewed", request_of(blobs("logistic skewed", 20, positives=3), 2)
    yield "weighted", request_of(clouds, 0.5, weight=weights("logistic", 18, HEAVY))


def crammer_singer() -> Family:
    """Classes trained apart, a slack for each rival, the last class held at 0, or C for two."""
    first, second = blobs("three", 16), blobs("three more", 8).moved(offset=0.75)
    three = Data(first.X + second.X, [1 + label for label in first.y] + [1] * 8)
    many = blobs("five", 20, 3)
    five = Data(many.X, [2 * row % 5 for row in range(20)])
    corners = listed([[2, 0], [0, 2], [-1, -1], [2, 1]], [0, 1, 2, 1])
    named = {
        "corners": (corners, 1, None),
        "three-C1_8": (three, 0.125, None),
        "three-C4": (three, 4, None),
        "three-weighted": (three, 0.5, weights("three", 24, HEAVY)),
        "three-zero-row": (three.joined(listed([[0, 0]], [2])), 1, None),
        "five": (five, 0.5, None),
        "two": (Data(first.X, [(1 + label) // 2 for label in first.y]), 0.5, None),
        "lone-row": (three.joined(listed([[-2, 3]], [3])), 2, None),
    }
    for name, (data, C, weight) in named.items():
        yield name, replace(request_of(data, C, weight=weight), task="crammer_singer")


FAMILY = (nu_svc, nu_svr, one_class, sparsity, logistic, crammer_singer)


# The `starter` suite has a few small problems, judged as leniently as a first implementation needs.
# Simplified SMO stops when its random pairs happen to make no progress, and subgradient descent
# with a small step may never arrive. On these problems both still come close, while the usual
# mistakes move f by more than the tolerance allows.

STARTER_TOL = 0.05


def starter() -> Family:
    """A b averaged over all support vectors, a mean in place of a sum, or a lost y."""
    yield "linear-triangle", request_of(listed([[-0.5, 0], [0, 1.5], [1, 0]], [1, -1, 1]), 1.5)
    yield "linear-narrow", request_of(listed([[2.5, 1.5], [0.5, 1.5], [-0.5, -1]], [-1, 1, -1]), 2)
    yield "linear-wide", request_of(listed([[-2, 1], [1, 0], [-1.5, -1.5]], [1, -1, -1]), 0.75)
    bystanders = listed([[0, -0.5], [-0.5, -1], [-1, 1.5], [1, 0]], [1, 1, -1, 1])
    yield "linear-bystanders", request_of(bystanders, 0.75)
    four = listed([[1.5, 1], [1, -0.5], [1, 1], [0.5, 1]], [-1, 1, -1, -1])
    yield "linear-four-points", request_of(four, 2)
    five = listed([[3, 2.5], [1.5, -0.5], [0, 0], [0.5, 1.5], [-0.5, -1.5]], [1, 1, -1, -1, -1])
    yield "linear-five-points", request_of(five, 1.5)
    # The next two have a row at alpha = C.
    intruder = listed([[0.5, 1], [1, 0.5], [1, 1.5], [-1.5, 1]], [1, -1, -1, 1])
    yield "linear-intruder", request_of(intruder, 0.5)
    overlap = listed([[0, 1], [-1, 0.5], [0, -1.5], [-2.5, -0.5], [-1.5, 1]], [1, 1, -1, 1, -1])
    yield "linear-overlap", request_of(overlap, 1.5)
    kite = listed([[1.5, 1], [-2, 0], [0.5, 0.5], [2.5, -1]], [-1, -1, 1, 1])
    yield "poly-four-points", request_of(kite, 2, poly(2, 0.5, 1))
    pairs = listed([[2, 2], [-0.5, 0.5], [0.5, -0.5], [2, 1]], [-1, 1, -1, -1])
    yield "rbf-two-pairs", request_of(pairs, 3, rbf(0.5))


# The suites are asked for by name.

SUITE_VERSION = 1
"""It rises when cases are added to a suite. An id always stands for the same problem."""

SUITES = {"core": CORE, "extreme": EXTREME, "starter": (starter,), "family": FAMILY}


@cache
def cases_of(suite: str) -> tuple[Case, ...]:
    cases, tol = [], STARTER_TOL if suite == "starter" else DEFAULT_TOL
    for family in SUITES[validation.choice(suite, "suite", tuple(SUITES))]:
        kind = family.__name__.replace("_", "-")
        cases += [Case(f"{kind}/{name}", kind, request, suite, tol) for name, request in family()]
    return tuple(cases)


KINDS = {each.__name__.replace("_", "-"): each.__doc__ or "" for each in chain(*SUITES.values())}
"""For each value of a case's `catches`, the bugs that it stands for."""


def kinds_of(cases: Iterable[Case]) -> dict[str, str]:
    return {case.catches: KINDS[case.catches] for case in cases}
