"""Finding splits from histograms: the builder writes each piece, and the splitter reads it.

Usually both stages run in one call, so that a piece is scored while it is still in the cache.
They can also run in two, with the whole histograms in the pool in between. That is where
histograms of the same nodes, built from other rows, can be added.
"""

from typing import Any, NamedTuple

from ravine.boosting.histogram import BlockSums, some_slots
from ravine.boosting.histogram.builder import HistogramBuilder, Siblings, build_piece, build_shards
from ravine.boosting.histogram.pool import Piece, give_entry, pass_entry, piece_sums
from ravine.boosting.histogram.present import is_thin, sum_present
from ravine.boosting.rows import NodeRows, count_rows
from ravine.boosting.settings import Rules
from ravine.boosting.splitting.criterion import COMPUTE, LIST, Criterion
from ravine.boosting.splitting.inputs import (
    BUILD,
    CANDIDATES_SCORED,
    ROWS_VISITED,
    SCORE,
    TreeInputs,
)
from ravine.boosting.splitting.pooled import PooledSplitter, adopt_pooled, pool_block
from ravine.boosting.splitting.screening import score_block
from ravine.boosting.splitting.splitter import (
    Splitter,
    adopt_best,
    can_split,
    name_levels,
    prepare_siblings,
)
from ravine.boosting.tree import NONE, Integers, Record, Records, Tree
from ravine.compiled import by_type, inlined, inner, kernel
from ravine.threads import threaded

MANY_ROWS = 1000  # enough to pay for sending each thread's sums to the others
LITTLE_WORK = 12_000  # additions: too few to be worth sharing with another thread


class HistogramFinder(NamedTuple):
    builder: HistogramBuilder
    splitter: Splitter | PooledSplitter
    work: Integers  # for each thread, its counts of rows and candidates


@inner
def _adopt_pooled(
    pooled: PooledSplitter, child: int, inputs: TreeInputs, tree: Tree, node: int
) -> None:
    if not pooled.whole_level:
        adopt_pooled(pooled, child, inputs, tree, node)


@inner
def _wanted_alone(splitter: Splitter, node: Record, rules: Rules) -> bool:
    return can_split(node, rules)


@inner
def _wanted_pooled(pooled: PooledSplitter, node: Record, rules: Rules) -> bool:
    return bool(node.count > 0 if pooled.whole_level else can_split(node, rules))


@inner
def _prepare_pooled(
    pooled: PooledSplitter,
    criterion: Criterion,
    nodes: Records,
    first: int,
    second: int,
    parent: int,
) -> None:
    """Pooled scores know no bounds, and make their draws when they are judged."""


@inner
def _no_levels(pooled: PooledSplitter, thread: int, child: int, feature: int, _: Integers) -> None:
    """Pooled scores see categories only as target statistics."""


_score = by_type({Splitter: score_block, PooledSplitter: pool_block})
_prepare = by_type({Splitter: prepare_siblings, PooledSplitter: _prepare_pooled})
_adopt = by_type({Splitter: adopt_best, PooledSplitter: _adopt_pooled})
_name = by_type({Splitter: name_levels, PooledSplitter: _no_levels})
_wanted = by_type({Splitter: _wanted_alone, PooledSplitter: _wanted_pooled})


@inlined
def _score_piece(
    finder: Any, inputs: TreeInputs, rows: NodeRows, thread: int, piece: Piece, thin: bool
) -> int:
    """Score one piece, with its part as the tail and the part before it as the body.

    A ``thin`` one has not been built, and is summed here over the levels that are present.
    """
    (child, node, part, number, block), pool = piece, finder.builder.pool
    body = piece_sums(pool, Piece(child, node, max(part - 1, 0), number, block))
    tail, room = piece_sums(pool, piece), finder.builder.cells[thread]
    if thin:
        bins = inputs.table.wide[block[0].place]
        tail = some_slots(tail, 0, sum_present(tail, bins, inputs.gradients, rows, node, room))
    found = BlockSums(block, body, tail, part == pool.n_parts - 1)
    n_scored = _score(finder.splitter, inputs.criterion, thread, child, found)
    if thin:
        _name(finder.splitter, thread, child, block[0].number, room[1])
    return n_scored


@threaded
def _search_blocks(
    thread: int,
    n_threads: int,
    finder: HistogramFinder,
    inputs: TreeInputs,
    rows: NodeRows,
    siblings: Siblings,
) -> None:
    """Let each thread build and score its own features, for all the rows."""
    builder, work, (small, large) = finder.builder, finder.work[thread], siblings[:2]
    blocks, n_parts, is_root = builder.blocks, len(builder.parts), large == NONE
    for number in range(thread, len(blocks), n_threads):
        block = inputs.table.features[blocks[number, 0] : blocks[number, 1]]
        thin = not builder.pool.whole and is_thin(block[0], rows.spans, small, large)
        for part in range(n_parts):
            for child in range(1 if is_root else 2):
                node, wanted = (large, True) if child else (small, siblings.small_wanted)
                piece, n_rows = Piece(child, node, part, number, block), 0
                if thin:
                    n_rows = count_rows(rows.spans, node) if wanted else 0
                elif inputs.stages & BUILD and (wanted or siblings.derived or is_root):
                    n_rows = build_piece(builder, inputs, rows, thread, siblings, piece)
                work[ROWS_VISITED] += n_rows if number == 0 else 0
                if inputs.stages & SCORE and wanted and (part % 2 or n_parts == 1):
                    n_scored = _score_piece(finder, inputs, rows, thread, piece, thin)
                    work[CANDIDATES_SCORED] += n_scored if inputs.criterion.mode != LIST else 0


@inlined
def _search(
    finder: HistogramFinder, inputs: TreeInputs, rows: NodeRows, n_rows: float, siblings: Siblings
) -> None:
    """Divide the search of two siblings among the threads, if it is large enough."""
    small, large, small_wanted, derived, _ = siblings
    n_threads, n_slots = len(finder.work), len(inputs.table.edges) * len(finder.builder.parts)
    by_shard = n_threads > 1 and n_rows > max(n_slots, MANY_ROWS) and small_wanted
    if by_shard and inputs.stages & BUILD:
        build_shards(n_threads, (finder.builder, inputs, rows, small))
        for shard in range(n_threads):
            finder.work[0, ROWS_VISITED] += finder.builder.shard_rows[shard]
    if not by_shard and n_rows * len(inputs.table.features) + 4 * n_slots < LITTLE_WORK:
        n_threads = 1
    if inputs.criterion.mode != COMPUTE:  # NumPy is quicker on one list, made by its own thread
        n_threads = 1
    n_threads = min(n_threads, len(finder.builder.blocks))
    both = Siblings(small, large, small_wanted, derived, by_shard)
    _search_blocks(n_threads, (finder, inputs, rows, both))


@inner
def search_siblings(
    finder: HistogramFinder, inputs: TreeInputs, rows: NodeRows, tree: Tree, parent: int
) -> None:
    """Propose the best splits of a node's two children, or of the root if ``parent`` is NONE."""
    nodes, pool, rules = tree.nodes, finder.builder.pool, inputs.criterion.rules
    small, large, derived = 0, NONE, False
    if parent != NONE:
        left = nodes[parent].left
        right_is_smaller = int(nodes[left + 1].count < nodes[left].count)
        small, large = left + right_is_smaller, left + 1 - right_is_smaller
        if not _wanted(finder.splitter, nodes[large], rules):
            return
        derived = pass_entry(pool, parent, large)
    if inputs.stages & BUILD:
        give_entry(pool, nodes[small], small, rules)
    siblings = Siblings(small, large, _wanted(finder.splitter, nodes[small], rules), derived, False)
    _prepare(finder.splitter, inputs.criterion, nodes, small, large, parent)
    _search(finder, inputs, rows, nodes[small].count, siblings)
    if inputs.stages & SCORE:
        for child in range(1 if parent == NONE else 2):
            _adopt(finder.splitter, child, inputs, tree, large if child else small)


search_histograms = kernel(search_siblings)
"""The same, for Python to call."""
