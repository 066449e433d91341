"""A problem, as a `problem` of Certificate.v: its terms in the general form, its rows and kernel.

Coq's answer is about the problem as it is written here, so this file is trusted, with `script`.
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from refsvm._study.coq.script import OPERATIONS_IN_EXP, Script, record
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Flags, Indices, Matrix, Numbers, Rationals
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.sparse import dense, on_used_columns
from refsvm._trusted.certificates.claims import Claim
from refsvm._trusted.formulations import CrammerSinger
from refsvm._trusted.formulations.losses import HARD, HINGE, LOGISTIC, SQUARED_HINGE
from refsvm._trusted.formulations.penalties import ElasticNet, HalfSquaredNorm
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import RBF, Gram, Linear, Polynomial, Precomputed

MAX_ENTRIES = 100_000
"""Rows times columns, of which those that are 0 in a sparse matrix are not counted."""
MAX_TERMS, MAX_KERNEL_TERMS, MAX_PARTS = 3_000, 300, 100

KERNELS = Linear, Polynomial, RBF, Precomputed
PENALTIES = HalfSquaredNorm, ElasticNet
LOSSES = {HINGE: "Hinge", SQUARED_HINGE: "Squared", HARD: "Hard", LOGISTIC: "Logistic"}


def not_covered(claim: Claim) -> str | None:
    """Coq takes only the parts that are named above, so a new one is left out until it fits."""
    terms, name = claim.terms[0], type(claim.problem).__name__
    has_loss = isinstance(claim.problem, CrammerSinger) or terms.loss in LOSSES
    is_known = type(terms.kernel) in KERNELS and type(terms.penalty) in PENALTIES
    return None if has_loss and is_known else f"the formulation {name}"


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise OutOfReachError(f"it has {count:,} {what}, and the limit is {limit:,}")


def require_small(parts: list[Terms]) -> None:
    most = MAX_TERMS if parts[0].kernel._has_weights else MAX_KERNEL_TERMS
    require_at_most(len(parts), MAX_PARTS, "parts")
    count = max(parts[0].X.shape[0], *map(len, parts))
    require_at_most(count, most, "rows or terms, under this kernel")


def narrow(*matrices: Matrix) -> tuple[Indices, list[Numbers]]:
    """The columns to keep, and each matrix on those. Unused ones go if the first is sparse."""
    columns, kept = np.arange(matrices[0].shape[1]), list(matrices)
    if not isinstance(matrices[0], np.ndarray):
        used, kept = on_used_columns(*matrices)
        columns = used if len(used) else np.arange(1)
    require_at_most(max(each.shape[0] for each in kept) * len(columns), MAX_ENTRIES, "entries in X")
    return columns, list(map(dense, kept))


class Form(NamedTuple):
    """The general form of Definitions.v. Each array but the last has an entry for each term."""

    kind: str
    row: Indices
    sign: Numbers
    target: Rationals
    cost: Rationals
    offset: Indices
    """The offset that the term is a member of, or the number of offsets for none."""
    total: Rationals

    @property
    def is_the_lectures(self) -> bool:
        """Whether it has one cost, targets of 1 and a free b, as (24)-(26) and (8)-(9) do."""
        has_free_b = self.total.tolist() == [0] and not self.offset.any()
        return has_free_b and set(self.target) == {1} and len(set(self.cost)) == 1


def form_of(terms: Terms) -> Form:
    offset = np.full(len(terms), len(terms.offsets))
    for number, each in enumerate(terms.offsets):
        assert np.all(offset[each.covers(terms.sign)] == len(terms.offsets)), "offsets overlap"
        offset[each.covers(terms.sign)] = number
    target, cost = terms.target(exact.rationals), terms.cost(exact.rationals)
    total = exact.rationals(exact.objects([each.price for each in terms.offsets]))
    return Form(LOSSES[terms.loss], terms.rows, terms.sign, target, cost, offset, total)


def features_of(terms: Terms) -> Rationals:
    """X for the linear kernel, where a penalised intercept is one more feature."""
    X, scaling = exact.rationals(terms.X), terms.intercept.scaling
    return np.c_[X, exact.rationals([scaling] * len(X))] if scaling else X


def group_form(rows: Terms, is_own: Flags) -> tuple[Form, Rationals]:
    """Crammer-Singer, and its features. w is the weights of all classes, laid end to end.

    Each row has a hard term for each class k: its own score, less that of k, plus its slack, must
    reach 1, or 0 where k is its own. The slack is an offset, at the row's cost.
    """
    classes = is_own.shape[1]
    require_at_most(is_own.size, MAX_TERMS, "terms")
    require_at_most(rows.X.size * classes**2, MAX_ENTRIES, "entries in X, for all pairs of classes")
    difference = exact.rationals(is_own[:, None, :] - np.eye(classes))
    features = difference[..., None] * features_of(rows)[rows.live][:, None, None, :]
    each, ones = np.arange(is_own.size), exact.rationals(np.ones(is_own.size))
    target, total = exact.rationals(1.0 - is_own.ravel()), rows.cost(exact.rationals)
    form = Form(LOSSES[HARD], each, ones, target, ones, each // classes, total)
    return form, features.reshape(is_own.size, -1)


class Space(NamedTuple):
    """The rows and the kernel. All parts of a problem share them."""

    text: str
    place: Indices
    """For each row that was given, its row here."""
    bits: int
    """The length of a feature, or of a value of the kernel."""
    width: int | None = None
    """The number of features, where they are written out."""
    steps: int = 0
    """What one exact value of the kernel takes."""
    operations: int = 1
    """What one value of the kernel takes in intervals."""
    table: Rationals | None = None
    """What must be shown to be positive semi-definite."""


def space_of(script: Script, terms: Terms, gram: Gram, lift: float = 0.0) -> Space:
    """Under a kernel, a penalised intercept adds its square to each value."""
    kernel, constant = terms.kernel, terms.intercept.constant
    if kernel._has_weights:
        return written_out(script, features_of(terms), terms.penalty.l1_ratio)
    if kernel._is_table:
        K = exact.rationals(gram.table) + exact.rational(constant)
        return _table(script, K, gram.delta, is_lifted=bool(lift))
    # Equal points are kept once, since under RBF it is on each row that an overlap must cancel.
    kept, place = _distinct(X := exact.rationals(terms.X))
    rows, width, added = script.matrix(X[kept]), X.shape[1], script.number(constant)
    if isinstance(kernel, RBF):
        text = f"Gaussian {width}%nat {rows} {script.number(kernel.gamma)} {added}"
        return Space(text, place, rows.bits, operations=3 * width + OPERATIONS_IN_EXP)
    assert isinstance(kernel, Polynomial)
    coef0, gamma = script.number(kernel.coef0 if kernel.degree else 0), script.number(kernel.gamma)
    bits = kernel.degree * (2 * rows.bits + gamma.bits + coef0.bits) + added.bits
    text = f"Polynomial {width}%nat {rows} {kernel.degree}%nat {coef0} {gamma} {added}"
    steps = width * (rows.bits + 16) ** 2 + bits**2 // 2
    return Space(text, place, bits, steps=steps, operations=2 * width + kernel.degree)


def written_out(script: Script, X: Numbers, l1_ratio: Fraction = Fraction(0)) -> Space:
    rows, (count, width) = script.matrix(X), X.shape
    text = f"Features {width}%nat {rows} {script.optional(l1_ratio or None)}"
    return Space(text, np.arange(count), rows.bits, width)


def problem_of(script: Script, form: Form, space: Space) -> tuple[str, int]:
    """The name of the `problem`, and the bits that its targets and costs add to a surplus."""
    sign, target, cost, total = map(script.vector, (form.sign, form.target, form.cost, form.total))
    count = len(form.sign)
    if form.is_the_lectures:  # Theorems.v has that the optimum of this form is the lecture's.
        shape = f"lecture_form {form.kind} {count}%nat {sign} {script.number(form.cost[0])}"
    else:
        shape = record(
            qterms=count,
            qkind=form.kind,
            qsign=sign,
            qtarget=target,
            qcost=cost,
            qoffsets=len(form.total),
            qmember=f"members_of {script.indices(form.offset)}",
            qtotal=total,
        )
    script.spend(3 * count**2 * len(form.total))
    problem = record(shape=shape, row=script.indices(space.place[form.row]), data=space.text)
    return script.define(problem, "problem"), target.bits + cost.bits


def _distinct(rows: Rationals) -> tuple[Indices, Indices]:
    """The first of each set of equal rows, and for every row its place among those."""
    first: dict[tuple[object, ...], int] = {}
    twin = [first.setdefault(tuple(row), number) for number, row in enumerate(rows)]
    return np.unique(twin, return_inverse=True)


def _table(script: Script, K: Rationals, delta: float, is_lifted: bool) -> Space:
    """Rows that are the same point are kept once, since they would make the table singular."""
    place, shifted = np.arange(len(K)), K + exact.rationals(np.eye(len(K)) * delta)
    if not delta:
        kept, place = _distinct(K)
        shifted = K[np.ix_(kept, kept)]
    rows = script.matrix(np.where(np.tri(len(shifted)), K if is_lifted else shifted, exact.ZERO))
    text = f"{'Indefinite' if is_lifted else 'Table'} {len(shifted)}%nat {rows}"
    return Space(text, place, rows.bits, table=shifted)
