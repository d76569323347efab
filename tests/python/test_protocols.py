"""Objects that behave as Python's own do."""

import copy
import pickle
from collections.abc import Iterator, Sequence

import ferrule
import pytest


def test_object_equality(fx):
    scene, circle = fx.Scene(), fx.Circle(1)
    scene.add(circle)
    again = scene.first()
    assert again is not circle and again == circle != fx.Circle(1)
    assert len({circle, again, circle.retain()}) == 1
    assert scene.style == scene.style != scene
    assert circle not in (None, 1, "circle")
    known = {again}
    again.close()
    assert (again in known, again == again, again == circle, circle.radius) == (
        True,
        True,
        False,
        1,
    )


def test_protocols(fx):
    series = fx.Series([1, 2, 3])
    series[0] = 4
    assert (len(series), series[0], 2 in series, 9 in series) == (3, 4, True, False)
    assert (list(series), list(reversed(series)), series(10)) == ([4, 2, 3], [3, 2, 4], 423)
    assert (str(series), repr(series), bool(fx.Series([]))) == ("4 2 3", "Series(4 2 3)", False)
    assert list(-series + series * 2) == [-4, -2, -3, 8, 4, 6]
    twin, less = fx.Series([4, 2, 3]), fx.Series([1])
    assert series == twin != less and less < series > less
    assert {series: 1}[twin] == 1 and series not in (None, 3, [4, 2, 3])
    with pytest.raises(IndexError):
        series[3]
    for misuse in (lambda: series + 1, lambda: series < object()):
        with pytest.raises(TypeError, match="support"):
            misuse()

    class Right:
        def __radd__(self, other):
            return len(other)

    class Listed(fx.Series, Sequence):
        pass

    assert (series + Right(), Listed([5, 6]).index(6)) == (3, 1)


def test_released_names_of_protocols(run_program, wrapper_root):
    program = """
        import fixture
        series = fixture.Series([1, 2])
        print(series.len(), len(series), series.getitem(1), series.copy().eq(series))
    """
    assert run_program(program, wrapper_root) == "2 2 2 True\n"


def test_changed_while_iterating(fx):
    series, scene = fx.Series([1, 2, 3]), fx.Scene()
    items = iter(series)
    assert next(items) == 1
    series.append(4)
    with pytest.raises((ferrule.Error, ValueError), match="changed"):
        next(items)
    assert list(iter(fx.Series([5, 6]))) == [5, 6]

    for level in range(3):
        scene.add_layer().level = level
    assert isinstance(scene.layers(), Iterator)
    for layer in scene.layers():
        layer.level += 1
    assert [layer.level for layer in scene.layers()] == [1, 2, 3]


def test_typed_exceptions(fx):
    assert fx.SyntaxFault.__mro__[:3] == (fx.SyntaxFault, fx.ParseError, ValueError)
    assert (fx.DeviceFault.__base__, fx.ParseError.__doc__) == (
        ferrule.Error,
        "The text cannot be read.",
    )
    classes = {"parse": fx.ParseError, "syntax": fx.SyntaxFault, "bracket": fx.SyntaxFault}
    for kind, cls in (classes | {"device": fx.DeviceFault}).items():
        with pytest.raises(cls, match=f"a {kind}") as caught:
            fx.apply(lambda _, kind=kind: fx.fail_typed(kind), 0)
        assert (type(caught.value), caught.value.__cause__) == (cls, None)


def test_constants(fx):
    is_dynamic = isinstance(fx, ferrule.Module)
    assert (fx.max_layers if is_dynamic else fx.MAX_LAYERS) == 64
    assert (fx.Series.unit if is_dynamic else fx.Series.UNIT) == "metre"
    series = fx.Series([])
    try:
        fx.Series.precision = 5
        assert (fx.Series.precision, series.precision) == (5, 5)
        with pytest.raises(TypeError, match="int32"):
            fx.Series.precision = "many"
    finally:
        series.precision = 3
    assert fx.Series.precision == 3
    with pytest.raises(AttributeError, match="cannot be set"):
        setattr(fx.Series, "unit" if is_dynamic else "UNIT", "foot")


def test_native_size(fx):
    before = ferrule.live().bytes
    with fx.Series([1, 2]) as series:
        assert ferrule.live().bytes == before + 16
        series.resize(1000)
        assert ferrule.live().bytes == before + 8000
    assert ferrule.live().bytes == before


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy])
def test_copied_object(fx, clone):
    class Noted(fx.Series):
        pass

    class Own(fx.Circle):
        pass

    series = Noted([1])
    series.notes = [series]
    twin = clone(series)
    twin.append(2)
    assert (type(twin), list(twin), list(series)) == (Noted, [1, 2], [1])
    assert twin.notes[0] is (series if clone is copy.copy else twin)
    assert (clone(fx.Circle(2)).radius, clone(fx.Table(4).cursor()).sum()) == (2, 4)
    for whole in (fx.Ring(2, 1), fx.make_shape("disc"), Own(1), fx.Scene()):
        with pytest.raises(TypeError, match="cannot"):
            clone(whole)


def test_serialized_object(fx):
    series = fx.Series([1, 2])
    for back in (
        pickle.loads(pickle.dumps(series)),
        ferrule.deserialize(ferrule.serialize(series)),
    ):
        back.append(3)
        assert (type(back), list(back), list(series)) == (fx.Series, [1, 2, 3], [1, 2])
    with pytest.raises(TypeError, match=r"cannot pickle this Scene.*serial"):
        pickle.dumps(fx.Scene())


def test_serialized_hierarchy(fx):
    for rule in (fx.AddRule(5), fx.NextRule()):
        for back in (pickle.loads(pickle.dumps(rule)), copy.deepcopy(rule)):
            assert (type(back), back.apply(1)) == (type(rule), rule.apply(1))


def test_pickles_open_in_another_process(run_program, wrapper_root, tmp_path):
    (tmp_path / "notes.py").write_text("import fixture\nclass Noted(fixture.Series): pass\n")
    write = """
        import pickle, pathlib, fixture, notes
        noted = notes.Noted([2])
        noted.note = "mine"
        stored = fixture.Series([1]), fixture.SyntaxFault("bad"), noted
        pathlib.Path("stored").write_bytes(pickle.dumps(stored))
    """
    read = """
        import pickle, pathlib
        series, error, noted = pickle.loads(pathlib.Path("stored").read_bytes())
        print(type(series), repr(error), type(noted), list(series + noted), noted.note)
    """
    run_program(write, wrapper_root, prelude="", cwd=tmp_path)
    assert run_program(read, wrapper_root, prelude="", cwd=tmp_path) == (
        "<class 'fixture.Series'> SyntaxFault('bad') <class 'notes.Noted'> [1, 2] mine\n"
    )
