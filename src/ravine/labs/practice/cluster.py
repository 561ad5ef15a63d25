"""Chapter 19: adding the workers' histograms, and a model of what a tree costs on a cluster."""

from typing import Any

import numpy as np

from ravine.labs import Axis, Choice, Panel, Picture, Slider, lab
from ravine.palette import GREY, INK, PALETTE, RED

N_ROWS, N_BINS = 120, 12
COLOURS = tuple(colour for colour in PALETTE if colour != RED)


def _rows() -> tuple[Any, Any]:
    """Return a feature and a target that has one large step and two small ones."""
    rng = np.random.default_rng(0)
    x = rng.permutation(N_ROWS) + 0.5
    y = 1.0 * (x > 20) + 2.0 * (x > 60) + 1.0 * (x > 100) + rng.normal(0, 0.5, N_ROWS)
    return x * N_BINS / N_ROWS, y


def best_edge(G: Any, H: Any) -> int:
    """Return the edge, counted from 1, at which a histogram of G and H gains most."""
    G_left, H_left = G.cumsum()[:-1], H.cumsum()[:-1]
    G_right, H_right = G.sum() - G_left, H.sum() - H_left
    score = G_left**2 / np.maximum(H_left, 1) + G_right**2 / np.maximum(H_right, 1)
    return int(np.where(H_left * H_right > 0, score.round(9), -1).argmax()) + 1


@lab(
    "Whose split is right?",
    alt="""Rows dealt at random to three workers, each of which would split near the middle. Their
    histograms, stacked, give one best split, at the large step in the target.""",
    solutions=[{"dealt": "by the feature", "n_workers": 2}],
    n_workers=Slider("workers", 1, 6, 3, integer=True),
    dealt=Choice("rows are dealt", ["at random", "by the feature", "by the target"]),
)
def adding_histograms(n_workers: int, dealt: str) -> Picture:
    """Change how the rows are dealt. Each worker's own best split moves; that of the sum cannot."""
    x, y = _rows()
    key = {"at random": np.arange(N_ROWS), "by the feature": x, "by the target": y}[dealt]
    worker = key.argsort().argsort() * n_workers // N_ROWS
    g, bins, edges = y.mean() - y, x.astype(int), []
    rows = Panel("Each worker's rows", Axis("feature", 0, N_BINS), Axis("target", -1.5, 6.5))
    sums = Panel("Their histograms, added", Axis("bin", 0, N_BINS), Axis("sum of g", -26, 26))
    up, down = np.zeros((2, N_BINS))
    for k, colour in enumerate(COLOURS[:n_workers]):
        own = worker == k
        G, H = np.bincount(bins[own], g[own], N_BINS), np.bincount(bins[own], None, N_BINS)
        edges.append(best_edge(G, H))
        rows.points(x[own], y[own], colour, size=3, label=f"worker {k + 1}")
        rows.rule(x=edges[-1] + 0.09 * (k - (n_workers - 1) / 2), colour=colour, width=2)
        base = np.where(G > 0, up, down)
        sums.bars(np.arange(N_BINS) + 0.5, base + G, colour, base=base)
        up, down = up + G.clip(0), down + G.clip(None, 0)
    best = best_edge(up + down, np.bincount(bins))
    sums.rule(x=best, colour=RED, width=3, dash=False, label="best split of the sum")
    return Picture(
        rows,
        sums,
        readout=f"Alone, the workers would split at {', '.join(map(str, edges))} (dashed). "
        f"The sum of their histograms splits at {best}.",
        challenges={
            "Deal the rows so that no worker alone finds the best split.": best not in edges
        },
    )


SECONDS_PER_VALUE, ROUND_TRIPS, HISTOGRAMS, BYTES_PER_FEATURE = 1e-9, 15, 32, 256 * 24


def tree_seconds(
    workers: Any, n_rows: float, n_features: float, latency: float, bandwidth: float, hub: bool
) -> tuple[Any, Any, Any]:
    """Return the model's time for one tree, spent on rows, on waiting and on sending."""
    size = HISTOGRAMS * BYTES_PER_FEATURE * n_features
    steps, copies = (1, workers) if hub else (np.log2(workers), 2 * (1 - 1 / workers))
    on_rows = SECONDS_PER_VALUE * n_rows * n_features / workers
    return on_rows, ROUND_TRIPS * latency * steps + 0 * workers, size * copies / bandwidth


@lab(
    "How many workers pay?",
    alt="""The modelled time of a tree against the number of workers. It falls, is lowest at about
    seven workers, and then rises as the histograms queue at the client.""",
    solutions=[{"millions": 0.1}, {"millions": 10_000, "hub": "among themselves"}],
    millions=Slider("rows, millions", 0.1, 10_000, 10, log=True),
    n_features=Slider("features", 4, 1000, 28, log=True),
    latency=Slider("a round trip, ms", 0.05, 50, 2, log=True),
    bandwidth=Slider("bandwidth, MB/s", 10, 10_000, 1000, log=True),
    hub=Choice("workers add histograms", {"at the client": True, "among themselves": False}),
)
def cluster_cost(
    millions: float, n_features: float, latency: float, bandwidth: float, hub: bool
) -> Picture:
    """This is a model, not a measurement. Find how many workers grow a tree soonest."""
    workers = np.unique(np.geomspace(2, 2000, 150).round())
    costs = 1e6 * millions, n_features, latency / 1e3, 1e6 * bandwidth
    terms, alone = tree_seconds(workers, *costs, hub), tree_seconds(1.0, *costs, hub)[0]
    total = np.sum(terms, axis=0)
    best = int(np.argmin(total))
    panel = Panel(
        "One tree, in the model",
        Axis("workers", 2, 2000, log=True),
        Axis("seconds", total[best] / 30, max(3 * alone, 30 * total[best]), log=True),
    )
    for term, name, colour in zip(terms, ("rows", "waiting", "sending"), COLOURS, strict=False):
        panel.line(workers, term, colour, width=1.5, label=name)
    panel.line(workers, total, INK, width=3, label="in all")
    panel.rule(y=alone, colour=GREY, label="one machine")
    panel.points(workers[best], total[best], RED, size=6)
    speed, cluster = alone / total[best], f"{workers[best]:,.0f} workers"
    return Picture(
        panel,
        readout=f"Quickest with {cluster}, at {speed:,.1f} times the speed of one machine."
        if speed >= 1
        else f"One machine is quickest. At best, {cluster} take {1 / speed:,.2f} times as long.",
        challenges={
            "Find a table on which no number of workers beats one machine.": speed < 1,
            "Make 1,000 workers or more the quickest.": workers[best] >= 1000,
        },
    )
