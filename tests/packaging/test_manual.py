"""The samples in docs/reference/packaging.md, and the guides that end in packages."""

import os
import re
import sysconfig
from pathlib import Path

import pytest
from guides import guide

PAGE = (Path(__file__).parents[2] / "docs/reference/packaging.md").read_text(encoding="utf-8")


@pytest.fixture
def env(pytestconfig, tmp_path):
    cache = os.environ.get("FERRULE_CACHE") or str(pytestconfig.cache.mkdir("ferrule"))
    return {
        **os.environ,
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]),
        "FERRULE_CACHE": cache,
        # A guide's package must stay out of the environment that runs the tests.
        **dict.fromkeys(["PIP_TARGET", "PYTHONPATH"], str(tmp_path / "installed")),
        "PIP_NO_DEPS": "1",
    }


@pytest.mark.full
def test_the_tutorial(env, tmp_path):
    """Its first step installs Ferrule. test_install.py takes that one too."""
    guide("tutorial.md").follow(tmp_path, env, slice(1, None))


@pytest.mark.full
def test_the_guide_to_an_existing_library(env, tmp_path):
    guide("existing-library.md").follow(tmp_path, env)


@pytest.mark.full
def test_the_session_and_the_config_file(run, ferrule, env, tmp_path):
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL))
    assert list(blocks) == ["sh", "toml"]
    assert "[0.0, 3.0, 6.0, 9.0]" in run("sh", "-ec", blocks["sh"], cwd=tmp_path, env=env)

    project = tmp_path / "imaging"
    (project / "ferrule.toml").write_text(blocks["toml"])
    assert "acme_imaging-1.2.0rc1-" in ferrule("pack", cwd=project)
