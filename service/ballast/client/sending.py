"""Files, data frames and rows as the server takes them."""

import io
import json
import math
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Protocol

from ballast.client.replies import Predictions
from ballast.errors import InvalidInputError, quoted

PLAIN_CSV = {"encoding": "utf-8", "separator": ",", "decimal": ".", "skip_lines": 0, "header_rows": 1, "footer_rows": 0}


class Frame(Protocol):
    """A pandas or polars data frame."""

    @property
    def columns(self) -> Any: ...


Table = str | os.PathLike[str] | Frame
Rows = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class File(NamedTuple):
    name: str
    content: BinaryIO
    options: dict[str, Any]
    """How to read it, where that is known."""


def is_table(data: object) -> bool:
    return isinstance(data, str | os.PathLike) or hasattr(data, "columns")


@contextmanager
def as_file(table: Any) -> Iterator[File]:
    if isinstance(table, str | os.PathLike):
        try:
            opened = Path(table).open("rb")  # noqa: SIM115
        except OSError as error:
            raise InvalidInputError(f"{quoted(str(table))} could not be read: {error.strerror}.") from None
        with opened:
            yield File(Path(table).name, opened, {})
    elif hasattr(table, "write_parquet"):
        table.write_parquet(content := io.BytesIO())
        content.seek(0)
        yield File("frame.parquet", content, {})
    else:  # pandas writes Parquet only with pyarrow
        coded = {str(name): "category" for name, kind in table.dtypes.items() if kind.name == "category"}
        content = io.BytesIO(table.to_csv(index=all(table.index.names)).encode())
        yield File("frame.csv", content, PLAIN_CSV | ({"types": coded} if coded else {}))


def as_fields(options: Mapping[str, Any]) -> dict[str, str]:
    """For a form or an address."""
    return {name: own if isinstance(own, str) else json.dumps(own) for name, own in options.items() if own is not None}


def as_rows(rows: Rows) -> list[dict[str, Any]]:
    each: Any = [rows] if hasattr(rows, "items") else rows  # a row of pandas is not a Mapping
    return [{name: _plain(value) for name, value in row.items()} for row in each]


def _plain(value: Any) -> Any:
    """A cell of a data frame as JSON has it: NaN and its kin are blanks."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value).__module__ == "numpy":
        value = (value.astype("datetime64[us]") if value.dtype.kind == "M" else value).tolist()
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        value = float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)  # for the server to refuse, by row and column
    return value


def like(frame: Any, replies: Sequence[Predictions]) -> Any:
    """Predictions as a frame of the same library, with the same index if it has one."""
    if cautions := [own for reply in replies for own in reply["warnings"]]:  # a frame has no place for them
        warnings.warn(" ".join(cautions[:3]), stacklevel=3)
    predictions: list[Any] = [own for reply in replies for own in reply["predictions"]]
    first = predictions[0] if predictions else {"label": None, "probabilities": {}}
    columns = {name: [own[name] for own in predictions] for name in ("label", "action") if name in first}
    columns |= {
        f"probability_{name}": [own["probabilities"][name] for own in predictions] for name in first["probabilities"]
    }
    return type(frame)(columns, index=frame.index) if hasattr(frame, "index") else type(frame)(columns)
