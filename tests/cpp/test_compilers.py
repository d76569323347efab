"""A module built by Clang with libc++, on the GCC-built runtime and beside libstdc++ modules."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from ferrule_generator.support import installation

CLANG = "clang++-19"
PREFIX = installation.prefix()
BUILD = Path(os.environ["FERRULE_BUILD_DIR"])
FIXTURES = Path(os.environ["FERRULE_FIXTURES"])
SOURCES = Path(__file__).parents[1] / "fixture"


@pytest.mark.full
def test_the_suites_pass_on_a_libcxx_fixture(ferrule, run, tmp_path):
    """The fixture takes its dependency's shared libc++, and the peer has one of its own."""
    flags = ["-stdlib=libc++", "-O1", "-Wall", "-Wextra", "-Werror"]
    dependency, peer = SOURCES / "dependency.cpp", SOURCES / "peer.cpp"
    shared = [CLANG, "-std=c++17", *flags, "-shared", "-fPIC", dependency]
    run(*shared, "-o", tmp_path / "libfixture_dependency.so")
    main = [*sorted(set(SOURCES.glob("*.cpp")) - {dependency, peer}), "-L.", "-lfixture_dependency"]
    # The peer shares a class with the fixture, so it needs the same C++ library.
    for name, inputs in (("fixture", main), ("fixture_peer", [peer])):
        module = tmp_path / f"lib{name}.so"
        ferrule("build", *inputs, "-o", module, "--", *flags, cwd=tmp_path, env={"CXX": CLANG})
        needed = run("readelf", "--dynamic", module)
        assert "libstdc++" not in needed and ("[libc++.so" in needed) == (name == "fixture")
    for library in FIXTURES.glob("*.so"):
        if not (tmp_path / library.name).exists():
            (tmp_path / library.name).symlink_to(library)
    for suite in ("c_suite", "cpp_suite"):
        env = {**os.environ, "FERRULE_FIXTURES": str(tmp_path)}
        subprocess.run([BUILD / "tests" / suite], env=env, cwd=tmp_path, check=True)


@pytest.mark.full
@pytest.mark.parametrize(
    ("target", "refused"), [("x86_64-windows-gnu", True), ("aarch64-macos", False)]
)
def test_long_is_refused_where_it_has_32_bits(tmp_path, target, refused):
    (tmp_path / "module.cpp").write_text(
        "#include <ferrule/ferrule.hpp>\n#include <filesystem>\n"
        "FERRULE_MODULE(sizes, m) {\n"
        '  m.def("f", [](std::filesystem::path path, std::size_t, int) { return path; });\n'
        '  m.def("g", [](long) {});\n'
        "}\n"
    )
    command = [sys.executable, "-m", "ziglang", "c++", "-target", target, "-std=c++17", "-c"]
    command += [f"-I{PREFIX / 'include'}", "module.cpp"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    errors = re.findall(r"error: .*", done.stderr)
    assert ["long differs between platforms" in error for error in errors] == [True] * refused
    assert bool(done.returncode) == refused
