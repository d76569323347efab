"""What Ferrule's libraries and a module are made of, on every target. Nothing here is run."""

import fnmatch
import os
import re
import sys
import tempfile
from pathlib import Path

import lief
import pytest
from ferrule_generator.languages.java import jni
from ferrule_generator.languages.java.jdk import Jdk
from ferrule_generator.native import binaries, libraries
from ferrule_generator.native.platforms import Platform
from ferrule_generator.support import cache, installation
from ferrule_generator.support.console import SilentConsole

pytestmark = pytest.mark.full

HERE = Path(__file__).parent
CONFIG = "CONFIG_ONNX_EVERYTHING=n\nCONFIG_ONNX_OP_CONV=y\nCONFIG_ONNX_OP_MATMUL=y\n"
SYSTEM = {
    "linux": [
        "libc.so.6",
        "libm.so.6",
        "libdl.so.2",
        "libpthread.so.0",
        "libgcc_s.so.1",
        "ld-linux-*",
    ],
    "win": ["KERNEL32.dll", "api-ms-win-crt-*"],
    "osx": ["/usr/lib/libSystem.B.dylib"],
}
EXPORTS = {
    "runtime": ["ferrule_*"],
    "jni": ["JNI_OnLoad", "Java_unbound_*"],
    "plugin": ["ferrule_module_entry"],
    "module": ["ferrule_module_entry"],
}


def build(built, kind):
    if kind == "jni":
        (library,) = jni.build(Jdk.find(), Platform(built.target, True), SilentConsole()).values()
        return library
    if kind == "plugin":
        # The whole plug-in takes minutes, and is built where test_models.py runs it.
        is_whole = built.target.system != "osx" and not built.target.is_musl
        return libraries.plugin(built.zig, "" if is_whole else CONFIG)
    if kind == "module":
        return built.module("inspected", [HERE / "reader.cpp"]).read_bytes()
    return libraries.runtime(built.zig)


def exported(data, system):
    if system == "win":
        image = lief.PE.parse(data)
        return [entry.name for entry in image.get_export().entries]
    if system == "osx":
        image = lief.MachO.parse(data)
        names = [symbol.name.removeprefix("_") for symbol in image.at(0).exported_symbols]
        # Zig's linker always names the start of the image.
        return [name for name in names if name not in ("_mh_dylib_header", "__dso_handle")]
    image = lief.ELF.parse(data)
    return [symbol.name for symbol in image.dynamic_symbols if symbol.exported]


def imported(data, system):
    if system == "win":
        image = lief.PE.parse(data)
        return [library.name for library in image.imports]
    if system == "osx":
        image, own = lief.MachO.parse(data), lief.MachO.LoadCommand.TYPE.ID_DYLIB
        return [library.name for library in image.at(0).libraries if library.command != own]
    image = lief.ELF.parse(data)
    return list(image.libraries)


def unmatched(names, patterns):
    return [name for name in names if not any(fnmatch.fnmatch(name, each) for each in patterns)]


@pytest.mark.parametrize("kind", EXPORTS)
def test_library_is_sealed(built, kind):
    data, target = build(built, kind), built.target
    binary = binaries.read(data)
    assert binary.target == target and not binary.has_symbols

    names = exported(data, target.system)
    assert not unmatched(names, EXPORTS[kind])
    assert all(fnmatch.filter(names, pattern) for pattern in EXPORTS[kind])

    runtime = ("@rpath/" if target.system == "osx" else "") + target.library("ferrule")
    system = ["libc.so"] if target.is_musl else SYSTEM[target.system]
    needed = unmatched(imported(data, target.system), system)
    assert needed == [runtime] * (kind != "runtime")
    if target.system == "linux":
        assert binary.run_path == ("$ORIGIN",)
        # The unwinder is the system's, where every system has one.
        assert ("_Unwind_Resume" in binaries.symbols(data).imports) != target.is_musl
        assert all(tuple(map(int, re.findall(r"\d+", name))) <= (2, 28) for name in binary.versions)
    if target.system == "osx":
        image = lief.MachO.parse(data)
        assert [each.path for each in image.at(0).rpaths] == ["@loader_path"]
        assert image.at(0).has_code_signature and binary.oldest_macos == (13, 0)

    for folder in (HERE.parents[1], sys.prefix, installation.prefix(), tempfile.gettempdir()):
        assert f"{folder}/".encode() not in data


def test_the_same_sources_give_the_same_bytes(built, tmp_path, monkeypatch):
    def library_and_module():
        module = built.module("plain", [HERE.parent / "fixture/plain.c"])
        return build(built, "jni"), module.read_bytes()

    runtime = libraries.runtime(built.zig)
    first = library_and_module()
    # The runtimes that they link to are kept, and the rest is built again.
    zig_cache = os.environ.get("ZIG_GLOBAL_CACHE_DIR") or cache.folder() / "zig"
    monkeypatch.setenv("ZIG_GLOBAL_CACHE_DIR", str(zig_cache))
    monkeypatch.setenv("FERRULE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("ferrule_generator.native.libraries.runtime", lambda *_: runtime)
    assert library_and_module() == first


def test_notices_name_what_zig_links_in(built):
    notices = built.zig.notices()
    assert b"LLVM" in notices["libc++.txt"]
    assert ("mingw-w64.txt" in notices) == (built.target.system == "win")
    assert all(re.search(b"copyright", text, re.IGNORECASE) for text in notices.values())
