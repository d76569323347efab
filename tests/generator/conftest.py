"""Runs the command as a user does, and makes modules from signatures."""

import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from ferrule_generator.cli import main

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch, pytestconfig):
    monkeypatch.chdir(tmp_path)
    if "FERRULE_CACHE" not in os.environ:
        monkeypatch.setenv("FERRULE_CACHE", str(pytestconfig.cache.mkdir("ferrule")))


@pytest.fixture
def ferrule(capfd):
    """Runs one command, and checks its status."""

    def run(*arguments, status=0):
        capfd.readouterr()
        try:
            got = main([str(each) for each in arguments])
        except SystemExit as exit_:
            got = exit_.code
        out, err = capfd.readouterr()
        assert got == status, out + err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture(scope="session")
def build_module(tmp_path_factory):
    """Builds a module that has a given signature, and whose functions give their first argument."""

    def build(signature):
        folder = tmp_path_factory.mktemp("module")
        text = json.dumps({"format": 1, **signature}).encode()
        (folder / "signature.inc").write_text(",".join(map(str, text)))
        library = folder / "libmodule.so"
        command = [sys.executable, "-m", "ferrule_generator", "build", HERE / "echo_module.c"]
        count = len(signature.get("functions", []))
        subprocess.run([*command, "-I", folder, f"-DCOUNT={count}", "-o", library], check=True)
        return library

    return build


@pytest.fixture(scope="session")
def sample(build_module):
    """A module with a little of everything."""
    return build_module(json.loads((HERE / "sample.json").read_text(encoding="utf-8")))
