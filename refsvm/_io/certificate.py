"""Certificates, and their JSON form. docs/certificates.md is the specification."""

from __future__ import annotations

import math
from fractions import Fraction
from pathlib import Path
from typing import Any

import msgspec

from refsvm._errors import InputError
from refsvm._io.json_writing import write_number, write_numbers, write_problem
from refsvm._io.writing import CERTIFICATE, require_replaceable, write_atomically
from refsvm._trusted.arithmetic.mode import require_parsable, require_readable
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.claim import NEWEST_VERSION, Claim, read_claim
from refsvm._trusted.certificates.schema import CertificateJson, ObjectiveJson, WitnessJson
from refsvm._trusted.formulations import Multiclass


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
        return f"<Certificate ({claim}) of {self.problem}>"


def write_certificate(certificate: Certificate) -> CertificateJson:
    """In the oldest version that can say it."""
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
    stored = documents.decode(data, place, CertificateJson, "a refsvm certificate", NEWEST_VERSION)
    return read_certificate(stored, place)


def read_certificate(stored: CertificateJson, place: str) -> Certificate:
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
