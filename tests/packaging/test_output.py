"""The output folder, when several commands write to it at once and when it has no room."""

import os
import random
import re
import resource
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from filelock import lock_descriptor

COMMAND = [sys.executable, "-m", "ferrule_generator"]
SOURCES = Path(__file__).parent / "sources"


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_three_packs_at_once_all_count(ferrule, small_module):
    versions = ["1.0.0", "2.0.0", "3.0.0"]
    with ThreadPoolExecutor() as pool:
        pack = ["pack", small_module, "--lang", "java", "--version"]
        list(pool.map(lambda version: ferrule(*pack, version), versions))
    index = ElementTree.parse("dist/maven/answer/answer/maven-metadata.xml")
    assert [each.text for each in index.iter("version")] == versions
    assert [path.name for path in Path("dist").iterdir()] == ["maven"]


@pytest.mark.parametrize("command", ["pack", "gen", "build"])
def test_a_command_waits_for_one_that_fails_and_removes_the_folder(small_module, command):
    Path("vendor.c").write_text("int vendor_answer(void) { return 42; }\n")
    arguments = [small_module, "--lang", "python", "-o", "out"]
    if command == "build":
        arguments = [SOURCES / "answer.c", "vendor.c", "--resource", "vendor.c", "-o", "out/m.so"]
    Path("out").mkdir()
    descriptor = os.open("out", os.O_RDONLY)
    lock_descriptor(descriptor)
    with subprocess.Popen([*COMMAND, command, *arguments], stderr=subprocess.PIPE) as waiter:
        try:
            assert b"Waiting for another command that writes to out\n" in waiter.stderr
            Path("out").rmdir()
        finally:
            os.close(descriptor)
        waiter.communicate()
    assert waiter.returncode == 0
    assert list(Path("out").iterdir())


def room(size):
    """Options under which a write past `size` bytes of one file fails, as on a full disk."""
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        "env": {"TMPDIR": str(Path.cwd()), "PYTHONDONTWRITEBYTECODE": "1"},
        "status": 1,
    }


def test_a_package_that_has_no_room_is_named(ferrule, small_module):
    Path("data").mkdir()
    for number in range(4):
        Path(f"data/{number}").write_bytes(random.Random(number).randbytes(8 << 20))
    output = ferrule("pack", small_module, "--lang=python", "--resource=data", **room(30 << 20))
    assert re.search(r"error: dist/python/answer-\S+\.whl: File too large", output)
    assert [path.name for path in Path().iterdir()] == ["data"]


@pytest.mark.parametrize("size", [16, 8000])
def test_a_scratch_file_that_has_no_room_is_named(ferrule, small_module, size):
    output = ferrule("pack", small_module, "--lang=python", **room(size))
    assert re.search(rf"{re.escape(str(Path.cwd()))}/ferrule-\S+: File too large", output)
    assert "Traceback" not in output
    assert not list(Path().iterdir())


def test_a_compiler_that_has_no_room_gets_the_folder_named(ferrule):
    Path("cc").write_text("#!/bin/sh\necho 'final link failed: No space left on device'; exit 1\n")
    Path("cc").chmod(0o755)
    compiler = str(Path("cc").absolute())
    env = {"CC": compiler, "CXX": compiler, "TMPDIR": str(Path.cwd())}
    output = ferrule("build", SOURCES / "answer.c", "-o", "m.so", env=env, status=1)
    assert output.count(f"The temporary folder is {Path.cwd()};") == 1


def test_standard_output_that_has_no_room_is_named(small_module):
    with Path("/dev/full").open("w") as full:
        command = [*COMMAND, "inspect", small_module]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.stderr == "ferrule: error: standard output: No space left on device\n"
    assert done.returncode == 1
