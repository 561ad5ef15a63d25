"""The units in which the loop works, and the way back to the user's."""

from dataclasses import dataclass

import numpy as np

from ravine.descent.gradients import Loss
from ravine.descent.indicators import gaps, no_pairs_yet, scaling_variance, update_pairs
from ravine.descent.loop import State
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
    pairs: Floats | None = None  # kept only while some standardised column may be an indicator
    penalised: bool = False  # whether training began with l2 above 0

    def including(
        self, X: Matrix, y: Floats, weight: Floats | None, loss: Loss, schema: Schema
    ) -> "Units":
        """Return these units, updated with more rows."""
        features = target = pairs = None
        if self.standardize:
            features = _merged(self.features, measure(X, weight))
            if not np.isfinite(features.variance).all():
                name = schema.name(int(np.isfinite(features.variance).argmin()))
                raise ValueError(f"Column {name!r} holds numbers too large to square.")
            pairs = self.pairs if self.n_rows else no_pairs_yet(X.shape[1])
            pairs = None if pairs is None else update_pairs(pairs, X)
        traits = LOSSES[loss.kind]
        if not traits.for_classes:
            typical = _without_outliers(y) if traits.robust and self.standardize else y
            target = _merged(self.target, measure(typical[:, None], weight))
        total_weight = self.total_weight + (len(y) if weight is None else float(weight.sum()))
        n_rows = self.n_rows + len(y)
        mode = self.standardize, self.intercept
        penalised = self.penalised if self.n_rows else loss.l2 > 0
        return Units(*mode, n_rows, total_weight, features, target, pairs, penalised)

    def table(self, X: Matrix, y: Floats, weight: Floats | None) -> Table:
        """Return rows in the loop's units."""
        centre = None
        if self.features is not None:
            X, centre = standardise(X, self._columns())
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
            features = self._columns()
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

    def typical_square(self, n_features: int) -> float:
        """Return ‖z‖² for a typical standardised row: 1 for a column, but less for an indicator."""
        if self.features is None or self.pairs is None:
            return n_features + 1
        indicators = gaps(self.pairs) > 0
        shares = self._applied(self.features).variance / self._columns().scale ** 2
        return n_features + 1 - float((1 - shares[indicators]).sum())

    def carry_over(self, state: State, before: "Units") -> None:
        """Keep the effect of a column that is an indicator no longer, whose scale has leapt."""
        if before.pairs is not None:
            now = 0.0 if self.pairs is None else gaps(self.pairs)
            old, new = before._columns().scale, self._columns().scale
            leapt = np.flatnonzero((gaps(before.pairs) > 0) & (now == 0) & np.isfinite(old + new))
            for part in (0, 1, 3):  # θ, its velocity and its sum
                state.memory[part][:, leapt] *= new[leapt] / old[leapt]

    def _columns(self) -> Moments:
        """Return the moments by which columns are standardised."""
        assert self.features is not None
        moments = self._applied(self.features)
        if self.pairs is None:
            return moments
        variance = scaling_variance(moments.variance, gaps(self.pairs), self.penalised)
        return moments._replace(variance=variance)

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
