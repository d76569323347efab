"""What only a compiler can show about the headers, and what the built runtime exports."""

import os
import re
import subprocess
from pathlib import Path

import ferrule
import pytest

HERE = Path(__file__).parent
PREFIX = Path(ferrule.__file__).parent


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("[](float*) {}", "cannot be a parameter or a result"),
        ("[](std::multiset<int>) {}", "specialise fr::Convert for it"),
        ("[] { return 1.0L; }", "cannot be a parameter or a result"),
        ("[](fr::View<char, 1>) {}", "an array's elements must be"),
        ("[](fr::View<float, 1> x) { return x; }", "a View owns no memory"),
        ("[] { return new Thing; }", "fr::owned() if the caller"),
        ("[](Thing& thing) -> Thing& { return thing; }", "fr::stable() if it lasts"),
        ("[] { return std::vector<Thing*>(); }", "nothing says who owns"),
        ("[] { return Thing(); }, fr::owned()", "is for a result that is a raw pointer"),
        ("[](std::function<Thing*()>) {}", "must own its contents"),
        ("[](Thing* thing) { return fr::Value::of(thing); }", "would outlive this pointer"),
        ("[](std::function<std::string_view()>) {}", "must own its contents"),
        ("[](std::vector<int>&) {}", "would be lost"),
        ("[](fr::StopToken, fr::StopToken) {}", "one StopToken at most"),
        ("[] { return fr::Stream<Thing*>(); }", "nothing says who owns"),
        ('[](fr::PackedFunc f) { f(fr::arg("a") = 1, 2); }', "arguments by name come last"),
        ('[](int, int) {}, fr::arg("a")', "one fr::arg for each parameter"),
    ],
)
def test_misuse_is_one_static_assert(definition, message):
    source = (
        "#include <ferrule/ferrule.hpp>\n#include <set>\nnamespace fr = ferrule;\n"
        "struct Thing {};\n"
        f'FERRULE_MODULE(bad, m) {{ m.def("f", {definition}); }}\n'
    )
    command = ["c++", "-std=c++17", "-fsyntax-only", f"-I{PREFIX / 'include'}", "-xc++", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    (error,) = re.findall(r"error: .*", done.stderr)
    assert "Ferrule: " in error
    assert message in error


def test_modules_build_without_run_time_types():
    command = ["c++", "-std=c++17", "-fsyntax-only", "-fno-rtti", f"-I{PREFIX / 'include'}"]
    assert output(*command, HERE.parent / "fixture/classes.cpp") == ""


def declarations():
    names = "ferrule.h", "objects.h", "stop.h"
    header = "".join((PREFIX / "include/ferrule" / name).read_text() for name in names)
    return re.findall(r"/\*\*((?:(?!\*/).)*)\*/\nFERRULE_API [^(]*?(\w+)\(", header, re.DOTALL)


def test_the_runtime_exports_just_the_header():
    symbols = output("nm", "-D", "--defined-only", PREFIX / "lib/libferrule.so").split()[2::3]
    assert sorted(symbols) == sorted(name for _, name in declarations())


def test_each_declaration_states_its_owner_and_threads():
    for comment, name in declarations():
        assert re.search(r"(?i)own|borrow|retain|reference", comment), name
        assert re.search(r"(?i)thread", comment), name


def test_the_runtime_is_small_and_self_contained(tmp_path):
    output("strip", "-o", tmp_path / "stripped.so", PREFIX / "lib/libferrule.so")
    assert (tmp_path / "stripped.so").stat().st_size <= 450_000
    assert "libstdc++" not in output("readelf", "-d", tmp_path / "stripped.so")


def test_a_stripped_module_still_says_which_abi_it_needs(tmp_path):
    module = Path(os.environ["FERRULE_FIXTURES"], "libfixture_peer.so")
    output("strip", "-o", tmp_path / "stripped.so", module)
    header = (PREFIX / "include/ferrule/ferrule.h").read_bytes()
    marks = re.findall(rb"ferrule_abi_version=(\w+)", (tmp_path / "stripped.so").read_bytes())
    assert marks == re.findall(rb"#define FERRULE_ABI_VERSION (\d+)", header)
