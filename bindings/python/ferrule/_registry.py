"""The Python class for each declared type: a user's, else a generated one, else a dynamic one."""

from __future__ import annotations

from . import _builtins, _libraries, _native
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
#: The classes whose base is another module's, each with its own module and the base's key.
_foreign: dict[type, tuple[Module, str]] = {}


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
    link_bases()


def derive_from_foreign(cls: type, module: Module, key: str) -> None:
    """Keeps a class derived from another module's, which may be loaded or generated only later."""
    _foreign[cls] = module, key
    link_bases()


def link_bases() -> None:
    """Gives those classes their bases as they are now."""
    for cls, (module, key) in _foreign.copy().items():
        base = _own_class(find_type(module, key))
        if cls.__base__ is not base:
            cls.__bases__ = (base,)


def mark_class(cls: type, type_: int, style: int = 0) -> None:
    """Tells a generated or dynamic class from its users' subclasses. Overrides get its style."""
    type.__setattr__(cls, "_ferrule_style", style)
    type.__setattr__(cls, "_ferrule_class", type_)


def own_type(cls: type) -> int:
    """The `ferrule_type` of such a class, or else 0."""
    type_: int = vars(cls).get("_ferrule_class", 0)
    return type_


def find_subclass(cls: type) -> _native.Handle | None:
    """See `_subclasses`, which only a constructor needs."""
    from . import _subclasses

    return _subclasses.find_subclass(cls)


def mark(cls: type, type_: int, fields: Sequence[str] | None = None) -> None:
    """Tells the native layer what to marshal the instances of an enum, a record or options as."""
    if fields is not None:
        type.__setattr__(cls, "_ferrule_fields", tuple(fields))
    type.__setattr__(cls, _libraries.TYPE_MARK, type_)


def find_class(type_: int) -> type:
    """The class for a `ferrule_type`."""
    from . import _reflection

    if type_ == 0:
        return Instance
    if known := classes.get(type_):
        return known
    declared, module = find_definition(type_)

    def best() -> type:
        chosen = _chosen.get(declared["key"]) if _reflection.is_class(declared) else None
        return chosen or _own_class(type_)

    # There is no lock to be held across a fork; a registration meanwhile just means another turn.
    while True:
        cls = best()
        _reflection.complete(cls, declared, module)
        classes[type_] = cls
        if cls is best():
            return cls


def find_type(module: Module, key: str) -> int:
    """The `ferrule_type` for a key: that of its definition, if another loaded module has that."""
    type_ = _native.module_type(module, key)
    if key not in describe(module).external or _native.declaration(type_)["external"]:
        return type_
    return _native.module_type(find_definition(type_)[1], key)


def find_definition(type_: int) -> tuple[Declared, Module]:
    """It notes the module's other types too, so that its signature is parsed once for them all."""
    if known := _definitions.get(type_):
        return known
    declared, module = _builtins.call("type", type_)
    for each in describe(module).types:
        if not each.get("external"):
            _definitions[_native.module_type(module, each["key"])] = each, module
    if not declared.get("external"):
        _definitions[type_] = declared, module
    return declared, module


def _own_class(type_: int) -> type:
    """The generated class for a type, else the dynamic one."""
    if known := _generated.get(type_) or _dynamic.get(type_):
        return known
    from . import _reflection

    declared, module = find_definition(type_)
    base = _own_class(find_type(module, declared["base"])) if "base" in declared else None
    cls = _dynamic.setdefault(type_, _reflection.create(type_, declared, module, base))
    if declared.get("base") in describe(module).external:
        derive_from_foreign(cls, module, declared["base"])
    return cls
