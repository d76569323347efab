"""Stopping, awaiting and streaming, beside Python's own ways."""

import asyncio
import os
import signal
import threading
import time
from functools import partial

ITEMS, AWAITS = 10_000, 200


def ctrl_c(module):
    """Milliseconds from the signal to the KeyboardInterrupt."""
    begun, sent = threading.Event(), []

    def send():
        begun.wait()
        time.sleep(0.005)
        sent.append(time.perf_counter())
        os.kill(os.getpid(), signal.SIGINT)

    sender = threading.Thread(target=send)
    sender.start()
    try:
        module.spin(begun.set, int)
    except KeyboardInterrupt:
        elapsed = time.perf_counter() - sent[0]
        sender.join()
        return elapsed * 1e3
    raise SystemExit("the call ended without Ctrl-C")


async def cancel(module):
    """Milliseconds from `cancel` until the task has ended, and C++ has left its loop too."""
    begun, ending = threading.Event(), threading.Event()
    task = asyncio.create_task(module.spin_async(begun.set, ending.set))
    while not begun.is_set():
        await asyncio.sleep(0.005)
    start = time.perf_counter()
    task.cancel()
    await asyncio.wait([task])
    if not (task.cancelled() and ending.wait(10)):
        raise SystemExit("the call was not cancelled")
    return (time.perf_counter() - start) * 1e3


def per_item(clock, make):
    start = clock()
    total = sum(make(ITEMS))
    elapsed = clock() - start
    if total != sum(range(ITEMS)):
        raise SystemExit("a stream gave wrong items")
    return elapsed * 1e9 / ITEMS


def generator(count):
    item = 0
    while item < count:
        yield item
        item += 1


async def per_await(start_call):
    if await start_call(2, 3) != 5:
        raise SystemExit("an async call gave a wrong result")
    start = time.perf_counter()
    for _ in range(AWAITS):
        await start_call(2, 3)
    return (time.perf_counter() - start) * 1e6 / AWAITS


def report(bench, module):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    bench.report("stop by Ctrl-C", "ms", {"ferrule": partial(ctrl_c, module)})
    bench.report("stop by cancelling", "ms", {"ferrule": lambda: asyncio.run(cancel(module))})

    adds = {"ferrule": module.stoppable_add, "no token": module.slow_add}
    if any(each(2, 3) != 5 for each in adds.values()):
        raise SystemExit("a call gave a wrong result")
    timers = {side: bench.timer(each, (2, 3)) for side, each in adds.items()}
    bench.report("a call with a token", "ns", timers)

    makers = {"ferrule": module.count_up, "generator": generator}
    measures = {side: partial(per_item, bench.clock, each) for side, each in makers.items()}
    bench.report("a stream's item", "ns", measures)

    starts = {
        "ferrule": module.slow_add_async,
        "asyncio.to_thread": partial(asyncio.to_thread, module.slow_add),
    }
    measures = {side: lambda f=each: asyncio.run(per_await(f)) for side, each in starts.items()}
    bench.report("an async call", "us", measures)
