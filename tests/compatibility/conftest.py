"""Shares one build between the tests, and lets them import this folder as record.py does."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent))


@pytest.fixture(scope="session")
def build(ferrule, tmp_path_factory):
    from current import Build

    return Build(tmp_path_factory.mktemp("current"), ferrule)
