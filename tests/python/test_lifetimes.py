"""Closing, collecting and leaking."""

import contextlib
import gc
import itertools
import os
import random
import resource
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ferrule
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 2**20


def test_close_twice(fx):
    array, tracker = fx.ramp(3), fx.Tracker()
    for wrapper in (array, tracker) * 2:
        wrapper.close()
    uses = (tracker.mean, array.numpy, array.retain, array.__enter__, array.__dlpack__)
    for use in (*uses, lambda: array[0], lambda: fx.sum(array), lambda: np.asarray(array)):
        with pytest.raises(ValueError, match="closed"):
            use()
    assert (array.closed, repr(array)) == (True, "<closed NDArray>")


def test_close_ends_views_but_not_owners(fx):
    array = fx.owned_zeros(4)
    half, owner = array[2:], array[1:].retain()
    quarter, distant = half[1:], array[1:][1:].reshape(1, 2).transpose()
    half.close()
    assert (quarter.closed, distant.closed, array.closed) == (True, False, False)
    array.close()
    assert (distant.closed, owner.tolist(), fx.owners_alive()) == (True, [0, 0, 0], 1)
    owner.close()
    assert fx.owners_alive() == 0


def test_chain_of_views_holds_only_its_end():
    before = ferrule.live().objects
    view = ferrule.NDArray.zeros(5000)
    while len(view) > 1:
        view = view[1:]
    assert ferrule.live().objects - before <= 2
    assert view.tolist() == [0]


def test_long_chain_of_views_with_sub_views(run_program):
    """Work that is quadratic in the chain's length would run for minutes."""
    program = """
        chain = [ferrule.NDArray.zeros(1)]
        for _ in range(200_000):
            chain.append(chain[-1].transpose())
        root, leaves = chain[0], [view.transpose() for view in chain]
        chain.clear()
        root.close()
        print(all(leaf.closed for leaf in leaves))
    """
    assert run_program(program) == "True\n"


@given(st.lists(st.tuples(st.sampled_from(["view", "view", "drop", "close"]), st.integers(0, 99))))
def test_close_ends_exactly_the_views_taken_from_it(steps):
    arrays, ancestors, closed = {0: ferrule.NDArray.zeros(1)}, {0: {0}}, set()
    for new, (action, pick) in enumerate(steps, 1):
        key = list(arrays)[pick % len(arrays)]
        if action == "view" and not ancestors[key] & closed:
            arrays[new], ancestors[new] = arrays[key].transpose(), ancestors[key] | {new}
        elif action == "drop" and key:
            del arrays[key]
        elif action == "close" and key:
            arrays[key].close()
            closed.add(key)
        assert all(each.closed == bool(ancestors[key] & closed) for key, each in arrays.items())


@pytest.mark.parametrize("export", [np.asarray, np.from_dlpack, memoryview])
def test_long_chain_of_exports(export):
    array = ferrule.NDArray.zeros(1)
    for _ in range(5000):
        array = ferrule.asarray(export(array))
    last = [array]
    del array
    threading.stack_size(2**18)
    try:
        thread = threading.Thread(target=last.clear)
        thread.start()
    finally:
        threading.stack_size(0)
    thread.join()
    assert not last


def test_abandoned_objects(fx):
    words = ["x" * 2**20] * 4
    before = ferrule.live()
    for i in range(20):
        fx.fill(ferrule.NDArray.zeros(2**20), 1)
        fx.exclaim(words)
        fx.Tracker().label = words[0]
        fx.compose(fx.make_adder(i), lambda x, kept=fx.ramp(2**20): x)  # noqa: B008
        if i == 2:
            resident = resident_mib()
    assert ferrule.live() == before
    assert resident_mib() - resident < 32


def test_exports_outlive_close(fx):
    exports = (memoryview, np.asarray, np.from_dlpack, lambda x: np.frombuffer(x, "f4"))
    for export in (*exports, lambda x: np.ndarray(2, "f4", buffer=x)):
        with fx.owned_zeros(2) as array:
            exported = export(array)
        del array
        assert (fx.owners_alive(), exported.tolist()) == (1, [0, 0])
        del exported
        assert fx.owners_alive() == 0


def test_close_while_calling(fx):
    probe, alive = fx.Probe(), []
    probe.write_with(lambda: probe.close() or alive.append(fx.probes_alive()))
    assert (alive, fx.probes_alive()) == ([1], 0)

    array, started = fx.ramp(1000), threading.Barrier(9)

    def read_until_closed():
        started.wait()
        with pytest.raises(ValueError, match="closed"):
            while True:
                assert fx.slow_sum(array, 1) == 499_500

    with ThreadPoolExecutor(8) as pool:
        readers = [pool.submit(read_until_closed) for _ in range(8)]
        started.wait()
        time.sleep(0.02)
        array.close()
        for reader in readers:
            reader.result()


def test_cycle_through_a_subclass_is_collected(fx):
    class Linked(fx.Probe):
        pass

    probe = Linked()
    probe.link = probe
    del probe
    gc.collect()
    assert fx.probes_alive() == 0


@pytest.mark.parametrize("rounds", [20_000, pytest.param(100_000, marks=pytest.mark.full)])
def test_no_leaks(fx, rounds):
    x, text = np.ones(4, np.float32), "é" * 100

    def work(count):
        for i in range(count):
            for _ in range(10):
                fx.add_into(x, x, x)
            fx.echo_any([text, x, {i: abs}])
            fx.ramp(2)
            with contextlib.suppress(TypeError):
                fx.sum([x, text, object()] if i % 2 else text)

    work(2000)
    live, resident = ferrule.live(), resident_mib()
    work(rounds)
    assert ferrule.live() == live
    assert resident_mib() - resident < 0.5


@pytest.mark.full
def test_dropped_arrays_are_reclaimed(run_program):
    program = """
        for _ in range(30 * 16):
            fx.fill(ferrule.NDArray.zeros(2**24), 1)
        with open("/proc/self/status") as status:
            print(*(line.split()[1] for line in status if line.startswith("VmHWM")))
    """
    assert int(run_program(program, timeout=600)) < 2**20


def test_close_during_an_export_is_reported_as_closed(module):
    array = module.ramp(3)

    class ClosingVersion(tuple):
        def __getitem__(self, index):
            array.close()
            return super().__getitem__(index)

    with pytest.raises(ValueError, match="closed"):
        array.__dlpack__(max_version=ClosingVersion((1, 0)))


def test_stress(module):
    """Set FERRULE_STRESS_SECONDS for a long run."""
    seconds = float(os.environ.get("FERRULE_STRESS_SECONDS", "1"))
    arrays = [module.ramp(64) for _ in range(8)]
    trackers = [module.Tracker() for _ in range(4)]
    numbers, text = list(range(10_000)), "é" * 200_000
    table = {str(number): 0.5 for number in range(2000)}

    def abandon():
        module.exclaim([text])
        module.Tracker().label = text
        return module.ramp(100_000)[1:]

    def step(rng):
        i, j = rng.randrange(8), rng.randrange(4)
        array, tracker = arrays[i], trackers[j]
        match rng.randrange(15):
            case 0:
                arrays[i] = rng.choice([module.ramp(64), ferrule.asarray(np.arange(64, dtype="f"))])
            case 1:
                arrays[i] = array[::-1] if rng.random() < 0.5 else array.retain()
            case 2:
                assert module.sum(array) == 2016
            case 3:
                assert np.asarray(array).sum() == np.from_dlpack(array).sum() == 2016
            case 4:
                assert module.visit_array(lambda _: array) == 2016
            case 5:
                assert module.call_on_threads(lambda _: len(array), 2, 1) == 128
            case 6:
                rng.choice([array, tracker]).close()
            case 7:
                trackers[j] = module.Tracker()
            case 8:
                tracker.push(1.0)
                assert tracker.mean() == 1
            case 9:
                assert module.echo_list(numbers) == numbers
            case 10:
                assert module.echo_map(table) == table
            case 11:
                assert module.echo_string(text) == text
            case 12:
                abandon()
            case 13:
                with ThreadPoolExecutor(1) as newcomer:
                    assert len(newcomer.submit(abandon).result()) == 99_999
            case _:
                gc.collect(0 if rng.random() < 0.999 else 2)

    def work(seed, duration):
        rng, deadline = random.Random(seed), time.monotonic() + duration
        # The least number of steps is enough for a leak of any large value to pass the bound.
        for count in itertools.count():
            if count >= 250 and time.monotonic() > deadline:
                return
            try:
                step(rng)
            except ValueError as error:
                assert "closed" in str(error)

    resident = []
    with ThreadPoolExecutor(8) as pool:
        for half in range(2):
            list(pool.map(work, range(8 * half, 8 * half + 8), [seconds / 2] * 8))
            resident.append(resident_mib())
    assert resident[1] - resident[0] < 16
