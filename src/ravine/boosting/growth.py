"""The order in which a tree's nodes are split. Both growers return the number of nodes."""

import heapq
from typing import Any

from ravine.boosting.exact import ExactFinder, search_presorted
from ravine.boosting.histogram_finder import HistogramFinder, search_histograms
from ravine.boosting.pooled import judge_pooled
from ravine.boosting.rows import count_rows, split_rows
from ravine.boosting.search import Search
from ravine.boosting.tree import NONE, add_children, start_node
from ravine.compiled import by_type, compiled, inlined, inner, kernel

find_splits = by_type({HistogramFinder: search_histograms, ExactFinder: search_presorted})
"""Give the children of a node their best splits, or the root its own if the node is NONE."""


@inlined
def plant(finder: Any, search: Search) -> None:
    """Start a tree, and find its root's best split."""
    start_node(search.tree.nodes[0], 0, 0.0, 0.0, count_rows(search.rows.spans, 0))
    find_splits(finder, search, NONE)


@inner
def make_split(search: Search, parent: int, left: int) -> None:
    """Carry out a node's chosen split."""
    add_children(search.tree.nodes, parent, left)
    split_rows(search.rows, search.table, search.tree, parent)
    for child in (left, left + 1):
        search.tree.nodes[child].count = count_rows(search.rows.spans, child)


@compiled
def grow_nodewise(finder: Any, search: Search, depthwise: bool) -> int:
    """Leaf-wise: always split the leaf that gains most. Depth-wise: finish each level first."""
    nodes, most_nodes = search.tree.nodes, 2 * search.rules.max_leaves - 1
    plant(finder, search)
    n_nodes, queue = 1, [(0, 0.0, 0)]
    while queue and n_nodes < most_nodes and nodes[0].feature != NONE:
        _, _, parent = heapq.heappop(queue)
        make_split(search, parent, n_nodes)
        n_nodes += 2
        if n_nodes < most_nodes:
            find_splits(finder, search, parent)
        for child in (n_nodes - 2, n_nodes - 1):
            if nodes[child].feature != NONE:
                level = nodes[child].depth * int(depthwise)
                heapq.heappush(queue, (level, -nodes[child].gain, child))
    return n_nodes


@kernel
def grow_oblivious(finder: Any, search: Search) -> int:
    """Give all the nodes of a level the one split that scores best over them together."""
    nodes, n_nodes = search.tree.nodes, 1
    plant(finder, search)
    for depth in range(search.rules.max_depth):
        first = n_nodes // 2
        judge_pooled(finder.scorer, 0, search, first)
        if nodes[first].feature == NONE:
            break
        for parent in range(first, n_nodes):
            node, chosen = nodes[parent], nodes[first]
            node.feature, node.bin = chosen.feature, chosen.bin
            node.missing_left = chosen.missing_left
            make_split(search, parent, 2 * parent + 1)
            if depth + 1 < search.rules.max_depth:
                find_splits(finder, search, parent)
        n_nodes = 2 * n_nodes + 1
    return n_nodes
