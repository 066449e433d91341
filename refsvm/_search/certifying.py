"""The certificate of a verdict. A check keeps no witness, so they are found again on request."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from refsvm._io.certificate import Certificate
from refsvm._runtime import job
from refsvm._search.judge import Judge
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rationals import fraction, rationals
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.certificates.matching import is_on_named_rows
from refsvm._trusted.certificates.verdicts import Evidence, VerdictClaim, at_origin, stated_by
from refsvm._trusted.formulations import Problem, Solvable
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import maps_to_rows
from refsvm._trusted.rules.gap import GapRule
from refsvm._trusted.rules.judge import decide
from refsvm._trusted.rules.kkt import Direction
from refsvm._trusted.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Certifier:
    """What a verdict was about. Each part comes with its model and its own verdict."""

    problem: Problem
    gram: Gram
    rule: str
    tol: float
    parts: Mapping[object, tuple[Solvable, Model, Verdict]]

    def __call__(self, verdict: Verdict) -> Certificate | None:
        """None unless this is the verdict of the rule, which a report's need not be."""
        return self._certificate if verdict == self._verdict else None

    @cached_property
    def _failed(self) -> list[object]:
        return [key for key, (_, _, verdict) in self.parts.items() if verdict == Verdict.FAIL]

    @property
    def _verdict(self) -> Verdict:
        return Verdict.FAIL if self._failed else Verdict.PASS

    @cached_property
    def _certificate(self) -> Certificate | None:
        """A pass has the witnesses of all parts, and a fail those of the first that failed."""
        needed = self._failed[:1] or self.parts
        with job.running(None):
            found = {key: self._evidence(*self.parts[key][:2]) for key in needed}
        models, X = tuple(model for _, model, _ in self.parts.values()), self.problem.X
        rounded = (m for m in models if m._digits and not m.kernel._is_table and maps_to_rows(X, m))
        if None in found.values() or not all(is_on_named_rows(X, each) for each in rounded):
            return None
        tilt = None if self.gram.tilt is None else self.gram.tilt.a
        stated = self._verdict, self.rule, self.tol, tilt, models, tuple(map(found.get, self.parts))
        return Certificate(VerdictClaim(self.problem, self.gram.delta, *stated))

    def _evidence(self, part: Solvable, model: Model) -> Evidence | None:
        judge = Judge(part, self.gram, self.tol)
        verdict, rulings = decide(part._terms, self.gram, model, self.rule, self.tol, judge)
        if verdict != self._verdict:
            return None
        deciding = [each for each in rulings if each.verdict == verdict]
        try:
            evidence = stated_by(deciding[0])
        except OutOfReachError:
            return None
        for ruling in deciding:
            test, witness = (ruling.confirmed or ruling).test, (ruling.confirmed or ruling).witness
            if isinstance(test, GapRule):
                evidence = replace(evidence, optimum=test.optimum.witness)
            elif test is not None and isinstance(witness, Direction):
                evidence = _with_direction(evidence, witness, test.problem)
            elif test is not None and isinstance(witness, np.ndarray):
                # Multipliers that are allowed at the smaller of two tolerances do for both.
                allowed = ruling.confirmed and test.allowed_near(witness)
                evidence = replace(evidence, multipliers=allowed.middle if allowed else witness)
        return evidence


def _with_direction(evidence: Evidence, step: Direction, problem: EnclosedProblem) -> Evidence:
    """Every step within the bounds separates, so their middle does."""
    terms, coef = problem.terms, step.w.coef.middle
    ends = [rationals(each.middle) for each in step.offsets or [step.b]]
    b = rationals(sum(ends) / len(ends))
    b = np.broadcast_to(b, (len(coef), 1)) if coef.ndim == 2 else b
    model = Model(
        kernel=terms.kernel, coef=coef, b=cast(Number, b), n_features=0, centres=step.w.centres
    )
    at_zero = rationals(b - at_origin(model, problem.space.origin))[()]
    model = replace(model, b=cast(Number, at_zero), n_features=terms.X.shape[1])
    margin = fraction((ends[1] - ends[0]) / 2) if terms.intercept.has_margin else 0
    return replace(evidence, direction=model, margin=margin)
