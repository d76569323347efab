"""One `pack` for every target. Windows's binaries run under Wine, and Arm's under qemu-user."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from ferrule_generator.native import libraries, targets
from ferrule_generator.native.toolchains import Zig

pytestmark = pytest.mark.full

CHECKOUT = Path(__file__).parents[2]
SOURCES = Path(__file__).parent / "sources"
#: Each target's wheel tag, and the suffix and first bytes of its libraries.
TARGETS = {
    "linux-x64": ("manylinux_2_28_x86_64", "so", rb"\x7fELF.{14}\x3e\0"),
    "linux-arm64": ("manylinux_2_28_aarch64", "so", rb"\x7fELF.{14}\xb7\0"),
    "win-x64": ("win_amd64", "dll", rb"MZ"),
    "osx-arm64": ("macosx_13_0_arm64", "dylib", rb"\xcf\xfa\xed\xfe\x0c\0\0\x01"),
}
EVERY_TARGET = f"--target={','.join(TARGETS)}"
#: The whole plug-in takes minutes for each target, and tests/platforms builds these anyway.
WHOLE_PLUGIN = ["linux-x64", "linux-arm64", "win-x64"]
RUNNERS = {"linux-arm64": ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"], "win-x64": ["wine"]}


def contents(dist, pattern):
    (path,) = dist.rglob(pattern)
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packages(dist):
    return sorted([*dist.rglob("*.whl"), *dist.rglob("*[0-9].jar"), *dist.rglob("*.nupkg")])


@pytest.fixture(scope="module")
def pack_reader(ferrule, model):
    def pack(project):
        shutil.copy(SOURCES / "reader.cpp", project)
        (project / "title.txt").write_text("Reads files.\n")
        (project / "LICENSE").write_text("A vendor's terms.\n")
        options = ["--resource=title.txt", "--resource", model, "--minimal", "--notice=LICENSE"]
        return ferrule("pack", project / "reader.cpp", *options, EVERY_TARGET, cwd=project)

    return pack


@pytest.fixture(scope="module")
def dist(ferrule, pack_reader, model, tmp_path_factory):
    """A module with resources and its own plug-in, and then a model for fewer targets."""
    project = tmp_path_factory.mktemp("author")
    assert "lacks the runtime's wheel for win-x64 with Python 3.10, 3.11" in pack_reader(project)
    ferrule("pack", model, f"--target={','.join(WHOLE_PLUGIN)}", cwd=project)
    return project / "dist"


@pytest.mark.parametrize("target", TARGETS)
def test_every_package_has_the_target(dist, target):
    tag, suffix, header = TARGETS[target]
    jar, nupkg = f"native/{target}/lib{{}}.{suffix}", f"runtimes/{target}/native/lib{{}}.{suffix}"
    reader = [
        (f"reader-0.1.0-py3-none-{tag}.whl", f"reader/lib{{}}.{suffix}"),
        ("reader-0.1.0.jar", f"reader/{jar}"),
        ("Reader.*.nupkg", nupkg),
    ]
    runtime = [("ferrule-?.*[0-9].jar", f"dev/ferrule/{jar}"), ("Ferrule.?.*.nupkg", nupkg)]
    plugin = [("ferrule-onnx-*[0-9].jar", f"dev/ferrule/onnx/{jar}"), ("Ferrule.Onnx.*", nupkg)]
    expected = {
        "reader": reader,
        "reader_onnx": reader,
        "ferrule": runtime,
        "ferrule_jni": runtime[:1],
    }
    if target in WHOLE_PLUGIN:
        expected["ferrule_onnx"] = plugin
    for name, places in expected.items():
        (library,) = {contents(dist, package)[path.format(name)] for package, path in places}
        assert re.match(header, library, re.DOTALL), name
        for package, _ in places:
            notices = [each for each in contents(dist, package) if "licenses/" in each]
            assert any(each.endswith("/libunwind.txt") for each in notices)
            assert any(each.endswith("/LICENSE") for each in notices) == (places is reader)


def test_what_is_the_same_everywhere_is_stored_once(dist):
    for pattern in ("reader-0.1.0.jar", "Reader.*.nupkg", "wine-0.1.0.jar", "Wine.*.nupkg"):
        assert sum(name.endswith(".onnx") for name in contents(dist, pattern)) == 1
    assert [path.name for path in dist.rglob("wine-*.whl")] == ["wine-0.1.0-py3-none-any.whl"]


def test_the_packages_work_here(dist, consumer):
    program = "import reader, wine; print(reader.score(3, 6), wine.Model().run([[3, 6]]).label[0])"
    assert consumer.python(dist, ["reader", "wine"], program) == "30.0 1"
    statements = """System.out.println(reader.ReaderModule.score(3, 6) + " "
        + new wine.Model().run(TFloat32.vectorOf(3, 6).reshape(1, 2)).label().getLong(0));"""
    assert consumer.java(dist, ["reader:reader:0.1.0", "wine:wine:0.1.0"], statements) == "30.0 1"
    shutil.rmtree(consumer.folder / "venv")
    statements = """Console.WriteLine(Reader.ReaderModule.Score(3, 6) + " "
        + new Wine.Model().Run(NDArray.From(new float[] { 3, 6 }, 1, 2)).Label[0]);"""
    assert consumer.csharp(dist, ["Reader:0.1.0", "Wine:0.1.0"], statements) == "30 1"


@pytest.mark.parametrize("target", ["linux-x64", "linux-arm64"])
def test_auditwheel_confirms_the_tag(run, dist, target, tmp_path):
    tag = TARGETS[target][0]
    (wheel,) = dist.rglob(f"reader-*-{tag}.whl")
    auditwheel = [sys.executable, "-m", "auditwheel"]
    report = json.loads(run(*auditwheel, "show", "--json", wheel))
    assert int(report["sym_tag"].split("_")[2]) <= 28
    # The runtime's wheel has that library, and only `repair` can be told so.
    assert list(report["external_libs"]) == ["libferrule.so"]
    run(*auditwheel, "repair", "--exclude=libferrule.so", "-w", tmp_path, wheel)
    (repaired,) = tmp_path.glob("*.whl")
    assert report["sym_tag"] in repaired.name
    assert not any(".libs/" in name for name in contents(tmp_path, repaired.name))

    needed = []
    for name, data in contents(dist, "ferrule-?.*[0-9].jar").items():
        if f"/{target}/" in name:
            (tmp_path / "library").write_bytes(data)
            needed += re.findall(r"Name: (\S+)", run("readelf", "-V", tmp_path / "library"))
    assert max(int(name.removeprefix("GLIBC_2.").partition(".")[0]) for name in needed) <= 28


def test_twine_accepts_every_wheel(run, dist):
    twine = [sys.executable, "-m", "twine", "--no-color", "check", "--strict"]
    assert run(*twine, *dist.rglob("*.whl")).count("PASSED") == 6


def test_no_package_has_debug_sections_or_build_paths(dist):
    folders = [f"{each}/".encode() for each in (CHECKOUT, dist.parent, Path(sys.prefix))]
    for package in packages(dist):
        for name, data in contents(dist, package.name).items():
            assert not any(folder in data for folder in folders), name
            if name.endswith((".so", ".dll", ".dylib")):
                assert not re.search(rb"\.symtab\0|[._]debug_info|\.pdb\0|/ferrule-\w{8}/", data), (
                    name
                )


def test_another_folder_gives_the_same_bytes(dist, pack_reader, tmp_path):
    pack_reader(tmp_path)
    again = packages(tmp_path / "dist")
    assert len(again) == 10
    for path in again:
        first = dist / path.relative_to(tmp_path / "dist")
        assert (
            hashlib.sha256(path.read_bytes()).digest()
            == hashlib.sha256(first.read_bytes()).digest()
        ), path


def test_packing_for_this_machine_later_takes_nothing_from_the_runtimes(
    ferrule, dist, model, tmp_path
):
    copy = shutil.copytree(dist, tmp_path / "dist")
    ferrule("pack", model, "--name=later", cwd=tmp_path)
    for pattern in ("ferrule-*[0-9].jar", "Ferrule.*.nupkg"):
        for package in dist.rglob(pattern):
            assert contents(copy, package.name) == contents(dist, package.name)
    next(copy.rglob("Ferrule.Onnx.*")).write_text("damaged")
    assert "is damaged" in ferrule("pack", model, "--lang=csharp", cwd=tmp_path, status=1)


def test_a_minimal_model_packs_for_every_target(ferrule, model, consumer, tmp_path):
    ferrule("pack", model, "--minimal", "--lang=python", EVERY_TARGET, cwd=tmp_path)
    for tag, suffix, header in TARGETS.values():
        plugin = contents(tmp_path, f"wine-*-{tag}.whl")[f"wine/libwine_onnx.{suffix}"]
        assert re.match(header, plugin, re.DOTALL)
    program = "import wine; print(wine.Model().run([[3, 6]]).label[0])"
    assert consumer.python(tmp_path / "dist", ["wine"], program) == "1"


@pytest.fixture
def build_over_vendor(ferrule, tmp_path):
    """Builds a module for a target over a library that needs another, and gives its path."""

    def build(target, name, value):
        zig = Zig(targets.TARGETS[target])
        folder = tmp_path / name
        folder.mkdir()
        (folder / "base.c").write_text(f"int base(void) {{ return {value}; }}")
        (folder / "vendor.c").write_text(
            "int base(void); int vendor_answer(void) { return base(); }"
        )
        link = []
        for library in ("base", "vendor"):
            file = zig.target.library(library)
            flags = [
                "-shared",
                "-O2",
                "-s",
                "-fvisibility=default",
                f"{library}.c",
                *link,
                "-o",
                file,
            ]
            flags += [f"-Wl,-soname,{file}"] * (zig.target.system == "linux")
            zig.compile(flags, "building a library failed", cwd=folder)
            link = [file]
        module = folder / zig.target.library(name)
        options = [f"--target={target}", f'-DNAME="{name}"', "-o", module, "--", *link]
        ferrule("build", SOURCES / "answer.c", *options, cwd=folder)
        return module

    return build


def save_signature(ferrule, small_module, path):
    path.write_text(
        ferrule("inspect", small_module, "--json").replace('"answer"', f'"{path.stem}"', 1)
    )
    return path


@pytest.mark.parametrize("target", RUNNERS)
def test_two_versions_of_a_library_coexist(
    ferrule, build_over_vendor, small_module, tmp_path, target
):
    zig = Zig(targets.TARGETS[target])
    installed, modules = tmp_path / "installed", []
    for name, value in (("one", 1), ("two", 2)):
        module = build_over_vendor(target, name, value)
        signature = save_signature(ferrule, small_module, tmp_path / f"{name}.json")
        pack = ["pack", module, signature, "--lang=python"]
        assert "Bundling libbase-" in ferrule(*pack, cwd=tmp_path)
        module.with_stem("libbase").unlink()
        assert "cannot bundle libbase" in ferrule(*pack, cwd=tmp_path, status=1)
        shutil.rmtree(module.parent)
        shutil.unpack_archive(next(tmp_path.rglob(f"{name}-*.whl")), installed, "zip")
        modules.append(f"{name}/{module.name}")

    runtime = installed / zig.target.library("ferrule")
    runtime.write_bytes(libraries.runtime(zig))
    include = ferrule("config", "--cflags").strip()
    arguments = ["-O2", "-s", include, SOURCES / "call_answer.c", runtime, "-o", "call.exe"]
    zig.compile(arguments, "building the caller failed", cwd=installed)
    wine = Path(os.environ.get("FERRULE_CACHE", tmp_path)).absolute() / "wine"
    env = {**os.environ, "LD_LIBRARY_PATH": ".", "WINEPREFIX": str(wine), "WINEDEBUG": "-all"}
    # Wine would offer to download a .NET runtime and a browser, and debug a crash.
    env["WINEDLLOVERRIDES"] = "mscoree,mshtml,winedbg.exe="
    # Wine's server outlives the program, and would keep a pipe open.
    with (tmp_path / "output.txt").open("w") as log:
        command = [*RUNNERS[target], "./call.exe", *modules]
        subprocess.run(command, cwd=installed, env=env, stdout=log, stderr=log, check=True)
    assert (tmp_path / "output.txt").read_text().split()[-2:] == ["1", "2"]


def test_a_library_of_a_macos_module_is_named(ferrule, build_over_vendor, small_module, tmp_path):
    module = build_over_vendor("osx-arm64", "answer", 1)
    output = ferrule("pack", module, small_module, "--lang=python", cwd=tmp_path, status=1)
    assert re.search(r"cannot bundle \S*libvendor.dylib.* link it statically", output)


def test_sources_fill_in_the_targets_that_were_not_built_elsewhere(ferrule, tmp_path):
    (tmp_path / "vendor.c").write_text("int vendor_answer(void) { return 42; }")
    sources = [SOURCES / "answer.c", "vendor.c"]
    ferrule("build", *sources, "--target=osx-arm64", "-o", "mac.dylib", cwd=tmp_path)
    options = ["--target=win-x64,osx-arm64", "--lang=python"]
    output = ferrule("pack", *sources, "mac.dylib", *options, cwd=tmp_path)
    assert set(re.findall(r"Compiling vendor.c for (\S+)", output)) == {
        "win-x64",
        targets.host_target().name,
    }
    tags = {path.stem.rpartition("-")[2] for path in tmp_path.rglob("answer-*.whl")}
    assert tags == {"win_amd64", "macosx_13_0_arm64"}
    (tmp_path / "mac.dylib").write_bytes((tmp_path / "mac.dylib").read_bytes()[:-100])
    assert "cut off" in ferrule("pack", *sources, "mac.dylib", *options, cwd=tmp_path, status=1)
