"""Gradients and Hessians as integers, whose sums are exact.

Exact sums do not depend on the order of the terms. So any number of threads gives the same
model, a child's histogram is exactly its parent's minus its sibling's, and ties are true ties.

A row is a pair of 64-bit integers: its gradient, and its Hessian above a 16-bit count of 1.
Pairs are added for at most ``MOST_ROWS`` rows before their sums move into floats, where they
stay exact: the units are chosen so that no sum needs more than a float's 53 bits.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.boosting.binned.layout import aligned_empty
from ravine.boosting.stripes import RUNS, STRIPE, own_run
from ravine.compiled import compiled, inner
from ravine.losses import Floats
from ravine.threads import threaded

COUNT_BITS = 16
MOST_ROWS = 2**COUNT_BITS - 1
GRADIENT_BITS = 52
HESSIAN_BITS = 62 - COUNT_BITS


class FixedPoint(NamedTuple):
    """The memory that ``quantize`` writes in."""

    pairs: NDArray[np.int64]
    stripe_sums: Floats


class Gradients(NamedTuple):
    """Quantised gradients: every row's pair of integers, and the worth of 1 in each of the two."""

    pairs: NDArray[np.int64]
    g_unit: float
    h_unit: float
    H: float
    squares: float  # Σg²


def empty_fixed_point(n_rows: int) -> FixedPoint:
    return FixedPoint(aligned_empty((n_rows, 2), np.int64), np.zeros((-(-n_rows // STRIPE), 3)))


@inner
def unpack(first: int, second: int, g_unit: float, h_unit: float) -> tuple[float, float, float]:
    """Turn a sum of pairs into G, H and the count of rows."""
    return first * g_unit, (second >> COUNT_BITS) * h_unit, float(second & MOST_ROWS)


def quantize(gradient: Floats, hessian: Floats, fixed: FixedPoint, n_threads: int) -> Gradients:
    """Round every row's gradient and Hessian to the finest grid on which all sums are exact."""
    measure_stripes(n_threads, (gradient, hessian, fixed.stripe_sums))
    gradients = choose_units(fixed)
    round_pairs(gradient, hessian, gradients, n_threads)
    return gradients


def choose_units(fixed: FixedPoint) -> Gradients:
    """Choose the grid from the stripes' sums. The pairs are still to be written."""
    size, H, squares = np.add.reduce(fixed.stripe_sums).tolist()
    if not math.isfinite(size * size + H):
        raise ValueError("Boosting diverged: the gradients overflowed. Lower learning_rate.")
    g_unit, h_unit = _unit(size, GRADIENT_BITS), _unit(H, HESSIAN_BITS)
    return Gradients(fixed.pairs, g_unit, h_unit, H, squares)


def round_pairs(gradient: Floats, hessian: Floats, gradients: Gradients, n_threads: int) -> None:
    per_unit = 1 / gradients.g_unit, 1 / gradients.h_unit
    _round(n_threads, (gradient, hessian, per_unit, gradients.pairs))


def _unit(total: float, n_bits: int) -> float:
    """Return the power of 2 in which the total takes ``n_bits`` to write."""
    return math.ldexp(1.0, max(math.frexp(total)[1] - n_bits, -1000))


@compiled(fastmath={"reassoc"}, _nrt=False)
def _sizes(gradient: Floats, hessian: Floats) -> tuple[float, float, float]:
    size = H = squares = 0.0
    for row in range(len(gradient)):
        size += abs(gradient[row])
        H += hessian[row]
        squares += gradient[row] ** 2
    return size, H, squares


@threaded
def measure_stripes(
    thread: int, n_threads: int, gradient: Floats, hessian: Floats, sums: Floats
) -> None:
    """Write Σ abs(g), Σh and Σg² for each stripe of rows."""
    for k in range(RUNS):
        run = own_run(k, thread, n_threads, len(gradient))
        for start in range(run.start, run.stop, STRIPE):
            stripe, own = slice(start, start + STRIPE), sums[start // STRIPE]
            own[0], own[1], own[2] = _sizes(gradient[stripe], hessian[stripe])


@threaded
def _round(
    thread: int,
    n_threads: int,
    gradient: Floats,
    hessian: Floats,
    per_unit: tuple[float, float],
    pairs: NDArray[np.int64],
) -> None:
    per_g, per_h = per_unit
    for k in range(RUNS):
        run = own_run(k, thread, n_threads, len(gradient))
        g, h, own = gradient[run], hessian[run], pairs[run]
        for row in range(len(g)):
            own[row, 0] = np.int64(np.rint(g[row] * per_g))
            own[row, 1] = (np.int64(np.rint(h[row] * per_h)) << COUNT_BITS) + 1
