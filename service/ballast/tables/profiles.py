"""Each column's type, reading decisions and summary."""

import os
from collections.abc import Callable, Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np
import polars as pl

from ballast.arrays import Floats
from ballast.errors import listed, unknown_column
from ballast.tables.categories import read_category
from ballast.tables.cells import Cells
from ballast.tables.columns import Column, ColumnType
from ballast.tables.dates import iso_text
from ballast.tables.identifiers import Identifiers
from ballast.tables.levels import count_levels, count_spellings
from ballast.tables.options import ReadingOptions
from ballast.tables.quantities import read_quantity
from ballast.tables.spelling import Spelling
from ballast.tables.survey import Survey, blank_words, survey
from ballast.tables.table import ColumnProfile, LevelCount

TOP_LEVELS = 10
MOST_NOTICES = 100
_FEW_LEVELS = 100
_LONGEST_SHOWN = 200
_ROWS_WORTH_THREADS = 20_000

Made = TypeVar("Made")


def profile_columns(
    given: Cells | pl.DataFrame,
    declared: Mapping[str, ColumnType],
    options: ReadingOptions,
    separator: object,
    pointed: Container[str] = (),
) -> tuple[list[ColumnProfile], list[str]]:
    """The profiles, and notices of what was decided."""
    cells = given if isinstance(given, Cells) else Cells.of(given)
    names = set(cells.names)
    for field, by_name in (("types", options.types), ("matching", options.matching)):
        for name in by_name or ():
            if name not in names:
                raise unknown_column(field, name, cells.names)
    types: dict[str, ColumnType] = dict.fromkeys(options.matching or (), "category")
    types = {**declared, **types, **(options.types or {})}
    blanks = blank_words(options)

    def survey_without_cells(own: pl.Series) -> Survey:
        """All surveys are kept until the last is made, and all cells may not fit in memory."""
        return replace(survey(own, types.get(own.name), blanks, own.name in pointed), cells=pl.Series())

    surveys = dict(zip(cells.names, _each(survey_without_cells, cells), strict=True))
    spelling, identifiers = Spelling(list(surveys.values()), options, separator), Identifiers(cells)
    results = _each(lambda own: _profile(replace(surveys[own.name], cells=own), spelling, identifiers, options), cells)
    return [profile for profile, _ in results], _notices(results)


def _each(work: Callable[[pl.Series], Made], cells: Cells) -> list[Made]:
    if cells.height < _ROWS_WORTH_THREADS:
        return [work(column) for column in cells.columns()]
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        return [made for group in cells.groups() for made in pool.map(work, group)]


def _profile(
    found: Survey, spelling: Spelling, identifiers: Identifiers, options: ReadingOptions
) -> tuple[ColumnProfile, list[str]]:
    name, notes = found.cells.name, list[str]()
    missing_values = None if options.missing_values is None else tuple(options.missing_values)
    column = Column(name=name, type=found.type, missing_values=missing_values)
    if found.type != "category" and (quantity := read_quantity(found, column, spelling, options, notes)):
        column, values = quantity
        if column.type != "boolean":
            return _quantity_profile(column, values, identifiers), notes
        spellings = count_spellings(column.as_category(), found.cells)
        return _levels_profile(column, count_levels(spellings), len(values), identifiers), notes
    matching = (options.matching or {}).get(name)
    column = Column(name=name, type="category", missing_values=missing_values, matching=matching or "loose")
    column, spellings = read_category(column, found.cells, matching is None, notes)
    return _levels_profile(column, count_levels(spellings), len(found.cells), identifiers), notes


def _quantity_profile(column: Column, values: Floats, identifiers: Identifiers) -> ColumnProfile:
    blank = np.isnan(values)
    missing = int(np.count_nonzero(blank))
    if missing == len(values):
        return ColumnProfile(**dict(column), missing=missing, constant=True)
    values = values[~blank] if missing else values
    least, most = float(values.min()), float(values.max())
    summary: dict[str, object]
    if column.type == "number":
        summary = {"minimum": least, "maximum": most, "identifier": identifiers.is_serial(values, most - least)}
    else:
        summary = {"minimum": iso_text(least), "maximum": iso_text(most)}
    return ColumnProfile.model_validate(
        dict(column, missing=missing, constant=least == most and not missing, **summary)
    )


def _levels_profile(column: Column, levels: pl.DataFrame, rows: int, identifiers: Identifiers) -> ColumnProfile:
    filled = int(levels["count"].sum())
    return ColumnProfile(
        **dict(column),
        missing=rows - filled,
        constant=not filled or (len(levels) == 1 and filled == rows),
        identifier=identifiers.is_text_id(len(levels), filled),
        levels=len(levels),
        top_levels=_top_levels(levels["count"], levels["name"]),
    )


def _top_levels(counts: pl.Series, names: pl.Series) -> tuple[LevelCount, ...]:
    """The commonest, and of those that tie, the first by name."""
    if len(counts) <= _FEW_LEVELS:
        pairs = list(zip(counts, names, strict=True))
    else:
        least = int(np.sort(counts.to_numpy())[-TOP_LEVELS])
        pairs = list(zip(counts.filter(counts > least), names.filter(counts > least), strict=True))
        pairs += [(least, name) for name in names.filter(counts == least).bottom_k(TOP_LEVELS)]
    top = sorted(pairs, key=lambda own: (-own[0], own[1]))[:TOP_LEVELS]
    return tuple(LevelCount(level=name[:_LONGEST_SHOWN], count=count) for count, name in top)


def _notices(results: Sequence[tuple[ColumnProfile, list[str]]]) -> list[str]:
    """Columns of which the same is said share a notice."""
    about: dict[str, list[str]] = {}
    for profile, notes in results:
        for note in notes:
            about.setdefault(note, []).append(profile.name)
    notices = [f"Column{'s' * (len(names) > 1)} {listed(names)}: {note}" for note, names in about.items()]
    if len(notices) > MOST_NOTICES:
        others = dict.fromkeys(name for names in list(about.values())[MOST_NOTICES:] for name in names)
        notices[MOST_NOTICES:] = [f"There is more to say of {listed(others)}: check their profiles."]
    return notices
