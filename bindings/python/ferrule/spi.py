"""What generated wrappers call. It is not for use by hand, and it only ever grows."""

from __future__ import annotations

import os

from . import _module, _native, _registry, _runtime
from ._errors import Error, UnknownNameError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar

    from typing_extensions import Self

    _Class = TypeVar("_Class", bound=type)

#: Rises when this module gains something.
VERSION = 1


def require(version: int, package: str) -> None:
    """Refuses a package that was generated for a later runtime."""
    if version > VERSION:
        raise ImportError(
            f"{package} needs version {version} of ferrule.spi, but this is version {VERSION}: "
            "upgrade the ferrule package"
        )


def load(package: str, wrapper: str, payload: str) -> Binder:
    """Loads the library `payload`, which lies beside the file `wrapper` of `package`."""
    return Binder(package, _module.load(_beside(wrapper, payload)))


def load_operators(package: str) -> Binder:
    """Loads the ONNX plug-in's eager operators."""
    return Binder(package, _module.onnx_plugin()["ops"]())


class Binder:
    """Binds one package's names to its module, and checks that the two still agree.

    A function is given by its declared `name` and the `prototypes` of its overloads. `header` is
    its Python name and parameters, and `keywords` maps any of those to their declared names.
    """

    def __init__(self, package: str, module: _module.Module) -> None:
        self._package = package
        self._module = module

    def function(
        self,
        name: str,
        header: str,
        prototypes: Sequence[str],
        doc: str,
        keywords: dict[str, str] | None = None,
    ) -> Any:
        """Returns a function."""
        overloads = [_checked(self._module, name, each) for each in prototypes]
        function = overloads[0] if len(overloads) == 1 else self._module[name]
        identifier = header.partition("(")[0]
        doc = f"{header}\n--\n\n{_dedent(doc)}"
        constructs = identifier == "__init__"
        return _native.builtin(function, identifier, doc, self._package, keywords or {}, constructs)

    def method(
        self,
        name: str,
        header: str,
        prototypes: Sequence[str],
        doc: str,
        keywords: dict[str, str] | None = None,
    ) -> Any:
        """Returns a method, or a constructor if the header is that of `__init__`."""
        return _native.method(self.function(name, header, prototypes, doc, keywords))

    def property(self, name: str, getter: str | None, setter: str | None, doc: str) -> Any:
        """Returns a property, from its accessors' prototypes."""
        get, set_ = (
            self.function(name, "accessor()", [each], "") if each else None
            for each in (getter, setter)
        )
        return property(get, set_, doc=_dedent(doc))

    def enum(self, key: str, *names: str) -> Callable[[_Class], _Class]:
        """Registers an IntEnum, whose members were declared as `names`."""

        def register(cls: Any) -> Any:
            type_ = self._type(key)
            values = {each["name"]: each["value"] for each in _entry(type_)["values"]}
            if [values.get(name) for name in names] != list(cls.__members__.values()):
                raise self._stale(f"the values of {key!r} have changed")
            _registry.mark(cls, type_)
            return self.declare(key)(cls)

        return register

    def record(self, key: str, *names: str) -> Callable[[_Class], _Class]:
        """Registers a dataclass, whose fields were declared as `names`."""

        def register(cls: Any) -> Any:
            type_ = self._type(key)
            if tuple(each["name"] for each in _entry(type_)["fields"]) != names:
                raise self._stale(f"the fields of {key!r} have changed")
            _registry.mark(cls, type_, cls.__match_args__)
            return self.declare(key)(cls)

        return register

    def declare(self, key: str) -> Callable[[_Class], _Class]:
        """Registers a subclass of Object or NDArray."""

        def register(cls: _Class) -> _Class:
            _registry.register_generated(self._type(key), cls)
            return cls

        return register

    def _type(self, key: str) -> int:
        if type_ := _native.module_type(self._module, key):
            return type_
        raise self._stale(f"there is no type {key!r}")

    def _stale(self, detail: str) -> Error:
        return Error(
            f"module {self._module.name!r} does not match its wrapper; "
            f"generate the wrapper again: {detail}"
        )


class PackedModel:
    """The base of a generated model class."""

    def __init__(
        self, wrapper: str, payload: str, plugin: str | None, prototype: str, **options: object
    ) -> None:
        """Loads the model `payload`, with the package's own `plugin` if it has one."""
        loader = _module.load(_beside(wrapper, plugin)) if plugin else _module.onnx_plugin()
        self._model: _module.Model = loader["load"](_beside(wrapper, payload), **options)
        self._model._plugin = loader
        self._run = _checked(self._model, "run", prototype)

    @property
    def module(self) -> _module.Model:
        """The untyped model, which has `inputs`, `outputs` and `runner`."""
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


def _beside(wrapper: str, name: str) -> str:
    # pathlib would take longer to import than the rest of the runtime.
    return os.path.join(os.path.dirname(wrapper), name)  # noqa: PTH118, PTH120


def _dedent(doc: str) -> str:
    """A doc without the indentation that its closing quotes have."""
    text, _, margin = doc.rpartition("\n")
    return text.replace(f"\n{margin}", "\n") if text and not margin.strip() else doc


def _entry(type_: int) -> Any:
    return _runtime.call("type", type_)[0]


def _checked(module: _module.Module, name: str, prototype: str) -> _native.PackedFunc:
    try:
        return _native.module_function(module, name, prototype)
    except UnknownNameError as error:
        raise Error(str(error)) from None
