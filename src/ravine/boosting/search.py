"""What every way of finding splits works on, and how threads agree on the best split."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.binned import Binned
from ravine.boosting.categories import best_partition
from ravine.boosting.fixed_point import FixedPoint
from ravine.boosting.histogram import RUN
from ravine.boosting.layout import aligned_empty
from ravine.boosting.rows import Rows
from ravine.boosting.settings import Rules
from ravine.boosting.thresholds import ROUNDING, Sums, beats, best_threshold
from ravine.boosting.tree import NODE, NONE, Integers, Record, Records, Tree
from ravine.compiled import inner
from ravine.losses import Floats

ROWS_VISITED, CANDIDATES_SCORED = range(2)


class Search(NamedTuple):
    """One tree in the making."""

    tree: Tree
    table: Binned
    rows: Rows
    fixed: FixedPoint
    rules: Rules
    usable: NDArray[np.bool_]  # which columns of X this tree may split on
    work: NDArray[np.int64]  # for each thread, its counts of rows and candidates


class Bests(NamedTuple):
    """Each thread's best split so far for each of two siblings, and its working space."""

    splits: Records
    levels: Integers
    floats: Floats
    integers: Integers


def empty_bests(max_bins: int, max_levels: int, n_threads: int) -> Bests:
    room = -(-(max_bins + RUN) // 16) * 16 + 16  # whole cache lines
    return Bests(
        np.zeros((n_threads, 3), NODE),  # the third keeps threads off each other's cache lines
        np.zeros((n_threads, 2, max_levels), np.int32),
        aligned_empty((n_threads * 5, room), np.float64).reshape(n_threads, 5, room),
        np.empty((n_threads, 4, room * (max_levels > 0) + 4 * max_levels + 16), np.int64),
    )


@inner
def can_split(node: Record, rules: Rules) -> bool:
    return bool(node.depth < rules.max_depth and node.count >= 2 * rules.min_samples_leaf)


@inner
def score_feature(
    bests: Bests, thread: int, child: int, sums: Sums, feature: Record, rules: Rules, noise: float
) -> int:
    """Try all of one feature's splits for one of two siblings. Count the candidates."""
    best, floats = bests.splits[thread, child], bests.floats[thread]
    if feature.categorical:
        integers, levels = bests.integers[thread], bests.levels[thread, child]
        return best_partition(sums, feature.number, rules, noise, floats, integers, best, levels)
    return best_threshold(sums, feature.number, rules, floats[0], best)


@inner
def clear_bests(bests: Bests) -> None:
    for thread in range(len(bests.splits)):
        for child in range(2):
            bests.splits[thread, child].gain = 0.0
            bests.splits[thread, child].feature = NONE


@inner
def adopt_best(bests: Bests, child: int, tree: Tree, number: int, rules: Rules) -> None:
    """Give a node the best split that any thread found for it, if it gains enough."""
    winner = 0
    for thread in range(1, len(bests.splits)):
        split = bests.splits[thread, child]
        if split.feature != NONE and beats(split.gain, split.feature, bests.splits[winner, child]):
            winner = thread
    best = bests.splits[winner, child]
    if best.feature != NONE and best.gain > rules.min_gain + ROUNDING * best.G**2 / (
        best.H + rules.l2
    ):
        best.depth, best.left = tree.nodes[number].depth, NONE
        tree.nodes[number] = best
        for k in range(best.n_levels):
            tree.levels[number, k] = bests.levels[winner, child, k]
