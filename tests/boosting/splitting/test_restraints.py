"""``l1``, ``split_noise`` and ``node_column_share``. Monotone constraints have their own file."""

import lightgbm
import numpy as np
import pytest
from by_hand import BARE_STUMP, assert_same_model
from numpy.testing import assert_allclose
from scipy import sparse

from ravine import BoostedClassifier, BoostedRegressor
from ravine.boosting import Given, boost
from ravine.boosting.sampling import noise_left

SEARCHES = [{}, {"split": "exact"}, {"growth": "oblivious"}, {"split_score": "cosine"}]
RESTRAINTS = {"l1": 20.0, "split_noise": 3.0, "node_column_share": 0.4, "monotone": {"a": -1}}


def splits(model):
    return [tree.nodes[tree.nodes["left"] > 0] for tree in model.trees]


@pytest.mark.parametrize("search", SEARCHES, ids=str)
def test_l1_by_hand(search):
    # The best split gains 4²/3 + 4²/1, but l1 = 3 leaves ±1 of each G. At l1 = 4 nothing is left.
    X, y = np.arange(4.0)[:, None], np.array([1.0, 2.0, 1.0, -4.0])
    model = boost(X, y, l1=3, **BARE_STUMP, **search)
    assert_allclose(model.predict(X), [1 / 3, 1 / 3, 1 / 3, -1])
    assert splits(model)[0]["gain"] == pytest.approx(1 / 3 + 1)
    assert not boost(X, y, l1=4, **BARE_STUMP, **search).predict(X).any()


@pytest.mark.parametrize("search", SEARCHES, ids=str)
def test_l1_changes_which_split_is_best(search):
    # Cutting off the first row gains 25 + 25/9, against 6²/5 + 6²/5. With l1 = 4: 1.1 against 1.6.
    y = np.array([5, 0, 0, 0, 1, -1.2, -1.2, -1.2, -1.2, -1.2])
    stump = {"n_estimators": 1, "max_leaves": 2, "min_samples_leaf": 1, "l2": 0} | search
    found = [boost(np.arange(10.0)[:, None], y, l1=l1, **stump) for l1 in (0, 4)]
    assert [splits(model)[0]["threshold"][0] for model in found] == [0.5, 4.5]


def test_l1_matches_lightgbm(rng):
    X = rng.integers(0, 30, (1500, 4)).astype(float)
    y = np.sin(X[:, 0] / 4) + X[:, 1] * X[:, 2] / 300 + rng.normal(size=1500)
    ours = boost(X, y, n_estimators=15, max_leaves=8, l1=12.0)
    options = {"num_leaves": 8, "reg_alpha": 12.0, "reg_lambda": 1.0, "min_data_in_bin": 1}
    theirs = lightgbm.LGBMRegressor(n_estimators=15, n_jobs=1, verbose=-1, **options).fit(X, y)
    assert_allclose(ours.predict(X), theirs.booster_.predict(X), atol=1e-6)


@pytest.mark.parametrize("name", RESTRAINTS)
def test_every_strategy_obeys_or_refuses(table, strategy, name):
    X, y = table
    model = BoostedRegressor(**strategy | {name: RESTRAINTS[name]})
    if name == "l1" and model.ordered:
        with pytest.raises(ValueError, match=r"supporting models.*no l1"):
            model.fit(X, y)
    else:
        usual = BoostedRegressor(**strategy).fit(X, y).predict(X)
        assert np.abs(model.fit(X, y).predict(X) - usual).max() > 0.01


@pytest.mark.parametrize("name", ["l1", "split_noise", "monotone"])
def test_a_gain_of_the_readers_own_is_not_changed_behind_their_back(table, name):
    model = BoostedRegressor(n_estimators=1, split_score=lambda G, *_: G**2)
    with pytest.raises(ValueError, match=f"{name}.*built-in gain"):
        model.set_params(**{name: RESTRAINTS[name]}).fit(*table)


@pytest.mark.parametrize("search", SEARCHES, ids=str)
def test_threads_cannot_change_the_draws(make_table, search):
    X, y = make_table(6000)
    X = X.assign(twin=X["a"], other=X["c"])
    model = BoostedRegressor(n_estimators=4, sampling="mvs", random_state=0, **RESTRAINTS, **search)
    one, two = (model.set_params(n_jobs=n).fit(X, y).predict(X) for n in (1, 2))
    assert np.array_equal(one, two)
    assert not np.array_equal(one, model.set_params(random_state=1).fit(X, y).predict(X))


def still(X, y, n_estimators, **settings):
    """Grow trees that all see the same gradients."""
    rounds = {"n_estimators": n_estimators, "learning_rate": 1e-12, "random_state": 0}
    return splits(boost(X, y, **{"max_leaves": 2} | rounds | settings))


@pytest.mark.parametrize("search", SEARCHES, ids=str)
def test_noise_has_the_stated_size(search):
    # With y = ±1 the unit is 1. The roots of two features' gains are 400 × 0.2 / √400 = 4 and 2,
    # so with a noise of 2 on each the worse wins with probability Φ(-2 / √8) = 0.24.
    y = np.tile([1.0, -1.0], 200)
    X = np.column_stack([np.where(np.arange(400) < n, y, -y) for n in (240, 220)])
    roots = np.concatenate(still(X, y, 1000, split_noise=2.0, l2=0, **search))
    assert roots["feature"].mean() == pytest.approx(0.24, abs=0.045)
    assert_allclose(roots["gain"], np.where(roots["feature"], 4, 16), rtol=1e-6)


@pytest.mark.parametrize("search", SEARCHES, ids=str)
def test_noise_picks_thresholds_too_but_favours_no_feature_for_having_many(rng, search):
    X = np.column_stack([rng.normal(size=400), rng.random(400) < 0.5])
    roots = np.concatenate(still(X, X.sum(axis=1), 400, split_noise=1e4, **search))
    assert roots["feature"].mean() == pytest.approx(0.5, abs=0.1)
    assert len(np.unique(roots["threshold"])) > 50


def test_noise_never_makes_a_split_that_gains_too_little(table):
    model = BoostedRegressor(n_estimators=10, split_noise=50.0, min_gain=30.0, random_state=0)
    gains = np.concatenate(splits(model.fit(*table).ensemble_))["gain"]
    assert len(gains) > 20
    assert gains.min() > 30


@pytest.mark.parametrize("search", SEARCHES, ids=str)
def test_noise_follows_the_units_of_the_target(table, search):
    (X, y), model = table, BoostedRegressor(n_estimators=5, split_noise=2.0, random_state=0)
    model.set_params(**search)
    assert_allclose(model.fit(X, 1024 * y).predict(X), 1024 * model.fit(X, y).predict(X))


def test_noise_fades(rng):
    assert noise_left(0, 0.1, 999) == 0.999
    assert noise_left(100, np.log(999) / 100, 999) == pytest.approx(0.5)
    X = np.tile(rng.normal(size=(100, 1)), 2)  # without noise, a tie goes to the first column
    model = boost(X, X[:, 0], n_estimators=60, learning_rate=0.5, split_noise=1, random_state=0)
    second = [nodes["feature"].any() for nodes in splits(model)]
    assert any(second[:10])
    assert not any(second[24:])


@pytest.mark.parametrize("search", [*SEARCHES, {"split_score": lambda G, *_: G**2}], ids=range(5))
def test_each_node_draws_its_own_columns(rng, search):
    # Column 0 wins whenever it is drawn, which is half of the time.
    X = rng.normal(size=(400, 4))
    y = X @ [10, 1, 1, 1]
    trees = still(X, y, 200, node_column_share=0.5, max_leaves=4, max_depth=2, **search)
    first = np.array([nodes["feature"][:3] == 0 for nodes in trees if len(nodes) == 3])
    assert first[:, 0].mean() == pytest.approx(0.5, abs=0.12)
    assert (first[:, 0] != first[:, 1]).mean() > 0.3
    assert (first[:, 1] != first[:, 2]).any() == (search != {"growth": "oblivious"})


def test_a_node_draws_from_its_trees_columns(rng):
    X = rng.normal(size=(400, 8))
    shares = {"column_share": 0.25, "node_column_share": 0.1}
    trees = still(X, X.sum(axis=1), 20, max_leaves=12, **shares)
    assert {len(set(nodes["feature"])) for nodes in trees} == {2}


def test_each_class_draws_for_itself(rng):
    X, y = rng.normal(size=(300, 20)), rng.integers(0, 3, 300)
    model = BoostedClassifier(n_estimators=1, node_column_share=0.01, random_state=0)
    trees = splits(model.fit(X, y).ensemble_)
    assert len({nodes["feature"][0] for nodes in trees}) > 1


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_noise_makes_no_split_in_a_first_tree_with_nothing_to_gain(rng, n_jobs):
    X, y = rng.normal(size=(4000, 6)), np.ones(4000)
    model = BoostedRegressor(n_estimators=1, split_noise=1, n_jobs=n_jobs)
    assert len(model.fit(X, y, given=Given(start=0.0)).tree_table()) == 1


def test_twins_that_draw_the_same_noise_tie_on_any_number_of_threads(rng):
    """Among 400 twins, several draw each of the noise's 1,024 values."""
    X = np.repeat(rng.integers(2, size=(3000, 3)), 400, axis=1) * 1.0
    y = X[:, ::400] @ [1, 2, 3] + rng.normal(size=3000)
    given = {"n_estimators": 30, "max_leaves": 8, "split_noise": 1.0, "random_state": 0}
    one, two = (BoostedRegressor(**given, n_jobs=n).fit(X, y) for n in (1, 2))
    assert_same_model(one, two)


@pytest.mark.parametrize("search", SEARCHES)
def test_such_twins_tie_alike_in_a_sparse_table(rng, search):
    """It keeps the opposite of a rare flag apart from that flag."""
    flag = rng.random((300, 1)) < 0.3
    X, y = np.tile(np.hstack([flag, ~flag]), 400) * 1.0, flag[:, 0] * 9 + rng.normal(size=300)
    given = {"n_estimators": 30, "max_leaves": 2, "split_noise": 1.0, "random_state": 0, **search}
    assert_same_model(*(BoostedRegressor(**given).fit(own, y) for own in (X, sparse.csr_array(X))))
