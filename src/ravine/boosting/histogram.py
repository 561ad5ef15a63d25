"""Filling histograms, and getting one by subtraction.

A histogram holds running sums of G, H and the count: three arrays with an entry for each slot,
which start again at each feature. Running sums subtract as well as plain ones do, and are what
the scan needs. Features are handled in *blocks* of neighbours from one store, small enough to
stay in the cache.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.binned import (
    AHEAD,
    LISTED,
    NARROW,
    WIDE,
    Binned,
    first_at_least,
    prefetch_listed,
)
from ravine.boosting.fixed_point import MOST_ROWS, FixedPoint, unpack
from ravine.boosting.rows import Rows
from ravine.boosting.thresholds import Sums
from ravine.boosting.tree import Integers, Records
from ravine.compiled import inner, kernel, small_inner
from ravine.intrinsics import accumulate, add_pair, prefetch
from ravine.losses import Floats

Pairs = NDArray[np.int64]
Cells = NDArray[np.int64]  # a pair for each bin, end to end

BLOCK_FEATURES = 32
# Cells for each narrow feature. With exactly 256, which is 4 kB, bin 0 of every feature would
# compete for the same few places in the cache, and columns with few values would crawl.
STRIDE = 268
RUN = 256  # slots: features with few bins are taken together, until they have about this many


class Part(NamedTuple):
    """Rows ``start`` to ``stop``, whose pairs begin at ``offset``: see ``ordered.py``."""

    start: int
    stop: int
    offset: int


def cut_blocks(features: Records, n_threads: int) -> Integers:
    """Return the first and stop position of each block, so that threads get equal shares."""
    n_narrow, n_wide, n_listed = np.bincount(features["store"], minlength=3).tolist()
    n_blocks = min(-(-n_narrow // (BLOCK_FEATURES * n_threads)) * n_threads, n_narrow)
    cuts = [n_narrow * k // n_blocks for k in range(n_blocks)]
    cuts += range(n_narrow, n_narrow + n_wide + 1)
    cuts += [len(features)] * (n_listed > 0)
    return np.column_stack([cuts[:-1], cuts[1:]])


def count_cells(features: Records) -> int:
    """Return how many pairs it takes to fill any one block, and one more for totals."""
    n_slots, store = features["n_bins"] + 1, features["store"]
    most_wide, listed = n_slots[store == WIDE].max(initial=0), n_slots[store == LISTED].sum()
    return int(max(STRIDE * min(BLOCK_FEATURES, len(features)), most_wide, listed)) + 1


@small_inner
def some_slots(sums: Sums, start: int, stop: int) -> Sums:
    return sums[0][start:stop], sums[1][start:stop], sums[2][start:stop]


@small_inner
def own_sums(sums: Sums, block: Records, start: int, stop: int) -> Sums:
    """Return the part of a block's running sums that belongs to ``block[start:stop]``."""
    origin, last = block[0].first, block[stop - 1]
    return some_slots(sums, block[start].first - origin, last.first + last.n_bins + 1 - origin)


@kernel
def fill_narrow(
    cells: Cells, bins: NDArray[np.uint8], first: int, width: int, rows: Any, n: int, pairs: Pairs
) -> None:
    """Add each of n rows' pairs to its bin of each feature: the loop where most time goes."""
    for i in range(n):
        ahead = np.int64(rows[i + AHEAD])
        prefetch(bins, ahead * bins.shape[1] + first)
        prefetch(bins, ahead * bins.shape[1] + first + width - 1)
        prefetch(pairs, 2 * ahead)
        row = rows[i]
        gradient, hessian, own = pairs[row, 0], pairs[row, 1], bins[row, first:]
        for j in range(0, BLOCK_FEATURES, 2):  # a fixed range, which the compiler writes out
            if j + 1 >= width:
                break
            add_pair(cells, STRIDE * j + np.int64(own[j]), gradient, hessian)
            add_pair(cells, STRIDE * (j + 1) + np.int64(own[j + 1]), gradient, hessian)
        if width % 2:
            add_pair(cells, STRIDE * (width - 1) + np.int64(own[width - 1]), gradient, hessian)


@inner
def fill_wide(cells: Cells, bins: NDArray[np.uint32], rows: Any, n: int, pairs: Pairs) -> None:
    for i in range(n):
        prefetch(bins, rows[i + AHEAD])
        row = rows[i]
        add_pair(cells, bins[row], pairs[row, 0], pairs[row, 1])


@inner
def fill_listed(cells: Cells, table: Binned, first: int, rows: Any, n: int, pairs: Pairs) -> None:
    """Add only the values that are not zero. The last cell sums all the rows."""
    starts, slots, G, H = table.row_starts, table.listed_slots, 0, 0
    for i in range(n):
        prefetch_listed(table, rows, i)
        prefetch(pairs, 2 * np.int64(rows[i + AHEAD]))
        row = rows[i]
        gradient, hessian = pairs[row, 0], pairs[row, 1]
        G, H = G + gradient, H + hessian
        for k in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            add_pair(cells, slots[k] - first, gradient, hessian)
    add_pair(cells, len(cells) // 2 - 1, G, H)


@small_inner
def _restore_zeros(cells: Cells, running: Cells, run: Records, G: int, H: int) -> None:
    """Whatever a listed feature's bins lack of the node's totals belongs to its zeros.

    Also take the totals from the next feature's first bin, so that one running sum can go
    through them all and yet start afresh at each.
    """
    accumulate(cells, running, False)
    G_before = H_before = 0
    for feature in run:
        first = feature.first - run[0].first
        end = np.uint64(2 * (first + feature.n_bins))
        G_end, H_end = running[end], running[1:][end]
        listed = np.subtract(G_end, G_before), np.subtract(H_end, H_before)  # these may wrap round
        add_pair(cells, first + feature.zero_bin, G - listed[0], H - listed[1])
        if first:
            add_pair(cells, first, -G, -H)
        G_before, H_before = G_end, H_end


@small_inner
def _unpack_run(running: Cells, scale: Floats, sums: Sums, again: bool) -> None:
    (G, H, count), g_unit, h_unit = sums, scale[0], scale[1]
    for b in range(len(G)):
        new = unpack(running[2 * b], running[2 * b + 1], g_unit, h_unit)
        G[b] = G[b] + new[0] if again else new[0]
        H[b] = H[b] + new[1] if again else new[1]
        count[b] = count[b] + new[2] if again else new[2]


@inner
def _drain(room: Cells, block: Records, scale: Floats, sums: Sums, again: bool) -> None:
    """Move the cells into a block's running sums, leaving them empty."""
    cells, running, stop, done = room[0], room[1], 0, 0
    is_listed, G, H = block[0].store == LISTED, cells[-2], cells[-1]
    while stop < len(block):
        start, n_slots = stop, 0
        for feature in block[start:]:
            size = feature.n_bins + 1
            if not is_listed:
                accumulate(cells[2 * STRIDE * stop :][: 2 * size], running[2 * n_slots :], True)
            stop, n_slots = stop + 1, n_slots + size
            if n_slots >= RUN:
                break
        if is_listed:
            own = cells[2 * done : 2 * (done + n_slots)]
            _restore_zeros(own, running, block[start:stop], G, H)
            accumulate(own, running, True)
        _unpack_run(running, scale, some_slots(sums, done, done + n_slots), again)
        done += n_slots
    cells[-2] = cells[-1] = 0


@inner
def build_block(
    sums: Sums,
    block: Records,
    table: Binned,
    rows: Rows,
    spans: Integers,
    node: int,
    part: Part,
    fixed: FixedPoint,
    room: Cells,
) -> int:
    """Write one block of a node's histogram from its rows in these shards. Count the rows.

    ``room`` is two rows of cells, the first empty.
    """
    feature, pairs, cells, n_filled = block[0], fixed.pairs[part.offset :], room[0], 0
    for shard in range(len(spans)):
        start, stop = spans[shard, node, 0], spans[shard, node, 1]
        if part.stop - part.start < len(table.by_row):
            start = first_at_least(rows.items, start, stop, part.start)
            stop = first_at_least(rows.items, start, stop, part.stop)
        while start < stop:
            if n_filled and n_filled % MOST_ROWS == 0:
                _drain(room, block, fixed.scale, sums, n_filled > MOST_ROWS)
            items, n = rows.items[start:], min(stop - start, MOST_ROWS - n_filled % MOST_ROWS)
            if feature.store == NARROW:
                fill_narrow(cells, table.by_row, feature.place, len(block), items, n, pairs)
            elif feature.store == WIDE:
                fill_wide(cells, table.wide[feature.place], items, n, pairs)
            else:
                fill_listed(cells, table, feature.first, items, n, pairs)
            start, n_filled = start + n, n_filled + n
    _drain(room, block, fixed.scale, sums, n_filled > MOST_ROWS)
    return n_filled


@kernel
def subtract(parent: Floats, child: Floats) -> None:
    """Turn a parent's histogram into that of its other child, without visiting a row."""
    for i in range(len(parent)):
        parent[i] -= child[i]


@inner
def add_up(sums: Sums, shards: Floats, first: int) -> None:
    """Write the block that starts at slot ``first`` as the sum of the shards' own."""
    for kind in range(3):
        for shard in range(len(shards)):
            total, own = sums[kind], shards[shard, kind * (shards.shape[1] // 3) + first :]
            for i in range(len(total)):
                total[i] = total[i] + own[i] if shard else own[i]
