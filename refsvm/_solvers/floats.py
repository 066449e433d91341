"""The float64 routes to a witness, chosen by the problem's shape."""

from collections.abc import Iterator

import numpy as np

from refsvm._core.kernels import Linear
from refsvm._core.terms import Terms
from refsvm._core.witness import Witness
from refsvm._numeric.rationals import Array
from refsvm._solvers.crossover import cross_over
from refsvm._solvers.interior import interior_points
from refsvm._solvers.program import FeatureProgram, GramProgram, Program, float_gram


def float_witnesses(terms: Terms, table: Array, delta: float) -> Iterator[Witness]:
    """Candidates, the most promising first. The caller stops at one that is good enough."""
    program = program_for(terms, table, delta)
    for point, sides in interior_points(program):
        yield program.witness(cross_over(program, point, sides))
    yield program.witness(point)


def program_for(terms: Terms, table: Array, delta: float) -> Program:
    if isinstance(terms.kernel, Linear) and terms.X.shape[1] <= len(terms.live):
        return FeatureProgram(terms)
    return GramProgram(terms, np.nan_to_num(float_gram(terms, table, delta)))
