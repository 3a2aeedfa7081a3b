"""One thread budget for BLAS and for the numba kernels, which release the GIL, and one pool."""

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from wenda_bio.base import allocation
from wenda_bio.base.errors import InputError
from wenda_bio.base.messages import option

T = TypeVar("T")
Map = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]

_FEW_CELLS = 2**22
_cores = cache(allocation.cores)


def thread_count(threads: int | None) -> int:
    """Return ``threads``, or by default the cores that this process may use."""
    if threads is None:
        allotted = os.environ.get("OMP_NUM_THREADS", "")
        return max(int(allotted), 1) if allotted.isdecimal() else _cores()
    if threads < 1:
        raise InputError(f"{option('threads')} must be at least 1, not {threads}.")
    return threads


def threads_for(n_cells: int, threads: int | None) -> int:
    """By default, small matrices get one thread: their steps are so short that more only wait."""
    return 1 if threads is None and n_cells <= _FEW_CELLS else thread_count(threads)


@cache
def _controller(has_openmp: bool) -> ThreadpoolController:
    """A controller sees only the libraries that are loaded already."""
    import scipy.linalg  # noqa: F401

    return ThreadpoolController()


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    """Hold BLAS, and scikit-learn's OpenMP, to the budget."""
    with _controller("sklearn" in sys.modules).limit(limits=thread_count(threads)):
        yield


def thread_pool(threads: int | None) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(threads))


def serial_map(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    return [function(item) for item in items]


@contextmanager
def thread_map(threads: int | None) -> Iterator[Map]:
    """Yield a parallel ``map``. BLAS has one thread meanwhile, so that the two do not compete."""
    with thread_limit(1), thread_pool(threads) as pool:
        yield serial_map if thread_count(threads) == 1 else lambda f, x: list(pool.map(f, x))


def in_threads(
    function: Callable[[Any], T], items: Iterable[Any], threads: int | None
) -> Generator[T, None, None]:
    """Map lazily and in order, with only a few items taken ahead."""
    ahead = 2 * thread_count(threads)
    with thread_pool(threads) as pool:
        yield from in_order(lambda item: pool.submit(function, item), items, lambda: ahead)


def in_order(
    submit: Callable[[Any], Any], items: Iterable[Any], ahead: Callable[[], int]
) -> Generator[Any, None, None]:
    """Yield the results of the futures that ``submit`` returns, with ``ahead()`` under way.

    This is ``Executor.map(buffersize=...)``, which needs Python 3.14. Without a bound, all the
    blocks of a file, or all the terms of a sum, would be in memory at once.
    """
    under_way: deque[Any] = deque()
    try:
        for item in items:
            under_way.append(submit(item))
            if len(under_way) >= ahead():
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
    finally:
        for future in under_way:
            future.cancel()
