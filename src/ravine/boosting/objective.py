"""A loss together with the rows that it is summed over."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ravine.boosting.refit import LeafRows, limit_steps
from ravine.boosting.sampling import Sample
from ravine.boosting.stripes import RUNS, STRIPE, own_run
from ravine.boosting.tree import Integers, Tree
from ravine.compiled import small_inner
from ravine.losses import (
    LINKS,
    LOSS_NAMES,
    PARAMETER_NAMES,
    SOFTMAX,
    Derivatives,
    Floats,
    Formula,
    LineSearch,
    Loss,
    class_derivatives,
    formula_of,
    get_loss,
    softmax,
    weighted_median,
    write_derivatives,
)
from ravine.threads import threaded

LARGEST_WEIGHT = 1e20  # leaves room to square sums of weighted targets


@dataclass(frozen=True)
class Objective:
    """Scores, gradients and Hessians are all shaped (n_scores, n_rows), and so is ``offset``.

    The scores that it is given leave out the offset, which it adds itself. ``scale`` multiplies
    every gradient and Hessian.
    """

    loss: Loss
    y: Floats
    weight: Floats | None
    n_scores: int = 1
    offset: Floats | None = None
    scale: float = 1.0

    def take(self, rows: Integers) -> "Objective":
        """Return the same loss on some of the rows."""
        weight = None if self.weight is None else self.weight[rows]
        offset = None if self.offset is None else np.ascontiguousarray(self.offset[:, rows])
        return replace(self, y=self.y[rows], weight=weight, offset=offset)

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.y)) if self.weight is None else self.weight

    @property
    def refits_from_sums(self) -> bool:
        """Whether ``refit_leaves`` reads no rows, and keeps the leaves' values in their order."""
        return isinstance(self.loss.refit, LineSearch) and not self.loss.refit.finds_quantile

    def best_constant(self) -> Floats:
        """F₀: the mean, log-odds or log class shares; under Huber's loss, the median."""
        if self.offset is None or (self.loss.for_classes and self.y.min() == self.y.max()):
            return self.loss.best_constant(self.y, self.row_weights, self.n_scores)
        return np.array([self.loss.best_shift(self.y, self.offset[0], self.row_weights)])

    def derivatives(self, scores: Floats, n_threads: int) -> tuple[Floats, Floats]:
        """Return every row's gradient and Hessian times its weight, in memory that is reused."""
        (gradient, hessian), formula = self._room, formula_of(self.loss)
        scores = self._with_offset(scores)
        if formula is None:
            gradient[:], hessian[:] = self._own_derivatives(scores)
        elif formula.code == SOFTMAX:
            _softmax_rows(n_threads, (self.y, scores, gradient, hessian))
        else:
            arrays = self.y, scores[0], gradient[0], hessian[0]
            _single_rows(n_threads, (formula.code, formula.parameter, arrays))
        if self._factor is not None:
            gradient *= self._factor
            hessian *= self._factor
        return gradient, hessian

    def refit_leaves(
        self, tree: Tree, leaves: Integers, score: Floats, sample: Sample, learning_rate: float
    ) -> None:
        """Replace each leaf's Newton step by the value that the loss finds best for its rows.

        A built-in loss with the log link keeps its Newton step, unless that would go too far.
        """
        refit, weight = self.loss.refit, self.weight
        if isinstance(refit, LineSearch) and self.refits_from_sums:
            limit_steps(tree.nodes, refit.formula.parameter, learning_rate)
            return
        if sample.weight is not None:
            weight = sample.weight if weight is None else weight * sample.weight
        rows = tree.nodes, leaves, self._with_offset(score[None])[0], weight
        if isinstance(refit, LineSearch):
            self._leaf_rows.refit_quantiles(*rows, refit.formula.parameter)
        else:
            self._leaf_rows.refit_each(*rows, self.loss)

    def mean_loss(self, scores: Floats) -> float:
        values = self.loss.checked_value(self.y, _by_row(self._with_offset(scores)))
        return float(np.average(values, weights=self.weight))

    def predictions(self, scores: Floats) -> Floats:
        """Return each row's prediction, in memory of its own: for classes, probabilities."""
        return LINKS[self.loss.link](np.array(_by_row(self._with_offset(scores))))

    def _with_offset(self, scores: Floats) -> Floats:
        return scores if self.offset is None else np.add(scores, self.offset, out=self._shifted)

    @cached_property
    def _factor(self) -> Floats | None:
        return self.weight if self.scale == 1 else self.scale * self.row_weights

    @cached_property
    def _shifted(self) -> Floats:
        return np.empty((self.n_scores, len(self.y)))

    @cached_property
    def _leaf_rows(self) -> LeafRows:
        return LeafRows(np.asarray(self.y, np.float64))

    @cached_property
    def _room(self) -> tuple[Floats, Floats]:
        return np.empty((self.n_scores, len(self.y))), np.empty((self.n_scores, len(self.y)))

    def _own_derivatives(self, scores: Floats) -> tuple[Floats, Floats]:
        gradient, hessian = self.loss.checked_derivatives(self.y, _by_row(scores))
        if (lowest := hessian.min()) < 0:
            raise ValueError(
                f"The loss {self.loss.name!r} returned a negative Hessian, {lowest:g}, which "
                "would send a leaf uphill. Clip it, as with np.maximum(hessian, 1e-6)."
            )
        if lowest == 0 and not hessian.any() and gradient.any():
            raise ValueError(
                f"The loss {self.loss.name!r} returned a Hessian of 0 for every row, so no split "
                "can be scored. Return ones in its place, and give the Loss a refit."
            )
        return gradient.T, hessian.T


def _by_row(scores: Floats) -> Floats:
    return scores[0] if len(scores) == 1 else scores.T


def make_objective(
    loss: str | Loss | Derivatives,
    y: Floats,
    weight: Floats | None,
    n_scores: int = 1,
    offset: Floats | None = None,
    **parameters: float | None,
) -> Objective:
    """Put a loss on checked rows.

    ``parameters`` are ``quantile``, ``tweedie_power`` and ``huber_delta``, which by default
    follows y's spread.
    """
    weight, found = _in_rows(weight), get_loss(loss)
    for code, name in PARAMETER_NAMES.items():
        parameter = parameters.get(name)
        if isinstance(loss, str) and loss == LOSS_NAMES[code]:
            if parameter is None and found.robust:
                parameter = huber_delta(y if offset is None else y - offset, weight)
            found = get_loss(loss, parameter=parameter)
        elif parameter is not None:
            raise ValueError(f"{name} would do nothing: it needs loss={LOSS_NAMES[code]!r}.")
    formula = formula_of(found)
    if isinstance(formula, Formula) and (formula.code == SOFTMAX) != (n_scores > 1):
        raise ValueError(f"The loss {found.name!r} does not suit this number of classes.")
    if found.refit is not None and n_scores > 1:
        raise ValueError(f"The loss {found.name!r} refits its leaves, which needs a single score.")
    shift = None if offset is None else offset[None]
    return Objective(found, y, weight, n_scores, shift, _in_counts(found, y, weight))


def _in_counts(loss: Loss, y: Floats, weight: Floats | None) -> float:
    """Return the factor on g and h that makes small targets act as if they were counts.

    Under the Poisson and Tweedie losses H shrinks with y, so a target such as 0.00001 would
    weigh less than λ. Targets that average under 1, apart from zeros, act as if they averaged 1.
    """
    formula = formula_of(loss)
    if formula is None or loss.link != "log" or not (positive := y > 0).any():
        return 1.0
    usual = np.average(y[positive], weights=None if weight is None else weight[positive])
    return float(np.clip(usual, 1e-100, 1.0) ** (formula.parameter - 2))


def _in_rows(weight: Floats | None) -> Floats | None:
    """Scale weights that average under 1 to average 1.

    A weight of 2 stands for two rows, and λ and the other limits are set in rows. Weights that
    are shares, such as 1 / n, would otherwise leave a whole table weighing less than λ.
    """
    if weight is None:
        return None
    if weight.max() > LARGEST_WEIGHT:
        raise ValueError(f"sample_weight is over {LARGEST_WEIGHT:g}. Divide it by its mean.")
    if weight.mean() >= 1:
        return weight
    relative = weight / weight.max()  # or the mean might underflow
    return relative / relative.mean()


def huber_delta(y: Floats, weight: Floats | None) -> float:
    """Return 1.345 robust standard deviations of y, so that the target's units do not matter."""
    distance = np.abs(y - weighted_median(y, weight))
    spread = 1.4826 * weighted_median(distance, weight) or np.average(distance, weights=weight)
    return 1.345 * float(spread) or 1.0


@threaded
def _single_rows(
    thread: int, n_threads: int, loss: int, parameter: float, arrays: tuple[Floats, ...]
) -> None:
    y, score, gradient, hessian = arrays
    for k in range(RUNS):
        run = own_run(k, thread, n_threads, len(y))
        write_derivatives(loss, parameter, y[run], score[run], gradient[run], hessian[run])


@threaded
def _softmax_rows(
    thread: int, n_threads: int, y: Floats, scores: Floats, gradient: Floats, hessian: Floats
) -> None:
    for k in range(RUNS):
        run = own_run(k, thread, n_threads, len(y))
        for start in range(run.start, run.stop, STRIPE):  # few enough rows to stay in the cache
            _softmax_stripe(y, scores, gradient, hessian, start)


@small_inner
def _softmax_stripe(
    y: Floats, scores: Floats, gradient: Floats, hessian: Floats, start: int
) -> None:
    own = slice(start, start + STRIPE)
    softmax(scores, gradient, start, hessian[0, own])
    for k in range(len(scores)):
        target, g, h = y[own], gradient[k, own], hessian[k, own]
        for row in range(len(target)):
            g[row], h[row] = class_derivatives(target[row] == k, g[row])
