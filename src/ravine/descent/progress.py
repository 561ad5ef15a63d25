"""What an estimator remembers: the loop's state, and the units in which the loop works."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ravine.checks import count, flag, number
from ravine.descent.gradients import Loss
from ravine.descent.loop import State
from ravine.descent.orders import make_seed
from ravine.descent.scaling import Moments, measure, merge_moments, standardise
from ravine.descent.table import Table, make_table
from ravine.losses import LOSSES, Floats
from ravine.tables import Matrix, Schema


@dataclass(frozen=True)
class Units:
    """Running statistics of every row so far, and the change of units that they define.

    θ stays as it is when they move: it is a model of whatever is now standard.
    """

    standardize: bool
    intercept: bool
    n_rows: int = 0
    total_weight: float = 0.0
    features: Moments | None = None  # kept only when standardising
    target: Moments | None = None  # kept only in regression

    def including(
        self, X: Matrix, y: Floats, weight: Floats | None, loss: Loss, schema: Schema
    ) -> "Units":
        """Return these units, updated with more rows."""
        features = target = None
        if self.standardize:
            features = _merged(self.features, measure(X, weight))
            if not np.isfinite(features.variance).all():
                name = schema.name(int(np.isfinite(features.variance).argmin()))
                raise ValueError(f"Column {name!r} holds numbers too large to square.")
        traits = LOSSES[loss.kind]
        if not traits.for_classes:
            typical = _without_outliers(y) if traits.robust and self.standardize else y
            target = _merged(self.target, measure(typical[:, None], weight))
        total_weight = self.total_weight + (len(y) if weight is None else float(weight.sum()))
        n_rows = self.n_rows + len(y)
        return Units(self.standardize, self.intercept, n_rows, total_weight, features, target)

    def table(self, X: Matrix, y: Floats, weight: Floats | None) -> Table:
        """Return rows in the loop's units."""
        centre = None
        if self.features is not None:
            X, centre = standardise(X, self._applied(self.features))
            if self.target is not None:
                target = self._applied(self.target)
                y = (y - target.mean[0]) / target.scale[0]
        if weight is not None or self.total_weight != self.n_rows:
            weight = np.ones(len(y)) if weight is None else weight
            weight = weight / (self.total_weight / self.n_rows)
        return make_table(X, y, weight, self.intercept, centre)

    def to_user(self, theta: Floats) -> tuple[Floats, Floats]:
        """Return the coefficients θ_j / σ_j and the intercept θ_0 - Σ_j θ_j μ_j / σ_j."""
        coef, intercept = theta[:, :-1], theta[:, -1]
        if self.features is not None:
            features = self._applied(self.features)
            coef = coef / features.scale
            intercept = intercept - coef @ features.mean
            if self.target is not None:
                target = self._applied(self.target)
                deviation = np.sqrt(target.variance)
                coef, intercept = coef * deviation, intercept * deviation + target.mean
        return coef, intercept

    @property
    def mean_square_target(self) -> float:
        """The mean of y² in the loop's units; 1 for class labels."""
        if self.standardize or self.target is None:
            return 1.0
        return float(self.target.variance[0] + self.target.mean[0] ** 2)

    def _applied(self, moments: Moments) -> Moments:
        """Centring would bring in an intercept by the back door."""
        return moments if self.intercept else moments.about_zero()


def _merged(old: Moments | None, new: Moments) -> Moments:
    return new if old is None else merge_moments(old, new)


def _without_outliers(y: Floats) -> Floats:
    """Clip y to 7 median deviations, so that outliers do not set the scale of a robust loss."""
    median = np.median(y)
    reach = 7 * np.median(np.abs(y - median))
    return np.clip(y, median - reach, median + reach) if reach > 0 else y


@dataclass(frozen=True)
class Progress:
    """A fitted estimator's whole memory, from which ``partial_fit`` can carry on."""

    state: State
    units: Units
    epochs: int
    learning_rate: float
    batch_size: int

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "state": vars(self.state), "units": vars(self.units)}

    @classmethod
    def from_json(cls, saved: dict[str, Any], n_scores: int, n_features: int) -> "Progress":
        """Check everything: the compiled loop trusts these shapes."""
        state, units = saved["state"], Units(**saved["units"])
        if flag("standardize", units.standardize) != (units.features is not None):
            raise ValueError("its column statistics do not match its settings")
        return cls(
            State(
                _floats(state["memory"], (4, n_scores, n_features + 1)),
                make_seed(int(state["seed"])),
                *(count(name, state[name], 0) for name in ("step", "rows_seen", "n_averaged")),
            ),
            replace(
                units,
                intercept=flag("fit_intercept", units.intercept),
                n_rows=count("n_rows", units.n_rows),
                total_weight=number("total_weight", units.total_weight),
                features=_moments(units.features, n_features),
                target=_moments(units.target, 1),
            ),
            count("epochs", saved["epochs"]),
            number("learning_rate", saved["learning_rate"]),
            count("batch_size", saved["batch_size"]),
        )


def _moments(saved: Any, width: int) -> Moments | None:
    if saved is None:
        return None
    total, mean, variance = saved
    moments = Moments(number("count", total), _floats(mean, (width,)), _floats(variance, (width,)))
    if moments.variance.min() < 0:
        raise ValueError("it holds a negative variance")
    return moments


def _floats(saved: Any, shape: tuple[int, ...]) -> Floats:
    array = np.array(saved, dtype=np.float64, order="C")
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"it should hold finite numbers of shape {shape}")
    return array
