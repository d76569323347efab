"""Turns the Python objects that the native layer does not know into ones that it does, and back."""

from __future__ import annotations

import os
import sys

from . import _builtins, _native
from ._ndarray import NDArray

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import timedelta
    from typing import Any

_STRINGS = '{"kind":"array","dtype":"string"}'
_DLPACK_VERSION = (1, 3)
#: Their arrays are immutable, but their DLPack tensors do not say so.
_IMMUTABLE_PRODUCERS = ("jax", "jaxlib", "pyarrow", "tensorflow")


class Seconds(float):
    """What the native layer marshals as a duration."""

    __slots__ = ()


def from_dlpack(source: object, /, *, copy: bool | None = None) -> NDArray:
    """Returns an array over the memory that a DLPack producer or capsule offers.

    With `copy=True` it is a copy, and with `copy=False` a producer that would copy is refused.
    """
    if type(source).__name__ == "PyCapsule":
        array, copied = _native.from_capsule(source)
    elif not hasattr(source, "__dlpack__"):
        raise TypeError(f"{type(source).__name__} does not support DLPack; see ferrule.asarray")
    elif _has_shortcut(source):
        array, copied = _native.round_trip(source), False
    else:
        options = {"copy": False} if copy is False else {}
        array, copied = _from_capsule(_export(source, **options), source)
    if copied and copy is False:
        raise BufferError("the producer made a copy, in spite of copy=False")
    return array.copy() if copy else array


def asarray(source: object, /, dtype: object = None) -> NDArray:
    """Returns an array that shares a DLPack or buffer producer's memory, or copies nested lists.

    A list's elements must fit `dtype`, and an array must have it already: see `NDArray.cast`.
    """
    name = None if dtype is None else _builtins.dtype_name(_builtins.parse_dtype(dtype))
    value: Any = memoryview(source) if isinstance(source, bytes) else source
    if not isinstance(value, list | tuple | complex):
        value = _native.round_trip(value)
    if isinstance(value, NDArray):
        if name not in (None, value.dtype):
            raise TypeError(f"expected an array of {name}, got one of {value.dtype}; see cast()")
        return value
    if "complex" in (name or "") or isinstance(value, complex):
        return _from_complex(value).cast(name or "complex128")
    if isinstance(value, list | tuple):
        return _from_lists(value, name).copy()
    return _from_lists([value], name).reshape(()).copy()


def adapt(value: Any) -> object:
    """An equal of `value` that marshals natively, a callable, an iterator, or NotImplemented."""
    if numpy := sys.modules.get("numpy"):
        if isinstance(value, numpy.ndarray):
            return _from_numpy(value, numpy)
        if isinstance(value, numpy.generic):
            # The item of a time may be an int, in a unit that it does not name.
            item = value.item()
            if value.dtype.kind in "mM":
                return item if hasattr(item, "total_seconds") else numpy.asarray(value)
            return item if type(item) in (bool, int, float) else numpy.asarray(value)
    if isinstance(value, complex):
        return complex(value.real, value.imag)
    if isinstance(value, type):
        return value
    if hasattr(value, "__dlpack__"):
        return _from_producer(value)
    try:
        buffer = memoryview(value)
    except TypeError:
        return _adapt_protocol(value)
    return _native.from_buffer(buffer)


def make_duration(seconds: float) -> timedelta:
    """Python's form of a duration, to the nearest microsecond."""
    from datetime import timedelta

    if not abs(seconds) < timedelta.max.total_seconds():
        raise OverflowError(f"a duration of {seconds} seconds is out of range for a timedelta")
    return timedelta(seconds=seconds)


def to_numpy(array: NDArray) -> object:
    """NumPy's form of an array, unless it is on a device or its dtype is not NumPy's own."""
    if array.dtype == "string":
        copy = array.numpy()
        copy.flags.writeable = False
        return copy
    if array.__dlpack_device__()[0] not in _native.HOST_DEVICES:
        return array
    try:
        memoryview(array).release()
    except BufferError:
        return array
    return array.numpy()


def next_async(stream: _native.Stream[object]) -> object:
    """See `_async`, which is slow to import."""
    from . import _async

    return _async.next_item(stream)


def _adapt_protocol(value: Any) -> object:
    from collections import UserString
    from collections.abc import Iterable, Mapping, Sequence, Set

    if (datetime := sys.modules.get("datetime")) and isinstance(value, datetime.timedelta):
        return Seconds(value.total_seconds())
    if (array := _convert(value)) is not None:
        return array
    if hasattr(value, "__index__"):
        return value.__index__()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence | Set):
        return str(value) if isinstance(value, UserString) else list(value)
    if callable(value):
        return value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    return iter(value) if isinstance(value, Iterable) else NotImplemented


def _convert(value: Any) -> NDArray | None:
    """The array that NumPy's protocols give. It may be a copy, in which a write would be lost."""
    if hasattr(value, "__array__"):
        return asarray(value.__array__()).read_only()
    if (interface := getattr(value, "__array_interface__", None)) is None:
        return None
    if interface.get("mask") is not None:
        raise TypeError("a masked array would lose its mask; fill it first")
    from types import SimpleNamespace

    import numpy

    # Pillow copies the whole image each time that it is asked, and its true is 255.
    array = numpy.asarray(SimpleNamespace(__array_interface__=interface, owner=value))
    return asarray(array.view("u1").astype(bool) if array.dtype == bool else array).read_only()


def _has_shortcut(producer: object) -> bool:
    """Whether the native layer reads a DLPack producer without calling `__dlpack__`."""
    numpy_array = getattr(sys.modules.get("numpy"), "ndarray", NDArray)
    has_table = hasattr(type(producer), "__dlpack_c_exchange_api__")
    return has_table or isinstance(producer, (NDArray, numpy_array))


def _export(producer: Any, **options: bool) -> object:
    try:
        return producer.__dlpack__(max_version=_DLPACK_VERSION, **options)
    except TypeError as error:
        # A producer from before DLPack 1.0 takes no such keyword. A subclass is a real refusal.
        if type(error) is not TypeError:
            raise
        return producer.__dlpack__()


def _from_capsule(capsule: object, producer: Any) -> tuple[NDArray, bool]:
    array, copied = _native.from_capsule(capsule)
    # A proxy hands out the method of the tensor behind it.
    _native.check_export(getattr(producer.__dlpack__, "__self__", producer), array)
    is_immutable = type(producer).__module__.partition(".")[0] in _IMMUTABLE_PRODUCERS
    return array.read_only() if is_immutable else array, copied


def _from_producer(producer: Any) -> NDArray:
    """A producer's own memory, or else a read-only copy."""
    try:
        capsule = _export(producer)
    except (BufferError, TypeError) as refusal:
        # Arrow would turn them into NaN, and integers into floats.
        if getattr(producer, "null_count", 0):
            raise TypeError("the array has nulls; call fill_null() first") from refusal
        try:
            converted = _convert(producer)
        except Exception as error:
            raise refusal from error
        if converted is None:
            raise
        return converted
    array, copied = _from_capsule(capsule, producer)
    return array.read_only() if copied else array


def _from_numpy(array: Any, numpy: Any) -> NDArray:
    """The arrays that cannot be read from NumPy's struct. A copy is read-only."""
    dtype = array.dtype
    if isinstance(array, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
        raise TypeError("a masked array would lose its mask; call filled() first")
    if dtype.kind in "OTU":
        # A text model's every call comes here, so it takes the shortest way.
        flat = _builtins.call("cast", numpy.asarray(array).ravel().tolist(), _STRINGS)
        return _native.reshape(flat, array.shape).read_only()
    if not dtype.isnative:
        raise TypeError(
            "the array's byte order is not this machine's; "
            "call astype(array.dtype.newbyteorder('=')) first"
        )
    try:
        native = _builtins.parse_dtype(dtype)
    except (TypeError, ValueError):
        native = None
    is_long_double = dtype.type in (numpy.longdouble, numpy.clongdouble)
    if native is None or native[1] != 8 * dtype.itemsize or is_long_double:
        raise TypeError(f"arrays of dtype {dtype} cannot be passed to native code")
    if any(n > 1 and s % dtype.itemsize for n, s in zip(array.shape, array.strides, strict=True)):
        array = array.copy()
        array.flags.writeable = False
    if dtype.isbuiltin != 2:
        return _native.from_buffer(array)
    # An extension's dtype, such as bfloat16, has no buffer format.
    return _native.reinterpret(_native.from_buffer(array.view(f"u{dtype.itemsize}")), native)


def _from_lists(lists: object, dtype: str | None) -> NDArray:
    type_ = f'{{"kind": "array", "dtype": {_builtins.call("literal", dtype)}}}'
    array: NDArray = _builtins.call("cast", lists, type_)
    return array


def _from_complex(value: object) -> NDArray:
    """A number or nested lists as complex128."""

    def split(item: Any, depth: int) -> object:
        if isinstance(item, list | tuple) and depth < _native.MAX_RANK:
            return [split(each, depth + 1) for each in item]
        return (item.real, item.imag) if hasattr(item, "imag") else (item, 0.0)

    parts = _from_lists(split(value, 0), "float64")
    array = NDArray.zeros(parts.shape[:-1] if parts.size else parts.shape, "complex128")
    if array.size:
        memoryview(array).cast("B")[:] = bytes(parts)
    return array
