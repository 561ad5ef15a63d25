"""Data-parallel gradients: each Dask partition sums its own rows, and the sums are combined."""

from typing import Any

import numpy as np

from ravine.descent.objective import Objective
from ravine.extras import needs
from ravine.losses import Floats


def combine(means: list[Any], sizes: list[int]) -> Any:
    """∇J = Σ_p (n_p / n) ∇J_p: the partitions' means, each weighted by its number of rows."""
    return sum(size * mean for size, mean in zip(sizes, means, strict=True)) / sum(sizes)


class PartitionedObjective:
    """An ``Objective`` over Dask arrays or data frames. Pass its ``gradient`` to ``minimize``.

    Each partition is checked once and stays in its worker's memory; after that only θ and
    the gradients travel. Work runs on the current Dask client, or on threads if there is
    none. ``settings`` are ``l2``, ``intercept``, ``delta`` and ``n_classes``.
    """

    def __init__(self, X: Any, y: Any, loss: str = "squared", **settings: Any) -> None:
        with needs("dask"):
            import dask
        if "weight" in settings:
            raise ValueError("PartitionedObjective does not take weights.")
        X, y = _as_array(X), _as_array(y)
        if X.ndim != 2 or y.shape != X.shape[:1] or not len(y):
            raise ValueError(f"X has shape {X.shape} and y {y.shape}: each row needs one target.")
        X = X.rechunk({1: -1})
        y = y.rechunk((X.chunks[0],))
        if loss == "softmax" and settings.get("n_classes") is None:
            settings["n_classes"] = int(y.max().compute()) + 1  # a partition may lack a class
        blocks = zip(X.to_delayed().ravel(), y.to_delayed(), X.chunks[0], strict=True)
        self._dask: Any = dask
        build = self._dask.delayed(Objective)
        parts = [build(rows, targets, loss, **settings) for rows, targets, size in blocks if size]
        self._parts = self._dask.persist(*parts)
        self.sizes = [size for size in X.chunks[0] if size]
        self.shape = self._dask.compute(*(part.shape for part in self._parts))[0]

    def loss(self, theta: Any) -> float:
        """Return J(θ) over all partitions."""
        return float(self._mean(Objective.loss, theta))

    def gradient(self, theta: Any) -> Floats:
        """Return ∇J(θ) over all partitions."""
        return self._mean(Objective.gradient, theta)

    def _mean(self, method: Any, theta: Any) -> Any:
        task, theta = self._dask.delayed(method), np.asarray(theta, dtype=float)
        return combine(self._dask.compute(*(task(part, theta) for part in self._parts)), self.sizes)


def _as_array(data: Any) -> Any:
    if hasattr(data, "to_dask_array"):
        return data.to_dask_array(lengths=True)
    if not hasattr(data, "rechunk"):
        raise TypeError(f"Expected a Dask array or data frame, not a {type(data).__name__}.")
    return data.compute_chunk_sizes() if np.isnan(data.shape).any() else data
