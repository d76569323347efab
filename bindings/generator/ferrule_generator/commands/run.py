"""`ferrule run`."""

from __future__ import annotations

import argparse
import dataclasses
import difflib
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import ferrule

from ..loading import load_options, probe
from ..signature import description as d
from ..signature import reader
from ..support.errors import UserError
from ..support.files import publish, read_tree, require_folder_or_nothing, scratch
from . import arguments as words
from .notation import show

_PROFILED_RUNS = 10
_RUNNABLE: tuple[d.Role, ...] = ("function", "static", "constant", "static_getter")
_CALL_ERRORS = (ferrule.Error, TypeError, ValueError, OverflowError, IndexError, MemoryError)


def main(arguments: argparse.Namespace) -> None:
    """Prints a call's results and the arrays that it wrote to, and saves the arrays if asked."""
    if probe.is_saved_signature(arguments.module):
        raise UserError(f"{arguments.module} is only a signature: run needs the module itself")
    for_models = {
        "--profile": arguments.profile,
        "--threads": arguments.threads is not None,
        "--load-option": arguments.load_options,
    }
    for option, given in for_models.items():
        if given and not probe.is_model(arguments.module):
            raise UserError(f"{option} applies only to an .onnx file")
    if arguments.output:
        require_folder_or_nothing(arguments.output)
    try:
        _run(arguments)
    except _CALL_ERRORS as error:
        raise UserError(str(error) or type(error).__name__) from None


def _run(arguments: argparse.Namespace) -> None:
    threads = {} if arguments.threads is None else {"threads": arguments.threads}
    options = load_options.combine(threads, arguments.load_options or ())
    loaded = ferrule.load(arguments.module.absolute(), **options)
    module = reader.parse(loaded.signature)
    name, given = arguments.function, arguments.arguments
    if module.is_model and (name is None or "=" in name):
        name, given = "run", [*filter(None, [name]), *given]
    overloads = _overloads(module, name)
    values = words.parse(loaded, module, overloads, given)
    written = _written(overloads, values)
    result = loaded[name](**(values | written))

    streamed = []
    if isinstance(result, ferrule.Stream):
        # It may never end, so its items are kept only if they are to be saved.
        for position, item in enumerate(result):
            print(item if isinstance(item, str) else show(item), flush=True)
            streamed += [(f"result.{position}", item)] if arguments.output else []
        result = None
    if isinstance(overloads[0].result, d.ResultsType):
        results = [*result.items(), *written.items()]
    else:
        results = [*([("result", result)] if result is not None else []), *written.items()]
    if len(results) == 1 and not (written or module.is_model):
        print(result if isinstance(result, str) else show(result))
    else:
        for label, value in results:
            print(f"{label} = {show(value)}")
    if arguments.output:
        _save(arguments.output, [each for item in streamed + results for each in _arrays(*item)])
    if arguments.profile:
        _print_profile(loaded, values)


def _overloads(module: d.Module, name: str | None) -> list[d.Function]:
    runnable = [each for each in module.functions if each.role in _RUNNABLE]
    if overloads := [each for each in runnable if each.name == name]:
        return overloads
    names = list(dict.fromkeys(each.name for each in runnable))
    problem = "name a function" if name is None else f"there is no function {name!r}"
    if close := difflib.get_close_matches(name or "", names, 1):
        raise UserError(f"{problem}; did you mean {close[0]!r}?")
    raise UserError(f"{problem}; {module.name} has {', '.join(names) or 'none'}")


def _written(overloads: list[d.Function], values: Mapping[str, object]) -> dict[str, object]:
    """The arguments that the function may write to, as arrays of their own."""
    written: dict[str, object] = {}
    for param in (param for function in overloads for param in function.params):
        type_ = param.type.item if isinstance(param.type, d.OptionalType) else param.type
        value = values.get(param.name)
        if isinstance(type_, d.ArrayType) and type_.writable and value is not None:
            if isinstance(value, ferrule.NDArray):
                written[param.name] = value if value.contiguous else value.copy()
            else:
                # Among overloads, a list has no dtype to choose by.
                dtype = type_.dtype if len(overloads) == 1 else None
                written[param.name] = ferrule.asarray(value, dtype).copy()
    return written


def _arrays(label: str, value: object) -> Iterator[tuple[str, ferrule.NDArray]]:
    """The arrays at any depth of a value, each labelled with the way to it."""
    if isinstance(value, ferrule.NDArray):
        yield label, value
        return
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, list | tuple):
        value = dict(enumerate(value))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _arrays(f"{label}.{key}", item)


def _save(folder: Path, arrays: list[tuple[str, ferrule.NDArray]]) -> None:
    if not arrays:
        print("There is no array to save.")
        return
    names: dict[str, str] = {}
    with scratch() as work:
        for label, array in arrays:
            # A label is the module's text, and must not lead out of the folder.
            stem = re.sub(r"[^\w.-]", "_", label).lstrip(".-")[:60] or "result"
            name, number = f"{stem}.npy", 1
            while name.casefold() in names:
                number += 1
                name = f"{stem}_{number}.npy"
            names[name.casefold()] = name
            array.save(work / name)
        publish(folder, read_tree(work))
    for name in names.values():
        print(f"Saved {folder / name}")


def _print_profile(model: ferrule.OnnxModel, inputs: Mapping[str, object]) -> None:
    timings = model.profile(inputs, _PROFILED_RUNS)
    counts = Counter(each.operator for each in timings)
    seconds: dict[str, float] = dict.fromkeys(counts, 0.0)
    for each in timings:
        seconds[each.operator] += each.seconds
    total = sum(seconds.values())
    rows = [
        (name, counts[name], seconds[name]) for name in sorted(counts, key=lambda n: -seconds[n])
    ]
    width = max(map(len, ["operator", *counts]))
    print(f"\n{'operator':<{width}}  nodes  microseconds   share")
    for name, count, time in (*rows, ("total", len(timings), total)):
        print(f"{name:<{width}}  {count:5}  {time * 1e6:12.1f}  {time / (total or 1):6.1%}")
