"""A file as blocks of text, so that no more than a block is held beside the table."""

import codecs
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from charset_normalizer import from_bytes

from ballast.errors import InvalidInputError, TooLargeError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]
BLOCK = 8 * 1024**2
LONGEST_ROW = 64 * 1024**2
_DOS_END = "\x1a"
_SAMPLE = 256 * 1024
_CURE = "Save it as CSV in UTF-8, or name its encoding in the option encoding."


def find_encoding(path: Path) -> str:
    # A table is not prose, so no reading is marked down for its many symbols.
    matches = from_bytes(_telling_bytes(path), cp_isolation=ENCODINGS, threshold=math.inf)
    if not matches:
        raise InvalidInputError(f"The file is not text in UTF-8, UTF-16 or Windows-1252. {_CURE}")
    return min((match.encoding for match in matches), key=ENCODINGS.index)


def read_start(path: Path, encoding: str) -> str:
    with _opened(path, encoding) as stream:
        start = stream.read(_SAMPLE).lstrip("\ufeff")
    _refuse_binary(start[:4096])
    return start


def read_whole(path: Path, encoding: str) -> str:
    with _opened(path, encoding) as stream:
        return stream.read().lstrip("\ufeff").removesuffix(_DOS_END)


def read_blocks(path: Path, encoding: str) -> Iterator[bytes]:
    """Whole lines in valid UTF-8, with their line ends as they are. The last line is given one if it has none."""
    with _decoding(encoding):
        for block in _whole_lines(_in_utf8(path, encoding)):
            if not block.isascii():
                block.decode()
            yield block


def _in_utf8(path: Path, encoding: str) -> Iterator[bytes]:
    if codecs.lookup(encoding).name == "utf-8":
        with path.open("rb") as file:
            yield from iter(lambda: file.read(BLOCK), b"")
    else:
        with _opened(path, encoding) as stream:
            yield from iter(lambda: stream.read(BLOCK).encode(), b"")


def _whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes]:
    piece, begun = next(pieces, b""), b""
    piece = piece[marks.end() :] if (marks := re.match(rb"(?:\xef\xbb\xbf)+", piece)) else piece
    for following in pieces:
        # A carriage return at the very end may be half of a line end.
        newline = piece.rfind(b"\n")
        if end := max(newline, piece.rfind(b"\r", newline + 1, -1)) + 1:
            yield begun + memoryview(piece)[:end]
            begun = b""
        piece, begun = following, begun + piece[end:]
        if len(begun) > LONGEST_ROW:
            raise TooLargeError(f"A line has more than {LONGEST_ROW:,} bytes. Check the file's line ends.")
    last = (begun + piece).removesuffix(_DOS_END.encode())
    yield last if last.endswith((b"\n", b"\r")) else last + b"\n"


def count_lines(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def end_of_lines(text: str, count: int) -> int:
    """Where the first `count` lines end."""
    end = 0
    for _, match in zip(range(count), re.finditer(r"[^\r\n]*+(?:\r\n?|\n)", text), strict=False):
        end = match.end()
    return end


@contextmanager
def _opened(path: Path, encoding: str) -> Iterator[TextIO]:
    with _decoding(encoding), path.open(encoding=encoding, newline="") as stream:
        yield stream


@contextmanager
def _decoding(encoding: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise InvalidInputError(f"Part of the file is not valid {encoding}. {_CURE}") from None


def _telling_bytes(path: Path) -> bytes:
    """The first stretch that is not plain ASCII, cut between characters."""
    with path.open("rb") as stream:
        while sample := stream.read(_SAMPLE):
            if not sample.isascii():
                for _ in range(_SAMPLE):
                    if sample[-2:].isascii() or not (pair := stream.read(2)):
                        break
                    sample += pair
                return sample
    return b""


def _refuse_binary(start: str) -> None:
    controls, wide_letters = re.findall(r"[\x02-\x08\x0e-\x19]", start), re.findall(r"[^\x00]\x00", start)
    if len(controls) > max(2, len(start) // 20) or len(wide_letters) > max(2, len(start) // 6):
        raise InvalidInputError(f"The file holds binary data, not text. {_CURE}")
