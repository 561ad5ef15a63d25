"""Scoring the flags of a bundle. A flag has one split: its 1s go right, and all other rows left."""

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.splitting.best_threshold import first_index
from ravine.boosting.splitting.criterion import COMPUTE, Scorer
from ravine.boosting.thresholds import NOTHING, Sums, allowed, node_totals, scan
from ravine.boosting.tree import Integers
from ravine.compiled import inner, small_inner
from ravine.losses import Floats


@inner
def shortlist(
    sums: Sums,
    scorer: Scorer,
    usable: NDArray[np.bool_],
    to_beat: float,
    room: Floats,
    flags: Integers,
) -> tuple[int, int]:
    """List in ``flags`` those worth trying. Count them, and all the usable ones.

    By the plain gain only the best is worth it. Otherwise, each is whose split is allowed.
    """
    n_flags, n_usable, n_listed = len(sums[0]) - 2, 0, 0
    left = room[0, : n_flags + 1], room[1, : n_flags + 1], room[2, : n_flags + 1]
    for kind in range(3):
        running, own, total = sums[kind], left[kind], sums[kind][-1]
        later = running[1:]
        for flag in range(n_flags):
            own[flag] = total - (later[flag] - running[flag]) * usable[flag]
        own[n_flags] = total
    for flag in range(n_flags):
        n_usable += usable[flag]
    if scorer.mode == COMPUTE:
        gain = scan(left, NOTHING, scorer.rules, scorer.gains[: n_flags + 1])
        if gain > 0 and gain >= to_beat:
            flags[0], n_listed = first_index(scorer.gains, gain), 1
        return n_listed, n_usable
    _, H, count = node_totals(sums)
    for flag in range(n_flags):
        flags[np.uint64(n_listed)] = flag  # overwritten by the next, unless it is counted
        n_listed += int(allowed(left[1][flag], left[2][flag], H, count, scorer.rules))
    return n_listed, n_usable


@small_inner
def flag_sums(sums: Sums, flag: int, room: Floats) -> Sums:
    """Return the running sums that a flag would have by itself: of its 0s, its 1s and its gaps."""
    own = room[3]
    for kind in range(3):
        own[3 * kind] = room[kind, flag]
        own[3 * kind + 1] = own[3 * kind + 2] = sums[kind][-1]
    return own[:3], own[3:6], own[6:9]
