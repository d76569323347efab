"""A module as the Python templates need it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...signature import description as d
from ...signature.display import array_text, type_text
from ...wrapping.package import Package
from .annotations import Annotations, uses_numpy
from .classes import Classes

_LINE = 100
#: The defaults that `inspect.signature` can read from a builtin's doc.
_PLAIN_DEFAULT = re.compile(r"""-?[\d.]+(e[+-]?\d+)?|[A-Z]\w*(\.\w+)?|b?["'].*""", re.ASCII)


@dataclass(frozen=True)
class Variant:
    """One `def` of a stub. It stands for the overloads that Python's types cannot tell apart."""

    params: tuple[str, ...]
    result: str
    doc: str


class View:
    """What one file's template asks of its module."""

    def __init__(self, package: Package) -> None:
        self._module = module = package.module
        #: Spells types, and collects the file's imports.
        self.types = Annotations(package)
        #: Says what a class inherits, and which protocols it has.
        self.classes = Classes(package)
        #: Whether the module is the ONNX plug-in's operators, and so has no file of its own.
        self.is_operators = ("kind", "operators") in module.metadata
        #: Whether its arrays arrive as NumPy's.
        self.uses_numpy = uses_numpy(package)

    def exports(self) -> list[str]:
        """The package's public names."""
        module = self._module
        functions = [*(each[0] for each in module.overloads()), *module.constants()]
        names = [each.identifier for each in functions]
        names += filter(None, map(self.async_name, module.overloads()))
        names += [each.identifier for each in module.exceptions]
        names += [each.identifier for each in module.callbacks]
        return sorted(names + [each.identifier for each in module.own_types])

    def macro(self, declared: d.Declared) -> str:
        """The key of the macro that defines a type."""
        match declared:
            case d.Enum():
                return "enum"
            case d.Record():
                return "record"
            case d.Options():
                return "options"
            case d.Class():
                return "class"

    def member_value(self, enum: d.Enum, member: d.EnumValue) -> int:
        """An enum member's value. The top bit of a flag is no sign."""
        return member.value % 2**64 if enum.flags else member.value

    def async_name(self, overloads: Sequence[d.Function]) -> str:
        """The name of an overload set's async form, if it has one."""
        return next((each.async_identifier for each in overloads if each.is_async), "")

    def name(self, function: d.Function) -> str:
        """A function's name in its scope."""
        return "__init__" if function.role == "constructor" else function.identifier

    def header(self, overloads: Sequence[d.Function]) -> str:
        """A builtin's name and untyped parameters."""
        headers = {", ".join(self._params(each, typed=False)) for each in overloads}
        params = headers.pop() if len(headers) == 1 else "*args, **kwargs"
        first = overloads[0]
        if first.role == "static" and first.owner:
            return f"{self._module.declared(first.owner).identifier}.{first.identifier}({params})"
        return f"{self.name(first)}({params})"

    def keywords(self, overloads: Sequence[d.Function]) -> dict[str, str]:
        """The declared names of the parameters that Python spells differently."""
        params = (param for each in overloads for param in each.explicit_params)
        return {each.identifier: each.name for each in params if each.identifier != each.name}

    def variants(self, overloads: Sequence[d.Function]) -> list[Variant]:
        """An overload set's typed forms, narrowest first, since a checker takes the first match."""
        groups: dict[tuple[str, ...], list[d.Function]] = {}
        for function in sorted(overloads, key=self._breadth):
            groups.setdefault(self._params(function, typed=True), []).append(function)
        return [
            Variant(
                params, " | ".join(_unique(map(self.types.result, group))), self.function_doc(group)
            )
            for params, group in groups.items()
        ]

    def protocol_variants(self, overloads: Sequence[d.Function]) -> list[Variant]:
        """The same for a protocol's own name, under which some take or give other types."""
        first = overloads[0]
        variants = self.variants(overloads)
        if first.protocol == "__eq__":
            params = ("self", f"other: {self.types.use('object')}", "/")
            return [replace(variants[0], params=params)]
        if first.protocol == "__iter__" and isinstance(first.result, d.ListType):
            return [replace(variants[0], result=self.types.iterator(first.result.item))]
        return variants

    def async_variants(self, overloads: Sequence[d.Function]) -> list[Variant]:
        """The same for the async form."""
        return list(map(self.awaited, self.variants([each for each in overloads if each.is_async])))

    def awaited(self, variant: Variant) -> Variant:
        """A form that returns a coroutine. It is no `async def`: it takes its arguments at once."""
        return replace(variant, result=self.types.coroutine(variant.result))

    def options_variant(self, options: d.Options) -> Variant:
        """The `__init__` of options, which takes more types than their attributes have."""
        params = [
            f"{each.identifier}: {self.types.option(each, given=True)} = {self._option(each)}"
            for each in options.fields
        ]
        return Variant(("self", *["*"] * bool(params), *params), "None", "")

    def callback_variant(self, callback: d.Callback) -> Variant:
        """A named callback's `__call__`. Arguments go by position, so any names will do."""
        params = (
            f"{each.identifier}: {self.types.received(each.type)}" for each in callback.params
        )
        return Variant(("self", *params, "/"), self.types.callback_result(callback.type), "")

    def model_variant(self, run: d.Function) -> Variant:
        """A model's `run`, as a method that returns its results' class."""
        result = run.result.identifier if isinstance(run.result, d.ResultsType) else "None"
        return Variant(("self", *self._params(run, typed=True)), result, self.function_doc([run]))

    def definition(self, name: str, variant: Variant, indent: int) -> str:
        """The first line of a `def`, or lines if it is long."""
        line = f"def {name}({', '.join(variant.params)}) -> {variant.result}:"
        if indent + len(line) <= _LINE:
            return line
        params = "".join(f"{' ' * indent}    {each},\n" for each in variant.params)
        return f"def {name}(\n{params}{' ' * indent}) -> {variant.result}:"

    def function_doc(self, overloads: Sequence[d.Function]) -> str:
        """The overloads' docs, with the dtype and shape of each array."""
        first = overloads[0]
        summary = "\n\n".join(_unique(each.doc for each in overloads))
        params: dict[str, list[d.Parameter]] = {}
        for function in overloads:
            for param in function.explicit_params:
                params.setdefault(param.identifier, []).append(param)
        arguments = [self._entry(name, each) for name, each in params.items()]
        returns = "" if first.role == "constructor" else self._arrays(f.result for f in overloads)
        if isinstance(first.result, d.ResultsType):
            returns = ""
        return _join(summary, _section("Args", arguments), _section("Returns", [returns]))

    def fields_doc(self, summary: str, fields: Sequence[d.Field]) -> str:
        """A dataclass's doc."""
        entries = [self._entry(field.identifier, [field]) for field in fields]
        return _join(summary, _section("Attributes", entries))

    def type_doc(self, declared: d.Declared) -> str:
        """A declared type's doc."""
        summary = declared.doc
        match declared:
            case d.Record(fields=fields) | d.Options(fields=fields):
                return self.fields_doc(summary, fields)
            case d.Class(array=array) if array:
                return _join(summary, f"An array of {array_text(array)}.")
            case d.Enum() | d.Class():
                return summary

    def _params(self, function: d.Function, *, typed: bool) -> tuple[str, ...]:
        params = ["self"] if function.has_self or function.role == "constructor" else []
        for position, param in enumerate(function.explicit_params):
            text = param.identifier
            if typed:
                text += f": {self.types.given(param.type, path=param.path)}"
            if position >= function.required:
                text += f" = {self._default(param)}" if typed else f"={self._plain_default(param)}"
            params.append(text)
        return tuple(params)

    def _default(self, param: d.Parameter) -> str:
        return self.types.value(param.type, param.default)

    def _option(self, field: d.Field) -> str:
        return self.types.value(field.type, field.default) if field.has_default else "..."

    def _plain_default(self, param: d.Parameter) -> str:
        default = self._default(param)
        return default if _PLAIN_DEFAULT.fullmatch(default) else "..."

    def _breadth(self, function: d.Function) -> list[int]:
        def breadth(type_: d.Type) -> int:
            match type_:
                case d.OptionalType(item):
                    return breadth(item)
                case d.SimpleType(name) if name in d.INTEGERS | d.FLOATS:
                    return 1 if name in d.INTEGERS else 2
                case d.VariantType(items):
                    return max(map(breadth, items), default=0)
                case d.SimpleType(name) if name in {"duration", *d.COMPLEXES}:
                    return 3
                case d.SimpleType("any"):
                    return 6
                case d.ListType() | d.FunctionType():
                    return 3
                case d.ArrayType():
                    return 4
                case d.StreamType():
                    return 5
                case d.NamedType(key):
                    return -self.classes.depth(key)
                case d.SimpleType() | d.MapType() | d.TupleType() | d.ResultsType():
                    return 0

        return [breadth(param.type) for param in function.explicit_params]

    def _arrays(self, types: Iterable[d.Type]) -> str:
        """The types that say more of an array than an annotation can."""
        chosen = (t for t in types if any(isinstance(part, d.ArrayType) for part in d.walk(t)))
        return " or ".join(_unique(type_text(self._module, each) for each in chosen))

    def _entry(self, name: str, entries: Sequence[d.Parameter | d.Field]) -> str:
        arrays = self._arrays(each.type for each in entries)
        doc = " ".join(_unique(each.doc for each in entries)).replace("\n", "\n        ")
        if arrays and doc:
            return f"{name} ({arrays}): {doc}"
        return f"{name}: {arrays or doc}" if arrays or doc else ""


def _unique(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]


def _section(title: str, entries: list[str]) -> str:
    lines = "".join(f"\n    {entry}" for entry in entries if entry)
    return f"{title}:{lines}" if lines else ""


def _join(*paragraphs: str) -> str:
    return "\n\n".join(each.strip() for each in paragraphs if each.strip())
