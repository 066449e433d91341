"""A second opinion, which a `fail` needs before it counts against a library.

The library's answer is evaluated here in fractions (for RBF, in balls), and set beside the proven
optimum and beside the library's own predictions, which no adapter had to interpret.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import NoReturn

import numpy as np
from flint import arb, ctx, fmpq
from msgspec.structs import replace

from refsvm import NotSeparableError, solve
from refsvm._conformance.case import Case, problem_of
from refsvm._conformance.child import Child
from refsvm._conformance.judging import attempt, judge
from refsvm._conformance.protocol import Reply, Request, TrainerError

CLEARLY = Fraction(1, 100)
"""A value is wrong if it is off by this share of itself, or of the margin if that is more."""

BITS = 512

SYMPTOMS = {
    "wrong": "A wrong f, no warning",
    "warned": "A wrong f, with a warning",
    "box": "A multiplier above C",
    "misnumbered": "Coefficients on the wrong rows",
    "timeout": "No answer",
    "crash": "An error",
}
"""What counts against a library."""

OWN_ERRORS = (
    "Input model support vectors are empty",
    "No Support Vectors found",
    "max iterations reached",
)
"""Errors that oneDAL, kernlab and ml-svm raise themselves. Any other may be the adapter's."""

Span = tuple[Fraction, Fraction]


@dataclass
class Witness:
    """A trainer whose every answer is a TrainerError that names a symptom, for `shrink` to keep."""

    child: Child
    takes_float32: bool

    def __post_init__(self) -> None:
        self.greeting = self.child.greeting

    def train(self, request: Request) -> NoReturn:
        X = np.array(request.X)
        if self.takes_float32 and (X.astype(np.float32) != X).any():
            raise TrainerError("rounded_input", "the adapter had to round X")
        request = replace(request, probe=request.X)
        problem = problem_of(request, self.greeting)
        try:
            lower, upper = solve(problem, rtol=1e-30).decision_bounds(X)
        except NotSeparableError:
            self._ask(request, "the classes cannot be separated")
            raise TrainerError("wrong", "a model, though the classes cannot be separated") from None
        best = [(Fraction(low), Fraction(high)) for low, high in zip(lower, upper, strict=True)]
        reply = self._ask(request, f"f(row 0) should be {_shown(best[0])}")
        if judge(_case(request), self.greeting, reply).verdict != "fail":
            raise TrainerError("unproven", "the verdict rules do not fail it")
        symptom = _symptom(request, reply, best, Fraction(problem._terms.unit))
        if symptom.code == "unattributed" and self._passes_with_idle_rows_last(request):
            raise TrainerError("misnumbered", symptom.message)
        raise symptom

    def _passes_with_idle_rows_last(self, request: Request) -> bool:
        """If so, the adapter reads the library rightly, and the rows of no weight mislead it."""
        if request.sample_weight is None:
            return False
        rows = zip(request.X, request.y, request.sample_weight, strict=True)
        X, y, weights = map(list, zip(*sorted(rows, key=lambda row: not row[2]), strict=True))
        control = _case(replace(request, X=X, y=y, sample_weight=weights))
        return attempt(self.child, control).verdict == "pass"

    def _ask(self, request: Request, truth: str) -> Reply:
        try:
            return self.child.train(request)
        except TrainerError as error:
            code, text = error.code, error.message
            if code == "timeout":
                text = f"none in {self.child.timeout:g} s"
            elif code == "crash":
                said = [each for each in OWN_ERRORS if each in error.message]
                code, text = (code, f'"{said[0]}"') if said else ("unattributed", text)
            raise TrainerError(code, f"{text}; {truth}") from None


def _case(request: Request) -> Case:
    return Case("evidence", "evidence", request)


def _symptom(request: Request, reply: Reply, best: list[Span], unit: Fraction) -> TrainerError:
    def gap(a: Span, b: Span) -> Fraction:
        return max(a[0] - b[1], b[0] - a[1]) / max(unit, min(map(abs, b)))

    assert reply.decision is not None
    own = [(Fraction(value), Fraction(value)) for value in reply.decision]
    read = [_exact_f(request, reply, x) for x in request.X]
    errors = [
        min(gap(a, truth), gap(b, truth)) for a, b, truth in zip(own, read, best, strict=True)
    ]
    row = errors.index(max(errors))
    if errors[row] > CLEARLY:
        text = f"f(row {row}) = {_shown(own[row])}; it should be {_shown(best[row])}"
        return TrainerError("wrong" if reply.status == "converged" else "warned", text)
    errors = list(map(gap, own, read))
    row = errors.index(max(errors))
    if errors[row] > CLEARLY:
        text = f"f(row {row}) = {_shown(own[row])}, but its coefficients give {_shown(read[row])}"
        return TrainerError("unattributed", text)
    weights = request.sample_weight or [1] * len(request.X)
    for row, (value, weight) in enumerate(
        zip([] if reply.coef is None else reply.coef, weights, strict=False)
    ):
        cost = Fraction(request.C or 0) * Fraction(weight)
        if cost and abs(Fraction(value)) > cost * (1 + CLEARLY):
            return TrainerError("box", f"row {row} has alpha = {abs(value):.6g}")
    return TrainerError("slight", "no prediction is clearly off")


def _exact_f(request: Request, reply: Reply, x: list[float]) -> Span:
    def dot(a: list, b: list) -> Fraction:
        return sum((Fraction(p) * Fraction(q) for p, q in zip(a, b, strict=True)), Fraction(0))

    kernel, b = request.kernel, Fraction(reply.b)
    if reply.coef is None:
        return (dot(reply.w, x) + b,) * 2
    terms = [(Fraction(c), row) for c, row in zip(reply.coef, request.X, strict=True) if c]
    if kernel.type == "linear":
        return (b + sum(c * dot(row, x) for c, row in terms),) * 2
    gamma = Fraction(kernel.gamma)
    if kernel.type == "poly":
        bases = [(c, gamma * dot(row, x) + Fraction(kernel.coef0)) for c, row in terms]
        return (b + sum(c * base**kernel.degree for c, base in bases),) * 2
    with ctx.workprec(BITS):
        total = arb(reply.b)
        for c, row in terms:
            power = -gamma * (dot(row, row) - 2 * dot(row, x) + dot(x, x))
            total += arb(float(c)) * arb(fmpq(power.numerator, power.denominator)).exp()
        ends = np.nextafter([float(total.lower()), float(total.upper())], [-np.inf, np.inf])
    return Fraction(ends[0]), Fraction(ends[1])


def _shown(span: Span) -> str:
    lower, upper = (f"{float(end) if abs(end) > 1e-14 else 0:.6g}" for end in span)
    return lower if lower == upper else f"from {lower} to {upper}"
