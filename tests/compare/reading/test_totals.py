"""A row that sums other rows would be the largest target in the table: it must never be scored."""

import numpy as np
import pandas as pd
import pytest

from ravine.compare import CompareError, prepare


def summary(rows, label, how="sum"):
    return pd.DataFrame([{"city": label, **rows[["amount", "term"]].agg(how)}])


def by_city(rows, label):
    parts = [[own, summary(own, label.format(city))] for city, own in rows.groupby("city")]
    return [part for pair in parts for part in pair]


LAYOUTS = {
    "no label": lambda f: [f, summary(f, None)],
    "any label": lambda f: [f, summary(f, "Összesen")],
    "first": lambda f: [summary(f, "World"), f],
    "then an average": lambda f: [f, summary(f, "Total"), summary(f, "Average", "mean")],
    "then unknown labels": lambda f: [f, summary(f, "Alle"), summary(f, "Mittel", "mean")],
    "after an average": lambda f: [f, summary(f, "Mittel", "mean"), summary(f, "Alle")],
    "rounded": lambda f: [f, summary(f, "All").assign(term=None).round(-1)],
    "subtotals": lambda f: [*by_city(f, "{} Total"), summary(f, "Grand Total")],
    "German subtotals": lambda f: [*by_city(f, "{} Ergebnis"), summary(f, "Gesamtergebnis")],
    "bare subtotals": lambda f: by_city(f, "Subtotal"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("source", ["frame", "csv"])
def test_totals_are_skipped_and_listed(layout, source, loans, tmp_path):
    rows = loans[["city", "amount", "term", "default"]].sort_values("city")
    table = pd.concat(LAYOUTS[layout](rows))
    if source == "csv":
        table.to_csv(tmp_path / "loans.csv", index=False, sep=";", decimal=",")
    data = prepare(table if source == "frame" else tmp_path / "loans.csv", "amount")
    np.testing.assert_array_equal(data.y, rows["amount"])
    assert "layout" in [finding.kind for finding in data.findings]


def test_a_company_named_total_and_a_last_outlier_are_data(loans):
    loans.loc[::9, "city"] = "Total"
    loans.loc[len(loans) - 1, "amount"] = 0.9 * loans["amount"].sum()
    loans["claims"] = [1, 1, *[0] * (len(loans) - 3), 2]
    assert len(prepare(loans, "amount").y) == len(loans)


def test_a_note_under_the_target_is_no_class(loans, tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text(loans.iloc[:, ::-1].to_csv(index=False) + "Source: the bank,,,,,\n")
    assert prepare(path, "default").classes == ["no", "yes"]


def test_a_dropped_column_may_hold_anything(loans):
    assert len(prepare(loans.assign(tags=[["a"]] * 240), "default", drop=["tags"]).y) == 240


def test_a_header_alone_is_refused(tmp_path):
    (tmp_path / "loans.csv").write_text("amount,default\n")
    with pytest.raises(CompareError, match="has no values"):
        prepare(tmp_path / "loans.csv", "default")
