"""A first look at a column: the type that it seems to have, and what it proves about its spelling."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ballast.tables.columns import ColumnType
from ballast.tables.dates import DAY_AND_MONTH
from ballast.tables.distinct import distinct
from ballast.tables.kinds import kind_of
from ballast.tables.numbers import AMBIGUOUS, is_currency, marks_that_fit, split_number
from ballast.tables.options import ReadingOptions
from ballast.tables.words import INFINITIES, MISSING_WORDS, TRUTHS, folded, tidy

_CELLS_SEEN = 16
_ROWS_SEEN = 500
# A leading zero, or more digits than a float holds.
_CODE = r"^\s*(?:0[0-9]+|-?[0-9]{16,})\s*$"
_DIGITS = "[.,]?[0-9](?:[0-9.,' \xa0\u202f\u2019]*[0-9])?"


@dataclass
class Survey:
    cells: pl.Series
    type: ColumnType
    sample: list[str]
    """Some of its different values, tidied."""
    stated: bool
    unit: str = ""
    proofs: dict[str, str] = field(default_factory=dict)
    """For each decimal mark, or for "day" or "month" first, a cell that can be read in no other way."""
    ambiguous: str | None = None
    """A cell that can be read in both ways."""
    code: str | None = None
    """A cell that shows a column of digits to hold codes."""


def blank_words(options: ReadingOptions) -> set[str]:
    """Words that say nothing of a column's type."""
    return {"", *MISSING_WORDS, *INFINITIES, *map(folded, options.missing_values or ())}


def survey(cells: pl.Series, stated: ColumnType | None, blanks: set[str], pointed: bool) -> Survey:
    """`pointed` says that the file stored numbers here as numbers, so a point is a decimal point."""
    step = len(cells) // _ROWS_SEEN + 1
    sample = _sample(cells[np.arange(0, len(cells), step)] if step > 1 else cells, blanks)
    if not sample and step > 1:
        sample = _sample(distinct(cells).cells[:_ROWS_SEEN], blanks)
    found = Survey(cells, stated or _likely_type(list(sample.values())), list(sample.values()), stated is not None)
    if found.type == "number":
        if pointed and (proof := _first_with_point(cells)):
            found.proofs["."] = proof
        _survey_numbers(found, sample)
    elif found.type == "datetime":
        _survey_dates(found)
    return found


def _first_with_point(cells: pl.Series) -> str | None:
    early = next((cell for cell in cells[:_CELLS_SEEN].to_list() if cell and "." in cell), None)
    return early or _first(cells, cells.str.contains(".", literal=True))


def _first(cells: pl.Series, chosen: pl.Series) -> str | None:
    return next(iter(cells.filter(chosen)[:1]), None)


def _sample(cells: pl.Series, blanks: set[str]) -> dict[str, str]:
    sample = {}
    for part in (slice(2 * _CELLS_SEEN), slice(2 * _CELLS_SEEN, None)):  # The first part is often enough.
        for cell in dict.fromkeys(cells[part].to_list()):
            if cell is not None and (text := tidy(cell)).lower() not in blanks:
                sample[cell] = text
                if len(sample) == _CELLS_SEEN:
                    return sample
    return sample


def _likely_type(sample: list[str]) -> ColumnType:
    kinds = Counter(map(kind_of, sample))
    if kinds["text"] and all(folded(text) in TRUTHS for text in sample):
        return "boolean"
    for kind in ("number", "datetime"):
        if kinds[kind] and kinds[kind] >= len(sample) / 2:
            return kind
    return "category"


def _survey_numbers(found: Survey, sample: dict[str, str]) -> None:
    units = Counter(
        written.unit
        for text in found.sample
        if not text.lstrip("-").replace(".", "").isdigit() and (written := split_number(text)) and written.unit
    )
    for unit, count in units.most_common(1):
        found.unit = unit if is_currency(unit) or count >= len(sample) / 2 else ""
    for cell in sample:
        if "." not in found.proofs:
            _note_proof(found, cell)
    if "." in found.proofs:
        return  # Any cell that disagrees will fail to read.
    # With decimal commas the cells to fear are those with a point.
    odd = found.cells.filter(found.cells.str.len_bytes() > 1)
    odd = odd.filter(odd.str.contains(r"\." if found.proofs else r"[.,]|^\s*0[0-9]|[0-9]{16}"))
    if odd.is_empty():
        return
    unclear = odd.str.extract(_DIGITS, 0).str.contains(f"^{AMBIGUOUS}$")
    found.ambiguous = _first(odd, unclear)
    clear = odd.filter(~unclear)
    for pattern in (r"\.[0-9]*[^0-9,]*$", r",[0-9]*[^0-9.]*$"):
        for cell in clear.filter(clear.str.contains(pattern))[:_CELLS_SEEN]:
            _note_proof(found, cell)
    if not found.proofs and not found.stated:
        found.code = _first(odd, odd.str.contains(_CODE))


def _note_proof(found: Survey, cell: str) -> None:
    if ("." in cell or "," in cell) and (written := split_number(tidy(cell))):
        marks = marks_that_fit(written.digits)
        if len(marks) == 1:
            found.proofs.setdefault(marks[0], cell)


def _survey_dates(found: Survey) -> None:
    days = found.cells.str.extract(rf"^[A-Za-z,\s]*({DAY_AND_MONTH})\b").drop_nulls().unique(maintain_order=True)
    for day in days[:100_000]:
        first, second = map(int, re.findall("[0-9]+", day)[:2])
        if 1 <= min(first, second) <= 12 < max(first, second) <= 31:
            found.proofs.setdefault("day" if first > 12 else "month", day)
        elif first != second and 1 <= min(first, second) <= max(first, second) <= 12:
            found.ambiguous = found.ambiguous or day
