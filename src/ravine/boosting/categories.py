"""The formulas for splitting a categorical feature's levels into two groups.

``splitting.level_groups`` sorts the levels by these, and scans the sorted order.
"""

import math

from ravine.compiled import inner, small_inner
from ravine.intrinsics import log_factorial


@small_inner
def level_ratio(G: float, H: float, smoothing: float) -> float:
    """G / (H + smoothing), over the rows of one category. Categories are sorted by this."""
    return G / (H + smoothing) if H + smoothing > 0 else 0.0


@inner
def choice_penalty(n_ranked: int, n_left: int, noise: float) -> float:
    """σ² log(number of ways to pick the left group): about what noise alone would gain.

    σ² is ``noise``, Σg² / Σh over the tree's rows. With two categories there is no choice, and
    no penalty.
    """
    log_ways = log_factorial(n_ranked) - log_factorial(n_left)
    log_ways -= log_factorial(n_ranked - n_left) + math.log(2)
    return noise * max(log_ways, 0.0)
