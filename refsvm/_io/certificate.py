"""Certificates, and their JSON form. docs/certificates.md is the specification."""

from __future__ import annotations

import math
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np

from refsvm._errors import InputError
from refsvm._io.json_writing import write_matrix, write_number, write_numbers, write_problem
from refsvm._io.writing import CERTIFICATE, require_replaceable, write_atomically
from refsvm._trusted.arithmetic.arrays import Matrix
from refsvm._trusted.arithmetic.mode import require_parsable, require_readable
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.claim import NEWEST_VERSION, Claim, Evidence, read_claim
from refsvm._trusted.certificates.schema import (
    CertificateJson,
    DirectionJson,
    EvidenceJson,
    Exact,
    FunctionJson,
    ObjectiveJson,
    VerdictJson,
    WitnessJson,
)
from refsvm._trusted.formulations import Multiclass
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import maps_to_rows
from refsvm._trusted.verdict import Verdict


class Certificate(Claim):
    """A problem, a claim about it, and the witness from which `verify` proves the claim again."""

    def to_dict(self) -> dict[str, Any]:
        """The certificate as plain JSON values."""
        text = self.to_json().encode()
        require_parsable(text)
        return msgspec.json.decode(text)

    def to_json(self) -> str:
        require_readable(self)
        return documents.encode(write_certificate(self)).decode()

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the JSON form. Without `force`, it replaces no file but another certificate."""
        if not force:
            require_replaceable(path, CERTIFICATE, "force=True")
        write_atomically(path, self.to_json().encode())

    def __repr__(self) -> str:
        claim = "not separable" if self._claim is None else "the optimum"
        if self._verdict is not None:
            claim = f"a model's {self._verdict.verdict}"
        return f"<Certificate ({claim}) of {self.problem}>"


def write_certificate(certificate: Certificate) -> CertificateJson | VerdictJson:
    """The certificate is written in the oldest version of the format that can hold it."""
    if (said := certificate._verdict) is not None:
        X = certificate.problem.X
        return VerdictJson(
            format_version=3,
            kind="verdict",
            verdict="pass" if said.verdict == Verdict.PASS else "fail",
            rule=cast(Any, said.rule),
            tol=said.tol,
            delta=certificate._delta,
            tilt=None if said.tilt is None else write_numbers(said.tilt),
            problem=write_problem(certificate.problem),
            model=[line for model in said.models for line in _write_function(model, X)],
            witness=[_write_evidence(each, X) if each else None for each in said.evidence],
        )
    witnesses = [written for each in certificate._witnesses for written in _write_witness(each)]
    is_about_k = certificate._delta and not certificate._is_of_shifted
    return CertificateJson(
        format_version=2 if is_about_k else certificate.problem._format_version,
        kind="not_separable" if certificate._claim is None else "optimum",
        objective=None if certificate._claim is None else _write_claim(*certificate._claim),
        delta=certificate._delta,
        problem=write_problem(certificate.problem),
        witness=witnesses if isinstance(certificate.problem, Multiclass) else witnesses[0],
    )


def parse_certificate(data: bytes, place: str) -> Certificate:
    shapes: list[type[CertificateJson | VerdictJson]] = [CertificateJson, VerdictJson]
    stored = documents.decode_any(data, place, shapes, "a refsvm certificate", NEWEST_VERSION)
    return read_certificate(stored, place)


def read_certificate(stored: CertificateJson | VerdictJson, place: str) -> Certificate:
    try:
        return Certificate(**vars(read_claim(stored)))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _write_witness(witness: Witness | Overlap) -> list[WitnessJson]:
    """Where each class has a score, each class has an entry."""
    if isinstance(witness, Overlap):
        return [WitnessJson(alpha=write_numbers(witness.weights))]
    return [
        WitnessJson(
            alpha=write_numbers(line.alpha),
            w=None if line.w is None else write_numbers(line.w),
            b=write_number(line.b) or 0,
            bits=line.bits,
        )
        for line in witness.lines()
    ]


def _write_claim(lower: Fraction, upper: Fraction) -> ObjectiveJson:
    below, above = round_down(lower), round_up(upper)
    return ObjectiveJson(
        lower=below if below > -math.inf else write_number(lower),
        upper=above if above < math.inf else None,
        exact_lower=None if below == lower else write_number(lower),
        exact_upper=None if above == upper else write_number(upper),
    )


def _write_evidence(evidence: Evidence, X: Matrix) -> EvidenceJson:
    stated: dict[str, Any] = {name: _outward(*ends) for name, ends in evidence.stated.items()}
    stored = EvidenceJson(anchor=list(evidence.anchor), **stated)
    if evidence.multipliers is not None:
        stored.multipliers = list(map(write_numbers, np.atleast_2d(evidence.multipliers)))
    if evidence.direction is not None:
        margin, lines = (
            write_number(evidence.margin) or None,
            _write_function(evidence.direction, X),
        )
        stored.direction = [
            DirectionJson(**msgspec.structs.asdict(f), margin=margin) for f in lines
        ]
    if evidence.optimum is not None:
        stored.optimum = _write_witness(evidence.optimum)
    return stored


def _outward(lower: Fraction, upper: Fraction) -> tuple[Exact, Exact]:
    """The two ends, rounded outward to floats unless they are beyond the range of those."""
    below, above = round_down(lower), round_up(upper)
    return (below, above) if math.isfinite(below - above) else (str(lower), str(upper))


def _write_function(model: Model, X: Matrix) -> list[FunctionJson]:
    """One entry per score. Centres that are exactly training rows are given by their numbers."""
    if model.coef.ndim == 2:
        lines = zip(model.coef, np.asarray(model.b).ravel(), strict=True)
        return [FunctionJson(write_numbers(w), write_number(b)) for w, b in lines]
    stored = FunctionJson(write_numbers(model.coef), write_number(model.b))
    if model.kernel._is_table:
        stored.rows = rows = np.asarray(model.centres, np.intp).tolist()
        if model.rows is None:  # A row that is named twice says that they are no multipliers.
            stored.rows, stored.coef = rows + rows[:1], stored.coef + [0] * len(rows[:1])
    elif model.centres is not None:
        if model.rows is not None and maps_to_rows(X, model):
            stored.rows = model.rows.tolist()
        if stored.rows is None or model._digits is not None:
            stored.centres = write_matrix(model.centres) if len(model.coef) else []
    return [stored]
