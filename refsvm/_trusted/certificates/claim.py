"""From a certificate's JSON to what it claims. docs/certificates.md is the specification."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.problem_json import read_problem
from refsvm._trusted.certificates.schema import (
    CertificateJson,
    Exact,
    ObjectiveJson,
    ProblemJson,
    WitnessJson,
)
from refsvm._trusted.formulations import (
    ByPairs,
    HardMargin,
    OneVsRest,
    Problem,
    Scored,
    Single,
)

NEWEST_VERSION = 2


@dataclass(frozen=True, eq=False, repr=False)
class Claim:
    problem: Problem
    _witnesses: tuple[Witness | Overlap, ...]
    """One for each part."""
    _delta: float
    """For a precomputed kernel: K + delta I is said to be positive semi-definite."""
    _claim: tuple[Fraction, Fraction] | None
    """The ends between which the optimum is said to lie; None for "not separable"."""
    _is_of_shifted: bool = False
    """Whether the claim is about K + delta I, as in version 1, and not about K."""


def read_claim(stored: CertificateJson) -> Claim:
    if not 1 <= stored.format_version <= NEWEST_VERSION:
        raise InputError(f"the certificate has format_version {stored.format_version}.")
    witnesses = stored.witness if isinstance(stored.witness, list) else [stored.witness]
    documents.require_short(_numbers(stored.problem, witnesses))
    problem = read_problem(stored.problem)
    _require_one_each(problem, witnesses)
    delta = validation.scalar(documents.read_number(stored.delta, "delta"), "delta")
    if not isinstance(delta, float):
        raise InputError("delta must be a number that float64 holds exactly.")
    if delta and not problem.kernel._is_table:
        raise InputError("only a precomputed kernel takes a delta.")
    if isinstance(problem, Scored):
        if len({each.w is None for each in witnesses}) > 1:
            raise InputError("either the witness of every class has a w, or none has.")
        read: tuple[Witness, ...] = (
            Witness.stacked([_read_witness(e, problem) for e in witnesses]),
        )
    else:
        read = tuple(map(_read_witness, witnesses, problem._singles.values()))
    is_of_shifted = bool(delta) and stored.format_version == 1
    if stored.kind == "optimum":
        return Claim(problem, read, delta, _read_ends(stored.objective), is_of_shifted)
    if not isinstance(problem, HardMargin) or stored.objective is not None:
        raise InputError('"not_separable" goes with a hard margin, and with no objective.')
    return Claim(problem, (Overlap(read[0].alpha),), delta, None, is_of_shifted)


def _numbers(problem: ProblemJson, witnesses: list[WitnessJson]) -> Iterator[Exact]:
    """The lists of numbers, which are all that can make the arithmetic long."""
    lists = [*problem.X] if isinstance(problem.X, list) else [problem.X.data]
    lists += [problem.y or [], problem.sample_weight or [], *(problem.class_weight or [])]  # type: ignore[list-item]
    return chain(*lists, *(each.alpha + (each.w or []) for each in witnesses))


def _require_one_each(problem: Problem, witnesses: list[WitnessJson]) -> None:
    """Counted before the parts are made, so that a short file cannot ask for millions of them."""
    classes = len(getattr(problem, "classes", ()))
    needed = classes if isinstance(problem, OneVsRest | Scored) else 1
    needed = math.comb(classes, 2) if isinstance(problem, ByPairs) else needed
    if len(witnesses) != needed:
        raise InputError(f"the problem needs {needed} witnesses, and there are {len(witnesses)}.")
    if isinstance(problem, OneVsRest) and any(len(each.alpha) < classes for each in witnesses):
        raise InputError("each witness needs one alpha for each row of positive weight.")


def _read_witness(stored: WitnessJson, problem: Single | Scored) -> Witness:
    alpha, w = documents.read_numbers(stored.alpha, "alpha"), None
    if stored.w is not None:
        if not problem.kernel._has_weights:
            raise InputError("only the linear kernel takes a w in its witness.")
        w = validation.vector(
            documents.read_numbers(stored.w, "w"), "w", problem.X.shape[1], "column"
        )
    b = validation.scalar(documents.read_number(stored.b, "b"), "b")
    terms = problem._terms
    return Witness(validation.vector(alpha, "alpha", len(terms), "term"), w, b, stored.bits)


def _read_ends(stored: ObjectiveJson | None) -> tuple[Fraction, Fraction]:
    """Every end that is stated is a claim, so the narrowest pair is the one to prove."""

    def ends(*names: str) -> list[Fraction]:
        given = {name: getattr(stored, name, None) for name in names}
        return [
            Fraction(validation.scalar(documents.read_number(end, name), name))
            for name, end in given.items()
            if end is not None
        ]

    lowers, uppers = ends("lower", "exact_lower"), ends("upper", "exact_upper")
    if not (lowers and uppers):
        raise InputError('"optimum" needs an objective with a lower and an upper end.')
    return max(lowers), min(uppers)
