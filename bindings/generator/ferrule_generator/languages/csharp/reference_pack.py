""".NET 8's reference assemblies, with which any later SDK builds for net8.0."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from ...support import tools
from ...support.console import Console
from ...support.errors import UserError
from ...support.files import scratch, write_tree

FRAMEWORK = "net8.0"
NAME = "Microsoft.NETCore.App.Ref"
ADVICE = "install .NET SDK 8 too, or pack with --nuget-source https://api.nuget.org/v3/index.json"

# NuGet downloads the latest such version, and only then refuses it as a reference.
_PROJECT = f"""<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <NuGetAudit>false</NuGetAudit>
  </PropertyGroup>
  <ItemGroup><PackageReference Include="{NAME}" Version="8.0.*" /></ItemGroup>
</Project>
"""


def find(sdk_root: Path) -> Path | None:
    """The pack's folder, among the SDK's packs or those that NuGet has downloaded."""
    for folder in (sdk_root / "packs" / NAME, _downloads() / NAME.lower()):
        for ref in sorted(folder.glob("8.0.*/ref"), key=lambda path: (len(str(path)), path))[::-1]:
            return ref.parent
    return None


def fetch(
    dotnet: Path, env: Mapping[str, str], sdk_root: Path, source: str | None, console: Console
) -> None:
    """Downloads it from `source`, or else from the feeds of a project that has a nuget.config."""
    if find(sdk_root) or not (source or _has_config(Path.cwd())):
        return
    output = ""
    with console.step(f"Fetching the reference pack for {FRAMEWORK}"), scratch() as work:
        write_tree(work, {"Pack.csproj": _PROJECT.encode(), "global.json": b"{}"})
        command: list[str | Path] = [dotnet, "restore", "--disable-build-servers", "-v:q"]
        # As variables, properties need no escaping.
        feeds = {"RestoreRootConfigDirectory": str(Path.cwd()), "NUGET_PACKAGES": str(_downloads())}
        if source:
            feeds["RestoreSources"] = source if "://" in source else str(Path(source).absolute())
        try:
            tools.run(command, "dotnet restore failed", cwd=work, env={**env, **feeds})
        except UserError as error:
            output = str(error)
    if source and not find(sdk_root):
        raise UserError(f"cannot get {NAME} 8.0 from {source}: {output}")


def _downloads() -> Path:
    return Path(os.environ.get("NUGET_PACKAGES") or Path.home() / ".nuget/packages").absolute()


def _has_config(folder: Path) -> bool:
    names = ("nuget.config", "NuGet.config", "NuGet.Config")
    return any((each / name).is_file() for each in (folder, *folder.parents) for name in names)
