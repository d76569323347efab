"""The sentences that tell a wrapper's reader who owns what, in every language alike."""

from __future__ import annotations

from dataclasses import replace

from ..signature import description as d


def documented(module: d.Module) -> d.Module:
    """A description whose functions' and parameters' docs end with those sentences."""
    return replace(module, functions=tuple(_documented(module, each) for each in module.functions))


def _documented(module: d.Module, function: d.Function) -> d.Function:
    params = tuple(
        replace(each, doc=_join(each.doc, " ", _parameter_note(function, each)))
        for each in function.params
    )
    return replace(
        function, doc=_join(function.doc, "\n\n", _result_note(module, function)), params=params
    )


def _join(doc: str, gap: str, note: str) -> str:
    return f"{doc.rstrip()}{gap}{note}".lstrip() if note else doc


def _parameter_note(function: d.Function, param: d.Parameter) -> str:
    if param.passing == "unique":
        return "It is taken, and cannot be used afterwards."
    if param.streamed and not param.kept:
        return "It is kept as long as the stream."
    if not param.kept:
        return "It is shared, and lives while either side holds it." if param.passing else ""
    if function.has_self or function.role == "constructor":
        return "It is kept as long as this object."
    if any(isinstance(each, d.NamedType) for each in d.walk(function.result)):
        return "It is kept as long as the result."
    return "It is kept for good."


def _stream_note(module: d.Module, function: d.Function) -> str:
    def may_end_it(param: d.Parameter) -> bool:
        named = (each for each in d.walk(param.type) if isinstance(each, d.NamedType))
        classes = (module.declared(each.key) for each in named)
        ends = function.lifetime == "borrowed"
        return any(isinstance(c, d.Class) and (ends or not c.thread_safe) for c in classes)

    sources = [
        "this object" if function.has_self and position == 0 else f"'{param.name}'"
        for position, param in enumerate(function.params)
        if (param.streamed or (position == 0 and function.lifetime)) and may_end_it(param)
    ]
    if not sources or function.lifetime in ("stable", "keeps_self"):
        return ""
    return f"Going on with the items after {' or '.join(sources)} has changed is an error."


def _result_note(module: d.Module, function: d.Function) -> str:
    owner = "this object" if function.has_self else "the first argument"
    if function.item is not None:
        return _stream_note(module, function)
    match function.lifetime:
        case "borrowed":
            return f"The result is borrowed, and can be used until {owner} next changes."
        case "stable" if function.params and isinstance(function.params[0].type, d.NamedType):
            return f"The result is a live part of {owner}, and keeps it alive."
        case "stable":
            return "The result is no copy, and lasts for good."
        case "keeps_self":
            return f"The result keeps {owner} alive."
        case "copy" | None:
            return ""
