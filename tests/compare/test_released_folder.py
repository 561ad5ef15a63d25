"""`format_1/` holds a table, and the journal and results that Ravine 0.1.0 wrote for it."""

import json
import shutil
from pathlib import Path

import pytest

from ravine.compare import CompareError, compare, environment

OPTIONS = {"libraries": ["lightgbm", "ravine"], "trials": 2, "folds": 2, "max_rounds": 10}


@pytest.fixture
def released(tmp_path, monkeypatch):
    """The released results, in a copy of their folder and with their libraries' versions."""
    shutil.copytree(Path(__file__).parent / "format_1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    record = json.loads(Path("results.json").read_text())
    monkeypatch.setattr(environment, "versions", lambda: record["versions"])
    return record


def resume(**changes):
    return compare("loans.csv", "default", out=".", **OPTIONS | changes).record


def test_it_opens_whole_without_a_fit(released, inline):
    record = resume()
    assert inline.jobs == []
    for key in ("columns", "classes", "settings"):
        assert record[key] == released[key]
    for part in ("libraries", "baselines"):
        for name, entry in released[part].items():
            assert record[part][name]["fold_scores"] == entry["fold_scores"]
            assert record[part][name].get("code") == entry.get("code")


def test_an_interrupted_run_carries_on_with_the_same_folds(released, inline):
    journal = Path("trials.jsonl")
    lines = journal.read_bytes().splitlines(keepends=True)
    journal.write_bytes(b"".join(line for line in lines if b'"library": "linear"' not in line))
    scores = resume()["baselines"]["linear"]["fold_scores"]
    assert {job.library for job in inline.jobs} == {"linear"}
    assert scores == pytest.approx(released["baselines"]["linear"]["fold_scores"], rel=1e-3)


def test_a_newer_ravine_redoes_only_its_own_fits_and_only_once(released, inline):
    before = Path("trials.jsonl").read_bytes()
    released["versions"]["ravine"] = "9.0.0"
    record = resume()
    assert {job.library for job in inline.jobs} == {"ravine"}
    assert len(inline.jobs) == before.count(b'"library": "ravine"')
    assert record["libraries"]["lightgbm"]["score"] == released["libraries"]["lightgbm"]["score"]
    assert Path("trials.jsonl").read_bytes().startswith(before)
    inline.jobs.clear()
    assert resume() == record
    assert inline.jobs == []


def test_old_fits_of_ravine_stay_unused_after_a_run_without_it(released, inline):
    released["versions"]["ravine"] = "9.0.0"
    resume(libraries=["lightgbm"], trials=3)
    inline.jobs.clear()
    resume()
    assert {job.library for job in inline.jobs} == {"ravine"}


def test_another_version_of_a_library_is_refused(released, inline):
    released["versions"]["lightgbm"] = "9.0.0"
    with pytest.raises(CompareError, match=r"lightgbm was 4\.7\.0"):
        resume()
