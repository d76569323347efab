"""Lists the Python package, in a way that does not depend on the version of Python."""

import importlib
import inspect
import re

MODULES = ("ferrule", "ferrule.spi", "ferrule.typing")
PROTOCOLS = re.compile(
    "__(aiter|anext|array|bool|call|contains|dlpack|dlpack_device|enter|exit|float|getattr|getitem"
    "|init|int|iter|len|next|setitem)__"
)


def package():
    """The names in each `__all__`, and the members of those that are classes."""
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            yield from _lines(f"{module.__name__}.{name}", getattr(module, name))


def _lines(name, value):
    if isinstance(value, staticmethod | classmethod):
        yield f"{name}: static"
        value = value.__func__
    if inspect.isfunction(value):
        yield from _function(name, value)
    elif isinstance(value, type):
        yield from _class(name, value)
    elif isinstance(value, property) or inspect.isgetsetdescriptor(value):
        yield f"{name}: property"
    else:
        yield f"{name}: {'method' if inspect.ismethoddescriptor(value) else 'value'}"


def _class(name, cls):
    yield f"{name}: class"
    members = {}
    for base in reversed(cls.__mro__):
        if base.__module__.startswith("ferrule"):
            members |= vars(base)
        is_public = base.__module__ in ("builtins", *MODULES) and base.__name__[0] != "_"
        if is_public and base not in (cls, object):
            yield f"{name}: extends {base.__name__}"
    for member, value in members.items():
        # typing gives each Protocol an __init__.
        is_ours = getattr(value, "__module__", None) != "typing"
        if is_ours and (PROTOCOLS.fullmatch(member) or not member.startswith("_")):
            yield from _lines(f"{name}.{member}", value)


def _function(name, function):
    """An optional parameter has a line of its own, so that one more at the end is an addition."""
    required = []
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        text = {
            each.POSITIONAL_ONLY: "_",
            each.VAR_POSITIONAL: "*",
            each.VAR_KEYWORD: "**",
            each.KEYWORD_ONLY: f"keyword {each.name}",
        }.get(each.kind, each.name)
        if each.default is each.empty:
            required.append(text)
        else:
            place = "" if each.kind == each.KEYWORD_ONLY else f"{position} "
            yield f"{name}: optional {place}{text} = {each.default!r}"
    yield f"{name}({', '.join(required)})"
