"""From a certificate's JSON to what it claims. docs/certificates.md is the specification."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from fractions import Fraction
from typing import Any, TypeVar, cast

import numpy as np
from msgspec import structs

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Numbers
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.certificates.claims import Claim, OptimumClaim, OverlapClaim
from refsvm._trusted.certificates.documents import (
    read_matrix,
    read_number,
    read_numbers,
    read_scalar,
    read_vector,
    require_short,
)
from refsvm._trusted.certificates.matching import is_on_named_rows
from refsvm._trusted.certificates.schema import (
    CertificateJson,
    EvidenceJson,
    Exact,
    FunctionJson,
    KernelJson,
    ObjectiveJson,
    ProblemJson,
    VerdictJson,
    WitnessJson,
)
from refsvm._trusted.certificates.verdicts import STATED, Evidence, VerdictClaim
from refsvm._trusted.formulations import (
    FORMULATIONS,
    ByPairs,
    HardMargin,
    Multiclass,
    Problem,
    Scored,
    Solvable,
)
from refsvm._trusted.kernels import KERNELS, Kernel
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.verdict import Verdict

NEWEST_VERSION = 3

OPTIONAL = {"sample_weight", "class_weight", "penalty", "l1_ratio"}
WORDS = {"loss", "penalty", "intercept", "degree"}
"""These keys stand as they are. Any other that is not a list is an exact number."""

_Kind = TypeVar("_Kind", bound=Problem | Kernel)
_Entry = TypeVar("_Entry")


def read_claim(stored: CertificateJson | VerdictJson) -> Claim:
    if not 1 <= stored.format_version <= NEWEST_VERSION:
        raise InputError(f"the certificate has format_version {stored.format_version}.")
    require_short(stored)
    problem = _built(stored.problem, FORMULATIONS, "The problem's type")
    delta = _read_float(stored.delta, "delta")
    if delta and not problem.kernel._is_table:
        raise InputError("only a precomputed kernel takes a delta.")
    if isinstance(stored, VerdictJson):
        return _read_verdict(stored, problem, delta)
    given = stored.witness if isinstance(stored.witness, list) else [stored.witness]
    witnesses = tuple(_read_witness(*each) for each in _by_part(given, problem, "witnesses"))
    is_of_shifted = bool(delta) and stored.format_version == 1
    if stored.kind == "optimum":
        lower, upper = _read_ends(stored.objective)
        return OptimumClaim(problem, delta, witnesses, lower, upper, is_of_shifted=is_of_shifted)
    if not isinstance(problem, HardMargin) or stored.objective is not None:
        raise InputError('"not_separable" goes with a hard margin, and with no objective.')
    return OverlapClaim(problem, delta, Overlap(witnesses[0].alpha), is_of_shifted=is_of_shifted)


def keys_of(kind: Problem | Kernel | type) -> set[str]:
    """The keys that state a kernel, or that state a problem beside its data and its kernel."""
    return _every_key(kind) - {"X", "y", "kernel"}


def read_kernel(stored: KernelJson) -> Kernel:
    return _built(stored, KERNELS, "The kernel's type")


def _every_key(kind: Problem | Kernel | type) -> set[str]:
    """A formulation's arguments are its keys, and a kernel's fields are."""
    return set(getattr(kind, "_arguments", None) or (each.name for each in fields(cast(Any, kind))))


def _built(stored: KernelJson | ProblemJson, kinds: Mapping[str, type[_Kind]], what: str) -> _Kind:
    """Calls the constructor that `type` names, which validates the other keys."""
    given = {name: value for name, value in structs.asdict(stored).items() if value is not None}
    kind = kinds[validation.choice(given.pop("type"), what, kinds)]
    if missing := _every_key(kind) - OPTIONAL - given.keys():
        raise InputError(f'type "{stored.type}" needs the key "{min(missing)}".')
    if unknown := given.keys() - _every_key(kind):
        raise InputError(f'type "{stored.type}" does not take the key "{min(unknown)}".')
    has_targets = getattr(kind, "_has_targets", False)
    return kind(**{name: _read_argument(name, x, has_targets) for name, x in given.items()})


def _read_argument(name: str, value: Any, has_targets: bool) -> object:
    if name in WORDS or (name == "y" and not has_targets):
        return value
    if name == "kernel":
        return read_kernel(value)
    if name == "X":
        return read_matrix(value, name)
    if name == "class_weight":
        if len(dict(value)) < len(value):
            raise InputError("class_weight names a label twice.")
        return {label: read_number(weight, "a class_weight") for label, weight in value}
    if name == "y" and bool in set(map(type, value)):
        raise InputError("y must hold numbers, and not true or false.")
    return read_numbers(value, name) if isinstance(value, list) else read_number(value, name)


def _by_part(
    entries: list[_Entry], problem: Problem, what: str
) -> list[tuple[list[_Entry], Solvable]]:
    """A file has an entry for each class or pair. Scores are one part, which gets them all.

    They are counted before the parts are made, so that a short file cannot ask for millions.
    """
    needed = len(problem.classes) if isinstance(problem, Multiclass) else 1
    needed = math.comb(needed, 2) if isinstance(problem, ByPairs) else needed
    if len(entries) != needed:
        raise InputError(f"the problem needs {needed} {what}, and there are {len(entries)}.")
    if isinstance(problem, Scored):
        return [(entries, problem)]
    return [([each], part) for each, part in zip(entries, problem._solvables.values(), strict=True)]


def _read_float(value: Exact, name: str) -> float:
    if not isinstance(number := read_scalar(value, name), float):
        raise InputError(f"{name} must be a number that float64 holds exactly.")
    return number


def _read_witness(lines: list[WitnessJson], part: Solvable) -> Witness:
    def read(stored: WitnessJson) -> Witness:
        if stored.w is not None and not part.kernel._has_weights:
            raise InputError("only the linear kernel takes a w in its witness.")
        w = None if stored.w is None else read_vector(stored.w, "w", part.X.shape[1], "column")
        alpha = read_vector(stored.alpha, "alpha", len(part._terms), "term")
        return Witness(alpha, w, read_scalar(stored.b, "b"), stored.bits)

    if len({each.w is None for each in lines}) > 1:
        raise InputError("either the witness of every class has a w, or none has.")
    return read(lines[0]) if len(lines) == 1 else Witness.stacked(list(map(read, lines)))


def _read_ends(stored: ObjectiveJson | None) -> tuple[Fraction, Fraction]:
    """Every end that is stated is a claim, so the narrowest pair is the one to prove."""

    def ends(*names: str) -> list[Fraction]:
        given = {name: getattr(stored, name, None) for name in names}
        return [Fraction(read_scalar(end, name)) for name, end in given.items() if end is not None]

    lowers, uppers = ends("lower", "exact_lower"), ends("upper", "exact_upper")
    if not (lowers and uppers):
        raise InputError('"optimum" needs an objective with a lower and an upper end.')
    return max(lowers), min(uppers)


def _read_verdict(stored: VerdictJson, problem: Problem, delta: float) -> VerdictClaim:
    if not 0 < (tol := _read_float(stored.tol, "tol")) < 1:
        raise InputError("tol must be between 0 and 1.")
    functions = _by_part(stored.model, problem, "functions in its model")
    parts, tilt = [part for _, part in functions], None
    if len(stored.witness) != len(parts):
        raise InputError(f"the number of witnesses must be {len(parts)}.")
    if stored.tilt is not None:
        is_apt = problem.kernel._is_table and parts[0]._terms.intercept.is_balanced
        if not is_apt or len(stored.tilt) != problem.X.shape[0]:
            raise InputError("tilt needs a precomputed kernel, a free intercept and n entries.")
        tilt = np.array([_read_float(each, "tilt") for each in stored.tilt])
    models = tuple(_read_model(*each) for each in functions)
    evidence = tuple(map(_read_evidence, stored.witness, parts))
    verdict = Verdict(stored.verdict)
    return VerdictClaim(problem, delta, verdict, stored.rule, tol, tilt, models, evidence)


def _read_evidence(stored: EvidenceJson | None, part: Solvable) -> Evidence | None:
    if stored is None:
        return None
    scores = len(part.classes) if isinstance(part, Scored) else 1
    for name in ("multipliers", "direction", "optimum"):
        if (given := getattr(stored, name)) is not None and len(given) != scores:
            raise InputError(f"{name} needs one entry for each score, of which there are {scores}.")
    stated = {
        name: (Fraction(read_scalar(ends[0], name)), Fraction(read_scalar(ends[1], name)))
        for name in STATED
        if (ends := getattr(stored, name)) is not None
    }
    evidence = Evidence(tuple(stored.anchor), stated)
    if stored.multipliers:
        count = len(part._terms)
        lines = [read_vector(line, "multipliers", count, "term") for line in stored.multipliers]
        alpha = lines[0] if scores == 1 else cast(Numbers, np.stack(lines))
        evidence = replace(evidence, multipliers=alpha)
    if stored.direction:
        margins = [read_scalar(line.margin or 0, "margin") for line in stored.direction]
        direction = _read_model(stored.direction, part)
        evidence = replace(evidence, direction=direction, margin=margins[0])
    if stored.optimum:
        evidence = replace(evidence, optimum=_read_witness(stored.optimum, part))
    return evidence


def _read_model(lines: Sequence[FunctionJson], part: Solvable) -> Model:
    models = {place: _read_function(line, part) for place, line in enumerate(lines)}
    if isinstance(part, Scored):
        return MulticlassModel(classes=part.classes, parts=models)._stacked
    return models[0]


def _read_function(stored: FunctionJson, part: Solvable) -> Model:
    kernel, X, (count, width) = part.kernel, part.X, part.X.shape
    coef, b = read_vector(stored.coef, "coef"), read_scalar(stored.b, "b")
    rows, centres, fits = None, None, kernel._has_weights and len(coef) == width
    if stored.rows is not None:
        if len(stored.rows) != len(coef) or max(stored.rows, default=0) >= count:
            raise InputError("a function's rows must be rows of X, one for each coef.")
        rows = np.array(stored.rows, np.intp)
        centres, fits = kernel._points(X, rows), True
    if stored.centres is not None:
        given = X[:0] if stored.centres == [] else read_matrix(stored.centres, "centres")
        centres = validation.matrix(given, "centres")
        fits = centres.shape == (len(coef), width) and not kernel._is_table
    if not fits:
        raise InputError("a function's coef, centres and rows do not fit each other and X.")
    model = Model(kernel=kernel, coef=coef, b=b, n_features=width, centres=centres, rows=rows)
    if stored.rows is None or stored.centres is None:
        return model
    if not is_on_named_rows(X, model):
        raise InputError("a function's centres are not near the distinct rows that it names.")
    # The rules are to take the rounded centres for those rows, with no further test.
    return replace(model, _digits=17, _leeway=math.inf)
