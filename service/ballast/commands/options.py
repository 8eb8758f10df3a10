"""From a command's options, and the environment, to the settings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from ballast.settings import Settings

DataDir = Annotated[Path | None, typer.Option(help="Where everything is kept. By default ./ballast-data.")]


def settings_with(**options: Any) -> "Settings":
    from pydantic import ValidationError

    from ballast.logs import start_logging
    from ballast.settings import Settings

    try:
        settings = Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        raise typer.BadParameter(fault["msg"], param_hint=f"BALLAST_{str(fault['loc'][0]).upper()}") from None
    start_logging(settings.log_level)
    return settings
