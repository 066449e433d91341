"""What a proof leaves behind: a claim, its status, and steps that a page can show."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from refsvm._study.plain_maths import plain_maths
from refsvm._study.symbolic.tree import Node


class Status(StrEnum):
    """How far the machine has checked a claim."""

    PROVED = "proved"  # for every number of points and of features
    FIXED_SIZE = "fixed_size"  # on one data set, or at a stated size
    CITED = "cited"  # it rests on a theorem that is named but not checked
    DEFINITION = "definition"  # there is nothing to prove; exact values pin it
    BROKEN = "broken"


class Reason(StrEnum):
    """Why a step holds."""

    ASSUMED = "assumed"  # a hypothesis
    DEFINED = "defined"  # it gives a name to an expression or to a point
    ALGEBRA = "algebra"  # both sides have the same normal form in SymPy
    Z3 = "z3"  # Z3 derives it from earlier steps
    SUMMED = "summed"  # Z3 derives it for each term, and the terms are added up
    INDUCTION = "induction"  # it holds for 0, and passes from each whole number to the next
    SPECIAL_CASE = "special_case"  # a value is put into a fact that holds for all values
    COMPUTED = "computed"  # exact arithmetic on one data set
    CITED = "cited"


_TOOLS = {
    "SymPy": {Reason.ALGEBRA, Reason.Z3, Reason.SUMMED},
    "Z3": {Reason.Z3, Reason.SUMMED},
    "exact arithmetic": {Reason.COMPUTED},
}


@dataclass(frozen=True)
class Formula:
    """One expression, as LaTeX without delimiters."""

    latex: str

    @property
    def text(self) -> str:
        """The expression in Unicode, or in LaTeX if it has a subscript that Unicode lacks."""
        try:
            return plain_maths(self.latex)
        except (ValueError, IndexError):
            return self.latex


@dataclass(frozen=True)
class Statement:
    """Two sides and what joins them: =, ≠, ≤, <, ≥, >, ⟹, ⟺, "and" or "or".

    An index that no sum binds stands for every point, unless an earlier step chose it.
    """

    left: Formula
    relation: Formula
    right: Formula

    @property
    def latex(self) -> str:
        return f"{self.left.latex} {self.relation.latex} {self.right.latex}"

    @property
    def text(self) -> str:
        return Formula(self.latex).text


@dataclass(frozen=True)
class Step:
    """One move of a proof, in plain words, with the formulas that it yields, if any.

    `continues` marks a link in a chain: its left side is the right side of the step before.
    `depth` is 1 inside a case. The step before those states a hypothesis that ends with them.
    `facts` are the statements as expressions, and `given` the hypotheses in force.
    """

    description: str
    reason: Reason
    statements: tuple[Statement, ...] = ()
    continues: bool = False
    depth: int = 0
    facts: tuple[Node, ...] = field(default=(), compare=False, repr=False)
    given: tuple[Node, ...] = field(default=(), compare=False, repr=False)


@dataclass(frozen=True)
class Claim:
    """A statement about the lecture, and what its proof showed.

    `topic` is a key of `refsvm.equations.FUNCTIONS`, for a claim that belongs to an unnumbered
    topic. `functions` are those of `refsvm.equations` that the proof names. A broken claim has the
    steps that held, and `failure` says what did not.
    """

    id: str
    statement: str
    equations: tuple[int, ...]
    topic: str | None
    status: Status
    steps: tuple[Step, ...] = ()
    functions: tuple[Callable[..., object], ...] = ()
    failure: str | None = None
    theorems: tuple[str, ...] = ()
    """The theorems of proofs/coq/Theorems.v that prove the statement again, citing nothing."""

    @property
    def tools(self) -> tuple[str, ...]:
        """What checked the steps."""
        reasons = {step.reason for step in self.steps}
        return tuple(tool for tool, checks in _TOOLS.items() if reasons & checks)

    @property
    def citations(self) -> tuple[str, ...]:
        return tuple(step.description for step in self.steps if step.reason is Reason.CITED)
