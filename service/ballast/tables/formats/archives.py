"""Gzip, and zip archives of one file."""

import gzip
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ballast.errors import InvalidInputError, listed
from ballast.tables.formats.source import Source, unpacking

GZIP = b"\x1f\x8b"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
CHUNK = 2**20


def unpack(source: Source, start: bytes) -> Path:
    path = source.new_path()
    with path.open("wb") as copy:
        for chunk in _gunzipped(source) if start.startswith(GZIP) else _unzipped(source):
            source.check_unpacked(copy.tell() + len(chunk))
            copy.write(chunk)
    return path


def _gunzipped(source: Source) -> Iterator[bytes]:
    with unpacking("a gzip archive"), gzip.open(source.path) as stream:
        while chunk := stream.read(CHUNK):
            yield chunk


def _unzipped(source: Source) -> Iterator[bytes]:
    with unpacking("a zip archive"), zipfile.ZipFile(source.path) as archive:
        files = [member for member in archive.infolist() if not member.is_dir() and not _is_clutter(member.filename)]
        if len(files) != 1:
            found = f"{len(files)} files: {listed((file.filename for file in files), 5)}" if files else "no file"
            raise InvalidInputError(f"The zip archive holds {found}. Upload one table.")
        check_members(source, files)
        with archive.open(files[0]) as stream:
            while chunk := stream.read(CHUNK):
                yield chunk


def check_members(source: Source, members: list[zipfile.ZipInfo]) -> None:
    source.check_unpacked(sum(member.file_size for member in members))
    # The other methods unpack with no bound on memory.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise InvalidInputError("The zip archive is packed by an unusual method. Pack it with Deflate, or use gzip.")


def _is_clutter(name: str) -> bool:
    """What macOS and Windows add to a folder."""
    path = PurePosixPath(name)
    return "__MACOSX" in path.parts or path.name.startswith(".") or path.name in ("Thumbs.db", "desktop.ini")
