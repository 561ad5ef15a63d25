"""The training data as compiled code sees it, and the few things that it does to a row."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.compiled import HAS_NUMBA, compiled, small_inner
from ravine.descent.rules import plain_step
from ravine.intrinsics import prefetch
from ravine.losses import Floats
from ravine.tables import Matrix, frozen


class Table(NamedTuple):
    """Rows, dense or sparse, in one type, so that the loop is compiled only once.

    Row i stands for (stored row i) - ``centre``. Subtracting would fill a sparse row's
    zeros, so the products with ``centre`` are taken separately.
    """

    is_sparse: bool
    n_features: int
    dense: Floats
    values: Floats  # these three are the arrays of a CSR matrix
    columns: NDArray[np.uint32]
    starts: NDArray[np.uint64]
    centre: Floats  # empty if there is nothing to subtract
    overlap: Floats  # each stored row's dot product with the centre
    bias: float  # the value of an extra, constant column: 1 with an intercept, else 0
    y: Floats
    weight: Floats  # relative to the mean weight; empty if all rows count alike


_NOTHING = frozen([])
_NO_DENSE = frozen(np.empty((0, 0)))
_NO_SPARSE = (_NOTHING, frozen([], np.uint32), frozen([], np.uint64))


def make_table(
    X: Matrix, y: Floats, weight: Floats | None, intercept: bool, centre: Floats | None = None
) -> Table:
    """Pack checked arrays, copying only those that are laid out wrongly."""
    is_sparse = not isinstance(X, np.ndarray)
    if is_sparse:
        X = X.tocsr()
        columns = X.indices.view(np.uint32) if X.indices.dtype == np.int32 else X.indices
        stored = frozen(X.data), frozen(columns, np.uint32), frozen(X.indptr, np.uint64)
    return Table(
        is_sparse,
        X.shape[1],
        _NO_DENSE if is_sparse else frozen(X),
        *(stored if is_sparse else _NO_SPARSE),
        _NOTHING if centre is None else frozen(centre),
        _NOTHING if centre is None else frozen(X @ centre),
        float(intercept),
        frozen(y),
        _NOTHING if weight is None else frozen(weight),
    )


@compiled(forceinline=True, _nrt=False, fastmath={"reassoc", "contract"})
def row_dot(table: Table, row: int, theta: Floats, k: int) -> float:
    """Return the dot product of a stored row with θ_k."""
    total = 0.0
    if table.is_sparse:
        for entry in range(table.starts[row], table.starts[row + 1]):
            total += table.values[entry] * theta[k, table.columns[entry]]
    else:
        for j in range(table.n_features):
            total += table.dense[row, j] * theta[k, j]
    return total


@compiled(forceinline=True, _nrt=False, fastmath={"contract"})
def add_row(table: Table, row: int, factor: float, target: Floats, k: int) -> None:
    """Add a multiple of a stored row to ``target[k]``."""
    if table.is_sparse:
        for entry in range(table.starts[row], table.starts[row + 1]):
            target[k, table.columns[entry]] += factor * table.values[entry]
    else:
        for j in range(table.n_features):
            target[k, j] += factor * table.dense[row, j]


@compiled(forceinline=True, _nrt=False, fastmath={"contract", "reassoc", "nsz"})
def step_row(table: Table, row: int, g: float, rate: float, theta: Floats, k: int) -> None:
    """Take a plain step on θ_k, given the gradient g x of a stored row x."""
    if table.is_sparse:
        for entry in range(table.starts[row], table.starts[row + 1]):
            column = table.columns[entry]
            theta[k, column] = plain_step(theta[k, column], g * table.values[entry], rate)
    else:
        for j in range(table.n_features):
            theta[k, j] = plain_step(theta[k, j], g * table.dense[row, j], rate)


@small_inner
def row_weight(table: Table, row: int) -> float:
    return table.weight[row] if len(table.weight) else 1.0


@compiled(forceinline=True, _nrt=False, fastmath={"reassoc", "contract"})
def centre_dot(table: Table, theta: Floats, k: int) -> float:
    """Return the dot product of the centre with θ_k."""
    total = 0.0
    for j in range(len(table.centre)):
        total += table.centre[j] * theta[k, j]
    return total


@small_inner
def fetch_ahead(table: Table, rows: NDArray[np.uint32], place: int) -> None:
    """Ask for a row that is due soon: in a shuffled order the processor cannot guess it."""
    if not HAS_NUMBA or place + 16 >= len(rows):
        return
    row = rows[np.uint64(place + 8)]
    prefetch(table.y, row)
    if len(table.weight):
        prefetch(table.weight, row)
    if table.is_sparse:
        prefetch(table.starts, rows[np.uint64(place + 16)])
        prefetch(table.overlap, row)
        first, last = np.int64(table.starts[row]), np.int64(table.starts[row + 1])
        for entry in range(first, min(last + 7, first + 128), 8):
            prefetch(table.values, entry)
            prefetch(table.columns, entry)
    else:
        first = row * table.n_features
        for entry in range(first, first + min(table.n_features + 7, 128), 8):
            prefetch(table.dense, entry)
