"""Numbers as people write them: -1,234.5, 1.234,5 €, (12), 15%."""

import math
import re
from typing import NamedTuple

import polars as pl

from ballast.errors import quoted
from ballast.tables.columns import Column, DecimalMark
from ballast.tables.words import BadCellError

CURRENCY = r"(?:US|[ACRS]|AU|CA|HK|NZ)?\$|[€£¥₹₩₽₺₪₫฿₦₱]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|kr|zł"
# A letter that touches the digits, as in seat 12A, makes a code.
_UNIT = rf" ?(?:{CURRENCY}|[%‰]|°[CF]?|[a-z]{{2,3}})| [^\W\d_][^\W_]{{0,11}}(?:/[^\W_]{{1,5}})?"
_MANY_CELLS = 10_000
_GROUP_MARKS = " '\u2019"
# The dash of 12,- stands for the cents and is not a sign.
_NO_CENTS = "[.,]-"

_no_cents = re.compile(f"(?<=[0-9]){_NO_CENTS}(?![0-9])")
_currency = re.compile(CURRENCY)
_dressed = re.compile(
    rf"(?P<lead>[-+(]?) ?(?P<before>{CURRENCY})? ?(?P<inner>[-+(]?)"
    rf"(?P<digits>[.,]?[0-9](?:[0-9.,{_GROUP_MARKS}]*[0-9])?[.,]?(?:[eE][-+]?[0-9]+)?)"
    rf"(?P<close>[-)]?)(?P<after>{_UNIT})?(?P<last>[-)]?)"
)
# 1,234 and 1.234: a thousand to some writers, and about one to others.
AMBIGUOUS = r"[1-9][0-9]{0,2}[.,][0-9]{3}"


class Written(NamedTuple):
    negative: bool
    digits: str
    unit: str


def digits_pattern(decimal: DecimalMark) -> str:
    """Thousands come in threes, or in the Indian way, so 1,5 is never fifteen."""
    marks = _GROUP_MARKS + ("," if decimal == "." else ".")
    grouped = rf"[1-9][0-9]{{0,2}}(?:[{marks}][0-9]{{3}})+"
    if decimal == ".":
        grouped += r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}"
    return rf"(?:(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?"


_digits: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(digits_pattern(".")),
    ",": re.compile(digits_pattern(",")),
}
_plain = re.compile(r"[0-9]*\.[0-9]*(?:[eE][-+]?[0-9]+)?")


def split_number(text: str) -> Written | None:
    """The parts of tidy text that is a number under either decimal mark."""
    match = _dressed.fullmatch(_no_cents.sub("", text.replace("\u2212", "-").replace("\u2013", "-")))
    if not match or (match["before"] and match["after"]) or not marks_that_fit(match["digits"]):
        return None
    opening, closing = match["lead"] + match["inner"], match["close"] + match["last"]
    if (opening, closing) not in {("", ""), ("+", ""), ("-", ""), ("", "-"), ("(", ")")}:
        return None
    return Written(
        opening + closing not in ("", "+"), match["digits"], (match["before"] or match["after"] or "").strip()
    )


def marks_that_fit(digits: str) -> list[DecimalMark]:
    return [mark for mark, pattern in _digits.items() if pattern.fullmatch(digits)]


def is_currency(unit: str) -> bool:
    return bool(_currency.fullmatch(unit))


def parse_number(text: str, column: Column) -> float:
    written = split_number(text)
    if written is None:
        raise BadCellError(f"{quoted(text)} is not a number. Give a number, or leave it blank.")
    if _singular(written.unit) not in ("", _singular(column.unit)) and (column.unit or not is_currency(written.unit)):
        known = f"is in {quoted(column.unit)}" if column.unit else "has no unit"
        raise BadCellError(f"{quoted(text)} is in {quoted(written.unit)}, but the column {known}. Give a bare number.")
    decimal, digits = column.decimal or ".", written.digits
    if decimal in marks_that_fit(digits):
        digits = re.sub(f"[^-+0-9eE{decimal}]", "", digits).replace(",", ".")
    elif not _plain.fullmatch(digits):  # Programs send 1.5 whatever the training file had.
        raise BadCellError(
            f"{quoted(text)} is not a number with the decimal mark {quoted(decimal)}. Write it as 1234.5."
        )
    if math.isinf(number := float(digits)):
        raise BadCellError(f"{quoted(text)} is too large. Give a finite number, or leave it blank.")
    return -number if written.negative else number


def _singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 3 else unit


def cast_plain(cells: pl.Series, column: Column) -> pl.Series:
    """Bare numbers, at the speed of a cast. Null for any other cell."""
    if len(cells) > _MANY_CELLS and cells[:100].str.contains("^-?[0-9]{1,9}$").all():
        whole = cells.cast(pl.Int32, strict=False)  # Twice as fast.
        if whole.null_count() == cells.null_count():
            return whole.cast(pl.Float64)
    if column.decimal == ",":
        cells = cells.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    return cells.cast(pl.Float64, strict=False)


def cast_padded(cells: pl.Series, column: Column) -> pl.Series:
    return cast_plain(cells.str.strip_chars(" "), column)


def cast_pointed(cells: pl.Series, column: Column) -> pl.Series:
    """Bare numbers whose point cannot mark thousands, whatever the column's mark. Null for any other cell."""
    fits = cells.str.contains(r"^-?[0-9]+\.[0-9]+$") & ~cells.str.contains(f"^-?{AMBIGUOUS}$")
    return cells.cast(pl.Float64, strict=False).set(~fits, None)


def cast_dressed(cells: pl.Series, column: Column) -> pl.Series:
    """Numbers with the usual signs, units and thousands marks. Null for any other cell."""
    decimal = column.decimal or "."
    digits, unit = digits_pattern(decimal), pl.escape_regex(column.unit)
    forms = [digits]
    if is_currency(column.unit):
        forms.append(f"{unit} ?{digits}")
    if column.unit:
        forms.append(f"{digits} {'?' if re.fullmatch(_UNIT, column.unit) else ''}{unit}")
    body = f"(?:{'|'.join(forms)})"
    text = cells.str.replace_many(["\xa0", "\u202f", "\u2212"], [" ", " ", "-"]).str.strip_chars(" ")
    fits = text.str.contains(rf"^(?:[-+]?{body}|{body}-|\({body}\))$") & ~text.str.contains(_NO_CENTS)
    negative = text.str.contains(r"^[-(]|-$")
    if column.unit:
        text = text.str.replace(column.unit, "", literal=True)
    marks = [*_GROUP_MARKS, "," if decimal == "." else "."]
    numbers = cast_plain(text.str.strip_chars("+-() ").str.replace_many(marks, [""] * len(marks)), column)
    return pl.select(pl.when(fits).then(pl.when(negative).then(-numbers).otherwise(numbers))).to_series()
