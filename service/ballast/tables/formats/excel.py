"""Excel workbooks, xlsx and xls. A sheet's titles, headers and totals are then found as in a CSV file."""

import zipfile
from collections.abc import Iterator
from datetime import date, time, timedelta
from pathlib import Path

import polars as pl
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from ballast.errors import InvalidInputError, TooLargeError, listed, quoted
from ballast.tables.formats.archives import CHUNK, ZIP, check_members
from ballast.tables.formats.blocks import NumberedRow, gather, in_blocks
from ballast.tables.formats.source import Source, unpacking
from ballast.tables.grid import Grid

_XLS = b"\xd0\xcf\x11\xe0"
_WORKBOOK = "an Excel workbook"
_BYTES_A_CELL = 32
_LONGEST_WHOLE = 1e19
_ADDRESS = r"""(?-u:\b)r=["'](?P<letters>[A-Za-z]+)(?P<row>[0-9]{1,12})["']"""
_FILLED_CELL = rf"[<:]c(?-u:\s)[^<>]*?{_ADDRESS}(?:[^<>]*[^/<>])?>"


def is_workbook(path: Path, start: bytes) -> bool:
    if not start.startswith(ZIP):
        return start.startswith(_XLS)
    with unpacking(f"{_WORKBOOK} or a zip archive"), zipfile.ZipFile(path) as archive:
        return "xl/workbook.xml" in archive.namelist()


def read_workbook(source: Source) -> Grid:
    notices, pointed = list[str](), set[int]()
    with unpacking(_WORKBOOK), source.path.open("rb") as stream:
        if stream.read(len(_XLS)) != _XLS:
            _check_size(source)
        stream.seek(0)
        sheet = _choose_sheet(CalamineWorkbook.from_filelike(stream), source.options.sheet, notices)
    rows = gather(in_blocks(_text_rows(sheet, source, pointed, notices), source, "Row"), source)
    return Grid(rows, {"sheet": sheet.name}, notices, pointed=pointed)


def _check_size(source: Source) -> None:
    """Calamine holds the whole rectangle around a sheet's cells, so one stray cell could fill the memory."""
    with zipfile.ZipFile(source.path) as archive:
        check_members(source, archive.infolist())
        for member in archive.infolist():
            rows, columns, text = 0, 0, ""
            with archive.open(member) as stream:
                while chunk := stream.read(CHUNK):
                    text = text[-1000:] + chunk.decode("latin-1")
                    if len(tags := pl.Series([text]).str.extract_all(_FILLED_CELL)[0]):
                        letters, numbers = tags.str.extract_groups(_ADDRESS).struct.unnest()
                        rows = max(rows, *map(int, numbers.unique()))
                        columns = max(columns, *map(_column_number, letters.unique()))
            if rows * columns * _BYTES_A_CELL > source.limits.max_bytes:
                raise TooLargeError(
                    f"A sheet reaches to row {rows:,} and column {columns:,}, which is more than the limit of "
                    f"{source.limits.max_bytes:,} bytes holds. Delete any cells far from the table, or save it as CSV."
                )


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[:8][::-1]))


def _choose_sheet(book: CalamineWorkbook, wanted: str | None, notices: list[str]) -> CalamineSheet:
    """By default the first that is shown and is more than a line or a list of notes."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        by_number = {str(number): sheet.name for number, sheet in enumerate(sheets, 1)}
        by_name = by_number | {sheet.name.strip().casefold(): sheet.name for sheet in sheets}
        if (name := by_name.get(wanted.strip().casefold())) is None:
            raise InvalidInputError(f"sheet: there is no sheet {quoted(wanted)}. Give {listed(by_number.values())}.")
        return book.get_sheet_by_name(name, load_merged_cells=True)
    chosen, best, filled = None, (False, False), []
    for about in sheets:
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
        if sheet.start is not None:
            filled.append(sheet.name)
            rank = (about.visible == SheetVisibleEnum.Visible, min(sheet.height, sheet.width) > 1)
            if chosen is None or rank > best:
                chosen, best = sheet, rank
    if chosen is None:
        raise InvalidInputError("The workbook is empty. Upload a table.")
    if others := [name for name in filled if name != chosen.name]:
        notices.append(f"The sheet {quoted(chosen.name)} was read. For another, set sheet to one of {listed(others)}.")
    return chosen


def _text_rows(sheet: CalamineSheet, source: Source, pointed: set[int], notices: list[str]) -> Iterator[NumberedRow]:
    if sheet.start is None:
        raise InvalidInputError(f"The sheet {quoted(sheet.name)} is empty. Set sheet to another.")
    with unpacking(_WORKBOOK):
        rows = sheet.to_python(preserve_errors=True, empty_as_none=True)
    top, left = sheet.start
    merged = []
    for (first, column), (last, _) in sorted(sheet.merged_cell_ranges):
        place, spanned = column - left, rows[first - top : last - top + 1] if first >= top else []
        # A cell merged down over records belongs to each of them. A header has no figures beside it.
        if len(spanned) > 1 and 0 <= place < sheet.width and any(type(cell) in (int, float) for cell in spanned[0]):
            merged.append(first + 1)
            for row in spanned[1:]:
                row[place] = spanned[0][place]
    if merged:
        notices.append(f"Cells merged over several rows, first in row {merged[0]}, gave their value to each row.")
    for line, row in enumerate(rows, top + 1):
        if line > (source.options.skip_lines or 0):
            pointed.update(place for place, cell in enumerate(row) if type(cell) is float and not cell.is_integer())
            yield line, [_as_text(cell) for cell in row]


def _as_text(cell: str | float | date | time | timedelta | CellError | None) -> str | None:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < _LONGEST_WHOLE else repr(cell)
    if cell is None or isinstance(cell, str):
        return cell or None
    if isinstance(cell, int):
        return str(cell).lower()
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, timedelta):
        return str(round(cell.total_seconds()))
    return cell.isoformat()
