"""Turns a declaration's comment into docs."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from .cursors import Cursor

_MARKERS = re.compile(r"^\s*(/\*[*!]*<?|//[/!]*<?|\*+(?!/))|\*+/\s*$", re.MULTILINE)
_BLOCKS = (
    "brief short details param tparam return returns result retval throw throws exception note "
    "warning attention remark remarks pre post see sa deprecated par ingroup addtogroup name"
)
_BLOCK = re.compile(rf"(?<!\w)[@\\]({_BLOCKS.replace(' ', '|')})\b(?:\[[\w, ]*\])?:?")
_LEADS = {
    **dict.fromkeys(("brief", "short", "details", "par", "remark", "remarks"), ""),
    **dict.fromkeys(("return", "returns", "result", "retval"), "Returns "),
    **dict.fromkeys(("throw", "throws", "exception"), "Throws "),
    **dict.fromkeys(("see", "sa"), "See "),
    **{word: f"{word.capitalize()}: " for word in ("note", "warning", "attention", "deprecated")},
    "pre": "Requires: ",
    "post": "Ensures: ",
}


@dataclass
class Docs:
    """Plain text about a declaration, and about its parameters by their names."""

    text: str = ""
    params: dict[str, str] = field(default_factory=dict)


def docs_of(cursor: Cursor) -> Docs:
    """All of a Doxygen comment, or the first paragraph of a plain one."""
    raw: str = cursor.raw_comment or ""
    opening, *blocks = _BLOCK.split(_MARKERS.sub("", raw))
    docs, paragraphs = Docs(), _paragraphs(opening)
    if not re.match(r"/\*[*!]|//[/!]", raw):
        del paragraphs[1:]
    for command, block in zip(blocks[::2], blocks[1::2], strict=True):
        first, *rest = _paragraphs(block) or [""]
        if command == "param":
            name, _, text = first.partition(" ")
            docs.params[name.rstrip(":")] = text
        elif command in _LEADS and first:
            paragraphs.append(_LEADS[command] + first)
        paragraphs += rest
    docs.text = "\n\n".join(paragraphs)
    return docs


def _paragraphs(text: str) -> list[str]:
    text = re.sub(
        r"(?<!\w)[@\\](?:[abcep]|em|ref) +|[@\\](?:[{}]|(?:end)?(?:code|verbatim)\b)", "", text
    )
    lines = (" ".join(each.split()) for each in re.split(r"\n\s*\n", text))
    # A row of stars or dashes is no text.
    return ["".join(filter(str.isprintable, line)) for line in lines if re.search(r"\w", line)]
