"""The best way to split a categorical feature's levels in two: sort them, and scan."""

from typing import NamedTuple

import numpy as np

from ravine.boosting.categories import choice_penalty, level_ratio
from ravine.boosting.splitting.bound import is_ruled_out
from ravine.boosting.splitting.criterion import (
    COMPUTE,
    RESTRAINED,
    Scorer,
    beats,
    missing_goes_left,
    score_thresholds,
)
from ravine.boosting.splitting.selection import both_ends
from ravine.boosting.thresholds import NOTHING, Sums, bin_sum, left_totals, node_totals
from ravine.boosting.tree import NONE, Integers, Record, propose_split
from ravine.compiled import inlined, inner
from ravine.losses import Floats


class Room(NamedTuple):
    """One thread's working space: four rows of each kind."""

    floats: Floats
    integers: Integers


@inner
def best_partition(
    sums: Sums, feature: int, scorer: Scorer, room: Room, best: Record, best_levels: Integers
) -> int:
    """Put this feature's best split in ``best`` if it beats the one there. Count the candidates.

    The left group is a run of levels from either end of the sorted order: up to half of them,
    and no more than ``best_levels`` holds.
    """
    (floats, integers), rules = room, scorer.rules
    fewest = max(1.0, min(rules.category_smoothing, rules.min_samples_leaf))
    n_ranked = _count_levels(sums[2], fewest)
    n_most = min((n_ranked + 1) // 2, len(best_levels))
    usual_gain = scorer.mode == COMPUTE or (scorer.mode == RESTRAINED and scorer.note[0].l1 == 0)
    if usual_gain and is_ruled_out(sums, rules.l2, best.gain):
        return 2 * n_most
    levels, ends, gains = integers[0], integers[1], scorer.gains
    ranked = floats[1, : n_most + 1], floats[2, : n_most + 1], floats[3, : n_most + 1]
    _write_ratios(sums, rules.category_smoothing, floats[0])
    some_left_out = n_ranked < len(sums[0]) - 1 or bin_sum(sums[2], len(sums[0]) - 1) >= fewest
    if some_left_out:
        _keep_ranked(sums[2], fewest, floats[0], levels)
    both_ends(floats[0, :n_ranked], ends[:n_most], ends[n_most:][:n_most], integers[2], integers[3])
    for end in range(2):
        order = ends[end * n_most :][:n_most]
        for k in range(n_most if some_left_out else 0):
            order[k] = levels[order[k]]
        _reorder(sums, order, ranked)
        if score_thresholds(scorer, ranked, NOTHING) < best.gain:
            continue
        last_left, penalty = NONE, 0.0
        for k in range(n_most):
            if gains[k] - penalty >= best.gain:  # the penalty never falls as the group grows
                penalty = rules.category_penalty * choice_penalty(n_ranked, k + 1, scorer.noise)
                if beats(gains[k] - penalty, feature, best):
                    left = left_totals(ranked, k, NOTHING)
                    propose_split(best, feature, k, gains[k] - penalty, left, node_totals(ranked))
                    last_left = k
        if last_left != NONE:
            _record_levels(sums[2], order[: last_left + 1], best, best_levels)
    return 2 * n_most


@inlined
def _count_levels(count: Floats, fewest: float) -> int:
    """Count the levels with enough rows to be ranked.

    The other levels always go right. Missing values are a level like any other.
    """
    n_ranked, later = int(count[0] >= fewest), count[1:]
    for level in range(len(later)):
        n_ranked += int(later[level] - count[level] >= fewest)
    return n_ranked


@inlined
def _write_ratios(sums: Sums, smoothing: float, ratios: Floats) -> None:
    G, H, _ = sums
    ratios[0], G_next, H_next, later = level_ratio(G[0], H[0], smoothing), G[1:], H[1:], ratios[1:]
    for b in range(len(G_next)):
        later[b] = level_ratio(G_next[b] - G[b], H_next[b] - H[b], smoothing)


@inlined
def _keep_ranked(count: Floats, fewest: float, ratios: Floats, levels: Integers) -> None:
    """Move the ratios of the ranked levels to the front, and list those levels."""
    n_ranked, before = np.uint64(0), 0.0
    for level in range(len(count)):
        levels[n_ranked], ratios[n_ranked] = level, ratios[level]  # kept only if it is counted
        n_ranked += np.uint64(count[level] - before >= fewest)
        before = count[level]


@inlined
def _reorder(sums: Sums, order: Integers, ranked: Sums) -> None:
    """Make running sums over the levels in ``order``, ending on the node's total."""
    G = H = count = 0.0
    for k in range(len(order)):
        G += bin_sum(sums[0], order[k])
        H += bin_sum(sums[1], order[k])
        count += bin_sum(sums[2], order[k])
        ranked[0][k], ranked[1][k], ranked[2][k] = G, H, count
    ranked[0][-1], ranked[1][-1], ranked[2][-1] = node_totals(sums)


@inner
def _record_levels(count: Floats, left: Integers, best: Record, best_levels: Integers) -> None:
    missing, chosen = len(count) - 1, False
    best.n_levels = 0
    for level in left:
        if level == missing:
            chosen = True
        else:
            best_levels[best.n_levels] = level
            best.n_levels += 1
    n_missing = bin_sum(count, missing)
    best.missing_left = missing_goes_left(chosen, n_missing, best.count_left, best.count)
