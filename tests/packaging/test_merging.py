"""Modules that were built elsewhere, packed together. None of this needs Zig."""

import shutil
import struct
import sys
import zipfile
from pathlib import Path

import pytest
from ferrule_generator.native import binaries
from ferrule_generator.support.errors import UserError
from hypothesis import given, settings
from hypothesis import strategies as st

ARM64, RISC_V = 183, 243


def for_machine(library, machine):
    """The bytes of a library whose header names another processor."""
    data = bytearray(library.read_bytes())
    struct.pack_into("<H", data, 18, machine)
    return data


@pytest.fixture(scope="module")
def signature(ferrule, small_module):
    return ferrule("inspect", small_module, "--json")


@pytest.fixture(autouse=True)
def inputs(small_module, signature, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(small_module, "x64.so")
    shutil.copy(small_module, "again.so")
    Path("arm.so").write_bytes(for_machine(small_module, ARM64))
    Path("riscv.so").write_bytes(for_machine(small_module, RISC_V))
    Path("short.so").write_bytes(for_machine(small_module, ARM64)[:-100])
    Path("plain.so").write_bytes(Path("arm.so").read_bytes().replace(b"_entry", b"_other"))
    Path("arm.json").write_text(signature)
    Path("other.json").write_text(signature.replace("int32", "int64"))
    Path("m.c").touch()


def wheels():
    return sorted(path.name for path in Path("dist/python").glob("answer-*"))


@pytest.mark.parametrize("files", [["arm.so", "x64.so"], ["x64.so", "arm.so", "arm.json"]])
def test_each_header_names_its_target(ferrule, files):
    output = ferrule("pack", *files, "--lang=python")
    assert "arm.so cannot load here" in output
    assert wheels() == [
        "answer-0.1.0-py3-none-manylinux_2_17_x86_64.whl",
        "answer-0.1.0-py3-none-manylinux_2_28_aarch64.whl",
    ]
    with zipfile.ZipFile(Path("dist/python", wheels()[1])) as wheel:
        assert struct.unpack_from("<H", wheel.read("answer/libanswer.so"), 18) == (ARM64,)


def test_the_runtimes_wheels_that_the_folder_lacks_are_named(ferrule):
    version = ferrule("--version").split()[1]
    Path("dist/python").mkdir(parents=True)
    for name in (
        f"{version}-cp310-cp310-linux_aarch64",
        f"{version}-cp313-cp313-manylinux2014_aarch64.manylinux_2_17_aarch64",
        f"{version}-cp314-cp314t-linux_aarch64",
        f"{version}-cp312-cp312-win_amd64",
        "0.0.1-cp311-cp311-linux_aarch64",
    ):
        Path(f"dist/python/ferrule-{name}.whl").touch()
    lines = ferrule("pack", "arm.so", "x64.so", "--lang=python").splitlines()
    x64, arm = (line.partition(" for ")[2] for line in lines if "lacks the runtime" in line)
    assert arm.startswith("linux-arm64 with Python 3.11, 3.12, 3.14")
    assert x64.startswith("linux-x64 with Python 3.")
    assert f"3.{sys.version_info.minor}" not in x64


def test_a_saved_signature_stands_in_for_a_module_that_cannot_load(ferrule):
    ferrule("pack", "arm.so", "arm.json", "--lang=python")
    assert wheels() == ["answer-0.1.0-py3-none-manylinux_2_28_aarch64.whl"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (["arm.so"], "ferrule inspect MODULE --json"),
        (["arm.json"], "only a signature"),
        (["x64.so", "arm.so", "other.json"], "signature of other.json differs from that of x64.so"),
        (["arm.so", "arm.json", "other.json"], "int64"),
        (["x64.so", "again.so"], "are both for linux-x64"),
        (["x64.so", "riscv.so"], "riscv.so is built for linux-riscv"),
        (["x64.so", "short.so"], "short.so is cut off"),
        (["x64.so", "plain.so"], "plain.so is not a Ferrule module"),
        (["x64.so", "m.c"], "m.c would not be compiled"),
        (["x64.so", "--target=win-x64"], "which --target leaves out"),
        (["x64.so", "--target=linux-x64,win-x64"], "cannot pack for win-x64"),
    ],
)
def test_inputs_that_do_not_fit_together_are_refused(ferrule, files, message):
    assert message in ferrule("pack", *files, "--lang=python", status=1)
    assert not Path("dist").exists()


def test_without_the_extra_the_error_names_it(run):
    hide = "import sys; sys.modules.update(ziglang=None, lief=None)"
    command = [sys.executable, "-c", f"{hide}; import ferrule_generator.__main__", "pack"]
    Path("m.dll").write_bytes(b"MZ")
    for files in (["m.c", "--target=win-x64"], ["m.dll"]):
        assert "extra `cross`" in run(*command, *files, "--lang=python", status=1)


@pytest.mark.parametrize(
    ("hidden", "arguments", "message"),
    [
        ("lief", ["pack", "m.c", "--target=linux-x64,win-x64", "--lang=python"], "extra `cross`"),
        ("lief", ["build", "m.c", "--target=osx-arm64", "-o", "m.dylib"], "extra `cross`"),
        ("ziglang", ["pack", "m.c", "arm.so", "--lang=csharp"], "extra `cross`"),
        ("kconfiglib", ["pack", "m.c", "--minimal", "--lang=python"], "needs kconfiglib"),
        ("CXX", ["pack", "x64.so", "--lang=java"], "CXX names absent"),
        ("CC", ["pack", "m.cpp", "m.c", "--lang=python"], "CC names absent"),
    ],
)
def test_a_missing_tool_is_named_before_anything_is_built(run, hidden, arguments, message):
    Path("m.cpp").touch()
    hide = f"import os, sys; sys.modules[{hidden!r}] = None; os.environ[{hidden!r}] = 'absent'"
    program = f"{hide}; import ferrule_generator.__main__"
    output = run(sys.executable, "-c", program, *arguments, status=1)
    assert message in output and len(output.splitlines()) == 1


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(data=st.data())
def test_a_damaged_library_is_read_or_refused(small_module, data):
    library = bytearray(small_module.read_bytes())
    # Its header, first tables and section headers.
    places = st.integers(4, 1500) | st.integers(-2200, -1)
    for place, value in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), max_size=20)):
        library[place] = value
    try:
        assert binaries.read(bytes(library), "m.so").target.system == "linux"
    except UserError as error:
        assert str(error).startswith("m.so is ")
