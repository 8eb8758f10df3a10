"""Tables in replies: which format was asked for, and CSV that is safe to open in a spreadsheet."""

from typing import Literal

import polars as pl
from fastapi import Response

Format = Literal["json", "csv", "parquet"]
MEDIA_TYPES: dict[Format, str] = {
    "json": "application/json",
    "csv": "text/csv",
    "parquet": "application/vnd.apache.parquet",
}

# The full-width signs start a formula too. A plain number is none, so -1 stays -1.
_FORMULA = r"^(?:[\t\r\n]|\s*[=+\-@\u{FF1D}\u{FF0B}\u{FF0D}\u{FF20}])"
_NUMBER = r"^\s*[+\-][0-9]*[.,]?[0-9]+(?:[eE][+\-]?[0-9]+)?\s*$"


class WrittenJson(Response):
    """For JSON that is text already, as a helper hands it back."""

    media_type = MEDIA_TYPES["json"]


def accepted(accept: str, offered: tuple[Format, ...]) -> Format:
    """The offered format that an Accept header rates highest; the first if it names none of them."""
    ratings = {}
    for entry in accept.lower().replace(" ", "").split(","):
        media_type, _, parameters = entry.partition(";")
        rating = parameters.partition("q=")[2][:5]
        ratings[media_type] = float(rating) if rating.replace(".", "", 1).isdecimal() else 1.0
    return max(offered, key=lambda name: ratings.get(MEDIA_TYPES[name], 0.0))


def as_text_in_spreadsheets(table: pl.LazyFrame) -> pl.LazyFrame:
    """Put an apostrophe before any cell or column name that a spreadsheet would run as a formula."""
    names = table.collect_schema().names()
    safe_names = pl.DataFrame({"name": names}).select(_defused(pl.col("name")))["name"]
    table = table.with_columns(_defused(pl.col(pl.String)).name.keep())
    return table.rename(dict(zip(names, safe_names, strict=True)))


def _defused(text: pl.Expr) -> pl.Expr:
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return pl.when(risky).then(text.str.replace("^", "'")).otherwise(text)
