"""The overloads that C# gets for one function: by its defaults, spans, token and async form.

A compiled caller names a method's exact parameters. So beside the form that shows the defaults,
a function keeps each form that it had, or could have had, with fewer of them or without its token.
Those have no defaults, and the compiler prefers a form that needs none, so no call is in doubt.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ...signature import description as d
from .literals import Literals
from .syntax import SPAN_DTYPES, Syntax, is_number

#: `Function.Call` pins no more.
_MOST_SPANS = 6

#: Overloads that C# sees as one method.
Group = tuple[d.Function, ...]


@dataclass(frozen=True)
class Form:
    """One overload, which takes the first `count` parameters."""

    count: int
    #: The parameters from here on have the types of optional ones.
    required: int
    #: Whether it declares their defaults, and its token's.
    has_defaults: bool = False
    token: Literal["", "sync", "async"] = ""
    #: The positions of the parameters that are spans.
    spans: tuple[int, ...] = ()
    #: Whether editors leave it out of their lists, since a longer form takes its calls.
    is_hidden: bool = False
    #: Whether it gives way to another function's overload that has the same types.
    is_extra: bool = False


class Forms:
    """Decides one package's forms."""

    def __init__(self, syntax: Syntax, literals: Literals) -> None:
        self._syntax = syntax
        self._literals = literals

    def of(self, group: Group, others: Sequence[d.Function], *, virtual: bool) -> Iterator[Form]:
        """A group's forms, longest first. `others` are the rest of its overloads."""
        function = group[0]
        plain = list(self._prefixes(function, ()))
        stoppable = any(each.stoppable for each in group)
        if virtual:
            # `base.F(x)` in an override would choose an extra form, which calls the override.
            yield from (each for each in plain if not each.is_extra)
            if stoppable:
                yield from (replace(each, token="sync", has_defaults=False) for each in plain)
        else:
            spanned = self._prefixes(function, self._spans(group, others))
            for form in (*plain, *(replace(f, is_extra=True) for f in spanned if f.spans)):
                if stoppable:
                    yield replace(form, token="sync")
                if not (form.is_extra and self._takes_null_of(function, form, others)):
                    yield replace(form, has_defaults=False, is_hidden=True) if stoppable else form
        # A default that is a struct has another type where a later parameter makes it required.
        for count in range(function.required, plain[0].required):
            yield Form(count, count, is_hidden=True, is_extra=True)
        if any(each.is_async for each in group):
            yield from (replace(each, token="async") for each in plain)

    def of_model(self, run: d.Function) -> Iterator[Form]:
        """A model's forms. No token follows a shorter list, where it would tie for `default`."""
        for form in self._prefixes(run, ()):
            if form.has_defaults:
                yield from (replace(form, token=each) for each in ("sync", "async"))
            yield replace(form, has_defaults=False, is_hidden=True)

    def _prefixes(self, function: d.Function, spans: tuple[int, ...]) -> Iterator[Form]:
        params = function.explicit_params
        # Null stands for a default that is no constant. Where null is a value of its own, or the
        # parameter is a span, that is required instead, and the form before it shows the defaults.
        ends = [i for i, each in enumerate(params) if i in spans or self._hides(each)]
        for count in range(len(params), function.required - 1, -1):
            leads = count == len(params) or count in ends
            yield Form(
                count,
                max([function.required, *(i + 1 for i in ends if i < count)]),
                has_defaults=leads,
                spans=tuple(i for i in spans if i < count),
                is_hidden=not leads,
                is_extra=not leads and count > max(ends, default=-1),
            )

    def _hides(self, param: d.Parameter) -> bool:
        return (
            param.has_default
            and not self._literals.is_constant(param.type, param.default)
            and self._syntax.type(param.type).endswith("?")
        )

    def _spans(self, group: Group, others: Sequence[d.Function]) -> tuple[int, ...]:
        """The positions that may be spans, unless that would take calls from another overload."""
        params, spans = max(
            (
                (params, [i for i, each in enumerate(params) if span_item(each)])
                for params in (function.explicit_params for function in group)
            ),
            key=lambda each: len(each[1]),
        )
        for other in others:
            for i in (i for i in spans if i < len(other.explicit_params)):
                theirs = other.explicit_params[i]
                both_are_spans = isinstance(params[i].type, d.ListType) and span_item(theirs)
                if _takes_collections(theirs.type) and not both_are_spans:
                    return ()
        return tuple(spans[:_MOST_SPANS])

    def _takes_null_of(
        self, function: d.Function, form: Form, others: Sequence[d.Function]
    ) -> bool:
        """Whether a form would tie with another overload, for a null that only that one means."""
        syntax = self._syntax
        for other in (each for each in others if len(each.explicit_params) == form.count):
            pairs = zip(function.explicit_params, other.explicit_params, strict=False)
            differing = [
                (a.type, b.type) for a, b in pairs if syntax.erased(a.type) != syntax.erased(b.type)
            ]
            if not form.spans and all(
                isinstance(theirs, d.OptionalType) and not syntax.is_struct(mine)
                for mine, theirs in differing
            ):
                return True
        return False


def span_item(param: d.Parameter) -> str | None:
    """The dtype of a span that can stand for a parameter, which the callee must not keep."""
    type_ = param.type
    if param.kept or param.streamed:
        return None
    if isinstance(type_, d.ListType) and isinstance(type_.item, d.SimpleType):
        return type_.item.name if is_number(type_.item) and not type_.unique else None
    if isinstance(type_, d.ArrayType) and type_.view and type_.device in ("cpu", None):
        is_vector = type_.shape is not None and len(type_.shape) == 1
        return type_.dtype if is_vector and type_.dtype in SPAN_DTYPES else None
    return None


def _takes_collections(type_: d.Type) -> bool:
    """Whether a .NET array or a collection expression may convert to a type."""
    if isinstance(type_, d.OptionalType):
        return _takes_collections(type_.item)
    return isinstance(type_, d.ListType | d.StreamType | d.VariantType) or type_ in (
        d.SimpleType("bytes"),
        d.SimpleType("any"),
    )
