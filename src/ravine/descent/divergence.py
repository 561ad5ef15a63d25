"""Telling that a descent has diverged, and saying why."""

import math
from typing import Any

from ravine.descent.loop import Plan
from ravine.descent.rates import Curvature
from ravine.descent.rules import MOMENTUM, NESTEROV
from ravine.descent.schedules import CONSTANT
from ravine.losses import LOSSES, SQUARED


class DivergenceError(ValueError):
    """The steps were too long. From ``descend`` and ``minimize``, ``run`` is the ``Run``."""

    def __init__(self, message: str, run: Any = None) -> None:
        super().__init__(message)
        self.run = run


def blew_up(loss: int, before: float, after: float) -> bool:
    """Tell divergence from noise. Bounded gradients can overshoot far and still come back."""
    return not after <= before * (1000 if LOSSES[loss].for_classes else 100)


def past_the_limit(plan: Plan, curvature: Curvature) -> bool:
    """Is this full-batch least squares with α λ_max > 2 (1 + γ)? That run can never come back."""
    exact = plan.batch_size >= len(curvature.table.y) and curvature.loss.kind == SQUARED
    fixed = plan.schedule.kind == CONSTANT and plan.rule.kind in (MOMENTUM, NESTEROV)
    limit = 2 * (1 + plan.rule.momentum)
    return exact and fixed and plan.schedule.learning_rate * curvature.largest_eigenvalue > limit


def explain_divergence(before: float, after: float, rate: float, safe_rate: float) -> str:
    outcome = f"rose from {before:.3g} to {after:.3g}" if math.isfinite(after) else "overflowed"
    advice = f"{safe_rate:.2g} would work" if safe_rate < rate else "try a smaller one"
    return (
        f"Descent diverged: the loss {outcome}. A learning rate of {rate:.3g} is too large for "
        f"the curvature of this data; {advice}."
    )
