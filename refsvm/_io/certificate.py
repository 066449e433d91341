"""Certificates, and how they are written as JSON. Reading is trusted, and writing is not."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, cast

import msgspec
import numpy as np

from refsvm._errors import InputError
from refsvm._io.files import place_of, read_bytes
from refsvm._io.writing import CERTIFICATE, require_replaceable, write_atomically
from refsvm._trusted import validation
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Labels, Matrix, Number, Numbers
from refsvm._trusted.arithmetic.mode import require_parsable, require_readable
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.certificates import documents
from refsvm._trusted.certificates.claims import Claim, OptimumClaim, OverlapClaim
from refsvm._trusted.certificates.reading import NEWEST_VERSION, WORDS, keys_of, read_claim
from refsvm._trusted.certificates.schema import (
    CertificateJson,
    DirectionJson,
    EvidenceJson,
    Exact,
    FunctionJson,
    KernelJson,
    Label,
    MatrixJson,
    ObjectiveJson,
    ProblemJson,
    SparseJson,
    VerdictJson,
    WitnessJson,
)
from refsvm._trusted.certificates.verdicts import Evidence, VerdictClaim
from refsvm._trusted.formulations import Multiclass, Problem
from refsvm._trusted.kernels import Kernel
from refsvm._trusted.model import Model
from refsvm._trusted.rules.candidate import maps_to_rows
from refsvm._trusted.verdict import Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Certificate:
    """A problem, a claim about it, and the witness from which `verify` proves the claim again."""

    _claim: Claim

    @property
    def problem(self) -> Problem:
        """The problem that the claim is about, with all its rows."""
        return self._claim.problem

    def to_dict(self) -> dict[str, Any]:
        """The certificate as plain JSON values."""
        text = self.to_json().encode()
        require_parsable(text)
        return msgspec.json.decode(text)

    def to_json(self) -> str:
        require_readable(self)
        return documents.encode(_write_claim(self._claim)).decode()

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the JSON form. Without `force`, it replaces no file but another certificate."""
        if not force:
            require_replaceable(path, CERTIFICATE, "force=True")
        write_atomically(path, self.to_json().encode())

    def __repr__(self) -> str:
        what = "the optimum" if isinstance(self._claim, OptimumClaim) else "not separable"
        if isinstance(self._claim, VerdictClaim):
            what = f"a model's {self._claim.verdict}"
        return f"<Certificate ({what}) of {self.problem}>"


def load_certificate(path: str) -> Certificate:
    return parse_certificate(read_bytes(path), place_of(path))


def parse_certificate(data: bytes, place: str) -> Certificate:
    shapes: list[type[CertificateJson | VerdictJson]] = [CertificateJson, VerdictJson]
    stored = documents.decode(data, place, shapes, "a refsvm certificate", NEWEST_VERSION)
    return read_certificate(stored, place)


def read_certificate(stored: CertificateJson | VerdictJson, place: str) -> Certificate:
    try:
        return Certificate(read_claim(stored))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _write_claim(claim: Claim) -> CertificateJson | VerdictJson:
    """It is written in the oldest version of the format that can hold it."""
    problem, X = claim.problem, claim.problem.X
    if isinstance(claim, VerdictClaim):
        return VerdictJson(
            format_version=3,
            kind="verdict",
            verdict="pass" if claim.verdict == Verdict.PASS else "fail",
            rule=cast(Literal["auto", "kkt", "gap"], claim.rule),
            tol=claim.tol,
            delta=claim.delta,
            tilt=None if claim.tilt is None else write_numbers(claim.tilt),
            problem=_write_problem(problem),
            model=[line for model in claim.models for line in _write_function(model, X)],
            witness=[_write_evidence(each, X) if each else None for each in claim.evidence],
        )
    if isinstance(claim, OverlapClaim):
        objective, witnesses = None, _write_witness(Witness(claim.overlap.weights))
    elif isinstance(claim, OptimumClaim):
        objective = _write_objective(claim.lower, claim.upper)
        witnesses = [line for each in claim.witnesses for line in _write_witness(each)]
    return CertificateJson(
        format_version=2 if claim.delta and not claim.is_of_shifted else problem._format_version,
        kind="not_separable" if objective is None else "optimum",
        objective=objective,
        delta=claim.delta,
        problem=_write_problem(problem),
        witness=witnesses if isinstance(problem, Multiclass) else witnesses[0],
    )


def _write_witness(witness: Witness) -> list[WitnessJson]:
    """Where each class has a score, each class has an entry."""
    return [
        WitnessJson(
            alpha=write_numbers(line.alpha),
            w=None if line.w is None else write_numbers(line.w),
            b=write_number(line.b) or 0,
            bits=line.bits,
        )
        for line in witness.lines()
    ]


def _write_objective(lower: Fraction, upper: Fraction) -> ObjectiveJson:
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
        lines = _write_function(evidence.direction, X)
        margin = write_number(evidence.margin) or None
        stored.direction = [DirectionJson(f.coef, f.b, f.centres, f.rows, margin) for f in lines]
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


def write_kernel(kernel: Kernel) -> KernelJson:
    return KernelJson(type=kernel._tag, **write_arguments(kernel))


def write_arguments(source: Problem | Kernel) -> dict[str, Any]:
    """All that states a kernel, or a problem but for its data and its kernel."""
    written: dict[str, Any] = {}
    for name in keys_of(source):
        value = getattr(source, name)
        if isinstance(value, Mapping):
            labels = write_labels(exact.objects(list(value)))
            written[name] = list(zip(labels, map(write_number, value.values()), strict=True))
        elif isinstance(value, np.ndarray):
            written[name] = write_numbers(value)
        elif value not in (None, "l2"):  # The first release had no key for its only penalty.
            written[name] = value if name in WORDS else write_number(value)
    return written


def _write_problem(problem: Problem) -> ProblemJson:
    keys = write_arguments(problem)
    if problem._has_targets:
        keys["y"] = write_numbers(problem.y)
    elif problem._has_y:
        keys["y"] = labels = write_labels(problem.y)
        # A pair of a one-vs-one problem leaves out the other classes, which a file does by weight.
        weightless = (name for name, weight in keys.get("class_weight", []) if weight == 0)
        if not (kept := {*problem.classes.tolist(), *weightless}).issuperset(labels):
            weights = zip(labels, keys.get("sample_weight", [1] * len(labels)), strict=True)
            keys["sample_weight"] = [weight if name in kept else 0.0 for name, weight in weights]
    X, kernel = write_matrix(problem.X), write_kernel(problem.kernel)
    return ProblemJson(type=problem._tag, kernel=kernel, X=X, **keys)


def write_number(value: object) -> Exact:
    """A float where one is equal to the value, and otherwise "p/q"."""
    if isinstance(value, float):
        return float(value)
    number = exact.rational(cast(Number, value))
    near = exact.nearest(number)
    if exact.rational(near) == number:
        return near
    text = str(number)
    if len(text) > validation.MAX_DIGITS:
        raise InputError(f"A fraction is longer than the {validation.MAX_DIGITS:,} digits allowed.")
    return text


def write_numbers(values: Numbers) -> list[Exact]:
    return [write_number(value) for value in values] if values.dtype == object else values.tolist()


def write_matrix(X: Matrix) -> MatrixJson:
    if isinstance(X, np.ndarray):
        return [write_numbers(row) for row in X]
    return SparseJson(
        columns=X.shape[1],
        indptr=X.indptr.tolist(),
        indices=X.indices.tolist(),
        data=X.data.tolist(),
    )


def write_labels(labels: Labels) -> list[Label]:
    written = [
        label.item() if isinstance(label, np.generic) else label for label in labels.tolist()
    ]
    for label in written:
        if not isinstance(label, bool | int | float | str):
            raise InputError(f"JSON cannot hold the label {validation.shown(label)}. Use text.")
    return written
