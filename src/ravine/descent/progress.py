"""What a fitted estimator remembers, and its saved form."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ravine.checks import count, flag, number
from ravine.descent.loop import State
from ravine.descent.orders import make_seed
from ravine.descent.scaling import Moments
from ravine.descent.units import Units
from ravine.losses import Floats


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
                pairs=_pairs(units.pairs, n_features) if units.standardize else None,
                penalised=flag("penalised", units.penalised),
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


def _pairs(saved: Any, width: int) -> Floats | None:
    if saved is None:
        return None
    pairs = np.array(saved, dtype=np.float64, order="C")
    if pairs.shape != (width, 2) or np.isinf(pairs).any() or np.isnan(pairs[:, 0]).any():
        raise ValueError("its record of two-valued columns is invalid")
    return pairs


def _floats(saved: Any, shape: tuple[int, ...]) -> Floats:
    array = np.array(saved, dtype=np.float64, order="C")
    if array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"it should hold finite numbers of shape {shape}")
    return array
