"""Fitting one tree to a round's gradients: bin the table, choose the splits, fit the leaves."""

from functools import cached_property

import numpy as np

from ravine.boosting.binned import bin_table
from ravine.boosting.binned.bundles import Bundles, mark_bundles, with_bundles
from ravine.boosting.binned.layout import divide_columns
from ravine.boosting.binned.rare import renumbered, without_rare_columns
from ravine.boosting.binned.zeros import sparse_if_mostly_zeros
from ravine.boosting.binning.candidates import Candidates
from ravine.boosting.dataset import Dataset, GivenEdges
from ravine.boosting.growth import values
from ravine.boosting.growth.cover import UNWEIGHTED, cover_weights, record_cover
from ravine.boosting.growth.search import TreeSearch, Work
from ravine.boosting.sampling import ALL_ROWS, Sample
from ravine.boosting.sampling.draws import subkey
from ravine.boosting.settings import Settings
from ravine.boosting.stripes import RUNS, own_run
from ravine.boosting.tree import Integers, Records, Tree, finish_nodes
from ravine.compiled import kernel
from ravine.losses import Floats
from ravine.threads import threaded


class Grower:
    """Fits trees to gradients, on one table."""

    def __init__(
        self, data: Dataset, settings: Settings, edges: GivenEdges | None, n_threads: int
    ) -> None:
        self.data, self.settings, self.n_threads = data, settings, n_threads
        searched, self._kept, self._bundles = _fewer_columns(data, settings, edges)
        self._X, self._categorical = divide_columns(searched.X), searched.n_levels > 0
        self._candidates = Candidates(searched, settings, edges, n_threads)
        self._weighted = np.empty((2, data.X.shape[0]))
        self._earlier_work = Work()
        self.search: TreeSearch

    @property
    def work(self) -> Work:
        return self._earlier_work + (self.search.work if hasattr(self, "search") else Work())

    def grow(
        self, k: int, gradient: Floats, hessian: Floats, sample: Sample
    ) -> tuple[Tree, Integers]:
        """Return the tree for score k, and the leaf of every row until the next is grown."""
        if (edges := self._new_edges(hessian)) is not None:
            self._use_edges(edges)
        if sample.weight is not None:
            _weigh_rows(self.n_threads, (gradient, hessian, sample.weight, self._weighted))
            gradient, hessian = self._weighted
        if k and sample.key:
            sample = sample._replace(key=subkey(sample.key, -2 - k))
        tree, leaves = self._choose_splits(k, gradient, hessian, sample)
        if self.settings.pooled or self.settings.counts_rows or len(tree.nodes) == 1:
            for name in ("G", "H", "count"):  # the search has not summed the leaves
                tree.nodes[name] = 0.0
            self._sum_leaves(tree, leaves, gradient, hessian, sample)
        own_gain, l2 = self.search.own_gain, self.search.rules.l2
        found = tree.nodes["gain"].copy() if own_gain and not self.settings.pooled else None
        finish_nodes(tree.nodes, l2)
        if own_gain:
            own_gain.rescore(tree.nodes, found, l2)
        if self.settings.l1 or self.settings.monotone:
            self._restrain_values(tree.nodes)
        self._record_cover(tree, leaves, sample)
        return tree, leaves

    def _record_cover(self, tree: Tree, leaves: Integers, sample: Sample) -> None:
        if sample.weight is not None or len(self._cover_weights):
            record_cover(tree.nodes, leaves, self._cover_weights, self.n_threads)

    @cached_property
    def _cover_weights(self) -> Floats:
        weight = self.data.objective.weight
        return UNWEIGHTED if weight is None else cover_weights(weight, weight.max(), len(weight))

    def keep_monotone(self, tree: Tree) -> None:
        """Put a tree's leaves back in the order that ``monotone`` asks for, after a refit."""
        if self.settings.monotone:
            values.average_leaves(tree.nodes)
            self._order_values(tree.nodes)

    def _restrain_values(self, nodes: Records) -> None:
        l1, l2 = float(self.settings.l1), self.search.rules.l2
        if l1:
            values.apply_l1(nodes, l1, l2)
        if self.settings.monotone:
            self._order_values(nodes)
        values.restate_gains(nodes, l1, l2)

    def _order_values(self, nodes: Records) -> None:
        if self.settings.growth == "oblivious":
            values.pool_leaves(nodes, self.search.directions, self.search.rules.l2)
            values.average_leaves(nodes)
        else:
            values.clip_values(nodes, self.search.directions)

    def _new_edges(self, hessian: Floats) -> list[Floats] | None:
        return self._candidates.new_edges(hessian)

    def _use_edges(self, edges: list[Floats]) -> None:
        """Bin the table, and set aside the memory that searching it takes."""
        self._earlier_work = self.work
        table = bin_table(self._X, edges, self._categorical, self.n_threads)
        self.table = renumbered(table, self._kept, self.data.X.shape[1])
        mark_bundles(self.table, self._bundles)
        ranked = self._candidates.ranked
        self.search = TreeSearch(self.table, self.settings, self._parts(), ranked, self.n_threads)

    def _sum_leaves(
        self, tree: Tree, leaves: Integers, gradient: Floats, hessian: Floats, sample: Sample
    ) -> None:
        weight = ALL_ROWS if sample.weight is None else sample.weight
        add_to_leaves(tree.nodes, leaves, gradient, hessian, weight)

    def _parts(self) -> Integers:
        return np.array([[0, self.data.X.shape[0], 0]])

    def _choose_splits(
        self, k: int, gradient: Floats, hessian: Floats, sample: Sample
    ) -> tuple[Tree, Integers]:
        if self.settings.counts_rows:
            hessian = self.data.objective.row_weights
            hessian = hessian if sample.weight is None else hessian * sample.weight
        return self.search.grow(self.table, gradient, hessian, sample)


def _fewer_columns(
    data: Dataset, settings: Settings, edges: GivenEdges | None
) -> tuple[Dataset, Integers, Bundles]:
    """Return a smaller table that gives the same trees, its columns' numbers and its bundles."""
    every_column = edges is not None or settings.presorted or settings.ordered
    min_rows = 0 if every_column else settings.min_samples_leaf
    numbers, bundles = np.arange(data.X.shape[1]), Bundles()
    if settings.split == "histogram" and not every_column:
        data = data._replace(X=sparse_if_mostly_zeros(data.X))
        if not settings.pooled:
            data, numbers, bundles = with_bundles(data, settings.max_bins, min_rows)
    data, kept = without_rare_columns(data, min_rows)
    return data, numbers[kept], bundles


@threaded
def _weigh_rows(
    thread: int, n_threads: int, gradient: Floats, hessian: Floats, sample: Floats, weighted: Floats
) -> None:
    for k in range(RUNS):
        run = own_run(k, thread, n_threads, len(sample))
        weight, g, h = sample[run], gradient[run], hessian[run]
        weighted_g, weighted_h = weighted[0, run], weighted[1, run]
        for row in range(len(weight)):
            weighted_g[row], weighted_h[row] = g[row] * weight[row], h[row] * weight[row]


@kernel
def add_to_leaves(
    nodes: Records, leaves: Integers, gradient: Floats, hessian: Floats, sample: Floats
) -> None:
    """Add to each leaf's sums its rows, or those in the sample if there is one, in order."""
    for row in range(len(gradient)):
        if len(sample) == 0 or sample[row] > 0:
            leaf = nodes[leaves[row]]
            leaf.G += gradient[row]
            leaf.H += hessian[row]
            leaf.count += 1
