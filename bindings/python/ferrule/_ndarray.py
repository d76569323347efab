"""The array type."""

from __future__ import annotations

import os
import sys

from . import _builtins, _indexing, _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any, SupportsIndex, TypeVar

    from numpy.typing import NDArray as NumpyArray

    from ._dtype import Dtype

    _Class = TypeVar("_Class", bound=type)

_CPU = (1, 0)
#: `repr` shows this many entries at each end of a long axis, and about this many in all.
_EDGE, _SHOWN = 3, 1000
#: The methods that are NumPy's.
OPERATORS = {"__contains__"}


def _merged_into_base(cls: _Class) -> _Class:
    """Moves a class's members to its native base, whose instances are far cheaper to make."""
    base: Any = cls.__base__
    for name, member in vars(cls).items():
        if name not in ("__dict__", "__module__"):
            setattr(base, name, member)
    merged: _Class = base
    return merged


def _operator(kind: str, name: str) -> Callable[..., Any]:
    """A method that calls `kind` in `_operators`, which is slow to import."""

    def method(self: NDArray, /, *operands: object) -> Any:
        from . import _operators

        return getattr(_operators, kind)(f"__{name}__", self, *operands)

    method.__name__ = method.__qualname__ = f"__{name}__"
    OPERATORS.add(method.__name__)
    return method


def _arithmetic(name: str) -> tuple[Callable[..., Any], Callable[..., Any], Callable[..., Any]]:
    """An operator, its reflection, and its form in place."""
    forms = _operator("binary", name), _operator("binary", f"r{name}")
    return *forms, _operator("in_place", f"i{name}")


@_merged_into_base
class NDArray(_native.Array):
    """An n-dimensional array that native code, NumPy and any DLPack consumer can share.

    Indexing, `reshape`, `transpose` and `read_only` give views, which share its memory and are
    closed with it. A dtype is given by its name, or as a NumPy dtype.

    Operators, comparisons and ufuncs need NumPy, and give its arrays. The truth of `a == b` for two
    NDArrays that have axes is `a is b`, so that lists and dicts can find them: use `.all()`.
    """

    def __init__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(
            f"{type(self).__name__} has no constructor; see NDArray.zeros and ferrule.asarray"
        )

    @staticmethod
    def zeros(shape: int | Sequence[int], dtype: object = "float32") -> NDArray:
        """Returns a new array of zeros, or of empty strings."""
        return _native.zeros(_builtins.parse_dtype(dtype), _indexing.integers([shape], "an extent"))

    @staticmethod
    def load(path: str | os.PathLike[str], *, mapped: bool = False) -> NDArray:
        """Reads a `.npy` file, or maps it read-only."""
        return _native.load_array(os.fsencode(path), mapped)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a `.npy` file, which appears whole or not at all."""
        _native.save_array(self, os.fsencode(path))

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
        return _native.describe(self)[0]

    @property
    def strides(self) -> tuple[int, ...]:
        """The step along each axis, in elements (NumPy counts bytes)."""
        return _native.describe(self)[1]

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        count = 1
        for extent in self.shape:
            count *= extent
        return count

    @property
    def dtype(self) -> Dtype:
        """The elements' type: a name such as `"float32"` or `"string"`, equal to NumPy's dtype."""
        return _builtins.dtype_name(_native.describe(self)[2])

    @property
    def device(self) -> str:
        """Where the memory is, such as `"cpu"` or `"cuda:0"`."""
        kind, number = device = self.__dlpack_device__()
        return "cpu" if device == _CPU else f"{_builtins.call('device_name', kind)}:{number}"

    @property
    def writable(self) -> bool:
        """Whether the elements may be written."""
        return not _native.describe(self)[4] & _native.READ_ONLY

    @property
    def contiguous(self) -> bool:
        """Whether the elements are dense and in row-major order."""
        return bool(_native.describe(self)[4] & _native.CONTIGUOUS)

    def reshape(self, *shape: SupportsIndex | Sequence[SupportsIndex]) -> NDArray:
        """Returns a view with another shape, of which one extent may be -1. It never copies."""
        return _native.reshape(self, _indexing.integers(shape, "an extent"))

    def transpose(self, *axes: SupportsIndex | Sequence[SupportsIndex]) -> NDArray:
        """Returns a view with its axes in that order, or reversed if none is given."""
        order = _indexing.integers(axes, "an axis")
        if any(abs(axis) > _native.MAX_RANK for axis in order):
            raise IndexError(f"the axes {order} are out of range for an array of rank {self.ndim}")
        return _native.transpose(self, order)

    def read_only(self) -> NDArray:
        """Returns a view that cannot be written."""
        return _native.view(self, self.shape, self.strides, 0, _native.READ_ONLY)

    def copy(self) -> NDArray:
        """Returns a contiguous, writable copy."""
        return _native.copy(self, None)

    def cast(self, dtype: object) -> NDArray:
        """Returns a copy of another dtype. Integers wrap; floats truncate and saturate."""
        return _native.copy(self, _builtins.parse_dtype(dtype))

    def numpy(self) -> NumpyArray[Any]:
        """Returns a NumPy array that shares this memory and keeps it alive. Strings are copied."""
        import numpy

        try:
            return numpy.asarray(memoryview(self))
        except BufferError:
            if self.dtype == "string":
                return numpy.array(self.tolist(), dtype=object).reshape(self.shape)
            return _extended_numpy(self)

    def tolist(self) -> Any:
        """Returns the elements as nested lists, or the one element of an array of rank 0."""
        shape = self.shape
        if self.dtype.startswith(("complex", "bcomplex")):
            reals = memoryview(bytes(self.cast("complex128"))).cast("d").tolist()
            return _nest(map(complex, reals[::2], reals[1::2]), shape)
        if self.dtype in _MEMORYVIEW_DTYPES:
            return memoryview(self).tolist()
        flat = self.copy().reshape(self.size)
        return _nest((_native.get(flat, [i]) for i in range(self.size)), shape)

    def item(self) -> Any:
        """Returns the one element of an array of size 1."""
        if self.size != 1:
            raise ValueError(f"an array of shape {self.shape} is not one element")
        return self.reshape(()).tolist()

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __getitem__(self, key: object) -> Any:
        """Returns a view by NumPy's basic indexing, or an element for a position on each axis.

        With a mask or another array in the key, it returns NumPy's copy.
        """
        key = key if isinstance(key, tuple) else (key,)
        if any(map(_is_array, key)):
            return self.numpy()[key]
        shape = self.shape
        if not _indexing.selects_element(key, len(shape)):
            return _select(self, key)
        element = _native.get(self, list(map(_indexing.position, key, range(len(key)), shape)))
        return complex(*element) if isinstance(element, tuple) else element

    def __setitem__(self, key: object, value: object) -> None:
        """Writes an element, a list or an array of this dtype, repeated to fill the selection."""
        from ._adapt import asarray

        key = key if isinstance(key, tuple) else (key,)
        if any(map(_is_array, key)):
            self.__array__(copy=False)[key] = asarray(value, self.dtype).numpy()
            return
        target = _select(self, key)
        source = asarray(value, self.dtype)
        strides = _indexing.broadcast(source.shape, source.strides, target.shape)
        _native.assign(target, _native.view(source, target.shape, strides, 0, _native.READ_ONLY))

    __add__, __radd__, __iadd__ = _arithmetic("add")
    __sub__, __rsub__, __isub__ = _arithmetic("sub")
    __mul__, __rmul__, __imul__ = _arithmetic("mul")
    __matmul__, __rmatmul__, __imatmul__ = _arithmetic("matmul")
    __truediv__, __rtruediv__, __itruediv__ = _arithmetic("truediv")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _arithmetic("floordiv")
    __mod__, __rmod__, __imod__ = _arithmetic("mod")
    __pow__, __rpow__, __ipow__ = _arithmetic("pow")
    __lshift__, __rlshift__, __ilshift__ = _arithmetic("lshift")
    __rshift__, __rrshift__, __irshift__ = _arithmetic("rshift")
    __and__, __rand__, __iand__ = _arithmetic("and")
    __or__, __ror__, __ior__ = _arithmetic("or")
    __xor__, __rxor__, __ixor__ = _arithmetic("xor")
    __divmod__, __rdivmod__ = _operator("binary", "divmod"), _operator("binary", "rdivmod")
    __neg__, __pos__ = _operator("unary", "neg"), _operator("unary", "pos")
    __abs__, __invert__ = _operator("unary", "abs"), _operator("unary", "invert")
    __lt__, __le__ = _operator("binary", "lt"), _operator("binary", "le")
    __gt__, __ge__ = _operator("binary", "gt"), _operator("binary", "ge")
    __eq__, __ne__ = _operator("equality", "eq"), _operator("equality", "ne")
    __hash__ = object.__hash__

    def __contains__(self, value: object, /) -> bool:
        from . import _operators

        return _operators.contains(self, value)

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: object, **options: Any) -> Any:
        from . import _operators

        return _operators.ufunc(ufunc, method, inputs, options)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NumpyArray[Any]:
        result = self.numpy()
        converts = dtype is not None and result.dtype != dtype
        if copy is False and (converts or self.dtype == "string"):
            raise ValueError("NumPy cannot have this array without a copy")
        return result.astype(dtype) if converts else result.copy() if copy else result

    def __dlpack_device__(self) -> tuple[int, int]:
        return _native.describe(self)[3]

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Returns a DLPack capsule, as the array API standard specifies."""
        _, _, _, device, _, own_stream, _ = _native.describe(self)
        target = device if dl_device is None else tuple(dl_device)
        as_cpu = target == _CPU and device[0] in _native.HOST_DEVICES
        if target != device and not as_cpu:
            raise BufferError(f"the array is on {self.device}, and cannot move to another device")
        _check_stream(device, own_stream, stream)
        versioned = max_version is not None and max_version[0] >= 1
        try:
            return _native.to_capsule(self.copy() if copy else self, versioned, bool(copy), as_cpu)
        except (TypeError, ValueError) as error:
            if self.closed:  # By another thread, since it was described.
                raise
            raise BufferError(str(error)) from None

    def __repr__(self) -> str:
        name = type(self).__name__
        if self.closed:
            return f"<closed {name}>"
        details = f"shape={self.shape}, dtype={self.dtype}"
        if self.device != "cpu":
            details += f", device={self.device}"
        try:
            return f"{name}({_preview(self[...], _SHOWN) if self.size else '[]'}, {details})"
        except TypeError:  # The runtime carries devices and dtypes whose elements it cannot read.
            return f"{name}({details})"


_MEMORYVIEW_DTYPES = {"bool", "float32", "float64"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def _is_array(index: Any) -> bool:
    numpy_array = getattr(sys.modules.get("numpy"), "ndarray", NDArray)
    return isinstance(index, (NDArray, numpy_array)) and index.ndim > 0


def _select(array: NDArray, key: tuple[object, ...]) -> NDArray:
    return _native.view(array, *_indexing.select(array.shape, array.strides, key), 0)


def _nest(elements: Iterator[Any], shape: Sequence[int]) -> Any:
    return [_nest(elements, shape[1:]) for _ in range(shape[0])] if shape else next(elements)


def _preview(array: NDArray, budget: int) -> str:
    if not array.shape:
        element = array.tolist()
        return f"{element:.7g}" if array.dtype == "float32" and element % 1 else repr(element)
    extent = len(array)
    edge = extent if array.size <= budget else _EDGE if budget >= 2 * _EDGE else 1
    shown = range(extent) if extent <= 2 * edge else [*range(edge), *range(-edge, 0)]
    if budget == 0:
        return "[...]"
    parts = [_preview(array[i, ...], budget // len(shown)) for i in shown]
    if len(shown) < extent:
        parts.insert(edge, "...")
    return f"[{', '.join(parts)}]"


def _extended_numpy(array: NDArray) -> NumpyArray[Any]:
    """A NumPy array of a dtype that only ml_dtypes gives it."""
    import importlib

    _, bits, lanes = _native.describe(array)[2]
    try:
        dtype = getattr(importlib.import_module("ml_dtypes"), array.dtype, None)
    except ImportError:
        raise TypeError(
            f"NumPy has no {array.dtype}: install ml_dtypes, or call cast() first"
        ) from None
    if dtype is None or lanes != 1 or bits % 8:
        raise TypeError(f"NumPy has no {array.dtype}")
    unsigned = _native.reinterpret(array, _builtins.parse_dtype(f"uint{bits}"))
    result: NumpyArray[Any] = unsigned.numpy().view(dtype)
    return result


def _check_stream(device: tuple[int, int], own: int, wanted: Any) -> None:
    """Refuses a consumer's stream that would have to wait for ours, since we link no GPU API."""
    if wanted == -1 or (wanted is None and device[0] in _native.HOST_DEVICES):
        return
    if device[0] == _CPU[0]:
        raise ValueError("the stream must be None for an array on the CPU")
    # None, 0 and 1 all stand for a device's default stream.
    if max(wanted or 0, 1) != max(own, 1):
        raise BufferError(
            f"the array belongs to stream {own:#x}: "
            "make that the current one, or synchronise and pass stream=-1"
        )
