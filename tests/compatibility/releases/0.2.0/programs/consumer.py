"""Uses the generated wrappers and the stored values. With a path, it writes the pickle there."""

import asyncio
import copy
import pickle
import signal
import sys
from datetime import timedelta
from pathlib import Path

import affine
import drawing
import ferrule
import numpy as np
import polygons
import sampler


class Square(drawing.Shape):
    def area(self):
        return 4.0

    def grow(self, by):
        super().grow(10 * by)

    def shade(self, levels):
        np.asarray(levels)[1] = 0.5


class Faulty(drawing.Shape):
    def area(self):
        return 1 / 0


class Titled(drawing.Series):
    title = ""


def raised(function, *args):
    try:
        function(*args)
    except BaseException as error:
        return error
    return None


def scalars():
    assert sampler.add(40) == sampler.add(b=40, a=1) == 41
    assert sampler.choose(False, 255, 2**64 - 1) == 2**64 - 1
    assert sampler.greet("\U0001f642") == "Hi \U0001f642"
    assert sampler.tail(b"\1\0\2") == b"\0\2"
    assert sampler.exists("affine.onnx")
    assert isinstance(raised(sampler.add, 2**31), OverflowError)
    assert isinstance(raised(sampler.ramp, -1), ValueError)


def arrays():
    values = np.array([1, 2], np.float32)
    sampler.scale(values)
    assert sampler.dot(values, values) == sampler.dot(np.ones(2), np.full(2, 10.0)) == 20
    assert np.from_dlpack(sampler.flip(sampler.ramp(3))).tolist() == [2, 1, 0]
    assert sampler.labels(["a", "b"])[1] == "b"
    assert ferrule.ops.mul(values, values)[1] == 16
    with sampler.Signal(length=3, rate=8) as clip:
        assert isinstance(clip, ferrule.NDArray)
        assert (clip.rate, clip.shape) == (8, (3,))


def declared_types():
    assert sampler.largest({"a": 1, "b": 2}) == ("b", 2)
    assert sampler.other() is sampler.Border.MIRROR
    assert sampler.height(sampler.Peak(row=0, height=1.5)) == 1.5
    with sampler.Counter(start=1) as counter:
        counter.total = sampler.Counter.ten().total
        counter.add(2)
        assert counter.total == 12


def functions():
    assert sampler.find(sampler.ramp(4), lambda x: x > 1) == sampler.Peak(2, 2.0)
    assert sampler.find(sampler.ramp(4), lambda x: x > 9) is None
    assert sampler.adder(2)(3) == 5
    assert sampler.apply(len, "four") == 4
    assert isinstance(raised(sampler.apply, lambda x: 1 / x, 0), ZeroDivisionError)


def models():
    with affine.Model(threads=1) as model:
        assert model.run(x=[[1, 2]]).y[0, 1] == 5
        assert [port.name for port in model.untyped.inputs] == ["x"]
        assert type(asyncio.run(model.run_async(x=[[1, 2]])).y) is np.ndarray
        assert model.untyped.metadata["format"] == "onnx"
        assert model.untyped.select("y").profile({"x": [[1, 2]]})[0].seconds >= 0
    assert sampler.predict(sampler.packed_model(), 3) == 7


def subclasses():
    scene, square = drawing.Scene(), Square()
    scene.add(square)
    scene.add(Square())
    scene.add(polygons.Triangle(2))
    assert scene.first() is square and drawing.doubled(square) == 20.5
    assert [shape.area() for shape in scene] == [4, 4, 2]
    assert type(scene.share()) is polygons.Triangle
    assert type(scene.share().sides()) is np.ndarray
    assert isinstance(raised(drawing.Shape), TypeError)
    assert drawing.area_elsewhere(square) == 4
    assert isinstance(raised(drawing.area_elsewhere, Faulty()), ZeroDivisionError)


def ownership():
    scene, circle = drawing.Scene(), drawing.parse("circle")
    assert type(circle) is drawing.Circle and (circle.tag, circle.area()) == (7, 3)
    scene.adopt(circle)
    assert isinstance(raised(circle.area), ferrule.Error)
    first, lent = scene.first(), []
    assert first.area() == 3
    drawing.visit(scene, lent.append)
    assert raised(first.area) and raised(lent[0].area)
    assert scene.find(1) is None
    with drawing.Camera() as camera:
        camera.zoom = 2
        scene.watch(camera)
    scene.camera.zoom = 5
    cursor = scene.cursor()
    scene.close()
    assert cursor.total() == 30


def protocols():
    before = ferrule.live().bytes
    series = drawing.Series([1, 2])
    assert ferrule.live().bytes - before == 2000
    twin = copy.copy(series)
    assert twin == series and hash(twin) == 2
    twin[1] = 3
    assert series < twin and (series + twin)[3] == 3
    assert (len(series), str(series)) == (2, "2 long")
    drawing.Series.precision += 1
    assert (drawing.MAX_LAYERS, drawing.Series.UNIT, drawing.Series.precision) == (64, "metre", 3)
    error = raised(drawing.parse, "?")
    assert type(error) is drawing.BadDigit
    assert isinstance(error, drawing.ParseError) and isinstance(error, ValueError)


def values():
    both = drawing.Side.TOP | drawing.Side.BOTTOM
    style = drawing.inverted(drawing.Style(width=3, borders=both))
    assert (style.color, style.width, style.borders) == ([254, 2, 3], 3, both)
    assert drawing.inverted().fade == timedelta(seconds=0.25)
    assert (drawing.kind(1), drawing.kind("auto")) == (0, 1)
    assert "'color'" in str(raised(drawing.red, [13, 0, 0]))
    assert drawing.second(np.array([[1.0, 2.0], [3.0, 4.0]])) == 3
    assert drawing.distinct([2, 1, 2]) == {1, 2}
    assert drawing.halves(np.array([1.0, 4.0])) == drawing.halves([1, 4]) == [0.5, 2]
    assert drawing.conjugate(1 + 2j) == 1 - 2j
    assert drawing.twice(timedelta(seconds=2)) == timedelta(seconds=4)
    assert drawing.stem(Path("a/b.c")) == "b"


async def awaited():
    assert await drawing.climb_async(3, lambda: None) == 3
    assert await drawing.Scene().total_async() == 0
    assert [each async for each in drawing.powers(2)] == [1, 2]
    loop, started = asyncio.get_running_loop(), asyncio.Event()
    call = drawing.climb_async(-1, lambda: loop.call_soon_threadsafe(started.set))
    task = asyncio.ensure_future(call)
    await started.wait()
    task.cancel()


def long_calls():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    stopped = raised(drawing.climb, -1, lambda: signal.raise_signal(signal.SIGINT))
    assert isinstance(stopped, KeyboardInterrupt)
    # This waits for its workers, and so for the call that it cancelled.
    asyncio.run(awaited())
    with drawing.powers(60) as powers:
        assert isinstance(powers, ferrule.Stream) and next(powers) == 1
    assert drawing.sum(drawing.powers(3)) == drawing.sum(iter([3, 4])) == 7


def check_series(series):
    assert series == drawing.Series([1, 2]) and series.origin == drawing.Point(4, 5)
    style = series.style
    assert (style.color, style.borders, style.width) == ([9, 9, 9], 3, 6)
    assert style.fade == timedelta(seconds=1.5)


def stored_objects():
    check_series(ferrule.deserialize(Path("instance.bin").read_bytes()))
    kinds = ferrule.deserialize(Path("kinds.bin").read_bytes())
    assert kinds == [timedelta(seconds=1.5), {1, 2}, 1 + 2j, [0.5, 2]]
    assert ferrule.deserialize(Path("selected.bin").read_bytes()).run([[1, 2]])["y"][0, 1] == 5

    series, titled, style, side, point, error = PICKLED[5:]
    check_series(series)
    check_series(titled)
    assert (type(titled), titled.title) == (Titled, "tide")
    assert drawing.inverted(style).width == 3 and style == drawing.Style(width=3)
    assert (side, point) == (drawing.Side.TOP | drawing.Side.BOTTOM, drawing.Point(1, 2))
    assert type(error) is drawing.BadDigit and "no shape" in str(error)


def stored():
    array, function, model, values = (
        ferrule.deserialize(Path(f"{name}.bin").read_bytes())
        for name in ("array", "function", "model", "values")
    )
    assert array.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert function(2) == 3
    assert sampler.predict(model, 3) == 7
    assert values.pop("labels").tolist() == ["a", "b"]
    assert values.pop("module").name == "sampler"
    assert (
        values
        == sampler.clone(values)
        == {"scalars": [None, True, -1, 2**63, 0.5, "\xe9", b"\0", (1,)]}
    )

    array, function, untyped, model, typed = PICKLED[:5]
    assert array.tolist() == [0, 1, 2]
    assert function(2) == untyped(2) == 3
    assert model.run(x=[[1, 2]])["y"][0, 1] == typed.run(x=[[1, 2]]).y[0, 1] == 5


if len(sys.argv) > 1:
    untyped = ferrule.load("libsampler.so")["add"]
    kept = (sampler.ramp(3), sampler.add, untyped, ferrule.load("affine.onnx"), affine.Model())
    titled = Titled([1, 2])
    titled.title = "tide"
    kept += (drawing.Series([1, 2]), titled, drawing.Style(width=3))
    kept += (drawing.Side.TOP | drawing.Side.BOTTOM, drawing.Point(1, 2), raised(drawing.parse, "?"))
    Path(sys.argv[1]).write_bytes(pickle.dumps(kept, protocol=4))
else:
    PICKLED = pickle.loads(Path("pickle.bin").read_bytes())
    for part in (scalars, arrays, declared_types, functions, models, stored):
        part()
    for part in (subclasses, ownership, protocols, values, long_calls, stored_objects):
        part()
    print("passed")
