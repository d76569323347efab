"""The Java methods that stand for one function: its overloads, and their async forms."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...signature import description as d
from ...signature.hierarchy import same_parameters
from ...wrapping.overloads import static_groups
from ...wrapping.package import Package
from . import mapping
from .mapping import Mapping
from .source import unqualified, use

# The primitive that holds a dtype's bits.
_ELEMENTS = {"bool": "boolean", "float32": "float", "float64": "double"} | {
    f"{sign}int{bits}": name
    for sign in ("", "u")
    for bits, name in ((8, "byte"), (16, "short"), (32, "int"), (64, "long"))
}
_OBJECT = use("java.lang.Object")


@dataclass(frozen=True)
class Substitute:
    """A type of Java's own that a parameter takes in place of its usual one."""

    type: str
    #: What a primitive array holds.
    dtype: str = ""
    is_list: bool = False
    writable: bool = False


@dataclass(frozen=True)
class Form:
    """One method. It leaves the function's other parameters to their defaults."""

    function: d.Function
    params: tuple[d.Parameter, ...]
    #: One for each parameter.
    substitutes: tuple[Substitute | None, ...]
    is_async: bool = False

    @property
    def is_usual(self) -> bool:
        """Whether it is synchronous, and has no substitutes."""
        return not (self.is_async or any(self.substitutes))

    @property
    def is_whole(self) -> bool:
        """Whether it is the usual form with every parameter, which a subclass overrides."""
        return self.is_usual and self.params == self.function.explicit_params

    def pairs(self) -> Iterator[tuple[d.Parameter, Substitute | None]]:
        """Each parameter with its substitute."""
        return zip(self.params, self.substitutes, strict=True)

    def types(self, types: Mapping) -> tuple[str, ...]:
        """The parameters' Java types."""
        return tuple(
            own.type if own else types.parameter(each.type, self.function)
            for each, own in self.pairs()
        )

    def declarations(self, types: Mapping) -> tuple[str, ...]:
        """The parameters, each with its type."""
        pairs = zip(self.types(types), self.params, strict=True)
        return tuple(f"{type_} {param.identifier}" for type_, param in pairs)

    def returned(self, types: Mapping) -> str:
        """The type that it returns."""
        if not self.is_async:
            return types.returned(self.function)
        future = use("java.util.concurrent.CompletableFuture")
        return mapping.generic(future, [types.boxed(self.function.result)])


def usual(function: d.Function) -> list[Form]:
    """Java has no default arguments, so each shorter list of parameters is an overload."""
    params = function.explicit_params
    counts = range(len(params), function.required - 1, -1)
    return [Form(function, params[:count], (None,) * count) for count in counts]


class Forms:
    """Chooses the forms of a package's functions."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._hierarchy = package.hierarchy
        #: They spell types only to compare them, so that their helpers are never written.
        self._spellings = {
            each.namespace: Mapping(each, qualified=True) for each in (package, *package.requires)
        }
        self._namesakes: dict[str, list[d.Function]] = {}
        for each in (*package.requires, package):
            for function in each.module.functions:
                self._namesakes.setdefault(function.identifier, []).append(function)

    def of(self, group: Sequence[d.Function]) -> list[Form]:
        """The forms of overloads that make one static method, the usual ones first."""
        function = group[0]
        forms = usual(function)
        if self._package.module.is_model:
            return forms
        if function.is_async and function.role != "constructor":
            awaited = replace(function, result=self._async_result(function))
            forms += (replace(each, is_async=True) for each in usual(awaited))
        # The runtime chooses in a group, which may have just one overload of rank 1.
        others = dict.fromkeys(
            replace(other, function=form.function)
            for form in forms
            for each in group
            for other in _with_substitutes(form, each)
        )
        return forms + [each for each in others if self._is_clear(each, group)]

    def _async_result(self, function: d.Function) -> d.Type:
        """An override may narrow a class in Java, but not the item of a future."""
        result, above = function.result, self._hierarchy.overridden(function)
        while above:
            result = above.result if above.is_async else result
            above = self._hierarchy.overridden(above)
        return result

    def _is_clear(self, form: Form, group: Sequence[d.Function]) -> bool:
        """Whether a form with substitutes takes no call away from another overload."""
        function, signature = form.function, self.signature(form)
        prototypes = {each.prototype for each in group}
        is_later = False
        for rival in self._namesakes.get(function.identifier, []):
            is_later = is_later or rival.prototype in prototypes
            if rival.prototype in prototypes or not self._may_hide(function, rival):
                continue
            for plain in (each for each in usual(rival) if len(each.params) == len(form.params)):
                pairs = zip(signature, self.signature(plain), strict=True)
                if all(theirs in (mine, _OBJECT) for mine, theirs in pairs):
                    return False
                for other in _with_substitutes(replace(plain, is_async=form.is_async), rival):
                    # Of a view and a list the first has it, but a byte[] shows no sign.
                    is_first = is_later and _dtypes(other) == _dtypes(form)
                    if self.signature(other) == signature and not is_first:
                        return False
        return True

    def _may_hide(self, function: d.Function, rival: d.Function) -> bool:
        mine, theirs = function.owner, rival.owner
        if mine == theirs:
            return mine is not None or rival in self._package.module.functions
        if not (mine and theirs) or same_parameters(function, rival):
            return False
        return self._hierarchy.is_a(mine, theirs) or self._hierarchy.is_a(theirs, mine)

    def signature(self, form: Form) -> tuple[str, ...]:
        """A form's types as the JVM sees them."""
        return tuple(map(mapping.erased, self.declared(form)))

    def declared(self, form: Form) -> tuple[str, ...]:
        """A form's types as the compiler sees them."""
        home = self._package.home(form.function.owner or "") or self._package
        return form.types(self._spellings[home.namespace])


def signatures(package: Package) -> Iterator[tuple[d.Function, str]]:
    """Each function's methods, by their names and types, and again for each wildcard parameter."""
    forms = Forms(package)
    for overloads in package.module.overload_sets().values():
        for form in (each for group in static_groups(overloads) for each in forms.of(group)):
            function = form.function
            name = function.async_identifier if form.is_async else function.identifier
            method = f"{name}({unqualified(', '.join(forms.signature(form)))})"
            yield function, method
            for position, type_ in enumerate(forms.declared(form), 1):
                if "?" in type_:
                    yield function, f"{method} with a wildcard in parameter {position}"


def _with_substitutes(form: Form, function: d.Function) -> Iterator[Form]:
    """Up to three more: with primitive arrays throughout, with paths throughout, and with both."""
    params = function.explicit_params[: len(form.params)]
    arrays = [_array(function, each, is_async=form.is_async) for each in params]
    kinds = [
        [form.substitutes, kind]
        # Otherwise a call that gives null for each of them would fit both forms.
        if any(
            own and not isinstance(each.type, d.OptionalType)
            for each, own in zip(params, kind, strict=True)
        )
        else [form.substitutes]
        for kind in (tuple(arrays), tuple(map(_path, params)))
    ]
    for first, second in list(itertools.product(*kinds))[1:]:
        yield replace(form, substitutes=tuple(a or b for a, b in zip(first, second, strict=True)))


def _array(function: d.Function, param: d.Parameter, *, is_async: bool) -> Substitute | None:
    type_ = mapping.required(param.type)
    if isinstance(type_, d.ListType) and not type_.unique and isinstance(type_.item, d.SimpleType):
        dtype = type_.item.name
        is_number = dtype in d.INTEGERS | d.FLOATS
        return Substitute(f"{_ELEMENTS[dtype]}[]", dtype, is_list=True) if is_number else None
    if not isinstance(type_, d.ArrayType) or type_.dtype is None or type_.dtype not in _ELEMENTS:
        return None
    # A write that came after the copy back would be lost.
    outlasts = is_async or param.kept or param.streamed or function.lifetime or not type_.view
    if len(type_.shape or ()) != 1 or type_.device not in ("cpu", None):
        return None
    if type_.writable and outlasts:
        return None
    return Substitute(f"{_ELEMENTS[type_.dtype]}[]", type_.dtype, writable=type_.writable)


def _path(param: d.Parameter) -> Substitute | None:
    is_one = param.path and mapping.required(param.type) == d.SimpleType("string")
    return Substitute(use("java.nio.file.Path")) if is_one else None


def _dtypes(form: Form) -> list[str]:
    return [each.dtype for each in form.substitutes if each]
