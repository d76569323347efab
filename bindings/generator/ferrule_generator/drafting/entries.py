"""What a draft consists of, and its text."""

from __future__ import annotations

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from ..signature import description as d

Kind: TypeAlias = Literal[
    "classes", "structs", "enums", "exceptions", "constructors", "functions", "fields", "constants"
]
#: Stands for a space at which a long line may be broken.
BREAK = "\n"
_WIDTH = 100


class Unbindable(Exception):
    """Says why something is left, and then how to mend that."""


@dataclass(eq=False)
class Entry:
    """One call of the builder, such as `def("add", &add)`."""

    #: The same in each plan. What precedes a space is the same for all forms of a declaration.
    key: str
    name: str
    #: What it counts as, if it is a declaration.
    kind: Kind | None
    call: str = ""
    arguments: list[str] = field(default_factory=list)
    #: Why it is only a comment, if it is.
    reason: str = ""
    #: What it adds to the signature.
    functions: list[d.Function] = field(default_factory=list)
    type: d.Declared | d.ExceptionClass | None = None
    members: list[Entry] = field(default_factory=list)
    #: The lines of a class's trampoline.
    trampoline: list[str] = field(default_factory=list)

    @property
    def is_class(self) -> bool:
        """Whether it stands without its members, which an enum or a struct does not."""
        return isinstance(self.type, d.Class)

    def code(self, start: str, end: str = "", width: int = _WIDTH) -> list[str]:
        """The call between two texts, in lines."""
        return fill(f"{start}{self.call}({f',{BREAK}'.join(self.arguments)}){end}", width)


def fill(code: str, width: int = _WIDTH) -> list[str]:
    """Code in lines, broken only where it must be."""
    first, *pieces = code.split(BREAK)
    lines, indent = [first], " " * (len(first) - len(first.lstrip()) + 4)
    for piece in pieces:
        if len(lines[-1]) + len(piece) < width:
            lines[-1] += f" {piece}"
        else:
            lines.append(indent + piece)
    return lines


def bound(entries: Iterable[Entry]) -> list[Entry]:
    """Those that are code."""
    return [each for each in entries if not each.reason]


def literal(text: str) -> str:
    """A text as C++, in pieces that fit a line."""
    pieces = re.findall(r"(?s).{1,80}(?:\s+|$)|.{80}", text) or [""]
    return BREAK.join(json.dumps(piece, ensure_ascii=False) for piece in pieces)


def documented(text: str) -> list[str]:
    """The argument that gives a doc, if there is one."""
    return [literal(text)] if text else []


def comment(text: str, indent: str = "") -> list[str]:
    """A text as C++ comments."""
    text = "".join(each if each.isprintable() else " " for each in text)
    start = f"{indent}// "
    lines = textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=start,
        subsequent_indent=start,
        break_long_words=False,
        break_on_hyphens=False,
    )
    # A backslash would take the next line into the comment.
    return [line.rstrip("\\ ") for line in lines]


def counts(entries: Sequence[Entry]) -> list[str]:
    """Lines that say how many declarations are bound, in any form, and how many are left."""
    outcomes: dict[tuple[Kind, str], bool] = {}
    for entry in entries:
        for each in (entry, *entry.members):
            if each.kind:
                key = each.kind, each.key.partition(" ")[0]
                outcomes[key] = outcomes.get(key, False) or not (entry.reason or each.reason)
    totals = Counter(kind for kind, _ in outcomes)
    taken = Counter(kind for (kind, _), is_bound in outcomes.items() if is_bound)
    share = taken.total() / max(totals.total(), 1)
    left = totals.total() - taken.total()
    return [
        f"Bound {taken.total()} of {totals.total()} declarations ({share:.0%}), and left {left}:",
        *(f"  {taken[kind]} of {totals[kind]} {kind}" for kind in get_args(Kind) if totals[kind]),
    ]


def prelude(includes: Iterable[str]) -> list[str]:
    """The lines that any source with entries starts with."""
    names = ["<ferrule/ferrule.hpp>", *includes]
    return [*(f"#include {name}" for name in names), "", "namespace fr = ferrule;", ""]


def source(name: str, includes: Iterable[str], entries: Sequence[Entry], note: str) -> str:
    """The draft."""
    lines = [*comment(note), "", *prelude(includes)]
    for entry in bound(entries):
        lines += [*entry.trampoline, ""] if entry.trampoline else []
    lines.append(f"FERRULE_MODULE({name}, m) {{")
    for before, entry in zip([None, *entries], entries, strict=False):
        lines += [""] * bool(before and (before.members or entry.members))
        lines += _statement(entry)
    return "\n".join([*lines, "}", "", *(f"// {line}" for line in counts(entries)), ""])


def _statement(entry: Entry) -> Iterator[str]:
    yield from _lines(entry, "  ", "m.", ";" * (not entry.members), is_left=bool(entry.reason))
    for member in entry.members:
        is_left = bool(entry.reason or member.reason)
        is_last = member is entry.members[-1]
        yield from _lines(member, "      ", ".", ";" * (is_last and not is_left), is_left=is_left)
        if is_last and is_left:
            yield "      // ;" if entry.reason else "      ;"


def _lines(entry: Entry, indent: str, start: str, end: str, *, is_left: bool) -> Iterator[str]:
    if entry.reason:
        yield from comment(f"Left {entry.name}: {entry.reason}", indent)
    if entry.call and is_left:
        yield from (f"{indent}// {line}" for line in entry.code(start, end, _WIDTH - 9))
    elif entry.call:
        yield from entry.code(indent + start, end)
