"""An application keeps all packages' libraries in one folder, where none may replace another."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from ferrule_generator.native.targets import host_target

ANSWER = Path(__file__).parent / "sources/answer.c"
VENDORS = ("Acme", "Zenith")

pytestmark = pytest.mark.full


def test_two_modules_of_one_name_each_run_their_own_library(ferrule, consumer, tmp_path):
    for value, vendor in enumerate(VENDORS, 1):
        (tmp_path / "vendor.c").write_text(f"int vendor_answer(void) {{ return {value}; }}")
        options = ['-DNAME="util"', "--lang=csharp", f"--csharp-namespace={vendor}.Util"]
        ferrule("pack", ANSWER, "vendor.c", *options, cwd=tmp_path)
    packages = [f"{vendor}.Util:0.1.0" for vendor in VENDORS]
    statements = "".join(f"Console.Write({each}.Util.UtilModule.Answer());" for each in VENDORS)
    assert consumer.csharp(tmp_path / "dist", packages, statements) == "12"


def test_two_minimal_models_of_one_name_each_have_their_own_plug_in(
    ferrule, model, consumer, tmp_path
):
    for vendor in VENDORS:
        options = ["--minimal", "--name=model", "--lang=csharp", f"--csharp-namespace={vendor}"]
        ferrule("pack", model, *options, cwd=tmp_path)
        with zipfile.ZipFile(tmp_path / f"dist/nuget/{vendor}.0.1.0.nupkg") as package:
            natives = [Path(name).name for name in package.namelist() if "/native/" in name]
        assert natives == [f"libmodel-{vendor.lower()}_onnx.so"]
    statements = "var x = NDArray.From(new float[] { 3, 6 }, 1, 2);" + "".join(
        f"Console.Write(new {each}.Model().Run(x).ScoresRaw0[0, 1]);" for each in VENDORS
    )
    packages = [f"{vendor}:0.1.0" for vendor in VENDORS]
    assert consumer.csharp(tmp_path / "dist", packages, statements) == "3030"


def test_a_runtime_that_gains_a_target_is_restored_again(ferrule, small_module, run, tmp_path):
    def restored(version, *options):
        """The targets of the Ferrule that a project gets. NuGet keeps what it has seen."""
        shutil.rmtree(tmp_path / "dist", ignore_errors=True)
        ferrule("pack", *options, "--lang=csharp", "--version", version, cwd=tmp_path)
        (tmp_path / "App.csproj").write_text(f"""<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
          <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
          <NuGetAudit>false</NuGetAudit><TreatWarningsAsErrors>true</TreatWarningsAsErrors>
        </PropertyGroup>
        <ItemGroup><PackageReference Include="Answer" Version="{version}" /></ItemGroup>
        </Project>""")
        folders = ["--source", tmp_path / "dist/nuget", "--packages", tmp_path / "packages"]
        run("dotnet", "restore", "--disable-build-servers", *folders, cwd=tmp_path)
        assets = json.loads((tmp_path / "obj/project.assets.json").read_bytes())["libraries"]
        (files,) = (each["files"] for name, each in assets.items() if name.startswith("Ferrule/"))
        return {name.split("/")[1] for name in files if name.startswith("runtimes/")}

    assert restored("1.0.0", small_module) == {host_target().name}
    (tmp_path / "vendor.c").write_text("int vendor_answer(void) { return 42; }")
    assert restored("1.0.1", ANSWER, "vendor.c", "--target=osx-arm64") == {"osx-arm64"}
