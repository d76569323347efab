"""The signature of the plug-in's own module, which plugin/module.cpp implements in this order."""

from __future__ import annotations

from typing import Any

Json = dict[str, Any]


def _typed(name: str, kind: Any, doc: str = "", **default: Any) -> Json:
    return {"name": name, "type": kind, **({"doc": doc} if doc else {}), **default}


def _function(name: str, doc: str, params: list[Json], result: Any = "none", **more: Any) -> Json:
    return {"name": name, "doc": doc, "params": params, "result": result, **more}


def _list(item: Any) -> Json:
    return {"kind": "list", "item": item}


def _optional(item: Any) -> Json:
    return {"kind": "optional", "item": item}


def _by_name(value: Any) -> Json:
    return {"kind": "map", "key": "string", "value": value}


_CALLABLE = {"kind": "function", "params": None, "result": "any"}
_OPTIONS = [
    _typed("threads", "int32", "The most threads for one run; 0 for all.", default=0),
    _typed("optimize", "bool", "Whether to compute constants and fuse operators.", default=True),
    _typed("zipmap", "bool", "If false, ZipMap's scores come as an array.", default=True),
    _typed("operators", _by_name(_CALLABLE), "Custom operators.", default=[]),
]
_LATER_OPTIONS = [
    _typed("overridable", "bool", "Whether listed initializers may be given.", default=False),
    _typed("strict_shapes", "bool", "Whether inputs' axes of one name must agree.", default=True),
    _typed("outputs", _list("string"), "The only outputs to keep; none for all.", default=[]),
]
_TYPES = [
    {
        "kind": "record",
        "name": "Port",
        "doc": "An input or output of a model.",
        "fields": [
            _typed("name", "string"),
            _typed("type", "string", "Its whole type, for people to read."),
            _typed("dtype", _optional("string"), "A tensor's dtype."),
            _typed("shape", _optional(_list("any")), "For each axis a number, a name or none."),
        ],
    },
    {
        "kind": "record",
        "name": "Timing",
        "doc": "The mean time of one node.",
        "fields": [
            _typed("node", "string"),
            _typed("operator", "string"),
            _typed("seconds", "float64"),
        ],
    },
    # A runner refuses a second thread itself, where the runtime's guard would make it wait.
    {"kind": "class", "name": "Runner", "doc": "A model with bound operands.", "thread_safe": True},
]


def _runner(module: str) -> list[Json]:
    owner = f"{module}.Runner"
    runner = {"kind": "named", "key": owner}
    key = _typed("key", "any", "An index or a name.")
    buffer = _typed("buffer", _optional({"kind": "array", "writable": True, "contiguous": True}))

    def method(name: str, doc: str, params: list[Json], result: Any = "none", **more: Any) -> Json:
        params = [_typed("self", runner), *params]
        return _function(f"Runner.{name}", doc, params, result, role="method", owner=owner, **more)

    model = _typed("model", "module")
    return [
        _function("Runner", "Makes a runner.", [model], runner, role="constructor", owner=owner),
        method("set_input", "Binds an input, which each run reads.", [key, _typed("value", "any")]),
        method("set_output", "Binds an output's buffer; none unbinds it.", [key, buffer]),
        method("run", "Runs the model.", [], stoppable=True),
        method("output", "One output of the last run.", [key], "any"),
        method("results", "The outputs of the last run.", [], _by_name("any")),
    ]


def signature(module: str) -> Json:
    """The signature of a plug-in with that name."""
    model, name, path = (
        _typed("model", "module"),
        _typed("name", "string"),
        _typed("path", "string"),
    )
    ports = _list({"kind": "named", "key": f"{module}.Port"})
    timings = _list({"kind": "named", "key": f"{module}.Timing"})
    from_bytes = [
        _typed("data", "bytes"),
        *_OPTIONS,
        _typed("name", "string", "The module's name.", default="model"),
        _typed("folder", _optional("string"), "Where external data is.", default=None),
        *_LATER_OPTIONS,
    ]
    named, lines = _by_name("any"), _list("string")
    selected = [model, _typed("outputs", lines)]
    profiled = [model, _typed("inputs", named), _typed("repeat", "int32", default=1)]
    functions = [
        _function("load", "Loads a model's file.", [path, *_OPTIONS, *_LATER_OPTIONS], "module"),
        _function("load_bytes", "Loads a model from memory.", from_bytes, "module"),
        _function("inputs", "A model's inputs, in order.", [model], ports),
        _function("outputs", "A model's outputs, in order.", [model], ports),
        _function("input_index", "An input's position.", [model, name], "int32"),
        _function("output_index", "An output's position.", [model, name], "int32"),
        _function("metadata", "All that a model says of itself.", [model], _by_name("string")),
        _function("select", "A model with only some of its outputs.", selected, "module"),
        _function("serialize", "A model as one file, with its external data.", [model], "bytes"),
        _function("load_arguments", "What `load_bytes` needs for an equal model.", [model], named),
        _function("ops", "The operators as functions on arrays.", [], "module"),
        _function(
            "profile", "Times each node, in running order.", profiled, timings, stoppable=True
        ),
        _function("experimental_operators", "The names of this build's operators.", [], lines),
        _function("experimental_needs", "The Kconfig lines that a model needs.", [path], lines),
        *_runner(module),
    ]
    return {
        "format": 1,
        "name": module,
        "doc": "Runs ONNX models.",
        "metadata": {"kind": "plugin", "format": "onnx"},
        "types": _TYPES,
        "functions": functions,
    }
