"""A histogram of only the levels that are present, for a node with fewer rows than levels.

Both siblings are then summed from their rows, which is quicker than subtracting thousands of
empty bins. Their children are smaller still, so no whole histogram is needed below them.
"""

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.binned import WIDE
from ravine.boosting.fixed_point import MOST_ROWS, Gradients, unpack
from ravine.boosting.histogram import Cells
from ravine.boosting.rows import NodeRows, count_rows
from ravine.boosting.thresholds import Sums
from ravine.boosting.tree import NONE, Integers, Record
from ravine.compiled import inner, small_inner
from ravine.intrinsics import add_pair, lowest_bit


@small_inner
def is_thin(feature: Record, spans: Integers, small: int, large: int) -> bool:
    """Say whether two siblings, or the root alone, lack most of a feature's many levels."""
    if feature.store != WIDE or not feature.categorical:
        return False
    n_rows = count_rows(spans, small) + (0 if large == NONE else count_rows(spans, large))
    return bool(n_rows < min(feature.n_bins, MOST_ROWS))


@inner
def sum_present(
    sums: Sums,
    bins: NDArray[np.uint32],
    gradients: Gradients,
    rows: NodeRows,
    node: int,
    room: Cells,
) -> int:
    """Write running sums over a node's bins that hold rows, and over the last. Count those bins.

    ``room``'s first row must be empty. Its second gets their numbers.
    """
    cells, levels, last, pairs = room[0], room[1], len(sums[0]) - 1, gradients.pairs
    seen = levels[last + 1 :][: last // 64 + 1]  # a bit for each bin
    for word in range(len(seen)):
        seen[word] = 0
    seen[-1] = np.int64(1) << last % 64
    for shard in range(len(rows.spans)):
        for row in rows.items[rows.spans[shard, node, 0] : rows.spans[shard, node, 1]]:
            level = np.int64(bins[row])
            add_pair(cells, level, pairs[row, 0], pairs[row, 1])
            seen[np.uint64(level >> 6)] |= np.int64(1) << (level & 63)
    n_present = _list_bits(seen, levels)
    G = H = 0
    for k in range(n_present):
        cell = np.uint64(2 * levels[k])
        G, H = G + cells[cell], H + cells[1:][cell]
        cells[cell] = cells[1:][cell] = 0
        sums[0][k], sums[1][k], sums[2][k] = unpack(G, H, gradients.g_unit, gradients.h_unit)
    return n_present


@small_inner
def _list_bits(words: Integers, places: Integers) -> int:
    """Write the places of the bits that are set, and count them."""
    n_set = 0
    for k in range(len(words)):
        word = words[k]
        while word:
            places[np.uint64(n_set)] = 64 * k + lowest_bit(word)
            word, n_set = word & np.subtract(word, 1), n_set + 1  # which may wrap round
    return n_set
