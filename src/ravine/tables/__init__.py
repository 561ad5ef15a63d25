"""The input contract: arrays, sparse matrices and data frames in; numbers and a schema out.

An array of numbers needs NumPy alone. Other libraries are imported when a table calls for them.
"""

import sys
import warnings
from typing import Any

import numpy as np

from ravine.tables.schema import CATEGORY, DATE, DURATION, Schema, has_text_names

__all__ = [
    "CATEGORY",
    "DATE",
    "DURATION",
    "Matrix",
    "Schema",
    "frozen",
    "is_frame",
    "is_sparse",
    "read_numbers",
    "read_table",
]

MAX_ROWS = 2**31 - 1
MAX_COLUMNS = 2**28  # a model keeps several numbers for each column, even an empty one

Matrix = Any
"""A 2-D float32 or float64 array in any memory order, or a canonical SciPy CSR or CSC matrix."""


def is_sparse(X: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(X))


def is_frame(X: Any) -> bool:
    """Whether X is a data frame of pandas, Polars or Arrow."""
    pandas = sys.modules.get("pandas")
    return hasattr(type(X), "to_pandas") or (pandas is not None and isinstance(X, pandas.DataFrame))


def frozen(array: Any, dtype: Any = np.float64) -> Any:
    """Return a read-only view: numba would compile again for each mix of writable arrays."""
    view = np.ascontiguousarray(array, dtype).view()
    view.setflags(write=False)
    return view


def read_table(X: Any, schema: Schema | None = None, model: str = "it") -> tuple[Matrix, Schema]:
    """Turn a table into numbers, in which NaN means missing.

    Levels become their codes, dates become seconds since 1970 and durations seconds. Pass
    the training table's ``schema`` to read a later table the same way: columns are matched
    by name, levels by value, and an unseen level is missing. ``model`` is a name for errors.
    """
    _check_size(getattr(X, "shape", ()))
    if type(X) is not np.ndarray and is_frame(X):
        frame = X.to_pandas() if hasattr(type(X), "to_pandas") else X
        values, read = _read_frame(frame, schema, model)
        if read.names is None and has_text_names(frame):
            _warn(f"X has feature names, but {model} was fitted without feature names")
        return values, read
    if schema is None or schema.all_numbers:
        values = _read_array(X)
        schema = schema or Schema.of_numbers(values.shape[1])
        schema.check_width(values.shape[1], model)
    elif np.ndim(X) != 2 or is_sparse(X):
        raise ValueError("The model was fitted on categories or dates: pass a data frame.")
    else:
        schema.check_width(np.shape(X)[1], model)
        values, _ = _read_frame(X, schema, model)
    if schema.text_names:
        _warn(f"X does not have valid feature names, but {model} was fitted with feature names")
    return values, schema


def read_numbers(X: Any, schema: Schema | None = None, model: str = "it") -> tuple[Matrix, Schema]:
    """Read a table as ``read_table`` does, but refuse text, missing and infinite values."""
    values, schema = read_table(X, schema, model)
    if CATEGORY in schema.kinds:
        raise ValueError(
            f"Column {schema.name(schema.kinds.index(CATEGORY))!r} holds text or categories, but "
            "descent needs numbers. Put sklearn.preprocessing.OneHotEncoder in front of the model."
        )
    stored = values.data if is_sparse(values) else values
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(stored.sum()) or np.isfinite(stored).all():  # the sum needs no memory
            return values, schema
    first = np.isfinite(stored).argmin()
    name = schema.name(values.tocoo().col[first] if is_sparse(values) else first % values.shape[1])
    if np.isnan(stored.flat[first]):
        raise ValueError(
            f"Column {name!r} has a missing value (NaN), which descent cannot use. "
            "Put sklearn.impute.SimpleImputer in front of the model."
        )
    raise ValueError(f"Column {name!r} has an infinite value (inf). Clip it or drop the row.")


def _check_size(shape: tuple[Any, ...]) -> None:
    if len(shape) == 2 and isinstance(shape[0], int):
        if shape[0] > MAX_ROWS:
            raise ValueError(f"X has {shape[0]:,} rows; the limit is {MAX_ROWS:,}.")
        if shape[1] > MAX_COLUMNS:
            raise ValueError(f"X has {shape[1]:,} columns; the limit is {MAX_COLUMNS:,}.")


def _warn(message: str) -> None:
    """Warn in scikit-learn's words, so that the same filters work."""
    warnings.warn(message, UserWarning, stacklevel=3)


def _read_frame(X: Any, schema: Schema | None, model: str) -> tuple[Matrix, Schema]:
    import pandas as pd

    from ravine.tables.frames import read_frame

    if schema is not None and not isinstance(X, pd.DataFrame):
        X = pd.DataFrame(X, columns=schema.names)
    return read_frame(X, schema, model)


def _read_array(X: Any) -> Matrix:
    if type(X) in (np.ndarray, list, tuple) and (array := np.asarray(X)).dtype.kind in "biuf":
        if array.ndim != 2:
            raise ValueError(
                f"X must have rows and columns, but has shape {array.shape}. Reshape your data, "
                "with X.reshape(-1, 1) for one column or X.reshape(1, -1) for one row."
            )
        if array.size:
            return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)
    return _convert(X)


def _convert(X: Any) -> Matrix:
    from sklearn.utils import check_array

    floats = [np.float64, np.float32]
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        values = check_array(X, accept_sparse=["csr", "csc"], dtype=floats, ensure_all_finite=False)
    except ValueError as error:
        if "could not convert string" in str(error):
            error.add_note("An array must hold numbers. Pass a table with text as a data frame.")
        raise
    if is_sparse(values):
        values.check_format()  # compiled loops trust these indices
        if not values.has_canonical_format:
            values = values.copy()
            values.sum_duplicates()
    return values
