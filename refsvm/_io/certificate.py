"""Certificates, and their JSON form. docs/certificates.md is the specification."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import msgspec

from refsvm._errors import InputError
from refsvm._io.files import write_atomically
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.problem_json import read_problem, write_problem
from refsvm._trusted.certificates.schema import CertificateJson, ObjectiveJson, WitnessJson
from refsvm._trusted.formulations import HardMargin, Single
from refsvm._trusted.formulations.multiclass import Multiclass, Problem
from refsvm._trusted.kernels import Linear, Precomputed

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """A problem, a claim about it, and the witness from which `verify` proves the claim again."""

    problem: Problem
    _witnesses: tuple[Witness | Overlap, ...]
    _delta: float
    _claim: tuple[Fraction, Fraction] | None
    """The ends between which the optimum is said to lie; None for "not separable"."""

    def to_dict(self) -> dict[str, Any]:
        """The certificate as plain JSON values."""
        return msgspec.json.decode(self.to_json())

    def to_json(self) -> str:
        return documents.encode(write_certificate(self)).decode()

    def save(self, path: str | Path) -> None:
        """Write the JSON form. A failure leaves an existing file whole."""
        write_atomically(path, self.to_json().encode())

    def __repr__(self) -> str:
        claim = "not separable" if self._claim is None else "the optimum"
        return f"<Certificate ({claim}) of {self.problem}>"


def parts_of(problem: Problem) -> list[Single]:
    return list(problem.parts.values()) if isinstance(problem, Multiclass) else [problem]


def write_certificate(certificate: Certificate) -> CertificateJson:
    witnesses = [_write_witness(witness) for witness in certificate._witnesses]
    return CertificateJson(
        format_version=FORMAT_VERSION,
        kind="not_separable" if certificate._claim is None else "optimum",
        objective=None if certificate._claim is None else _write_claim(*certificate._claim),
        delta=certificate._delta,
        problem=write_problem(certificate.problem),
        witness=witnesses if isinstance(certificate.problem, Multiclass) else witnesses[0],
    )


def parse_certificate(data: bytes, place: str) -> Certificate:
    stored = documents.decode(data, place, CertificateJson, "a refsvm certificate", FORMAT_VERSION)
    return read_certificate(stored, place)


def read_certificate(stored: CertificateJson, place: str) -> Certificate:
    try:
        return _read(stored)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _read(stored: CertificateJson) -> Certificate:
    problem = read_problem(stored.problem)
    witnesses = stored.witness if isinstance(stored.witness, list) else [stored.witness]
    classes = len(getattr(problem, "classes", ()))
    needed = {"one_vs_rest": classes, "one_vs_one": math.comb(classes, 2)}.get(
        stored.problem.type, 1
    )
    if len(witnesses) != needed:
        raise InputError(f"the problem needs {needed} witnesses, and there are {len(witnesses)}.")
    if stored.problem.type == "one_vs_rest" and any(len(w.alpha) < classes for w in witnesses):
        raise InputError("each witness needs one alpha for each row of positive weight.")
    if stored.delta and not isinstance(problem.kernel, Precomputed):
        raise InputError("only a precomputed kernel takes a delta.")
    read = [_read_witness(*pair) for pair in zip(witnesses, parts_of(problem), strict=True)]
    if stored.kind == "optimum":
        return Certificate(problem, tuple(read), stored.delta, _read_claim(stored.objective))
    if not isinstance(problem, HardMargin) or stored.objective is not None:
        raise InputError('"not_separable" goes with a hard margin, and with no objective.')
    return Certificate(problem, (Overlap(read[0].alpha),), stored.delta, None)


def _write_witness(witness: Witness | Overlap) -> WitnessJson:
    if isinstance(witness, Overlap):
        return WitnessJson(alpha=documents.write_numbers(witness.weights))
    return WitnessJson(
        alpha=documents.write_numbers(witness.alpha),
        w=None if witness.w is None else documents.write_numbers(witness.w),
        b=documents.write_number(witness.b) or 0,
        bits=witness.bits,
    )


def _read_witness(stored: WitnessJson, problem: Single) -> Witness:
    alpha, w = documents.read_numbers(stored.alpha, "alpha"), None
    if stored.w is not None:
        if not isinstance(problem.kernel, Linear):
            raise InputError("only the linear kernel takes a w in its witness.")
        w = validation.vector(
            documents.read_numbers(stored.w, "w"), "w", problem.X.shape[1], "column"
        )
    b = validation.scalar(documents.read_number(stored.b, "b"), "b")
    return Witness(
        validation.vector(alpha, "alpha", len(problem._terms), "term"), w, b, stored.bits
    )


def _write_claim(lower: Fraction, upper: Fraction) -> ObjectiveJson:
    below, above = round_down(lower), round_up(upper)
    return ObjectiveJson(
        lower=below,
        upper=above if above < math.inf else None,
        exact_lower=None if below == lower else documents.write_number(lower),
        exact_upper=None if above == upper else documents.write_number(upper),
    )


def _read_claim(stored: ObjectiveJson | None) -> tuple[Fraction, Fraction]:
    """Every end that is stated is a claim, so the narrowest pair is the one to prove."""

    def ends(*names: str) -> list[Fraction]:
        given = [(getattr(stored, name, None), name) for name in names]
        return [Fraction(documents.read_number(*pair)) for pair in given if pair[0] is not None]

    lowers, uppers = ends("lower", "exact_lower"), ends("upper", "exact_upper")
    if not (lowers and uppers):
        raise InputError('"optimum" needs an objective with a lower and an upper end.')
    return max(lowers), min(uppers)
