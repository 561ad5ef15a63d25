"""Every quick path gives what the plain one would."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ravine import BoostedRegressor
from ravine.boosting import forest
from ravine.boosting.binned import find_bins


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_sparse_columns_of_any_density_split_as_dense_ones_do(rng, n_jobs):
    shares = np.repeat([0.002, 0.01, 0.025, 0.1, 0.4], 8)
    X = rng.integers(-100, 100, (6000, 40)) * (rng.random((6000, 40)) < shares) / 100
    X[:30, ::7] = np.nan
    y = np.nan_to_num(X, nan=1.0) @ (rng.normal(size=40) / np.sqrt(shares))
    model = BoostedRegressor(n_estimators=2, max_leaves=120, min_samples_leaf=1, n_jobs=n_jobs)
    dense = model.fit(X, y).predict(X)
    assert_array_equal(model.fit(sparse.csr_array(X), y).predict(X), dense)


@pytest.mark.parametrize("winner", [0, 1, 41, 42, 43, 99])
def test_a_run_of_small_features_names_the_first_of_the_best(rng, winner):
    X = 1.0 * (rng.random((200, 120)) < 0.3)
    X[:, [winner + 1, 119]] = X[:, [winner]]
    model = BoostedRegressor(n_estimators=1, max_leaves=2).fit(sparse.csr_array(X), X[:, winner])
    assert model.ensemble_.forest.nodes["feature"][0] == winner
    assert model.fit(X, X[:, winner]).ensemble_.forest.nodes["feature"][0] == winner


def test_a_category_that_barely_beats_a_number_is_not_ruled_out():
    level = np.repeat([0, 1], 100)
    number = level.copy()
    number[0] = 1
    X = pd.DataFrame({"number": number, "level": pd.Categorical(level)})
    model = BoostedRegressor(n_estimators=1, max_leaves=2, l2=0.0)
    model.fit(X, level + 50.0, sample_weight=np.r_[1e-4, np.ones(199)])
    assert model.feature_importances_.tolist() == [0, 1]


def test_walking_only_the_used_columns_changes_nothing(rng, monkeypatch):
    X = sparse.csr_array(rng.normal(size=(700, 30)) * (rng.random((700, 30)) < 0.2))
    model = BoostedRegressor(n_estimators=4, max_leaves=4).fit(X, X @ (np.arange(30) % 9 == 8))
    whole = list(model.staged_predict(X))
    monkeypatch.setattr(forest, "MANY_ZEROS", 0)
    assert_array_equal(list(model.staged_predict(X)), whole)
    assert_allclose(whole[-1], model.predict(X), rtol=0, atol=0)


@pytest.mark.parametrize("n_edges", [1, 2, 64, 65, 127, 128, 129, 255, 256, 257, 1000])
def test_the_search_without_branches_finds_every_bin(rng, n_edges):
    edges = np.append(np.sort(rng.normal(size=n_edges - 1)), np.inf)
    x = np.concatenate([edges, np.nextafter(edges[:-1], np.inf), [-np.inf, np.nan]])
    bins = np.full(len(x), 9, np.uint64)
    assert find_bins(edges, x, bins) == 1
    assert_array_equal(bins, edges.searchsorted(x))
