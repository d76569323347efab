"""A package's functions as C# members: what the templates lay out."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...signature import description as d
from ...signature.display import default_text, type_text
from ...support.errors import UserError
from ...wrapping.overloads import static_groups
from ...wrapping.package import Package
from .forms import Form, Forms, Group, span_item
from .literals import Literals
from .syntax import Syntax, code, element, prose

#: `Function.Call` has an overload for each count up to this, which is faster than a span.
_MOST_INLINE_ARGUMENTS = 6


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
    form: Form
    #: Whether it has just the function's own parameters, as an override or an operator needs.
    is_whole: bool
    modifiers: str = "public"

    @property
    def summary(self) -> str:
        """Its doc without the parameters, for a member that has others."""
        return element("summary", prose(self.group[0].doc))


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
        self._literals = Literals(module, syntax)
        self._forms = Forms(syntax, self._literals)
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
            methods = [
                self._method(group, form, self._callee(group))
                for group in static_groups(overloads)
                for form in self._forms_of(group, overloads)
            ]
            for method in _distinct(methods):
                is_static = role in ("function", "static")
                yield replace(method, modifiers="public static") if is_static else method

    def inherited(self, group: Group) -> Method:
        """A method's whole form, without its call, which may need another package's table."""
        whole = self._forms_of(group, group)[0]
        return replace(self._method(group, whole, ""), call="")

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

    def redeclared(self, group: Group) -> d.Function | None:
        """The virtual method that a group overrides, if it has no twin of its own."""
        return None if any(f.dispatch for f in group) else self._hierarchy.virtual(group[0])

    def model_run(self) -> d.Function:
        """A model's one function."""
        return next(each for each in self._module.functions if each.name == "run")

    def model_methods(self) -> list[Method]:
        """A model's `Run` and `RunAsync`."""
        group = (self.model_run(),)
        return _distinct([self._method(group, f, "this") for f in self._forms.of_model(group[0])])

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
            element("param", self.described(each.doc, [each.type]), each.identifier)
            for each in fields
        ]
        return _lines(self.summary(doc), *params)

    def fields(self, fields: Sequence[d.Field | d.Parameter]) -> str:
        """A record's or a delegate's parameter list."""
        return ", ".join(f"{self._syntax.type(each.type)} {each.identifier}" for each in fields)

    def owners(self, fields: Sequence[d.Field]) -> list[str]:
        """The fields whose types hold native objects, at any depth."""
        return [each.identifier for each in fields if self.holds_handles(each.type)]

    def _property(self, accessors: d.Property, modifiers: str) -> Property:
        get = set_ = ""
        if accessors.setter:
            function = accessors.setter
            type_ = function.params[-1].type
            spelled = self._syntax.type(type_)
            argument = self._syntax.argument(type_, "value")
            set_ = self._call(function, self._accessor(function), [argument])
        if accessors.getter:
            function = accessors.getter
            type_, spelled = function.result, self._result(function)
            get = self._call(function, self._accessor(function), [])
        doc = element("summary", self.described(function.doc, [type_]))
        return Property(doc, spelled, function.identifier, get, set_, modifiers)

    def _result(self, function: d.Function) -> str:
        # An override could not make the runtime's own kind of sequence.
        if isinstance(function.result, d.StreamType) and not self._hierarchy.virtual(function):
            return self._syntax.stream(function.result.item)
        return self._syntax.result(function.result)

    def holds_handles(self, type_: d.Type) -> bool:
        """Whether a type's values may hold native objects, at any depth."""
        # A worklist, since records may refer to each other.
        pending, seen = [type_], set()
        while pending:
            for each in d.walk(pending.pop()):
                if self._syntax.is_handle(each) or isinstance(each, d.StreamType):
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

    def _forms_of(self, group: Group, overloads: Sequence[d.Function]) -> list[Form]:
        others = [each for each in self._hierarchy.with_inherited(overloads) if each not in group]
        virtual = self._hierarchy.virtual(group[0]) is not None
        return list(self._forms.of(group, others, virtual=virtual))

    def _method(self, group: Group, form: Form, callee: str) -> Method:
        function, syntax = group[0], self._syntax
        params = function.explicit_params
        types, declared, arguments, spans = [], [], [], []
        for i, param in enumerate(params[: form.count]):
            if i in form.spans:
                type_, default = self._span(group, i), ""
                arguments.append(f"{syntax.name('Ferrule.Interop.Argument')}.Span")
                spans.append(self._elements(group, i))
            else:
                type_, default, argument = self._parameter(param, form, optional=i >= form.required)
                arguments.append(argument)
            types.append(type_)
            declared.append(f"{type_} {param.identifier}{default * form.has_defaults}")
        # The runtime fills in defaults too, but more slowly.
        omitted = [(each.type, each.default) for each in params[form.count :]]
        if all(self._literals.is_constant(*each) for each in omitted):
            arguments += [self._literals.argument(*each) for each in omitted]
        names = [each.identifier for each in params[: form.count]]
        signature = [
            type_ if syntax.is_struct(param.type) or i in form.spans else syntax.erased(param.type)
            for i, (param, type_) in enumerate(zip(params, types, strict=False))
        ]
        if form.token:
            type_ = syntax.name("System.Threading.CancellationToken")
            declared.append(f"{type_} {_token(function)}{' = default' * form.has_defaults}")
            names.append(_token(function))
            signature.append(type_)
        is_whole = form.count == len(params) and not (form.token or form.spans)
        if is_whole and (all(each.dispatch for each in group) or self.redeclared(group)):
            callee += ".For(this)"
        is_async = form.token == "async"
        return Method(
            self._doc(group, form),
            self._task(function) if is_async else self._result(function),
            self._async_name(group) if is_async else function.identifier,
            ", ".join(declared),
            self._call(function, callee, arguments, form.token, spans),
            tuple(signature),
            group,
            tuple(types),
            ", ".join(names),
            form,
            is_whole,
        )

    def _async_name(self, group: Group) -> str:
        if self._module.is_model:
            return "RunAsync"
        return next(each.async_identifier for each in group if each.is_async)

    def _task(self, function: d.Function) -> str:
        task, result = self._syntax.name("System.Threading.Tasks.Task"), self._result(function)
        return task if result == "void" else f"{task}<{result}>"

    def _span_of(self, group: Group, position: int) -> tuple[str, bool]:
        """A span's element, and whether it is written."""
        type_ = group[0].explicit_params[position].type
        dtype = next(filter(None, (span_item(each.explicit_params[position]) for each in group)))
        return self._syntax.element(dtype), isinstance(type_, d.ArrayType) and type_.writable

    def _span(self, group: Group, position: int) -> str:
        item, writable = self._span_of(group, position)
        span = self._syntax.name("System.Span" if writable else "System.ReadOnlySpan")
        # With `in`, this form loses each tie: for null, and for an array where a list would do.
        return f"in {span}<{item}>"

    def _elements(self, group: Group, position: int) -> str:
        item, _ = self._span_of(group, position)
        name = group[0].explicit_params[position].identifier
        return f"{self._syntax.name('Ferrule.Interop.Elements')}.Of<{item}>({name})"

    def _parameter(self, param: d.Parameter, form: Form, *, optional: bool) -> tuple[str, str, str]:
        """A parameter's type, what gives its default, and the argument to pass for it."""
        syntax, name, type_ = self._syntax, param.identifier, param.type
        spelled, default, value = syntax.type(type_), "", name
        if optional:
            literal = self._literals.of(type_, param.default)
            if self._literals.is_constant(type_, param.default):
                default = f" = {literal}"
            else:
                spelled, default, value = syntax.nullable(type_), " = null", f"{name} ?? {literal}"
        if isinstance(type_, d.ListType) and span_item(param) and form.token != "async":
            return spelled, default, f"{syntax.name('Ferrule.Interop.Argument')}.Numbers({value})"
        return spelled, default, syntax.argument(type_, value)

    def _call(
        self,
        function: d.Function,
        callee: str,
        arguments: Sequence[str],
        token: str = "",
        spans: Sequence[str] = (),
    ) -> str:
        if function.has_self:
            arguments = [self._syntax.argument(function.params[0].type, "this"), *arguments]
        rest = [_token(function) if token else "default", *spans] if token or spans else []
        listed = ", ".join([f"[{', '.join(arguments)}]", *rest])
        if function.role == "constructor":
            return f"{callee}.Construct({listed})"
        if not (rest or self._module.is_model or len(arguments) > _MOST_INLINE_ARGUMENTS):
            listed = ", ".join(arguments)
        result = self._result(function)
        method = "CallAsync" if token == "async" else "Call"
        return f"{callee}.{method}<{'object?' if result == 'void' else result}>({listed})"

    def _doc(self, group: Group, form: Form) -> str:
        function = group[0]
        docs = "\n\n".join(dict.fromkeys(each.doc for each in group if each.doc))
        lines = [self.summary(docs)]
        for i, param in enumerate(function.explicit_params[: form.count]):
            types = [each.explicit_params[i].type for each in group]
            text = self.described(param.doc, types)
            if i in form.spans:
                text += " It is pinned for the call."
            elif param.has_default and not self._literals.is_constant(param.type, param.default):
                text += f" The default is {code(default_text(self._module, param))}."
            lines.append(element("param", text.lstrip(), param.identifier))
        if form.token:
            stops = any(each.stoppable for each in group) or self._module.is_model
            text = "Stops the call." if stops else "Ends the wait for the call, but not its work."
            lines.append(element("param", text, _token(function)))
        if function.role != "constructor":
            lines.append(element("returns", self.described("", [f.result for f in group])))
        return _lines(*lines)

    def described(self, doc: str, types: Sequence[d.Type]) -> str:
        """An author's text, and then what C#'s types leave out: shapes, sizes and demands."""
        shapes = dict.fromkeys(
            code(type_text(self._module, type_))
            for type_ in types
            if any(map(_has_shape, d.walk(type_)))
        )
        parts = [prose(doc), f"{' or '.join(shapes)}." if shapes else ""]
        return " ".join(filter(None, parts))


def signatures(package: Package) -> Iterator[tuple[d.Function, str]]:
    """Each method and constructor, spelled alike whichever names the package hides."""
    view = View(package, Syntax(package))
    roles: tuple[d.Role, ...] = ("constructor", "static", "method")
    methods = [*view.methods("function")]
    methods += (each for cls in view.classes for role in roles for each in view.methods(role, cls))
    for each in methods:
        types = re.sub(r"global::(\w+\.)+", "", ", ".join(each.signature))
        yield each.group[0], f"{each.identifier}({types})"


def _distinct(methods: list[Method]) -> list[Method]:
    """One set's methods, without the extra ones whose types another has."""
    seen: dict[tuple[str, tuple[str, ...]], Method] = {}
    for method in sorted(methods, key=lambda each: each.form.is_extra):
        other = seen.setdefault((method.identifier, method.signature), method)
        if other.group != method.group and not method.form.is_extra:
            raise UserError(
                f"{other.group[0].prototype} and {method.group[0].prototype} would be the same "
                "method in C#. Give one of them another name."
            )
    return [each for each in methods if seen[each.identifier, each.signature] is each]


def _has_shape(type_: d.Type) -> bool:
    is_sized = isinstance(type_, d.ListType) and type_.size is not None
    return is_sized or isinstance(type_, d.ArrayType)


def _token(function: d.Function) -> str:
    """The name of the parameter for a token."""
    name = "cancellationToken"
    while any(each.identifier == name for each in function.params):
        name += "_"
    return name


def _lines(*elements: str) -> str:
    return "\n".join(filter(None, elements))
