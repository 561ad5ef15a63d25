"""Running sums without histograms: walking presorted columns.

Every value is an *entry*: its slot (its feature and rank) in the high 32 bits and its row in the
low 32. Entries are sorted once. Splitting a node's entries keeps their order, so each child's
are sorted too. The zeros of a sparse column have no entries. Each thread owns some features.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.binned import Binned, first_at_least
from ravine.boosting.binning.columns import Ranked
from ravine.boosting.fixed_point import COUNT_BITS, Gradients
from ravine.boosting.rows import Bytes
from ravine.boosting.sketch import nearest_entries
from ravine.boosting.thresholds import Sums, Totals
from ravine.boosting.tree import Integers, Record
from ravine.compiled import inner
from ravine.intrinsics import prefetch
from ravine.losses import Floats

Entries = NDArray[np.int64]


class SortedColumns(NamedTuple):
    """Sorted entries, and each thread's running sums over the feature that it is walking."""

    presorted: Entries
    entries: Entries  # a copy, divided among the nodes of the current tree
    spare: Entries
    spans: Integers  # as in NodeRows, with a thread's features for its shard
    owned: Integers  # thread t owns presorted[owned[t] : owned[t + 1]]
    flags: Bytes  # for each row, whether it goes left; at the root, whether it is in the sample
    sides: Bytes  # 0, 1: the side for each value of a flag
    values: Floats  # of each slot
    zero_bins: Integers  # of each column
    sums: Floats
    bins: Integers  # the bin behind each of the running sums


def sort_columns(
    table: Binned, ranked: list[Ranked], max_leaves: int, n_threads: int
) -> SortedColumns:
    """Sort the entries of a table that has a bin for each distinct value."""
    values, sorted_columns = np.full(len(table.edges), np.inf), []
    for feature in table.features:
        column = ranked[feature.number]
        values[feature.first : feature.first + len(column.values)] = column.values
        sorted_columns.append(np.sort(_entries(feature, column)))
    starts = np.cumsum([0, *map(len, sorted_columns)])
    presorted = np.concatenate(sorted_columns)
    room = int(table.features["n_bins"].max()) + 16
    return SortedColumns(
        presorted=presorted,
        entries=np.zeros(len(presorted) + 16, np.int64),
        spare=np.empty_like(presorted),
        spans=np.empty((n_threads, 2 * max_leaves, 2), np.int64),
        owned=starts[starts.searchsorted(np.linspace(0, starts[-1], n_threads + 1))],
        flags=np.zeros(len(table.by_row), np.uint8),
        sides=np.array([0, 1], np.uint8),
        values=values,
        zero_bins=np.array([column.values.searchsorted(0.0) for column in ranked]),
        sums=np.empty((n_threads, 3, room)),
        bins=np.empty((n_threads, 2, room), np.int64),
    )


def _entries(feature: Record, column: Ranked) -> Entries:
    bins = np.where(
        column.ranks < len(column.values), column.ranks.astype(np.int64), feature.n_bins
    )
    return (feature.first + bins) << 32 | (
        np.arange(len(bins)) if column.rows is None else column.rows
    )


@inner
def walk(entries: Entries, first: int, gradients: Gradients, sums: Sums, bins: Integers) -> int:
    """Walk a node's rows in order of one feature, noting the sums after each distinct value.

    Returns the number of distinct values. Equal values overwrite each other's sums, so no
    threshold can fall between them.
    """
    G, H, count = sums
    g_unit, h_unit, pairs = gradients.g_unit, gradients.h_unit, gradients.pairs
    gradient, hessian, k, previous = 0, 0, -1, -1
    for i in range(len(entries)):
        prefetch(pairs, 2 * np.uint32(entries[min(i + 16, len(entries) - 1)]))
        slot, row = entries[i] >> 32, np.uint32(entries[i])
        gradient += pairs[row, 0]
        hessian += pairs[row, 1] >> COUNT_BITS
        k += slot != previous
        at, previous = np.uint64(k), slot
        G[at], H[at], count[at], bins[at] = gradient * g_unit, hessian * h_unit, i + 1, slot - first
    return k + 1


@inner
def sum_equal(
    entries: Entries, first: int, gradients: Gradients, sums: Sums, bins: Integers
) -> int:
    """Stand in for ``walk`` where all the entries have one value, as a one-hot column's do."""
    (G, H, count), pairs, gradient, hessian = sums, gradients.pairs, 0, 0
    for i in range(len(entries)):
        prefetch(entries, i + 64)  # which also keeps the compiler from slow vector gathers
        row = np.uint32(entries[i])
        gradient += pairs[row, 0]
        hessian += pairs[row, 1] >> COUNT_BITS
    G[0], H[0] = gradient * gradients.g_unit, hessian * gradients.h_unit
    count[0], bins[0] = len(entries), (entries[0] >> 32) - first
    return 1


@inner
def complete(sums: Sums, bins: Integers, n: int, n_bins: int, zero_bin: int, totals: Totals) -> int:
    """Put in the zeros that had no entries, and end on the missing bin. Return the new length."""
    if sums[2][n - 1] < totals[2]:
        place = first_at_least(bins, 0, n, zero_bin)
        shift = int(place == n or bins[place] != zero_bin)
        for kind in range(3):
            running = sums[kind]
            zeros = totals[kind] - running[n - 1]
            for k in range(n - 1 + shift, place - 1, -1):
                running[k] = zeros + (running[k - shift] if k >= shift else 0.0)
        for k in range(n - 1 + shift, place, -1):
            bins[k] = bins[k - shift]
        bins[place], n = zero_bin, n + shift
    if bins[n - 1] != n_bins:
        for kind in range(3):
            sums[kind][n] = totals[kind]
        bins[n], n = n_bins, n + 1
    return n


@inner
def keep_quantiles(sums: Sums, bins: Integers, n: int, node_bins: int, found: Integers) -> int:
    """Keep only the node's own Hessian-weighted quantiles as candidates. Return the new length.

    The running H is an exact summary of the node, so this prunes it.
    """
    n_kept = nearest_entries(sums[1][: n - 2], sums[1][n - 2], node_bins, found)
    n_kept -= found[n_kept - 1] == n - 2
    found[n_kept], found[n_kept + 1] = n - 2, n - 1
    for k in range(n_kept + 2):
        bins[k] = bins[found[k]]
        for kind in range(3):
            sums[kind][k] = sums[kind][found[k]]
    return n_kept + 2
