"""Models from C and C++, through ferrule/onnx.h."""

import subprocess
from pathlib import Path

import ferrule
import numpy as np
import onnx
import pytest
from operators import by_onnxruntime, floats
from small_models import convolutional, f32, parse

NATIVE = Path(__file__).parent / "native"
PREFIX = Path(ferrule.__file__).parent
LOOP = """
    g (int64 n, float[4] x) => (y) {
        last, all = Loop(n, , x) <body = f (i, c, v) => (c, next, next) { next = Sin(v) }>
        y = Add(all, last)
    }"""


def build(compiler, source, program):
    flags = ["-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{PREFIX}/include"]
    libraries = [f"-L{PREFIX}/lib", "-lferrule", f"-Wl,-rpath,{PREFIX}/lib"]
    subprocess.run([*compiler, *flags, NATIVE / source, "-o", program, *libraries], check=True)
    return program


def output_of(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout


@pytest.mark.parametrize("compiler", [["cc", "-std=c99"], ["c++", "-std=c++17", "-xc++"]])
def test_consumer(tmp_path, compiler):
    program, path = build(compiler, "consumer.c", tmp_path / "consumer"), tmp_path / "digits.onnx"
    onnx.save(convolutional(), path)
    *ports, metadata, profile, result = output_of(program, path, "image").splitlines()
    assert ports == ["input image: float32[N, 1, 8, 8]", "output scores: float32[N, 10]"]
    assert (metadata, profile) == ("format onnx", "last Softmax")
    [scores] = by_onnxruntime(convolutional(), {"image": np.ones((1, 1, 8, 8), np.float32)})
    score = float(result.removeprefix("index 0, first score "))
    assert score == pytest.approx(scores[0, 0], rel=1e-4)
    assert "lookup error: the model has no input 'x'; it has 'image'" in output_of(
        program, path, "x"
    )


@pytest.fixture
def endless(tmp_path):
    text = (NATIVE.parents[1] / "fixture" / "endless.onnxtxt").read_text(encoding="utf-8")
    onnx.save(onnx.parser.parse_model(text), tmp_path / "endless.onnx")
    return tmp_path / "endless.onnx"


@pytest.mark.parametrize("compiler", [["cc"], ["c++", "-std=c++17", "-xc++"]])
def test_stopped_model(tmp_path, endless, compiler):
    program = build([*compiler, "-pthread"], "stopped.c", tmp_path / "stopped")
    assert output_of(program, endless) == "cancelled, then 7\n"


def test_a_run_stops_between_nodes_and_between_turns_and_when_a_host_says_so(tmp_path, endless):
    program = build(["c++", "-std=c++17"], "stops.cpp", tmp_path / "stops")
    for nodes in (
        "a = local.Tick(x) b = local.Tick(a) y = local.Tick(b)",
        "y = Loop(three, , x) <body = f (i, c, v) => (c, w) { w = local.Tick(v) }>",
        "y = Scan(x) <num_scan_inputs = 1, body = f (v) => (w) { w = local.Tick(v) }>",
    ):
        onnx.save(parse(f"g (float[3] x) => (y) {{ {nodes} }}", three=3), tmp_path / "m.onnx")
        assert output_of(program, tmp_path / "m.onnx") == "cancelled after 1, then 3\n"
    assert output_of(program, endless, "poll") == "finished cancelled "


@pytest.mark.parametrize(
    ("model", "inputs"),
    [(convolutional(), [floats(64, 1, 8, 8)]), (parse(LOOP), [np.array(50), f32(1, 2, 3, 4)])],
    ids=["convolutional", "loop"],
)
def test_warm_run_allocates_nothing(tmp_path, model, inputs):
    program = build(["cc"], "allocations.c", tmp_path / "allocations")
    onnx.save(model, tmp_path / "model.onnx")
    files = [tmp_path / f"{index}.npy" for index in range(len(inputs))]
    for file, value in zip(files, inputs, strict=True):
        np.save(file, value)
    cold, warm = map(int, output_of(program, tmp_path / "model.onnx", *files).split())
    assert cold > 0
    assert warm == 0
