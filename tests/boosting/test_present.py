"""Summing only the levels that a small node holds changes no tree."""

import numpy as np
import pandas as pd
import pytest
from by_hand import assert_same_model

from ravine import BoostedRegressor
from ravine.boosting.growth import search


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("n_levels", [256, 319, 320, 2000])
@pytest.mark.parametrize(
    "settings", [{}, {"min_samples_leaf": 3, "split_noise": 1.0, "sampling": "goss"}]
)
def test_it_gives_the_trees_of_whole_histograms(rng, monkeypatch, n_levels, settings, n_jobs):
    codes = rng.permutation(np.arange(9000) % n_levels)
    codes[n_levels + rng.integers(5000, size=300)] = -1
    X = pd.DataFrame({"level": pd.Categorical.from_codes(codes, range(n_levels))})
    X = X.assign(other=X["level"].to_numpy()[::-1]).astype("category")
    y = rng.normal(size=n_levels + 1)[codes] + rng.normal(size=n_levels + 1)[codes[::-1]]
    given = {"n_estimators": 2, "max_leaves": 120, "min_samples_leaf": 1, "category_penalty": 0.1}
    thin = BoostedRegressor(**given | settings, n_jobs=n_jobs, random_state=0).fit(X, y)
    empty_builder = search.empty_builder
    monkeypatch.setattr(search, "empty_builder", lambda *args: empty_builder(*args[:-1], True))
    whole = BoostedRegressor(**given | settings, n_jobs=n_jobs, random_state=0).fit(X, y)
    assert_same_model(thin, whole)
    assert thin.work_.rows_visited != whole.work_.rows_visited  # which shows that it took part
