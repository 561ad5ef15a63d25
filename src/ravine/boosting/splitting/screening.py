"""Scoring a block of neighbouring features.

Setting up a scan costs as much as a hundred bins do. So plain features, those that need one scan
and no sorting, are first scanned in *runs*, as if they were one, and only the winner is studied.
That works because every feature's running sums end on the same totals.

A monotone constraint can only lower a gain, so there a run's scan rules out most of its features.
"""

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.histogram import RUN, BlockSums, own_sums
from ravine.boosting.splitting.best_threshold import first_index
from ravine.boosting.splitting.bound import falls_short, plain_gain_is_a_bound
from ravine.boosting.splitting.criterion import COMPUTE, Criterion, Scorer, scorer_for, usable_by
from ravine.boosting.splitting.flags import flag_sums, shortlist
from ravine.boosting.splitting.splitter import Feature, Splitter, try_feature
from ravine.boosting.thresholds import NOTHING, Sums, scan
from ravine.boosting.tree import NONE, Record, Records
from ravine.compiled import inlined, inner, small_inner


@small_inner
def _is_special(feature: Record) -> bool:
    return bool(feature.categorical | feature.has_missing | feature.bundle)


@small_inner
def _run_length(features: Records, usable: NDArray[np.bool_]) -> int:
    length, limit = 0, features[0].first + RUN // 2
    for feature in features:
        if _is_special(feature) or feature.first >= limit or not usable[np.uint32(feature.number)]:
            break
        length += 1
    return length


@inlined
def _scan_run(run: Sums, scorer: Scorer) -> float:
    return scan(run, NOTHING, scorer.rules, scorer.gains[: len(run[0])])


@inlined
def _winner(run: Records, sums: Sums, scorer: Scorer) -> int:
    """Say which feature of a run has the largest gain."""
    if len(run) == 1:
        return 0
    slot, j = run[0].first + first_index(scorer.gains, _scan_run(sums, scorer)), 0
    while slot > run[j].first + run[j].n_bins:
        j += 1
    return j


@inner
def _scan_ahead(found: BlockSums, start: int, usable: NDArray[np.bool_], scorer: Scorer) -> int:
    """Write the plain gains of any run that starts here, and return where it stops.

    Trying its features in order overwrites only the gains of those already passed.
    """
    stop = start + _run_length(found.features[start:], usable)
    if stop > start:
        _scan_run(own_sums(found.tail, found.features, start, stop), scorer)
    return stop


@inlined
def _try_columns(
    splitter: Splitter,
    thread: int,
    child: int,
    scorer: Scorer,
    sums: Sums,
    feature: Record,
    usable: NDArray[np.bool_],
) -> int:
    """Try a feature, or each flag of a bundle that could win. Count the candidates."""
    room, flags = splitter.floats[thread], splitter.integers[thread, 0]
    n_columns, n_scored = 1, 0
    if feature.bundle:
        to_beat, own_usable = splitter.splits[thread, child].gain, usable[feature.number :]
        n_columns, n_scored = shortlist(sums, scorer, own_usable, to_beat, room, flags)
    for k in range(n_columns):
        own, number = sums, feature.number
        if feature.bundle:
            own, number = flag_sums(sums, flags[k], room), number + flags[k]
        column = Feature(number, feature.categorical)
        n_tried = try_feature(splitter, thread, child, scorer, own, column)
        n_scored += 0 if feature.bundle else n_tried
    return n_scored


@inner
def score_block(
    splitter: Splitter, criterion: Criterion, thread: int, child: int, found: BlockSums
) -> int:
    """Try all of a block's splits for one of two siblings. Count the candidates."""
    scorer = scorer_for(splitter.scorers, criterion, thread, child)
    usable = usable_by(splitter.scorers, criterion, child)
    block, sums, screened = found.features, found.tail, scorer.mode == COMPUTE
    n_scored, start, n_plain = 0, 0, 0
    top, top_start, top_stop = 0.0, 0, 0
    while screened and start < len(block):
        stop = start + _run_length(block[start:], usable)
        if stop > start:
            run = own_sums(sums, block, start, stop)
            gain = _scan_run(run, scorer)
            n_scored, n_plain = n_scored + len(run[0]) - 2 * (stop - start), n_plain + stop - start
            if gain > top:
                top, top_start, top_stop = gain, start, stop
        start = max(stop, start + 1)
    winner = NONE
    if top > 0 and top >= splitter.splits[thread, child].gain:
        run = own_sums(sums, block, top_start, top_stop)
        winner = top_start + _winner(block[top_start:top_stop], run, scorer)
    bounded, stop = plain_gain_is_a_bound(scorer), 0
    for turn in range(-1, len(block) if n_plain < len(block) else 0):  # the winner goes first
        j = winner if turn < 0 else turn
        if bounded and turn >= stop:
            start, stop = turn, _scan_ahead(found, turn, usable, scorer)
        if 0 <= turn < stop:
            gains = scorer.gains[block[j].first - block[start].first :][: block[j].n_bins]
            own = own_sums(sums, block, j, j + 1)
            if falls_short(gains, own, scorer.rules.l2, splitter.splits[thread, child].gain):
                n_scored += block[j].n_bins - 1
                continue
        unscreened = turn >= 0 and (_is_special(block[j]) or not screened)
        is_usable = unscreened and (block[j].bundle != 0 or usable[block[j].number])
        if is_usable or (turn < 0 and winner != NONE):
            own = own_sums(sums, block, j, j + 1)
            n_tried = _try_columns(splitter, thread, child, scorer, own, block[j], usable)
            n_scored += n_tried if unscreened else 0
    return n_scored
