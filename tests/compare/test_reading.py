"""Files as people save them give the same table, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

from ravine.compare import CompareError, prepare, reading, values


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.X, expected.X)
    assert found.encoder.units == expected.encoder.units
    np.testing.assert_array_equal(found.y, expected.y)
    assert found.roles == expected.roles


def csv(frame, **options):
    return frame.to_csv(index=False, lineterminator="\n", **options)


def with_line(text, number, line):
    lines = text.splitlines()
    return "\n".join([*lines[:number], line, *lines[number:]])


SAVED = {
    "tabs": lambda f: csv(f, sep="\t"),
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "byte-order mark": lambda f: "\ufeff" + csv(f),
    "windows line ends": lambda f: csv(f).replace("\n", "\r\n"),
    "title": lambda f: "Loans, by city\n\n" + csv(f),
    "padded title": lambda f: "default;;;;;\n;;;;;\n" + csv(f, sep=";"),
    "blank rows": lambda f: with_line(csv(f), 5, "\n,,,,,\n  "),
    "repeated header": lambda f: with_line(csv(f), 9, ",".join(f.columns)),
    "totals": lambda f: csv(f) + "Total,1,2,,,3\nSource: the bank\n",
    "trailing separator": lambda f: csv(f).replace("\n", ",\n"),
    "spaces": lambda f: csv(f).replace(",", ", "),
    "reversed columns": lambda f: csv(f.iloc[:, ::-1]),
    "money": lambda f: csv(f.assign(amount=f["amount"].map("${:,.2f}".format))),
    "case": lambda f: csv(f).replace("yes", "Yes", 3).replace("Oslo", "OSLO ", 9),
    **{
        pattern: lambda f, pattern=pattern: csv(f, date_format=pattern)
        for pattern in ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y")
    },
}


@pytest.mark.parametrize("form", SAVED)
def test_text_files(form, loans, tmp_path):
    path = tmp_path / "loans.csv"
    path.write_bytes(SAVED[form](loans).encode())
    assert_same(prepare(path, "default"), prepare(loans, "default"))


def test_parquet_and_workbook(loans, tmp_path):
    loans.to_parquet(tmp_path / "loans.parquet")
    with pd.ExcelWriter(tmp_path / "loans.xlsx") as book:
        pd.DataFrame({"Read me": ["Exported today"]}).to_excel(book, sheet_name="Notes")
        loans.to_excel(book, sheet_name="Loans", index=False, startrow=2, startcol=1)
        book.sheets["Loans"]["A1"] = "Loans of the year"
    for name in ("loans.parquet", "loans.xlsx"):
        assert_same(prepare(tmp_path / name, "default"), prepare(loans, "default"))


def test_two_tables_in_a_workbook_need_a_choice(loans, tmp_path):
    path = tmp_path / "loans.xlsx"
    with pd.ExcelWriter(path) as book:
        loans[:100].to_excel(book, sheet_name="2023", index=False)
        loans[100:].to_excel(book, sheet_name="2024", index=False)
    with pytest.raises(CompareError, match=r"'2023', '2024'.*--sheet"):
        prepare(path, "default")
    assert len(prepare(path, "default", sheet="2024").y) == 140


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
    np.testing.assert_array_equal(values.as_numbers(text, values.Style()), expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "1234"],
        ["NA", "DE"],
        ["5 kg", "5 lb"],
        ["0", "1", "3+"],
        ["A11", "A12"],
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
        (["2024Q1", "Q4 2023"], ["2024-01-01", "2023-10-01"]),
        (["1/31/50", "1/31/49", "1/31/2050"], ["1950-01-31", "2049-01-31", "2050-01-31"]),
    ],
)
def test_dates(cells, expected):
    text = values.as_text(pd.Series(cells))
    assert values.kind_of(text) == "date"
    dates = values.as_dates(text, values.Style())
    assert list(dates) == [pd.Timestamp(date, tz="UTC") for date in expected]


def test_serial_numbers_give_the_models_what_dates_give(loans):
    """Even with one row a day, when they run like a counter."""
    daily = loans.drop(columns="opened").assign(date=pd.date_range("2023", periods=len(loans)))
    serial = daily.assign(date=(daily["date"] - pd.Timestamp("1899-12-30")).dt.days)
    pd.testing.assert_frame_equal(prepare(serial, "default").X, prepare(daily, "default").X)


def test_the_sheet_that_has_the_target_is_chosen(loans, tmp_path):
    with pd.ExcelWriter(tmp_path / "loans.xlsx") as book:
        loans.groupby("term")["amount"].sum().to_excel(book, sheet_name="Pivot")
        loans.to_excel(book, sheet_name="Loans", index=False, startrow=2)
    assert_same(prepare(tmp_path / "loans.xlsx", "default"), prepare(loans, "default"))


def test_ambiguous_dates_need_an_option(loans, tmp_path):
    path = tmp_path / "loans.csv"
    loans["opened"] = [pd.Timestamp(2024, 1 + row % 12, 1 + row % 7) for row in range(len(loans))]
    path.write_text(csv(loans, date_format="%d/%m/%Y"))
    with pytest.raises(CompareError, match=r"'opened', line 2: '01/01/2024'.*--dates"):
        prepare(path, "default")
    assert_same(prepare(path, "default", dates="day-first"), prepare(loans, "default"))
    assert prepare(path, "default", drop=["opened"]).roles["opened"] == "dropped"


def test_ambiguous_marks_need_an_option(loans, tmp_path):
    path = tmp_path / "loans.csv"
    loans["amount"] = 1000 + 7 * loans["term"]
    path.write_text(
        csv(loans.assign(amount=[f"1.{a - 1000:03}" for a in loans["amount"]]), sep=";")
    )
    with pytest.raises(CompareError, match=r"'amount', line 2: .*--decimal"):
        prepare(path, "default")
    assert_same(prepare(path, "default", decimal=","), prepare(loans, "default"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1,about 5,3,Oslo,2023-01-01,no", r"'amount', line 8: 'about 5' is not a number"),
        ("1,5,3,Oslo,2023-02-31,no", r"'opened', line 8: '2023-02-31' is not a date"),
        ("1,5,3,Oslo, Norway,2023-01-01,no", "line 8 has 7 cells"),
        ("1,5,3", "line 8 has 3 cells"),
        ('1,5,3,Oslo,2023-01-01,"no', "line 8 .* quotation mark"),
    ],
)
def test_a_damaged_line_is_named(line, message, loans, tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text(with_line(csv(loans), 7, line))
    with pytest.raises(CompareError, match=message):
        prepare(path, "default")


def test_another_encoding_needs_an_option(loans, tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text(csv(loans).replace("yes", "sí"), encoding="cp1252")
    with pytest.raises(CompareError, match="--encoding"):
        prepare(path, "default")
    assert prepare(path, "default", encoding="cp1252").classes == ["no", "sí"]


@pytest.mark.parametrize("name", ["x.csv", "x.parquet", "x.xlsx"])
@pytest.mark.parametrize("content", [b"", b"\x00\xff\x13 not a table"])
def test_empty_and_corrupt_files(name, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(CompareError):
        prepare(tmp_path / name, "y")


def test_size_limit(loans, tmp_path, monkeypatch):
    loans.to_csv(tmp_path / "loans.csv")
    loans.to_parquet(tmp_path / "loans.parquet")
    monkeypatch.setattr(reading, "MAX_ROWS", len(loans) - 1)
    for source in (loans, tmp_path / "loans.csv", tmp_path / "loans.parquet"):
        with pytest.raises(CompareError, match="too large"):
            prepare(source, "default")
