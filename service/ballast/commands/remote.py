"""The commands that call a server."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ballast.errors import InvalidInputError

if TYPE_CHECKING:
    from ballast.client.client import Client

app = typer.Typer()

PANEL = "With a server at BALLAST_URL, and a key in BALLAST_KEY"

File = Annotated[str, typer.Argument(help="A table's file, or a dataset's id.")]
Target = Annotated[str, typer.Option(help="The column that holds the class.")]
Model = Annotated[str, typer.Option(help="A model's id, or a deployment's name.")]
Ignore = Annotated[list[str] | None, typer.Option(help="A column to leave out. May be repeated.")]
Positive = Annotated[str | None, typer.Option(help="The class that matters. By default the rarer.")]
Validation = Annotated[str | None, typer.Option(help="A name, or JSON. By default 5 folds.")]
More = Annotated[str | None, typer.Option("--with", help="Any other fields of the request, as JSON or @FILE.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the server's reply.")]


@app.command(rich_help_panel=PANEL)
def train(
    file: File,
    target: Target = "",
    recipe: Annotated[str | None, typer.Option(help="A learner's name, JSON or @FILE. By default auto.")] = None,
    validation: Validation = None,
    ignore: Ignore = None,
    positive_class: Positive = None,
    more: More = None,
    as_json: AsJson = False,
) -> None:
    """Upload a table, validate a recipe on it, and train its model."""
    from ballast.commands.printing import print_training

    asked = _fields(
        more,
        recipe=recipe and _recipe(recipe),
        validation=_value(validation),
        ignore=ignore,
        positive_class=positive_class,
    )
    _show(_client().train(file, target, **asked), print_training, as_json)


@app.command(rich_help_panel=PANEL)
def predict(
    file: File,
    model: Model,
    output: Annotated[
        Path | None, typer.Option(help="Write every row to this CSV or Parquet file, however many.")
    ] = None,
    pass_through: Annotated[
        list[str] | None, typer.Option(help="A column to copy into --output. May be repeated.")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Give each row's reasons.")] = False,
    as_json: AsJson = False,
) -> None:
    """Score a table's rows."""
    from ballast.commands.printing import print_predictions, print_warnings

    client = _client()
    if output is None:
        if pass_through or not Path(file).exists():
            raise InvalidInputError("Give a file that exists, or --output FILE for a dataset's id or --pass-through.")
        return _show(client.predict(model, file, explain=explain), print_predictions, as_json)
    if explain:
        raise InvalidInputError("--explain prints its reasons, so leave out --output.")
    if not output.parent.is_dir():
        raise InvalidInputError(f"--output: there is no folder {output.parent}.")
    uploaded = client.upload(file)["id"] if Path(file).exists() else None
    try:
        job = client.score_dataset(model, uploaded or file, pass_through=pass_through or [])
        client.download_result(job, output)
        client.request("DELETE", f"/jobs/{job['id']}")
    finally:
        if uploaded:
            client.request("DELETE", f"/datasets/{uploaded}")
    return _show(job, lambda own: print_warnings(own["warnings"]), as_json)


@app.command(rich_help_panel=PANEL)
def evaluate(file: File, model: Model, more: More = None, as_json: AsJson = False) -> None:
    """Report how good a model is on a table that has the target."""
    from ballast.commands.printing import print_evaluation

    _show(_client().evaluate(model, file, **_fields(more)), print_evaluation, as_json)


@app.command(rich_help_panel=PANEL)
def compare(
    files: Annotated[list[str], typer.Argument(help="Tables' files, or datasets' ids.")],
    target: Target = "",
    recipe: Annotated[
        list[str] | None, typer.Option(help="A learner's name, JSON or @FILE. May be repeated. By default a line-up.")
    ] = None,
    metric: Annotated[str | None, typer.Option(help="What to rank by. By default average_precision.")] = None,
    validation: Validation = None,
    ignore: Ignore = None,
    positive_class: Positive = None,
    more: More = None,
    as_json: AsJson = False,
) -> None:
    """Rank recipes on the same folds, and say which differences are significant."""
    from ballast.commands.printing import print_comparison

    recipes = _labelled([*map(_recipe, recipe or [])])
    asked = _fields(more, recipes=recipes or None, metric=metric, validation=_value(validation))
    table = _fields(None, ignore=ignore, positive_class=positive_class)
    _show(_client().compare([*files], target, table=table, **asked), print_comparison, as_json)


def _client() -> "Client":
    from ballast.client.client import Client

    return Client()


def _show(reply: Any, print_readably: Callable[[Any], None], as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(reply))
    else:
        print_readably(reply)


def _value(text: str | None) -> Any:
    """JSON if it begins with a brace, a file's JSON after an @, or else a name."""
    if text is None or not text.lstrip().startswith(("{", "@")):
        return text
    try:
        return json.loads(Path(text[1:]).read_bytes() if text.startswith("@") else text)
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"{text[:80]} could not be read as JSON: {error}.") from None


def _recipe(text: str) -> dict[str, Any]:
    return given if isinstance(given := _value(text), dict) else {"learner": given}


def _labelled(recipes: list[dict[str, Any]]) -> dict[str, Any]:
    """Recipes that differ only in their grids are told apart by a number."""
    labels = [*map(_label, recipes)]
    return {
        f"{label} ({place + 1})" if labels.count(label) > 1 else label: recipes[place]
        for place, label in enumerate(labels)
    }


def _label(recipe: dict[str, Any]) -> str:
    parts = (
        own if isinstance(own, str) else f"{name}={json.dumps(own)}" for name, own in recipe.items() if name != "grid"
    )
    return " + ".join(parts) or "default"


def _fields(more: str | None, **named: Any) -> dict[str, Any]:
    if not isinstance(others := _value(more or "{}"), dict):
        raise InvalidInputError('--with takes a JSON object, such as {"seed": 1}.')
    return others | {name: value for name, value in named.items() if value is not None}
