"""The statements by which a wrapper says how its composite types are converted."""

from __future__ import annotations

from collections.abc import Sequence

from ...signature import description as d
from .syntax import Syntax


class Codecs:
    """One package's calls of `Ferrule.Interop.Codecs`."""

    def __init__(self, module: d.Module, syntax: Syntax) -> None:
        self._module = module
        self._syntax = syntax
        self._codecs = syntax.name("Ferrule.Interop.Codecs")

    def statements(self) -> list[str]:
        """One for each composite type. Enums, classes, options and variants have their own."""
        records = [d.NamedType(each.key) for each in self._module.records]
        types = dict.fromkeys([*records, *self._module.used_types()])
        return list(dict.fromkeys(filter(None, map(self._statement, types))))

    def run(self, callee: str, params: Sequence[d.Type], result: d.Type) -> str:
        """A lambda that makes a call for native code. `callee` is `target` or a member of it."""
        call = f"{callee}({self._reads('args', params)})"
        if result == d.SimpleType("none"):
            return f"(target, args) => {{ {call}; return default; }}"
        return f"(target, args) => {self._syntax.argument(result, call)}"

    def _statement(self, type_: d.Type) -> str | None:
        spell = self._syntax.type
        match type_:
            case d.OptionalType(item):
                if self._syntax.is_struct(item):
                    return f"{self._codecs}.Optional<{spell(item)}>();"
                return None
            case d.ListType(item, _, unique):
                return f"{self._codecs}.{'Set' if unique else 'List'}<{spell(item)}>();"
            case d.StreamType(item):
                return f"{self._codecs}.Stream<{spell(item)}>();"
            case d.MapType(key, value):
                return f"{self._codecs}.Map<{spell(key)}, {spell(value)}>();"
            case d.TupleType(items):
                fields = [d.Field("", each, "", f"Item{i}") for i, each in enumerate(items, 1)]
                return self._fields(type_, fields, "" if len(items) > 1 else "new")
            case d.ResultsType(fields=results):
                return self._fields(type_, results, "new")
            case d.NamedType(key):
                match declared := self._module.declared(key):
                    case d.Record():
                        return self._fields(type_, declared.fields, "new")
                    case d.Enum() | d.Options() | d.Class():
                        return None
            case d.FunctionType():
                return None if self._syntax.is_handle(type_) else self._function(type_)
            case d.SimpleType() | d.ArrayType() | d.VariantType():
                return None

    def _fields(self, type_: d.Type, fields: Sequence[d.Field], new: str) -> str:
        join = f"fields => {new}({self._reads('fields', [each.type for each in fields])})"
        passed = (self._syntax.argument(each.type, f"value.{each.identifier}") for each in fields)
        return self._define("Fields", type_, len(fields), join, f"value => [{', '.join(passed)}]")

    def _function(self, type_: d.FunctionType) -> str:
        params, result = type_.params or (), type_.result
        run = self.run("target", params, result)
        names = [f"arg{i}" for i in range(len(params))]
        passed = ", ".join(map(self._syntax.argument, params, names))
        forward = f"{self._codecs}.Call<{self._syntax.type(result)}>(function, [{passed}])"
        wrap = f"function => ({', '.join(names)}) => {forward}"
        return self._define("Function", type_, len(params), run, wrap)

    def _reads(self, items: str, types: Sequence[d.Type]) -> str:
        spell = self._syntax.type
        return ", ".join(f"{items}.Get<{spell(each)}>({i})" for i, each in enumerate(types))

    def _define(self, method: str, type_: d.Type, count: int, *lambdas: str) -> str:
        arguments = ",\n    ".join([str(count), *lambdas])
        return f"{self._codecs}.{method}<{self._syntax.type(type_)}>(\n    {arguments});"
