"""Values as bytes, in the runtime's format, and pickling on top of that."""

from __future__ import annotations

from . import _runtime

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._module import Module


def serialize(value: object, /) -> bytes:
    """Returns `value` as bytes that any of Ferrule's languages can restore.

    It may be a CPU array, a module, a model, a module's function, a scalar, or lists, tuples and
    dicts of those. A model carries its bytes, and a library is stored by its name and path.
    """
    return bytes(memoryview(_runtime.call("serialize", value)))


def deserialize(data: bytes | bytearray | memoryview, /) -> Any:
    """Returns the value that `serialize` stored. It may load a library, so `data` must be trusted.

    Equal models that are alive in one process share one instance.
    """
    return restore(data, None)


def restore(data: bytes | bytearray | memoryview, plugin: Module | None) -> Any:
    """As `deserialize`, where a `plugin` is the one to load models with."""
    return _runtime.call("deserialize", memoryview(data), plugin)


def reduce(wrapper: object) -> tuple[object, ...]:
    """The `__reduce__` of every wrapper."""
    try:
        return deserialize, (serialize(wrapper),)
    except TypeError as error:
        raise TypeError(f"cannot pickle this {type(wrapper).__name__}: {error}") from None
