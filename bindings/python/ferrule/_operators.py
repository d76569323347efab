"""NDArray's operators, comparisons and ufuncs, which NumPy computes.

The first use of one imports this module. NumPy may be missing: `==` has to work without it.
"""

from __future__ import annotations

import operator
from typing import Any, NoReturn

from ._ndarray import NDArray

try:
    import numpy
except ImportError:
    _NUMPY_TYPES: tuple[Any, ...] = ()
else:
    _NUMPY_TYPES = (numpy.ndarray, numpy.generic)

    class _Verdicts(numpy.ndarray):
        """What `==` gives where its truth is not its elements'. What is made from it is plain."""

        truth: bool | None = None

        def __bool__(self) -> bool:
            return super().__bool__() if self.truth is None else self.truth

        def __array_wrap__(self, array: Any, *_: object, **__: object) -> Any:
            return numpy.asarray(array)[()]

        def __reduce_ex__(self, protocol: Any) -> Any:
            return numpy.asarray(self).__reduce_ex__(protocol)

        def __repr__(self) -> str:
            return repr(numpy.asarray(self))


class _Incomparable:
    """What `==` gives where NumPy cannot compare. It has a truth, and any other use says why."""

    def __init__(self, truth: bool, reason: Exception) -> None:
        self._truth, self._type, self._message = truth, type(reason), str(reason)

    def __bool__(self) -> bool:
        return self._truth

    def __repr__(self) -> str:
        return repr(self._truth)

    def __array__(self, *_: object, **__: object) -> NoReturn:
        raise self._type(self._message)

    any = all = sum = mean = tolist = __array__


def unary(name: str, array: NDArray) -> Any:
    """The method `name` of NumPy's arrays."""
    return getattr(_plain(array), name)()


def binary(name: str, array: NDArray, other: object) -> Any:
    """The same with an operand. One that NumPy would take for an object has its own turn."""
    # `items += array` extends a list, unless the array offers to add them.
    if not _is_operand(array, other) or (name == "__radd__" and isinstance(other, list)):
        return NotImplemented
    return getattr(_plain(array), name)(_plain(other))


def in_place(name: str, array: NDArray, other: object) -> Any:
    """`+=` and the like. Where it declines, Python binds the name to the result of `+`."""
    plain = f"__{name[3:]}"
    has_own = getattr(type(array), plain) is not getattr(NDArray, plain)
    if has_own or not array.writable or array.dtype == "string":
        return NotImplemented
    return NotImplemented if binary(name, array, other) is NotImplemented else array


def equality(name: str, array: NDArray, other: object) -> Any:
    """`==` or `!=`. Containers ask for its truth, and must find each NDArray by its identity."""
    if isinstance(other, _NUMPY_TYPES):
        return getattr(operator, name)(_plain(array), other)
    if not _is_operand(array, other):
        return NotImplemented
    truth = (array is other) == (name == "__eq__")
    try:
        verdicts = getattr(operator, name)(_plain(array), _plain(other))
    except (ImportError, TypeError, ValueError) as reason:
        return _Incomparable(truth, reason)
    if numpy.ndim(verdicts) == 0:
        return numpy.bool_(truth) if array is other else verdicts
    if verdicts.size == 1 and not isinstance(other, NDArray):
        return verdicts
    verdicts = verdicts.view(_Verdicts)
    verdicts.truth = truth
    return verdicts


def contains(array: NDArray, value: object) -> bool:
    """Whether any element equals a value."""
    verdicts = array == value
    return bool(verdicts.any()) if isinstance(verdicts, _NUMPY_TYPES) else value in iter(array)


def ufunc(function: Any, method: str, inputs: tuple[object, ...], options: dict[str, Any]) -> Any:
    """Runs a ufunc on the arrays' own memory. An output that was given is returned as itself."""
    outputs = options.get("out", ())
    written = (*outputs, inputs[0]) if method == "at" else outputs
    if any(isinstance(each, NDArray) and each.dtype == "string" for each in written):
        raise TypeError("NumPy cannot write to a string array, of which it has only a copy")
    options = {name: _plain(each) for name, each in options.items()}
    if outputs:
        options["out"] = tuple(map(_plain, outputs))
    results = getattr(function, method)(*map(_plain, inputs), **options)
    if not outputs:
        return results
    pairs = zip(outputs, results if len(outputs) > 1 else (results,), strict=True)
    given = tuple(result if output is None else output for output, result in pairs)
    return given if len(given) > 1 else given[0]


def _is_operand(array: NDArray, other: object) -> bool:
    if isinstance(other, str):
        return not array.closed and array.dtype == "string"
    return isinstance(other, (int, float, complex, list, tuple, range, NDArray, *_NUMPY_TYPES))


def _plain(value: Any) -> Any:
    if not _NUMPY_TYPES:
        raise ImportError("an NDArray's operators need NumPy", name="numpy")
    return value.numpy() if isinstance(value, NDArray) else value
