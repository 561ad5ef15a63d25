"""Storing a dense table that is mostly zeros, such as a one-hot one, as a sparse matrix."""

import numpy as np

from ravine.tables import Matrix
from ravine.tables.sparsify import as_sparse

LEAST_WIDTH, MOST_FILLED = 40, 0.2  # on a narrower or a fuller table, dense products are quicker


def thinned(X: Matrix) -> Matrix:
    """Return X, as a CSR matrix if that makes its Hessian much cheaper."""
    if not isinstance(X, np.ndarray) or X.shape[1] < LEAST_WIDTH:
        return X
    sample = X[:: 1 + len(X) // 100]
    if np.count_nonzero(sample) > MOST_FILLED * sample.size:
        return X
    return as_sparse(X).tocsr()
