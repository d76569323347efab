"""Arrays on their way into native functions, and back."""

import array
import ctypes
import gc
import mmap
import weakref

import ferrule
import ml_dtypes
import numpy as np
import pytest

DTYPES = [np.dtype(code) for code in "?bBhHiIlLqQefdFD"]
DTYPES += [
    np.dtype(getattr(ml_dtypes, name)) for name in ("bfloat16", "float8_e4m3fnuz", "float8_e5m2")
]


def floats(*values):
    return np.array(values, np.float32)


def grid():
    return np.arange(6, dtype=np.float32).reshape(2, 3)


def misaligned():
    result = np.zeros(13, np.uint8)[1:].view(np.float32)
    result[:] = 1, 2, 3
    return result


def test_array_is_shared(fx):
    x = floats(1, 2, 3)
    for source in (x, memoryview(x), ferrule.from_dlpack(x), x.view(np.recarray)):
        assert fx.view_address(source) == fx.address(source) == x.ctypes.data
    assert fx.view_address(values=x) == fx.address(array=x) == x.ctypes.data


def test_array_result(fx):
    ramp = fx.ramp(4)
    assert type(ramp) is ferrule.NDArray
    for shared in (np.from_dlpack(ramp), np.asarray(ramp), ramp.numpy()):
        assert (shared.tolist(), shared.dtype) == ([0, 1, 2, 3], np.float32)
        assert shared.ctypes.data == fx.address(ramp)
    assert fx.matmul(grid(), grid().T).tolist() == (grid() @ grid().T).tolist()
    assert np.asarray(fx.ramp(0)).shape == (0,)


def test_array_written_in_place(fx):
    image = grid()
    fx.scale(image, factor=3.0)
    assert image.tolist() == (3 * grid()).tolist()


def test_strided_array(fx):
    assert fx.flatten(grid()[:, ::-1]) == [2, 1, 0, 5, 4, 3]
    image = grid()
    fx.scale(image.T[::-2])
    assert image.tolist() == [[0, 1, 4], [6, 4, 10]]


def test_strides_that_are_not_whole_elements(fx):
    field = np.array([(0, 1), (0, 2)], [("tag", "u1"), ("x", "f4")])["x"]
    assert fx.sum(field) == 3
    with pytest.raises(TypeError, match="'values'"):
        fx.fill(field, 0)


def test_high_rank_and_many_arrays(fx):
    deep = np.arange(4, dtype=np.float32).reshape([1] * 30 + [2, 2])
    assert fx.flatten(deep.T) == [0, 2, 1, 3]
    assert [each.tolist() for each in fx.echo_arrays([floats(i) for i in range(20)])] == [
        [i] for i in range(20)
    ]


def test_wrong_dtype(fx):
    with pytest.raises(TypeError, match=r"scale: argument 'image'.*float32.*int64"):
        fx.scale(np.zeros((2, 2), np.int64))
    for dtype in ("M8[s]", "S3", "V4", "g", [("x", "f4")]):
        with pytest.raises(TypeError, match=r"sum: argument 'values'.*dtype"):
            fx.sum(np.zeros(2, dtype))


def test_wrong_rank(fx):
    with pytest.raises(TypeError, match=r"'image'.*rank 2"):
        fx.scale(floats(1))
    assert fx.item(np.array(2.5)) == fx.item(2.5) == 2.5


def test_named_extents(fx):
    with pytest.raises(ValueError, match=r"'b'.*k = 3"):
        fx.matmul(grid(), grid())
    with pytest.raises(ValueError, match="'point'"):
        fx.first_of_three(floats(1, 2))


def test_contiguous_parameter(fx):
    x = floats(3, 9, 4)
    assert fx.dense_address(x) == x.ctypes.data != fx.dense_address(x[::2])
    assert fx.norm(x[::2]) == 5
    with pytest.raises(TypeError, match="strided"):
        fx.fill(x[::2], 0)


def test_misaligned_array(fx):
    assert fx.sum(misaligned()) == 6
    with pytest.raises(TypeError, match="misaligned"):
        fx.fill(misaligned(), 0)


def test_read_only_array(fx):
    x = floats(1, 2, 3)
    x.flags.writeable = False
    assert (fx.sum(x), fx.view_address(x)) == (6, x.ctypes.data)
    for again in (x, fx.echo_array(x), fx.constant_ramp(3)):
        with pytest.raises(TypeError, match="read-only"):
            fx.fill(again, 0)
        assert not np.from_dlpack(again).flags.writeable
        assert not np.asarray(again).flags.writeable


def test_broadcast_array_is_never_writable(fx):
    repeated = np.lib.stride_tricks.as_strided(floats(1, 2), (2, 2), (0, 4))
    assert fx.flatten(repeated) == [1, 2, 1, 2]
    with pytest.raises(TypeError, match="'image'"):
        fx.scale(repeated)


def test_every_dtype(fx):
    for dtype in DTYPES:
        x = np.array([[0, 1], [2, 3]]).astype(dtype).T
        echoed = fx.echo_array(x)
        back = np.asarray(echoed)
        assert (echoed.dtype, back.dtype, back.ctypes.data) == (dtype.name, dtype, x.ctypes.data)
        # The runtime carries 8-bit floats, but does not read them.
        assert (back if "float8" in dtype.name else echoed).tolist() == x.tolist()
    assert fx.flatten(np.array([0x3FC0], np.uint16).view(ml_dtypes.bfloat16)) == [1.5]
    assert fx.sum_complex(np.array([1 + 2j, 3j], np.complex64)) == (1, 5)


def test_other_byte_order(fx):
    swapped = floats(1, 2).astype(np.dtype("f4").newbyteorder())
    for source in (swapped, memoryview(swapped)):
        with pytest.raises(TypeError, match="byte order"):
            fx.sum(source)


def test_masked_array(fx):
    with pytest.raises(TypeError, match="filled"):
        fx.sum(np.ma.array(floats(1, 2), mask=[0, 1]))


def test_buffer_producers(fx):
    for values in (array.array("f", [1, 2]), (ctypes.c_float * 2)(1, 2)):
        fx.fill(values, 4)
        assert list(values) == [4, 4]
    with mmap.mmap(-1, 2) as mapped:
        mapped[1] = 7
        assert fx.last_byte(mapped) == fx.last_byte(b"\0\7") == fx.last_byte(bytearray([7])) == 7


def test_kept_buffer_cannot_be_resized(fx):
    values = array.array("f", [1, 2])
    with memoryview(values) as view:
        fx.keep(view)
    with pytest.raises(BufferError):
        values.append(3)
    assert fx.kept_sum() == 3
    fx.drop_kept()
    values.append(3)


def test_what_must_be_copied_is_read_only(fx):
    class Column:
        def __array__(self):
            return floats(1, 2)

    for source in ([1, 2.0], (1, 2), Column()):
        assert fx.sum(source) == 3
        with pytest.raises(TypeError, match="'values'"):
            fx.fill(source, 0)
    with pytest.raises(ValueError, match="ragged"):
        fx.flatten([[1], [2, 3]])


def test_what_dlpack_refuses_is_converted(fx):
    class Column:
        null_count = 0

        def __init__(self, convert):
            self.__array__ = convert

        def __dlpack__(self, **_):
            raise TypeError("not for DLPack")

    column = Column(lambda: floats(1, 2))
    assert fx.sum(column) == 3
    with pytest.raises(TypeError, match="read-only"):
        fx.fill(column, 0)
    with pytest.raises(TypeError, match="not for DLPack"):
        ferrule.from_dlpack(column)
    with pytest.raises(TypeError, match="not for DLPack"):
        fx.sum(Column(lambda: 1 / 0))
    column.null_count = 1
    with pytest.raises(TypeError, match="fill_null"):
        fx.sum(column)


def test_array_interface(fx):
    class Described:
        def __init__(self, typestr, data, **more):
            self.__array_interface__ = {"shape": (2,), "typestr": typestr, "data": data, **more}

    assert fx.last_byte(Described("|u1", b"\1\7")) == 7
    assert not ferrule.asarray(Described("|u1", bytearray(2))).writable
    assert bytes(ferrule.asarray(Described("|b1", b"\0\xff"))) == b"\0\1"
    with pytest.raises(TypeError, match="mask"):
        fx.last_byte(Described("|u1", b"\1\7", mask=np.array([True, False])))


@pytest.mark.full
@pytest.mark.filterwarnings("error")
def test_pyarrow(fx):
    import pyarrow as pa

    assert fx.exclaim(pa.array(["a", "é", "b"])[1:]).tolist() == ["é!", "b!"]
    for values in ([True, False, True], [1.5, 2.5]):
        for column in (pa.array(values), pa.chunked_array([values])):
            array = fx.echo_array(column)
            assert (array.tolist(), array.writable) == (values, False)
    for values in ([1, None], [True, None], ["a", None]):
        with pytest.raises(TypeError, match="fill_null"):
            fx.echo_array(pa.array(values))
    with pytest.raises(TypeError):
        fx.echo_array(pa.array([1], pa.timestamp("ns")))


@pytest.mark.full
def test_pillow(fx):
    from PIL import Image

    image = Image.new("RGB", (2, 1), (1, 2, 3))
    assert (fx.pixel_sum(image), fx.echo_array(image).writable) == (12, False)
    assert ferrule.asarray(Image.new("1", (2, 1), 1)).cast("int32").tolist() == [[1, 1]]


def test_string_array(fx):
    words = ["", "a\0b", "😀"]
    for source in (words, np.array(words), np.array(words, object), ferrule.asarray(words)):
        loud = fx.exclaim(source)
        assert loud.tolist() == np.asarray(loud).tolist() == [f"{word}!" for word in words]
    with pytest.raises(BufferError, match="string"):
        np.from_dlpack(loud)
    with pytest.raises(TypeError, match="string"):
        fx.exclaim(np.array(["a", 1], object))


def test_device_array(fx):
    remote = fx.device_array(4, stream=0x70)
    assert (remote.device, remote.__dlpack_device__()) == ("ext_dev:3", (12, 3))
    assert fx.device_info(remote) == (0x1000, 3, 0x70)
    assert "ext_dev:3" in repr(remote)
    reads = (fx.sum, memoryview, np.asarray, ferrule.NDArray.tolist, lambda array: array[0])
    for read in reads:
        with pytest.raises(TypeError, match="ext_dev"):
            read(remote)
    with pytest.raises(TypeError, match="device"):
        fx.device_info(floats(1))


def test_kept_array(fx):
    for drop in (fx.drop_kept, fx.drop_kept_on_thread):
        x = floats(1, 2)
        watcher = weakref.ref(x)
        fx.keep(x)
        x[0] = 5
        del x
        gc.collect()
        assert fx.kept_sum() == 7
        drop()
        assert watcher() is None


def test_overloads(fx):
    assert fx.which(floats(1)) == "float32 vector"
    assert fx.which(x=grid()) == "float32 matrix"
    assert fx.which(np.zeros(1)) == "float64 vector"
    assert fx.which(floats(1), 1) == "two arguments"
    with pytest.raises(TypeError, match="which"):
        fx.which(np.zeros(1, np.int8))


@pytest.mark.full
def test_array_larger_than_2_gib(fx):
    large = np.zeros(2**31 + 8, np.uint8)
    large[-1] = 7
    assert fx.last_byte(large) == fx.last_byte(memoryview(fx.echo_array(large))) == 7
