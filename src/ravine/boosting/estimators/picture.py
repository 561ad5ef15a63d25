"""A tree's table, drawn as SVG."""

import math
import os
from html import escape

import pandas as pd

from ravine.boosting.estimators.describe import among
from ravine.files import write_atomically

BOX_WIDTH, BOX_HEIGHT, COLUMN_STEP, ROW_STEP, LINE_CHARACTERS = 168, 50, 196, 58, 26
LINE_STEP = 14
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class TreePicture:
    """A tree drawn from left to right. The upper branch is taken when the rule holds."""

    def __init__(self, table: pd.DataFrame, max_depth: int) -> None:
        if not 0 <= max_depth <= 64:
            raise ValueError(f"max_depth must be from 0 to 64, not {max_depth}.")
        self._table, self._max_depth = table, max_depth
        self._n_ends, self._shapes = 0, list[str]()
        self._draw(0)
        width = min(int(table["depth"].max()), max_depth) * COLUMN_STEP + BOX_WIDTH + 8
        height = self._n_ends * ROW_STEP
        self.svg = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{width}" role="img" font-family="sans-serif" font-size="12" '
            'style="max-width:100%;height:auto;background:#fff" text-anchor="middle">'
            f"<title>A tree of {(len(table) + 1) // 2} leaves</title>{''.join(self._shapes)}</svg>"
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as an SVG file."""
        write_atomically(path, self.svg)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<picture of a tree with {len(self._table)} nodes>"

    def _draw(self, number: int) -> float:
        """Draw a node and all that hangs from it; return the height of its middle."""
        node = self._table.loc[number]
        x, is_leaf = 4 + node["depth"] * COLUMN_STEP, pd.isna(node["left"])
        if is_leaf or node["depth"] == self._max_depth:
            y = (self._n_ends + 0.5) * ROW_STEP
            self._n_ends += 1
        else:
            ends = [self._draw(int(node[side])) for side in ("left", "right")]
            y = sum(ends) / 2
            self._shapes += map(_branch, [x + BOX_WIDTH] * 2, [y] * 2, ends, ("yes", "no"))
        title = _amount(node["value"], sign="+") if is_leaf else str(node["rule"])
        lines = [title] if is_leaf or len(title) <= LINE_CHARACTERS else _two_lines(node)
        more = "" if is_leaf else f", gain {_amount(node['gain'])}"
        fill = "#f3f3f3" if not is_leaf else "#fbe3c0" if node["value"] > 0 else "#cde5f5"
        self._shapes.append(_box(x, y, fill, title, lines, f"{node['rows']:,} rows{more}"))
        return float(y)


def _amount(value: float, sign: str = "-") -> str:
    """Write four digits, or all the whole ones, with no exponent unless a box could not hold it."""
    size = abs(value)
    if size == 0 or not math.isfinite(size):
        return f"{value:{sign}g}"
    if 1e-6 <= size < 1e9:
        decimals = max(0, 3 - math.floor(math.log10(size)))
        text = f"{value:{sign},.{decimals}f}"
        return text.rstrip("0").removesuffix(".") if decimals else text
    digits, exponent = f"{value:{sign}.2e}".split("e")
    return f"{digits}×10{str(int(exponent)).translate(SUPERSCRIPTS)}"


def _branch(x: float, y: float, y_child: float, label: str) -> str:
    y_label = y_child + (-4 if y_child < y else 12)
    return (
        f'<path d="M{x},{y} h5 V{y_child} H{x + COLUMN_STEP - BOX_WIDTH}" fill="none" '
        f'stroke="#777"/><text x="{x + 16}" y="{y_label}" font-size="10" fill="#555">{label}</text>'
    )


def _two_lines(node: pd.Series) -> list[str]:
    """A long rule's subject above its test. Levels that do not fit are counted."""
    (subject, test), levels = node["rule"], node["levels"]
    if not isinstance(levels, tuple) or len(levels) < 2:
        return [subject, test]
    counts = range(min(len(levels), LINE_CHARACTERS), 0, -1)
    tests = (among(levels[:n_shown], len(levels) - n_shown) for n_shown in counts)
    fitting = (test for test in tests if len(test) <= LINE_CHARACTERS)
    return [subject, next(fitting, f"in {len(levels):,} categories")]


def _printable(text: str) -> str:
    return escape("".join(character if character.isprintable() else " " for character in text))


def _shortened(line: str) -> str:
    half = LINE_CHARACTERS // 2
    return line if len(line) <= LINE_CHARACTERS else f"{line[: half - 1]}…{line[-half:]}"


def _box(x: float, y: float, fill: str, title: str, lines: list[str], note: str) -> str:
    middle, top = x + BOX_WIDTH / 2, y + 4 - len(lines) * LINE_STEP / 2
    texts = "".join(
        f'<text x="{middle}" y="{top + k * LINE_STEP}" fill="#111">{_printable(line)}</text>'
        for k, line in enumerate(map(_shortened, lines))
    )
    return (
        f'<g><title>{_printable(title)}</title><rect x="{x}" y="{y - BOX_HEIGHT / 2}" rx="5" '
        f'width="{BOX_WIDTH}" height="{BOX_HEIGHT}" fill="{fill}" stroke="#777"/>{texts}'
        f'<text x="{middle}" y="{top + len(lines) * LINE_STEP}" font-size="10" fill="#555">'
        f"{note}</text></g>"
    )
