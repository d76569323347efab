"""Modules and models, called by name."""

from __future__ import annotations

import os

from . import _builtins, _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Coroutine, Iterator, Mapping
    from typing import Any

    from ._signature import Signature
    from .typing import OnnxRunner, Port, Timing


class Module(_native.Handle):
    """A loaded library's functions, types and constants, as attributes.

    `module[name]` reaches any function, also a member such as `"Tracker.push"` or one that an
    attribute of this class hides. A function stays valid after its module is closed.
    """

    _parsed: Signature | None = None

    def __init__(self) -> None:
        raise TypeError(f"{type(self).__name__} has no constructor; see ferrule.load")

    @property
    def signature(self) -> str:
        """The module's functions and types, as JSON."""
        return _native.signature(self)

    @property
    def name(self) -> str:
        """The name that the module gives itself."""
        return describe(self).name

    @property
    def metadata(self) -> dict[str, str]:
        """What the module's author says of it."""
        return dict(describe(self).metadata)

    def close(self) -> None:
        """Ends this wrapper. A model is freed after its last run; a library stays loaded."""
        super().close()
        vars(self).clear()

    def __getitem__(self, name: str) -> _native.PackedFunc:
        if not isinstance(name, str):
            raise TypeError(f"a function's name must be a str, not {type(name).__name__}")
        return _native.module_function(self, name, None)

    def __iter__(self) -> Iterator[str]:
        """The functions' names."""
        return iter(describe(self).functions)

    def __getattr__(self, name: str) -> Any:
        from ._registry import find_class, find_type

        if name.startswith("__"):
            raise AttributeError(name)
        signature = describe(self)
        if name in signature.keys:
            return find_class(find_type(self, signature.keys[name]))
        if name in signature.async_forms:
            return _async_form(self[signature.async_forms[name]])
        if name not in signature.functions:
            raise AttributeError(
                f"the module {self.name!r} has no function or type {name!r}", name=name, obj=self
            )
        if signature.functions[name][0]["role"] == "constant":
            return self[name]()
        return _keep(self, name, self[name])

    def __dir__(self) -> list[str]:
        known = None if self.closed else describe(self)
        names = (*known.functions, *known.async_forms, *known.keys) if known else ()
        return sorted({*filter(str.isidentifier, names), *super().__dir__()})

    def __repr__(self) -> str:
        name = type(self).__name__
        return f"<closed {name}>" if self.closed else f"<{name} {self.name!r}>"


class OnnxModel(Module):
    """A model: a module whose `run` has named inputs and outputs. Many threads may run it."""

    if TYPE_CHECKING:

        def run(self, /, *args: object, **kwargs: object) -> dict[str, Any]:
            """Returns the outputs by name. Inputs go by position, by keyword, or in one dict."""

    else:
        run = _native.run_method

    def run_async(self, /, *args: object, **kwargs: object) -> Coroutine[Any, Any, dict[str, Any]]:
        """As `run`, on the loop's default executor. Cancelling it stops the run."""
        from . import _async

        match args:
            case (dict(inputs),) if not kwargs:
                args, kwargs = (), inputs
        return _async.start(self._run, args, kwargs, 0)

    @property
    def inputs(self) -> list[Port]:
        """The inputs, in the file's order."""
        return list(self._ask("inputs"))

    @property
    def outputs(self) -> list[Port]:
        """The outputs, in the file's order."""
        return list(self._ask("outputs"))

    @property
    def metadata(self) -> dict[str, str]:
        """All that the file says of the model: its properties, producer, version and docs."""
        # A package of release 0.1.0 may carry a plug-in without that function.
        if "metadata" not in _builtins.call("plugin_of", self):
            return super().metadata
        return dict(self._ask("metadata"))

    def input_index(self, name: str) -> int:
        """Returns the position of the first input called `name`."""
        return int(self._ask("input_index", name))

    def output_index(self, name: str) -> int:
        """Returns the position of the first output called `name`."""
        return int(self._ask("output_index", name))

    def select(self, *outputs: str) -> OnnxModel:
        """Returns a model that shares this one's weights, and computes only those outputs."""
        selected: OnnxModel = self._ask("select", outputs)
        return selected

    def profile(self, inputs: Mapping[str, object], /, repeat: int = 1) -> list[Timing]:
        """Returns each node's mean time over `repeat` runs after a warm-up, in running order."""
        return list(self._ask("profile", dict(inputs), repeat))

    def runner(self) -> OnnxRunner:
        """Returns a runner, which binds inputs and output buffers once for many runs."""
        runner: OnnxRunner = self._ask("Runner")
        return runner

    def __getattr__(self, name: str) -> Any:
        return _keep(self, name, self["run"]) if name == "_run" else super().__getattr__(name)

    def _ask(self, function: str, *args: object) -> Any:
        # Only the plug-in that loaded a model can describe it.
        return _builtins.call("plugin_of", self)[function](self, *args)


def load(path: str | os.PathLike[str], /, **options: object) -> Any:
    """Returns the `Module` in a shared library, or the `OnnxModel` in an `.onnx` file.

    A model's options are `threads`, `optimize`, `zipmap`, `operators`, `overridable`,
    `strict_shapes` and `outputs`.
    """
    from ._registry import link_bases

    _builtins.offer_plugins()
    module = _native.load(os.fsencode(path), options)
    link_bases()
    return module


def load_bytes(data: bytes | bytearray | memoryview, /, **options: object) -> OnnxModel:
    """Returns the ONNX model in `data`. It takes `load`'s options, `name`, and `folder`.

    `folder` is where the model's external data is, if it has any.
    """
    if isinstance(folder := options.get("folder"), os.PathLike):
        options["folder"] = os.fspath(folder)
    model: OnnxModel = onnx_plugin()["load_bytes"](bytes(memoryview(data)), **options)
    return model


def onnx_plugin() -> Module:
    """The installed ONNX plug-in."""
    _builtins.offer_plugins()
    plugin: Module = _builtins.call("plugin", "onnx")
    return plugin


def describe(module: Module) -> Signature:
    """A module's signature, which each wrapper parses once."""
    if (parsed := module._parsed) is None:
        from ._signature import Signature

        parsed = module._parsed = Signature(module.signature)
    return parsed


def wrap_module(handle: _native.Handle) -> Module:
    """The wrapper for a native module."""
    module = Module.__new__(Module)
    _native.share(handle, module)
    # Most libraries' signatures are never parsed.
    metadata = module.metadata if '"model"' in module.signature else {}
    if metadata.get("kind") == "model":
        module.__class__ = OnnxModel
    if metadata.get("format") == "onnx" and metadata.get("kind") in ("model", "plugin"):
        _native.add_style(module, _native.POLLS_SIGNALS)
    return module


def _async_form(function: _native.PackedFunc) -> Callable[..., object]:
    from . import _async

    return lambda *args, **kwargs: _async.start(function, args, kwargs, 0)


def _keep(module: Module, name: str, function: _native.PackedFunc) -> _native.PackedFunc:
    """Caches a function as an attribute, unless another thread has just closed the module."""
    vars(module)[name] = function
    if module.closed:
        vars(module).clear()
    return function
