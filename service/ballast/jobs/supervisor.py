"""Keep a worker process running beside the API."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

from ballast.jobs.bell import Bell
from ballast.processes.lifeline import SPAWN, STOP_SECONDS, end_with_parent
from ballast.processes.loading import loading
from ballast.settings import Settings

CHECK_SECONDS = 1.0

logger = logging.getLogger(__name__)


@contextmanager
def supervised_worker(settings: Settings, bell: Bell) -> Iterator[None]:
    stopping = threading.Event()

    def start() -> BaseProcess:
        process = SPAWN.Process(target=_work, args=(settings, bell), name="ballast-worker")
        process.start()
        return process

    def supervise() -> None:
        process = start()
        while not stopping.wait(CHECK_SECONDS):
            if not process.is_alive():
                logger.warning("The worker ended with code %s. Starting another.", process.exitcode)
                process = start()
        process.terminate()
        process.join(STOP_SECONDS)
        process.kill()
        process.join()

    supervisor = threading.Thread(target=supervise)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()


def _work(settings: Settings, bell: Bell) -> None:
    end_with_parent()
    with loading():
        from ballast.jobs.worker import work

    work(settings, bell=bell)
