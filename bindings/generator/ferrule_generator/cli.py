"""The command line. Each command's module is imported only when it runs."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .languages import LANGUAGES, name_options, own_options
from .native.targets import TARGETS
from .support import installation
from .support.console import listing
from .support.errors import UserError
from .support.files import NO_ROOM

_PRODUCTS = listing([each.product for each in LANGUAGES.values()])
_FLAGS_NOTE = "Other flags for the compiler and linker go after --."
_COMPILING = ("build", "draft", "pack")
_ANY_MODULE = "a built module, an .onnx file or a saved signature"


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command and gives its exit status."""
    arguments = _parse(list(sys.argv[1:] if argv is None else argv))
    if argv is None:
        _prepare_process()
    try:
        command = importlib.import_module(f"{__package__}.commands.{arguments.command}")
        status: int | None = command.main(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        _drop_output()
        return 128 + signal.SIGPIPE
    except (UserError, OSError, ModuleNotFoundError) as error:
        # Every other write names its file.
        if isinstance(error, OSError) and error.errno in NO_ROOM and not error.filename:
            error.filename = "standard output"
            _drop_output()
        print(f"ferrule: error: {_message(error)}", file=sys.stderr)
        # From diff, 1 means that something breaks.
        return 2 if arguments.command == "diff" else 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    return status or 0


def _drop_output() -> None:
    """The interpreter flushes again as it exits, which would fail in the same way."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _prepare_process() -> None:
    # An exception lets scratch folders and half-published output be cleaned up.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def _message(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        advice = f"pip install --find-links dist/python 'ferrule[{installation.EXTRA}]'"
        advice = installation.CROSS_ADVICE if error.name in ("lief", "rattler") else advice
        advice = installation.DRAFT_ADVICE if error.name == "clang" else advice
        return f"this command needs {error.name}: {advice}"
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename2 or error.filename}: {error.strerror}"
    return str(error)


def _parse(argv: list[str]) -> argparse.Namespace:
    flags: list[str] = []
    if "--" in argv and argv[0] in _COMPILING:
        argv, flags = argv[: argv.index("--")], argv[argv.index("--") + 1 :]
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    # argparse takes a run of positional arguments only up to the first option.
    tail = getattr(arguments, "inputs", getattr(arguments, "arguments", None))
    if rest and (tail is None or any(word.startswith("-") for word in rest)):
        note = f" {_FLAGS_NOTE}" if arguments.command in _COMPILING else ""
        parser.error(f"unrecognized arguments: {' '.join(rest)}.{note}")
    if tail is not None:
        tail.extend(rest if arguments.command == "run" else map(Path, rest))
    arguments.flags = flags
    return arguments


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ferrule",
        description=f"Turns a C++ module or an ONNX model into {_PRODUCTS}.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print Ferrule's version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add(name: str, summary: str, epilog: str | None = None) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, epilog=epilog, allow_abbrev=False
        )

    new = add("new", "write a project that builds, tests and packs")
    new.add_argument("folder", metavar="NAME", type=Path, help="the module's name and its folder")

    _add_draft(add("draft", "write a module's source from a library's headers", _FLAGS_NOTE))

    build = add("build", "compile one module", _FLAGS_NOTE)
    build.add_argument("inputs", metavar="SOURCE", type=Path, nargs="+")
    build.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)
    build.add_argument(
        "--target", metavar="T", type=_commas, help="default: this machine's compiler"
    )
    _add_resources(build)
    _add_build_options(build)

    _add_pack(add("pack", f"make {_PRODUCTS}", _FLAGS_NOTE))

    check = add("check", "exit with 1 if a registry would refuse a package")
    check.add_argument("folder", metavar="DIST", type=Path, help="the output of pack")

    gen = add("gen", "write a module's wrappers only")
    gen.add_argument("module", metavar="MODULE", type=Path, help=_ANY_MODULE)
    gen.add_argument("--lang", dest="language", choices=list(LANGUAGES), required=True)
    gen.add_argument("-o", "--output", metavar="DIR", type=Path, required=True)
    # The builds of Ferrule's own bindings get the ONNX plug-in's wrapper this way.
    gen.add_argument("--operators", action="store_true", help=argparse.SUPPRESS)
    _add_resources(gen)
    _add_load_options(gen)
    _add_name_options(gen)
    _add_own_options(gen, for_gen=True)

    inspect = add("inspect", "print a module's signature")
    inspect.add_argument("module", metavar="MODULE", type=Path, help=_ANY_MODULE)
    inspect.add_argument("--json", action="store_true", help="as JSON, which diff and gen read")

    _add_run(add("run", "call one function"))

    diff = add("diff", "exit with 1 if NEW breaks a caller of OLD")
    diff.add_argument("old", metavar="OLD", type=Path, help=_ANY_MODULE)
    diff.add_argument("new", metavar="NEW", type=Path, help="likewise")

    config = add("config", "print what another build system needs")
    config.add_argument("--cflags", action="store_true", help="flags for the compiler")
    config.add_argument("--libs", action="store_true", help="flags for the linker")
    config.add_argument("--cmakedir", action="store_true", help="the value for ferrule_DIR")
    config.add_argument("--pkgconfigdir", action="store_true", help="the value for PKG_CONFIG_PATH")

    actions = add("onnx", "work with the ONNX plug-in").add_subparsers(dest="action", required=True)
    select = actions.add_parser(
        "select", help="write a Kconfig file with just what models need", allow_abbrev=False
    )
    select.add_argument("inputs", metavar="MODEL", type=Path, nargs="+")
    select.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)
    return parser


def _add_draft(draft: argparse.ArgumentParser) -> None:
    draft.add_argument("inputs", metavar="HEADER", type=Path, nargs="+")
    draft.add_argument("--namespace", metavar="NS", required=True, help="the global one is ::")
    draft.add_argument("--name", required=True, help="the module's name")
    draft.add_argument("-o", "--output", metavar="FILE", type=Path, required=True)
    draft.add_argument("--force", action="store_true", help="replace FILE if it exists")
    for option, summary in (("--only", "take just these"), ("--skip", "leave these out")):
        draft.add_argument(
            option,
            metavar="NAME,...",
            type=_commas,
            action="extend",
            help=f"{summary}, such as 'Index*' or Index::search",
        )
    _add_build_options(draft)


def _add_pack(pack: argparse.ArgumentParser) -> None:
    pack.add_argument(
        "inputs",
        metavar="INPUT",
        type=Path,
        nargs="*",
        help="sources and built modules, or an .onnx file (default: those in ferrule.toml)",
    )
    pack.add_argument("-o", "--output", metavar="DIR", type=Path, help="default: dist")
    pack.add_argument("--version", metavar="V", help="the packages' version (default: 0.1.0)")
    for option, metavar, summary in (
        ("--lang", ",".join(LANGUAGES), "default: each one whose toolchain is found"),
        ("--target", "T,...", f"build with Zig for {', '.join(TARGETS)}"),
    ):
        pack.add_argument(option, metavar=metavar, type=_commas, action="extend", help=summary)
    for option, summary in (
        ("--minimal", "carry a plug-in with only the models' operators"),
        ("--standalone", "put a private runtime inside each package"),
        ("--symbols", "save what is stripped, for gdb (default: if standalone)"),
    ):
        pack.add_argument(option, action=argparse.BooleanOptionalAction, help=summary)
    pack.add_argument(
        "--extra",
        metavar="LANG=FOLDER",
        action="append",
        help="your own sources, to go into that language's package",
    )
    _add_resources(pack)
    _add_load_options(pack)
    _add_build_options(pack)
    _add_name_options(pack)
    _add_own_options(pack, for_gen=False)
    group = pack.add_argument_group("metadata")
    group.add_argument("--description", metavar="TEXT", help="default: from the module's doc")
    group.add_argument("--license", metavar="SPDX", help="such as MIT")
    group.add_argument("--license-file", metavar="FILE", type=Path, help="the licence's text")
    group.add_argument("--readme", metavar="FILE", type=Path, help="the page, in Markdown")
    group.add_argument("--url", help="the project's home page")
    group.add_argument("--source-url", metavar="URL", help="its Git repository (default: --url)")
    group.add_argument("--author", dest="authors", metavar="NAME", action="append")
    group.add_argument(
        "--notice",
        dest="notices",
        metavar="FILE",
        type=Path,
        action="append",
        help="a licence to ship with the binaries",
    )


def _add_resources(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--resource",
        dest="resources",
        metavar="PATH",
        type=Path,
        action="append",
        help="a file or folder that the module finds with fr::resource",
    )


def _add_load_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--load-option",
        dest="load_options",
        metavar="NAME=VALUE",
        action="append",
        help="how a model is loaded, such as zipmap=false or outputs=label,scores",
    )


def _add_run(run: argparse.ArgumentParser) -> None:
    run.add_argument("module", metavar="MODULE", type=Path, help="a built module or an .onnx file")
    run.add_argument("function", metavar="FUNCTION", nargs="?", help="for a model, run")
    run.add_argument(
        "arguments",
        metavar="name=value",
        nargs="*",
        help="text, JSON, or @FILE for a .npy array or for bytes",
    )
    run.add_argument("-o", "--output", metavar="DIR", type=Path, help="save arrays as .npy files")
    run.add_argument("--profile", action="store_true", help="time each operator of a model")
    run.add_argument("--threads", metavar="N", type=int, help="for a model (default: all)")
    _add_load_options(run)


def _add_build_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("compiling")
    group.add_argument("-I", dest="include_dirs", metavar="DIR", type=Path, action="append")
    group.add_argument("-D", dest="defines", metavar="NAME[=VALUE]", action="append")
    group.add_argument("-L", dest="library_dirs", metavar="DIR", type=Path, action="append")
    group.add_argument("-l", dest="libraries", metavar="LIBRARY", action="append")


def _add_name_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", type=Path, help="default: ./ferrule.toml")
    parser.add_argument(
        "--requires",
        metavar="FILE",
        type=Path,
        action="append",
        help="a module whose package has classes that this one uses; or then, its ferrule.toml",
    )
    group = parser.add_argument_group("names")
    for option, summary in name_options().items():
        group.add_argument(option, metavar="NAME", help=summary)


def _add_own_options(parser: argparse.ArgumentParser, *, for_gen: bool) -> None:
    group = parser.add_argument_group("for one language")
    kinds: dict[str, dict[str, Any]] = {
        "text": {},
        "words": {"type": _commas, "action": "extend"},
        "paths": {"type": Path, "action": "append"},
        "switch": {"action": argparse.BooleanOptionalAction},
    }
    for name, option in own_options().items():
        if option.for_gen or not for_gen:
            named: dict[str, Any] = {"metavar": option.metavar} if option.metavar else {}
            group.add_argument(name, help=option.help, **(kinds[option.kind] | named))


def _commas(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print(f"ferrule {installation.version()}")
        parser.exit()
