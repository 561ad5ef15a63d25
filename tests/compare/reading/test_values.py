"""What a column holds, and its values."""

from datetime import date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from ravine.compare import CompareError, prepare
from ravine.compare.reading import values


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.5", "-2", "n/a", "#DIV/0!", ""], [1234.5, -2, np.nan, np.nan, np.nan]),
        (["1.234,5", "0,125"], [1234.5, 0.125]),
        (["1\xa0234\xa0567,5", "1'000"], [1234567.5, 1000]),
        (["(5.5)", "−3", "7-", "1e3", "inf", "１２"], [-5.5, -3, -7, 1000, np.inf, 12]),
        (["12 kg", "3.5 kg"], [12, 3.5]),
        (["-$4", "$5", "($6)"], [-4, 5, -6]),
        (["12,5 %", "3 %"], [12.5, 3]),
        ([" $1,200.50 ", " $-   ", " $(7.00)", "-"], [1200.5, 0, -7, np.nan]),
        (["1.200,50 €", " -   € "], [1200.5, 0]),
        (["CHF 1'200.50", "CHF -3"], [1200.5, -3]),
        (["R$ 1.200,50", "-R$ 3,00"], [1200.5, -3]),
        (["12kg", "3.5kg", "0"], [12, 3.5, 0]),
    ],
)
def test_numbers(cells, expected):
    text = values.as_text(pd.Series(cells))
    assert values.kind_of(text) == "number"
    np.testing.assert_array_equal(values.convert(text, "number", values.Style()), expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "1234"],
        ["NA", "DE"],
        ["5 kg", "5 lb"],
        ["0", "1", "3+"],
        ["A11", "A12"],
        ["1d", "3m", "6m"],
        ["2", "2A"],
        ["950", "1.2 k"],
        ["Mar 30", "Mar 31", "Apr 01"],
        ["Set-10", "Set-45"],
        ["Market 2001", "Decor 2002"],
    ],
)
def test_text_that_looks_missing_or_numeric_stays_levels(cells):
    text = values.as_text(pd.Series(cells))
    assert values.kind_of(text) == "category"
    assert values.as_levels(text).nunique() == len(cells)


def test_one_instant_in_many_spellings():
    cells = [
        "2024-01-31T12:00:00Z",
        "2024-01-31 17:30+05:30",
        "31 Jan 2024 12:00",
        "31/1/2024 12:00",
    ]
    dates = values.as_dates(values.as_text(pd.Series(cells)), values.Style())
    assert set(dates) == {pd.Timestamp("2024-01-31 12:00", tz="UTC")}


def test_a_word_among_numbers_does_not_make_them_levels(loans):
    amount = loans["amount"].astype(str)
    unknown = loans.assign(amount=amount.where(loans.index % 4 > 0, "Unknown"))
    assert prepare(unknown, "default").X["x0"].isna().sum() == 60
    with pytest.raises(CompareError, match="'refused' is not a number"):
        prepare(unknown.replace("Unknown", "refused"), "default")


@pytest.mark.parametrize(
    ("cells", "minutes"),
    [
        (["0 days 01:30:00", "2 days 00:00:30", "-1 days +23:00:00"], [90, 2880.5, -60]),
        (["1:30:00", "1 day, 0:01:00", "-1 day, 23:00:00", "n/a"], [90, 1441, -60, np.nan]),
        (["9:30", "123:30:00", "-0:30"], [570, 7410, -30]),
        (["12:15 AM", "9:30 am", "12:00 PM", "9:30:30PM"], [15, 570, 720, 1290.5]),
        (["P1DT2H", "PT90M", "P0DT0H1M30S"], [1560, 90, 1.5]),
        (["1h 30m", "45min", "2d 1h"], [90, 45, 2940]),
        (["1 day", "3 days"], [1440, 4320]),
        ([datetime(2024, 1, 1, 9, 30).time(), timedelta(days=2), "0:05"], [570, 2880, 5]),
    ],
)
def test_durations(cells, minutes):
    column = pd.Series(cells)
    assert values.kind_of(pd.Series([*cells, *(f"{k}:00" for k in range(20))])) == "clock"
    found = values.convert(column, "clock", values.Style())
    np.testing.assert_array_equal(found.dt.total_seconds() / 60, minutes)


def test_a_stray_among_durations_is_named(loans):
    loans["wait"] = [f"{row}:30:00" for row in loans.index]
    loans.loc[6, "wait"] = "ages"
    with pytest.raises(CompareError, match="'wait', row 7: 'ages' is not a time"):
        prepare(loans, "default")


@pytest.mark.parametrize("dtype", [object, "category"])
def test_only_text_follows_the_decimal_mark(dtype):
    column = pd.Series([1.125, Decimal("2.375"), 3, "1.250", "12,50", "n/a", None], dtype=dtype)
    found = values.convert(column, "number", values.Style(decimal=","))
    np.testing.assert_array_equal(found, [1.125, 2.375, 3, 1250, 12.5, np.nan, np.nan])


def test_only_text_follows_the_order_of_dates():
    column = pd.Series([date(2024, 1, 2), datetime(2024, 1, 3, 4), "01/02/2024", None])
    assert values.kind_of(column) == "date"
    found = values.convert(column, "date", values.Style(dates="day-first"))
    expected = ["2024-01-02 00", "2024-01-03 04", "2024-02-01 00", "none"]
    assert list(found.dt.strftime("%Y-%m-%d %H").fillna("none")) == expected


def test_weeks_are_dates():
    weeks = pd.Series(pd.period_range("2024-01-01", periods=2, freq="W"))
    assert values.kind_of(weeks) == "date"
    assert list(values.convert(weeks, "date", values.Style()).dt.day) == [1, 8]


@pytest.mark.parametrize("amounts", [[0, 0, 0.2, 0.5, 1.5], range(15), np.arange(60) / 10])
@pytest.mark.parametrize("target", ["default", "rain"])
def test_a_trace_among_amounts_is_named_however_few_they_are(amounts, target, loans):
    loans["rain"] = np.resize(list(map(str, amounts)), 240)
    loans.loc[[6, 50, 90], "rain"] = "T"
    with pytest.raises(CompareError, match=r"'rain', row 7: 'T' is not a number.*3 such cells"):
        prepare(loans, target)


def test_a_word_among_numbers_can_be_a_level_or_a_class(loans):
    loans["grade"] = np.resize(["K", *range(1, 13)], 240)
    assert not [f for f in prepare(loans, "default", categorical=["grade"]).findings if "K" in f[1]]
    assert len(prepare(loans, "grade", task="classification").classes) == 13


@pytest.mark.parametrize("word", ["T", "3+"])
def test_a_few_whole_numbers_and_a_word_are_levels_and_the_audit_says_so(word, loans):
    data = prepare(loans.assign(x=["0", "1", "2", word] * 60), "default")
    assert data.roles["x"] == "categorical"
    assert f"'x' has numbers but is a category, for '{word}'" in dict(data.findings)["mixed"]
