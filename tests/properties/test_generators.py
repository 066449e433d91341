"""The generators reach the degenerate cases."""

import itertools

import numpy as np
from hypothesis import given, settings

import refsvm
from tests.properties.solved import optimum
from tests.strategies import cases, floats, separated_cases


def degeneracies(case):
    pairs = list(itertools.combinations(zip(map(tuple, case.X), case.y, strict=True), 2))
    best = optimum(case)
    ends = refsvm.solve(refsvm.SoftMargin(case.X, case.y, C=case.C), method="exact").intercept
    free = (best.alpha > 0) & (best.alpha < case.C)
    return {
        "two points": len(case.y) == 2,
        "more features than points": case.X.shape[1] > len(case.y),
        "a repeated row": any(first == second for first, second in pairs),
        "a point with both labels": any(x == z and a != b for (x, a), (z, b) in pairs),
        "collinear points": np.linalg.matrix_rank(floats(case.X)) == 1 < min(case.X.shape),
        "a class of one": len(case.y) > 3 and min(sum(case.y > 0), sum(case.y < 0)) == 1,
        "w = 0": not best.w.any(),
        "w != 0": best.w.any(),
        "an interval of b": ends.exact_lower < ends.exact_upper,
        "no free support vector": not free.any(),
        "a free support vector": free.any(),
        "alpha = 0 on the margin": any((best.alpha == 0) & (best.margins == 1)),
        "alpha = C on the margin": any((best.alpha == case.C) & (best.margins == 1)),
        "a misclassified point": any(best.margins < 0),
        "no slack": not best.xi.any(),
    }


def test_every_degenerate_case_is_reached():
    seen = []

    @settings(max_examples=100, derandomize=True)
    @given(cases())
    def collect(case):
        seen.append(degeneracies(case))

    collect()
    assert [name for name in seen[0] if not any(each[name] for each in seen)] == []


@given(separated_cases())
def test_separated_cases_are_separated(case):
    assert min(case.margins) > 0
    assert set(case.y) == {-1, 1}
