"""The programs that use only the C header, under their languages' formatters and linters."""

import os
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.full

ERROR = "value error: -1 has no square root"


@pytest.fixture
def beside_module(example):
    """Gives an Example that has the module's source at ../apply."""

    def copy(name):
        program = example(name)
        shutil.copytree(example("apply").folder, program.folder.with_name("apply"))
        return program

    return copy


def test_rust(beside_module, tmp_path):
    rust = beside_module("rust")
    # bindgen takes a minute to build.
    env = {"CARGO_TARGET_DIR": str(Path(os.environ.get("FERRULE_CACHE", tmp_path), "cargo"))}
    checks = "cargo fmt --check\ncargo clippy --quiet -- -D warnings\n"
    missing = "cargo run --quiet ./absent.so || echo $?"
    lines = rust.shell(rust.commands[0] + checks + missing, env=env).splitlines()
    assert lines[-4:-2] == ["[1.0, 2.0, 3.0]", ERROR]
    assert lines[-2].startswith("not_found error:")
    assert lines[-1] == "1"


def test_go(beside_module):
    go = beside_module("go")
    checks = 'test -z "$(gofmt -l .)"\ngo vet .\n'
    missing = "go run . ./absent.so || true"
    lines = go.shell(go.commands[0] + checks + missing).splitlines()
    assert lines[-4:-2] == ["[1 2 3]", ERROR]
    assert lines[-2].startswith("not_found error:")
    assert lines[-1] == "exit status 1"
