"""Chapter 3: momentum in a ravine."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ravine.descent import minimize
from ravine.descent.rules import momentum_step
from ravine.labs import Axis, Code, Panel, Picture, Points, Slider, lab
from ravine.palette import COLOURS, INK

STEPS = 100
CLOSE = 0.01  # of the starting distance
TURN = np.radians(20)
AXES = np.array([[np.cos(TURN), -np.sin(TURN)], [np.sin(TURN), np.cos(TURN)]])  # floor, walls


def _arrival(left: Any) -> int | None:
    """Return the step from which the distance stays below CLOSE, if there is one."""
    last_far = int(np.flatnonzero(~(left < CLOSE))[-1])
    return last_far + 1 if last_far < len(left) - 1 else None


def _outcome(name: str, left: Any) -> str:
    if steps := _arrival(left):
        return f"{name} arrives in {steps} steps."
    return f"{name} ends {left[-1]:.0%} away." if left[-1] < 10 else f"{name} diverges."


@lab(
    "Momentum in a ravine",
    alt="""Two paths in a narrow valley. Gradient descent zigzags and then creeps along the floor,
    while momentum reaches the minimum. Beside them, each path's distance from the minimum.""",
    presets={
        "No momentum": {"momentum": 0},
        "Too much": {"rate": 0.3, "momentum": 0.95},
        "Too fast for GD": {"rate": 2.2, "momentum": 0.6},
    },
    solutions=[{"kappa": 50, "rate": 2.9, "momentum": 0.6}, {"rate": 3.2, "momentum": 0.75}],
    start=Points("start", (-3.4, 0.6)),
    rate=Slider("learning rate α", 0.05, 4, 1.8),
    momentum=Slider("momentum γ", 0, 0.99, 0.7, step=0.01),
    kappa=Slider("condition number κ", 1, 300, 100, log=True, integer=True),
    step=Code("the package's `momentum_step`", momentum_step),
)
def momentum(
    start: Any, rate: float, momentum: float, kappa: int, step: Callable[..., Any]
) -> Picture:
    """Drag the start, or move a slider. To arrive is to stay within 1% of the first distance."""
    H = AXES @ np.diag([1 / kappa, 1]) @ AXES.T
    if not start.any():
        start = np.array([1e-3, 0])

    def path_of(**rule: Any) -> Any:
        settings: dict[str, Any] = {"steps": STEPS, "learning_rate": rate, "check": False}
        return minimize(lambda theta: H @ theta, start, **settings, **rule).path

    paths = {"gd": path_of(), "momentum": path_of(rule=step, momentum=momentum)}
    left = {name: np.hypot(*path.T) / np.hypot(*start) for name, path in paths.items()}

    valley = Panel(
        "100 steps towards the star", Axis("θ₁", -4.2, 2.4), Axis("θ₂", -2.9, 1.7), equal=True
    )
    x, y = valley.grid()
    valley.surface(H[0, 0] * x**2 + 2 * H[0, 1] * x * y + H[1, 1] * y**2)
    distance = Panel("Distance left", Axis("step", 0, STEPS), Axis("", 1e-4, 10, log=True))
    distance.rule(y=CLOSE)
    distance.text(0, CLOSE, "1%", anchor="start", dx=4, dy=-8, size=11)
    for name, label, width in [("momentum", "momentum", 1.8), ("gd", "gradient descent (GD)", 0.9)]:
        x, y = paths[name].T
        valley.line(x, y, COLOURS[name], width=width, dots=width + 0.5, label=label)
        valley.points(x[-1], y[-1], COLOURS[name], size=5)
        distance.line(np.arange(len(left[name])), left[name], COLOURS[name])
    valley.points(0, 0, INK, shape="star", size=6)
    valley.drag("start")

    arrives = _arrival(left["momentum"]) or np.inf
    on_the_floor = abs(start @ AXES[:, 0]) >= abs(start @ AXES[:, 1])
    return Picture(
        valley,
        distance,
        readout=f"{_outcome('Momentum', left['momentum'])} {_outcome('GD', left['gd'])}",
        challenges={
            "With κ at 50 or more, start further along than across, and arrive within 25 steps.": (
                kappa >= 50 and on_the_floor and arrives <= 25
            ),
            "Arrive with a learning rate above 3. GD diverges at any rate above 2.": (
                rate > 3 and arrives <= STEPS
            ),
        },
        wide=("AAAAABBB", 330),
        narrow=("A/A/A/B/B", 400),
    )
