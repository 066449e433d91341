"""Feature matrices: dense, or CSR where they are large and mostly zero."""

import numpy as np

from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Indices, Matrix

_ALWAYS_DENSE_CELLS = 2**22
_MOST_CELLS_PER_ENTRY = 4


def from_entries(counts: Indices, columns: Indices, values: Floats, width: int) -> FloatMatrix:
    """The matrix whose row i holds the next `counts[i]` entries. Columns rise within a row."""
    height = len(counts)
    if height * width <= max(_ALWAYS_DENSE_CELLS, _MOST_CELLS_PER_ENTRY * len(values)):
        matrix = np.zeros((height, width))
        matrix[np.repeat(np.arange(height), counts), columns] = values
        return matrix
    from scipy.sparse import csr_array

    index_type = np.int32 if len(values) < 2**31 else np.int64
    starts = np.concatenate([[0], np.cumsum(counts)]).astype(index_type)
    return csr_array(
        (np.ascontiguousarray(values), columns.astype(index_type), starts), shape=(height, width)
    )


def no_rows(width: int) -> FloatMatrix:
    """A matrix without rows. A wide one is sparse, so that nothing made from it has a dense row."""
    return from_entries(np.zeros(1, int), np.zeros(0, int), np.zeros(0), width)[:0]


def widened(matrix: FloatMatrix, width: int, *, shift: int = 0) -> FloatMatrix:
    """The matrix moved `shift` columns to the right, among `width` columns of zeros."""
    if shift == 0 and matrix.shape[1] == width:
        return matrix
    if isinstance(matrix, np.ndarray):
        rows, columns = np.nonzero(matrix)
        counts = np.bincount(rows, minlength=len(matrix))
        return from_entries(counts, columns + shift, matrix[rows, columns], width)
    return from_entries(np.diff(matrix.indptr), matrix.indices + shift, matrix.data, width)


def padded(array: Matrix, width: int) -> Matrix:
    """A vector or a matrix, of floats or fractions, with zeros added up to `width`."""
    if array.ndim == 2 and array.dtype != object:
        return widened(array, width)
    padding = np.zeros((*array.shape[:-1], width - array.shape[-1]), dtype=array.dtype)
    return np.concatenate([array, padding], axis=-1)


def compacted(matrix: FloatMatrix, kept: int) -> FloatMatrix:
    """The first `kept` columns, and of a sparse matrix's further ones only those that are used."""
    if isinstance(matrix, np.ndarray) or matrix.shape[1] <= kept:
        return matrix
    columns = matrix.indices.copy()
    used, places = np.unique(columns[columns >= kept], return_inverse=True)
    columns[columns >= kept] = kept + places
    return from_entries(np.diff(matrix.indptr), columns, matrix.data, kept + len(used))


def stored_alike(first: FloatMatrix, second: FloatMatrix) -> tuple[FloatMatrix, FloatMatrix]:
    """The two matrices as they are if both are dense, and otherwise both as CSR."""
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return first, second
    from scipy.sparse import csr_array

    return csr_array(first), csr_array(second)
