"""From a certificate's JSON to what it claims. docs/certificates.md is the specification."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from fractions import Fraction
from typing import Any, TypeVar, cast

import numpy as np

from refsvm._errors import InputError
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Matrix, Numbers
from refsvm._trusted.arithmetic.rationals import rationals
from refsvm._trusted.arithmetic.sparse import dense, is_dense, narrowed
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

OPTIONAL = {"sample_weight", "class_weight"}
DEFAULTS = {"penalty": "l2", "l1_ratio": None}
"""Keys that the first release lacked. They are left out where they have these values."""
WORDS = {"loss", "penalty", "intercept", "degree"}
"""Keys that stand as they are. Any other that is not a list is an exact number."""

_Entry = TypeVar("_Entry")


def read_claim(stored: CertificateJson | VerdictJson) -> Claim:
    if not 1 <= stored.format_version <= NEWEST_VERSION:
        raise InputError(f"the certificate has format_version {stored.format_version}.")
    require_short(stored)
    problem, delta = read_problem(stored.problem), _read_float(stored.delta, "delta")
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


def keys_of(kind: Problem | Kernel | type[Problem | Kernel]) -> set[str]:
    """A formulation's arguments are its keys, and a kernel's fields are."""
    names = getattr(kind, "_arguments", None) or [field.name for field in fields(cast(Any, kind))]
    return set(names) - {"X", "y", "kernel"}


def read_kernel(stored: KernelJson) -> Kernel:
    kind, parameters = _read_arguments(stored, KERNELS, "The kernel's type")
    return kind(**parameters)


def read_problem(stored: ProblemJson) -> Problem:
    kind, parameters = _read_arguments(stored, FORMULATIONS, "The problem's type")
    if stored.sample_weight is not None:
        parameters["sample_weight"] = read_numbers(stored.sample_weight, "sample_weight")
    if stored.class_weight is not None:
        parameters["class_weight"] = {
            label: read_number(weight, "a class_weight") for label, weight in stored.class_weight
        }
        if len(parameters["class_weight"]) < len(stored.class_weight):
            raise InputError("class_weight names a label twice.")
    if kind._has_y != (stored.y is not None):
        verb = "needs" if kind._has_y else "does not take"
        raise InputError(f'type "{stored.type}" {verb} the key "y".')
    if stored.y is not None:
        if kind._has_targets and bool in set(map(type, stored.y)):
            raise InputError("y must hold numbers, and not true or false.")
        parameters["y"] = read_numbers(stored.y, "y") if kind._has_targets else stored.y
    X = read_matrix(stored.X, "X")
    return kind(X, kernel=read_kernel(stored.kernel), **parameters)


def _read_arguments(
    stored: KernelJson | ProblemJson, kinds: Mapping[str, Any], what: str
) -> tuple[Any, dict[str, Any]]:
    """The class that `type` names, and the arguments of its constructor."""
    kind = kinds[validation.choice(stored.type, what, kinds)]
    names = set(stored.__struct_fields__) - {"type", "kernel", "X", "y"}
    given = {name: getattr(stored, name) for name in names if getattr(stored, name) is not None}
    if missing := keys_of(kind) - OPTIONAL - DEFAULTS.keys() - given.keys():
        raise InputError(f'type "{stored.type}" needs the key "{min(missing)}".')
    if unknown := given.keys() - keys_of(kind):
        raise InputError(f'type "{stored.type}" does not take the key "{min(unknown)}".')
    numbers = given.keys() - WORDS - OPTIONAL
    return kind, given | {name: read_number(given[name], name) for name in numbers}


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
    model = Model(kernel=kernel, coef=coef, b=b, n_features=width)
    fits = kernel._has_weights and len(coef) == width
    if stored.rows is not None:
        if len(stored.rows) != len(coef) or max(stored.rows, default=0) >= count:
            raise InputError("a function's rows must be rows of X, one for each coef.")
        rows = np.array(stored.rows, np.intp)
        model, fits = replace(model, rows=rows, centres=kernel._points(X, rows)), True
    if stored.centres is not None:
        centres = X[:0] if stored.centres == [] else read_matrix(stored.centres, "centres")
        centres = validation.matrix(centres, "centres")
        model = replace(model, centres=centres)
        fits = centres.shape == (len(coef), width) and not kernel._is_table
    if not fits:
        raise InputError("a function's coef, centres and rows do not fit each other and X.")
    if stored.rows is not None and stored.centres is not None:
        if (placed := on_named_rows(X, model)) is None:
            raise InputError("a function's centres are not near the distinct rows that it names.")
        return placed
    return model


def on_named_rows(X: Matrix, model: Model) -> Model | None:
    """The model with its rounded centres taken for its rows, unless they may well be other rows.

    Each centre must be within 1/64 of X's largest entry from its row, and no row may be less than
    half as far from it. Otherwise a right model could be failed by swapping two names.
    """
    assert model.centres is not None and model.rows is not None
    X, centres = narrowed(X, model.centres)
    # Floats could not tell apart exact numbers that are long, or that are beyond their range.
    read = rationals if object in (X.dtype, centres.dtype) else dense
    columns, largest = X if is_dense(X) else X.tocsc(), read(abs(X).max()).item()
    if len(np.unique(model.rows)) < len(model.rows):
        return None
    with np.errstate(over="ignore"):
        for k, named in enumerate(model.rows):
            centre = read(centres[[k]])[0]
            errors = abs(read(X[[named]])[0] - centre)
            j, error = errors.argmax(), errors.max()
            if 64 * error > largest:
                return None
            near = 2 * abs(read(columns[:, [j]]) - centre[j]) < error if error else []
            if any(2 * abs(read(X[[row]]) - centre).max() < error for row in np.flatnonzero(near)):
                return None
    return replace(model, _digits=17, _leeway=math.inf)
