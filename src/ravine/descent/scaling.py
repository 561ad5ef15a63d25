"""Standardisation, z = (x - μ) / σ, from moments that can be gathered a chunk at a time."""

from typing import Any, NamedTuple

import numpy as np

from ravine.compiled import compiled, small_inner
from ravine.losses import Floats
from ravine.tables import Matrix, frozen, read_numbers


class Moments(NamedTuple):
    """The total weight n of some rows, and each column's mean μ and variance σ²."""

    count: float  # type: ignore[assignment]
    mean: Floats
    variance: Floats

    @property
    def scale(self) -> Floats:
        """σ, or infinity for a column that varies by rounding at most, so that its z is 0."""
        deviation = np.sqrt(self.variance)
        return np.where(deviation > 1e-15 * np.abs(self.mean), deviation, np.inf)

    def about_zero(self) -> "Moments":
        """Return the moments that scale a column without moving it."""
        return Moments(self.count, np.zeros_like(self.mean), self.variance + self.mean**2)


def merge_moments(a: Moments, b: Moments) -> Moments:
    """Return the moments of two sets of rows together.

    With s = n_b / (n_a + n_b) and d = μ_b - μ_a,
    μ = μ_a + s d and σ² = (1 - s) σ_a² + s σ_b² + s (1 - s) d².
    Unlike E[x²] - μ², this subtracts no two large numbers.
    """
    share = b.count / (a.count + b.count)
    gap = b.mean - a.mean
    variance = (1 - share) * a.variance + share * b.variance + share * (1 - share) * gap**2
    return Moments(a.count + b.count, a.mean + share * gap, variance)


def column_moments(X: Any) -> Moments:
    """Return the moments of a table's columns."""
    return measure(read_numbers(X)[0], None)


def measure(X: Matrix, weight: Floats | None) -> Moments:
    """Return the weighted moments of a checked matrix."""
    weight = np.ones(X.shape[0]) if weight is None else weight
    total = float(weight.sum())
    if isinstance(X, np.ndarray):
        return Moments(total, *_dense_moments(frozen(X), weight / total))
    X = X.tocsr()
    return Moments(total, *_sparse_moments(X.data, X.indices, X.indptr, weight / total, X.shape[1]))


def standardise(X: Matrix, moments: Moments) -> tuple[Matrix, Floats | None]:
    """Return Z and a centre c such that Z - c is (X - μ) / σ. For dense X there is no c.

    Centring would fill a sparse column's zeros, so it is left to the loop, as c = μ / σ.
    The exception is a column with |μ| > σ, where that would cost precision. Such a column
    is over half full, so it is centred here.
    """
    mean, factor = moments.mean, 1 / moments.scale
    if isinstance(X, np.ndarray):
        Z = np.empty(X.shape)  # NumPy asks for large pages, which fill faster than numba's
        _dense_scores(frozen(X), mean, factor, Z)
        return Z, None
    from scipy import sparse  # whoever has a sparse matrix has SciPy

    X, centre = sparse.csr_array(X, dtype=np.float64), mean * factor
    full = np.flatnonzero(np.abs(centre) > 1)
    if len(full):
        means = sparse.csr_array((mean[full], full, [0, len(full)]), shape=(1, X.shape[1]))
        X = X - means[np.zeros(X.shape[0], dtype=np.intp)]
        centre[full] = 0.0
    return sparse.csr_array((X.data * factor[X.indices], X.indices, X.indptr), X.shape), centre


@compiled
def _dense_moments(X: Floats, share: Floats) -> tuple[Floats, Floats]:
    """Measuring from the first row keeps a constant column's variance at exactly 0."""
    n_rows, n_features = X.shape
    mean, variance = np.zeros(n_features), np.zeros(n_features)
    for i in range(0, n_rows, 4):
        for j in range(n_features):
            mean[j] += _four_rows(X, share, i, j, X[0, j], 1)
    for j in range(n_features):
        mean[j] += X[0, j]
    for i in range(0, n_rows, 4):
        for j in range(n_features):
            variance[j] += _four_rows(X, share, i, j, mean[j], 2)
    return mean, variance


@small_inner
def _four_rows(X: Floats, share: Floats, first: int, j: int, origin: float, power: int) -> float:
    """Taking one row at a time, a narrow table would wait for each sum to be stored."""
    total = 0.0
    for offset in range(4):
        i = np.uint64(min(first + offset, len(X) - 1))
        gap = X[i, j] - origin
        total += share[i] * (first + offset < len(X)) * (gap * gap if power == 2 else gap)
    return total


@compiled
def _sparse_moments(
    values: Floats, columns: Any, starts: Any, share: Floats, n_features: int
) -> tuple[Floats, Floats]:
    """As for dense data. Each column's zeros are accounted for at the end, all at once."""
    origin, mean, variance = np.zeros(n_features), np.zeros(n_features), np.zeros(n_features)
    filled, total = np.zeros(n_features), 0.0
    for entry in range(starts[1]):
        origin[columns[entry]] = values[entry]
    for i in range(len(share)):
        total += share[i]
        for entry in range(starts[i], starts[i + 1]):
            mean[columns[entry]] += share[i] * (values[entry] - origin[columns[entry]])
            filled[columns[entry]] += share[i]
    for j in range(n_features):
        mean[j] += origin[j] * (filled[j] / total)
        variance[j] = (total - filled[j]) * mean[j] ** 2
    for i in range(len(share)):
        for entry in range(starts[i], starts[i + 1]):
            variance[columns[entry]] += share[i] * (values[entry] - mean[columns[entry]]) ** 2
    return mean, variance


@compiled
def _dense_scores(X: Floats, mean: Floats, factor: Floats, Z: Floats) -> None:
    for i in range(X.shape[0]):
        for j in range(X.shape[1]):
            Z[i, j] = (X[i, j] - mean[j]) * factor[j]
