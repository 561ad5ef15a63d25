"""Splitting a category's levels into two groups, by sorting them on their gradients."""

import math

import numpy as np

from ravine.boosting.gain import leaf_value
from ravine.boosting.selection import smallest_first
from ravine.boosting.settings import Rules
from ravine.boosting.thresholds import NOTHING, Sums, beats, record_split, scan
from ravine.boosting.tree import NONE, Integers, Record
from ravine.compiled import inner, kernel, small_inner, small_kernel
from ravine.losses import Floats

FEW_LEVELS = 20  # with more, the bound on a category's gain seldom rules it out


@small_kernel
def level_ratios(sums: Sums, rules: Rules, ratios: Floats, levels: Integers) -> int:
    """List G / (H + smoothing) for the levels with enough rows to be ranked, and count them.

    The other levels always go right. Missing values are a level like any other.
    """
    G, H, count = sums
    fewest = max(1.0, min(rules.category_smoothing, rules.min_samples_leaf))
    n_ranked, before = 0, 0.0
    for level in range(len(count)):
        levels[np.uint64(n_ranked)] = level  # overwritten by the next, unless it is counted
        n_ranked += int(count[level] - before >= fewest)
        before = count[level]
    for k in range(n_ranked):
        smoothed = step(H, levels[k]) + rules.category_smoothing
        ratios[k] = step(G, levels[k]) / smoothed if smoothed > 0 else 0.0
    return n_ranked


@kernel
def step(running: Floats, b: int) -> float:
    """Return one bin's own sum."""
    return float(running[np.uint64(b)] - (running[np.uint64(b - 1)] if b else 0.0))


@kernel
def choice_penalty(n_ranked: int, n_left: int, noise: float) -> float:
    """σ² log(number of ways to pick the left group): about what noise alone would gain.

    σ² is ``noise``, Σg² / Σh over the tree's rows. With two levels there is no choice, and
    no penalty.
    """
    log_ways = math.lgamma(n_ranked + 1) - math.lgamma(n_left + 1)
    log_ways -= math.lgamma(n_ranked - n_left + 1) + math.log(2)
    return noise * max(log_ways, 0.0)


@inner
def best_partition(
    sums: Sums,
    feature: int,
    rules: Rules,
    noise: float,
    floats: Floats,
    integers: Integers,
    best: Record,
    best_levels: Integers,
) -> int:
    """Put this category's best split in ``best`` if it beats the one there. Count the candidates.

    The left group is a run of levels from either end of the sorted order: up to half of them,
    and no more than ``best_levels`` holds. ``floats`` and ``integers`` are working space.
    """
    levels = integers[0]
    n_ranked = level_ratios(sums, rules, floats[0], levels)
    n_most = min((n_ranked + 1) // 2, len(best_levels))
    if len(sums[0]) <= FEW_LEVELS and _most_gain(sums, rules.l2) < best.gain:
        return 2 * n_most
    order, gains = integers[1, :n_most], floats[1, :n_most]
    ranked = floats[2, : n_most + 1], floats[3, : n_most + 1], floats[4, : n_most + 1]
    for sign in (1.0, -1.0):
        smallest_first(floats[0, :n_ranked], sign, order, integers[2], integers[3])
        for k in range(n_most):
            order[k] = levels[order[k]]
        _reorder(sums, order, ranked)
        scan(ranked, NOTHING, rules, gains)
        last_left, penalty = NONE, 0.0
        for k in range(n_most):
            if gains[k] - penalty >= best.gain:  # the penalty never falls as the group grows
                penalty = rules.category_penalty * choice_penalty(n_ranked, k + 1, noise)
                if beats(gains[k] - penalty, feature, best):
                    record_split(ranked, NOTHING, k, gains[k] - penalty, feature, best)
                    last_left = k
        if last_left != NONE:
            _record_levels(sums[2], order[: last_left + 1], best, best_levels)
    return 2 * n_most


@small_inner
def _most_gain(sums: Sums, l2: float) -> float:
    """No two groups gain more than a leaf for every level would, with λ = 0 in those leaves."""
    (G, H, _), separate = sums, 0.0
    for level in range(len(G)):
        G_level, H_level = step(G, level), step(H, level)
        if H_level == 0 and G_level != 0:
            return math.inf
        separate += G_level**2 / H_level if H_level else 0.0
    return float(separate * (1 + 1e-9) + G[-1] * leaf_value(G[-1], H[-1], l2))


@small_inner
def _reorder(sums: Sums, order: Integers, ranked: Sums) -> None:
    """Make running sums over the levels in ``order``, ending on the node's total."""
    for kind in range(3):
        running = 0.0
        for k in range(len(order)):
            running += step(sums[kind], order[k])
            ranked[kind][k] = running
        ranked[kind][-1] = sums[kind][-1]


@inner
def _record_levels(count: Floats, left: Integers, best: Record, best_levels: Integers) -> None:
    missing = len(count) - 1
    best.missing_left = step(count, missing) == 0 and best.count_left > best.count / 2
    best.n_levels = 0
    for level in left:
        if level == missing:
            best.missing_left = 1
        else:
            best_levels[best.n_levels] = level
            best.n_levels += 1
