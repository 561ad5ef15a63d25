"""Deciding whether a dense table has so many zeros that it is quicker to sum as a sparse one."""

import numpy as np

from ravine.compiled import HAS_NUMBA
from ravine.losses import Floats
from ravine.tables import Matrix, is_sparse
from ravine.tables.sparsify import as_sparse

GLANCE = 200  # rows that are looked at before a whole table is
MOST_NONZERO = 0.1  # with more, the sparse copies would take more memory than the table does


def few_rows(X: Floats) -> Floats:
    return X[:: len(X) // GLANCE + 1]


def sparse_if_mostly_zeros(X: Matrix) -> Matrix:
    """Return the same values, in the form that is quicker to sum."""
    if is_sparse(X) or not HAS_NUMBA or np.mean(few_rows(X) != 0) > MOST_NONZERO:
        return X  # a browser has neither numba nor SciPy
    return as_sparse(X, MOST_NONZERO)
