"""Picking the few at each end agrees with a stable sort."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ravine.boosting.splitting.selection import both_ends, selection_room

KINDS = {
    "distinct": lambda rng, n: rng.normal(size=n) * 10.0 ** rng.integers(-30, 30, n),
    "ties": lambda rng, n: rng.choice([-1.5, -0.0, 0.0, 2.0], n),
    "sorted": lambda rng, n: np.arange(n) - 5.0,
    "periodic": lambda rng, n: np.arange(n) % 64 + rng.integers(0, 999, n) / 1000,
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("n", "n_wanted"), [(0, 0), (9, 0), (1, 1), (7, 4), (5, 1), (128, 32), (129, 32), (5000, 32)]
)
def test_each_end_is_the_start_of_a_stable_sort(rng, kind, n, n_wanted):
    values, ends = KINDS[kind](rng, n), np.empty((2, n_wanted), np.int64)
    room = np.full((2, selection_room(n, n_wanted) + 8), 7)
    both_ends(values, *ends, *room[:, :-8])
    for sign, order in zip((1, -1), ends, strict=True):
        assert_array_equal(order, np.argsort(sign * values, kind="stable")[:n_wanted])
    assert (room[:, -8:] == 7).all()
