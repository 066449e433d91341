"""A user's own solution, told in the order of the lecture, for `refsvm solve --explain`."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from refsvm import equations as eq
from refsvm._api.solve import solve
from refsvm._errors import UndecidedError
from refsvm._io.report import part_name
from refsvm._search.nu_solution import NuSolution
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._solvers.program import is_quadratic
from refsvm._study import summaries
from refsvm._study.scene import short
from refsvm._study.summaries import NEAR, shown, shown_vector
from refsvm._text import counted, printable
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Exact, Numbers
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.formulations import HardMargin, Hinge, OneVsRest, Regression
from refsvm._trusted.formulations.losses import HINGE
from refsvm._trusted.kernels import RBF, Polynomial
from refsvm.equations._arithmetic import Result

MOST_EXACT_ROWS, MOST_EXACT_ENTRIES = 40, 400
MOST_ROWS, MOST_PARTS, WIDTH = 40, 6, 92


def walk_through(solution: Solution | MulticlassSolution) -> str:
    """alpha, w, b, the slack and each row's case, under their equation numbers."""
    if isinstance(solution, ScoredSolution):
        summary = summaries.scores(solution)
    elif isinstance(solution, MulticlassSolution):
        return _each_part(solution)
    elif isinstance(solution, NuSolution):
        summary = summaries.nu_form(solution)
    elif not is_quadratic(solution.problem._terms):
        summary = summaries.slopes(solution)
    else:
        sections = (_problem, _multipliers, _weights, _intercept, _rows, _objectives)
        with np.errstate(all="ignore"):
            known = Quantities(_sharpened(solution))
            return "\n\n".join("\n".join(section(known)) for section in sections)
    wrapper = textwrap.TextWrapper(WIDTH, initial_indent="  ", subsequent_indent="    ")
    return "\n".join(["The problem", *map(wrapper.fill, (str(solution.problem), *summary))])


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


def _sharpened(solution: Solution) -> Solution:
    """The exact optimum where that is cheap to find, and otherwise the solution as it is."""
    (rows, columns), kernel = solution.problem.X.shape, solution.problem.kernel
    is_small = rows <= MOST_EXACT_ROWS and rows * columns <= MOST_EXACT_ENTRIES
    is_steep = isinstance(kernel, Polynomial) and kernel.degree > 5
    if is_small and not is_steep and kernel._is_rational and not solution._as_fractions:
        with suppress(UndecidedError):
            return solve(solution.problem, method="exact")
    return solution


class Quantities:
    """The lecture's quantities at each row of positive weight, in fractions if they are exact."""

    def __init__(self, solution: Solution) -> None:
        problem, terms, model = solution.problem, solution.problem._terms, solution.model
        self.solution, self.problem, self.terms = solution, problem, terms
        self.is_exact, self.is_hard = solution._as_fractions, isinstance(problem, HardMargin)
        self.is_tube, self.has_cap = isinstance(problem, Regression), terms.loss == HINGE
        # In regression alpha has a sign, which takes the place of y.
        self.coefficient, self.size = ("α", "|α|") if self.is_tube else ("α y", "α")
        self.free_rule = f"0 < {self.size} < C" if self.has_cap else f"{self.size} > 0"

        self.rows, count = terms.live, len(terms.live)
        self.b, self.epsilon = self.read(model.b), self.read(terms.epsilon)
        self.y, self.cost = self.read(terms.y[:count]), self.read(terms.exact_cost[:count])
        self.has_one_cost = bool(np.all(self.cost == self.cost[0]))
        self.coef = coef = self.read(solution._coef[self.rows])
        if self.is_exact:
            # What was added to a precomputed kernel's diagonal is part of f at a training row.
            f = self.read(model._enclose(problem.X[self.rows], ExactTier()).middle)
            self.f = f + self.read(solution._gram.delta) * coef
        else:
            self.f = model.decision_function(problem.X[self.rows])
        w = solution.w
        self.norm_squared: Result = np.dot(coef, self.f - self.b) if w is None else np.dot(w, w)

        # A support vector aims at the value of f on its margin, or on its edge of the tube.
        self.aims = self.y - self.epsilon * np.where(coef > 0, 1, -1)
        if self.is_tube:
            slack = eq.epsilon_insensitive_loss(self.y - self.f, self.epsilon)
        else:
            slack = eq.hinge_loss(eq.margin(self.y, self.f))
        near = 0 if self.is_exact else NEAR
        self.slack = np.where(slack <= near * terms.unit, 0 * slack, slack)
        self.near_in_f = 10 * near * terms.unit

        # An interior point method leaves a trace of alpha on rows that are no support vectors.
        is_faint = abs(coef) <= near**0.5 * abs(coef).max() if near else False
        is_clear = np.sign(coef) * (self.f - self.aims) > self.near_in_f
        self.is_support = (coef != 0) & ~(is_faint & is_clear)
        self.is_capped = self.has_cap & (abs(coef) >= self.cost * (1 - near))

    def read(self, values: "Numbers | Exact") -> Result:
        """A number or an array, in fractions if the solution is exact, and otherwise in floats."""
        convert = exact.fractions if self.is_exact else exact.approximate
        return convert(np.asarray(values))[()]


def _said(numbers: str, text: str) -> str:
    """A sentence, with the numbers of its equations in the margin."""
    return textwrap.fill(text, WIDTH, initial_indent=f"  {numbers:<11}", subsequent_indent=" " * 13)


def _problem(known: Quantities) -> Iterator[str]:
    problem = known.problem
    yield "The problem"
    numbers = "(8)-(9)" if known.is_hard else "(24)-(26)"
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
    yield "The multipliers α, from the dual problem"
    if known.is_tube:
        yield _said("", "Each row's α is positive above the tube and negative below it.")
    if known.has_cap:
        cap = f"C = {shown(known.cost[0])}" if known.has_one_cost else "the row's own C"
        yield _said("(28)", f"{'|α| ≤' if known.is_tube else '0 ≤ α ≤'} {cap}")
    elif known.is_hard:
        yield _said("(14)", "α ≥ 0")
    else:
        yield _said("", "A squared loss puts no cap on α. The slack is ξ = |α| / (2C).")
    if known.terms.offsets:
        sides = [shown(abs(known.coef[side].sum())) for side in (known.coef > 0, known.coef < 0)]
        text = f"Σ {known.coefficient} = {sides[0]} - {sides[1]} = 0: the two sides balance."
        yield _said("(12)" if known.is_hard else "(29)", text)
    support = np.count_nonzero(known.is_support)
    yield _said("", f"Support vectors, the rows with α ≠ 0: {support:,} of {len(known.coef):,}.")


def _weights(known: Quantities) -> Iterator[str]:
    yield "The weights w"
    kernel, coefficient = known.problem.kernel, known.coefficient
    if known.solution.w is not None:
        yield _said("(11)", f"w = Σ {coefficient} x = {shown_vector(known.solution.w)}")
    else:
        number = {RBF: "(33)", Polynomial: "(32)"}.get(type(kernel), "")
        yield _said(number, f"With the {kernel}, w = Σ {coefficient} φ(x) is never formed.")
        yield _said("(30)", f"f(x) = Σ {coefficient} k(row, x) + b")
    if known.is_exact and known.norm_squared == 0:
        yield _said("", "w = 0, so f is a constant and there is no boundary.")
    elif known.is_tube or not 0 < known.norm_squared < np.inf:
        yield _said("", f"|w|² = {shown(known.norm_squared)}")
    else:
        inverse = 1 / exact.square_root_ends(exact.rational(known.norm_squared))[1]
        width = shown(known.read(inverse))
        text = f"|w|² = {shown(known.norm_squared)}, so each margin is 1 / |w| = {width} wide."
        yield _said("(6)", text)


def _intercept(known: Quantities) -> Iterator[str]:
    terms, b = known.terms, shown(known.b)
    free = np.flatnonzero(known.is_support & ~known.is_capped)
    yield "The intercept b"
    if terms.intercept.is_absent:
        yield _said("", "This problem has none: b = 0.")
    elif terms.intercept.scaling:
        constant = shown(terms.intercept.constant)
        text = f"b is penalised like a weight, so b = {constant} Σ {known.coefficient}"
        yield _said("(11)", f"{text} = {b}")
    elif not (known.has_cap or known.is_hard):
        yield _said("", f"b = {b}, at which each support vector has the slack |α| / (2C).")
    elif len(free):
        level, product = shown(known.aims[free[0]]), shown(known.f[free[0]] - known.b)
        edge = "y ∓ ε" if known.is_tube else "y"
        text = f"Row {known.rows[free[0]]} has {known.free_rule}, so f = {edge} = {level} there:"
        yield _said("(21)", f"{text} b = {level} - ({product}) = {b}")
        if len(free) > 1:
            yield _said("(22)", f"Each of the {len(free):,} such rows gives the same b.")
    else:
        yield _said("", f"No row has {known.free_rule}, so (21) does not apply. Below, b = {b}.")
        yield _said("", "See: refsvm explain 30")
    ends = known.solution.intercept
    if terms.intercept.is_absent or not ends.width:
        return
    if known.is_exact:
        lower, upper = shown(ends.exact_lower), shown(ends.exact_upper)
        yield _said("", f"The optimal b are all of [{lower}, {upper}].")
    else:
        yield _said("", f"Every optimal b is in {ends}.")


def _rows(known: Quantities) -> Iterator[str]:
    numbers = "(18)-(20)" if known.is_hard else "(25), (26) and (28)"
    yield f"Each row, counted from 0, under {numbers}"
    y, f, near = known.y, known.f, known.near_in_f
    if known.is_tube:
        columns = {"row": known.rows, "y": y, "α": known.coef, "f(x)": f, "y - f(x)": y - f}
        outside = abs(y - f) - known.epsilon
        words = ["outside the tube", "inside the tube"]
        places = np.select([outside > near, outside < -near], words, "on the edge of the tube")
    else:
        u = eq.margin(y, f)
        columns = {"row": known.rows, "y": y, "α": abs(known.coef), "f(x)": f, "y f(x)": u}
        words = ["beyond the margin", "on the margin", "inside the margin", "on the boundary"]
        tests = [u > 1 + near, u >= 1 - near, u > near, u >= -near]
        places = np.select(tests, words, "misclassified")
    columns |= {} if known.is_hard else {"ξ": known.slack}
    columns |= {} if known.has_one_cost else {"C": known.cost}
    words = [f"{known.size} = C", known.free_rule]
    cases = np.select([known.is_capped, known.is_support], words, "α = 0") + ": " + places

    # A long table shows only the first few rows of each case.
    most = MOST_ROWS if len(cases) <= MOST_ROWS else 4
    chosen = sorted(row for case in set(cases) for row in np.flatnonzero(cases == case)[:most])
    table = [list(columns), *([shown(each[row]) for each in columns.values()] for row in chosen)]
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    for cells, case in zip(table, ["case", *cases[chosen]], strict=True):
        yield "  " + "  ".join([*map(str.rjust, cells, widths), case])
    if len(chosen) < len(cases):
        yield f"  Those are {len(chosen)} of {len(cases):,} rows. In all:"
        yield from (f"  {count:>9,}  {case}" for case, count in sorted(Counter(cases).items()))
    if idle := known.problem.X.shape[0] - len(known.rows):
        yield f"  Left out, for having no weight in this problem: {counted(idle, 'row')}."


def _objectives(known: Quantities) -> Iterator[str]:
    yield "The two objectives"
    loss, coef = known.terms.loss, known.coef
    # Both have half of |w|^2 in them, in which a penalised b counts as one more weight.
    half = (known.norm_squared + known.read(known.terms.intercept.constant) * coef.sum() ** 2) / 2
    paid = loss.total(-known.slack, known.cost)
    earned = loss.dual(abs(coef), np.sign(coef) * known.aims, known.cost)
    primal, dual = ("(8)", "(13)") if known.is_hard else ("(24)", "(27)")
    total = "" if known.is_hard else f"{shown(half)} + {shown(paid)} for the slack = "
    yield _said(primal, f"primal: {total}{shown(half + paid)}")
    yield _said(dual, f"dual: {shown(earned)} - {shown(half)} = {shown(earned - half)}")
    if isinstance(known.problem, Hinge):
        yield _said("(34)", f"(24) divided by C: {shown((half + paid) / known.cost[0])}")
    if known.is_exact and half + paid == earned - half:
        yield _said("", "They are equal, which proves that both are optimal.")
    else:
        yield _said("", f"The optimum is in {known.solution.objective}.")
