"""What a solver proposes. Nothing in it is believed."""

from dataclasses import dataclass

from refsvm._trusted.arithmetic.arrays import Number, Numbers


@dataclass(frozen=True, eq=False)
class Witness:
    """A candidate for the optimum."""

    alpha: Numbers
    """One multiplier for each term."""
    w: Numbers | None = None
    """Linear kernel only: a primal point, more accurate than the w that alpha sums to."""
    b: Number | Numbers = 0.0
    """The intercept that goes with `w`, or a column of them. One free b is the checker's choice."""
    bits: int = 0
    """The precision of Arb that the witness deserves; 0 for one found in float64."""


@dataclass(frozen=True, eq=False)
class Overlap:
    """A candidate proof that the classes' convex hulls meet: a weight for each row."""

    weights: Numbers
