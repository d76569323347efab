"""A package's functions as C# members: what the templates lay out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...signature import description as d
from ...signature.display import default_text, type_text
from ...support.errors import UserError
from ...wrapping.overloads import static_groups
from ...wrapping.package import Package
from .syntax import Syntax, code, element, prose

#: `Function.Call` has an overload for each count up to this, which is faster than a span.
_MOST_INLINE_ARGUMENTS = 6

#: Overloads that C# sees as one method.
Group = tuple[d.Function, ...]


@dataclass(frozen=True)
class Method:
    """A method or constructor. `call` is the expression that does its work."""

    doc: str
    result: str
    identifier: str
    parameters: str
    call: str
    #: The parameters' types, by which the compiler tells overloads apart.
    signature: tuple[str, ...]
    group: Group
    #: The parameters' types as they are declared, and their names as a call would pass them on.
    types: tuple[str, ...]
    names: str
    modifiers: str = "public"

    @property
    def summary(self) -> str:
        """Its doc without the parameters, for a member that has others."""
        return element("summary", prose(self.group[0].doc))

    @property
    def is_whole(self) -> bool:
        """Whether it is not one of the shorter overloads, which leave defaults to the runtime."""
        return len(self.types) == len(self.group[0].explicit_params)


@dataclass(frozen=True)
class Property:
    """A property. `get` and `set` are expressions, and empty for a missing accessor."""

    doc: str
    type: str
    identifier: str
    get: str
    set: str = ""
    modifiers: str = "public"


class View:
    """One package's members."""

    def __init__(self, package: Package, syntax: Syntax) -> None:
        self._module = module = package.module
        self._hierarchy = package.hierarchy
        self._syntax = syntax
        #: The internal class that holds the native functions.
        self.table = f"_{package.class_name}"
        #: The classes to generate, which leaves out other modules' classes.
        self.classes = [each for each in module.classes if not each.external]
        #: Each field of the table, by the overloads behind it.
        self.entries: dict[Group, str] = {}
        taken: set[str] = set()
        sets = module.overload_sets()
        for group in (group for each in sets.values() for group in static_groups(each)):
            field = stem = self._stem(group[0])
            number = 1
            while field in taken:
                number += 1
                field = f"{stem}{number}"
            taken.add(field)
            self.entries[group] = field
        self._groups = {function: group for group in self.entries for function in group}

    def methods(self, role: d.Role, owner: d.Class | None = None) -> Iterator[Method]:
        """The free functions, or a class's members of one role."""
        for overloads in self._module.overloads(role, owner):
            seen: dict[tuple[str, ...], Group] = {}
            for group in static_groups(overloads):
                for method in self._methods(group, self._callee(group)):
                    if (other := seen.setdefault(method.signature, group)) is not group:
                        raise UserError(
                            f"{other[0].prototype} and {group[0].prototype} would be the same "
                            "method in C#. Give one of them another name."
                        )
                    is_static = role in ("function", "static")
                    yield replace(method, modifiers="public static") if is_static else method

    def inherited(self, group: Group) -> Method:
        """A method's whole form, without its call, which may need another package's table."""
        *_, whole = self._methods(group, "")
        return replace(whole, call="")

    def constants(self, owner: d.Class | None = None) -> Iterator[Property]:
        """The module's constants, or a class's."""
        for each in self._module.constants(owner):
            yield self._property(d.Property(each, None), "public static")

    def properties(self, owner: d.Class) -> Iterator[Property]:
        """A class's constants and properties."""
        yield from self.constants(owner)
        for each in self._module.properties(owner, static=True):
            yield self._property(each, "public static")
        for each in self._module.properties(owner):
            yield self._property(each, "public")

    def item(self, function: d.Function) -> d.Type | None:
        """An iterator's item, unless an override would have to give that iterator."""
        return None if self._hierarchy.virtual(function) else function.item

    def redeclared(self, group: Group) -> d.Function | None:
        """The virtual method that a group overrides, if it has no twin of its own."""
        return None if any(f.dispatch for f in group) else self._hierarchy.virtual(group[0])

    def model_run(self) -> d.Function:
        """A model's one function."""
        return next(each for each in self._module.functions if each.name == "run")

    def model_methods(self) -> Iterator[Method]:
        """A model's `Run`."""
        return self._methods((self.model_run(),), "this")

    def summary(self, doc: str) -> str:
        """An author's text as a summary, or nothing."""
        return element("summary", prose(doc))

    def class_doc(self, cls: d.Class) -> str:
        """A class's doc, with what its users must know of threads or elements."""
        remarks = f"An array: {code(type_text(self._module, cls.array))}." if cls.array else ""
        return _lines(self.summary(cls.doc), element("remarks", remarks))

    def fields_doc(self, doc: str, fields: Sequence[d.Field]) -> str:
        """A record's doc."""
        params = [
            element("param", self._described(each.doc, [each.type]), each.identifier)
            for each in fields
        ]
        return _lines(self.summary(doc), *params)

    def fields(self, fields: Sequence[d.Field]) -> str:
        """A record's parameter list."""
        return ", ".join(f"{self._syntax.type(each.type)} {each.identifier}" for each in fields)

    def owners(self, fields: Sequence[d.Field]) -> list[str]:
        """The fields whose types hold native objects, at any depth."""
        return [each.identifier for each in fields if self._holds_handles(each.type)]

    def _property(self, accessors: d.Property, modifiers: str) -> Property:
        get = set_ = ""
        if accessors.setter:
            function = accessors.setter
            type_ = function.params[-1].type
            spelled = self._syntax.type(type_)
            set_ = self._call(function, self._accessor(function), [(type_, "value")])
        if accessors.getter:
            function = accessors.getter
            type_, spelled = function.result, self._result(function)
            get = self._call(function, self._accessor(function), [])
        doc = element("summary", self._described(function.doc, [type_]))
        return Property(doc, spelled, function.identifier, get, set_, modifiers)

    def _result(self, function: d.Function) -> str:
        item = self.item(function)
        return self._syntax.enumerable(item) if item else self._syntax.result(function.result)

    def _holds_handles(self, type_: d.Type) -> bool:
        # A worklist, since records may refer to each other.
        pending, seen = [type_], set()
        while pending:
            for each in d.walk(pending.pop()):
                if self._syntax.is_handle(each):
                    return True
                if isinstance(each, d.NamedType) and each.key not in seen:
                    seen.add(each.key)
                    if isinstance(declared := self._module.declared(each.key), d.Record):
                        pending += [field.type for field in declared.fields]
        return False

    def _stem(self, function: d.Function) -> str:
        if function.owner is None:
            return function.identifier
        owner = self._module.declared(function.owner).identifier
        if function.role == "constructor":
            return f"{owner}_New"
        return f"{owner}_{'Set' * function.role.endswith('setter')}{function.identifier}"

    def _callee(self, group: Group) -> str:
        return f"{self.table}.{self.entries[group]}"

    def _accessor(self, function: d.Function) -> str:
        return self._callee(self._groups[function])

    def _methods(self, group: Group, callee: str) -> Iterator[Method]:
        function = group[0]
        params = function.explicit_params
        # Null stands for a default that is no constant. Where null is a value of its own, the
        # parameter is required instead, and shorter overloads leave it to the runtime.
        required = max(
            [function.required] + [i + 1 for i, each in enumerate(params) if self._hides(each)]
        )
        for count in (*range(function.required, required), len(params)):
            types, declared, passed = [], [], []
            for i, param in enumerate(params[:count]):
                type_, default, value = self._parameter(param, optional=i >= required)
                types.append(type_)
                declared.append(f"{type_} {param.identifier}{default}")
                passed.append((param.type, value))
            is_virtual = count == len(params) and (
                all(each.dispatch for each in group) or self.redeclared(group)
            )
            yield Method(
                self._doc(group, count),
                self._result(function),
                function.identifier,
                ", ".join(declared),
                self._call(function, f"{callee}.For(this)" if is_virtual else callee, passed),
                tuple(self._syntax.erased(each.type) for each in params[:count]),
                group,
                tuple(types),
                ", ".join(each.identifier for each in params[:count]),
            )

    def _hides(self, param: d.Parameter) -> bool:
        return (
            param.has_default
            and not self._syntax.is_constant(param.type, param.default)
            and self._syntax.type(param.type).endswith("?")
        )

    def _parameter(self, param: d.Parameter, *, optional: bool) -> tuple[str, str, str]:
        """A parameter's type, what follows its name, and the expression to pass for it."""
        syntax, name = self._syntax, param.identifier
        if not optional:
            return syntax.type(param.type), "", name
        literal = syntax.literal(param.type, param.default)
        if syntax.is_constant(param.type, param.default):
            return syntax.type(param.type), f" = {literal}", name
        return syntax.nullable(param.type), " = null", f"{name} ?? {literal}"

    def _call(self, function: d.Function, callee: str, passed: list[tuple[d.Type, str]]) -> str:
        if function.has_self:
            passed = [(function.params[0].type, "this"), *passed]
        arguments = ", ".join(self._syntax.argument(*each) for each in passed)
        if function.role == "constructor":
            return f"{callee}.Construct([{arguments}])"
        if self._module.is_model or len(passed) > _MOST_INLINE_ARGUMENTS:
            arguments = f"[{arguments}]"
        if item := self.item(function):
            name = self._syntax.name
            begin = f"() => {callee}.Call<{name('Ferrule.PackedFunc')}>({arguments})"
            return f"{name('Ferrule.Interop.Codecs')}.Iterate<{self._syntax.type(item)}>({begin})"
        return f"{callee}.Call<{self._syntax.type(function.result)}>({arguments})"

    def _doc(self, group: Group, count: int) -> str:
        function = group[0]
        docs = "\n\n".join(dict.fromkeys(each.doc for each in group if each.doc))
        lines = [self.summary(docs)]
        for i, param in enumerate(function.explicit_params[:count]):
            types = [each.explicit_params[i].type for each in group]
            text = self._described(param.doc, types)
            if param.has_default and not self._syntax.is_constant(param.type, param.default):
                text += f" The default is {code(default_text(self._module, param))}."
            lines.append(element("param", text.lstrip(), param.identifier))
        if function.role != "constructor":
            lines.append(element("returns", self._described("", [f.result for f in group])))
        return _lines(*lines)

    def _described(self, doc: str, types: Sequence[d.Type]) -> str:
        """An author's text, and then what C#'s types leave out: arrays' shapes and demands."""
        shapes = dict.fromkeys(
            code(type_text(self._module, type_))
            for type_ in types
            if any(isinstance(each, d.ArrayType) for each in d.walk(type_))
        )
        parts = [prose(doc), f"{' or '.join(shapes)}." if shapes else ""]
        return " ".join(filter(None, parts))


def _lines(*elements: str) -> str:
    return "\n".join(filter(None, elements))
