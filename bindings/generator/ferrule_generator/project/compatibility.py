"""Judges whether a module's new signature still serves the callers of its old one.

A change breaks source if a caller no longer compiles or means the same, and binaries if a compiled
caller or an earlier wrapper no longer loads. A wrapper asks for each function by its prototype,
so every change to one breaks binaries, but for new last parameters with defaults. What a
prototype leaves out, such as extents, is checked on each call: there a parameter may come to accept
more, and a result to promise more.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeVar

from ..signature import description as d
from ..signature.display import default_text, function_text, type_text
from .changes import BINARIES, BY_NAME, CALLS, EVERYONE, SOURCE, SUBCLASSES, Change
from .object_changes import ObjectChanges
from .wrapper_changes import wrapper_changes

_Entry = TypeVar("_Entry", d.Parameter, d.Field)


def compare(old: d.Module, new: d.Module) -> list[Change]:
    """Every difference but those in docs."""
    return list(_Comparison(old, new).changes())


class _Comparison:
    def __init__(self, old: d.Module, new: d.Module) -> None:
        self._old = old
        self._new = new
        self._objects = ObjectChanges(old, new)

    def changes(self) -> Iterator[Change]:
        declarations = list(self._declarations())
        yield from declarations
        old_sets, new_sets = self._old.overload_sets(), self._new.overload_sets()
        # The break of a type reaches any function that names it.
        is_sound = not any(each.breaks in (EVERYONE, BINARIES) for each in declarations)
        intact = {name for name, _ in old_sets} if is_sound else set()
        for key in old_sets | new_sets:
            for change in self._overloads(old_sets.get(key, []), new_sets.get(key, [])):
                yield change
                if change.breaks:
                    intact.discard(key[0])
        yield from wrapper_changes(self._old, self._new, intact)

    def _declarations(self) -> Iterator[Change]:
        old, new = self._old, self._new
        # A model is named after its file, and two versions of one need two files.
        if old.name != new.name and not (old.is_model and new.is_model):
            yield Change(f"the module {old.name} was renamed to {new.name}", EVERYONE)
        elif old.is_model != new.is_model:
            yield Change(
                f"{old.name} is {'now' if new.is_model else 'no longer'} a model", EVERYONE
            )
        yield from self._types()
        yield from self._objects.exceptions()

    def _types(self) -> Iterator[Change]:
        added = {each.name: each for each in self._new.types}
        for old in self._old.types:
            new = added.pop(old.name, None)
            if new is None:
                yield Change(f"the {_kind(old)} {old.name} was removed", EVERYONE)
            elif _kind(old) != _kind(new):
                yield Change(f"{old.name} changed from {_kind(old)} to {_kind(new)}", EVERYONE)
            else:
                yield from self._declared(old, new)
        for new in added.values():
            yield Change(f"the {_kind(new)} {new.name} was added")

    def _declared(self, old: d.Declared, new: d.Declared) -> Iterator[Change]:
        if old.key != new.key:
            yield Change(f"{old.name}: the key changed from {old.key} to {new.key}", BINARIES)
        match old:
            case d.Enum():
                assert isinstance(new, d.Enum)
                yield from _enum(old, new)
            case d.Record():
                assert isinstance(new, d.Record)
                yield from self._entries(old.name, "field", old.fields, new.fields)
            case d.Options():
                assert isinstance(new, d.Options)
                yield from self._options(old, new)
            case d.Class():
                assert isinstance(new, d.Class)
                yield from self._class(old, new)

    def _options(self, old: d.Options, new: d.Options) -> Iterator[Change]:
        added = {each.name: each for each in new.fields}
        for before in old.fields:
            subject = f"{old.name}: the option '{before.name}'"
            if (after := added.pop(before.name, None)) is None:
                yield Change(f"{subject} was removed", EVERYONE)
                continue
            yield from self._type(subject, "field", before.type, after.type)
            yield from self._default(subject, before, after)
        for name in added:
            yield Change(f"{old.name}: the option '{name}' was added")

    def _class(self, old: d.Class, new: d.Class) -> Iterator[Change]:
        if old.array and new.array:
            yield from self._type(f"{old.name}: the array", "field", old.array, new.array)
        yield from self._objects.of_class(old, new)
        if old.layout != new.layout:
            yield Change(f"{old.name}: the layout changed; rebuild the modules that share it")

    def _overloads(self, old: list[d.Function], new: list[d.Function]) -> Iterator[Change]:
        for before, after in _pairs(old, new):
            if before and after:
                where = before.name if len(old) == 1 else function_text(self._old, before)
                yield from self._function(where, before, after)
            elif before and (heir := self._objects.heir(before)):
                yield Change(f"the {_role(before)} {before.name} is now {heir.name}", BINARIES)
            elif before:
                text = function_text(self._old, before)
                yield Change(f"the {_role(before)} {text} was removed", EVERYONE)
            elif after:
                yield Change(f"the {_role(after)} {function_text(self._new, after)} was added")

    def _function(self, where: str, old: d.Function, new: d.Function) -> Iterator[Change]:
        # An override must have the very types of its method.
        fixed, params = bool(old.dispatch), (old.explicit_params, new.explicit_params)
        yield from self._entries(where, "parameter", *params, fixed=fixed)
        yield from self._objects.of_function(where, old, new)
        if old.is_async != new.is_async:
            text = f"{where} {'gained' if new.is_async else 'lost'} its async form"
            yield Change(text, EVERYONE * old.is_async)
        if old.stoppable != new.stoppable:
            text = f"{where} can {'now' if new.stoppable else 'no longer'} be stopped"
            yield Change(text, "the callers that stop it, in every language" * old.stoppable)
        if isinstance(old.result, d.ResultsType) and isinstance(new.result, d.ResultsType):
            yield from self._entries(where, "result", old.result.fields, new.result.fields)
        else:
            yield from self._type(
                f"{where}: the result", "result", old.result, new.result, fixed=fixed
            )
        if [_form(each.type) for each in old.params] == [_form(each.type) for each in new.params]:
            tied = {axis: axes for axes in _named_axes(old).values() for axis in axes}
            for name, axes in _named_axes(new).items():
                if len(axes) > 1 and not axes <= tied.get(min(axes), set()):
                    yield Change(f"{where}: more axes must now have the extent '{name}'", CALLS)

    def _entries(
        self,
        where: str,
        noun: str,
        old: Sequence[d.Field | d.Parameter],
        new: Sequence[d.Field | d.Parameter],
        *,
        fixed: bool = False,
    ) -> Iterator[Change]:
        old_names = {each.name for each in old}
        added = {each.name: each for each in new}
        new_names, positions = set(added), {each.name: i for i, each in enumerate(new)}
        order = []
        for index, before in enumerate(old):
            subject = f"{where}: the {noun} '{before.name}'"
            if before.name in new_names:
                after = new[positions[before.name]]
            elif index < len(new) and new[index].name not in old_names:
                after = new[index]
                breaks = BY_NAME if noun == "parameter" else EVERYONE
                yield Change(f"{subject} was renamed to '{after.name}'", breaks)
            else:
                yield Change(f"{subject} was removed", EVERYONE)
                continue
            added.pop(after.name, None)
            order.append(positions[after.name])
            yield from self._type(subject, noun, before.type, after.type, fixed=fixed)
            if isinstance(before, d.Parameter) and isinstance(after, d.Parameter):
                yield from self._default(subject, before, after)
                if before.path and not after.path:
                    yield Change(f"{subject} is no longer a path", "the callers that pass one")
        if order != sorted(order):
            yield Change(f"{where}: the order of the {noun}s changed", EVERYONE)
        for after in added.values():
            optional = isinstance(after, d.Parameter) and after.has_default
            last = positions[after.name] > max(order, default=-1)
            grown = f"{SUBCLASSES}, and binaries" if fixed else ""
            breaks = grown if optional and last else EVERYONE
            yield Change(f"{where}: the {noun} '{after.name}' was added", breaks)

    def _type(
        self, subject: str, noun: str, old: d.Type, new: d.Type, *, fixed: bool = False
    ) -> Iterator[Change]:
        before, after = type_text(self._old, old), type_text(self._new, new)
        text = f"{subject} changed from {before} to {after}"
        if before == after:
            return
        if _form(old) != _form(new):
            given, wanted = (old, new) if noun == "parameter" else (new, old)
            compiles = noun != "field" and not fixed and self._objects.passes_for(given, wanted)
            yield Change(text, BINARIES if compiles else EVERYONE)
            return
        # A record's fields, and a callback's arrays, travel both ways.
        both = noun == "field" or any(isinstance(each, d.FunctionType) for each in d.walk(old))
        gained = (both or noun == "parameter") and _demands(new) - _demands(old)
        lost = (both or noun == "result") and _demands(old) - _demands(new)
        yield Change(text, CALLS if gained or lost else "")

    def _default(self, subject: str, old: _Entry, new: _Entry) -> Iterator[Change]:
        before, after = default_text(self._old, old), default_text(self._new, new)
        if not old.has_default:
            if new.has_default:
                yield Change(f"{subject} gained the default {after}")
        elif not new.has_default:
            yield Change(f"{subject} lost its default", EVERYONE)
        elif before != after:
            yield Change(f"{subject} has the default {after}, not {before}", SOURCE)


def _enum(old: d.Enum, new: d.Enum) -> Iterator[Change]:
    added = {each.name: each.value for each in new.values}
    for each in old.values:
        subject, value = f"the value {old.name}.{each.name}", added.pop(each.name, None)
        if value is None:
            yield Change(f"{subject} was removed", EVERYONE)
        elif value != each.value:
            yield Change(f"{subject} changed from {each.value} to {value}", BINARIES)
    for name in added:
        yield Change(f"the value {old.name}.{name} was added")


def _kind(declared: d.Declared) -> str:
    match declared:
        case d.Enum():
            return "flags" if declared.flags else "enum"
        case d.Record():
            return "record"
        case d.Options():
            return "options"
        case d.Class():
            return "external " * declared.external + "array " * bool(declared.array) + "class"


def _role(function: d.Function) -> str:
    return "static function" if function.role == "static" else function.role.replace("_", " ")


def _pairs(
    old: Sequence[d.Function], new: Sequence[d.Function]
) -> Iterator[tuple[d.Function | None, d.Function | None]]:
    """Matches overloads by their parameters' types, and then a lone pair that is left over."""
    added = {tuple(_form(param.type) for param in each.params): each for each in new}
    removed = []
    for before in old:
        if after := added.pop(tuple(_form(param.type) for param in before.params), None):
            yield before, after
        else:
            removed.append(before)
    if len(removed) == len(added) == 1:
        yield removed[0], added.popitem()[1]
    else:
        yield from ((each, None) for each in removed)
        yield from ((None, each) for each in added.values())


def _form(type_: d.Type) -> tuple[object, ...]:
    """As much of a type as a prototype holds."""
    return tuple(_head(each) for each in d.walk(type_))


def _head(type_: d.Type) -> object:
    match type_:
        case d.ArrayType(dtype, shape):
            return (
                dtype,
                None if shape is None else len(shape),
                type_.writable,
                type_.device or "cpu",
            )
        case d.SimpleType(name):
            return name
        case d.NamedType(key):
            return d.NamedType(key)
        case d.ResultsType(fields):
            return d.ResultsType, tuple(field.name for field in fields)
        case d.FunctionType(None):
            return d.FunctionType
        case d.FunctionType(params, _, name):
            return d.FunctionType, len(params or ()), name
        case d.ListType(_, size, unique):
            return d.ListType, size, unique
        case d.OptionalType() | d.StreamType() | d.VariantType() | d.MapType() | d.TupleType():
            return type(type_), len(d.children(type_))


def _arrays(type_: d.Type) -> Iterator[tuple[int, d.ArrayType]]:
    return ((i, each) for i, each in enumerate(d.walk(type_)) if isinstance(each, d.ArrayType))


def _demands(type_: d.Type) -> set[tuple[object, ...]]:
    """What a type asks of its arrays beyond its `_form`."""
    demands: set[tuple[object, ...]] = set()
    for place, array in _arrays(type_):
        extents = enumerate(array.shape or ())
        demands.update((place, axis, size) for axis, size in extents if isinstance(size, int))
        # A read-only array is copied to make it contiguous.
        if array.contiguous and array.writable:
            demands.add((place, "columns" if array.column_major else "rows"))
            if not array.padded:
                demands.add((place, "dense"))
        if array.device:
            demands.add((place, array.device))
    return demands


def _named_axes(function: d.Function) -> dict[str, set[tuple[int, int, int]]]:
    """The places of the parameters' axes, by the name that ties their extents together."""
    axes: dict[str, set[tuple[int, int, int]]] = {}
    for index, param in enumerate(function.params):
        for place, array in _arrays(param.type):
            for axis, extent in enumerate(array.shape or ()):
                if isinstance(extent, str):
                    axes.setdefault(extent, set()).add((index, place, axis))
    return axes
