"""Start the service: migrate, load the kernels, start the worker, listen."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from threading import Event, Thread
from types import FrameType

import uvicorn

from ballast.api.allocator import share_one_heap
from ballast.api.app import create_app
from ballast.api.service import Service
from ballast.jobs.queue import migrate
from ballast.jobs.supervisor import supervised_worker
from ballast.processes.loading import loading
from ballast.scoring.warm_up import warm_up
from ballast.settings import Settings
from ballast.store.admin_key import key_file, stored_key
from ballast.store.database import Store


class Server(uvicorn.Server):
    """On SIGTERM or Ctrl-C it takes no new connection, and finishes the requests that it has."""

    def __init__(self, config: uvicorn.Config, stopping: Event) -> None:
        super().__init__(config)
        self._stopping = stopping

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._stopping.set()
        super().handle_exit(sig, frame)


def serve(settings: Settings, host: str, port: int, beside: Callable[[Service, str], None] | None = None) -> None:
    """`beside` runs in a thread once the port is open, and is given the service and its address."""
    share_one_heap()
    store = Store(settings)
    migrate(store)
    store.files.remove_abandoned_scratch()
    with loading():  # before any child starts, or on a first start each would compile the same kernels
        warm_up()
    service = Service.on(store, settings, _key(settings, store))
    config = uvicorn.Config(
        create_app(service),
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=settings.shutdown_seconds,
    )
    with ExitStack() as stack:
        socket = stack.enter_context(config.bind_socket())
        if settings.workers:
            stack.enter_context(supervised_worker(settings, service.queue.bell))
        with loading():
            service.serving.refresh()
        socket.listen(config.backlog)
        address = f"http://{f'[{host}]' if ':' in host else host}:{socket.getsockname()[1]}"
        print(f"Ballast is serving. Console: {address}/  Swagger UI: {address}/docs", flush=True)
        if beside is not None:
            Thread(target=beside, args=(service, address), daemon=True).start()
        Server(config, service.stopping).run([socket])


def _key(settings: Settings, store: Store) -> str:
    if settings.admin_key is not None:
        return settings.admin_key.get_secret_value().strip()
    key = stored_key(store.files)
    # Output that is not a terminal is someone's log, where a key does not belong.
    shown = f": {key}" if sys.stdout.isatty() else "."
    print(f"The API key is in {key_file(store.files)}{shown}", flush=True)
    return key
