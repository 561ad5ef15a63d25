"""Exclusive feature bundling, for the columns that one-hot encoding makes.

A *flag* is a column of 0s and 1s. Neighbouring flags that are never 1 in the same row become one
column, a *bundle*: it holds m + 1 where its m-th flag is 1, and 0 where none is. One addition for
each row then fills all their histograms. The trees are the same, and still name the flags.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.binned import Binned
from ravine.boosting.binned.layout import MOST_LISTED_SHARE
from ravine.boosting.binned.zeros import few_rows
from ravine.boosting.binning import sampled_rows
from ravine.boosting.dataset import Dataset
from ravine.boosting.tree import NONE, Integers
from ravine.compiled import kernel
from ravine.losses import Floats
from ravine.tables import Matrix, is_sparse

FLAG_EDGE = 0.5
LEAST_SAVED = 0.25  # of a dense table's columns, to be worth a copy of the others
MOST_FLAGS = 8  # in a sparse table's bundle, for each one that is common enough to split on


class Bundles(NamedTuple):
    """Bundle k stands for ``sizes[k]`` columns, starting at ``firsts[k]``."""

    firsts: Integers = np.zeros(0, np.intp)
    sizes: Integers = np.zeros(0, np.intp)

    def columns(self) -> tuple[Integers, Integers]:
        """Return every bundled column, and the bundle that each is in."""
        owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        skipped = self.firsts - (self.sizes.cumsum() - self.sizes)
        return np.arange(len(owners)) + skipped[owners], owners


class Entries(NamedTuple):
    """Some values of a table, row after row or column after column."""

    rows: Integers
    columns: Integers
    values: Floats


def with_bundles(
    data: Dataset, max_bins: int | None, min_rows: int
) -> tuple[Dataset, Integers, Bundles]:
    """Return the other columns followed by the bundles, and the number that each had in X.

    A flag that is constant in the rows that edges are chosen from is never split on.
    """
    (n_rows, n_columns), X = data.X.shape, data.X
    unchanged = data, np.arange(n_columns), Bundles()
    likely = (data.n_levels == 0) & _likely_flags(X)
    if not likely.any():
        return unchanged
    entries, binned_rows = _entries(X, likely), sampled_rows(n_rows, max_bins)
    is_flag, counts, clashes = _survey(entries, X.shape, binned_rows)
    n_counted = n_rows if binned_rows is None else len(binned_rows)
    bundles = _cut_runs(is_flag & likely & (counts < n_counted), clashes)
    if is_sparse(X):
        bundles = _better_than_lists(bundles, counts * (n_rows / n_counted), n_rows, min_rows)
    n_saved = bundles.sizes.sum() - len(bundles.sizes)
    if n_saved < (1 if is_sparse(X) else LEAST_SAVED * n_columns):
        return unchanged
    others = np.delete(np.arange(n_columns), bundles.columns()[0])
    merged = _side_by_side(X[:, others], _codes(entries, bundles, counts, n_rows))
    n_levels = np.append(data.n_levels[others], bundles.sizes + 1)
    return data._replace(X=merged, n_levels=n_levels), np.append(others, bundles.firsts), bundles


def mark_bundles(table: Binned, bundles: Bundles) -> None:
    """Say which features are bundles, in a table whose features have their numbers in X."""
    columns, owners = bundles.columns()
    positions = table.positions[bundles.firsts]
    table.positions[columns] = positions[owners]
    positions = positions[positions != NONE]
    table.features["bundle"][positions], table.features["categorical"][positions] = 1, 0


def _likely_flags(X: Matrix) -> NDArray[np.bool_]:
    """Guess which columns are flags. Guess none, if bundles would save little."""
    if is_sparse(X):  # in one that is mostly empty columns, looking would double the memory
        return np.full(X.shape[1], X.nnz >= X.shape[1])
    few = few_rows(X)
    may_be = ((few == 0) | (few == 1)).all(axis=0)
    n_flags, n_ones = may_be.sum(), few[:, may_be].sum(axis=1).max()
    return np.asarray(may_be & (n_flags - n_ones >= LEAST_SAVED * X.shape[1]))


def _entries(X: Matrix, likely: NDArray[np.bool_]) -> Entries:
    """List what a sparse table stores, or the non-zeros in a dense table's likely flags."""
    if is_sparse(X):
        X = X.tocoo(copy=False)
        return Entries(X.row, X.col, X.data)
    wanted = X != 0
    wanted &= likely
    order: Any = "F" if wanted.flags.f_contiguous else "C"
    rows, columns = np.unravel_index(np.flatnonzero(wanted.ravel(order)), X.shape, order)
    return Entries(rows.astype(np.int32), columns.astype(np.int32), X[rows, columns])


def _survey(
    entries: Entries, shape: tuple[int, int], counted: Integers | None
) -> tuple[NDArray[np.bool_], Integers, Integers]:
    """Say which columns are flags, count their 1s in some rows, and find each one's last clash.

    That is the nearest column before it with which it shares a row.
    """
    weights = np.full(shape[0], counted is None, np.uint8)
    if counted is not None:
        weights[counted] = 1
    found = np.ones(shape[1], bool), np.zeros(shape[1], np.int32), np.full(shape[1], NONE, np.int32)
    _visit(entries, weights, np.full(shape[0], NONE, np.int32), *found)
    return found


@kernel
def _visit(
    entries: Entries, weights: Any, latest: Any, is_flag: Any, counts: Any, clashes: Any
) -> None:
    for k in range(len(entries.rows)):
        row, column = np.uint32(entries.rows[k]), np.uint32(entries.columns[k])
        is_flag[column] &= entries.values[k] == 1
        counts[column] += weights[row]
        clashes[column], latest[row] = max(clashes[column], latest[row]), column


def _cut_runs(is_flag: NDArray[np.bool_], clashes: Integers) -> Bundles:
    """Go from left to right, and begin a new bundle at each flag that cannot join the last."""
    sizes = np.zeros(len(is_flag), np.int32)
    _measure_runs(is_flag, clashes, sizes)
    firsts = np.flatnonzero(sizes > 1)
    return Bundles(firsts, sizes[firsts].astype(np.intp))


@kernel
def _measure_runs(is_flag: NDArray[np.bool_], clashes: Integers, sizes: Integers) -> None:
    first = 0
    for column in range(len(is_flag)):
        if not (is_flag[column] and is_flag[first] and clashes[column] < first):
            first = column
        sizes[first] += 1


def _better_than_lists(bundles: Bundles, counts: Floats, n_rows: int, min_rows: int) -> Bundles:
    """A bundle pays for each row and each flag. Listing pays for neither zeros nor rare flags."""
    columns, owners = bundles.columns()
    n_ones, n_common = (
        np.bincount(owners, own, len(bundles.sizes))
        for own in (counts[columns], counts[columns] >= min_rows)
    )
    pays = (n_ones >= MOST_LISTED_SHARE * n_rows) & (bundles.sizes <= MOST_FLAGS * n_common)
    return Bundles(bundles.firsts[pays], bundles.sizes[pays])


def _codes(entries: Entries, bundles: Bundles, counts: Integers, n_rows: int) -> Floats:
    columns, owners = bundles.columns()
    places = np.zeros((len(counts), 2), np.int32)  # each column's bundle and its code there, or 0
    places[columns, 0] = owners
    places[columns, 1] = (columns - bundles.firsts[owners] + 1) * (counts[columns] > 0)
    codes = np.zeros((len(bundles.sizes), n_rows))
    _write_codes(entries, places, codes)
    return codes.T


@kernel
def _write_codes(entries: Entries, places: Integers, codes: Floats) -> None:
    for k in range(len(entries.rows)):
        place = places[np.uint32(entries.columns[k])]
        if place[1]:
            codes[np.uint32(place[0]), np.uint32(entries.rows[k])] = place[1]


def _side_by_side(others: Matrix, codes: Floats) -> Matrix:
    """The result is sparse only if the table was, and would still be mostly zeros."""
    if not others.shape[1]:
        return codes
    if not is_sparse(others):
        return np.hstack([others, codes])
    if others.nnz + codes.size >= MOST_LISTED_SHARE * (np.prod(others.shape) + codes.size):
        return np.hstack([others.toarray(), codes])
    from scipy import sparse

    return sparse.hstack([others.tocsc(), sparse.csc_array(codes)], format="csc")
