import pandas as pd
import pytest

from ravine.compare import CompareError
from ravine.compare.reading import values


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Mar-18", "Dec-99", "Jan-68"], ["2018-03-01", "1999-12-01", "1968-01-01"]),
        (["Dez 23", "Mrz 24"], ["2023-12-01", "2024-03-01"]),
        (["5. März 2024", "Dienstag, 1. Oktober 2024"], ["2024-03-05", "2024-10-01"]),
        (
            ["1er août 2024", "mar. 5 mars 2024", "3-juil.-24"],
            ["2024-08", "2024-03-05", "2024-07-03"],
        ),
        (["5 de enero de 2024", "05/dic/2024"], ["2024-01-05", "2024-12-05"]),
        (["Tuesday, March 5th, 2024", "Sept. 2024"], ["2024-03-05", "2024-09-01"]),
        (["2024年1月31日", "03/2024"], ["2024-01-31", "2024-03-01"]),
        (
            ["3 Jänner 2024", "3 fevrier 2024", "3 aout 2024"],
            ["2024-01-03", "2024-02-03", "2024-08-03"],
        ),
        (["2024Q1", "Q4 2023"], ["2024-01-01", "2023-10-01"]),
        (["1/31/50", "1/31/49", "1/31/2050"], ["1950-01-31", "2049-01-31", "2050-01-31"]),
    ],
)
def test_dates(cells, expected):
    text = values.as_text(pd.Series(cells))
    assert values.kind_of(text) == "date"
    dates = values.as_dates(text, values.Style())
    assert list(dates) == [pd.Timestamp(date, tz="UTC") for date in expected]


@pytest.mark.parametrize(
    "dates",
    [["2020-01-01", "2022-06-01", "2024-12-01"], ["1950-03-05", "2049-03-06"], ["1999-03-05"]],
)
def test_dates_that_may_start_with_their_years_need_an_order(dates):
    text = values.as_text(pd.Series([date[2:] for date in dates]))
    with pytest.raises(CompareError, match="--dates year-first"):
        values.as_dates(text, values.Style())
    found = values.as_dates(text, values.Style(dates="year-first"))
    assert list(found.dt.strftime("%Y-%m-%d")) == dates
