"""The main loop of a pool's process. It imports little until it has set its thread limits."""

import os
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ballast.errors import explained
from ballast.processes.lifeline import end_with_parent
from ballast.processes.loading import loading

PROGRESS_SECONDS = 0.2
IDLE_SECONDS = 30


def serve(pipe: Connection, niceness: int, one_thread: bool) -> None:
    """Takes (desk class, settings), then one (task, arguments) at a time, and calls task(desk, *arguments).

    Sends (kind, value): ready once, then for each task any progress, and done or failed.
    """
    end_with_parent()
    os.nice(niceness)
    with suppress(OSError):  # when Linux runs out of memory, it takes one of these rather than the API or the database
        Path("/proc/self/oom_score_adj").write_text("1000")
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM", *["POLARS_MAX"] * one_thread):
        os.environ[f"{library}_THREADS"] = "1"
    last_sent = 0.0

    def on_progress(done: float) -> None:
        nonlocal last_sent
        if time.monotonic() - last_sent > PROGRESS_SECONDS:
            last_sent = time.monotonic()
            pipe.send(("progress", done))

    with loading():
        make_desk, settings = pipe.recv()
        desk = make_desk(settings, on_progress)
    pipe.send(("ready", None))
    while True:
        if not pipe.poll(IDLE_SECONDS):
            desk.tidy()
        try:
            task, arguments = pipe.recv()
        except EOFError:
            return
        pipe.send(_outcome(task, desk, arguments))


def _outcome(task: Any, desk: object, arguments: tuple[Any, ...]) -> tuple[str, Any]:
    try:
        return "done", task(desk, *arguments)
    except Exception as error:
        return "failed", explained(task.__name__, error)
