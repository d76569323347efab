"""The async forms of functions."""

import asyncio
import contextvars
import gc
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import ferrule
import numpy as np
import pytest


async def arrival(gate, count=1):
    while gate.arrivals < count:
        await asyncio.sleep(0.001)


async def cancel(task):
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task


def test_async_call(fx):
    who = contextvars.ContextVar("who")

    def stop_iteration():
        raise StopIteration

    async def main():
        assert await asyncio.gather(fx.sum_to_async(4), fx.sum_to_async(4, start=1)) == [6, 7]
        worker = await fx.Worker.make_async()
        await worker.add_async(item=5)
        assert list(worker.entries()) == [5]
        who.set(7)
        assert await fx.call_back_async(who.get) == 7
        with pytest.raises(ValueError, match="negative"):
            await fx.sum_to_async(-1)
        with pytest.raises(TypeError, match="sum_to: argument 'count'"):
            await fx.sum_to_async(object())
        with pytest.raises(RuntimeError, match="StopIteration"):
            await fx.call_back_async(stop_iteration)

    asyncio.run(main())
    assert not hasattr(fx, "add_async")


def test_async_cancelled(fx):
    async def main():
        for start in (fx.spin_async, fx.spin_on_thread_async, fx.wait_for_stop_async):
            gate = fx.Gate()
            task = asyncio.create_task(start(gate))
            await arrival(gate)
            await cancel(task)

        worker = fx.Worker()
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(worker.work_async(fx.Gate()), 0.01)
        await worker.add_async(1)

        # The loop runs on while one call has the guard and another waits for it.
        gate = fx.Gate()
        holder = asyncio.create_task(worker.hold_async(gate))
        await arrival(gate)
        waiter = asyncio.create_task(worker.add_async(2))
        await asyncio.sleep(0.02)
        await cancel(waiter)
        await asyncio.get_running_loop().run_in_executor(None, int)
        gate.open()
        await holder
        return list(worker.entries())

    async def on_two_workers():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(2))
        return await main()

    assert asyncio.run(on_two_workers()) == [1]


def test_async_keeps_arguments(fx):
    async def main():
        gate, values, items = fx.Gate(), ferrule.asarray([1.0, 2.0]), [3.0]
        opener = gate.retain()
        calls = [fx.doubled_after_async(gate, each) for each in (values, items, np.ones(1))]
        unwanted = asyncio.create_task(fx.doubled_after_async(gate, values))
        gate.close(), values.close(), items.clear()
        await arrival(opener)
        await cancel(unwanted)
        opener.open()
        return [(await each).tolist() for each in calls]

    before = ferrule.live()
    assert asyncio.run(main()) == [[2, 4], [6], [2]]
    fx.spin_async(fx.Gate()).close()
    assert ferrule.live() == before


def test_async_executor(fx):
    async def main():
        pool = ThreadPoolExecutor(1, "mine")
        asyncio.get_running_loop().set_default_executor(pool)
        gate = fx.Gate()
        first, queued = (asyncio.create_task(fx.spin_async(gate)) for _ in range(2))
        await arrival(gate)
        await cancel(queued)
        await cancel(first)
        assert await fx.call_back_async(lambda: threading.current_thread().name.count("mine"))
        return gate.arrivals

    assert asyncio.run(main()) == 1


@pytest.mark.parametrize(
    "program",
    [
        "async def main(): asyncio.create_task(work()); await asyncio.to_thread(gate.wait_for, 2)\n"
        "asyncio.run(main())",
        "threading.Thread(target=asyncio.run, args=(work(),), daemon=True).start()\n"
        "gate.wait_for(2)",
    ],
    ids=["task", "daemon"],
)
def test_exit_with_calls_in_flight(run_program, program):
    start = (
        "import asyncio, threading\ngate = fx.Gate()\n"
        "async def work():\n"
        "    await asyncio.gather(fx.spin_async(gate), fx.wait_for_stop_async(gate))\n"
    )
    run_program(start + program)


def test_an_exit_handler_is_refused_and_never_hangs(run_program):
    program = """
        import asyncio, atexit
        @atexit.register
        def late():
            try:
                asyncio.run(fx.spin_async(fx.Gate()))
            except RuntimeError as error:
                print(error)
        asyncio.run(fx.sum_to_async(1))
        """
    assert "shutdown" in run_program(program)


@pytest.mark.parametrize("seconds", [0.3, pytest.param(20, marks=pytest.mark.full)])
def test_cancellation_at_random_moments(fx, interrupt, seconds):
    """Loops on several threads share one object, while Ctrl-C stops the main thread's calls."""
    worker, deadline, failures = fx.Worker(), time.monotonic() + seconds, []

    async def drain(stream):
        async for _ in stream:
            pass

    async def client(rng):
        starts = (
            lambda: worker.work_async(fx.Gate()),
            lambda: worker.add_async(1),
            lambda: fx.spin_on_thread_async(fx.Gate()),
            lambda: fx.wait_for_stop_async(fx.Gate()),
            lambda: drain(fx.stall(fx.Gate(), 3)),
        )
        while time.monotonic() < deadline:
            tasks = [asyncio.ensure_future(rng.choice(starts)()) for _ in range(4)]
            for task in tasks:
                await asyncio.sleep(rng.choice([0, 0, rng.random() / 500]))
                task.cancel()
            outcomes = await asyncio.gather(*tasks, return_exceptions=True)
            failures.extend(repr(each) for each in outcomes if isinstance(each, Exception))

    before, rng = ferrule.live(), random.Random(0)
    clients = [client(random.Random(i)) for i in range(3)]
    threads = [threading.Thread(target=asyncio.run, args=(each,)) for each in clients]
    for thread in threads:
        thread.start()
    while time.monotonic() < deadline:
        timer = threading.Timer(rng.random() / 300, os.kill, (os.getpid(), signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            rng.choice([worker.work, fx.spin, fx.wait_for_stop])(fx.Gate())
        assert fx.sum_to(1000) == 499500
    for thread in threads:
        thread.join()
    gc.collect()
    assert (failures, ferrule.live(), fx.sources_alive()) == ([], before, 0)
