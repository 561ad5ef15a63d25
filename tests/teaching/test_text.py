import numba
import numpy as np
import pandas as pd
import pytest

from ravine.teaching import Interval, show_source, show_table


def test_source_is_shown_for_compiled_and_plain_functions(shown):
    @numba.njit
    def twice(x):
        return 2 * x

    def half(x):
        return x / 2

    show_source(twice, half)
    assert shown[0]["text/markdown"] == (
        "````python\n@numba.njit\ndef twice(x):\n    return 2 * x\n\n\n"
        "def half(x):\n    return x / 2\n````"
    )


def test_a_table_is_rounded_by_column(shown):
    table = pd.DataFrame(
        {
            "loss": [Interval(0.5, 0.25, 0.754), np.nan],
            "bias": [-1e-9, 1.239],
            "rows": [12000, 5],
            "κ": [2.3e8, 97.0],
            "best": [True, False],
        },
        index=pd.Index(["GD", "SGD"], name="method"),
    )
    show_table(table, digits=2, formats={"κ": ".1e"})
    assert shown[0]["text/plain"].splitlines()[1:] == [
        'GD,"0.50 [0.25, 0.75]",0.00,"12,000",2.3e+08,True',
        "SGD,–,1.24,5,9.7e+01,False",
    ]
    assert "<th>method</th>" in shown[0]["text/html"]


def test_the_compared_text_holds_every_cell_of_a_large_table(shown):
    show_table(pd.DataFrame(np.arange(100 * 40).reshape(100, 40) % 1000))
    rows = shown[0]["text/plain"].splitlines()[1:]
    assert [len(row.split(",")) for row in rows] == [40] * 100


def test_text_in_a_table_stays_text(shown):
    show_table(pd.Series(["<b>" + "long " * 30], name="<i>"))
    assert "&lt;b&gt;" + "long " * 29 in shown[0]["text/html"]
    assert "<i>" not in shown[0]["text/html"]


def test_a_format_for_a_missing_column_is_refused():
    with pytest.raises(ValueError, match="lacks"):
        show_table(pd.DataFrame({"a": [1.0]}), formats={"b": ".1f"})


@pytest.mark.parametrize("index", [None, ["GD"], pd.Index(["GD"], name="method"), [["GD"], [1]]])
def test_a_header_may_have_two_rows(shown, index):
    columns = pd.MultiIndex.from_product([["late", "loss"], ["train", "test"]])
    table = pd.DataFrame([[0.5] * 4], index=index, columns=columns)
    show_table(table, digits=2, formats={"late": ".0%", ("loss", "test"): ".1f"})
    assert shown[0]["text/plain"].splitlines()[-1].endswith("50%,50%,0.50,0.5")
    assert 'colspan="2"' in shown[0]["text/html"]
