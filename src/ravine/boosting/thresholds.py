"""The best threshold on one feature, given a node's running sums.

Running sums are three arrays, G, H and count. Entry b sums the node's rows in bins 0 to b.
The last bin holds missing values, so the last entry sums the whole node.
"""

from ravine.boosting.gain import split_gain
from ravine.boosting.settings import Rules
from ravine.boosting.tree import NONE, Record
from ravine.compiled import inner, kernel, small_inner, small_kernel
from ravine.intrinsics import larger
from ravine.losses import Floats

Sums = tuple[Floats, Floats, Floats]
Totals = tuple[float, float, float]

ROUNDING = 1e-12  # a gain that is no larger a share of the parent's term may be rounding error
NOTHING = -0.0, -0.0, -0.0  # adding -0 changes no float, so the compiler leaves the addition out


@kernel
def allowed(H_left: float, count_left: float, H: float, count: float, rules: Rules) -> bool:
    """Say whether both children would be big enough."""
    rows, weight = rules.min_samples_leaf, rules.min_child_weight
    enough_rows = (count_left >= rows) & (count_left <= count - rows)
    return enough_rows & (H_left >= weight) & (H - H_left >= weight)


@small_kernel
def scan(sums: Sums, moved: Totals, rules: Rules, gains: Floats) -> float:
    """Write the gain of every threshold, or 0 if it is not allowed. Return the largest.

    ``moved`` sums any rows that go left at every threshold.
    """
    G_running, H_running, count_running = sums
    G, H, count = G_running[-1], H_running[-1], count_running[-1]
    top = 0.0
    for b in range(len(gains)):
        G_left, H_left = G_running[b] + moved[0], H_running[b] + moved[1]
        big_enough = allowed(H_left, count_running[b] + moved[2], H, count, rules)
        gains[b] = split_gain(G_left, H_left, G, H, rules.l2) if big_enough else 0.0
        top = larger(top, gains[b])
    return top


@small_kernel
def best_threshold(sums: Sums, feature: int, rules: Rules, gains: Floats, best: Record) -> int:
    """Put this feature's best split in ``best`` if it beats the one there. Count the candidates.

    Missing values are tried on the right and then on the left. If the node has none, any
    that come later will follow the larger child.
    """
    G, H, count = sums
    missing = G[-1] - G[-2], H[-1] - H[-2], count[-1] - count[-2]
    gains = gains[: len(G)]  # the last, which leaves the right empty, is never allowed
    n_directions = 2 if missing[2] > 0 else 1
    for missing_left in range(n_directions):
        moved = missing if missing_left else NOTHING
        top = scan(sums, moved, rules, gains)
        if beats(top, feature, best):
            record_split(sums, moved, first_place(gains, top), top, feature, best)
            larger_left = best.count_left > count[-1] / 2
            best.missing_left = missing_left if missing[2] > 0 else larger_left
    return n_directions * (len(G) - 1) - (n_directions == 1)


@inner
def beats(gain: float, feature: int, best: Record) -> bool:
    """Ties go to the first feature, whatever the order in which features are searched."""
    return bool(gain > best.gain or (gain == best.gain and feature < best.feature))


@small_inner
def first_place(gains: Floats, gain: float) -> int:
    b = 0
    while b < len(gains) - 1 and gains[b] != gain:
        b += 1
    return b


@small_inner
def record_split(
    sums: Sums, moved: Totals, b: int, gain: float, feature: int, best: Record
) -> None:
    """Describe in ``best`` the split that sends bins 0 to b left."""
    G, H, count = sums
    best.gain, best.feature, best.bin, best.n_levels = gain, feature, b, NONE
    best.G, best.H, best.count = G[-1], H[-1], count[-1]
    best.G_left, best.H_left, best.count_left = (
        G[b] + moved[0],
        H[b] + moved[1],
        count[b] + moved[2],
    )
