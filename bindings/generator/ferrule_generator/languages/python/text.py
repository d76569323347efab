"""Users' text as Python source."""

from __future__ import annotations

import re

from ...wrapping.templates import doc_lines


def literal(value: str | None) -> str:
    """A string or None, in ASCII."""
    if value is None:
        return "None"
    escaped = value.encode("unicode_escape").decode("ascii").replace('"', '\\"')
    return f'"{escaped}"'


def docstring(text: str, indent: int = 0) -> str:
    """A triple-quoted string, whose lines after the first are indented, or else `""`."""
    if not text.strip():
        return '""'
    first, *rest = (line.replace("\\", "\\\\") for line in doc_lines(text))
    if rest and rest[0].startswith(" "):
        # Tools take the margin from the later lines, so the first must be one of them to set it.
        first, rest = "", [first, *rest]
    margin = " " * indent
    lines = [first, *(margin + line if line else "" for line in rest), *([margin] if rest else [])]
    # Only a quote that could join others in ending the string needs its backslash.
    body = re.sub(r'"(?="|\Z)', r'\\"', "\n".join(lines))
    return f'"""{body}"""'
