"""The passes that also make results more precise than the graph as it is written."""

import numpy as np
import pytest
from conformance import load
from graphs import Graph, agree_on, operators_run
from onnx import TensorProto as Proto
from operators import f32, i64


def spelled_out(g, x, logarithmic, peak_axes, sum_axes):
    shifted = g.Sub(x, g.ReduceMax(x, i64(peak_axes)))
    terms = g.Exp(shifted)
    total = g.ReduceSum(terms, i64(sum_axes))
    return g.Sub(shifted, g.Log(total)) if logarithmic else g.Div(terms, total)


@pytest.mark.parametrize("op", ["Softmax", "LogSoftmax"])
@pytest.mark.parametrize(
    ("peak_axes", "sum_axes", "fuses"),
    [([0], [0], True), ([-1], [-1], True), ([0], [1], False), ([1, 2], [1, 2], False)],
)
def test_a_softmax_along_one_axis_becomes_one_node(op, peak_axes, sum_axes, fuses):
    g = Graph()
    y = spelled_out(g, g.input(3, 4, 5), op == "LogSoftmax", peak_axes, sum_axes)
    ran = operators_run(agree_on(g.model(y), g.feeds), g.feeds)
    assert (ran == [op]) if fuses else (op not in ran)


def test_float16_is_rounded_where_it_is_seen_and_not_between_operators():
    g = Graph()
    x = g.input(1)
    total = g.Add(g.Cast(x, to=Proto.FLOAT16), np.float16(2048))
    model = g.model(total, g.Sub(total, np.float16(2048))).SerializeToString()
    for optimize, expected in [(True, [2048, 0.5]), (False, [2048, 0])]:
        results = load(model, optimize=optimize).run({x: f32([0.5])})
        assert [np.asarray(y).item() for y in results.values()] == expected
