"""Bad attributes, shapes and indices are errors: never a crash, a hang or a runaway allocation."""

import contextlib
import os
import random

import ferrule
import numpy as np
import pytest
from conformance import load
from onnx import TensorProto as Proto
from operators import f32, feeds_of, floats, i64, model_of, run, text
from test_operator_versions import ROWS as GOOD_ROWS

X = floats(2, 3, 4)
IMAGE = floats(1, 2, 5, 6)
HUGE = 2**62
ERRORS = (ferrule.Error, ValueError, IndexError, TypeError, MemoryError)
ROWS = []


def row(message, op, opset, *inputs, **attributes):
    ROWS.append(pytest.param(message, op, opset, inputs, attributes, id=f"{op}-{len(ROWS)}"))


row("do not broadcast", "Add", 14, X, floats(3))
row("do not broadcast", "Where", 16, X > 0, X, floats(5))
row("do not broadcast", "PRelu", 16, floats(4), X)
row("divided by zero", "Div", 14, i64([1, 2]), i64([1, 0]))
row("divided by zero", "Mod", 13, i64([1]), i64(0))
row("negative power", "Pow", 15, i64([0]), i64(-1))
row("direction", "BitShift", 11, np.uint8(1), np.uint8(1), direction="UP")
row("one number", "Clip", 13, X, f32([0, 1]))
row('"1,5" is not a number', "Cast", 13, text(["1,5"]), to=Proto.FLOAT)
row("not supported", "Cast", 21, X, to=Proto.INT4)
row("cannot be read as", "BitCast", 26, X, to=Proto.INT64)
row("cannot reshape", "Reshape", 14, X, i64([5, -1]))
row("cannot reshape", "Reshape", 14, X, i64([-1, -1]))
row("cannot reshape", "Reshape", 14, X, i64([-2, -12]))
row("cannot reshape", "Reshape", 14, X, i64([24, 1, 1, 0]))
row("overflows", "Reshape", 14, X, i64([HUGE, 4, -1]))
row("extent 1", "Squeeze", 13, X, i64([0]))
row("twice", "Unsqueeze", 13, X, i64([0, -5]))
row("twice", "Transpose", 13, X, perm=[0, 0, 1])
row("does not fit", "Transpose", 13, X, perm=[1, 0])
row("out of range", "Flatten", 13, X, axis=4)
row("cannot join", "Concat", 13, X, floats(2, 3, 5), axis=0)
row("cannot split", "Split", 13, X, i64([3, -1]), outputs=2)
row("cannot split", "Split", 13, X, axis=1, outputs=2)
row("must not be 0", "Slice", 13, X, i64([0]), i64([1]), i64([0]), i64([0]))
row("differ in length", "Slice", 13, X, i64([0, 0]), i64([1]))
row("cannot expand", "Expand", 13, f32([1]), i64([-1]))
row("negative", "Tile", 13, X, i64([1, -1, -1]))
row("does not divide", "DepthToSpace", 13, IMAGE, blocksize=2)
row("must be positive", "SpaceToDepth", 13, IMAGE, blocksize=0)
row("remove more", "Pad", 18, floats(3), i64([-2, -2]))
row("no elements", "Pad", 18, floats(0), i64([1, 1]), mode="edge")
row("index 2 is out of range", "Gather", 13, X, i64([0, 2]))
row("index -4 is out of range", "GatherElements", 13, X, i64([[[-4]]]), axis=1)
row("do not fit", "GatherElements", 13, X, i64([[[0] * 5]]))
row("index 3 is out of range", "GatherND", 13, X, i64([[0, 3]]))
row("do not fit", "GatherND", 13, X, i64([[0, 0, 0, 0]]))
row("index 9 is out of range", "ScatterND", 18, X, i64([[9]]), floats(1, 3, 4))
row("updates must have", "ScatterElements", 18, X, i64([[[0]]]), X)
row("do not fit a cache", "TensorScatter", 24, X, floats(2, 2, 4), i64([0, 2]))
row("out of range", "Compress", 11, floats(1), np.array([False, True]))
row("length 3 is not in", "ReverseSequence", 10, X, i64([1, 3, 1]))
row("must be positive", "OneHot", 11, i64([0]), i64(-1), f32([0, 1]))
row("cannot take 5", "TopK", 11, X, i64([5]), outputs=2)
row("axis 3 is out of range", "ReduceSum", 13, X, i64([3]))
row("is empty", "ArgMax", 13, floats(0, 2))
row("must not be 0", "Range", 11, i64(0), i64(1), i64(0))
row("too long", "Range", 11, i64(-HUGE), i64(HUGE), i64(1))
row("too long", "Range", 11, f32(0), f32(np.nan), f32(1))
row("2 terms for 1", "Einsum", 12, X, equation="a,b")
row("malformed", "Einsum", 12, X, equation="abc->d")
row("both the extents", "Einsum", 12, X, equation="aab")
row("square", "Det", 11, X)
row("target 3", "SoftmaxCrossEntropyLoss", 13, floats(1, 3), i64([3]))
row("must be positive", "Resize", 13, IMAGE, None, f32([1, 1, np.nan, 1]))
row("either scales or sizes", "Resize", 13, IMAGE)
row("empty shape", "Resize", 13, floats(0), None, None, i64([3]))
row("does not fit", "GridSample", 20, IMAGE, floats(1, 2, 2, 3))
row("batch index 1", "RoiAlign", 16, IMAGE, f32([[0, 0, 1, 1]]), i64([1]))
row("too many samples", "RoiAlign", 16, IMAGE, f32([[0, 0, 1e9, 1e9]]), i64([0]))
row("sampling_ratio", "RoiAlign", 16, IMAGE, f32([[0, 0, 1, 1]]), i64([0]), sampling_ratio=9999)
row("batch index -1", "MaxRoiPool", 7, IMAGE, f32([[-1, 0, 0, 1, 1]]), pooled_shape=[1, 1])
row("do not fit", "NonMaxSuppression", 11, X, X)
row("does not hold", "Col2Im", 18, X, i64([5, 5]), i64([1, 3]))
row("of shape", "QuantizeLinear", 13, X, f32([1, 2]))
row("not below the radix", "Pack", 29, np.uint8([8]), bits=3)
row("do not take", "Unpack", 29, np.uint8([8]), i64(9), bits=3)
row("must be positive", "DFT", 20, floats(1, 4, 1), i64(0))
row("cannot take frames", "STFT", 17, floats(1, 8, 1), i64(0), None, i64(4))
row("ratio", "Dropout", 13, X, f32(1), np.True_)
for pattern in ["(a", "a)", "[a", "*", "a**", "a{1001}", "(?=a)", "(a)\\1", "[z-a]", "\\q", "\\"]:
    row("the pattern has", "RegexFullMatch", 20, text(["a"]), pattern=pattern)
row("too many nested", "RegexFullMatch", 20, text(["a"]), pattern="(" * 100_000)
row("too many states", "RegexFullMatch", 20, text(["a"]), pattern="((a{999}){999}){999}")
row("not supported", "RegexFullMatch", 20, text(["a"]), pattern="\\p{Greek}")

TOO_LARGE = "overflows|too large|memory"
row(TOO_LARGE, "ConstantOfShape", 9, i64([2**25, 2**25]))
row(TOO_LARGE, "Expand", 13, f32([1]), i64([HUGE, HUGE]))
row(TOO_LARGE, "Tile", 13, X, i64([2**15] * 3))
row(TOO_LARGE, "Pad", 18, floats(3), i64([2**50, 0]), mode="reflect")
row(TOO_LARGE, "OneHot", 11, i64([0]), i64(2**50), f32([0, 1]))
row(TOO_LARGE, "Resize", 13, IMAGE, None, f32([1, 1, 1e7, 1e7]))
row(TOO_LARGE, "RandomNormal", 7, shape=[2**50])
row(TOO_LARGE, "HannWindow", 17, i64(2**50))


@pytest.mark.parametrize(("message", "op", "opset", "inputs", "attributes"), ROWS)
def test_is_an_error_that_names_the_cause(message, op, opset, inputs, attributes):
    with pytest.raises(ERRORS, match=message):
        run(op, opset, inputs, **attributes)


EXTREME_INTEGERS = [0, 1, -1, 2, -3, 7, 2**44, -(2**44), HUGE, 2**63 - 1, -(2**63)]
EXTREME_FLOATS = [0.0, -1.0, 1e-30, 1e30, -1e30, np.inf, np.nan]


def damaged(value, rng):
    """An input or an attribute with one number or one extent changed."""
    if isinstance(value, list):
        at = rng.randrange(len(value))
        return [*value[:at], *[damaged(value[at], rng)] * rng.choice([1, 1, 2]), *value[at + 1 :]]
    if isinstance(value, str):
        at = rng.randrange(len(value) + 1)
        return value[:at] + rng.choice("()[]{}*|\\.,->ai1") + value[at + rng.randrange(2) :]
    if isinstance(value, int | float):
        return rng.choice(EXTREME_INTEGERS if isinstance(value, int) else EXTREME_FLOATS)
    if not isinstance(value, np.ndarray | np.generic):
        return value
    array = np.array(value)
    if array.size and array.dtype in (np.int64, np.float32) and rng.random() < 0.6:
        numbers = EXTREME_INTEGERS if array.dtype == np.int64 else EXTREME_FLOATS
        array.flat[rng.randrange(array.size)] = rng.choice(numbers)
        return array
    shape = list(array.shape)
    at = rng.randrange(len(shape) + 1)
    shape[at : at + 1] = rng.choice([[], [0], [1], [5], [1, 2], [0, 2**40]])
    with contextlib.suppress(ValueError):  # NumPy has its own limit on shapes.
        return np.resize(array, shape) if array.size else np.empty([0, *shape], array.dtype)
    return array


def run_damaged(op, opset, inputs, attributes, rng):
    """Damages one or two of a node's arguments, and says whether it still ran."""
    arguments = {**dict(enumerate(inputs)), **attributes}
    arguments.pop("oracle", None)
    outputs = arguments.pop("outputs", 1)
    for key in rng.choices(list(arguments), k=rng.choice([1, 2])):
        arguments[key] = damaged(arguments[key], rng)
    inputs = [arguments.pop(i) for i in range(len(inputs))]
    model = model_of(op, opset, inputs, outputs, **arguments).SerializeToString()
    try:
        load(model).run(feeds_of(inputs))
    except ERRORS as error:
        assert str(error)
        return False
    return True


def test_damaged_arguments_give_a_result_or_an_error():
    rounds = int(os.environ.get("FERRULE_FUZZ_ROUNDS", "4"))
    rng = random.Random(rounds)
    ran = [run_damaged(*good.values, rng) for good in GOOD_ROWS for _ in range(rounds)]
    assert 0.2 < np.mean(ran) < 0.8
