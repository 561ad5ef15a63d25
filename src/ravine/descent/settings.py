"""The estimators' parameters, and how settings become the tuples that compiled code takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ravine.checks import choice, count, number
from ravine.descent.gradients import Loss
from ravine.descent.loop import NEVER
from ravine.descent.rules import ADAM, NESTEROV, RULES, Rule
from ravine.descent.schedules import SCHEDULES, Schedule, default_period
from ravine.losses import LOSS_NAMES


@dataclass(kw_only=True, eq=False, repr=False)
class Parameters:
    """What the regressor and the classifier both take. ``DescentRegressor`` documents them."""

    l2: float = 0.0
    batch_size: int | str | None = "auto"
    learning_rate: float | str = "auto"
    schedule: str = "auto"
    power: float = 0.25
    period: int | None = None
    drop: float = 0.5
    rule: str = "momentum"
    momentum: float | str = "auto"
    beta: float | None = None
    max_epochs: int | str = "auto"
    tol: float | None = 1e-4
    average: bool | int = False
    shuffle: bool = True
    standardize: bool = True
    fit_intercept: bool = True
    random_state: Any = None


def make_loss(loss: str, delta: float, l2: float) -> Loss:
    kind = choice("loss", loss, LOSS_NAMES)
    return Loss(kind, number("delta", delta), number("l2", l2, "of at least 0"))


def make_rule(rule: str, momentum: Any, beta: float | None) -> Rule:
    """Check a step rule. None gives γ = 0.9 for Nesterov and Adam, else 0, and the usual β."""
    kind = choice("rule", rule, RULES)
    if momentum is None:
        momentum = 0.9 if kind in (NESTEROV, ADAM) else 0.0
    if beta is None:
        beta = 0.999 if kind == ADAM else 0.99
    below_one = "from 0 to below 1"
    return Rule(kind, number("momentum", momentum, below_one), number("beta", beta, below_one))


def make_schedule(
    schedule: str,
    learning_rate: Any,
    n_steps: int,
    power: float = 0.25,
    l2: float = 0.0,
    period: int | None = None,
    drop: float = 0.5,
) -> Schedule:
    """Check a schedule. With no period, fit one to ``n_steps``."""
    kind = choice("schedule", schedule, SCHEDULES)
    if period is None:
        period = default_period(kind, n_steps)
    return Schedule(
        kind,
        number("learning_rate", learning_rate),
        number("power", power, "of at least 0"),
        number("l2", l2, "of at least 0"),
        count("period", period),
        number("drop", drop, "above 0 and at most 1"),
        0,
    )


def first_averaged_step(average: bool | int) -> int:
    """True averages from step 1, an integer k from step k, and False never."""
    step = int(average) if isinstance(average, bool | np.bool_) else average
    return count("average", step, 0) or NEVER


def rows_per_step(batch_size: Any, n_rows: int) -> int:
    return n_rows if batch_size is None else min(count("batch_size", batch_size), n_rows)
