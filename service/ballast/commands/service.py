"""Run the service, and look after its data."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from ballast.commands.options import DataDir, settings_with
from ballast.processes.loading import loading

app = typer.Typer()

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")]
Workers = Annotated[int | None, typer.Option(min=0, help="Fits to run at once. By default, one a core.")]


@app.command()
def serve(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None, workers: Workers = None) -> None:
    """Migrate the database, then run the API and its workers."""
    with loading():
        from ballast import server

    server.serve(settings_with(data_dir=data_dir, workers=workers), host, port)


@app.command()
def demo(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None) -> None:
    """Serve, with a model trained on simulated card payments to try."""
    with loading():
        from ballast import server
        from ballast.demo.tour import show_around

    server.serve(settings_with(data_dir=data_dir), host, port, beside=show_around)


@app.command()
def worker(data_dir: DataDir = None, workers: Workers = None) -> None:
    """Run a worker alone, on the same data as a server."""
    with loading():
        from ballast.jobs.worker import work

    settings = settings_with(data_dir=data_dir, workers=workers)
    if not settings.workers:
        raise typer.BadParameter("A worker needs --workers of 1 or more.")
    migrate(data_dir)
    work(settings, stop_on=(signal.SIGTERM, signal.SIGINT))


@app.command()
def migrate(data_dir: DataDir = None) -> None:
    """Create the database, or bring it up to date."""
    from ballast.jobs import queue
    from ballast.store.database import Store

    queue.migrate(Store(settings_with(data_dir=data_dir)))


@app.command()
def backup(folder: Path, data_dir: DataDir = None) -> None:
    """Copy the database and the files into a new folder. The service may be running."""
    from ballast.jobs.backup import back_up

    _report_copy(back_up(settings_with(data_dir=data_dir), folder), f"Backed up to {folder}")


@app.command()
def restore(folder: Path, data_dir: DataDir = None) -> None:
    """Copy a backup, or a stopped server's data folder, into an empty database and its file store."""
    from ballast.jobs.backup import restore

    _report_copy(restore(settings_with(data_dir=data_dir), folder), f"Restored from {folder}")


def _report_copy(damaged: list[str], done: str) -> None:
    typer.echo(f"{done}, but for these missing or damaged files: {', '.join(damaged)}" if damaged else f"{done}.")
    raise typer.Exit(3 if damaged else 0)
