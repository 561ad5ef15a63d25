"""A table with each value replaced by its bin's number, laid out for summing.

Each feature lives in one of three stores:

- NARROW, a byte for each row. It is kept both by row, for filling histograms, and by column,
  for sending rows left or right.
- WIDE, four bytes for each row, if it has more than 255 bins.
- LISTED, if it comes from a sparse matrix and is mostly zero: only the other values are listed,
  again by row and by column. The less sparse of them also get a column of bytes.

A feature's bins are numbered from 0, and the one after the last holds missing values. Those
of all features are also numbered through, as *slots*.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.binned.layout import (
    CHUNK_VALUES,
    TILE,
    SparseColumns,
    Strided,
    aligned_empty,
    any_layout,
    divide_columns,
    read_tile,
)
from ravine.boosting.tree import NONE, Integers, Record, Records, record_type
from ravine.compiled import compiled, inlined, inner, kernel, small_inner
from ravine.intrinsics import prefetch
from ravine.losses import Floats
from ravine.tables import Matrix
from ravine.threads import threaded

NARROW, WIDE, LISTED = range(3)
FEW_EDGES = 64
MOST_BYTES = 32  # for each listed value, that a column of bytes may take
AHEAD = 48  # how many rows ahead to start loading

FEATURE = record_type(
    first="i8",  # its first slot
    n_bins="i8",
    number="i4",  # its column in X
    store="i4",
    place="i4",  # its column in the store
    byte_column="i4",  # its place in ``by_column``, or NONE
    zero_bin="i4",
    categorical="i4",
    has_missing="i4",
    bundle="i4",  # if so, bin m + 1 holds the rows with a 1 in column ``number`` + m
)


class Binned(NamedTuple):
    """``features`` is sorted by store; ``positions[j]`` is where X's column j stands in it."""

    features: Records
    positions: Integers
    edges: Floats  # the upper edge of each slot
    by_row: NDArray[np.uint8]
    by_column: NDArray[np.uint8]
    wide: NDArray[np.uint32]
    row_starts: NDArray[np.int64]
    listed_slots: NDArray[np.uint32]
    column_starts: NDArray[np.int64]
    column_rows: NDArray[np.uint32]
    column_bins: NDArray[np.uint64]


def bin_table(
    X: Matrix, edges: list[Floats], categorical: NDArray[np.bool_], n_threads: int = 1
) -> Binned:
    """Bin every value of X by its column's edges."""
    X, n_rows = divide_columns(X), X.shape[0]
    features = _lay_out(X, edges, categorical)
    positions = np.argsort(features["number"])
    beyond = np.full(2, np.inf)  # the last bin, and the missing one
    flat = np.concatenate(
        [part for j in features["number"].tolist() for part in (edges[j], beyond)]
    )
    n_narrow, n_wide, _ = np.bincount(features["store"], minlength=3).tolist()
    table = Binned(
        features,
        positions,
        flat,
        aligned_empty((n_rows, _row_width(n_narrow)), np.uint8),
        np.empty((features["byte_column"].max() + 1, n_rows), np.uint8),
        np.empty((n_wide, n_rows), np.uint32),
        *_list_slots(X, features[n_narrow + n_wide :], flat),
    )
    _bin_stored(X, table, features["number"][: n_narrow + n_wide].astype(np.intp), n_threads)
    _spell_out_listed(table)
    return table


def _spell_out_listed(table: Binned) -> None:
    features = table.features
    for feature in features[(features["store"] == LISTED) & (features["byte_column"] != NONE)]:
        own = slice(*table.column_starts[feature.place : feature.place + 2])
        table.by_column[feature.byte_column] = feature.zero_bin
        table.by_column[feature.byte_column, table.column_rows[own]] = table.column_bins[own]


def _row_width(n_narrow: int) -> int:
    """Pad rows so that none straddles two cache lines needlessly."""
    return -(-n_narrow // 32) * 32 if n_narrow > 16 else 1 << max(n_narrow - 1, 0).bit_length()


def _lay_out(X: Matrix, edges: list[Floats], categorical: NDArray[np.bool_]) -> Records:
    n_bins = np.array([len(column) + 1 for column in edges])
    store = np.where(n_bins < 256, NARROW, WIDE)
    has_bytes = store == NARROW
    if isinstance(X, SparseColumns):
        store[X.is_listed] = LISTED
        has_bytes[X.is_listed] &= np.diff(X.listed.indptr) * MOST_BYTES >= X.shape[0]
    order = np.argsort(store, kind="stable")
    store, n_bins = store[order], n_bins[order]
    features = np.zeros(len(edges), FEATURE)
    features["number"], features["store"], features["n_bins"] = order, store, n_bins
    features["first"] = np.cumsum(n_bins + 1) - (n_bins + 1)
    features["place"] = np.arange(len(edges)) - store.searchsorted(store)
    features["byte_column"] = np.where(has_bytes[order], np.cumsum(has_bytes[order]) - 1, NONE)
    features["categorical"] = categorical[order]
    if features["first"][-1] + n_bins[-1] >= 2**31:
        raise ValueError("The table has over 2 billion bins in all. Lower max_bins.")
    return features


def _bin_stored(X: Matrix, table: Binned, numbers: Integers, n_threads: int) -> None:
    """Fill the narrow and wide stores from these columns of X."""
    buffers = np.empty((n_threads, TILE)), np.empty((n_threads, TILE), np.uint64)
    if not isinstance(X, SparseColumns):
        _bin_tiles(n_threads, (any_layout(X), numbers, 0, table, *buffers))
    elif len(numbers):
        places, n_chunk = np.cumsum(~X.is_listed)[numbers] - 1, CHUNK_VALUES // len(numbers) + 1
        for start in range(0, X.shape[0], n_chunk):
            chunk = any_layout(X.rest[start : start + n_chunk].toarray())
            _bin_tiles(n_threads, (chunk, places, start, table, *buffers))


@inner
def _count_edges_below(edges: Floats, x: Floats, bins: NDArray[np.uint64]) -> None:
    """Compare with every edge, four at a time: with few edges, that beats searching."""
    last = len(edges) - 1
    for k in range(0, last, 4):
        a, b = edges[k], edges[min(k + 1, last)]
        c, d = edges[min(k + 2, last)], edges[min(k + 3, last)]
        for i in range(len(x)):
            bins[i] += np.uint64(int(a < x[i]) + int(b < x[i]) + int(c < x[i]) + int(d < x[i]))


@kernel
def find_bins(edges: Floats, x: Floats, bins: NDArray[np.uint64]) -> int:
    """Binary-search for many values at once, without a branch; count the missing ones.

    The last of the ``edges`` must be infinite.
    """
    n_bits = 0
    while len(edges) > max(FEW_EDGES, 2 << n_bits):
        n_bits += 1
    upper = len(edges) - (1 << n_bits) if n_bits else 0  # leaves a power of 2 to search among
    middle = edges[upper - 1]
    for i in range(len(x)):
        bins[i] = upper if middle < x[i] else 0
    if not n_bits:
        _count_edges_below(edges, x, bins)
    for bit in range(n_bits - 1, -1, -1):
        ahead, shift = edges[(1 << bit) - 1 :], np.uint64(bit)
        for i in range(len(x)):  # without AVX-512, a product in place of the shift would branch
            bins[i] += np.uint64(ahead[bins[i]] < x[i]) << shift
    n_missing = 0
    for i in range(len(x)):
        bins[i] = np.uint64(len(edges)) if x[i] != x[i] else bins[i]
        n_missing += x[i] != x[i]
    return n_missing


@inlined
def feature_edges(edges: Floats, feature: Record) -> Floats:
    return edges[feature.first : feature.first + feature.n_bins]


@threaded
def _bin_tiles(
    thread: int,
    n_threads: int,
    X: Strided,
    numbers: Integers,
    offset: int,
    table: Binned,
    values: Floats,
    found: NDArray[np.uint64],
) -> None:
    n_tiles, bins = -(-X.n_rows // TILE), found[thread]
    for tile in range(n_tiles * thread // n_threads, n_tiles * (thread + 1) // n_threads):
        x = values[thread, : min(TILE, X.n_rows - tile * TILE)]
        start = offset + tile * TILE
        for k in range(len(numbers)):
            feature = table.features[k]
            read_tile(X, tile * TILE, numbers[k], x)
            if find_bins(feature_edges(table.edges, feature), x, bins) and not feature.has_missing:
                feature.has_missing = 1
            if feature.store == NARROW:
                column, rows = table.by_column[k, start:], table.by_row[start:]
                for i in range(len(x)):
                    column[i] = rows[i, np.uint64(k)] = bins[i]
            else:
                wide = table.wide[feature.place, start:]
                for i in range(len(x)):
                    wide[i] = bins[i]


def _list_slots(X: Matrix, listed: Records, edges: Floats) -> tuple[Any, ...]:
    """Return the last five fields of ``Binned``."""
    kinds = np.int64, np.uint32, np.int64, np.uint32, np.uint64
    if not len(listed):
        return tuple(np.zeros(0, kind) for kind in kinds)
    starts = X.listed.indptr.astype(np.int64)
    bins, slots = _bin_listed(X.listed.data, starts, listed, edges)
    fields = X.by_row.indptr, slots[X.by_row.data], starts, X.listed.indices, bins
    return tuple(np.asarray(field, kind) for field, kind in zip(fields, kinds, strict=True))


@compiled
def _bin_listed(
    x: Floats, starts: Integers, listed: Records, edges: Floats
) -> tuple[Integers, Integers]:
    bins, slots = np.empty(len(x), np.uint64), np.empty(len(x), np.uint32)
    for k in range(len(listed)):
        feature, own = listed[k], slice(starts[k], starts[k + 1])
        feature.has_missing = find_bins(feature_edges(edges, feature), x[own], bins[own]) > 0
        feature.zero_bin = first_at_least(feature_edges(edges, feature), 0, feature.n_bins, 0.0)
        for i in range(starts[k], starts[k + 1]):
            slots[i] = bins[i] + np.uint64(feature.first)
    return bins, slots


@kernel
def first_at_least(items: Any, start: int, stop: int, key: Any) -> int:
    """Binary-search the sorted ``items[start:stop]``; give ``stop`` if all are below the key."""
    while start < stop:
        middle = (start + stop) // 2
        if items[middle] < key:
            start = middle + 1
        else:
            stop = middle
    return start


@small_inner
def prefetch_listed(table: Binned, rows: Any, i: int) -> None:
    """Start loading the listed values of the rows that come a little after the i-th."""
    prefetch(table.row_starts, rows[i + AHEAD])
    nearer = rows[i + AHEAD // 2]
    prefetch(table.listed_slots, table.row_starts[nearer])
    prefetch(table.listed_slots, table.row_starts[1:][nearer] - 1)


@small_inner
def listed_bin(row_starts: Integers, listed_slots: Integers, feature: Record, row: int) -> int:
    """Look up one row's bin in a listed feature."""
    stop = row_starts[row + 1]
    place = first_at_least(listed_slots, row_starts[row], stop, feature.first)
    if place < stop and listed_slots[place] - feature.first <= feature.n_bins:
        return int(listed_slots[place] - feature.first)
    return int(feature.zero_bin)
