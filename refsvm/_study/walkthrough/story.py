"""The text of the walk-through, a section for each quantity."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from refsvm._api.solve import solve
from refsvm._errors import UndecidedError
from refsvm._io.report import part_name
from refsvm._search.joint_solution import JointSolution
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._solvers.programs.program import is_quadratic
from refsvm._study.plots.scene import short
from refsvm._study.walkthrough.ledger import Ledger, shown
from refsvm._study.walkthrough.scores import lines_on
from refsvm._study.walkthrough.shares import sentences_on
from refsvm._study.walkthrough.slopes import on_slopes
from refsvm._text import counted, printable
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.arithmetic.rationals import fraction, nearest, rational, square_root_ends
from refsvm._trusted.formulations import Hinge, OneVsRest, Regression
from refsvm._trusted.interval import Interval
from refsvm._trusted.kernels import RBF, Polynomial

MOST_EXACT_ROWS, MOST_EXACT_ENTRIES = 40, 400
MOST_ROWS, MOST_ENTRIES, MOST_PARTS = 40, 8, 6
WIDTH = 92


def walk_through(solution: Solution | MulticlassSolution) -> str:
    """alpha, w, b, the slack and each row's case, under their equation numbers."""
    if isinstance(solution, JointSolution):
        return "\n".join(lines_on(solution))
    if isinstance(solution, MulticlassSolution):
        return _each_part(solution)
    terms = solution.problem._terms
    if terms.intercept.has_price or not is_quadratic(terms):
        source = sentences_on if terms.intercept.has_price else on_slopes
        sentences = (str(solution.problem), *source(solution))
        return "\n".join(
            [
                "The problem",
                *(
                    textwrap.fill(each, WIDTH, initial_indent="  ", subsequent_indent="    ")
                    for each in sentences
                ),
            ]
        )
    book = Ledger(*_sharpened(solution))
    sections = (_problem, _multipliers, _weights, _intercept, _rows, _objectives)
    with np.errstate(all="ignore"):
        return "\n\n".join("\n".join(section(book)) for section in sections)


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


def _problem(book: Ledger) -> Iterator[str]:
    problem, terms = book.problem, book.terms
    yield "The problem"
    numbers = (
        "(34)"
        if isinstance(problem, Hinge)
        else "(8)-(9)"
        if terms.loss.is_constraint
        else "(24)-(26)"
    )
    yield _said(numbers, str(problem))
    if isinstance(problem, Regression):
        yield _said("", "The slack is the error outside the tube. See: refsvm explain regression")
    else:
        low, high = (short(label) for label in problem.classes.tolist())
        if (low, high) != ("-1", "1"):
            yield _said("", f"y = -1 stands for the label {low}, and y = 1 for {high}.")
    if isinstance(problem, Hinge):
        yield _said("", f"It has the solution of (24) with C = 1 / (2λ) = {shown(book.cost[0])}.")
    if book.is_exact:
        yield _said("", "Integers and fractions below are exact; decimals are rounded.")
    else:
        yield _said("", "Only the intervals below are proven; the rest is near the optimum.")


def _multipliers(book: Ledger) -> Iterator[str]:
    terms = book.terms
    yield "The multipliers α, from the dual problem"
    if terms.two_sided:
        yield _said("", "Each row's α is positive above the tube and negative below it.")
    if terms.loss.has_cap:
        cap = f"C = {shown(book.cost[0])}" if book.has_one_cost else "the row's own C"
        yield _said("(28)", f"{'|α| ≤' if terms.two_sided else '0 ≤ α ≤'} {cap}")
    elif terms.loss.is_constraint:
        yield _said("(14)", "α ≥ 0")
    else:
        yield _said("", "A squared loss puts no cap on α. The slack is ξ = |α| / (2C).")
    if terms.intercept.is_balanced:
        sides = [shown(abs(book.coef[side].sum())) for side in (book.coef > 0, book.coef < 0)]
        text = f"Σ {book.coefficient} = {sides[0]} - {sides[1]} = 0: the two sides balance."
        yield _said("(12)" if terms.loss.is_constraint else "(29)", text)
    support = np.count_nonzero(book.active)
    yield _said("", f"Support vectors, the rows with α ≠ 0: {support:,} of {len(book.coef):,}.")


def _weights(book: Ledger) -> Iterator[str]:
    yield "The weights w"
    kernel, coefficient = book.problem.kernel, book.coefficient
    if book.solution.w is not None:
        yield _said("(11)", f"w = Σ {coefficient} x = {_vector(book.solution.w)}")
    else:
        number = {RBF: "(33)", Polynomial: "(32)"}.get(type(kernel), "")
        yield _said(number, f"With the {kernel}, w = Σ {coefficient} φ(x) is never formed.")
        yield _said("(30)", f"f(x) = Σ {coefficient} k(row, x) + b")
    if book.is_exact and book.norm_squared == 0:
        yield _said("", "w = 0, so f is a constant and there is no boundary.")
    elif book.terms.two_sided or not 0 < book.norm_squared < np.inf:
        yield _said("", f"|w|² = {shown(book.norm_squared)}")
    else:
        inverse = 1 / fraction(square_root_ends(rational(book.norm_squared))[1])
        width = shown(inverse if book.is_exact else nearest(inverse))
        text = f"|w|² = {shown(book.norm_squared)}, so each margin is 1 / |w| = {width} wide."
        yield _said("(6)", text)


def _intercept(book: Ledger) -> Iterator[str]:
    terms, b = book.terms, shown(book.b)
    yield "The intercept b"
    if terms.intercept.is_absent:
        yield _said("", "This problem has none: b = 0.")
    elif terms.intercept.scaling:
        constant = shown(terms.intercept.constant)
        text = f"b is penalised like a weight, so b = {constant} Σ {book.coefficient}"
        yield _said("(11)", f"{text} = {b}")
    elif terms.loss.is_smooth:
        yield _said("", f"b = {b}, at which each support vector has the slack |α| / (2C).")
    elif len(book.free):
        place = book.free[0]
        level = book.aims[place]
        edge = "y ∓ ε" if terms.two_sided else "y"
        text = f"Row {book.rows[place]} has {book.free_rule}, so f = {edge} = {shown(level)} there:"
        yield _said("(21)", f"{text} b = {shown(level)} - ({shown(book.f[place] - book.b)}) = {b}")
        if len(book.free) > 1:
            yield _said("(22)", f"Each of the {len(book.free):,} such rows gives the same b.")
    else:
        yield _said("", f"No row has {book.free_rule}, so (21) does not apply. Below, b = {b}.")
        yield _said("", "See: refsvm explain 30")
    ends = book.solution.intercept
    if not terms.intercept.is_absent and ends.width:
        words = "The optimal b are all of" if book.is_exact else "Every optimal b is in"
        yield _said("", f"{words} {_interval(ends, book.is_exact)}.")


def _rows(book: Ledger) -> Iterator[str]:
    terms = book.terms
    numbers = "(18)-(20)" if terms.loss.is_constraint else "(25), (26) and (28)"
    yield f"Each row, counted from 0, under {numbers}"
    columns = book.columns()
    chosen = _some_of_each(book.cases)
    table = [list(columns), *([shown(each[row]) for each in columns.values()] for row in chosen)]
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    for cells, case in zip(table, ["case", *(book.cases[row] for row in chosen)], strict=True):
        yield "  " + "  ".join([*map(str.rjust, cells, widths), case])
    if len(chosen) < len(book.cases):
        yield f"  Those are {len(chosen)} of {len(book.cases):,} rows. In all:"
        yield from (f"  {n:>9,}  {case}" for case, n in sorted(Counter(book.cases).items()))
    if idle := book.problem.X.shape[0] - len(book.rows):
        yield f"  Left out, for having no weight in this problem: {counted(idle, 'row')}."


def _objectives(book: Ledger) -> Iterator[str]:
    terms = book.terms
    yield "The two objectives"
    primal, dual = ("(8)", "(13)") if terms.loss.is_constraint else ("(24)", "(27)")
    half, paid, earned = book.regulariser, book.penalty, book.earnings
    total = "" if terms.loss.is_constraint else f"{shown(half)} + {shown(paid)} for the slack = "
    yield _said(primal, f"primal: {total}{shown(half + paid)}")
    yield _said(dual, f"dual: {shown(earned)} - {shown(half)} = {shown(earned - half)}")
    if isinstance(book.problem, Hinge):
        yield _said("(34)", f"(24) divided by C: {shown((half + paid) / book.cost[0])}")
    if book.is_exact and half + paid == earned - half:
        yield _said("", "They are equal, which proves that both are optimal.")
    else:
        yield _said("", f"The optimum is in {book.solution.objective}.")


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
