"""What would make a comparison misleading: identifiers, leaks, copies and rare classes."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.tree import DecisionTreeRegressor

from ravine.compare.errors import listing
from ravine.compare.metrics import Array
from ravine.compare.reading import values

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$|^id[\W_])|[a-z](Id|ID)$")
ROW_NAME = re.compile(r"(?i)^(unnamed: 0|index|row ?names?)$|(^|[\W_])(key|no\.?|number|nr)$")
TIME_NAME = re.compile(
    r"(?i:(^|[\W_])(date|day|week|month|year|time|period|datum|jahr|jour|fecha)($|[\W_]))"
    r"|[a-z](Date|Day|Year|Time|datum)$"
)
LEAK = 0.95  # the share of the target's variance that one column must explain to be flagged
RARE = 10


class Finding(NamedTuple):
    """Something that the user should know. `kind` is for programs, `message` for people."""

    kind: str
    message: str


def is_identifier(column: pd.Series) -> bool:
    """Whether the column names rows: nearly all distinct, and text, a counter or called an ID."""
    known = column.dropna()
    n_distinct = known.nunique()
    if n_distinct <= 20 or n_distinct < 0.9 * len(known):
        return False
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if column.dtype.kind != "f" or (known % 1 != 0).any():
        return False
    counter = n_distinct >= 0.99 * len(known) and known.max() - known.min() < 1.5 * n_distinct
    if TIME_NAME.search(str(column.name)):  # a spreadsheet stores a date as a count of days
        counter = False
    return bool(counter or ID_NAME.search(str(column.name)) or ROW_NAME.search(str(column.name)))


def share_explained(column: Array, y: Array, n_classes: int) -> float:
    """Held-out R² of one small tree on this column alone, for class indicators or target ranks."""
    rows = np.random.default_rng(0).permutation(len(y))[:6000]
    x = np.nan_to_num(rankdata(column[rows], nan_policy="omit"), nan=-len(rows))[:, None]
    target = np.eye(n_classes)[y[rows]] if n_classes else rankdata(y[rows])[:, None]
    cut = 2 * len(rows) // 3
    tree = DecisionTreeRegressor(max_leaf_nodes=128, random_state=0).fit(x[:cut], target[:cut])
    error = target[cut:] - tree.predict(x[cut:]).reshape(target[cut:].shape)
    spread = ((target[cut:] - target[:cut].mean(axis=0)) ** 2).sum()
    return float(1 - (error**2).sum() / spread) if target[cut:].std(axis=0).any() else 0.0


def find_leaks(X: Array, names: list[str], y: Array, n_classes: int) -> list[Finding]:
    shares = [share_explained(column, y, n_classes) for column in X.T]
    return [
        Finding(
            "leak",
            f"Possible leak: {name!r} alone explains {share:.0%} of the target. "
            "If it is not known at prediction time, run again with --drop.",
        )
        for name, share in zip(names, shares, strict=True)
        if share >= LEAK
    ]


def find_copies(X: pd.DataFrame, y: Array) -> tuple[Array | None, list[Finding]]:
    """Groups of rows with equal features, to keep within one fold, if they look like copies.

    With few columns and few values, rows repeat by chance and disagree about the target.
    Those are independent observations, and new data will repeat them too.
    """
    groups = pd.factorize(pd.util.hash_pandas_object(X, index=False))[0]
    n_distinct = int(groups.max()) + 1
    n_copies = int(pd.DataFrame({"group": groups, "y": y}).duplicated().sum())
    if not n_copies:
        return None, []
    agree = n_copies >= 0.95 * (len(X) - n_distinct)
    message = f"Duplicate rows: {n_copies:,} repeat an earlier row in every column that is used."
    if n_distinct >= RARE * 2 and (agree or n_distinct >= len(X) / 2):
        return groups, [Finding("duplicates", message)]
    return None, [Finding("duplicates", f"{message} They look like coincidences, not copies.")]


def find_rare_classes(y: Array, classes: list[str]) -> list[Finding]:
    counts = np.bincount(y, minlength=len(classes))
    rare = [name for name, count in zip(classes, counts, strict=True) if count < RARE]
    message = (
        f"Rare classes, with under {RARE} rows each: {listing(rare)}. Some folds may lack them; "
        "every fold is still scored on the full class list."
    )
    return [Finding("rare_class", message)] if rare else []


def spellings(text: pd.Series) -> tuple[list[str], list[Finding]]:
    """Each level's commonest spelling, and a finding if others were merged with it."""
    levels = values.as_levels(text[text != ""].value_counts().index.to_series())
    merged = levels[levels.duplicated(keep=False)].sort_values(kind="stable").index
    message = f"Merged spellings in {text.name!r}: {listing(merged)}."
    names = list(levels.drop_duplicates().sort_values().index)
    return names, [Finding("spelling", message)] if len(merged) else []


def category_findings(column: pd.Series, asked_for: bool) -> list[Finding]:
    """Spellings that were merged, and signs that a category is really something else."""
    levels, findings = spellings(values.as_text(column))
    if asked_for:
        return findings
    words, name = values.non_numbers(column), column.name
    if ID_NAME.search(str(name)):
        if len(levels) > 20:
            advice = "If predictions are for new ones, use it as --group."
            findings.append(Finding("repeated_id", f"{name!r} repeats its identifiers. {advice}"))
    elif 0 < len(words) < len(values.written(column)) / 2:
        message = (
            f"{name!r} has numbers but is a category, for {listing(words.unique(), 3)}. "
            "If it holds amounts, make those cells numbers or leave them empty."
        )
        findings.append(Finding("mixed", message))
    return findings


def find_free_text(cells: pd.DataFrame) -> list[Finding]:
    """Columns of sentences, most of which occur once."""
    names = []
    for name, column in cells.iloc[:: max(1, len(cells) // 2000)].items():
        text = values.written(column)
        if text.nunique() > max(20, len(text) / 2) and text.str.count(" ").mean() >= 4:
            names.append(name)
    message = f"Free text in {listing(names)}: its words are not read, only whole repeated values."
    return [Finding("free_text", message)] if names else []


def find_identifiers(roles: dict[str, str]) -> list[Finding]:
    names = [name for name, role in roles.items() if role == "id"]
    message = f"Left out as identifiers: {listing(names)}. To predict from one, use --keep."
    return [Finding("identifier", message)] if names else []


def find_unused_order(roles: dict[str, str]) -> list[Finding]:
    dates = [name for name, role in roles.items() if role == "date"]
    message = (
        f"The folds ignore the order of {listing(dates)}, so models train on later rows than they "
        "are scored on. If you will predict the future, run again with --time."
    )
    return [Finding("time_order", message)] if dates and "time" not in roles.values() else []


def places(numbers: list[int], unit: str) -> str:
    first = ", ".join(map(str, sorted(numbers)[:10]))
    return f"{unit} {first}{', ...' * (len(numbers) > 10)}"


def find_skipped(
    numbers: list[int], unit: str, what: str = "titles, totals or notes"
) -> list[Finding]:
    message = f"Skipped as {what}: {places(numbers, unit)}."
    return [Finding("layout", message)] if numbers else []
