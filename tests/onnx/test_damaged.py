"""A damaged model is an error, never a crash or a runaway allocation."""

import contextlib
import os
import random

import ferrule
import numpy as np
import pytest
from onnx import TensorProto, helper
from small_models import convolutional, f32, load, parse, run

RUN_ERRORS = (ferrule.Error, TypeError, ValueError, IndexError, MemoryError)


def field(number, payload):
    """A field of bytes, for what the `onnx` package refuses to write."""
    encoded = b""
    for value in number << 3 | 2, len(payload):
        while value >= 0x80:
            encoded, value = encoded + bytes([value & 0x7F | 0x80]), value >> 7
        encoded += bytes([value])
    return encoded + payload


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html><html>Not found</html>", "HTML"),
        (b'{"error": "not found"}', "JSON"),
        (b"PK\x03\x04....", "zip archive"),
        (b"", "empty"),
    ],
)
def test_other_files_are_named(tmp_path, contents, message):
    path = tmp_path / "model.onnx"
    path.write_bytes(contents)
    with pytest.raises(ferrule.Error, match=rf"model\.onnx.*{message}"):
        ferrule.load(path)


def test_what_is_not_a_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.onnx"):
        ferrule.load(tmp_path / "absent.onnx")
    os.mkfifo(tmp_path / "pipe.onnx")
    with pytest.raises((ferrule.Error, ValueError), match="not a regular file"):
        ferrule.load(tmp_path / "pipe.onnx")


def test_every_cut_off_download_says_so():
    model = convolutional()
    del model.opset_import[1:]
    data = model.SerializeToString()
    for size in [*range(1, len(data), 17), *range(len(data) - 20, len(data))]:
        with pytest.raises(ferrule.Error, match="cut off"):
            ferrule.load_bytes(data[:size])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"dims": [2**40], "raw_data": b"1234"}, "has data for 1 elements"),
        ({"dims": [2**40], "float_data": [1]}, "has data for 1 elements"),
        ({"dims": [2**62, 2**62]}, "overflows"),
        ({"dims": [0, 2**62, 2**62]}, "too large"),
        ({"dims": [-1, -1], "float_data": [1]}, "negative extent"),
        ({"dims": [1] * 65, "float_data": [1]}, "more than 64 axes"),
        ({"data_type": 1000}, "dtype number 1000"),
        ({"data_type": TensorProto.STRING, "raw_data": bytes(32)}, "raw data"),
    ],
)
def test_bad_tensor(fields, message):
    model = parse("g () => (y) { y = Neg(w) }")
    model.graph.initializer.append(TensorProto(**{"name": "w", "data_type": 1, **fields}))
    with pytest.raises(ferrule.Error, match=f"initializer 'w'.*{message}"):
        load(model)


@pytest.mark.parametrize(
    ("index", "dims", "message"), [(4, [4], "out of range"), (0, [2**28], "expands to more")]
)
def test_bad_sparse_tensor(index, dims, message):
    model = parse("g () => (y) { y = Neg(w) }")
    values = helper.make_tensor("w", TensorProto.FLOAT, [1], [1])
    indices = helper.make_tensor("", TensorProto.INT64, [1], [index])
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, dims))
    with pytest.raises(ferrule.Error, match=message):
        load(model)


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("a = Neg(y) y = Neg(a)", "cycle"),
        ("y = Identity(y)", "cycle"),
        ("y = Neg(ghost)", "nothing defines 'ghost'"),
        ("a = Neg(x)", "nothing defines 'y'"),
        ("y = Neg(x) y = Abs(x)", "'y' is defined twice"),
        ("y = Add(x)", "input 1 is missing"),
        ("y = Neg(x, x)", "takes at most 1"),
        ("y, z = Neg(x)", "takes at most 1"),
        ("y = Concat(x, x)", "attribute 'axis' is missing"),
        ('y = Concat <axis = "first"> (x, x)', "attribute 'axis' must be of int64"),
        ("y = Concat <axis = g () => (x) {}> (x, x)", "a graph in attribute 'axis'"),
        ("n = Shape(x) y = Add(x, n)", "input 1 is int64, but an earlier one makes it float32"),
        ("y = Not(x)", "float32 is not supported for input 0"),
    ],
)
def test_bad_graph(nodes, message):
    with pytest.raises(ferrule.Error, match=message):
        load(f"g (float[1] x) => (y) {{ {nodes} }}")


def test_function_that_calls_itself():
    with pytest.raises(ferrule.Error, match="calls itself"):
        load("""
            g (float[1] x) => (y) { y = local.F(x) }
            <domain: "local", opset_import: ["local" : 1]> F (a) => (b) { b = local.F(a) }""")


def test_functions_that_double_at_each_level():
    head = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'
    text = f"g (float[1] x) => (y) {{ y = local.F40(x) }} {head} F0 (a) => (b) {{ b = Neg(a) }}"
    for n in range(40):
        text += f"{head} F{n + 1} (a) => (b) {{ t = local.F{n}(a) b = local.F{n}(t) }}"
    with pytest.raises(ferrule.Error, match="expands to more than"):
        load(text)


def test_deep_nesting():
    graph = b""
    for _ in range(3000):
        attribute = field(1, b"then_branch") + field(6, graph)
        graph = field(1, field(4, b"If") + field(5, attribute))
    with pytest.raises(ferrule.Error, match="nested more than 48 deep"):
        ferrule.load_bytes(field(7, graph) + field(8, b"\x10\x12"))


def test_long_chain_needs_no_deep_stack():
    model = parse("g (float[1] v0) => (v50001) {}")
    model.graph.node.extend(helper.make_node("Neg", [f"v{i}"], [f"v{i + 1}"]) for i in range(50001))
    assert run(model, v0=f32(1)) == {"v50001": [-1]}


def test_huge_constant_fails_only_when_it_runs():
    model = load(parse("g () => (y) { y = ConstantOfShape(shape) }", shape=[2**25, 2**25]))
    with pytest.raises(MemoryError, match="ConstantOfShape"):
        model.run()


def test_run_error_names_the_node_and_the_model_runs_again():
    model = load("g (float[3] x, int64[1] i) => (y) { a = Neg(x) [pick] y = Gather(a, i) }")
    with pytest.raises(IndexError, match="Gather 'pick'"):
        model.run(f32(1, 2, 3), np.array([3]))
    assert model.run(f32(1, 2, 3), np.array([2]))["y"][0] == -3


def test_random_damage():
    data = convolutional().SerializeToString()
    structure = [*range(400), *range(len(data) - 150, len(data))]
    image = np.ones((1, 1, 8, 8), np.float32)
    generator, loaded = random.Random(1), 0
    for _ in range(1000):
        damaged = bytearray(data)
        damaged[generator.choice(structure)] = generator.choice([0, 1, 2, 9, 64, 127, 128, 255])
        try:
            model = ferrule.load_bytes(damaged, threads=1)
        except ferrule.Error:
            continue
        loaded += 1
        with contextlib.suppress(*RUN_ERRORS):
            model.run(image)
    assert 50 < loaded < 950
