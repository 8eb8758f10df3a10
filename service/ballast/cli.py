"""The `ballast` command."""

from typing import Any

import typer

from ballast.commands import keys, remote, service
from ballast.errors import BallastError


class App(typer.Typer):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().__call__(*arguments, **options)
        except BallastError as error:
            raise SystemExit(str(error)) from None


app = App(
    help="Classification where the class that matters is rare.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.add_typer(service.app)
app.add_typer(keys.app, name="keys")
app.add_typer(remote.app)
