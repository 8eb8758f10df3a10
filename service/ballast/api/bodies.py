"""Bodies that carry rows. FastAPI's own reading is too slow for them, and cannot say which cell holds a bare NaN."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar, overload
from urllib.parse import parse_qsl

import orjson
import polars as pl
from fastapi.openapi.models import Example
from pydantic import BaseModel, Field, ValidationError, WithJsonSchema

from ballast.api.access import Caller
from ballast.api.formats import MEDIA_TYPES
from ballast.api.helpers import HelpersDesk
from ballast.api.multipart import text_fields
from ballast.api.problems import describe
from ballast.errors import InvalidInputError, TooLargeError
from ballast.methods.method import Id
from ballast.settings import Settings
from ballast.tables.columns import Column
from ballast.tables.reading import ReadingOptions, read_known

Shape = TypeVar("Shape", bound=BaseModel)
CONTAINERS = {dict, list}
JsonRows = Annotated[list[Any], WithJsonSchema({"type": "array", "items": {"type": "object"}})]

CONTAINERS_A_ROW = 10
"""An empty object is two bytes to send and sixty to hold, so their number is bounded before any is made."""


class TableQuery(ReadingOptions):
    model: Id = Field(
        description="A model's id or a deployment's name. The body is then a table, in any format that an upload takes."
    )


Query = TypeVar("Query", bound=TableQuery)


@dataclass(frozen=True)
class Batch:
    """A request's body, saved for a helper to read."""

    path: Path
    query: bytes
    content_type: str
    caller: Caller

    @overload
    def table_query(self) -> TableQuery | None: ...
    @overload
    def table_query(self, shape: type[Query]) -> Query | None: ...
    def table_query(self, shape: type[TableQuery] = TableQuery) -> TableQuery | None:
        """None if the body is the usual JSON object, which names its model itself."""
        query: dict[str, str] = {}
        for name, value in parse_qsl(self.query.decode(errors="replace")):
            if query.setdefault(name, value) != value:
                raise InvalidInputError(f"{name[:80]}: the address gives it twice. Give it once.")
        if "model" not in query:
            if self.content_type.startswith((MEDIA_TYPES["csv"], MEDIA_TYPES["parquet"])):
                raise InvalidInputError("model: a table as the body needs ?model=ID in the address.")
            if misplaced := [name for name in query if name in shape.model_fields.keys() - TableQuery.model_fields]:
                raise InvalidInputError(f"{misplaced[0]}: with a JSON body, give it in the body, not in the address.")
            return None
        if self.content_type.startswith("multipart/"):
            raise InvalidInputError("Send the table itself as the body, not a form: curl --data-binary @table.csv")
        return validated(shape, query)

    def read_table(
        self, desk: HelpersDesk, query: TableQuery, known: Sequence[Column]
    ) -> tuple[pl.DataFrame, dict[str, Column], list[str]]:
        options = ReadingOptions(**query.model_dump(include=set(ReadingOptions.model_fields)))
        cells, saved_as, notices = read_known(self.path, known, options, desk.limits(desk.settings.max_request_bytes))
        check_rows(len(cells), desk.settings)
        return cells, saved_as, notices


def read_json(raw: bytes, shape: type[Shape], settings: Settings) -> Shape:
    containers = raw.count(b"{") + raw.count(b"[")
    check_rows(containers // CONTAINERS_A_ROW, settings)
    try:
        content = orjson.loads(raw)
    except orjson.JSONDecodeError as error:
        try:
            content = json.loads(raw)  # takes NaN and 1e999, which are then refused by row and column
        except (ValueError, RecursionError):
            raise InvalidInputError(f"The body is not valid JSON: {error}.") from None
    body = validated(shape, content)
    rows = len(getattr(body, "rows", None) or ())
    check_rows(rows, settings)
    if containers > rows + 2 and _is_deeper(content, settings.max_json_depth):
        raise InvalidInputError(f"The body is nested more than {settings.max_json_depth} deep. Send flat rows.")
    return body


def validated(shape: type[Shape], content: object) -> Shape:
    try:
        return shape.model_validate(content)
    except ValidationError as error:
        raise InvalidInputError(describe(error.errors(include_input=False))) from None


def check_rows(rows: int, settings: Settings) -> None:
    if rows > settings.max_request_rows:
        raise TooLargeError(
            f"A request may hold {settings.max_request_rows} rows. Send them in parts, or upload them as a dataset."
        )


def _is_deeper(content: object, depth: int) -> bool:
    level: list[Any] = [content]
    for _ in range(depth):
        contents = (value.values() if isinstance(value, dict) else value for value in level)
        nesting = (items for items in contents if not CONTAINERS.isdisjoint(map(type, items)))
        level = [item for items in nesting for item in items if type(item) in CONTAINERS]
    return bool(level)


def documented(
    shape: type[BaseModel], examples: dict[str, Example], query: type[TableQuery] = TableQuery
) -> dict[str, Any]:
    """The OpenAPI entry for a route that takes such a JSON body, or a table."""
    file = {"schema": {"type": "string", "format": "binary"}}
    content = {MEDIA_TYPES["json"]: {"schema": shape.model_json_schema(), "examples": examples}}
    content |= {MEDIA_TYPES["csv"]: file, MEDIA_TYPES["parquet"]: file}
    fields = text_fields(query)
    parameters = [
        {"name": name, "in": "query", "description": fields[name]["description"], "schema": {"type": "string"}}
        for name in sorted(fields, key=lambda name: name != "model")
    ]
    return {"requestBody": {"required": True, "content": content}, "parameters": parameters}
