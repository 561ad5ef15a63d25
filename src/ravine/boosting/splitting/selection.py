"""Picking out the smallest few and the largest few of many numbers, in order.

A sort spends most of its time on mispredicted branches. These loops have almost none, and compare
several numbers with each instruction.
"""

import numpy as np

from ravine.boosting.tree import Integers
from ravine.compiled import inlined, small_inner, small_kernel
from ravine.compiled.lanes import LANES
from ravine.intrinsics import count_smaller
from ravine.losses import Floats

Keys = Integers  # of 64 bits

FEW = 4  # times as many as are wanted: so few keys are quicker to sort whole


def selection_room(n_values: int, n_wanted: int) -> int:
    """Return how long each row of ``both_ends``'s working space must be."""
    return max(n_values, 2 * FEW * n_wanted) + LANES


@small_kernel
def both_ends(values: Floats, smallest: Keys, largest: Keys, keys: Keys, spare: Keys) -> None:
    """Write the places of the smallest values, rising, and of as many largest ones, falling.

    Ties keep their order. Each value becomes a distinct integer that sorts as it does, with its
    place in the last few bits. ``keys`` and ``spare`` are working space.
    """
    n_values, n_wanted, places = len(values) if len(smallest) else 0, len(smallest), 0
    while places < n_values:
        places = 2 * places + 1
    sort_once = n_values <= FEW * n_wanted
    for end in range(1 if sort_once else 2):
        for i in range(n_values):
            bits = np.float64(values[i] + 0.0).view(np.int64)
            keys[i] = (bits ^ (bits >> 63 & 2**63 - 1) ^ -end) & ~places | i
        n_left = n_values
        while n_left > FEW * n_wanted:
            n_left = _thin_out(keys[:n_left], n_wanted, spare)
        _sort(keys[:n_left], spare)
        order = largest if end else smallest
        for k in range(n_wanted):
            order[k] = spare[k] & places
    if sort_once:
        _read_backwards(spare[:n_values], places, largest)


@inlined
def _read_backwards(in_order: Keys, places: int, largest: Keys) -> None:
    """Take the places from the end of the sorted keys, but each run of ties from its start."""
    start = stop = taken = len(in_order)
    for k in range(len(largest)):
        if taken == stop:
            start, stop = start - 1, start
            while start and in_order[start - 1] | places == in_order[start] | places:
                start -= 1
            taken = start
        largest[k], taken = in_order[taken] & places, taken + 1


@inlined
def _thin_out(keys: Keys, n_wanted: int, spare: Keys) -> int:
    """Drop keys that cannot be among the smallest, and count those that are left.

    Deal the keys into piles. The smallest few of the piles' minima bound the wanted keys.
    """
    n_piles = 2 * n_wanted
    minima, in_order = spare[:n_piles], spare[n_piles:]
    for i in range(n_piles):
        minima[i] = keys[i]
    for start in range(n_piles, len(keys), n_piles):
        dealt = keys[start : start + n_piles]
        for i in range(len(dealt)):
            minima[i] = min(minima[i], dealt[i])
    _sort(minima, in_order)
    bound, n_kept = in_order[n_wanted - 1], 0
    for i in range(len(keys)):
        key = keys[i]
        keys[np.uint64(n_kept)] = key
        n_kept += int(key <= bound)
    return n_kept


@small_inner
def _sort(keys: Keys, in_order: Keys) -> None:
    """A key's place is the number of keys below it."""
    counts = in_order[len(keys) :]
    for start in range(0, len(keys), LANES):
        count_smaller(keys, start, counts)
    for k in range(len(keys)):
        in_order[np.uint64(counts[k])] = keys[k]
