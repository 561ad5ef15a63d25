"""Finding splits from presorted columns: divide a node's entries, walk each feature, score it."""

from typing import NamedTuple

import numpy as np

from ravine.boosting.binned import first_at_least
from ravine.boosting.binning import midpoint
from ravine.boosting.exact import Entries, SortedColumns, complete, keep_quantiles, sum_equal, walk
from ravine.boosting.fixed_point import COUNT_BITS, Gradients
from ravine.boosting.rows import Bytes, NodeRows, divide_span, partition
from ravine.boosting.splitting.criterion import LIST, scorer_for, usable_by
from ravine.boosting.splitting.inputs import (
    BUILD,
    CANDIDATES_SCORED,
    ROWS_VISITED,
    SCORE,
    TreeInputs,
)
from ravine.boosting.splitting.splitter import (
    Feature,
    Splitter,
    adopt_best,
    can_split,
    name_levels,
    prepare_siblings,
    try_feature,
)
from ravine.boosting.tree import NONE, Integers, Record, Records, Tree
from ravine.compiled import inlined, inner, kernel
from ravine.losses import Floats
from ravine.threads import threaded


class ExactFinder(NamedTuple):
    columns: SortedColumns
    splitter: Splitter
    work: Integers  # for each thread, its counts of rows and candidates
    node_bins: int  # for per-node proposals, how many bins to cut a node into; otherwise 0


class Walk(NamedTuple):
    """One feature of one node, which is this one of two siblings."""

    child: int
    node: Record
    feature: Record
    entries: Entries


@inner
def _name_threshold(best: Record, bins: Integers, values: Floats, midway: bool) -> None:
    """Restate the best split, found by place in the running sums, in the table's own terms."""
    low, high = bins[best.bin], bins[best.bin + 1]
    best.threshold = np.inf
    if high < len(values):
        best.threshold = midpoint(values[low], values[high]) if midway else values[low]
    best.bin = low  # other nodes' rows may lie between the two values
    while best.bin + 1 < high and values[best.bin + 1] <= best.threshold:
        best.bin += 1


@inlined
def _search_feature(finder: ExactFinder, inputs: TreeInputs, thread: int, own: Walk) -> int:
    """Walk one feature, and try its splits. Count the candidates."""
    (child, node, feature, entries), columns, splitter = own, finder.columns, finder.splitter
    room, bins, zero_bin = (
        columns.sums[thread],
        columns.bins[thread, 0],
        columns.zero_bins[feature.number],
    )
    sums = room[0], room[1], room[2]
    if entries[0] >> 32 == entries[-1] >> 32:
        n = sum_equal(entries, feature.first, inputs.gradients, sums, bins)
    else:
        n = walk(entries, feature.first, inputs.gradients, sums, bins)
    n = complete(sums, bins, n, feature.n_bins, zero_bin, (node.G, node.H, node.count))
    pruned = 0 < finder.node_bins < n - 1 and not feature.categorical
    if pruned:
        n = keep_quantiles(sums, bins, n, finder.node_bins, columns.bins[thread, 1])
    if n == 1:
        return 0
    scorer = scorer_for(splitter.scorers, inputs.criterion, thread, child)
    sums, best = (room[0, :n], room[1, :n], room[2, :n]), splitter.splits[thread, child]
    column = Feature(feature.number, feature.categorical)
    n_scored = try_feature(splitter, thread, child, scorer, sums, column)
    if feature.categorical:
        name_levels(splitter, thread, child, feature.number, bins)
    elif best.feature == feature.number:
        values = columns.values[feature.first : feature.first + feature.n_bins]
        _name_threshold(best, bins, values, not pruned)
    return n_scored


@inner
def _divide_entries(columns: SortedColumns, thread: int, parent: int, left: int) -> None:
    """Give the flagged rows' entries to the root, or to the left child of the two."""
    spans, flags = columns.spans[thread], columns.flags
    if parent == NONE:
        start = stop = columns.owned[thread]
        for entry in columns.presorted[start : columns.owned[thread + 1]]:
            columns.entries[stop] = entry
            stop += flags[np.uint32(entry)]
        spans[0, 0], spans[0, 1] = start, stop
    else:
        own = slice(spans[parent, 0], spans[parent, 1])
        n_left = partition(columns.entries[own], columns.spare[own], flags, columns.sides)
        divide_span(spans, parent, left, n_left)


@threaded
def _search_entries(
    thread: int, _: int, finder: ExactFinder, inputs: TreeInputs, nodes: Records, parent: int
) -> None:
    entries, spans, criterion = (
        finder.columns.entries,
        finder.columns.spans[thread],
        inputs.criterion,
    )
    first, n_rows, n_scored = 0 if parent == NONE else nodes[parent].left, 0, 0
    if inputs.stages & BUILD:
        _divide_entries(finder.columns, thread, parent, first)
    for child in range(1 if parent == NONE else 2):
        node, start, end = nodes[first + child], spans[first + child, 0], spans[first + child, 1]
        if inputs.stages & SCORE and can_split(node, criterion.rules):
            n_rows += int(node.count) if thread == 0 else 0
            usable = usable_by(finder.splitter.scorers, criterion, child)
            for feature in inputs.table.features:
                after = (feature.first + feature.n_bins + 1) << 32
                if start < end and entries[start] < after:
                    stop = first_at_least(entries, start, end, after)
                    if usable[feature.number]:
                        own = Walk(child, node, feature, entries[start:stop])
                        n_scored += _search_feature(finder, inputs, thread, own)
                    start = stop
    if criterion.mode != LIST:
        finder.work[thread, ROWS_VISITED] += n_rows
        finder.work[thread, CANDIDATES_SCORED] += n_scored


@inner
def _flag_rows(flags: Bytes, rows: NodeRows, node: int, flag: int) -> None:
    for shard in range(len(rows.spans)):
        for row in rows.items[rows.spans[shard, node, 0] : rows.spans[shard, node, 1]]:
            flags[row] = flag


@inner
def _sum_flagged(flags: Bytes, gradients: Gradients) -> tuple[float, float]:
    gradient = hessian = 0
    for row in range(len(flags)):
        gradient += gradients.pairs[row, 0] * flags[row]
        hessian += (gradients.pairs[row, 1] >> COUNT_BITS) * flags[row]
    return gradient * gradients.g_unit, hessian * gradients.h_unit


@kernel
def search_presorted(
    finder: ExactFinder, inputs: TreeInputs, rows: NodeRows, tree: Tree, parent: int
) -> None:
    """Propose the best splits of a node's two children, or of the root if ``parent`` is NONE."""
    nodes, flags, rules = tree.nodes, finder.columns.flags, inputs.criterion.rules
    first = 0 if parent == NONE else nodes[parent].left
    if parent == NONE:
        flags[:] = 0
        _flag_rows(flags, rows, first, 1)
        nodes[0].G, nodes[0].H = _sum_flagged(flags, inputs.gradients)
    elif can_split(nodes[first], rules) or can_split(nodes[first + 1], rules):
        _flag_rows(flags, rows, first, 1)
        _flag_rows(flags, rows, first + 1, 0)
    else:
        return
    prepare_siblings(finder.splitter, inputs.criterion, nodes, first, first + 1, parent)
    _search_entries(len(finder.work), (finder, inputs, nodes, parent))
    for child in range(1 if parent == NONE else 2):
        adopt_best(finder.splitter, child, inputs, tree, first + child)
