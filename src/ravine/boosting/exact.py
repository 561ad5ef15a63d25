"""Finding splits by walking presorted columns.

Every value is an *entry*: its slot (its feature and rank) in the high 32 bits and its row in the
low 32. Entries are sorted once. Splitting a node's entries keeps their order, so each child's
are sorted too. The zeros of a sparse column have no entries. Each thread owns some features.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.binned import Binned, first_at_least
from ravine.boosting.binning import midpoint
from ravine.boosting.columns import Ranked
from ravine.boosting.fixed_point import COUNT_BITS, FixedPoint
from ravine.boosting.rows import divide_span, partition
from ravine.boosting.search import (
    CANDIDATES_SCORED,
    ROWS_VISITED,
    Bests,
    Search,
    adopt_best,
    can_split,
    clear_bests,
    score_feature,
)
from ravine.boosting.sketch import nearest_entries
from ravine.boosting.thresholds import Sums, Totals
from ravine.boosting.tree import NONE, Integers, Record
from ravine.compiled import inner
from ravine.intrinsics import prefetch
from ravine.losses import Floats
from ravine.threads import threaded

Entries = NDArray[np.int64]


class ExactFinder(NamedTuple):
    """Sorted entries, and each thread's running sums over the feature that it is walking."""

    bests: Bests
    presorted: Entries
    entries: Entries  # a copy, divided among the nodes of the current tree
    spare: Entries
    spans: Integers  # as in Rows, with a thread's features for its shard
    owned: Integers  # thread t owns presorted[owned[t] : owned[t + 1]]
    values: Floats  # of each slot
    sums: Floats
    bins: Integers  # the bin behind each of the running sums
    node_bins: int  # for per-node proposals, how many bins to cut a node into; otherwise 0


def exact_finder(
    table: Binned, ranked: list[Ranked], bests: Bests, max_leaves: int, node_bins: int
) -> ExactFinder:
    """Sort the entries of a table that has a bin for each distinct value."""
    n_threads, values, sorted_columns = len(bests.splits), np.full(len(table.edges), np.inf), []
    for feature in table.features:
        column = ranked[feature.number]
        values[feature.first : feature.first + len(column.values)] = column.values
        feature.zero_bin = column.values.searchsorted(0.0)
        sorted_columns.append(np.sort(_entries(feature, column)))
    starts = np.cumsum([0, *map(len, sorted_columns)])
    presorted = np.concatenate(sorted_columns)
    owned = starts[starts.searchsorted(np.linspace(0, starts[-1], n_threads + 1))]
    room = int(table.features["n_bins"].max()) + 16
    return ExactFinder(
        bests,
        presorted,
        np.zeros(len(presorted) + 16, np.int64),
        np.empty_like(presorted),
        np.empty((n_threads, 2 * max_leaves, 2), np.int64),
        owned,
        values,
        np.empty((n_threads, 3, room)),
        np.empty((n_threads, 2, room), np.int64),
        node_bins,
    )


def _entries(feature: Record, column: Ranked) -> Entries:
    bins = np.where(
        column.ranks < len(column.values), column.ranks.astype(np.int64), feature.n_bins
    )
    return (feature.first + bins) << 32 | (
        np.arange(len(bins)) if column.rows is None else column.rows
    )


@inner
def walk(entries: Entries, first: int, fixed: FixedPoint, sums: Sums, bins: Integers) -> int:
    """Walk a node's rows in order of one feature, noting the sums after each distinct value.

    Returns the number of distinct values. Equal values overwrite each other's sums, so no
    threshold can fall between them.
    """
    G, H, count = sums
    g_unit, h_unit, pairs = fixed.scale[0], fixed.scale[1], fixed.pairs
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
def _complete(sums: Sums, bins: Integers, n: int, feature: Record, totals: Totals) -> int:
    """Put in the zeros that had no entries, and end on the missing bin. Return the new length."""
    if sums[2][n - 1] < totals[2]:
        place = first_at_least(bins, 0, n, feature.zero_bin)
        shift = int(place == n or bins[place] != feature.zero_bin)
        for kind in range(3):
            running = sums[kind]
            zeros = totals[kind] - running[n - 1]
            for k in range(n - 1 + shift, place - 1, -1):
                running[k] = zeros + (running[k - shift] if k >= shift else 0.0)
        for k in range(n - 1 + shift, place, -1):
            bins[k] = bins[k - shift]
        bins[place], n = feature.zero_bin, n + shift
    if bins[n - 1] != feature.n_bins:
        for kind in range(3):
            sums[kind][n] = totals[kind]
        bins[n], n = feature.n_bins, n + 1
    return n


@inner
def _keep_quantiles(sums: Sums, bins: Integers, n: int, node_bins: int, found: Integers) -> int:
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


@inner
def _name_split(
    finder: ExactFinder, thread: int, child: int, feature: Record, midway: bool
) -> None:
    """Restate the best split, found by place in the running sums, in the table's own terms."""
    best, bins = finder.bests.splits[thread, child], finder.bins[thread, 0]
    if best.n_levels != NONE:
        levels = finder.bests.levels[thread, child]
        for k in range(best.n_levels):
            levels[k] = bins[levels[k]]
        return
    values = finder.values[feature.first : feature.first + feature.n_bins]
    low, high = bins[best.bin], bins[best.bin + 1]
    best.threshold = np.inf
    if high < feature.n_bins:
        best.threshold = midpoint(values[low], values[high]) if midway else values[low]
    best.bin = low  # other nodes' rows may lie between the two values
    while best.bin + 1 < high and values[best.bin + 1] <= best.threshold:
        best.bin += 1


@inner
def _search_feature(
    finder: ExactFinder,
    search: Search,
    thread: int,
    child: int,
    node: Record,
    feature: Record,
    entries: Entries,
) -> None:
    room, bins = finder.sums[thread], finder.bins[thread, 0]
    sums = room[0], room[1], room[2]
    n = walk(entries, feature.first, search.fixed, sums, bins)
    n = _complete(sums, bins, n, feature, (node.G, node.H, node.count))
    pruned = 0 < finder.node_bins < n - 1 and not feature.categorical
    if pruned:
        n = _keep_quantiles(sums, bins, n, finder.node_bins, finder.bins[thread, 1])
    if n > 1:
        sums, noise = (room[0, :n], room[1, :n], room[2, :n]), search.fixed.scale[2]
        n_scored = score_feature(finder.bests, thread, child, sums, feature, search.rules, noise)
        search.work[thread, CANDIDATES_SCORED] += n_scored
        if finder.bests.splits[thread, child].feature == feature.number:
            _name_split(finder, thread, child, feature, not pruned)


@threaded
def _search_entries(thread: int, _: int, finder: ExactFinder, search: Search, parent: int) -> None:
    nodes, spans, flags = search.tree.nodes, finder.spans[thread], search.rows.row_goes_left
    first = 0 if parent == NONE else nodes[parent].left
    if parent == NONE:
        start = stop = finder.owned[thread]
        for entry in finder.presorted[start : finder.owned[thread + 1]]:
            finder.entries[stop] = entry
            stop += flags[np.uint32(entry)]
        spans[0, 0], spans[0, 1] = start, stop
    else:
        own = slice(spans[parent, 0], spans[parent, 1])
        n_left = partition(finder.entries[own], finder.spare[own], flags, search.rows.sides)
        divide_span(spans, parent, first, n_left)
    for child in range(1 if parent == NONE else 2):
        node, start, end = nodes[first + child], spans[first + child, 0], spans[first + child, 1]
        if can_split(node, search.rules):
            search.work[thread, ROWS_VISITED] += int(node.count) if thread == 0 else 0
            for feature in search.table.features:
                after = (feature.first + feature.n_bins + 1) << 32
                if start < end and finder.entries[start] < after:
                    stop = first_at_least(finder.entries, start, end, after)
                    if search.usable[feature.number]:
                        own_entries = finder.entries[start:stop]
                        _search_feature(finder, search, thread, child, node, feature, own_entries)
                    start = stop


@inner
def _flag_rows(search: Search, node: int, flag: int) -> None:
    items, spans, flags = search.rows.items, search.rows.spans, search.rows.row_goes_left
    for shard in range(len(spans)):
        for row in items[spans[shard, node, 0] : spans[shard, node, 1]]:
            flags[row] = flag


@inner
def _start_root(search: Search) -> None:
    """Flag the rows in the sample, and give the root their sums."""
    flags, pairs, root = search.rows.row_goes_left, search.fixed.pairs, search.tree.nodes[0]
    flags[:] = 0
    _flag_rows(search, 0, 1)
    gradient = hessian = 0
    for row in range(len(flags)):
        gradient += pairs[row, 0] * flags[row]
        hessian += (pairs[row, 1] >> COUNT_BITS) * flags[row]
    root.G, root.H = gradient * search.fixed.scale[0], hessian * search.fixed.scale[1]


@inner
def search_presorted(finder: ExactFinder, search: Search, parent: int) -> None:
    """Find the best splits of a node's two children, or of the root if ``parent`` is NONE."""
    nodes, first = search.tree.nodes, 0
    if parent == NONE:
        _start_root(search)
    else:
        first = nodes[parent].left
        if not (can_split(nodes[first], search.rules) or can_split(nodes[first + 1], search.rules)):
            return
        _flag_rows(search, first, 1)
        _flag_rows(search, first + 1, 0)
    _search_entries(len(finder.spans), (finder, search, parent))
    for child in range(1 if parent == NONE else 2):
        adopt_best(finder.bests, child, search.tree, first + child, search.rules)
    clear_bests(finder.bests)
