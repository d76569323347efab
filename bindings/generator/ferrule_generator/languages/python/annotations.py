"""Types and default values as Python expressions, and the imports that they need."""

from __future__ import annotations

from collections.abc import Iterable

from ...signature import description as d
from ...wrapping.conventions import name_set
from ...wrapping.package import Package
from .text import literal

_STANDARD = name_set("abc builtins collections.abc dataclasses datetime enum os types typing")
_BUILTINS = {"bool": "bool", "string": "str", "bytes": "bytes"}
_BUILTINS |= dict.fromkeys(d.INTEGERS, "int") | dict.fromkeys(d.FLOATS, "float")
_BUILTINS |= dict.fromkeys(d.COMPLEXES, "complex")
_NUMBERS = d.INTEGERS | d.FLOATS | d.COMPLEXES
#: The dtypes that NumPy has, each with its scalar type and Python's type of an element.
_NUMPY = {name: (name, _BUILTINS[name]) for name in _NUMBERS}
_NUMPY |= {"bool": ("bool_", "bool"), "float16": ("float16", "float"), "string": ("object_", "str")}
_EXCEPTIONS = {
    "type": "TypeError",
    "value": "ValueError",
    "closed": "ValueError",
    "overflow": "OverflowError",
    "index": "IndexError",
    "not_found": "FileNotFoundError",
    "memory": "MemoryError",
}


def uses_numpy(package: Package) -> bool:
    """Whether a package's arrays arrive as NumPy's."""
    return package.chosen.get("--python-arrays") == "numpy"


class Annotations:
    """Spells the types of one file, and remembers what it has to import."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._module = module = package.module
        results = [each for each in module.used_types() if isinstance(each, d.ResultsType)]
        holders: list[d.Record | d.Options | d.ResultsType]
        holders = [*module.records, *module.options, *results]
        self._members = {field.identifier for each in holders for field in each.fields}
        self._members |= {value.identifier for each in module.enums for value in each.values}
        self._members |= {
            name
            for home in (module, *module.requires)
            for each in home.functions
            for name in (each.identifier, each.async_identifier)
            if each.owner and each.role != "constructor"
        }
        self._taken = self._members | {each.identifier for each in module.types}
        self._taken |= {each.identifier for each in module.functions} | {package.class_name}
        self._taken |= {each.identifier for each in module.exceptions}
        self._taken |= {each.identifier for each in module.callbacks}
        self._taken |= {each.async_identifier for each in module.functions}
        self._imports: dict[str, set[str]] = {}
        self._aliases: set[str] = set()

    def use(self, name: str, source: str = "builtins") -> str:
        """A name from `source`, or a module if that is empty. It is renamed if the user has it."""
        if name in self._taken:
            self._imports.setdefault(source, set()).add(f"{name} as _{name}")
            return f"_{name}"
        if source != "builtins":
            self._imports.setdefault(source, set()).add(name)
        return name

    def runtime(self, name: str) -> str:
        """A name from the `ferrule` package."""
        return f"{self.use('ferrule', '')}.{name}"

    def required(self, package: Package) -> str:
        """The name of a package that this one requires."""
        name = package.namespace
        if name.partition(".")[0] not in self._taken:
            return self.use(name, "")
        alias = f"_{name.replace('.', '_')}"
        self._imports.setdefault("", set()).add(f"{name} as {alias}")
        return alias

    def imports(self) -> str:
        """The import statements for everything used so far."""
        standard: list[str] = []
        ours: list[str] = []
        for source, names in sorted(self._imports.items()):
            if not source:
                ours += [f"import {name}" for name in sorted(names)]
            else:
                line = f"from {source} import {', '.join(sorted(names))}"
                (standard if source in _STANDARD else ours).append(line)
        return "\n\n".join("\n".join(group) for group in (standard, ours) if group)

    def aliases(self) -> list[str]:
        """Second names for the types that a member hides inside its class."""
        return [f"_{name}_ = {name}" for name in sorted(self._aliases)]

    def given(self, type_: d.Type, *, path: bool = False) -> str:
        """The type of what Python gives to native code. With `path`, its strings are paths."""
        match type_:
            case d.SimpleType("string") if path:
                text = self.use("str")
                return f"{text} | {self.use('PathLike', 'os')}[{text}]"
            case d.SimpleType("duration"):
                return f"{self._simple('duration')} | {self.use('float')}"
            case d.SimpleType("any"):
                return self.use("object")
            case d.OptionalType(item):
                return union([self.given(item, path=path), "None"])
            case d.VariantType(items):
                return union(self.given(each, path=path) for each in items)
            case d.StreamType(item):
                return f"{self.use('Iterable', 'collections.abc')}[{self.given(item, path=path)}]"
            case d.ListType(item):
                return self._given_list(type_, self.given(item, path=path))
            case d.MapType(key, value):
                # Mapping is invariant in its key, so that must be what a result has.
                mapping = self.use("Mapping", "collections.abc")
                return f"{mapping}[{self._key(key)}, {self.given(value, path=path)}]"
            case d.TupleType(items):
                return self._tuple([self.given(item, path=path) for item in items])
            case d.FunctionType() if named := self._own_callback(type_):
                return self._unhidden(named.identifier)
            case d.FunctionType(params):
                return self._callable(
                    None if params is None else [self.received(each) for each in params],
                    self.callback_result(type_),
                )
            case d.ArrayType(dtype, writable=writable) if self._is_numpy(type_):
                scalar = self._scalar(None if dtype == "string" else dtype)
                if writable:
                    return f"{self.use('SharedArrayOf', 'ferrule.typing')}[{scalar}]"
                element = self.use(_NUMPY[dtype][1]) if dtype else self._simple("any")
                return f"{self.use('ArrayLikeOf', 'ferrule.typing')}[{scalar}, {element}]"
            case d.ArrayType(writable=writable):
                return self.use("SharedArray" if writable else "ArrayLike", "ferrule.typing")
            case d.NamedType(key) if external := self._external(key):
                return self._root(external)
            case d.SimpleType() | d.ResultsType() | d.NamedType():
                return self.received(type_)

    def received(self, type_: d.Type) -> str:
        """The type of what Python receives from native code."""
        match type_:
            case d.SimpleType(name):
                return self._simple(name)
            case d.OptionalType(item):
                return union([self.received(item), "None"])
            case d.VariantType(items):
                return union(map(self.received, items))
            case d.StreamType(item):
                return f"{self.runtime('Stream')}[{self.received(item)}]"
            case d.ListType(item, unique=True):
                return f"{self.use('set')}[{self._key(item)}]"
            case d.ListType(item):
                return f"{self.use('list')}[{self.received(item)}]"
            case d.MapType(key, value):
                return f"{self.use('dict')}[{self._key(key)}, {self.received(value)}]"
            case d.TupleType(items):
                return self._tuple([self.received(item) for item in items])
            case d.ResultsType():
                return f"{self.use('dict')}[{self.use('str')}, {self._simple('any')}]"
            case d.FunctionType(params, result):
                if params is None:
                    return self.runtime("PackedFunc")
                return self._callable([self.given(each) for each in params], self.received(result))
            case d.NamedType(key):
                # Another package's class, which this one cannot import.
                return self._simple("any") if self._external(key) else self._declared(key)
            case d.ArrayType(dtype) if self._is_numpy(type_):
                on_cpu = f"{self.use('NDArray', 'numpy.typing')}[{self._scalar(dtype)}]"
                return on_cpu if type_.device else f"{on_cpu} | {self.runtime('NDArray')}"
            case d.ArrayType():
                return self.runtime("NDArray")

    def callback_result(self, type_: d.FunctionType) -> str:
        """The type of what a Python function returns to native code."""
        ignored = type_.params is None or type_.result == d.SimpleType("none")
        return self.use("object") if ignored else self.given(type_.result)

    def option(self, field: d.Field, *, given: bool = False) -> str:
        """The type of an option. One whose default cannot be shown reads as `...`."""
        text = self.given(field.type) if given else self.received(field.type)
        return text if field.has_default else union([text, self.use("EllipsisType", "types")])

    def coroutine(self, result: str) -> str:
        """The type of what an async form returns."""
        anything = self._simple("any")
        return f"{self.use('Coroutine', 'collections.abc')}[{anything}, {anything}, {result}]"

    def result(self, function: d.Function) -> str:
        """The type of what a function returns."""
        return "None" if function.role == "constructor" else self.received(function.result)

    def iterator(self, item: d.Type) -> str:
        """The type of an iterator."""
        return f"{self.use('Iterator', 'collections.abc')}[{self.received(item)}]"

    def base(self, declared: d.Class) -> str:
        """The base of a class, as far as it is known."""
        base = self._package.hierarchy.base(declared)
        return self._qualified(base.key) if base else self._root(declared)

    def exception_bases(self, declared: d.ExceptionClass) -> str:
        """The bases of an exception's class. One of them is the standard one for its kind."""
        above = self._package.hierarchy.bases(declared)
        bases = [self._qualified(above[0].key)] if above else []
        if _standard(declared) not in map(_standard, above):
            name = _standard(declared)
            bases.append(self.use(name) if declared.error in _EXCEPTIONS else self.runtime(name))
        return ", ".join(bases)

    def _root(self, declared: d.Class) -> str:
        return self.runtime("NDArray" if declared.array else "Instance")

    def value(self, type_: d.Type, value: d.Json) -> str:
        """A default value."""
        if value is None:
            return "None"
        items = value if isinstance(value, tuple) else ()
        match type_:
            case d.OptionalType(item):
                return self.value(item, value)
            case d.SimpleType("bytes"):
                return repr(bytes(each for each in items if isinstance(each, int)))
            case d.SimpleType(name) if name in d.FLOATS:
                if isinstance(value, str):
                    return f"{self.use('float')}({literal(value)})"
                return repr(float(value)) if isinstance(value, int) else repr(value)
            case d.SimpleType("duration") if isinstance(value, int | float):
                return f"{self._simple('duration')}(seconds={value!r})"
            case d.SimpleType(name) if name in d.COMPLEXES and items:
                parts = self._values((d.SimpleType("float64"),) * len(items), items)
                return f"{self.use('complex')}({parts})"
            case d.SimpleType(name) if name in {"duration", *d.COMPLEXES}:
                return self.value(d.SimpleType("float64"), value)
            case d.VariantType(types) if len(items) == 2 and isinstance(items[0], int):
                return self.value(types[items[0]], items[1])
            case d.ListType(item, unique=True) if items:
                return f"{{{', '.join(self._key_value(item, each) for each in items)}}}"
            case d.ListType(item):
                return f"[{', '.join(self.value(item, each) for each in items)}]"
            case d.TupleType(types):
                return f"({self._values(types, items)}{',' * (len(types) == 1)})"
            case d.MapType(key, item):
                pairs = [pair for pair in items if isinstance(pair, tuple)]
                entries = (f"{self._key_value(key, k)}: {self.value(item, v)}" for k, v in pairs)
                return f"{{{', '.join(entries)}}}"
            case d.NamedType(key):
                return self._declared_value(self._module.declared(key), value)
            case d.ArrayType() | d.StreamType() | d.VariantType():
                return "..."
            case d.SimpleType() | d.ResultsType() | d.FunctionType():
                return literal(value) if isinstance(value, str) else ascii(value)

    def _simple(self, name: str) -> str:
        if name == "none":
            return "None"
        if name == "any":
            return self.use("Any", "typing")
        if name == "module":
            return self.runtime("Module")
        if name == "duration":
            return self.use("timedelta", "datetime")
        return self.use(_BUILTINS[name])

    def _is_numpy(self, array: d.ArrayType) -> bool:
        fits = array.device in ("cpu", None) and array.dtype in (None, *_NUMPY)
        return fits and uses_numpy(self._package)

    def _scalar(self, dtype: str | None) -> str:
        return f"{self.use('numpy', '')}.{_NUMPY[dtype][0]}" if dtype else self._simple("any")

    def _given_list(self, type_: d.ListType, item: str) -> str:
        """One of numbers also takes an array, whose dtype need not be theirs."""
        container = self.use("Collection" if type_.unique else "Sequence", "collections.abc")
        forms = [f"{container}[{item}]"]
        element = type_.item
        while isinstance(element, d.ListType):
            element = element.item
        if isinstance(element, d.SimpleType) and element.name in _NUMBERS:
            forms.append(self.use("SharedArray", "ferrule.typing"))
        return union(forms)

    def _own_callback(self, type_: d.FunctionType) -> d.Callback | None:
        named = self._module.callback(type_)
        return named if named in self._module.callbacks else None

    def _key(self, type_: d.Type) -> str:
        """A key's type, in which a list is a tuple and a set is frozen."""
        match type_:
            case d.ListType(item, unique=True):
                return f"{self.use('frozenset')}[{self._key(item)}]"
            case d.VariantType(items):
                return union(map(self._key, items))
            case d.ListType(item):
                return self._tuple([self._key(item), "..."])
            case d.TupleType(items):
                return self._tuple([self._key(item) for item in items])
            case (
                d.SimpleType()
                | d.OptionalType()
                | d.StreamType()
                | d.MapType()
                | d.ResultsType()
                | d.FunctionType()
                | d.NamedType()
                | d.ArrayType()
            ):
                return self.received(type_)

    def _key_value(self, type_: d.Type, value: d.Json) -> str:
        if isinstance(type_, d.ListType) and type_.unique:
            return f"{self.use('frozenset')}({self.value(type_, value)})"
        if isinstance(type_, d.ListType) and isinstance(value, tuple):
            type_ = d.TupleType((type_.item,) * len(value))
        return self.value(type_, value)

    def _tuple(self, items: list[str]) -> str:
        return f"{self.use('tuple')}[{', '.join(items) or '()'}]"

    def _callable(self, params: list[str] | None, result: str) -> str:
        listed = "..." if params is None else f"[{', '.join(params)}]"
        return f"{self.use('Callable', 'collections.abc')}[{listed}, {result}]"

    def _external(self, key: str) -> d.Class | None:
        """A class of a module whose package is not known."""
        declared = self._module.declared(key)
        is_known = key in self._module.definitions
        return declared if isinstance(declared, d.Class) and not is_known else None

    def _qualified(self, key: str) -> str:
        home = self._package.home(key)
        name = (home or self._package).module.definitions[key].identifier
        return f"{self.required(home)}.{name}" if home else name

    def _declared(self, key: str) -> str:
        return self._unhidden(self._qualified(key))

    def _unhidden(self, name: str) -> str:
        if name not in self._members:
            return name
        self._aliases.add(name)
        return f"_{name}_"

    def _declared_value(self, declared: d.Declared, value: d.Json) -> str:
        name = self._declared(declared.key)
        match declared:
            case d.Enum(values=values, flags=True):
                chosen = value if isinstance(value, tuple) else ()
                members = (f"{name}.{each.identifier}" for each in values if each.name in chosen)
                return " | ".join(members) or (f"{name}(0)" if value == () else "...")
            case d.Enum(values=values):
                member = next(each for each in values if value in (each.name, each.value))
                return f"{name}.{member.identifier}"
            case d.Record(fields=fields) if isinstance(value, tuple):
                return f"{name}({self._values(tuple(each.type for each in fields), value)})"
            case d.Record() | d.Options() | d.Class():
                return "..."

    def _values(self, types: tuple[d.Type, ...], values: tuple[d.Json, ...]) -> str:
        return ", ".join(self.value(*pair) for pair in zip(types, values, strict=True))


def union(types: Iterable[str]) -> str:
    """The union of types, with None last and no repeats."""
    parts: dict[str, None] = {}
    for text in types:
        depth, start = 0, 0
        for position, char in enumerate(f"{text}|"):
            depth += (char == "[") - (char == "]")
            if char == "|" and not depth:
                parts[text[start:position].strip()], start = None, position + 1
    return " | ".join(sorted(parts, key="None".__eq__))


def _standard(declared: d.ExceptionClass) -> str:
    return (_EXCEPTIONS | {"lookup": "UnknownNameError"}).get(declared.error, "Error")
