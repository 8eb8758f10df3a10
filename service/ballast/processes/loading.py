"""What a process loads at its start lives for good, so the garbage collector is kept away from it."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_A_COLLECTION = 200_000
"""Collections cannot simply be off: compiling the kernels, on a first start, makes much garbage."""


@contextmanager
def loading() -> Iterator[None]:
    """Saves a tenth of the start's time, and keeps the pauses of later collections short."""
    usual = gc.get_threshold()
    gc.set_threshold(OBJECTS_A_COLLECTION)
    yield
    gc.freeze()
    gc.set_threshold(*usual)
