"""The outcome of a comparison: one record for `results.json`, and data frames over it."""

import json
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from ravine.compare.data import Data
from ravine.compare.fitting import Result, Study
from ravine.compare.folds import size_ratio
from ravine.compare.metrics import METRICS
from ravine.compare.recipe import recipe
from ravine.compare.stages import Outcome
from ravine.compare.statistics import LEVEL, corrected_interval, paired_differences
from ravine.compare.terminal import describe_results
from ravine.compare.verdict import grain, reach_verdict

FORMAT = 1


@dataclass(frozen=True, repr=False)
class Comparison:
    """What `compare` found.

    Attributes:
        record: The content of `results.json`.
        trials: One row for each fit, with its library, stage, fold, inner, trial, params, score,
            rounds, seconds and error. A trial's score is a validation score.
        data: The prepared table.
    """

    record: dict[str, Any]
    trials: pd.DataFrame
    data: Data

    @property
    def verdict(self) -> dict[str, Any]:
        """`best`, `recommended`, the `sentence` that says so, and any `cautions`."""
        return dict(self.record["verdict"])

    @property
    def scores(self) -> pd.DataFrame:
        """The held-out score, interval and times, with a row for each library and baseline."""
        times = ("fit_seconds", "predict_seconds", "search_seconds")
        rows = {
            name: [
                entry["score"],
                *(entry["interval"] or (None, None)),
                entry.get("untuned", {}).get("score"),
                *(entry.get(time) for time in times),
            ]
            for name, entry in self.entries.items()
        }
        columns = ["score", "low", "high", "untuned", *times]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns, dtype=float)

    @property
    def fold_scores(self) -> pd.DataFrame:
        """Held-out scores, with a row for each fold and a column for each library and baseline."""
        return fold_table(self.entries)

    @property
    def differences(self) -> pd.DataFrame:
        """First minus second for each pair of libraries, with simultaneous intervals."""
        columns = ["first", "second", "difference", "low", "high", "worse"]
        return pd.DataFrame(self.record["differences"], columns=columns)

    @property
    def columns(self) -> pd.DataFrame:
        """Each column's role and, for a feature, its distinct values and missing rows."""
        X = self.data.X.set_axis(self.data.features, axis="columns")
        counts = {
            "distinct": X.nunique().astype("Int64"),
            "missing": X.isna().sum().astype("Int64"),
        }
        return pd.DataFrame({"role": pd.Series(self.data.roles)}).assign(**counts)

    @property
    def findings(self) -> pd.DataFrame:
        """The audit, with a `kind` and a `message` for each finding."""
        return pd.DataFrame(self.record["audit"], columns=["kind", "message"])

    @property
    def search_curves(self) -> pd.DataFrame:
        """The best validation score after each trial against the seconds spent, over all folds.

        These are scores on the first inner fold. They guide the search, so they are optimistic.
        """
        fits = self.trials.query("stage == 'trial' and inner == 0")
        fits = fits[fits["fold"] < self.record["settings"]["folds"]]
        sign, curves = METRICS[self.record["metric"]].loss(1), []
        for library, own in fits.groupby("library", sort=False):
            by_fold = own.pivot(index="trial", columns="fold", values=["score", "seconds"])
            best = sign * (sign * by_fold["score"]).cummin().ffill().mean(axis=1, skipna=False)
            seconds = by_fold["seconds"].sum(axis=1).cumsum()
            curves.append(pd.DataFrame({"library": library, "seconds": seconds, "score": best}))
        return pd.concat(curves).reset_index()

    @property
    def entries(self) -> dict[str, dict[str, Any]]:
        return {**self.record["libraries"], **self.record["baselines"]}

    def code(self, library: str) -> str:
        """Python that rebuilds the library's tuned model on all rows."""
        return str(self.record["libraries"][library]["code"])

    def to_json(self) -> str:
        return json.dumps(self.record, indent=2, allow_nan=False) + "\n"

    def to_html(self) -> str:
        """The self-contained report."""
        from ravine.compare.report import render

        return render(self)

    def __repr__(self) -> str:
        return describe_results(self.record)


def fold_table(entries: dict[str, dict[str, Any]]) -> pd.DataFrame:
    scored = {name: e["fold_scores"] for name, e in entries.items() if e["score"] is not None}
    return pd.DataFrame(scored).rename_axis("fold")


def held_out_entry(study: Study, results: list[Result]) -> dict[str, Any]:
    """The mean over the outer folds, with its interval; no score unless every fold has one."""
    if len(results) < len(study.outer) or any("error" in result for result in results):
        return {"score": None, "interval": None, "fold_scores": None}
    scores = [result["score"] for result in results]
    interval = np.clip(
        corrected_interval(scores, size_ratio(study.outer), grain=grain(study)),
        *METRICS[study.metric].bounds,
    )
    return {"score": float(np.mean(scores)), "interval": interval.tolist(), "fold_scores": scores}


def library_entry(
    data: Data, study: Study, outcome: Outcome, name: str, file: str | None
) -> dict[str, Any]:
    contender = study.contenders[name]
    timing = next(iter(outcome.results(name, "timing")), {"error": "no final model"})
    finished = "error" not in timing
    params = outcome.final[name] | contender.required(study.X, study.seed) if finished else None
    own = [(job, result) for job, result in outcome.fits if job.library == name]
    errors = [
        result["error"] for job, result in own if "error" in result and job.stage != "untuned"
    ]
    n_folds = len(study.outer)
    searched = [(j, r) for j, r in own if j.stage == "trial" and j.fold != n_folds]
    return {
        "title": contender.title,
        **held_out_entry(study, outcome.results(name, "tuned") if finished else []),
        "fit_seconds": timing["seconds"] if finished else None,
        "predict_seconds": timing.get("predict_seconds"),
        "search_seconds": sum(result["seconds"] for _, result in searched),
        "trials": sum(job.inner == 0 for job, _ in searched) / n_folds,
        "params": params,
        "untuned": held_out_entry(study, outcome.results(name, "untuned")),
        "code": recipe(contender, params, data, file) if params else None,
        "error": None if finished else errors[-1],
    }


def summarise(data: Data, study: Study, outcome: Outcome, context: dict[str, Any]) -> Comparison:
    libraries, baselines = {}, {}
    for name, contender in study.contenders.items():
        if contender.space:
            libraries[name] = library_entry(data, study, outcome, name, context["file"])
        else:
            entry = held_out_entry(study, outcome.results(name, "untuned"))
            baselines[name] = {"title": contender.title, **entry}
    higher = METRICS[study.metric].higher_is_better
    differences = paired_differences(
        fold_table(libraries), size_ratio(study.outer), higher, grain=grain(study)
    )
    fits = [asdict(job) | result for job, result in outcome.fits]
    record = {
        "format": FORMAT,
        "target": next(name for name, role in data.roles.items() if role == "target"),
        "task": data.task,
        "classes": data.classes,
        "metric": study.metric,
        "higher_is_better": higher,
        "level": LEVEL,
        "rows": len(data.y),
        "columns": data.roles,
        "audit": [finding._asdict() for finding in data.findings],
        "libraries": libraries,
        "baselines": baselines,
        "differences": differences.astype(object)
        .where(differences.notna(), None)
        .to_dict("records"),
        "verdict": reach_verdict(data, study, libraries, baselines, differences),
        "failures": [fit for fit in fits if "error" in fit],
        **context,
    }
    columns = ["library", "stage", "fold", "inner", "trial", "params"]
    trials = pd.DataFrame(fits, columns=[*columns, "score", "rounds", "seconds", "error"])
    whole = dict.fromkeys(["fold", "inner", "trial", "rounds"], "Int64")
    return Comparison(record, trials.astype(whole | {"score": float}), data)
