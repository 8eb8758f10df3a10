"""The API rings its own worker when it queues a job, which spares the job the wait for the worker's next poll."""

import select
import socket
from contextlib import suppress


class Bell:
    def __init__(self) -> None:
        self._button, self._gong = socket.socketpair()

    def ring(self) -> None:
        with suppress(BlockingIOError):  # nobody is listening
            self._button.send(b"!", socket.MSG_DONTWAIT)

    def rang_within(self, seconds: float) -> bool:
        return bool(select.select([self._gong], [], [], seconds)[0] and self._gong.recv(4096))
