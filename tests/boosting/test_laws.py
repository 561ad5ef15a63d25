"""What must hold on any table, whichever way the splits are found."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import sparse

from ravine import BoostedClassifier, BoostedRegressor
from ravine.boosting import Given, homes
from ravine.boosting.histogram import subtract


def assert_same_model(first, second):
    for number in range(first.ensemble_.forest.n_trees):
        assert_frame_equal(first.tree_table(number), second.tree_table(number), check_exact=True)


def best_gain(X, gradient, least_rows):
    """Try every threshold, with missing values on either side. λ = 1 and h = 1."""
    sides = np.concatenate([side(x, np.unique(x)[:, None]) for x in X.T for side in GOES_LEFT])
    G_left, H_left, G, H = sides @ gradient, sides.sum(axis=1), gradient.sum(), len(gradient)
    gains = G_left**2 / (H_left + 1) + (G - G_left) ** 2 / (H - H_left + 1) - G**2 / (H + 1)
    return gains[np.minimum(H_left, H - H_left) >= least_rows].max(initial=0)


GOES_LEFT = (lambda x, t: x <= t), (lambda x, t: (x <= t) | np.isnan(x))


@pytest.mark.parametrize("split", ["histogram", "exact"])
def test_every_node_has_the_best_split_of_its_own_rows(table, split):
    X, y = table[0].drop(columns="level").to_numpy(), table[1]
    settings = {"max_bins": None, "max_leaves": None, "min_samples_leaf": 7}
    tree = BoostedRegressor(split=split, n_estimators=1, **settings).fit(X, y).tree_table()
    gradient, rows = y.mean() - y, {0: np.arange(len(y))}
    assert len(tree) > 40
    for node in tree.fillna({"gain": 0}).itertuples():
        own = rows[node.Index]
        assert (node.rows, node.G) == pytest.approx((len(own), gradient[own].sum()), abs=1e-9)
        assert node.gain == pytest.approx(best_gain(X[own], gradient[own], 7), abs=1e-9)
        if node.gain:
            left = GOES_LEFT[node.missing == "left"](X[own, int(node.feature[1])], node.threshold)
            rows[node.left], rows[node.right] = own[left], own[~left]


@pytest.mark.parametrize("kind", ["frame", "sparse"])
def test_training_follows_the_scores_that_the_model_predicts(table, strategy, kind):
    X, y = table
    if kind == "sparse" or strategy.get("ordered") or strategy.get("growth") == "oblivious":
        X = X.drop(columns="level")  # a target statistic differs between training and prediction
    X, seen = sparse.csr_array(X.to_numpy()) if kind == "sparse" else X, []

    def every_other_round_a_sample(number, gradient, _):
        seen.append(y + gradient)
        return np.arange(len(y)) % 3 if number % 2 else None

    model = BoostedRegressor(**strategy).fit(X, y, given=Given(sample=every_other_round_a_sample))
    assert_allclose(seen[1:], list(model.staged_predict(X))[:-1], atol=1e-12)


def test_running_sums_subtract(rng):
    bins, gradient = rng.integers(8, size=50), rng.integers(-9, 9, 50)
    parent, left, right = (
        np.bincount(bins[rows], gradient[rows], 8).cumsum()
        for rows in (slice(50), slice(20), slice(20, 50))
    )
    subtract(parent, left)
    assert_array_equal(parent, right)


@pytest.mark.parametrize("settings", [{}, {"growth": "oblivious"}, {"ordered": True}])
@pytest.mark.parametrize("room", ["POOL_BYTES", "CACHED_BYTES"])
def test_subtraction_equals_rebuilding(table, monkeypatch, settings, room):
    settings = {"n_estimators": 3, "min_samples_leaf": 5, "random_state": 0, **settings}
    monkeypatch.setattr(homes, "CACHED_BYTES", homes.POOL_BYTES)
    subtracting = BoostedRegressor(**settings).fit(*table)
    monkeypatch.setattr(homes, room, 0)  # to keep parents' histograms in
    rebuilding = BoostedRegressor(**settings).fit(*table)
    assert_same_model(subtracting, rebuilding)
    assert subtracting.work_.rows_visited < rebuilding.work_.rows_visited


@pytest.mark.parametrize("growth", ["leafwise", "depthwise"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_with_a_bin_per_value_histogram_and_sketch_equal_exact(table, growth, n_classes):
    X, y = table[0], np.digitize(table[1], [0, 1.5][: n_classes - 1])
    settings = {"growth": growth, "max_bins": None, "n_estimators": 8, "min_samples_leaf": 3}
    exact, histogram, sketch = (
        BoostedClassifier(split=split, **settings).fit(X, y).decision_function(X)
        for split in ("exact", "histogram", "sketch")
    )
    assert_array_equal(histogram, exact)
    assert_array_equal(sketch, exact)


def test_any_thread_count_gives_the_same_model(make_table, strategy):
    X, y = make_table(9000)
    one, *more = (BoostedClassifier(**strategy, n_jobs=n).fit(X, y > 0) for n in (1, 2, 3))
    for model in more:
        assert_same_model(one, model)
        assert model.work_ == one.work_
        assert_array_equal(model.predict_proba(X), one.predict_proba(X))


@pytest.mark.parametrize("n_rows", [65_535, 65_536, 131_070, 140_000])
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_sums_stay_exact_when_a_bin_holds_more_rows_than_16_bits_count(n_rows, n_jobs):
    x = np.zeros((n_rows, 2))
    x[-25:, 0], x[:30, 1] = 1, 1
    y = 3 * x[:, 0] + x[:, 1]
    for X in (x, sparse.csr_array(x)):
        model = BoostedRegressor(n_estimators=1, learning_rate=1.0, l2=0, n_jobs=n_jobs).fit(X, y)
        assert model.tree_table()["rows"].tolist()[:5] == [n_rows, n_rows - 25, 25, n_rows - 55, 30]
        assert_allclose(model.predict(X), y, atol=1e-9)


def test_more_columns_than_fit_in_a_block(rng):
    X = rng.integers(20, size=(600, 75)).astype(float)
    y = X[:, [0, 31, 32, 64, 74]].sum(axis=1)
    histogram, exact = (
        BoostedRegressor(split=split, n_estimators=5, n_jobs=2).fit(X, y).predict(X)
        for split in ("histogram", "exact")
    )
    assert_array_equal(histogram, exact)


@pytest.mark.parametrize("search", [{}, {"split": "exact"}, {"split": "sketch"}])
def test_a_whole_weight_equals_repeating_the_row(table, rng, search):
    X, y = table[0].drop(columns="level"), table[1]
    weight = rng.integers(1, 4, len(y))
    rows = np.repeat(np.arange(len(y)), weight)
    settings = {"n_estimators": 4, "min_samples_leaf": 1, "min_child_weight": 20, "max_bins": 16}
    weighted = BoostedRegressor(**settings, **search).fit(X, y, weight)
    repeated = BoostedRegressor(**settings, **search).fit(X.iloc[rows], y[rows])
    assert_allclose(weighted.predict(X), repeated.predict(X), atol=1e-9)


def test_an_empty_sample_adds_nothing(table, strategy):
    X, y = table
    model = BoostedRegressor(**strategy, l2=0).fit(X, y, given=Given(sample=lambda *_: 0 * y))
    assert_allclose(model.predict(X), y.mean())


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("growth", ["leafwise", "depthwise", "oblivious"])
@pytest.mark.parametrize("search", ["histogram", "exact", "sketch per tree", "sketch per node"])
def test_every_combination_learns_or_is_refused_with_a_reason(make_table, search, growth, ordered):
    (X, y), (X_new, y_new) = make_table(200), make_table(200)
    split, _, proposals = search.partition(" per ")
    fixed = {"split": split, "proposals": proposals or "tree", "growth": growth, "ordered": ordered}
    fixed |= {"n_estimators": 4, "learning_rate": 0.4, "max_leaves": 8, "min_samples_leaf": 5}
    for sampling, score, categories in itertools.product(
        [None, "uniform", "goss"], ["newton", "count", "cosine"], ["auto", "partition", "target"]
    ):
        model = BoostedRegressor(
            **fixed, sampling=sampling, split_score=score, categories=categories, other_share=0.4
        ).set_params(random_state=0)
        shares_candidates = ordered or growth == "oblivious" or score == "cosine"
        if shares_candidates and (proposals == "node" or categories == "partition"):
            with pytest.raises(ValueError, match=r"each node.*, but .*(oblivious|ordered|cosine)"):
                model.fit(X, y)
        else:
            assert model.fit(X, y).score(X_new, y_new) > 0.15, model
