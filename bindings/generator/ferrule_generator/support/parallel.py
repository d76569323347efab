"""Runs work on every processor. Any number of threads share one place for each of them."""

from __future__ import annotations

import contextlib
import contextvars
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from typing import TypeVar

_T = TypeVar("_T")
_R = TypeVar("_R")

# A container may have fewer than its machine.
_PROCESSORS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
_PLACES = threading.Semaphore(_PROCESSORS or 1)
#: For each `each` that this thread works for, whether it has failed.
_FAILURES = contextvars.ContextVar[tuple[threading.Event, ...]]("failures", default=())


def each(function: Callable[[_T], _R], items: Iterable[_T]) -> list[_R]:
    """The results in order. After a failure or an interrupt, none of them starts a new program."""
    failed = threading.Event()
    failures = (*_FAILURES.get(), failed)

    def run(item: _T) -> _R:
        _FAILURES.set(failures)
        try:
            _require_wanted()
            return function(item)
        except BaseException:
            failed.set()
            raise

    # Some threads only wait, for a library that another is building.
    with ThreadPoolExecutor(4 + (_PROCESSORS or 1)) as pool:
        try:
            futures = [pool.submit(run, item) for item in items]
            wait(futures)
        except BaseException:
            failed.set()
            raise
    for future in futures:
        if not isinstance(future.exception(), CancelledError):
            future.result()
    return [future.result() for future in futures]


@contextlib.contextmanager
def processor() -> Iterator[None]:
    """Waits for a free processor, and holds it for the length of a block."""
    with _PLACES:
        _require_wanted()
        yield


def _require_wanted() -> None:
    if any(failed.is_set() for failed in _FAILURES.get()):
        raise CancelledError
