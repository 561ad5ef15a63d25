"""Bundling flags, and making a table of zeros sparse, change no tree."""

from dataclasses import replace

import numpy as np
import pytest
from by_hand import assert_same_model
from numpy.testing import assert_array_equal
from scipy import sparse

from ravine import BoostedClassifier, BoostedRegressor
from ravine.boosting import binning
from ravine.boosting.binned.bundles import Bundles, with_bundles
from ravine.boosting.binned.zeros import sparse_if_mostly_zeros
from ravine.boosting.dataset import Dataset
from ravine.boosting.growth import grower

FORMS = {
    "by row": np.ascontiguousarray,
    "by column": np.asfortranarray,
    "float32": np.float32,
    "CSR": sparse.csr_array,
    "CSC": sparse.csc_matrix,
}
SETTINGS = {
    "plain": {},
    "default": {"n_estimators": "auto", "learning_rate": 0.5, "patience": 1},
    "columns drawn": {"column_share": 0.7, "node_column_share": 0.5},
    "noise": {"split_noise": 1.0, "sampling": "mvs", "subsample": 0.7},
    "restrained": {"l1": 0.5, "monotone": {2: 1, 3: -1, 9: 1}},
    "large leaves": {"min_samples_leaf": 25, "growth": "depthwise"},
    "own gain": {"split_score": lambda G_left, H_left, G, H, l2: abs(G_left - G * H_left / H)},
    "counts": {"split_score": "count"},
    "oblivious": {"growth": "oblivious"},
}


def bundled(X, n_levels=0, min_rows=1):
    return with_bundles(Dataset(X, np.zeros(X.shape[1], np.intp) + n_levels, None), 255, min_rows)


def one_hot(rng, n_rows, sizes):
    """A number with gaps, some one-hot groups, the first without its first flag, and a number."""
    groups = [np.eye(size)[rng.integers(size, size=n_rows)] for size in sizes]
    first, last = rng.normal(size=(2, n_rows, 1)).round(1)
    X = np.hstack([np.where(first > 1, np.nan, first), groups[0][:, 1:], *groups[1:], last])
    return X, np.nan_to_num(X) @ rng.normal(size=X.shape[1]) + rng.normal(size=n_rows) / 10


@pytest.fixture
def assert_changes_nothing(monkeypatch):
    def check(model, X, y, **options):
        fitted = replace(model).fit(X, y, **options)
        with monkeypatch.context() as patch:
            patch.setattr(grower, "sparse_if_mostly_zeros", lambda X: X)
            patch.setattr(
                grower, "with_bundles", lambda d, *_: (d, np.arange(X.shape[1]), Bundles())
            )
            plain = replace(model).fit(X, y, **options)
        assert_same_model(fitted, plain)
        return fitted, plain

    return check


@pytest.mark.parametrize("form", FORMS)
def test_exclusive_neighbours_become_one_column(form):
    X = [
        [1, 0, 0, 1, 0, 7, 0, 0],
        [0, 1, 0, 0, 1, 0, 1, 0],
        [0, 0, 1, 1, 0, 2, 0, 1],
        [0, 0, 0, 0, 1, 5, 1, 1],
    ]
    data, numbers, bundles = bundled(FORMS[form](np.array(X, float)))
    assert (bundles.firsts.tolist(), bundles.sizes.tolist()) == ([0, 3], [3, 2])
    assert (numbers.tolist(), data.n_levels.tolist()) == ([5, 6, 7, 0, 3], [0, 0, 0, 4, 3])
    assert data.X[:, 3:].tolist() == [[1, 1], [2, 2], [3, 1], [0, 2]]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("value", [2, -1, 0.5, np.nan, 1])
def test_one_odd_value_or_one_clash_in_an_unlikely_row_ends_a_bundle(form, value):
    X = np.eye(12)[np.arange(1200) % 12]
    X[1, 6] = value  # a row that the first glance skips, and whose 1 is in column 1
    expected = [6, 6] if value == 1 else [6, 5]
    bundles = bundled(FORMS[form](X))[2]
    assert bundles.sizes.tolist() == (expected[:1] if "CS" in form and value != 1 else expected)


def test_a_category_of_two_levels_is_no_flag():
    X = np.eye(9)[np.arange(90) % 9]
    assert bundled(X, n_levels=2 * (np.arange(9) == 4))[2].firsts.tolist() == [0, 5]


def test_a_sparse_table_keeps_lists_where_they_cost_less(rng):
    few_ones = sparse.csr_array(np.eye(100)[:, :40])
    few_common = sparse.csr_array(np.eye(100)[np.arange(400).clip(max=99)])
    assert not len(bundled(few_ones)[2].sizes)
    hashed = sparse.csr_array(np.pad(np.eye(4)[np.arange(8) % 4], [(0, 0), (0, 9)]))
    assert not len(bundled(hashed)[2].sizes)
    assert [bundled(few_common, min_rows=n)[2].sizes.tolist() for n in (1, 2)] == [[100], []]


@pytest.mark.parametrize("form", ["by column", "CSR"])
@pytest.mark.parametrize("settings", SETTINGS)
def test_bundles_give_the_same_trees(rng, assert_changes_nothing, form, settings):
    X, y = one_hot(rng, 600, [6, 2, 9, 3])
    X = FORMS[form](np.insert(X, [4, -1], X[:, [2, 7]] * [0, 1], axis=1))  # all 0; and a twin
    assert len(bundled(X)[2].sizes) == 4
    given = {"n_estimators": 4, "min_samples_leaf": 1, "random_state": 0} | SETTINGS[settings]
    fitted, plain = assert_changes_nothing(BoostedRegressor(**given), X, y)
    if form == "CSR":
        assert fitted.work_.rows_visited == plain.work_.rows_visited


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_bundle_may_have_more_flags_than_a_byte_counts(rng, assert_changes_nothing, n_jobs):
    X, y = one_hot(rng, 20_000, [300, 4])
    words = sparse.random_array((len(y), 60), density=0.02, rng=rng)
    X = sparse.hstack([sparse.csr_array(X), words], format="csr")
    data, _, bundles = bundled(X)
    assert sparse.issparse(data.X)
    assert bundles.sizes.tolist() == [299, 4]
    model = BoostedClassifier(n_estimators=2, max_leaves=60, n_jobs=n_jobs)
    assert_changes_nothing(model, X, np.digitize(y, [-1, 1]), sample_weight=rng.random(len(y)))


def test_a_flag_that_the_sample_for_edges_misses_is_not_split(monkeypatch, assert_changes_nothing):
    monkeypatch.setattr(binning, "SAMPLE_ROWS", 200)
    X = np.eye(8)[np.arange(1000) % 7]
    row = np.setdiff1d(np.arange(1000), binning.sampled_rows(1000, 2))[0]
    X[row] = np.eye(8)[7]
    model = BoostedRegressor(n_estimators=1, max_bins=2, min_samples_leaf=1)
    fitted, _ = assert_changes_nothing(model, X, X @ np.arange(8.0) ** 3)
    assert fitted.feature_importances_[7] == 0


@pytest.mark.parametrize("form", ["by row", "by column", "float32"])
def test_a_table_of_zeros_is_made_sparse(rng, assert_changes_nothing, strategy, form):
    X = rng.integers(-3, 4, (300, 30)) * (rng.random((300, 30)) < 0.05) * 1.0
    X[:, 0], X[:9, 3], X[5, 4] = rng.normal(size=300), np.nan, -np.inf
    X, y = FORMS[form](X), np.nan_to_num(X, neginf=0) @ rng.normal(size=30)
    assert_array_equal(sparse_if_mostly_zeros(X).toarray(), X)
    assert_changes_nothing(BoostedRegressor(**strategy, min_samples_leaf=3), X, y)


def test_a_table_stays_dense_though_the_rows_glanced_at_are_zeros():
    X = np.ones((300, 4))
    X[::2] = 0
    assert sparse_if_mostly_zeros(X) is X
