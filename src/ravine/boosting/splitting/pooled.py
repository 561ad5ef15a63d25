"""The splitter for scores that are put together from several terms before any is judged.

An oblivious tree adds a candidate's gains over all the nodes of a level. Ordered boosting adds
its terms over all the bodies and tails. The cosine then divides one sum by the root of another.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ravine.boosting.gain import cosine_score, leaf_value, soft_threshold, tail_terms
from ravine.boosting.histogram import BlockSums, own_sums
from ravine.boosting.sampling.draws import draw_columns, normal, subkey
from ravine.boosting.settings import Rules, Settings
from ravine.boosting.splitting.criterion import (
    COMPUTE,
    LIST,
    RESTRAINED,
    Criterion,
    Scorer,
    Scorers,
    beats,
    least_gain,
    missing_goes_left,
    score_thresholds,
    scorer_for,
    usable_by,
)
from ravine.boosting.splitting.inputs import TreeInputs
from ravine.boosting.splitting.restraints import Restraints, column_draws, signed_square
from ravine.boosting.thresholds import NOTHING, Sums, Totals, allowed, missing_totals
from ravine.boosting.tree import NONE, Integers, Record, Tree
from ravine.compiled import inner, kernel, small_inner
from ravine.losses import Floats

Leaf = tuple[float, float, float, float]  # its G and H in the body, and in the tail


class PooledSplitter(NamedTuple):
    """Each candidate's terms so far, for each of two siblings, or for a whole level in the first.

    ``terms[child, missing_left, 0 or 1, slot]`` is the gain or agreement, or the size, and
    ``totals[child, 0 or 1, slot]`` the running H or count. A feature's last slot stands for
    sending everything left: not splitting.
    """

    scorers: Scorers
    terms: Floats
    totals: Floats
    parent_terms: Floats  # Σ G² / (H + λ) over the level, by which gains are told from rounding
    node_rules: Rules  # within a level, a node adds its gain unless one side would be empty
    by_gain: bool
    cosine: bool
    whole_level: bool
    ordered: bool


def empty_pooled(
    scorers: Scorers, n_slots: int, settings: Settings, rules: Rules
) -> PooledSplitter:
    arrays = np.zeros((2, 2, 2, n_slots)), np.zeros((2, 2, n_slots)), np.zeros(1)
    node_rules = rules._replace(min_samples_leaf=1.0, min_child_weight=settings.least_hessian)
    cosine, ordered = bool(settings.cosine), bool(settings.ordered)
    kinds = not (cosine or ordered), cosine, settings.growth == "oblivious", ordered
    return PooledSplitter(scorers, *arrays, node_rules, *kinds)


@inner
def _add_gains(scorer: Scorer, sums: Sums, missing: Totals, total: Floats) -> None:
    score_thresholds(scorer, sums, missing)
    for b in range(len(sums[0])):
        total[b] += scorer.gains[b]


@small_inner
def _pool_gains(
    pooled: PooledSplitter, criterion: Criterion, scorer: Scorer, found: BlockSums
) -> None:
    """Add one node's gains to its level's."""
    block, sums, right, left = (
        found.features,
        found.tail,
        pooled.terms[0, 0, 0],
        pooled.terms[0, 1, 0],
    )
    built_in = scorer.mode == COMPUTE or scorer.mode == RESTRAINED
    together = built_in and not criterion.restraints.monotone
    if together:  # one scan serves all the features
        _add_gains(scorer, sums, NOTHING, right[block[0].first :])
    if built_in and block[0].first == 0:
        G, H = sums[0][-1], sums[1][-1]
        pooled.parent_terms[0] -= G * leaf_value(G, H, scorer.rules.l2)
    for j, feature in enumerate(block):
        if criterion.usable[feature.number]:
            if not together:
                scorer.note[0].direction = pooled.scorers.directions[feature.number]
                _add_gains(scorer, own_sums(sums, block, j, j + 1), NOTHING, right[feature.first :])
            if feature.has_missing:
                own = own_sums(sums, block, j, j + 1)
                _add_gains(scorer, own, missing_totals(own), left[feature.first :])


class Fit(NamedTuple):
    """How a candidate's two leaves are fitted."""

    l2: float
    l1: float
    direction: float


@small_inner
def _leaf_terms(leaf: Leaf, fit: Fit) -> tuple[float, float]:
    G, G_tail = soft_threshold(leaf[0], fit.l1), soft_threshold(leaf[2], fit.l1)
    return tail_terms(G, leaf[1], G_tail, leaf[3], fit.l2)


@small_inner
def _restrained_terms(left: Leaf, right: Leaf, fit: Fit) -> tuple[float, float]:
    """Return a candidate's terms under l1, or those of one leaf if its values are out of order."""
    low = leaf_value(soft_threshold(left[0], fit.l1), left[1], fit.l2)
    high = leaf_value(soft_threshold(right[0], fit.l1), right[1], fit.l2)
    if fit.direction * (high - low) < 0:
        both = left[0] + right[0], left[1] + right[1], left[2] + right[2], left[3] + right[3]
        return _leaf_terms(both, fit)
    first, second = _leaf_terms(left, fit), _leaf_terms(right, fit)
    return first[0] + second[0], first[1] + second[1]


@inner
def _add_terms(
    body: Sums, tail: Sums, missing_left: Any, fit: Fit, agreement: Floats, size: Floats
) -> None:
    """For every threshold, fit both children on the body and add their terms on the tail."""
    G, H, G_tail, H_tail = body[0][-1], body[1][-1], tail[0][-1], tail[1][-1]
    moved = missing_left * (G - body[0][-2]), missing_left * (H - body[1][-2])
    moved_tail = missing_left * (G_tail - tail[0][-2]), missing_left * (H_tail - tail[1][-2])
    l2, restrained = fit.l2, fit.l1 > 0 or fit.direction != 0
    for b in range(len(body[0]) - missing_left):
        G_left, H_left = body[0][b] + moved[0], body[1][b] + moved[1]
        G_tail_left, H_tail_left = tail[0][b] + moved_tail[0], tail[1][b] + moved_tail[1]
        left = G_left, H_left, G_tail_left, H_tail_left
        right = G - G_left, H - H_left, G_tail - G_tail_left, H_tail - H_tail_left
        if restrained:
            terms = _restrained_terms(left, right, fit)
        else:
            first = tail_terms(left[0], left[1], left[2], left[3], l2)
            second = tail_terms(right[0], right[1], right[2], right[3], l2)
            terms = first[0] + second[0], first[1] + second[1]
        agreement[b] += terms[0]
        size[b] += terms[1]


@small_inner
def _pool_terms(
    terms: Floats, criterion: Criterion, directions: Integers, found: BlockSums
) -> None:
    """Add one body and tail's terms. Plain boosting has one histogram for both."""
    (block, body, tail, _), l2 = found, criterion.rules.l2
    l1, together = criterion.restraints.l1, not criterion.restraints.monotone
    if together:
        agreement, size = terms[0, 0, block[0].first :], terms[0, 1, block[0].first :]
        _add_terms(body, tail, np.int64(0), Fit(l2, l1, 0.0), agreement, size)
    for j, feature in enumerate(block):
        n_sides = 1 + feature.has_missing if criterion.usable[feature.number] else 0
        for side in range(int(together), n_sides):
            own = own_sums(body, block, j, j + 1), own_sums(tail, block, j, j + 1)
            agreement, size = terms[side, 0, feature.first :], terms[side, 1, feature.first :]
            fit = Fit(l2, l1, float(directions[feature.number]))
            _add_terms(own[0], own[1], side, fit, agreement, size)


@inner
def pool_block(
    pooled: PooledSplitter, criterion: Criterion, thread: int, child: int, found: BlockSums
) -> int:
    """Add one node's terms for neighbouring features. Count the candidates."""
    (block, body, tail, last), n_scored = found, 0
    own = 0 if pooled.whole_level else child
    if body[2][-1] > 0 and tail[2][-1] > 0:
        if pooled.by_gain:
            noiseless = Restraints(
                criterion.restraints.l1, criterion.restraints.monotone, 0.0, 1.0, 0
            )
            in_node = Criterion(pooled.node_rules, 0.0, criterion.mode, criterion.usable, noiseless)
            _pool_gains(pooled, in_node, scorer_for(pooled.scorers, in_node, thread, child), found)
        else:
            _pool_terms(pooled.terms[own], criterion, pooled.scorers.directions, found)
        for feature in block:
            if criterion.usable[feature.number]:
                n_scored += (1 + feature.has_missing) * (feature.n_bins - 1 + feature.has_missing)
    if last and criterion.mode != LIST:
        for kind in range(2):
            total = pooled.totals[own, kind, block[0].first :]
            in_body, in_tail = body[kind + 1], tail[kind + 1]
            for b in range(len(in_tail)):
                total[b] += in_body[b] + in_tail[b] if pooled.ordered else in_tail[b]
    return n_scored


@inner
def _score(pooled: PooledSplitter, child: int, missing_left: int, slot: int) -> float:
    agreement = pooled.terms[child, missing_left, 0, slot]
    size = pooled.terms[child, missing_left, 1, slot]
    return cosine_score(agreement, size) if pooled.cosine else float(agreement)


@inner
def _judge_feature(
    pooled: PooledSplitter,
    child: int,
    feature: Record,
    criterion: Criterion,
    node: Record,
    key: int,
) -> float:
    """Give the node this feature's best threshold, if it beats the node's own.

    With noise, give it the one that the noise picks, and return its score with fresh noise.
    """
    own, rules = slice(feature.first, feature.first + feature.n_bins + 1), criterion.rules
    H, count = pooled.totals[child, 0, own], pooled.totals[child, 1, own]
    unsplit = _score(pooled, child, 0, feature.first + feature.n_bins)
    least = unsplit + least_gain(criterion, abs(unsplit) + pooled.parent_terms[0])
    if node.depth == 0 and rules.min_gain == 0:
        least = -np.inf  # a tree that never split would be grown again in every round
    H_missing, n_missing = H[-1] - H[-2], count[-1] - count[-2]
    noise, top, root = criterion.restraints.split_noise, -np.inf, -np.inf
    luck, threshold_key = column_draws(key, int(feature.number), noise)
    for side in range(2 if n_missing else 1):
        for b in range(feature.n_bins):
            score = _score(pooled, child, side, feature.first + b)
            H_left, count_left = H[b] + side * H_missing, count[b] + side * n_missing
            if noise > 0:
                own_luck = noise * normal(threshold_key, side * feature.n_bins + b)
                square = signed_square(score) if pooled.cosine else score + pooled.parent_terms[0]
                better = square > signed_square(top - own_luck)
            else:
                own_luck, square, better = 0.0, 0.0, beats(score - unsplit, feature.number, node)
            if better and score > least and allowed(H_left, count_left, H[-1], count[-1], rules):
                root = math.copysign(math.sqrt(abs(square)), square)
                top = root + own_luck
                node.gain, node.feature, node.bin = score - unsplit, feature.number, b
                node.missing_left = missing_goes_left(side == 1, n_missing, count_left, count[-1])
    return root + luck


@kernel
def adopt_pooled(
    pooled: PooledSplitter, child: int, inputs: TreeInputs, tree: Tree, number: int
) -> None:
    """Give a node the candidate whose score most exceeds that of not splitting; start afresh."""
    node = tree.nodes[number]
    node.gain, node.feature = -np.inf, NONE
    criterion, restraints = inputs.criterion, inputs.criterion.restraints
    key, merit = subkey(restraints.key, int(number)), -np.inf
    usable = usable_by(pooled.scorers, criterion, child)
    if restraints.node_column_share < 1:
        draw_columns(criterion.usable, restraints.node_column_share, key, usable)
    for feature in inputs.table.features:
        if usable[feature.number]:
            best = node.gain, node.feature, node.bin, node.missing_left
            own_merit = _judge_feature(pooled, child, feature, criterion, node, key)
            wins = own_merit > merit or (own_merit == merit and feature.number < best[1])
            if restraints.split_noise > 0 and not wins:
                node.gain, node.feature, node.bin, node.missing_left = best
            merit = max(merit, own_merit)
    pooled.terms[child] = 0.0
    pooled.totals[child] = 0.0
    pooled.parent_terms[0] = 0.0
