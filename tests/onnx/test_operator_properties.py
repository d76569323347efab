"""The general operators on many shapes and on edge values, against NumPy and Python."""

import math
import re
import sys
import unicodedata

import ml_dtypes
import numpy as np
import pytest
from conformance import load
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from onnx import TensorProto as Proto
from onnx import helper
from operators import f32, feeds_of, floats, i64, model_of, run, text

quick = settings(max_examples=80, derandomize=True, deadline=None, database=None)
shapes = st.lists(st.sampled_from([0, 1, 2, 3, 9, 17]), max_size=4).map(tuple)
dtypes = st.sampled_from([np.uint8, np.float16, np.float32, np.int64, np.complex128])


def counting(shape, dtype=np.float32):
    return (np.arange(math.prod(shape)) % 251).reshape(shape).astype(dtype)


def assert_equal(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@quick
@given(
    arrays.mutually_broadcastable_shapes(num_shapes=3, min_side=0, max_side=5, max_dims=5),
    st.sampled_from([np.float32, np.int32]),
)
def test_broadcasting_is_numpys(drawn, dtype):
    a, b, c = (counting(shape, dtype) for shape in drawn.input_shapes)
    assert_equal(run("Sub", 14, [a, b])[0], a - b)
    assert_equal(run("Greater", 13, [a, b])[0], a > b)
    assert_equal(run("Max", 13, [a, b, c])[0], np.maximum(np.maximum(a, b), c))
    assert_equal(run("Where", 16, [c % 2 == 0, a, -b])[0], np.where(c % 2 == 0, a, -b))


@quick
@given(shapes.filter(len), dtypes, st.data())
def test_transposing_and_slicing_are_numpys(shape, dtype, data):
    x = counting(shape, dtype)
    order = data.draw(st.permutations(range(x.ndim)))
    assert_equal(run("Transpose", 13, [x], perm=order)[0], x.transpose(order))
    steps = [data.draw(st.sampled_from([1, 2, -1, -4, 2**63 - 1, -(2**63)])) for _ in shape]
    starts = [data.draw(st.integers(-extent, 20)) for extent in shape]
    ends = [data.draw(st.integers(-20, 20)) for _ in shape]
    sliced = run("Slice", 13, [x, i64(starts), i64(ends), None, i64(steps)])[0]
    assert_equal(sliced, x[tuple(map(slice, starts, ends, steps))])


@quick
@given(shapes.filter(all), st.data())
def test_reductions_are_numpys(shape, data):
    x = counting(shape)
    axes = tuple(axis for axis in range(x.ndim) if data.draw(st.booleans()))
    for op, function in [("ReduceSum", np.sum), ("ReduceMax", np.max)]:
        [y] = run(op, 18, [x, i64(axes)], noop_with_empty_axes=1)
        assert_equal(y, function(x, axes, keepdims=True))


@quick
@given(st.lists(st.text("abcd", max_size=3), min_size=1, max_size=3), st.data())
def test_einsum_is_numpys(terms, data):
    labels = data.draw(st.permutations(sorted(set("".join(terms)))))
    equation = ",".join(terms) + "->" + "".join(labels[: data.draw(st.integers(0, 4))])
    extents = {"a": 2, "b": 5, "c": 1, "d": 3}
    inputs = [counting([extents[label] for label in term], np.int64) for term in terms]
    assert_equal(run("Einsum", 12, inputs, equation=equation)[0], np.einsum(equation, *inputs))


LARGE = floats(7, 301, 211)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "expected"),
    [
        ("Mul", [LARGE, LARGE[0, :, :1]], {}, lambda a, b: a * b),
        ("Relu", [LARGE], {}, lambda x: np.maximum(x, 0)),
        ("Cast", [LARGE], {"to": Proto.INT8}, lambda x: x.astype(np.int8)),
        ("Transpose", [LARGE], {"perm": [2, 0, 1]}, lambda x: x.transpose(2, 0, 1)),
        ("Concat", [LARGE, -LARGE], {"axis": 2}, lambda *x: np.concatenate(x, 2)),
        ("Gather", [LARGE, np.arange(300, 0, -1)], {"axis": 1}, lambda x, i: x[:, i]),
        ("ReduceMin", [LARGE, i64([1])], {"keepdims": 0}, lambda x, _: x.min(1)),
        ("ArgMax", [LARGE], {"axis": 1, "keepdims": 0}, lambda x: x.argmax(1)),
    ],
)
def test_threads_share_large_tensors_without_gaps(op, inputs, attributes, expected):
    model = load(model_of(op, 18, inputs, **attributes).SerializeToString(), threads=2)
    assert_equal(np.asarray(model.run(feeds_of(inputs))["y0"]), expected(*inputs))


def test_a_long_sum_stays_precise():
    [total] = run("ReduceSum", 13, [np.full(3_000_000, 0.1, np.float32)])
    assert total == pytest.approx(300_000, rel=1e-5)


def test_integer_overflow_wraps():
    lowest = i64([-(2**63)])
    assert_equal(run("Div", 14, [lowest, i64(-1)])[0], lowest)
    assert_equal(run("Mod", 13, [lowest, i64(-1)])[0], i64([0]))
    assert_equal(run("Abs", 13, [lowest])[0], lowest)
    assert_equal(run("Mul", 14, [np.uint16([65535])] * 2)[0], np.uint16([1]))


def test_floats_saturate_as_integers():
    [y] = run("Cast", 13, [f32([np.nan, 3e9, -np.inf, -1.9])], to=Proto.INT32)
    assert_equal(y, np.int32([0, 2**31 - 1, -(2**31), -1]))


@pytest.mark.parametrize(
    "name",
    ["float16", "bfloat16", "float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"],
)
def test_every_small_float_and_every_tie_converts_exactly(name):
    dtype = np.dtype(getattr(ml_dtypes, name, name))
    codes = np.arange(256**dtype.itemsize).astype(f"u{dtype.itemsize}").view(dtype)
    with np.errstate(invalid="ignore"):
        assert_equal(run("Cast", 24, [codes], to=Proto.FLOAT)[0], codes.astype(np.float32))
        values = np.unique(codes.astype(np.float64))
    values = values[np.isfinite(values)]
    ties = ((values[1:] + values[:-1]) / 2).astype(np.float32)
    x = np.concatenate([f32(values), ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    for source in [x, x.astype(np.float64)]:
        [y] = run("Cast", 24, [source], to=helper.np_dtype_to_tensor_dtype(dtype))
        assert y.tobytes() == x.astype(dtype).tobytes()


@quick
@given(st.lists(st.floats(), min_size=1))
def test_numbers_survive_a_trip_through_strings(numbers):
    [strings] = run("Cast", 13, [np.array(numbers)], to=Proto.STRING)
    assert_equal(run("Cast", 13, [strings], to=Proto.DOUBLE)[0], np.array(numbers))


def test_nan_sorts_last_and_wins_a_maximum():
    x = f32([1, np.nan, -np.inf, np.inf] * 10)
    assert run("TopK", 11, [x[:4], i64([4])], outputs=2)[1].tolist() == [1, 3, 0, 2]
    assert run("ArgMin", 13, [x])[0].tolist() == [1]
    assert np.isnan(run("ReduceMax", 18, [x])[0])


@pytest.mark.parametrize("action", ["LOWER", "UPPER"])
def test_case_changes_are_unicodes(action):
    change = getattr(str, action.lower())
    old = unicodedata.ucd_3_2_0  # Python's own version of Unicode varies.
    letters = [c for c in map(chr, range(sys.maxunicode // 8)) if old.category(c) in ("Lu", "Ll")]
    letters = [c for c in letters if len(change(c)) == 1 and old.category(change(c)) != "Cn"]
    [y] = run("StringNormalizer", 10, [text(letters)], case_change_action=action)
    assert y.tolist() == [change(c) for c in letters]


patterns = st.recursive(
    st.sampled_from(["a", "b", ".", "[^a]", "", "^", "$"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{}{}", "({}|{})", "({})*{}", "({})+?{}", "{}({})?", "({}){{1,2}}{}"]),
        inner,
        inner,
    ),
    max_leaves=6,
)


@quick
@given(patterns)
def test_regular_expressions_match_as_pythons_do(pattern):
    subjects = [f"{n:b}"[1:].replace("0", "a").replace("1", "b") for n in range(1, 32)]
    [y] = run("RegexFullMatch", 20, [text(subjects)], pattern=pattern)
    assert y.tolist() == [bool(re.fullmatch(pattern, subject)) for subject in subjects]


def test_a_regular_expression_never_backtracks():
    [y] = run("RegexFullMatch", 20, [text(["a" * 200_000])], pattern="(a|aa)*(a*)*b")
    assert y.tolist() == [False]


COUNT = 40_000


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "mean", "deviation"),
    [
        ("RandomUniform", [], {"shape": [COUNT], "low": 1.0, "high": 4.0}, 2.5, 0.75**0.5),
        ("RandomUniformLike", [np.zeros(COUNT)], {}, 0.5, 12**-0.5),
        ("RandomNormal", [], {"shape": [COUNT], "mean": -1.0, "scale": 0.5}, -1, 0.5),
        ("RandomNormalLike", [np.zeros(COUNT, int)], {"dtype": Proto.FLOAT}, 0, 1),
        ("Bernoulli", [np.full(COUNT, 0.2)], {}, 0.2, 0.4),
        ("Multinomial", [np.log(f32([[8, 1e-30, 2]]))], {"sample_size": COUNT}, 0.4, 0.8),
        ("Dropout", [np.ones(COUNT), f32(0.2), np.True_], {"seed": 3}, 1, 0.5),
    ],
)
def test_random_operators_draw_anew_from_their_distribution(
    op, inputs, attributes, mean, deviation
):
    model = model_of(op, 22, inputs, **{"seed": 3.0, **attributes}).SerializeToString()
    loaded, reloaded = load(model), load(model)
    first, second, again = (
        np.asarray(one.run(feeds_of(inputs))["y0"]) for one in (loaded, loaded, reloaded)
    )
    assert (first.mean(), first.std()) == pytest.approx((mean, deviation), abs=0.02)
    assert (first != second).any()
    assert_equal(again, first)


def test_the_weak_bins_of_a_constant_frame_have_a_phase():
    window = np.hanning(21)[:20].astype(np.float32)
    levels = floats(200, 1, low=0.001, high=0.1)
    [spectra] = run("STFT", 17, [np.tile(levels, 20), i64(5), window])
    expected = np.fft.rfft(levels.astype(np.float64) * window).real
    np.testing.assert_allclose(spectra[:, 0, :, 0], expected, rtol=1e-5)
