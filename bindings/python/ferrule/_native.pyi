"""The private native layer: the C interface, with wrappers and exceptions."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Generic, TypeAlias, TypeVar, final

from typing_extensions import Self, disjoint_base

from ._module import Module
from ._ndarray import NDArray

_T = TypeVar("_T")
_Item_co = TypeVar("_Item_co", covariant=True)

#: DLPack's code, bits and lanes.
Dtype: TypeAlias = tuple[int, int, int]

READ_ONLY: int
CONTIGUOUS: int
MAX_RANK: int
#: The bits of a style. style.hpp explains them.
NUMPY_ARRAYS: int
POLLS_SIGNALS: int
#: DLPack's types of device whose memory the CPU can read.
HOST_DEVICES: tuple[int, ...]

#: A method that passes its arguments, or the items of a sole dict, to `self._run`.
run_method: object

@disjoint_base
class Handle:
    """Owns a native object."""

    @property
    def closed(self) -> bool:
        """Whether this wrapper has been closed."""

    def close(self) -> None:
        """Ends this wrapper and the views taken from it. It never blocks."""

    def retain(self) -> Self:
        """Returns another owner of the native object, which closes on its own."""

    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...

@disjoint_base
class Object(Handle):
    """Owns an instance, by which it compares and hashes."""

    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

class Array(Handle):
    """Owns a native array."""

    def __buffer__(self, flags: int, /) -> memoryview: ...

@final
class PackedFunc(Handle):
    """A native function. Any callable becomes one when it is passed to native code."""

    def __new__(cls, callable: Callable[..., object], /) -> Self: ...
    def __call__(self, /, *args: object, **kwargs: object) -> Any: ...
    @property
    def signature(self) -> str:
        """The list of its overloads, as JSON."""

@final
class Stream(Handle, Generic[_Item_co]):
    """Items that C++ makes one at a time, for `for` and `async for`."""

    def __iter__(self) -> Self: ...
    def __next__(self) -> _Item_co: ...
    def __aiter__(self) -> Self: ...
    def __anext__(self) -> Coroutine[Any, Any, _Item_co]: ...

def connect(**hooks: object) -> None:
    """Supplies what the native layer needs of the Python one."""

def load(path: bytes, options: dict[str, object], /) -> Module: ...
def signature(owner: Handle, /) -> str: ...
def module_function(module: Handle, name: str, prototype: str | None, /) -> PackedFunc: ...
def module_type(module: Handle, key: str, /) -> int: ...
def declaration(type_: int, /) -> Any:
    """A type's entry in its module's signature."""

def share(source: Handle, target: Handle, /) -> None:
    """Makes the uninitialised `target` another owner of what `source` holds."""

def add_style(owner: Handle, style: int, /) -> None:
    """Adds to the style of a wrapper that no other thread has yet."""

def hold(argument: object, style: int, /) -> object:
    """Marshals an argument now, and gives what stands for it in a later call."""

def create_token() -> Handle: ...
def request_stop(token: Handle, /) -> None: ...
def call_with_token(token: Handle, function: Callable[[], _T], /) -> _T: ...
def lookup(name: str, /) -> PackedFunc: ...
def register(name: str, function: Callable[..., object] | None, /) -> None: ...
def cfunction(
    function: PackedFunc,
    name: str,
    doc: str,
    module_name: str,
    keywords: dict[str, str],
    constructs: bool,
    member: str,
    base: PackedFunc | None,
    /,
) -> Callable[..., Any]:
    """Makes a C function. `keywords` renames its keywords; if it `constructs`, it is `__init__`.

    A virtual method has its declared name as `member`, and its twin as `base`.
    """

def method(cfunction: Callable[..., object], /) -> Callable[..., Any]:
    """Makes a C function bind to instances, as a Python function does."""

def subclass(type_: int, overrides: dict[str, tuple[str, int]], /) -> Handle:
    """Calls `ferrule.subclass`, with the overriding attribute and style for each declared name."""

def describe(
    array: Array, /
) -> tuple[tuple[int, ...], tuple[int, ...], Dtype, tuple[int, int], int, int, int]:
    """An array's shape, strides, dtype, device, flags, stream and type."""

def zeros(dtype: Dtype, shape: Sequence[int], /) -> NDArray: ...
def view(
    array: Array, shape: Sequence[int], strides: Sequence[int], offset: int, flags: int, /
) -> NDArray: ...
def reshape(array: Array, shape: Sequence[int], /) -> NDArray: ...
def transpose(array: Array, axes: Sequence[int], /) -> NDArray: ...
def copy(array: Array, dtype: Dtype | None, /) -> NDArray: ...
def assign(target: Array, source: Array, /) -> None: ...
def get(array: Array, index: Sequence[int], /) -> Any: ...
def reinterpret(array: Array, dtype: Dtype, /) -> NDArray:
    """An array's memory, as another dtype of the same size."""

def round_trip(value: object, /) -> Any:
    """Marshals a value, and back."""

def from_buffer(producer: object, /) -> NDArray: ...
def from_capsule(capsule: object, /) -> tuple[NDArray, bool]:
    """The array in a DLPack capsule, and whether its producer says that it is a copy."""

def check_export(producer: object, array: Array, /) -> None:
    """Refuses what a tensor exported, if that memory is not its value."""

def to_capsule(array: Array, versioned: bool, copied: bool, as_cpu: bool, /) -> Any: ...
def load_array(path: bytes, mapped: bool, /) -> NDArray: ...
def save_array(array: Array, path: bytes, /) -> None: ...
