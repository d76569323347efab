"""The runtime, on each platform that can be run here."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from ferrule_generator.native import libraries
from ferrule_generator.native.targets import TARGETS
from ferrule_generator.support.errors import UserError

pytestmark = pytest.mark.full

HERE = Path(__file__).parent
FIXTURE = HERE.parent / "fixture"
PLAIN, PEER, NO_MODULE = FIXTURE / "plain.c", FIXTURE / "peer.cpp", FIXTURE / "no_module.c"
# Longer than Windows' MAX_PATH, but within the 512 bytes in which musl seeks a library.
DEEP = "/".join(["глубоко 🙂" * 2, *["deep" * 8] * 8])


def add(path):
    return ["call", str(path), None, "add", {"a": 1}]


def test_c_suite(machine):
    # Zig has no shared C++ library, so the fixture's dependency is compiled into it.
    machine.module("fixture", sorted(set(FIXTURE.glob("*.cpp")) - {PEER}))
    machine.module("fixture_peer", [PEER])
    machine.module("fixture_clash", [PEER], "-DFIXTURE_CLASH")
    machine.module("fixture_plain", [PLAIN])
    machine.module("fixture_future", [PLAIN], "-DFIXTURE_FUTURE")
    machine.library("fixture_no_module", [NO_MODULE])
    absent = machine.library("fixture_absent", [NO_MODULE])
    machine.module("fixture_orphan", [PLAIN, FIXTURE / "orphan.c"], libraries=[absent])
    absent.unlink()
    sources = sorted((HERE.parent / "c").glob("*.c"))
    cases = sum(len(re.findall(r"^CASE\(", path.read_text(), re.MULTILINE)) for path in sources)
    assert f"{cases} passed, 0 failed" in machine.run(machine.program("c_suite", sources))


def test_a_module_that_calls_a_shared_cxx_library_is_refused(built):
    dependency = built.library("dependency", [FIXTURE / "dependency.cpp"])
    with pytest.raises(UserError, match=f"could not pass between the module and {dependency.name}"):
        built.module("linked", [HERE / "caller.cpp"], libraries=[dependency])


def test_files_with_long_and_non_ascii_paths(machine):
    (machine.folder / DEEP).mkdir(parents=True, exist_ok=True)
    path, old, new = f"{DEEP}/数.npy", np.zeros(3), np.arange(6.0).reshape(2, 3)
    *saved, read, mapped, missing, folder, nowhere = machine.perform(
        ["save", path, old],
        ["save", path, new],
        ["load", path, 0],
        ["load", path, 1],
        ["load", "ничего.npy", 0],
        ["save", DEEP, new],
        ["save", "нигде/a.npy", new],
    )
    assert saved == [None, None]
    for array in (read, mapped, np.load(machine.folder / path)):
        np.testing.assert_array_equal(array, new)
    assert [each.name for each in (machine.folder / DEEP).glob("*")] == ["数.npy"]
    assert missing.startswith("not_found: cannot open 'ничего.npy'")
    assert folder.endswith("it is not a regular file")
    assert nowhere.startswith("not_found: cannot write 'нигде/a.npy'")


def test_module_finds_its_libraries_and_resources_in_its_own_folder(machine):
    folder = machine.folder / "пакет" / DEEP
    folder.mkdir(parents=True)
    needed = machine.library("needed", [NO_MODULE])
    module = machine.module(
        "reader", [HERE / "reader.cpp", FIXTURE / "orphan.c"], libraries=[needed]
    )
    shutil.move(needed, folder)
    path = Path(shutil.move(module, folder)).relative_to(machine.folder)
    resources = folder / f"{module.name}.resources"
    resources.mkdir()
    (resources / "слова.txt").touch()
    found, count = machine.perform(
        ["call", str(path), None, "find", {"name": "слова.txt"}],
        ["call", str(path), None, "use_threads", {"count": 3}],
    )
    assert found.replace("\\", "/").endswith(f"{resources}/слова.txt")
    assert count == 6


def test_module_that_imports_from_a_later_runtime(machine):
    later = machine.library("ferrule", [HERE / "later.c"], "-DLATER_RUNTIME")
    try:
        machine.link(machine.path("later"), "-shared", *machine.objects([HERE / "later.c"]), later)
    finally:
        machine.runtime.write_bytes(libraries.runtime(machine.zig))
    (error,) = machine.perform(add(machine.path("later").name))
    assert re.search(
        "needs ferrule_from_the_future of ABI version 99, .* version 2; upgrade", error
    )


def test_modules_of_other_platforms_and_damaged_ones_are_refused(machine, machines):
    # No header tells glibc's libraries from musl's.
    kind = (machine.target.system, machine.target.processor)
    others = [
        machines(each.name) for each in TARGETS.values() if (each.system, each.processor) != kind
    ]
    paths = [other.module("plain", [PLAIN]) for other in others]
    whole = machine.module("plain", [PLAIN]).read_bytes()
    machine.path("cut").write_bytes(whole[: len(whole) // 2])
    (machine.folder / "no suffix").write_bytes(whole)
    *errors, cut, bare = machine.perform(
        *(add(f"../{path.parent.name}/{path.name}") for path in paths),
        add(machine.path("cut").name),
        add("no suffix"),
    )
    systems = {"linux": "Linux", "win": "Windows", "osx": "macOS"}
    for other, error in zip(others, errors, strict=True):
        if other.target.system == machine.target.system:
            assert "is built for another architecture" in error
        else:
            assert f"is built for another platform: {systems[other.target.system]}" in error
    assert cut.startswith("runtime: ") and machine.path("cut").name in cut
    assert bare == 2
