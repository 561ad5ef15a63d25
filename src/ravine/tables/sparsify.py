"""Turning a dense table that is mostly zeros into a sparse matrix."""

from typing import Any

import numpy as np

from ravine.compiled import compiled
from ravine.tables import Matrix, frozen


def as_sparse(X: Matrix, most_filled: float = 1.0) -> Matrix:
    """Return X as a CSR or CSC matrix; or as it is, if more than this share of it is not zero.

    SciPy's own conversion takes ten times as long.
    """
    from scipy import sparse

    by_column = X.flags.f_contiguous
    lines = frozen(X.T if by_column else X, X.dtype)
    starts = _row_starts(lines)
    if starts[-1] > most_filled * X.size:
        return X
    kind = sparse.csc_array if by_column else sparse.csr_array
    return kind((*_non_zeros(lines, starts[-1]), starts), X.shape)


@compiled
def _row_starts(X: Matrix) -> Any:
    starts = np.zeros(len(X) + 1, np.int64)
    for i in range(len(X)):
        count = 0
        for j in range(X.shape[1]):
            count += X[i, j] != 0
        starts[i + 1] = starts[i] + count
    return starts


@compiled
def _non_zeros(X: Matrix, n_values: int) -> tuple[Any, Any]:
    values, columns = np.empty(n_values + 1), np.empty(n_values + 1, np.int32)
    place = np.uint64(0)
    for i in range(len(X)):
        for j in range(X.shape[1]):  # writing every entry saves a branch that cannot be guessed
            values[place], columns[place] = X[i, j], j
            place += np.uint64(X[i, j] != 0)
    return values[:-1], columns[:-1]
