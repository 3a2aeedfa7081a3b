"""Spare a command the garbage collector's searches of the libraries, a fifth of a small run."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 100_000


def take_over() -> None:
    """Call this only in a process that exists to run one command."""
    gc.set_threshold(_RARELY)
    atexit.register(gc.freeze)


@contextmanager
def importing() -> Iterator[None]:
    """What the block loads lasts as long as the process, and is never searched."""
    if gc.get_threshold()[0] != _RARELY:
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
