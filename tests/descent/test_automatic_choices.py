"""What "auto" picks, against the manual. A slip here only slows a fit, so no score shows it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge

from ravine.descent import DescentClassifier, DescentRegressor, descend, learning_rates


def test_each_rules_first_rate(data):
    def rate(rule):
        return descend(*data, steps=1, rule=rule).learning_rate

    length = np.sqrt(np.mean((data[0] ** 2).sum(axis=1)))
    assert rate("nesterov") == pytest.approx(2 / 3 * rate("momentum"))
    assert [rate(rule) * length for rule in ("adagrad", "rmsprop", "adam")] == pytest.approx(
        [1, 0.1, 0.1]
    )


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_rate_of_sgd_suits_the_longest_standardised_row(data, form):
    X, y = data
    longest = (((X - X.mean(axis=0)) / X.std(axis=0)) ** 2).sum(axis=1).max() + 1
    model = DescentRegressor(batch_size=1, max_epochs=1, tol=None).fit(form(X), y)
    assert model.learning_rate_ == pytest.approx(1 / longest)


def test_the_momentum_of_a_round_of_16_epochs(data):
    fixed = {"max_epochs": 16, "tol": None, "learning_rate": 0.1}
    by_hand = DescentRegressor(momentum=16 / (16 + 12), **fixed).fit(*data)
    assert_allclose(DescentRegressor(**fixed).fit(*data).coef_, by_hand.coef_)


def test_the_step_schedule_has_eight_equal_stairs():
    assert_allclose(learning_rates("step", 1.0, 56), np.repeat(0.5 ** np.arange(8), 7))


@pytest.mark.parametrize("counts", [[11, 50], [6, 20, 35]])
def test_a_classifier_starts_from_the_classes_shares(data, counts):
    y = np.repeat(np.arange(len(counts)), counts)
    model = DescentClassifier(learning_rate=1e-12, max_epochs=1, tol=None).fit(data[0], y)
    assert_allclose(model.predict_proba(data[0][:1])[0], np.divide(counts, 61))


def test_with_no_intercept_columns_are_scaled_by_their_root_mean_square(data):
    X, y = data
    Z = X / np.sqrt(np.mean(X**2, axis=0))
    peer = Ridge(alpha=61 * 0.5, fit_intercept=False).fit(Z, y)
    model = DescentRegressor(l2=0.5, fit_intercept=False).fit(X, y)
    assert_allclose(model.predict(X), peer.predict(Z), atol=1e-8)
