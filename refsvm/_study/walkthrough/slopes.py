"""The walk through an L1 part or the logistic loss, where each alpha and sum is a slope."""

from collections.abc import Iterator

import numpy as np

from refsvm._search.solution import Solution
from refsvm._study.walkthrough.ledger import shown
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations.logistic import LOGISTIC

MOST_WEIGHTS = 8


def on_slopes(solution: Solution) -> Iterator[str]:
    terms = solution.problem._terms
    coef = approximate(solution._coef[terms.live])
    if terms.loss is LOGISTIC:
        chances = abs(coef) / terms.cost(approximate)
        yield "The logistic loss is beyond the lecture. See: refsvm explain logistic"
        yield (
            "Each α is C times the chance that f gives to the other label. Those chances run from "
            f"{chances.min():.3g}, in row {terms.live[chances.argmin()]}, to {chances.max():.3g}, "
            f"in row {terms.live[chances.argmax()]}."
        )
    if terms.penalty.is_sparse and solution.w is not None:
        w, sums = solution.w, coef @ approximate(terms.points)
        yield "This penalty is beyond the lecture. See: refsvm explain sparse-penalties"
        yield (
            f"A weight is 0 unless its sum of α y x reaches {nearest(terms.penalty.l1_ratio):g} in "
            f"size. That leaves {np.count_nonzero(w):,} of {len(w):,}. The largest sums:"
        )
        for column in np.argsort(-abs(sums).round(9), kind="stable")[:MOST_WEIGHTS]:
            yield f"w[{column}] = {shown(w[column])}, with a sum of {shown(sums[column])}"
    yield f"b = {shown(nearest(solution.model.b))}"
