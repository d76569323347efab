"""Shared, given, kept, borrowed and lent objects."""

import gc
import random
import re
from concurrent.futures import ThreadPoolExecutor, wait

import ferrule
import numpy as np
import pytest


def test_shared_argument(fx):
    scene = fx.Scene()
    with fx.Circle(1) as circle:
        scene.add(circle)
        scene.observe(circle.share())
        circle.scale(2)
    assert (scene.total(), scene.observed().radius, scene.pop().radius) == (12, 2, 2)
    assert scene.observed() is None


def test_unique_argument(fx):
    scene, circle = fx.Scene(), fx.Circle(1)
    scene.add(circle)
    with pytest.raises(ferrule.Error, match="shared"):
        scene.adopt(circle)
    scene.pop()
    scene.adopt(circle)
    with pytest.raises((ferrule.Error, ValueError), match="unique_ptr"):
        circle.area()
    assert (scene.total(), scene.disown().radius, scene.disown()) == (3, 1, None)


def test_pointer_argument(fx):
    assert (fx.name_of(fx.Circle(1)), fx.name_of(None)) == ("circle", "nothing")
    for misuse in (lambda: fx.Scene().watch(None), lambda: fx.total_area([None])):
        with pytest.raises(TypeError, match="Shape"):
            misuse()


def test_kept_argument(fx):
    before = fx.objects_alive()
    cursors = fx.Cursor(fx.Table(100)), fx.Table(3).cursor()
    scene, window = fx.Scene(), fx.Window(np.arange(1000.0))
    with fx.Circle(1) as circle:
        scene.watch(circle)
    scene.table = fx.Table(5)
    assert [each.sum() for each in cursors] == [100, 3]
    assert (scene.total(), type(scene.table), window.last()) == (3, fx.Table, 999)
    assert fx.objects_alive() == before + 7
    del cursors, scene
    assert fx.objects_alive() == before


def test_second_keeper_outlives_the_first(fx):
    before, circle, first, second = fx.objects_alive(), fx.Circle(1), fx.Scene(), fx.Scene()
    first.watch(circle)
    second.watch(circle)
    first.close()
    second.watch(circle)
    del circle, second
    assert fx.objects_alive() == before


def test_borrowed_result(fx):
    scene = fx.Scene()
    scene.adopt(fx.Ring(2, 1))
    largest = scene.largest()
    assert (type(largest), largest.name(), scene.find("ring")) == (fx.Ring, "ring", None)
    with pytest.raises((TypeError, ferrule.Error), match="const"):
        largest.scale(2)
    layer = scene.add_layer()
    with pytest.raises((ferrule.Error, ValueError), match="changed"):
        largest.name()
    scene.close()
    layer.level = 4
    assert layer.depth() == 4


def test_live_member(fx):
    scene = fx.Scene()
    scene.style.level = 5
    style = scene.style
    scene.add_layer()
    del scene
    assert style.level == 5


def test_lent_argument(fx):
    lent = []
    assert fx.lend_shape(lambda shape: lent.append(shape) or shape.scale(2)) == 12

    class Styled(fx.Circle):
        def restyle(self, style):
            super().restyle(style)
            style.level += 4
            lent.append(style)

    assert fx.restyled_level(Styled(1)) == 5
    for use in (lent[0].area, lent[1].depth):
        with pytest.raises((ferrule.Error, ValueError), match="lent"):
            use()

    def fill(numbers):
        lent.append(np.asarray(numbers))
        lent[-1][0] = 10

    assert (fx.lend_view(fill), lent[-1].tolist()) == (15, [10, 2, 3])


def test_quick_member_waits_without_the_gil(fx):
    """The override holds the guard and needs the GIL, while the other thread asks for the guard."""

    class Slow(fx.Circle):
        def scale(self, by):
            self.reading = pool.submit(lambda: self.radius)
            assert wait([self.reading], timeout=0.1).not_done
            super().scale(by)

    with ThreadPoolExecutor(1) as pool:
        circle = Slow(1)
        fx.scale_shape(circle, 3)
        assert circle.reading.result() == 3


REFUSALS = (
    "is closed|unique_ptr|has changed|given away|only borrowed|no longer be used|const"
    "|taken no shape|_M_range_check|one call at a time"
)


@pytest.mark.parametrize(
    ("seed", "steps"), [(1, 1500), pytest.param(2, 40_000, marks=pytest.mark.full)]
)
def test_object_graph_stress(fx, seed, steps):
    class Square(fx.Shape):
        def area(self):
            return 4.0

        def name(self):
            return "square"

    def work(rng):
        def pick(pool):
            return pool[rng.randrange(len(pool))]

        def put(pool, item):
            if item is not None:
                pool[rng.randrange(len(pool))] = item

        def call(shape):
            assert (shape.name(), shape.area()) in (("circle", 3), ("ring", 9), ("square", 4))

        actions = [
            lambda: put(
                shapes, rng.choice([Square, lambda: fx.Circle(1), lambda: fx.Ring(2, 1)])()
            ),
            lambda: put(shapes, fx.make_shape("ring")),
            lambda: put(scenes, fx.Scene()),
            lambda: put(tables, fx.Table(3)),
            lambda: put(cursors, fx.Cursor(pick(tables))),
            lambda: put(styles, pick(rng.choice([scenes, shapes])).style),
            lambda: put(styles, pick(scenes).add_layer()),
            lambda: put(shapes, getattr(pick(scenes), rng.choice(["pop", "disown"]))()),
            lambda: getattr(pick(scenes), rng.choice(["add", "adopt", "watch"]))(pick(shapes)),
            lambda: getattr(pick(scenes), rng.choice(["add", "adopt", "watch"]))(pick(shapes)),
            lambda: put(borrowed, getattr(pick(scenes), rng.choice(["first", "largest"]))()),
            lambda: call(pick(rng.choice([shapes, borrowed]))),
            lambda: pick(scenes).total(),
            lambda: pick(scenes).scale(1),
            lambda: [put(styles, each) for each in pick(scenes).layers()],
            lambda: setattr(pick(styles), "dashes", [1, 2, 3]),
            lambda: setattr(pick(scenes), "table", pick(tables)),
            lambda: pick(tables).append(1),
            lambda: pick(cursors).sum(),
            lambda: pick(rng.choice(pools)).close(),
            lambda: gc.collect(0),
        ]
        done = 0
        for _ in range(steps):
            try:
                rng.choice(actions)()
                done += 1
            except (ferrule.Error, ValueError, IndexError) as error:
                assert re.search(REFUSALS, str(error)), error
        return done

    before = ferrule.live(), fx.objects_alive()
    makers = Square, Square, fx.Scene, lambda: fx.Table(1), lambda: fx.Table(1).cursor(), fx.Style
    pools = [[make() for _ in range(6)] for make in makers]
    shapes, borrowed, scenes, tables, cursors, styles = pools
    with ThreadPoolExecutor(8) as threads:
        done = sum(threads.map(work, [random.Random(8 * seed + i) for i in range(8)]))
    assert done > 4 * steps
    for pool in pools:
        pool.clear()
    gc.collect()
    assert (ferrule.live(), fx.objects_alive()) == before
