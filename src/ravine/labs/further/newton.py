"""Chapter 20: the line search, and the quadratic models of Newton's method and L-BFGS."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ravine.descent.second_order.inverse import Inverse
from ravine.descent.second_order.steps import (
    DECREASE,
    FLATTEN,
    MEMORY,
    first_guess,
    line_search,
    two_loop,
)
from ravine.labs import Axis, Choice, Panel, Picture, Points, Slider, Steps, lab
from ravine.labs.descent import parts
from ravine.palette import COLOURS, GREEN, GREY, INK

STEPS = 30
SHARE = 0.75  # of the leaf's labels are 1
NAMES = {"gd": "GD", "lbfgs": "L-BFGS", "newton": "Newton"}


def _leaf_loss(score: Any) -> Any:
    return np.logaddexp(0, score) - SHARE * score


def _probability(score: Any) -> Any:
    return np.exp(-np.logaddexp(0, -score))


@lab(
    "A line search",
    alt="""The change in a loss against the step length. A shaded range of lengths is acceptable.
    The first one tried lies beyond it, where the loss has risen, and the second lies inside.""",
    presets={"Near the minimum": {"score": 0}, "Timid": {"score": -3, "rate": 0.012}},
    solutions=[{"score": 0}, {"score": -6}, {"rate": 0.012}],
    score=Slider("starting score", -6, 0.5, -3, step=0.1),
    rate=Slider("first α tried", 0.01, 3, 1, log=True),
)
def a_line_search(score: float, rate: float) -> Picture:
    """Move the start, or the first step length α. A length of 1 is the whole Newton step."""
    p = _probability(score)
    direction, tried = (SHARE - p) / (p * (1 - p)), []

    def change(at: Any) -> Any:
        return _leaf_loss(score + at * direction) - _leaf_loss(score)

    def slope(at: Any) -> Any:
        return (_probability(score + at * direction) - SHARE) * direction

    def noted(at: float) -> float:
        tried.append(at)
        return float(change(at))

    found = line_search(noted, slope, rate)
    rates = np.geomspace(0.003, 4, 300)
    good = rates[
        (change(rates) <= DECREASE * rates * slope(0)) & (slope(rates) >= FLATTEN * slope(0))
    ]
    depth = _leaf_loss(score) - _leaf_loss(np.log(SHARE / (1 - SHARE)))
    low, high = -1.25 * depth, 1.5 * depth

    panel = Panel(
        "The loss along the Newton direction",
        Axis("step length α", 0.003, 4, log=True),
        Axis("change in the loss", low, high),
    )
    panel.band(good[[0, -1]], low, high, GREEN, opacity=0.15, label="both conditions hold")
    panel.rule(y=0)
    panel.line(rates, np.minimum(change(rates), 2 * high), INK, label="the loss")
    heights = np.minimum(change(np.array(tried)), 0.93 * high)
    if len(tried) > 1:
        panel.points(tried[:-1], heights[:-1], GREY, size=5, label="rejected")
    panel.points(found, heights[-1], COLOURS["newton"], size=6, label="accepted")
    for number, (at, height) in enumerate(zip(tried, heights, strict=True), 1):
        panel.text(at, height, str(number), dx=-10, dy=14 if height < 0.8 * high else -4)
    return Picture(
        panel,
        readout=f"The whole step is {direction:.1f} long. "
        f"Try {len(tried)} is accepted, with α = {found:.2g}.",
        challenges={
            "Have the whole Newton step accepted.": found == 1,
            "Make the search halve α four times.": found <= rate / 16,
            "Make the search double α three times.": found >= 8 * rate,
        },
    )


def _surface(bend: float, steepness: float) -> tuple[Callable[..., Any], ...]:
    """Return J = ½ (x - 1)² + ½ k (y - 1 - c (x² - 1))², its gradient and its Hessian."""

    def height(theta: Any) -> Any:
        return theta[1] - 1 - bend * (theta[0] ** 2 - 1)

    def loss(theta: Any) -> Any:
        return ((theta[0] - 1) ** 2 + steepness * height(theta) ** 2) / 2

    def gradient(theta: Any) -> Any:
        across = np.array([-2 * bend * theta[0], 1])
        return np.array([theta[0] - 1, 0]) + steepness * height(theta) * across

    def hessian(theta: Any) -> Any:
        across = np.array([-2 * bend * theta[0], 1])
        along = 1 - 2 * bend * steepness * height(theta)
        return np.diag([along, 0]) + steepness * np.outer(across, across)

    return loss, gradient, hessian


def _downhill(theta: Any, gradient: Any, learning_rate: float, objective: Any) -> Any:
    return objective.search(theta, -gradient, learning_rate)


def _learned_inverse(path: Any, gradient: Callable[[Any], Any]) -> Any:
    """Return L-BFGS's M at the end of a path."""
    slopes = np.array([gradient(theta) for theta in path])
    pairs = zip(np.diff(path, axis=0), np.diff(slopes, axis=0), strict=True)
    kept = [(s, u) for s, u in pairs if s @ u > 1e-300][-MEMORY:]
    scale = first_guess(slopes[-1], kept, 1.0)
    return np.array([two_loop(axis, kept, scale) for axis in np.eye(2)])


def _draw_model(panel: Panel, theta: Any, gradient: Any, M: Any, colour: str) -> None:
    """Draw the quadratic model's contour through θ, and the step to its lowest point."""
    lowest, turn = theta - M @ gradient, np.linspace(0, 2 * np.pi, 90)
    values, vectors = np.linalg.eigh(M * (gradient @ M @ gradient))
    root = vectors * np.sqrt(np.abs(values)) @ vectors.T
    x, y = lowest[:, None] + root @ [np.cos(turn), np.sin(turn)]
    panel.line(x, y, INK, width=1.2, dash=True, label="the model's contour")
    if np.hypot(*(lowest - theta)) > 0.05:
        panel.arrow(theta[0], theta[1], lowest[0], lowest[1], colour, width=1.2)


@lab(
    "Two quadratic models",
    alt="""A curved valley, and a path of a few steps along it. A dashed ellipse through the latest
    point shows the quadratic model. Beside it, the distance left for three methods.""",
    presets={"A quadratic": {"bend": 0, "step": 0}, "Newton's model": {"rule": "Newton"}},
    solutions=[{"bend": 0}, {"steepness": 1, "bend": 0.2}],
    start=Points("start", (-1.3, 1.1)),
    steepness=Slider("steepness of the walls", 1, 100, 12, log=True, integer=True),
    bend=Slider("bend of the valley", 0, 1, 0.8, step=0.05),
    rule=Choice("method", {"L-BFGS": "lbfgs", "Newton": "newton"}),
    step=Steps("steps taken", 0, STEPS, 9),
)
def quadratic_models(start: Any, steepness: int, bend: float, rule: str, step: int) -> Picture:
    """Drag the start, and step through. To arrive is to stay within 1% of the first distance."""
    loss, gradient, hessian = _surface(bend, steepness)
    rules: dict[str, Any] = {
        "gd": {"rule": _downhill},
        "lbfgs": {"rule": "lbfgs"},
        "newton": {"rule": "newton", "hessian": hessian},
    }
    paths = {
        name: parts.path_of(gradient, start, STEPS, 1, loss=loss, **rules[name]) for name in rules
    }
    left = {name: parts.distances(path, 1) for name, path in paths.items()}

    valley = Panel(
        f"{NAMES[rule]} at step {step}", Axis("θ₁", -2, 2), Axis("θ₂", -0.8, 2.4), equal=True
    )
    valley.surface(loss(valley.grid(48)))
    path = paths[rule][: step + 1]
    here = path[-1]
    if left[rule][step] > 1e-6:
        if rule == "newton":
            M = np.array([Inverse(hessian(here)).times(axis) for axis in np.eye(2)])
        else:
            M = _learned_inverse(path, gradient)
        _draw_model(valley, here, gradient(here), M, COLOURS[rule])
    parts.star(valley, (1, 1))
    parts.trail(valley, path, COLOURS[rule], width=2)
    valley.drag("start")

    distance = parts.distance_panel(STEPS)
    distance.rule(x=step)
    for name, label in NAMES.items():
        distance.line(
            np.arange(STEPS + 1), np.maximum(left[name], 1e-5), COLOURS[name], label=label
        )
    arrives = {name: parts.arrival(left[name]) for name in NAMES}
    return Picture(
        valley,
        distance,
        readout=" ".join(f"{label} {parts.outcome(left[name])}." for name, label in NAMES.items()),
        challenges={
            "Make Newton's method arrive in one step.": arrives["newton"] == 1,
            "With a bent valley, make GD arrive within 10 steps.": bend > 0 and arrives["gd"] <= 10,
        },
        wide=("AAAAABBB", 350),
        narrow=("A/A/A/B/B", 450),
    )
