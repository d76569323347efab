"""Subgraphs, functions, sequences and optionals."""

import ferrule
import numpy as np
import pytest
from operators import by_onnxruntime, floats
from small_models import f32, load, parse, plain, run

FUNCTION = '<domain: "local", opset_import: ["" : 18, "local" : 1]>'


def agrees(model, **inputs):
    expected = by_onnxruntime(model, inputs)
    for optimize in False, True:
        loaded = load(model, optimize=optimize)
        for _ in range(3):  # Later runs use the planned memory.
            assert plain(list(loaded.run(inputs).values())) == plain(expected)


@pytest.mark.parametrize("opset", [9, 11, 16, 21])
@pytest.mark.parametrize("outer", [False, True])
@pytest.mark.parametrize("inner", [False, True])
def test_nested_branches_read_outer_values(opset, outer, inner):
    text = """
        g (bool a, bool b, float[2] x) => (float[2] y) {
            twice = Add(x, x)
            y = If(a) <
                then_branch = t () => (float[2] r) {
                    r = If(b) <then_branch = tt () => (float[2] s) { s = Mul(twice, w) },
                               else_branch = te () => (float[2] s) { s = Sub(twice, x) }>
                },
                else_branch = e () => (float[2] r) { r = Neg(w) }>
        }"""
    agrees(parse(text, opset, w=f32(3, 5)), a=np.array(outer), b=np.array(inner), x=f32(1, 2))


def test_branch_that_would_fail_is_harmless_until_taken():
    model = load("""
        g (bool c) => (y) <float[1] w = {7}, int64[1] far = {5}> {
            y = If(c) <then_branch = t () => (r) { r = Gather(w, far) },
                       else_branch = e () => (w) {}>
        }""")
    with pytest.raises(IndexError, match=r"If 'y': Gather 'r'"):
        model.run(np.array(True))
    assert plain(model.run(np.array(False))) == {"y": [7]}


@pytest.mark.parametrize("opset", [9, 11, 16, 21])
@pytest.mark.parametrize("trips", [0, 1, 2, 5, 100])
def test_loop_carries_swaps_and_gathers(opset, trips):
    text = """
        g (int64 n, bool go, float[1] a0, float[1] b0)
          => (float[1] a9, float[1] b9, float[N, 1] all) <float[1] limit = {1000}> {
            a9, b9, all = Loop(n, go, a0, b0) <
                body = f (int64 i, bool c, float[1] a, float[1] b)
                      => (bool[1] more, float[1] same, float[1] sum, float[1] old) {
                    sum = Add(a, b) more = Less(sum, limit) same = Identity(b) old = Identity(a)
                }>
        }"""
    agrees(parse(text, opset), n=np.array(trips), go=np.array(True), a0=f32(0), b0=f32(1))


def test_loop_output_must_keep_its_shape():
    model = load("""
        g (int64 n) => (y) <int64 zero = {0}, int64 one = {1}> {
            y = Loop(n) <body = f (i, c) => (c, r) { r = Range(zero, i, one) }>
        }""")
    with pytest.raises(ValueError, match=r"shape \[0\] and then \[1\]"):
        model.run(np.array(2))


SCAN_BODY = """body = f (float[2] s, float[2] item) => (float[2] next, float[2] seen) {
    next = Add(s, item) seen = Mul(next, item)
}"""


@pytest.mark.parametrize(
    ("opset", "attributes"),
    [
        (9, "scan_input_directions = [1]"),
        (9, "scan_output_directions = [1], scan_output_axes = [1]"),
        (11, "scan_input_axes = [-1], scan_output_axes = [-1]"),
        (21, "scan_input_axes = [1], scan_input_directions = [1]"),
    ],
)
def test_scan(opset, attributes):
    text = f"""g (float[2] s0, float[2, 2] x) => (float[2] s9, float[2, 2] y) {{
        s9, y = Scan(s0, x) <num_scan_inputs = 1, {attributes}, {SCAN_BODY}>
    }}"""
    agrees(parse(text, opset), s0=f32(1, 2), x=floats(2, 2))


@pytest.mark.parametrize("direction", [0, 1])
def test_scan_at_opset_8_has_a_batch_and_lengths(direction):
    text = f"""g (int64[2] n, float[2, 2] s0, float[2, 3, 2] x)
      => (float[2, 2] s9, float[2, 3, 2] y) {{
        s9, y = Scan(n, s0, x) <num_scan_inputs = 1, directions = [{direction}], {SCAN_BODY}>
    }}"""
    agrees(parse(text, 8), n=np.array([3, 2]), s0=floats(2, 2), x=floats(2, 3, 2))


def test_scan_of_nothing():
    text = f"""g (float[2] s0, float[N, 2] x) => (s9, y) {{
        s9, y = Scan(s0, x) <num_scan_inputs = 1, {SCAN_BODY}>
    }}"""
    results = load(text).run(f32(1, 2), floats(0, 2))
    assert plain(results["s9"]) == [1, 2]
    assert results["y"].shape == (0, 2)


@pytest.mark.parametrize("body", ["f (a) => (a) {}", "f (i, c, v) => (c) {}"])
def test_body_must_match_its_node(body):
    with pytest.raises(ferrule.Error, match="body has"):
        load(f"g (int64 n, float[1] x) => (y) {{ y = Loop(n, , x) <body = {body}> }}")


def test_functions_pass_attributes_and_have_their_own_names():
    text = f"""
        g (float[2] x) => (float[2] y, float[2] z) {{
            t = Neg(x)
            y = local.Twice <slope = 0.5> (t)
            z = local.Twice(t)
        }}
        {FUNCTION} Twice <slope: float = 0.25> (x) => (y) {{
            t = local.Leak <a: float = @slope> (x)
            y = local.Leak <a: float = @slope> (t)
        }}
        {FUNCTION} Leak <a> (x) => (y) {{ y = LeakyRelu <alpha: float = @a> (x) }}"""
    assert run(text, x=f32(16, -1)) == {"y": [-4, 1], "z": [-1, 1]}


def test_function_with_an_omitted_input_and_a_subgraph():
    text = f"""
        g (float[2] x, bool c) => (y) <float high = {{1}}> {{ y = local.F(x, c, , high) }}
        {FUNCTION} F (v, c, low, high) => (r, unused) {{
            r = If(c) <then_branch = t () => (s) {{ s = Clip(v, low, high) }},
                       else_branch = e () => (v) {{}}>
            unused = Neg(v)
        }}"""
    assert run(text, x=f32(-9, 9), c=np.array(True)) == {"y": [-9, 1]}
    assert run(text, x=f32(-9, 9), c=np.array(False)) == {"y": [-9, 9]}


def test_function_overloads():
    text = """
        g (float[1] x) => (a, b) { a = local.F:one(x) b = local.F:two(x) }
        <domain: "local", overload: "one", opset_import: ["" : 18]> F (x) => (y) { y = Neg(x) }
        <domain: "local", overload: "two", opset_import: ["" : 18]> F (x) => (y) { y = Add(x, x) }
        """
    assert run(text, x=f32(3)) == {"a": [-3], "b": [6]}


@pytest.mark.parametrize("new_axis", [0, 1])
@pytest.mark.parametrize("position", [-2, 0, 1])
def test_sequences(position, new_axis):
    text = f"""
        g (float[2, 4] x, int64 at) => (seq(float[2, 2]) fewer, picked, joined, int64 n)
          <int64 two = {{2}}> {{
            parts = SplitToSequence <axis = -1> (x, two)
            picked = SequenceAt(parts, at)
            negated = Neg(picked)
            more = SequenceInsert(parts, negated, at)
            fewer = SequenceErase(more)
            joined = ConcatFromSequence <axis = 1, new_axis = {new_axis}> (more)
            n = SequenceLength(more)
        }}"""
    agrees(parse(text), x=floats(2, 4), at=np.array(position))


def test_sequence_position_out_of_range():
    model = load("g (seq(float[1]) s, int64 i) => (y) { y = SequenceAt(s, i) }")
    with pytest.raises(IndexError, match="position -2 is out of range for a sequence of 1"):
        model.run([f32(1)], np.array(-2))


def test_tensors_of_a_sequence_may_differ_in_shape():
    text = "g (seq(float[N]) s) => (y) { y = SequenceMap(s) <body = f (a) => (b) { b = Neg(a) }> }"
    assert run(text, s=[f32(1), f32(2, 3)]) == {"y": [[-1], [-2, -3]]}


def test_optionals():
    model = load("""
        g (optional(float[1]) x) => (has, optional(float[1]) same) {
            has = OptionalHasElement(x) same = Identity(x)
        }""")
    assert plain(model.run(f32(2))) == {"has": True, "same": [2]}
    assert plain(model.run()) == plain(model.run(None)) == {"has": False, "same": None}
    with pytest.raises(ValueError, match="empty"):
        run("g (optional(float[1]) x) => (y) { y = OptionalGetElement(x) }", x=None)
