"""The API rings its own worker when it queues a job, which spares the job the wait for the worker's next poll."""

import socket
from contextlib import suppress
from multiprocessing.connection import wait


class Bell:
    def __init__(self) -> None:
        self._button, self._gong = socket.socketpair()

    def ring(self) -> None:
        with suppress(BlockingIOError):  # nobody is listening
            self._button.send(b"!", socket.MSG_DONTWAIT)

    def rang_within(self, seconds: float) -> bool:
        return bool(wait([self._gong], seconds) and self._gong.recv(4096))
