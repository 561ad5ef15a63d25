"""From cells to values: is a column numbers, dates or levels, and how are they written?"""

import re
import warnings
from datetime import date, time, timedelta
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_string_dtype

from ravine.compare.errors import CompareError, as_seen
from ravine.compare.reading.calendars import (
    MONTH,
    full_year,
    lacks_years,
    may_start_with_years,
    respell,
    with_full_years,
)
from ravine.compare.reading.layout import cell_text

# These mean "missing" among numbers and dates only: among text, NA may be Namibia.
MISSING = r"(?i)|n/?a|n\.a\.|<na>|nan|nat|null|none|missing|unknown|[-–—?.]+|#[a-z/0]+[!?]?|\\n"
NUMBER = {
    ".": r"(?i)[+-]?((([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+)(\.\d*)?|\.\d+)(e[+-]?\d+)?|inf(inity)?)",
    ",": r"(?i)[+-]?((([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d*)?|,\d+)(e[+-]?\d+)?|inf(inity)?)",
}
CLOCK = r"\d{1,2}:\d\d(:\d\d(\.\d+)?)?"
DURATION = (  # 9:30 PM, 1 days 02:03:00, P1DT2H and 1h 30min
    rf"{CLOCK} ?(?i:[ap]m)|-?(\d+ days?,? \+?)?\d*{CLOCK}|-?\d+ days?|"
    r"P(\d+D)?T([\d.]+[HMS])+|(\d+ ?(d|h|m|min|s) ?)+"
)
AND_TIME = rf"(,?[ T]{CLOCK}.*)?"
DAY_AND_MONTH = rf"(\d\d?[/-]\d\d?[/-](\d\d)?\d\d|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d){AND_TIME}"
DATE = (
    rf"(?i){DAY_AND_MONTH}|(\d{{4}}[/.-]\d\d?[/.-]\d\d?|(19|20)\d\d-(0[1-9]|1[0-2])|"
    rf"(\d\d?(st|nd|rd|th|\.)?[ -]?{MONTH}|{MONTH} \d\d?(st|nd|rd|th)?),?[ -]?(\d\d)?\d\d)"
    + AND_TIME
)
# Among dates, these are dates too. The parser would guess at any other form, such as 5/3 or March.
ALSO_DATE = rf"(?i)(1[6-9]|2\d)\d\d(\D.*|\d{{4}}(T?\d{{6}}.*)?)?|(?=.*{MONTH}).*\d{{4}}.*"
ORDERS = ("day-first", "month-first", "year-first")
CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹]|USD|EUR|GBP|CHF|JPY|INR|CAD|AUD|kr\.?|Rs\.?"
UNIT = rf"^-?((?:{CURRENCY}) ?)?-?[\d.,]+( ?[%$€£¥₹]| [^\d\s]{{1,10}}|[A-Za-z°]{{1,4}})?$"
# Beside bare numbers, these change the value: 2A is not 2, and 1.2 k is not 1.2.
ALL_OR_NONE = r"(?i)[a-z°]+| (k|m|mm|mn|b|bn|mio\.?|mrd\.?|thousand|million|billion)"
STORED = {  # the kinds of dtype, and the types of cell, that need no parsing
    "number": ("iuf", (int, float, Decimal, np.integer, np.floating)),
    "date": ("M", (date, pd.Period)),
    "clock": ("m", (time, timedelta)),
}
CURE = "correct it, leave it empty, or use --categorical or --drop"
FEW = 10  # whole numbers with at most this many distinct values may be classes or levels
MOSTLY = 0.9  # a column with this share of numbers or dates is meant to hold nothing else


class Style(NamedTuple):
    """How a file writes what could be read two ways: 1.234, and 01/02/2024."""

    decimal: str | None = None  # "." or ","
    dates: str | None = None  # one of ORDERS


def checked_style(decimal: str | None, dates: str | None) -> Style:
    if decimal not in (None, ".", ",") or dates not in (None, *ORDERS):
        raise CompareError(
            "--decimal is . or , and --dates is day-first, month-first or year-first"
        )
    return Style(decimal, dates)


def as_text(column: pd.Series) -> pd.Series:
    """Every cell as tidy text; a missing one is empty."""
    try:
        places, distinct = pd.factorize(column)
    except TypeError:
        raise CompareError(f"column {column.name!r} holds lists; use --drop") from None
    tidy = [as_seen(cell_text(v)) for v in distinct]
    text = np.array([*tidy, ""], dtype=object)[places]
    return pd.Series(text, index=column.index, name=column.name, dtype="string")


def stored(column: pd.Series, *kinds: str) -> pd.Series:
    """The cells that the file or frame stores as one of `kinds`, rather than as text."""
    if column.dtype.kind != "O" or infer_dtype(column) == "string":
        return column[column.notna() & any(column.dtype.kind in STORED[k][0] for k in kinds)]
    types = tuple(STORED[kind][1] for kind in kinds)
    return column[[isinstance(c, types) and not isinstance(c, bool) for c in column]].dropna()


def written(column: pd.Series, *kinds: str) -> pd.Series:
    """The text of the cells that are neither missing nor stored as one of `kinds`."""
    text = as_text(column.drop(stored(column, *kinds).index))
    return text[~text.str.fullmatch(MISSING)]


def as_levels(text: pd.Series) -> pd.Series:
    """Levels in which `Yes`, `yes` and `yes.` are one. Only an empty cell is missing."""
    keys = text.str.casefold().str.replace(r"([^.])\.$", r"\1", regex=True)
    return keys.mask(keys == "").astype("category")


def bare_numbers(text: pd.Series) -> pd.Series:
    """Remove what people write around numbers: a currency or unit, grouping, accountants' signs."""
    if text.str.fullmatch(r"[-+0-9.,eE]*").all() and not text.str.endswith("-").any():
        return text
    text = text.str.replace("−", "-").str.replace(r"^\((.*\d.*)\)$", r"-\1", regex=True)
    text = text.str.replace(rf"^((?:{CURRENCY}) ?)\((.*\d)\)$", r"-\1\2", regex=True)
    text = text.str.replace(rf"^((?:{CURRENCY}) ?)-$|^-( ?(?:{CURRENCY}))$", "0", regex=True)
    text = text.str.replace(r"^([^-]*\d)-$", r"-\1", regex=True)
    text = text.str.replace(r"(\d)[ '’](\d{3})", r"\1\2", regex=True)
    text = text.str.replace(r"(\d)[ '’](\d{3})", r"\1\2", regex=True)  # matches cannot overlap
    sample = text.iloc[:: max(1, len(text) // 200)]
    units = sample.str.extract(UNIT).stack()
    for unit in units.dropna().mode()[:1]:  # one unit only: 5 kg beside 5 lb is not a number
        if re.fullmatch(ALL_OR_NONE, unit) and text.str.fullmatch(r"[-\d.,]*[1-9][\d.,]*").any():
            continue
        text = text.str.replace(rf"^(-?){re.escape(unit)}", r"\1", regex=True)
        text = text.str.removesuffix(unit)
    return text


def unit_of(column: pd.Series) -> str:
    """The currency or unit that is most often written beside a column's numbers, or ""."""
    text = written(column.iloc[:: max(1, len(column) // 200)], "number")
    return "".join(text.str.extract(UNIT).stack().dropna().mode()[:1]).strip()


def parse_numbers(bare: pd.Series, decimal: str | None = None) -> tuple[pd.Series, list[str]]:
    """Each cell's number or NaN, and the decimal marks that fit most cells. `decimal` wins ties."""
    fits = {mark: bare[bare.str.fullmatch(pattern)] for mark, pattern in NUMBER.items()}
    marks = [mark for mark in fits if len(fits[mark]) == max(map(len, fits.values()))]
    mark = decimal if decimal in marks else marks[0]
    plain = fits[mark].str.replace("," if mark == "." else ".", "").str.replace(",", ".")
    return plain.astype(object).astype(float).reindex(bare.index), marks


def date_fields(dates: pd.Series) -> pd.DataFrame:
    """The first number, the mark after it and the second number of each date like 31/01/2024."""
    return dates[dates.str.fullmatch(DAY_AND_MONTH)].str.extract(r"^(\d+)(\D)(\d+)")


def date_marks(cells: pd.DataFrame) -> str:
    """The marks that stand between day and month in these columns of dates."""
    fields = (date_fields(respell(written(column, "date"))) for _, column in cells.items())
    return "".join(sorted({mark for found in fields for mark in found[1].unique()}))


def date_orders(dates: pd.Series) -> list[str]:
    """The orders of day and month that fit every date, like 31/01/2024, in `dates`."""
    fields = date_fields(dates)
    orders = {"day-first": fields[2], "month-first": fields[0]}
    fitting = [order for order, month in orders.items() if (month.astype(int) <= 12).all()]
    dotted = len(fields) and (fields[1] == ".").all()  # nobody puts the month first with dots
    fitting = fitting[:1] if dotted else fitting
    return fitting + ["year-first"] * may_start_with_years(dates)


def infer_style(cells: pd.DataFrame, given: Style, separator: str | None) -> Style:
    """Settle what the user has not, from the columns that can be read only one way."""
    decimals, orders = set(), set()
    for _, column in cells.iloc[:: max(1, len(cells) // 2000)].items():
        if not is_string_dtype(column.dtype):
            continue
        text = written(column, *STORED)
        numbers, marks = parse_numbers(bare_numbers(text))
        if len(marks) == 1 and numbers.notna().mean() >= MOSTLY:
            decimals.update(marks)
        elif text.str.fullmatch(DATE).all() and len(fitting := date_orders(text)) == 1:
            orders.update(fitting)
    if not decimals and separator in (",", None):
        decimals = {"."}
    decimal, dates = (found.pop() if len(found) == 1 else None for found in (decimals, orders))
    return Style(given.decimal or decimal, given.dates or dates)


def refuse(cells: pd.Series, problem: str) -> CompareError:
    """An error that points at the first of `cells`."""
    where = f"column {cells.name!r}, {cells.index.name} {cells.index[0]}"
    return CompareError(f"{where}: {cell_text(cells.iloc[0])[:60]!r} {problem}")


def as_numbers(text: pd.Series, style: Style) -> pd.Series:
    bare = bare_numbers(text)
    numbers, marks = parse_numbers(bare, style.decimal)
    marked = bare.str.contains("[.,]")
    if len(marks) == 2 and style.decimal is None and marked.any() and numbers.notna().all():
        raise refuse(text[marked], "may have a decimal or a thousands mark; use --decimal . or ,")
    return numbers


def as_dates(text: pd.Series, style: Style) -> pd.Series:
    cells = with_full_years(respell(text)) if style.dates == "year-first" else respell(text)
    # On its own, 5.3.24 may be a version, but among dates it is 5.3.2024.
    cells = cells.str.replace(
        r"^(\d\.\d\d?\.|\d\d\.\d\.)(\d\d)\b", lambda d: f"{d[1]}{full_year(int(d[2]))}", regex=True
    )
    cells = cells[cells.str.fullmatch(DATE) | cells.str.fullmatch(ALSO_DATE)]
    orders, unordered = date_orders(cells), cells.str.fullmatch(DAY_AND_MONTH)
    if not orders:
        raise refuse(cells[unordered], "starts a column that mixes day-first and month-first dates")
    if len(orders) > 1 and unordered.any() and style.dates not in orders:
        raise refuse(cells[unordered], f"is ambiguous; use --dates {' or --dates '.join(orders)}")
    day_first = (style.dates if style.dates in orders else orders[0]) == "day-first"
    with warnings.catch_warnings(action="ignore"):
        parts = [
            pd.to_datetime(part, format="mixed", dayfirst=first, errors="coerce", utc=True)
            for part, first in ((cells[unordered], day_first), (cells[~unordered], False))
        ]
    dates = pd.concat(part.dt.as_unit("us") for part in parts).reindex(cells.index)
    # Left to itself, the parser puts a two-digit year within 50 years of today.
    too_late = (dates.dt.year > full_year(dates.dt.year)) & ~cells.str.contains(r"\d{4}")
    dates[too_late] -= pd.DateOffset(years=100)
    return dates.reindex(text.index)


def as_durations(text: pd.Series, style: Style) -> pd.Series:
    """Durations, and times of day as the time since midnight."""
    full = text.str.replace(r"(?i)^12(:.*[ap]m)$", r"0\1", regex=True).str.replace(", ", " +")
    full = full.str.replace(r"(?i) ?[ap]m$", "", regex=True).str.replace("d", "D")
    full = full.str.replace(r"(^|[ +-])(\d+:\d+)$", r"\1\2:00", regex=True)
    spans = pd.to_timedelta(full.where(text.str.fullmatch(DURATION)), errors="coerce")
    return spans + pd.to_timedelta(12 * text.str.contains("(?i)pm$"), unit="h")


def are_strays(words: pd.Series, numbers: pd.Series) -> bool:
    """Whether the words are out of place among amounts, as T is in rainfall, rather than levels.

    A few whole numbers and a word are levels, and so are up to twenty and a band like 10+.
    """
    if len(words) > (1 - MOSTLY) * (len(words) + len(numbers)) and words.nunique() > 3:
        return False
    measured = numbers.nunique() > (2 if (numbers % 1 != 0).any() else FEW)
    plainly = measured and len(numbers) > len(words) and not words.str.match(r"\d").any()
    return bool(plainly or numbers.nunique() > 20)


def non_numbers(column: pd.Series) -> pd.Series:
    """The text of the cells that are neither numbers nor missing."""
    text = written(column, "number")
    return text[parse_numbers(bare_numbers(text))[0].isna()]


def kind_of(column: pd.Series) -> str:
    """What a column holds: "number", "date", "clock" (a duration or a time) or "category"."""
    cells, have = written(column, *STORED), {kind: stored(column, kind) for kind in STORED}
    size = len(cells) + sum(map(len, have.values()))
    if not size:
        return "category" if as_text(column).nunique() > 1 else "number"

    def share(kind: str, fits: pd.Series) -> float:
        return float((fits.sum() + len(have[kind])) / size)

    numbers = bare_numbers(cells)
    parsed = parse_numbers(numbers)[0]
    fits = parsed.notna()
    codes = cells.str.fullmatch(r"0\d+").any()  # leading zeros, as in postcodes
    if not codes and share("number", fits) == 1:
        return "number"
    times = share("clock", cells.str.fullmatch(DURATION))
    plainly = times == 1 and cells.str.contains(":").all()  # a few like 1d and 3m may be codes
    if plainly or (times >= MOSTLY and as_text(column).nunique() > 20):
        return "clock"
    amounts = pd.Series([*parsed[fits], *have["number"]], dtype=float)
    if not codes and are_strays(numbers[~fits], amounts):
        return "number"
    dates = share("date", respell(cells).str.fullmatch(DATE))
    return "date" if dates >= MOSTLY and not lacks_years(cells) else "category"


def convert(column: pd.Series, kind: str, style: Style, cure: str = CURE) -> pd.Series:
    """The column's values: stored ones as they are, and only text parsed."""
    if kind == "category":
        return as_levels(as_text(column))
    if kind != "number" and column.dtype.kind in STORED[kind][0]:
        return column
    cells, text = stored(column, kind), written(column, kind)
    if kind == "number":
        exact, parse = cells.to_numpy(float), as_numbers
    elif kind == "date":
        starts = [getattr(cell, "start_time", cell) for cell in cells]
        exact, parse = pd.to_datetime(starts, utc=True), as_dates
    else:
        spans = [f"{cell:%H:%M:%S.%f}" if isinstance(cell, time) else cell for cell in cells]
        exact, parse = pd.to_timedelta(spans), as_durations
    known = pd.Series(exact, cells.index, name=column.name)
    found = (pd.concat([known, parse(text, style)]) if len(text) else known).reindex(column.index)
    if len(unread := text[found.loc[text.index].isna()]):
        noun = "time" if kind == "clock" else kind
        count = f" ({len(unread):,} such cells)" * (len(unread) > 1)
        raise refuse(unread, f"is not a {noun} like the rest{count}; {cure}")
    return found
