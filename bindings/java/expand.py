"""Expands the Jinja templates of Java sources that differ only by type.

A template with `Dtype` or `Primitive` in its name gives a file for each row of that word's table,
named with the row's first cell in place of the word. The cells are its variables, and a dash is
None. A row for which it writes nothing has no file.
"""

from __future__ import annotations

import sys
from pathlib import Path

import jinja2

_TABLES = {"Dtype": "dtypes.txt", "Primitive": "primitives.txt"}


def _rows(table: str) -> dict[str, dict[str, str | None]]:
    text = (Path(__file__).parent / "tables" / table).read_text(encoding="utf-8")
    columns, *rows = map(str.split, text.splitlines())
    return {
        row[0]: dict(zip(columns, (None if cell == "-" else cell for cell in row), strict=True))
        for row in rows
    }


def _sources(templates: Path) -> dict[str, str]:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(templates),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    sources = {}
    for name in environment.list_templates(["jinja"]):
        (word,) = (each for each in _TABLES if each in name)
        for key, cells in _rows(_TABLES[word]).items():
            if text := environment.get_template(name).render(cells):
                banner = f"// Expanded from the template {Path(name).name}.\n"
                sources[name.replace(word, key).removesuffix(".jinja")] = banner + text
    return sources


def main(templates: Path, output: Path) -> None:
    """Writes the files that are not already so, which spares the Java compiler a rebuild."""
    for name, text in _sources(templates).items():
        path, data = output / name, text.encode()
        if not path.exists() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
