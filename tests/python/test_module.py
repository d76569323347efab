"""Loading modules, and finding things in them."""

import json
import shutil
from pathlib import Path

import ferrule
import pytest


def test_signature(module):
    signature = json.loads(module.signature)
    assert signature["name"] == module.name == "fixture"
    assert list(module) == list(dict.fromkeys(each["name"] for each in signature["functions"]))
    assert {"add", "Tracker", "close"} <= set(dir(module))


def test_lookup_by_name(module):
    assert module["add"](1, 2) == 3
    assert module["Tracker.mean"](module["Tracker.of"]([1.0, 3.0])) == 2.0
    with pytest.raises(KeyError, match="absent"):
        module["absent"]
    with pytest.raises(AttributeError, match="absent"):
        _ = module.absent
    with pytest.raises(ValueError, match="null"):
        module["add\0"]


def test_two_modules(fx, peer, fixtures):
    plain = ferrule.load(fixtures / "libfixture_plain.so")
    assert (fx.add(1, 2), peer.add("1", "2"), plain.add(1)) == (3, "12", 2)


def test_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"libabsent\.so"):
        ferrule.load(tmp_path / "libabsent.so")


def test_not_a_module(fixtures, tmp_path):
    (tmp_path / "libtext.so").write_text("Just text.")
    for path in (fixtures / "libfixture_no_module.so", tmp_path / "libtext.so"):
        with pytest.raises(ferrule.Error, match=path.name):
            ferrule.load(path)


def test_newer_abi(fixtures):
    with pytest.raises(ferrule.Error, match=r"99.*\b2\b"):
        ferrule.load(fixtures / "libfixture_future.so")


def test_missing_dependency(fixtures):
    with pytest.raises(ferrule.Error, match="libfixture_absent"):
        ferrule.load(fixtures / "libfixture_orphan.so")


def test_awkward_path(fixtures, tmp_path):
    folder = tmp_path / "mö del" / "模型"
    folder.mkdir(parents=True)
    assert ferrule.load(shutil.copy(fixtures / "libfixture_plain.so", folder)).add(1, 2) == 3


def test_closed_module(fixtures):
    with ferrule.load(fixtures / "libfixture.so") as module:
        add, other = module.add, module.retain()
    for use in (lambda: module.add, lambda: module["add"], lambda: module.name):
        with pytest.raises(ValueError, match="closed"):
            use()
    assert add(1, 2) == other.add(1, 2) == 3


def test_module_dropped(run_program):
    program = """
        import gc
        array, adder = fx.adopted_ramp(3), fx.make_adder(2)
        del fx
        gc.collect()
        print(array.tolist(), adder(1))
        del array, adder
        print(ferrule.live())
    """
    assert run_program(program) == "[0, 1, 2] 3\nLive(objects=0, bytes=0)\n"


def test_fast_math_module_leaves_arithmetic_alone(run, run_program, tmp_path):
    # Newer compilers link this start-up code into a library only on request.
    flushing = run("cc", "-print-file-name=crtfastmath.o").strip()
    source, library = Path(__file__).parents[1] / "fixture/plain.c", tmp_path / "libplain.so"
    prefix = Path(ferrule.__file__).parent
    build = ["cc", "-shared", "-fPIC", "-ffast-math", f"-I{prefix}/include", source, flushing]
    run(*build, f"-L{prefix}/lib", "-lferrule", "-o", library)
    for load, positive in (("ctypes.CDLL", False), ("ferrule.load", True)):
        program = f"""
            import ctypes
            tiny = float("1e-310")
            {load}({str(library)!r})
            print(tiny > 0.0)
        """
        assert run_program(program) == f"{positive}\n"


def test_import_is_light(run_program):
    program = """
        import sys
        before = set(sys.modules)
        import ferrule
        print(*sorted(name for name in set(sys.modules) - before if "ferrule" not in name))
    """
    assert set(run_program(program, prelude="").split()) <= {
        "__future__",
        "atexit",
        "encodings.ascii",
    }


def test_works_without_numpy(run_program, wrapper_root):
    program = """
        import array, sys
        sys.modules["numpy"] = sys.modules["typing_extensions"] = None
        import fixture, ferrule.typing
        print(fixture.sum(array.array("f", [1, 2])), fixture.ramp(2), fixture.echo_border())
    """
    output = run_program(program, wrapper_root, prelude="")
    assert output.startswith("3.0 NDArray([0.0, 1.0], shape=(2,), dtype=float32)")
