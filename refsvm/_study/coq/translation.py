"""A certificate, as a question to the checker of Checker.v.

Coq's verdict is about the problem as it is written here, so that much is trusted, with
`forms`, `spaces` and `script`.
"""

from dataclasses import replace

import numpy as np

from refsvm._study.coq.forms import LOSSES, Form, form_of, group_form
from refsvm._study.coq.script import Script, listed, record
from refsvm._study.coq.spaces import Space, space_of, written_out
from refsvm._study.coq.witnesses import NOTHING, Points, factor_of, group_points, points_of
from refsvm._trusted import formulations
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Indices, Matrix, Rationals
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.sparse import dense, on_used_columns
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.certificates.claim import Claim
from refsvm._trusted.formulations.elastic_net import ElasticNet
from refsvm._trusted.formulations.penalties import HalfSquaredNorm
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Linear, Polynomial, Precomputed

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
    formulations.CrammerSinger,
)
"""Named one by one, so that a new formulation is left out until its terms are known to fit."""
KERNELS = Linear, Polynomial, Precomputed
PENALTIES = HalfSquaredNorm, ElasticNet


def not_covered(claim: Claim) -> str | None:
    """The name of what Coq's checker cannot take, if there is any such thing."""
    problem = claim.problem
    if type(problem.kernel) not in KERNELS:
        return f"the {type(problem.kernel).__name__} kernel, whose values are not rational"
    if type(problem) not in FORMULATIONS:
        return f"the formulation {type(problem).__name__}"
    if isinstance(problem, formulations.CrammerSinger):
        return None
    terms = next(iter(problem._singles.values()))._terms
    if terms.loss not in LOSSES:
        return f"the {type(terms.loss).__name__.removesuffix('Loss').lower()} loss"
    is_linear = problem.kernel._has_weights
    if type(terms.penalty) not in PENALTIES or (terms.penalty.is_sparse and not is_linear):
        return f"the penalty {type(terms.penalty).__name__}"
    return None


def question(claim: Claim) -> str:
    """A Coq module that prints the verdict. Raises OutOfReachError beyond the limits."""
    problem, script = claim.problem, Script()
    columns, X = _used_columns(problem.X)
    _require_at_most(len(claim._witnesses), MAX_PARTS, "parts")
    _require_at_most(X.shape[0] * X.shape[1], MAX_ENTRIES, "entries in X")
    X = dense(X)
    witnesses = [
        each if each.w is None else replace(each, w=each.w[..., columns])
        for each in claim._witnesses
        if isinstance(each, Witness)
    ]
    if isinstance(problem, formulations.CrammerSinger):
        rows, classes = replace(problem._terms, X=X), len(problem.classes)
        _require_at_most(len(rows) * classes, MAX_TERMS, "terms")
        _require_at_most(X.size * classes**2, MAX_ENTRIES, "entries in X, for all pairs of classes")
        form, features = group_form(rows, problem._is_own.T)
        points = group_points(rows, problem._is_own, witnesses[0])
        part = _part(script, form, written_out(script, features), points, _table_proof(script))
        return _asking_for_optimum(script, claim, [part], rows)

    parts = [replace(part._terms, X=X) for part in problem._singles.values()]
    most = MAX_TERMS if problem.kernel._has_weights else MAX_KERNEL_TERMS
    _require_at_most(max(len(X), *map(len, parts)), most, "rows or terms, under this kernel")
    gram = problem.kernel._admit(X, claim._delta)
    is_lifted = bool(gram.delta) and not claim._is_of_shifted
    space = space_of(script, parts[0], gram, is_lifted)
    if isinstance(overlap := claim._witnesses[0], Overlap):
        points = Points(exact.rationals(overlap.weights), NOTHING, NOTHING)
        part = _part(script, form_of(parts[0]), space, points, _table_proof(script))
        return _asking(script, f"check_overlap {' '.join(part)}")
    proof = _table_proof(script, space.table, gram.delta * is_lifted, len(parts))
    written = [
        _part(script, form_of(terms), space, points_of(terms, gram, given, is_lifted), proof)
        for terms, given in zip(parts, witnesses, strict=True)
    ]
    return _asking_for_optimum(script, claim, written, parts[0])


def _asking_for_optimum(
    script: Script, claim: Claim, parts: list[tuple[str, str]], terms: Terms
) -> str:
    assert claim._claim is not None
    pairs = listed(f"({problem}, {witness})" for problem, witness in parts)
    ends = (str(script.number(each)) for each in (terms.objective_scale, *claim._claim))
    return _asking(script, f"check_optimum {pairs} {' '.join(ends)}")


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


def _table_proof(
    script: Script, table: Rationals | None = None, lift: float = 0.0, times: int = 1
) -> dict[str, object]:
    """The fields of a witness that show a table to be positive semi-definite."""
    factor, pivots = (NOTHING.reshape(0, 0), NOTHING) if table is None else factor_of(table)
    rows, weights = script.matrix(factor), script.vector(pivots)
    script.multiply(times * len(factor) * factor.size // 2, rows.bits + weights.bits, rows.bits)
    return {"rank": len(pivots), "factor": rows, "pivots": weights, "lift": script.number(lift)}


def _part(
    script: Script, form: Form, space: Space, points: Points, table_proof: dict[str, object]
) -> tuple[str, str]:
    """The names of a `problem` and of its `witness`, once their work is allowed for."""
    sign, target, cost, total = map(script.vector, (form.sign, form.target, form.cost, form.total))
    alpha, point, shifts = map(script.vector, (points.alpha, points.point, points.shifts))
    count, offsets = len(form.sign), len(form.total)
    width = space.width or count
    script.spend(count * (width * (space.steps + count) + offsets * 3 * count))
    script.multiply(count * width, space.bits, alpha.bits + point.bits)
    surplus = space.bits + point.bits + shifts.bits + target.bits + cost.bits
    script.multiply(count, surplus, surplus)
    if form.kind == "Squared":  # Its dual divides by each cost, and the divisors multiply.
        script.multiply(4 * count, len(set(form.cost)) * cost.bits, 2 * alpha.bits + cost.bits)

    shape = record(
        qterms=count,
        qkind=form.kind,
        qsign=sign,
        qtarget=target,
        qcost=cost,
        qoffsets=offsets,
        qmember=f"members_of {script.indices(form.offset)}",
        qtotal=total,
    )
    problem = record(shape=shape, row=script.indices(space.place[form.row]), data=space.text)
    budget = script.optional(points.budget)
    witness = record(alpha=alpha, point=point, shifts=shifts, budget=budget, **table_proof)
    return script.define(problem, "problem"), script.define(witness, "witness")
