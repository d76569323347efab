"""ferrule.NDArray itself."""

import hashlib
import io

import ferrule
import numpy as np
import pytest
from ferrule import NDArray
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp


def grid():
    return ferrule.asarray([[0, 1, 2], [3, 4, 5]], "float32")


def test_properties():
    x = NDArray.zeros((2, 3), np.int16)
    assert (x.shape, x.strides, x.ndim, x.size, len(x)) == ((2, 3), (3, 1), 2, 6, 2)
    assert (x.dtype, x.device, x.writable, x.contiguous) == ("int16", "cpu", True, True)
    assert not x.transpose().contiguous
    assert not x.read_only().writable
    assert [row.tolist() for row in x] == [[0, 0, 0]] * 2


def test_bad_sizes():
    for shape in (-1, (2**40, 2**40), 2**70, [1] * 65):
        with pytest.raises((ValueError, OverflowError)):
            NDArray.zeros(shape)
    with pytest.raises(TypeError):
        NDArray.zeros(1.5)
    with pytest.raises(TypeError, match="floating"):
        NDArray.zeros(1, "floating")


def test_asarray():
    for value, dtype in ((True, "bool"), ([1], "int64"), ([[0.5]], "float64"), ("a", "string")):
        x = ferrule.asarray(value)
        assert (x.tolist(), x.dtype, x.writable) == (value, dtype, True)
    for numbers in ([1 + 2j, 3], 2j, [], [[], []], [[1j], [2]]):
        assert ferrule.asarray(numbers, "complex64").tolist() == numbers
    assert ferrule.asarray(b"ab").tolist() == [97, 98]
    with pytest.raises(OverflowError):
        ferrule.asarray([256], "uint8")
    with pytest.raises(TypeError, match="cast"):
        ferrule.asarray(np.zeros(1), "float32")


@given(hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5), st.data())
def test_views_agree_with_numpy(shape, data):
    expected = np.arange(np.prod(shape, dtype=int)).reshape(shape)
    actual = ferrule.from_dlpack(expected)
    for _ in range(4):
        key = data.draw(hnp.basic_indices(expected.shape, allow_newaxis=True))
        expected, actual = expected[key], actual[key]
        if not isinstance(expected, np.ndarray):
            assert actual == expected and type(actual) is int
            return
        order = data.draw(st.permutations(range(expected.ndim)))
        expected, actual = expected.transpose(order), actual.transpose(order)
        assert (actual.shape, actual.tolist()) == (expected.shape, expected.tolist())
        assert not expected.size or actual.numpy().ctypes.data == expected.ctypes.data


def test_bad_indices():
    for key in (2, -3, (0, 3), (0, 0, 0), (..., ...), 2**70):
        with pytest.raises(IndexError):
            grid()[key]
    for key in (1.0, [0], True, "a"):
        with pytest.raises(TypeError):
            grid()[key]
    assert grid()[:: 2**70, -(2**70) :].tolist() == [[0, 1, 2]]


def test_reshape_never_copies():
    x = grid()
    x.reshape(-1)[5] = 9
    assert x[1, 2] == 9
    with pytest.raises(ValueError, match="copy"):
        x.transpose().reshape(6)
    assert x.transpose().copy().reshape(6).tolist() == [0, 3, 1, 4, 2, 9]


def test_cast():
    assert ferrule.asarray([1.9, -1.0, 300.0]).cast("uint8").tolist() == [1, 0, 255]


def test_assignment():
    x = grid()
    x[0], x[1, 1:], x[:, 0] = 7, [8, 9], np.array([1, 2], np.float32)
    assert x.tolist() == [[1, 7, 7], [2, 8, 9]]
    with pytest.raises(ValueError, match="broadcast"):
        x[0] = [1, 2]
    with pytest.raises(TypeError, match="read-only"):
        x.read_only()[0, 0] = 1
    with pytest.raises(TypeError, match="float64"):
        x[0] = np.zeros(3)


def test_overlapping_assign():
    x = grid()
    x[...] = x[::-1, ::-1]
    assert x.tolist() == [[5, 4, 3], [2, 1, 0]]


def test_scalar_conversions():
    one = ferrule.asarray([2.5])
    assert (one.item(), float(one), int(one), bool(one)) == (2.5, 2.5, 2, True)
    with pytest.raises(ValueError, match="one element"):
        bool(grid())


def test_repr():
    assert repr(grid()[0]) == "NDArray([0.0, 1.0, 2.0], shape=(3,), dtype=float32)"
    assert repr(ferrule.asarray(0.1, "float32")) == "NDArray(0.1, shape=(), dtype=float32)"
    assert repr(ferrule.asarray(range(2000))).startswith("NDArray([0, 1, 2, ..., 1997, 1998, 1999]")
    assert len(repr(ferrule.asarray(np.broadcast_to(0, [2] * 40)))) < 20_000


def test_buffer_protocol():
    x = grid()
    view = memoryview(x.transpose())
    assert (view.format, view.shape, view.strides) == ("f", (3, 2), (4, 12))
    view[2, 1] = 9
    assert x[1, 2] == 9
    assert hashlib.sha256(x).digest() == hashlib.sha256(x.numpy().tobytes()).digest()
    with pytest.raises(BufferError, match="contiguous"):
        hashlib.sha256(x.transpose())
    with pytest.raises(TypeError, match="read-write"):
        io.BytesIO(bytes(4)).readinto(x.read_only())


def test_array_protocol():
    x = grid()
    assert np.shares_memory(x.__array__(), x.__array__(np.float32, copy=False))
    assert not np.shares_memory(x.__array__(), x.__array__(copy=True))
    assert x.__array__(np.int8).dtype == np.int8
    with pytest.raises(ValueError, match="copy"):
        x.__array__(np.int8, copy=False)


def test_npy_round_trip(tmp_path):
    path = tmp_path / "模 型.npy"
    grid().transpose().save(path)
    assert np.load(path).tolist() == grid().transpose().tolist()
    np.save(path, np.asfortranarray(grid().numpy().astype(">i4")))
    assert NDArray.load(path).tolist() == grid().tolist()
    np.save(path, grid())
    mapped = NDArray.load(path, mapped=True)
    assert (mapped.tolist(), mapped.writable) == (grid().tolist(), False)


def test_bad_npy(tmp_path):
    path = tmp_path / "x.npy"
    with pytest.raises(FileNotFoundError):
        NDArray.load(path)
    np.save(path, np.array([{}]))
    with pytest.raises(ferrule.Error, match="pickle"):
        NDArray.load(path)
