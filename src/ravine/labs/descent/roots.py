"""Chapter 3: the two roots that govern each direction under momentum."""

from typing import Any

import numpy as np

from ravine.labs import Axis, Panel, Picture, Slider, lab
from ravine.labs.descent.parts import TINTS, path_of
from ravine.palette import BLUE, COLOURS, GREY, INK, SKY

STEPS = 60


def _roots(scaled: Any, momentum: Any) -> Any:
    """Solve s² - (1 + γ - αλ) s + γ = 0, given αλ."""
    a = (1 + momentum - scaled) / 2
    gap = np.sqrt(a**2 - momentum + 0j)
    return np.array([a + gap, a - gap])


def _factor(scaled: Any, momentum: Any) -> Any:
    return abs(_roots(scaled, momentum)).max(axis=0)


def _damping(scaled: float, momentum: float) -> str:
    if _factor(scaled, momentum) >= 1:
        return "does not converge"
    inside = (1 - momentum**0.5) ** 2 < scaled < (1 + momentum**0.5) ** 2
    return "is in the band" if inside else "is outside the band"


@lab(
    "The roots and the band",
    alt="""Four linked views of momentum: a map of its speed over rate and momentum, the roots in
    the complex plane, the level band of the convergence factor, and the error at each step.""",
    presets={
        "GD": {"rate": 1.8, "momentum": 0, "kappa": 100},
        "Overdamped": {"rate": 1.8, "momentum": 0.5, "kappa": 100},
        "Critical": {"rate": 1.8, "momentum": 0.75, "kappa": 100},
        "Underdamped": {"rate": 1.8, "momentum": 0.92, "kappa": 100},
    },
    solutions=[{"kappa": 500, "momentum": 0.9}, {"rate": 3.25, "momentum": 0.68}],
    rate=Slider("learning rate α", 0.05, 4, 1.8, step=0.01),
    momentum=Slider("momentum γ", 0, 0.99, 0.5, step=0.01),
    kappa=Slider("condition number κ", 2, 1000, 100, log=True, integer=True),
)
def roots_and_band(rate: float, momentum: float, kappa: int) -> Picture:
    """Drag the dot over the map, and watch the roots meet and move onto the dashed circle."""
    eigenvalues = np.array([1 / kappa, 1])
    chart = Panel("Darker is faster", Axis("rate α", 0, 4), Axis("momentum γ", 0, 1))
    rates, momenta = chart.grid(80)
    slowest = np.maximum(_factor(rates / kappa, momenta), _factor(rates, momenta))
    speed = -np.log(np.where(slowest < 1, slowest, np.nan))
    chart.heatmap(speed, 0, ramp=("#FFFFFF", SKY, BLUE), smooth=True)
    chart.band([2, 4], 0, [0, 1], GREY, opacity=0.22)
    chart.text(4, 0.1, "diverges", anchor="end", dx=-4, size=11)
    chart.drag(x="rate", y="momentum", colour=COLOURS["momentum"])

    across, up = Axis("real", -1.3, 1.3, ticks=(-1, 0, 1)), Axis("", -1.1, 1.1, ticks=(-1, 0, 1))
    plane = Panel("The roots", across, up, equal=True)
    ring, radius = np.exp(1j * np.linspace(0, 2 * np.pi, 60)), momentum**0.5
    plane.line(ring.real, ring.imag, GREY, width=1)
    plane.line(radius * ring.real, radius * ring.imag, INK, width=1, dash=True, label="radius √γ")

    band = Panel("Convergence factor", Axis("α × curvature", 1e-3, 5, log=True), Axis("", 0, 1.15))
    edges = np.clip([(1 - radius) ** 2, (1 + radius) ** 2], 1e-3, 5)
    scaled = np.sort(np.r_[np.geomspace(1e-3, 5, 120), edges])
    band.band(edges, 0, 1.15, COLOURS["momentum"], opacity=0.1, label="the band")
    band.line(scaled, _factor(scaled, momentum), COLOURS["momentum"])

    errors = Panel("Error z", Axis("step", 0, STEPS), Axis("", -1.5, 1.5))
    path = path_of(lambda z: eigenvalues * z, [1, 1], STEPS, rate, momentum=momentum)
    for j, (name, tint) in reversed(list(enumerate(TINTS.items()))):
        product = rate * eigenvalues[j]
        roots = _roots(product, momentum)
        plane.points(roots.real, roots.imag, tint, size=4.5, label=name)
        band.points(max(product, 1e-3), min(_factor(product, momentum), 1.15), tint, size=5)
        errors.line(np.arange(STEPS + 1), path[:, j], tint, width=2.4 - 1.2 * j)

    factors = _factor(rate * eigenvalues, momentum)
    states = [_damping(rate * eigenvalue, momentum) for eigenvalue in eigenvalues]
    return Picture(
        chart,
        plane,
        band,
        errors,
        readout=f"Flat {states[0]}: factor {factors[0]:.3f}. Steep {states[1]}: {factors[1]:.3f}.",
        challenges={
            "With κ at 500 or more, get both directions into the band.": (
                kappa >= 500 and set(states) == {"is in the band"}
            ),
            "With κ at 100 or more, get both factors below 0.84.": (
                kappa >= 100 and factors.max() < 0.84
            ),
        },
        wide=("AB/CD", 420),
    )
