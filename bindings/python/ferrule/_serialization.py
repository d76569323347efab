"""Values as bytes, in the runtime's format, and pickling on top of that."""

from __future__ import annotations

from . import _builtins, _native
from ._instance import Instance
from ._module import Module
from ._registry import own_type

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: The library of each generated package that has been imported, by the package's name.
packages: dict[str, Module] = {}

#: The format's magic, version and first tag. A module's contents follow, also for a function or
#: an instance.
_HEADER_SIZE = 13


def serialize(value: object, /) -> bytes:
    """Returns `value` as bytes that any of Ferrule's languages can restore.

    It may be a CPU array, a module, a model, a module's function, a scalar, an instance of a class
    with `.serial()`, or lists, tuples and dicts of those. A model carries its bytes, and a library
    is stored by its name and path.
    """
    return bytes(memoryview(_builtins.call("serialize", value)))


def deserialize(data: bytes | bytearray | memoryview, /) -> Any:
    """Returns the value that `serialize` stored. It may load a library, so `data` must be trusted.

    Equal models that are alive in one process share one instance.
    """
    _builtins.offer_plugins()
    return _builtins.call("deserialize", memoryview(data))


def deserialize_with(data: bytes, provider: Module) -> Any:
    """As `deserialize`, with a package's own library or plug-in in place of the usual one."""
    return _builtins.call("deserialize", memoryview(data), provider)


def reduce(wrapper: object) -> tuple[object, ...]:
    """The `__reduce__` of every wrapper."""
    restorer, args = _reduce_native(wrapper)
    if not isinstance(wrapper, Instance) or own_type(type(wrapper)):
        return restorer, args
    from ._copying import state_of
    from .spi import restore_as

    return restore_as, (type(wrapper), restorer, *args), state_of(wrapper)


def _reduce_native(wrapper: object) -> tuple[object, tuple[object, ...]]:
    try:
        data = serialize(wrapper)
    except TypeError as error:
        raise TypeError(f"cannot pickle this {type(wrapper).__name__}: {error}") from None
    if isinstance(wrapper, Module | _native.PackedFunc | Instance):
        # A packed library's path differs between machines, and its package's name does not.
        for package, library in packages.copy().items():
            if data.startswith(serialize(library)[_HEADER_SIZE:], _HEADER_SIZE):
                from .spi import restore

                return restore, (package, data)
    return deserialize, (data,)
