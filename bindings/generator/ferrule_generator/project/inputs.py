"""Sorts the inputs of `pack` by kind, and finds their targets and their one signature."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..loading import probe
from ..native import binaries, compiler
from ..native.platforms import Platform
from ..native.targets import TARGETS, Target, host_target
from ..signature import description as d
from ..support.errors import UserError
from ..support.files import require_file
from . import compatibility, settings


@dataclass(frozen=True)
class Inputs:
    """A model, or else a library's sources, binaries and saved signatures."""

    model: Path | None
    sources: tuple[Path, ...]
    built: Mapping[Target, Path]
    signatures: tuple[Path, ...]
    platforms: tuple[Platform, ...]


def sort(paths: Sequence[Path], named: Sequence[Target]) -> Inputs:
    """Checks the inputs against each other, and against the targets that the user named."""
    if not paths:
        raise UserError(
            f"give sources, a built module or an .onnx file, or list inputs in {settings.FILE_NAME}"
        )
    model, sources, signatures = None, [], []
    built: dict[Target, Path] = {}
    for path in paths:
        require_file(path)
        if probe.is_model(path):
            if len(paths) > 1:
                raise UserError(f"a model is packed alone, or with a module as --resource {path}")
            model = path
        elif path.suffix in compiler.SOURCE_SUFFIXES:
            sources.append(path)
        elif probe.is_saved_signature(path):
            signatures.append(path)
        elif (other := built.setdefault(target := _target_of(path), path)) != path:
            raise UserError(f"{other} and {path} are both for {target.name}: give one of them")
    if not (model or sources or built):
        raise UserError(f"{paths[0]} is only a signature: pack needs the module itself")
    targets = _targets(named, built, bool(model or sources))
    if sources and built.keys() >= targets:
        raise UserError(f"{sources[0]} would not be compiled: every target has a built module")
    platforms = (
        Platform(each, uses_zig=bool(named) or each != host_target())
        for each in TARGETS.values()
        if each in targets
    )
    return Inputs(model, tuple(sources), built, tuple(signatures), tuple(platforms))


def agreed(signatures: Mapping[str, d.Module]) -> d.Module:
    """The first of some signatures, by their origins. One wrapper must serve for them all."""
    (origin, first), *others = signatures.items()
    for other, module in others:
        if changes := compatibility.compare(first, module):
            lines = (f"  {change.text}" for change in changes)
            raise UserError(
                "\n".join([f"the signature of {other} differs from that of {origin}:", *lines])
            )
    return first


def _target_of(path: Path) -> Target:
    binary = binaries.read(path.read_bytes(), path)
    if not binary.is_module:
        raise UserError(f"{path} is not a Ferrule module: it exports no {binaries.ENTRY}")
    return binary.target


def _targets(named: Sequence[Target], built: Mapping[Target, Path], can_build: bool) -> set[Target]:
    if not named:
        return {*built, *([host_target()] if can_build else [])}
    for target, path in built.items():
        if target not in named:
            raise UserError(f"{path} is built for {target.name}, which --target leaves out")
    for target in named:
        if not can_build and target not in built:
            raise UserError(
                f"cannot pack for {target.name}: give sources, or a module built for it"
            )
    return set(named)
