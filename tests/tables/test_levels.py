import datetime
import json
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from ravine.tables import Schema, read_table

NAN = np.nan
DAYS = pd.to_datetime(["2024-01-31", "2024-02-29"])
SPANS = pd.to_timedelta([90, 3000], "min")
SAME_VALUES = {
    "dates": [
        *(DAYS.as_unit(unit) for unit in ("s", "ns")),
        DAYS.date,
        DAYS.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        DAYS.strftime("%Y-%m-%d"),
        DAYS.strftime("%Y-%m-%dT%H:%M:%SZ"),
        pd.array(DAYS.date, pd.ArrowDtype(pa.date32())),
    ],
    "durations": [SPANS.as_unit("s"), SPANS.as_unit("ns"), SPANS.to_pytimedelta(), SPANS.map(str)],
    "numbers": [[0.1, 2.0], np.float32([0.1, 2]), [Decimal("0.1"), Decimal(2)], ["0.1", "2"]],
    "text": [["a", "zé"], [b"a", "zé".encode()], pd.array(["a", "zé"], "string[pyarrow]")],
}


def read_later(training, later):
    _, schema = read_table(pd.DataFrame({"x": training}))
    schema = Schema.from_json(json.loads(json.dumps(schema.to_json())))
    return read_table(pd.DataFrame({"x": later}), schema)[0][:, 0]


@pytest.mark.parametrize("forms", SAME_VALUES.values(), ids=SAME_VALUES)
def test_equal_values_match_whatever_their_type(forms):
    for training, later in product(forms, forms):
        levels = pd.Series(training).astype("category")
        for column in (pd.Series(later), pd.Series(later).astype("category")):
            assert read_later(levels, column[::-1]).tolist() == [1, 0], (training, later)


@pytest.mark.parametrize(
    ("levels", "later"),
    [
        (DAYS.as_unit("ns").asi8.tolist(), DAYS),
        (SPANS.as_unit("ns").asi8.tolist(), SPANS),
        (list(map(str, SPANS.to_pytimedelta())), SPANS),
    ],
)
def test_times_match_the_levels_of_earlier_formats(levels, later):
    schema = Schema(("x",), ("category",), (tuple(levels),))
    assert read_table(pd.DataFrame({"x": later}), schema)[0].tolist() == [[0], [1]]


@pytest.mark.parametrize(
    ("training", "later", "cause"),
    [
        (["31/01/2024", "29/02/2024"], DAYS, "dates or durations in training too"),
        (pd.Categorical([20240131, 20240229]), DAYS, "dates or durations in training too"),
        (pd.Categorical(DAYS), [20240131], "Convert it to dates"),
        (pd.Categorical(DAYS), ["31/01/2024"], "ISO"),
        (["Private", "State"], [" Private", " state"], "spaces or capitals"),
        (pd.Categorical([*map(str, np.arange(30) + 0.5), "?"]), [0.25], r"'\?'.*to_numeric"),
    ],
)
def test_a_column_that_cannot_match_is_refused_with_the_cause(training, later, cause):
    with pytest.raises(ValueError, match=f"Column 'x'.*{cause}"):
        read_later(training, later)


@pytest.mark.parametrize(
    ("training", "later"),
    [
        (["id1", "id2"], ["id3", "id4"]),
        (["1", "2-10"], [7]),
        (pd.Categorical(DAYS), [datetime.date(2025, 1, 1)]),
        (pd.Categorical([0.5, 1.5]), [2.5]),
    ],
)
def test_values_that_are_only_new_are_missing(training, later):
    assert np.isnan(read_later(training, later)).all()


@pytest.mark.parametrize(
    ("training", "later", "codes"),
    [
        (["1", "2-10"], [1, 7], [0, NAN]),
        (["1", "2-10"], [1.0, None], [0, NAN]),
        ([1, "2-10"], ["1", "2-10"], [0, 1]),
        (pd.Categorical([1, 2]), ["2", "3+"], [1, NAN]),
        (["False", "True", "maybe"], [True, False], [1, 0]),
        (["01234", "x"], ["1234", "x"], [NAN, 1]),
    ],
)
def test_a_level_survives_being_typed_afresh(training, later, codes):
    _, schema = read_table(pd.DataFrame({"x": training}))
    assert_array_equal(read_table(pd.DataFrame({"x": later}), schema)[0][:, 0], codes)


def test_a_number_that_fits_two_levels_is_refused():
    _, schema = read_table(pd.DataFrame({"x": ["01234", "1234"]}))
    with pytest.raises(ValueError, match=r"'01234', '1234'\. Read the column as text"):
        read_table(pd.DataFrame({"x": [1234]}), schema)


def test_each_column_remembers_the_meanings_of_its_own_levels():
    _, schema = read_table(pd.DataFrame({"a": ["1", "2"], "b": ["2", "3"]}, dtype="category"))
    for _ in range(2):
        values, _ = read_table(pd.DataFrame({"a": [2, 3], "b": [2, 3]}), schema)
        assert_array_equal(values, [[1, 0], [NAN, 1]])
    assert schema.meanings == {0: {1: [0], 2: [1]}, 1: {2: [0], 3: [1]}}


def test_a_category_that_no_row_holds_is_no_level():
    column = pd.Categorical(["d", None, "b", "d"], categories=["d", "c", "b", "a"])
    values, schema = read_table(pd.DataFrame({"level": column}))
    assert schema.levels == (("b", "d"),)
    assert_array_equal(values[:, 0], [1, NAN, 0, 1])
