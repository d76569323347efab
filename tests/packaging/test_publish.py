"""The ways to publish a .NET application, which here gets its packages through a library."""

import os
import shutil
from pathlib import Path
from xml.sax.saxutils import quoteattr

import pytest
from ferrule_generator.native.targets import host_target

pytestmark = pytest.mark.full

PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>{kind}</OutputType>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <NuGetAudit>false</NuGetAudit>
    <!-- Either would need a package from a feed. -->
    <EnableSingleFileAnalyzer>false</EnableSingleFileAnalyzer>
    <EnableRuntimePackDownload>false</EnableRuntimePackDownload>
  </PropertyGroup>
  <ItemGroup>{references}</ItemGroup>
</Project>
"""

SCORES = """using Ferrule;

public static class Scores
{
    public static string All()
    {
        byte[] stored = Runtime.Serialize(new Wine.Model());
        var label = Runtime.Deserialize<Wine.Model>(stored).Run(NDArray.From([3f, 6], 1, 2)).Label;
        string note = Reader.ReaderModule.Read("notes/NOTE");
        return $"{note} {Reader.ReaderModule.Score(3, 6)} {label[0]}";
    }
}
"""


@pytest.fixture(scope="module")
def publish(ferrule, run, model, tmp_path_factory):
    """Publishes with some options, and gives the output's folder and the log."""
    folder = tmp_path_factory.mktemp("publish")
    files = {
        "title.txt": "Reads files.",
        "notes/NOTE": "kept",
        "nuget.config": "<configuration><packageSources><clear />"
        f'<add key="dist" value={quoteattr(str(folder / "dist/nuget"))} />'
        "</packageSources></configuration>",
        "Scores/Scores.cs": SCORES,
        "Scores/Scores.csproj": PROJECT.format(
            kind="Library",
            references='<PackageReference Include="Reader;Wine" Version="0.1.0" />',
        ),
        "App/Program.cs": "System.Console.WriteLine(Scores.All());",
        "App/App.csproj": PROJECT.format(
            kind="Exe", references='<ProjectReference Include="../Scores/Scores.csproj" />'
        ),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    resources = [f"--resource={each}" for each in ("title.txt", "notes", model)]
    source = Path(__file__).parent / "sources/reader.cpp"
    ferrule("build", source, *resources, "-o", "libreader.so", "--", "-O0", cwd=folder)
    for each in ("libreader.so", model):
        ferrule("pack", each, "--lang", "csharp", cwd=folder)

    def call(*options):
        out = tmp_path_factory.mktemp("out")
        command = ["dotnet", "publish", "App", "-o", out, "--disable-build-servers", *options]
        env = {**os.environ, "NUGET_PACKAGES": str(folder / "packages")}
        return out, run(*command, cwd=folder, env=env)

    return call


def test_without_a_runtime_identifier(publish, run):
    out, log = publish()
    assert "warning" not in log
    assert (out / "runtimes" / host_target().name / "native/libreader.so").exists()
    assert run("dotnet", out / "App.dll") == "kept 30 1\n"


def test_with_a_runtime_identifier(publish, run):
    out, log = publish("-r", host_target().name)
    assert "warning" not in log
    assert not (out / "runtimes").exists()
    assert run("dotnet", out / "App.dll") == "kept 30 1\n"


def test_as_a_single_file(publish, run, tmp_path):
    single = ["-p:PublishSingleFile=true", "-p:IncludeNativeLibrariesForSelfExtract=true"]
    out, _ = publish("-r", host_target().name, "--no-self-contained", *single)
    assert not [*out.glob("*.so"), *out.glob("*.dll")]
    root = Path(shutil.which("dotnet")).resolve().parent
    env = {"DOTNET_ROOT": str(root), "DOTNET_BUNDLE_EXTRACT_BASE_DIR": str(tmp_path)}
    assert run(out / "App", env=env) == "kept 30 1\n"


def test_for_a_platform_that_a_package_lacks(publish):
    _, log = publish("-r", "win-arm64", "-p:UseAppHost=false")
    assert "FERRULE001: Reader was not packed for win-arm64" in log
    assert "Wine was not" not in log
