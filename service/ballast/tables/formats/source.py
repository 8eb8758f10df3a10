"""A file to read, and the limits that every format checks alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from ballast.errors import BallastError, InvalidInputError, TooLargeError
from ballast.tables.grid import Block
from ballast.tables.options import Limits, ReadingOptions


@dataclass(frozen=True)
class Source:
    path: Path
    options: ReadingOptions
    limits: Limits
    scratch: Path
    """A folder that lasts as long as the reading."""
    known: frozenset[str] = frozenset()
    """The names of a model's columns, if the file is read to be scored."""

    def new_path(self) -> Path:
        return self.scratch / uuid4().hex

    def check_unpacked(self, size: int) -> None:
        if size > self.limits.max_bytes:
            raise TooLargeError(
                f"Unpacked, the file has more than the limit of {self.limits.max_bytes:,} bytes. Upload fewer rows."
            )

    def check_shape(self, rows: int, columns: int) -> None:
        if columns > self.limits.max_columns:
            raise TooLargeError(
                f"The table has {columns:,} columns, and the limit is {self.limits.max_columns:,}. Remove some."
            )
        self.check_unpacked(rows * columns)  # Written out, even an empty cell takes a byte.

    def check_cells(self, block: Block, row_word: str) -> None:
        most = self.limits.max_cell_length
        roomy = [own for own in block.cells if own.estimated_size() > most]
        if long := [row for own in roomy for row in (own.str.len_chars() > most).arg_true()[:1]]:
            raise TooLargeError(
                f"{row_word} {block.lines[min(long)]} has a cell of more than {most:,} characters. Shorten it."
            )


@contextmanager
def unpacking(what: str) -> Iterator[None]:
    """Around a library's reading of a binary format. Each has many errors for a damaged file, and some panic."""
    try:
        yield
    except (BallastError, MemoryError):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise InvalidInputError(
            f"The file looks like {what}, but is damaged, cut short or locked with a password. Save it again."
        ) from None
