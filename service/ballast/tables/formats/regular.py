"""The fast way to split: polars, on text that is first proved regular. It pads short rows and trips on stray quotes."""

import codecs

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ballast.tables.formats.splitting import Dialect
from ballast.tables.grid import Block, text_schema
from ballast.tables.options import Limits

# A bit for each byte of text, the first byte in the lowest bit.
Marks = NDArray[np.uint64]
_STRETCH = 256 * 1024  # Stays in the processor's cache.


def split_regular(text: bytes, dialect: Dialect, width: int, limits: Limits) -> Block | None:
    """None unless each line is a row, all of one width, with quotes only around whole cells. Lines count from 0."""
    if dialect.separator in ("", " ") or not dialect.separator.isascii() or not text.endswith(b"\n"):
        return None
    if text.startswith(codecs.BOM_UTF8):  # Polars would drop it.
        return None
    # A blank first line keeps polars from taking the text for a compressed stream.
    raw = b"\n" + text
    line_ends, separators = _marks(raw, "\n"), _marks(raw, dialect.separator)
    words_apart = np.diff(np.flatnonzero(line_ends)).max(initial=0)
    returns = _marks(raw, "\r")
    if (words_apart + 1) * 64 > limits.max_cell_length or (_following(returns) & ~line_ends).any():
        return None
    empty_quotes, quote = False, dialect.quote if dialect.quote and dialect.quote.encode() in raw else None
    if quote:
        quotes = _marks(raw, quote)
        inside, ordinary = _between(quotes), ~(quotes | separators | line_ends | returns)
        opens_late, closes_early = quotes & inside & _following(ordinary), _following(quotes & ~inside) & ordinary
        if (opens_late | closes_early | (inside & line_ends)).any():
            return None
        separators &= ~inside
        empty_quotes = bool((_following(quotes) & quotes).any())
    rows = int(np.bitwise_count(line_ends).sum()) - 1
    per_row, extra = divmod(int(np.bitwise_count(separators).sum()), rows)
    if extra or not 0 < per_row < width:
        return None
    # The count is right on average and polars refuses a long row, so no row is short.
    try:
        cells = pl.read_csv(
            raw,
            has_header=False,
            skip_lines=1,
            schema=text_schema(per_row + 1),
            separator=dialect.separator,
            quote_char=quote,
            null_values=[""] if empty_quotes else None,
        )
    except pl.exceptions.PolarsError:
        return None
    if cells.width < width:
        cells = cells.with_columns(pl.lit(None, pl.String).alias(str(place)) for place in range(cells.width, width))
    return Block(cells, np.arange(rows), np.full(rows, per_row + 1))


def _marks(raw: bytes, character: str) -> Marks:
    data, packed = np.frombuffer(raw, np.uint8), np.zeros(-(-len(raw) // 64) * 8, np.uint8)
    if character.encode() in raw:
        for start in range(0, len(data), _STRETCH):
            bits = np.packbits(data[start : start + _STRETCH] == ord(character), bitorder="little")
            packed[start // 8 : start // 8 + len(bits)] = bits
    return packed.view("<u8")


def _following(marks: Marks) -> Marks:
    """The bytes that come just after marked ones."""
    moved: Marks = marks << np.uint64(1)
    moved[1:] |= marks[:-1] >> 63
    return moved


def _between(quotes: Marks) -> Marks:
    """The bytes at which an odd number of quotes has been seen."""
    odd = quotes.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        odd ^= odd << shift
    odd[1:] ^= -np.bitwise_xor.accumulate(odd[:-1] >> 63)
    return odd
