"""Finding splits from histograms: build the smaller child's, and subtract for the larger."""

from typing import Any, NamedTuple

import numpy as np

from ravine.boosting.binned import Binned
from ravine.boosting.histogram import (
    Cells,
    Part,
    add_up,
    build_block,
    count_cells,
    cut_blocks,
    subtract,
)
from ravine.boosting.homes import (
    Homes,
    block_sums,
    empty_homes,
    new_home,
    node_sums,
    padded,
)
from ravine.boosting.layout import aligned_empty
from ravine.boosting.pooled import Pooled, judge_pooled, pool_block
from ravine.boosting.screening import score_block
from ravine.boosting.search import (
    CANDIDATES_SCORED,
    ROWS_VISITED,
    Bests,
    Search,
    adopt_best,
    can_split,
    clear_bests,
)
from ravine.boosting.settings import Rules
from ravine.boosting.tree import NONE, Integers, Record, Records
from ravine.compiled import by_type, inlined, inner
from ravine.losses import Floats
from ravine.threads import threaded

MANY_ROWS = 2000  # enough to pay for sending each thread's sums to the others
LITTLE_WORK = 12_000  # additions: too few to be worth waking another thread for


class HistogramFinder(NamedTuple):
    """The histograms of a tree's nodes, and what is needed to fill and score them."""

    scorer: Bests | Pooled
    homes: Homes
    parts: Integers
    shard_histograms: Floats
    cells: Cells
    shared_blocks: Integers
    whole_blocks: Integers


class Siblings(NamedTuple):
    """The nodes to search together. The root counts as small, with NONE for its sibling."""

    small: int
    large: int
    derived: bool  # whether the large one's home holds their parent's histogram
    by_shard: bool  # whether each thread has summed its own rows of the small one


def histogram_finder(
    table: Binned, scorer: Bests | Pooled, parts: Integers, max_leaves: int, n_threads: int
) -> HistogramFinder:
    blocks = cut_blocks(table.features, n_threads), cut_blocks(table.features, 1)
    n_cells = -(-count_cells(table.features) // 4) * 4
    cells = aligned_empty((2 * n_threads, 2 * n_cells), np.int64).reshape(n_threads, 2, -1)
    cells[:, 0] = 0
    homes = empty_homes(table, blocks[0], parts, max_leaves, n_threads)
    shard_histograms = np.empty((len(parts), n_threads, 3 * padded(len(table.edges))))
    return HistogramFinder(scorer, homes, parts, shard_histograms, cells, *blocks)


@inner
def _choose_alone(bests: Bests, search: Search, node: int, sibling: int) -> None:
    adopt_best(bests, 0, search.tree, node, search.rules)
    if sibling != NONE:
        adopt_best(bests, 1, search.tree, sibling, search.rules)
    clear_bests(bests)


@inner
def _choose_pooled(pooled: Pooled, search: Search, node: int, sibling: int) -> None:
    if not pooled.whole_level:
        judge_pooled(pooled, 0, search, node)
        if sibling != NONE:
            judge_pooled(pooled, 1, search, sibling)


@inner
def _wanted_alone(bests: Bests, node: Record, rules: Rules) -> bool:
    return can_split(node, rules)


@inner
def _wanted_pooled(pooled: Pooled, node: Record, rules: Rules) -> bool:
    return bool(node.count > 0 if pooled.whole_level else can_split(node, rules))


_score = by_type({Bests: score_block, Pooled: pool_block})
_choose = by_type({Bests: _choose_alone, Pooled: _choose_pooled})
_wanted = by_type({Bests: _wanted_alone, Pooled: _wanted_pooled})


@inner
def _part(parts: Integers, k: int) -> Part:
    return Part(parts[k, 0], parts[k, 1], parts[k, 2])


@threaded
def _build_shards(shard: int, _: int, finder: HistogramFinder, search: Search, node: int) -> None:
    """Let each thread sum its own rows, for all the features."""
    table, rows = search.table, search.rows
    for k in range(len(finder.parts)):
        spans, part, n_rows = rows.spans[shard : shard + 1], _part(finder.parts, k), 0
        histogram = finder.shard_histograms[k, shard]
        for b in range(len(finder.whole_blocks)):
            block = table.features[finder.whole_blocks[b, 0] : finder.whole_blocks[b, 1]]
            sums = block_sums(histogram, block[0].first, len(histogram) // 3, block)
            n_rows = build_block(
                sums, block, table, rows, spans, node, part, search.fixed, finder.cells[shard]
            )
        search.work[shard, ROWS_VISITED] += n_rows


@inlined
def _make_sums(
    finder: Any,
    search: Search,
    thread: int,
    pair: Siblings,
    child: int,
    k: int,
    b: int,
    block: Records,
) -> int:
    """Write one block of part k for one of the siblings. Count the rows that this reads."""
    number, rows = pair.large if child else pair.small, search.rows
    sums = node_sums(finder.homes, child, number, k, b, block)
    if child and pair.derived:
        small = node_sums(finder.homes, 0, pair.small, k, b, block)
        for kind in range(3):
            subtract(sums[kind], small[kind])
        return 0
    if pair.by_shard and not child:
        add_up(sums, finder.shard_histograms[k], block[0].first)
        return 0
    part, cells = _part(finder.parts, k), finder.cells[thread]
    return build_block(
        sums, block, search.table, rows, rows.spans, number, part, search.fixed, cells
    )


@inlined
def _score_sums(
    finder: Any,
    search: Search,
    thread: int,
    number: int,
    child: int,
    k: int,
    b: int,
    block: Records,
) -> int:
    """Score one block, with part k as the tail and the part before it as the body."""
    body = node_sums(finder.homes, child, number, max(k - 1, 0), b, block)
    tail = node_sums(finder.homes, child, number, k, b, block)
    usable, rules, noise = search.usable, search.rules, search.fixed.scale[2]
    last = k == len(finder.parts) - 1
    return _score(finder.scorer, thread, child, body, tail, last, block, usable, rules, noise)


@threaded
def _search_blocks(
    thread: int, n_threads: int, finder: HistogramFinder, search: Search, pair: Siblings
) -> None:
    """Let each thread build, subtract and score its own features, for all the rows."""
    blocks, work, n_parts = finder.shared_blocks, search.work[thread], len(finder.parts)
    for b in range(thread, len(blocks), n_threads):
        block = search.table.features[blocks[b, 0] : blocks[b, 1]]
        for k in range(n_parts):
            for child in range(1 if pair.large == NONE else 2):
                number = pair.large if child else pair.small
                wanted = _wanted(finder.scorer, search.tree.nodes[number], search.rules)
                if wanted or pair.derived or pair.large == NONE:
                    n_rows = _make_sums(finder, search, thread, pair, child, k, b, block)
                    work[ROWS_VISITED] += n_rows if b == 0 else 0
                if wanted and (k % 2 or n_parts == 1):
                    n_scored = _score_sums(finder, search, thread, number, child, k, b, block)
                    work[CANDIDATES_SCORED] += n_scored


@inlined
def _search(finder: HistogramFinder, search: Search, small: int, large: int, derived: bool) -> None:
    """Divide the search of two siblings among the threads, if it is large enough."""
    n_threads, node = len(finder.cells), search.tree.nodes[small]
    n_slots = len(search.table.edges) * len(finder.parts)
    many_rows = n_threads > 1 and node.count > max(n_slots, MANY_ROWS)
    by_shard = many_rows and _wanted(finder.scorer, node, search.rules)
    if by_shard:
        _build_shards(n_threads, (finder, search, small))
    elif node.count * len(search.usable) + 4 * n_slots < LITTLE_WORK:
        n_threads = 1
    n_threads = min(n_threads, len(finder.shared_blocks))
    _search_blocks(n_threads, (finder, search, Siblings(small, large, derived, by_shard)))
    _choose(finder.scorer, search, small, large)


@inner
def search_histograms(finder: HistogramFinder, search: Search, parent: int) -> None:
    """Find the best splits of a node's two children, or of the root if ``parent`` is NONE."""
    nodes, homes = search.tree.nodes, finder.homes.of_node
    small, large, derived = 0, NONE, False
    if parent != NONE:
        left = nodes[parent].left
        right_is_smaller = int(nodes[left + 1].count < nodes[left].count)
        small, large = left + right_is_smaller, left + 1 - right_is_smaller
        if not _wanted(finder.scorer, nodes[large], search.rules):
            return
        homes[large], derived = homes[parent], homes[parent] != NONE
    homes[small] = new_home(finder.homes, nodes[small], search.rules)
    _search(finder, search, small, large, derived)
