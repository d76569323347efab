"""Each version of the neural-network operators, against an independent implementation.

The oracle is onnxruntime, or ONNX's reference evaluator where onnxruntime lacks the case. Each row
runs twice: with its weights as inputs, and as constants, which the kernels pack at load.
"""

import numpy as np
import pytest
from conformance import load
from graphs import assert_outputs
from onnx import numpy_helper
from operators import (
    by_onnxruntime,
    by_reference,
    f32,
    feeds_of,
    floats,
    i64,
    integers,
    model_of,
    run,
)

X = floats(2, 3, 4)
LINE, IMAGE, VOLUME = floats(2, 4, 9), floats(2, 4, 7, 8), floats(1, 2, 5, 4, 6)
REFERENCE = {"oracle": by_reference}
ROWS = []


def row(op, opsets, *inputs, **attributes):
    for opset in np.atleast_1d(opsets).tolist():
        ROWS.append(pytest.param(op, opset, inputs, attributes, id=f"{op}-{opset}-{len(ROWS)}"))


def small(*shape):
    return floats(*shape, low=-0.5, high=0.5)


def positive(*shape):
    return floats(*shape, low=0.5, high=1.5)


def doubles(*arrays):
    return [array.astype(np.float64) for array in arrays]


def products():
    for a, b in [((3, 4), (4, 5)), ((4,), (4,)), ((4,), (2, 4, 3)), ((2, 1, 3, 4), (5, 4, 2))]:
        row("MatMul", [7, 13], floats(*a), floats(*b))
    row("MatMul", 13, floats(2, 7, 1100), small(1100, 70) / 8)
    row("MatMul", 13, floats(3, 0), floats(0, 2), **REFERENCE)
    row("MatMul", 13, floats(0, 3), floats(3, 2))
    row("MatMul", 13, *doubles(X, floats(4, 2)))
    for dtype in [np.int32, np.int64, np.uint32, np.uint64]:
        row("MatMul", 9, integers(2, 3, 4, low=0, dtype=dtype), integers(4, 5, low=0, dtype=dtype))
    for c in [floats(5), floats(1, 5), floats(3, 1), floats(3, 5), f32(2)]:
        row("Gemm", [7, 13], floats(3, 4), floats(5, 4), c, transB=1)
        row("Gemm", 9, floats(4, 3), floats(4, 5), c, transA=1, alpha=0.5, beta=-2.0)
    row("Gemm", 11, floats(3, 4), floats(4, 5))
    row("Gemm", 13, *doubles(floats(4, 3), floats(5, 4), floats(5)), transA=1, transB=1)
    row("Gemm", 13, integers(3, 4), integers(4, 2), integers(2), alpha=2.0, **REFERENCE)
    row("Gemm", 29, X, floats(3, 5), floats(4, 1), transA=1, **REFERENCE)
    row("Gemm", 29, floats(4), floats(4, 5), floats(5), **REFERENCE)
    choices = i64([[2, 0], [2, 2], [1, 0]])
    row("GroupedMatMul", 29, floats(3, 4), floats(3, 4, 5), choices, floats(3, 5), **REFERENCE)


def convolutions():
    row("Conv", [7, 11, 22], IMAGE, small(6, 4, 3, 3), floats(6), pads=[1, 0, 2, 1], strides=[2, 1])
    row("Conv", 11, LINE, small(6, 2, 3), group=2, dilations=[2])
    row("Conv", 11, VOLUME, small(3, 2, 2, 3, 2), floats(3), pads=[1, 0, 1, 0, 1, 1])
    row("Conv", 11, VOLUME, small(2, 1, 2, 3, 2), group=2)
    row("Conv", 11, IMAGE, small(8, 1, 3, 2), floats(8), group=4)
    row("Conv", 11, floats(0, 4, 7, 8), small(6, 4, 3, 3))
    row("Conv", 11, floats(1, 600, 4, 4), small(5, 600, 2, 2) / 8)
    row("Conv", 22, *doubles(IMAGE, small(6, 2, 3, 2), floats(6)), group=2, **REFERENCE)
    for pad in ["SAME_UPPER", "SAME_LOWER", "VALID"]:
        row("Conv", [7, 11], IMAGE, small(3, 4, 2, 3), auto_pad=pad, strides=[2, 2])
        row("ConvTranspose", 11, IMAGE, small(4, 3, 3, 3), auto_pad=pad, strides=[2, 2])
    weights = small(4, 3, 3, 2)
    row("ConvTranspose", [7, 11, 22], IMAGE, weights, floats(6), group=2, pads=[1, 0, 0, 1])
    row("ConvTranspose", 11, IMAGE, weights, strides=[2, 3], output_padding=[1, 2])
    row("ConvTranspose", 11, IMAGE, weights, strides=[2, 2], output_shape=[14, 15])
    row("ConvTranspose", 11, LINE, small(4, 2, 3), dilations=[2])
    row("ConvTranspose", 11, VOLUME, small(2, 3, 2, 2, 2), strides=[1, 2, 1])
    deformed = floats(1, 4, 4, 4), small(2, 2, 2, 2), floats(1, 16, 3, 3), floats(2)
    row("DeformConv", [19, 22], *deformed, positive(1, 8, 3, 3), group=2, offset_group=2)
    causal = LINE, small(4, 1, 3), floats(4)
    row("CausalConvWithState", 27, *causal, outputs=2, activation="silu", **REFERENCE)
    row("CausalConvWithState", 29, *causal, floats(2, 4, 12), outputs=2, dilation=6, **REFERENCE)


def quantised():
    def u8(*shape):
        return integers(*shape, low=0, high=256, dtype=np.uint8)

    def i8(*shape):
        return integers(*shape, low=-128, high=128, dtype=np.int8)

    zero = np.uint8(131)
    row("MatMulInteger", 10, u8(2, 3, 700), u8(700, 5), zero, u8(5))
    row("MatMulInteger", 10, np.full((1, 1001), 255, np.uint8), np.full((1001, 2), 255, np.uint8))
    row("MatMulInteger", 10, i8(3, 4), i8(4, 5), i8(3, 1), np.int8(-7), **REFERENCE)
    a, y = (u8(2, 3, 9), f32(0.02), zero), (f32(0.11), np.uint8(120))
    row("QLinearMatMul", [10, 21], *a, u8(9, 4), f32(0.03), np.uint8(99), *y)
    row("QLinearMatMul", 10, *a, u8(9, 4), positive(4) / 50, u8(4), *y)
    image, weights = u8(2, 4, 5, 6), u8(6, 2, 3, 3)
    row("ConvInteger", 10, image, weights, zero, np.uint8(9), group=2, pads=[1, 1, 1, 1])
    filters = weights, positive(6) / 99, np.full(6, 128, np.uint8)
    bias = integers(6, low=-999, high=999, dtype=np.int32)
    row("QLinearConv", 10, image, f32(0.02), zero, *filters, *y, bias, group=2, pads=[1, 0, 1, 0])


def pools():
    window = {"kernel_shape": [3, 2], "strides": [2, 2], "pads": [1, 0, 1, 1]}
    row("MaxPool", [7, 22], IMAGE, **window)
    row("MaxPool", [8, 12], IMAGE, outputs=2, **window)
    row("MaxPool", 8, VOLUME, outputs=2, kernel_shape=[2, 2, 3], storage_order=1)
    row("MaxPool", 10, IMAGE, kernel_shape=[2, 2], dilations=[2, 3], strides=[2, 3], ceil_mode=1)
    row("MaxPool", 12, integers(1, 2, 5, 6, dtype=np.int8), **window)
    row("MaxPool", 12, *doubles(LINE), kernel_shape=[3])
    for include in [0, 1]:
        row("AveragePool", [7, 11], IMAGE, count_include_pad=include, **window)
        row("AveragePool", [19, 22], IMAGE, count_include_pad=include, ceil_mode=1, **window)
        cube = {"kernel_shape": [2, 3, 2], "pads": [1, 1, 0, 1, 0, 1]}
        row("AveragePool", 11, VOLUME, count_include_pad=include, **cube)
    row("AveragePool", 10, IMAGE, kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1)
    overhang = {"kernel_shape": [2, 3], "strides": [2, 2], "ceil_mode": 1, "count_include_pad": 1}
    row("AveragePool", 22, IMAGE, **overhang, **REFERENCE)
    row("AveragePool", 19, LINE, kernel_shape=[3], dilations=[2])
    row("LpPool", [7, 11], IMAGE, p=3, **window)
    row(
        "LpPool",
        [18, 22],
        IMAGE,
        kernel_shape=[2, 2],
        dilations=[2, 1],
        strides=[1, 3],
        ceil_mode=1,
    )
    for op in ["MaxPool", "AveragePool"]:
        for pad in ["SAME_UPPER", "SAME_LOWER", "VALID"]:
            row(op, [7, 11], IMAGE, kernel_shape=[2, 3], strides=[2, 2], auto_pad=pad)
    for x in [LINE, IMAGE, VOLUME]:
        row("GlobalMaxPool", [7, 22], x)
        row("GlobalAveragePool", [7, 22], x)
        row("GlobalLpPool", 7, x, p=3)
    pooled = floats(1, 1, 2, 2), i64([[[[5, 7], [13, 15]]]])
    row("MaxUnpool", [9, 22], *pooled, kernel_shape=[2, 2], strides=[2, 2])
    row("MaxUnpool", 11, *pooled, i64([1, 1, 5, 5]), kernel_shape=[2, 2], strides=[2, 2])


def normalisations():
    statistics = floats(4), small(4), -small(4), positive(4)
    row("BatchNormalization", [7, 9, 14, 15], IMAGE, *statistics, epsilon=0.01)
    row("BatchNormalization", 15, floats(5, 4), *statistics)
    row("BatchNormalization", 15, *doubles(LINE, *statistics))
    each = floats(4, 9), small(4, 9), -small(4, 9), positive(4, 9)
    row("BatchNormalization", 7, LINE, *each, spatial=0)
    training = {"outputs": 3, "training_mode": 1, "momentum": 0.8}
    row("BatchNormalization", [14, 15], IMAGE, *statistics, **training, **REFERENCE)
    row("InstanceNormalization", [7, 22], IMAGE, floats(4), small(4))
    row("GroupNormalization", 18, IMAGE, floats(2), small(2), num_groups=2)
    row("GroupNormalization", 21, IMAGE, floats(4), small(4), num_groups=2)
    row("LayerNormalization", 17, floats(3, 70) + 9, floats(70), small(70), outputs=3)
    row("LayerNormalization", 17, X, floats(3, 4), axis=1)
    row("LayerNormalization", 17, X, floats(2, 1, 4), floats(1), **REFERENCE)
    row("LayerNormalization", 17, *doubles(X, floats(4), small(4)))
    row("RMSNormalization", 23, X, floats(3, 4), axis=-2)
    row("LRN", [7, 13], IMAGE, size=3, alpha=0.3, beta=0.6, bias=2.0)
    row("LRN", 13, LINE, size=2, alpha=0.3, **REFERENCE)
    for p in [1, 2]:
        row("LpNormalization", [7, 22], X, p=p, axis=1)
    row("MeanVarianceNormalization", [9, 13], IMAGE)
    row("MeanVarianceNormalization", 29, X, axes=[-1], epsilon=0.1, **REFERENCE)
    for op in ["Softmax", "LogSoftmax", "Hardmax"]:
        row(op, [7, 11, 13], X)
        row(op, [11, 13], X, axis=-2)
        row(op, 13, floats(2, 77) * 40)
    row("Softmax", 13, *doubles(X), axis=0)
    row("Softmax", 13, floats(37, 2) * 40)
    row("Softmax", 13, f32([[0, -np.inf, 1], [3e38, -3e38, 0]]))


def recurrent():
    for op, gates in [("RNN", 1), ("GRU", 3), ("LSTM", 4)]:
        outputs = {"outputs": 3 if op == "LSTM" else 2, "hidden_size": 5}
        for direction, d in [("forward", 1), ("reverse", 1), ("bidirectional", 2)]:
            weights = small(d, gates * 5, 4), small(d, gates * 5, 5), small(d, gates * 10)
            state = [small(d, 3, 5)] + [floats(d, 3, 5), small(d, 15)] * (op == "LSTM")
            inputs = floats(6, 3, 4), *weights, np.array([6, 2, 0], np.int32), *state
            row(op, [7, 14, 22], *inputs, direction=direction, **outputs)
        inputs = floats(6, 3, 4), small(1, gates * 5, 4), small(1, gates * 5, 5)
        row(op, 14, *inputs, clip=0.4, **outputs)
        row(op, 14, *inputs, layout=1, hidden_size=5, outputs=2, **REFERENCE)
        names = ["HardSigmoid", "LeakyRelu", "Softsign"][: min(gates, 3) - (op == "GRU")]
        factors = {"activation_alpha": [0.3, 0.2][: len(names)], "activation_beta": [0.4]}
        row(op, 14, *inputs, activations=names, **factors, **outputs)
        if op == "GRU":
            row(op, 14, *inputs, small(1, 30), linear_before_reset=1, **outputs)
        if op == "LSTM":
            row(op, 14, *inputs, input_forget=1, **outputs)


def attention():
    q, k, v = floats(2, 4, 3, 8), floats(2, 2, 5, 8), floats(2, 2, 5, 6)
    past = floats(2, 2, 4, 8), floats(2, 2, 4, 6)
    row("Attention", [23, 24, 25], q, k, v, floats(3, 5), scale=0.2, **REFERENCE)
    row("Attention", 23, q, k, v, floats(3, 9) > -2, *past, outputs=4, is_causal=1, **REFERENCE)
    row("Attention", 24, q, k, v, floats(3, 4), None, None, i64([4, 2]), is_causal=1, **REFERENCE)
    row("Attention", 25, q, k, v, left_window_size=1, right_window_size=0, **REFERENCE)
    packed = small(1, 140, 32), small(1, 150, 16), floats(1, 150, 10)
    row("Attention", 23, *packed, q_num_heads=4, kv_num_heads=2, softcap=1.5)
    angles = floats(9, 2), small(9, 2), i64([[0, 8, 3], [1, 1, 2]])
    for interleaved in [0, 1]:
        row("RotaryEmbedding", 23, q, *angles, rotary_embedding_dim=4, interleaved=interleaved)
    steps = small(2, 3, 8), small(2, 3, 4), floats(2, 3, 6), small(2, 2, 2, 3)
    gates = -positive(2, 3, 4), positive(2, 3, 1)
    heads = {"q_num_heads": 4, "kv_num_heads": 2, "outputs": 2}
    row("LinearAttention", [27, 29], *steps, *gates, **heads, **REFERENCE)


for family in [products, convolutions, quantised, pools, normalisations, recurrent, attention]:
    family()


@pytest.mark.parametrize(("op", "opset", "inputs", "attributes"), ROWS)
def test_agrees_with_the_oracle(op, opset, inputs, attributes):
    attributes = dict(attributes)
    oracle = attributes.pop("oracle", by_onnxruntime)
    model, feeds = model_of(op, opset, inputs, **attributes), feeds_of(inputs)
    expected = oracle(model, feeds)
    assert_outputs(load(model.SerializeToString()).run(feeds), expected)

    first = {"x0": feeds.pop("x0")}
    model.graph.initializer.extend(numpy_helper.from_array(x, name) for name, x in feeds.items())
    del model.graph.input[1:]
    assert_outputs(load(model.SerializeToString()).run(first), expected)


def test_half_floats_are_summed_in_float32():
    ones = np.ones((1, 4096), np.float16)
    (total,) = run("MatMul", 13, [ones, ones.T])
    assert total.dtype == np.float16
    assert total.item() == 4096


def test_nan_reaches_the_output_of_a_product_and_of_softmax():
    x = f32([[1, np.nan], [1, 2]])
    for result in [*run("MatMul", 13, [x, np.ones((2, 2), np.float32)]), *run("Softmax", 13, [x])]:
        assert np.isnan(result).tolist() == [[True, True], [False, False]]
