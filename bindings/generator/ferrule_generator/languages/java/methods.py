"""The methods of a module's class, or of a declared one, with their docs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...signature import description as d
from ...signature import display
from ...support.errors import UserError
from ...wrapping.overloads import static_groups
from ...wrapping.package import Package
from . import mapping
from .bindings import Bindings
from .forms import Form, Forms, Substitute, usual
from .limits import check_limit, check_slots
from .mapping import NONE, Mapping
from .source import Doc, code, html, paragraphs, use

# A class has at most 65,535 constants, and a method takes about six.
_MOST_METHODS = 10_000


@dataclass(frozen=True)
class Method:
    """One Java method or constructor."""

    doc: Doc | None
    #: The overloads that it stands for.
    group: Sequence[d.Function]
    name: str
    result: str
    params: tuple[str, ...]
    #: The method that makes the call, and its arguments. A model's are plain values.
    target: str
    arguments: tuple[str, ...]
    modifiers: str = "public"
    overrides: bool = False
    #: As `Form.is_whole`.
    is_whole: bool = True
    #: What makes the call instead on an object of a user's subclass, and its arguments.
    host_target: str = ""
    host_arguments: tuple[str, ...] = ()

    @property
    def function(self) -> d.Function:
        """The first of its overloads."""
        return self.group[0]

    @property
    def names(self) -> tuple[str, ...]:
        """Its parameters' names."""
        return tuple(each.rpartition(" ")[2] for each in self.params)

    @property
    def signature(self) -> tuple[str, ...]:
        """What tells it from the other methods of a class."""
        name = "<init>" if self.function.role == "constructor" else self.name
        return name, *(mapping.erased(each.rpartition(" ")[0]) for each in self.params)


class Methods:
    """Makes methods, and adds the entries that they call to the bindings."""

    def __init__(self, package: Package, types: Mapping, bindings: Bindings) -> None:
        self._module = package.module
        self._types = types
        self._bindings = bindings
        self._forms = Forms(package)

    def of(self, sets: Iterable[Sequence[d.Function]], owner: str) -> list[Method]:
        """A method for each form of each overload."""
        methods: dict[tuple[str, ...], Method] = {}
        for group in (group for overloads in sets for group in static_groups(overloads)):
            forms = self._forms.of(group)
            entry = self._bindings.add(group, forms)
            for form, call in zip(forms, entry.calls, strict=True):
                method = self._method(group, f"{entry.owner}.{call.name}", form)
                other = methods.setdefault(method.signature, method)
                if other is not method:
                    raise UserError(
                        f"{other.function.prototype} and {group[0].prototype} would be the same "
                        f"method of {owner} in Java. Give one of them another name."
                    )
        check_limit(owner, len(methods), _MOST_METHODS, "methods")
        return list(methods.values())

    def link(self, group: Sequence[d.Function]) -> str:
        """The static method that calls a group of overloads with all their arguments."""
        entry = self._bindings.add(group, usual(group[0])[:1])
        return f"{entry.owner}.{entry.calls[0].name}"

    def awaited(self, method: Method) -> Method:
        """The async form of a model's `run`."""
        form = next(
            each for each in usual(method.function) if len(each.params) == len(method.params)
        )
        return self._method(method.group, "", replace(form, is_async=True))

    def _method(self, group: Sequence[d.Function], target: str, form: Form) -> Method:
        function, types = group[0], self._types
        check_slots(function.name, form.types(types))
        names = tuple(each.identifier for each in form.params)
        is_static = not (function.has_self or function.role == "constructor")
        return Method(
            self._doc(group, form),
            group,
            function.async_identifier if form.is_async else function.identifier,
            form.returned(types),
            form.declarations(types),
            target,
            tuple(map(types.argument, form.params))
            if self._module.is_model
            else ("this",) * function.has_self + names,
            "public static" if is_static else "public",
            is_whole=form.is_whole,
        )

    def _doc(self, group: Sequence[d.Function], form: Form) -> Doc:
        first = group[0]
        written = dict.fromkeys(text for each in group for text in paragraphs(each.doc))
        native = (code(display.function_text(self._module, each)) for each in group)
        texts = list(written) or [f"In the module: {' or '.join(native)}."]
        if left_out := first.explicit_params[len(form.params) :]:
            defaults = (code(f"{each.identifier} = {self.default(each)}") for each in left_out)
            texts.append(f"This form uses {', '.join(defaults)}.")
        elif first.dispatch and form.is_whole:
            texts.append("Native code calls an override of this, perhaps on another thread.")
        if form.is_async:
            ends = "stops it" if first.stoppable else "drops it, or else its result if it has begun"
            texts.append(f"The call runs on a worker. Cancelling the future {ends}.")

        tags = []
        for i, (param, own) in enumerate(form.pairs()):
            about = self.about(param.doc, *(each.explicit_params[i].type for each in group))
            nullable = ", or null" * isinstance(param.type, d.OptionalType)
            tags.append(f"@param {param.identifier} {about}{nullable}{_copy_note(own)}")
        result = self.about("", *(each.result for each in group))
        if form.is_async:
            tags.append(f"@return {'its end' if first.result == NONE else f'a future {result}'}")
        elif first.result != NONE and first.role not in ("constructor", "constant"):
            tags.append(f"@return {result}")
        if first.stoppable and not form.is_async:
            cancelled = use("java.util.concurrent.CancellationException")
            tags.append(f"@throws {cancelled} on an interrupt, whose status stays set")
        return Doc(tuple(texts), tuple(tags))

    def default(self, param: d.Parameter | d.Field) -> str:
        """A default as Java writes it, unless it is a container."""
        type_ = mapping.required(param.type)
        if param.default is None:
            return "null"
        if isinstance(type_, d.NamedType):
            enum = self._module.declared(type_.key)
            for value in enum.values if isinstance(enum, d.Enum) else ():
                if value.name == param.default:
                    return f"{enum.identifier}.{value.identifier}"
        text = display.default_text(self._module, param)
        return text + "f" * (mapping.primitive(type_) == "float" and text[-1].isdigit())

    def about(self, doc: str, *types: d.Type) -> str:
        """An author's words on a value, with its type, which tells an array's dtype and shape."""
        shown = dict.fromkeys(code(display.type_text(self._module, each)) for each in types)
        text = " or ".join(shown)
        if any(d.SimpleType("uint64") in d.walk(each) for each in types):
            text += ", with a uint64 as the bits of a long"
        return f"{words.removesuffix('.')}: {text}" if (words := html(doc)) else text


def _copy_note(own: Substitute | None) -> str:
    if not (own and own.dtype):
        return ""
    bits = ", as unsigned bits" * own.dtype.startswith("uint")
    return f". It is copied in{bits}{', and back when the call ends' * own.writable}."
