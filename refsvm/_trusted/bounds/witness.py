"""What a solver proposes. Nothing in it is believed."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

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

    @classmethod
    def stacked(cls, lines: Sequence["Witness"]) -> "Witness":
        """From one for each class, as a file has them."""
        return cls(
            cast(Numbers, np.array([line.alpha for line in lines])),
            None if lines[0].w is None else np.array([line.w for line in lines]),
            np.array([[line.b] for line in lines]),
            max(line.bits for line in lines),
        )

    def lines(self) -> list["Witness"]:
        """The reverse. One with a single f is its own one line."""
        if self.alpha.ndim == 1:
            return [self]
        b = np.broadcast_to(np.asarray(self.b), (len(self.alpha), 1))[:, 0].tolist()
        w = [None] * len(b) if self.w is None else list(self.w)
        return [Witness(*line, self.bits) for line in zip(self.alpha, w, b, strict=True)]


@dataclass(frozen=True, eq=False)
class Overlap:
    """A candidate proof that the classes' convex hulls meet: a weight for each row."""

    weights: Numbers
