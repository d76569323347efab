"""Java as text: escaping, line breaks and imports."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ...wrapping.templates import doc_lines

_WIDTH = 100

# A class file's constant holds 65,535 bytes, and a character takes up to six.
_LONGEST_LITERAL = 10_000

# These mark a class's qualified name. Users' text never keeps its control characters.
_USE = re.compile("\x01([\\w.]+)\\.(\\w+)\x02")

_HTML = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "@": "&#64;", "\\": "&#92;"})


@dataclass(frozen=True)
class Doc:
    """A doc comment, already in HTML."""

    paragraphs: tuple[str, ...]
    tags: tuple[str, ...] = ()


@dataclass(frozen=True)
class File:
    """One source file, and what its template needs."""

    name: str
    template: str
    values: Mapping[str, object]


def use(qualified: str) -> str:
    """A reference to a class from elsewhere, which `finish` imports if its name is free."""
    return f"\x01{qualified}\x02"


def unqualified(text: str) -> str:
    """Text in which each class from `use` has its simple name."""
    return _USE.sub(r"\2", text)


def literal(text: str) -> str:
    """An expression for a string."""
    if len(text) > _LONGEST_LITERAL:
        head, tail = text[:_LONGEST_LITERAL], text[_LONGEST_LITERAL:]
        return f"{literal(head)}.concat({literal(tail)})"
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    # Octal, since the compiler would read a Unicode escape for a line break as one.
    return '"' + re.sub(r"[\x00-\x1f\x7f]", lambda found: f"\\{ord(found[0]):03o}", escaped) + '"'


def html(text: str) -> str:
    """Text that stays text in a doc comment."""
    return "\n".join(doc_lines(text)).translate(_HTML).replace("*/", "*&#47;")


def code(text: str) -> str:
    """Text in a doc comment's code font."""
    if re.fullmatch(r"[\w\[\](),.?:<>=\" -]+", text):
        return f"{{@code {text}}}"
    return f"<code>{html(text)}</code>"


def paragraphs(text: str) -> tuple[str, ...]:
    """An author's doc, split at its blank lines."""
    return tuple(each for each in re.split(r"\n{2,}", html(text)) if each.strip())


def doc_of(written: str, otherwise: str) -> Doc:
    """An author's doc or, if there is none, one paragraph of HTML."""
    return Doc(paragraphs(written) or (otherwise,))


def javadoc(doc: Doc, indent: int = 0) -> str:
    """A doc comment's lines."""
    margin = " " * indent
    width = _WIDTH - indent - len(" * ")
    blocks = [
        _fill(f"<p>{text}" if i else text, width, "") for i, text in enumerate(doc.paragraphs)
    ]
    if doc.tags:
        blocks.append([line for tag in doc.tags for line in _fill(tag, width, "    ")])
    lines = [line for block in blocks for line in ("", *block)][1:]
    if len(lines) == 1 and len(lines[0]) <= width - len("/ */"):
        return f"{margin}/** {lines[0]} */"
    body = "".join(f"{margin} * {line}".rstrip() + "\n" for line in lines)
    return f"{margin}/**\n{body}{margin} */"


def _fill(text: str, width: int, hang: str) -> list[str]:
    width += len(text) - len(_USE.sub(r"\2", text))
    return [
        line
        for i, given in enumerate(text.splitlines())
        for line in textwrap.wrap(
            given,
            width,
            initial_indent=hang if i else "",
            subsequent_indent=hang,
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]


def listed(items: Iterable[str], before: str, after: str, indent: int = 0) -> str:
    """Items between commas: on this line if they fit, else on the next, else one to a line."""
    items = list(items)
    margin = " " * indent
    line = f"{margin}{before}{', '.join(items)}{after}"
    if _fits(line) or not items:
        return line
    if _fits(continued := f"{margin}    {', '.join(items)}{after}"):
        return f"{margin}{before.rstrip()}\n{continued}"
    return margin + before.rstrip() + ",".join(f"\n{margin}    {each}" for each in items) + after


def chained(links: Sequence[str], before: str, after: str, indent: int = 0) -> str:
    """A chain of method calls: on one line if it fits, else one to a line."""
    margin = " " * indent
    line = f"{margin}{before}{'.'.join(links)}{after}"
    return line if _fits(line) else margin + before + f"\n{margin}    .".join(links) + after


def _fits(line: str) -> bool:
    return len(_USE.sub(r"\2", line)) <= _WIDTH


def finish(text: str, own_names: Collection[str]) -> str:
    """Adds a file's imports, and makes it ASCII so that it compiles in any locale."""
    imports: set[str] = set()

    def resolve(found: re.Match[str]) -> str:
        package, name = found.groups()
        if name in own_names:
            return f"{package}.{name}"
        if package != "java.lang":
            imports.add(f"import {package}.{name};\n")
        return name

    text = _USE.sub(resolve, text)
    if imports:
        block = "".join(sorted(imports))
        text = re.sub(
            r"^package .*;\n", lambda line: f"{line[0]}\n{block}", text, count=1, flags=re.M
        )
    return re.sub(r"[^\x00-\x7f]", _unicode_escape, text)


def _unicode_escape(found: re.Match[str]) -> str:
    units = found[0].encode("utf-16-be", "surrogatepass").hex()
    return "".join(f"\\u{units[i : i + 4]}" for i in range(0, len(units), 4))
