"""Each pass gives the unoptimised graph's results, and fires where it should and nowhere else."""

import math

import numpy as np
import pytest
from conformance import load
from graphs import Graph, assert_outputs, operators_run
from operators import i64


def optimised(g, *outputs):
    """Checks the results against the unoptimised graph's, and returns the operators that ran."""
    model = g.model(*outputs).SerializeToString()
    expected = [np.asarray(y) for y in load(model, optimize=False).run(g.feeds).values()]
    loaded, inputs = load(model), {name: x.copy() for name, x in g.feeds.items()}
    for _ in range(2):
        assert_outputs(loaded.run(inputs), expected)
    for name, x in inputs.items():
        np.testing.assert_array_equal(x, g.feeds[name])
    return operators_run(loaded, inputs)


def conv(g, x, inputs, outputs, size=3, **attributes):
    weights = g.random(outputs, inputs // attributes.get("group", 1), size, size) / (2 * size)
    return g.Conv(x, weights, pads=[size // 2] * 4, **attributes)


def batch_norm(g, x, channels):
    return g.BatchNormalization(x, *(g.random(channels) for _ in range(3)), g.random(channels) + 2)


def test_batch_norm_scales_and_shifts_fold_into_a_convolution():
    g = Graph()
    x = batch_norm(g, conv(g, g.input(2, 3, 6, 5), 3, 5), 5)
    y = g.Add(g.random(1, 5, 1, 1), g.Mul(g.Mul(x, g.random(5, 1, 1)), 0.5))
    assert optimised(g, g.Relu(y)) == ["FusedConv", "ToChannelsFirst"]


def test_a_constant_along_another_axis_is_not_taken_for_a_bias():
    g = Graph()
    y = g.Mul(conv(g, g.input(1, 3, 5, 5), 3, 5), g.random(5))
    assert "Mul" in optimised(g, y)


def test_a_value_that_is_also_an_output_is_not_fused_away():
    g = Graph()
    x = conv(g, g.input(1, 3, 6, 5), 3, 4)
    assert "Relu" in optimised(g, x, g.Relu(x), batch_norm(g, x, 4))


@pytest.mark.parametrize("groups", [1, 20])
@pytest.mark.parametrize("activation", ["Relu", "Sigmoid", "Tanh", "Gelu", "Clip"])
def test_a_residual_block_is_only_its_convolutions(activation, groups):
    g = Graph(20)
    x = conv(g, g.input(2, 3, 6, 7), 3, 20)
    total = g.Add(x, conv(g, x, 20, 20, group=groups))
    y = getattr(g, activation)(total, *[-0.2, 0.3] * (activation == "Clip"))
    assert optimised(g, y) == ["FusedConv", "FusedConv", "ToChannelsFirst"]


@pytest.mark.parametrize("swapped", [False, True])
def test_a_fused_sum_broadcasts_either_way(swapped):
    g = Graph()
    x = g.Relu(conv(g, g.input(2, 3, 6, 7), 3, 8))
    pooled = g.GlobalAveragePool(x)
    wide, other = (pooled, x) if swapped else (x, pooled)
    assert "Add" not in optimised(g, g.Relu(g.Add(conv(g, wide, 8, 8, 1), other)))


@pytest.mark.parametrize("activation", ["Relu", "Tanh"])
@pytest.mark.parametrize(
    ("shape", "pads"),
    [((1, 1, 1), [1] * 4), ((3, 13, 22), [1] * 4), ((2, 9, 6), [0] * 4), ((1, 4, 7), [5, 0, 1, 2])],
)
def test_small_3x3_convolutions_use_winograd(shape, pads, activation):
    g = Graph()
    x = conv(g, g.input(shape[0], 3, *shape[1:]), 3, 48)
    first, second = (g.Conv(x, g.random(80, 48, 3, 3) / 20, pads=pads) for _ in range(2))
    y = getattr(g, activation)(g.Add(batch_norm(g, first, 80), second))
    assert optimised(g, y) == ["FusedConv", "WinogradConv", "WinogradConv", "ToChannelsFirst"]


@pytest.mark.parametrize("attributes", [{"strides": [1, 2]}, {"dilations": [2, 1]}, {"group": 2}])
def test_other_3x3_convolutions_do_not(attributes):
    g = Graph()
    y = conv(g, conv(g, g.input(1, 3, 8, 8), 3, 32), 32, 32, **attributes)
    assert "WinogradConv" not in optimised(g, y)


def test_the_layout_lasts_through_pools_joins_and_elementwise_operators():
    g = Graph()
    x = conv(g, g.input(2, 3, 9, 8), 3, 6)
    a = g.MaxPool(g.LeakyRelu(x), kernel_shape=[3, 3], pads=[1, 1, 1, 1])
    b = g.AveragePool(g.Mul(x, g.Sigmoid(x)), kernel_shape=[3, 3], pads=[1, 1, 1, 1])
    joined = g.Relu(batch_norm(g, g.Concat(a, g.PRelu(b, g.random(6, 1, 1)), axis=1), 12))
    gated = g.Mul(joined, g.HardSigmoid(g.GlobalMaxPool(joined)))
    y = conv(g, g.Concat(gated, joined, axis=-2), 12, 4)
    operators = optimised(g, y)
    assert operators.count("ToChannelsFirst") == 1
    assert not {"BatchNormalization", "Relu", "Sigmoid"} & set(operators)


def test_operators_that_know_their_axes_get_the_channels_first():
    g = Graph()
    x = conv(g, g.input(2, 3, 4, 4), 3, 4)
    mixed = g.Add(x, g.input(4, 4))
    y = conv(g, g.Softmax(mixed, axis=1), 4, 2)
    assert optimised(g, y, g.Flatten(x)).count("ToChannelsFirst") == 2


@pytest.mark.parametrize(
    ("split", "joined"),
    [
        ([2, 2, 36, 4, 3], [2, 72, 4, 3]),
        ([0, 4, -1, 4, 3], [0, -1, 4, 3]),
        ([2, 3, 24, 12], [2, 72, 4, 3]),
        ([2, 8, 9, 4, 3], [2, 72, 3, 4]),
        ([1, 4, 36, 4, 3], [2, 72, 4, 3]),
    ],
)
def test_a_channel_shuffle_is_one_node(split, joined):
    g = Graph()
    x = g.Reshape(conv(g, g.input(2, 3, 4, 3), 3, 72), i64(split))
    y = g.Reshape(g.Transpose(x, perm=[0, 2, 1, *range(3, len(split))]), i64(joined))
    assert optimised(g, y) == ["FusedConv", "ChannelsLastShuffle", "ToChannelsFirst"]


@pytest.mark.parametrize("shape", [(9,), (4, 9), (2, 4, 9)])
@pytest.mark.parametrize("bias", [(9,), (1, 9)])
def test_a_product_takes_its_bias_residual_and_activation(shape, bias):
    g = Graph()
    x = g.input(*shape)
    y = g.Relu(g.Add(g.Add(g.random(*bias), g.MatMul(x, g.random(9, 9))), x))
    assert optimised(g, y) == ["FusedMatMul"]


def test_a_product_may_be_added_to_its_own_input():
    g = Graph()
    x = g.Neg(g.input(5, 600))
    y = g.Add(g.Gemm(x, g.random(600, 600) / 20, g.random(600), transB=1), x)
    assert optimised(g, y) == ["Neg", "FusedMatMul"]


def test_nan_survives_a_fused_relu():
    g = Graph()
    y = g.Relu(g.MatMul(g.input(2, 3), g.random(3, 4)))
    g.feeds["x0"][0, 1] = np.nan
    assert optimised(g, y) == ["FusedMatMul"]


def erf_gate(g, x, root=2.0):
    return g.Add(g.Erf(g.Div(x, math.sqrt(root))), 1.0)


def tanh_gate(g, x, cube):
    inner = g.Mul(math.sqrt(2 / math.pi), g.Add(x, g.Mul(cube, 0.044715)))
    return g.Add(1.0, g.Tanh(inner))


@pytest.mark.parametrize(
    "spelling",
    [
        lambda g, x: g.Mul(g.Mul(x, erf_gate(g, x)), 0.5),
        lambda g, x: g.Mul(g.Mul(x, 0.5), erf_gate(g, x)),
        lambda g, x: g.Mul(x, g.Mul(0.5, erf_gate(g, x))),
        lambda g, x: g.Mul(g.Mul(x, 0.5), tanh_gate(g, x, g.Pow(x, 3.0))),
        lambda g, x: g.Mul(0.5, g.Mul(x, tanh_gate(g, x, g.Mul(x, g.Mul(x, x))))),
    ],
)
def test_gelu_is_recognised(spelling):
    g = Graph()
    assert optimised(g, spelling(g, g.MatMul(g.input(5, 9), g.random(9, 70) * 2))) == [
        "FusedMatMul"
    ]
    g = Graph()
    assert optimised(g, spelling(g, g.input(3, 21))) == ["FusedGelu"]


def test_a_curve_that_only_resembles_gelu_is_left():
    g = Graph()
    x = g.input(3, 21)
    wrong_root = g.Mul(g.Mul(x, erf_gate(g, x, 2.1)), 0.5)
    wrong_factor = g.Mul(g.Mul(g.input(3, 21), erf_gate(g, x)), 0.5)
    assert "FusedGelu" not in optimised(g, wrong_root, wrong_factor)


def layer_norm(g, x, axis):
    def mean(value):
        if g.opset >= 18:
            return g.ReduceMean(value, i64([axis]))
        return g.ReduceMean(value, axes=[axis])

    centred = g.Sub(x, mean(x))
    return g.Div(centred, g.Sqrt(g.Add(mean(g.Pow(centred, 2.0)), 1e-3)))


@pytest.mark.parametrize("opset", [11, 18])
def test_layer_norm_is_recognised_on_the_last_axis(opset):
    g = Graph(opset)
    x = g.input(2, 3, 37)
    y = g.Add(g.Mul(layer_norm(g, x, -1), g.random(37)), g.random(37))
    assert optimised(g, y, layer_norm(g, x, -1)) == ["FusedLayerNormalization"] * 2
    assert "FusedLayerNormalization" not in optimised(g, layer_norm(g, x, 1))


def attention(g, mask, key_heads=3, axis=-1, scale_operands=False):
    q = g.Transpose(g.input(2, 5, 3, 8), perm=[0, 2, 1, 3])
    k = g.Transpose(g.input(2, 19, key_heads, 8), perm=[0, 2, 3, 1])
    v = g.Transpose(g.input(2, 19, key_heads, 6), perm=[0, 2, 1, 3])
    if scale_operands:
        scores = g.MatMul(g.Mul(q, 0.6), g.Mul(k, 0.6))
    else:
        scores = g.Div(g.MatMul(q, k), math.sqrt(8))
    if mask is not None:
        scores = g.Add(scores, g.input(*mask))
    return g.Transpose(g.MatMul(g.Softmax(scores, axis=axis), v), perm=[0, 2, 1, 3])


@pytest.mark.parametrize("mask", [None, (2, 1, 1, 19), (5, 19), (2, 3, 5, 1), ()])
@pytest.mark.parametrize("variant", [{}, {"key_heads": 1}, {"scale_operands": True}])
def test_attention_is_recognised(mask, variant):
    g = Graph()
    assert optimised(g, attention(g, mask, **variant)) == ["FusedAttention"]


def test_softmax_over_the_queries_is_not_attention():
    g = Graph()
    assert "FusedAttention" not in optimised(g, attention(g, None, axis=2))


@pytest.mark.parametrize("how", ["transB", "Transpose", "a copy", "another matrix"])
def test_tied_embeddings_read_packed_weights(how):
    g = Graph()
    table = g.random(1003, 130)
    name = g.name_of(table)
    ids = g.Cast(g.Mul(g.input(2, 3), 1000.0), to=7)
    x = g.Reshape(g.Gather(name, ids), [6, 130])
    if how == "another matrix":
        table[-1, -1] += 1
    weights = {"transB": name, "Transpose": g.Transpose(name)}.get(how, table.T)
    y = g.Gemm(x, weights, transB=1) if how == "transB" else g.MatMul(x, weights)
    assert ("TiedEmbedding" in optimised(g, y)) == (how != "another matrix")
    with pytest.raises(IndexError, match="2000 is out of range"):
        load(g.model(y).SerializeToString()).run(np.full((2, 3), 2, np.float32))


def test_weights_that_are_transposed_at_load_still_take_their_bias():
    g = Graph()
    x, weights = g.input(4, 5), g.Transpose(g.random(7, 5))
    y = g.Gemm(g.Add(g.MatMul(x, weights), g.random(7)), weights, transB=1)
    assert optimised(g, y) == ["FusedMatMul", "FusedMatMul"]
    assert optimised(g, g.Gemm(x, weights, alpha=2.0)) == ["Gemm"]
