"""Reading a pandas data frame."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types as dtypes
from scipy import sparse

from ravine.checks import listing
from ravine.tables.levels import read_levels, sorted_levels
from ravine.tables.schema import CATEGORY, DATE, DURATION, NUMBER, Level, Schema, has_text_names
from ravine.tables.text import distinct, kind_of_text, parse_times

_OBJECT_KINDS = {
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], NUMBER),
    **dict.fromkeys(["boolean", "empty"], NUMBER),
    **dict.fromkeys(["date", "datetime", "datetime64", "period"], DATE),
    **dict.fromkeys(["timedelta", "timedelta64"], DURATION),
}

_FEW_ROWS = 16


def read_frame(frame: pd.DataFrame, schema: Schema | None, model: str) -> tuple[Any, Schema]:
    if frame.empty:
        raise ValueError(f"X has {len(frame)} rows and {frame.shape[1]} columns: it is empty.")
    names = tuple(map(str, frame.columns.tolist()))
    if len(set(names)) < len(names):
        repeated = sorted(name for name, count in Counter(names).items() if count > 1)
        raise ValueError(f"X has more than one column named {listing(repeated)}.")
    if schema is not None and schema.names is not None and names != schema.names:
        frame = frame.iloc[:, _positions(names, schema.names)]
    if schema is not None:
        schema.check_width(frame.shape[1], model)
    types = set(frame.dtypes.tolist())
    if all(map(_is_plain, types)) and (schema is None or schema.all_numbers):
        values = frame.to_numpy(np.float32 if types == {np.dtype("float32")} else np.float64)
        return values, schema or replace(
            Schema.of_numbers(len(names)), names=names, text_names=has_text_names(frame)
        )
    if schema is not None and len(frame) <= _FEW_ROWS and (rows := _look_up_rows(frame, schema)):
        return np.array(rows, dtype=np.float64), schema
    columns = [column for _, column in frame.items()]
    if schema is None:
        kinds, levels = zip(*map(describe_column, columns), strict=True)
        schema = Schema(names, kinds, levels, has_text_names(frame))
    if 2 * sum(map(_leaves_out_zeros, columns)) >= len(columns):
        return _sparse_matrix(columns, schema), schema
    values = np.empty(frame.shape, order="F")
    for feature, column in enumerate(columns):
        values[:, feature] = _read_column(column, schema, feature)
    return values, schema


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _leaves_out_zeros(column: pd.Series) -> bool:
    dtype = column.dtype
    return (
        isinstance(dtype, pd.SparseDtype)
        and dtype.kind in "biuf"
        and pd.notna(dtype.fill_value)
        and dtype.fill_value == 0
    )


def _sparse_matrix(columns: list[pd.Series], schema: Schema) -> Any:
    rows, values = [], []
    for feature, column in enumerate(columns):
        if _leaves_out_zeros(column) and schema.kinds[feature] == NUMBER:
            rows.append(column.array.sp_index.to_int_index().indices)
            values.append(column.array.sp_values)
        else:
            dense = np.broadcast_to(_read_column(column, schema, feature), len(column))
            rows.append(np.flatnonzero(dense))
            values.append(dense[rows[-1]])
    starts = np.cumsum([0, *map(len, rows)])
    parts = np.concatenate(values, dtype=np.float64), np.concatenate(rows), starts
    return sparse.csc_matrix(parts, shape=(len(columns[0]), len(columns)))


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


def describe_column(column: pd.Series, n_repeats: int = 0) -> tuple[str, tuple[Level, ...]]:
    """Return a training column's kind and levels. It may lack ``n_repeats`` repeated values."""
    if (kind := _kind(column)) != CATEGORY:
        return kind, ()
    places, values = distinct(column)
    if not isinstance(column.dtype, pd.CategoricalDtype):
        kind = kind_of_text(values, int((places >= 0).sum()) + n_repeats, column.name)
    return kind, sorted_levels(values) if kind == CATEGORY else ()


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
        return read_levels(column, schema, feature)
    if schema.kinds[feature] == NUMBER and _is_plain(column.dtype):
        return column.to_numpy()
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    kind = _kind(column)
    if kind == CATEGORY and schema.kinds[feature] != NUMBER:  # as a CSV file gives times back
        kind = schema.kinds[feature]
        times = parse_times(column, kind)
        if (unread := column[times.isna().to_numpy()].dropna()).empty:
            column = times
        else:
            column, kind = unread, CATEGORY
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
