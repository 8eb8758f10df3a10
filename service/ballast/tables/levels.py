"""Which spellings of a category are one level."""

import math
import re
from collections.abc import Callable
from decimal import Decimal

import numpy as np
import polars as pl

from ballast.arrays import Ints
from ballast.errors import quoted
from ballast.tables.columns import Column
from ballast.tables.distinct import Distinct, distinct
from ballast.tables.words import MISSING_SIGNS, PADDING, SPACES, TRUTHS, BadCellError, tidy

# No leading zeros, and no exponent without a sign: 007 and 12E3 are codes.
_NUMERAL = r"[-+]?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+][0-9]{1,3})?"
FEW_SPELLINGS = 200

_numeral = re.compile(_NUMERAL)
_ordinal = re.compile(f"{_NUMERAL}|[0-9]+")


def level_key(column: Column) -> Callable[[object], str | None]:
    """A function from a JSON value or a cell to the key that all spellings of its level share. None is a blank."""
    blanks = _blanks(column)

    def key(value: object) -> str | None:
        if value is None:
            return None
        text = _canonical(value if isinstance(value, str) else as_text(value), column)
        return None if text.lower() in blanks else text

    return key


def as_text(value: object) -> str:
    """A JSON number or boolean as a clean file would spell it."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return format(Decimal(value), "f")
    if not isinstance(value, float):
        raise BadCellError("a cell holds one value, not a list or an object. Give a number, text, true, false or null.")
    if not math.isfinite(value):
        raise BadCellError(f"{quoted(value)} is not a finite number. Give null for a blank.")
    text = str(value)
    return _shortest(text) if "e" in text or not value else text.removesuffix(".0")


def read_levels(column: Column, cells: pl.Series) -> tuple[Ints, list[str]]:
    """Each cell's place among the levels, or -1 for a blank; and the levels' names."""
    found = distinct(cells)
    keys = _keys(column, found.cells)
    levels = count_levels(_spellings(found, keys))
    levels = levels[levels["key"].arg_sort()]
    if all(map(_ordinal.fullmatch, levels["key"])):
        levels = levels[np.argsort(levels["key"].cast(pl.Float64).to_numpy(), kind="stable")]
    # The levels come first, so they are numbered in their order, and a blank after them.
    codes = distinct(levels["key"].append(keys)).places[len(levels) :].astype(np.int64)
    codes[codes == len(levels)] = -1
    return codes.take(found.places), levels["name"].to_list()


def count_spellings(column: Column, cells: pl.Series) -> pl.DataFrame:
    """Each different `cell` that is not blank, with its `count` and its level's `key`."""
    found = distinct(cells)
    return _spellings(found, _keys(column, found.cells))


def _spellings(found: Distinct, keys: pl.Series) -> pl.DataFrame:
    spellings = pl.DataFrame({"cell": found.cells, "count": found.counts, "key": keys})
    return spellings.drop_nulls("key") if keys.has_nulls() else spellings


def count_levels(spellings: pl.DataFrame) -> pl.DataFrame:
    """Each level's `key`, `count`, and `name`: its commonest trimmed spelling."""
    names = spellings["cell"].str.strip_chars(PADDING)
    named = pl.DataFrame({"key": spellings["key"], "count": spellings["count"], "name": names})
    if not may_repeat(named["key"]):
        return named
    shared = named["key"].is_duplicated()
    ranked = named.filter(shared).group_by("key", "name").agg(pl.sum("count"))
    ranked = ranked.sort("count", "name", descending=[True, False])
    return pl.concat([named.filter(~shared), ranked.group_by("key").agg(pl.sum("count"), pl.first("name"))])


def may_repeat(keys: pl.Series) -> bool:
    """False only if all differ. Sorting hashes is ten times as fast as counting a million texts."""
    hashes = np.sort(keys.hash().to_numpy())
    return bool((hashes[1:] == hashes[:-1]).any())


def _blanks(column: Column) -> set[str]:
    words = MISSING_SIGNS if column.missing_values is None else column.missing_values
    return {"", *(_canonical(word, column).lower() for word in words)}


def _canonical(text: str, column: Column) -> str:
    if column.matching == "exact":
        return text.strip(PADDING)
    text = tidy(text)
    lower = text.lower()
    if _numeral.fullmatch(numeral := text.replace(",", ".") if column.decimal == "," else text):
        text = lower = _shortest(numeral)
    if column.matching == "truth" and lower in TRUTHS:
        return str(int(TRUTHS[lower]))
    return text if column.matching == "keep_case" and lower not in ("true", "false") else lower


def _shortest(numeral: str) -> str:
    text = format(Decimal(numeral), "f")
    text = text.rstrip("0").removesuffix(".") if "." in text else text
    return "0" if text == "-0" else text


def _keys(column: Column, cells: pl.Series) -> pl.Series:
    """What `level_key` gives for each cell."""
    key = level_key(column)
    if len(cells) <= FEW_SPELLINGS or column.matching == "truth":
        return pl.Series([key(cell) for cell in cells], dtype=pl.String)
    if column.matching == "exact":
        keys = cells.str.strip_chars(PADDING)
    else:
        keys = cells.clone()
        if len(untidy := cells.str.contains("[^ -~]|^ | $|  ").arg_true()):
            tidied = cells[untidy].str.normalize("NFKC").str.replace_all(SPACES, " ").str.strip_chars(" ")
            keys.scatter(untidy, tidied)
        if column.matching == "loose":
            keys = keys.str.to_lowercase()
    # What is left is its own key, but for blanks, truth values and numerals that have a shorter spelling.
    special = keys.str.contains(r"^(?:[-+]?[0-9]+(?:\.[0-9]*0|,[0-9]+|[0-9.,]*[eE][-+][0-9]+)|\+[0-9.]+|-0)$")
    lower = keys if column.matching == "loose" else keys.str.to_lowercase()
    if len(places := (special | lower.is_in([*_blanks(column), "true", "false"])).arg_true()):
        keys.scatter(places, pl.Series([key(cell) for cell in cells[places]], dtype=pl.String))
    return keys
