"""Scores that are put together from several terms before any candidate is judged.

An oblivious tree adds a candidate's terms over all the nodes of a level. Ordered boosting adds
them over all the bodies and tails. The cosine then divides one such sum by the root of another.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.gain import cosine_score, tail_terms
from ravine.boosting.histogram import own_sums
from ravine.boosting.search import Search
from ravine.boosting.settings import Rules
from ravine.boosting.thresholds import ROUNDING, Sums, allowed, beats
from ravine.boosting.tree import NONE, Record, Records
from ravine.compiled import inner
from ravine.losses import Floats


class Pooled(NamedTuple):
    """Each candidate's terms so far, for each of two siblings, or for a whole level in the first.

    ``terms[child, missing_left, 0 or 1, slot]`` is the agreement or the size, and
    ``totals[child, 0 or 1, slot]`` the running H or count. A feature's last slot stands for
    sending everything left: not splitting.
    """

    terms: Floats
    totals: Floats
    cosine: int
    whole_level: int
    ordered: int


def empty_pooled(n_slots: int, cosine: bool, whole_level: bool, ordered: bool) -> Pooled:
    terms, totals = np.zeros((2, 2, 2, n_slots)), np.zeros((2, 2, n_slots))
    return Pooled(terms, totals, int(cosine), int(whole_level), int(ordered))


@inner
def add_terms(
    body: Sums, tail: Sums, missing_left: int, l2: float, agreement: Floats, size: Floats
) -> None:
    """For every threshold, fit both children on the body and add their terms on the tail."""
    G, H, G_tail, H_tail = body[0][-1], body[1][-1], tail[0][-1], tail[1][-1]
    moved = missing_left * (G - body[0][-2]), missing_left * (H - body[1][-2])
    moved_tail = missing_left * (G_tail - tail[0][-2]), missing_left * (H_tail - tail[1][-2])
    for b in range(len(body[0]) - missing_left):
        G_left, H_left = body[0][b] + moved[0], body[1][b] + moved[1]
        G_tail_left, H_tail_left = tail[0][b] + moved_tail[0], tail[1][b] + moved_tail[1]
        left = tail_terms(G_left, H_left, G_tail_left, H_tail_left, l2)
        right = tail_terms(G - G_left, H - H_left, G_tail - G_tail_left, H_tail - H_tail_left, l2)
        agreement[b] += left[0] + right[0]
        size[b] += left[1] + right[1]


@inner
def pool_block(
    pooled: Pooled,
    _: int,
    child: int,
    body: Sums,
    tail: Sums,
    last: bool,
    block: Records,
    usable: NDArray[np.bool_],
    rules: Rules,
    __: float,
) -> int:
    """Add one node's terms for neighbouring features. Count the candidates.

    Plain boosting passes one histogram as both body and tail. The ``last`` body and tail hold
    every row.
    """
    child, origin, n_scored = 0 if pooled.whole_level else child, block[0].first, 0
    terms, totals = pooled.terms[child], pooled.totals[child]
    if body[2][-1] > 0 and tail[2][-1] > 0:
        add_terms(body, tail, 0, rules.l2, terms[0, 0, origin:], terms[0, 1, origin:])
        for j, feature in enumerate(block):
            if usable[feature.number]:
                n_scored += (1 + feature.has_missing) * (feature.n_bins - 1 + feature.has_missing)
                if feature.has_missing:
                    own = own_sums(body, block, j, j + 1), own_sums(tail, block, j, j + 1)
                    agreement, size = terms[1, 0, feature.first :], terms[1, 1, feature.first :]
                    add_terms(own[0], own[1], 1, rules.l2, agreement, size)
    if last:
        for kind in range(2):
            total, in_body, in_tail = totals[kind, origin:], body[kind + 1], tail[kind + 1]
            for b in range(len(in_tail)):
                total[b] += in_body[b] + in_tail[b] if pooled.ordered else in_tail[b]
    return n_scored


@inner
def _score(pooled: Pooled, child: int, missing_left: int, slot: int) -> float:
    agreement = pooled.terms[child, missing_left, 0, slot]
    size = pooled.terms[child, missing_left, 1, slot]
    return cosine_score(agreement, size) if pooled.cosine else float(agreement)


@inner
def _judge_feature(pooled: Pooled, child: int, feature: Record, rules: Rules, node: Record) -> None:
    own = slice(feature.first, feature.first + feature.n_bins + 1)
    H, count = pooled.totals[child, 0, own], pooled.totals[child, 1, own]
    unsplit = _score(pooled, child, 0, feature.first + feature.n_bins)
    least = unsplit + rules.min_gain + ROUNDING * abs(unsplit)
    if node.depth == 0 and rules.min_gain == 0:
        least = -np.inf  # a tree that never split would be grown again in every round
    H_missing, n_missing = H[-1] - H[-2], count[-1] - count[-2]
    for side in range(2 if n_missing else 1):
        for b in range(feature.n_bins):
            score = _score(pooled, child, side, feature.first + b)
            H_left, count_left = H[b] + side * H_missing, count[b] + side * n_missing
            if (
                score > least
                and beats(score - unsplit, feature.number, node)
                and allowed(H_left, count_left, H[-1], count[-1], rules)
            ):
                node.gain, node.feature, node.bin = score - unsplit, feature.number, b
                node.missing_left = side if n_missing else count_left > count[-1] / 2


@inner
def judge_pooled(pooled: Pooled, child: int, search: Search, number: int) -> None:
    """Give a node the candidate whose score most exceeds that of not splitting; start afresh."""
    node = search.tree.nodes[number]
    node.gain, node.feature = -np.inf, NONE
    for feature in search.table.features:
        if search.usable[feature.number]:
            _judge_feature(pooled, child, feature, search.rules, node)
    pooled.terms[child] = 0.0
    pooled.totals[child] = 0.0
