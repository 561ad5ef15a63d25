"""The splitter: it tries features one at a time, and keeps the best split of each node."""

from typing import Any, NamedTuple

import numpy as np

from ravine.boosting.binned.layout import aligned_empty
from ravine.boosting.gain import leaf_value, soft_threshold
from ravine.boosting.sampling.draws import draw_columns, subkey
from ravine.boosting.settings import Rules
from ravine.boosting.splitting.best_threshold import best_threshold
from ravine.boosting.splitting.criterion import (
    RESTRAINED,
    ROUNDING,
    Criterion,
    Scorer,
    Scorers,
    beats,
    least_gain,
    missing_goes_left,
)
from ravine.boosting.splitting.inputs import TreeInputs
from ravine.boosting.splitting.level_groups import Room, best_partition
from ravine.boosting.splitting.restraints import (
    clip,
    divide_bounds,
    handicap,
    is_restrained,
    settle,
    unsplit_gain,
)
from ravine.boosting.splitting.selection import selection_room
from ravine.boosting.thresholds import NOTHING, Sums, left_totals, missing_totals, node_totals
from ravine.boosting.tree import NODE, NONE, Integers, Record, Records, Tree, propose_split
from ravine.compiled import inlined, inner, small_inner
from ravine.losses import Floats


class Splitter(NamedTuple):
    """Each thread's best split so far for each of two siblings, and its working space."""

    scorers: Scorers
    splits: Records
    levels: Integers
    floats: Floats
    integers: Integers


class Feature(NamedTuple):
    """A column of X, which may be one of a bundle's flags."""

    number: int
    categorical: bool


def empty_splitter(scorers: Scorers, features: Records, max_levels: int) -> Splitter:
    most_bins = int((features["n_bins"] * (features["categorical"] | features["bundle"])).max())
    n_threads, room = len(scorers.gains), most_bins // 16 * 16 + 32
    splits = np.zeros((n_threads, 3), NODE)  # the third keeps threads off each other's cache lines
    splits["feature"] = NONE
    return Splitter(
        scorers,
        splits,
        np.zeros((n_threads, 2, max_levels), np.int32),
        aligned_empty((n_threads * 4, room), np.float64).reshape(n_threads, 4, room),
        np.empty((n_threads, 4, selection_room(room, max_levels)), np.int64),
    )


@inner
def can_split(node: Record, rules: Rules) -> bool:
    return bool(node.depth < rules.max_depth and node.count >= 2 * rules.min_samples_leaf)


@small_inner
def prepare_siblings(
    splitter: Splitter, criterion: Criterion, nodes: Records, first: int, second: int, parent: int
) -> None:
    """Set up the restraints of two siblings, or of the root, before they are scored."""
    restraints = criterion.restraints
    if is_restrained(restraints) or restraints.node_column_share < 1:
        _prepare(splitter.scorers, criterion, nodes, (np.int64(first), np.int64(second)), parent)


@inner
def _prepare(
    scorers: Scorers, criterion: Criterion, nodes: Records, siblings: Any, parent: int
) -> None:
    restraints, bounds = criterion.restraints, scorers.bounds
    if restraints.monotone and parent != NONE:
        left, middle = nodes[parent].left, 0.0
        for number in range(left, left + 2):
            G = soft_threshold(nodes[number].G, restraints.l1)
            value = leaf_value(G, nodes[number].H, criterion.rules.l2)
            middle += clip(value, bounds[parent, 0], bounds[parent, 1]) / 2
        divide_bounds(bounds, parent, left, scorers.directions[nodes[parent].feature], middle)
    for child in range(1 if parent == NONE else 2):
        number = int(siblings[child])
        key, own = subkey(restraints.key, number), number if restraints.monotone else 0
        if restraints.node_column_share < 1:
            draw_columns(criterion.usable, restraints.node_column_share, key, scorers.drawn[child])
        for thread in range(len(scorers.notes)):
            note = scorers.notes[thread, child]
            note.key, note.split_noise, note.merit = key, restraints.split_noise, -np.inf
            note.lower, note.upper, note.threshold_key = bounds[own, 0], bounds[own, 1], 0


@inlined
def try_feature(
    splitter: Splitter, thread: int, child: int, scorer: Scorer, sums: Sums, feature: Feature
) -> int:
    """Try all of one feature's splits for one of two siblings. Count the candidates."""
    best, note, noisy = splitter.splits[thread, child], scorer.note[0], False
    if scorer.mode == RESTRAINED:
        note.direction, noisy = splitter.scorers.directions[feature.number], note.split_noise > 0
    if noisy:
        note.unsplit = unsplit_gain(sums[0][-1], sums[1][-1], note.l1, scorer.rules.l2)
        note.least = max(scorer.rules.min_gain + ROUNDING * note.unsplit, 1e-300)
        handicap(note, feature, best)
    if feature.categorical:
        room = Room(splitter.floats[thread], splitter.integers[thread])
        levels = splitter.levels[thread, child]
        n_scored = best_partition(sums, feature.number, scorer, room, best, levels)
    else:
        n_scored = _try_thresholds(sums, feature.number, scorer, best)
    if noisy:
        settle(note, feature, best)
    return n_scored


@inlined
def _try_thresholds(sums: Sums, feature: int, scorer: Scorer, best: Record) -> int:
    gain, b, missing_left = best_threshold(sums, scorer, best.gain)
    missing, n_bins = missing_totals(sums), len(sums[0]) - 1
    if b != NONE and beats(gain, feature, best):
        left = left_totals(sums, b, missing if missing_left else NOTHING)
        propose_split(best, feature, b, gain, left, node_totals(sums))
        best.missing_left = missing_goes_left(missing_left, missing[2], left[2], best.count)
    return 2 * n_bins if missing[2] > 0 else n_bins - 1


@inner
def name_levels(splitter: Splitter, thread: int, child: int, feature: int, names: Integers) -> None:
    """If a feature has just won from sums over only some of its levels, restore their codes."""
    best, levels = splitter.splits[thread, child], splitter.levels[thread, child]
    for k in range(best.n_levels if best.feature == feature else 0):
        levels[k] = names[levels[k]]


@inner
def adopt_best(splitter: Splitter, child: int, inputs: TreeInputs, tree: Tree, node: int) -> None:
    """Give a node the best split that any thread found for it, if it gains enough; start afresh."""
    splits, criterion, winner = splitter.splits[:, child], inputs.criterion, 0
    for thread in range(1, len(splits)):
        split, notes = splits[thread], splitter.scorers.notes[:, child]
        if criterion.restraints.split_noise > 0 and notes[thread].merit != notes[winner].merit:
            winner = thread if notes[thread].merit > notes[winner].merit else winner
        elif split.feature != NONE and beats(split.gain, split.feature, splits[winner]):
            winner = thread
    best = splits[winner]
    if best.gain > 0 and best.gain > least_gain(
        criterion, best.G**2 / (best.H + criterion.rules.l2)
    ):
        best.depth, best.left = tree.nodes[node].depth, NONE
        tree.nodes[node] = best
        for k in range(best.n_levels):
            tree.levels[node, k] = splitter.levels[winner, child, k]
    for thread in range(len(splits)):
        splits[thread].gain, splits[thread].feature = 0.0, NONE
