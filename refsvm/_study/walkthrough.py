"""A user's own solution, told in the order of the lecture, for `refsvm solve --explain`."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from refsvm._api.solve import solve
from refsvm._errors import UndecidedError
from refsvm._io.report import part_name
from refsvm._search.nu_solution import NuSolution
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._solvers.program import is_quadratic
from refsvm._study.plots.scene import leads, short
from refsvm._study.quantities import NEAR, Quantities, shown
from refsvm._text import counted, printable
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.rationals import (
    approximate,
    fraction,
    nearest,
    rational,
    square_root_ends,
)
from refsvm._trusted.formulations import CrammerSinger, Hinge, OneVsRest, Regression
from refsvm._trusted.formulations.losses import LOGISTIC
from refsvm._trusted.interval import Interval
from refsvm._trusted.kernels import RBF, Polynomial

MOST_EXACT_ROWS, MOST_EXACT_ENTRIES = 40, 400
MOST_ROWS, MOST_ENTRIES, MOST_PARTS = 40, 8, 6
MOST_LINES = 20
WIDTH = 92


def walk_through(solution: Solution | MulticlassSolution) -> str:
    """alpha, w, b, the slack and each row's case, under their equation numbers."""
    if isinstance(solution, ScoredSolution):
        return _beyond_the_lecture(solution, _all_classes(solution))
    if isinstance(solution, MulticlassSolution):
        return _each_part(solution)
    if solution.problem._terms.intercept.has_price:
        return _beyond_the_lecture(solution, _nu_form(solution))
    if not is_quadratic(solution.problem._terms):
        return _beyond_the_lecture(solution, _slopes(solution))
    known = Quantities(*_sharpened(solution))
    sections = (_problem, _multipliers, _weights, _intercept, _rows, _objectives)
    with np.errstate(all="ignore"):
        return "\n\n".join("\n".join(section(known)) for section in sections)


def _each_part(solution: MulticlassSolution) -> str:
    is_rest = isinstance(solution.problem, OneVsRest)
    rule = "with the largest f(x)" if is_rest else "that wins the most pairs"
    parts = list(solution.parts.items())
    texts = [
        f"The lecture's SVM has two classes, so this is {len(parts)} problems.\n"
        f"A point goes to the class {rule}. See: refsvm explain one-vs-rest"
    ]
    for key, part in parts[:MOST_PARTS]:
        texts += [f"=== {printable(part_name(key))} ===", walk_through(part)]
    if len(parts) > MOST_PARTS:
        texts.append(f"Not shown: {counted(len(parts) - MOST_PARTS, 'more problem')}.")
    return "\n\n".join(texts)


def _sharpened(solution: Solution) -> tuple[Solution, bool]:
    """The optimum itself where that is cheap to find, and whether it is."""
    problem = solution.problem
    rows, columns = problem.X.shape
    if solution._as_fractions:
        return solution, True
    is_small = rows <= MOST_EXACT_ROWS and rows * columns <= MOST_EXACT_ENTRIES
    is_steep = isinstance(problem.kernel, Polynomial) and problem.kernel.degree > 5
    if is_small and not is_steep and problem.kernel._is_rational:
        with suppress(UndecidedError):
            return solve(problem, method="exact"), True
    return solution, False


def _said(numbers: str, text: str) -> str:
    return textwrap.fill(text, WIDTH, initial_indent=f"  {numbers:<11}", subsequent_indent=" " * 13)


def _problem(known: Quantities) -> Iterator[str]:
    problem, terms = known.problem, known.terms
    yield "The problem"
    numbers = "(8)-(9)" if terms.loss.is_constraint else "(24)-(26)"
    yield _said("(34)" if isinstance(problem, Hinge) else numbers, str(problem))
    if isinstance(problem, Regression):
        yield _said("", "The slack is the error outside the tube. See: refsvm explain regression")
    else:
        low, high = (short(label) for label in problem.classes.tolist())
        if (low, high) != ("-1", "1"):
            yield _said("", f"y = -1 stands for the label {low}, and y = 1 for {high}.")
    if isinstance(problem, Hinge):
        yield _said("", f"It has the solution of (24) with C = 1 / (2λ) = {shown(known.cost[0])}.")
    if known.is_exact:
        yield _said("", "Integers and fractions below are exact; decimals are rounded.")
    else:
        yield _said("", "Only the intervals below are proven; the rest is near the optimum.")


def _multipliers(known: Quantities) -> Iterator[str]:
    terms = known.terms
    yield "The multipliers α, from the dual problem"
    if terms.two_sided:
        yield _said("", "Each row's α is positive above the tube and negative below it.")
    if terms.loss.has_cap:
        cap = f"C = {shown(known.cost[0])}" if known.has_one_cost else "the row's own C"
        yield _said("(28)", f"{'|α| ≤' if terms.two_sided else '0 ≤ α ≤'} {cap}")
    elif terms.loss.is_constraint:
        yield _said("(14)", "α ≥ 0")
    else:
        yield _said("", "A squared loss puts no cap on α. The slack is ξ = |α| / (2C).")
    if terms.intercept.is_balanced:
        sides = [shown(abs(known.coef[side].sum())) for side in (known.coef > 0, known.coef < 0)]
        text = f"Σ {known.coefficient} = {sides[0]} - {sides[1]} = 0: the two sides balance."
        yield _said(f"({terms.loss.equations.balance})", text)
    support = np.count_nonzero(known.active)
    yield _said("", f"Support vectors, the rows with α ≠ 0: {support:,} of {len(known.coef):,}.")


def _weights(known: Quantities) -> Iterator[str]:
    yield "The weights w"
    kernel, coefficient = known.problem.kernel, known.coefficient
    if known.solution.w is not None:
        yield _said("(11)", f"w = Σ {coefficient} x = {_vector(known.solution.w)}")
    else:
        number = {RBF: "(33)", Polynomial: "(32)"}.get(type(kernel), "")
        yield _said(number, f"With the {kernel}, w = Σ {coefficient} φ(x) is never formed.")
        yield _said("(30)", f"f(x) = Σ {coefficient} k(row, x) + b")
    if known.is_exact and known.norm_squared == 0:
        yield _said("", "w = 0, so f is a constant and there is no boundary.")
    elif known.terms.two_sided or not 0 < known.norm_squared < np.inf:
        yield _said("", f"|w|² = {shown(known.norm_squared)}")
    else:
        inverse = 1 / fraction(square_root_ends(rational(known.norm_squared))[1])
        width = shown(inverse if known.is_exact else nearest(inverse))
        text = f"|w|² = {shown(known.norm_squared)}, so each margin is 1 / |w| = {width} wide."
        yield _said("(6)", text)


def _intercept(known: Quantities) -> Iterator[str]:
    terms, b = known.terms, shown(known.b)
    yield "The intercept b"
    if terms.intercept.is_absent:
        yield _said("", "This problem has none: b = 0.")
    elif terms.intercept.scaling:
        constant = shown(terms.intercept.constant)
        text = f"b is penalised like a weight, so b = {constant} Σ {known.coefficient}"
        yield _said("(11)", f"{text} = {b}")
    elif terms.loss.is_smooth:
        yield _said("", f"b = {b}, at which each support vector has the slack |α| / (2C).")
    elif len(known.free):
        place = known.free[0]
        level = known.aims[place]
        edge = "y ∓ ε" if terms.two_sided else "y"
        text = (
            f"Row {known.rows[place]} has {known.free_rule}, so f = {edge} = {shown(level)} there:"
        )
        yield _said(
            "(21)", f"{text} b = {shown(level)} - ({shown(known.f[place] - known.b)}) = {b}"
        )
        if len(known.free) > 1:
            yield _said("(22)", f"Each of the {len(known.free):,} such rows gives the same b.")
    else:
        yield _said("", f"No row has {known.free_rule}, so (21) does not apply. Below, b = {b}.")
        yield _said("", "See: refsvm explain 30")
    ends = known.solution.intercept
    if not terms.intercept.is_absent and ends.width:
        words = "The optimal b are all of" if known.is_exact else "Every optimal b is in"
        yield _said("", f"{words} {_interval(ends, known.is_exact)}.")


def _rows(known: Quantities) -> Iterator[str]:
    terms = known.terms
    numbers = "(18)-(20)" if terms.loss.is_constraint else "(25), (26) and (28)"
    yield f"Each row, counted from 0, under {numbers}"
    columns = known.columns()
    chosen = _some_of_each(known.cases)
    table = [list(columns), *([shown(each[row]) for each in columns.values()] for row in chosen)]
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    for cells, case in zip(table, ["case", *(known.cases[row] for row in chosen)], strict=True):
        yield "  " + "  ".join([*map(str.rjust, cells, widths), case])
    if len(chosen) < len(known.cases):
        yield f"  Those are {len(chosen)} of {len(known.cases):,} rows. In all:"
        yield from (f"  {n:>9,}  {case}" for case, n in sorted(Counter(known.cases).items()))
    if idle := known.problem.X.shape[0] - len(known.rows):
        yield f"  Left out, for having no weight in this problem: {counted(idle, 'row')}."


def _objectives(known: Quantities) -> Iterator[str]:
    terms = known.terms
    yield "The two objectives"
    primal, dual = f"({terms.loss.equations.primal})", f"({terms.loss.equations.dual})"
    half, paid, earned = known.regulariser, known.paid, known.earned
    total = "" if terms.loss.is_constraint else f"{shown(half)} + {shown(paid)} for the slack = "
    yield _said(primal, f"primal: {total}{shown(half + paid)}")
    yield _said(dual, f"dual: {shown(earned)} - {shown(half)} = {shown(earned - half)}")
    if isinstance(known.problem, Hinge):
        yield _said("(34)", f"(24) divided by C: {shown((half + paid) / known.cost[0])}")
    if known.is_exact and half + paid == earned - half:
        yield _said("", "They are equal, which proves that both are optimal.")
    else:
        yield _said("", f"The optimum is in {known.solution.objective}.")


def _some_of_each(cases: Sequence[str]) -> list[int]:
    """Every place, or in a long table the first few of each case."""
    if len(cases) <= MOST_ROWS:
        return list(range(len(cases)))
    labels = np.array(cases)
    return sorted(int(k) for case in set(cases) for k in np.flatnonzero(labels == case)[:4])


def _vector(entries: Numbers) -> str:
    more = f", and {len(entries) - MOST_ENTRIES:,} more" if len(entries) > MOST_ENTRIES else ""
    listed = ", ".join(map(shown, entries[:MOST_ENTRIES]))
    return listed if len(entries) == 1 else f"({listed}{more})"


def _interval(ends: Interval, is_exact: bool) -> str:
    return f"[{shown(ends.exact_lower)}, {shown(ends.exact_upper)}]" if is_exact else str(ends)


def _beyond_the_lecture(solution: Solution | ScoredSolution, sentences: Iterator[str]) -> str:
    """A short summary, for a problem that has no equation numbers."""
    wrapper = textwrap.TextWrapper(WIDTH, initial_indent="  ", subsequent_indent="    ")
    return "\n".join(["The problem", *map(wrapper.fill, (str(solution.problem), *sentences))])


def _nu_form(solution: Solution) -> Iterator[str]:
    """The margin that a nu form learnt, and the two shares that nu lies between."""
    problem, terms = solution.problem, solution.problem._terms
    page = "nu" if problem._has_y else "one-class"
    yield f"This form is beyond the lecture. See: refsvm explain {page}"
    if trivial := solution._triviality:
        yield trivial
        return
    f, y = solution.model.decision_function(terms.X[terms.live]), terms.y[: len(terms.live)]
    assert isinstance(solution, NuSolution)
    rho = nearest(np.asarray(solution._margin).item() if problem._has_y else -solution.model.b)
    if terms.two_sided:
        yield f"It learnt ε = {shown(-rho)}, so f is that of regression with this ε."
        where, surplus = "outside the tube", (-rho - abs(approximate(y) - f)) / terms.unit
    elif problem._has_y:
        C = nearest(1 / solution._divisor)
        yield f"It learnt ρ = {shown(rho)}, so f is that of (24) with C = 1 / ρ = {shown(C)}."
        where, surplus = "inside the margin", terms.sign * f - 1
    else:
        yield f"It learnt ρ = {shown(rho)}. A row is an outlier where w · φ(x) is below that."
        where, surplus = "outliers", f / (rho or 1)
    weight = terms.cost(approximate)[: len(f)]
    errors = np.average(surplus < -NEAR, weights=weight)
    support = np.average(solution.alpha[terms.live] != 0, weights=weight)
    nu = nearest(terms.intercept.total_price) / weight.sum()
    yield (
        f"By weight, {errors:.3g} of the rows are {where}, and {support:.3g} are support vectors. "
        f"Unless the margin is 0, nu = {nu:.6g} lies between the two."
    )


def _slopes(solution: Solution) -> Iterator[str]:
    """The logistic loss or an L1 penalty, where each alpha and each sum is a slope."""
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
        for column in np.argsort(-abs(sums).round(9), kind="stable")[:MOST_ENTRIES]:
            yield f"w[{column}] = {shown(w[column])}, with a sum of {shown(sums[column])}"
    yield f"b = {shown(nearest(solution.model.b))}"


def _all_classes(solution: ScoredSolution) -> Iterator[str]:
    """Each class's weights, and the rivals on which each row spends its cost."""
    problem, names = solution.problem, list(map(short, solution.problem.parts))
    yield f"This form is beyond the lecture. See: refsvm explain {problem._name.lower()}"
    yield "A point goes to the class with the largest score w · x + b."
    for name, part in islice(zip(names, solution.model.parts.values(), strict=True), MOST_LINES):
        yield f"class {name}: w = {_vector(approximate(part.coef))}, b = {shown(nearest(part.b))}"
    yield "A row's lead is its own score less the best other."
    if isinstance(problem, CrammerSinger):
        yield "Below 1 it pays the difference. The support vectors, from the least lead up:"
    else:
        yield "Each α is the row's C times the rival's chance. The rows, from the least lead up:"
    rows, alpha = solution._support, approximate(solution.alpha)
    lead = leads(problem, solution.model, rows)
    for place in np.argsort(lead.round(6), kind="stable")[:MOST_LINES]:
        row = rows[place]
        spent = alpha[row] * (problem.classes != problem.y[row])
        rivals = np.flatnonzero(spent > NEAR * spent.max())[:MOST_ENTRIES]
        against = ", ".join(f"{shown(spent[k])} against {names[k]}" for k in rivals)
        label = short(problem.y[row])
        yield f"row {row}, of class {label}: lead {shown(lead[place])}, α = {against}"
    if len(rows) > MOST_LINES:
        yield f"Not shown: {counted(len(rows) - MOST_LINES, 'more row')}."
