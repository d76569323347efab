"""Installs what `pack` makes, and calls a module and a model from each language on each platform.

The interpreters are conda-forge's, but for Arm's JVM, which is Debian's.
"""

import functools
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import from_conda
import from_debian
import numpy as np
import onnx
import pytest
from ferrule_generator.languages.python import conda
from ferrule_generator.loading.onnx import select
from ferrule_generator.native import binaries, libraries
from ferrule_generator.native.targets import TARGETS, host_target

pytestmark = pytest.mark.full

SAMPLE = Path(__file__).parent / "sample.cpp"
AFFINE = """<ir_version: 10, opset_import: ["" : 21]>
affine (float[N] x) => (float[N] y) <float one = {1}> { y = Add(x, one) }"""
EXPECTED = "12 7 nobody 42 5 7"
FORMS = ["standalone", "shared"]
SUBDIRS = {"linux-x64": "linux-64", "linux-arm64": "linux-aarch64", "win-x64": "win-64"}
ARM_JVM = ["openjdk-17-jre-headless", "libc6", "libgcc-s1", "libstdc++6", "zlib1g"]

PYTHON = """
import array, sys
sys.path.insert(0, "site")
import affine, sample
x, counter = array.array("f", [3, 6]), sample.Counter()
try:
    sample.greet("")
except ValueError as error:
    message = str(error).split()[-1]
counter.add(2)
print(int(sample.doubled(x)[1]), len(sample.greet("\\u6a21")), message,
      sample.on_a_thread(lambda n: 7 * n), counter.add(3), int(affine.Model().run(x).y[1]))
assert not ("free-threading" in sys.version and sys._is_gil_enabled())
"""
JAVA = """import sample.*;
class Main { public static void main(String[] args) {
  var counter = new Counter();
  String message = "";
  try { SampleModule.greet(""); }
  catch (IllegalArgumentException error) { message = error.getMessage().replaceAll(".* ", ""); }
  counter.add(2);
  var x = <sample's runtime>.TFloat32.vectorOf(3, 6);
  System.out.println((int) SampleModule.doubled(x).getFloat(1) + " "
      + SampleModule.greet("\\u6a21").length() + " " + message + " "
      + SampleModule.onAThread(n -> 7 * n) + " " + counter.add(3) + " "
      + (int) new affine.Model().run(<affine's runtime>.TFloat32.vectorOf(3, 6)).y().getFloat(1));
} }"""
CSHARP = """using System;
using Sample;
var counter = new Counter();
string message = "";
try { SampleModule.Greet(""); }
catch (ArgumentException error) { message = error.Message.Split(' ')[^1]; }
counter.Add(2);
float[] x = [3, 6];
Console.WriteLine($"{SampleModule.Doubled(<Sample's runtime>.NDArray.From(x, 2))[1]} "
    + $"{SampleModule.Greet("模").Length} {message} {SampleModule.OnAThread(n => 7 * n)} "
    + $"{counter.Add(3)} {new Affine.Model().Run(<Affine's runtime>.NDArray.From(x, 2)).Y[1]}");
"""
CSPROJ = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup>
    <OutputType>Exe</OutputType>
    <TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>
    <InvariantGlobalization>true</InvariantGlobalization>
    <NuGetAudit>false</NuGetAudit>
    <UseAppHost>false</UseAppHost>
  </PropertyGroup>
  <ItemGroup><PackageReference Include="Sample;Affine" Version="0.1.0" /></ItemGroup>
</Project>"""


@pytest.fixture(scope="module")
def sample(ferrule, tmp_path_factory):
    """Gives the inputs of `pack` for a target, or else for this machine's compiler."""
    folder = tmp_path_factory.mktemp("sample")

    @functools.cache
    def call(target):
        module = folder / TARGETS.get(target, host_target()).library(f"sample-{target}")
        ferrule("build", SAMPLE, *[f"--target={target}"] * bool(target), "-o", module, "--", "-O1")
        if not target:
            (folder / "api.json").write_text(ferrule("inspect", module, "--json"))
            return [module]
        call(None)
        return [module, folder / "api.json"]

    return call


@pytest.fixture(scope="module")
def pack(ferrule, sample, tmp_path_factory):
    """Gives the folder with the module's and the model's packages."""

    @functools.cache
    def call(form, target, *options):
        folder = tmp_path_factory.mktemp("author")
        onnx.save(onnx.parser.parse_model(AFFINE), folder / "affine.onnx")
        options = [*options, *["--standalone"] * (form == "standalone")]
        options += [f"--target={target}"] * bool(target)
        ferrule("pack", *sample(target), *options, cwd=folder)
        ferrule("pack", "affine.onnx", "--minimal", *options, cwd=folder)
        return folder / "dist"

    return call


@pytest.fixture
def launch(run_on, tmp_path):
    """Runs a program in a folder with an awkward name, and checks the line that it prints."""
    folder = tmp_path / "größe 模型"
    folder.mkdir()

    def call(target, *command, **options):
        assert EXPECTED in run_on(target, command, folder, **options).splitlines()

    call.folder = folder
    return call


def install(run, dist, folder, *options, python=sys.executable):
    pip = [sys.executable, "-m", "pip", "--python", python, "--isolated", "install", "--no-index"]
    options = [*options, "--only-binary=:all:", "--no-compile", "--target", folder / "site"]
    run(*pip, *options, "--find-links", dist / "python", "sample", "affine")
    (folder / "main.py").write_text(PYTHON)


def python_for(target, version):
    spec = f"python {version.removesuffix('t')}.*"
    prefix = from_conda.prefix(SUBDIRS[target], spec + " *_cp*t" * version.endswith("t"))
    return prefix / ("python.exe" if target == "win-x64" else "bin/python")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("which", ["oldest", "newest", "free-threaded"])
def test_python_here(pack, run, launch, form, which):
    builds = conda.available(host_target())
    newest = {each.free_threaded: str(each) for each in builds}
    versions = {"oldest": str(builds[0]), "newest": newest[False], "free-threaded": newest[True]}
    assert versions["oldest"] == "3.10"
    dist = pack(form, None, "--lang=python", f"--python={','.join(versions.values())}")
    python = python_for(host_target().name, versions[which])
    install(run, dist, launch.folder, python=python)
    launch(host_target().name, python, "main.py")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("target", "version"), [("win-x64", "3.10"), ("win-x64", "3.14t"), ("linux-arm64", "3.12")]
)
def test_python(pack, run, launch, form, target, version):
    dist = pack(form, target, "--lang=python", f"--python={version}")
    tags = [f"--platform={TARGETS[target].wheel_tag}", f"--abi=cp{version.replace('.', '')}"]
    install(run, dist, launch.folder, *tags, f"--python-version={version.removesuffix('t')}")
    launch(target, python_for(target, version), "main.py")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("target", ["win-x64", "linux-arm64"])
def test_java(pack, run, launch, form, target):
    dist, folder = pack(form, target, "--lang=java"), launch.folder
    jars = [Path(shutil.copy(jar, folder)).name for jar in dist.rglob("*[0-9].jar")]
    runtime = r"\1.ferrule" if form == "standalone" else "dev.ferrule"
    (folder / "Main.java").write_text(re.sub(r"<(\w+)'s runtime>", runtime, JAVA))
    utf8 = {**os.environ, "LC_ALL": "C.UTF-8"}
    run("javac", "--release", "17", "-cp", ":".join(jars), "Main.java", cwd=folder, env=utf8)
    options = ["-Xint", "-XX:+UseSerialGC", "-cp"]
    if target == "win-x64":
        prefix = from_conda.prefix("win-64", "openjdk 17.*")
        java = prefix / "Library/lib/jvm/bin/java.exe"
        # This launcher reads its folder's name in the system's code page.
        folder = Path(shutil.copytree(folder, folder.with_name("plain")))
        class_path = ";".join(f"Z:{folder / each}" for each in (*jars, "."))
        launch(target, java, *options, class_path, "Main", env={"WINEPATH": f"Z:{prefix}"})
    else:
        root = from_debian.foreign_root("arm64", ARM_JVM)
        (java,) = root.glob("usr/lib/jvm/java-17-*/bin/java")
        launch(target, "-L", root, java, *options, ":".join([*jars, "."]), "Main")


@pytest.mark.parametrize("form", FORMS)
def test_csharp_on_windows(pack, run, launch, form):
    dist, folder = pack(form, "win-x64", "--lang=csharp"), launch.folder
    runtime = r"\1.Ferrule" if form == "standalone" else "Ferrule"
    program = re.sub(r"<(\w+)'s runtime>", runtime, CSHARP)
    (folder / "Program.cs").write_text(program, encoding="utf-8")
    (folder / "App.csproj").write_text(CSPROJ)
    env = {**os.environ, "NUGET_PACKAGES": str(folder.with_name("packages"))}
    build = ["dotnet", "build", "-o", "out", "--source", dist / "nuget", "--disable-build-servers"]
    run(*build, cwd=folder, env=env)
    major = run("dotnet", "--version").partition(".")[0]
    (dotnet,) = from_conda.prefix("win-64", f"dotnet-runtime {major}.*").rglob("dotnet.exe")
    # Wine needs its own mscoree to map an assembly.
    launch("win-x64", dotnet, "out/App.dll", env={"WINEDLLOVERRIDES": "mshtml,winedbg.exe="})


def libraries_of(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return [path for path in folder.rglob("*") if path.suffix in (".so", ".dylib")]


def test_musl_resolves_all_of_a_wheel_but_python(pack, run, tmp_path):
    """No registry that the tests use has a Python for musl."""
    dist = pack("standalone", "linux-musl-x64", "--lang=python", "--python=3.12")
    for wheel in (
        f"{name}-0.1.0-cp312-cp312-musllinux_1_2_x86_64.whl" for name in ("sample", "affine")
    ):
        paths = libraries_of(dist / "python" / wheel, tmp_path / wheel)
        (runtime,) = (path for path in paths if path.name.startswith("libferrule-"))
        assert len(paths) == 3
        for path in paths:
            assert binaries.read(path.read_bytes()).target.name == "linux-musl-x64"
            is_extension = path.name == "_native.so"
            command = ["/lib/ld-musl-x86_64.so.1", "--library-path", runtime.parent, "--list", path]
            missing = re.findall(r"Error .*", run(*command, status=127 * is_extension))
            assert all(re.search(r": _?Py\w+: symbol not found", each) for each in missing)


def test_a_model_runs_on_musl(machines):
    machine = machines("linux-musl-x64")
    onnx.save(onnx.parser.parse_model(AFFINE), machine.folder / "affine.onnx")
    plugin = libraries.plugin(machine.zig, select([machine.folder / "affine.onnx"]))
    machine.path("ferrule_onnx").write_bytes(plugin)
    feeds = {"x": np.arange(1 << 18, dtype=np.float32)}
    (results,) = machine.perform(["call", "affine.onnx", {"threads": 2}, "run", feeds])
    np.testing.assert_array_equal(results["y"], feeds["x"] + 1)


def test_a_wheel_for_macos_is_built(ferrule, sample, tmp_path):
    options = ["--standalone", "--lang=python", "--target=osx-arm64", "--python=3.13"]
    ferrule("pack", *sample("osx-arm64"), *options, cwd=tmp_path)
    wheel = tmp_path / "dist/python/sample-0.1.0-cp313-cp313-macosx_13_0_arm64.whl"
    (extension,) = (path for path in libraries_of(wheel, tmp_path) if path.stem == "_native")
    assert binaries.read(extension.read_bytes()).target.name == "osx-arm64"
    symbols = binaries.symbols(extension.read_bytes())
    assert "PyInit__native" in symbols.exports and "PyErr_SetString" in symbols.imports
