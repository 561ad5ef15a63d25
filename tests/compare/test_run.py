"""Whole comparisons: their results, their report, and resuming them."""

import json
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from ravine.compare import CompareError, compare
from ravine.compare.contenders import LIBRARIES, LightGBM
from ravine.compare.fitting import Job
from ravine.compare.interface import predict
from ravine.compare.journal import open_journal

ODD = "</code><b>'\"\\ {{ 1 }}\n$x$ [a,b]"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self.text, self.code, self.library = [], [], "", {}, None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("src", "href"))]
        self.library = dict(attributes).get("data-library")

    def handle_endtag(self, tag):
        self.library = None

    def handle_data(self, data):
        self.text += data
        if self.library:
            self.code[self.library] = data


@pytest.fixture
def awkward(loans):
    """Odd names, 300 levels, missing values, an infinity, a lone number and a lone class."""
    frame = pd.concat([loans] * 3, ignore_index=True).rename(columns={"term": ODD})
    frame["amount"] += np.random.default_rng(0).normal(size=len(frame))
    frame["a b"] = [f"shop {row % 300}" if row % 50 else None for row in frame.index]
    frame["a_b"] = np.where(frame.index % 7, frame.index % 11, np.nan)
    frame.loc[3, ["a_b", "city"]] = np.inf, "<i>Quito</i>"
    frame.loc[5, "nearly empty"] = 1.5
    return frame.assign(**{f"no {ODD}": 1})


@pytest.mark.parametrize(
    ("target", "task"),
    [
        ("default", "binary"),
        pytest.param("city", "multiclass", marks=pytest.mark.slow),
        pytest.param(ODD, "regression", marks=pytest.mark.slow),
    ],
)
def test_every_library_end_to_end(awkward, inline, target, task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    awkward.to_parquet("it's.parquet")
    options = {"trials": 2, "folds": 2, "max_rounds": 15, "drop": [f"no {ODD}"]}
    result = compare("it's.parquet", target, out="out", **options)

    record = json.loads((tmp_path / "out/results.json").read_text())
    assert (record["task"], record["rows"], record["failures"]) == (task, 720, [])
    assert list(record["libraries"]) == list(LIBRARIES)
    assert list(record["baselines"]) == ["constant", "linear"]
    assert record["verdict"]["recommended"] in set(record["verdict"]["best"]) - {"ravine"}
    assert (result.scores["low"] <= result.scores["score"]).all()
    assert result.scores["score"].to_numpy() == pytest.approx(result.fold_scores.mean())
    assert len(result.differences) == 10
    assert task != "multiclass" or result.findings["kind"][0] == "rare_class"

    page = Page((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    assert page.tags.count("svg") == 4
    assert not {"script", "b", "i", "link", "img"} & set(page.tags)
    assert all(link.startswith("#") for link in page.links)
    assert ODD in page.text
    assert record["verdict"]["sentence"] in page.text

    for library, contender in LIBRARIES.items():
        pasted, n_classes = {}, len(record["classes"])
        job = Job(library, "timing", params=record["libraries"][library]["params"])
        with threadpool_limits(1):
            exec(page.code[library], pasted)
            X = pasted["data"].inputs(library, awkward)
            timed, _ = inline.fitter.fit(job, np.arange(720))
            expected = predict(timed, contender.inputs(result.data.X), n_classes)
            np.testing.assert_allclose(predict(pasted["model"], X, n_classes), expected, rtol=1e-5)
    files = {path.name for path in tmp_path.rglob("*")}
    assert files == {"it's.parquet", "out", "results.json", "report.html", "trials.jsonl"}


@pytest.mark.parametrize(
    ("option", "kind"),
    [
        ({"group": "term"}, "grouped"),
        ({"time": "opened"}, "forward-in-time"),
        ({"group": "loan_id", "time": "opened"}, "grouped forward-in-time"),
    ],
)
def test_groups_and_time(loans, inline, quick, option, kind):
    record = compare(loans, "default", **quick, **option).record
    assert (record["settings"]["fold_kind"], record["failures"]) == (kind, [])


def test_a_model_that_ran_out_of_rounds_is_named(loans, inline, quick):
    def cautions(rounds):
        return " ".join(
            compare(loans, "default", **quick | {"max_rounds": rounds}).verdict["cautions"]
        )

    assert "limit of 2 rounds: XGBoost, LightGBM." in cautions(2)
    assert "--max-rounds" not in cautions(5000)


def test_the_reference_is_never_recommended(loans, inline, quick):
    class Weak(LightGBM):
        def draw(self, rng):
            return {"learning_rate": 1e-4}

    loans["cost"] = loans["amount"] + 100 * loans["term"]
    result = compare(loans, "cost", **quick | {"libraries": ["ravine", Weak()], "folds": 5})
    assert list(result.differences["worse"]) == ["lightgbm"]
    assert (result.verdict["best"], result.verdict["recommended"]) == (["lightgbm"], "lightgbm")
    assert "LightGBM is detectably worse than the linear baseline." in result.verdict["cautions"]


def test_a_second_run_fits_nothing_and_more_trials_extend(loans, inline, quick, tmp_path):
    first = compare(loans, "default", out=tmp_path, **quick)
    inline.jobs.clear()
    assert compare(loans, "default", out=tmp_path, **quick).to_json() == first.to_json()
    assert inline.jobs == []
    extended = compare(loans, "default", out=tmp_path, **quick | {"trials": 5})
    assert {job.trial for job in inline.jobs if job.inner == 0 and job.fold < 2} == {3, 4}
    fresh = compare(loans, "default", **quick | {"trials": 5})
    pd.testing.assert_frame_equal(extended.fold_scores, fresh.fold_scores, check_exact=True)


def test_a_torn_last_line_is_redone(loans, inline, quick, tmp_path):
    first = compare(loans, "default", out=tmp_path, **quick)
    journal = tmp_path / "trials.jsonl"
    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join(lines[:20]) + lines[20][:30])
    inline.jobs.clear()
    assert compare(loans, "default", out=tmp_path, **quick).fold_scores.equals(first.fold_scores)
    assert len(inline.jobs) == len(lines) - 20
    assert len([json.loads(line) for line in journal.read_text().splitlines()]) == len(lines)


def test_changes_never_reuse_or_overwrite(loans, inline, quick, tmp_path):
    compare(loans, "default", out=tmp_path, **quick)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    edited = loans.copy()
    edited.loc[5, "amount"] += 0.01
    changes = [{"seed": 1}, {"folds": 3}, {"metric": "auc"}, {"max_rounds": 9}, {"drop": ["term"]}]
    changes += [{"group": "term"}, {"time": "opened"}, {"categorical": ["term"]}]
    for frame, change in [(edited, {}), *((loans, change) for change in changes)]:
        with pytest.raises(CompareError, match="different comparison"):
            compare(frame, "default", out=tmp_path, **quick | change)
    assert before == {path: path.read_bytes() for path in tmp_path.iterdir()}


def test_a_rescaled_target_or_column_is_changed_data(loans, inline, quick, tmp_path):
    compare(loans, "amount", out=tmp_path, **quick)
    for name in ("amount", "term"):
        with pytest.raises(CompareError, match="different comparison"):
            compare(loans.assign(**{name: loans[name] * 2}), "amount", out=tmp_path, **quick)


def test_other_files_and_other_runs_are_left_alone(loans, inline, quick, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(CompareError, match="something else"):
        compare(loans, "default", out=tmp_path, **quick)
    with open_journal(tmp_path / "busy", {"seed": 0}), pytest.raises(CompareError, match="running"):
        compare(loans, "default", out=tmp_path / "busy", **quick)


def test_a_failing_library_is_reported_and_not_scored(loans, inline, quick, tmp_path):
    class Broken(LightGBM):
        def stop_early(self, fold, binned, params):
            raise MemoryError("no\nroom")

    result = compare(loans, "default", out=tmp_path, **quick | {"libraries": ["xgboost", Broken()]})
    entry = result.record["libraries"]["lightgbm"]
    assert (entry["score"], entry["error"]) == (None, "MemoryError: no room")
    assert result.verdict["best"] == ["xgboost"]
    assert "6 trial fits of lightgbm failed: MemoryError: no room" in repr(result)
    assert "MemoryError: no room" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert compare(loans, "default", out=tmp_path, **quick).record["failures"] == []  # retried

    alone = compare(loans, "default", **quick | {"libraries": [Broken()]})
    assert alone.verdict["recommended"] is None
    assert "no verdict" in alone.to_html()


def test_a_time_budget_resumes_to_the_same_scores(loans, inline, quick, tmp_path, capsys):
    options = quick | {"trials": None, "budget": 0.3, "verbose": True}
    first = compare(loans, "default", out=tmp_path, **options)
    assert compare(loans, "default", out=tmp_path, **options).to_json() == first.to_json()
    assert "Reused" in capsys.readouterr().err
