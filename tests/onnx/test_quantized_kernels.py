"""The kernels for quantised matrices, on random shapes and on the values that would saturate."""

import numpy as np
import pytest
from conformance import load
from graphs import Graph, agree_on
from onnx import helper
from operators import agree, floats
from quantized_models import TYPES, clustered, codes
from test_nn_kernels import random_window


def results(g, output, x):
    """The output for the input `x`: on one thread, and optimised on two."""
    model = g.model(output)
    dtype = helper.np_dtype_to_tensor_dtype(x.dtype)
    model.graph.input.append(helper.make_tensor_value_info("x", dtype, x.shape))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    for options in {"optimize": False, "threads": 1}, {"threads": 2}:
        yield np.asarray(load(model.SerializeToString(), **options).run(x)[output])


@pytest.mark.parametrize("seed", range(32))
def test_random_integer_products_are_exact(seed):
    g, rng = Graph(), np.random.default_rng(seed)
    rows, depth, columns = (int(2 ** rng.uniform(0, most)) for most in (10, 11, 7))
    left, right, batch = TYPES[seed % 2], TYPES[seed // 2 % 2], [2] * (seed % 5 == 0)
    a, b = codes(rng, left, rows, depth), codes(rng, right, *batch, depth, columns)
    a_zero = codes(rng, left, *[rows] * (seed % 3 == 0))
    b_zero = codes(rng, right, *[columns] * (seed % 8 < 4))
    expected = (a - a_zero.astype(float).reshape(-1, 1)) @ (b - b_zero.astype(float))
    # Without optimisation the reshaped weights are not a constant, and so are not packed.
    y = g.MatMulInteger("x", g.Reshape(b, b.shape), a_zero, b_zero)
    for actual in results(g, y, a):
        np.testing.assert_array_equal(actual, expected.astype(np.int32), strict=True)


@pytest.mark.parametrize("spread", [10, 20, 30, 45, 70])
def test_sums_of_16_bits_never_overflow(spread):
    """Each row is the worst for one column: 255 where its weights have one sign, else 0."""
    g, rng = Graph(), np.random.default_rng(spread)
    b = clustered(rng, np.int8, spread, 1001, 50)
    a = np.uint8(255) * np.concatenate([b.T > 0, b.T < 0])
    for actual in results(g, g.MatMulInteger("x", b), a):
        np.testing.assert_array_equal(actual, a.astype(np.int32) @ b.astype(np.int32))


@pytest.mark.parametrize("total", [128, 129, -128, -129])
@pytest.mark.parametrize("depths", [(0, 1), (2, 7)])
def test_weights_at_the_limit_of_16_bits(total, depths):
    g, b = Graph(), np.zeros((8, 1), np.int8)
    b[depths, 0] = total // 2, total - total // 2
    for actual in results(g, g.MatMulInteger("x", b), np.full((1, 8), 255, np.uint8)):
        assert actual.item() == 255 * total


def test_integer_sums_wrap_around():
    g, depth = Graph(), 40_001
    y = g.MatMulInteger("x", np.full((depth, 1), 255, np.uint8))
    for actual in results(g, y, np.full((1, depth), 255, np.uint8)):
        assert actual.item() == depth * 255 * 255 - 2**32


@pytest.mark.parametrize("seed", range(30))
def test_random_integer_convolutions_are_exact(seed):
    g, real, rng = Graph(), Graph(), np.random.default_rng(seed)
    window, extents = random_window(rng, [1, 2, 2, 2, 3][seed % 5])
    groups, inputs, outputs = [(1, 1 + seed % 4, 20), (3, 3, 2), (7, 1, 1)][seed % 3]
    x = codes(rng, TYPES[seed % 2], 2, groups * inputs, *extents)
    w = codes(rng, TYPES[seed // 2 % 2], groups * outputs, inputs, *window["kernel_shape"])
    x_zero, w_zero = codes(rng, x.dtype), codes(rng, w.dtype, len(w))
    # These sums are below 2^24, so float32 is exact.
    centered = (w.T - w_zero.astype(np.float32)).T
    y = real.Conv(real.input(*x.shape), centered, group=groups, **window)
    feeds = {"x0": x - np.float32(x_zero)}
    expected = np.asarray(agree_on(real.model(y), feeds, rtol=0, atol=0).run(feeds)[y])
    y = g.ConvInteger("x", g.Reshape(w, w.shape), x_zero, w_zero, group=groups, **window)
    for actual in results(g, y, x):
        np.testing.assert_array_equal(actual, expected.astype(np.int32), strict=True)


@pytest.mark.parametrize("seed", range(12))
def test_random_products_of_few_bits(seed):
    g, rng = Graph(), np.random.default_rng(seed)
    rows, depth, columns = (int(2 ** rng.uniform(0, most)) for most in (8, 12, 8))
    bits, block = [2, 4, 8][seed % 3], 16 << seed % 4
    shape = columns, -(-depth // block)
    values, scales = rng.integers(0, 2**bits, (*shape, block)), g.random(*shape) / 2**bits
    packed = (values.reshape(*shape, -1, 8 // bits) << np.arange(0, 8, bits)).sum(axis=-1)
    weights = ((values - 2 ** (bits - 1)) * scales[..., None]).reshape(columns, -1)[:, :depth]
    sizes = {"K": depth, "N": columns, "bits": bits, "block_size": block}
    y = g.MatMulNBits("x", packed.astype(np.uint8), scales, domain="com.microsoft", **sizes)
    x = g.random(rows, depth)
    for actual in results(g, y, x):
        np.testing.assert_allclose(actual, x @ weights.T, atol=1e-4)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("count", [1, 7, 16, 1000, 300_001])
def test_quantizing_rounds_to_even_and_saturates(dtype, count):
    x = np.resize(np.float32([*np.arange(-150, 150, 0.25), np.nan, np.inf, -np.inf, 1e30]), count)
    g, limits = Graph(), np.iinfo(dtype)
    expected = np.fmin(np.fmax(np.rint(x * 2) + 9, limits.min), limits.max).astype(dtype)
    for actual in results(g, g.QuantizeLinear("x", 0.5, dtype(9)), x):
        np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize("count", [1, 7, 16, 1001])
@pytest.mark.parametrize(("low", "high"), [(-3, 2), (1, 5), (-5, -1)])
def test_dynamic_quantization_finds_the_extremes(count, low, high):
    agree("DynamicQuantizeLinear", 11, [floats(count, low=low, high=high)], 3)
