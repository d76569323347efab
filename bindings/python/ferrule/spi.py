"""What generated wrappers call. It is not for use by hand, and it only ever grows."""

from __future__ import annotations

from . import _libraries, _members, _module, _native, _registry, _serialization
from ._errors import Error, UnknownNameError
from ._instance import Instance
from ._members import StaticProperties

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Coroutine, Sequence
    from typing import Any, ClassVar, TypeVar

    from typing_extensions import Self

    _Class = TypeVar("_Class", bound=type)
    _T = TypeVar("_T")

__all__ = [
    "VERSION",
    "Binder",
    "ModelSource",
    "PackedModel",
    "StaticProperties",
    "load",
    "load_operators",
    "require",
    "restore",
    "restore_as",
]

#: Rises when this module gains something.
VERSION = 2


def require(version: int, package: str, /) -> None:
    """Refuses a package that was generated for a later runtime."""
    if version > VERSION:
        raise ImportError(
            f"{package} needs version {version} of ferrule.spi, but this is version {VERSION}: "
            "upgrade the ferrule package"
        )


def load(package: str, wrapper: str, payload: str, /, *, numpy: bool = False) -> Binder:
    """Loads the library `payload`, which lies beside the file `wrapper` of `package`.

    With `numpy`, the package's arrays arrive as NumPy's.
    """
    library = _serialization.packages[package] = _module.load(_libraries.beside(wrapper, payload))
    return Binder(package, library, numpy=numpy)


def restore(package: str, data: bytes, /) -> Any:
    """Unpickles the library of `package`, or a function or instance of it, wherever it is."""
    __import__(package)
    if package not in _serialization.packages:
        raise Error(f"cannot unpickle from {package}: it is not a package that Ferrule generated")
    return _serialization.deserialize_with(data, _serialization.packages[package])


def restore_as(cls: type[Instance], restorer: Callable[..., Any], /, *args: object) -> Instance:
    """Unpickles an instance, in a class of its user's."""
    from ._copying import rewrap

    return rewrap(cls, restorer(*args))


def load_operators(package: str, /) -> Binder:
    """Loads the ONNX plug-in's eager operators."""
    return Binder(package, _module.onnx_plugin()["ops"]())


class Binder:
    """Binds one package's names to its module, and checks that the two still agree.

    A function is given by its declared `name` and the `prototypes` of its overloads. `header` is
    its Python name and parameters, and `keywords` maps any of those to their declared names. A
    static function's name starts with that of its class, which is how pickle finds it.
    """

    def __init__(self, package: str, module: _module.Module, /, *, numpy: bool = False) -> None:
        self._package = package
        self._module = module
        self._style = _style(numpy)
        _native.add_style(module, self._style)

    def function(
        self,
        name: str,
        header: str,
        prototypes: Sequence[str],
        doc: str,
        keywords: dict[str, str] | None = None,
        /,
    ) -> Any:
        """Returns a function."""
        return self._cfunction(name, header, prototypes, doc, keywords, None)

    def method(
        self,
        name: str,
        header: str,
        prototypes: Sequence[str],
        doc: str,
        keywords: dict[str, str] | None = None,
        /,
    ) -> Any:
        """Returns a method, or a constructor if the header is that of `__init__`."""
        return _native.method(self.function(name, header, prototypes, doc, keywords))

    def virtual(
        self,
        name: str,
        header: str,
        prototypes: Sequence[str],
        doc: str,
        keywords: dict[str, str] | None = None,
        /,
    ) -> Any:
        """Returns a method that a subclass may override."""
        try:
            base = self._module[f"{name}.base"]
        except UnknownNameError:
            raise self._stale(f"{name!r} is not virtual") from None
        return _native.method(self._cfunction(name, header, prototypes, doc, keywords, base))

    def asynchronous(self, function: Any, name: str, /) -> Any:
        """Returns the async form of a function or a method, whose qualified name is `name`."""
        return _members.asynchronous(function, name, self._style)

    def constant(self, name: str, prototype: str, /) -> Any:
        """Returns the value of a module's constant."""
        return _checked(self._module, name, prototype)()

    def static_property(
        self, name: str, getter: str | None, setter: str | None, doc: str, /
    ) -> Any:
        """Returns a property or a constant of a class itself. See `StaticProperties` too."""
        get, set_ = (_checked(self._module, name, f) if f else None for f in (getter, setter))
        return _members.StaticProperty(name, get, set_, _dedent(doc))

    def property(self, name: str, getter: str | None, setter: str | None, doc: str, /) -> Any:
        """Returns a property, from its accessors' prototypes."""
        get, set_ = (
            self.method(name, "accessor()", [each], "") if each else None
            for each in (getter, setter)
        )
        return property(get, set_, doc=_dedent(doc))

    def enum(self, key: str, /, *names: str) -> Callable[[_Class], _Class]:
        """Registers an IntEnum or an IntFlag, whose members were declared as `names`.

        Members go by name: if the module numbers them otherwise, the enum is made anew.
        """
        from enum import Flag

        from ._signature import member_values

        def register(cls: Any) -> Any:
            type_ = self._type(key)
            values = member_values(_native.declaration(type_))
            if gone := [name for name in names if name not in values]:
                raise self._stale(f"{key!r} has no value {gone[0]!r}")
            members = dict(zip(cls.__members__, map(values.get, names), strict=True))
            if members != cls.__members__:
                doc = cls.__doc__
                cls = cls.__base__(cls.__name__, members, module=cls.__module__)
                cls.__doc__ = doc

            def missing(value: object) -> None:
                if new := [name for name in values if values[name] == value]:
                    raise ValueError(*self._stale(f"{key!r} has a new value {new[0]!r}").args)

            if Flag in cls.__mro__:
                cls.__invert__ = _members.invert_flags
            else:
                cls._missing_ = staticmethod(missing)
            cls.__reduce_ex__ = _reduce_by_name
            _registry.mark(cls, type_)
            return self._register(key, cls)

        return register

    def record(self, key: str, /, *names: str) -> Callable[[_Class], _Class]:
        """Registers a dataclass, whose fields were declared as `names`."""

        def register(cls: Any) -> Any:
            type_ = self._type(key)
            if tuple(each["name"] for each in _native.declaration(type_)["fields"]) != names:
                raise self._stale(f"the fields of {key!r} have changed")
            _registry.mark(cls, type_, cls.__match_args__)
            return self._register(key, cls)

        return register

    def options(self, key: str, /, *names: str) -> Callable[[_Class], _Class]:
        """Makes options of a class whose annotations were declared as `names`, and registers it."""
        from . import _options

        def register(cls: _Class) -> _Class:
            type_ = self._type(key)
            known = {each["name"] for each in _native.declaration(type_)["fields"]}
            if gone := [name for name in names if name not in known]:
                raise self._stale(f"{key!r} has no option {gone[0]!r}")
            spelt = dict(zip(cls.__annotations__, names, strict=True))
            _options.define(cls, type_, spelt, self._style)
            return self._register(key, cls)

        return register

    def exception(self, key: str, /) -> Callable[[_Class], _Class]:
        """Registers a class of exceptions."""
        return lambda cls: self._register(key, cls)

    def declare(self, key: str, extending: Sequence[str] = (), /) -> Callable[[_Class], _Class]:
        """Registers a subclass of Instance or NDArray.

        Its methods in `extending` fall back on their bases' of the same names.
        """

        def register(cls: _Class) -> _Class:
            type_ = self._type(key)
            _registry.mark_class(cls, type_, self._style)
            _members.settle(
                cls, [name for name in vars(cls) if callable(vars(cls)[name])], extending
            )
            if base := _native.declaration(type_).get("base"):
                _members.disinherit(cls)
                if cls.__base__ is Instance:
                    _registry.derive_from_foreign(cls, self._module, base)
            return self._register(key, cls)

        return register

    def _register(self, key: str, cls: _Class) -> _Class:
        _registry.register_generated(self._type(key), cls)
        return cls

    def _cfunction(
        self,
        name: str,
        header: str,
        prototypes: Sequence[str],
        doc: str,
        keywords: dict[str, str] | None,
        base: _native.PackedFunc | None,
    ) -> Callable[..., Any]:
        overloads = [_checked(self._module, name, each) for each in prototypes]
        function = overloads[0] if len(overloads) == 1 else self._module[name]
        identifier = header.partition("(")[0]
        # Python matches the header in a doc with the last part of the function's name.
        doc = f"{header[identifier.rfind('.') + 1 :]}\n--\n\n{_dedent(doc)}"
        constructs, member = identifier == "__init__", name.rpartition(".")[2]
        return _native.cfunction(
            function, identifier, doc, self._package, keywords or {}, constructs, member, base
        )

    def _type(self, key: str) -> int:
        if type_ := _native.module_type(self._module, key):
            return type_
        raise self._stale(f"there is no type {key!r}")

    def _stale(self, detail: str) -> Error:
        return Error(
            f"module {self._module.name!r} does not match its wrapper; "
            f"generate the wrapper again: {detail}"
        )


class ModelSource:
    """The model `payload` beside the file `wrapper`, and the `prototype` of its `run`.

    `plugin` is the package's own plug-in, or None for the installed one. With `numpy`, outputs
    arrive as NumPy's arrays.
    """

    def __init__(
        self,
        wrapper: str,
        payload: str,
        plugin: str | None,
        prototype: str,
        /,
        *,
        numpy: bool = False,
    ) -> None:
        self._style = _style(numpy)
        self._path = _libraries.beside(wrapper, payload)
        self._plugin_path = plugin and _libraries.beside(wrapper, plugin)
        self._prototype = prototype

    def _plugin(self) -> _module.Module:
        return _module.load(self._plugin_path) if self._plugin_path else _module.onnx_plugin()


class PackedModel:
    """The base of a generated model class, which sets `_source` and calls `_run`.

    Its pickle carries the model's bytes, and equal copies in one process share one instance.
    """

    _source: ClassVar[ModelSource]

    def __init__(self, **options: object) -> None:
        """Loads the model."""
        self._adopt(self._source._plugin()["load"](self._source._path, **options))

    def __getstate__(self) -> tuple[bytes, dict[str, object]]:
        others = {key: item for key, item in vars(self).items() if key not in ("_model", "_run")}
        return _serialization.serialize(self._model), others

    def __setstate__(self, state: tuple[bytes, dict[str, object]], /) -> None:
        data, others = state
        self._adopt(_serialization.deserialize_with(data, self._source._plugin()))
        vars(self).update(others)

    def _adopt(self, model: _module.OnnxModel) -> None:
        self._model = model
        self._run = _checked(model, "run", self._source._prototype)
        _native.add_style(self._run, self._source._style)

    def _run_async(self, results: Callable[..., _T], /, *args: object) -> Coroutine[Any, Any, _T]:
        from . import _async

        run = self._run.retain()
        return _async.start(lambda *held: results(*run(*held).values()), args, {}, 0)

    @property
    def untyped(self) -> _module.OnnxModel:
        """The same model as `ferrule.load` gives it, with `inputs`, `outputs` and `runner`."""
        return self._model

    @property
    def closed(self) -> bool:
        """Whether the model has been closed."""
        return self._run.closed

    def close(self) -> None:
        """Ends the model, which is freed after its last run. It never blocks."""
        self._run.close()
        self._model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _style(numpy: bool) -> int:
    if not numpy:
        return 0
    import numpy as _  # noqa: F401 (the native layer only looks for it)

    return _native.NUMPY_ARRAYS


def _dedent(doc: str) -> str:
    """A doc without the indentation that its closing quotes have."""
    text, _, margin = doc.rpartition("\n")
    return text.replace(f"\n{margin}", "\n") if text and not margin.strip() else doc


def _reduce_by_name(member: Any, _protocol: object) -> tuple[object, ...]:
    cls = type(member)
    if member._name_ in cls.__members__:
        return getattr, (cls, member._name_)
    from functools import reduce
    from operator import or_

    parts = [each for each in cls.__members__.values() if each and each in member]
    if parts and reduce(or_, parts) == member:
        return reduce, (or_, parts)
    return cls, (int(member),)


def _checked(module: _module.Module, name: str, prototype: str) -> _native.PackedFunc:
    try:
        return _native.module_function(module, name, prototype)
    except UnknownNameError as error:
        raise Error(str(error)) from None
