"""A certificate, as a question to the checker of Checker.v.

Coq's verdict is about the problem as it is written here, so that much of this file is trusted.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from refsvm._study.coq.script import Script, Written, listed, record
from refsvm._study.coq.witnesses import NOTHING, Points, factor_of, points_of
from refsvm._trusted import formulations
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Indices, Matrix, Rationals
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.sparse import dense, on_used_columns
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.certificates.claim import Claim
from refsvm._trusted.formulations.elastic_net import ElasticNet
from refsvm._trusted.formulations.losses import HARD, HINGE, SQUARED_HINGE
from refsvm._trusted.formulations.penalties import HalfSquaredNorm
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram, Linear, Polynomial, Precomputed

MAX_ENTRIES = 100_000
"""Rows times columns, of which those that are 0 in a sparse matrix are not counted."""
MAX_TERMS, MAX_KERNEL_TERMS, MAX_PARTS = 3_000, 300, 100

FORMULATIONS = (
    formulations.HardMargin,
    formulations.SoftMargin,
    formulations.Hinge,
    formulations.Regression,
    formulations.OneVsRest,
    formulations.OneVsOne,
    formulations.NuSoftMargin,
    formulations.NuOneVsOne,
    formulations.NuRegression,
    formulations.OneClass,
)
"""Named one by one, so that a new formulation is left out until its terms are known to fit."""
KERNELS = Linear, Polynomial, Precomputed
PENALTIES = HalfSquaredNorm, ElasticNet
LOSSES = {HINGE: "Hinge", SQUARED_HINGE: "Squared", HARD: "Hard"}


class Data(NamedTuple):
    """The `space` of Certificate.v, which all parts share."""

    space: Written
    place: Indices
    """For each row of X, its row there."""
    steps: int = 0
    """What one value of the kernel takes."""
    table: Rationals | None = None
    """What must be shown to be positive semi-definite."""


def not_covered(claim: Claim) -> str | None:
    """The name of what Coq's checker cannot take, if there is any such thing."""
    problem = claim.problem
    if type(problem.kernel) not in KERNELS:
        return f"the {type(problem.kernel).__name__} kernel, whose values are not rational"
    if type(problem) not in FORMULATIONS:
        return f"the formulation {type(problem).__name__}"
    terms = next(iter(problem._singles.values()))._terms
    if terms.loss not in LOSSES:
        return f"the {type(terms.loss).__name__.removesuffix('Loss').lower()} loss"
    is_linear = problem.kernel._has_weights
    if type(terms.penalty) not in PENALTIES or (terms.penalty.is_sparse and not is_linear):
        return f"the penalty {type(terms.penalty).__name__}"
    return None


def question(claim: Claim) -> str:
    """A Coq module that prints the verdict. Raises OutOfReachError beyond the limits."""
    columns, X = _used_columns(claim.problem.X)
    _require_at_most(len(claim._witnesses), MAX_PARTS, "parts")
    _require_at_most(X.shape[0] * X.shape[1], MAX_ENTRIES, "entries in X")
    X, kernel = dense(X), claim.problem.kernel
    parts = [replace(part._terms, X=X) for part in claim.problem._singles.values()]
    most = MAX_TERMS if kernel._has_weights else MAX_KERNEL_TERMS
    _require_at_most(max(len(X), *map(len, parts)), most, "rows or terms, under this kernel")

    script, gram = Script(), kernel._admit(X, claim._delta)
    is_lifted = bool(gram.delta) and not claim._is_of_shifted
    data = _data(script, parts[0], gram, is_lifted)
    problems = [_problem(script, terms, data) for terms in parts]
    if claim._claim is None:
        (overlap,) = claim._witnesses
        assert isinstance(overlap, Overlap)
        points = Points(exact.rationals(overlap.weights), NOTHING, NOTHING)
        witness = _witness(script, parts[0], problems[0], data, points, _table_proof(script))
        return _asking(script, f"check_overlap {problems[0]} {witness}")

    proof, pairs = _table_proof(script, data.table, gram.delta * is_lifted, len(parts)), []
    for terms, problem, given in zip(parts, problems, claim._witnesses, strict=True):
        assert isinstance(given, Witness)
        given = given if given.w is None else replace(given, w=given.w[columns])
        points = points_of(terms, gram, given, is_lifted)
        pairs.append(f"({problem}, {_witness(script, terms, problem, data, points, proof)})")
    ends = (str(script.number(each)) for each in (parts[0].objective_scale, *claim._claim))
    return _asking(script, f"check_optimum {listed(pairs)} {' '.join(ends)}")


def _asking(script: Script, term: str) -> str:
    return "\n".join([*script.lines, f"Eval vm_compute in {term}.", ""])


def _require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise OutOfReachError(f"it has {count:,} {what}, and the limit is {limit:,}")


def _used_columns(X: Matrix) -> tuple[Indices, Matrix]:
    """A column of zeros changes no dot product."""
    if isinstance(X, np.ndarray):
        return np.arange(X.shape[1]), X
    used, (narrow,) = on_used_columns(X)
    return used if len(used) else np.arange(1), narrow


def _data(script: Script, terms: Terms, gram: Gram, is_lifted: bool) -> Data:
    """A penalised intercept is one more feature, or adds its square to the kernel."""
    kernel, intercept, each_row = terms.kernel, terms.intercept, np.arange(terms.X.shape[0])
    if isinstance(kernel, Precomputed):
        return _table(script, exact.rationals(gram.table), gram.delta, terms, is_lifted)
    X = exact.rationals(terms.X)
    if not isinstance(kernel, Polynomial):
        if intercept.scaling:
            X = np.c_[X, exact.rationals([intercept.scaling] * len(X))]
        rows = script.matrix(X)
        ratio = script.optional(terms.penalty.l1_ratio or None)
        return Data(Written(f"Features {X.shape[1]}%nat {rows} {ratio}", rows.bits), each_row)
    rows = script.matrix(X)
    given = kernel.coef0 if kernel.degree else 0, kernel.gamma, intercept.constant
    coef0, gamma, added = map(script.number, given)
    bits = kernel.degree * (2 * rows.bits + gamma.bits + coef0.bits) + added.bits
    space = f"Polynomial {X.shape[1]}%nat {rows} {kernel.degree}%nat {coef0} {gamma} {added}"
    return Data(Written(space, bits), each_row, X.shape[1] * (rows.bits + 16) ** 2 + bits**2 // 2)


def _table(script: Script, K: Rationals, delta: float, terms: Terms, is_lifted: bool) -> Data:
    """Rows that are the same point are kept once, since they would make the table singular."""
    K, place = K + exact.rational(terms.intercept.constant), np.arange(len(K))
    shifted = K + exact.rationals(np.eye(len(K)) * delta)
    if not delta:
        first: dict[tuple[object, ...], int] = {}
        twin = [first.setdefault(tuple(row), number) for number, row in enumerate(K)]
        kept, place = np.unique(twin, return_inverse=True)
        shifted = K[np.ix_(kept, kept)]
    rows = script.matrix(np.where(np.tri(len(shifted)), K if is_lifted else shifted, exact.ZERO))
    space = f"{'Indefinite' if is_lifted else 'Table'} {len(shifted)}%nat {rows}"
    return Data(Written(space, rows.bits), place, table=shifted)


def _problem(script: Script, terms: Terms, data: Data) -> Written:
    target, cost = (each(exact.rationals) for each in (terms.target, terms.cost))
    members = np.array([offset.covers(terms.sign) for offset in terms.offsets], dtype=float)
    targets, costs = script.vector(target), script.vector(cost)
    shape = record(
        qterms=len(terms),
        qkind=LOSSES[terms.loss],
        qsign=script.vector(terms.sign),
        qtarget=targets,
        qcost=costs,
        qoffsets=len(terms.offsets),
        qmember=script.matrix(members.reshape(-1, len(terms))),
        qtotal=script.vector(exact.objects([offset.price for offset in terms.offsets])),
    )
    if terms.loss is SQUARED_HINGE:  # Its dual divides by each cost, and the divisors multiply.
        script.multiply(4 * len(terms), len(set(cost)) * costs.bits, 400 + costs.bits)
    problem = record(shape=shape, row=script.indices(data.place[terms.rows]), data=data.space)
    return Written(script.define(problem, "problem"), targets.bits + costs.bits)


def _table_proof(
    script: Script, table: Rationals | None = None, lift: float = 0.0, times: int = 1
) -> dict[str, object]:
    """The fields of a witness that show a table to be positive semi-definite."""
    factor, pivots = (NOTHING.reshape(0, 0), NOTHING) if table is None else factor_of(table)
    rows, weights = script.matrix(factor), script.vector(pivots)
    script.multiply(times * len(factor) * factor.size // 2, rows.bits + weights.bits, rows.bits)
    return {"rank": len(pivots), "factor": rows, "pivots": weights, "lift": script.number(lift)}


def _witness(
    script: Script,
    terms: Terms,
    problem: Written,
    data: Data,
    points: Points,
    table_proof: dict[str, object],
) -> str:
    alpha, point, shifts = map(script.vector, (points.alpha, points.point, points.shifts))
    count, width = len(terms), terms.X.shape[1] if terms.kernel._has_weights else len(terms)
    script.spend(count * width * (data.steps + count))
    script.multiply(count * width, data.space.bits, alpha.bits + point.bits)
    surplus = data.space.bits + point.bits + shifts.bits + problem.bits
    script.multiply(count, surplus, surplus)
    budget = script.optional(points.budget)
    fields = record(alpha=alpha, point=point, shifts=shifts, budget=budget, **table_proof)
    return script.define(fields, "witness")
