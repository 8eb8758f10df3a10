"""From a grid to named columns of data rows. Whatever is left out is reported."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ballast.arrays import Bools
from ballast.errors import InvalidInputError, listed
from ballast.tables.cells import Cells
from ballast.tables.columns import ColumnType
from ballast.tables.footer import SUMMARY, count_footers
from ballast.tables.grid import Grid, Rows
from ballast.tables.names import clean_name, distinct_names, header_names
from ballast.tables.options import ReadingOptions
from ballast.tables.top import Row, Top, listed_rows
from ballast.tables.words import PADDING


@dataclass
class Layout:
    """The data rows, and what the grid says of its columns, under their final names."""

    cells: Cells
    reading: dict[str, object]
    types: dict[str, ColumnType]
    pointed: set[str]
    target: str | None

    @classmethod
    def of(cls, grid: Grid, body: Rows, names: dict[int, str], reading: dict[str, object]) -> "Layout":
        types = {name: grid.types[place] for place, name in names.items() if place in grid.types}
        pointed = {name for place, name in names.items() if place in grid.pointed}
        return cls(
            body.cells.named(names), reading, types, pointed, None if grid.target is None else names[grid.target]
        )


def lay_out_named(grid: Grid, names: list[str], options: ReadingOptions, notices: list[str]) -> Layout:
    """Where the format keeps the names apart, there is nothing to guess."""
    if not len(grid.rows):
        raise InvalidInputError("The file has no data rows. Upload a table.")
    body, places = _of_width(grid.rows, len(names), options, notices, ""), list(range(len(names)))
    return Layout.of(grid, body, dict(enumerate(distinct_names([*map(clean_name, names)], places, notices))), {})


def lay_out(grid: Grid, options: ReadingOptions, notices: list[str]) -> Layout:
    if grid.names is not None:
        return lay_out_named(grid, grid.names, options, notices)
    if not len(rows := grid.rows):
        raise InvalidInputError("The file has no rows after those that skip_lines passes over.")
    rows = _without(rows, _rows_that_read(rows, [""] * rows.cells.width), "are blank", notices)
    if not len(rows):
        raise InvalidInputError("The file has only blank rows. Upload a table.")
    if len(rows) > 2 and _is_rule(listed_rows(rows[1:2])[0]):
        rows = _without(rows, np.arange(len(rows)) == 1, "underline the header", notices)
    top = Top(rows)
    titles = top.count_titles() if options.skip_lines is None and options.header_rows != 0 else 0
    header_rows = top.count_header_rows(titles) if options.header_rows is None else options.header_rows
    header, body = top.rows[titles : titles + header_rows], rows[titles + header_rows :]
    notices += _top_notices(top, titles, header, options)

    footers = options.footer_rows
    if footers is None:
        footers = count_footers(body, top.kinds, notices) if len(body) else 0
    body = body[: max(0, len(body) - footers)]
    for row in header if header and len(header[0].filled) > 1 else []:
        if "text" in row.kinds:  # A record could have the same numbers.
            body = _without(body, _rows_that_read(body, row.cells), "repeat the header", notices)
    if not len(body):
        found = f" {header[0]} was read as column names; if it is data, set header_rows to 0." if header else ""
        raise InvalidInputError(f"The file has no data rows.{found}")
    body, width = even_rows(body, header, options, notices)
    _mention_subtotals(body, notices)
    reading = {"skip_lines": top.rows[titles].line - 1, "header_rows": header_rows, "footer_rows": footers}
    return Layout.of(grid, body, _names(body, header, width, notices), dict(reading))


def _top_notices(top: Top, titles: int, header: list[Row], options: ReadingOptions) -> list[str]:
    notices, first = [], top.rows[titles]
    if titles:
        notices.append(
            f"{top.rows[0]} was left out as a title: the table starts on line {first.line}. If not, set skip_lines."
        )
    if options.header_rows is not None:
        return notices
    if not header:
        notices.append(
            f"{first} looks like data, so the columns are named column_1, column_2 and so on. If it holds their "
            "names, set header_rows to 1."
        )
    elif len(header) > 1:
        notices.append(f"{header[1]} was read as a second header row. If it is data, set header_rows to 1.")
    elif not top.is_proved_header(titles):
        notices.append(f"{first} was taken to hold the column names. If it is data, set header_rows to 0.")
    return notices


def _is_rule(row: Row) -> bool:
    return all("---" in cell and not cell.strip("-:+") for cell in row.filled)


def _reads(cells: pl.Series, text: str) -> Bools:
    """Which cells are the text, padding aside. Trimming is slow, so a cell's first character rules most out."""
    same = cells.eq_missing(text or None).to_numpy(writable=True)
    maybe = (cells < "!") | (cells > "~")
    places = (maybe | cells.str.starts_with(text) if text else maybe).arg_true().to_numpy()
    same[places] = (cells[places].str.strip_chars(PADDING) == text).to_numpy()
    return same


def _is_empty(cells: pl.Series) -> bool:
    return bool(_reads(cells, "").all())


def _rows_that_read(rows: Rows, texts: list[str]) -> Bools:
    """The first column or two rule out nearly every row."""
    same, others = _reads(rows.cells.column(0), texts[0]), zip(rows.cells.columns(1), texts[1:], strict=True)
    places = np.flatnonzero(same)
    while len(places) and (following := next(others, None)):
        cells, text = following
        same[places] = still = _reads(cells[places], text)
        places = places[still]
    return same


def _without(rows: Rows, dropped: Bools, reason: str, notices: list[str]) -> Rows:
    if dropped.any():
        notices.append(f"Rows that {reason} were left out: {_lines(rows, dropped)}.")
    return rows.where(~dropped)


def _lines(rows: Rows, chosen: Bools) -> str:
    lines = rows.lines[chosen]
    more = f" and {len(lines) - 5:,} more" if len(lines) > 5 else ""
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"


def even_rows(body: Rows, header: list[Row], options: ReadingOptions, notices: list[str]) -> tuple[Rows, int]:
    """A row of another width has lost or gained a cell somewhere, and only the user can say where."""
    usual = int(np.bincount(body.widths).argmax())
    width = min(usual, body.cells.width)
    if header:
        named = max((place + 1 for row in header for place, cell in enumerate(row.cells) if cell), default=0)
        widest = max(row.width for row in header)
        # A separator at the end of every row, or of the header alone, is harmless.
        trailing = all(_is_empty(cells.filter(body.widths == usual)) for cells in body.cells.columns(widest, width))
        if width < named or not trailing or (body.widths == widest).sum() * 2 >= len(body):
            width = min(widest, body.cells.width)
    hint = " If the table was misjudged, set separator, skip_lines or footer_rows."
    return _of_width(body, width, options, notices, hint), width


def _of_width(body: Rows, width: int, options: ReadingOptions, notices: list[str], hint: str) -> Rows:
    short, long = body.widths < width, body.widths > width
    if options.ragged_rows == "skip":
        body = _without(body, short | long, f"do not have {width} cells", notices)
        if not len(body):
            raise InvalidInputError(f"No data row has {width} cells.{hint}")
    elif (refused := long if options.ragged_rows == "pad" else short | long).any():
        place = int(refused.argmax())
        row = listed_rows(body[place : place + 1])[0]
        cure = (
            "set ragged_rows to pad if its last cells are blank"
            if short[place]
            else "quote cells that hold the separator"
        )
        raise InvalidInputError(
            f"{row} has {row.width} cell{'s' * (row.width > 1)}, but the table has {width}. Correct it, "
            f"{cure}, or set ragged_rows to skip to leave such rows out.{hint}"
        )
    elif short.any():
        notices.append(f"Short rows were padded with blanks: {_lines(body, short)}.")
    return body


def _mention_subtotals(body: Rows, notices: list[str]) -> None:
    """Sums within the table cannot be checked, so they stay."""
    first = body.cells.column(0)[:-1]
    worded = ((first < "-") | (first >= ":")).arg_true()  # Not those that begin as a number does.
    for place in worded.filter(first[worded].str.contains(SUMMARY))[:20]:
        row = listed_rows(body[place : place + 1])[0]
        if len(row.filled) < row.width and row.kinds.count("text") == 1:
            notices.append(f"{row} looks like a subtotal, but was kept. If it is one, remove such rows from the file.")
            break


def _names(body: Rows, header: list[Row], width: int, notices: list[str]) -> dict[int, str]:
    names, first = header_names(header, width), body.cells[:9].frame()
    kept = [
        bool(name) or not (_is_empty(first.to_series(place)) and _is_empty(body.cells.column(place)))
        for place, name in enumerate(names)
    ]
    places = [place for place in range(width) if kept[place]]
    if not places:
        raise InvalidInputError("No column has a name or a value. Check separator and skip_lines.")
    if dropped := [f"column_{place + 1}" for place in range(width) if not kept[place]]:
        notices.append(f"Columns with no name and no values were left out: {listed(dropped)}.")
    final = distinct_names([names[place] for place in places], places, notices if header else None)
    return dict(zip(places, final, strict=True))
