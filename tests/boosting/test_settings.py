from dataclasses import fields

import numpy as np
import pytest

from ravine import BoostedRegressor
from ravine.boosting.settings import CHOICES


def test_every_parameter_is_documented():
    described = {line.split(":")[0].strip() for line in BoostedRegressor.__doc__.splitlines()}
    assert {field.name for field in fields(BoostedRegressor)} <= described


@pytest.mark.parametrize("name", ["split", "growth", "sampling"])
def test_each_choice_grows_its_own_trees(table, name):
    """A name with no branch behind it would quietly act as the default."""
    X, y = table
    small = {"n_estimators": 5, "max_leaves": 8, "max_bins": 20, "random_state": 0}
    models = [BoostedRegressor(**small, **{name: value}) for value in CHOICES[name]]
    predictions = [model.fit(X, y).predict(X).round(8) for model in models]
    assert len(np.unique(predictions, axis=0)) == len(models)


@pytest.mark.parametrize("name", ["split", "growth", "sampling", "proposals"])
def test_each_choice_is_among_the_strategies_that_the_laws_run_over(strategies, name):
    used = {getattr(BoostedRegressor(**strategy), name) for strategy in strategies.values()}
    assert used == set(CHOICES[name])
