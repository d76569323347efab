"""The memory that a model keeps, as the runtime's meter shows it to hosts' collectors."""

import gc

import ferrule
import numpy as np
import onnx
import pytest
from graphs import agree_on, assert_outputs
from operators import by_onnxruntime, floats
from small_models import load, parse

MEGABYTE = 2**20


@pytest.fixture
def megabytes():
    """Gives what has been added to the meter's other bytes since the test began."""
    counters = np.asarray(ferrule.lookup_function("ferrule.meter")())
    gc.collect()
    before = int(counters[2])
    return lambda: (int(counters[2]) - before) / MEGABYTE


@pytest.mark.parametrize("operator", ["Add", "MatMul"])
def test_a_model_weighs_its_weights_packed_or_not(tmp_path, megabytes, operator):
    text = f"g (float[512, 512] x) => (y) {{ y = {operator}(x, w) }}"
    onnx.save(parse(text, w=floats(512, 512), unread=floats(512, 512)), tmp_path / "model.onnx")
    model = ferrule.load(tmp_path / "model.onnx")
    assert megabytes() == pytest.approx(1, abs=0.01)
    del model
    assert megabytes() == 0


def test_a_model_from_bytes_weighs_its_copy_too(megabytes):
    model = load(parse("g (float[512] x) => (y) { y = Add(x, w) }", w=floats(512, 512)))
    assert megabytes() == pytest.approx(2, abs=0.01)
    del model
    assert megabytes() == 0


def test_a_model_weighs_its_tables(tmp_path, megabytes):
    keys = list(range(MEGABYTE // 16))
    text = f"""g (int64[1] x) => (y) {{
        y = ai.onnx.ml.LabelEncoder <keys_int64s = {keys}, values_int64s = {keys}> (x) }}"""
    onnx.save(parse(text), tmp_path / "model.onnx")
    model = ferrule.load(tmp_path / "model.onnx")
    assert 1 <= megabytes() <= 3  # The lists, and an index of the keys.
    del model
    assert megabytes() == 0


def test_runs_and_runners_weigh_their_arenas(megabytes):
    model = load("g (float[N] x) => (y) { t = Neg(x) y = ReduceSum(t) }")
    x = floats(MEGABYTE // 4)
    runner = model.runner()
    runner.set_input("x", x)
    for _ in range(3):
        model.run(x)
        runner.run()
    assert megabytes() == pytest.approx(2, abs=0.02)
    del runner
    assert megabytes() == pytest.approx(1, abs=0.02)
    del model
    assert megabytes() == 0


UNROLLED = {
    "product": ("MatMul({x}, w)", (2, 512), (512, 512)),
    "transposed": ("Transpose(w) {y}_ = MatMul({x}, {y})", (2, 512), (512, 512)),
    "convolution": ("Conv({x}, w)", (1, 512, 2, 2), (512, 512, 1, 1)),
    "winograd": ("Conv <pads = [1, 1, 1, 1]> ({x}, w)", (1, 64, 8, 8), (64, 64, 3, 3)),
    "recurrent": (
        "RNN <hidden_size = 512> ({x}, w, w) {y}_ = Squeeze({y}, one)",
        (1, 2, 512),
        (1, 512, 512),
    ),
}


@pytest.mark.parametrize("kind", UNROLLED)
def test_a_weight_that_many_nodes_share_is_packed_once(tmp_path, megabytes, kind):
    step, x_shape, w_shape = UNROLLED[kind]
    x, body = "x", ""
    for i in range(20):
        body += f"y{i} = " + step.format(x=x, y=f"y{i}") + "\n"
        x = f"y{i}_" if "{y}" in step else f"y{i}"
    model = parse(
        f"g (float{list(x_shape)} x) => ({x}) {{ {body} }}",
        w=floats(*w_shape, low=-0.075, high=0.075),
        one=np.array([1]),
    )
    onnx.save(model, tmp_path / "model.onnx")
    loaded = ferrule.load(tmp_path / "model.onnx")
    assert 0.5 < megabytes() < 1.1
    feeds = {"x": floats(*x_shape)}
    assert_outputs(loaded.run(feeds), by_onnxruntime(model, feeds), rtol=1e-3, atol=1e-3)


def test_nodes_that_use_one_weight_differently_share_nothing():
    text = """g (float[1, 16, 4, 16] x, float[2, 16] r) => (a, b, c, d, e, f, g) {
        a = Gemm(r, m)
        b = Gemm <transB = 1> (r, m)
        c = Conv(x, w)
        plain = Conv(x, w)
        d = Mul(plain, scale)
        e = Conv <group = 2> (wide, w)
        wide = Concat <axis = 1> (x, x)
        same = Transpose <perm = [0, 1]> (m)
        turned = Transpose <perm = [1, 0]> (m)
        f = MatMul(r, same)
        g = MatMul(r, turned)
    }"""
    model = parse(text, m=floats(16, 16), w=floats(16, 16, 3, 3) / 9, scale=floats(16, 1, 1))
    agree_on(model, {"x": floats(1, 16, 4, 16), "r": floats(2, 16)}, atol=1e-4)


def test_only_the_weights_of_the_chosen_outputs_are_kept_and_selections_share_them(
    tmp_path, megabytes
):
    text = "g (float[512] x) => (y, z) { y = MatMul(x, v) z = MatMul(x, w) }"
    onnx.save(parse(text, v=floats(512, 512), w=-floats(512, 512)), tmp_path / "model.onnx")
    models = [ferrule.load(tmp_path / "model.onnx", outputs=["y"])]
    assert megabytes() == pytest.approx(1, abs=0.01)
    models.append(models[0].select("y"))
    assert megabytes() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize(
    "product",
    ["y = Gemm <transB = 1> (x, w)", "t = Transpose(w) y = MatMul(x, t)", "y = MatMul(x, copy)"],
)
def test_tied_embeddings_are_held_once(tmp_path, megabytes, product):
    text, w = f"g (int64[N] ids) => (y) {{ x = Gather(w, ids) {product} }}", floats(2048, 128)
    onnx.save(parse(text, w=w, copy=w.T), tmp_path / "model.onnx")
    with ferrule.load(tmp_path / "model.onnx"):
        assert megabytes() == pytest.approx(1, abs=0.01)


def test_quantized_weights_take_about_a_byte_each_and_are_held_once(tmp_path, megabytes):
    layers = " ".join(
        f"a{i} = DequantizeLinear(x{i}, s) w{i} = DequantizeLinear(w, s)"
        f" y{i} = MatMul(a{i}, w{i}) x{i + 1} = QuantizeLinear(y{i}, s)"
        for i in range(5)
    )
    w = np.random.default_rng(0).normal(0, 20, (1024, 1024)).astype(np.int8)
    model = parse(f"g (uint8[1024] x0) => (x5) {{ {layers} }}", w=w, s=np.float32(0.01))
    onnx.save(model, tmp_path / "model.onnx")
    with ferrule.load(tmp_path / "model.onnx"):
        assert 1 < megabytes() < 1.15
