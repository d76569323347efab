"""The operators of com.microsoft, against onnxruntime.

Each row runs with its operands as inputs, and with all but the first as constants.
"""

import contextlib

import ferrule
import numpy as np
import pytest
import registrations
from conformance import load
from graphs import assert_outputs
from hypothesis import given, settings
from hypothesis import strategies as st
from onnx import numpy_helper
from operators import agree, by_onnxruntime, f32, feeds_of, floats, integers, model_of, run, text
from test_nn_errors import ERRORS, ROUNDS, damaged

DOMAIN = "com.microsoft"
X, ROW = floats(2, 5, 12), floats(12)
ROWS = []


def row(op, *inputs, **attributes):
    ROWS.append(pytest.param(op, inputs, attributes, id=f"{op}-{len(ROWS)}"))


def small(*shape):
    return floats(*shape, low=-0.5, high=0.5)


def scales(*shape):
    return floats(*shape, low=0.01, high=0.03)


def i32(*shape, high):
    return integers(*shape, low=0, high=high, dtype=np.int32)


def codes(dtype, *shape):
    return integers(*shape, low=np.iinfo(dtype).min, high=np.iinfo(dtype).max + 1, dtype=dtype)


def weights(*shape):
    """Of seven bits, since without VNNI onnxruntime's products of uint8 and int8 saturate."""
    return integers(*shape, low=-64, high=64, dtype=np.int8)


def layers():
    row("Gelu", X)
    row("BiasGelu", X, ROW)
    row("FastGelu", X)
    row("FastGelu", X, ROW)
    row("QuickGelu", X)
    row("QuickGelu", X, alpha=1.0)
    row("FusedMatMul", X, floats(12, 3), alpha=0.25)
    row("FusedMatMul", X, floats(2, 7, 5), transA=1, transB=1)
    row(
        "FusedMatMul",
        floats(3, 2, 4, 5),
        floats(6, 2, 4, 5),
        transBatchA=1,
        transBatchB=1,
        transB=1,
    )
    row("SkipLayerNormalization", X, X[::-1], ROW)
    row("SkipLayerNormalization", X, X[0], ROW, small(12), -ROW, epsilon=0.5, outputs="+--+")
    row("SkipSimplifiedLayerNormalization", X, X[::-1], ROW, -ROW, epsilon=0.5, outputs="+--+")
    ids, tables, norm = i32(2, 5, high=9), (floats(9, 12), floats(7, 12)), (ROW, small(12))
    mask = np.int32([[1, 1, 1, 1, 1], [1, 1, 0, 0, 0]])
    row("EmbedLayerNormalization", ids, None, *tables, None, *norm, outputs="++")
    row("EmbedLayerNormalization", ids, ids % 2, *tables, floats(2, 12), *norm, mask, outputs="++")
    row(
        "EmbedLayerNormalization", ids, None, *tables, None, *norm, mask, ids[:1] % 7, outputs="+++"
    )


def attentions():
    projected = X, small(12, 36), small(36)
    padding = np.int32([[1, 1, 1, 1, 0], [0, 1, 1, 0, 0]])
    for mask in (
        None,
        np.int32([5, 2]),
        np.int32([5, 3, 1, 0]),
        padding,
        i32(2, 5, 5, high=2) | np.eye(5, dtype=np.int32),
    ):
        row("Attention", *projected, mask, num_heads=3)
    row(
        "Attention",
        *projected,
        padding,
        None,
        floats(1, 3, 5, 5),
        num_heads=3,
        scale=0.3,
        mask_filter_value=-2.0,
    )
    row("Attention", X, small(12, 24), small(24), num_heads=3, qkv_hidden_sizes=[6, 6, 12])
    row("Attention", *projected, num_heads=3, unidirectional=1, outputs="++")
    row(
        "Attention",
        *projected,
        np.int32([9, 7]),
        floats(2, 2, 3, 4, 4),
        num_heads=3,
        unidirectional=1,
        outputs="++",
    )
    row("MultiHeadAttention", X, small(2, 7, 12), floats(2, 7, 6), num_heads=2)
    same = X, small(2, 5, 12), X[::-1], small(36)
    row("MultiHeadAttention", *same, padding, floats(2, 1, 5, 5), num_heads=2)
    row("MultiHeadAttention", *same, np.int32([5, 2]), num_heads=2, scale=0.2)
    past = small(2, 2, 3, 6), floats(2, 2, 3, 6)
    row(
        "MultiHeadAttention", *same, None, None, *past, num_heads=2, unidirectional=1, outputs="+++"
    )


def quantized():
    for dtype in np.uint8, np.int8:
        x = codes(dtype, 2, 3, 6, 5), f32(0.0213), dtype(17)
        other, y = (codes(dtype, 3, 1, 5), f32(0.0171), dtype(99)), (f32(0.0331), dtype(40))
        row("QuantizeLinear", X, *y)
        row("DequantizeLinear", x[0], scales(3), codes(dtype, 3), axis=1)
        row("QLinearAdd", *x, *other, *y)
        row("QLinearMul", *x, *other, y[0])
        row("QLinearSigmoid", *x, f32(1 / 256), dtype(0))
        row("QLinearLeakyRelu", *x, *y, alpha=0.3)
        row("QLinearConcat", *y, *x, x[0][:, :1], *other[1:], axis=1)
        row("QLinearWhere", floats(6, 1) > 0, *x, *other, *y)
        for last in 0, 1:
            row("QLinearGlobalAveragePool", *x, *y, channels_last=last)
            row(
                "QLinearAveragePool",
                *x,
                *y,
                channels_last=last,
                kernel_shape=[2, 3],
                pads=[1, 0, 0, 1],
            )
        for opset in 11, 13:
            row("QLinearSoftmax", *x, f32(1 / 256), dtype(np.iinfo(dtype).min), axis=2, opset=opset)
    a, b = (
        (codes(np.uint8, 5, 12), f32(0.0213), np.uint8(120)),
        (weights(12, 7), scales(7), weights(7)),
    )
    row("QGemm", *a, *b, i32(7, high=999), alpha=0.5)
    row("QGemm", a[0].T, *a[1:], b[0].T, *b[1:], None, f32(0.13), np.uint8(99), transA=1, transB=1)
    row("MatMulIntegerToFloat", a[0], b[0], a[1], b[1], a[2], b[2], floats(7))
    row("DynamicQuantizeMatMul", X, *b, floats(7))
    row("DynamicQuantizeMatMul", X, codes(np.uint8, 12, 7), f32(0.02))


def blocks():
    for bits, block, depth, columns in (
        (4, 32, 96, 70),
        (4, 16, 40, 3),
        (8, 32, 50, 17),
        (2, 16, 80, 9),
    ):
        count = -(-depth // block)
        sizes = {"K": depth, "N": columns, "bits": bits, "block_size": block}
        operands = (
            small(2, 7, depth),
            codes(np.uint8, columns, count, block * bits // 8),
            scales(columns, count),
        )
        row("MatMulNBits", *operands, **sizes)
        zeros = codes(np.uint8, columns, -(-count * bits // 8))
        row("MatMulNBits", *operands, zeros, None, floats(columns), **sizes)
        if bits == 4:
            row("MatMulNBits", *operands, floats(columns, count, low=0, high=15), **sizes)


def tokens():
    words, plain = text(["Hé, wörld  of 2 cats", "", "a;b cd"]), {"pad_value": "#", "mincharnum": 1}
    row("Tokenizer", words, tokenexp="[a-zA-Z0-9_]+", mark=0, **plain)
    row("Tokenizer", words[None], separators=[" ", "[,;]"], mark=1, pad_value="", mincharnum=2)
    row("Tokenizer", words, separators=[""], mark=1, **plain)
    row("Tokenizer", words, tokenexp=".", mark=0, **plain)
    row("Tokenizer", words, tokenexp="z", mark=1, **plain)
    row("Tokenizer", words[None, :0], tokenexp="z", mark=0, **plain)


for family in layers, attentions, quantized, blocks, tokens:
    family()


def node_model(op, inputs, attributes, constants=False):
    """A model of one node and its feeds. `outputs` has a "-" for each output that is omitted."""
    attributes = dict(attributes)
    outputs, opset = attributes.pop("outputs", "+"), attributes.pop("opset", None)
    model = model_of(op, 1, inputs, len(outputs), DOMAIN, **attributes)
    graph, feeds = model.graph, feeds_of(inputs)
    if opset is not None:
        graph.node[0].attribute.add(name="opset", type="INT", i=opset)
    for index in reversed([i for i, mark in enumerate(outputs) if mark == "-"]):
        graph.node[0].output[index] = ""
        del graph.output[index]
    if constants:
        graph.initializer.extend(
            numpy_helper.from_array(feeds.pop(port.name), port.name) for port in graph.input[1:]
        )
        del graph.input[1:]
    return model, feeds


@pytest.mark.parametrize(("op", "inputs", "attributes"), ROWS)
def test_against_onnxruntime(op, inputs, attributes):
    expected = by_onnxruntime(*node_model(op, inputs, attributes, constants=True))
    for constants, optimize in (False, False), (True, True):
        model, feeds = node_model(op, inputs, attributes, constants)
        assert_outputs(load(model.SerializeToString(), optimize=optimize).run(feeds), expected)


def test_every_operator_has_a_row():
    registered = {
        op.versions[0].name for op in registrations.scan().operators if op.domain == DOMAIN
    }
    own_tests = {"DynamicQuantizeLSTM", "LayerNormalization", "SimplifiedLayerNormalization"}
    assert registered - {each.values[0] for each in ROWS} == own_tests


@pytest.mark.parametrize("op", ["LayerNormalization", "SimplifiedLayerNormalization"])
def test_normalizations_that_the_optimiser_puts_in_the_default_domain(op):
    agree(op, 11, [X, ROW], axis=-1, epsilon=0.25)


@pytest.mark.parametrize("shape", [(2,), (2, 16)], ids=["per tensor", "per channel"])
def test_a_quantized_lstm_is_the_lstm_of_its_dequantized_weights(shape):
    x, w, r, bias = (
        small(6, 3, 5),
        codes(np.uint8, 2, 5, 16),
        codes(np.uint8, 2, 4, 16),
        small(2, 32),
    )
    scale, zero = scales(*shape) / 2, np.full(shape, 120, np.uint8)
    attributes = {"hidden_size": 4, "direction": "bidirectional"}
    inputs = [x, w, r, bias, None, None, None, None, scale, zero, scale / 2, zero + 9]
    model, feeds = node_model("DynamicQuantizeLSTM", inputs, attributes | {"outputs": "+++"}, True)
    actual = load(model.SerializeToString()).run(feeds)
    by_gate = scale.reshape(2, -1, 1)
    w, r = f32(w).swapaxes(1, 2), f32(r).swapaxes(1, 2)
    real = [x, (w - 120) * by_gate, (r - 129) * by_gate / 2, bias]
    assert_outputs(
        actual, by_onnxruntime(model_of("LSTM", 14, real, 3, **attributes), feeds_of(real))
    )
    # It also rounds the input and the state to 8 bits.
    assert_outputs(actual, by_onnxruntime(model, feeds), atol=0.01)


@pytest.mark.parametrize(
    "op", ["BiasGelu", "QuickGelu", "SkipLayerNormalization", "Attention", "MatMulNBits"]
)
def test_half_floats(op):
    _, inputs, attributes = [each.values for each in ROWS if each.values[0] == op][
        -1 if op == "BiasGelu" else 1
    ]
    halves = [
        x.astype(np.float16) if x is not None and x.dtype == np.float32 else x for x in inputs
    ]
    expected = by_onnxruntime(*node_model(op, inputs, attributes))
    model, feeds = node_model(op, halves, attributes, constants=True)
    actual = load(model.SerializeToString()).run(feeds)
    assert_outputs(actual, [y.astype(np.float16) for y in expected], rtol=0.02, atol=0.02)


PATTERNS = [
    r"\w+",
    r"\b\w\w+\b",
    "a|ab|abé",
    "(a|b)*é",
    "a*",
    "^.",
    "b+$",
    r"[^a ]+|\s",
    "(ab)?b??",
]


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text("abé 字,", max_size=12), min_size=1, max_size=4),
    st.lists(st.sampled_from(PATTERNS), min_size=1, max_size=2),
    st.booleans(),
    st.integers(1, 3),
)
def test_random_tokenizers(words, patterns, separates, shortest):
    how = {"separators": patterns} if separates else {"tokenexp": patterns[0]}
    agree(
        "Tokenizer", 1, [text(words)], 1, DOMAIN, mark=0, pad_value="#", mincharnum=shortest, **how
    )


def test_any_other_operator_is_refused_with_advice():
    with pytest.raises(ferrule.Error, match=r"microsoft::NhwcConv is not supported.*plain export"):
        run("NhwcConv", 1, [X, X], domain=DOMAIN)


def test_a_custom_operator_comes_before_ours():
    model, feeds = node_model("Gelu", [X], {})
    loaded = load(model.SerializeToString(), operators={f"{DOMAIN}::Gelu": lambda x, _: x[0]})
    assert_outputs(loaded.run(feeds), [X])


NBITS = [small(1, 16), codes(np.uint8, 2, 1, 8), scales(2, 1)], {"K": 16, "N": 2, "block_size": 16}


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("BiasGelu", [X], {}, "input 1 is missing"),
        ("Gelu", [X], {"colour": 1}, "attribute 'colour'"),
        ("Attention", [X, small(12, 36)], {"num_heads": 3, "do_rotary": 1}, "do_rotary is not"),
        ("Attention", [X, small(12, 36), None, i32(2, 4, high=2)], {"num_heads": 3}, "5 keys"),
        ("MultiHeadAttention", [X[:, :2], X, X], {"num_heads": 3, "unidirectional": 1}, "5 new"),
        ("SkipLayerNormalization", [X, X, ROW], {"outputs": "++"}, "output 1 is not supported"),
        ("MatMulNBits", NBITS[0], NBITS[1] | {"N": 3}, "B has shape"),
        ("MatMulNBits", NBITS[0], NBITS[1] | {"bits": 3}, "3 bits is not supported"),
        ("MatMulNBits", NBITS[0], NBITS[1] | {"block_size": 24}, "power of two"),
        ("Tokenizer", [text(["a"])], {"mark": 0, "mincharnum": 1, "pad_value": ""}, "tokenexp"),
    ],
)
def test_errors_name_their_cause(op, inputs, attributes, message):
    model, feeds = node_model(op, inputs, attributes)
    with pytest.raises(ERRORS, match=message):
        load(model.SerializeToString()).run(feeds)


def test_random_damage_never_crashes():
    rng, attempts, survivors = np.random.default_rng(0), 0, 0
    for op, inputs, attributes in [case.values for case in ROWS] * ROUNDS:
        inputs, attributes = list(inputs), dict(attributes)
        for _ in range(rng.integers(1, 3)):
            key = [*attributes, *range(len(inputs))][rng.integers(len(attributes) + len(inputs))]
            holder = attributes if isinstance(key, str) else inputs
            holder[key] = damaged(holder[key], rng)
        model, feeds = node_model(op, inputs, attributes, constants=rng.random() < 0.5)
        attempts += 1
        with contextlib.suppress(*ERRORS):
            load(model.SerializeToString()).run(feeds)
            survivors += 1
    assert attempts / 20 < survivors < attempts * 0.8
