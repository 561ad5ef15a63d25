"""Chapter 1: descent along the eigenvectors of a quadratic, and on any loss that can be typed."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ravine.labs import Axis, Formula, Panel, Picture, Points, Slider, lab
from ravine.labs.descent import parts
from ravine.labs.descent.parts import TINTS, path_of, trail
from ravine.palette import COLOURS, GREY, INK, PALETTE

STEPS = 30
SIDE = Axis("x", -1.8, 1.8), Axis("y", -1.8, 1.8)
STARTS = 40  # along each side
SEARCH = 60  # steps from each of them
BUMPY = "(x^2 - 1)^2 + (y^2 - 1)^2 + 0.5*x*y + 0.4*x - 0.2*y"
Loss = Callable[..., Any]


@lab(
    "Two directions, one rate",
    alt="""A path zigzags across oval contours, with the two eigenvectors drawn through the minimum.
    Beside it are each direction's factor at every rate, and the error along each at every step.""",
    presets={
        "Steep error gone at once": {"rate": 0.55, "c": 0.81},
        "Past the limit": {"rate": 1.12, "c": 0.81},
        "Near copies": {"rate": 0.9, "c": 0.97},
    },
    solutions=[{"c": 0.6, "rate": 1}, {"start": (-2, 2), "rate": 1.5, "c": 0.5}],
    start=Points("start", (-3.1, 0.6)),
    rate=Slider("learning rate α", 0.01, 1.6, 0.95, step=0.01),
    c=Slider("correlation c", 0, 0.99, 0.81, step=0.01),
)
def two_directions(start: Any, rate: float, c: float) -> Picture:
    """Drag the start, or the rate. To arrive is to stay within 1% of the first distance."""
    H = np.array([[1, c], [c, 1]])
    path = path_of(lambda theta: H @ theta, start, STEPS, rate)
    directions = {"flat": (1 - c, np.array([-1, 1])), "steep": (1 + c, np.array([-1, -1]))}

    axes = Axis("first parameter", -3.6, 3.6), Axis("second parameter", -3.6, 3.6)
    surface = parts.bowl(f"{STEPS} steps", *axes, H)
    factors = Panel("Each factor", Axis("rate α", 0, 1.6), Axis("", -1.6, 1.2, ticks=(-1, 0, 1)))
    factors.band([0, 1.6], -1, 1, GREY, opacity=0.12, label="the error shrinks")
    factors.rule(x=rate, colour=INK)
    errors = Panel("Error z along each", Axis("step", 0, STEPS), Axis("", -4, 4, ticks=(-3, 0, 3)))
    for name, (eigenvalue, q) in directions.items():
        tint, step, ends = TINTS[name], np.arange(STEPS + 1), np.array([-4, 4])
        surface.line(
            q[0] * ends, q[1] * ends, tint, width=1.8, label=f"{name}, curvature {eigenvalue:.2f}"
        )
        factors.line([0, 1.6], [1, 1 - 1.6 * eigenvalue], tint)
        factors.points(rate, 1 - rate * eigenvalue, tint, size=5)
        z = path @ q / np.sqrt(2)
        errors.line(step, z[0] * (1 - rate * eigenvalue) ** step, tint, width=1)
        errors.points(step, z, tint, size=2.25)
    trail(surface, path, COLOURS["gd"], "GD")
    parts.star(surface)
    surface.drag("start")
    factors.drag(x="rate", at=-1.35)

    left = parts.distances(path)
    said = f"Factors: flat {1 - rate * (1 - c):z.2f}, steep {1 - rate * (1 + c):z.2f}."
    return Picture(
        surface,
        factors,
        errors,
        readout=f"{said} The run {parts.outcome(left)}.",
        challenges={
            "With c at 0.5 or more, make the two factors equal in size. No rate does better.": (
                c >= 0.5 and abs(rate - 1) < 0.005
            ),
            "Find a start that gets ten times closer, for a while, with a factor below −1.": (
                rate * (1 + c) > 2 and left.min() < 0.1
            ),
        },
    )


def _slopes(loss: Loss) -> Callable[[Any], Any]:
    """Return the gradient by finite differences. A run that leaves the map far behind stops."""
    across, up = 1e-5 * np.array([[[1], [-1], [0], [0]], [[0], [0], [1], [-1]]])

    def gradient(theta: Any) -> Any:
        heights = loss(theta[0] + across, theta[1] + up)
        slopes = (heights[::2] - heights[1::2]) / 2e-5
        return np.where(np.isfinite(slopes) & (abs(theta).max(axis=0) < 5), slopes, 0)

    return gradient


@lru_cache(maxsize=4)
def _basins(loss: Loss, rate: float) -> tuple[Any, Any]:
    """Return where runs come to rest, and which of those places each start reaches, or NaN."""
    starts = np.reshape(Panel("", *SIDE).grid(STARTS), (2, -1))
    before, ends = path_of(_slopes(loss), starts, SEARCH, rate)[-2:]
    moving = np.hypot(*(ends - before)) / rate
    free = (abs(ends).max(axis=0) < 1.8) & np.isfinite(loss(*ends))
    minima: list[Any] = []
    basin = np.full(STARTS**2, np.nan)
    while len(minima) < 16 and (free & (moving < 0.02)).any():
        minima.append(ends[:, np.where(free, moving, np.inf).argmin()])
        near = free & (np.hypot(*(ends.T - minima[-1]).T) < 0.3)
        basin[near] = np.arctan2(*minima[-1]) // 0.7 % len(PALETTE)  # a colour that stays put
        free &= ~near
    return np.reshape(minima, (-1, 2)), basin.reshape(STARTS, STARTS)


@lab(
    "Which minimum?",
    alt="""Contours of a loss with four minima. The map is tinted by the minimum that each start
    reaches, and one path runs from near the centre to a minimum that is not the lowest.""",
    presets={
        "Four minima": {"loss": BUMPY, "rate": 0.05, "start": (0.25, 0.1)},
        "Egg box": {
            "loss": "0.3*(x^2 + y^2) - 0.3*cos(5*x) - 0.3*cos(5*y)",
            "rate": 0.08,
            "start": (1.6, -0.9),
        },
        "Convex": {"loss": "x^2 + y^2 + x*y", "rate": 0.1},
        "Long steps": {"loss": BUMPY, "rate": 0.19},
    },
    solutions=[{"start": (-0.5, 0.5)}, {"start": (1.7, -1.7), "rate": 0.17}],
    start=Points("start", (0.25, 0.1)),
    loss=Formula("loss", BUMPY),
    rate=Slider("learning rate α", 0.03, 0.3, 0.05, step=0.005),
)
def which_minimum(start: Any, loss: Loss, rate: float) -> Picture:
    """Drag the start across a border. Then raise the rate, or type a loss of your own."""
    minima, basin = _basins(loss, rate)
    path = path_of(_slopes(loss), start[:, None], SEARCH, rate)[..., 0]
    surface = Panel("Where each start ends", *SIDE, equal=True)
    z = loss(*surface.grid(44))
    surface.heatmap(basin, 0, len(PALETTE) - 1, ramp=PALETTE, opacity=0.3)
    if np.isfinite(z).any():
        levels = np.quantile(z[np.isfinite(z)], np.linspace(0.15, 0.95, 8) ** 2)
        surface.contours(z, levels, GREY, width=0.8, opacity=0.7)
    trail(surface, path, COLOURS["gd"], "GD")
    surface.points(
        minima[:, 0], minima[:, 1], INK, shape="star", size=6, label="where runs come to rest"
    )
    surface.drag("start")

    losses, depths = loss(*path.T), loss(*minima.T)
    curve = Panel("The loss on the way", Axis("step", 0, SEARCH), Axis(""))
    curve.points(np.full(len(depths), SEARCH - 2), depths, INK, shape="star", size=5)
    curve.rule(y=depths)
    curve.line(np.arange(SEARCH + 1), np.where(abs(losses) < 50, losses, np.nan), COLOURS["gd"])

    reached = np.hypot(*(minima - path[-1]).T) < 0.1
    bottom = min([np.min(z, where=np.isfinite(z), initial=np.inf), *depths])
    lowest = reached.any() and depths[reached].min() < bottom + 1e-3
    said = "This run does not come to rest on the map."
    if reached.any():
        said = f"This run ends at a loss of {losses[-1]:z.2f}. The lowest is {bottom:z.2f}."
    nearest = np.hypot(*(minima - start).T).argmin() if lowest else 0
    return Picture(
        surface,
        curve,
        readout=said,
        challenges={
            "Reach the lowest of several minima.": lowest and len(minima) > 1,
            "Use long steps to reach it from more than 3 away, past a nearer minimum.": (
                lowest and not reached[nearest] and np.hypot(*(path[-1] - start)) > 3
            ),
        },
        wide=("AAAAABBBB", 350),
        narrow=("A/A/B", 450),
    )
