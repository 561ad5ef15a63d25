"""Gradient descent: step rules, schedules, row orders, one training loop, and estimators."""

from ravine.descent.divergence import DivergenceError
from ravine.descent.estimators import DescentClassifier, DescentRegressor
from ravine.descent.objective import Objective
from ravine.descent.parallel import PartitionedObjective
from ravine.descent.runs import Run, descend, learning_rates, minimize, visited_rows
from ravine.descent.scaling import Moments, column_moments, merge_moments

__all__ = [
    "DescentClassifier",
    "DescentRegressor",
    "DivergenceError",
    "Moments",
    "Objective",
    "PartitionedObjective",
    "Run",
    "column_moments",
    "descend",
    "learning_rates",
    "merge_moments",
    "minimize",
    "visited_rows",
]
