"""Files as people save them give the same table, or a message that names the cause."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow
import pytest

from ravine.compare import CompareError, compare, prepare
from ravine.compare.reading import files, layout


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
    "note": lambda f: with_line(csv(f), 5, "Checked by Ann"),
    "note under the target": lambda f: with_line(csv(f.iloc[:, ::-1]), 5, "Checked,,,,,"),
    "repeated header": lambda f: with_line(csv(f), 9, ",".join(f.columns)),
    "rule": lambda f: with_line(csv(f), 1, "---,:--:,,-,===,---"),
    "joined files": lambda f: "\ufeff" + csv(f[:9]) + "\ufeff" + csv(f[9:]),
    "text as formulas": lambda f: csv(f.assign(term=f["term"].map('="{}"'.format))),
    "unquoted formulas": lambda f: csv(f).replace("Oslo", '="Oslo"', 9),
    "invisible characters": lambda f: csv(f).replace("Oslo", "\u200bOs\u00adlo", 9),
    "totals": lambda f: csv(f) + "Total,1,2,,,3\nSource: the bank\n",
    "trailing separator": lambda f: csv(f).replace("\n", ",\n"),
    "spaces": lambda f: csv(f).replace(",", ", "),
    "reversed columns": lambda f: csv(f.iloc[:, ::-1]),
    "money": lambda f: csv(f.assign(amount=f["amount"].map("${:,.2f}".format))),
    "case": lambda f: csv(f).replace("yes", "Yes", 3).replace("Oslo", "OSLO ", 9),
    **{
        pattern: lambda f, pattern=pattern: csv(f, date_format=pattern)
        for pattern in (
            *("%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d. %m. %Y", "%d/%m/%y", "%Y/%m/%d"),
            *("%d %b %Y", "%B %d, %Y"),
        )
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


@pytest.mark.parametrize("pattern", ["%y-%m-%d", "%y/%m/%d %H:%M", "%y.%m.%d"])
def test_a_short_year_in_front_is_not_taken_for_the_day(pattern, loans, tmp_path):
    path = tmp_path / "loans.csv"
    path.write_text(csv(loans, date_format=pattern))
    with pytest.raises(CompareError, match=r"'opened', line 2: .*--dates year-first"):
        prepare(path, "default")
    data = prepare(path, "default", dates="year-first")
    assert_same(data, prepare(loans, "default"))
    path.write_text(csv(loans[:1], date_format=pattern))
    pd.testing.assert_frame_equal(data.reader.read(path)[0], data.X[:1])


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
    monkeypatch.setattr(layout, "MAX_ROWS", len(loans) - 1)
    for source in (loans, tmp_path / "loans.csv", tmp_path / "loans.parquet"):
        with pytest.raises(CompareError, match="too large"):
            prepare(source, "default")


def save(frame, path):
    """Write typed cells, as a spreadsheet program does: pandas turns durations into numbers."""
    if path.suffix != ".xlsx":
        return getattr(frame, f"to_{path.suffix[1:]}")(path)
    from openpyxl import Workbook

    book = Workbook()
    for row in [frame.columns, *frame.itertuples(index=False)]:
        book.active.append(list(row))
    book.save(path)


@pytest.mark.parametrize("name", ["x.xlsx", "x.parquet", "x.feather"])
@pytest.mark.parametrize("target", ["default", "term"])
@pytest.mark.parametrize("number", [float, Decimal])
def test_stored_numbers_ignore_how_text_writes_its_own(name, target, number, loans, tmp_path):
    loans["rate"], loans["fee"] = [1.125, 2.375, 3, 4.625] * 60, [12.5, 7.25] * 120
    saved = loans.assign(rate=loans["rate"].map(number), fee=["12,50", "7,25"] * 120)
    save(saved, tmp_path / name)
    assert_same(prepare(tmp_path / name, target), prepare(loans, target))
    np.testing.assert_array_equal(prepare(tmp_path / name, "rate").y, loans["rate"])


@pytest.mark.parametrize("name", ["x.csv", "x.xlsx", "x.parquet"])
def test_durations_are_numeric_however_they_are_saved(name, loans, tmp_path):
    loans["wait"] = pd.to_timedelta(17 * np.random.default_rng(0).permutation(240), unit="min")
    save(loans, tmp_path / name) if name != "x.csv" else loans.to_csv(tmp_path / name, index=False)
    found = prepare(tmp_path / name, "default")
    assert found.roles["wait"] == "numeric"
    assert_same(found, prepare(loans, "default"))


def test_durations_formatted_as_times_of_day(loans, tmp_path):
    minutes = 20 * np.random.default_rng(0).permutation(240)
    with pd.ExcelWriter(tmp_path / "x.xlsx") as book:
        loans.assign(wait=minutes / 1440).to_excel(book, sheet_name="x", index=False)
        for cell in book.sheets["x"]["G"]:
            cell.number_format = "h:mm:ss"
    expected = prepare(loans.assign(wait=pd.to_timedelta(minutes, unit="min")), "default")
    assert_same(prepare(tmp_path / "x.xlsx", "default"), expected)


def test_long_integer_codes_stay_distinct_beside_a_missing_one(loans, tmp_path):
    codes = pyarrow.array([2**60, 2**60 + 1, 2**60 + 2, None] * 60)
    table = pyarrow.Table.from_pandas(loans).append_column("store_id", codes)
    from pyarrow.parquet import write_table

    write_table(table, tmp_path / "x.parquet")
    data = prepare(tmp_path / "x.parquet", "default")
    assert data.X.iloc[:, data.features.index("store_id")].nunique() == 3
    classes = prepare(tmp_path / "x.parquet", "store_id", task="classification").classes
    assert classes == [str(2**60 + k) for k in range(3)]


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zip", "tar.gz"])
def test_compressed_text(suffix, loans, tmp_path, monkeypatch):
    path = tmp_path / f"loans.csv.{suffix}"
    loans.to_csv(path, index=False)
    assert_same(prepare(path, "default"), prepare(loans, "default"))
    with monkeypatch.context() as patch:
        patch.setattr(files, "MAX_MEGABYTES", (path.stat().st_size + 1) / 1e6)
        with pytest.raises(CompareError, match="over the limit"):
            prepare(path, "default")
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(CompareError, match="cannot read"):
        prepare(path, "default")


def test_a_partitioned_parquet_folder(loans, tmp_path):
    loans.to_parquet(tmp_path / "loans", partition_cols=["city"])
    (tmp_path / "loans/_SUCCESS").touch()
    by_city = loans.sort_values("city", kind="stable")
    assert_same(prepare(tmp_path / "loans", "default"), prepare(by_city, "default"))


def test_a_very_long_cell(loans, tmp_path):
    loans["notes"] = ["so; it, goes " * 50_000, *["none"] * 239]
    loans.to_csv(tmp_path / "loans.csv", index=False)
    for drop in ([], ["notes"]):
        found = prepare(tmp_path / "loans.csv", "default", drop=drop)
        assert_same(found, prepare(loans, "default", drop=drop))


def test_another_librarys_table(loans, inline, quick):
    table = pyarrow.Table.from_pandas(loans)  # Polars has the same `shape` and `to_pandas`
    assert_same(prepare(table, "default"), prepare(loans, "default"))
    assert "frame = frame.to_pandas()" in compare(table, "default", **quick).code("lightgbm")
    with pytest.raises(CompareError, match="a data frame or a path, not ndarray"):
        prepare(loans.to_numpy(), "default")
