"""From a table to what the contenders see: each column's role, the target, and the audit."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ravine.compare.contenders import LIBRARIES
from ravine.compare.errors import CompareError
from ravine.compare.metrics import Array
from ravine.compare.reading import audit, columns
from ravine.compare.reading.audit import Finding
from ravine.compare.reading.columns import FEATURE_ROLES, find_names
from ravine.compare.reading.encoding import Encoder
from ravine.compare.reading.files import read_sheet
from ravine.compare.reading.layout import MIN_ROWS
from ravine.compare.reading.new_rows import Reader, find_blanks
from ravine.compare.reading.target import read_target
from ravine.compare.reading.totals import find_totals
from ravine.compare.reading.values import Style, checked_style, date_marks, infer_style, unit_of

EPOCH = pd.Timestamp("1970-01-01", tz="UTC")


@dataclass(frozen=True)
class Data:
    """A table that is ready for a comparison.

    Attributes:
        X: The features, as columns x0, x1, ... in the order of `features`.
        y: The target, as numbers, or positions in `classes`.
        roles: The role of every column of the table.
        options: The arguments to `prepare` that give this again.
        table: The features, target and any weights as they were read, in their own names and units.
        skipped: The lines or rows that were titles, totals or notes.
    """

    X: pd.DataFrame
    y: Array
    task: str
    classes: list[str]
    roles: dict[str, str]
    findings: list[Finding]
    groups: Array | None
    times: Array | None
    options: dict[str, Any]
    reader: Reader
    table: pd.DataFrame
    skipped: list[int]

    @property
    def encoder(self) -> Encoder:
        return self.reader.encoder

    @property
    def kinds(self) -> dict[str, str]:
        return self.reader.kinds

    @property
    def style(self) -> Style:
        return self.reader.style

    @property
    def target(self) -> str:
        return next(name for name, role in self.roles.items() if role == "target")

    @property
    def features(self) -> list[str]:
        return list(self.kinds)

    @property
    def weight_column(self) -> str | None:
        return next((name for name, role in self.roles.items() if role == "weight"), None)

    @property
    def weight(self) -> Array | None:
        """Each row's weight, scaled to average 1 so that the search spaces keep their meaning."""
        if self.weight_column is None:
            return None
        weights = self.table[self.weight_column].to_numpy()
        return weights / weights.mean()

    def numbers(self, name: str) -> pd.Series:
        """A feature that is no category: a date in days since 1970, a duration in seconds."""
        column = self.table[name]
        if self.kinds[name] == "date":
            return (pd.to_datetime(column, utc=True) - EPOCH) / pd.Timedelta(days=1)
        return column.dt.total_seconds() if self.kinds[name] == "clock" else column

    def inputs(self, library: str, rows: pd.DataFrame | str | Path | None = None) -> pd.DataFrame:
        """The features as `library` takes them: this table's, or those of new `rows`."""
        X = self.X
        if rows is not None:
            X, _ = self.reader.read(rows, encoding=self.options.get("encoding"))
        return LIBRARIES[library].inputs(X)


def prepare(
    source: pd.DataFrame | str | Path,
    target: str,
    *,
    task: str | None = None,
    group: str | None = None,
    time: str | None = None,
    weight: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    categorical: Sequence[str] = (),
    decimal: str | None = None,
    dates: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Data:
    """Read a file or a data frame, give each column a role, and audit it.

    The arguments are the options of `ravine compare` that have the same names.
    """
    options = {"target": target, "task": task, "group": group, "time": time, "drop": drop}
    options |= {"keep": keep, "categorical": categorical, "decimal": decimal, "dates": dates}
    options |= {"sheet": sheet, "encoding": encoding, "weight": weight}
    given = checked_style(decimal, dates)
    table = read_sheet(source, str(target), sheet, encoding)
    roles = columns.assigned_roles(table.cells, str(target), group, time, weight, drop)
    named = {role: name for name, role in roles.items()}
    dropped = [name for name, role in roles.items() if role == "dropped"]
    style = infer_style(table.cells.drop(columns=dropped), given, table.separator)
    totals = find_totals(table.cells, style)
    cells = table.cells.drop(index=totals)

    y, classes, findings = read_target(cells[named["target"]], task, style)
    if weight:
        weights = columns.read_weights(cells.loc[y.index, named["weight"]], style)
        if len(zeros := weights.index[weights == 0]):  # a class may go with them
            y, classes, findings = read_target(cells[named["target"]].drop(zeros), task, style)
            message = f"Rows left out for having a weight of 0: {len(zeros):,}."
            findings.append(Finding("zero_weight", message))
    cells = cells.loc[y.index]
    if len(cells) < MIN_ROWS:
        raise CompareError(f"a comparison needs {MIN_ROWS} rows with a target; found {len(cells)}")
    findings += audit.find_skipped([*table.skipped, *totals], str(cells.index.name))
    forced = find_names(categorical, cells)
    # Sorted, so that the order of the columns cannot change a result.
    names = sorted(set(cells) - set(roles), key=lambda name: (name.casefold(), name))
    kinds = {name: columns.column_kind(cells[name], forced) for name in names}
    typed = columns.typed_columns(cells, kinds, style)
    roles |= columns.inferred_roles(typed, kinds, kept=[*find_names(keep, cells), *forced])
    findings += audit.find_free_text(cells[[n for n, kind in kinds.items() if kind == "category"]])
    findings += audit.find_identifiers(roles) + audit.find_unused_order(roles)
    kinds = {name: kind for name, kind in kinds.items() if roles[name] in FEATURE_ROLES}
    if not kinds:
        raise CompareError("no column is left to predict from; --keep keeps an identifier")
    for name in (name for name, kind in kinds.items() if kind == "category"):
        findings += audit.category_findings(cells[name], name in forced)

    encoder = Encoder(typed[list(kinds)])
    X, y_array = encoder.encode(typed[list(kinds)]), y.to_numpy()
    copies, duplicates = audit.find_copies(X, y_array)
    leaks = audit.find_leaks(X.astype(float).to_numpy(), list(kinds), y_array, len(classes))
    units = {name: unit_of(cells[name]) for name, kind in kinds.items() if kind == "number"}
    marks = date_marks(cells[[name for name, kind in kinds.items() if kind == "date"]])
    blanks = find_blanks(typed[list(kinds)])
    tidy = typed[list(kinds)].copy()
    tidy[named["target"]] = pd.Categorical.from_codes(y_array, classes) if classes else y_array
    if weight:
        tidy[named["weight"]] = weights
    return Data(
        X=X,
        y=y_array,
        task={0: "regression", 2: "binary"}.get(len(classes), "multiclass"),
        classes=classes,
        roles={name: roles[name] for name in cells},
        findings=leaks + findings + duplicates,
        groups=columns.read_groups(cells[named["group"]]) if group else copies,
        times=columns.read_times(cells[named["time"]], style) if time else None,
        options={name: value for name, value in options.items() if value or name == "target"},
        reader=Reader(kinds, units, blanks, encoder, style, table.separator, marks),
        table=tidy,
        skipped=sorted([*table.skipped, *totals]),
    )
