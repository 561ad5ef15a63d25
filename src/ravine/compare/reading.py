"""From a file to a table of cells: the separator, the header, and rows that are not data."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from ravine.compare.errors import CompareError, find_name, listing, plain, require

MIN_ROWS, MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 30, 1_000_000, 2_000, 20_000_000
MAX_MEGABYTES = 500
TOP = 100  # how many rows to look at for the separator and the header
TOTAL = r"(?:grand |sub ?|sous-)?totaa?l[est]?|(?:zwischen|gesamt)?(?:summe|ergebnis)|gesamt|suma?"
SUMMARY = re.compile(rf"(?i)({TOTAL}|count|average|mean|median|minimum|maximum):?")

Rows = dict[int, list[str]]  # by line number


@dataclass
class Sheet:
    """Cells under their column names. The index holds the line or row numbers of the file."""

    cells: pd.DataFrame
    separator: str | None = None
    skipped: list[int] = field(default_factory=list)  # titles, totals and notes


def check_size(n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS or n_columns > MAX_COLUMNS or n_rows * n_columns > MAX_CELLS:
        raise CompareError(
            f"the table is too large: the limits are {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns "
            f"and {MAX_CELLS:,} cells; compare on a sample"
        )


def read_sheet(
    source: pd.DataFrame | str | Path,
    target: str,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Sheet:
    """Read a data frame, or a CSV, TSV, Parquet or xlsx file."""
    if isinstance(source, pd.DataFrame):
        return from_frame(source)
    path = Path(source)
    if not path.is_file():
        raise CompareError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
    if path.stat().st_size > MAX_MEGABYTES * 1e6:
        raise CompareError(f"{path} is over the limit of {MAX_MEGABYTES} MB; compare on a sample")
    if path.suffix.lower() in (".parquet", ".pq"):
        return read_parquet(path)
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        return find_table(read_workbook(path, target, sheet), target, "row")
    rows, separator = read_delimited(path, encoding or "utf-8")
    table = find_table(rows, target, "line")
    table.separator = separator
    return table


def from_frame(frame: pd.DataFrame) -> Sheet:
    check_size(*frame.shape)
    names = unique_names([str(name) for name in frame.columns])
    rows = pd.RangeIndex(1, len(frame) + 1, name="row")
    return Sheet(frame.set_axis(names, axis="columns").set_axis(rows))


def read_parquet(path: Path) -> Sheet:
    require(["pyarrow"], "compare")
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            check_size(file.metadata.num_rows, len(file.schema_arrow))
            frame = file.read().to_pandas()
    except (pyarrow.ArrowException, OSError) as error:
        raise CompareError(f"cannot read {path} as Parquet: {error}") from error
    named = [name for name in frame.index.names if name is not None and name not in frame]
    return from_frame(frame.reset_index(named) if named else frame)


def read_workbook(path: Path, target: str, sheet: str | None) -> Rows:
    require(["python_calamine"], "compare")
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [find_name(sheet, book.sheet_names, "sheet")] if sheet else book.sheet_names
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    except CalamineError as error:
        raise CompareError(f"cannot read {path} as a workbook: {error}") from error
    tables = [name for name in names if sheets[name].height > MIN_ROWS and sheets[name].width > 1]
    tops = {name: sheets[name].to_python(nrows=TOP) for name in tables}
    tables = [name for name in tables if heads(target, tops[name], sheets[name].height)] or tables
    if len(tables) > 1:
        raise CompareError(f"{path} has tables in sheets {listing(tables)}; choose with --sheet")
    chosen = sheets[tables[0] if tables else max(names, key=lambda name: sheets[name].height)]
    check_size(chosen.height - TOP, chosen.width)
    rows = enumerate(chosen.to_python(), start=chosen.start[0] + 1 if chosen.start else 1)
    return {number: [cell_text(cell) for cell in row] for number, row in rows}


def heads(target: str, top: list[list[Any]], height: int) -> bool:
    """Whether one of a sheet's first rows names the target, with a table's worth of rows below."""
    cells = (cell for row in top[: height - MIN_ROWS] for cell in row)
    return any(plain(cell_text(cell)) == plain(target) for cell in cells)


def cell_text(cell: object) -> str:
    """A value as text, the same whether a whole number was stored as an integer or a float."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def read_delimited(path: Path, encoding: str) -> tuple[Rows, str]:
    try:
        text = path.read_text(encoding=encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise CompareError(
            f"{path} is not {encoding} text; save it as CSV UTF-8, or name its encoding, "
            "such as --encoding cp1252 or --encoding utf-16"
        ) from error
    separator = max("\t;|,", key=lambda candidate: regularity(text[:500_000], candidate))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    rows: Rows = {}
    line = 1
    try:
        for row in reader:
            if reader.line_num - line > 1 and swallows_rows(row, separator):
                raise csv.Error("a quotation mark is not closed")
            rows[line], line = row, reader.line_num + 1
            check_size(len(rows) - TOP, len(row))
    except csv.Error as error:
        raise CompareError(f"cannot read line {line} of {path}: {error}") from error
    return rows, separator


def swallows_rows(row: list[str], separator: str) -> bool:
    """Whether a cell that spans lines holds what look like whole rows of the table."""
    inner_lines = [line for cell in row for line in cell.split("\n")[1:-1]]
    counts = {line.count(separator) for line in inner_lines}
    return bool(counts) and min(counts) >= max(1, len(row) - 1)


def regularity(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of cells."""
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        widths = Counter(len(row) for row in islice(rows, TOP) if len(row) > 1)
    except csv.Error:
        return 0
    return max(widths.values(), default=0)


def filled(row: list[str]) -> list[str]:
    return [cell for cell in map(str.strip, row) if cell]


def find_table(rows: Rows, target: str, unit: str) -> Sheet:
    """Cut the table out from its titles, blank rows, repeated headers, totals and footnotes."""
    rows = {number: row for number, row in rows.items() if any(map(str.strip, row))}
    top = header_number(dict(islice(rows.items(), TOP)), target)
    header = rows[top]
    body = {number: row for number, row in rows.items() if number > top and row != header}
    while body and is_footer(body[next(reversed(body))], body, len(header)):
        body.popitem()
    width = max(place for place, name in enumerate(header, start=1) if name.strip())
    for number, row in body.items():
        if len(row) < width or filled(row[len(header) :]):
            raise CompareError(
                f"{unit} {number} has {len(row)} cells, but the header ({unit} {top}) has "
                f"{len(header)}; look for a missing or unquoted separator"
            )
    check_size(len(body), width)
    padded = [(row + [""] * len(header))[: len(header)] for row in body.values()]
    index = pd.Index(list(body), name=unit)
    cells = pd.DataFrame(padded, index=index, columns=range(len(header)), dtype=object)
    used = [place for place, name in enumerate(header) if name.strip() or any(cells[place])]
    names = unique_names([name.strip() for name in header])
    skipped = sorted(rows.keys() - body.keys() - {top})
    return Sheet(cells[used].set_axis([names[p] for p in used], axis="columns"), skipped=skipped)


def header_number(rows: Rows, target: str) -> int:
    """The first well-filled row that names the target, or failing that the first one."""
    counts = sorted(len(filled(row)) for row in rows.values())
    if not counts or counts[-1] < 2:
        raise CompareError("found no table: expected a header and at least two columns")
    enough = max(2, counts[len(counts) // 2] // 2 + 1)
    candidates = [number for number, row in rows.items() if len(filled(row)) >= enough]
    return next((n for n in candidates if plain(target) in map(plain, rows[n])), candidates[0])


def is_footer(row: list[str], body: Rows, width: int) -> bool:
    """Whether the last row is a lone note, or has a label like "Total" that no other row has."""
    cells = filled(row)
    if SUMMARY.fullmatch(cells[0]):
        return sum(filled(other)[0] == cells[0] for other in body.values()) == 1
    padded_note = len(cells) == 1 and width > 2 and re.search(r"[^\W\d]:? ", cells[0])
    return bool(padded_note) or (len(row) == 1 and width > 1)


def unique_names(names: list[str]) -> list[str]:
    names = [name or f"Unnamed: {place}" for place, name in enumerate(names)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise CompareError(f"more than one column is named {listing(repeated)}; rename them")
    return names
