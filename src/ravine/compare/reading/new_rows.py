"""New rows, read into the columns, categories and units of the table that was compared."""

import os
import re
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd

from ravine.compare.errors import CompareError, listing, plain
from ravine.compare.reading import audit, layout, values
from ravine.compare.reading.calendars import SHORT
from ravine.compare.reading.encoding import Encoder
from ravine.compare.reading.files import read_sheet
from ravine.compare.reading.layout import NumberedRows, Sheet, cell_text, filled
from ravine.compare.reading.totals import amounts, find_totals
from ravine.compare.reading.values import Style
from ravine.tables.text import as_number

CURE = "correct it, or leave it empty"
PANDAS_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "none", "null"}
SERIALS = 10_000, 80_000  # the years 1927 to 2119
TRUTHS = {  # as spreadsheets save them, in the languages whose months are read
    **dict.fromkeys(["true", "wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"], 1),
    **dict.fromkeys(["false", "falsch", "faux", "falso", "onwaar"], 0),
}
ANSWERS = {
    **TRUTHS,
    **dict.fromkeys(["yes", "y", "ja", "oui", "sí", "sì", "si", "sim"], 1),
    **dict.fromkeys(["no", "n", "nein", "non", "não", "nao", "nee"], 0),
}
INITIALS = {"t": 1, "f": 0}  # for categories only: among numbers, T may be a trace of rain
TYPEWRITER = str.maketrans("‘’“”‐–—−", "''\"\"----")


@dataclass(frozen=True)
class Reader:
    """What the training table settled. It holds categories' names, but no rows.

    Attributes:
        kinds: What each feature holds, in the encoder's order.
        units: What was written beside a feature's numbers, such as kg, or "".
        blanks: For a feature that was never missing, its one category like None or NA. pandas
            reads that as missing, so a missing value stands for it.
        style, separator: How the training file was written.
        date_marks: What stood between day and month in its dates like 31/01/24.
    """

    kinds: dict[str, str]
    units: dict[str, str]
    blanks: dict[str, str]
    encoder: Encoder
    style: Style
    separator: str | None
    date_marks: str = "-./"

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"encoder": self.encoder.to_json()}

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> "Reader":
        rebuilt = {"encoder": Encoder.from_json(state["encoder"]), "style": Style(*state["style"])}
        fields: dict[str, Any] = {**state, **rebuilt}
        return cls(**fields)

    def read(
        self,
        source: Any,
        *,
        decimal: str | None = None,
        dates: str | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> tuple[pd.DataFrame, list[str]]:
        """The encoded rows, and notes on any that were skipped or hold unseen categories."""
        given = values.checked_style(decimal, dates)
        table = read_sheet(source, next(iter(self.kinds)), sheet, encoding, self.find_table, 1)
        cells = table.cells[self.find_columns(list(table.cells))]
        cells = cells.set_axis(list(self.kinds), axis="columns")
        if cells.empty:
            raise CompareError("the table has no rows to predict")
        style, skipped = self.settle_style(table, cells, given), table.skipped
        is_file = isinstance(source, str | os.PathLike)
        if is_file and (table.cells.dtypes == "object").all():
            totals = find_totals(table.cells, style)  # a spreadsheet's; a data frame keeps all
            cells, skipped = cells.drop(index=totals), [*skipped, *totals]
        unit, what = str(cells.index.name), "titles, totals, notes or empty rows"
        notes = [found.message for found in audit.find_skipped(skipped, unit, what)]
        if self.style.dates == "year-first" != style.dates and not given.dates:
            self.check_years(cells, style)
        typed = pd.DataFrame({name: self.convert(cells[name], style) for name in self.kinds})
        gaps = describe_gaps(typed) if is_file else []
        for name in (name for name, kind in self.kinds.items() if kind == "category"):
            typed[name], remarks = self.in_known_levels(typed[name])
            notes += remarks
        return self.encoder.encode(typed), notes + gaps

    def convert(self, cells: pd.Series, style: Style) -> pd.Series:
        """A feature's values, of the kind that it had in training."""
        kind = self.kinds[str(cells.name)]
        if kind == "date":
            cells = from_serials(cells, style)
        elif kind == "number" and 0 <= self.centre(str(cells.name)) <= 1:
            cells = from_truths(cells)
        typed = values.convert(cells, kind, style, CURE)
        if kind == "number":
            self.check_unit(cells, typed)
        return typed

    def in_known_levels(self, column: pd.Series) -> tuple[pd.Series, list[str]]:
        name, notes = str(column.name), []
        if name in self.blanks and column.isna().any():
            notes.append(f"Missing values of {name!r} count as {self.blanks[name]!r}.")
            column = column.astype(object).fillna(self.blanks[name]).astype("category")
        column, unseen = match_levels(column, self.levels(name))
        if len(unseen):
            notes.append(
                f"Categories of {name!r} that training did not have count as missing, in "
                f"{len(unseen):,} of {len(column):,} rows: {listing(unseen.unique())}."
            )
        return column, notes

    def centre(self, name: str) -> float:
        return self.encoder.units[list(self.kinds).index(name)][0]

    def levels(self, name: str) -> list[str]:
        return list(map(str, self.encoder.schema.levels[list(self.kinds).index(name)]))

    def find_columns(self, header: list[str]) -> list[str]:
        """The header's name for each feature. One column never stands for two."""
        spare: dict[str, list[str]] = {}
        for name in (name for name in header if name not in self.kinds):
            spare.setdefault(plain(name), []).append(name)
        found = {n: [n] if n in header else spare.pop(plain(n), []) for n in self.kinds}
        if missing := [name for name, alike in found.items() if len(alike) != 1]:
            joined = len(header) == 1 and all(plain(n) in plain(header[0]) for n in missing)
            cause = "; put commas, semicolons, tabs or bars between cells, outside any quotes"
            raise CompareError(
                f"the model needs the column{'s' * (len(missing) > 1)} {listing(missing)}, "
                f"but the table has {listing(header, 12)}{cause * (joined and len(missing) > 1)}"
            )
        return [alike[0] for alike in found.values()]

    def find_table(self, rows: NumberedRows, _: str, unit: str) -> Sheet:
        """The table under the row that names most features."""
        wanted = {plain(name): name for name in self.kinds}
        used = [number for number, row in rows.items() if filled(row)]
        if not used:
            raise CompareError("found no table: the file is empty")
        top = max(
            islice(used, layout.TOP), key=lambda n: len(wanted.keys() & map(plain, filled(rows[n])))
        )
        self.find_columns(filled(rows[top]))
        names = [wanted.get(plain(cell_text(cell))) for cell in rows[top]]
        # A column that the model does not use may share its name with another.
        header = [
            "" if name is None and cell in rows[top][:place] else cell
            for place, (name, cell) in enumerate(zip(names, rows[top], strict=True))
        ]
        kept = {number: header if rows[number] == rows[top] else rows[number] for number in used}
        table = layout.cut_table(kept, top, unit, partial(self.is_data, names))
        whole = (n for n, row in rows.items() if n > top and max(len(row), 1) >= len(names))
        return with_empty_rows(table, [n for n in whole if not filled(rows[n])])

    def is_data(self, names: list[str | None], row: list[Any]) -> bool | None:
        """Whether a row that looks like a note or a total starts with a value of a feature.

        None says that training cannot tell: the cell is in another column, or may be a new code.
        """
        if len(row) < len(names) or not filled(row[: len(names)]):
            return None
        name, cell = next((n, c) for n, c in zip(names, row, strict=False) if filled([c]))
        if name is None:
            return None
        column = pd.Series([cell], dtype=object)
        if self.kinds[name] != "category":
            return True if values.kind_of(column) == self.kinds[name] else None
        _, unseen = match_levels(values.as_levels(values.as_text(column)), self.levels(name))
        return None if unseen.str.contains(r"\d").any() else unseen.empty

    def settle_style(self, table: Sheet, cells: pd.DataFrame, given: Style) -> Style:
        """What a few rows cannot settle follows the training file, if it was saved the same way."""
        own = values.infer_style(table.cells, given, separator="unknown")
        earlier = self.style if table.separator in (None, self.separator) else Style()
        usual = "." if table.separator in (",", None) else None
        alike = set(values.date_marks(cells[self.dated])) <= set(self.date_marks)
        dates = own.dates or (earlier.dates if alike else None)
        return Style(own.decimal or earlier.decimal or usual, dates)

    @property
    def dated(self) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind == "date"]

    def check_years(self, cells: pd.DataFrame, style: Style) -> None:
        """Dates like 24-01-31 seem to start with the day, or have another mark than training's."""
        for name in self.dated:
            text = values.written(cells[name], "date")
            if len(short := text[text.str.match(SHORT)]):
                orders = f"--dates year-first, as in training, or {style.dates or 'day-first'}"
                raise values.refuse(short, f"is ambiguous; use {orders}")

    def check_unit(self, cells: pd.Series, numbers: pd.Series) -> None:
        """Refuse pounds for kilograms, and 12% for 0.12, which is how a workbook stores it."""
        name = str(cells.name)
        old, new, centre = self.units[name], values.unit_of(cells), self.centre(name)
        if old and new:
            differs = old.casefold() != new.casefold()
        elif old == "%":
            differs = 0 < numbers.abs().max() <= 1 < abs(centre)
        else:
            differs = new == "%" and abs(centre) <= 1
        if differs:
            was, now = (repr(unit) if unit else "fractions" for unit in (old, new))
            raise CompareError(
                f"column {name!r} was in {was} in training, but is in {now}; convert it"
            )


def with_empty_rows(table: Sheet, empty: list[int]) -> Sheet:
    """List the rows of empty cells as skipped. Within a single column, they are missing values."""
    cells = table.cells
    last = cells.index.max() if len(cells) and cells.shape[1] == 1 else 0
    index = cells.index.union([n for n in empty if n < last]).rename(cells.index.name)
    skipped = [*table.skipped, *(n for n in empty if n > last)]
    return Sheet(cells.reindex(index, fill_value=""), skipped)


def find_blanks(typed: pd.DataFrame) -> dict[str, str]:
    found = {
        name: PANDAS_MISSING.intersection(column.cat.categories)
        for name, column in typed.select_dtypes("category").items()
        if column.notna().all()
    }
    return {name: levels.pop() for name, levels in found.items() if len(levels) == 1}


def describe_gaps(typed: pd.DataFrame) -> list[str]:
    """A row with no values may be a note, and such a column may hold formulas never worked out."""
    notes, missing = [], typed.isna()
    if rows := list(typed.index[missing.all(axis=1)]):
        where = audit.places(rows, str(typed.index.name))
        notes.append(f"Rows with no values are predicted too, to keep the order: {where}.")
    if len(typed) > 1 and (names := list(typed.columns[missing.all()])):
        notes.append(f"Columns with no values count as missing in every row: {listing(names)}.")
    return notes


def from_serials(column: pd.Series, style: Style) -> pd.Series:
    """A spreadsheet's counts of days, such as 45322, as dates; any other cell as it is."""
    if column.dtype.kind == "M":
        return column
    days = pd.Series(amounts(column, style), column.index)
    serial = days.between(*SERIALS) & ~values.as_text(column).str.startswith("0").astype(bool)
    if not serial.any():
        return column
    dates = pd.to_datetime(days[serial], unit="D", origin="1899-12-30").dt.round("s")
    return column.astype(object).mask(serial, dates.astype(object))


def from_truths(column: pd.Series) -> pd.Series:
    """TRUE and FALSE, or yes and no, as 1 and 0, unless the column has other amounts."""
    if column.dtype.kind in "iuf":
        return column
    truths = values.as_text(column).str.casefold().map(ANSWERS)
    if truths.isna().all() or not set(values.written(column[truths.isna()]).map(meaning)) <= {0, 1}:
        return column
    return column.astype(object).mask(truths.notna(), truths)


def meaning(level: str, truths: dict[str, int] = TRUTHS) -> Any:
    """What saving leaves alone: a code's number, or text but for the style of its punctuation.

    A spreadsheet shows no apostrophe at the start of a cell, where it marks text.
    """
    text = level.translate(TYPEWRITER).removeprefix("'")
    return truths.get(text, as_number(text.replace(",", ".")))


def truths_among(known: list[str]) -> dict[str, int]:
    """The words for 1 and 0. Beside many levels, N may be north, NO Norway and T a trace."""
    words = ANSWERS | INITIALS
    numbers = [found for level in known if not isinstance(found := meaning(level, words), str)]
    return words if sorted(numbers) == [0, 1] and len(known) <= 4 else TRUTHS


def match_levels(column: pd.Series, known: list[str]) -> tuple[pd.Series, pd.Series]:
    """The column in known levels, and its unseen values, which become missing.

    A code may have been saved as a number, so 7.0 is 7, and 1234 is 01234 if only that is known.
    """
    matches = {f"'{level}": level for level in known} | {level: level for level in known}
    by_meaning: dict[Any, list[str]] = {}
    truths = truths_among(known)
    for level in known:
        by_meaning.setdefault(meaning(level, truths), []).append(level)
    for value in set(column.cat.categories) - set(matches):
        alike = by_meaning.get(meant := meaning(value, truths), [])
        padded = re.match(r"'?0\d", value) and not isinstance(meant, str)
        if len(alike) == 1 and not padded:
            matches[value] = alike[0]
    text = column.astype(object)
    matched = text.map(matches).astype(object)
    return matched.astype("category"), text[matched.isna() & text.notna()]
