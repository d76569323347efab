"""The one naming pass: every identifier and package name, in every language.

No identifier starts with an underscore or holds a `$`, which leaves those to generated code.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from ..signature import description as d
from ..support.errors import UserError
from . import overloads
from .conventions import CONVENTIONS, CSHARP, JAVA, PYTHON, Convention, snake, type_case

_Entry = TypeVar("_Entry", d.Field, d.Parameter, d.EnumValue)

_SEGMENT = r"[A-Za-z][A-Za-z0-9_]*"
_DOTTED = rf"{_SEGMENT}(\.{_SEGMENT})*"
_TAKEN = r"(ferrule|ferrule_generator|dev\.ferrule|java|Ferrule|System)(\.|$)"
_REGISTRY_NAME = r"[A-Za-z0-9]+([._-][A-Za-z0-9]+)*"


@dataclass(frozen=True)
class NameOptions:
    """The names that a user chose. Each one left out follows from the module's name."""

    #: Stands in for the module's name in all the others.
    name: str | None = None
    python_package: str | None = None
    python_distribution: str | None = None
    java_package: str | None = None
    maven_group: str | None = None
    maven_artifact: str | None = None
    csharp_namespace: str | None = None
    nuget_id: str | None = None
    #: The class that holds the functions in Java and C#, or a model's class.
    class_name: str | None = None


@dataclass(frozen=True)
class Package:
    """A module as one language sees it: all that a language's templates need."""

    #: The description, with each `identifier` filled in.
    module: d.Module
    #: The Python package, Java package or C# namespace.
    namespace: str
    #: `ImagingModule`, or `Model`. Python has such a class only for a model.
    class_name: str
    #: The wheel's name, Maven's `group:artifact`, or the NuGet id.
    distribution: str
    version: str
    #: The file that the wrapper loads: `libimaging.so`, as Linux names it, or `wine.onnx`.
    payload: str
    #: The files in a library's resource folder.
    resources: tuple[str, ...] = ()
    #: The package's own plug-in, which loads its models in place of the shared one.
    plugin: str | None = None
    #: The formats whose shared plug-ins must be registered before a library loads.
    shared_plugins: tuple[str, ...] = ()


def name_packages(
    module: d.Module,
    options: NameOptions | None = None,
    version: str = "0.1.0",
) -> dict[str, Package]:
    """Names a module in each language, and refuses one that any of them cannot express."""
    options = options or NameOptions()
    overloads.check(module)
    base = _base_name(module, options)
    class_name = options.class_name or ("Model" if module.is_model else f"{type_case(base)}Module")
    _require(class_name, r"[A-Z][A-Za-z0-9_]*", "--class-name")
    python = _namespace(options.python_package, snake(base), PYTHON, _SEGMENT, "--python-package")
    java = _namespace(options.java_package, snake(base), JAVA, _DOTTED, "--java-package")
    csharp = _namespace(
        options.csharp_namespace, type_case(base), CSHARP, _DOTTED, "--csharp-namespace"
    )
    group = _registry_name(options.maven_group, java, "--maven-group")
    artifact = _registry_name(options.maven_artifact, snake(base), "--maven-artifact")
    names = {
        "python": (
            python,
            _registry_name(options.python_distribution, python, "--python-distribution"),
        ),
        "java": (java, f"{group}:{artifact}"),
        "csharp": (csharp, _registry_name(options.nuget_id, csharp, "--nuget-id")),
    }
    payload = f"{snake(base)}.onnx" if module.is_model else f"lib{snake(base)}.so"
    return {
        language: Package(
            _Namer(module, CONVENTIONS[language], class_name).named_module(),
            namespace,
            class_name,
            distribution,
            version,
            payload,
        )
        for language, (namespace, distribution) in names.items()
    }


def name_operators(module: d.Module, version: str) -> dict[str, Package]:
    """Names the ONNX plug-in's eager operators, whose packages are Ferrule's own."""
    names = {
        "python": ("ferrule.ops", "ferrule"),
        "java": ("dev.ferrule.onnx", "dev.ferrule:ferrule-onnx"),
        "csharp": ("Ferrule.Onnx", "Ferrule.Onnx"),
    }
    return {
        language: Package(
            _Namer(module, CONVENTIONS[language], "Ops").named_module(),
            namespace,
            "Ops",
            distribution,
            version,
            "libferrule_onnx.so",
        )
        for language, (namespace, distribution) in names.items()
    }


def _base_name(module: d.Module, options: NameOptions) -> str:
    name = module.name if options.name is None else options.name
    if not (snake(name) and name.isascii()):
        raise UserError(f"a package cannot be named after {name!r}: give an ASCII name with --name")
    if snake(name) in ("ferrule", "ferrule_jni", "ferrule_onnx"):
        # A .NET application keeps every package's libraries in one folder.
        raise UserError(f"the name {name!r} is taken: choose another with --name")
    if snake(name)[0].isdigit():
        return f"{'model' if module.is_model else 'module'}_{name}"
    return name


def _require(name: str, pattern: str, option: str) -> str:
    if not re.fullmatch(pattern, name) or len(name) > 100:
        raise UserError(f"{name!r} is not a valid name for {option}")
    return name


def _namespace(
    chosen: str | None, default: str, convention: Convention, pattern: str, option: str
) -> str:
    if chosen is None:
        chosen = f"{default}_" if default in convention.keywords else default
    _require(chosen, pattern, option)
    if keywords := convention.keywords.intersection(chosen.split(".")):
        raise UserError(f"{option} cannot hold the {convention.title} keyword {min(keywords)!r}")
    if re.match(_TAKEN, chosen):
        raise UserError(f"the name {chosen!r} is taken: choose another with --name or {option}")
    return chosen


def _registry_name(chosen: str | None, default: str, option: str) -> str:
    name = _require(default.rstrip("_") if chosen is None else chosen, _REGISTRY_NAME, option)
    if name.lower() in ("ferrule", "dev.ferrule", "ferrule.onnx"):
        raise UserError(f"the name {name!r} is taken: choose another with {option}")
    return name


class _Scope:
    """Identifiers that must differ from each other."""

    def __init__(
        self, convention: Convention, where: str, *, renumber: bool = False, fold: bool = False
    ) -> None:
        self._convention = convention
        self._where = where
        self._renumber = renumber
        self._fold = fold
        self._owners: dict[str, str] = {}

    def claim(
        self, name: str, case: Callable[[str], str], reserved: frozenset[str], stand_in: str
    ) -> str:
        """Gives `name` its identifier. `stand_in` goes before one that has no leading letter."""
        stem = case(name)
        if not stem[:1].isalpha():
            stem = case(f"{stand_in}_{name}".rstrip("_"))
        if stem in self._convention.keywords:
            identifier = self._convention.escape.format(stem)
        else:
            identifier = f"{stem}_" if stem in reserved else stem
        number = 1
        while self._renumber and self._key(identifier) in self._owners:
            number += 1
            identifier = f"{stem}_{number}"
        return self.hold(identifier, repr(name))

    def hold(self, identifier: str, owner: str) -> str:
        """Takes an identifier as it is."""
        if (key := self._key(identifier)) in self._owners:
            raise UserError(
                f"{self._owners[key]} and {owner} in {self._where} would both be {identifier!r} "
                f"in {self._convention.title}. Rename one of them."
            )
        self._owners[key] = owner
        return identifier

    def _key(self, identifier: str) -> str:
        return identifier.casefold() if self._fold else identifier


class _Namer:
    """Fills in a description's identifiers for one language."""

    def __init__(self, module: d.Module, convention: Convention, class_name: str) -> None:
        self._module = module
        self._rules = convention
        self._class_name = class_name
        where = f"the module {module.name!r}"
        # A type may get a file of its own, and some file systems ignore case.
        self._types = _Scope(convention, where, fold=not convention.types_beside_functions)
        if module.is_model or not convention.types_beside_functions:
            self._types.hold(class_name, "the module's own class (see --class-name)")
        functions = self._types if convention.types_beside_functions else _Scope(convention, where)
        self._scopes: dict[str | None, _Scope] = {None: functions}
        self._declared: dict[str, d.Declared] = {}
        self._identifiers: dict[tuple[str, d.Role], str] = {}

    def named_module(self) -> d.Module:
        self._declared = {each.key: self._declare(each) for each in self._module.types}
        return replace(
            self._module,
            types=tuple(self._declared.values()),
            functions=tuple(self._function(each) for each in self._module.functions),
        )

    def _declare(self, declared: d.Declared) -> d.Declared:
        rules, where = self._rules, repr(declared.name)
        name = self._types.claim(declared.name, type_case, rules.reserved_types, "type")
        match declared:
            case d.Enum():
                values = self._entries(
                    declared.values, where, rules.enum_value, rules.reserved_enum_values, "value"
                )
                return replace(declared, identifier=name, values=values)
            case d.Record():
                reserved = rules.reserved_fields | self._own(name)
                fields = self._entries(declared.fields, where, rules.field, reserved, "field")
                return replace(declared, identifier=name, fields=fields)
            case d.Class():
                self._scopes[declared.key] = _Scope(rules, where)
                return replace(declared, identifier=name)

    def _own(self, type_name: str) -> frozenset[str]:
        return frozenset([type_name] if self._rules.members_differ_from_type else [])

    def _entries(
        self,
        entries: Sequence[_Entry],
        where: str,
        case: Callable[[str], str],
        reserved: frozenset[str],
        stand_in: str,
    ) -> tuple[_Entry, ...]:
        # A model's user did not choose its names, so those are numbered instead of refused.
        scope = _Scope(self._rules, where, renumber=self._module.is_model)
        # A name that needs no change is never the one to get a number.
        order = sorted(enumerate(entries), key=lambda item: case(item[1].name) != item[1].name)
        claimed = {i: scope.claim(each.name, case, reserved, stand_in) for i, each in order}
        return tuple(replace(each, identifier=claimed[i]) for i, each in enumerate(entries))

    def _function(self, function: d.Function) -> d.Function:
        rules, is_model = self._rules, self._module.is_model
        params = self._entries(
            function.explicit_params,
            repr(function.name),
            rules.parameter,
            rules.reserved_parameters,
            "input" if is_model else "arg",
        )
        if function.has_self:
            params = (replace(function.params[0], identifier="self"), *params)
        result = function.result
        if isinstance(result, d.ResultsType):
            prefix = "" if is_model and function.name == "run" else type_case(function.name)
            name = self._types.hold(f"{prefix}Results", f"the results of {function.name!r}")
            reserved = rules.reserved_fields | rules.reserved_members | self._own(name)
            where = f"the results of {function.name!r}"
            fields = self._entries(result.fields, where, rules.field, reserved, "output")
            result = d.ResultsType(fields, name)
        return replace(
            function, identifier=self._function_name(function), params=params, result=result
        )

    def _function_name(self, function: d.Function) -> str:
        rules, name, role = self._rules, function.short_name, function.role
        owner = self._declared[function.owner] if function.owner else None
        if not isinstance(owner, d.Class):
            reserved = rules.reserved_functions | self._own(self._class_name)
        elif role == "constructor":
            return owner.identifier
        else:
            reserved = rules.reserved_members | self._own(owner.identifier)
            if owner.array:
                reserved |= rules.reserved_array_members
        if role == "setter":
            name = rules.setter.format(name)
            role = "getter" if name == function.short_name else role
        if (key := (function.name, role)) not in self._identifiers:
            scope = self._scopes[function.owner]
            self._identifiers[key] = scope.claim(name, rules.function, reserved, "call")
        return self._identifiers[key]
