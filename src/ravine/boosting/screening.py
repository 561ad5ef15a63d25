"""Scoring a block of neighbouring features.

Setting up a scan costs as much as a hundred bins do. So plain features, those that need one scan
and no sorting, are first scanned in *runs*, as if they were one, and only the winner is studied.
"""

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.histogram import RUN, own_sums
from ravine.boosting.search import Bests, score_feature
from ravine.boosting.settings import Rules
from ravine.boosting.thresholds import NOTHING, Sums, first_place, scan
from ravine.boosting.tree import Record, Records
from ravine.compiled import inner, small_inner
from ravine.losses import Floats


@small_inner
def _is_special(feature: Record) -> bool:
    return bool(feature.categorical | feature.has_missing)


@small_inner
def _run_length(features: Records, usable: NDArray[np.bool_]) -> int:
    length, limit = 0, features[0].first + RUN // 2
    for feature in features:
        if _is_special(feature) or feature.first >= limit or not usable[np.uint32(feature.number)]:
            break
        length += 1
    return length


@small_inner
def _scan_run(run: Sums, rules: Rules, gains: Floats) -> float:
    """Every feature's running sums end on the same totals, so one scan serves them all."""
    return scan(run, NOTHING, rules, gains[: len(run[0])])


@small_inner
def _winner(run: Records, sums: Sums, rules: Rules, gains: Floats) -> int:
    """Say which feature of a run has the largest gain."""
    if len(run) == 1:
        return 0
    slot, j = run[0].first + first_place(gains, _scan_run(sums, rules, gains)), 0
    while slot > run[j].first + run[j].n_bins:
        j += 1
    return j


@inner
def score_block(
    bests: Bests,
    thread: int,
    child: int,
    _: Sums,
    sums: Sums,
    last: bool,
    block: Records,
    usable: NDArray[np.bool_],
    rules: Rules,
    noise: float,
) -> int:
    """Try all of a block's splits for one of two siblings. Count the candidates."""
    gains, n_scored, start, n_plain = bests.floats[thread, 0], 0, 0, 0
    top, top_start, top_stop = 0.0, 0, 0
    while start < len(block):
        stop = start + _run_length(block[start:], usable)
        if stop > start:
            run = own_sums(sums, block, start, stop)
            gain = _scan_run(run, rules, gains)
            n_scored, n_plain = n_scored + len(run[0]) - 2 * (stop - start), n_plain + stop - start
            if gain > top:
                top, top_start, top_stop = gain, start, stop
        start = max(stop, start + 1)
    if top > 0 and top >= bests.splits[thread, child].gain:
        run = own_sums(sums, block, top_start, top_stop)
        j = top_start + _winner(block[top_start:top_stop], run, rules, gains)
        score_feature(bests, thread, child, own_sums(sums, block, j, j + 1), block[j], rules, noise)
    for j in range(len(block) if n_plain < len(block) else 0):
        if _is_special(block[j]) and usable[block[j].number]:
            own = own_sums(sums, block, j, j + 1)
            n_scored += score_feature(bests, thread, child, own, block[j], rules, noise)
    return n_scored
