"""Text that spells a number, a date or a duration, as files give them back."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from ravine.tables.schema import CATEGORY, DATE, DURATION

_FORMS = {
    DATE: re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d[\d:.]*(Z|[+-][\d:]+)?)?"),
    DURATION: re.compile(r"-?\d+ days?(,? \+?\d+:\d\d:\d\d[\d.]*)?"),
}
_CODE = re.compile(r"0\d")  # a leading zero, as in a postcode
_MANY_VALUES, _FEW_WORDS = 20, 3


def kind_of_text(values: list[Any], n_rows: int, name: Any) -> str:
    """Decide from its distinct values whether a column of text holds categories or times.

    Quantities that a few words have turned into text are refused. As categories they would
    match next to nothing at prediction.
    """
    for kind in _FORMS:
        if all(_time_kind(value) == kind for value in values):
            readable = parse_times(pd.Series(values), kind).notna().all()
            return kind if readable and values else CATEGORY
    if cure := cure_for_quantities(values, n_rows):
        raise ValueError(
            f"Column {name!r} {cure}, or with .astype('category') if they are categories."
        )
    return CATEGORY


def cure_for_quantities(values: Sequence[Any], n_rows: int) -> str | None:
    """If these distinct values are quantities, but for a few words, say how to convert them.

    Whole numbers are often codes, so they need a word among them, and must seldom repeat.
    """
    if len(values) < max(_MANY_VALUES, n_rows / 10):
        return None
    words, numbers, times = [], [], []
    for value in values:
        if kind := _time_kind(str(value)):
            times.append(kind)
        elif isinstance(number := as_number(value), int | float) and not _CODE.match(str(value)):
            numbers.append(number)
        else:
            words.append(value)
        if len(words) > _FEW_WORDS:
            return None
    if len(times) > len(numbers):
        what, convert = f"{times[0]}s", "to_datetime" if times[0] == DATE else "to_timedelta"
    elif any(number % 1 for number in numbers) or (words and len(values) > n_rows / 2):
        what, convert = "numbers", "to_numeric"
    else:
        return None
    cause = f"mixed with text such as {words[0]!r}" if words else "stored as text"
    return f"holds {what} {cause}. Convert it with pd.{convert}(column, errors='coerce')"


def distinct(column: pd.Series) -> tuple[Any, list[Any]]:
    """Return each row's place (-1 if missing) among the distinct values, and those values."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _used_categories(column.array)
    try:
        places, found = column.array.factorize()
    except TypeError as error:
        raise TypeError(f"Column {column.name!r} must hold single values: {error}.") from None
    return places, found.tolist()


def _used_categories(array: pd.Categorical) -> tuple[Any, list[Any]]:
    """The codes are places already, unless some categories are in no row."""
    codes, categories = array.codes, array.categories
    used = np.zeros(len(categories) + 1, bool)  # the last is for the missing values
    used[codes] = True
    if used[:-1].all():
        return codes, categories.tolist()
    places = np.append(used[:-1].cumsum() - 1, -1)
    return places[codes], categories[used[:-1]].tolist()


def parse_times(column: pd.Series, kind: str) -> pd.Series:
    """Read ISO dates, or durations as pandas writes them. Anything else becomes missing."""
    if kind == DATE:
        return pd.to_datetime(column, format="ISO8601", utc=True, errors="coerce")
    spelled = [value if _time_kind(str(value)) == DURATION else None for value in column]
    return pd.to_timedelta(pd.Series(spelled, dtype=object), errors="coerce")


def as_time(text: str) -> Any:
    """The date, in UTC, or the duration that some text spells; otherwise None."""
    with suppress(ValueError):
        if kind := _time_kind(text):
            return pd.Timestamp(text, tz="UTC") if kind == DATE else pd.Timedelta(text)
    return None


def as_number(value: Any) -> Any:
    """The number that some text spells, or else the value."""
    if not isinstance(value, str):
        return value
    for parse in (int, float):
        with suppress(ValueError):
            return parse(value)
    return {"true": True, "false": False}.get(value.lower(), value)


def _time_kind(value: Any) -> str | None:
    if isinstance(value, str):
        for kind, form in _FORMS.items():
            if form.fullmatch(value):
                return kind
    return None
