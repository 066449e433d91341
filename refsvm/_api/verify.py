"""The public `verify`."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from refsvm._errors import InputError, UndecidedError
from refsvm._io.certificate import Certificate, load_certificate, parse_certificate
from refsvm._io.report import Finding, Report, shift_notes, undecided
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.mode import ModeError, require_readable
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.certificates.claims import (
    Claim,
    OptimumClaim,
    OverlapClaim,
    TooNarrowError,
    UnsupportedError,
)
from refsvm._trusted.certificates.matching import digest, problem_difference
from refsvm._trusted.certificates.verdicts import VerdictClaim
from refsvm._trusted.formulations import Problem
from refsvm._trusted.formulations.problem import require_problem
from refsvm._trusted.interval import Interval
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
        given = _read(certificate)._claim
    except ModeError as error:
        return undecided("the certificate", "precision", str(error), rule="certificate")
    if problem is None:
        return verified(given)
    return verified(given, "the problem that was given", problem_difference(given.problem, problem))


def own_report(claim: Claim) -> Report:
    """What refsvm's own checker finds."""
    report = partial(Report, problem=str(claim.problem), rule="certificate")
    try:
        return report(verdict=Verdict.PASS, optimum=claim.prove())
    except TooNarrowError as error:
        findings = tuple(_unproven_ends(error.claim, error.proven))
        return report(verdict=Verdict.FAIL, findings=findings, optimum=error.proven)
    except UnsupportedError as error:
        return report(verdict=Verdict.FAIL, findings=(Finding("unsupported_claim", str(error)),))
    except UndecidedError as error:
        code = "precision" if isinstance(error, ModeError) else "not_mercer"
        return undecided(claim.problem, code, str(error), rule="certificate")
    except OutOfReachError as error:
        message = f"float64 cannot settle this, and {error}."
        return undecided(claim.problem, "precision", message, rule="certificate")


def verified(
    claim: Claim,
    source: str = "",
    difference: tuple[str, int | None] | None = None,
    checker: Callable[[Claim], Report] = own_report,
) -> Report:
    """`source` names what the certificate was held against, and `difference` is what that found."""
    problem = claim.problem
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
    report = checker(claim)
    if report.verdict != Verdict.UNDECIDED:
        notes += _meaning(claim, is_proven=report.verdict == Verdict.PASS)
    return replace(report, notes=(*notes, *report.notes))


def _meaning(claim: Claim, is_proven: bool) -> Iterator[str]:
    if isinstance(claim, VerdictClaim):
        what = f"its model's verdict is {claim.verdict}, under rule {claim.rule}"
        yield f"{'proven' if is_proven else 'claimed'}: {what} at tol={claim.tol:g}"
    if claim.is_of_shifted:
        yield f"The claim is about K + delta I for delta = {claim.delta:.3g}, not about K."
    else:
        yield from shift_notes(claim.delta)
    if isinstance(claim, OverlapClaim) and is_proven:
        yield "The classes' convex hulls meet, so no boundary separates them."


def _unproven_ends(claim: OptimumClaim, proven: Interval) -> Iterator[Finding]:
    for end, is_unproven, claimed, bound in (
        ("lower", claim.lower > proven.exact_lower, round_down(claim.lower), proven.lower),
        ("upper", claim.upper < proven.exact_upper, round_up(claim.upper), proven.upper),
    ):
        if is_unproven:
            text = f"the {end} bound {claimed!r} is claimed, and the witness proves only {bound!r}"
            yield Finding("unsupported_claim", text, value=claimed, bound=bound)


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
    return load_certificate(os.fspath(source))
