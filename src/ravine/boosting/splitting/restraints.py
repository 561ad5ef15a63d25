"""What holds a search back from the largest gain: ``l1``, ``monotone`` and ``split_noise``.

The noise is added to the root of a split's score, √(gain + G² / (H + λ)), in two stages. One draw
for each threshold picks a feature's threshold. A fresh draw for each feature then picks among
the features, so that having more thresholds brings a feature no more luck.
"""

import math
from typing import NamedTuple

from ravine.boosting.gain import leaf_gain, leaf_value, soft_threshold
from ravine.boosting.sampling.draws import normal, subkey
from ravine.boosting.settings import Rules
from ravine.boosting.thresholds import Sums, Totals, allowed, left_totals, node_totals, scan
from ravine.boosting.tree import Record, record_type
from ravine.compiled import inlined, inner, small_inner
from ravine.intrinsics import larger
from ravine.losses import Floats


class Restraints(NamedTuple):
    """One tree's restraints. The defaults are none."""

    l1: float = 0.0
    monotone: bool = False
    split_noise: float = 0.0  # its standard deviation
    node_column_share: float = 1.0
    key: int = 0  # of the tree's draws


NOTE = record_type(
    # What one thread knows of the node that it is scoring, in two whole cache lines:
    G="f8",
    H="f8",
    n_listed="i8",  # candidates, for a reader's gain
    l1="f8",
    lower="f8",  # bounds on its children's values
    upper="f8",
    split_noise="f8",
    key="i8",
    merit="f8",  # the noisy score of its best split so far
    # And of the feature:
    direction="f8",  # 1 if values must rise from left to right, -1 if they must fall
    unsplit="f8",  # G² / (H + λ)
    least="f8",  # the gain that any split must exceed
    luck="f8",
    to_beat="f8",  # the gain that would, with that luck, equal the merit
    best_gain="f8",
    threshold_key="i8",  # 0 if its thresholds get no noise
)


@small_inner
def is_restrained(restraints: Restraints) -> bool:
    """Say whether candidates are scored by ``scan_restrained``."""
    return (restraints.l1 > 0) | restraints.monotone | (restraints.split_noise > 0)


@small_inner
def clip(value: float, lower: float, upper: float) -> float:
    return min(max(value, lower), upper)


@small_inner
def unsplit_gain(G: float, H: float, l1: float, l2: float) -> float:
    G = soft_threshold(G, l1)
    return -G * leaf_value(G, H, l2)


@inner
def divide_bounds(bounds: Floats, parent: int, left: int, direction: int, middle: float) -> None:
    """Hand a node's bounds to its children. A constrained split keeps each to one side."""
    for child in range(left, left + 2):
        bounds[child, 0], bounds[child, 1] = bounds[parent, 0], bounds[parent, 1]
    if direction:
        low, high = (left, left + 1) if direction > 0 else (left + 1, left)
        bounds[low, 1] = bounds[high, 0] = middle


@small_inner
def _scan_values(sums: Sums, missing: Totals, rules: Rules, note: Record, gains: Floats) -> float:
    """Do as ``scan`` does, with each child at the best value that it is allowed."""
    (G, H, count), l1, l2, largest = node_totals(sums), note.l1, rules.l2, 0.0
    lower, upper, direction = note.lower, note.upper, note.direction
    unsplit = unsplit_gain(G, H, l1, l2)
    for b in range(len(gains)):
        G_left, H_left, count_left = left_totals(sums, b, missing)
        G_right, H_right, gain = G - G_left, H - H_left, 0.0
        if allowed(H_left, count_left, H, count, rules):
            shared = -1 / ((H_left + l2) * (H_right + l2))  # one division serves both values
            left = clip(soft_threshold(G_left, l1) * (H_right + l2) * shared, lower, upper)
            right = clip(soft_threshold(G_right, l1) * (H_left + l2) * shared, lower, upper)
            both = leaf_gain(G_left, H_left, left, l1, l2)
            both += leaf_gain(G_right, H_right, right, l1, l2)
            gain = both - unsplit if (left != right) & (direction * (right - left) >= 0) else 0.0
        gains[b] = gain
        largest = larger(largest, gain)
    return largest


@inlined
def scan_restrained(
    sums: Sums, missing: Totals, rules: Rules, note: Record, gains: Floats
) -> float:
    """Write the gain of every threshold. Return the largest, or the one that noise picks."""
    if note.l1 > 0 or note.direction != 0 or note.lower > -math.inf or note.upper < math.inf:
        largest = _scan_values(sums, missing, rules, note, gains)
    else:
        largest = scan(sums, missing, rules, gains)
    if note.threshold_key == 0 or largest < note.to_beat:
        return largest
    key, spread, unsplit, least = note.threshold_key, note.split_noise, note.unsplit, note.least
    top, picked = -math.inf, 0
    for b in range(len(gains)):
        luck = spread * normal(key, b)
        if (gains[b] >= least) & (gains[b] + unsplit > signed_square(top - luck)):
            top, picked = math.sqrt(gains[b] + unsplit) + luck, b
    for b in range(picked):
        gains[b] = 0.0  # or one of equal gain would be taken for it
    return float(gains[picked])


@small_inner
def signed_square(x: float) -> float:
    return x * abs(x)


@small_inner
def column_draws(node_key: int, column: int, split_noise: float) -> tuple[float, int]:
    """Return a column's own noise in a node, and the key, never 0, of its thresholds' noise."""
    key = subkey(subkey(node_key, -2), column)  # the node's own key draws its columns
    return split_noise * normal(key, 0), 1 + (key >> 16)


@inner
def handicap(note: Record, feature: Record, best: Record) -> None:
    """Draw a feature's noise, and put the gain that it then needs in place of the best one."""
    note.luck, key = column_draws(note.key, int(feature.number), note.split_noise)
    note.threshold_key = 0 if feature.categorical else key
    note.to_beat = max(signed_square(note.merit - note.luck) - note.unsplit, note.least)
    if math.sqrt(best.gain + note.unsplit) + note.luck == note.merit:
        note.to_beat = best.gain  # the same draw as the best's: rounding must not break a tie
    note.best_gain, best.gain = best.gain, note.to_beat


@inner
def settle(note: Record, feature: Record, best: Record) -> None:
    """Undo ``handicap``, once the feature has been tried."""
    if best.feature == feature.number:
        note.merit = math.sqrt(best.gain + note.unsplit) + note.luck
    else:
        best.gain = note.best_gain
