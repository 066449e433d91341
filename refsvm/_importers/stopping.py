"""What a trainer's default stopping rule leaves undone, under an L1 part or the logistic loss.

These objectives are flat: a fit that stops where its library says it will can have f off by far
more than sqrt(tol). Such a fit is judged by a wider bound, which its report states.
"""

from dataclasses import dataclass

import numpy as np

from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.arithmetic.bounds import FloatBounds
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.formulations import Problem
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.model import Model, MulticlassModel


@dataclass(frozen=True)
class Stopping:
    gradient: float
    """The share of its first gradient that the trainer leaves, as LIBLINEAR's -e measures it."""
    tol: float
    """The tolerance that the objective of such a fit meets."""
    share: float
    """Of the largest |f|, by which its f may be off."""
    tie: float | None = None
    """For Crammer-Singer: a tolerance for the kkt rule, which is LIBLINEAR's own test there.

    It is twice the -e of 0.1, which that solver tests while the weights still move.
    """

    def reach(self, problem: Problem, model: Model | MulticlassModel) -> float | None:
        """The gap rule's bound on f, for a fit that did get that far. No verdict rests on this."""
        models, largest = model.parts if isinstance(model, MulticlassModel) else {None: model}, 1.0
        if getattr(problem, "penalty", "l2") == "l2" and problem._is_rational:
            return None
        for key, part in problem._singles.items():
            terms, w, b = part._terms, approximate(models[key].coef), nearest(models[key].b)
            if not share_left(terms, w, b) <= self.gradient:
                return None
            largest = max(largest, abs(approximate(terms.points) @ w + b).max())
        return float(f"{self.share * largest:.2g}")


LIBLINEAR_DEFAULT = Stopping(gradient=0.02, tol=0.05, share=0.5, tie=0.2)
"""Twice its -e of 0.01, which -s 5 tests while the weights still move.

benchmarks/verdicts_sparse.py holds these figures, and the next, against real fits.
"""

SCIKIT_LEARN_DEFAULT = Stopping(gradient=0.01, tol=0.002, share=0.1)
"""For tol=1e-4, which each of its solvers reads in a way of its own."""


def share_left(terms: Terms, w: Floats, b: float) -> float:
    """The least subgradient's size, over that at 0 and the smaller class's share of the rows."""
    rarer = min(np.mean(terms.sign > 0), np.mean(terms.sign < 0))
    with np.errstate(all="ignore"):
        return float(_gradient(terms, w, b) / (rarer * _gradient(terms, 0 * w, 0)))


def _gradient(terms: Terms, w: Floats, b: float) -> np.float64:
    X, scaling = approximate(terms.points), nearest(terms.intercept.scaling)
    surplus = terms.sign * (X @ w + b) - terms.target(approximate)
    if not abs(surplus).max() < 1e100:
        return np.float64(np.inf)
    cost = terms.cost(approximate)
    coef = terms.sign * cost * terms.loss.slopes(FloatBounds(surplus), FloatBounds(1.0))[0].lo
    weights, sums = np.r_[w, b / (scaling or np.inf)], np.r_[coef @ X, coef.sum() * scaling]
    ratio = nearest(terms.penalty.l1_ratio)
    slope = (1 - ratio) * weights + ratio * np.sign(weights) - sums
    sizes = np.where(weights == 0, abs(slope) - ratio, abs(slope)).clip(0)
    sizes = np.r_[sizes, abs(coef.sum()) * len(terms.offsets)]
    return np.float64(np.linalg.norm(sizes, 1 if ratio else 2))
