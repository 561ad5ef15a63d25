"""The loss of one row, with its gradient and Hessian. Descent and boosting both use these.

``score`` is the model's raw output F for the row: a prediction in regression, log-odds in
binary classification, and one number for each class under softmax. Derivatives are taken
with respect to the score. All else that training needs to know of a loss is in ``LOSSES``.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ravine.compiled import compiled
from ravine.intrinsics import exp

Floats = NDArray[np.float64]

SQUARED, HUBER, LOGISTIC, SOFTMAX = range(4)  # codes for compiled loops: places in LOSSES


@compiled
def squared_loss(y: float, score: float) -> float:
    """ℓ = ½ (F - y)². The ½ cancels in the gradient."""
    return 0.5 * (score - y) ** 2


@compiled
def squared_derivatives(y: float, score: float) -> tuple[float, float]:
    """g = F - y and h = 1."""
    return score - y, 1.0


@compiled
def huber_loss(y: float, score: float, delta: float) -> float:
    """ℓ = ½ (F - y)² within δ of the target, and a straight line of slope δ beyond."""
    error = abs(score - y)
    return 0.5 * error**2 if error <= delta else delta * (error - 0.5 * delta)


@compiled
def huber_derivatives(y: float, score: float, delta: float) -> tuple[float, float]:
    """g = F - y clipped to ±δ, and h = min(1, δ / abs(F - y)).

    Beyond δ the true second derivative is 0, which would make a Newton step infinite. This
    h is the curvature of the tightest parabola that touches the loss at F and stays above it.
    """
    error = score - y
    if abs(error) <= delta:
        return error, 1.0
    return math.copysign(delta, error), delta / abs(error)


@compiled(forceinline=True)
def sigmoid(score: float) -> float:
    """p = 1 / (1 + e^-F), the probability that log-odds F stand for."""
    return 1.0 / (1.0 + exp(-score))


@compiled
def logistic_loss(y: float, score: float) -> float:
    """ℓ = log(1 + e^F) - y F for y in {0, 1}, arranged so that nothing overflows."""
    return max(score, 0.0) - y * score + math.log1p(exp(-abs(score)))


@compiled(forceinline=True)
def logistic_derivatives(y: float, score: float) -> tuple[float, float]:
    """g = p - y and h = p (1 - p)."""
    p = sigmoid(score)
    return p - y, p * (1.0 - p)


@compiled(forceinline=True)
def softmax(scores: Floats, probabilities: Floats, start: int, room: Floats) -> None:
    """Write p_k = e^F_k / Σ_j e^F_j, for as many rows from ``start`` on as ``room`` holds.

    The tables are shaped (n_classes, n_rows), so that each loop can take several rows at once.
    """
    rows, largest, total = range(len(room)), room, room
    for row in rows:
        largest[row] = -np.inf
    for k in range(len(scores)):
        F = scores[k, start:]
        for row in rows:
            largest[row] = max(largest[row], F[row])
    for k in range(len(scores)):
        F, p = scores[k, start:], probabilities[k, start:]
        for row in rows:
            p[row] = exp(F[row] - largest[row])
    for k in range(len(scores)):
        p = probabilities[k, start:]
        for row in rows:
            total[row] = total[row] + p[row] if k else p[row]
    for k in range(len(scores)):
        p = probabilities[k, start:]
        for row in rows:
            p[row] /= total[row]


@compiled(forceinline=True)
def class_derivatives(in_class: bool, p: float) -> tuple[float, float]:
    """Return g and h for one class's score, given its probability."""
    return p - in_class, p * (1.0 - p)


@compiled
def softmax_loss(y: float, scores: Floats) -> float:
    """ℓ = log Σ_k e^F_k - F_y, where y is the number of the row's class."""
    largest, total = scores[0], 0.0
    for score in scores:  # scores.max() allocates, which a kernel may not
        largest = max(largest, score)
    for score in scores:
        total += exp(score - largest)
    return float(math.log(total) + largest - scores[int(y)])


@compiled
def softmax_derivatives(y: float, scores: Floats, gradient: Floats, hessian: Floats) -> None:
    """Write g_k = p_k - [k = y] and the Hessian's diagonal, h_k = p_k (1 - p_k)."""
    softmax(scores[:, None], gradient[:, None], 0, hessian[:1])
    for k in range(len(scores)):
        gradient[k], hessian[k] = class_derivatives(k == y, gradient[k])


@compiled
def loss_value(loss: int, y: float, score: float, delta: float) -> float:
    """Return ℓ for the single-score loss with this code. Only robust ones read ``delta``."""
    if loss == LOGISTIC:
        return logistic_loss(y, score)
    if loss == HUBER:
        return huber_loss(y, score, delta)
    return squared_loss(y, score)


@compiled(forceinline=True)
def derivatives(loss: int, y: float, score: float, delta: float) -> tuple[float, float]:
    """Return g and h for the single-score loss with this code."""
    if loss == LOGISTIC:
        return logistic_derivatives(y, score)
    if loss == HUBER:
        return huber_derivatives(y, score, delta)
    return squared_derivatives(y, score)


@compiled
def mean_loss(loss: int, y: Floats, scores: Floats, weight: Floats, delta: float) -> float:
    """J: the weighted mean of ℓ over the rows of ``scores``, shaped (n_rows, n_scores)."""
    total = 0.0
    for row in range(len(y)):
        if loss == SOFTMAX:
            total += weight[row] * softmax_loss(y[row], scores[row])
        else:
            total += weight[row] * loss_value(loss, y[row], scores[row, 0], delta)
    return float(total / weight.sum())


@compiled
def class_probabilities(scores: Floats) -> Floats:
    """Turn (n_rows, n_scores) scores into probabilities. One score stands for two classes."""
    n_rows, n_scores = scores.shape
    probabilities = np.empty((n_rows, max(n_scores, 2)))
    if n_scores == 1:
        for row in range(n_rows):
            probabilities[row, 0] = sigmoid(-scores[row, 0])
            probabilities[row, 1] = sigmoid(scores[row, 0])
    else:
        room = np.empty(1)
        for row in range(n_rows):
            softmax(scores[row][:, None], probabilities[row][:, None], 0, room)
    return probabilities


def weighted_mean(y: Floats, weight: Floats | None) -> float:
    return float(np.average(y, weights=weight))


def weighted_median(y: Floats, weight: Floats | None) -> float:
    weight = np.ones(len(y)) if weight is None else weight
    return float(np.quantile(y, 0.5, weights=weight, method="inverted_cdf"))


def log_shares(y: Floats, weight: Floats | None) -> Floats:
    """Return the log of each class's share of the weight, finite even for an absent class."""
    totals = np.bincount(y.astype(np.intp), weight, 2)
    return np.log(np.maximum(totals / totals.sum(), 1e-15))


def log_odds(y: Floats, weight: Floats | None) -> Floats:
    return np.diff(log_shares(y, weight))


class Traits(NamedTuple):
    """What training needs to know of a loss, beyond its formulas.

    Attributes:
        name: The value of ``loss=`` that chooses it.
        largest_hessian: A bound on its curvature, from which descent takes its learning rate.
        start: A function of y and the weights that gives boosting's first score, F₀.
        for_classes: Whether y holds class numbers. If not, the loss is a function of F - y,
            and both regressors offer it.
        robust: Whether it grows only linearly far beyond an error of δ. Outliers are then kept
            from setting the target's scale, and boosting takes δ from that scale.
    """

    name: str
    largest_hessian: float
    start: Callable[[Floats, Floats | None], float | Floats]
    for_classes: bool = False
    robust: bool = False


LOSSES = (
    Traits("squared", 1.0, weighted_mean),
    Traits("huber", 1.0, weighted_median, robust=True),
    Traits("logistic", 0.25, log_odds, for_classes=True),
    Traits("softmax", 0.5, log_shares, for_classes=True),
)
LOSS_NAMES = tuple(loss.name for loss in LOSSES)
REGRESSION_LOSSES = tuple(loss.name for loss in LOSSES if not loss.for_classes)
