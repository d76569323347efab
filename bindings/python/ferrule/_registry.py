"""The Python class for each declared type: a user's, else a generated one, else a dynamic one."""

from __future__ import annotations

from . import _builtins, _native
from ._instance import Instance
from ._module import Module, describe
from ._ndarray import NDArray

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ._signature import Declared

#: The answers of `find_class`, which the native layer reads.
classes: dict[int, type] = {}

_chosen: dict[str, type] = {}
_generated: dict[int, type] = {}
_dynamic: dict[int, type] = {}
#: A module that declares types is never freed, so this keeps none alive.
_definitions: dict[int, tuple[Declared, Module]] = {}


def register_class(key: str, cls: type[NDArray | Instance] | None) -> None:
    """Makes native objects of the type `key`, such as `"imaging.Image"`, arrive as `cls`.

    `cls` derives from `NDArray` for an array class, else from `Instance`, and gains the native
    members that it lacks. Its `__init__` is not run for objects that arrive. None undoes this.
    """
    if cls is None:
        _chosen.pop(key, None)
    elif isinstance(cls, type) and issubclass(cls, NDArray | Instance) and cls not in _BASES:
        _chosen[key] = cls
    else:
        raise TypeError(f"expected a subclass of ferrule.NDArray or ferrule.Instance, got {cls!r}")
    classes.clear()


_BASES = (NDArray, Instance)


def register_generated(type_: int, cls: type) -> None:
    """Puts a generated class in place of any dynamic one."""
    _generated[type_] = cls
    classes.pop(type_, None)


def mark(cls: type, type_: int, fields: Sequence[str] | None = None) -> None:
    """Tells the native layer what to marshal an enum's or a record's instances as."""
    if fields is not None:
        type.__setattr__(cls, "_ferrule_fields", tuple(fields))
    type.__setattr__(cls, "_ferrule_type", type_)


def find_class(type_: int) -> type:
    """The class for a `ferrule_type`."""
    from . import _reflection

    if type_ == 0:
        return Instance
    if known := classes.get(type_):
        return known
    declared, module = _definitions.get(type_) or _find_definition(type_)

    def best() -> type | None:
        chosen = _chosen.get(declared["key"]) if _reflection.is_class(declared) else None
        return chosen or _generated.get(type_) or _dynamic.get(type_)

    # There is no lock to be held across a fork; a registration meanwhile just means another turn.
    while True:
        cls = best() or _dynamic.setdefault(type_, _reflection.create(type_, declared, module))
        _reflection.complete(cls, declared, module)
        classes[type_] = cls
        if cls is best():
            return cls


def _find_definition(type_: int) -> tuple[Declared, Module]:
    """It notes the module's other types too, so that its signature is parsed once for them all."""
    declared, module = _builtins.call("type", type_)
    for each in describe(module).types:
        if not each.get("external"):
            _definitions[_native.module_type(module, each["key"])] = each, module
    return declared, module
