"""Solve or judge many small parts at once. What is not settled here is taken part by part."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, partial
from typing import TypeVar

import numpy as np

from refsvm._io.report import Report
from refsvm._runtime import job
from refsvm._runtime.threads import one_blas_thread
from refsvm._search.findings import guarantees_of
from refsvm._search.quality import SMALL_MODEL_TOL, VAGUE, misfit, passing_error
from refsvm._search.solution import Solution, with_room
from refsvm._search.tolerances import SameWitness, reached
from refsvm._solvers import tuning
from refsvm._solvers.batch import first_witnesses
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.parts import EnclosedParts, PartTerms, can_stack
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.formulations import Single, Solvable
from refsvm._trusted.interval import Interval, interval_of
from refsvm._trusted.kernels import Gram
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import PartCandidate
from refsvm._trusted.rules.judge import (
    kkt_ruling,
)
from refsvm._trusted.verdict import Verdict

Key = TypeVar("Key")

MOST_PARTS, MOST_TERMS, LONGEST = 256, 2**17, 10_000
"""The limits of one pass, on its parts, its terms with their padding, and the terms of one part."""

FINEST_RTOL = 1e-10
"""A pass counts its rounding more roughly than a single proof, and proves nothing narrower."""


class PartSolution(Solution):
    """A solution whose objective and model come from a shared pass. The rest is proven lazily."""

    def __init__(self, problem: Single, witness: Witness, objective: Bounds, b: float) -> None:
        super().__init__(problem, witness)
        self._ends, self._b = objective, b

    @cached_property
    def objective(self) -> Interval:
        return interval_of(self._ends, self.problem._terms.objective_scale)


def batches(parts: Mapping[Key, Solvable]) -> Iterator[list[Key]]:
    """Runs of two parts or more that suit one pass."""
    batch: list[Key] = []
    longest = 0
    for key, part in parts.items():
        length = len(part._terms)
        if length > LONGEST or not can_stack(part._terms):
            continue
        if len(batch) == MOST_PARTS or (len(batch) + 1) * max(longest, length) > MOST_TERMS:
            yield batch
            batch, longest = [], 0
        batch, longest = [*batch, key], max(longest, length)
    if len(batch) > 1:
        yield batch


def solved_together(parts: Mapping[Key, Single], rtol: Fraction) -> Iterator[tuple[Key, Solution]]:
    """Solves parts on one X that differ only in their weights, labels and C."""
    for keys in batches(parts) if rtol >= FINEST_RTOL else ():
        first = parts[keys[0]]._terms
        if first.offsets and first.loss.is_smooth:
            return  # Only the hinge finds its best b for many parts at once.
        job.checkpoint()
        with np.errstate(all="ignore"), one_blas_thread():
            witnesses = first_witnesses([parts[key]._terms for key in keys], Gram())
            found = {key: w for key, w in zip(keys, witnesses, strict=True) if w is not None}
            solutions = []
            with suppress(OutOfReachError):
                solutions = _proven(parts, found, rtol) if found else []
        yield from solutions


def _proven(
    parts: Mapping[Key, Single], witnesses: Mapping[Key, Witness], rtol: Fraction
) -> list[tuple[Key, Solution]]:
    """The solutions that the search would accept: narrow, and with an accurate model."""
    job.report("proving the bounds")
    terms = PartTerms.of([parts[key]._terms for key in witnesses])
    problem, alpha = EnclosedParts(terms), terms.padded([w.alpha for w in witnesses.values()])
    enclosure = enclose_optimum(problem, Witness(alpha))
    objective, point = with_room(enclosure), enclosure.dual
    offset = problem.enclose(problem.best_intercepts(point.values).middle)
    b = offset + point.b - problem.enclose(problem.space.value_at_origin(point.w))
    f = point.values + offset
    surplus = problem.surplus(f)
    off = np.maximum(misfit(terms, alpha, surplus.lo), misfit(terms, alpha, surplus.hi))
    error = off.max(axis=1, keepdims=True, where=terms.is_real, initial=0) + (b.hi - b.lo)

    is_small = terms.is_real.sum(axis=1, keepdims=True) <= tuning.current.small
    is_sharp = enclosure.radius.hi <= VAGUE * np.sqrt(point.norm_squared.lo.clip(0))
    is_good = ~is_small | (is_sharp & (error <= SMALL_MODEL_TOL))
    is_good &= error <= passing_error(problem, f.where(terms.is_real, 0))
    is_good &= (objective.upper - objective.lower).hi <= (objective.lower * rtol).lo
    intercepts = np.broadcast_to(b.middle, is_good.shape)[:, 0].tolist()
    return [
        (key, PartSolution(parts[key], Witness(w.alpha), objective[line, 0], intercepts[line]))
        for line, (key, w) in enumerate(witnesses.items())
        if is_good[line, 0]
    ]


def passed_together(
    pairs: Mapping[Key, tuple[Solvable, Model]], tol: float
) -> Iterator[tuple[Key, Report]]:
    """The parts that pass kkt on their own multipliers, many in one pass. Others need a `Judge`.

    The parts of one pass all pass or are all left, and they share the tolerance that is reached.
    """
    problems = {key: problem for key, (problem, _) in pairs.items()}
    for batch in batches(problems):
        keys = [key for key in batch if PartCandidate.takes(problems[key]._terms, pairs[key][1])]
        if not keys:
            continue
        job.checkpoint()
        reports = []
        with np.errstate(all="ignore"), suppress(OutOfReachError):
            enclosed = EnclosedParts(PartTerms.of([problems[key]._terms for key in keys]))
            candidate = PartCandidate(enclosed, [pairs[key][1] for key in keys])
            ruling = kkt_ruling(candidate, tol, SameWitness(candidate.alpha))
            if ruling is None or ruling.verdict != Verdict.PASS:
                continue
            passed = partial(Report, verdict=Verdict.PASS, rule="kkt", tol=tol)
            passed = partial(passed, achieved=reached(ruling, tol))
            reports = [
                passed(problem=str(problems[key]), guarantee=guarantee, _unit=unit)
                for key, (guarantee, unit) in zip(keys, guarantees_of(ruling, tol), strict=True)
            ]
        yield from zip(keys, reports, strict=False)
