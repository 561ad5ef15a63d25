"""Ordered boosting: choosing splits with residuals from models that never saw the row.

The rows are put in a random order and cut into *bodies* of doubling length. Each body has a
*supporting model*, with the ensemble's tree shapes but leaves fitted on that body alone, and a
*tail*: the rows up to the end of the next body. Only the supporting models' scores are stored,
end to end, which takes under 3n numbers. The ensemble's own leaves are fitted on all the rows.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np

from ravine.boosting.binned import Binned, bin_table
from ravine.boosting.gain import leaf_value
from ravine.boosting.grower import Grower
from ravine.boosting.objective import Objective
from ravine.boosting.tree import Integers, Tree
from ravine.compiled import compiled
from ravine.losses import Floats
from ravine.tables import Matrix


def bodies_and_tails(n_rows: int) -> list[tuple[int, int]]:
    """Return where each body ends and where its tail does. The first body is CatBoost's."""
    ends = [1 if n_rows <= 500 else min(100, n_rows // 50)]
    while len(ends) == 1 or ends[-1] < n_rows:
        ends.append(min(2 * ends[-1], n_rows))
    return list(pairwise(ends))


@compiled
def update_supporting_model(
    score: Floats,
    gradient: Floats,
    hessian: Floats,
    leaves: Integers,
    body_end: int,
    n_nodes: int,
    l2: float,
    learning_rate: float,
) -> None:
    """Fit a tree's leaves on the body alone, then add them to the scores of body and tail."""
    G, H, value = np.zeros(n_nodes), np.zeros(n_nodes), np.empty(n_nodes)
    for row in range(body_end):
        G[leaves[row]] += gradient[row]
        H[leaves[row]] += hessian[row]
    for leaf in range(n_nodes):
        value[leaf] = learning_rate * leaf_value(G[leaf], H[leaf], l2)
    for row in range(len(score)):
        score[row] += value[leaves[row]]


class Ordering:
    """One order of the rows, with the scores of its supporting models.

    Model i's scores, for the first ``tail_end`` rows in this order, begin at ``offsets[i]``.
    """

    def __init__(self, X: Matrix, order: Integers, objective: Objective, start: Floats) -> None:
        self.X, self.order = X, order
        self.ends = bodies_and_tails(len(order))
        self.offsets = np.cumsum([0] + [tail_end for _, tail_end in self.ends])[:-1].tolist()
        self.rows = np.concatenate([order[:tail_end] for _, tail_end in self.ends])
        self.objective = objective.take(self.rows)
        self.scores = np.repeat(start[:, None], len(self.rows), axis=1)
        self.gradient, self.hessian = np.empty_like(self.scores), np.empty_like(self.scores)

    def parts(self) -> Integers:
        """Return the first row, stop row and offset of each body and of its tail."""
        return np.array(
            [
                part
                for (body_end, tail_end), offset in zip(self.ends, self.offsets, strict=True)
                for part in ((0, body_end, offset), (body_end, tail_end, offset))
            ]
        )

    def update(self, k: int, leaves: Integers, n_nodes: int, l2: float, rate: float) -> None:
        """Add a tree to every supporting model's score k."""
        for (body_end, tail_end), offset in zip(self.ends, self.offsets, strict=True):
            own = k, slice(offset, offset + tail_end)
            arrays = self.scores[own], self.gradient[own], self.hessian[own]
            update_supporting_model(*arrays, leaves, body_end, n_nodes, l2, rate)


class OrderedGrower(Grower):
    """Chooses each round's splits under one of several orderings, and keeps them all up to date."""

    def __init__(self, orderings: list[Ordering], choose: Callable[[int], Any], *args: Any) -> None:
        super().__init__(*args)
        self.orderings, self._choose = orderings, choose
        self._parts = orderings[0].parts()
        # Target statistics give a row different values, and so leaves, in each ordering.
        self._encoded = any(own.X is not args[0] for own in orderings)

    def start_round(self) -> None:
        self._chosen = int(self._choose(len(self.orderings)))
        for own in self.orderings:
            own.objective.differentiate(own.scores, own.gradient, own.hessian, self.n_threads)

    def _prepare(self, edges: list[Floats]) -> None:
        super()._prepare(edges)
        self._tables: list[Binned] = [
            bin_table(own.X[own.order], edges, self._categorical, self.n_threads)
            for own in self.orderings
        ]

    def _choose_shape(
        self, k: int, gradient: Floats, hessian: Floats, sample: Floats | None
    ) -> Tree:
        chosen = self.orderings[self._chosen]
        gradient = chosen.gradient[k]
        hessian = chosen.objective.row_weights if self.settings.counts_rows else chosen.hessian[k]
        if sample is not None:
            gradient, hessian = gradient * sample[chosen.rows], hessian * sample[chosen.rows]
        search = self._search._replace(table=self._tables[self._chosen])
        tree = self._search_tree(
            search, gradient, hessian, None if sample is None else sample[chosen.order]
        )
        rate = float(self.settings.learning_rate)
        for own, leaves in zip(self.orderings, self._leaves_in_order(tree), strict=True):
            own.update(k, leaves, len(tree.nodes), self._rules.l2, rate)
        if self._encoded or sample is not None:
            self._route(search.rows, self._search.table, tree, sample)
        return tree

    def _leaves_in_order(self, tree: Tree) -> Iterator[Integers]:
        """Yield, for each ordering, the leaf of every row."""
        if self._encoded:
            for table in self._tables:
                self._route(self._search.rows, table, tree, None)
                yield self._label_leaves(tree)
        else:
            self._route(self._search.rows, self._search.table, tree, None)
            leaves = self._label_leaves(tree)
            yield from (leaves.take(own.order) for own in self.orderings)
