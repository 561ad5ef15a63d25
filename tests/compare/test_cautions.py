"""The figures and directions in the sentences that qualify a verdict."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ravine.compare.verdict import grain, possible_cost, rough, unbeaten_rivals


def study(metric):
    folds = [(np.arange(100 - size), np.arange(size)) for size in (20, 25, 25, 30)]
    return SimpleNamespace(metric=metric, outer=folds)


def entry(title, score):
    return {"title": title, "score": score, "fold_scores": np.full(4, score)}


def test_accuracy_moves_by_one_row_of_the_smallest_fold():
    assert (grain(study("accuracy")), grain(study("auc"))) == (1 / 20, 0)


@pytest.mark.parametrize(("metric", "good", "bad"), [("auc", 0.9, 0.5), ("rmse", 0.5, 0.9)])
def test_rivals_are_judged_in_the_metrics_own_direction(metric, good, bad):
    def cautions(own, rival):
        library = entry("A", own) | {"untuned": entry("A", rival)}
        return unbeaten_rivals(study(metric), library, {"linear": entry("Linear", rival)})

    assert cautions(good, bad) == []
    baseline, untuned = cautions(bad, good)
    assert "detectably worse than the linear" in baseline
    assert "better untuned" in untuned


def test_the_gap_not_ruled_out_is_the_far_end_of_the_interval():
    libraries = {"a": entry("A", 1.0), "b": entry("B", 1.2)}
    pair = pd.DataFrame(
        [{"first": "a", "second": "b", "difference": -0.2, "low": -0.7, "high": 0.3}]
    )
    (caution,) = possible_cost(study("rmse"), libraries, pair, ["a", "b"], "b")
    assert "A scored better than B by 0.2." in caution
    assert "up to 0.7 " in caution


@pytest.mark.parametrize(("gap", "text"), [(11_953_677, "12,000,000"), (0.00814, "0.0081")])
def test_gaps_are_written_out(gap, text):
    assert rough(gap) == text


@pytest.mark.parametrize(
    ("constant", "cautions"),
    [
        ([5, 5.1, 5.2], []),
        ([2, 3, 9], ["A is not shown to beat the constant baseline, though it won on every fold."]),
        ([0.5, 3, 9], ["A is not shown to beat the constant baseline."]),
    ],
)
def test_an_unproven_win_is_told_apart_from_no_win(constant, cautions):
    library = {"title": "A", "fold_scores": [1, 1, 1], "untuned": {"score": None}}
    baselines = {"constant": {"score": 1, "fold_scores": constant}}
    assert unbeaten_rivals(study("rmse"), library, baselines) == cautions
