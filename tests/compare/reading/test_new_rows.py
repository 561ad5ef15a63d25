import numpy as np
import pandas as pd
import pytest

from ravine.compare import CompareError, prepare


@pytest.fixture
def data(loans):
    return prepare(loans, "default")


@pytest.fixture
def read(data, tmp_path):
    def read(text, reader=data.reader, **options):
        (tmp_path / "new.csv").write_text(text)
        return reader.read(tmp_path / "new.csv", **options)

    return read


@pytest.mark.parametrize("n_rows", [1, 40])
@pytest.mark.parametrize("form", ["csv", "european", "xlsx", "parquet", "csv.gz"])
def test_any_way_of_saving_gives_the_same_inputs(form, n_rows, data, loans, tmp_path):
    new, path = loans.iloc[:n_rows, ::-1].rename(columns=str.upper), tmp_path / f"new.{form}"
    if form == "european":
        text = new.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
        path.write_text(f"New loans\n\n{text}")
    else:
        getattr(new, {"xlsx": "to_excel", "parquet": "to_parquet"}.get(form, "to_csv"))(path)
    pd.testing.assert_frame_equal(data.reader.read(path)[0], data.X[:n_rows])


def test_rows_with_missing_or_unseen_values_keep_their_place(read):
    rows = ["A1,Quito,1,NA,", "A2,,,,", "A3,Oslo,2,3,", ",New York,,,", ",,,,"]
    X, notes = read("\n".join(["key,city,amount,term,opened", *rows]))
    assert X.notna().sum(axis=1).tolist() == [1, 0, 3, 1]
    assert "line 6" in notes[0]
    assert "1 of 4 rows: 'quito'" in notes[1]
    assert notes[2:] == [
        "Rows with no values are predicted too, to keep the order: line 3.",
        "Columns with no values count as missing in every row: 'opened'.",
    ]


def test_a_total_is_skipped_and_named(read):
    X, notes = read("city,amount,term,opened\nOslo,1,2,\nLima,1,2,2024-01-31\nTotal,2,4,\n")
    assert (len(X), notes) == (2, ["Skipped as titles, totals, notes or empty rows: line 4."])


@pytest.mark.parametrize(
    ("last", "is_total"),
    [(",7,60,", True), ("All,7,60,", True), ("Oslo,7,59,", False), ("Oslo,7,,", False)],
)
def test_a_total_of_few_rows_is_known_by_its_sums(last, is_total, read):
    X, _ = read(f"city,amount,term,opened\nOslo,1,10,\nLima,2,20,\nOslo,4,30,\n{last}\n")
    assert len(X) == 4 - is_total


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("city,opened\nOslo,\n", "needs the columns 'amount', 'term'"),
        ("city,amount,term,opened\n", "no rows"),
        ("", "empty"),
        ("city amount term opened\nOslo 1 1 2024-01-01\n", "put commas"),
        ("city,amount,term,opened,city\nOslo,1,1,,Lima\n", "more than one column"),
        ("city,amount,term,opened\nOslo,TRUE,1,\n", "'TRUE' is not a number"),
        *(
            (f"city,amount,term,opened\nOslo,1,1,{cell}\n", f"'{cell}' is not a date")
            for cell in ("5/3", "March", "12:30", "05 03 2024", "050324", "5 Mar")
        ),
        ("city,amount,term,opened\nOslo,lots,1,\n", "line 2: 'lots' is not a number"),
        ("city;amount;term;opened\nOslo;1.234;1;\n", "--decimal"),
        ("city,amount,term,opened\nOslo,1,1,01/02/2024\n", "--dates"),
    ],
)
def test_what_cannot_be_read_is_named(text, message, read):
    with pytest.raises(CompareError, match=message):
        read(text)


def test_codes_match_though_saved_as_numbers(loans, read):
    codes = pd.DataFrame({"zip": np.resize(["01234", "7", "8"], 240), "y": loans["default"]})
    data = prepare(codes, "y")
    X, _ = read('zip\n1234\n7.0\n08\n""\n8\n', data.reader)
    assert X["x0"].cat.codes.tolist() == [0, 1, -1, -1, 2]


@pytest.mark.parametrize(("unit", "cell"), [(" kg", "3 lb"), ("%", "0.12")])
def test_another_unit_is_refused(unit, cell, loans, read):
    frame = loans[["default"]].assign(size=loans["term"].astype(str) + unit)
    reader = prepare(frame, "default").reader
    assert read(f"size\n12{unit}\n", reader)[0].equals(read("size\n12\n", reader)[0])
    with pytest.raises(CompareError, match="in training, but is in"):
        read(f"size\n{cell}\n", reader)


def test_serial_numbers_are_dates(data, loans):
    serials = (loans["opened"] - pd.Timestamp("2024-01-31")).dt.days + 45322
    pd.testing.assert_frame_equal(data.reader.read(loans.assign(opened=serials))[0], data.X)
    with pytest.raises(CompareError, match="'7' is not a date"):
        data.reader.read(loans.assign(opened=7))


def test_a_category_that_pandas_reads_as_missing_is_kept(loans, tmp_path):
    loans.replace("Oslo", "None").to_csv(tmp_path / "loans.csv", index=False)
    data = prepare(tmp_path / "loans.csv", "default")
    X, notes = data.reader.read(pd.read_csv(tmp_path / "loans.csv"))
    pd.testing.assert_frame_equal(X, data.X)
    assert notes == ["Missing values of 'city' count as 'none'."]


@pytest.mark.parametrize(
    "cell", ["5.3.23", "05.3.23", "5. 3. 2023", "20230305", "44990", "Sun Mar 5 00:00:00 2023"]
)
def test_one_day_in_many_spellings(cell, read):
    X, _ = read(f"city,amount,term,opened\nOslo,1,1,2023-03-05\nOslo,1,1,{cell}\n")
    assert X.notna().all(axis=None)
    assert list(X.iloc[0]) == list(X.iloc[1])


@pytest.mark.parametrize(
    ("trained", "saved"),
    [
        (["St. John's", "Oslo"], ["St. John’s", "Oslo"]),
        (["01–05", "6–10"], ["01-05", "6-10"]),
        (["=A", "-B"], ["'=A", "'-B"]),
        (["01", "1"], ["'01", '="1"']),
        ([True, False], ["WAHR", "FALSCH"]),
        ([1, 0], ["TRUE", "faux"]),
        ([1, 0], ["Yes", "no"]),
        (["yes", "no"], ["True", "FALSE"]),
        (["Y", "N"], ["1", "0"]),
        (["ja", "nein"], ["WAHR", "FALSCH"]),
        ([True, False], ["Yes", "No"]),
        ([True, False], ["t", "f"]),
    ],
)
def test_values_match_as_spreadsheets_respell_them(trained, saved, loans, read):
    data = prepare(loans[["default"]].assign(x=trained * 120), "default")
    X, notes = read("\n".join(["x", *saved]), data.reader)
    pd.testing.assert_frame_equal(X, data.X[:2])
    assert not notes


def test_names_match_as_they_look_and_unused_ones_may_repeat(loans, read):
    data = prepare(loans[["term", "default"]].rename(columns={"term": "durée"}), "default")
    header = "note,\u200bdure\u0301e,note\n"
    X, _ = read(f"{header}a,{loans.term[0]},b\n{header}c,{loans.term[1]},d\n", data.reader)
    pd.testing.assert_frame_equal(X, data.X[:2])


def test_a_workbooks_booleans_match_yes_and_no_beside_a_third_answer(loans, tmp_path):
    data = prepare(loans[["default"]].assign(x=["yes", "no", "unknown"] * 80), "default")
    pd.DataFrame({"x": [True, False, "unknown"]}).to_excel(tmp_path / "new.xlsx")
    pd.testing.assert_frame_equal(data.reader.read(tmp_path / "new.xlsx")[0], data.X[:3])


@pytest.mark.parametrize("trained", [["N", "S"], ["NO", "SI", "DE", "FR", "IT"]])
def test_codes_that_spell_an_answer_are_not_answers(trained, loans, read):
    data = prepare(loans[["default"]].assign(x=np.resize(trained, 240)), "default")
    X, notes = read("x\nFALSE\n0\n", data.reader)
    assert X["x0"].isna().all()
    assert "2 of 2 rows" in notes[0]


@pytest.fixture
def trained_on(loans, tmp_path):
    def trained_on(pattern, **options):
        loans[["opened", "default"]].to_csv(tmp_path / "old.csv", date_format=pattern, index=False)
        return prepare(tmp_path / "old.csv", "default", **options).reader

    return trained_on


@pytest.mark.parametrize(
    ("pattern", "dates", "cell"),
    [
        ("%y-%m-%d", "year-first", "24-03-05"),
        ("%d-%m-%y", None, "05-03-24"),
        ("%d/%m/%Y", None, "05/03/24"),
        ("%m/%d/%y", None, "03/05/24"),
    ],
)
def test_a_short_date_follows_the_spelling_of_training(pattern, dates, cell, trained_on, read):
    reader = trained_on(pattern, dates=dates)
    assert read(f"opened,note\n{cell},", reader)[0].equals(
        read("opened,note\n2024-03-05,", reader)[0]
    )


@pytest.mark.parametrize("more", ["", "23-12-05", "2024-01-31"])
@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%d/%m/%Y", "%m-%d-%Y"])
def test_a_short_date_that_training_does_not_settle_is_refused(pattern, more, trained_on, read):
    reader, text = trained_on(pattern), f"opened,note\n24-03-05,\n{more},"
    with pytest.raises(CompareError, match=r"line 2: '24-03-05' is ambiguous.*--dates year-first"):
        read(text, reader)
    assert read(text, reader, dates="year-first")[0][:1].equals(
        read("opened,note\n2024-03-05,", reader)[0]
    )


def test_a_year_first_model_asks_about_dates_that_a_spreadsheet_respelt(trained_on, read):
    reader = trained_on("%y-%m-%d", dates="year-first")
    for cells in ("26/01/24", "02-01-24,\n29-01-24"):
        with pytest.raises(CompareError, match="is ambiguous"):
            read(f"opened,note\n{cells},", reader)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("column", "note"),
    [
        ("loan_id", None),
        ("loan_id", "Checked"),
        ("amount", "Second batch"),
        ("city", "Second batch"),
        ("city", "Checked by Ann on 5 May"),
        ("opened", "Checked by Ann on 5 May"),
    ],
)
def test_a_note_or_an_empty_row_gets_no_prediction(note, column, suffix, data, loans, tmp_path):
    path, rows = tmp_path / f"new.{suffix}", loans[:6].astype(object)
    new = pd.concat([rows[:2], pd.DataFrame({column: [note]}), rows[2:]])
    (new.to_csv if suffix == "csv" else new.to_excel)(path, index=False)
    X, notes = data.reader.read(path)
    pd.testing.assert_frame_equal(X, data.X[:6])
    assert [note[-3:] for note in notes] == [" 4."]


@pytest.mark.parametrize(
    ("line", "is_row"),
    [
        ("Bo Lind,,,,", True),
        (",Lima,,,", True),
        (",,5 kg,,", True),
        (",,,,5 Mar 2024", True),
        ("North,,,,", False),
        ("Checked by Ann", False),
    ],
)
def test_a_lone_cell_is_a_row_if_it_is_like_its_column(line, is_row, read):
    rows = ["Ann Berg,Oslo,1,2,2024-01-31", line, "Cy Dahl,Oslo,3,4,2024-01-31"]
    assert len(read("\n".join(["name,city,amount,term,opened", *rows]))[0]) == 2 + is_row


def test_a_blank_line_in_a_single_column_is_a_missing_value(loans, read):
    X, notes = read("term\n3\n\n5\n", prepare(loans[["term", "default"]], "default").reader)
    assert X["x0"].isna().tolist() == [False, True, False]
    assert "line 3" in notes[0]


def test_an_answer_among_amounts_is_not_one_of_them(loans, read):
    data = prepare(loans[["default"]].assign(rain=np.linspace(0, 1, 240).round(1)), "default")
    with pytest.raises(CompareError, match="line 3: 'Y' is not a number"):
        read("rain\n0.3\nY\n", data.reader)


@pytest.mark.parametrize("third", ["T", "2"])
def test_a_trace_among_counts_is_not_true(third, loans, read):
    trained = loans[["default"]].assign(x=["0", "1", third] * 80)
    data = prepare(trained, "default", categorical=["x"])
    X, _ = read("x\n0\n1.0\nT\n", data.reader)
    assert X["x0"][:2].equals(data.X["x0"][:2])
    assert X["x0"].iloc[2] != data.X["x0"].iloc[1]
