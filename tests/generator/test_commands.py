"""`build`, `gen`, `inspect`, `config` and `new`, and what the commands share."""

import os
import pty
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "ferrule_generator"]
ENTRY = "#include <ferrule/ferrule.h>\nconst ferrule_module_info* ferrule_module_entry(void)"


def test_a_compile_error_shows_the_compilers_message_and_keeps_the_old_file(ferrule):
    Path("bad.cpp").write_text("int f() { return undeclared_name; }\n")
    Path("libbad.so").write_text("earlier")
    err = ferrule("build", "bad.cpp", "-o", "libbad.so", status=1).err
    assert "bad.cpp:1:" in err
    assert "undeclared_name" in err
    assert Path("libbad.so").read_text() == "earlier"


def test_a_missing_symbol_fails_the_build_and_not_the_consumer(ferrule):
    Path("m.c").write_text(
        "#include <ferrule/ferrule.h>\nconst ferrule_module_info* absent(void);\n"
        "const ferrule_module_info* ferrule_module_entry(void) { return absent(); }\n"
    )
    assert "absent" in ferrule("build", "m.c", "-o", "libm.so", status=1).err


def test_flags_reach_the_compiler_unchanged(ferrule):
    Path("a b").mkdir()
    Path("a b/found.h").write_text('_Static_assert(sizeof TEXT == 7 && LATE == 2, "flags");')
    Path("-m.c").write_text(f'#include "found.h"\n{ENTRY} {{ return 0; }}')
    ferrule("build", "./-m.c", "-I", "a b", '-DTEXT="$x; *y"', "-o", "out/m.so", "--", "-DLATE=2")
    assert Path("out/m.so").read_bytes().startswith(b"\x7fELF")


def test_headers_and_archives_are_inputs_too(ferrule):
    Path("m.c").write_text(ENTRY + " { return 0; }")
    Path("m.h").write_text("#error A header is not compiled by itself.")
    flags = shlex.split(ferrule("config", "--cflags").out)
    subprocess.run(["cc", "-c", "-fPIC", *flags, "m.c"], check=True)
    subprocess.run(["ar", "rc", "m.a", "m.o"], check=True)
    ferrule("build", "m.h", "m.a", "-o", "libm.so")
    assert b"ferrule_module_entry" in Path("libm.so").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "COMMAND"),
        (["build", "absent.cpp", "-o", "x.so"], 1, "absent.cpp does not exist"),
        (["build", "notes.txt", "-o", "x.so"], 1, "notes.txt is not a source file"),
        (["build", "m.cpp", "-o", "x.so"], 1, "no source has FERRULE_MODULE"),
        (["build", "m.cpp", "-o", "m.cpp"], 1, "-o names the module"),
        (["build", "m.cpp", "-o", "x.so", "-O0"], 2, "go after --"),
        (["inspect", "."], 1, "is not a file"),
        (["inspect", "notes.txt"], 1, "cannot load notes.txt"),
        (["gen", "x.so", "--lang", "go", "-o", "out"], 2, "invalid choice"),
        (["config"], 1, "--cflags"),
        (["new", "9lives"], 1, "start with a letter"),
        (["new", "ferrule_onnx"], 1, "is taken"),
        (["new", "json"], 1, "standard library"),
        (["new", "notes.txt/inner"], 1, "is not a folder"),
        (["pack"], 1, "give sources"),
        (["pack", "m.cpp", "notes.txt"], 1, "notes.txt is not a shared library"),
        (["build", "m.cpp", "-o", "x.so", "--target=win-x64,osx-arm64"], 1, "one --target"),
        (["pack", "m.cpp", "--version", "1.0-SNAPSHOT"], 1, "like 1.2.3"),
        (["pack", "m.cpp", "--lang", "python,go"], 1, "'go' is not one of the languages"),
        (["pack", "m.cpp", "--target", "amiga"], 1, "not one of the targets"),
        (["pack", "m.cpp", "--notice", "absent.txt"], 1, "absent.txt does not exist"),
        (["pack", "m.cpp", "--minimal"], 1, "only to an .onnx file"),
        (["pack", "m.cpp", "-o", "notes.txt"], 1, "is not a folder"),
        (["pack", "m.cpp", "--license", "all mine"], 1, "SPDX"),
        (["onnx", "select", "m.onnx", "-o", "m.onnx"], 1, "-o names the Kconfig file"),
    ],
)
def test_bad_usage_is_refused_and_writes_nothing(ferrule, arguments, status, message):
    for name in ("m.cpp", "notes.txt"):
        Path(name).write_text("// text\n")
    assert message in ferrule(*arguments, status=status).err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "m.cpp": "// text\n",
        "notes.txt": "// text\n",
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 1.10", "'version' in ferrule.toml must be a text"),
        ('inputs = "m.cpp"', "must be a list"),
        ('licence = "MIT"', "did you mean 'license'?"),
        ('format = "1"', "without quotes"),
        ("format = 2", "has format 2"),
        ("inputs = [", "not valid TOML"),
        ('url = ""\r\nname =\xa0"m"', 'name =\\N{NO-BREAK SPACE}"m"'),
        ("name = \u201cm\u201d", "LEFT DOUBLE QUOTATION MARK"),
        (r'inputs = ["src\main.cpp"]', r'inputs = ["src\main.cpp"]'),
        (r'output = "out\new"', "write / in paths"),
        (r'include-dirs = ["lib\third_party"]', "write / in paths"),
    ],
)
def test_a_bad_config_file_is_refused(ferrule, text, message):
    Path("ferrule.toml").write_text(text, encoding="utf-8")
    assert message in ferrule("pack", status=1).err


def test_a_module_that_prints_or_crashes_as_it_loads_does_not_reach_the_command(ferrule):
    Path("m.c").write_text(
        "#include <ferrule/ferrule.h>\n#include <stdio.h>\n#include <stdlib.h>\n"
        "const ferrule_module_info* ferrule_module_entry(void) {\n"
        '  puts("noise"); fflush(stdout); abort();\n}\n'
    )
    ferrule("build", "m.c", "-o", "libm.so")
    result = ferrule("inspect", "libm.so", "--json", status=1)
    assert result.out == ""
    assert "cannot load libm.so: killed by signal" in result.err


def test_inspect_keeps_a_doc_from_driving_the_terminal(ferrule, build_module):
    assert "\\x1b[2J" in ferrule("inspect", build_module({"name": "m", "doc": "\x1b[2J"})).out


def test_gen_replaces_only_its_own_files(ferrule, sample):
    ferrule("gen", sample, "--lang", "java", "-o", "out")
    ferrule("gen", sample, "--lang", "java", "-o", "out")
    Path("out/sample/Peak.java").write_text("mine")
    assert "not generated" in ferrule("gen", sample, "--lang", "java", "-o", "out", status=1).err
    assert Path("out/sample/Peak.java").read_text() == "mine"


def test_gen_takes_name_options(ferrule, sample):
    ferrule("gen", sample, "--lang", "java", "-o", ".", "--java-package=a.b", "--class-name=Api")
    assert "package a.b;" in Path("a/b/Api.java").read_text()


def test_config_builds_a_c_program_that_runs(ferrule):
    Path("main.c").write_text(
        "#include <ferrule/ferrule.h>\n"
        "int main(void) { return ferrule_abi_version() == FERRULE_ABI_VERSION ? 42 : 1; }\n"
    )
    flags = shlex.split(ferrule("config", "--cflags").out + ferrule("config", "--libs").out)
    subprocess.run(["cc", "main.c", *flags, "-o", "main"], check=True)
    assert subprocess.run(["./main"], env={}).returncode == 42
    assert list(Path(ferrule("config", "--cmakedir").out.strip()).glob("ferrule*onfig.cmake"))
    assert Path(ferrule("config", "--pkgconfigdir").out.strip(), "ferrule.pc").is_file()


def test_progress_is_plain_lines_in_a_log_and_live_on_a_terminal(ferrule):
    Path("[m].c").write_text(ENTRY + " { return 0; }")
    arguments = ["build", "[m].c", "-o", "libm.so"]
    assert ferrule(*arguments).err == "Compiling [m].c\n"

    reader, terminal = pty.openpty()
    subprocess.run([*COMMAND, *arguments], stderr=terminal, env={**os.environ, "TERM": "xterm"})
    shown = os.read(reader, 65536).decode()
    os.close(reader)
    os.close(terminal)
    assert "\x1b[" in shown
    assert "Compiling [m].c (" in shown


def test_a_closed_pipe_is_no_traceback(sample):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "inspect", sample], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_new_project_builds_tests_and_packs(ferrule, monkeypatch):
    ferrule("new", "my-filters")
    assert "not empty" in ferrule("new", "my-filters", status=1).err
    monkeypatch.chdir("my-filters")
    tests = subprocess.run([sys.executable, "-m", "unittest"], capture_output=True, text=True)
    assert "Ran 3 tests" in tests.stderr
    assert tests.returncode == 0
    assert "[0.0, 1.0]" in ferrule("run", "build/libmy_filters.so", "ramp", "count=2").out
    ferrule("pack", "--lang", "python")
    assert list(Path("dist/python").glob("my_filters-0.1.0-cp3*-manylinux*.whl"))
    assert "PyPI: 2 ready" in ferrule("check", "dist").out


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["absent"], "absent does not exist"),
        (["empty"], "is an empty folder"),
        (["loop"], "a link to a folder that holds it"),
        (["pipe"], "is not a file"),
        (["odd"], "a name that not every system can store"),
        (["Aux.txt"], "a name that not every system can store"),
        (["a/x", "b/x"], "differ, but both are the resource x"),
        (["a/x", "b/X"], "would have the same name"),
        (["a", "b/a"], "would have the same name"),
        (["page.onnx"], "HTML"),
        (["."], "lies in the resource"),
    ],
)
@pytest.mark.parametrize("command", [["pack", "--lang=python"], ["build", "-o", "dist/m.so"]])
def test_a_bad_resource_is_refused(ferrule, command, names, message):
    for folder in ("empty", "loop", "odd", "a", "b"):
        Path(folder).mkdir()
    for name in ("m.c", "odd/line\nbreak", "Aux.txt", "a/x", "b/x", "b/X", "b/a", "page.onnx"):
        Path(name).write_text(f"<!DOCTYPE html>{name}")
    Path("loop/again").symlink_to(".")
    os.mkfifo("pipe")
    options = (f"--resource={name}" for name in names)
    assert message in ferrule(*command, "m.c", *options, status=1).err
    assert not Path("dist").exists()
