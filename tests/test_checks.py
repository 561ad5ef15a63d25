import sys

import numpy as np
import pytest

from ravine import BoostedRegressor
from ravine.checks import choice, count, flag, number


def test_numpy_scalars_come_back_as_plain_values():
    found = number("a", np.float32(0.5)), count("a", np.uint8(3)), flag("a", np.True_)
    assert [(value, type(value)) for value in found] == [(0.5, float), (3, int), (True, bool)]
    assert [choice("a", value, (None, "x")) for value in (None, np.str_("x"))] == [0, 1]


@pytest.mark.parametrize(
    ("allowed", "inside", "outside"),
    [
        ("above 0", [1e-300, 1e300], [0, np.inf]),
        ("of at least 0", [0, 1e300], [-1e-300, np.inf]),
        ("from 0 to below 1", [0, 0.999], [-0.001, 1]),
        ("above 0 and at most 1", [0.001, 1], [0, 1.001]),
    ],
)
def test_the_ends_of_each_range(allowed, inside, outside):
    assert [number("rate", value, allowed) for value in inside] == inside
    for value in [*outside, np.nan, "1", None, True]:
        with pytest.raises(ValueError, match=f"rate must be a number {allowed}, not"):
            number("rate", value, allowed)


@pytest.mark.parametrize(
    ("check", "value"),
    [
        *[(count, value) for value in (0, 2.0, True, None, 2**62)],
        *[(flag, value) for value in ("no", None, 2, np.ones(2, bool))],
        *[(lambda *args: choice(*args, ("x",)), value) for value in ("y", None, np.array(["x"]))],
    ],
)
def test_a_wrong_value_is_named(check, value):
    with pytest.raises(ValueError, match="setting must be"):
        check("setting", value)


def test_a_limit_on_trees_may_be_huge_or_none():
    X, y = [[0], [1]] * 20, [0, 1] * 20
    model = BoostedRegressor(n_estimators=1, max_leaves=sys.maxsize, max_depth=None).fit(X, y)
    assert len(model.tree_table()) == 3
    with pytest.raises(ValueError, match="max_depth, unless None, must be a whole number"):
        BoostedRegressor(max_depth=-1).fit(X, y)
