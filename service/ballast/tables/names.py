"""One distinct name for each column, from the header rows."""

import re
import unicodedata
from collections import Counter
from itertools import accumulate

from ballast.errors import listed
from ballast.tables.top import Row, is_unit
from ballast.tables.words import SPACES


def header_names(header: list[Row], width: int) -> list[str]:
    """The row that names most columns gives the names. The others only fill its gaps and tell its repeats apart."""
    rows = [[clean_name(cell) for cell in row.cells[:width]] for row in header]
    if not rows:
        return [""] * width
    names = main = max(rows, key=_naming_power) if len(rows) > 1 else rows[0]
    for other in (row for row in reversed(rows) if row is not main):
        counts = Counter(names)
        groups = accumulate(other, _own_or_merged)
        names = [
            f"{group} {name}".strip() if name and counts[name] > 1 else name or own
            for name, own, group in zip(names, other, groups, strict=True)
        ]
    return names


def distinct_names(names: list[str], places: list[int], notices: list[str] | None) -> list[str]:
    """`places` are the columns' positions in the file."""
    reserved, next_copy, final, renamed = set(names), Counter[str](), [], []
    for place, name in zip(places, names, strict=True):
        # Polars takes these two kinds of name for patterns.
        stem = own = f"{name}_" if re.fullmatch(r"\*|\^.*\$", name) else name or f"column_{place + 1}"
        next_copy[stem] += 1
        if stem != name or next_copy[stem] > 1:
            while own in reserved:
                next_copy[stem] = max(2, next_copy[stem] + (own != stem))
                own = f"{stem}_{next_copy[stem]}"
            reserved.add(own)
            renamed.append(own)
        final.append(own)
    if renamed and notices is not None:
        notices.append(f"Columns whose names were empty, repeated or reserved are named {listed(renamed)}.")
    return final


def _own_or_merged(left: str, own: str) -> str:
    """A merged cell is saved in its first column alone."""
    return own or left


def clean_name(cell: str) -> str:
    return re.sub(SPACES, " ", unicodedata.normalize("NFC", cell)).strip()


def _naming_power(row: list[str]) -> tuple[int, int, int]:
    names = {name for name in row if name}
    filled = 0 if all(name == "-" or is_unit(name) for name in names) else len(row) - row.count("")
    return filled, len(names), -sum(is_unit(name) or bool(re.fullmatch(r"[A-Za-z]?[0-9]+", name)) for name in names)
