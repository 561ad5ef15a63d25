"""Chapters 1 and 2: a line fitted to five points, by all the rows at once and by one at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ravine.descent.rules import plain_step
from ravine.labs import Axis, Code, Panel, Picture, Points, Slider, Steps, lab
from ravine.labs.descent.parts import amount, bowl, distances, path_of, star, trail
from ravine.palette import COLOURS, GREY, INK, RED

DATA = [(-2.2, 0.8), (-0.6, 2.9), (0.8, 2.4), (1.8, 4.9), (2.6, 4.4)]
ON_A_LINE = [(x, 2.5 + 0.8 * x) for x, _ in DATA]
ENDS = np.array([-4.0, 4.0])
GD_STEPS, SGD_STEPS = 20, 60


def _problem(data: Any) -> tuple[Any, Any, Any]:
    """Return X, y and the best slope and intercept."""
    X, y = np.column_stack([data[:, 0], np.ones(len(data))]), data[:, 1]
    return X, y, np.linalg.lstsq(X, y, rcond=None)[0]


def _panels(X: Any, best: Any) -> tuple[Panel, Panel]:
    rows = Panel("The data, and the line", Axis("feature x", -4, 4), Axis("target y", -2, 7))
    rows.line(ENDS, best[0] * ENDS + best[1], GREY, width=1.2, dash=True, label="best line")
    axes = Axis("slope", -2.6, 4), Axis("intercept", -1.2, 5)
    return rows, bowl("The loss of every line", *axes, X.T @ X / len(X), best)


@lab(
    "Fit a line",
    alt="""Five points and a line that moves towards the best fit. Beside them, the same steps as a
    path across the contours of the loss, over slope and intercept.""",
    presets={
        "Small steps": {"rate": 0.05, "step": GD_STEPS},
        "Overshoot": {"rate": 0.55, "step": GD_STEPS},
        "All to one side": {
            "data": [(1.6, 3), (2, 4.2), (2.4, 3.8), (2.8, 5), (3.2, 4.9)],
            "rate": 0.2,
        },
    },
    solutions=[
        {"data": [(-3.8, 0), (-3.5, 1), (3.4, 4), (3.6, 5), (3.8, 6)], "rate": 0.2},
        {"data": [(-1.4, 1), (-0.7, 2), (0, 3), (0.7, 3), (1.4, 4)], "rate": 1},
    ],
    data=Points("data", DATA),
    start=Points("start", (-1.5, -0.5)),
    rate=Slider("learning rate α", 0.01, 1.2, 0.2, step=0.01),
    step=Steps("steps taken", 0, GD_STEPS, 4),
    rule=Code("the package's `plain_step`", plain_step),
)
def fit_a_line(data: Any, start: Any, rate: float, step: int, rule: Callable[..., Any]) -> Picture:
    """Play the steps. Then drag the data, or the start, and watch the loss change shape."""
    X, y, best = _problem(data)
    path = path_of(lambda theta: X.T @ (X @ theta - y) / len(y), start, GD_STEPS, rate, rule=rule)
    rows, surface = _panels(X, best)
    colour, lines = COLOURS["gd"], path[: step + 1, :1] * ENDS + path[: step + 1, 1:]
    rows.line(ENDS, lines, colour, width=1, opacity=0.25)
    rows.segments(X[:, 0], y, X[:, 0], X @ path[step], RED, width=1.5, label="residuals")
    rows.line(ENDS, lines[-1], colour, width=2.5)
    rows.drag("data")
    surface.line(path[:, 0], path[:, 1], colour, width=1, opacity=0.3)
    trail(surface, path[: step + 1], colour, "gradient descent")
    star(surface, best)
    surface.drag("start", colour=colour)

    now, lowest = (np.mean((X @ theta - y) ** 2) / 2 for theta in (path[step], best))
    left = distances(path, best)
    return Picture(
        rows,
        surface,
        readout=f"At step {step} the loss is {amount(now)}. The lowest possible is {lowest:.2f}.",
        challenges={
            "Move the data so that the run flies off at a rate of 0.2 or less.": (
                rate <= 0.2 and left[-1] > 3
            ),
            "Get nine tenths of the way to the star in one step. Round contours help.": (
                left[1] < 0.1
            ),
        },
        narrow=("A/B", 440),
    )


@lab(
    "One row at a time",
    alt="""SGD fits a line to five points. Over slope and intercept, each row is a straight line,
    and each step heads straight for the line of the row that was drawn.""",
    presets={
        "Low rate": {"rate": 0.04, "step": SGD_STEPS},
        "High rate": {"rate": 0.25, "step": SGD_STEPS},
    },
    solutions=[{"data": ON_A_LINE, "rate": 0.2}, {"rate": 0.56}],
    data=Points("data", DATA),
    start=Points("start", (-1.5, -0.5)),
    rate=Slider("learning rate α", 0.01, 0.7, 0.12, step=0.01),
    step=Steps("steps taken", 1, SGD_STEPS, 8, seconds=0.5),
)
def one_row_at_a_time(data: Any, start: Any, rate: float, step: int) -> Picture:
    """Step through the run, and watch the row that is drawn. Then drag the data."""
    X, y, best = _problem(data)
    order = (np.random.default_rng(3).random(SGD_STEPS) * len(y)).astype(int)
    draws = iter(order)

    def row_gradient(theta: Any) -> Any:
        i = next(draws)
        return (X[i] @ theta - y[i]) * X[i]

    path = path_of(row_gradient, start, SGD_STEPS, rate)
    full = path_of(lambda theta: X.T @ (X @ theta - y) / len(y), start, SGD_STEPS, rate)
    i, before, after, colour = order[step - 1], path[step - 1], path[step], COLOURS["sgd"]

    rows, surface = _panels(X, best)
    rows.line(ENDS, before[0] * ENDS + before[1], colour, width=1.2, opacity=0.45)
    rows.line(ENDS, after[0] * ENDS + after[1], colour, width=2.5)
    rows.points(X[i, 0], y[i], RED, shape="ring", size=13)
    rows.drag("data")
    exact = y[:, None] - X[:, :1] * ENDS  # the intercept at which each slope fits each row
    surface.line(ENDS, exact, INK, width=1, opacity=0.35)
    surface.line(ENDS, exact[i], RED, width=1.8, label="fits the drawn row exactly")
    trail(surface, full[: step + 1], COLOURS["gd"], "GD", width=0.9)
    trail(surface, path[: step + 1], colour, "SGD")
    surface.arrow(before[0], before[1], after[0], after[1], INK)
    star(surface, best)
    surface.drag("start", colour=colour)

    old, new = (X[i] @ theta - y[i] for theta in (before, after))
    left = distances(path, best)
    said = f"Step {step} takes its row's residual from {old:z.2f} to {new:z.2f}."
    return Picture(
        rows,
        surface,
        readout=said if abs(old) < 1e4 else "SGD has diverged.",
        challenges={
            "Move the data so that SGD comes to rest on the star, at a rate of 0.1 or more.": (
                rate >= 0.1 and left[-15:].max() < 0.02
            ),
            "Make SGD diverge at a rate at which GD converges.": (
                left[-15:].max() > 10 and distances(full, best)[-1] < 0.1
            ),
        },
        narrow=("A/B", 440),
    )
