import math
import random
from collections import Counter
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ballast.errors import InvalidInputError
from ballast.tables import levels, values
from ballast.tables.columns import Column
from ballast.tables.distinct import distinct
from ballast.tables.values import BadCellError, level_key, read_levels, read_values, value_reader


def column(type, **decisions):
    return Column(name="x", type=type, **decisions)


NUMBER, BOOLEAN, DATETIME, CATEGORY = map(column, ["number", "boolean", "datetime", "category"])
COMMA = column("number", decimal=",")
DAY_FIRST, MONTH_FIRST = column("datetime", day_first=True), column("datetime", day_first=False)


def at(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp()


@pytest.mark.parametrize(
    ("column", "spellings", "expected"),
    [
        (NUMBER, [1, 1.0, "1", "1.0", " 1 ", "+1", "1e0", "\uff11", "01", np.float64(1)], 1),
        (NUMBER, ["1,234.5", "1 234.5", "1'234.5", "$1,234.50", "1234.5 EUR"], 1234.5),
        (NUMBER, ["-12", "\u221212", "(12)", "12-", "-$12", "$-12", "($12.00)", "$ (12)"], -12),
        (NUMBER, ["12,34,567"], 1234567),
        (COMMA, ["1234,5", "1.234,5", "1\xa0234,50 €", "1234.5", 1234.5], 1234.5),
        (COMMA, ["1,234", 1.234], 1.234),
        (COMMA, ["1.234", "1.234,- €"], 1234),
        (column("number", unit="%"), ["12%", "12 %", 12], 12),
        (column("number", decimal=",", missing_values=("-999",)), [1.234], 1.234),
        (BOOLEAN, [True, 1, 1.0, "1", "1.0", "TRUE", " yes", "Y", "t"], 1),
        (BOOLEAN, [False, 0, "No", "f"], 0),
        (DATETIME, ["2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", 20240131], at(2024, 1, 31)),
        (DATETIME, ["31 Jan 2024", "31JAN2024", "31-Jan-24", "Wed, January 31st, 2024"], at(2024, 1, 31)),
        (DATETIME, ["2024-01-31T14:30", "1/31/2024 2:30 PM", "31JAN2024:14:30:00"], at(2024, 1, 31, 14, 30)),
        (DATETIME, ["2024-01-31T14:30:00Z", "2024-01-31 14:30:00+02:00", 1706711400], at(2024, 1, 31, 14, 30)),
        (DATETIME, ["2024-01-31 12:05:00.25 am"], at(2024, 1, 31, 0, 5, 0, 250_000)),
        (DAY_FIRST, ["01/02/2024", "2024-02-01"], at(2024, 2, 1)),
        (MONTH_FIRST, ["01/02/2024"], at(2024, 1, 2)),
    ],
)
def test_spellings_of_one_value(column, spellings, expected):
    assert [value_reader(column)(value) for value in spellings] == [expected] * len(spellings)


@pytest.mark.parametrize(
    ("column", "blanks"),
    [
        *(
            (own, [None, "", " ", "NA", "n/a", "NaN", "?", ".", "<null>", "#DIV/0!"])
            for own in (NUMBER, BOOLEAN, DATETIME)
        ),
        (column("number", missing_values=("-999",)), [-999, -999.0, "-999.00", "NA"]),
        (column("number", strays=("refused",)), ["Refused "]),
    ],
)
def test_blanks(column, blanks):
    assert all(math.isnan(value_reader(column)(value)) for value in blanks)


@pytest.mark.parametrize(
    ("column", "refused"),
    [
        (NUMBER, [math.nan, math.inf, "inf", "1e999", 10**400, 10**5000, [1], {}, True, "abc", "1_0", "0x1"]),
        (NUMBER, ["1,5", "1,23,4", "12%", "5 kg", "--1", "(1", "1 2"]),
        (column("number", unit="$"), ["€5"]),
        (BOOLEAN, [2, "maybe", math.nan]),
        (DATETIME, ["01/02/2024", "2024-02-30", "2024-01-01 25:00", "1.2.13", 45000, True, math.inf]),
        (DAY_FIRST, ["01/31/2024"]),
    ],
    ids=lambda given: getattr(given, "type", ""),
)
def test_refused_values(column, refused):
    for value in refused:
        with pytest.raises(BadCellError):
            value_reader(column)(value)


def test_a_bad_cell_is_named_with_its_column_and_row():
    with pytest.raises(InvalidInputError, match="Column 'x', row 3: 'ten' is not a number"):
        read_values(NUMBER, pl.Series(["1", None, "ten", "abc"]))


@pytest.mark.parametrize("cells", [["1", "2"], ["1", "NA"], [None], []])
def test_values_are_writable(cells):
    assert read_values(NUMBER, pl.Series(cells, dtype=pl.String)).flags.writeable


@pytest.mark.parametrize(
    ("column", "groups"),
    [
        (CATEGORY, [[1, 1.0, "1", "1.0", " +1"], [True, "true", "TRUE"], ["007"], ["7"], [1e-7, "0.0000001"]]),
        (CATEGORY, [["Caf\xe9 Noir", " cafe\u0301\xa0 NOIR"], ["NA"], ["None"], ["12E3"], ["12000"]]),
        (CATEGORY, [["12345678901234567890", 12345678901234567890], ["12345678901234567891"]]),
        (column("category", matching="keep_case"), [["a", "a "], ["A"], [True, "True"]]),
        (column("category", matching="exact"), [["1.1", 1.1], ["1.10"]]),
        (BOOLEAN.as_category(), [["Yes", "y", True, 1], ["No", False, "0"]]),
        (COMMA.as_category(), [["1,0", 1], ["1,5", 1.5]]),
    ],
)
def test_spellings_that_share_a_level(column, groups):
    keys = [set(map(level_key(column), group)) for group in groups]
    assert all(len(own) == 1 and own != {None} for own in keys)
    assert len(set.union(*keys)) == len(groups)


@pytest.mark.parametrize("value", [[], {}, math.nan, -math.inf])
def test_refused_levels(value):
    with pytest.raises(BadCellError):
        level_key(CATEGORY)(value)


@pytest.mark.parametrize(
    ("column", "cells", "codes", "names"),
    [
        (CATEGORY, ["ok", "FRAUD", " Fraud", "Fraud ", None, "?", " "], [1, 0, 0, 0, -1, -1, -1], ["Fraud", "ok"]),
        (CATEGORY, ["10", "-1", "2", "2.0", "2"], [2, 0, 1, 1, 1], ["-1", "2", "10"]),
        (CATEGORY, [None, None], [-1, -1], []),
        (CATEGORY, [], [], []),
        (column("number", strays=("other",)).as_category(), ["0", "NA", "other"], [0, -1, 1], ["0", "other"]),
    ],
)
def test_levels(column, cells, codes, names):
    found, levels = read_levels(column, pl.Series(cells, dtype=pl.String))
    assert (found.tolist(), levels) == (codes, names)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | st.text("ab", max_size=3) | st.text(min_size=13)))
def test_distinct_cells_come_in_order_with_their_counts(cells):
    found = distinct(pl.Series(cells, dtype=pl.String))
    assert list(zip(found.cells, found.counts, strict=True)) == list(Counter(cells).items())
    assert found.cells[found.places].to_list() == cells


def test_cells_that_share_a_hash_stay_apart(monkeypatch):
    true_hash = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda cells, seed: true_hash(cells, seed) * min(seed, 1))
    assert distinct(pl.Series(["a", "b", "a"])).places.tolist() == [0, 1, 0]


def test_a_second_upload_lends_only_its_proved_spelling():
    model = column("number", decimal=",", strays=("refused",))
    assert model.spelled_as(column("category", matching="keep_case")) == model
    assert model.spelled_as(column("number", missing_values=("-999",), unit="M")) == column(
        "number", decimal=".", strays=("refused",), missing_values=("-999",)
    )
    assert model.spelled_as(column("number", decimal=".", strays=("x",), unit="%")) == column(
        "number", decimal=".", strays=("refused",)
    )
    assert DAY_FIRST.spelled_as(MONTH_FIRST) == MONTH_FIRST
    assert DAY_FIRST.spelled_as(DATETIME) == DAY_FIRST


def joined(*choices):
    rng = random.Random(0)
    return ["".join(map(rng.choice, choices)) for _ in range(8000)]


NUMBERS = joined(
    ["", "", "-", "+", "(", " ", "\u2212"],
    ["", "", "", "$", "$ ", "€"],
    ["0", "7", "12", "007", "1,234", "1.234", "1 234", "1\xa0234", "12,34,567", "", "nan", "inf"],
    ["", "", ".", ",", ".5", ",5", ".125", "e3", "E-2", "e999"],
    ["", "", "", "%", " %", " kg", "kg", "$", " m", "m"],
    ["", "", "", ")", "-", " "],
)
DATES = joined(
    ["2024-01-31", "2024-02-30", "2024-1-5", "01/02/2024", "13.02.24", "2/13/2024", "3 Mar 2024", " 2024-03-01", "NA"],
    ["", "T00:00:00", " 23:59:59", " 1:05", " 12:00:01.5", " 12:00:01,123456789", " 24:00:00", " 10:10:60"],
    ["", "", "Z", "+02:00", " -0500", " PM", "am", " UTC", " x", " "],
)
QUANTITIES = [NUMBER, COMMA, *(column("number", unit=unit) for unit in ("$", "%", "kg", "m"))]
QUANTITIES += [column("number", decimal=",", unit="€", missing_values=("7",)), DATETIME, DAY_FIRST, MONTH_FIRST]


@pytest.mark.parametrize("column", QUANTITIES)
def test_bulk_values_are_those_of_the_scalar_reader(column):
    cells = NUMBERS if column.type == "number" else DATES
    expected, faults = [], set()
    for cell in cells:
        try:
            expected.append(value_reader(column)(cell))
        except BadCellError:
            expected.append(math.nan)
            faults.add(cell)
    scan = values.scan_values(column, pl.Series(cells), most_faults=len(cells))
    compared = zip(cells, scan.values.tolist(), expected, strict=True)
    assert {cell for cell, bulk, scalar in compared if repr(bulk) != repr(scalar)} == set()
    assert set(scan.faults) == faults


@pytest.mark.parametrize("matching", ["loose", "keep_case", "exact"])
@pytest.mark.parametrize("decimal", [None, ","])
def test_bulk_keys_are_those_of_the_scalar_reader(matching, decimal):
    parts = [*"01-+.,?aA \t\x00\xa0\u200b\uff21É\u0301Σ", "", "1.0", "e+2", "True", "<NULL>", "50"]
    cells = {first + second + third for first in parts for second in parts for third in parts}
    own = column("category", matching=matching, decimal=decimal)
    assert len(cells) > levels.FEW_SPELLINGS
    found = dict(levels.count_spellings(own, pl.Series(list(cells))).select("cell", "key").rows())
    key = level_key(own)
    assert found == {cell: key(cell) for cell in cells if key(cell) is not None}
