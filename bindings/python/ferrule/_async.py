"""Awaiting a native call: the ordinary call, with a stop token, on the loop's default executor."""

from __future__ import annotations

import asyncio
import concurrent.futures.thread  # noqa: F401 (see the end of this file)
import contextlib
import contextvars
import threading
from collections.abc import Callable, Coroutine, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from . import _native

_T = TypeVar("_T")

#: The token of each call in flight, and the thread that awaits it.
_in_flight: dict[_native.Handle, threading.Thread] = {}
_exiting = threading.Event()
#: What the tasks that an exit leaves behind wait for, which keeps them from being collected.
_never: list[asyncio.Future[None]] = []


def start(
    function: Callable[..., _T], args: Sequence[object], kwargs: Mapping[str, object], style: int
) -> Coroutine[Any, Any, _T]:
    """Retains the arguments now, as the caller may close or change them before the call runs."""
    named = {name: _hold(each, style) for name, each in kwargs.items()}
    return _run([partial(function, *(_hold(each, style) for each in args), **named)])


async def next_item(stream: _native.Stream[_T]) -> _T:
    """A stream's `__anext__`."""
    try:
        return await _run([partial(_pull, stream)])
    except asyncio.CancelledError:
        # The item may have been made, and the next pull would then skip it in silence.
        stream.close()
        raise


def _pull(stream: _native.Stream[_T]) -> _T:
    for item in stream:
        return item
    raise StopAsyncIteration


def _hold(argument: object, style: int) -> object:
    try:
        return _native.hold(argument, style)
    except Exception:
        # The call refuses it too, and says which parameter it is.
        return argument


async def _run(call: list[Callable[[], _T]]) -> _T:
    """The call comes in a list, so that no frame keeps its arguments once the worker has ended."""
    loop, thread = asyncio.get_running_loop(), threading.current_thread()
    with _native.create_token() as token:
        _in_flight[token] = thread
        try:
            if not _is_left_behind(thread):
                work = partial(contextvars.copy_context().run, _work, token, call)
                return await loop.run_in_executor(None, work)
        except Exception:
            if not _is_left_behind(thread):
                raise
        except BaseException:
            _native.request_stop(token)
            raise
        finally:
            del _in_flight[token]
            call.clear()
    _never.append(loop.create_future())
    await _never[-1]
    raise asyncio.CancelledError


def _work(token: _native.Handle, call: list[Callable[[], _T]]) -> _T:
    try:
        return _native.call_with_token(token, call.pop())
    except StopIteration as error:
        # A future cannot hold it, and would never complete.
        raise RuntimeError("a callback raised StopIteration") from error


def _is_left_behind(thread: threading.Thread) -> bool:
    """Whether Python is exiting, and will not wait for a thread."""
    return _exiting.is_set() and thread.daemon


def _stop_for_exit() -> None:
    _exiting.set()
    for token, thread in _in_flight.copy().items():
        if thread.daemon or thread is threading.main_thread() or not thread.is_alive():
            with contextlib.suppress(ValueError):  # It has just ended.
                _native.request_stop(token)


# Executors join their workers before `atexit` runs, through this hook, and the last one registered
# runs first. It refuses once the exit has begun, and so do they.
with contextlib.suppress(RuntimeError):
    threading._register_atexit(_stop_for_exit)  # type: ignore[attr-defined]
