"""NDArray's operators, comparisons, ufuncs and dtype."""

import json
import operator
import pickle
import weakref

import ferrule
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

ARITHMETIC = [
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
]
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]


def native(values, dtype="float32"):
    return ferrule.asarray(values, dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), np.asarray(expected), strict=True)


@given(hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, max_side=3), st.data())
def test_operators_agree_with_numpy(shapes, data):
    a, b = (
        data.draw(hnp.arrays(np.int32, shape, elements=st.integers(1, 5)))
        for shape in shapes.input_shapes
    )
    x, y = ferrule.asarray(a), ferrule.asarray(b)
    for name in ARITHMETIC + COMPARISONS:
        apply = getattr(operator, f"__{name}__")
        for left, right in ((x, y), (x, b), (a, y)):
            assert_same(apply(left, right), apply(a, b))
        assert_same(apply(x, 3), apply(a, 3))
        assert_same(apply(3, x), apply(3, a))
    for apply in (operator.neg, operator.pos, abs, operator.invert, np.sqrt):
        assert_same(apply(x), apply(a))
    assert_same(divmod(x, y), divmod(a, b))


def test_comparisons_count(fx):
    ids = fx.ramp(4) - 1
    assert np.sum(ferrule.asarray(ids) == -1) == 1
    assert np.mean(fx.ramp(4) == native([0, 1, 0, 0])) == 0.5
    assert fx.ramp(3) @ fx.ramp(3) == 5
    assert native([2]) == 2 and native([2]) != 3 and native(2) == native(2)
    assert (native(["a", "b"], "string") == "b").tolist() == [False, True]
    assert 3 in native([[1, 2], [3, 4]]) and 5 not in native([1]) and None not in native([1])


def test_what_is_made_from_a_comparison_is_plain():
    verdicts = native([1, 2]) == native([1, 2])
    assert type(np.sum(verdicts)) is np.int64 and type(~verdicts) is np.ndarray
    assert verdicts.all() and verdicts[:1] and repr(verdicts) == "array([ True,  True])"
    assert type(pickle.loads(pickle.dumps(verdicts))) is np.ndarray
    with pytest.raises(ValueError, match="ambiguous"):
        bool(verdicts[:])
    with pytest.raises(ValueError, match="broadcast"):
        np.mean(native([1, 2]) == native([1, 2, 3]))


def test_containers_find_an_array_by_identity():
    closed = native([1, 2])
    closed.close()
    arrays = [native(each) for each in ([1, 2], [1, 2], [1], [1], [1, 2, 3], [], [np.nan], np.nan)]
    arrays += [closed, native(["a"], "string"), ferrule.NDArray.zeros(2, "float4_e2m1fn")]
    items = [None, "text", 7, (8, 9), [[7], []], *arrays]
    weak = weakref.WeakKeyDictionary((each, i) for i, each in enumerate(arrays))
    for i, array in enumerate(arrays):
        assert items.index(array) == 5 + i and items.count(array) == 1
        assert dict.fromkeys(arrays, i)[array] == weak[array] == i
        assert (array == None) is False and (array != None) is True  # noqa: E711
        assert (bool(array == array), bool(array != array)) == (True, False)
    assert native([1, 2]) not in items


def test_in_place():
    x = same = native([1, 2])
    x += 1
    x *= native([2, 3])
    assert x is same and x.tolist() == [4, 9]
    frozen = x.read_only()
    frozen += np.float32(1)
    assert (frozen.tolist(), x.tolist()) == ([5, 10], [4, 9])
    items = [0]
    items += x
    assert items == [0, 4, 9]


def test_another_type_has_its_turn():
    class Unit:
        def __rmul__(self, other):
            return "metres"

    assert native([1, 2]) * Unit() == "metres"
    with pytest.raises(TypeError, match="unsupported operand"):
        native([1]) + None


def test_a_subclass_keeps_its_own_arithmetic():
    class Tally(ferrule.NDArray):
        def __add__(self, other):
            return "own"

    x = Tally.__new__(Tally)
    x += 1
    assert x == "own"


def test_ufuncs_write_to_the_array():
    x = native([1, 4, 9])
    assert np.sqrt(x, out=x, where=native([True, True, False], "bool")) is x
    np.add.at(x, [0, 0], 1)
    assert x.tolist() == [3, 2, 9] and np.add.reduce(x) == 14
    whole, rest = np.divmod(x, 2, out=(None, x))
    assert rest is x and (whole.tolist(), x.tolist()) == ([1, 1, 4], [1, 0, 1])
    with pytest.raises(ValueError, match="read-only"):
        np.negative(x, out=x.read_only())
    words = native(["a"], "string")
    with pytest.raises(TypeError, match="string array"):
        np.add(words, words, out=words)


def test_masks():
    x = native([[1, -2], [-3, 4]])
    assert x[x < 0].tolist() == [-2, -3] and x[native([1], "int64"), 0].tolist() == [-3]
    x[x < 0] = 0
    assert x.tolist() == [[1, 0], [0, 4]]


def test_dtype_equals_numpys():
    names = ["bool", "int8", "uint16", "int64", "float16", "float32", "float64", "complex64"]
    for name in names:
        dtype = ferrule.NDArray.zeros(1, name).dtype
        assert np.zeros(1, dtype).dtype == name and dtype.itemsize == np.dtype(name).itemsize
        for other in names:
            for form in (other, np.dtype(other), np.dtype(other).type):
                assert (dtype == form, form == dtype) == (name == other,) * 2
                assert (dtype != form, form != dtype) == (name != other,) * 2
    assert ferrule.NDArray.zeros(1, "bfloat16").dtype == ml_dtypes.bfloat16
    assert native([1], "float64").dtype == float
    assert native([1]).dtype not in (np.dtype(">f4"), None, np.floating, dict)


def test_dtype_is_still_a_name():
    dtype = native([1]).dtype
    assert isinstance(dtype, str) and {"float32": 1}[dtype] == 1
    assert (repr(dtype), json.dumps(dtype)) == ("'float32'", '"float32"')
    assert type(pickle.loads(pickle.dumps(dtype))) is str


def test_without_numpy(run_program):
    run_program(
        """
        import sys
        a, b = fx.ramp(3), fx.ramp(3)
        assert a.dtype == "float32" and a.dtype != int and "numpy" not in sys.modules
        sys.modules["numpy"] = None
        assert [1, a, b].index(b) == 2 and a != b and 2 in a
        try:
            a * 2
        except ImportError as error:
            assert "NumPy" in str(error)
        else:
            raise AssertionError
        """
    )
