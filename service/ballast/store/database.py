"""The connection to the database and the data folder, and the queries that every resource shares."""

from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import BigInteger, ColumnElement, Double, cast, extract, func, literal, select
from sqlalchemy.engine import URL, make_url
from sqlalchemy.orm import sessionmaker, undefer

from ballast.errors import NotFoundError, quoted
from ballast.settings import Settings
from ballast.store.connections import engine_for
from ballast.store.files import Files
from ballast.store.schema import Resource, SigningRow

DATABASE_FILE = "ballast.db"
MIGRATION_LOCK = int.from_bytes(b"ballast")
JULIAN_DAY_OF_1970 = 2440587.5

Row = TypeVar("Row", bound=Resource)


class Store:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.files = settings, Files(settings, cache(self._signing_secret))
        in_data_folder = URL.create("sqlite", database=str(self.files.root / DATABASE_FILE))
        self.engine = engine_for(make_url(settings.database_url or in_data_folder))
        self.transaction = sessionmaker(self.engine, expire_on_commit=False).begin

    def _signing_secret(self) -> bytes:
        with self.transaction() as session:
            return session.scalars(select(SigningRow.secret)).one().encode()

    @property
    def clock(self) -> ColumnElement[Any]:
        """Seconds since 1970, as the database has them."""
        if self.engine.dialect.name == "sqlite":
            return (func.julianday("now") - JULIAN_DAY_OF_1970) * 86400
        return cast(extract("epoch", func.clock_timestamp()), Double)

    @property
    def url(self) -> str:
        return self.engine.url.render_as_string(hide_password=False)

    def find(self, table: type[Row], identifier: str, *, whole: bool = True) -> Row | None:
        """Unless `whole`, the large JSON columns are not read."""
        with self.transaction() as session:
            return session.get(table, identifier, options=[undefer("*")] if whole else [])

    def get(self, table: type[Row], identifier: str, *, whole: bool = True) -> Row:
        if (row := self.find(table, identifier, whole=whole)) is None:
            raise not_found(table, identifier)
        return row

    def page(
        self, table: type[Row], offset: int, limit: int, only: Collection[str] | None = None
    ) -> tuple[Sequence[Row], int]:
        """Newest first, and how many there are in all."""
        among = [] if only is None else [table.id.in_(only)]
        with self.transaction() as session:
            query = select(table).where(*among).order_by(table.created_at.desc(), table.id)
            query = query.offset(literal(offset, BigInteger)).limit(limit)
            if 0 < len(rows := session.scalars(query).all()) < limit:
                return rows, offset + len(rows)
            return rows, session.execute(select(func.count(table.id)).where(*among)).scalar_one()

    def checkpoint(self) -> None:
        """Copy SQLite's log to its database, while writers go on."""
        if self.engine.dialect.name == "sqlite":
            with self.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").all()

    def migrate(self) -> None:
        from alembic import command  # slow to import, and needed only at a start
        from alembic.config import Config

        package = Path(__file__).parents[1]
        installed, in_checkout = package / "migrations", package.parents[1] / "alembic"
        config = Config()
        config.set_main_option(
            "script_location", str(installed if installed.is_dir() else in_checkout).replace("%", "%%")
        )
        with self.engine.begin() as connection:
            if connection.dialect.name == "sqlite":
                # The driver would run schema changes outside any transaction, and two starts could interleave.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def not_found(table: type[Resource], identifier: str) -> NotFoundError:
    return NotFoundError(f"There is no {table.noun()} {quoted(identifier)}. GET /{table.noun()}s lists them.")
