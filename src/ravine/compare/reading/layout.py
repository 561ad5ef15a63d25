"""Where the table is among a file's rows: its header, its size, and rows that are not data."""

import re
from collections.abc import Callable
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

import pandas as pd

from ravine.compare.errors import CompareError, listing, plain

MIN_ROWS, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 30, 1_000_000, 2_000, 20_000_000
TOP = 100  # how many rows to look at for the separator and the header
TOTAL = r"(?:grand |sub ?|sous-)?totaa?l[est]?|(?:zwischen|gesamt)?(?:summe|ergebnis)|gesamt|suma?"
SUMMARY = re.compile(rf"(?i)({TOTAL}|count|average|mean|median|minimum|maximum):?")
RULE = re.compile(r":?[-=]+:?")

NumberedRows = dict[int, list[Any]]  # text, or what a workbook stores, by line number
IsData = Callable[[list[Any]], bool | None]  # whether a doubtful row is data; None if unknown


class Sheet(NamedTuple):
    """Cells under their column names. The index holds the line or row numbers of the file."""

    cells: pd.DataFrame
    skipped: list[int]  # titles, totals and notes
    separator: str | None = None


class Form(NamedTuple):
    has_letters: bool
    has_digits: bool
    n_words: int


def check_size(n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise CompareError(
            f"the table is too large: the limits are {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells; compare on a sample"
        )


def cell_text(cell: object) -> str:
    """A value as a name or a level, the same whether a whole number is an integer or a float."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def filled(row: list[Any]) -> list[str]:
    return [text for text in map(cell_text, row) if text]


def find_table(rows: NumberedRows, target: str, unit: str) -> Sheet:
    """Cut the table out from its titles, blank rows, repeated headers, totals and footnotes."""
    rows = {number: row for number, row in rows.items() if any(map(cell_text, row))}
    return cut_table(rows, header_number(dict(islice(rows.items(), TOP)), target), unit)


def cut_table(rows: NumberedRows, top: int, unit: str, is_data: IsData = lambda _: None) -> Sheet:
    """The table whose header is row `top`. A row of which `is_data` holds is no note or footer."""
    header = [cell_text(cell) for cell in rows[top]]
    body = {number: row for number, row in rows.items() if number > top and row != rows[top]}
    if body and is_rule(body[first := next(iter(body))]):
        del body[first]
    for number in find_notes(body, len(filled(header)), is_data):
        del body[number]
    while body and is_footer(last := body[next(reversed(body))], body, len(header)):
        if is_data(last):
            break
        body.popitem()
    width = max(place for place, name in enumerate(header, start=1) if name)
    for number, row in body.items():
        if len(row) < width or filled(row[len(header) :]):
            raise CompareError(
                f"{unit} {number} has {len(row)} cells, but the header ({unit} {top}) has "
                f"{len(header)}; look for a missing or unquoted separator"
            )
    check_size(len(body), width)
    padded = [(row + [""] * len(header))[: len(header)] for row in body.values()]
    index = pd.Index(list(body), name=unit)
    cells = pd.DataFrame(padded, index=index, columns=unique_names(header), dtype=object)
    used = [c for c, name in zip(cells, header, strict=True) if name or filled(cells[c])]
    return Sheet(cells[used], skipped=sorted(rows.keys() - body.keys() - {top}))


def header_number(rows: NumberedRows, target: str) -> int:
    """The first well-filled row that names the target, or failing that the first one."""
    counts = sorted(len(filled(row)) for row in rows.values())
    if not counts or counts[-1] < 2:
        raise CompareError("found no table: expected a header and at least two columns")
    enough = max(2, counts[len(counts) // 2] // 2 + 1)
    candidates = [number for number, row in rows.items() if len(filled(row)) >= enough]
    return next((n for n in candidates if has_name(rows[n], target)), candidates[0])


def has_name(row: list[Any], name: str) -> bool:
    return plain(name) in map(plain, filled(row))


def is_rule(row: list[Any]) -> bool:
    """Whether a row is only dashes, as under the header of a query's result or a Markdown table."""
    return len(cells := filled(row)) > 1 and all(map(RULE.fullmatch, cells))


def find_notes(body: NumberedRows, width: int, is_data: IsData) -> list[int]:
    """The rows whose only cell is text that does not belong in its column.

    In a table of two columns, such a row is a note only if it lacks the second cell altogether.
    """
    lone = {number: place for number, row in body.items() if (place := lone_text(row)) is not None}
    if width < 2 or not lone or len(lone) == len(body):
        return []

    @cache
    def belongs_in(place: int) -> Callable[[str], bool]:
        cells = (row[place] for n, row in body.items() if n not in lone and place < len(row))
        return resembles(filled(list(cells)))

    @cache
    def is_note(place: int, *row: Any) -> bool:
        known = is_data(list(row))
        return not (belongs_in(place)(cell_text(row[place])) if known is None else known)

    doubtful = (number for number in lone if width > 2 or len(body[number]) == 1)
    return [number for number in doubtful if is_note(lone[number], *body[number])]


def lone_text(row: list[Any]) -> int | None:
    """The place of a row's only cell, if that is text with a letter in it."""
    places = list(islice((place for place, cell in enumerate(row) if cell_text(cell)), 2))
    is_text = len(places) == 1 and isinstance(cell := row[places[0]], str)
    return places[0] if is_text and any(map(str.isalpha, cell)) else None


def resembles(column: list[str]) -> Callable[[str], bool]:
    """A test for a value of the column, or for a new code or name of the same form as its own."""
    seen = {text.casefold() for text in column}
    are_names = len(seen) >= 0.9 * len(column)
    forms = {found for found in map(form, seen) if are_names or found.has_digits}
    return lambda text: text.casefold() in seen or form(text) in forms


def form(text: str) -> Form:
    return Form(any(map(str.isalpha, text)), any(map(str.isdigit, text)), len(text.split()))


def is_footer(row: list[Any], body: NumberedRows, width: int) -> bool:
    """Whether the last row is a lone note, or has a label like "Total" that no other row has."""
    cells = filled(row)
    if SUMMARY.fullmatch(cells[0]):
        return sum(filled(other)[0] == cells[0] for other in body.values()) == 1
    padded_note = len(cells) == 1 and width > 2 and re.search(r"[^\W\d]:? ", cells[0])
    return bool(padded_note) or (len(row) == 1 and width > 1)


def unique_names(header: list[str]) -> pd.Index:
    names = pd.Index([name or f"Unnamed: {place}" for place, name in enumerate(header)])
    if len(repeated := names[names.duplicated()].unique()):
        raise CompareError(f"more than one column is named {listing(repeated)}; rename them")
    return names
