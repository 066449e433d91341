"""The public `verify`."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from refsvm._errors import InputError, UndecidedError
from refsvm._io.certificate import Certificate, parse_certificate
from refsvm._io.files import place_of, read_bytes
from refsvm._io.report import Finding, Report, shift_notes, undecided
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.mode import ModeError, require_readable
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.certificates.matching import digest, problem_difference
from refsvm._trusted.certificates.proving import Proof, prove
from refsvm._trusted.formulations import Problem
from refsvm._trusted.formulations.problem import require_problem
from refsvm._trusted.verdict import Verdict


def verify(
    certificate: Certificate | Mapping[str, Any] | str | os.PathLike[str],
    *,
    problem: Problem | None = None,
) -> Report:
    """Prove a certificate's claim again from its witness. No solver runs.

    The report passes if the claim is proven, also where the claim is that a model fails.
    It takes a Certificate, its `to_dict()` or `to_json()` form, or the path of a saved one. The
    claim is about the data that the certificate holds. Given a `problem`, it fails unless that is
    the certificate's own problem: the same rows, labels, kernel and costs.
    """
    if problem is not None:
        require_problem(problem)
    try:
        require_readable(certificate, problem)
        given = _read(certificate)
    except ModeError as error:
        return undecided("the certificate", "precision", str(error), rule="certificate")
    if problem is None:
        return verified(given)
    return verified(given, "the problem that was given", problem_difference(given.problem, problem))


def verified(
    certificate: Certificate,
    source: str = "",
    difference: tuple[str, int | None] | None = None,
    checker: Callable[[Certificate], Report] | None = None,
) -> Report:
    """`source` names what the certificate was held against, and `difference` is what that found.

    A `checker` takes the place of refsvm's own.
    """
    problem = certificate.problem
    notes = ["data: {:,} x {:,}, sha256 {}".format(*problem.X.shape, digest(problem))]
    if difference is not None:
        text, row = difference
        return Report(
            verdict=Verdict.FAIL,
            problem=source,
            rule="certificate",
            findings=(Finding("other_problem", text, row=row),),
            notes=(f"the certificate is about {problem}", *notes),
        )
    if source:
        notes.append(f"that is exactly {source}")
    report = (checker or own_report)(certificate)
    if report.verdict != Verdict.UNDECIDED:
        notes += _meaning(certificate, report.verdict)
    return replace(report, notes=(*notes, *report.notes))


def own_report(certificate: Certificate) -> Report:
    """What refsvm's own checker finds."""
    try:
        proof = prove(certificate)
    except UndecidedError as error:
        code = "precision" if isinstance(error, ModeError) else "not_mercer"
        return undecided(certificate.problem, code, str(error), rule="certificate")
    except OutOfReachError as error:
        message = f"float64 cannot settle this, and {error}."
        return undecided(certificate.problem, "precision", message, rule="certificate")
    return Report(
        verdict=proof.verdict,
        problem=str(certificate.problem),
        rule="certificate",
        findings=tuple(_findings(certificate, proof)),
        optimum=proof.optimum,
    )


def _meaning(certificate: Certificate, verdict: Verdict) -> tuple[str, ...]:
    notes = shift_notes(certificate._delta)
    if certificate._is_of_shifted:
        notes = (
            f"The claim is about K + delta I for delta = {certificate._delta:.3g}, not about K.",
        )
    if (said := certificate._verdict) is not None:
        status = "proven" if verdict == Verdict.PASS else "claimed"
        claim = f"its model's verdict is {said.verdict}, under rule {said.rule} at tol={said.tol:g}"
        notes = (f"{status}: {claim}", *notes)
    elif certificate._claim is None and verdict == Verdict.PASS:
        notes += ("The classes' convex hulls meet, so no boundary separates them.",)
    return notes


def _findings(certificate: Certificate, proof: Proof) -> Iterator[Finding]:
    if proof.flaw is not None:
        yield Finding("unsupported_claim", proof.flaw)
    if proof.optimum is not None and certificate._claim is not None:
        (lower, upper), proven = certificate._claim, proof.optimum
        if lower > proven.exact_lower:
            yield _unsupported("lower", round_down(lower), proven.lower)
        if upper < proven.exact_upper:
            yield _unsupported("upper", round_up(upper), proven.upper)


def _unsupported(end: str, claimed: float, proven: float) -> Finding:
    message = f"the {end} bound {claimed!r} is claimed, and the witness proves only {proven!r}"
    return Finding("unsupported_claim", message, value=claimed, bound=proven)


def _read(source: object) -> Certificate:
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
