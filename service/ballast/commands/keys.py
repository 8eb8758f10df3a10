from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ballast.commands.options import DataDir, settings_with
from ballast.errors import BallastError

if TYPE_CHECKING:
    from ballast.store.database import Store

app = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)


@app.command()
def create(
    scope: Annotated[list[str], typer.Option(help="predict, train or admin; each includes those before it.")],
    name: Annotated[str, typer.Option(help="Who or what the key is for.")] = "",
    model: Annotated[
        list[str] | None, typer.Option(help="Limits a predict key to this model. May be repeated.")
    ] = None,
    requests_per_second: Annotated[float | None, typer.Option(help="The most that each API process answers.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Make a key, and print it. It cannot be shown again."""
    from ballast.api.bodies import validated
    from ballast.store.keys import Grant, create_key

    with _store(data_dir) as store:
        asked = {"scopes": scope, "name": name, "models": model or None, "requests_per_second": requests_per_second}
        row, key = create_key(store, validated(Grant, asked))
    typer.echo(f"Made {row.id}.", err=True)
    typer.echo(key)


@app.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """Print each key's id and what it may do, as a line of JSON."""
    from ballast.api.keys import Key
    from ballast.store.schema import KeyRow

    with _store(data_dir) as store:
        for row in store.page(KeyRow, 0, 2**31)[0]:
            typer.echo(Key.model_validate(row).model_dump_json())


@app.command()
def revoke(id: Annotated[str, typer.Argument(help="The key's id.")], data_dir: DataDir = None) -> None:
    """Every process refuses the key within about a second."""
    from ballast.store.keys import revoke_key

    with _store(data_dir) as store:
        revoke_key(store, id)


@contextmanager
def _store(data_dir: Path | None) -> Iterator["Store"]:
    from ballast.store.database import Store

    store = Store(settings_with(data_dir=data_dir))
    store.migrate()
    try:
        yield store
    except BallastError as error:
        raise typer.BadParameter(str(error)) from None
