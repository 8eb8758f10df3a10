"""CSV, TSV and their kin."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain

import numpy as np

from ballast.errors import InvalidInputError, quoted
from ballast.tables.formats.blocks import gather
from ballast.tables.formats.regular import split_regular
from ballast.tables.formats.separators import find_separator, separator_of_names
from ballast.tables.formats.source import Source
from ballast.tables.formats.splitting import Dialect, arrange, quote_error, tokenize
from ballast.tables.formats.text import LONGEST_ROW, count_lines, end_of_lines, read_blocks
from ballast.tables.grid import Block, Grid
from ballast.tables.options import NONE

HEAD_LINES = 60
_excel_hint = re.compile(r'"?sep=([,;|\t])"?[,;]*(?:\r\n?|\n)', re.IGNORECASE)


def read_delimited(source: Source, encoding: str) -> Grid:
    options = source.options
    blocks, skipped = read_blocks(source.path, encoding), options.skip_lines or 0
    text, separator = next(blocks).decode(), options.separator
    if hint := _excel_hint.match(text):
        separator, skipped = separator or hint[1], skipped or 1
    text = _skip_lines(text, map(bytes.decode, blocks), skipped)
    empty = text[: len(text) - len(text.lstrip())]
    cut = end_of_lines(text, count_lines(empty) + HEAD_LINES)
    head = text[:cut]
    if not head.strip():
        raise InvalidInputError(f"The file is empty{f' after line {skipped}' if skipped else ''}. Upload a table.")

    quote = (options.quote or '"').replace(NONE, "")
    if separator is None and source.known:
        separator = separator_of_names(head, source.known)
    dialect = Dialect(find_separator(head, quote) if separator is None else separator.replace(NONE, ""), quote)
    width = _widest_row(head, text, dialect)
    source.check_shape(0, width)

    notices = []
    if separator is None and dialect.separator in ("", " "):
        found = "Spaces were taken to separate the cells" if dialect.separator else "The file was read as one column"
        notices.append(f"{found}. If that is wrong, set separator.")
    # Titles are irregular, so the head is split apart from the bulk.
    pieces = chain(map(str.encode, [head, text[cut:]] if len(text) - cut > 2**20 else [text]), blocks)
    rows = gather(_split(pieces, dialect, width, skipped + 1, source, notices), source)
    return Grid(rows, {"separator": dialect.separator or NONE, "quote": quote or NONE}, notices)


def _skip_lines(text: str, blocks: Iterator[str], count: int) -> str:
    while count and (lines := count_lines(text)) <= count:
        count, text = count - lines, next(blocks, "")
        if not text:
            break
    return text[end_of_lines(text, count) :]


def _widest_row(head: str, text: str, dialect: Dialect) -> int:
    if dialect.separator not in ("", " ") and not (dialect.quote and dialect.quote in head):
        return 1 + max(line.count(dialect.separator) for line in re.split("[\r\n]", head))
    tokens = tokenize(head, dialect)
    if tokens.unfinished and len(tokens.widths) < HEAD_LINES // 2:
        tokens = tokenize(text, dialect)
    return int(tokens.widths[: count_lines(head)].max(initial=1))


def _split(
    pieces: Iterable[bytes], dialect: Dialect, width: int, line: int, source: Source, notices: list[str]
) -> Iterator[Block]:
    unfinished, empty_lines, spanning = "", 0, list[int]()
    # In one column an empty line is how a blank is written, and a row to be scored must keep its place.
    keep_empty = width == 1 and bool(source.known)
    for piece, rows in _ahead(lambda piece: split_regular(piece, dialect, width, source.limits), pieces):
        if rows is not None and not unfinished:
            rows, line = rows._replace(lines=rows.lines + line), line + len(rows.lines)
        else:
            tokens = tokenize(unfinished + piece.decode(), dialect)
            rows = arrange(tokens, width, line, source.limits, keep_empty)
            empty_lines += len(tokens.widths) - len(rows.lines)
            spanning += (line + tokens.lines[:-1][np.diff(tokens.lines) > 1][:1]).tolist()
            line, unfinished = line + int(tokens.lines[-1]), tokens.unfinished
        yield rows
        if len(unfinished) > LONGEST_ROW:
            break
    if unfinished:
        raise quote_error(line, unfinished)
    if spanning:
        notices.append(
            f"Some quoted cells hold line breaks, first on line {spanning[0]}. If {quoted(dialect.quote)} is an "
            "ordinary character here, set quote to none."
        )
    if empty_lines and width == 1:
        notices.append(f"Empty lines were not counted as rows ({empty_lines}).")


def _ahead(split: Callable[[bytes], Block | None], pieces: Iterable[bytes]) -> Iterator[tuple[bytes, Block | None]]:
    """Each piece and its rows. Part of splitting uses one core, so the next piece is begun before this one ends."""
    with ThreadPoolExecutor(2) as pool:
        begun = deque[tuple[bytes, Future[Block | None]]]()
        for piece in pieces:
            begun.append((piece, pool.submit(split, piece)))
            if len(begun) > 2:
                yield begun[0][0], begun.popleft()[1].result()
        yield from ((piece, future.result()) for piece, future in begun)
