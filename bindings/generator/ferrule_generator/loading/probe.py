"""Gets the signature out of a module, a model or a saved signature."""

from __future__ import annotations

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from ..signature import description as d
from ..signature import reader
from ..support import installation, tools
from ..support.errors import UserError
from ..support.files import require_file, scratch

# Loading runs the module's code, which may print, crash or claim type keys, and can never be
# undone. So each load gets a process of its own.
_PROGRAM = """
import json, sys
site, path, output, options = sys.argv[1:]
sys.path.insert(0, site)
import ferrule
try:
    text = ferrule.load(path, **json.loads(options)).signature
except Exception as error:
    # The caller has named the file already.
    text = str(error).removeprefix(f"cannot load '{path}': ")
    text = text.replace(f"cannot load '{path}', which", "it")
    advice = "; build with -L and its folder, or add that to LD_LIBRARY_PATH"
    sys.exit(text + advice * ("cannot open shared object" in text))
try:
    with open(output, "w", encoding="utf-8") as file:
        file.write(text)
except OSError as error:
    sys.exit(f"{output}: {error.strerror}")
"""


def is_model(path: Path) -> bool:
    """Whether a file's name says that it is a model."""
    return path.suffix.lower() == ".onnx"


def is_saved_signature(path: Path) -> bool:
    """Whether a file is JSON, such as `inspect --json` writes, by its name or its first bytes."""
    require_file(path)
    with path.open("rb") as file:
        # Windows shells save a command's output with a byte order mark, and often as UTF-16.
        start = file.read(256).translate(None, b"\xef\xbb\xbf\xff\xfe\0").lstrip()
    return path.suffix.lower() == ".json" or (start.startswith(b"{") and not is_model(path))


def signature_json(
    path: Path, resources: Path | None = None, options: Mapping[str, object] | None = None
) -> bytes:
    """A file's signature, unparsed.

    `resources` takes the place of a library's own folder, and `options` are a model's.
    """
    if is_saved_signature(path):
        with path.open("rb") as file:
            return file.read(reader.MAX_SIZE + 1)
    with scratch() as work:
        arguments = [installation.prefix().parent, path.absolute(), work / "signature"]
        command = [sys.executable, "-I", "-S", "-X", "utf8", "-c", _PROGRAM]
        given = {"resources": str(resources)} if resources else dict(options or {})
        tools.run([*command, *arguments, json.dumps(given)], f"cannot load {path}")
        return (work / "signature").read_bytes()


def describe(
    path: Path,
    text: bytes | None = None,
    resources: Path | None = None,
    options: Mapping[str, object] | None = None,
) -> d.Module:
    """A file's description. `text` is its `signature_json`, if the caller has that already."""
    text = signature_json(path, resources, options) if text is None else text
    try:
        return reader.parse(text)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def require_prototypes(module: d.Module, origin: object) -> None:
    """Refuses a signature that the runtime did not write, since a wrapper needs its prototypes."""
    if not all(function.prototype for function in module.functions):
        raise UserError(f"{origin} has no prototypes: save it with `ferrule inspect MODULE --json`")
