"""Rules that change a model only a little, so that no comparison of scores would notice a slip."""

import math

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from ravine import BoostedClassifier, BoostedRegressor
from ravine.boosting import Given
from ravine.boosting.objective import huber_delta

STUMP = {"n_estimators": 1, "learning_rate": 1.0, "max_leaves": 2, "min_samples_leaf": 1, "l2": 0}
FROM_ZERO = Given(start=0.0)  # so that g = -y and h = 1
EDGES = [-0.8, -0.3, 0.2, 0.7]


def levels(**counts):
    return pd.DataFrame({"level": np.repeat(list(counts), list(counts.values()))})


def test_hubers_default_delta_is_1_345_deviations_of_normal_data():
    y = stats.norm(5, 10).ppf(np.linspace(0, 1, 2001)[1:-1])
    assert huber_delta(y, None) == pytest.approx(13.45, rel=2e-3)


def test_smoothing_ranks_a_well_attested_level_above_a_lone_row():
    # G / H is -6 for a and -4 for b. With 5 added to H they are -1 and -2.7.
    X, y = levels(a=1, b=10, c=20, d=20), np.repeat([6, 4, 0], [1, 10, 40])

    def left(smoothing):
        model = BoostedRegressor(**STUMP, max_levels=1, category_smoothing=smoothing)
        return model.fit(X, y, given=FROM_ZERO).tree_table().loc[0, "levels"]

    assert left(5) == ("b",) != left(0)


@pytest.mark.parametrize("split", ["histogram", "exact"])
@pytest.mark.parametrize(("margin", "n_nodes"), [(-0.01, 3), (0.01, 1)])
def test_a_partition_pays_for_its_choice_of_levels(split, margin, n_nodes):
    # {a, b} gains 16²/4 - 16²/10. The noise is Σg²/Σh = 6.4, and there are 10 / 2 ways to choose.
    X, y = levels(a=2, b=2, c=2, d=2, e=2), [4] * 4 + [0] * 6
    net_gain = 38.4 - 0.5 * 6.4 * math.log(5)
    model = BoostedRegressor(**STUMP, split=split, category_penalty=0.5, min_gain=net_gain + margin)
    assert len(model.fit(X, y, given=FROM_ZERO).tree_table()) == n_nodes


@pytest.mark.parametrize("split", ["histogram", "exact"])
@pytest.mark.parametrize("y", [(0, 10), (10, 0)])
def test_an_unseen_level_follows_the_larger_child(split, y):
    model = BoostedRegressor(**STUMP, split=split).fit(levels(a=3, b=7), np.repeat(y, [3, 7]))
    assert model.predict(levels(new=1)) == pytest.approx(y[1])


@pytest.mark.parametrize(
    "search", [{}, {"split": "exact"}, {"growth": "oblivious"}, {"split_score": "cosine"}]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_a_first_missing_value_follows_the_larger_child(search, sign):
    X, y = sign * np.arange(10.0)[:, None], [0] * 3 + [10] * 7
    assert BoostedRegressor(**STUMP, **search).fit(X, y).predict([[np.nan]]) == pytest.approx(10)


@pytest.mark.parametrize("proposals", ["tree", "node"])
def test_the_sketch_halves_the_hessian_and_not_the_rows(proposals):
    x, weight = np.arange(100.0), np.repeat([9.0, 1.0], [10, 90])
    model = BoostedRegressor(**STUMP, split="sketch", proposals=proposals, max_bins=2)
    assert model.fit(x[:, None], x, weight).tree_table().loc[0, "threshold"] == 9


def test_target_statistics_and_their_prior_are_weighted():
    # The prior is (3 + 0 + 8) / 8, and it counts for two rows.
    model = BoostedRegressor(**STUMP, categories="target", prior_weight=2.0)
    model.fit(levels(a=2, b=1), [1, 0, 2], [3, 1, 4])
    expected = [(3 + 2.75) / 6, (8 + 2.75) / 6, 11 / 8]
    assert_allclose(model.ensemble_.encoding.statistics[0], expected)


def test_under_softmax_a_weight_is_a_repeat(rng):
    X, y, weight = rng.normal(size=(90, 2)), rng.integers(3, size=90), rng.integers(1, 4, 90)
    model = BoostedClassifier(n_estimators=2, max_leaves=3, min_samples_leaf=1)
    given = Given(edges=[EDGES] * 2)
    repeated = model.fit(X.repeat(weight, axis=0), y.repeat(weight), given=given).predict_proba(X)
    assert_allclose(model.fit(X, y, weight, given=given).predict_proba(X), repeated)


@pytest.mark.parametrize(
    "search",
    [{}, {"split_score": "count"}, {"split_score": "cosine"}, {"ordered": True}],
    ids=str,
)
def test_in_one_round_a_sample_acts_as_weights_do(rng, search):
    X, y = rng.normal(size=(200, 3)), rng.normal(size=200)
    weight = np.where(X[:, 0] > 0, 20.0, 1.0)
    model = BoostedRegressor(n_estimators=1, max_leaves=8, min_samples_leaf=5, l2=10, **search)
    fixed = {"edges": [EDGES] * 3, "permutation": np.arange(200), "start": 0.0}
    weighted = model.fit(X, y, weight, given=Given(**fixed)).predict(X)
    sampled = model.fit(X, y, given=Given(**fixed, sample=lambda *_: weight)).predict(X)
    assert_allclose(sampled, weighted)


@pytest.mark.parametrize("rare", range(3))
def test_under_softmax_goss_keeps_the_rows_with_the_largest_gradients(rng, rare):
    # Those are the 10 of the rare class. Its tree's G is then 10 (0.1 - 1) + 90 × 0.1, on any draw.
    y = (rare + np.repeat([0, 1, 2], [10, 30, 60])) % 3
    model = BoostedClassifier(n_estimators=1, sampling="goss", top_share=0.1, other_share=0.13)
    root = model.fit(rng.normal(size=(100, 1)), y).tree_table(rare).loc[0]
    assert root["G"] == pytest.approx(0, abs=1e-9)


def test_ordered_boosting_treats_missing_values_alike_on_either_side(rng):
    X = rng.normal(size=(300, 3))
    y = X.sum(axis=1) + rng.normal(size=300)
    X[rng.random(X.shape) < 0.3] = np.nan

    def predictions(sign):
        model = BoostedRegressor(ordered=True, growth="oblivious", n_estimators=6, max_depth=2)
        given = Given([np.sort(sign * np.array(EDGES))] * 3, np.arange(300))
        return model.fit(sign * X, y, given=given).predict(sign * X)

    assert_allclose(predictions(1), predictions(-1))


def test_an_equal_validation_loss_is_not_a_new_lowest():
    X, y = np.zeros((4, 1)), [0, 0, 2, 2]
    model = BoostedRegressor(patience=3).fit(X, y, X_val=X, y_val=y)
    assert (model.n_estimators_, len(model.validation_loss_)) == (1, 4)
