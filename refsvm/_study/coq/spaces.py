"""The rows and the kernel, as a `space` of Certificate.v. All parts of a problem share it."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from refsvm._study.coq.forms import features_of
from refsvm._study.coq.script import Script
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.arrays import Indices, Rationals
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram, Polynomial


class Space(NamedTuple):
    text: str
    place: Indices
    """For each row of X, its row here."""
    bits: int
    """In a feature, or in a value of the kernel."""
    width: int | None = None
    """The number of features, where they are written out."""
    steps: int = 0
    """What one value of the kernel takes."""
    table: Rationals | None = None
    """What must be shown to be positive semi-definite."""


def space_of(script: Script, terms: Terms, gram: Gram, is_lifted: bool) -> Space:
    """Under a kernel, a penalised intercept adds its square to each value."""
    kernel, added = terms.kernel, terms.intercept.constant
    if isinstance(kernel, Polynomial):
        return _polynomial(script, exact.rationals(terms.X), kernel, added)
    if kernel._is_table:
        K = exact.rationals(gram.table) + exact.rational(added)
        return _table(script, K, gram.delta, is_lifted)
    return written_out(script, features_of(terms), terms.penalty.l1_ratio)


def written_out(script: Script, X: Rationals, l1_ratio: Fraction = Fraction(0)) -> Space:
    rows, (count, width) = script.matrix(X), X.shape
    text = f"Features {width}%nat {rows} {script.optional(l1_ratio or None)}"
    return Space(text, np.arange(count), rows.bits, width)


def _polynomial(script: Script, X: Rationals, kernel: Polynomial, constant: Fraction) -> Space:
    rows, (count, width) = script.matrix(X), X.shape
    given = kernel.coef0 if kernel.degree else 0, kernel.gamma, constant
    coef0, gamma, added = map(script.number, given)
    bits = kernel.degree * (2 * rows.bits + gamma.bits + coef0.bits) + added.bits
    text = f"Polynomial {width}%nat {rows} {kernel.degree}%nat {coef0} {gamma} {added}"
    return Space(text, np.arange(count), bits, steps=width * (rows.bits + 16) ** 2 + bits**2 // 2)


def _table(script: Script, K: Rationals, delta: float, is_lifted: bool) -> Space:
    """Rows that are the same point are kept once, since they would make the table singular."""
    place, shifted = np.arange(len(K)), K + exact.rationals(np.eye(len(K)) * delta)
    if not delta:
        first: dict[tuple[object, ...], int] = {}
        twin = [first.setdefault(tuple(row), number) for number, row in enumerate(K)]
        kept, place = np.unique(twin, return_inverse=True)
        shifted = K[np.ix_(kept, kept)]
    rows = script.matrix(np.where(np.tri(len(shifted)), K if is_lifted else shifted, exact.ZERO))
    text = f"{'Indefinite' if is_lifted else 'Table'} {len(shifted)}%nat {rows}"
    return Space(text, place, rows.bits, table=shifted)
