"""The one type of fitted model, whatever strategies grew it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ravine.boosting.forest import Forest, walk_forest
from ravine.boosting.plan import Plan, make_plan
from ravine.boosting.replay import replay_forest
from ravine.boosting.target_statistics import Encoding
from ravine.boosting.tree import NONE, Integers
from ravine.losses import Floats
from ravine.tables import Matrix

FEWEST_TO_REPLAY = 32  # rows


@dataclass(frozen=True)
class Ensemble:
    """F(x) = start + the sum of the trees. Each round added one tree for each score."""

    start: Floats
    forest: Forest
    encoding: Encoding | None = None

    @property
    def n_rounds(self) -> int:
        return self.forest.n_trees // len(self.start)

    def scores(self, X: Matrix, n_threads: int = 1) -> Floats:
        """Return F for every row, shaped (n_scores, n_rows)."""
        scores = np.repeat(self.start[:, None], X.shape[0], axis=1)
        if X.shape[0] >= FEWEST_TO_REPLAY and self._plan is not None:
            replay_forest(self._plan, self._encoded(X), scores, n_threads)
        else:
            walk_forest(self.forest, self._encoded(X), scores, n_threads)
        return scores

    def staged_scores(self, X: Matrix, n_threads: int = 1) -> Iterator[Floats]:
        """Yield F after each round."""
        scores = np.repeat(self.start[:, None], X.shape[0], axis=1)
        X, n_scores = self._encoded(X), len(self.start)
        for first in range(0, self.forest.n_trees, n_scores):
            roots = self.forest.roots[first : first + n_scores + 1]
            walk_forest(self.forest._replace(roots=roots), X, scores, n_threads)
            yield scores.copy()

    def sources(self, features: Integers) -> Integers:
        """Return the columns of the user's table behind these features of the trees."""
        return features if self.encoding is None else self.encoding.sources[features]

    def total_gains(self, n_features: int) -> Floats:
        """Return the gain of all the splits on each column."""
        splits = self.forest.nodes[self.forest.nodes["left"] != NONE]
        gains = np.maximum(splits["gain"], 0)
        return np.bincount(self.sources(splits["feature"]), gains, n_features).astype(np.float64)

    @cached_property
    def _plan(self) -> Plan | None:
        return make_plan(self.forest)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ensemble, (self.start, self.forest, self.encoding)  # without the plan

    def _encoded(self, X: Matrix) -> Matrix:
        return X if self.encoding is None else self.encoding.apply(X)
