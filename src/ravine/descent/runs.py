"""Descent in the open: from any start, with the path recorded and the work counted."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ravine.checks import choice, count
from ravine.descent.divergence import DivergenceError, blew_up, explain_divergence, past_the_limit
from ravine.descent.loop import Loop, Plan, State
from ravine.descent.objective import Objective
from ravine.descent.orders import ORDERS, make_seed, start_epoch
from ravine.descent.rules import apply_rule
from ravine.descent.schedules import rate_at
from ravine.descent.settings import first_averaged_step, make_rule, make_schedule, rows_per_step
from ravine.losses import Floats

MAX_RECORDED = 10**8  # numbers in a path: 800 MB


@dataclass
class Run:
    """What a descent did. Entry 0 of each record is the start, and the last is the end.

    Attributes:
        path: θ at each record; with averaging, the average so far.
        steps: The number of steps taken by each record.
        rows_seen: The counted work by each record: one for each row's gradient, or in
            ``minimize`` for each call of the gradient.
        diverged: Whether θ overflowed or the loss ended far above where it began; or above it
            at all, at a rate known to be too large.
    """

    path: Floats = field(repr=False)
    steps: NDArray[np.int64] = field(repr=False)
    rows_seen: NDArray[np.int64] = field(repr=False)
    learning_rate: float
    diverged: bool
    _losses: Callable[[Floats], Floats] | None = field(repr=False)

    @property
    def theta(self) -> Floats:
        """The final θ."""
        return self.path[-1]

    @cached_property
    def losses(self) -> Floats:
        """J over all rows at each record, worked out when first asked for."""
        return self._evaluate(self.path)

    @property
    def loss(self) -> float:
        """The final J."""
        return float(self._evaluate(self.path[-1:])[0])

    def _evaluate(self, path: Floats) -> Floats:
        if self._losses is None:
            raise ValueError("To see losses, pass the function itself to minimize, as loss=.")
        with np.errstate(over="ignore", invalid="ignore"):
            return self._losses(path)


def descend(
    X: Any,
    y: Any,
    *,
    steps: int | None = None,
    epochs: int | None = None,
    learning_rate: float | str = "auto",
    batch_size: int | None = None,
    start: Any = None,
    rule: str = "momentum",
    momentum: float | None = None,
    beta: float | None = None,
    schedule: str = "constant",
    power: float = 0.25,
    period: int | None = None,
    drop: float = 0.5,
    order: str = "reshuffled",
    average: bool | int = False,
    record: str | int | None = "step",
    check: bool = True,
    random_state: Any = None,
    **objective: Any,
) -> Run:
    """Fit a linear model to X as it is given, for a number of ``steps`` or of ``epochs``.

    The defaults are plain full-batch descent on the squared loss, from θ = 0. ``record`` is
    "step", "epoch", a number of steps, or None for the two ends alone. Divergence raises
    ``DivergenceError`` unless ``check=False``. Other keywords (``loss``, ``l2``,
    ``intercept``, ``weight``, ``delta``) go to ``Objective``.
    """
    target = Objective(X, y, **objective)
    batch_size = rows_per_step(batch_size, target.n_rows)
    per_epoch = math.ceil(target.n_rows / batch_size)
    if (steps is None) == (epochs is None):
        raise ValueError("Give either steps or epochs.")
    steps = count("steps", steps, 0) if epochs is None else count("epochs", epochs, 0) * per_epoch
    step_rule = make_rule(rule, momentum, beta)
    rate: Any = learning_rate
    if learning_rate == "auto":
        rate = target.curvature.rate(step_rule, batch_size)
    rates = make_schedule(schedule, rate, steps, power, target.settings.l2, period, drop)
    row_order = choice("order", order, ORDERS)
    plan = Plan(step_rule, rates, batch_size, row_order, first_averaged_step(average))
    zero = np.zeros(target.shape)
    state = State.at(target.pad(zero if start is None else _finite(start)), make_seed(random_state))
    stride = {"step": 1, "epoch": per_epoch, None: max(steps, 1)}.get(record, record)  # type: ignore[arg-type]
    loop = Loop(target.table, target.settings, plan, state)
    path, taken, rows_seen = _record(loop, steps, count("record", stride))
    run = Run(target.trim(path), taken, rows_seen, rate, False, target.losses)
    before, after = max(target.loss(run.path[0]), target.loss(zero)), run.loss
    doomed = after > before and past_the_limit(plan, target.curvature)
    run.diverged = doomed or blew_up(target.settings.kind, before, after)
    if run.diverged and check:
        safe_rate = target.curvature.rate(step_rule, batch_size)
        raise DivergenceError(explain_divergence(before, after, rate, safe_rate), run)
    return run


def _record(loop: Loop, n_steps: int, stride: int) -> tuple[Floats, Any, Any]:
    """Run the loop, noting θ, the step and the rows seen after every ``stride`` steps."""
    state, n_records = loop.state, math.ceil(n_steps / stride) + 1
    if n_records * state.theta.size > MAX_RECORDED:
        raise ValueError(
            f"A path of {n_records:,} points would hold over {MAX_RECORDED:,} numbers. "
            'Record less often: record="epoch", a number of steps, or None.'
        )
    path, counts = np.empty((n_records, *state.theta.shape)), np.empty((2, n_records), np.int64)
    with np.errstate(over="ignore", invalid="ignore"):
        for point in range(n_records):
            loop.run(min(point * stride, n_steps) - state.step)
            path[point] = state.theta
            counts[0, point], counts[1, point] = state.step, state.rows_seen
    return path, counts[0], counts[1]


def minimize(
    gradient: Callable[[Floats], Any],
    start: Any,
    *,
    steps: int,
    learning_rate: float,
    loss: Callable[[Floats], float] | None = None,
    rule: str = "momentum",
    momentum: float | None = None,
    beta: float | None = None,
    schedule: str = "constant",
    check: bool = True,
    **schedule_settings: Any,
) -> Run:
    """Follow any Python function ``gradient(theta)`` downhill, recording every step.

    The rules and schedules are those of ``descend``; ``power``, ``period``, ``drop`` and
    ``l2`` go to the schedule. The run has diverged if θ overflows, or outgrows its start
    and its first step by a factor of a million for each step taken.
    """
    step_rule, steps = make_rule(rule, momentum, beta), count("steps", steps, 0)
    rates = make_schedule(schedule, learning_rate, steps, **schedule_settings)
    path = [_finite(start)]
    theta, velocity, squares = path[0].flatten(), np.zeros(path[0].size), np.zeros(path[0].size)
    with np.errstate(over="ignore", invalid="ignore"):
        for step in range(steps):
            g = np.array(gradient(path[-1].copy()), dtype=float)
            if g.shape != path[0].shape:
                raise ValueError(f"The gradient has shape {g.shape}, but θ has {path[0].shape}.")
            apply_rule(step_rule, theta, g.ravel(), velocity, squares, rate_at(rates, step), step)
            path.append(theta.reshape(g.shape).copy())
            if not np.isfinite(theta).all():
                break
    taken = np.arange(len(path))
    losses = None if loss is None else lambda points: np.array([loss(point) for point in points])
    run = Run(np.array(path), taken, taken, learning_rate, _ran_away(path), losses)
    if run.diverged and check:
        raise DivergenceError(
            f"Descent diverged: θ reached {np.abs(theta).max():.3g} by step {taken[-1]}. Try a "
            f"learning rate below {learning_rate:.3g}, and check the gradient and its sign.",
            run,
        )
    return run


def _ran_away(path: list[Floats]) -> bool:
    """With no loss to go by, judge by distance, measured against the start and first steps."""
    reach = len(path) * max(1.0, np.abs(path[:2]).max())
    return not (np.isfinite(path[-1]).all() and np.abs(path[-1]).max() <= 1e6 * reach)


def _finite(start: Any) -> Floats:
    theta = np.array(start, dtype=float)
    if not theta.size or not np.isfinite(theta).all():
        raise ValueError("start must hold finite numbers.")
    return theta


def learning_rates(schedule: str, learning_rate: float, steps: int, **settings: Any) -> Floats:
    """Return α at each step, given any of ``power``, ``period``, ``drop`` and ``l2``."""
    rates = make_schedule(schedule, learning_rate, count("steps", steps, 0), **settings)
    return np.array([rate_at(rates, step) for step in range(steps)])


def visited_rows(n_rows: int, epochs: int, order: str, random_state: Any = None) -> Any:
    """Return the rows that ``descend`` visits with this seed, shaped (epochs, n_rows)."""
    kind, seed = choice("order", order, ORDERS), make_seed(random_state)
    rows = np.arange(count("n_rows", n_rows), dtype=np.uint32)
    visited = np.empty((count("epochs", epochs), n_rows), dtype=np.intp)
    with np.errstate(over="ignore"):
        for epoch in range(epochs):
            start_epoch(kind, rows, seed, epoch * n_rows)
            visited[epoch] = rows
    return visited
