"""The verdict in words, with what should be read beside it."""

from typing import Any

import numpy as np
import pandas as pd

from ravine.compare.data import Data
from ravine.compare.fitting import Study
from ravine.compare.folds import size_ratio
from ravine.compare.metrics import METRICS, Array
from ravine.compare.statistics import choose, corrected_interval

Entries = dict[str, dict[str, Any]]


def grain(study: Study) -> float:
    """The smallest step in a fold's score: accuracy moves by whole rows."""
    return 1 / min(len(test) for _, test in study.outer) if study.metric == "accuracy" else 0.0


def reach_verdict(
    data: Data, study: Study, libraries: Entries, baselines: Entries, differences: pd.DataFrame
) -> dict[str, Any]:
    cautions = [finding.message for finding in data.findings if finding.kind == "leak"]
    cautions += [
        f"{entry['title']} has no score: {entry['error']}"
        for entry in libraries.values()
        if entry["error"]
    ]
    fit_seconds = {
        name: entry["fit_seconds"]
        for name, entry in libraries.items()
        if study.contenders[name].eligible and entry["score"] is not None
    }
    if not fit_seconds:
        sentence = "No established library finished, so there is no verdict."
        return {"best": [], "recommended": None, "sentence": sentence, "cautions": cautions}
    best, recommended = choose(differences, fit_seconds)
    titles = [libraries[name]["title"] for name in best]
    cautions += possible_cost(study, libraries, differences, best, recommended)
    cautions += unbeaten_rivals(study, libraries[recommended], baselines)
    cautions += cut_short(study, libraries)
    sentence = verdict_sentence(titles, libraries[recommended]["title"], len(fit_seconds))
    return {"best": best, "recommended": recommended, "sentence": sentence, "cautions": cautions}


def verdict_sentence(best: list[str], recommended: str, n_candidates: int) -> str:
    if n_candidates == 1:
        return f"{recommended} is the only established library with a score: nothing is compared."
    if len(best) == 1:
        return f"Take {recommended}: the other established libraries are shown to lose."
    names = f"{', '.join(best[:-1])} and {best[-1]}"
    fastest = "faster" if len(best) == 2 else "fastest"
    return f"No detectable difference between {names}: take the {fastest}, {recommended}."


def possible_cost(
    study: Study, libraries: Entries, differences: pd.DataFrame, best: list[str], recommended: str
) -> list[str]:
    """An undetected difference need not be small: say how large it may be."""
    metric = METRICS[study.metric]
    leader = min(best, key=lambda name: metric.loss(libraries[name]["score"]))
    if leader == recommended:
        return []
    pair = differences[differences[["first", "second"]].isin([leader, recommended]).all(axis=1)]
    gap, widest = pair["difference"].abs().max(), pair[["low", "high"]].abs().to_numpy().max()
    return [
        f"{libraries[leader]['title']} scored better than {libraries[recommended]['title']} by "
        f"{rough(gap)}. That may be chance, but a true gap of up to {rough(widest)} is not "
        "ruled out."
    ]


def rough(value: float) -> str:
    """Two significant figures, written out as the scores are: 12,000, not 1.2e+04."""
    return f"{float(f'{value:.2g}'):,.12g}"


def cut_short(study: Study, libraries: Entries) -> list[str]:
    """A library that was still improving at the last round has not shown its best."""
    titles = [
        entry["title"]
        for name, entry in libraries.items()
        if entry["params"]
        and entry["params"][study.contenders[name].rounds] >= 0.95 * study.max_rounds
    ]
    limit = f"Still improving near the limit of {study.max_rounds:,} rounds"
    return [f"{limit}: {', '.join(titles)}. Try a larger --max-rounds."] if titles else []


def unbeaten_rivals(study: Study, entry: dict[str, Any], baselines: Entries) -> list[str]:
    """Say so if the recommended library may not beat a baseline, or lost to its own defaults."""
    metric, cautions = METRICS[study.metric], []

    def gains(rival: dict[str, Any]) -> Array:
        return metric.loss(1) * np.subtract(rival["fold_scores"], entry["fold_scores"])

    def gain_over(rival: dict[str, Any]) -> tuple[float, float]:
        return corrected_interval(gains(rival), size_ratio(study.outer), grain=grain(study))

    for name, baseline in baselines.items():
        if baseline["score"] is not None and gain_over(baseline)[0] <= 0:
            worse = gain_over(baseline)[1] < 0
            relation = "is detectably worse than" if worse else "is not shown to beat"
            swept = ", though it won on every fold" if (gains(baseline) > 0).all() else ""
            cautions.append(f"{entry['title']} {relation} the {name} baseline{swept}.")
    if entry["untuned"]["score"] is not None and gain_over(entry["untuned"])[1] < 0:
        cautions.append(f"{entry['title']} did better untuned; try more --trials or --max-rounds.")
    return cautions
