"""Roles, the target and the audit."""

import numpy as np
import pandas as pd
import pytest

from ravine.compare import CompareError, prepare
from ravine.compare.rules import choose_contenders, make_study
from ravine.datasets import load_credit, load_diamonds


def messages(data, kind):
    return " ".join(finding.message for finding in data.findings if finding.kind == kind)


def test_roles(loans):
    rng = np.random.default_rng(1)
    loans["email"] = [f"client{row}@example.org" for row in loans.index]
    loans["CustomerID"] = rng.choice(10**8, len(loans), replace=False)
    loans["income"] = rng.choice(10**5, len(loans), replace=False)
    loans["branch_id"] = rng.integers(0, 5, len(loans))
    data = prepare(loans.assign(bank="A", notes=None), "default", drop=["term"])
    assert data.roles == {
        **dict.fromkeys(["loan_id", "email", "CustomerID"], "id"),
        **dict.fromkeys(["amount", "income"], "numeric"),
        **dict.fromkeys(["city", "branch_id"], "categorical"),
        **{"opened": "date", "term": "dropped", "default": "target"},
        **{"bank": "constant", "notes": "empty"},
    }
    assert data.features == ["amount", "branch_id", "city", "income", "opened"]
    assert "loan_id" in prepare(loans, "default", keep=["loan_id"]).features


def test_a_misspelt_target_gets_the_nearest_names(loans):
    with pytest.raises(CompareError, match="'defualt'; nearest: 'default'"):
        prepare(loans, "defualt")


@pytest.mark.parametrize(
    ("labels", "task", "classes", "n_rows"),
    [
        (["yes", "yes", "Yes", "no"], "binary", ["no", "yes"], 240),
        (["yes", "no", "NA", None], "binary", ["no", "yes"], 120),
        (["EU", "NA", "APAC"], "multiclass", ["APAC", "EU", "NA"], 240),
        ([True, False], "binary", ["False", "True"], 240),
        ([0, 1, 3, np.nan], "multiclass", ["0", "1", "3"], 180),
        ([0.5, 1.25, 7, np.nan], "regression", [], 180),
    ],
)
def test_targets(labels, task, classes, n_rows, loans):
    data = prepare(loans.assign(default=labels * (240 // len(labels))), "default")
    assert (data.task, data.classes, len(data.y)) == (task, classes, n_rows)
    assert bool(messages(data, "missing_target")) == (n_rows < 240)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (["a"] * 240, "only one value"),
        (pd.date_range("2020", periods=40).repeat(6), "holds dates"),
        ([f"c{row}" for row in range(240)], "240 classes"),
        ([*range(239), np.inf], "row 240: 'inf' is not a finite"),
    ],
)
def test_impossible_targets(target, message, loans):
    with pytest.raises(CompareError, match=message):
        prepare(loans.assign(default=target), "default")


def test_leaks_are_flagged(loans):
    late = loans["default"] == "yes"
    leaky = loans.assign(recovered=loans["amount"].where(late), status=np.where(late, "x", "y"))
    flagged = messages(prepare(leaky, "default"), "leak")
    assert ["'recovered'" in flagged, "'status'" in flagged, "'amount'" in flagged] == [1, 1, 0]
    assert "'tax'" in messages(prepare(loans.assign(tax=loans["amount"] ** 3), "amount"), "leak")


@pytest.mark.parametrize("load", [load_credit, load_diamonds])
def test_honest_predictors_are_not_flagged(load):
    X, y = load()
    data = prepare(X.assign(y_=y).sample(1000, random_state=0), "y_")
    assert "id" not in data.roles.values()
    assert not messages(data, "leak")


def test_copies_never_straddle_a_fold(loans):
    data = prepare(pd.concat([loans, loans[:100]]), "default")
    assert "100 repeat" in messages(data, "duplicates")
    assert data.roles["loan_id"] == "id"
    study = make_study(data, choose_contenders(None))
    for train, test in [*study.outer, *study.inner[0]]:
        assert not set(train % 240) & set(test % 240)


def test_coincidences_are_not_grouped(loans):
    data = prepare(loans[["city", "default"]], "default")
    assert data.groups is None
    assert "coincidences" in messages(data, "duplicates")


def test_large_offsets_survive_float32(loans):
    data = prepare(loans.assign(stamp=20240100 + loans["term"]), "default")
    stamp = data.X.iloc[:, data.features.index("stamp")]
    assert stamp.astype("float32").nunique() == loans["term"].nunique()


def test_one_outlier_does_not_flatten_a_column(loans):
    loans.loc[0, "amount"] = 1e300
    amount = prepare(loans, "default").X["x0"].astype("float32")
    assert amount.nunique() == loans["amount"].nunique()


def test_a_word_among_numbers_does_not_make_them_levels(loans):
    amount = loans["amount"].astype(str)
    unknown = loans.assign(amount=amount.where(loans.index % 4 > 0, "Unknown"))
    assert prepare(unknown, "default").X["x0"].isna().sum() == 60
    with pytest.raises(CompareError, match="'refused' is not a number"):
        prepare(unknown.replace("Unknown", "refused"), "default")


def test_stored_numbers_ignore_the_style_of_text(loans):
    loans["amount"] = loans["amount"].astype(str).str.replace(".", ",")
    assert set(prepare(loans.assign(default=[1.125, 2.375, 3] * 80), "default").y) == {
        1.125,
        2.375,
        3,
    }


def test_modern_dtypes(loans):
    loans["term"] = loans["term"].where(loans["term"] > 3)
    plain = prepare(loans, "default")
    for backend in ("numpy_nullable", "pyarrow"):
        modern = prepare(loans.convert_dtypes(dtype_backend=backend), "default")
        pd.testing.assert_frame_equal(modern.X, plain.X)


def test_new_rows_are_matched_by_name_and_value(loans):
    data = prepare(loans, "default")
    new = loans.iloc[:5, ::-1].drop(columns="default")
    new["city"] = [*new["city"][:4].str.upper(), "Quito"]
    expected = data.X[:5].copy()
    expected.iloc[4, data.features.index("city")] = np.nan
    pd.testing.assert_frame_equal(data.inputs("xgboost", new), expected)


def test_the_audit_says_what_the_models_cannot_see(loans):
    loans["remarks"] = [f"rang the client on day {row % 170}" for row in loans.index]
    data = prepare(loans, "default")
    assert messages(data, "free_text").startswith("Free text in 'remarks':")
    assert "'opened'" in messages(data, "time_order")
    assert not messages(
        prepare(loans.assign(due=loans["opened"]), "default", time="due"), "time_order"
    )
