"""The runtime's built-in functions, and the table of functions that hosts register."""

from __future__ import annotations

from . import _libraries, _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._dtype import Dtype

_functions: dict[str, _native.PackedFunc] = {}
_dtype_names: dict[_native.Dtype, Dtype] = {}
#: Each drops native objects that are only cached, and that `live` should not count.
cache_clearers: list[Callable[[], None]] = []


def call(name: str, *args: object) -> Any:
    """Calls `ferrule.NAME`."""
    if name not in _functions:
        _functions[name] = _native.lookup(f"ferrule.{name}")
    return _functions[name](*args)


def offer_plugins() -> None:
    """Shows the runtime this package's plug-ins, since it may be a copy that a JVM loaded first.

    Whatever may need one calls this. On import, it would add a tenth to the time.
    """
    try:  # noqa: SIM105 (contextlib is slow to import)
        call("add_plugin_folder", _libraries.FOLDER)
    except UnicodeEncodeError:  # It takes only UTF-8, but our own copy needs no telling.
        pass


def parse_dtype(dtype: object) -> _native.Dtype:
    """DLPack's form of a dtype's name, or of a NumPy dtype or scalar type."""
    name = getattr(dtype, "__name__", None) or getattr(dtype, "name", dtype)
    result: _native.Dtype = call("dtype", name)
    return result


def dtype_name(dtype: _native.Dtype) -> Dtype:
    """The name of a dtype in DLPack's form."""
    if dtype not in _dtype_names:
        from ._dtype import Dtype

        _dtype_names[dtype] = Dtype(call("dtype_name", *dtype))
    return _dtype_names[dtype]


def register_function(name: str, function: Callable[..., object] | None) -> None:
    """Lets modules look `function` up by `name`, in place of any earlier one. None removes it."""
    _native.register(name, function)


def lookup_function(name: str) -> _native.PackedFunc:
    """Returns the function that anyone in this process has registered under `name`."""
    return _native.lookup(name)


class Live(tuple[int, int]):
    """What the runtime holds at one moment: a pair of `objects` and `bytes`."""

    __slots__ = ()

    @property
    def objects(self) -> int:
        """The native objects alive, but for loaded libraries' modules and functions."""
        return self[0]

    @property
    def bytes(self) -> int:
        """The array memory that they own, and the native sizes of instances."""
        return self[1]

    def __repr__(self) -> str:
        return f"Live(objects={self.objects}, bytes={self.bytes})"


def live() -> Live:
    """Counts what the runtime holds now, to find leaks."""
    for clear in cache_clearers:
        clear()
    return Live(call("live"))
