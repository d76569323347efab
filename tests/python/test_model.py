"""ONNX models, called dynamically and through their generated class."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ferrule
import numpy as np
import onnx
import pytest
from onnx import helper

X = np.array([[1, -2]], np.float32)

#: It also tells whether the runtime in use is another than the package's own.
OPEN_MODEL = """
        import pathlib, ferrule
        path = pathlib.Path({model!r})
        results = {opening}.run([[1, -2]], [[0, 0]])
        own = pathlib.Path(ferrule.__file__).with_name("lib").resolve() / "libferrule.so"
        maps = pathlib.Path("/proc/self/maps").read_text()
        print(results["class"].tolist(), str(own) not in maps)
"""


@pytest.fixture
def model(model_path):
    with ferrule.load(model_path, threads=1) as loaded:
        yield loaded


def as_lists(results):
    return [(name, array.tolist()) for name, array in results.items()]


def test_inputs_and_outputs(model):
    assert isinstance(model, ferrule.OnnxModel)
    assert [(each.name, each.dtype, each.shape) for each in model.inputs] == [
        ("x", "float32", ["N", 2]),
        ("input.1", "float32", ["N", 2]),
    ]
    assert [each.name for each in model.outputs] == ["difference", "class"]
    assert (model.input_index("input.1"), model.output_index("difference")) == (1, 0)
    with pytest.raises(ferrule.UnknownNameError, match=r"pixels.*input\.1"):
        model.input_index("pixels")


def test_run(model):
    expected = [("difference", [[-1, 2]]), ("class", [[0, 2]])]
    assert as_lists(model.run(X, 2 * X)) == expected
    assert as_lists(model.run({"input.1": 2 * X, "x": X})) == expected
    assert as_lists(model.run(x=[[1, -2]], **{"input.1": 2 * X})) == expected
    with pytest.raises(TypeError, match=r"'x'.*float32"):
        model.run(X.astype(np.float64), X)
    with pytest.raises(TypeError, match=r"input\.1"):
        model.run({"x": X})


@pytest.fixture(scope="module")
def endless(tmp_path_factory):
    text = (Path(__file__).parents[1] / "fixture" / "endless.onnxtxt").read_text()
    path = tmp_path_factory.mktemp("models") / "endless.onnx"
    onnx.save(onnx.parser.parse_model(text), path)
    return path


def test_stopped_model(run_program, generate, endless):
    program = f"""
        import asyncio, signal, endless
        typed, untyped = endless.Model(), ferrule.load({str(endless)!r})
        runner = untyped.runner()
        runner.set_input(0, [2**62])

        # A run outlasts handlers that return, and ends with what one raises.
        def handler(*_):
            if next(turns) == 2:
                raise KeyboardInterrupt
            signal.setitimer(signal.ITIMER_REAL, 0.01)

        signal.signal(signal.SIGALRM, handler)
        for run in (lambda: typed.run([2**62]), lambda: untyped.run([2**62]), runner.run):
            turns = iter(range(3))
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.01)
                run()
            except KeyboardInterrupt:
                print("stopped")

        async def main():
            for model in (typed, untyped):
                try:
                    await asyncio.wait_for(model.run_async(turns=[2**62]), 0.01)
                except asyncio.TimeoutError:
                    print("stopped")
            calls = typed.run_async([7]), untyped.run_async({{"turns": [7]}})
            typed.close(), untyped.close()
            first, second = await asyncio.gather(*calls)
            assert first.total.tolist() == second["total"].tolist() == [7]

        asyncio.run(main())
        """
    assert run_program(program, generate(endless)) == "stopped\n" * 5


def test_run_on_many_threads(model):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda i: model.run(X * i, X * 0)["class"][0, 0], range(200))
    assert list(results) == list(range(200))


def test_runner(model):
    x, out = X.copy(), np.zeros((1, 2), np.float32)
    with model.runner() as runner:
        runner.set_input("x", x)
        runner.set_input(1, X)
        runner.set_output("class", out)
        for step in (1, 2):
            x += 1
            runner.run()
            assert out.tolist() == runner.output("difference").tolist() == [[step, step]]
        assert list(runner.results()) == ["difference", "class"]
        with pytest.raises(ValueError, match="overlap"):
            runner.set_output("class", x)
            runner.run()


def test_closed_model_is_freed(model_path):
    before = ferrule.live()
    with ferrule.load(model_path) as model:
        model.run(X, X)
    assert ferrule.live() == before
    with pytest.raises(ValueError, match="closed"):
        model.run(X, X)


def test_load_bytes(model_path):
    model = ferrule.load_bytes(bytearray(model_path.read_bytes()), name="copy", optimize=False)
    assert (model.name, model.run(X, X)["class"].tolist()) == ("copy", [[0, 0]])
    with pytest.raises(ferrule.Error, match="HTML"):
        ferrule.load_bytes(b"<!DOCTYPE html><html></html>")
    with pytest.raises(TypeError, match="speed"):
        ferrule.load(model_path, speed=11)


def test_custom_operator(onnx_bytes):
    node = helper.make_node("Scale", ["x"], ["y"], domain="example", by=3.0)
    operators = {"example::Scale": lambda inputs, attributes: inputs[0].numpy() * attributes["by"]}
    model = ferrule.load_bytes(onnx_bytes([node], ["x"], ["y"]), operators=operators)
    assert model.run(X)["y"].tolist() == [[3, -6]]


def test_eager_operators(run_program):
    program = """
        x = ferrule.asarray([2, 3], "float32")
        print(ferrule.ops.pow(x, x).tolist(), ferrule.ops.and_([True], [False]).tolist())
    """
    assert run_program(program) == "[4.0, 27.0] [False]\n"


@pytest.mark.parametrize(
    "opening",
    [
        "ferrule.load(path)",
        "ferrule.load_bytes(path.read_bytes())",
        "ferrule.deserialize(path.with_suffix('.stored').read_bytes())",
    ],
)
def test_another_copy_of_the_runtime_came_first(run_program, model, model_path, tmp_path, opening):
    model_path.with_suffix(".stored").write_bytes(ferrule.serialize(model))
    library = next((Path(ferrule.__file__).parent / "lib").glob("libferrule.so*"))
    program = f"""
        import ctypes
        ctypes.CDLL({shutil.copy(library, str(tmp_path))!r})
        {OPEN_MODEL.format(model=str(model_path), opening=opening)}
    """
    assert run_program(program, prelude="") == "[[1.0, 0.0]] True\n"


@pytest.mark.full
def test_jvm_came_first(run, run_program, fixtures, model_path, tmp_path):
    pack = [sys.executable, "-m", "ferrule_generator", "pack", fixtures / "libfixture_plain.so"]
    run(*pack, "--lang", "java", "-o", tmp_path / "dist")
    jars = [str(each) for each in (tmp_path / "dist").rglob("*.jar")]
    program = f"""
        import jpype
        jpype.startJVM("--enable-native-access=ALL-UNNAMED", classpath={jars})
        assert jpype.JClass("fixture_plain.FixturePlainModule").add(1, 2) == 3
        {OPEN_MODEL.format(model=str(model_path), opening="ferrule.load(path)")}
    """
    assert run_program(program, prelude="") == "[[1.0, 0.0]] True\n"


def test_typed_model(run_program, generate, model_path, tmp_path):
    root = generate(shutil.copy(model_path, tmp_path))
    program = """
        import small

        with small.Model(threads=1) as model:
            results = model.run([[3, 1]], input_1=[[1, 2]])
            print(results.difference.tolist(), results.class_.tolist(), len(model.untyped.inputs))
        del results
        print(model.closed, ferrule.live().objects)
    """
    assert run_program(program, root) == "[[2.0, -1.0]] [[2.0, 0.0]] 2\nTrue 0\n"


def test_typed_model_with_a_custom_operator(run_program, onnx_bytes, generate, tmp_path):
    """A wrapper needs only the model's signature, which one without the operator has too."""
    path = tmp_path / "custom.onnx"
    path.write_bytes(onnx_bytes([helper.make_node("Relu", ["x"], ["y"])], ["x"], ["y"]))
    root = generate(path)
    node = helper.make_node("Echo", ["x"], ["y"], domain="example")
    path.write_bytes(onnx_bytes([node], ["x"], ["y"]))
    program = """
        import custom

        model = custom.Model(operators={"example::Echo": lambda inputs, attributes: inputs})
        print(model.run([[1, -2]]).y.tolist())
    """
    assert run_program(program, root) == "[[1.0, -2.0]]\n"
