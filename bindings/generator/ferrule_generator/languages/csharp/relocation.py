"""Moves the runtime's types into a package's own namespace."""

from __future__ import annotations

import re
from collections.abc import Callable

from ...packaging import extras
from ...packaging.standalone import PrivateRuntime
from ...support.errors import UserError
from ...support.files import Files

#: What the SDK imports for a project with ImplicitUsings.
_IMPLICIT = (
    "System",
    "System.Collections.Generic",
    "System.IO",
    "System.Linq",
    "System.Net.Http",
    "System.Threading",
    "System.Threading.Tasks",
)
_TOKEN = re.compile(
    r"""(?P<text>"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+')|(?P<comment>//.*)"""
    r"|(?P<using>^[ \t]*(?:global )?using (?:static |\w+ *= *)?)(?:global::)?Ferrule\b"
    r"|global::Ferrule\b",
    re.MULTILINE,
)


def assembly(private: PrivateRuntime) -> str:
    """The name of the assembly that stands for Ferrule.dll."""
    return f"{private.holder.distribution}.Ferrule"


def runtime(private: PrivateRuntime, sources: Files) -> Files:
    """The runtime's project, in the private namespace and over the private library."""
    library = f'"lib{private.renaming.runtime}"'

    def edit(text: str) -> str:
        return _nested(_root(private), text).replace('"libferrule"', library)

    return _edited(sources, edit)


def relocated(private: PrivateRuntime, sources: Files) -> Files:
    """Sources that use the private runtime. Their strings and prose stay as they are."""
    root = f"global::{_root(private)}"

    def token(found: re.Match[str]) -> str:
        if found["comment"]:
            return re.sub(r'cref="global::Ferrule\b', f'cref="{root}', found[0])
        return found["text"] or (found["using"] or "") + root

    alias = {"Ferrule.Alias.cs": f"global using Ferrule = {root};\n".encode()}
    return extras.joined(alias, _edited(sources, lambda text: _TOKEN.sub(token, text)))


def sources_among(extra: Files) -> Files:
    """An author's C# files. The folder may be a project's, with what its builds left there."""
    sources = {
        name: extras.text_of(name, data).encode()
        for name, data in extra.items()
        if name.endswith(".cs") and not {"bin", "obj"} & set(name.split("/"))
    }
    if extra and not sources:
        raise UserError("the folder of --extra csharp has no .cs file")
    return sources


def _root(private: PrivateRuntime) -> str:
    return f"{private.holder.namespace}.Ferrule"


def _nested(root: str, text: str) -> str:
    """A file with its imports inside `root`, where they come before the namespaces around that.

    Otherwise a package called Acme.Math would hide System.Math from its runtime.
    """
    declared = re.search(r"^namespace Ferrule(?:\.([\w.]+))?;$", text, re.MULTILINE)
    if not declared:
        return text
    head, body = text[: declared.start()], text[declared.end() :]
    directive = re.compile(r"^using ((?:static |\w+ = )?)(.+);$", re.MULTILINE)
    imports = dict.fromkeys([*(("", name) for name in _IMPLICIT), *directive.findall(head)])
    own = re.compile(r"^Ferrule\b")
    usings = [f"using {kind}global::{own.sub(root, name)};" for kind, name in imports]
    # An assembly's attributes stay outside, with the imports that they may need.
    head = directive.sub(lambda found: "" if own.match(found[2]) else found[0], head)
    body = f"namespace {declared[1]} {{{body}}}" if declared[1] else body
    return f"{head}namespace {root} {{ using System = global::System; {' '.join(usings)} {body}}}\n"


def _edited(files: Files, edit: Callable[[str], str]) -> Files:
    return {
        name: edit(data.decode()).encode() if name.endswith(".cs") else data
        for name, data in files.items()
    }
