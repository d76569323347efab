"""Calls native modules and models, and shares arrays with them without copying."""

# Importing this package must stay quick. Its modules import `typing` only for type checkers, and
# anything else outside the interpreter's start-up set only where it is used.
from . import _libraries  # noqa: F401 (the extension cannot load before it)

# isort: split
from . import _adapt, _errors, _module, _native, _registry, _serialization
from ._adapt import asarray, from_dlpack
from ._builtins import Live, live, lookup_function, register_function
from ._errors import Error, UnknownNameError
from ._instance import Instance
from ._module import Module, OnnxModel, load, load_bytes
from ._native import PackedFunc, Stream
from ._ndarray import NDArray
from ._registry import register_class
from ._serialization import deserialize, serialize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import ops as ops
    from . import typing as typing
else:

    def __getattr__(name: str) -> object:
        if name not in ("ops", "spi", "typing"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import importlib

        return importlib.import_module(f".{name}", __name__)


__all__ = [
    "Error",
    "Instance",
    "Live",
    "Module",
    "NDArray",
    "OnnxModel",
    "PackedFunc",
    "Stream",
    "UnknownNameError",
    "asarray",
    "deserialize",
    "from_dlpack",
    "live",
    "load",
    "load_bytes",
    "lookup_function",
    "register_class",
    "register_function",
    "serialize",
]

_native.connect(
    classes=_registry.classes,
    find_class=_registry.find_class,
    wrap_module=_module.wrap_module,
    adapt=_adapt.adapt,
    make_exception=_errors.make_exception,
    blame_argument=_errors.blame_argument,
    reduce=_serialization.reduce,
    find_subclass=_registry.find_subclass,
    duration_type=_adapt.Seconds,
    make_duration=_adapt.make_duration,
    to_numpy=_adapt.to_numpy,
    next_async=_adapt.next_async,
)

# Tracebacks, help and pickles then show the public names.
for _name in __all__:
    if _name not in ("PackedFunc", "Stream"):
        globals()[_name].__module__ = __name__
