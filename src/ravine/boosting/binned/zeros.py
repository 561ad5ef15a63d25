"""Finding the values that are not zero, so that a dense table of few of them can be made sparse."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.tree import Integers
from ravine.compiled import HAS_NUMBA
from ravine.losses import Floats
from ravine.tables import Matrix, is_sparse

GLANCE = 200  # rows that are looked at before a whole table is
MOST_NONZERO = 0.1  # with more, the sparse copies would take more memory than the table does


class Entries(NamedTuple):
    """Some values of a table, row after row or column after column."""

    rows: Integers
    columns: Integers
    values: Floats


def few_rows(X: Floats) -> Floats:
    return X[:: len(X) // GLANCE + 1]


def entries_where(X: Floats, wanted: NDArray[np.bool_]) -> Entries:
    """List a dense table's wanted values, in the order in which they lie in memory."""
    order: Any = "F" if wanted.flags.f_contiguous else "C"
    rows, columns = np.unravel_index(np.flatnonzero(wanted.ravel(order)), X.shape, order)
    return Entries(rows.astype(np.int32), columns.astype(np.int32), X[rows, columns])


def sparse_if_mostly_zeros(X: Matrix) -> Matrix:
    """Return the same values, in the form that is quicker to sum."""
    if is_sparse(X) or not HAS_NUMBA or np.mean(few_rows(X) != 0) > MOST_NONZERO:
        return X  # a browser has neither numba nor SciPy
    if np.count_nonzero(nonzero := X != 0) > MOST_NONZERO * X.size:
        return X
    from scipy import sparse

    rows, columns, values = entries_where(X, nonzero)
    return sparse.csc_array((values, (rows, columns)), X.shape)
