"""Rows that add up other rows, found by arithmetic, so that their label hardly matters."""

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from ravine.compare.metrics import Array
from ravine.compare.reading import values
from ravine.compare.reading.layout import TOTAL

LABEL = rf"(?i)(?:^|\s)(?:{TOTAL})(?:$|[\s:])"
FOOT = 6  # how many of the last rows may be a total, or the averages and counts below one
TERMS = 10  # a sum of fewer numbers than this can match by chance
ROUNDING = 1e-3  # a saved file may hold the rounded figures that the spreadsheet showed
SAMPLE = 500


def find_totals(cells: pd.DataFrame, style: values.Style) -> pd.Index:
    """The subtotals, and a grand total in the first row or near the last, with what follows it."""
    rest = cells[~subtotals(cells, style)]
    if 0 < len(rest) <= TERMS and ends_in_sums(rest, style):
        return cells.index.difference(rest.index[:-1])
    # A total is larger than its terms in a sample too, which spares reading most columns.
    sample = pd.concat([rest.iloc[: -FOOT : len(rest) // SAMPLE + 1], rest.tail(FOOT)])
    for name in (name for name in rest if largest_at_an_end(amounts(sample[name], style))):
        if terms := summed_rows(amounts(rest[name], style)):
            return cells.index.difference(rest.index[terms])
    return cells.index.difference(rest.index)


def ends_in_sums(cells: pd.DataFrame, style: values.Style) -> bool:
    """Among few rows one sum proves nothing, so the last must hold several and no other number."""
    n_sums = 0
    for *terms, last in (amounts(column, style) for _, column in cells.items()):
        if last and (np.count_nonzero(terms) < 3 or not agree(last, np.sum(terms))):
            return False
        n_sums += bool(last)
    return n_sums > 1


def largest_at_an_end(numbers: Array) -> bool:
    return bool(numbers.any() and not 0 < np.abs(numbers).argmax() < len(numbers) - FOOT)


def summed_rows(numbers: Array) -> slice | None:
    """The rows that a total at either end adds up. An average may stand between it and them."""
    if np.count_nonzero(numbers) <= TERMS or not largest_at_an_end(numbers):
        return None
    row = np.abs(numbers).argmax()
    spans = [slice(0, end) for end in range(row, row - 3, -1)] if row else [slice(1, None)]
    return next((span for span in spans if agree(numbers[row], numbers[span].sum())), None)


def subtotals(cells: pd.DataFrame, style: values.Style) -> Array:
    """Rows labelled like `Oslo Total`, if each is the sum of the rows since the one before.

    The label alone proves nothing: Total is also a company.
    """
    for label in (column for _, column in cells.items() if is_string_dtype(column.dtype)):
        labelled = label.astype("string").str.contains(LABEL, na=False).to_numpy(bool)
        # A labelled row straight after another is a total of totals.
        ends = np.flatnonzero(labelled[1:] & ~labelled[:-1]) + 1
        if len(ends) < 2 or ends[-1] < max(TERMS, 2 * labelled.sum()):
            continue
        for numbers in (amounts(column, style) for _, column in cells.items()):
            running = np.cumsum(np.where(labelled, 0, numbers))
            if agree(numbers[ends], np.diff(running[ends], prepend=0)):
                return np.asarray(labelled)
    return np.zeros(len(cells), dtype=bool)


def agree(stated: Array, sums: Array) -> bool:
    return bool(np.any(sums) and np.allclose(stated, sums, rtol=ROUNDING, atol=0))


def amounts(column: pd.Series, style: values.Style) -> Array:
    """Each cell as a finite number; any other counts as 0, as it does in a spreadsheet's sum."""
    known = values.stored(column, "number")
    text = values.written(column.drop(known.index).astype("string"))
    numbers = values.parse_numbers(values.bare_numbers(text), style.decimal)[0]
    numbers = pd.concat([numbers, pd.Series(known.to_numpy(float), known.index)])
    return np.nan_to_num(numbers.reindex(column.index).to_numpy(), posinf=0, neginf=0)
