"""A module built by Clang with libc++, on the GCC-built runtime and beside libstdc++ modules."""

import os
import re
import subprocess
import sys
from pathlib import Path

import ferrule
import pytest

PREFIX = Path(ferrule.__file__).parent
BUILD = Path(os.environ["FERRULE_BUILD_DIR"])
FIXTURES = Path(os.environ["FERRULE_FIXTURES"])
SOURCES = Path(__file__).parents[1] / "fixture"


@pytest.mark.full
def test_the_suites_pass_on_a_libcxx_fixture(tmp_path):
    for library in FIXTURES.glob("*.so"):
        (tmp_path / library.name).symlink_to(library)
    main = [path for path in SOURCES.glob("*.cpp") if path.name != "peer.cpp"]
    # The peer shares a class with the fixture, so it needs the same C++ library.
    for name, sources in (("fixture", main), ("fixture_peer", [SOURCES / "peer.cpp"])):
        module = tmp_path / f"lib{name}.so"
        module.unlink()
        flags = ["-std=c++17", "-stdlib=libc++", "-static-libstdc++", "-shared", "-fPIC", "-Wall"]
        flags += ["-Wextra", "-Werror", f"-I{PREFIX / 'include'}", f"-L{PREFIX / 'lib'}"]
        flags += [f"-Wl,--version-script={PREFIX / 'share/ferrule/module.map'}"]
        subprocess.run(["clang++", *flags, *sources, "-lferrule", "-o", module], check=True)
        assert b"libc++" in module.read_bytes()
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
