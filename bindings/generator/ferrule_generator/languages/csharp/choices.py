"""Options, variants and named callbacks: the types whose members a caller picks among or fills."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...signature import description as d
from ...signature.display import default_text
from ...wrapping.package import Package
from .literals import Literals
from .syntax import Syntax, code, element, string
from .view import Property, View


@dataclass(frozen=True)
class Alternative:
    """One record of a variant. `type` is that of its value, and empty if it has none."""

    identifier: str
    type: str
    doc: str
    is_disposable: bool
    #: Whether its value converts to the variant by itself.
    is_implicit: bool


class Choices:
    """One package's options and variants, as the templates lay them out."""

    def __init__(self, package: Package, syntax: Syntax, view: View) -> None:
        self._module = module = package.module
        self._syntax = syntax
        self._view = view
        self._literals = Literals(module, syntax)
        #: Those that no required package has defined already.
        self.variants = [v for v in module.variants if syntax.home(v.type)[0] is package]
        self.callbacks = [c for c in module.callbacks if syntax.home(c.type)[0] is package]

    def options(self, options: d.Options) -> Iterator[Property]:
        """Each option, whose `set` is for an `init` accessor."""
        for field in options.fields:
            name, type_ = string(field.name), self._type(field)
            doc = self._view.described(field.doc, [field.type])
            # Where null is no value of its own, it leaves the option to C++.
            keeps_null = self._syntax.type(field.type).endswith("?")
            set_ = (
                f"_settings = _settings.{'With' if keeps_null else 'WithOrWithout'}({name}, value)"
            )
            get = f"({type_})_settings[{name}]!"
            if field.has_default:
                literal = self._literals.of(field.type, field.default)
                # Beside an int literal, a narrower number would be widened.
                get = f"_settings.Has({name}) ? {get} : ({type_})({literal})"
                doc += f" The default is {code(default_text(self._module, field))}."
            else:
                doc += " If it is not set, C++ has the default."
            yield Property(element("summary", doc.lstrip()), type_, field.identifier, get, set_)

    def compared(self, options: d.Options) -> Iterator[str]:
        """What decides equality. An option without a default reads as null until it is set."""
        for field in options.fields:
            yield field.identifier
            if not field.has_default:
                yield f"_settings.Has({string(field.name)})"

    def alternatives(self, variant: d.Variant) -> Iterator[Alternative]:
        """A variant's records, in the order of their positions."""
        syntax = self._syntax
        erased = list(map(syntax.erased, variant.type.items))
        for identifier, item in zip(variant.alternatives, variant.type.items, strict=True):
            inner = item.item if isinstance(item, d.OptionalType) else item
            # C# has no conversion of a program's own from an interface or from object.
            converts = not (
                isinstance(inner, d.ListType | d.MapType | d.StreamType)
                or syntax.type(inner) == "object?"
            )
            yield Alternative(
                identifier,
                "" if item == d.SimpleType("none") else syntax.type(item),
                element("summary", self._view.described("", [item])),
                self._view.holds_handles(item),
                converts and erased.count(syntax.erased(item)) == 1,
            )

    def statements(self) -> Iterator[str]:
        """The table's definitions of them."""
        syntax = self._syntax
        codecs, option = (syntax.name(f"Ferrule.Interop.{each}") for each in ("Codecs", "Option"))
        for options in self._module.options:
            fields = "".join(
                f"\n    {option}.Of<{self._type(each)}>({string(each.name)}),"
                for each in options.fields
            )
            yield (
                f"{codecs}.Options<{options.identifier}>("
                f"settings => new(settings), value => value._settings, [{fields}\n]);"
            )
        for variant in self.variants:
            for position, each in enumerate(self.alternatives(variant)):
                name = variant.identifier
                types = f"{name}, {name}.{each.identifier}, {each.type or 'object?'}"
                both = "value => new(value), each => each.Value"
                both = both if each.type else "_ => new(), _ => null"
                yield f"{codecs}.Alternative<{types}>(\n    {position}, {both});"

    def _type(self, field: d.Field) -> str:
        spell = self._syntax.type if field.has_default else self._syntax.nullable
        return spell(field.type)
