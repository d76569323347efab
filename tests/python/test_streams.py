"""Streams, as results and as arguments."""

import asyncio
import itertools

import ferrule
import numpy as np
import pytest


async def collect(stream):
    return [item async for item in stream]


def test_stream_items(fx):
    made, stream = fx.items_made(), fx.count_up(3)
    assert isinstance(stream, ferrule.Stream) and fx.items_made() == made
    assert next(stream) == 0 and fx.items_made() == made + 1
    assert list(stream) == [1, 2] and list(stream) == [] and fx.sources_alive() == 0
    assert [row.tolist() for row in fx.stream_rows(np.eye(2, dtype="f"))] == [[1, 0], [0, 1]]
    peaks = [None, fx.Peak(1, 0.5), None]
    assert list(fx.stream_peaks(peaks)) == asyncio.run(collect(fx.stream_peaks(peaks))) == peaks


def test_stream_left_early(fx):
    for item in fx.count_up(-1):
        if item == 2:
            break
    assert fx.sources_alive() == 0
    with fx.count_up(-1) as stream:
        assert (next(stream), fx.sources_alive()) == (0, 1)
    assert fx.sources_alive() == 0
    with pytest.raises(ValueError, match="closed"):
        next(stream)


def test_stream_error(fx):
    stream = fx.count_up(5, fail_at=2)
    assert (next(stream), next(stream)) == (0, 1)
    with pytest.raises(ValueError, match="no item 2"):
        next(stream)
    assert fx.sources_alive() == 0 and list(stream) == []
    with pytest.raises(ValueError, match="no item 1"):
        asyncio.run(collect(fx.count_up(5, fail_at=1)))


def test_stream_keeps_source(fx):
    with fx.Worker() as worker, ferrule.asarray([[1, 2]], "float32") as matrix:
        worker.add(1), worker.add(2)
        entries, rows = worker.drain(), fx.stream_rows(matrix)
    words = fx.words(" ".join(["one", "two"]))
    assert (list(entries), next(rows).tolist(), list(words)) == ([2, 1], [1, 2], ["one", "two"])


def test_stream_stopped(fx, interrupt):
    gate, seen = fx.Gate(), []
    with pytest.raises(KeyboardInterrupt), interrupt(lambda: gate.wait_for(1)):
        seen.extend(fx.stall(gate, 2))
    assert (seen, fx.sources_alive()) == ([0, 1], 0)

    async def main():
        task = asyncio.create_task(collect(stream))
        await asyncio.to_thread(gate.wait_for, 2)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    stream = fx.stall(gate, 2)
    assert asyncio.run(main()) and stream.closed and fx.sources_alive() == 0


def test_stream_parameter(fx):
    ended = []

    def numbers():
        try:
            yield from itertools.count()
        finally:
            ended.append(True)

    class Bag:
        def __iter__(self):
            return iter([1, 2, 3])

    total = fx.sum_stream(numbers(), most=4)
    assert (total, ended) == (6, [True])
    for items in ([1, 2, 3], range(4), {1, 2, 3}, Bag(), np.arange(4), fx.count_up(4)):
        assert fx.sum_stream(items) == 6
    assert list(itertools.islice(fx.squares(numbers()), 4)) == [0, 1, 4, 9]
    assert fx.lend_stream(4, sum) == 6
    with pytest.raises(ZeroDivisionError):
        fx.sum_stream(1 // i for i in (1, 0))
    with pytest.raises(TypeError, match="item 1"):
        fx.sum_stream(iter([1, "2"]))


@pytest.mark.full
def test_long_stream(run_program):
    run_program(
        """
        from resource import RUSAGE_SELF, getrusage
        assert sum(fx.squares(iter(range(1000)))) == 332833500
        before = getrusage(RUSAGE_SELF).ru_maxrss
        assert sum(1 for _ in fx.squares(iter(range(10**6)))) == 10**6
        assert getrusage(RUSAGE_SELF).ru_maxrss - before < 4096  # In kilobytes.
        """
    )
