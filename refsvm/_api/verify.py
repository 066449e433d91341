"""The public `verify`. It belongs to the checker, so the import contracts keep every solver out."""

import json
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._io.certificate import Certificate, parse_certificate, parts_of
from refsvm._io.files import place_of, read_bytes
from refsvm._io.report import Finding, Report, Verdict, undecided
from refsvm._trusted.arithmetic.bounds import Bounds, OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.intercept import best_intercepts
from refsvm._trusted.bounds.optimum import Enclosure, UnseparatedError, enclose_optimum
from refsvm._trusted.bounds.overlap import overlap_flaw
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.interval import Interval, interval_of, sum_of
from refsvm._trusted.kernels import RBF
from refsvm._trusted.kernels.mercer import Gram, admit


def verify(certificate: Certificate | Mapping[str, Any] | str | os.PathLike[str]) -> Report:
    """Prove a certificate's claim again from its witness. No solver runs.

    It takes a Certificate, its `to_dict()` or `to_json()` form, or the path of a saved one.
    """
    given = _read(certificate)
    try:
        with np.errstate(all="ignore"):
            gram = admit(given.problem.X, given.problem.kernel, given._delta)
            witness = given._witnesses[0]
            if isinstance(witness, Overlap):
                return _verify_overlap(given, gram, witness)
            return _verify_optimum(given, gram)
    except UndecidedError as error:
        return undecided(given.problem, "not_mercer", str(error), rule="certificate")
    except OutOfReachError as error:
        message = f"float64 cannot settle this, and {error}."
        return undecided(given.problem, "precision", message, rule="certificate")


def _enclosures(
    certificate: Certificate, gram: Gram, scale: int, floats: type[FloatTier]
) -> Iterator[Enclosure]:
    """What each part's witness proves: in `floats` for scale 0, else at `scale` times its bits."""
    for part, witness in zip(parts_of(certificate.problem), certificate._witnesses, strict=True):
        assert isinstance(witness, Witness)
        tier = ExactTier(scale * ExactTier(witness.bits).bits) if scale else floats()
        enclosure = enclose_optimum(EnclosedProblem(part._terms, tier, gram), witness)
        if enclosure.rests_on_shift:
            raise UndecidedError(gram.objection)
        yield enclosure


def _verify_optimum(certificate: Certificate, gram: Gram) -> Report:
    assert certificate._claim is not None
    lower, upper = certificate._claim
    factor = parts_of(certificate.problem)[0]._terms.objective_scale
    proven = None
    scales = (0, 0, 1, 2) if isinstance(certificate.problem.kernel, RBF) else (0, 0, 1)
    for attempt, scale in enumerate(scales):
        floats = ExtendedTier if attempt else FloatTier
        try:
            found = list(_enclosures(certificate, gram, scale, floats))
        except OutOfReachError as error:
            if scale and isinstance(error, UnseparatedError):
                finding = Finding("unsupported_claim", "the witness does not separate the classes")
                return _report(certificate, gram, [finding])
            if scale:
                raise
            continue
        proven = sum_of([interval_of(each.objective, factor) for each in found])
        if lower <= proven.exact_lower and proven.exact_upper <= upper:
            return _report(certificate, gram, [], proven)
        dual = sum_of([interval_of(each.dual_value.maximum(0), factor) for each in found])
        floor = sum_of([interval_of(_least_upper_bound(each), factor) for each in found])
        if lower > dual.exact_upper or upper < floor.exact_lower:
            break
    assert proven is not None
    findings = []
    if lower > proven.exact_lower:
        findings.append(_unsupported("lower", round_down(lower), proven.lower))
    if upper < proven.exact_upper:
        findings.append(_unsupported("upper", round_up(upper), proven.upper))
    return _report(certificate, gram, findings, proven)


def _least_upper_bound(enclosure: Enclosure) -> Bounds:
    """No precision gets a lower one from this witness, though it may choose a better b or scale."""
    setting, point = enclosure.setting, enclosure.primal
    if setting.terms.is_hard:
        return enclosure.dual_value
    try:
        b = best_intercepts(setting, point.values) if setting.terms.is_free else 0
        value = setting.primal(point.norm_squared, setting.surplus(point.values + b))
    except OutOfReachError:
        return enclosure.dual_value
    return value.maximum(enclosure.dual_value)


def _verify_overlap(certificate: Certificate, gram: Gram, overlap: Overlap) -> Report:
    flaw = overlap_flaw(parts_of(certificate.problem)[0]._terms, gram, overlap)
    if flaw is not None:
        return _report(certificate, gram, [Finding("unsupported_claim", flaw)])
    note = "The classes' convex hulls meet, so no boundary separates them."
    return _report(certificate, gram, [], None, note)


def _unsupported(end: str, claimed: float, proven: float) -> Finding:
    message = f"the {end} bound {claimed!r} is claimed, and the witness proves only {proven!r}"
    return Finding("unsupported_claim", message, value=claimed, bound=proven)


def _report(
    certificate: Certificate,
    gram: Gram,
    findings: list[Finding],
    optimum: Interval | None = None,
    *notes: str,
) -> Report:
    return Report(
        verdict=Verdict.FAIL if findings else Verdict.PASS,
        problem=str(certificate.problem),
        rule="certificate",
        findings=tuple(findings),
        optimum=optimum,
        notes=(*gram.notes, *notes),
    )


def _read(source: Any) -> Certificate:
    if isinstance(source, Certificate):
        return source
    if isinstance(source, Mapping):
        try:
            source = json.dumps(dict(source), allow_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"the certificate: is not made of JSON values: {error}.") from None
    if isinstance(source, str) and source.lstrip().startswith("{") and not os.path.exists(source):
        source = source.encode(errors="replace")
    if isinstance(source, bytes):
        return parse_certificate(source, "the certificate")
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a certificate or its path, not a {type(source).__name__}.")
    path = os.fspath(source)
    return parse_certificate(read_bytes(path), place_of(path))
