"""Dates and times as seconds since 1970 on the clock that they were written by: a zone is accepted, never applied."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta

import polars as pl

from ballast.errors import quoted
from ballast.tables.columns import Column
from ballast.tables.words import BadCellError, tidy

ZONE = r"Z|(?:UTC|GMT)?[-+][0-9]{2}(?::?[0-9]{2})?|UTC|GMT|[ECMP][SD]T|[CEW]ES?T|[BIJ]ST"
DAY_AND_MONTH = r"([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{4}|[0-9]{2})"
_STAMP = (
    r"^(?P<day>.+?)(?:(?:[T:]|,? (?:at )?)(?P<hour>[01]?[0-9]|2[0-3]):(?P<minute>[0-5][0-9])"
    rf"(?::(?P<second>[0-5][0-9](?:[.,][0-9]{{1,9}})?))? ?(?P<half>[AaPp][Mm])? ?(?:{ZONE})?)?$"
)
_ISO_STAMP = (
    r"^[12][0-9]{3}-[0-9]{2}-[0-9]{2}"
    rf"(?:[T ](?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{{1,9}})? ?(?:{ZONE})?)?$"
)
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, 9)}
_EPOCH = datetime(1970, 1, 1)
_LONGEST = 64

_stamp = re.compile(_STAMP)
_day_and_month = re.compile(DAY_AND_MONTH)
_weekday = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ")
_DAY, _NAME, _YEAR = r"(?P<d>[0-9]{1,2})(?:st|nd|rd|th|\.)?", r"(?P<m>[a-z]{3,9})\.?", r"(?P<y>[0-9]{4}|[0-9]{2})"
_ordered_forms = [
    re.compile(form)
    for form in (
        r"(?P<y>[0-9]{4})[-/.年](?P<m>[0-9]{1,2}|[a-z]{3,9})[-/.月](?P<d>[0-9]{1,2})日?",
        r"(?P<y>[12][0-9]{3})(?P<m>[0-9]{2})(?P<d>[0-9]{2})",
        r"(?P<y>(?:19|20)[0-9]{2})-(?P<m>[0-9]{2})(?P<d>)",
        rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        rf"{_NAME}[- ](?P<y>[0-9]{{4}})(?P<d>)",
    )
]


def parse_datetime(text: str, column: Column) -> float:
    if re.fullmatch("[0-9]{9,10}", text):
        return float(text)
    stamp = _stamp.match(text) if len(text) <= _LONGEST else None
    midnight = _parse_day(stamp["day"], column.day_first) if stamp else None
    if not stamp or midnight is None:
        order = {None: "", True: " with the day first", False: " with the month first"}[column.day_first]
        raise BadCellError(f"{quoted(text)} is not a date{order}. Write it as 2024-01-31 or 2024-01-31 14:30:00.")
    hour = int(stamp["hour"] or 0)
    if stamp["half"] and hour <= 12:
        hour = hour % 12 + 12 * (stamp["half"].lower() == "pm")
    return midnight + hour * 3600 + int(stamp["minute"] or 0) * 60 + float((stamp["second"] or "0").replace(",", "."))


def is_date(text: str) -> bool:
    """Whether tidy text is a date in either order of day and month."""
    stamp = _stamp.match(text) if len(text) <= _LONGEST else None
    return stamp is not None and any(_parse_day(stamp["day"], order) is not None for order in (True, False))


def iso_text(seconds: float) -> str:
    return (_EPOCH + timedelta(seconds=min(seconds, (datetime.max - _EPOCH).total_seconds() - 1))).isoformat()


def _parse_day(text: str, day_first: bool | None) -> int | None:
    text = _weekday.sub("", text.lower())
    if match := _day_and_month.fullmatch(text):
        first, second, year = match.groups()
        if len(year) == 2 and "." in text and len(first + second) < 4:  # A version, such as 1.2.10.
            return None
        as_day_first, as_month_first = _midnight(year, second, first), _midnight(year, first, second)
        if day_first is not None:
            return as_day_first if day_first else as_month_first
        if None not in (as_day_first, as_month_first) and as_day_first != as_month_first:
            raise BadCellError(f"{quoted(text)} could have the day or the month first. Write it as 2024-01-31.")
        return as_month_first if as_day_first is None else as_day_first
    for form in _ordered_forms:
        if match := form.fullmatch(text):
            return _midnight(match["y"], match["m"], match["d"] or "1")
    return None


def _midnight(year: str, month: str, day: str) -> int | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return (date(century + int(year), _MONTHS.get(month) or int(month), int(day)) - _EPOCH.date()).days * 86_400
    except ValueError:
        return None


def cast_iso(cells: pl.Series, column: Column) -> pl.Series:
    """ISO dates and times. Null for any other cell."""
    if not (fits := cells.str.contains(_ISO_STAMP)).all():
        cells = cells.set(~fits, None)
    # The few columns that mix a T and a space are finished by the next cast.
    lengths, mark = cells.str.len_bytes(), " " if cells[:100].str.contains("^.{10} [0-9]").any() else "T"
    clock = (cells + f"{mark}00:00:00" if (lengths < 19).any() else cells).str.head(19)
    stamps = clock.str.to_datetime(f"%Y-%m-%d{mark}%H:%M:%S", strict=False, cache=False).dt.epoch("s")
    if (lengths > 19).any() and cells.str.contains(".", literal=True).any():
        seconds = cells.str.slice(17, 12).str.extract(r"^[0-9.]+", 0).cast(pl.Float64).fill_null(0)
        return stamps // 60 * 60 + seconds
    return stamps.cast(pl.Float64)


def cast_by_day(cells: pl.Series, column: Column) -> pl.Series:
    """Any form. A column has few different days, so each is parsed once and only the clock is read in bulk."""
    parts = cells.str.strip_chars(" ").str.extract_groups(_STAMP).struct.unnest()
    midnights = {}
    for day in parts["day"].drop_nulls().unique().head(100_000):
        with suppress(BadCellError):
            if len(day) <= _LONGEST // 2 and day == tidy(day):
                midnights[day] = _parse_day(day, column.day_first)
    midnight = pl.col("day").replace_strict(midnights, default=None, return_dtype=pl.Int64)
    hour, minute = (pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute"))
    half = pl.col("half").str.to_lowercase()
    hour = pl.when(half.is_not_null() & (hour <= 12)).then(hour % 12 + 12 * (half == "pm")).otherwise(hour)
    seconds = pl.col("second").str.replace(",", ".", literal=True).cast(pl.Float64).fill_null(0)
    return parts.select(midnight + hour * 3600 + minute * 60 + seconds).to_series()
