"""The float64 routes to a witness, chosen by the problem's shape. docs/performance.md has a map."""

from collections.abc import Iterator

import numpy as np

from refsvm._solvers.feature_program import FeatureProgram
from refsvm._solvers.finish import FEW_TERMS, whole
from refsvm._solvers.gram_program import GramProgram, float_gram
from refsvm._solvers.interior import DEAREST_STEP
from refsvm._solvers.kernel_program import KernelProgram
from refsvm._solvers.kernel_route import by_rows, room_for_part
from refsvm._solvers.linear_route import by_features
from refsvm._solvers.points import float_points
from refsvm._solvers.program import Program
from refsvm._trusted.arithmetic.sparse import is_dense
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram


class FloatRoute:
    """Candidates, the most promising first. The caller stops at one that is good enough."""

    def __init__(self, terms: Terms, gram: Gram) -> None:
        self.terms, self.gram = terms, gram
        self.program: Program | None = None

    def __iter__(self) -> Iterator[Witness]:
        terms = self.terms
        self.program = features = feature_program(terms)
        if features is not None:
            yield from map(features.witness, by_features(features))
            return
        if len(terms) > FEW_TERMS:
            self.program = rows = KernelProgram(terms, self.gram)
            yield from map(rows.witness, by_rows(rows))
            if len(terms) ** 3 / 3 > DEAREST_STEP or len(terms) > room_for_part() / 2:
                return
        self.program = dense = gram_program(terms, self.gram)
        yield from map(dense.witness, whole(dense))

    def latest(self) -> Witness | None:
        """Where the work had got to when it was stopped."""
        if self.program is None or self.program.latest is None:
            return None
        return self.program.witness(self.program.latest)


def feature_program(terms: Terms) -> FeatureProgram | None:
    """For the linear kernel, unless the Gram matrix is the smaller way to hold the rows."""
    if not terms.kernel._has_weights:
        return None
    rows = float_points(terms)
    count, width = rows[0].shape
    if width <= count or (not is_dense(rows[0]) and count > 1000):
        return FeatureProgram(terms, rows)
    return None


def gram_program(terms: Terms, gram: Gram) -> GramProgram:
    return GramProgram(terms, np.nan_to_num(float_gram(terms, gram)))
