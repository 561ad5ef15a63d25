"""The input contract: arrays, sparse matrices and data frames in; numbers and a schema out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types as dtypes
from scipy import sparse
from sklearn.utils import check_array

from ravine.checks import listing
from ravine.levels import Level, read_levels, sorted_levels

NUMBER, CATEGORY, DATE, DURATION = KINDS = ("number", "category", "date", "duration")
_OBJECT_KINDS = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], NUMBER),
    **dict.fromkeys(["boolean", "empty"], NUMBER),
    **dict.fromkeys(["date", "datetime", "datetime64", "period"], DATE),
    **dict.fromkeys(["timedelta", "timedelta64"], DURATION),
}

_FEW_ROWS = 16

Matrix = Any
"""A 2-D float32 or float64 array in any memory order, or a canonical SciPy CSR or CSC matrix."""


@dataclass(frozen=True)
class Schema:
    """What a model remembers about the columns that it was fitted on.

    Attributes:
        names: Column names as text, or None if the table had none.
        kinds: For each column, "number", "category", "date" or "duration".
        levels: For each column, its sorted levels; empty unless it is a category.
    """

    names: tuple[str, ...] | None
    kinds: tuple[str, ...]
    levels: tuple[tuple[Level, ...], ...]

    @property
    def n_features(self) -> int:
        return len(self.kinds)

    @cached_property
    def codes(self) -> list[dict[Level, int]]:
        """For each column, the code of each level."""
        return [{level: code for code, level in enumerate(levels)} for levels in self.levels]

    @cached_property
    def all_numbers(self) -> bool:
        return set(self.kinds) == {NUMBER}

    def name(self, feature: int) -> str:
        """Return a column's name, or x0, x1, ... if it has none."""
        return f"x{feature}" if self.names is None else self.names[feature]

    def to_json(self) -> dict[str, Any]:
        return {"names": self.names, "kinds": self.kinds, "levels": self.levels}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> "Schema":
        names, kinds, levels = state["names"], tuple(state["kinds"]), state["levels"]
        if not set(kinds) <= set(KINDS) or not len(names or kinds) == len(levels) == len(kinds):
            raise ValueError("its columns are described inconsistently")
        return cls(names and tuple(names), kinds, tuple(map(tuple, levels)))


def read_table(X: Any, schema: Schema | None = None, model: str = "it") -> tuple[Matrix, Schema]:
    """Turn a table into numbers, in which NaN means missing.

    Levels become their codes, dates become seconds since 1970 and durations seconds. Pass
    the training table's ``schema`` to read a later table the same way: columns are matched
    by name, levels by value, and an unseen level is missing. ``model`` is a name for errors.
    """
    if hasattr(X, "to_pandas"):  # Polars and Arrow tables
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        return _read_frame(X, schema, model)
    if schema is not None and not schema.all_numbers:
        if np.ndim(X) != 2 or sparse.issparse(X):
            raise ValueError("The model was fitted on categories or dates: pass a data frame.")
        _check_width(np.shape(X)[1], schema, model)
        return _read_frame(pd.DataFrame(X, columns=schema.names), schema, model)
    values = _read_array(X)
    n_features = values.shape[1]
    schema = schema or Schema(None, (NUMBER,) * n_features, ((),) * n_features)
    _check_width(n_features, schema, model)
    return values, schema


def read_numbers(X: Any, schema: Schema | None = None, model: str = "it") -> tuple[Matrix, Schema]:
    """Read a table as ``read_table`` does, but refuse text, missing and infinite values."""
    values, schema = read_table(X, schema, model)
    if CATEGORY in schema.kinds:
        raise ValueError(
            f"Column {schema.name(schema.kinds.index(CATEGORY))!r} holds text or categories, but "
            "descent needs numbers. Put sklearn.preprocessing.OneHotEncoder in front of the model."
        )
    stored = values.data if sparse.issparse(values) else values
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(stored.sum()) or np.isfinite(stored).all():  # the sum needs no memory
            return values, schema
    entries = sparse.coo_array(values)
    first = np.flatnonzero(~np.isfinite(entries.data))[0]
    name = schema.name(entries.col[first])
    if np.isnan(entries.data[first]):
        raise ValueError(
            f"Column {name!r} has a missing value (NaN), which descent cannot use. "
            "Put sklearn.impute.SimpleImputer in front of the model."
        )
    raise ValueError(f"Column {name!r} has an infinite value (inf). Clip it or drop the row.")


def _check_width(n_features: int, schema: Schema, model: str) -> None:
    if n_features != schema.n_features:
        raise ValueError(
            f"X has {n_features} features, but {model} is expecting "
            f"{schema.n_features} features as input."
        )


def _read_array(X: Any) -> Matrix:
    floats = [np.float64, np.float32]
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype in floats:
        return X  # checking takes longer than predicting a row
    if np.ma.isMaskedArray(X):
        X = np.ma.filled(X.astype(float), np.nan)
    try:
        values = check_array(X, accept_sparse=["csr", "csc"], dtype=floats, ensure_all_finite=False)
    except ValueError as error:
        if "could not convert string" in str(error):
            error.add_note("An array must hold numbers. Pass a table with text as a data frame.")
        raise
    if sparse.issparse(values):
        values.check_format()  # compiled loops trust these indices
        if not values.has_canonical_format:
            values = values.copy()
            values.sum_duplicates()
    return values


def _read_frame(frame: pd.DataFrame, schema: Schema | None, model: str) -> tuple[Matrix, Schema]:
    if frame.empty:
        raise ValueError(f"X has {len(frame)} rows and {frame.shape[1]} columns: it is empty.")
    names = tuple(map(str, frame.columns.tolist()))
    if len(set(names)) < len(names):
        repeated = sorted({name for name in names if names.count(name) > 1})
        raise ValueError(f"X has more than one column named {listing(repeated)}.")
    if schema is not None and schema.names is not None and names != schema.names:
        frame = frame.iloc[:, _positions(names, schema.names)]
    if schema is not None:
        _check_width(frame.shape[1], schema, model)
    types = set(frame.dtypes.tolist())
    plain = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in types)
    if plain and (schema is None or schema.all_numbers):
        values = frame.to_numpy(np.float32 if types == {np.dtype("float32")} else np.float64)
        return values, schema or Schema(names, (NUMBER,) * len(names), ((),) * len(names))
    if schema is not None and len(frame) <= _FEW_ROWS and (rows := _look_up_rows(frame, schema)):
        return np.array(rows, dtype=np.float64), schema
    columns = [column for _, column in frame.items()]
    schema = schema or _describe(names, columns)
    values = np.empty(frame.shape, order="F")
    for feature, column in enumerate(columns):
        values[:, feature] = _read_column(column, schema, feature)
    return values, schema


def _look_up_rows(frame: pd.DataFrame, schema: Schema) -> list[list[float]] | None:
    """Read rows of plain numbers and known levels cell by cell; give up on anything else.

    Taking a column out of a frame costs more than predicting a row does.
    """
    rows: list[list[Any]] = frame.to_numpy(object).tolist()
    for row in rows:
        for feature, (value, kind) in enumerate(zip(row, schema.kinds, strict=True)):
            if type(value) not in (str, int, float, bool):
                return None
            if kind == CATEGORY and value in schema.codes[feature]:
                row[feature] = schema.codes[feature][value]
            elif value == value and (kind != NUMBER or isinstance(value, str)):
                return None
    return rows


def _positions(names: Sequence[str], wanted: Sequence[str]) -> list[int]:
    position = {name: place for place, name in enumerate(names)}
    if absent := [name for name in wanted if name not in position]:
        raise ValueError(f"X lacks columns that the model was fitted on: {listing(absent)}.")
    if extra := sorted(set(names) - set(wanted)):
        raise ValueError(f"X has columns that the model was not fitted on: {listing(extra)}.")
    return [position[name] for name in wanted]


def _describe(names: tuple[str, ...], columns: list[pd.Series]) -> Schema:
    kinds = tuple(map(_kind, columns))
    levels = tuple(
        sorted_levels(column) if kind == CATEGORY else ()
        for column, kind in zip(columns, kinds, strict=True)
    )
    return Schema(names, kinds, levels)


def _kind(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return CATEGORY
    if column.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: column {column.name!r}.")
    if dtypes.is_numeric_dtype(column.dtype) or column.dtype.kind == "b":
        return NUMBER
    if column.dtype.kind in "Mm":
        return DATE if column.dtype.kind == "M" else DURATION
    return _OBJECT_KINDS.get(dtypes.infer_dtype(column.dropna()), CATEGORY)


def _read_column(column: pd.Series, schema: Schema, feature: int) -> Any:
    if schema.kinds[feature] == CATEGORY:
        return read_levels(
            column, schema.levels[feature], schema.codes[feature], schema.name(feature)
        )
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    kind = _kind(column)
    if (kind, schema.kinds[feature]) == (CATEGORY, DATE):  # as a CSV file gives dates back
        with suppress(ValueError, TypeError):
            column, kind = pd.to_datetime(column, format="ISO8601", utc=True), DATE
    if kind != schema.kinds[feature]:
        if column.isna().all():
            return np.nan
        raise ValueError(
            f"Column {schema.name(feature)!r} was a {schema.kinds[feature]} in training, "
            f"but now holds values such as {column.dropna().iloc[0]!r}."
        )
    if kind == DATE:
        periods = isinstance(column.dtype, pd.PeriodDtype)
        dates = pd.to_datetime(column.dt.start_time if periods else column, utc=True)
        column = dates - pd.Timestamp(0, unit="s", tz="UTC")
    if kind != NUMBER:
        column = pd.to_timedelta(column).dt.total_seconds()
    return column.to_numpy(np.float64, na_value=np.nan)
