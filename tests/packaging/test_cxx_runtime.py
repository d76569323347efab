"""Modules over shared C++ libraries, by the command, CMake and Zig alike."""

import os
import re
import sys
from pathlib import Path

import pytest

ANSWER = Path(__file__).parent / "sources/answer.c"
FIXTURES = Path(os.environ["FERRULE_FIXTURES"])
CLANG = ["clang++-19", "-stdlib=libc++"]

HELPER = """#include <stdexcept>
int helper() { throw std::invalid_argument("no"); }
int in_flight() { return std::uncaught_exceptions(); }
extern "C" int plain() { try { return helper(); } catch (const std::exception&) { return 5; } }
"""
#: Its answer is 100 if the exception keeps its type, and both libraries count it rightly.
CATCHER = """#include <stdexcept>
int helper(), in_flight();
extern "C" int vendor_answer() {
  try { helper(); } catch (const std::invalid_argument&) {
    return 100 + 10 * in_flight() - std::uncaught_exceptions();
  }
  return 0;
}
"""
PLAIN_CALLER = """extern "C" int plain();
extern "C" int vendor_answer() { try { throw plain(); } catch (int number) { return number; } }
"""
PROJECT = """cmake_minimum_required(VERSION 3.22)
project(module C CXX)
find_package(ferrule REQUIRED)
ferrule_add_module(module "${ANSWER}" "${FOLDER}/vendor.cpp")
set_target_properties(module PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${FOLDER}")
target_link_directories(module PRIVATE "${FOLDER}")
target_link_libraries(module PRIVATE ${FLAGS})
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "CMakeLists.txt").write_text(PROJECT)
    return folder


@pytest.fixture
def build(request, ferrule, run, project, tmp_path):
    """Builds libmodule.so from answer.c, some C++ and flags for the link. It gives the output."""

    def with_command(flags, status):
        target = ["--target=linux-x64"] * (request.param == "zig")
        command = [
            "build",
            ANSWER,
            "vendor.cpp",
            "-L.",
            *target,
            "-o",
            "libmodule.so",
            "--",
            *flags,
        ]
        return ferrule(*command, cwd=tmp_path, status=status)

    def with_cmake(flags, status):
        package = ferrule("config", "--cmakedir").strip()
        options = {"ferrule_DIR": package, "ANSWER": ANSWER, "FOLDER": tmp_path}
        options["FLAGS"] = ";".join(flags)
        run("cmake", "-GNinja", ".", *(f"-D{k}={v}" for k, v in options.items()), cwd=project)
        return " ".join(run("cmake", "--build", project, status=status).split())

    def build(source, *flags, status=0):
        (tmp_path / "vendor.cpp").write_text(source)
        output = (with_cmake if request.param == "cmake" else with_command)(flags, status)
        assert (tmp_path / "libmodule.so").exists() == (status == 0)
        return output

    return build


ZIG = pytest.param("zig", marks=pytest.mark.full)
natively = pytest.mark.parametrize("build", ["command", "cmake"], indirect=True)
in_every_way = pytest.mark.parametrize("build", ["command", "cmake", ZIG], indirect=True)


@pytest.fixture
def library(run, tmp_path):
    def library(name, source, *flags, compiler=("c++",)):
        (tmp_path / f"{name}.cpp").write_text(source)
        options = ["-std=c++17", "-shared", "-fPIC", "-L.", f"-Wl,-rpath,{tmp_path}", *flags]
        run(*compiler, f"{name}.cpp", *options, "-o", f"lib{name}.so", cwd=tmp_path)

    return library


@pytest.fixture
def answer(run, tmp_path):
    """The module's answer, in a process that has thrown nothing before."""
    program = "import ferrule; print(ferrule.load('./libmodule.so').answer())"
    return lambda: int(run(sys.executable, "-c", program, cwd=tmp_path))


@pytest.fixture
def needed(run, tmp_path):
    return lambda: re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", tmp_path / "libmodule.so"))


@natively
@pytest.mark.parametrize("flags", [[], ["-static-libgcc", "-static-libstdc++"]])
def test_a_module_uses_its_dependencys_runtime(build, library, answer, needed, flags):
    library("helper", HELPER)
    build(CATCHER, "-lhelper", *flags)
    assert answer() == 100
    assert {"libstdc++.so.6", "libgcc_s.so.1"} <= set(needed())


@natively
def test_a_dependency_of_a_dependency_counts(build, library, answer):
    library("base", HELPER.replace("helper", "base").replace("in_flight", "base_count"))
    facade = "int base(), base_count(); int helper() { return base(); }"
    facade += "int in_flight() { return base_count(); }"
    library("helper", facade, "-lbase", "-Wl,--as-needed")
    build(CATCHER, "-lhelper")
    assert answer() == 100


@in_every_way
def test_over_a_c_library_only_the_unwinder_is_shared(build, library, answer, needed):
    library("helper", 'extern "C" int plain() { return 5; }', "-Wl,--as-needed")
    build(PLAIN_CALLER, "-lhelper", "-static-libgcc")
    assert answer() == 5
    assert "libgcc_s.so.1" in needed() and "libstdc++.so.6" not in needed()


@in_every_way
@pytest.mark.parametrize("flag", ["-static-libgcc", "-Wl,--exclude-libs,ALL"])
def test_a_private_runtime_is_refused(build, library, flag):
    library("helper", HELPER, "-static-libstdc++", flag)
    output = build(CATCHER, "-lhelper", status=1)
    assert re.search(r"could not pass between .*libhelper.so.* a private C\+\+ runtime", output)


@natively
def test_a_runtime_that_a_dependency_exports_is_used(build, library, answer):
    library("helper", HELPER, "-static-libstdc++")
    build(CATCHER, "-lhelper")
    assert answer() == 100


@pytest.mark.parametrize("build", [ZIG], indirect=True)
def test_zig_cannot_use_a_runtime_that_a_dependency_exports(build, library):
    library("helper", HELPER, "-static-libstdc++")
    assert "build without --target" in build(CATCHER, "-lhelper", status=1)


@natively
def test_a_sanitizers_operator_new_is_no_second_runtime(build, needed):
    source = 'extern "C" int vendor_answer() '
    source += "{ try { return long(new int); } catch (...) {} return 0; }"
    build(source, "-fsanitize=address")
    assert any(name.startswith("libasan") for name in needed())


@in_every_way
def test_c_functions_may_have_a_private_runtime_behind_them(build, library, answer):
    library("helper", HELPER, "-static-libstdc++", "-static-libgcc", "-Wl,--exclude-libs,ALL")
    build(PLAIN_CALLER, "-lhelper")
    assert answer() == 5


@pytest.mark.full
@pytest.mark.parametrize(
    ("build", "compiler", "name"),
    [("command", CLANG, "libc++"), ("cmake", CLANG, "libc++"), ("zig", ["c++"], "libstdc++")],
    indirect=["build"],
)
def test_another_cxx_library_is_refused(build, library, answer, compiler, name):
    text = "#include <string>\nint size(std::string text)"
    library("helper", f"{HELPER}{text} {{ return text.size(); }}", compiler=compiler)
    assert f"uses {name}.so" in build(CATCHER, "-lhelper", status=1)
    # This one does not even link, since the two name std::string differently.
    caller = f'{text}; extern "C" int vendor_answer() {{ return size("a"); }}'
    assert "both must use the same one" in build(caller, "-lhelper", status=1)
    build(PLAIN_CALLER, "-lhelper")
    assert answer() == 5


@in_every_way
def test_fast_math_leaves_the_hosts_arithmetic_alone(build, run, tmp_path):
    """ctypes loads it as Java and C# may, with no help from the runtime."""
    source = 'extern "C" int vendor_answer() { return 1; }'
    build(source, "-Ofast", "-ffast-math", "-funsafe-math-optimizations")
    program = (
        "import ctypes, ferrule; ctypes.CDLL('./libmodule.so'); print(float('1e-310') * 2 > 0)"
    )
    assert run(sys.executable, "-c", program, cwd=tmp_path).strip() == "True"


@pytest.mark.parametrize("build", ["command"], indirect=True)
def test_a_dependency_that_needs_a_newer_libstdcxx_is_not_packed(build, ferrule, run, tmp_path):
    """As one from conda does, it loads here, since a newer libstdc++ lies beside it."""
    (tmp_path / "new.c").write_text("int newer(void) { return 1; }")
    (tmp_path / "new.map").write_text("GLIBCXX_3.4.99 { newer; };")
    (tmp_path / "helper.c").write_text("int newer(void); int plain(void) { return newer(); }")
    shared = ["cc", "-shared", "-fPIC", "-Wl,-rpath,$ORIGIN"]
    run(*shared, "new.c", "-Wl,--version-script=new.map", "-o", "libstdc++.so.6", cwd=tmp_path)
    run(*shared, "helper.c", "-L.", "-l:libstdc++.so.6", "-o", "libhelper.so", cwd=tmp_path)
    build('extern "C" int plain(); extern "C" int vendor_answer() { return plain(); }', "-lhelper")
    output = ferrule("pack", "libmodule.so", "--lang=python", cwd=tmp_path, status=1)
    assert "cannot pack libhelper.so: it needs GLIBCXX_3.4.99 of libstdc++.so.6" in output
    assert not (tmp_path / "dist").exists()


def test_pack_warns_of_a_mix_that_was_built_elsewhere(ferrule, library, run, tmp_path):
    library("helper", HELPER)
    flags = ferrule("config", "--cflags", "--libs").split()
    run("cc", "-c", "-fPIC", flags[0], ANSWER, cwd=tmp_path)
    library("module", CATCHER, "answer.o", *flags, "-lhelper", "-static-libstdc++")
    output = ferrule("pack", "libmodule.so", "--lang=python", cwd=tmp_path)
    assert "Warning: in libmodule.so, an exception could not pass between" in output


def test_the_fixture_is_packed_with_its_dependency(ferrule, consumer, tmp_path):
    output = ferrule("pack", FIXTURES / "libfixture.so", "--lang=python", cwd=tmp_path)
    assert "Bundling libfixture_dependency-" in output and "Warning" not in output
    program = """import fixture
try:
    fixture.dependency_throw("invalid_argument")
except ValueError:
    print("refused", end=" ")
try:
    fixture.dependency_apply(lambda key: {}[key], 1)
except KeyError as error:
    print(error, end=" ")
print(fixture.dependency_code(), *fixture.uncaught())
"""
    assert consumer.python(tmp_path / "dist", ["fixture"], program) == "refused 1 7 0 0"


@pytest.mark.full
def test_the_fixture_is_packed_with_its_dependency_for_java(ferrule, consumer, tmp_path):
    ferrule("pack", FIXTURES / "libfixture.so", "--lang=java", cwd=tmp_path)
    statements = """
try {
  fixture.FixtureModule.dependencyThrow("invalid_argument");
} catch (IllegalArgumentException error) {
  System.out.println("refused " + fixture.FixtureModule.dependencyCode());
}"""
    assert consumer.java(tmp_path / "dist", ["fixture:fixture:0.1.0"], statements) == "refused 7"


@pytest.mark.full
def test_the_fixture_is_packed_with_its_dependency_for_csharp(ferrule, consumer, tmp_path):
    ferrule("pack", FIXTURES / "libfixture.so", "--lang=csharp", cwd=tmp_path)
    statements = """
try { Fixture.FixtureModule.DependencyThrow("invalid_argument"); }
catch (ArgumentException) { Console.Write("refused "); }
Console.Write(Fixture.FixtureModule.DependencyCode());
"""
    assert consumer.csharp(tmp_path / "dist", ["Fixture:0.1.0"], statements) == "refused 7"
