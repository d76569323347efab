"""Types for annotations. Nothing needs them at run time."""

from __future__ import annotations

from array import array
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, TypeVar

if TYPE_CHECKING:
    import numpy
    from typing_extensions import Self

__all__ = [
    "ArrayLike",
    "ArrayLikeOf",
    "OnnxRunner",
    "Port",
    "SharedArray",
    "SharedArrayOf",
    "Timing",
]

_Scalar = TypeVar("_Scalar", bound="numpy.generic")
_Scalar_co = TypeVar("_Scalar_co", bound="numpy.generic", covariant=True)
_Element = TypeVar("_Element")
_Element_co = TypeVar("_Element_co", covariant=True)


class _DLPackProducer(Protocol):
    def __dlpack__(self) -> Any: ...


class _BufferProducer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


class _Convertible(Protocol):
    def __array__(self) -> Any: ...


class _Described(Protocol):
    @property
    def __array_interface__(self) -> Any: ...


class _Typed(Protocol[_Scalar_co]):
    def __array__(self) -> numpy.ndarray[Any, numpy.dtype[_Scalar_co]]: ...


class _Nested(Protocol[_Element_co]):
    """Sequences of sequences. A `str` is none, since it contains only strings."""

    def __iter__(self) -> Iterator[_Element_co | _Nested[_Element_co]]: ...
    def __contains__(self, item: object, /) -> bool: ...
    def index(self, item: Any, /) -> int: ...


if TYPE_CHECKING:
    _Buffer: TypeAlias = memoryview | bytearray | array[Any]
else:
    _Buffer = memoryview | bytearray | array

#: As SharedArray, for a NumPy scalar type. A checker can tell the dtype only of NumPy's own arrays.
SharedArrayOf: TypeAlias = _Typed[_Scalar] | _Buffer

#: As ArrayLike, for a NumPy scalar type and Python's type of its elements.
ArrayLikeOf: TypeAlias = _Typed[_Scalar] | _Nested[_Element] | _Buffer

#: What a writable array parameter takes: memory that can be shared.
SharedArray: TypeAlias = _DLPackProducer | _BufferProducer

#: What a read-only array parameter takes: also what has to be copied, such as nested lists.
ArrayLike: TypeAlias = SharedArray | _Convertible | _Described | Sequence[Any] | complex


class Port(Protocol):
    """An input or an output of a model."""

    @property
    def name(self) -> str:
        """Its name in the file."""

    @property
    def type(self) -> str:
        """Its whole type, such as `"float32[N, 3]"`."""

    @property
    def dtype(self) -> str | None:
        """Its dtype, if it is an array."""

    @property
    def shape(self) -> list[int | str | None] | None:
        """For each axis an extent, a symbol or None. It is None if the rank is unknown."""


class Timing(Protocol):
    """One node of a model's profile."""

    @property
    def node(self) -> str:
        """Its name."""

    @property
    def operator(self) -> str:
        """Its operator, after optimisation."""

    @property
    def seconds(self) -> float:
        """Its mean time in a run."""


class OnnxRunner(Protocol):
    """Runs one model again and again, on one thread at a time. A `key` is a position or a name."""

    def set_input(self, key: int | str, value: object) -> None:
        """Binds an input, which each run reads anew."""

    def set_output(self, key: int | str, buffer: SharedArray | None) -> None:
        """Binds an output to the caller's own array, or unbinds it."""

    def run(self) -> None:
        """Runs the model. It allocates the outputs that are not bound."""

    def output(self, key: int | str) -> Any:
        """Returns one output of the last run."""

    def results(self) -> dict[str, Any]:
        """Returns the outputs of the last run, by name."""

    def close(self) -> None:
        """Lets go of the model and of everything bound."""

    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
