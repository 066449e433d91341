"""Refuse a problem that is too large for its method, or for memory, before any work is done."""

import numpy as np

from refsvm._errors import InputError, UndecidedError
from refsvm._runtime import memory
from refsvm._trusted.arithmetic.arrays import Matrix
from refsvm._trusted.arithmetic.exact_tier import MAX_ENTRIES
from refsvm._trusted.arithmetic.sparse import narrowed
from refsvm._trusted.formulations import ByPairs, Problem, Scored, Solvable
from refsvm._trusted.formulations.terms import Terms

MAX_GRAM_TERMS = 3000
"""For the methods that work on the Gram matrix in cvxpy or in fractions."""

MAX_CLASSES, MAX_PAIRED_CLASSES = 1000, 300

BYTES_PER_TERM, BYTES_PER_WEIGHT = 400, 100
"""The solvers' and the checker's vectors, as measured."""

USE_AUTO = 'Use method="auto".'


def require_few_classes(problem: Problem) -> None:
    """Refuses so many labels as are usually numeric targets, each a problem to solve."""
    limit = MAX_PAIRED_CLASSES if isinstance(problem, ByPairs) else MAX_CLASSES
    if (count := len(getattr(problem, "classes", ()))) > limit:
        raise InputError(
            f"There are {count:,} classes, and refsvm's limit is {MAX_CLASSES:,}, or "
            f"{MAX_PAIRED_CLASSES:,} for one-vs-one. If the labels are numeric targets, solve a "
            "Regression (--regression)."
        )


def holds_w_in_full(problem: Problem) -> bool:
    """Whether even an empty column gets a weight, as under L1 or with a score for each class."""
    return isinstance(problem, Scored) or problem._penalty.is_sparse


def require_within_limits(part: Solvable, method: str) -> None:
    terms = part._terms
    if method != "auto":
        _require_small(terms, method)
    is_table = terms.kernel._is_table
    copies = 2 if is_table or terms.kernel._has_weights else 5
    size = copies * _bytes_of(terms.X) * len(terms.live) / terms.X.shape[0]
    purpose = f"Solving on {len(terms.live):,} rows of {terms.X.shape[1]:,} columns"
    if holds_w_in_full(part):
        size += BYTES_PER_WEIGHT * (terms.y.size // len(terms)) * terms.X.shape[1]
    memory.require(size + BYTES_PER_TERM * terms.y.size, purpose, "Use fewer rows.")


def _require_small(terms: Terms, method: str) -> None:
    needs_gram = method == "dual" or not terms.kernel._has_weights
    if needs_gram and len(terms) > MAX_GRAM_TERMS:
        most = MAX_GRAM_TERMS * len(terms.live) // len(terms)
        raise UndecidedError(
            f'method="{method}" works on the Gram matrix here, and is limited to {most:,} rows; '
            f"this problem has {len(terms.live):,}. {USE_AUTO}"
        )
    if method == "exact" or not needs_gram:
        entries = len(terms.live) * narrowed(terms.X)[0].shape[1]
        if entries > MAX_ENTRIES:
            raise UndecidedError(
                f'method="{method}" is limited to {MAX_ENTRIES:,} entries of X, zeros included; '
                f"this problem has {entries:,}. {USE_AUTO}"
            )


def _bytes_of(X: Matrix) -> int:
    return int(X.nbytes if isinstance(X, np.ndarray) else X.data.nbytes + X.indices.nbytes)
