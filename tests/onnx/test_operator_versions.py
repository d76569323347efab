"""Each version that changes a general operator's meaning, against an independent implementation.

The oracle is onnxruntime, or ONNX's reference evaluator where onnxruntime lacks the case.
"""

import itertools

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto as Proto
from onnx import numpy_helper
from operators import agree, by_reference, f32, floats, i64, integers, text

X = floats(2, 3, 4)
IMAGE = floats(1, 2, 5, 6)
POSITIVE = floats(2, 3, 4, low=0.1, high=0.9)
INTS = integers(2, 3, 4)
TIES = f32([[1, 3, 3, 0], [2, 0, 2, 0]])
FLAGS = INTS > 0
SPECIAL = f32([0, -0.0, 0.5, -2.5, 1.5, 300, -500, 1e6, 1e-3, np.inf, -np.inf, np.nan])
WORDS = text([["b", "ä", ""], ["a long string that is not stored inline", "b", "😀"]])
REFERENCE = {"oracle": by_reference}
ROWS = []


def row(op, opsets, *inputs, **attributes):
    for opset in np.atleast_1d(opsets).tolist():
        ROWS.append(pytest.param(op, opset, inputs, attributes, id=f"{op}-{opset}-{len(ROWS)}"))


def elementwise():
    for op in ["Abs", "Neg", "Floor", "Ceil", "Exp", "Sin", "Cos", "Atan", "Reciprocal", "Relu"]:
        row(op, [7, 22], X)
    for op in ["Sigmoid", "Tanh", "Softplus", "Softsign", "Elu", "Selu", "HardSigmoid"]:
        row(op, [7, 22], X)
    for op in ["Log", "Sqrt", "Asin", "Acos", "Tan"]:
        row(op, [7, 22], POSITIVE)
    for op in ["Sinh", "Cosh", "Asinh", "Atanh", "Erf", "Sign"]:
        row(op, [9, 22], POSITIVE)
    for op in ["Abs", "Neg", "Sign", "Relu"]:
        row(op, 14, INTS.astype(np.int32))
    for op in ["Add", "Sub", "Mul", "Div", "Pow", "Less", "Greater", "PRelu"]:
        row(op, [7, 16], POSITIVE, floats(3, 1))
    for op in ["Add", "Sub", "Mul", "Div", "Mod", "Less", "GreaterOrEqual", "Equal", "Max", "Min"]:
        for dtype in [np.int8, np.uint8, np.int32, np.uint64, np.int64]:
            row(op, 19, INTS.astype(dtype), np.array([3, 7, 1, 2], dtype), **REFERENCE)
    for op in ["Add", "Div", "Max", "LessOrEqual"]:
        row(op, 16, X.astype(np.float16), floats(4, dtype=np.float16), **REFERENCE)
    for op in ["Max", "Min", "Sum", "Mean"]:
        row(op, 7, X, POSITIVE, -X)
        row(op, [8, 13], floats(3, 1), floats(4), X)
    for op in ["Max", "Min"]:
        row(op, 13, SPECIAL, SPECIAL[::-1])
    for op in ["And", "Or", "Xor"]:
        row(op, 7, FLAGS, FLAGS[0, 0])
    row("Round", [11, 22], SPECIAL)
    row("IsNaN", [9, 20], SPECIAL)
    row("IsInf", [10, 20], SPECIAL, detect_negative=0)
    row("IsNaN", 20, SPECIAL.astype(ml_dtypes.float8_e5m2), **REFERENCE)
    row("Equal", [7, 11], INTS, INTS[0])
    row("Equal", 19, WORDS, text(["b"]))
    row("Pow", [12, 15], X, i64([2, 3, -1, 0]))
    row("Pow", 12, INTS, f32(2))
    row("Pow", 15, i64([3, -3, 1, -1]), i64([30, 3, 40, 41]))
    row("Pow", 15, X, f32(3))
    row("Mod", [10, 13], INTS, i64([3, -3, 4, -4]))
    row("Mod", [10, 13], X, f32([0.7, -0.7, 2, -2]), fmod=1)
    row("Mod", 28, X, f32([0.7, -0.7, 2, -2]), **REFERENCE)
    row("BitShift", 11, abs(INTS).astype(np.uint8), np.uint8(5), direction="LEFT")
    row("BitShift", 28, INTS, i64([1, 64, -1, 63]), direction="RIGHT", **REFERENCE)
    row("Clip", 7, X, min=-1.0)
    row("Clip", 7, X, min=-1.0, max=0.5)
    row("Clip", [11, 13], f32([-5, 1, 9]), None, f32(2))
    row("Clip", [12, 13], INTS, i64(3), i64(-3))
    row("LeakyRelu", [7, 16], X, alpha=0.3)
    row("ThresholdedRelu", [10, 22], X)
    row("Shrink", 9, X, bias=0.2, lambd=1.0)
    row("Celu", 12, X, alpha=2.0)
    row("Celu", 28, X.astype(np.float64), **REFERENCE)
    row("Where", [9, 16], FLAGS[0], X, f32(0))
    row("Where", 16, np.array([True, False, True]), WORDS, text("-"))
    row("Dropout", [7, 10], X, ratio=0.3)
    row("Dropout", [12, 13], X, f32(0.3), outputs=2)


def casts():
    for to in [Proto.FLOAT16, Proto.DOUBLE, Proto.INT8, Proto.INT64, Proto.BOOL]:
        row("Cast", [7, 13], X * 9, to=to)
        row("Cast", [7, 13], INTS * 40, to=to)
    row("Cast", 9, INTS, to=Proto.STRING)
    row("Cast", 9, f32([0.5, -12.25, 3, np.inf, -np.inf, np.nan]), to=Proto.STRING)
    row("Cast", 9, text(["1.5", "-2e3", "+INF", "-inf", "NaN"]), to=Proto.FLOAT)
    row("Cast", 9, text(["9007199254740993", "-7"]), to=Proto.INT64)
    row("Cast", 13, SPECIAL, to=Proto.BFLOAT16, **REFERENCE)
    for to, saturate in itertools.product(range(17, 21), [0, 1]):
        row("Cast", 24, SPECIAL, to=to, saturate=saturate, **REFERENCE)
        row("Cast", 19, SPECIAL[:9], to=to, saturate=saturate, **REFERENCE)
    for mode in ["up", "down", "nearest"]:
        row("Cast", 24, POSITIVE, to=Proto.FLOAT8E8M0, round_mode=mode, **REFERENCE)
    row("CastLike", [15, 19], X, INTS)
    row("QuantizeLinear", [10, 13], X, f32(0.02), np.uint8(100))
    row("QuantizeLinear", [13, 19], X, f32([0.1, 0.01, 1]), np.int8([1, -2, 3]))
    row("QuantizeLinear", 21, X, POSITIVE[..., :2], axis=2, block_size=3, **REFERENCE)
    row("QuantizeLinear", 21, X, f32(1e-4), output_dtype=Proto.INT16, **REFERENCE)
    row("QuantizeLinear", 23, X, f32(0.013), precision=Proto.FLOAT16, **REFERENCE)
    codes = INTS.astype(np.int8)
    row("DequantizeLinear", [10, 13], codes, f32(0.5), np.int8(3))
    row("DequantizeLinear", [13, 19], codes, f32([0.1, 0.2]), np.int8([1, 2]), axis=0)
    row("DequantizeLinear", 21, codes, POSITIVE[:, :2], block_size=2, **REFERENCE)
    row("DequantizeLinear", 23, codes, f32(0.5), output_dtype=Proto.FLOAT16, **REFERENCE)
    row("DynamicQuantizeLinear", 11, X, outputs=3)


def movement():
    row("Reshape", [7, 14], X, i64([0, -1]))
    row("Reshape", 14, floats(0, 3), i64([3, 0]), allowzero=1)
    row("Flatten", [7, 9], X, axis=2)
    row("Flatten", [11, 21], X, axis=-1)
    row("Shape", [7, 13], X)
    row("Shape", 15, X, start=-2, end=9)
    row("Size", 7, X)
    row("Squeeze", [7, 13], IMAGE)
    row("Squeeze", 7, floats(1, 3, 1), axes=[0])
    row("Squeeze", 11, floats(1, 3, 1), axes=[-1])
    row("Squeeze", 13, floats(1, 3, 1), i64([-1]))
    row("Unsqueeze", 7, X, axes=[0, 4])
    row("Unsqueeze", 11, X, axes=[-1, 1])
    row("Unsqueeze", 13, X, i64([-1, 1]))
    row("Concat", 7, X, POSITIVE, axis=1)
    row("Concat", 11, WORDS, WORDS[:, :0], WORDS, axis=-1)
    row("Split", 7, X, outputs=2)
    row("Split", 11, X, axis=-1, split=[1, 3], outputs=2)
    row("Split", 13, WORDS, i64([2, 0, 1]), axis=1, outputs=3)
    row("Split", 18, floats(7), num_outputs=3, outputs=3)
    row("Slice", 7, X, starts=[1, -3], ends=[9, -1], axes=[0, 2])
    row("Slice", [10, 13], X, i64([-1]), i64([-(2**63)]), i64([2]), i64([-2]))
    row("Slice", 11, WORDS, np.int32([1]), np.int32([9]), np.int32([-1]))
    row("Transpose", [7, 21], WORDS)
    row("Expand", [8, 13], floats(3, 1), i64([2, 1, 4]))
    row("Tile", [7, 13], WORDS, i64([2, 3]))
    row("DepthToSpace", [7, 11], floats(1, 8, 2, 3), blocksize=2)
    row("DepthToSpace", [11, 13], floats(1, 8, 2, 3), blocksize=2, mode="CRD")
    row("SpaceToDepth", [7, 13], floats(1, 2, 4, 6), blocksize=2)
    row("SpaceToDepth", 28, floats(1, 2, 4, 6), blocksize=2, mode="CRD", **REFERENCE)
    row("ReverseSequence", 10, X, i64([2, 1, 2]))
    row("Trilu", 14, X, i64(-1), upper=0)
    for mode in ["constant", "reflect", "edge"]:
        row("Pad", 7, X, pads=[0, 1, 2, 0, 2, 1], mode=mode, value=1.5)
        row("Pad", [11, 13], X, i64([1, 0, -1, 0, 2, 1]), f32(7), mode=mode)
    row("Pad", 18, INTS, i64([1, 2]), None, i64([-1]))
    row("Pad", 19, X, i64([0, 4, 1, 0, 0, 9]), mode="wrap", **REFERENCE)
    row("CenterCropPad", 18, X, i64([6, 1]), axes=[1, 2])


def indexing():
    picks = integers(2, 2, 4, low=0, high=3)
    row("Gather", 7, X, i64([[2, 0]]), axis=1)
    row("Gather", [11, 13], WORDS, np.int32(-1), axis=-1)
    row("GatherElements", [11, 13], X, picks - 3, axis=1)
    row("GatherND", 11, X, i64([[1, -1], [0, 2]]))
    row("GatherND", [12, 13], X, i64([[1], [2]]), batch_dims=1)
    row("GatherND", 29, X, np.int32([[1, 2]]), **REFERENCE)
    row("Scatter", 9, X, picks[:, :1], POSITIVE[:, :1], axis=1)
    row("ScatterElements", [11, 13], WORDS, i64([[-1], [0]]), text([["x"], ["y"]]), axis=1)
    row("ScatterND", [11, 13], X, i64([[1, -1]]), floats(1, 4))
    for opset, reduction in [(16, "add"), (16, "mul"), (18, "max"), (18, "min"), (29, "mean")]:
        more = {"reduction": reduction, **(REFERENCE if opset == 29 else {})}
        for data in [X, INTS]:
            row("ScatterElements", opset, data, picks, data[:, 1:], axis=1, **more)
            row("ScatterND", opset, data, i64([[1], [1]]), data, **more)
    row("Compress", 9, X, np.array([True, False, True]))
    row("Compress", 11, WORDS, np.array([False, True]), axis=-1)
    row("NonZero", [9, 13], FLAGS)
    row("OneHot", 9, i64([0, 2, 5]), i64(3), f32([0, 1]), axis=0)
    row("OneHot", 11, i64([0, -1, -4]), i64(3), f32([0, 1]))
    row("TopK", 7, TIES, k=2, outputs=2)
    row("TopK", 10, X, i64([2]), axis=1, outputs=2)
    row("TopK", 11, INTS, i64([3]), largest=0, outputs=2)
    row("Unique", 11, WORDS, sorted=0, outputs=4)
    row("Unique", 11, FLAGS.astype(np.float32), axis=-1, outputs=4)


def reductions():
    names = ["L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"]
    for op in [f"Reduce{name}" for name in names]:
        moved = 13 if op == "ReduceSum" else 18
        row(op, [7, moved], POSITIVE)
        row(op, 7, POSITIVE, axes=[0, 2], keepdims=0)
        row(op, [11, moved - 1], POSITIVE, axes=[-2])
        row(op, moved, POSITIVE, i64([-1]))
        row(op, 18, POSITIVE, i64([]), noop_with_empty_axes=1, **REFERENCE)
        if "Log" not in op:
            row(op, 18, INTS.astype(np.int32), i64([1]))
    for op in ["ReduceMax", "ReduceMin"]:
        row(op, 12, INTS.astype(np.int8), axes=[1])
        row(op, 20, FLAGS, i64([1]))
    for op in ["ArgMax", "ArgMin"]:
        row(op, 7, TIES, axis=1, keepdims=0)
        row(op, 11, TIES, axis=-2)
        row(op, [12, 13], TIES, axis=1, select_last_index=1)
    row("CumSum", [11, 14], X, np.int32(-2), exclusive=1, reverse=1)
    row("CumProd", 26, INTS, i64(2), **REFERENCE)
    for equation in ["bij,bkj", "...ij,...kj->...ki", "abc,abc->", "abc,dbc->cad"]:
        row("Einsum", 12, X, POSITIVE, equation=equation)
    row("Einsum", 12, integers(3, 3), integers(3, 2), integers(2), equation="ii,ij,j->j")
    row("Det", [11, 22], floats(2, 4, 4))
    labels = integers(2, 4, low=0, high=3)
    for op in ["NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"]:
        row(op, [12, 13], X, labels, f32([1, 2, 3]), ignore_index=1, **REFERENCE)


def sampling():
    scales, empty = f32([1, 1, 1.6, 2.5]), f32([])
    for mode in ["nearest", "linear"]:
        row("Upsample", 7, IMAGE, scales=scales.tolist(), mode=mode)
        row("Upsample", 9, IMAGE, scales, mode=mode)
        row("Resize", 10, IMAGE, scales, mode=mode)
        row("Resize", 10, IMAGE, f32([1, 1, 0.6, 0.7]), mode=mode)
    transforms = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    for mode, transform in itertools.product(["nearest", "linear", "cubic"], transforms):
        more = {"mode": mode, "coordinate_transformation_mode": transform}
        row("Resize", 11, IMAGE, empty, scales, **more)
        row("Resize", 13, IMAGE, None, None, i64([1, 2, 3, 8]), **more)
    row("Resize", 11, IMAGE, empty, empty, i64([1, 2, 7, 4]), nearest_mode="ceil")
    row("Resize", 11, IMAGE, empty, scales, coordinate_transformation_mode="tf_half_pixel_for_nn")
    row("Resize", 13, integers(1, 1, 3, 3, dtype=np.int32), None, scales)
    fit = {"axes": [3, 2], "keep_aspect_ratio_policy": "not_larger", "mode": "linear"}
    row("Resize", 18, IMAGE, None, None, i64([3, 4]), antialias=1, **fit, **REFERENCE)
    symmetric = {"mode": "linear", "coordinate_transformation_mode": "half_pixel_symmetric"}
    row("Resize", 19, IMAGE, None, f32([1, 1, 1.5, 0.7]), **symmetric)
    grid = floats(1, 4, 5, 2, low=-1.8, high=1.8)
    paddings = ["zeros", "border", "reflection"]
    for mode, padding, align in itertools.product(["linear", "nearest", "cubic"], paddings, [0, 1]):
        more = {"padding_mode": padding, "align_corners": align}
        row("GridSample", 16, IMAGE, grid, mode=mode if mode == "nearest" else f"bi{mode}", **more)
        row("GridSample", 20, IMAGE, grid, mode=mode, **more)
    row("GridSample", 20, floats(1, 2, 3, 4, 5), floats(1, 2, 2, 2, 3, low=-1, high=1))
    regions, pooled = f32([[0, 0, 4, 3], [1.5, 1, 1.7, 9]]), {"output_height": 2, "output_width": 3}
    row("RoiAlign", [10, 16], IMAGE, regions, i64([0, 0]), **pooled)
    row("RoiAlign", 10, IMAGE, regions, i64([0, 0]), mode="max", sampling_ratio=2, **pooled)
    row("MaxRoiPool", 7, IMAGE, f32([[0, 1, 0, 9, 7]]), pooled_shape=[2, 3], spatial_scale=0.5)
    boxes, scores = floats(2, 20, 4, low=0, high=1), floats(2, 3, 20)
    row("NonMaxSuppression", [10, 11], boxes, scores, i64([5]), f32([0.2]), f32([0]))


def generators_and_signals():
    row("ConstantOfShape", [9, 20], i64([2, 3]))
    row("ConstantOfShape", 9, i64([]), value=numpy_helper.from_array(i64([7])))
    row("EyeLike", [9, 22], TIES, k=1, dtype=Proto.INT64)
    row("Range", 11, i64(10), i64(-3), i64(-4))
    row("Range", 11, f32(0), f32(1), f32(0.3))
    row("Range", 27, np.float16(1), np.float16(9), np.float16(0.5), **REFERENCE)
    for op in ["HannWindow", "HammingWindow", "BlackmanWindow"]:
        row(op, 17, i64(9), periodic=0)
    row("HammingWindow", 29, i64(9), **REFERENCE)
    row("DFT", 17, floats(2, 6, 3, 1), onesided=1)
    row("DFT", 17, floats(2, 3, 8, 2), axis=2, inverse=1)
    row("DFT", 20, floats(2, 6, 3, 2), i64(7))
    row("DFT", 20, floats(2, 101, 1), None, i64(1), **REFERENCE)
    row("STFT", 17, floats(2, 40, 1, low=-1, high=1), i64(4), floats(12, low=0, high=1))
    row("STFT", 17, floats(2, 40, low=-1, high=1), i64(4), floats(12, low=0, high=1))
    for length in [1, 2, 45, 62, 74]:
        row("DFT", 20, floats(2, length, 2, dtype=np.float64), **REFERENCE)
    row("MelWeightMatrix", 17, i64(6), i64(64), i64(8000), f32(100), f32(3500))


def strings():
    words = text(["The", "ÉCOLE", "Straße", "Привет", "ΑΒΓ", "the"])
    row("StringConcat", 20, WORDS, text(["!"]))
    row("StringSplit", 20, text([" a  b ", "", "c"]), outputs=2)
    row("StringSplit", 20, text(["a--b----c", "d"]), delimiter="--", maxsplit=2, outputs=2)
    lower = {"case_change_action": "LOWER", "locale": "C.UTF-8"}
    row("StringNormalizer", 10, words, stopwords=["THE"], **lower)
    subjects = text(["", "a", "ab", "abab", "b1", "é", "A_9", "a\nb", "aaa", "a.b", "12-345", "]"])
    for pattern in [
        *["", "(ab)*", "a|b\\d", ".", "\\w+", "[^a]+", "a{2,3}", "(?i)a_\\d", "(?s)a.b", "a.b"],
        *["^a+?$", "\\d{2}-\\d{3,}", "[[:alpha:]]+", "(?:a|)(?P<n>b)?", "a\\.b", "[]\\x61]"],
        *["(a*)*", "a\\b.\\bb", "\\Qa.b\\E", "(?m)a$\\n^b", "[\\D]", "\\x{e9}"],
    ]:
        row("RegexFullMatch", 20, subjects, pattern=pattern)
    for mode in ["TF", "IDF", "TFIDF"]:
        row(
            "TfIdfVectorizer",
            9,
            text([["a", "b", "a", "b"], ["c", "a", "c", "b"]]),
            mode=mode,
            pool_strings=["a", "c", "a", "b", "c", "c"],
            ngram_counts=[0, 2],
            ngram_indexes=[0, 1, 2, 3],
            weights=[0.5, 2.0, 3.0, 4.0],
            min_gram_length=1,
            max_gram_length=2,
            max_skip_count=1,
        )


for family in elementwise, casts, movement, indexing, reductions, sampling:
    family()
generators_and_signals()
strings()


@pytest.mark.parametrize(("op", "opset", "inputs", "attributes"), ROWS)
def test_agrees_with_the_oracle(op, opset, inputs, attributes):
    agree(op, opset, inputs, **attributes)
