"""Whole text files: formats that are not read, limits and block boundaries."""

import csv
import io
import json
import random

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from ballast.errors import InvalidInputError, TooLargeError
from ballast.tables import cells
from ballast.tables.formats import blocks, json_flat, json_records, text
from ballast.tables.formats.regular import split_regular
from ballast.tables.formats.source import Source
from ballast.tables.formats.splitting import Dialect, arrange, tokenize
from ballast.tables.reading import Limits


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\x28\xb5\x2f\xfd\x00", "zstd"),
        (b"<!DOCTYPE html>", "HTML"),
        ("a,b\n1,2\n".encode("utf-32"), "not text"),
        (bytes(range(256)) * 4, "not text"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_other_formats_are_refused_by_name(read, content, name):
    with pytest.raises(InvalidInputError, match=name):
        read(content)


@pytest.mark.parametrize(
    ("limits", "message"),
    [(Limits(max_bytes=9), "bytes"), (Limits(max_columns=2), "3 columns"), (Limits(max_cell_length=4), "Line 2")],
)
def test_limits(read, limits, message):
    with pytest.raises(TooLargeError, match=message):
        read("a,b,c\n1,2,three\n", limits)


def test_a_wide_top_over_narrow_rows_is_not_padded(read):
    with pytest.raises(InvalidInputError, match="far fewer cells"):
        read("a," * 5000 + "a\n" + "1\n" * 5000)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("word", ["Zürich", "€5 \u2013 «½»", "ÅÄÖ ß"])
def test_letters_far_into_a_file(read, encoding, word):
    content = "town,n\n" + "Springfield upon the river Avon,1\n" * 9000 + f"{word},2\n"
    assert read(content.encode(encoding)).cells["town"][-1] == word


@pytest.mark.parametrize(("last", "value"), [("-8", -8), ("-2.5", -2.5), ("-1e30", -1e30)])
def test_the_last_of_many_whole_numbers(read, last, value):
    assert read("n,k\n" + "7,a\n" * 20_000 + f"{last},a\n").columns[0].minimum == value


def test_a_stated_encoding(read):
    content = "город,n\nМосква,1\n".encode("cp1251")  # noqa: RUF001
    assert read(content, encoding="cp1251").cells.columns == ["город", "n"]
    with pytest.raises(InvalidInputError, match="not valid utf-8"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_rows_and_line_numbers_survive_block_boundaries(read, monkeypatch, end):
    monkeypatch.setattr(text, "BLOCK", 211)
    notes = ["plain", "plain", "a,b", 'say "hi"', f"two{end}lines", *["plain"] * 30]
    rows = [(str(number), notes[number % len(notes)]) for number in range(140)]
    content = io.StringIO()
    csv.writer(content, lineterminator=end).writerows([("n", "note"), *rows])
    assert read(content.getvalue()).cells.rows() == rows
    with pytest.raises(InvalidInputError, match="Line 146 "):
        read(f"{content.getvalue()}1,2,3{end}")


def test_the_fast_splitter_agrees_with_the_general_one():
    rng, dialect, taken = random.Random(0), Dialect(",", '"'), 0
    texts = ["a", "", " b ", '"c,d"', '""', '"e""f"', '""""', "x" * 70, "\ufeffé", "\x00"] * 8
    texts += ['g"h', '"i"j', ' "k"', '"l\nm"', '"', "\r", ",", "\n"]
    for _ in range(400):
        content = "".join(",".join(rng.choices(texts, k=3)) + rng.choice(["\n", "\r\n"]) for _ in range(3))
        if (fast := split_regular(content.encode(), dialect, 4, Limits())) is not None:
            general, taken = arrange(tokenize(content, dialect), 4, 0, Limits()), taken + 1
            assert fast.cells.rows() == general.cells.rows(), content
            assert (fast.lines.tolist(), fast.widths.tolist()) == (general.lines.tolist(), general.widths.tolist())
    assert 100 < taken < 300


JSON_KEYS = ['"a"', '" a"', '"b:"', '"\\u00e9"', '"{"', '""']
JSON_VALUES = ["1", "-0", "1.10", "1e5", "12345678901234567890", "true", "null", "NaN", '""', '"null"', '"1.5"'] * 3
JSON_VALUES += ['"é"', '"},{"', '"a\\"b\\\\"', '"\\ud83d\\ude00"', '"\\ud83d"', '"a\nb"', '"\\x"', "01", "[1]", "{}"]


@st.composite
def json_files(draw):
    keys = draw(st.lists(st.sampled_from(JSON_KEYS), min_size=1, max_size=3, unique=True))
    colon, comma = draw(st.sampled_from([(":", ","), (" : ", " ,\n ")]))
    records = [
        "{" + comma.join(key + colon + draw(st.sampled_from(JSON_VALUES)) for key in own) + "}"
        for own in draw(
            st.lists(st.sampled_from([keys] * 8 + [keys[::-1], keys[1:], keys * 2]), min_size=1, max_size=4)
        )
    ]
    return draw(st.sampled_from([f"[{comma.join(records)}]", "\n".join(records), f"[{' '.join(records)}]"]))


@settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(json_files(), st.sampled_from([5, 1000]))
@example('{"\\ud83d": 1}', 5)
def test_the_fast_json_reader_agrees_with_the_general_one(read, content, piece):
    def outcome(module, name, value):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(module, name, value)
            try:
                table = read(content)
            except InvalidInputError as error:
                return str(error)
        return table, table.cells.rows()

    assert outcome(json_flat, "PIECE", piece) == outcome(json_records, "read_flat", lambda text, source: None)


@pytest.mark.parametrize(
    "content", ['[{"a": 1.10, "b": "\\""},\n {"a": null, "b": ""}]', '{"a":1.10,"b":"\\""}\n{"a":"","b":null}']
)
def test_flat_records_are_not_parsed_one_at_a_time(read, monkeypatch, content):
    monkeypatch.delattr(json_records, "_records")
    monkeypatch.setattr(json_flat, "PIECE", 5)
    assert read(content).cells.rows() == [("1.10", '"'), (None, None)]


MESSY = "".join(
    [
        "Claims\n\nid,,amount,town,\n",
        *(f'{number},k,"{number},5",{"ab"[number % 2]},\n' + ",,,,\n" * (number % 50 == 7) for number in range(200)),
        "id,,amount,town,\n" + '199,k,"199,5",b,\n' + 'Total,,"20199,5",,\n',
    ]
)
GROWING = json.dumps([{"a": number, "b": None, f"key {number // 40}": "x"} for number in range(120)])


@pytest.mark.parametrize(("content", "shape"), [(MESSY, (201, 4)), (GROWING, (120, 5))], ids=["csv", "json"])
def test_a_table_that_spills_to_disk_is_the_same_table(read, monkeypatch, content, shape):
    held = read(content)
    monkeypatch.setattr(text, "BLOCK", 500)
    monkeypatch.setattr(blocks, "CELLS_A_BLOCK", 50)
    monkeypatch.setattr(blocks, "MOST_CELLS_HELD", 300)
    monkeypatch.setattr(cells, "CELLS_AT_ONCE", 450)
    spilled = read(content)
    assert spilled == held
    assert spilled.cells.equals(held.cells)
    assert held.cells.shape == shape
    with pytest.raises(InvalidInputError):
        read(content + "1,2,3,4,5,6,7\n")


def test_few_cells_of_much_text_also_spill(read, monkeypatch):
    long, spills, new_path = "a" * 400, [], Source.new_path
    monkeypatch.setattr(Source, "new_path", lambda source: spills.append(source) or new_path(source))
    content = f"@relation r\n@attribute x {{{long},b}}\n@attribute y {{c,d}}\n@data\n" + "{1 d}\n" * 200
    monkeypatch.setattr(blocks, "CELLS_A_BLOCK", 50)
    held, before = read(content), len(spills)
    monkeypatch.setattr(blocks, "MOST_TEXT_HELD", 20_000)
    assert read(content).cells.equals(held.cells)
    assert len(spills) > 2 * before + 2
