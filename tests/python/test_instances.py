"""Classes and array classes."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import ferrule
import numpy as np
import pytest


def on_threads(count, work):
    with ThreadPoolExecutor(count) as pool:
        for future in [pool.submit(work) for _ in range(count)]:
            future.result()


def test_class_members(fx):
    tracker = fx.Tracker(window=2)
    tracker.push(1.0)
    tracker.push(samples=np.array([2, 4], np.float32))
    assert (tracker.count, tracker.mean(), tracker.window) == (3, 3.0, 2)
    tracker.window, tracker.label = 1, "é"
    assert (tracker.mean(), tracker.label) == (4.0, "é")
    assert isinstance(tracker, ferrule.Instance)
    assert [type(each) for each in fx.echo_trackers([tracker.of([1.0])])] == [fx.Tracker]
    with pytest.raises(AttributeError):
        tracker.count = 0
    with pytest.raises(ValueError, match="positive"):
        fx.Tracker(0)
    with pytest.raises(TypeError, match="Tracker"):
        fx.tracker_count(fx.Probe())


def test_python_subclass(fx):
    class Named(fx.Tracker):
        def __init__(self, name):
            super().__init__(3)
            self.name = name

    tracker = Named("a")
    assert (tracker.name, tracker.window, fx.tracker_count(tracker)) == ("a", 3, 0)


def test_misused_wrappers(fx):
    with pytest.raises(ValueError, match="not been initialised"):
        fx.Tracker.__new__(fx.Tracker).mean()
    with pytest.raises(TypeError, match="already"):
        fx.Tracker().__init__()
    for misuse in (fx.Tracker.__init__, lambda: fx.Tracker.__init__(1), lambda: fx.Tracker.mean(1)):
        with pytest.raises(TypeError):
            misuse()
    impostor = ferrule.NDArray.__new__(ferrule.NDArray)
    fx.Tracker.__init__(impostor)
    with pytest.raises(TypeError, match="no array"):
        memoryview(impostor)


def test_guarded_methods(fx):
    probe = fx.Probe()
    on_threads(4, lambda: probe.write(5))
    assert probe.most_at_once == 1
    # The barrier opens only if both calls are inside at once.
    shared, barrier = fx.SharedProbe(), threading.Barrier(2, timeout=30)
    on_threads(2, lambda: probe.read_with(barrier.wait))
    on_threads(2, lambda: shared.write_with(barrier.wait))


def test_conflicting_reentry(fx):
    probe = fx.Probe()
    probe.read_with(lambda: probe.read(0))
    for outer in (probe.read_with, probe.write_with):
        with pytest.raises(ferrule.Error, match="Probe"):
            outer(lambda: probe.write(0))
    probe.write(0)


def test_guarded_copy(fx):
    """Samples come in pairs, so a copy with an odd count was taken inside a call."""
    tracker, inside = fx.Tracker(), threading.Semaphore(0)
    copies = (lambda: fx.copy_tracker(lambda: tracker), lambda: fx.copy_any([tracker])[0].count)
    with ThreadPoolExecutor(1) as pool:
        for pairs, copy in enumerate(copies, 1):
            pushing = pool.submit(tracker.push_around, lambda: inside.release() or time.sleep(0.1))
            inside.acquire()
            assert copy() == 2 * pairs
            pushing.result()


def test_writer_not_starved(fx):
    probe, written = fx.Probe(), threading.Event()

    def read():
        while not written.is_set():
            probe.read(200)

    with ThreadPoolExecutor(3) as pool:
        try:
            readers = [pool.submit(read)]
            time.sleep(0.1)  # So one of the two is always inside.
            readers.append(pool.submit(read))
            while probe.most_at_once < 2:
                time.sleep(0.01)
            pool.submit(probe.write, 0).result(timeout=20)
        finally:
            written.set()
        for reader in readers:
            reader.result()


def test_callback_waits_for_a_thread_that_calls_its_object(run_program):
    program = """
        from concurrent.futures import ThreadPoolExecutor
        probe = fx.Probe()
        with ThreadPoolExecutor(1) as pool:
            try:
                probe.write_with(lambda: pool.submit(probe.read, 0).result())
            except ferrule.Error as error:
                print(error)
        probe.write(0)
    """
    assert "callback" in run_program(program)


def test_object_across_modules(fx, peer):
    tracker = fx.Tracker()
    peer.push_twice(tracker, 1.0)
    assert tracker.count == 2
    assert type(peer.new_tracker(3)) is fx.Tracker


def test_array_subclass(fx, peer):
    image = fx.Image(2, 1, fx.ColorSpace(2))
    image.paint(3)
    image.caption = "sky"
    assert isinstance(image, ferrule.NDArray)
    assert fx.pixel_sum(image) == np.from_dlpack(image).sum() == 18
    for back in (fx.echo_image(image), fx.echo_array(image), ferrule.from_dlpack(image)):
        assert (type(back), back.space, back.caption) == (fx.Image, fx.ColorSpace(2), "sky")
    signal = peer.Signal(4, rate=8000)
    assert fx.echo_array(signal).rate == 8000
    for other in (image.copy(), np.asarray(image), signal):
        with pytest.raises(TypeError, match=r"vision\.Image"):
            fx.echo_image(other)


def test_array_subclass_clash(module, fixtures):
    with pytest.raises(ferrule.Error, match=r"vision\.Image"):
        ferrule.load(fixtures / "libfixture_clash.so")


def test_own_class_for_a_key(fx):
    class Picture(ferrule.NDArray):
        def describe(self):
            return f"{self.caption} {self.shape}"

    class NoArray(ferrule.Instance):
        pass

    image = fx.Image(1, 2)
    image.caption = "sea"
    try:
        ferrule.register_class("vision.Image", Picture)
        picture = fx.echo_image(image)
        assert (type(picture), picture.describe()) == (Picture, "sea (1, 2, 3)")
        assert type(fx.echo_image(Picture(1, 1))) is Picture
        ferrule.register_class("vision.Image", NoArray)
        with pytest.raises(TypeError, match="NDArray"):
            fx.echo_image(image)
    finally:
        ferrule.register_class("vision.Image", None)
    assert type(fx.echo_image(image)) is fx.Image
    with pytest.raises(TypeError, match="subclass"):
        ferrule.register_class("vision.Image", dict)
