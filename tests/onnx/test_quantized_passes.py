"""Quantised layers become integer nodes, and give exactly the unoptimised graph's results."""

import contextlib

import numpy as np
import onnx
import pytest
from conformance import load
from graphs import assert_outputs, operators_run
from quantized_models import FORMS, Quantized, convolution, dense, network
from test_damaged import RUN_ERRORS

CONVERSIONS = {"QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear", "ToChannelsFirst"}


def optimised(g, *outputs, tolerance=0):
    """Checks the results against the unoptimised graph's, and returns the operators that ran."""
    model = g.model(*outputs).SerializeToString()
    expected = [np.asarray(y) for y in load(model, optimize=False).run(g.feeds).values()]
    assert all(len(np.unique(y)) > 1 for y in expected)
    for threads in 1, 3:
        loaded = load(model, threads=threads)
        assert_outputs(loaded.run(g.feeds), expected, tolerance, tolerance)
    return operators_run(loaded, g.feeds)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("make", "fused"), [(dense, "MatMul"), (convolution, "Conv")])
def test_a_random_layer_is_one_node(make, fused, form, seed):
    # QOperator has no activations, so the model's own come after it, in floats.
    others = CONVERSIONS | ({"Relu", "Clip"} if form == "QOperator" else set())
    operators = [op for op in optimised(*make(form, seed)) if op not in others]
    # A dynamic convolution may quantise its bias first.
    assert operators[:-1] in ([], ["Mul", "Div", "Cast", "Reshape"])
    assert operators[-1] == f"Quantized{fused}"


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("form", FORMS[1:])
def test_a_network_stays_in_integers_with_its_channels_last(form, seed):
    assert optimised(*network(form, seed)) == [
        *("QuantizeLinear", "QuantizedConv", "ChannelsLastMaxPool"),
        *("QuantizedConv", "QuantizedConv", "QuantizedConv", "QuantizedAdd"),
        *("DequantizeLinear", "QuantizeLinear"),  # The model changes its scale here.
        *("ToChannelsFirst", "Flatten", "QuantizedMatMul", "DequantizeLinear"),
    ]


@pytest.mark.parametrize("columns", [7, 64])
@pytest.mark.parametrize("addend", [None, "whole", "broadcast"])
def test_a_sum_and_an_activation_join_a_dynamic_product(addend, columns):
    g = Quantized("dynamic", 1)
    y = g.product(g.input(60, 30), 30, columns)
    if addend:
        y = g.Add(y, g.input(60 if addend == "whole" else 1, columns))
    assert optimised(g, g.Tanh(y), tolerance=1e-6) == ["DynamicQuantizeLinear", "QuantizedMatMul"]


@pytest.mark.parametrize("how", ["transB", "Transpose"])
def test_transposed_weights(how):
    g = Quantized("QDQ", 2)
    w = g.DequantizeLinear(*g.weights((19, 50), 0), axis=0)
    x = g.rounded(g.input(5, 50))
    y = (
        g.Gemm(x, w, g.random(19).round(), transB=1)
        if how == "transB"
        else g.MatMul(x, g.Transpose(w))
    )
    assert optimised(g, y) == ["QuantizeLinear", "QuantizedMatMul"]


def test_sums_of_codes_broadcast_and_mix_their_types():
    g = Quantized("QDQ", 0)
    b = g.DequantizeLinear(
        g.QuantizeLinear(g.input(3, 1), 1 / 32, np.int8(-7)), 1 / 32, np.int8(-7)
    )
    y = g.QuantizeLinear(g.Add(g.rounded(g.input(2, 3, 37)), b), 1 / 16)
    assert optimised(g, y) == ["QuantizeLinear", "QuantizeLinear", "QuantizedAdd"]


def test_what_the_integer_kernels_cannot_do_stays_in_floats():
    g = Quantized("QDQ", 0)
    x, (w, _, _) = g.input(4, 6), g.weights((6, 6), 0)
    scales = np.float32(2.0 ** -np.arange(3, 9))
    along_the_depth = g.MatMul(g.rounded(x), g.DequantizeLinear(w, scales, axis=0))
    of_floats = g.MatMul(x, g.Transpose(g.DequantizeLinear(w, 1 / 128)))
    by_column = g.DequantizeLinear(g.QuantizeLinear(x, scales), scales)
    of_columns = g.MatMul(by_column, g.DequantizeLinear(w, 1 / 64))
    operators = optimised(g, along_the_depth, of_floats, of_columns)
    assert [op for op in operators if op not in CONVERSIONS] == ["FusedMatMul"] * 3


def test_a_result_that_is_also_an_output_stays_a_float():
    g = Quantized("QDQ", 3)
    y = g.MatMul(g.rounded(g.input(4, 6)), g.DequantizeLinear(*g.weights((6, 5), 1)))
    assert optimised(g, y, g.rounded(y))[1:3] == ["QuantizedMatMul", "QuantizeLinear"]


def damaged(tensor):
    """Versions of an initializer with another shape, dtype or value."""
    value = onnx.numpy_helper.to_array(tensor)
    others = [np.resize(value, 3), value.ravel()[:0], value[None], np.resize(value, (2, 2))]
    others += [value.astype(np.int8 if value.dtype != np.int8 else np.uint8), value * 0]
    if value.dtype == np.float32:
        others += [-value, value * np.float32("nan")]
    return [onnx.numpy_helper.from_array(np.asarray(each), tensor.name) for each in others]


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("make", [dense, convolution])
def test_a_malformed_model_is_an_error_with_or_without_the_passes(make, form, seed):
    g, y = make(form, seed)
    model, refused = g.model(y), 0
    for tensor in model.graph.initializer:
        original = tensor.SerializeToString()
        for other in damaged(tensor):
            tensor.CopyFrom(other)
            shapes = []
            for optimize in False, True:
                shapes.append(None)
                with contextlib.suppress(*RUN_ERRORS):
                    shapes[-1] = (
                        load(model.SerializeToString(), optimize=optimize).run(g.feeds)[y].shape
                    )
            assert shapes[0] == shapes[1], other
            refused += shapes[0] is None
        tensor.ParseFromString(original)
    assert refused > 10
