"""A category's levels: listing those of a column, and matching a later table's to them."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ravine.checks import listing

Level = str | float


def _factorize(column: pd.Series) -> tuple[NDArray[np.intp], list[Level]]:
    """Return each row's place (-1 if missing) in a list of the levels in use.

    A level is text or a finite number, so that it survives JSON; any other becomes its text.
    """
    try:
        places, found = column.array.factorize()
    except TypeError as error:
        raise TypeError(f"Column {column.name!r} must hold single values: {error}.") from None
    levels = [v.item() if isinstance(v, np.generic) else v for v in np.asarray(found).tolist()]
    return places, [v if isinstance(v, int | float) and abs(v) < np.inf else str(v) for v in levels]


def sorted_levels(column: pd.Series) -> tuple[Level, ...]:
    return tuple(sorted(set(_factorize(column)[1]), key=lambda v: (isinstance(v, str), v)))


def read_levels(
    column: pd.Series, known: Sequence[Level], codes: dict[Level, int], name: str
) -> NDArray[np.float64]:
    """Return each row's code among the levels known from training, or NaN."""
    places, found = _factorize(column)
    if unseen := [level for level in found if level not in codes]:
        if known and len(unseen) == len(found):
            _check_comparable(unseen, known, name)
        codes = codes | _retyped_codes(unseen, known, name)
    return np.array([*(codes.get(level, np.nan) for level in found), np.nan])[places]


def _check_comparable(unseen: list[Level], known: Sequence[Level], name: str) -> None:
    """Refuse numbers where there were only words, and the reverse: one of them is encoded."""
    for numbers, words in ((unseen, known), (known, unseen)):
        if not any(isinstance(level, str) for level in numbers) and all(
            isinstance(_as_number(level), str) for level in words
        ):
            raise ValueError(
                f"Column {name!r} had levels such as {known[0]!r} in training, but now holds "
                f"values such as {unseen[0]!r}. Words and numbers never match: convert it."
            )


def _retyped_codes(unseen: list[Level], known: Sequence[Level], name: str) -> dict[Level, int]:
    """Match the number 1 with the level "1", and the reverse.

    pandas types each file's columns afresh, so "1" is text beside "2-10" and a number without it.
    """
    is_text = {isinstance(level, str) for level in unseen}
    others = [(c, level) for c, level in enumerate(known) if is_text != {isinstance(level, str)}]
    alike: dict[tuple[bool, Level], list[int]] = {}
    for code, level in others:
        alike.setdefault((isinstance(level, str), _as_number(level)), []).append(code)
    matches = {v: alike.get((not isinstance(v, str), _as_number(v)), []) for v in unseen}
    for level, codes in matches.items():
        if len(codes) > 1:
            raise ValueError(
                f"Column {name!r} holds the number {level!r}, which could be any of the levels "
                f"{listing([str(known[code]) for code in codes])}. Read the column as text."
            )
    return {level: codes[0] for level, codes in matches.items() if codes}


def _as_number(level: Level) -> Level:
    """The number that a level spells, or else the level."""
    if not isinstance(level, str):
        return level
    for parse in (int, float):
        with suppress(ValueError):
            return parse(level)
    return {"true": True, "false": False}.get(level.lower(), level)
