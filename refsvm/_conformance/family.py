"""The `family` suite: the other formulations, as mildly as `core` has the soft margin.

A case reaches only a trainer that declares its task, or its penalty or loss.
None is trivial, or at the largest nu.
"""

from msgspec.structs import replace

from refsvm._conformance.core import KERNELS, Family, each_kernel, tag
from refsvm._conformance.shapes import (
    Data,
    blobs,
    curve,
    listed,
    request_of,
    separated,
    weights,
)

HEAVY = (0.5, 1, 1.5, 3)
"""Weights whose sum is well above the number of rows."""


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


FAMILIES = (nu_svc, nu_svr, one_class, sparsity, logistic, crammer_singer)
