"""Which .NET a package is for."""

import os
import shutil
import zipfile
from pathlib import Path

import from_conda
import pytest

pytestmark = pytest.mark.full

PACK = "Microsoft.NETCore.App.Ref"
PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType><TargetFramework>net8.0</TargetFramework>
    <NuGetAudit>false</NuGetAudit><UseAppHost>false</UseAppHost>
    <InvariantGlobalization>true</InvariantGlobalization>
  </PropertyGroup>
  <ItemGroup><PackageReference Include="Answer" Version="0.1.0" /></ItemGroup>
</Project>"""
CONFIG = """<configuration>
  <packageSources><clear /><add key="own" value="{}" /></packageSources>
</configuration>"""


@pytest.fixture(scope="module")
def sdk8():
    return from_conda.prefix("linux-64", "dotnet-sdk 8.*", "dotnet-runtime 8.*") / "lib/dotnet"


@pytest.fixture(scope="module")
def feed(sdk8, tmp_path_factory):
    """A folder feed with the reference pack, as nuget.org has it."""
    folder, (pack,) = tmp_path_factory.mktemp("feed"), (sdk8 / "packs" / PACK).iterdir()
    with zipfile.ZipFile(folder / f"{PACK}.{pack.name}.nupkg", "w") as archive:
        for path in filter(Path.is_file, pack.rglob("*")):
            archive.write(path, path.relative_to(pack))
        archive.writestr(
            f"{PACK}.nuspec",
            f"<package><metadata><id>{PACK}</id><version>{pack.name}</version><authors>A</authors>"
            '<description>D</description><packageTypes><packageType name="DotnetPlatform" />'
            "</packageTypes></metadata></package>",
        )
    return folder


@pytest.fixture
def pack(ferrule, small_module, tmp_path):
    """Packs with an SDK that has only its own framework's pack."""
    (tmp_path / "author").mkdir()

    def call(*options, **more):
        arguments = ["pack", small_module, "--lang=csharp", "-o", tmp_path / "dist", *options]
        env = {"NUGET_PACKAGES": str(tmp_path / "downloads")}
        return ferrule(*arguments, cwd=tmp_path / "author", env=env, **more)

    return call


@pytest.fixture
def run_on_net8(run, sdk8, tmp_path):
    def call(**options):
        folder = tmp_path / "consumer"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        (folder / "App.csproj").write_text(PROJECT)
        (folder / "Program.cs").write_text("System.Console.Write(Answer.AnswerModule.Answer());")
        (folder / "nuget.config").write_text(CONFIG.format(tmp_path / "dist/nuget"))
        env = {**os.environ, "DOTNET_ROOT": str(sdk8), "NUGET_PACKAGES": str(folder / ".packages")}
        command = [sdk8 / "dotnet", "run", "--disable-build-servers"]
        return run(*command, cwd=folder, env=env, **options)

    return call


@pytest.mark.parametrize("options", [[], ["--standalone"]])
def test_a_feed_that_has_the_reference_pack_gives_net8(pack, feed, run_on_net8, options):
    assert "for net8.0" in pack(f"--nuget-source={feed}", *options)
    assert run_on_net8() == "42"


def test_the_projects_own_feeds_are_asked_once(pack, feed, tmp_path):
    (tmp_path / "author/NuGet.Config").write_text(CONFIG.format(feed))
    assert "Fetching the reference pack" in pack()
    output = pack()
    assert "for net8.0" in output and "Fetching" not in output


def test_a_feed_without_it_is_named(pack, tmp_path):
    assert f"cannot get {PACK} 8.0 from" in pack(f"--nuget-source={tmp_path}", status=1)
    assert not (tmp_path / "dist").exists()


def test_an_older_project_cannot_restore_a_newer_package(pack, run_on_net8, tmp_path):
    (tmp_path / "author/note.txt").write_text("A resource.")
    assert "for net8.0" not in pack("--standalone", "--resource=note.txt")
    assert "NU1202: Package Answer 0.1.0 is not compatible" in run_on_net8(status=1)
