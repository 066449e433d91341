"""What a solver proposes: an optimum, or a proof that there is none. Nothing in it is believed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from refsvm._trusted.arithmetic.arrays import Number, Numbers
from refsvm._trusted.arithmetic.rationals import rationals
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram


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

    @classmethod
    def stacked(cls, lines: Sequence["Witness"]) -> "Witness":
        """Joins a witness for each class, as a file has them, into one."""
        return cls(
            cast(Numbers, np.array([line.alpha for line in lines])),
            None if lines[0].w is None else np.array([line.w for line in lines]),
            np.array([[line.b] for line in lines]),
            max(line.bits for line in lines),
        )

    def lines(self) -> list["Witness"]:
        """Splits it into a witness for each class. One with a single f is not split."""
        if self.alpha.ndim == 1:
            return [self]
        b = np.broadcast_to(np.asarray(self.b), (len(self.alpha), 1))[:, 0].tolist()
        w = [None] * len(b) if self.w is None else list(self.w)
        return [Witness(*line, self.bits) for line in zip(self.alpha, w, b, strict=True)]


@dataclass(frozen=True, eq=False)
class Overlap:
    """A candidate proof that the classes' convex hulls meet: a weight for each row."""

    weights: Numbers


def overlap_flaw(terms: Terms, gram: Gram, overlap: Overlap) -> str | None:
    """Says why the weights v do not prove that the classes overlap. None if they do.

    If v >= 0, v != 0, sum(v y) = 0 and sum(v y phi(x)) = 0, then sum(v y f(x)) = 0 for every f,
    whereas y f(x) >= 1 would make that sum positive.
    """
    support = np.flatnonzero(overlap.weights)
    weights = rationals(overlap.weights[support])
    if not len(support) or np.any(weights < 0):
        return "the weights are all zero, or one is negative"
    coef = weights * rationals(terms.sign[support])
    if coef.sum() != 0:
        return "the two classes do not have equal weight"
    if not terms.kernel._cancels(gram, terms.points[support], coef):
        return "the weighted means of the two classes are not the same point"
    return None
