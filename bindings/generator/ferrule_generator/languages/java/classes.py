"""The files of declared classes: their bases, virtual methods, constants and exceptions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...signature import description as d
from ...signature import display
from ...signature.hierarchy import same_parameters
from ...wrapping.package import Package
from . import mapping, protocols
from .forms import usual
from .mapping import INSTANCE, NONE, Mapping
from .methods import Method, Methods
from .source import Doc, File, code, literal, paragraphs, use

_ROLES: tuple[d.Role, ...] = (
    *("constructor", "static", "static_getter", "static_setter"),
    *("method", "getter", "setter"),
)

# The exception for each kind of error, as the runtime's Errors has it.
_EXCEPTIONS = {
    "type": "java.lang.IllegalArgumentException",
    "value": "java.lang.IllegalArgumentException",
    "overflow": "java.lang.ArithmeticException",
    "index": "java.lang.IndexOutOfBoundsException",
    "closed": "java.lang.IllegalStateException",
    "cancelled": "java.util.concurrent.CancellationException",
    "memory": "java.lang.OutOfMemoryError",
    "not_found": "java.io.UncheckedIOException",
}


@dataclass(frozen=True)
class Virtual:
    """How native code reaches an override."""

    name: str
    prototypes: tuple[str, ...]
    java_name: str
    #: The parameters' class literals.
    classes: tuple[str, ...]
    #: The body of a Callback that calls the Java method.
    statements: tuple[str, ...]
    #: Whether that needs its variants' positions.
    is_exact: bool


@dataclass(frozen=True)
class Constants:
    """The constants of a module or a class."""

    fields: Sequence[Method]
    #: The interface that has them, and so reads them only on first use; or none, for the class.
    holder: str | None


class Classes:
    """Lays out a package's classes, and notes what the bindings need for them."""

    def __init__(self, package: Package, types: Mapping, methods: Methods) -> None:
        self._package = package
        self._module = package.module
        self._hierarchy = package.hierarchy
        self._types = types
        self._methods = methods
        #: The virtual methods that each open class declares, by its name.
        self.tables: dict[str, list[Virtual]] = {}
        #: The files of the interfaces that hold constants.
        self.helpers: list[File] = []

    def file(self, declared: d.Class) -> File:
        """A class's own file."""
        name, base = declared.identifier, self._base(declared)
        inherited = self._hierarchy.inherited(declared) if base else []
        sets = [
            [self._with_legal_result(each) if base else each for each in overloads]
            for role in _ROLES
            for overloads in self._module.overloads(role, declared)
        ]
        is_open = self._types.is_open(declared.key)
        if is_open:
            self.tables[name] = []
        methods: list[Method] = []
        interfaces: list[str] = []
        for method in self._methods.of(sets, name):
            dispatched = self._dispatched(method, declared)
            aliases, implemented = protocols.forms(dispatched[0], inherited, self._types)
            methods += (*dispatched, *aliases)
            interfaces += implemented

        own = self._hierarchy.members(declared)
        is_serial = not declared.array and any(each.protocol == "__getstate__" for each in own)
        interfaces += [use("java.io.Serializable")] * is_serial
        constants = self.constants(name, declared)
        interfaces += filter(None, [constants.holder])
        stores = is_serial or any(each.protocol == "__getstate__" for each in inherited)
        if base:
            extends = self._types.boxed(d.NamedType(base.key))
        else:
            extends = mapping.tensor_class(declared.array) if declared.array else INSTANCE
        values = {
            "doc": self._doc(declared),
            "declared": declared,
            "base": extends,
            "is_derived": base is not None,
            "is_open": is_open,
            "is_serial": is_serial,
            "interfaces": interfaces,
            "suppressed": ["serial"] * stores + ["this-escape"] * is_open,
            "plain": mapping.face_of(declared),
            "codec": mapping.class_codec(declared),
            "can_cast": all(each.identifier != "castFrom" for each in (*own, *inherited)),
            "constants": constants,
            "methods": methods,
            "implementations": self._implementations(declared),
        }
        return File(name, "class", values)

    def constants(self, name: str, owner: d.Class | None) -> Constants:
        """The constants of the Java class `name`, which is the module's if there is no owner."""
        fields = self._methods.of([[each] for each in self._module.constants(owner)], name)
        # One that an interface had would be ambiguous beside an inherited one, and not hide it.
        if not fields or any(self._hierarchy.overridden(each.function) for each in fields):
            return Constants(fields, None)
        holder = self._types.helper_name(f"{name}Constants")
        self.helpers.append(File(holder, "constants", {"fields": fields, "owner": name}))
        return Constants((), holder)

    def exception(self, declared: d.ExceptionClass) -> File:
        """An exception class's file."""
        arguments = ["message"]
        if base := self._hierarchy.base(declared):
            homes = (each for each in self._package.requires if base in each.module.exceptions)
            extends = next((f"{each.namespace}." for each in homes), "") + base.identifier
        elif declared.error in _EXCEPTIONS:
            extends = use(_EXCEPTIONS[declared.error])
            if declared.error == "not_found":
                missing = use("java.nio.file.NoSuchFileException")
                arguments.append(f"new {missing}(null, null, message)")
        else:
            extends = use("dev.ferrule.FerruleException")
            arguments = [literal(declared.error), "message", "null"]
        doc = paragraphs(declared.doc) or (f"Native code throws it as {code(declared.key)}.",)
        values = {"doc": Doc(doc), "base": extends, "arguments": arguments}
        return File(declared.identifier, "exception", values)

    def _doc(self, declared: d.Class) -> Doc:
        notes = [
            "Threads may call it at once."
            if declared.thread_safe
            else "It is thread-safe: a call that changes it waits for other calls."
        ]
        if declared.array:
            notes.insert(0, f"It is an array of {code(display.array_text(declared.array))}.")
        elif declared.subclassable:
            notes.append("You may extend it.")
        elif self._types.is_open(declared.key):
            notes.append("Only generated classes may extend it.")
        return Doc((*paragraphs(declared.doc), " ".join(notes)))

    def _base(self, declared: d.Class) -> d.Class | None:
        base = self._hierarchy.base(declared)
        return base if base and self._types.is_open(base.key) else None

    def _with_legal_result(self, function: d.Function) -> d.Function:
        """An override may narrow a class in Java, but not the item of an Optional."""
        overridden = self._hierarchy.overridden(function)
        if not (overridden and isinstance(function.result, d.OptionalType)):
            return function
        return replace(function, result=self._with_legal_result(overridden).result)

    def _dispatched(self, method: Method, owner: d.Class) -> list[Method]:
        """A method as its place in the hierarchy needs it, and then any helper of its own."""
        function = method.function
        if function.role == "constructor":
            return [replace(method, modifiers="protected" if owner.abstract else "public")]
        if not (function.has_self and method.is_whole):
            return [method]
        is_derived = self._base(owner) is not None
        overridden = self._hierarchy.overridden(function) if is_derived else None
        method = replace(method, overrides=overridden is not None)
        if twins := [each.base for each in method.group if each.base]:
            if owner.identifier in self.tables:
                self.tables[owner.identifier].append(self._virtual(method, owner))
            twin = self._methods.link(twins)
            method = replace(method, host_target=twin, host_arguments=method.arguments)
            if self._is_abstract(function):
                tags = method.doc.tags if method.doc else ()
                doc = Doc(("The native code, for generated classes.",), (*tags, "@hidden"))
                helper = replace(method, doc=doc, name=_helper(function), overrides=False)
                return [
                    replace(method, modifiers="public abstract"),
                    replace(helper, modifiers="protected"),
                ]
        elif overridden and (virtual := self._hierarchy.virtual(overridden)):
            target = _helper(virtual) if self._is_abstract(virtual) else f"super.{method.name}"
            source = virtual if self._is_abstract(virtual) else overridden
            if isinstance(function.result, d.NamedType) and _key(source) != _key(function):
                target = f"({method.result}) {target}"
            method = replace(method, host_target=target, host_arguments=method.names)
        return [method]

    def _is_abstract(self, function: d.Function) -> bool:
        owner = self._module.definitions[function.owner or ""]
        return function.dispatch == "abstract" and isinstance(owner, d.Class) and owner.abstract

    def _unimplemented(self, declared: d.Class) -> list[d.Function]:
        """The abstract methods that a class declares, or inherits and does not declare again."""
        base, own = self._base(declared), self._hierarchy.members(declared)
        inherited = self._unimplemented(base) if base and base.abstract else []
        return [*filter(self._is_abstract, own)] + [
            function
            for function in inherited
            if not any(
                each.identifier == function.identifier and same_parameters(each, function)
                for each in own
            )
        ]

    def _implementations(self, declared: d.Class) -> list[Method]:
        """Those methods, for the objects that native code makes."""
        methods: dict[tuple[str, ...], Method] = {}
        for function in self._unimplemented(declared):
            home = self._package.home(function.owner or "")
            types = Mapping(home, qualified=True) if home else self._types
            params = function.explicit_params
            method = Method(
                None,
                [function],
                function.identifier,
                types.returned(function),
                usual(function)[0].declarations(types),
                _helper(function),
                tuple(each.identifier for each in params),
                overrides=True,
            )
            methods.setdefault(method.signature, method)
        return list(methods.values())

    def _virtual(self, method: Method, owner: d.Class) -> Virtual:
        function, types = method.function, self._types
        statements = []
        for i, (param, declaration) in enumerate(
            zip(function.explicit_params, method.params, strict=True), 1
        ):
            value = types.unpacked(mapping.required(param.type), f"_in[{i}]")
            if isinstance(param.type, d.OptionalType):
                value = f"_in[{i}] == null ? null : {value}"
            statements.append(f"{declaration} = {value};")
        call = f"(({owner.identifier}) _in[0]).{method.name}({', '.join(method.names)})"
        if function.result == NONE:
            statements += (f"{call};", "return null;")
        else:
            statements.append(f"return {types.pack(function.result, call)};")
        return Virtual(
            function.short_name,
            tuple(each.prototype for each in method.group),
            method.name,
            tuple(f"{each}.class" for each in method.signature[1:]),
            tuple(statements),
            types.has_variant(*(each.type for each in function.params)),
        )


def _helper(function: d.Function) -> str:
    """The name of the method that runs an abstract one's native code."""
    return f"_native_{function.identifier}"


def _key(function: d.Function) -> str | None:
    return function.result.key if isinstance(function.result, d.NamedType) else None
