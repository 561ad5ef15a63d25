"""The parts that search one binned table for a tree, put together."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ravine.boosting.binned import Binned
from ravine.boosting.binned.bundles import FLAG_EDGE
from ravine.boosting.binning.columns import Ranked
from ravine.boosting.exact import sort_columns
from ravine.boosting.exact.finder import ExactFinder, search_presorted
from ravine.boosting.fixed_point import Gradients, empty_fixed_point, quantize
from ravine.boosting.gain import split_gain
from ravine.boosting.growth import grow_nodewise, grow_oblivious
from ravine.boosting.histogram import RUN
from ravine.boosting.histogram.builder import count_cells, empty_builder
from ravine.boosting.histogram.finder import HistogramFinder, search_histograms, search_siblings
from ravine.boosting.rows import (
    Partitioner,
    empty_partitioner,
    label_leaves,
    route_rows,
    start_rows,
)
from ravine.boosting.sampling import ALL_ROWS, Sample
from ravine.boosting.settings import Settings
from ravine.boosting.splitting.criterion import COMPUTE, Criterion, empty_scorers
from ravine.boosting.splitting.inputs import TreeInputs
from ravine.boosting.splitting.own_gain import FindSplits, OwnGain
from ravine.boosting.splitting.pooled import empty_pooled
from ravine.boosting.splitting.restraints import Restraints
from ravine.boosting.splitting.splitter import empty_splitter
from ravine.boosting.tree import NODE, NONE, Integers, Records, Tree
from ravine.compiled import compiled, inlined, kernel, specialised, uncompiled
from ravine.intrinsics import by_reference
from ravine.losses import Floats


@dataclass(frozen=True)
class Work:
    """What a fit cost, in counts that no clock or thread count can change.

    Attributes:
        rows_visited: Rows read in order to sum their gradients, once for each node that read
            them, whatever the number of columns.
        candidates_scored: Splits that were scored, or ruled out by a bound on their gain.
    """

    rows_visited: int = 0
    candidates_scored: int = 0

    def __add__(self, other: "Work") -> "Work":
        rows_visited = self.rows_visited + other.rows_visited
        return Work(rows_visited, self.candidates_scored + other.candidates_scored)


class TreeSearch:
    """A finder and a partitioner, with the memory that they reuse from one tree to the next.

    It serves any table binned by the same edges as ``table``. ``parts`` are the runs of rows
    that are summed apart: one, except in ordered boosting. Only the exact search needs ``ranked``.
    """

    def __init__(
        self,
        table: Binned,
        settings: Settings,
        parts: Integers,
        ranked: list[Ranked],
        n_threads: int,
    ) -> None:
        self.settings, self.n_threads, self.n_rows = settings, n_threads, len(table.by_row)
        self.rules = settings.rules(self.n_rows)
        self.own_gain = OwnGain(settings.split_score) if callable(settings.split_score) else None
        n_bins, max_nodes = table.features["n_bins"], 2 * self.rules.max_leaves
        n_levels = int((n_bins * table.features["categorical"]).max())
        self._max_levels = min(settings.max_levels, (n_levels + 2) // 2) if n_levels else 0
        levels = np.zeros((max_nodes, self._max_levels), np.int32)
        self._tree = Tree(np.zeros(max_nodes, NODE), levels)
        self._fixed = empty_fixed_point(int(parts[-1, 1:].sum()))
        leaf_type: Any = np.uint16 if max_nodes <= 2**16 else np.uint32
        self._leaves = np.empty(self.n_rows, leaf_type)
        self.partitioner = empty_partitioner(self.n_rows, max_nodes, int(n_bins.max()), n_threads)
        self.directions = np.zeros(len(table.positions), np.int64)
        for position, direction in (settings.monotone or {}).items():
            self.directions[position] = direction
        self._restraints = Restraints(
            float(settings.l1), bool(settings.monotone), 0.0, float(settings.node_column_share)
        )
        self.finder = self._make_finder(table, parts, ranked)
        self._find_splits: FindSplits | None = None
        self._grow: Any = None

    @property
    def work(self) -> Work:
        return Work(*self.finder.work.sum(axis=0)[:2].tolist())

    def grow(
        self, table: Binned, gradient: Floats, hessian: Floats, sample: Sample
    ) -> tuple[Tree, Integers]:
        """Choose a tree's splits. Also return each row's leaf, in memory that will be reused."""
        gradients = self._quantize(gradient, hessian)
        restraints = self.restraints(gradients, sample)
        criterion = Criterion(
            self.rules, self._noise(gradients), COMPUTE, sample.columns, restraints
        )
        self._start_rows(sample.weight, sampled=True)
        n_nodes = self._choose_splits(TreeInputs(table, gradients, criterion))
        tree = Tree(_copy(self._tree.nodes[:n_nodes]), self._tree.levels[:n_nodes].copy())
        if not self.settings.presorted:
            _set_thresholds(tree.nodes, table)
        label_leaves(self.n_threads, (self.partitioner.rows, tree.nodes, self._leaves))
        if sample.weight is not None:
            self.find_leaves(table, tree, left_out_of=sample.weight)
        return tree, self._leaves

    def find_leaves(self, table: Binned, tree: Tree, left_out_of: Floats | None = None) -> Integers:
        """Return the leaf of every row, or bring up to date those that a sample left out."""
        self._start_rows(left_out_of, sampled=False)
        route_rows(self.partitioner, table, tree)
        label_leaves(self.n_threads, (self.partitioner.rows, tree.nodes, self._leaves))
        return self._leaves

    def restraints(self, gradients: Gradients, sample: Sample) -> Restraints:
        """The unit of ``split_noise`` is √(Σg² / Σh): the root of the gain of a split by chance."""
        if not sample.key:
            return self._restraints
        l1, monotone, _, share, _ = self._restraints
        unit = math.sqrt(gradients.squares / gradients.H) if gradients.H > 1e-150 else 0.0
        return Restraints(l1, monotone, sample.split_noise * unit, share, sample.key)

    def _choose_splits(self, inputs: TreeInputs) -> int:
        growth, exact = self.settings.growth, self.settings.presorted
        parts: tuple[Any, ...] = self.finder, inputs, self.partitioner, self._tree
        if growth != "oblivious":
            parts += (growth == "depthwise",)
        if self.own_gain is None:
            if self._grow is None:  # every tree's inputs have the same types
                by_nodes = _grow_exact if exact else _grow_by_histograms
                chosen: Any = _grow_by_levels if growth == "oblivious" else by_nodes
                self._grow = specialised(chosen, *parts)
            return int(self._grow(*parts))
        grow = grow_oblivious if growth == "oblivious" else grow_nodewise
        if self._find_splits is None:
            search: Any = search_presorted if exact else search_histograms
            args = self.finder, inputs, self.partitioner.rows, self._tree, NONE
            self._find_splits = specialised(search, *args)
        return int(uncompiled(grow)(self.own_gain.searching(self._find_splits, inputs), *parts))

    def _noise(self, gradients: Gradients) -> float:
        """Return the gain of halving the rows, when G_left is one standard deviation from 0.

        For the built-in gain that is Σg² / Σh. Only splits on categories need it.
        """
        if not self._max_levels or gradients.H < 1e-300:
            return 0.0
        gain = split_gain if self.own_gain is None else self.own_gain.of_one
        G_left = math.sqrt(gradients.squares) / 2
        return max(gain(G_left, gradients.H / 2, 0.0, gradients.H, 0.0), 0.0)

    def _quantize(self, gradient: Floats, hessian: Floats) -> Gradients:
        return quantize(gradient, hessian, self._fixed, self.n_threads)

    def _start_rows(self, weight: Floats | None, sampled: bool) -> None:
        chosen = ALL_ROWS if weight is None else weight
        start_rows(self.n_threads, (self.partitioner.rows, self.n_rows, chosen, int(sampled)))

    def _make_finder(self, table: Binned, parts: Integers, ranked: list[Ranked]) -> Any:
        settings, max_leaves, n_threads = self.settings, self.rules.max_leaves, self.n_threads
        max_bins, n_slots = int(table.features["n_bins"].max()), len(table.edges)
        n_gains = count_cells(table.features) if settings.pooled else max_bins + RUN
        # A feature is scanned at most twice: for its missing values, or from both ends.
        twice = (table.features["has_missing"] | table.features["categorical"]).any()
        n_listed = 0 if self.own_gain is None else n_slots * (1 + int(twice))
        scorers = empty_scorers(
            n_gains, n_listed, n_threads, settings.l1, self.directions, 2 * max_leaves
        )
        splitter: Any = (
            empty_pooled(scorers, n_slots, settings, self.rules)
            if settings.pooled
            else empty_splitter(scorers, table.features, self._max_levels)
        )
        work = np.zeros((n_threads, 16), np.int64)
        if settings.presorted:
            node_bins = int(settings.max_bins or 0) if settings.per_node else 0
            columns = sort_columns(table, ranked, max_leaves, n_threads)
            return ExactFinder(columns, splitter, work, node_bins)
        builder = empty_builder(table, parts, max_leaves, n_threads, self.own_gain is not None)
        return HistogramFinder(builder, splitter, work)


@inlined
def _by_reference(finder: Any, inputs: TreeInputs, partitioner: Partitioner, tree: Tree) -> Any:
    return by_reference(finder), by_reference(inputs), by_reference(partitioner), by_reference(tree)


# numba cannot cache a function that takes another as an argument, so each pairing has its own.
@compiled
def _grow_by_histograms(
    finder: Any, inputs: TreeInputs, partitioner: Partitioner, tree: Tree, depthwise: bool
) -> int:
    own = _by_reference(finder, inputs, partitioner, tree)
    return grow_nodewise(search_siblings, own[0], own[1], own[2], own[3], depthwise)


@compiled
def _grow_exact(
    finder: Any, inputs: TreeInputs, partitioner: Partitioner, tree: Tree, depthwise: bool
) -> int:
    """Its few calls gain nothing by references, and its loops would read their fields again."""
    return grow_nodewise(search_presorted, finder, inputs, partitioner, tree, depthwise)


@kernel
def _grow_by_levels(finder: Any, inputs: TreeInputs, partitioner: Partitioner, tree: Tree) -> int:
    own = _by_reference(finder, inputs, partitioner, tree)
    return grow_oblivious(search_siblings, own[0], own[1], own[2], own[3])


def _copy(nodes: Records) -> Records:
    return nodes.view(np.uint8).copy().view(nodes.dtype)  # NumPy copies records field by field


@kernel
def _set_thresholds(nodes: Records, table: Binned) -> None:
    for node in nodes:
        if node.left != NONE and node.n_levels == NONE:
            feature = table.features[table.positions[node.feature]]
            node.threshold = FLAG_EDGE if feature.bundle else table.edges[feature.first + node.bin]
