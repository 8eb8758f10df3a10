import json

import numpy as np
import pytest
from pydantic import ValidationError

from ballast.errors import InvalidInputError
from ballast.tables.columns import Column
from ballast.tables.reading import ReadingOptions
from ballast.tables.table import ColumnProfile, typed_rows

MANY = [f"{number}.5" for number in range(2001)]


@pytest.mark.parametrize(
    ("cells", "options", "type", "last", "notice"),
    [
        (["0", "1"], {}, "number", 1, None),
        (["12", "007"], {}, "category", "007", "leading zeros"),
        ([*map(str, range(2001)), "007"], {}, "category", "007", "leading zeros"),
        (["1", "12345678901234567"], {}, "category", "12345678901234567", "many digits"),
        (["12", "007"], {"types": {"x": "number"}}, "number", 7, None),
        ([*MANY, "oops"], {}, "number", None, "'oops', first in row 2002"),
        ([*MANY, "inf"], {}, "number", None, "'inf'"),
        ([*MANY, *["unknown"] * 5000], {}, "number", None, "'unknown'"),
        ([*MANY, *(f"C{number}" for number in range(200))], {}, "category", "C199", "'C0' (row 2002)"),
        (["1", "2", "3", "more"] * 9, {}, "category", "more", "'more'"),
        ([*["NA"] * 2001, "5"], {}, "number", 5, "'NA' was read as blank"),
        (["1", "2", "-999"], {"missing_values": ["-999"]}, "number", None, None),
        (["EU", "NA"], {}, "category", "NA", "kept as a level"),
        (["EU", "NA"], {"missing_values": ["NA"]}, "category", None, None),
        (["a", "?"], {}, "category", None, "'?' was read as blank"),
        (["a", "?"], {"missing_values": []}, "category", "?", None),
        (["Yes", "No", "NA"], {}, "boolean", None, "'NA' was read as blank"),
        (["Yes", "No", "None"], {}, "category", "None", "kept as a level"),
        (["N", "T", "F"], {}, "category", "F", None),
        (["F", "F"], {}, "category", "F", None),
        (["12A", "14A"], {}, "category", "14A", None),
        (["1.2.10", "1.3.11"], {}, "category", "1.3.11", None),
        (["2 days", "3 days", "1 day"], {}, "number", 1, "'days' was dropped"),
        (["5 kg", "7 kg"], {}, "number", 7, "'kg' was dropped"),
        (["$5", "€7", "$6", "€8"], {}, "category", "€8", "among its numbers"),
        (["12%", "15%", "0.2"], {}, "category", "0.2", "some numbers are in '%'"),
        (["950", "1,234"], {}, "number", 1234, "as having thousands"),
        (["950", "1,234"], {"decimal": ","}, "number", 1.234, None),
        (["950", "1.234"], {"decimal": ","}, "number", 1234, None),
        (["0.5", "1.234"], {"decimal": ","}, "number", 1.234, "decimal point"),
        ([*["1,234"] * 2001, "0,5"], {"separator": ";"}, "number", 0.5, "comma was read as the decimal"),
        (["01/02/2024"], {"day_first": True}, "datetime", "2024-02-01T00:00:00", None),
        (["13/02/24"], {}, "datetime", "2024-02-13T00:00:00", "two digits"),
        (["2024-02-01T10:00:00+02:00"], {}, "datetime", "2024-02-01T10:00:00", "as written"),
        ([*["2024-02-01"] * 9, "0000-00-00"], {}, "datetime", None, "'0000-00-00'"),
        (["20240201"], {"types": {"x": "datetime"}}, "datetime", "2024-02-01T00:00:00", None),
        (["Male", "Male."], {}, "category", "Male.", "two levels"),
    ],
)
def test_type_and_last_value(read_column, cells, options, type, last, notice):
    table = read_column(cells, **options)
    assert (table.columns[0].type, typed_rows(table.cells[-1:], table.columns)[0]["x"]) == (type, last)
    assert notice in " ".join(table.notices) if notice else table.notices == []


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["5", "1,234"], {"separator": ";"}, "'x', row 2: '1,234' .* Set decimal"),
        (["5", "1.234"], {"separator": ";"}, "'x', row 2: '1.234' .* Set decimal"),
        ([*MANY, "1,5"], {}, "row 2002: '1,5' .* decimal mark"),
        (["1,5", "2.5"], {}, "row 2: '2.5' .* decimal mark"),
        (["01/01/2024", "01/02/2024"], {}, "row 2: '01/02/2024' .* day_first"),
        (["Thu 01/02/2024"], {}, "day_first"),
        (["13/01/2024", "01/13/2024"], {}, "row 2: '01/13/2024' .* order of day and month"),
        (["01/13/2024"], {"day_first": True}, "row 1: '01/13/2024' .* day_first"),
        (["1", "ten"], {"types": {"x": "number"}}, "row 2: 'ten' .* missing_values"),
        (["1"], {"types": {"xx": "number"}}, "types: there is no column 'xx'. The nearest is 'x'"),
    ],
)
def test_refusals(read_column, cells, options, message):
    with pytest.raises(InvalidInputError, match=message):
        read_column(cells, **options)


def test_one_column_settles_the_spelling_of_another(read):
    table = read("a;b;c;d\n1.234;0,5;01/02/2024;13/02/2024\n")
    assert typed_rows(table.cells, table.columns) == [
        {"a": 1234, "b": 0.5, "c": "2024-02-01T00:00:00", "d": "2024-02-13T00:00:00"}
    ]


def test_a_guess_is_not_stored_as_a_proof(read_column):
    assert read_column(["950", "1,234"]).columns[0].decimal is None


def test_day_numbers_are_pointed_out(read):
    assert "day numbers" in read("order_date,n\n45306,1\n45342,2\n").notices[0]


@pytest.mark.parametrize(
    ("cells", "options", "levels"),
    [
        (["Fraud", "FRAUD", " fraud", "ok"], {}, 2),
        (["PayPal", "paypal", "PAYPAL"], {}, 1),
        (["M", "m", "F", "f"] * 5, {}, 2),
        (["A"] * 20 + ["a", "B"], {}, 2),
        (["a", "A", "b", "B"] * 5, {}, 4),
        (["aB", "Ab", "AB"], {}, 3),
        (["a", "A", "b", "B"] * 5, {"matching": {"x": "loose"}}, 2),
        (["1.1", "1.10"], {"matching": {"x": "exact"}}, 2),
    ],
)
def test_letter_case(read_column, cells, options, levels):
    assert read_column(cells, **options).columns[0].levels == levels


def test_a_boolean_is_profiled_as_the_file_spells_it(read_column):
    column = read_column(["Yes", "No ", "No", "NO", "NA", "", "true", "Yes", "no"]).columns[0]
    assert (column.type, column.missing, column.levels) == ("boolean", 2, 2)
    assert [(top.level, top.count) for top in column.top_levels] == [("No", 4), ("Yes", 3)]


def test_the_top_of_many_levels(read_column):
    names = [f"k{number:03}" for number in range(300)]
    top = read_column([*names[::-1], "k200", "k100", "k200"]).columns[0].top_levels
    assert [(own.level, own.count) for own in top] == [("k200", 3), ("k100", 2), *((name, 1) for name in names[:8])]


def test_profiles(read):
    table = read("n,c,d,b,one,gap,none\n1,a,2024-01-02,yes,k,k,\n,B,2024-01-01,no,k,,\n3.5,b,,no,k,k,\n")
    number, category, dates, boolean = table.columns[:4]
    assert (number.missing, number.minimum, number.maximum) == (1, 1, 3.5)
    assert [(top.level, top.count) for top in category.top_levels] == [("B", 2), ("a", 1)]
    assert (dates.minimum, dates.maximum) == ("2024-01-01T00:00:00", "2024-01-02T00:00:00")
    assert [(top.level, top.count) for top in boolean.top_levels] == [("no", 2), ("yes", 1)]
    assert [column.name for column in table.columns if column.constant] == ["one", "none"]
    assert number.column() == Column(name="n", type="number", decimal=".")
    assert [ColumnProfile(**json.loads(column.model_dump_json())) for column in table.columns] == table.columns


rng = np.random.default_rng(0)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize(
    ("cells", "identifier"),
    [
        (range(12), True),
        (rng.permutation(1000)[:700], True),
        (np.sort(rng.permutation(100_000)[:300])[::-1], True),
        ([*range(100), *range(10_000, 10_100)], True),
        ([f"user{number}" for number in [*range(99), 0]], True),
        (rng.integers(18, 90, 200), False),
        (rng.permutation(1_000_000)[:200], False),
        (np.unique(rng.lognormal(11, 1, 100).round()), False),
        (np.arange(200) + 0.5, False),
        (np.arange(200).astype("datetime64[D]"), False),
        ([f"town{number % 60}" for number in range(200)], False),
    ],
)
def test_identifiers(read, cells, identifier, copies):
    rows = [f"{cell},{place * 0.37 + 0.001},k\n" for place, cell in enumerate(cells)]
    assert read("x,y,z\n" + "".join(rows * copies)).columns[0].identifier == identifier


def test_options_as_form_fields():
    fields = dict.fromkeys(ReadingOptions.model_fields, "")
    assert ReadingOptions(**fields) == ReadingOptions()
    given = {"separator": "tab", "day_first": "true", "types": '{"a": "number"}', "missing_values": '["NA", -999]'}
    assert ReadingOptions(**fields | given) == ReadingOptions(
        separator="\t", day_first=True, types={"a": "number"}, missing_values=["NA", "-999"]
    )
    assert all(field.description for field in ReadingOptions.model_fields.values())


@pytest.mark.parametrize(
    "given", [{"separator": "ab"}, {"encoding": "zlib"}, {"types": "a=b"}, {"types": '{"a": "int"}'}, {"sep": ","}]
)
def test_bad_options(given):
    with pytest.raises(ValidationError):
        ReadingOptions(**given)
