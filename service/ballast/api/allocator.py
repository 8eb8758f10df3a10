"""Keep a process with many threads from growing."""

import ctypes
from contextlib import suppress

M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call it before threads start. glibc gives them up to eight heaps a core, and each keeps the most it ever held."""
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
