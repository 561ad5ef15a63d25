"""What the boosted regressor and classifier share: everything that does not depend on y's kind."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.exceptions import NotFittedError

from ravine.boosting.auto.recipe import choose
from ravine.boosting.cluster import is_dask, refuse_dask
from ravine.boosting.dataset import Dataset, Given
from ravine.boosting.estimators.describe import describe_nodes, tree_table
from ravine.boosting.estimators.explaining import Explaining
from ravine.boosting.estimators.fitting import Fitted, Fitting
from ravine.boosting.estimators.metrics import Metric, get_metric
from ravine.boosting.estimators.names import explains_foreign, refuse_foreign
from ravine.boosting.estimators.picture import TreePicture
from ravine.boosting.estimators.saving import from_json, recover_cover, to_json
from ravine.boosting.estimators.stopping import Round, Stopping
from ravine.boosting.forest.ensemble import Ensemble
from ravine.boosting.growth.monotone import by_position
from ravine.boosting.growth.search import Work
from ravine.boosting.objective import Objective
from ravine.boosting.settings import AUTO, Parameters, Settings, Strategy, idle_parameters, is_set
from ravine.checks import flag, generator
from ravine.losses import Floats, Loss
from ravine.storage import SavedEstimator
from ravine.tables import Matrix, Schema, is_frame, is_sparse, read_table
from ravine.tables.declared import read_with_categories
from ravine.targets import drop_unweighted, read_offset, read_weights
from ravine.threads import threads

VALUES_PER_THREAD = 10_000

Learned = dict[str, Any]
"""Fitted attributes that describe the target, by name."""


class Rows(NamedTuple):
    """Rows as the user gave them."""

    X: Any
    y: Any
    weight: Any
    offset: Any


class Training(NamedTuple):
    """The checked training rows. ``weight`` is theirs before ``class_weights`` multiplied it."""

    data: Dataset
    schema: Schema
    learned: Learned
    weight: Floats | None
    class_weights: Floats | None


@dataclass(kw_only=True, eq=False, repr=False)
class Boosted(Parameters, Explaining, SavedEstimator):
    """A subclass says how to read its target, and which loss to train on."""

    n_estimators: int = AUTO
    learning_rate: float = AUTO
    max_leaves: int | None = AUTO
    min_samples_leaf: int = AUTO
    l2: float = AUTO
    sampling: str | None = AUTO
    column_share: float = AUTO
    split_noise: float = AUTO
    patience: int | None = AUTO
    categorical_features: Any = None
    metric: str | Metric | Callable[..., Any] | None = None
    callback: Callable[[Round], Any] | None = None
    warm_start: bool = False
    progress: bool = False
    n_jobs: int | None = None
    random_state: Any = None

    def __new__(cls, *_: Any, **parameters: Any) -> Self:
        if parameters:  # copying and unpickling pass none
            refuse_foreign(parameters, cls._get_param_names(), TypeError)
        return super().__new__(cls)

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters. Another library's name for one gets an error that gives ours."""
        refuse_foreign(parameters, self._get_param_names(), ValueError)
        super().set_params(**parameters)
        return self

    @explains_foreign
    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        offset: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
        offset_val: Any = None,
        given: Given | None = None,
    ) -> Self:
        """Fit the model. If it fails or is interrupted, an earlier fit is left as it was.

        Args:
            X: An array, sparse matrix or data frame. Text and category columns are categories.
                A Dask array or data frame is fitted on the current Dask client's cluster.
            y: The target or labels.
            sample_weight: A weight for each row. A row of weight 0 is deleted.
            offset: A known part of each row's raw score, such as the log of its exposure. The
                model does not keep it: give ``predict`` the offsets of the rows to predict.
            X_val: Rows on which to record the loss and stop early: see ``patience``.
            y_val: Their target or labels.
            sample_weight_val: Their weights.
            offset_val: Their offsets.
            given: Bin edges, a permutation, row samples or a start to use in place of our own.
        """
        rows = Rows(X, y, sample_weight, offset)
        held_out = Rows(X_val, y_val, sample_weight_val, offset_val)
        _check_pairing(rows, held_out)
        self._refuse_placeholders()
        automatic, resuming = not is_set(self.n_estimators), self._resuming()
        settings = Settings.of(self, **choose(self, 1, [0], 1) if automatic else {})
        self._stopping(settings)  # which checks the metric and the callback
        if not automatic and X_val is None:
            settings.require_validation(False)
            if self.metric is not None:
                raise ValueError("metric would do nothing: it needs X_val and y_val.")
        if is_dask(X):
            from ravine.boosting.cluster.fitting import fit_on_cluster

            found = fit_on_cluster(self, rows, held_out, settings, given, resuming)
            return self._keep(*found, resuming)
        training = self._read_rows(rows, resuming)
        validation = None if X_val is None else self._read_held_out(held_out, training)
        with self._threads(training.data.X) as n_threads:
            fitting = Fitting(
                self,
                partial(self._settings, training),
                self._stopping,
                *(training.data, training.weight, validation),
                *(given or Given(), self._generator(), n_threads),
            )
            earlier = self._fitted() if resuming else None
            fitted = fitting.automatic() if automatic else fitting.fixed(earlier)
        return self._keep(training, fitted, resuming)

    def _resuming(self) -> bool:
        resuming = flag("warm_start", self.warm_start) and hasattr(self, "ensemble_")
        if resuming and not is_set(self.n_estimators):
            raise ValueError(
                "warm_start needs a number of rounds to go on to: set n_estimators above the "
                f"{self.n_estimators_} that this model has."
            )
        return resuming

    def _settings(self, training: Training, **chosen: Any) -> Settings:
        """A warm start may add no constraint: new trees cannot make the old ones monotone."""
        monotone = by_position(self.monotone, training.data, training.schema.names)
        if monotone and self._resuming() and not monotone.items() <= self._monotone.items():
            raise ValueError(
                "warm_start cannot go on from this model: its trees were not held to "
                f"monotone={self.monotone!r}. Fit it afresh, with warm_start=False."
            )
        return Settings.of(self, **chosen | {"monotone": monotone})

    def _stopping(self, settings: Settings) -> Stopping:
        metric = get_metric(self.metric, isinstance(self, ClassifierMixin))
        return Stopping(metric, settings.patience, self.callback)

    def _generator(self) -> np.random.Generator:
        """The default samples without being asked to, so it is repeatable without a seed."""
        repeatable = self.random_state is None and not is_set(self.n_estimators)
        return generator(0 if repeatable else self.random_state)

    def _keep(self, training: Training, fitted: Fitted, resuming: bool) -> Self:
        self.__dict__.pop("traffic_", None)  # which only a fit on a cluster has
        self.__dict__.update(training.learned)
        self.schema_, self.ensemble_ = training.schema, fitted.ensemble
        self.work_: Work = fitted.work + (vars(self)["work_"] if resuming else Work())
        self.chosen_, self.n_boosters_ = fitted.chosen, fitted.n_boosters
        self._monotone: dict[int, int] = fitted.monotone or {}
        self.validation_loss_ = np.array(fitted.stopping.losses)
        self.validation_metric_ = np.array(fitted.stopping.metrics)
        return self

    def _read_rows(self, rows: Rows, resuming: bool = False) -> Training:
        """Check the training rows. Those of weight 0 go, with any level or class only they have."""
        if resuming:
            values, schema = read_table(rows.X, self.schema_, type(self).__name__)
        else:
            values, schema = read_with_categories(rows.X, self.categorical_features)
        target, learned = self._read_target(
            rows.y, values.shape[0], self.__dict__ if resuming else None
        )
        loss, weight = self._loss(learned), rows.weight
        if weight is not None or loss.targets:
            loss.check_target(target, weight := read_weights(weight, len(target)))
        offset = rows.offset
        if offset is not None:
            offset = read_offset(offset, len(target), loss.link, weight=weight)
        if weight is not None and not weight.all():
            whole = (
                rows.X if is_frame(rows.X) else values if schema.all_numbers else np.asarray(rows.X)
            )
            rest = drop_unweighted(whole, rows.y, weight)
            return self._read_rows(
                Rows(*rest, None if offset is None else offset[weight > 0]), resuming
            )
        weight = None if rows.weight is None else weight
        by_class = self._class_weights(target, weight, learned)
        objective = self._objective(target, _weighed(weight, by_class, target), offset, learned)
        n_levels = np.array([len(levels) for levels in schema.levels])
        return Training(Dataset(values, n_levels, objective), schema, learned, weight, by_class)

    def _read_held_out(
        self, rows: Rows, training: Training
    ) -> tuple[Matrix, Objective, Floats | None]:
        """Check a validation set. Return its table, the loss on it and its own weights."""
        objective = training.data.objective
        values, _ = read_table(refuse_dask(rows.X, "X_val"), training.schema, type(self).__name__)
        target, _ = self._read_target(rows.y, values.shape[0], training.learned)
        weight, offset = read_weights(rows.weight, len(target)), None
        objective.loss.check_target(target, weight, "y_val", needs_mean=False)
        if rows.offset is not None:
            link = objective.loss.link
            offset = read_offset(rows.offset, len(target), link, "offset_val", weight)[None]
        own = None if rows.weight is None else weight
        weighed = _weighed(own, training.class_weights, target)
        objective = replace(objective, y=target, weight=weighed, offset=offset)
        if weight.all():
            return values, objective, own
        kept = np.flatnonzero(weight)
        return values[kept], objective.take(kept), weight[kept]

    def _read_target(
        self, y: Any, n_rows: int, learned: Learned | None = None
    ) -> tuple[Floats, Learned]:
        """Return y as numbers, and any attributes that describe it; read it by those if given."""
        raise NotImplementedError

    def _loss(self, learned: Learned) -> Loss:
        raise NotImplementedError

    def _class_weights(self, y: Floats, weight: Floats | None, learned: Learned) -> Floats | None:
        return None

    def _objective(
        self, y: Floats, weight: Floats | None, offset: Floats | None, learned: Learned
    ) -> Objective:
        raise NotImplementedError

    def _threads(self, X: Matrix) -> Any:
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise ValueError(
                f"n_jobs must be None or an integer other than 0, not {self.n_jobs!r}."
            )
        n_values = max(X.nnz, X.shape[0]) if is_sparse(X) else X.size
        return threads(self.n_jobs, n_values // VALUES_PER_THREAD)

    def _fitted(self) -> Ensemble:
        if not hasattr(self, "ensemble_"):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet: call fit first.")
        return self.ensemble_

    def _scores(self, X: Any, offset: Any = None) -> Floats:
        ensemble, values = self._fitted(), self._read(X)
        with self._threads(values) as n_threads:
            scores = ensemble.scores(values, n_threads)
        if offset is not None:
            scores += read_offset(offset, values.shape[0], ensemble.link)
        return scores

    def _staged_scores(self, X: Any, offset: Any = None) -> Iterator[Floats]:
        ensemble, values = self._fitted(), self._read(X)
        if offset is None:
            return ensemble.staged_scores(values)
        shift = read_offset(offset, values.shape[0], ensemble.link)
        return (scores + shift for scores in ensemble.staged_scores(values))

    @property
    def n_estimators_(self) -> int:
        """The number of rounds in the model, counting those of every booster that it averages."""
        return self._fitted().n_rounds

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the gain of all splits; all 0 if there are none."""
        gains = self._fitted().total_gains()
        return gains / (gains.sum() or 1.0)

    def tree_table(self, number: int = 0) -> pd.DataFrame:
        """Return a tree with a row for each node. With K > 2 classes, each round grew K trees."""
        return tree_table(self._fitted(), self.schema_, number)

    def tree_picture(self, number: int = 0, max_depth: int = 3) -> TreePicture:
        """Draw a tree, down to ``max_depth``, as SVG that a notebook shows and ``save`` writes."""
        return TreePicture(describe_nodes(self._fitted(), self.schema_, number), max_depth)

    def _state(self) -> dict[str, Any]:
        return {
            "ensemble": to_json(self.ensemble_),
            "work": asdict(self.work_),
            "validation_loss": self.validation_loss_,
            "validation_metric": self.validation_metric_,
            "chosen": self.chosen_,
            "n_boosters": self.n_boosters_,
            "monotone": list(self._monotone.items()),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        classifies = isinstance(self, ClassifierMixin)
        n_classes = self.classes_.size if classifies else 1
        if n_classes == 0:
            raise ValueError("it has no classes")
        n_scores = n_classes if n_classes > 2 else 1
        link = "softmax" if n_classes > 2 else "logit" if classifies else "identity"
        self.ensemble_ = from_json(state["ensemble"], self.schema_, n_scores, link)
        self.work_, self.validation_loss_ = Work(**state["work"]), state["validation_loss"]
        self.validation_metric_ = state.get("validation_metric", self.validation_loss_)
        self.chosen_, self.n_boosters_ = dict(state.get("chosen", {})), state.get("n_boosters", 1)
        self._monotone = dict(state.get("monotone", []))
        if "link" not in state["ensemble"]:
            self._forget_idle_parameters()
            if self.sampling is None:
                recover_cover(self.ensemble_.forest)

    def _forget_idle_parameters(self) -> None:
        """Formats 1 and 2 kept parameters that did nothing. A refit must go on ignoring them."""
        idle = [*idle_parameters(Strategy.of(self))]
        idle += ["patience"] * (len(self.validation_loss_) == 0)
        idle += ["huber_delta"] * (getattr(self, "loss", None) == "squared")
        self.set_params(**{name: getattr(Parameters, name, None) for name in idle})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


def _check_pairing(rows: Rows, held_out: Rows) -> None:
    if (held_out.X is None) != (held_out.y is None):
        raise ValueError("Pass both X_val and y_val, or neither.")
    for name, value in ("sample_weight_val", held_out.weight), ("offset_val", held_out.offset):
        if held_out.X is None and value is not None:
            raise ValueError(f"{name} would do nothing: it needs X_val and y_val.")
    if held_out.X is not None and (rows.offset is None) != (held_out.offset is None):
        raise ValueError("With a validation set, pass both offset and offset_val, or neither.")


def _weighed(weight: Floats | None, by_class: Floats | None, y: Any) -> Floats | None:
    if by_class is None:
        return weight
    return by_class[y] * (1.0 if weight is None else weight)
