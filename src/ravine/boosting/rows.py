"""The partitioner, which knows the rows that are in each node.

In each thread's shard, a node's rows are one span of a list, in increasing order. A split divides
that span in two.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.binned import (
    LISTED,
    Binned,
    listed_bin,
    prefetch_listed,
)
from ravine.boosting.stripes import RUNS, own_run, run_length
from ravine.boosting.tree import NONE, Integers, Record, Records, Tree
from ravine.compiled import inlined, inner, kernel
from ravine.intrinsics import by_reference
from ravine.losses import Floats
from ravine.threads import threaded

FEW_ROWS = 1000  # too few to be worth sharing with another thread
GAP = 64  # between shards, so that a loop may read or write a little past its own

Bytes = NDArray[np.uint8]


class NodeRows(NamedTuple):
    """A node's rows in a shard are ``items[start:stop]``, as given by ``spans[shard, node]``."""

    items: NDArray[np.uint32]
    spans: NDArray[np.int64]


class Partitioner(NamedTuple):
    """``rows`` is for others to read. The rest is working space."""

    rows: NodeRows
    spare: NDArray[np.uint32]
    left_bins: Bytes  # for the split being made, whether each bin goes left
    sides: Bytes  # 0, 1, 0: the same for a column of flags, or from [1:] for their opposites
    row_goes_left: Bytes
    marked: Bytes  # for each thread; all 0, except during a split on a listed feature


class Split(NamedTuple):
    """A split to carry out."""

    parent: int
    left: int
    position: int  # of its feature in the binned table
    marked: bool  # whether to mark the rows of a listed feature first


def empty_partitioner(n_rows: int, max_nodes: int, max_bins: int, n_shards: int) -> Partitioner:
    room = RUNS * run_length(n_rows, n_shards) + GAP
    spans = np.empty((n_shards, max_nodes, 2), np.int64)
    spans[:, 0] = room * np.arange(n_shards)[:, None]
    items, spare = np.zeros((2, n_shards * room), np.uint32)
    left_bins, flags = np.zeros(max_bins + 1, np.uint8), np.zeros((1 + n_shards, n_rows), np.uint8)
    sides = np.array([0, 1, 0], np.uint8)
    return Partitioner(NodeRows(items, spans), spare, left_bins, sides, flags[0], flags[1:])


@threaded
def start_rows(
    shard: int, n_shards: int, rows: NodeRows, n_rows: int, sample: Floats, sampled: int
) -> None:
    """Put every row in the root; or, given a sample, those that are in it or those that are not."""
    stop = rows.spans[shard, 0, 0]
    for k in range(RUNS):
        run = own_run(k, shard, n_shards, n_rows)
        items, start, n_items = rows.items[stop:], run.start, run.stop - run.start
        if len(sample):
            weight, n_items = sample[run], 0
            for i in range(len(weight)):
                items[np.uint64(n_items)] = start + i
                n_items += (weight[i] > 0) == (sampled == 1)
        else:
            for i in range(n_items):
                items[i] = start + i
        stop += n_items
    rows.spans[shard, 0, 1] = stop


@inner
def count_rows(spans: Integers, node: int) -> int:
    n_rows = 0
    for shard in range(len(spans)):
        n_rows += spans[shard, node, 1] - spans[shard, node, 0]
    return n_rows


@kernel
def partition(items: Any, spare: Any, column: Integers, left_bins: Bytes) -> int:
    """Move the items that go left to the front, keeping both sides in order, and count them.

    Each item is written to both sides and only one side advances: a branch would be
    mispredicted up to half of the time. An item's lowest 32 bits are its row.
    """
    n_left = np.uint64(0)
    for i in range(len(items)):
        item = items[i]
        items[n_left] = spare[np.uint64(i) - n_left] = item
        n_left += np.uint64(left_bins[column[np.uint32(item)]])
    right = items[np.int64(n_left) :]
    for i in range(len(right)):
        right[i] = spare[i]
    return np.int64(n_left)  # type: ignore[return-value]


@inner
def divide_span(spans: Integers, parent: int, left: int, n_left: int) -> None:
    start, stop = spans[parent, 0], spans[parent, 1]
    spans[left, 0], spans[left, 1] = start, start + n_left
    spans[left + 1, 0], spans[left + 1, 1] = start + n_left, stop


@inlined
def _mark_left_bins(node: Record, levels: Integers, feature: Record, left_bins: Bytes) -> None:
    n_bins = feature.n_bins
    last_left = n_bins if feature.bundle else node.bin if node.n_levels == NONE else -1
    for b in range(n_bins):
        left_bins[b] = b <= last_left
    if feature.bundle:
        left_bins[node.feature - feature.number + 1] = 0
    for k in range(node.n_levels):
        left_bins[levels[k]] = 1
    left_bins[n_bins] = node.missing_left


@inner
def _mark_listed(
    marked: Bytes, left_bins: Bytes, table: Binned, feature: Record, mark: int
) -> None:
    """Mark the rows of a listed feature that do not go where its zeros go."""
    own = slice(table.column_starts[feature.place], table.column_starts[feature.place + 1])
    listed, bins, zeros_side = (
        table.column_rows[own],
        table.column_bins[own],
        left_bins[feature.zero_bin],
    )
    for k in range(len(listed)):
        marked[listed[k]] = mark & (left_bins[bins[k]] ^ zeros_side)


@threaded
def _split_shards(
    thread: int, n_threads: int, own: Partitioner, table: Binned, split: Split
) -> None:
    (parent, left, position, marked), spans = split, own.rows.spans
    feature = table.features[position]
    if marked:
        _mark_listed(own.marked[thread], own.left_bins, table, feature, 1)
    for shard in range(thread, len(spans), n_threads):
        start, stop = spans[shard, parent, 0], spans[shard, parent, 1]
        items, spare = own.rows.items[start:stop], own.spare[start:stop]
        column, left_bins = own.row_goes_left, own.sides
        if feature.byte_column != NONE:
            column, left_bins = table.by_column[feature.byte_column], own.left_bins
        elif marked:
            column, left_bins = own.marked[thread], own.sides[own.left_bins[feature.zero_bin] :]
        elif feature.store == LISTED:
            for i, row in enumerate(items):
                prefetch_listed(table, own.rows.items[start:], i)
                found = listed_bin(table.row_starts, table.listed_slots, feature, row)
                column[row] = own.left_bins[found]
        else:
            wide = table.wide[feature.place]
            for row in items:
                column[row] = own.left_bins[wide[row]]
        divide_span(spans[shard], parent, left, partition(items, spare, column, left_bins))
    if marked:
        _mark_listed(own.marked[thread], own.left_bins, table, feature, 0)


@inlined
def split_rows(partitioner: Partitioner, table: Binned, tree: Tree, parent: int) -> int:
    """Send a node's rows to its two children, and count those that go left."""
    node, spans = tree.nodes[parent], partitioner.rows.spans
    position, n_rows = table.positions[node.feature], count_rows(spans, parent)
    feature, starts = table.features[position], table.column_starts
    _mark_left_bins(node, tree.levels[parent], feature, partitioner.left_bins)
    # Going through a whole listed column is quicker than looking up many of its rows.
    marked = feature.store == LISTED and feature.byte_column == NONE
    marked = marked and 8 * n_rows > starts[feature.place + 1] - starts[feature.place]
    n_threads = len(spans) if n_rows > FEW_ROWS else 1
    _split_shards(n_threads, (partitioner, table, Split(parent, node.left, position, marked)))
    return count_rows(spans, node.left)


@kernel
def route_rows(partitioner: Partitioner, table: Binned, tree: Tree) -> None:
    """Send the root's rows all the way down a finished tree."""
    own = by_reference(partitioner), by_reference(table), by_reference(tree)
    for parent in range(len(tree.nodes)):
        if tree.nodes[parent].left != NONE:
            split_rows(own[0], own[1], own[2], parent)


@threaded
def label_leaves(shard: int, _: int, rows: NodeRows, nodes: Records, leaves: Integers) -> None:
    """Write down which leaf each row is in."""
    for leaf in range(len(nodes)):
        if nodes[leaf].left == NONE:
            for row in rows.items[rows.spans[shard, leaf, 0] : rows.spans[shard, leaf, 1]]:
                leaves[row] = leaf


def add_tree(score: Floats, tree: Tree, leaves: Integers, n_threads: int) -> None:
    """Add to each row's score the value of the leaf that it is in."""
    _add_values(n_threads, (score, tree.nodes, leaves))


@threaded
def _add_values(
    thread: int, n_threads: int, score: Floats, nodes: Records, leaves: Integers
) -> None:
    for k in range(RUNS):
        run = own_run(k, thread, n_threads, len(score))
        own_score, own_leaves = score[run], leaves[run]
        for row in range(len(own_score)):
            own_score[row] += nodes[own_leaves[row]].value
