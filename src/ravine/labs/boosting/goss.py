"""Chapter 11: which rows GOSS and MVS keep, and what sampling does to the gain."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from ravine.boosting.gain import split_gain
from ravine.boosting.sampling import goss_sample, mvs, uniform_sample
from ravine.compiled import uncompiled
from ravine.labs import Axis, Choice, Code, Panel, Picture, Slider, Steps, lab
from ravine.labs.code import source_of
from ravine.palette import BLUE, COLOURS, INK, LIGHT

ROWS = 200
DRAWS = 400
SAMPLES = 150
GOSS, UNIFORM = COLOURS["goss"], COLOURS["uniform"]


def _noise(n_rows: int, tails: float) -> Any:
    """Return numbers of mean square 1, half negative. At `tails` = 1 they are normal."""
    normal = np.random.default_rng(4).normal(size=n_rows)
    noise = np.sign(normal) * abs(normal) ** tails
    return noise / np.sqrt(np.mean(noise**2))


def _gradients(tails: float) -> Any:
    """The largest are negative and most others positive, as when a minority of flights are late."""
    size = abs(_noise(ROWS, tails))
    return np.where((size > np.quantile(size, 0.8)) | (np.arange(ROWS) % 4 == 0), -size, size)


@lru_cache(maxsize=4)
def _weights(sample: Callable[..., Any], tails: float, a: float, b: float) -> Any:
    rng, gradient = np.random.default_rng(0), _gradients(tails)
    drawn = [np.asarray(sample(gradient.copy(), a, b, rng), dtype=float) for _ in range(DRAWS)]
    if any(u.shape != (ROWS,) or not np.all((u >= 0) & (u < np.inf)) for u in drawn):
        raise ValueError(f"goss_sample must return {ROWS} finite weights, none negative.")
    return np.array(drawn)


@lru_cache(maxsize=4)
def _mvs_weights(tails: float, share: float) -> Any:
    """Draw with the package's probabilities, but by NumPy, which is far quicker in a browser."""
    g, h = _gradients(tails)[None], np.ones((1, ROWS))
    size = mvs.mvs_sizes(g, h, mvs.typical_value(*mvs.mvs_totals(g, h)))
    q = np.minimum(1, size / uncompiled(mvs.mvs_threshold)(mvs.mvs_summary, size, share * ROWS))
    return (np.random.default_rng(0).random((DRAWS, ROWS)) < q) / q


@lru_cache(maxsize=4)
def _uniform_weights(n_kept: int) -> Any:
    rng = np.random.default_rng(0)
    return np.array([uniform_sample(ROWS, n_kept / ROWS, rng) for _ in range(DRAWS)])


@lab(
    "Sample the rows",
    alt="""Two hundred gradients: the largest are all kept, and a few of the rest are drawn and
    enlarged. Beside them, GOSS's estimates of their sum cluster more tightly round the true sum
    than those of uniform sampling.""",
    presets={"Similar sizes": {"tails": 0.1}, "No top": {"a": 0, "b": 0.3}},
    solutions=[
        {"a": 0.27, "b": 0.01, "tails": 0.5},
        {"sample": source_of(goss_sample).replace("= len(others) / n_drawn", "= 1")},
    ],
    method=Choice("method", ["GOSS", "MVS"]),
    a=Slider("top share a", 0, 0.5, 0.2, step=0.01, when={"method": ["GOSS"]}),
    b=Slider("drawn share b", 0.01, 0.45, 0.1, step=0.01, when={"method": ["GOSS"]}),
    share=Slider("share kept", 0.05, 0.95, 0.3, step=0.01, when={"method": ["MVS"]}),
    tails=Slider("heavy tails", 0.1, 3, 1.6, step=0.1),
    draw=Steps("sample", 1, 20, 1, seconds=0.6),
    sample=Code("the package's `goss_sample`", goss_sample, folded=True, when={"method": ["GOSS"]}),
)
def sample_the_rows(
    method: str,
    a: float,
    b: float,
    share: float,
    tails: float,
    draw: int,
    sample: Callable[..., Any],
) -> Picture:
    """Move the shares, or edit the sampler. Uniform sampling gets the same number of rows."""
    gradient, own_colour = _gradients(tails), COLOURS[method.lower()]
    weights = _weights(sample, tails, a, b) if method == "GOSS" else _mvs_weights(tails, share)
    n_kept = max(1, round(np.count_nonzero(weights) / DRAWS))
    G, by_method, by_uniform = (
        gradient.sum(),
        weights @ gradient,
        _uniform_weights(n_kept) @ gradient,
    )

    u, place = weights[draw - 1], np.arange(ROWS)
    rows = Panel("One sample: area shows weight", Axis("row", -5, ROWS + 5), Axis("gradient g"))
    for chosen, colour, name in [
        (u == 0, LIGHT, "skipped"),
        (u == 1, BLUE, "weight 1"),
        ((u != 0) & (u != 1), own_colour, "reweighted"),
    ]:
        size = 2.2 * np.sqrt(np.clip(u[chosen], 1, 80))
        rows.points(place[chosen], gradient[chosen], colour, size=size, opacity=0.8, label=name)
    reach = 1.05 * max(abs(by_method - G).max(), abs(by_uniform - G).max(), 1)
    edges = np.linspace(G - reach, G + reach, 32)
    sums = Panel(f"{DRAWS} samples", Axis("estimate of G", edges[0], edges[-1]), Axis("samples", 0))
    for estimates, colour, name in [
        (by_uniform, UNIFORM, "uniform"),
        (by_method, own_colour, method),
    ]:
        counts = np.histogram(estimates, edges)[0]
        sums.boxes(edges[:-1], 0, edges[1:], counts, colour, opacity=0.5, label=name)
    sums.rule(x=G, colour=INK, label="true G")

    ratio, miss = by_method.var() / max(by_uniform.var(), 1e-9), abs(by_method.mean() - G)
    return Picture(
        rows,
        sums,
        readout=f"{n_kept} rows kept. G is {G:.0f}, and {method} averages {by_method.mean():.0f}."
        + (f" Its variance is {ratio:.2f} times uniform sampling's." if n_kept < ROWS else ""),
        challenges={
            "Make GOSS's variance over 1.5 times that of uniform sampling.": (
                method == "GOSS" and ratio > 1.5
            ),
            "Edit GOSS so that drawn rows get the weight 1. See the estimates miss G.": (
                weights.max() == 1 and miss > 3 * by_method.std() + 1e-6
            ),
        },
        wide=("AB", 290),
        narrow=("A/B", 420),
    )


@lru_cache(maxsize=4)
def _gain_curves(n_rows: int, step: float, tails: float, a: float) -> tuple[Any, Any]:
    """Return thresholds, and the gains at them: from all the rows, then from each sample."""
    gradient = _noise(n_rows, tails) + step * np.where(np.arange(n_rows) < 0.6 * n_rows, 0.4, -0.6)
    rng, thresholds = np.random.default_rng(0), np.arange(2, 39) / 40
    weights = np.array(
        [np.ones(n_rows), *(goss_sample(gradient, a, 0.3 - a, rng) for _ in range(SAMPLES))]
    )
    G: Any = np.cumsum(weights * gradient, axis=1)
    H: Any = np.cumsum(weights, axis=1)
    left = np.round(thresholds * n_rows).astype(int) - 1
    return thresholds, split_gain(G[:, left], H[:, left], G[:, -1:], H[:, -1:], 1.0)


@lab(
    "The gain from a sample",
    alt="""The gain at each threshold from all the rows has one peak. The curves from samples
    scatter round it, their mean lies above it, and many peak at another threshold.""",
    presets={"No real step": {"step": 0}, "Uniform sampling": {"a": 0}},
    solutions=[{"n_rows": 5000, "step": 0.3}, {"tails": 3, "a": 0.15, "n_rows": 1000, "step": 0.3}],
    n_rows=Slider("rows in the node, n", 100, 5000, 600, log=True, integer=True),
    step=Slider("size of the real step", 0, 1, 0.1, step=0.05),
    a=Slider("top share a", 0, 0.28, 0.2, step=0.01),
    tails=Slider("heavy tails", 0.1, 3, 1, step=0.1),
)
def sampled_gain(n_rows: int, step: float, a: float, tails: float) -> Picture:
    """The gradients are noise of size 1, plus a step at 0.6. Samples keep a + b = 30%."""
    thresholds, gains = _gain_curves(n_rows, step, tails, a)
    full, sampled = gains[0], gains[1:]
    chosen, best = thresholds[sampled.argmax(axis=1)], thresholds[full.argmax()]
    near = np.mean(abs(chosen - best) < 0.051)

    curves = Panel("The gain at each threshold", Axis("", 0, 1), Axis("gain"))
    curves.line(thresholds, sampled[:8], GOSS, width=1, opacity=0.5, label="8 samples")
    curves.line(
        thresholds, sampled.mean(axis=0), GOSS, width=2.5, dash=True, label=f"mean of {SAMPLES}"
    )
    curves.line(thresholds, full, INK, width=2.5, label="all the rows")
    picks = Panel("Where the samples split", Axis("threshold", 0, 1), Axis("samples", 0))
    picks.bars(*np.unique(chosen, return_counts=True), GOSS, width=0.02)
    picks.rule(x=best, colour=INK, label="best split of all the rows")
    return Picture(
        curves,
        picks,
        readout=f"{near:.0%} of the samples split within 0.05 of the best threshold. "
        f"Sampling adds {np.mean(sampled - full):z.1f} to the mean gain.",
        challenges={
            "With a step of 0.3 or less, get 90% of the samples within 0.05.": step <= 0.3
            and near >= 0.9,
            "Do the same with at most 1,000 rows.": step <= 0.3 and near >= 0.9 and n_rows <= 1000,
        },
        wide=("A/A/A/B/B", 380),
        narrow=("A/A/A/B/B", 380),
    )
