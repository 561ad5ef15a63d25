"""Chapters 2 and 6: many runs of SGD at once, with one row a step and with mini-batches."""

from functools import lru_cache
from typing import Any

import numpy as np

from ravine.labs import Axis, Panel, Picture, Points, Slider, Steps, Switch, lab
from ravine.labs.descent.parts import amount, arrival, bowl, path_of, star
from ravine.palette import COLOURS, INK, RED

EIGENVALUES = np.array([0.5, 1.5])
DIRECTIONS = np.array([[1, 1], [-1, 1]]) / np.sqrt(2)  # its columns
H = DIRECTIONS @ np.diag(EIGENVALUES) @ DIRECTIONS.T
STEPS, RUNS = 300, 120
BUDGET, START, FIRST_RATE = 1000, np.array([-3.0, 1.0]), 0.01


@lru_cache(maxsize=1)
def _rows() -> tuple[Any, Any]:
    """Return 400 rows whose Hessian is H, and targets of size 1 whose best fit is θ = 0."""
    angle = np.repeat(np.linspace(0, 2 * np.pi, 200, endpoint=False), 2)
    circle = np.column_stack([np.cos(angle), np.sin(angle)])
    return circle * np.sqrt(2 * EIGENVALUES) @ DIRECTIONS.T, np.tile([1.0, -1.0], 200)


def _variance(scatter: float) -> float:
    """Return σ², the variance of the rows' gradients at the minimum."""
    X, y = _rows()
    return float(np.mean((scatter * y) ** 2 * np.sum(X**2, axis=1)))


@lru_cache(maxsize=2)
def _draws(count: int, runs: int) -> tuple[Any, Any]:
    """Return the features and the target of each run's rows, drawn with replacement."""
    X, y = _rows()
    rows = (np.random.default_rng(0).random((count, runs)) * len(y)).astype(int)
    return X[rows], y[rows]


@lru_cache(maxsize=8)
def _runs(
    start: tuple[float, ...], rate: float, scatter: float, size: int, steps: int, draws: Any
) -> tuple[Any, Any]:
    """Return θ and the excess loss, by step and run, for batches of `size` from `_draws`."""
    X, y = (each[: steps * size] for each in _draws(*draws))
    X, y = X.reshape(steps, size, -1, 2), scatter * y.reshape(steps, size, -1, 1)
    # A batch's gradient is linear in θ, so its three parts can be averaged before the run.
    batches = zip(*((X * part).mean(axis=1) for part in (X[..., :1], X[..., 1:], y)), strict=True)

    def gradient(theta: Any) -> Any:
        first, second, constant = next(batches)
        return first * theta[:, :1] + second * theta[:, 1:] - constant

    path = path_of(gradient, np.tile(start, (X.shape[2], 1)), steps, rate)
    a, b = path[..., 0], path[..., 1]
    return path, (H[0, 0] * a * a + 2 * H[0, 1] * a * b + H[1, 1] * b * b) / 2


@lab(
    "A cloud of runs",
    alt="""120 runs of SGD leave one start and form a cloud round the minimum. Beside it, their mean
    excess loss falls and then stays level, on the predicted noise floor.""",
    presets={
        "Half the rate": {"rate": 0.05, "scatter": 2},
        "Twice the rate": {"rate": 0.2, "scatter": 2},
        "No noise": {"scatter": 0},
    },
    solutions=[{"rate": 0.03}, {"rate": 0.6}],
    start=Points("start", (-3, 1)),
    rate=Slider("learning rate α", 0.004, 0.8, 0.1, log=True),
    scatter=Slider("size of the residuals", 0, 3, 2, step=0.1),
    step=Steps("step", 0, STEPS, 150, seconds=0.04),
)
def cloud_of_runs(start: Any, rate: float, scatter: float, step: int) -> Picture:
    """Each dot is one run of SGD. Play the steps from 0, and then change the rate."""
    path, excess = _runs(tuple(start), rate, scatter, 1, STEPS, (STEPS, RUNS))
    mean, floor, colour = excess.mean(axis=1), rate * _variance(scatter) / 4, COLOURS["sgd"]

    axes = Axis("first parameter", -3.6, 2.4), Axis("second parameter", -2.4, 2.6)
    cloud = bowl(f"{RUNS} runs at step {step}", *axes, H)
    one, now = path[: step + 1, 0], path[step]
    cloud.line(one[:, 0], one[:, 1], RED, width=0.8, opacity=0.55, label="one run")
    cloud.points(now[:, 0], now[:, 1], colour, size=2.75, opacity=0.85)
    ring = np.exp(1j * np.linspace(0, 2 * np.pi, 50))
    level = DIRECTIONS * np.sqrt(2 * floor / EIGENVALUES) @ [ring.real, ring.imag]
    cloud.line(level[0], level[1], INK, width=1.2, dash=True)
    star(cloud)
    cloud.drag("start")

    curve = Panel("Excess loss", Axis("step", 0, STEPS), Axis("", 1e-3, 30, log=True))
    curve.line(np.arange(step + 1), excess[: step + 1, 0], RED, width=0.8, opacity=0.4)
    curve.line(np.arange(STEPS + 1), mean, colour, width=2.2, label="mean of the runs")
    curve.rule(y=floor, colour=INK, width=1.2, label="predicted floor, ασ²/4")
    curve.drag(x="step", at=18, colour=colour)

    late = mean[-50:].mean()
    return Picture(
        cloud,
        curve,
        readout=f"Predicted floor {amount(floor)}. Measured in the last 50 steps: {amount(late)}.",
        challenges={
            "With residuals of 2 or more and a distant start, stay below 0.1 from step 160.": (
                scatter >= 2 and np.hypot(*start) >= 3 and arrival(mean, 0.1) <= 160
            ),
            "Break the prediction: raise the rate until the floor is twice as high as it says.": (
                rate > 0.1 and scatter > 0 and late > 2 * floor
            ),
        },
    )


def _predicted(size: Any, rate: Any, overhead: int) -> Any:
    """Return the excess loss when the time is up: what is left of the start, plus the noise."""
    total, steps = 0, BUDGET / (size + overhead)
    for eigenvalue, z in zip(EIGENVALUES, START @ DIRECTIONS, strict=True):
        left = ((1 - rate * eigenvalue) ** 2) ** steps
        floor = rate * _variance(2) * eigenvalue / EIGENVALUES.sum() / size
        total += eigenvalue * z**2 / 2 * left + floor / (4 - 2 * rate * eigenvalue) * (1 - left)
    return np.where(rate * EIGENVALUES.max() < 2, total, np.nan)


@lab(
    "Batch size and rate",
    alt="""A map of the final loss over batch size and learning rate has a diagonal valley, which
    ends at the stability limit. Beside it, a mini-batch run's loss is compared with SGD's.""",
    presets={
        "Same rate as SGD": {"size": 16, "rate": FIRST_RATE, "linear": False},
        "Linear scaling": {"size": 16, "linear": True},
        "Too far": {"size": 150, "linear": True},
        "Costly steps": {"size": 16, "linear": True, "overhead": 20},
    },
    solutions=[{"size": 50, "linear": True}, {"overhead": 20, "size": 45, "rate": 0.4}],
    size=Slider("batch size b", 2, 300, 16, log=True, integer=True),
    rate=Slider("learning rate α", 0.003, 3, 0.03, log=True, when={"linear": [False]}),
    linear=Switch("tie the rate to b: α = 0.01 b"),
    overhead=Slider("overhead of a step, in rows", 0, 40, 0, integer=True),
)
def batch_and_rate(size: int, rate: float, linear: bool, overhead: int) -> Picture:
    """You have time to read 1,000 rows. Drag the dot over the map to choose how to spend it."""
    rate, colour = FIRST_RATE * size if linear else rate, COLOURS["mini-batch"]
    axes = Axis("batch size b", 1, 300, log=True), Axis("rate α", 0.003, 3, log=True)
    chart = Panel("Predicted final loss: darker is lower", *axes)
    chart.surface(_predicted(*chart.grid(56), overhead), levels=6)
    limit = 2 / EIGENVALUES.max()
    chart.band([1, 300], limit, 3, RED, opacity=0.18)
    chart.text(1, 2, "beyond the stability limit", anchor="start", dx=6, size=11)
    chart.line(
        [1, 300], [FIRST_RATE, 300 * FIRST_RATE], INK, width=1, dash=True, label="α = 0.01 b"
    )
    chart.points(1.06, FIRST_RATE, COLOURS["sgd"], size=5)
    chart.drag(x="size", y=None if linear else "rate", at=rate, colour=colour)

    curve = Panel("Excess loss", Axis("time, in rows", 0, BUDGET), Axis("", 3e-3, 30, log=True))
    ends = {}
    for name, label, b, alpha in [
        ("sgd", "SGD at α = 0.01", 1, FIRST_RATE),
        ("mini-batch", "your batches", size, rate),
    ]:
        steps = BUDGET // (b + overhead)
        mean = _runs(tuple(START), alpha, 2, b, steps, (BUDGET, 24))[1].mean(axis=1)
        time, dots = np.arange(steps + 1) * (b + overhead), 2.5 * (steps <= 70)
        curve.line(time, mean, COLOURS[name], width=1.8, dots=dots, label=label)
        ends[name] = mean[-1]
    mine, sgd = ends["mini-batch"], ends["sgd"]
    return Picture(
        chart,
        curve,
        readout=f"{steps} steps at α = {rate:.2g} end at {amount(mine)}; SGD at {amount(sgd)}.",
        challenges={
            "With no overhead, end within twice SGD's loss in 20 steps or fewer.": (
                overhead == 0 and steps <= 20 and mine < 2 * sgd
            ),
            "With an overhead of 20 rows or more, end below 0.04.": overhead >= 20 and mine < 0.04,
        },
    )
