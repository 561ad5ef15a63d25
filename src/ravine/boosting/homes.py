"""Where each node's histogram is kept.

A leaf keeps its histogram in a *home*, for its children to subtract from. One whose home is NONE
passes through scratch memory a block at a time and is forgotten, so both its children are filled.

Each thread owns some blocks of features, and keeps them in its own stretch of memory: a core
that reads up to the edge of another's data fetches past it, and the two then fight over it.
"""

from typing import NamedTuple

import numpy as np

from ravine.boosting.binned import LISTED, Binned
from ravine.boosting.layout import aligned_empty
from ravine.boosting.settings import Rules
from ravine.boosting.thresholds import Sums
from ravine.boosting.tree import NONE, Integers, Record, Records
from ravine.compiled import inner, small_inner
from ravine.losses import Floats

POOL_BYTES = 2**29
CACHED_BYTES = 2**22  # how much of the pool may be expected to stay in the cache
SLOT_BYTES = 24
N_SCRATCH = 4  # a body and a tail for each of two siblings


class Homes(NamedTuple):
    """A thread's stretch of the pool holds its scratch histograms, then each part of each home."""

    pool: Floats
    # For each block: where its thread's stretch begins, how long each of its arrays of running
    # sums is, and where the block stands in one.
    places: Integers
    n_parts: int
    of_node: Integers  # the last entry counts the homes in use
    fewest_rows: Integers  # that earn a node each home


def padded(n_slots: int) -> int:
    """Round up to an odd number of cache lines, so that arrays do not collide in the cache."""
    return n_slots // 16 * 16 + 24


def empty_homes(
    table: Binned, blocks: Integers, parts: Integers, max_leaves: int, n_threads: int
) -> Homes:
    sizes = np.diff(np.append(table.features["first"], len(table.edges))[blocks]).ravel()
    fewest_rows, places, end = (
        _price_homes(table, parts, max_leaves),
        np.empty((len(blocks), 3), np.int64),
        0,
    )
    for thread in range(min(n_threads, len(blocks))):
        own, own_sizes = places[thread::n_threads], -(-sizes[thread::n_threads] // 8) * 8
        length = padded(int(own_sizes.sum()))
        own[:, 0], own[:, 1], own[:, 2] = end, length, own_sizes.cumsum() - own_sizes
        end += 3 * length * (N_SCRATCH + len(fewest_rows) * len(parts))
    pool, of_node = aligned_empty((1, end), np.float64)[0], np.zeros(2 * max_leaves + 1, np.int64)
    return Homes(pool, places, len(parts), of_node, fewest_rows)


def _price_homes(table: Binned, parts: Integers, max_leaves: int) -> Integers:
    """Return, for each home, how many rows a node must have to be given it.

    Once the cache is full, sending a slot to memory and back costs about two additions. A small
    node's rows are then quicker to add again.
    """
    n_rows, n_slots = len(table.by_row), len(table.edges) * len(parts)
    per_row = np.sum(table.features["store"] != LISTED) + len(table.listed_slots) / n_rows
    additions = max(1.0, per_row * np.sum(parts[:, 1] - parts[:, 0]) / n_rows)
    n_homes = min(max_leaves, max(1, POOL_BYTES // (SLOT_BYTES * n_slots)))
    cached = SLOT_BYTES * n_slots * np.arange(1, n_homes + 1) <= CACHED_BYTES
    return np.where(cached, 0, int(2 * n_slots / additions))


@inner
def new_home(homes: Homes, node: Record, rules: Rules) -> int:
    """Give out the next home, if there is one and the node's histogram is worth keeping."""
    home = homes.of_node[-1] if node.depth else 0
    needed = node.depth + 1 < rules.max_depth and node.count > 2 * rules.min_samples_leaf
    given = needed and home < len(homes.fewest_rows) and node.count >= homes.fewest_rows[home]
    homes.of_node[-1] = home + given
    return int(home) if given else NONE


@small_inner
def block_sums(memory: Floats, start: int, length: int, block: Records) -> Sums:
    """Return a block's running sums, which begin at ``start`` and lie ``length`` apart."""
    own, size = memory[start:], block[-1].first + block[-1].n_bins + 1 - block[0].first
    return own[:size], own[length : length + size], own[2 * length : 2 * length + size]


@small_inner
def node_sums(homes: Homes, child: int, number: int, k: int, b: int, block: Records) -> Sums:
    """Return where block b of part k goes, for a node that is this one of two siblings."""
    start, length, home = homes.places[b, 0], homes.places[b, 1], homes.of_node[number]
    if home == NONE:
        start += 3 * length * (2 * child + k % 2)
    else:
        start += 3 * length * (N_SCRATCH + home * homes.n_parts + k) + homes.places[b, 2]
    return block_sums(homes.pool, start, length, block)
