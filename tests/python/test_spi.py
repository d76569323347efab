"""Generated wrappers, as their users and their tools see them."""

import subprocess
import sys
from pathlib import Path

import ferrule
import pytest

IMPORT_FAILURE = """
    try:
        import fixture
    except Exception as error:
        print(type(error).__name__, error)
"""


def test_functions_look_hand_written(run_program, wrapper_root):
    program = r"""
        import inspect, pickle, pydoc, fixture

        assert inspect.isbuiltin(fixture.add)
        assert (fixture.add.__module__, fixture.add.__qualname__) == ("fixture", "add")
        assert pickle.loads(pickle.dumps(fixture.add)) is fixture.add
        assert pickle.loads(pickle.dumps(fixture.Peak(1, 2.0))) == fixture.Peak(1, 2.0)
        assert str(inspect.signature(fixture.greet)) == "(name, times=1, greeting='Hello')"
        assert str(inspect.signature(fixture.Tracker().absorb)) == "(other)"
        assert str(inspect.signature(fixture.Circle(1).scale)) == "(by)"
        assert str(inspect.signature(fixture.Series([]).__add__)) == "(other)"
        assert fixture.Series.__add__.__doc__ == "One after the other."
        assert "Grows it." in pydoc.render_doc(fixture.Circle)
        assert "\n    image: writable float32[?, ?]" in fixture.scale.__doc__
        assert "\nArgs:\n    samples: float32[?]" in fixture.Tracker.push.__doc__
        assert fixture.default.__doc__.endswith('"' * 3 + " <b> & \\u0041 \\ {@code x} café 😀")
        print(fixture.default(lambda_=2, in_=5), fixture.Border.WRAP.value)
    """
    assert run_program(program, wrapper_root) == "3 -5\n"


def test_dynamic_code_survives_importing_the_wrapper(run_program, wrapper_root):
    program = """
        border, peak, tracker = fx.Border.wrap, fx.Peak(1, 2.0), fx.Tracker()
        import fixture

        assert fx.Border.wrap is fixture.echo_border(border) is fixture.Border.WRAP
        assert fx.echo_peak(peak) == fixture.Peak(1, 2.0)
        print(fixture.tracker_count(tracker), fx.Tracker is fixture.Tracker)
    """
    assert run_program(program, wrapper_root) == "0 True\n"


@pytest.mark.parametrize(
    ("old", "new", "culprit"),
    [
        ("add(a: int64", "add(a: int32", "add"),
        ('"nothing', '"removed', "removed"),
        ('"mirror", "wrap"', '"mirror", "twist"', "twist"),
        ('"row", "height"', '"height", "row"', "fixture.Peak"),
        ('"row", "height"', '"row"', "fixture.Peak"),
        ('declare("fixture.Probe")', 'declare("fixture.Gone")', "fixture.Gone"),
    ],
)
def test_stale_wrapper(run_program, generate, fixtures, old, new, culprit):
    root = generate(fixtures / "libfixture.so", lambda text: text.replace(old, new))
    output = run_program(IMPORT_FAILURE, root)
    assert output.startswith("Error module 'fixture' does not match its wrapper")
    assert culprit in output


def test_renumbered_enum(run_program, generate, editions):
    root = generate(editions[0])
    (root / "util/libutil.so").unlink()
    (root / "util/libutil.so").symlink_to(editions[1])
    program = f"""
        import pickle, util
        from util import Color

        assert util.red() is Color.RED is pickle.loads(pickle.dumps(Color.RED))
        assert util.is_red() and util.is_red(Color.RED) and util.is_red(Color.RED.value)
        assert not util.is_red(Color.GREEN)
        assert (Color.__doc__, Color.__module__) == ("A colour.", "util")
        assert b"RED" in pickle.dumps(Color.RED)
        try:
            ferrule.load({str(editions[1])!r}).blue()
        except ValueError as error:
            print(error)
    """
    assert "'blue'" in run_program(program, root)


def test_packages_whose_modules_have_one_name(run_program, generate, editions):
    roots = [generate(path, name=name) for path, name in zip(editions, ("one", "two"), strict=True)]
    program = """
        import pickle, one, two

        for package in (one, two):
            box = package.make_box()
            assert type(box) is package.Box and package.red() is package.Color.RED
            restored = pickle.loads(pickle.dumps(ferrule.PackedFunc(package.edition)))
            print(package.edition(), box.edition, restored())
        assert one.is_red(two.Color.RED) and two.is_red(one.Color.RED)
        assert not two.is_red(one.Color.GREEN)
    """
    assert run_program(program, *roots) == "1 1 1\n2 2 2\n"


def test_work_is_linear_in_the_types_of_a_module(run_program, wrapper_root):
    """Each reading of a signature costs as much as the whole of it."""
    program = """
        readings, read = [], ferrule._native.signature
        ferrule._native.signature = lambda owner: readings.append(1) or read(owner)
        import fixture
        on_import = len(readings)
        fx.Tracker
        readings.clear()
        fx.Probe, fx.Image, fx.Border, fx.Peak, fx.Report, fx.add
        print(on_import, len(readings))
    """
    assert run_program(program, wrapper_root) == "1 0\n"


def test_wrapper_for_a_later_runtime(run_program, generate, fixtures):
    root = generate(fixtures / "libfixture.so", lambda text: text.replace("require(2", "require(9"))
    assert run_program(IMPORT_FAILURE, root).startswith("ImportError fixture needs version 9")


def test_wrapper_types(wrapper_root, generate, fixtures, tmp_path):
    """Strict mode reports an ignore that is not needed, so each marked line must be an error."""
    program = """\
import array
import numpy as np
import ferrule, fixture, fixture_peer

image = np.zeros((2, 2), np.float32)
fixture.scale(image, factor=2)
total: float = fixture.sum([1.0]) + fixture.sum(array.array("f")) + fixture.sum(fixture.ramp(2))
rows: list[int] = [peak.row for peak in fixture.find_peaks(image[0])]
with fixture.Tracker(window=2) as tracker:
    tracker.window = fixture.apply(lambda x: x + 1, tracker.count)
pixels: ferrule.NDArray = fixture.Image(1, 1, fixture.ColorSpace.GRAY)
np.from_dlpack(ferrule.ops.pow(pixels, np.asarray(pixels)))
fixture.scale([[1.0]])  # type: ignore[arg-type]
fixture.add(1, "2")  # type: ignore[arg-type]
fixture.echo_image(pixels)  # type: ignore[arg-type]
tracker.count = 1  # type: ignore[misc]

class Square(fixture.Shape):
    def area(self) -> float:
        return super().size
    def scale(self, by: str) -> None: ...  # type: ignore[override]
class Vague(fixture.Shape): ...

shapes: list[fixture.Shape] = [Square(), fixture.Circle(1), fixture.Ring(2, 1)]
Vague()  # type: ignore[abstract]
fixture.Shape()  # type: ignore[abstract]
series = fixture.Series([fixture.MAX_LAYERS, len(fixture.Series.UNIT)])
numbers: list[int] = [*(series + -series), series[0], len(series), series.len(), series(2)]
levels: list[int] = [layer.level for layer in fixture.Scene().layers()]
fixture.Series.precision = int(series == 1 or 2 in series or series < series)
error: ValueError = fixture.SyntaxFault("bad")
fixture.MAX_LAYERS = 1  # type: ignore[misc]
fixture.area_of(fixture_peer.Triangle(2))
"""
    (tmp_path / "client.py").write_text(program)
    peer_root = generate(fixtures / "libfixture_peer.so")
    roots = f"{wrapper_root},{peer_root},{Path(ferrule.__file__).parents[1]}"
    (tmp_path / "mypy.ini").write_text(f"[mypy]\nstrict = true\nmypy_path = {roots}\n")
    command = [sys.executable, "-m", "mypy", "client.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
