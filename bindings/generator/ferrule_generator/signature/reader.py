"""Reads signature JSON, which may be a file that a user saved or wrote, as a description."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NoReturn, TypeVar, get_args

from ..support.errors import UserError
from . import description as d
from .defaults import check_defaults
from .hierarchy import same_parameters
from .protocols import protocol_of

#: The newest signature format that this generator reads.
FORMAT = 1
#: FERRULE_MAX_SIGNATURE_SIZE.
MAX_SIZE = 16 * 1024 * 1024
#: FERRULE_MAX_NESTING.
MAX_NESTING = 64

_T = TypeVar("_T")
_REQUIRED = object()
_JSON_NAMES = {str: "text", int: "an integer", bool: "true or false", list: "a list"}


def parse(text: str | bytes) -> d.Module:
    """Gives the description of a signature, or a `UserError` that says where it is wrong."""
    if len(text) > MAX_SIZE:
        raise UserError(f"the signature is larger than the limit of {MAX_SIZE} bytes")
    try:
        root = _Node(json.loads(text, object_pairs_hook=_without_repeats), "signature")
    except (ValueError, RecursionError) as error:
        raise UserError(f"the signature is not valid JSON: {error}") from None
    version = root["format"].typed(int)
    if not 1 <= version <= FORMAT:
        raise UserError(
            f"the signature has format {version}, and this Ferrule reads formats 1 to {FORMAT}"
        )
    name = root["name"].text()
    metadata = root.get("metadata", {})
    types = _bases_first([_declared(each, name) for each in root.get("types", [])])
    module = d.Module(
        name,
        _doc(root),
        tuple((key, metadata[key].text()) for key in metadata.typed(dict)),
        tuple(each for each in types if not isinstance(each, d.ExceptionClass)),
        _with_twins([_function(each) for each in root.get("functions", [])]),
        tuple(each for each in types if isinstance(each, d.ExceptionClass)),
    )
    _check_references(module)
    check_defaults(module)
    return module


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise ValueError(f"the key {key!r} is repeated")
        result[key] = value
    return result


class _Node:
    """A JSON value that knows where it is, for errors."""

    def __init__(self, value: Any, path: str) -> None:
        self.value = value
        self.path = path

    def fail(self, problem: str) -> NoReturn:
        raise UserError(f"{self.path} {problem}")

    def typed(self, kind: type[_T]) -> _T:
        if type(self.value) is not kind:
            self.fail(f"must be {_JSON_NAMES.get(kind, 'an object')}")
        return self.value

    def text(self) -> str:
        try:
            return self.typed(str).encode().decode()
        except UnicodeEncodeError:
            self.fail("is not valid Unicode")

    def optional_text(self) -> str | None:
        return None if self.value is None else self.text()

    def choice(self, key: str, choices: Any, default: str | None = None) -> Any:
        """The text under `key`, which must be one of the `Literal` type `choices`."""
        node = self.get(key, default)
        if node.value != default and node.text() not in get_args(choices):
            node.fail(f"is the unknown {key} {node.value!r}")
        return node.value

    def flag(self, key: str) -> bool:
        return self.get(key, False).typed(bool)

    def get(self, key: str, default: object) -> _Node:
        value = self.typed(dict).get(key, default)
        if value is _REQUIRED:
            self.fail(f"has no {key!r}")
        return _Node(value, f"{self.path}.{key}")

    def __getitem__(self, key: str) -> _Node:
        return self.get(key, _REQUIRED)

    def __iter__(self) -> Iterator[_Node]:
        return (_Node(item, f"{self.path}[{i}]") for i, item in enumerate(self.typed(list)))


def _doc(node: _Node) -> str:
    return node.get("doc", "").text()


def _declared(node: _Node, module: str) -> d.Declared | d.ExceptionClass:
    name, kind = node["name"].text(), node["kind"].text()
    head = (name, node.get("key", f"{module}.{name}").text(), _doc(node))
    if kind == "enum":
        return d.Enum(*head, tuple(map(_enum_value, node["values"])), flags=node.flag("flags"))
    if kind == "options":
        fields = zip(_fields(node, 0), map(_parameter, node["fields"]), strict=True)
        return d.Options(
            *head,
            tuple(replace(f, has_default=p.has_default, default=p.default) for f, p in fields),
        )
    if kind == "record":
        return d.Record(*head, _fields(node, 0))
    base = node.get("base", None).optional_text()
    if kind == "exception":
        return d.ExceptionClass(*head, node.get("error", "runtime").text(), base)
    if kind not in ("class", "array_class"):
        node.fail(f"has the unknown kind {kind!r}")
    return d.Class(
        *head,
        node.flag("thread_safe"),
        node.flag("external"),
        node.get("layout", "").text(),
        _array(node["array"]) if kind == "array_class" else None,
        base=base,
        abstract=node.flag("abstract"),
        subclassable=node.flag("subclassable"),
    )


def _bases_first(
    types: Sequence[d.Declared | d.ExceptionClass],
) -> list[d.Declared | d.ExceptionClass]:
    by_key: dict[str, d.Declared | d.ExceptionClass] = {}
    for each in types:
        if by_key.setdefault(each.key, each) is not each:
            raise UserError(f"the signature declares the type {each.key!r} twice")
    ordered: dict[str, d.Declared | d.ExceptionClass] = {}
    for each in types:
        line = [each]
        while isinstance(last := line[-1], d.Class | d.ExceptionClass) and last.base is not None:
            base = by_key.get(last.base)
            if base is None or type(base) is not type(last) or _is_array(base) or _is_array(last):
                raise UserError(
                    f"{last.name!r} in the signature cannot have the base {last.base!r}"
                )
            if len(line) == MAX_NESTING:
                raise UserError(
                    f"the bases of {each.name!r} in the signature form a circle, or are too many"
                )
            line.append(base)
        ordered |= {one.key: one for one in reversed(line)}
    return list(ordered.values())


def _is_array(declared: d.Declared | d.ExceptionClass) -> bool:
    return isinstance(declared, d.Class) and declared.array is not None


def _with_twins(functions: Sequence[d.Function]) -> tuple[d.Function, ...]:
    twins: dict[str, list[d.Function]] = {}
    for function in functions:
        if function.role == "base":
            twins.setdefault(function.name.removesuffix(".base"), []).append(function)

    def with_twin(method: d.Function) -> d.Function:
        for twin in twins.get(method.name, []):
            if same_parameters(method, twin):
                return replace(method, base=replace(twin, is_async=False))
        raise UserError(
            f"{method.name!r} in the signature has a 'dispatch', but no twin for `super`"
        )

    members = (each for each in functions if each.role != "base")
    return tuple(with_twin(each) if each.dispatch else each for each in members)


def _enum_value(node: _Node) -> d.EnumValue:
    value = node["value"].typed(int)
    if not -(2**63) <= value < 2**63:
        node["value"].fail("does not fit in 64 bits")
    return d.EnumValue(node["name"].text(), value, _doc(node))


def _fields(node: _Node, depth: int) -> tuple[d.Field, ...]:
    return tuple(
        d.Field(each["name"].text(), _type(each["type"], depth), _doc(each))
        for each in node["fields"]
    )


def _function(node: _Node) -> d.Function:
    function = d.Function(
        node.get("name", "").text(),
        _doc(node),
        node.choice("role", d.Role, "function"),
        node.get("owner", None).optional_text(),
        tuple(_parameter(each) for each in node.get("params", [])),
        _type(node.get("result", "none"), 0),
        node.flag("quick"),
        node.get("prototype", "").text(),
        lifetime=node.choice("lifetime", d.Lifetime),
        dispatch=node.choice("dispatch", d.Dispatch),
        stoppable=node.flag("stoppable"),
        is_async=node.flag("async"),
    )
    if function.is_async and function.role not in ("function", "method", "static", "base"):
        node.fail("is 'async', which only a function or a method can be")
    if function.role != "constant" and (function.role == "function") != (function.owner is None):
        node.fail("must have an 'owner' if it is a member, and only then")
    if function.has_self and not function.params:
        node.fail("must take the instance first")
    if function.dispatch and function.role != "method":
        node.fail("has a 'dispatch', but only a method can be overridden")
    if function.role in ("constant", "static_getter") and function.params:
        node.fail("cannot have parameters")
    if function.role in ("setter", "static_setter") and not function.explicit_params:
        node.fail("must take a value")
    return replace(function, protocol=protocol_of(function))


def _parameter(node: _Node) -> d.Parameter:
    return d.Parameter(
        node["name"].text(),
        _type(node["type"], 0),
        _doc(node),
        "default" in node.value,
        _literal(node.get("default", None), 0),
        kept=node.flag("kept"),
        streamed=node.flag("streamed"),
        path=node.flag("path"),
    )


def _literal(node: _Node, depth: int) -> d.Json:
    # A map's default takes two levels of lists for each level of its type.
    if depth > 2 * MAX_NESTING:
        node.fail("is nested too deeply")
    match node.value:
        case list():
            return tuple(_literal(each, depth + 1) for each in node)
        case str():
            return node.text()
        case None | bool() | int() | float() as value:
            return value
        case _:
            node.fail("cannot be an object")


def _type(node: _Node, depth: int) -> d.Type:
    if depth > MAX_NESTING:
        raise UserError(f"a type in the signature is nested more than {MAX_NESTING} deep")
    if isinstance(node.value, str):
        if node.value not in d.SIMPLE_TYPES:
            node.fail(f"is the unknown type {node.value!r}")
        return d.SimpleType(node.value)
    depth += 1
    match node["kind"].text():
        case "optional":
            return d.OptionalType(_type(node["item"], depth))
        case "list":
            size = node.get("size", None)
            count = None if size.value is None else size.typed(int)
            return d.ListType(_type(node["item"], depth), count, node.flag("unique"))
        case "stream":
            return d.StreamType(_type(node["item"], depth))
        case "variant":
            if not node["items"].typed(list):
                node.fail("has no alternatives")
            return d.VariantType(tuple(_type(each, depth) for each in node["items"]))
        case "map":
            return d.MapType(_type(node["key"], depth), _type(node["value"], depth))
        case "tuple":
            return d.TupleType(tuple(_type(each, depth) for each in node["items"]))
        case "results":
            return d.ResultsType(_fields(node, depth))
        case "function":
            params = node.get("params", None)
            if params.value is None:
                return d.FunctionType(None, _type(node.get("result", "any"), depth))
            name = node.get("name", "").text()
            names = tuple(each.text() for each in node.get("names", []))
            if len(names) != (len(params.typed(list)) if name else 0):
                node.fail("must have a 'name' and one of 'names' for each parameter, or neither")
            return d.FunctionType(
                tuple(_type(each, depth) for each in params),
                _type(node.get("result", "none"), depth),
                name,
                names,
            )
        case "named":
            passing = node.choice("pass", d.Passing)
            return d.NamedType(node["key"].text(), node.flag("mutable"), passing)
        case "array":
            return _array(node)
        case kind:
            node.fail(f"has the unknown kind {kind!r}")


def _array(node: _Node) -> d.ArrayType:
    shape = node.get("shape", None)
    return d.ArrayType(
        node.get("dtype", None).optional_text(),
        None if shape.value is None else tuple(_extent(each) for each in shape),
        node.flag("writable"),
        node.flag("contiguous"),
        node.get("device", "cpu").optional_text(),
        node.flag("view"),
        node.flag("column_major"),
        node.flag("padded"),
    )


def _extent(node: _Node) -> int | str | None:
    return node.typed(int) if isinstance(node.value, int) else node.optional_text()


def _check_references(module: d.Module) -> None:
    keys = {each.key for each in module.types}
    for type_ in module.used_types():
        if isinstance(type_, d.NamedType) and type_.key not in keys:
            raise UserError(f"the signature uses the type {type_.key!r} without declaring it")
    classes = {each.key for each in module.classes}
    for function in module.functions:
        if function.owner is not None and function.owner not in classes:
            raise UserError(f"{function.name!r} belongs to {function.owner!r}, which is no class")
