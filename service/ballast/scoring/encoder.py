"""From JSON rows or a stored table to a model's feature matrix."""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

import numpy as np
import polars as pl

from ballast.arrays import Floats, Ints
from ballast.errors import InvalidInputError, listed, nearest, quoted
from ballast.scoring.features import DATE_PARTS, Features, date_parts
from ballast.tables.columns import Column
from ballast.tables.values import BadCellError, level_key, read_levels, read_values, value_reader

UNKNOWN = -1
MOST_WARNINGS = 100
ROWS_WORTH_COLUMNS, ROWS_IN_CACHE = 100, 512
NUMBER_OR_NULL = {float, int, type(None)}


@dataclass(frozen=True, eq=False)
class Input:
    """A column as a model reads it."""

    column: Column
    levels: list[str] | None = None

    @cached_property
    def _codes(self) -> dict[str | None, float]:
        keys = map(level_key(self.column), self.levels or ())
        return {key: float(code) for code, key in enumerate(keys)} | {None: math.nan}

    @cached_property
    def read(self) -> Callable[[object], float]:
        """A value's number, or its level's: NaN for a blank, UNKNOWN for a level that is not one of `levels`."""
        if self.levels is None:
            return value_reader(self.column)
        key = level_key(self.column)
        as_spelled = {level: float(code) for code, level in enumerate(self.levels)}
        by_key = self._codes

        def read(value: object) -> float:
            if type(value) is str and value in as_spelled:
                return as_spelled[value]
            return by_key.get(key(value), UNKNOWN)

        return read

    def read_many(self, values: Sequence[Any]) -> Floats:
        """What `read` gives for each. Finite JSON numbers are their own values, so they are copied in bulk."""
        if (
            self.column.type == "number"
            and not self.column.missing_values
            and NUMBER_OR_NULL.issuperset(map(type, values))
        ):
            with suppress(OverflowError):
                numbers = np.fromiter(values, np.float64, len(values))
                blanks = len(values) - np.count_nonzero(np.isfinite(numbers))
                if not blanks or blanks == values.count(None):
                    return numbers
        return np.fromiter(map(self.read, values), np.float64, len(values))

    def read_column(self, cells: pl.Series, saved_as: Column) -> Floats:
        column = self.column.spelled_as(saved_as)
        if self.levels is None:
            values = read_values(column, cells)
            if (
                column.unit == "%"
                and 0 < np.fmax.reduce(np.abs(values), initial=0) <= 1
                and not cells.str.contains("%").any()
            ):
                raise InvalidInputError(
                    f"Column {quoted(column.name)}: the model knows it in percent, and these numbers, all up to 1, may "
                    "be fractions, as a spreadsheet stores them. Write them as text with a percent sign."
                )
            return values
        codes, levels = read_levels(column, cells)
        keys = map(level_key(column), levels)
        return np.array([*(self._codes.get(key, UNKNOWN) for key in keys), math.nan])[codes]


@dataclass(frozen=True)
class RowsByColumn(Sequence[dict[str, Any]]):
    """JSON rows that came as columns of equal length. A row is put together only if it is asked for."""

    columns: dict[str, list[Any]]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, index: int) -> dict[str, Any]:  # type: ignore[override]
        index = range(len(self))[index]
        return {name: cells[index] for name, cells in self.columns.items()}


@dataclass(frozen=True, eq=False)
class Encoder:
    inputs: list[Input]

    @cached_property
    def features(self) -> Features:
        names = self.names + [f"{self.names[place]} ({part})" for place in self._dates for part in DATE_PARTS]
        counts = np.zeros(len(names), np.int64)
        for place, own in enumerate(self.inputs):
            counts[place] = 2 if own.column.type == "boolean" else len(own.levels or ())
        return Features(names, counts > 0, counts, tuple(place for place in self._dates for _ in DATE_PARTS))

    @cached_property
    def names(self) -> list[str]:
        return [own.column.name for own in self.inputs]

    @property
    def columns(self) -> list[Column]:
        return [own.column for own in self.inputs]

    def take(self, features: Ints) -> "Encoder":
        """For whole columns' features, as `Features.of_columns` gives them."""
        return Encoder([self.inputs[place] for place in features if place < len(self.inputs)])

    @cached_property
    def _dates(self) -> list[int]:
        return [place for place, own in enumerate(self.inputs) if own.column.type == "datetime"]

    @cached_property
    def _categories(self) -> Ints:
        return np.flatnonzero([own.levels is not None for own in self.inputs])

    @cached_property
    def _readers(self) -> list[tuple[str, Callable[[object], float]]]:
        return [(own.column.name, own.read) for own in self.inputs]

    def encode_rows(self, rows: Sequence[Any]) -> tuple[Floats, list[str]]:
        """The matrix, and a warning for each level that the model does not know."""
        try:
            if len(rows) < ROWS_WORTH_COLUMNS or not self.inputs:
                cells = [read(row[name]) for row in rows for name, read in self._readers]
                values = np.array(cells, np.float64).reshape(len(rows), len(self.inputs))
            elif isinstance(rows, RowsByColumn):
                values = np.column_stack([own.read_many(rows.columns[own.column.name]) for own in self.inputs])
            else:
                values = self._read_by_column(rows)
        except (KeyError, TypeError, BadCellError):
            for index, row in enumerate(rows):
                check_row(f"rows[{index}]", row, self.inputs)
            raise
        return self._finish(values, lambda index, name: (f"rows[{index}]", rows[index][name]))

    def _read_by_column(self, rows: Sequence[Any]) -> Floats:
        values = np.empty((len(rows), len(self.inputs)))
        # The first name is asked for twice, as an itemgetter of one item would give no tuple.
        in_order = itemgetter(*self.names, self.names[0])
        for first in range(0, len(rows), ROWS_IN_CACHE):
            columns = zip(*map(in_order, rows[first : first + ROWS_IN_CACHE]), strict=True)
            for place, (own, cells) in enumerate(zip(self.inputs, columns, strict=False)):
                values[first : first + ROWS_IN_CACHE, place] = own.read_many(cells)
        return values

    def encode_table(self, cells: pl.DataFrame, saved_as: Mapping[str, Column]) -> tuple[Floats, list[str]]:
        """Cells are read by the model's types and levels, whatever was guessed when this table was uploaded."""
        require_columns("The table", self.names, saved_as)
        by_column = np.empty((len(self.inputs), len(cells)))
        for place, (name, own) in enumerate(zip(self.names, self.inputs, strict=True)):
            by_column[place] = own.read_column(cells[name], saved_as[name])
        values = np.ascontiguousarray(by_column.T)
        return self._finish(values, lambda index, name: (f"Row {index + 1}", cells[name][index]))

    def _finish(self, values: Floats, locate: Callable[[int, str], tuple[str, object]]) -> tuple[Floats, list[str]]:
        """`locate` gives a row's name, and the cell that it had in a column."""
        warnings = []
        if len(self._categories) and (unknown := values[:, self._categories] == UNKNOWN).any():
            indices, places = unknown.nonzero()
            places = self._categories[places]
            values[indices, places] = np.nan
            for index, place in zip(indices[:MOST_WARNINGS].tolist(), places, strict=False):
                row, cell = locate(index, self.names[place])
                warnings.append(
                    f"{row}, column {quoted(self.names[place])}: the level {quoted(cell)} is new to the model "
                    "and was scored as a blank."
                )
            if len(later := places[MOST_WARNINGS:]):
                columns = listed(self.names[place] for place in np.unique(later))
                warnings.append(f"{len(later)} more cells hold new levels, in {columns}.")
        return self.with_date_parts(values), warnings

    def with_date_parts(self, values: Floats) -> Floats:
        return np.hstack([values, *(date_parts(values[:, place]) for place in self._dates)]) if self._dates else values


def check_row(where: str, row: object, inputs: Sequence[Input]) -> None:
    if not isinstance(row, dict):
        raise InvalidInputError(f'{where} must be an object, such as {{"column": value}}.')
    require_columns(where, [own.column.name for own in inputs], row)
    for own in inputs:
        try:
            own.read(row[own.column.name])
        except BadCellError as error:
            raise InvalidInputError(f"{where}, column {quoted(own.column.name)}: {error}") from None


def require_columns(where: str, needed: Sequence[str], given: Collection[str]) -> None:
    if absent := [name for name in needed if name not in given]:
        alike = nearest(absent[0], set(given) - set(needed), cutoff=0.6)
        hint = (
            f"It has {quoted(alike)}: did you mean {quoted(absent[0])}?" if alike else "A blank may be null or empty."
        )
        raise InvalidInputError(f"{where} lacks the column{'s' * (len(absent) > 1)} {listed(absent)}. {hint}")
