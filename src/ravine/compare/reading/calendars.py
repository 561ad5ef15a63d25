"""Dates as other languages and spreadsheets' formats spell them, respelt in one way."""

import re
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from babel.dates import get_month_names

LANGUAGES = ("en", "de", "de_AT", "fr", "es", "it", "pt", "nl")
MONTHS = [name.lower() for name in get_month_names("abbreviated", locale="en").values()]
MONTH_OF = (
    {
        spelling[:length]: MONTHS[number - 1]
        for language, width in product(LANGUAGES, ("wide", "abbreviated"))
        for number, name in get_month_names(width, locale=language).items()  # type: ignore[arg-type]
        for spelling in (name.lower(), name.lower().translate(str.maketrans("éû", "eu")))
        for length in range(3, len(name.rstrip(".")) + 1)
        if spelling[:length] != "jui"  # juin or juillet
    }
    | {"mrz": "mar"}
)  # Excel's German has Mrz, which Babel lacks
MONTH = f"(?:{'|'.join(MONTHS)})"
YEAR = r"((?:19|20)\d\d)"
WORD = re.compile(r"([^\W\d_]{3,})\.?")
SHORT = r"^(\d\d)[/.-](0[1-9]|1[0-2])[/.-](0[1-9]|[12]\d|3[01])(?!\d)"  # perhaps year first
FIRST_YEAR = 1950  # of the century that two-digit years stand for
FORTNIGHT = 14
REWRITES = {
    r"^(\d\d?)([./-]) (\d\d?)\2 ": r"\1\2\3\2",  # 5. 3. 2024
    r" del? ": " ",  # 5 de marzo de 2024
    r"^1er ": "1 ",
    rf"^[^\d\s]+ (?=\d\d?\D{{1,3}}{MONTH}\W+\d|{MONTH} \d\d?\D+\d)": "",  # the day of the week
    rf"^({MONTH})[ /-](\d\d|\d{{4}})$": r"1 \1 \2",  # Mar-18
    rf"^(\d\d?)/({MONTH})/": r"\1 \2 ",
    rf"^(0?[1-9]|1[0-2])/{YEAR}$": r"\2-\1-1",
    rf"^{YEAR}年 ?(\d\d?)月 ?(\d\d?)日": r"\1-\2-\3",
    **{rf"^{YEAR}[ -]?Q{q}$|^Q{q}[ /-]{YEAR}$": rf"\1\2-{3 * q - 2}-1" for q in range(1, 5)},
}


def respell(cells: pd.Series) -> pd.Series:
    """Months in English, and a month or a quarter as its first day."""
    short = cells[(cells.str.len() <= 60) & cells.str.contains(r"\d\d")]
    starts = "|".join(sorted({name[:3] for name in MONTH_OF}))
    odd = short[
        short.str.contains(rf"(?i){starts}|年|q[1-4]|^\d\d?/\d{{4}}$|^[\d./-]+ \d\d?[./-] ")
    ]
    return cells.mask(cells.index.isin(odd.index), odd.map({c: respelt(c) for c in odd.unique()}))


def lacks_years(cells: pd.Series) -> bool:
    """Whether cells like Mar-18 are days of the year, or codes, rather than months.

    Months lie closer together when 18 is read as a year, and days when it is read as a day.
    """
    fields = pd.Series(cells.unique()).str.extract(r"^(\D+?)\.?[ /-](\d\d)$").dropna()
    month = fields[0].str.lower().map(MONTH_OF).map({m: k for k, m in enumerate(MONTHS)})
    number = fields[1].astype(int)
    if month.nunique() < 2:
        return bool(month.nunique())
    as_days, as_months = (31 * month + number).dropna(), (12 * number + month).dropna()
    return bool(number.between(1, 31).all() and np.ptp(as_days) <= np.ptp(as_months))


def full_year(year: Any) -> Any:
    """The year, or the years, from 1950 to 2049 with the same last two digits."""
    return FIRST_YEAR + (year - FIRST_YEAR) % 100


def may_start_with_years(cells: pd.Series) -> bool:
    """Whether 24 may be the year in dates like 24-01-31.

    It is not if the first numbers spread as days do: far more widely than the last.
    """
    distinct = pd.Series(cells.unique())
    fields = distinct[distinct.str.match(r"\d\d?[/.-]\d")].str.extract(SHORT).astype(float)
    if fields.isna().any(axis=None) or (fields[0] == fields[2]).all():
        return False
    first, last = (np.ptp(full_year(fields[place])) for place in (0, 2))
    return bool(first < last + FORTNIGHT or not fields[0].between(1, 31).all())


def with_full_years(cells: pd.Series) -> pd.Series:
    """Dates like 24-01-31, which start with their year, as 2024-01-31."""
    return cells.str.replace(
        SHORT, lambda date: f"{full_year(int(date[1]))}-{date[2]}-{date[3]}", regex=True
    )


def respelt(cell: str) -> str:
    cell = WORD.sub(lambda word: MONTH_OF.get(word[1].lower(), word[0]), cell)
    for pattern, replacement in REWRITES.items():
        cell = re.sub(pattern, replacement, cell, flags=re.IGNORECASE)
    return cell
