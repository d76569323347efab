"""The files of the types that cross by value: enums, records, options, variants and callbacks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...signature import description as d
from . import mapping
from .limits import check_limit, check_slots
from .mapping import NONE, Mapping
from .methods import Methods
from .source import Doc, File, code, doc_of

# An enum's initialiser has 16 bytes of code for each value, and at most 64 KiB.
_MOST_VALUES = 4000


@dataclass(frozen=True)
class Option:
    """One option's getter and setter."""

    field: d.Field
    getter_doc: Doc
    setter_doc: Doc
    result: str
    #: What the setter takes, and its codec. An optional is a reference that may be null.
    parameter: str
    codec: str
    is_optional: bool


@dataclass(frozen=True)
class Alternative:
    """One record of a variant."""

    name: str
    doc: Doc
    #: The type of its one component, unless it stands for none.
    type: str | None
    packed: str


class Values:
    """Lays out a package's value types."""

    def __init__(self, types: Mapping, methods: Methods) -> None:
        self._types = types
        self._methods = methods

    def enum(self, enum: d.Enum) -> File:
        """An enum's file. Flags are a set of its constants."""
        check_limit(enum.name, len(enum.values), _MOST_VALUES, "values")
        constants = [
            (each, doc_of(each.doc, f"Native code has it as {each.value}.")) for each in enum.values
        ]
        doc = doc_of(enum.doc, f"Crosses by its constants' names, as {code(enum.key)}.")
        return File(enum.identifier, "enum", {"doc": doc, "constants": constants})

    def record(self, name: str, origin: d.Record | d.Function, fields: Sequence[d.Field]) -> File:
        """The file of a record, or of a function's named results."""
        types = self._types
        check_slots(origin.name, [types.result(each.type) for each in fields])
        if isinstance(origin, d.Function):
            doc = Doc((f"What {code(origin.name)} returns. Closing it closes its arrays.",))
        else:
            doc = doc_of(origin.doc, f"Crosses by value, as {code(origin.key)}.")
        tags = (
            f"@param {each.identifier} {self._methods.about(each.doc, each.type)}"
            for each in fields
        )
        arrays = [each.identifier for each in fields if isinstance(each.type, d.ArrayType)]
        # Results are always closeable, and none of them may be called close.
        closeable = isinstance(origin, d.Function) or (
            arrays and all(each.identifier != "close" for each in fields)
        )
        values = {
            "doc": Doc(doc.paragraphs, tuple(tags)),
            "components": [f"{types.result(each.type)} {each.identifier}" for each in fields],
            "packed": [types.pack(each.type, f"_value.{each.identifier}") for each in fields],
            "unpacked": [types.unpacked(each.type, f"_in[{i}]") for i, each in enumerate(fields)],
            "names": [each.identifier for each in fields],
            "has_bytes": any(each.type == d.SimpleType("bytes") for each in fields),
            "closes": arrays if closeable else None,
        }
        return File(name, "record", values)

    def options(self, declared: d.Options) -> File:
        """The file of options and their builder."""
        options = list(map(self._option, declared.fields))
        # The builder would hide a class of its name.
        mentioned = " ".join(f"{each.result} {each.codec}" for each in options)
        taken, builder = {declared.identifier, *re.findall(r"\w+", mentioned)}, "Builder"
        while builder in taken:
            builder += "_"
        doc = doc_of(declared.doc, f"Crosses by its options' names, as {code(declared.key)}.")
        values = {"doc": doc, "key": declared.key, "options": options, "builder": builder}
        return File(declared.identifier, "options", values)

    def _option(self, field: d.Field) -> Option:
        types, item = self._types, mapping.required(field.type)
        about = self._methods.about(field.doc, field.type)
        is_optional = item != field.type
        if field.has_default:
            unset = f"The default is {code(self._methods.default(field))}."
        else:
            nothing = "empty" if is_optional else "null"
            unset = f"Until it is set, this is {nothing}, and native code has its own."
        return Option(
            field,
            Doc((f"{{@return {about}}} {unset}",)),
            Doc(
                (f"Sets {code(field.identifier)}.",),
                (f"@param value {about}{', or null' * is_optional}", "@return this builder"),
            ),
            types.result(field.type),
            types.boxed(item) if is_optional else types.result(item),
            types.codec(item),
            is_optional,
        )

    def variant(self, variant: d.Variant) -> File:
        """The file of a sealed interface and its records."""
        types, about = self._types, self._methods.about
        alternatives = [
            Alternative(name, Doc(("The alternative that holds nothing.",)), None, "null")
            if item == NONE
            else Alternative(
                name,
                Doc((f"Alternative {position}.",), (f"@param value {about('', item)}",)),
                types.result(item),
                types.pack(item, "_it.value"),
            )
            for position, (name, item) in enumerate(
                zip(variant.alternatives, variant.type.items, strict=True)
            )
        ]
        doc = Doc((f"One of the alternatives of {about('', variant.type)}.",))
        return File(variant.identifier, "variant", {"doc": doc, "alternatives": alternatives})

    def callback(self, callback: d.Callback) -> File:
        """The file of a functional interface whose parameters have names."""
        types, about, result = self._types, self._methods.about, callback.type.result
        check_slots(callback.type.name, [types.result(each.type) for each in callback.params])
        tags = [f"@param {each.identifier} {about('', each.type)}" for each in callback.params]
        tags += [f"@return {about('', result)}"] * (result != NONE)
        values = {
            "doc": Doc(("Runs the code, perhaps on another thread.",), tuple(tags)),
            "result": "void" if result == NONE else types.result(result),
            "params": [f"{types.result(each.type)} {each.identifier}" for each in callback.params],
        }
        return File(callback.identifier, "callback", values)
