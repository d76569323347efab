"""Class hierarchies, and Python's own subclasses in them."""

import gc
import threading
import weakref
from unittest import mock

import ferrule
import numpy as np
import pytest


@pytest.fixture
def square(fx):
    class Square(fx.Shape):
        def __init__(self, side=2):
            super().__init__()
            self.size = side

        def area(self):
            return self.size**2

    return Square


def test_derived_for_base(fx):
    circle, ring = fx.Circle(1), fx.Ring(2, hole=1)
    assert fx.Ring.__mro__[:4] == (fx.Ring, fx.Circle, fx.Shape, ferrule.Instance)
    assert (fx.area_of(circle), fx.total_area([circle, ring])) == (3, 12)
    assert fx.total_area() == 0
    ring.scale(2)
    assert (ring.radius, ring.size, ring.name(), fx.Shape.name(ring)) == (4, 4, "ring", "ring")
    assert fx.classify(ring) == "circle"
    for misuse in (lambda: fx.area_of(fx.Style()), lambda: fx.Ring.hole.fget(circle)):
        with pytest.raises(TypeError, match="expected"):
            misuse()


def test_most_derived_class(fx):
    shapes = [fx.make_shape(kind) for kind in ("circle", "ring", "disc")]
    assert [type(each) for each in shapes] == [fx.Circle, fx.Ring, fx.Circle]
    assert [each.name() for each in shapes] == ["circle", "ring", "disc"]
    assert (fx.parse_shape("ring").hole, fx.make_shape("none")) == (1, None)
    assert (type(fx.unit_circle()), fx.unit_circle().name()) == (fx.Circle, "circle")


def test_abstract_class(fx):
    for _ in range(2):
        with pytest.raises(TypeError, match="Shape is abstract"):
            fx.Shape()


def test_base_from_another_module(fx, peer):
    triangle, scene = peer.Triangle(2), fx.Scene()
    assert isinstance(triangle, fx.Shape) and peer.Shape is fx.Shape
    assert (triangle.side(), triangle.area(), fx.area_of(triangle)) == (2, 2, 2)
    scene.add(triangle)
    assert type(scene.pop()) is peer.Triangle


@pytest.mark.parametrize("first", ["fixture", "fixture_peer"])
def test_packages_link_their_classes_in_any_order(
    run_program, generate, fixtures, wrapper_root, first
):
    program = f"""
        import {first}, fixture, fixture_peer
        triangle = fixture_peer.Triangle(2)
        print(isinstance(triangle, fixture.Shape), triangle.name())
    """
    roots = wrapper_root, generate(fixtures / "libfixture_peer.so")
    assert run_program(program, *roots, prelude="") == "True triangle\n"


def test_package_derives_from_one_that_it_requires(run_program, fixtures, wrapper_root, generate):
    root = generate(fixtures / "libfixture_peer.so", requires=fixtures / "libfixture.so")
    assert "class Triangle(fixture.Shape):" in (root / "fixture_peer/__init__.pyi").read_text()
    program = "import fixture_peer; print(fixture_peer.Triangle(2).area())"
    assert run_program(program, root, wrapper_root, prelude="") == "2.0\n"


@pytest.mark.parametrize("load", ["import util", "util = ferrule.load({!r})"])
def test_derived_class_hides_nothing(run_program, generate, editions, load):
    program = f"""
        {load.format(str(editions[1]))}
        class Wide(util.Brush):
            def width(self):
                return 10 * super().width()
        print(util.Brush().draw(), Wide().draw(3), util.Brush().width(), util.width_of(Wide()))
    """
    assert run_program(program, generate(editions[1])) == "dot line 2 20\n"


def test_host_subclass(fx, square):
    class Named(square):
        def name(self):
            return f"square {super().name()}"

        def scale(self, by):
            super().scale(by=2 * by)

    plain, named = square(), Named(3)
    assert (fx.area_of(plain), fx.name_of(plain), fx.classify(plain)) == (4, "shape", "shape")
    fx.scale_shape(plain, 2)
    fx.scale_shape(named, 2)
    assert (plain.size, named.size, fx.total_area([plain, named])) == (4, 12, 160)
    assert fx.name_of(named) == named.name() == "square shape"
    assert named.share() is fx.echo_any([named])[0] is named
    with mock.patch.object(Named, "name", return_value="patched"):
        assert fx.name_of(named) == "patched"
    with pytest.raises(TypeError, match="only wrapper"):
        named.retain()


def test_subclass_of_a_derived_class(fx):
    class Twice:
        def area(self):
            return 2 * super().area()

    class Big(Twice, fx.Circle):
        pass

    class Odd(Twice, fx.Ring):
        pass

    assert (fx.area_of(Big(1)), fx.name_of(Big(1)), fx.classify(Big(1))) == (6, "circle", "circle")
    with pytest.raises(TypeError, match="Ring has no trampoline"):
        Odd(2, 1)


def test_missing_override(fx):
    class Vague(fx.Shape):
        def name(self):
            return "vague"

    class Lazy(fx.Shape):
        def area(self):
            return super().area()

    with pytest.raises(TypeError, match="abstract method 'area'"):
        Vague()
    with pytest.raises(TypeError, match="'area' is abstract"):
        fx.area_of(Lazy())


def test_override_error(fx):
    class Broken(fx.Shape):
        def area(self):
            raise self.error

        def name(self):
            return 5

    shape = Broken()
    shape.error = KeyError("mine")
    for call in (fx.area_of, fx.area_on_thread):
        with pytest.raises(KeyError) as caught:
            call(shape)
        assert caught.value is shape.error
    with pytest.raises(TypeError, match=r"Shape\.name.*string"):
        fx.name_of(shape)


def test_override_on_thread(fx, square):
    class Noting(square):
        def area(self):
            self.thread = threading.get_ident()
            return super().area()

    shape = Noting(3)
    assert fx.area_on_thread(shape) == 9
    assert shape.thread != threading.get_ident()


def test_deferred_error(fx):
    error = KeyError("mine")

    class Broken(fx.Shape):
        def area(self):
            raise error

    with fx.Scene() as scene:
        scene.watch(Broken())
        with pytest.raises(KeyError) as caught:
            scene.wait_for(4)
    assert caught.value is error


def test_adapted_override(fx, square):
    class Sampled(square):
        def sample(self, out):
            super().sample(out)
            self.out = np.asarray(out)
            self.out += np.arange(len(out))

    shape = Sampled()
    assert (fx.sample_sum(square(), 3), fx.sample_sum(shape, 3)) == (6, 9)
    assert shape.out.tolist() == [2, 3, 4]


@pytest.mark.parametrize("give", ["add", "adopt", "watch"])
def test_host_object_lifetime(fx, square, give):
    before, shape, scene = fx.objects_alive(), square(3), fx.Scene()
    shape.cycle, watcher = shape, weakref.ref(shape)
    getattr(scene, give)(shape)
    del shape
    gc.collect()
    assert scene.total() == 9
    if give != "watch":
        assert (scene.pop() or scene.disown()) is watcher()
    else:
        scene.close()
    gc.collect()
    assert (watcher(), fx.objects_alive()) == (None, before + (give != "watch"))


def test_callback_makes_a_host_object(fx, square):
    assert fx.area_from(lambda: square(3)) == 9


def test_closed_host_object_stays_for_its_holder(fx, square):
    class Fixed(square):
        def area(self):
            return 7

    scene = fx.Scene()
    with Fixed() as fixed, square() as reading:
        scene.add(fixed)
        scene.add(reading)
    with pytest.raises(ValueError, match="Square is closed"):
        scene.total()
    assert (scene.pop() is reading, scene.total()) == (True, 7)


def test_exit_while_cxx_holds_host_objects(run_program):
    program = """
        class Square(fx.Shape):
            def area(self):
                return 4
        scene = fx.Scene()
        for give in (scene.add, scene.adopt, scene.watch):
            give(Square())
        print(scene.total())
    """
    assert run_program(program) == "12.0\n"


def test_subclasses_are_collected(fx):
    before = ferrule.live()

    class Named(fx.Circle):
        def name(self):
            return super().name().title()

    assert fx.name_of(Named(1)) == "Circle"
    assert ferrule.live() == before
    assert fx.name_of(Named(1)) == "Circle"
    watcher = weakref.ref(Named)
    del Named
    gc.collect()
    assert watcher() is None


def test_patched_constructor(fx):
    class Own(fx.Table):
        pass

    assert [Own(rows).cursor().sum() for rows in (1, 2)] == [1, 2]
    with mock.patch.object(Own, "__init__", lambda self, rows: fx.Table.__init__(self, 2 * rows)):
        assert Own(2).cursor().sum() == 4
    assert [Own(rows=3).cursor().sum() for _ in range(2)] == [3, 3]
