"""A solution from a witness for each class."""

from collections.abc import Sequence

from refsvm._search.scored_solution import ScoredSolution
from refsvm._trusted.arithmetic.ladder import Tier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.joint import JointProblem, enclose_scores
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import CrammerSinger
from refsvm._trusted.kernels import Gram


class JointSolution(ScoredSolution):
    def __init__(
        self,
        problem: CrammerSinger,
        witnesses: Sequence[Witness],
        tier: Tier,
        as_fractions: bool = False,
    ) -> None:
        witness = Witness.stacked(witnesses)
        enclosure = enclose_optimum(EnclosedProblem(problem._terms, tier, Gram()), witness)
        super().__init__(problem, witness, enclosure, as_fractions)
        self._witnesses, self._enclosed = tuple(witnesses), JointProblem(problem, tier)
        self._enclosures = enclose_scores(self._enclosed, witnesses)
