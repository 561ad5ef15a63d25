"""Growing one tree after another on a table: the parts, put together."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.binned import Binned, bin_table
from ravine.boosting.candidates import Candidates
from ravine.boosting.exact import exact_finder
from ravine.boosting.fixed_point import empty_fixed_point, quantize
from ravine.boosting.growth import grow_nodewise, grow_oblivious
from ravine.boosting.histogram_finder import histogram_finder
from ravine.boosting.layout import divide_columns
from ravine.boosting.objective import NO_WEIGHTS, Objective
from ravine.boosting.pooled import empty_pooled
from ravine.boosting.rows import (
    STRIPE,
    Rows,
    add_leaf_values,
    empty_rows,
    label_leaves,
    route_rows,
    start_rows,
)
from ravine.boosting.search import Search, empty_bests
from ravine.boosting.settings import Settings
from ravine.boosting.tree import NODE, NONE, Integers, Records, Tree, finish_nodes
from ravine.compiled import kernel
from ravine.losses import Floats
from ravine.tables import Matrix
from ravine.threads import threaded


@dataclass(frozen=True)
class Work:
    """What a fit cost, in counts that no clock or thread count can change.

    Attributes:
        rows_visited: Rows read in order to sum their gradients, once for each node that read
            them, whatever the number of columns.
        candidates_scored: Splits that were scored, or ruled out by a bound on their gain.
    """

    rows_visited: int
    candidates_scored: int


class Grower:
    """Fits trees to gradients, reusing its memory from one tree to the next."""

    def __init__(
        self,
        X: Matrix,
        objective: Objective,
        candidates: Candidates,
        n_levels: NDArray[np.intp],
        settings: Settings,
        n_threads: int,
    ) -> None:
        self.X, self.objective, self.candidates = divide_columns(X), objective, candidates
        self.settings, self.n_threads = settings, n_threads
        self._categorical, n_rows = n_levels > 0, X.shape[0]
        self._rules = settings.rules(n_rows)
        max_nodes = 2 * self._rules.max_leaves
        max_levels = min(settings.max_levels, (int(n_levels.max()) + 2) // 2 * bool(n_levels.any()))
        self._tree = Tree(np.zeros(max_nodes, NODE), np.zeros((max_nodes, max_levels), np.int32))
        self._parts = np.array([[0, n_rows, 0]])
        self._work = np.zeros((n_threads, 16), np.int64)
        self._leaves = np.empty(n_rows, np.uint32)
        self._weighted = np.empty((2, n_rows))
        self.usable = np.ones(X.shape[1], bool)

    @property
    def work(self) -> Work:
        return Work(*self._work.sum(axis=0)[:2].tolist())

    def start_round(self) -> None:
        """Do whatever must come before the first of a round's trees."""

    def grow(self, k: int, gradient: Floats, hessian: Floats, sample: Floats | None) -> Tree:
        """Fit the tree for score k, shrunk by the learning rate. ``sample`` weighs the rows."""
        if (edges := self.candidates.new_edges(hessian)) is not None:
            self._prepare(edges)
        if sample is not None:
            _weigh_rows(self.n_threads, (gradient, hessian, sample, self._weighted))
            gradient, hessian = self._weighted
        tree = self._choose_shape(k, gradient, hessian, sample)
        if self.settings.pooled or self.settings.counts_rows or len(tree.nodes) == 1:
            leaves = self._label_leaves(tree)
            sum_leaves(
                tree.nodes, leaves, gradient, hessian, NO_WEIGHTS if sample is None else sample
            )
        finish_nodes(tree.nodes, self._rules.l2, float(self.settings.learning_rate))
        return tree

    def add_tree(self, tree: Tree, sample: Floats | None, score: Floats) -> None:
        """Add the tree just grown to the score of every training row."""
        rows = self._search.rows
        add_leaf_values(self.n_threads, (rows, tree.nodes, score))
        if sample is not None:
            self._route(self._left_out, self._search.table, tree, sample, sampled=False)
            add_leaf_values(self.n_threads, (self._left_out, tree.nodes, score))

    def _prepare(self, edges: list[Floats]) -> None:
        """Bin the table, and set aside the memory that searching it takes."""
        table = bin_table(self.X, edges, self._categorical, self.n_threads)
        max_bins, n_threads = int(table.features["n_bins"].max()), self.n_threads
        shape = self.X.shape[0], len(self._tree.nodes), max_bins, n_threads
        rows, self._left_out = empty_rows(*shape), empty_rows(*shape)
        fixed = empty_fixed_point(int(self._parts[-1, 1:].sum()))
        self._search = Search(self._tree, table, rows, fixed, self._rules, self.usable, self._work)
        self._finder = self._make_finder(table, max_bins)

    def _make_finder(self, table: Binned, max_bins: int) -> Any:
        settings, max_leaves = self.settings, self._rules.max_leaves
        if settings.pooled:
            whole_level = settings.growth == "oblivious"
            pooled = empty_pooled(len(table.edges), settings.cosine, whole_level, settings.ordered)
            return histogram_finder(table, pooled, self._parts, max_leaves, self.n_threads)
        bests = empty_bests(max_bins, self._tree.levels.shape[1], self.n_threads)
        if settings.presorted:
            node_bins = int(settings.max_bins or 0) if settings.per_node else 0
            return exact_finder(table, self.candidates.ranked, bests, max_leaves, node_bins)
        return histogram_finder(table, bests, self._parts, max_leaves, self.n_threads)

    def _choose_shape(
        self, k: int, gradient: Floats, hessian: Floats, sample: Floats | None
    ) -> Tree:
        """Choose a tree's splits, leaving the sampled rows in its leaves."""
        if self.settings.counts_rows:
            hessian = self.objective.row_weights * (1.0 if sample is None else sample)
        return self._search_tree(self._search, gradient, hessian, sample)

    def _search_tree(
        self, search: Search, gradient: Floats, hessian: Floats, sample: Floats | None
    ) -> Tree:
        quantize(gradient, hessian, search.fixed, self.n_threads)
        start_rows(self.n_threads, (search.rows, NO_WEIGHTS if sample is None else sample, 1))
        if self.settings.growth == "oblivious":
            n_nodes = grow_oblivious(self._finder, search)
        else:
            n_nodes = grow_nodewise(self._finder, search, self.settings.growth == "depthwise")
        tree = Tree(_copy(self._tree.nodes[:n_nodes]), self._tree.levels[:n_nodes].copy())
        if not self.settings.presorted:
            _set_thresholds(tree.nodes, search.table)
        return tree

    def _route(
        self, rows: Rows, table: Binned, tree: Tree, sample: Floats | None, sampled: bool = True
    ) -> None:
        start_rows(self.n_threads, (rows, NO_WEIGHTS if sample is None else sample, int(sampled)))
        route_rows(rows, table, tree)

    def _label_leaves(self, tree: Tree) -> Integers:
        label_leaves(self.n_threads, (self._search.rows, tree.nodes, self._leaves))
        return self._leaves


@threaded
def _weigh_rows(
    thread: int, n_threads: int, gradient: Floats, hessian: Floats, sample: Floats, weighted: Floats
) -> None:
    for start in range(thread * STRIPE, len(sample), n_threads * STRIPE):
        weight, g, h = sample[start : start + STRIPE], gradient[start:], hessian[start:]
        weighted_g, weighted_h = weighted[0, start:], weighted[1, start:]
        for row in range(len(weight)):
            weighted_g[row], weighted_h[row] = g[row] * weight[row], h[row] * weight[row]


def _copy(nodes: Records) -> Records:
    return nodes.view(np.uint8).copy().view(nodes.dtype)  # NumPy copies records field by field


@kernel
def _set_thresholds(nodes: Records, table: Binned) -> None:
    for node in nodes:
        if node.left != NONE and node.n_levels == NONE:
            feature = table.features[table.positions[node.feature]]
            node.threshold = table.edges[feature.first + node.bin]


@kernel
def sum_leaves(
    nodes: Records, leaves: Integers, gradient: Floats, hessian: Floats, sample: Floats
) -> None:
    """Give each leaf the sums of its rows, or of those in the sample if there is one."""
    for node in nodes:
        node.G = node.H = node.count = 0.0
    for row in range(len(gradient)):
        if len(sample) == 0 or sample[row] > 0:
            leaf = nodes[leaves[row]]
            leaf.G += gradient[row]
            leaf.H += hessian[row]
            leaf.count += 1
