"""A tree as a table, in the terms of the user's own columns."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ravine.boosting.forest.ensemble import Ensemble
from ravine.boosting.tree import NONE, Integers, Record
from ravine.tables import DATE, DURATION, Schema


class Rule(NamedTuple):
    """The condition for going left: what it looks at, and the test that this must pass."""

    subject: str
    test: str

    def __str__(self) -> str:
        return f"{self.subject} {self.test}"


def among(levels: Sequence[object], n_more: int = 0) -> str:
    """The test for being one of these levels, or of ``n_more`` that go unnamed."""
    rest = f" and {n_more:,} more" if n_more else ""
    return f"in {{{', '.join(map(str, levels))}{rest}}}"


def tree_table(ensemble: Ensemble, schema: Schema, number: int) -> pd.DataFrame:
    """Describe each node of one tree, with its rule as text."""
    table = describe_nodes(ensemble, schema, number)
    return table.assign(rule=table["rule"].map(str, na_action="ignore"))


def describe_nodes(ensemble: Ensemble, schema: Schema, number: int) -> pd.DataFrame:
    """Describe each node of one tree. Each split has a `Rule`."""
    n_trees = ensemble.forest.n_trees
    if not -n_trees <= number < n_trees:
        raise IndexError(f"There is no tree {number}: the model has {n_trees}.")
    nodes, levels = ensemble.forest.tree(number % n_trees)
    table = pd.DataFrame(
        [
            {} if node.left == NONE else _describe_split(node, own, ensemble, schema)
            for node, own in zip(nodes, levels, strict=True)
        ],
        columns=["rule", "feature", "threshold", "levels", "missing", "left", "right", "gain"],
    ).astype({"left": "Int64", "right": "Int64", "threshold": float, "gain": float})
    table.insert(0, "depth", nodes["depth"])
    sums = {"rows": nodes["count"].astype(int), "G": nodes["G"], "H": nodes["H"]}
    return table.assign(**sums, value=nodes["value"]).rename_axis("node")


def _describe_split(
    node: Record, codes: Integers, ensemble: Ensemble, schema: Schema
) -> dict[str, Any]:
    source = int(ensemble.sources(node.feature))
    name = schema.name(source)
    split = {"feature": name, "missing": "left" if node.missing_left else "right"}
    split |= {"left": node.left, "right": node.left + 1, "gain": node.gain}
    left_codes = codes[: node.n_levels] if node.n_levels != NONE else None
    if schema.levels[source] and ensemble.encoding and ensemble.encoding.keeps_codes(node.feature):
        left_codes = np.flatnonzero(np.arange(len(schema.levels[source])) <= node.threshold)
    if left_codes is not None:
        levels = tuple(schema.levels[source][code] for code in sorted(left_codes))
        rule = Rule(name, among(levels) if levels else "is missing")
        return split | {"levels": levels, "rule": rule}
    if schema.levels[source]:
        assert ensemble.encoding is not None
        columns = np.flatnonzero(ensemble.encoding.sources == source).tolist()
        mean = (
            f"share of class {columns.index(node.feature)}" if len(columns) > 1 else "mean target"
        )
        name = f"{mean} of {name}"
    bound = _in_own_terms(node.threshold, schema.kinds[source])
    rule = Rule(name, "is present" if node.threshold == np.inf else f"≤ {bound}")
    return split | {"threshold": node.threshold, "rule": rule}


def _in_own_terms(threshold: float, kind: str) -> str:
    if kind in (DATE, DURATION) and np.isfinite(threshold):
        seconds = round(threshold)
        return str(pd.Timestamp(seconds, unit="s") if kind == DATE else pd.Timedelta(seconds, "s"))
    whole_digits = len(f"{abs(threshold):.0f}")
    return f"{threshold:.{min(max(5, whole_digits + 1), 17)}g}"
