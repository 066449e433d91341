"""The walk through Crammer-Singer: each class's weights, and where each row spends its cost."""

from collections.abc import Iterator

import numpy as np

from refsvm._search.joint_solution import JointSolution
from refsvm._study.plots.scene import leads, short
from refsvm._study.walkthrough.ledger import NEAR, shown
from refsvm._text import counted
from refsvm._trusted.arithmetic.rationals import approximate, nearest

MOST_ROWS, MOST_ENTRIES = 20, 8


def lines_on(solution: JointSolution) -> Iterator[str]:
    problem, names = solution.problem, list(map(short, solution.problem.parts))
    yield "The problem"
    yield "  This form is beyond the lecture. See: refsvm explain crammer-singer"
    yield "  A point goes to the class with the largest score w · x + b."
    for name, part in list(zip(names, solution.model.parts.values(), strict=True))[:MOST_ROWS]:
        w = [shown(nearest(entry)) for entry in part.coef[:MOST_ENTRIES]]
        more = ", ..." * (len(part.coef) > MOST_ENTRIES)
        yield f"  class {name}: w = ({', '.join(w)}{more}), b = {shown(nearest(part.b))}"
    yield ""
    yield "The support vectors"
    yield "  A row's lead is its own score less the best other. Below 1 it pays the difference."
    rows, alpha = solution._support[:MOST_ROWS], approximate(solution.alpha)
    for row, lead in zip(rows, leads(problem, solution.model, rows), strict=True):
        spent = alpha[row] * (problem.classes != problem.y[row])
        rivals = np.flatnonzero(spent > NEAR * spent.max())[:MOST_ENTRIES]
        against = ", ".join(f"{shown(spent[k])} against {names[k]}" for k in rivals)
        yield f"  row {row}, of class {short(problem.y[row])}: lead {shown(lead)}, α = {against}"
    if hidden := len(solution._support) - len(rows):
        yield f"  Not shown: {counted(hidden, 'more row')}."
