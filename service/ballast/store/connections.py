"""An engine for SQLite or PostgreSQL."""

import select
from typing import Any

import orjson
from sqlalchemy import Engine, create_engine, event
from sqlalchemy.engine import URL
from sqlalchemy.exc import DisconnectionError

WAL_PAGES = 16_000
"""A commit that finds SQLite's log this long copies what `Store.checkpoint` has not, and others wait for that."""
POSTGRESQL_CONNECTIONS = 10
"""The most for one process. One that has a single thread opens only one."""
POSTGRESQL_DEFAULTS = {
    "application_name": "ballast",
    "client_encoding": "utf8",
    # A server that has vanished is noticed in seconds, not after the system's quarter of an hour.
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "20000",
}


def engine_for(url: URL) -> Engine:
    common: dict[str, Any] = {
        "hide_parameters": True,
        "json_serializer": lambda value: orjson.dumps(value).decode(),
        "json_deserializer": orjson.loads,
    }
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, max_overflow=50, **common)
        event.listen(engine, "connect", _set_up_sqlite)
        return engine
    url = url.set(drivername="postgresql+psycopg", query={**POSTGRESQL_DEFAULTS, **url.query})
    engine = create_engine(url, pool_size=POSTGRESQL_CONNECTIONS, max_overflow=0, **common)
    event.listen(engine, "connect", _set_up_postgresql)
    event.listen(engine, "checkout", _require_open)
    return engine


def _set_up_sqlite(connection: Any, _record: object) -> None:
    # A transaction that writes takes the lock at once, so that it waits its turn and never deadlocks.
    connection.isolation_level = "IMMEDIATE"
    for pragma in (
        "busy_timeout = 30000",
        "journal_mode = WAL",
        "foreign_keys = ON",
        f"wal_autocheckpoint = {WAL_PAGES}",
    ):
        connection.execute(f"PRAGMA {pragma}")


def _set_up_postgresql(connection: Any, _record: object) -> None:
    # A process that froze in mid-transaction must not keep a job's row locked.
    connection.execute("SET idle_in_transaction_session_timeout = '20s'; SET TIME ZONE 'UTC'")
    connection.commit()


def _require_open(connection: Any, _record: object, _proxy: object) -> None:
    """An idle connection has nothing to read unless it was ended. Unlike a ping, this costs no round trip."""
    socket = select.poll()
    socket.register(connection.fileno(), select.POLLIN)
    if socket.poll(0):
        raise DisconnectionError  # the pool then opens another
